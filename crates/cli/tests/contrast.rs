//! `contrast`, on real programs, through perf's software events and under Valgrind.

mod binary;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use pmuscope_prerequisites::{checkout, program, require};
use tempfile::TempDir;

use crate::binary::{Record, pmuscope, pmuscope_in, records, stdout};

const FAULT_COUNTERS: [&str; 2] = ["0x02", "0x05"];
const CLOCKS: [&str; 2] = ["0x00", "0x01"];
/// Stores to 1,024 addresses that lie `STEP` bytes apart, as a command and as a shared object.
const TOUCH: &str = r#"
#include <stdio.h>
#include <sys/mman.h>
void setup(void) { puts("ready"); }
void run(unsigned long n) {
    while (n--) {
        volatile char *memory = mmap(0, 64 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)memory, 64 << 20, MADV_NOHUGEPAGE);
        for (long i = 0; i < 1024; i++) memory[i * STEP] = 1;
        munmap((void *)memory, 64 << 20);
    }
}
int main(void) { run(1); }
"#;
const OBJECT: [&str; 2] = ["-shared", "-fPIC"];

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// `None` without permission to count.
    fn for_perf() -> Option<Self> {
        let scratch = Self::new();
        let plan = scratch.contrast(["true", "true"], "--pmu software --dry-run");
        require(plan.status.success(), "permission to count software events").then_some(scratch)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn compile(&self, name: &str, source: &str, flags: &[&str]) -> Option<()> {
        fs::write(self.path().join("source.c"), source).unwrap();
        let mut compiler = Command::new(program("cc")?);
        compiler.current_dir(self.path()).args(["-O2", "source.c", "-o", name]).args(flags);
        assert!(compiler.status().unwrap().success());
        Some(())
    }

    fn contrast(&self, sides: [&str; 2], options: &str) -> Output {
        let mut command = pmuscope();
        command.current_dir(self.path()).arg("contrast").args(sides).args(options.split(' '));
        command.output().unwrap()
    }

    /// The reported differences, in order of rank.
    fn differences(&self, sides: [&str; 2], options: &str) -> Vec<Record> {
        let _ = fs::remove_dir_all(self.path().join("pmuscope-contrast"));
        let output = self.contrast(sides, options);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(!String::from_utf8_lossy(&output.stdout).contains("identified"));
        let table = csv::Reader::from_reader(self.result("contrast.csv").as_bytes())
            .deserialize()
            .collect::<Result<_, _>>();
        table.unwrap()
    }

    fn result(&self, name: &str) -> String {
        fs::read_to_string(self.path().join("pmuscope-contrast").join(name)).unwrap()
    }

    fn failure(&self, sides: [&str; 2], options: &str, status: i32) -> String {
        let output = self.contrast(sides, options);
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        assert!(!self.path().join("pmuscope-contrast").exists());
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}

fn events(records: &[Record]) -> Vec<&str> {
    records.iter().map(|record| record["event"].as_str()).collect()
}

fn gain(records: &[Record], event: &str) -> f64 {
    records.iter().find(|record| record["event"] == event).unwrap()["difference"].parse().unwrap()
}

fn compile_chase(scratch: &Scratch, names: [&str; 2], main: &str, flags: &[&str]) -> Option<()> {
    let source = fs::read_to_string(checkout().join("examples/contrast/chase.c")).unwrap() + main;
    scratch.compile(names[0], &source, &[flags, &["-DLINES=64"]].concat())?;
    scratch.compile(names[1], &source, &[flags, &["-DLINES=65536"]].concat())
}

#[test]
fn under_valgrind_the_example_ranks_read_misses_first_and_leaves_instructions_out() {
    let (scratch, sides) = (Scratch::new(), ["hit.so", "miss.so"]);
    let Some(()) = program("valgrind").and(compile_chase(&scratch, sides, "", &OBJECT)) else {
        return;
    };
    let found = scratch.differences(sides, "--source valgrind --iterations 65536 --repeats 1");
    assert_eq!(events(&found)[0], "cache.D1mr");
    assert!((gain(&found, "cache.D1mr") / 65536.0 - 1.0).abs() < 0.01, "{found:?}");
    let mut ranked = events(&found);
    ranked.sort_unstable();
    assert_eq!(ranked, ["cache.D1mr", "cache.DLmr", "tlb.D1mr"]);
    assert!(scratch.result("all_events.csv").contains("valgrind,cache.Ir,no difference,"));
    assert_eq!(found[0]["published_formula"], "l1d_load_misses");
    let each_iteration: f64 = found[0]["difference_per_iteration"].parse().unwrap();
    assert!((each_iteration - 1.0).abs() < 0.01, "{found:?}");
    let page = scratch.result("contrast.html");
    for words in ["are simulated", "each call of run(65536)", "l1d_load_misses", "+1.00"] {
        assert!(page.contains(words), "{words}");
    }
}

#[test]
fn under_valgrind_a_command_is_followed_through_exec() {
    let scratch = Scratch::new();
    let main = "int main(void) { setup(); run(200000); }";
    let Some(()) = program("valgrind").and(compile_chase(&scratch, ["hit", "miss"], main, &[]))
    else {
        return;
    };
    let found = scratch
        .differences(["./hit", "env ./miss"], "--source valgrind --events cache.D1mr --repeats 1");
    assert!(gain(&found, "cache.D1mr") > 200_000.0, "{found:?}");
}

#[test]
fn under_valgrind_work_before_a_fork_or_an_exec_is_counted_once() {
    let scratch = Scratch::new();
    let source = r#"
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int count, char **words) {
            for (volatile long step = 0; step < 1000000; step++) {}
            if (count == 1) return 0;
            if (fork() == 0) return 0;
            wait(0);
            execl("/bin/true", "true", (char *)0);
        }"#;
    let Some(()) = program("valgrind").and(scratch.compile("work", source, &[])) else { return };
    let options = "--source valgrind --events cache.Dw --repeats 1";
    scratch.differences(["./work", "./work on"], options);
    let all = records(&scratch.path().join("pmuscope-contrast/all_events.csv"), "event");
    for side in ["mean_a", "mean_b"] {
        let stores: f64 = all["cache.Dw"][side].parse().unwrap();
        assert!((1e6..1.1e6).contains(&stores), "{all:?}");
    }
}

#[test]
fn code_that_differs_only_in_page_faults_gives_the_fault_counters() {
    let Some(scratch) = Scratch::for_perf() else { return };
    for (sides, flags, options) in [
        (["./few", "./many"], &[][..], "--pmu software"),
        (["few.so", "many.so"], &OBJECT, "--pmu software --iterations 1"),
    ] {
        for (name, step) in sides.into_iter().zip(["-DSTEP=1", "-DSTEP=65536"]) {
            let Some(()) = scratch.compile(name, TOUCH, &[flags, &[step]].concat()) else { return };
        }
        let found = scratch.differences(sides, options);
        for event in FAULT_COUNTERS {
            assert!((gain(&found, event) - 1023.0).abs() < 8.0, "{found:?}");
        }
        // Faults take time, and on a busy machine a longer run is preempted more.
        let is_expected = |event: &str| {
            FAULT_COUNTERS.contains(&event)
                || CLOCKS.contains(&event)
                || event == "0x03"
                || event == "0x0b"
        };
        assert!(events(&found).into_iter().all(is_expected), "{found:?}");
    }
}

#[test]
fn a_command_against_itself_gives_nothing_in_40_trials() {
    let Some(scratch) = Scratch::for_perf() else { return };
    for seed in 0..40 {
        let found = scratch.differences(["true", "true"], &format!("--pmu software --seed {seed}"));
        assert!(found.is_empty(), "{found:?}");
        assert!(scratch.result("all_events.csv").contains("software,0x02,no difference,"));
    }
}

#[test]
fn an_earlier_sweep_labels_the_events_and_a_command_s_text_is_escaped() {
    let Some(scratch) = Scratch::for_perf() else { return };
    let rows = |row: fn(u32) -> String| (1..=12).map(row).collect::<String>();
    let workloads = "workload,page_faults,loads\n".to_owned()
        + &rows(|n| format!("w{n},{},{}\n", n % 3 * n * 500, n * 7 % 5 * 900));
    fs::write(scratch.path().join("w.csv"), workloads).unwrap();
    fs::write(
        scratch.path().join("c.csv"),
        "workload,0x02\n".to_owned() + &rows(|n| format!("w{n},{}\n", n % 3 * n * 500)),
    )
    .unwrap();
    let import = "import table --workloads w.csv --counts c.csv --pmu software --out sweep";
    assert!(
        pmuscope()
            .current_dir(scratch.path())
            .args(import.split(' '))
            .output()
            .unwrap()
            .status
            .success()
    );

    let sides = ["true '<script>'", "sh -c 'env true; env true'"];
    let found =
        scratch.differences(sides, "--pmu software --events 0x02 --with sweep --show-commands");
    assert_eq!(found[0]["label"], "counts page_faults");
    let page = scratch.result("contrast.html");
    assert!(
        page.contains("counts page_faults")
            && !page.contains("<script>")
            && !page.contains("identified")
    );
}

#[test]
fn with_a_sweep_explained_events_come_first_and_aliases_are_folded() {
    let Some(scratch) = Scratch::for_perf() else { return };
    let sides = ["few.so", "many.so"];
    for (name, step) in sides.into_iter().zip(["-DSTEP=1", "-DSTEP=65536"]) {
        let Some(()) = scratch.compile(name, TOUCH, &[OBJECT[0], OBJECT[1], step]) else { return };
    }
    let events = "--pmu software --events 0x01,0x02,0x05";
    let workloads = ["page-fault", "syscall", "unmap", "protect", "nop", "add*", "mixture-system"];
    let sweep =
        format!("collect {events} --out sweep --workloads {}", workloads.join(" --workloads "));
    stdout(&mut pmuscope_in(scratch.path(), &sweep));

    let output = scratch.contrast(sides, &format!("{events} --iterations 2 --with sweep"));
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("mean counts for each call of run(2)"), "{text}");
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with("software")).collect();
    for words in ["0x02", "+1,023", "page-faults", "counts page_faults", "0x05 minor-faults"] {
        assert!(rows[0].contains(words), "{words}: {text}");
    }
    assert!(rows[1..].iter().all(|row| row.contains("task-clock")), "{text}");
    let all = records(&scratch.path().join("pmuscope-contrast/contrast.csv"), "event");
    assert_eq!([&all["0x02"]["alias_of"], &all["0x05"]["alias_of"]], ["", "0x02"]);
}

#[test]
fn a_signal_or_the_time_limit_reports_the_events_that_were_counted() {
    let Some(scratch) = Scratch::for_perf() else { return };
    // B runs once to be tried out, then twice for the first event; its fourth run is for the second.
    let script = "echo >>runs; [ $(wc -l <runs) -lt 4 ] || eval \"$1\"";
    fs::write(scratch.path().join("b.sh"), script).unwrap();
    for (b, limit, cause) in [
        ("sh b.sh 'kill -INT $PPID'", "1h", "SIGINT"),
        ("sh b.sh 'kill -TERM $PPID'", "1h", "SIGTERM"),
        ("sh b.sh 'sleep 1.5'", "2s", "the time limit"),
    ] {
        let _ = fs::remove_file(scratch.path().join("runs"));
        let events = "--pmu software --events 0x02,0x05,0x06 --group-size 1 --repeats 2";
        let options = format!("{events} --time-limit {limit} --out pmuscope-contrast");
        let output = scratch.contrast(["true", b], &options);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains(&format!("Stopped by {cause}")), "{output:?}");
        let all = scratch.result("all_events.csv");
        assert!(all.contains("software,0x02,") && !all.contains("software,0x06,"), "{all}");
    }
}

#[test]
fn a_command_that_fails_crashes_or_hangs_is_named() {
    let Some(scratch) = Scratch::for_perf() else { return };
    for (b, expected) in [
        ("sh -c 'echo no input >&2; exit 3'", "failed (exit status: 3): no input"),
        ("sh -c 'kill -SEGV $$'", "crashed (signal: 11 (SIGSEGV)"),
        ("sleep 600", "hung: it did not finish within 2s"),
        ("./absent", "No such file"),
    ] {
        let message = scratch.failure(["true", b], "--pmu software --workload-timeout 2s", 1);
        assert!(message.contains(&format!("B ({b})")) && message.contains(expected), "{message}");
    }
}

#[test]
fn a_shared_object_that_is_incomplete_crashes_or_hangs_is_named() {
    let Some(scratch) = Scratch::for_perf() else { return };
    for (source, expected) in [
        ("void setup(void) {}", "does not export `void run(uint64_t n)`"),
        (
            "void setup(void) { *(volatile int *)8 = 0; } void run(long n) {}",
            "(SIGSEGV)) in setup()",
        ),
        (
            "int pause(void); void setup(void) {} void run(long n) { pause(); }",
            "hung for 2s in run(1)",
        ),
    ] {
        let Some(()) = scratch.compile("bad.so", source, &OBJECT) else { return };
        let message =
            scratch.failure(["bad.so", "bad.so"], "--pmu software --workload-timeout 2s", 1);
        assert!(message.contains("A (bad.so)") && message.contains(expected), "{message}");
    }
}

#[test]
fn counting_nothing_is_an_error_and_not_a_lack_of_differences() {
    let Some(scratch) = Scratch::for_perf() else { return };
    let message = scratch.failure(["true", "true"], "--pmu software --events 0x7f", 1);
    assert!(message.contains("no event could be counted; for 0x7f: ENOENT"), "{message}");
}

#[test]
fn sides_that_cannot_be_compared_are_bad_usage() {
    for (sides, options, expected) in [
        (["true", "hit.so"], "--pmu software", "not one of each"),
        (["true", "echo 'open"], "--pmu software", "a quote that is not closed"),
        (["true", "ls | wc"], "--pmu software", "has `|`, but no shell"),
        (["ls 2>/dev/null", "true"], "--pmu software", "has `2>/dev/null`, but no shell"),
        (["true", " "], "--pmu software", "B is empty"),
        (["true", "true"], "--pmu software --iterations 5", "for shared objects"),
        (["true", "true"], "--pmu software --repeats 1", "shows no noise"),
    ] {
        let message = Scratch::new().failure(sides, options, 2);
        assert!(message.contains(expected), "{message}");
    }
}
