//! `--workload`: the user's own code in a sweep, through the real kernel and under Valgrind.

mod binary;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use pmuscope_dataset::{Dataset, EventId, RunFolder};
use pmuscope_pmu::{Host, tracepoints};
use pmuscope_prerequisites::{checkout, program, require};
use tempfile::TempDir;

use crate::binary::{pmuscope_in, records, stdout};

/// A quick sweep of the page-fault counter.
const FAULTS: &str = "collect --pmu software --events 0x02 --workloads nop --out run";
const NO_SETUP: &str = "void setup(void) {}";
const NO_RUN: &str = "void run(uint64_t n) {}";
/// Each iteration takes one page fault.
const FAULTING: &str = "
void run(uint64_t n) {
    while (n--) {
        volatile char *page = mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *page = 1;
        munmap((void *)page, 1);
    }
}";
const CRASH: &str = "*(volatile int *)8 = 0;";

struct Scratch(TempDir);

impl Scratch {
    /// `None` without a compiler, or without permission to count.
    fn new() -> Option<Self> {
        let scratch = Self(TempDir::new().unwrap());
        let plan = scratch.command("collect --pmu software --dry-run").output().unwrap();
        program("cc")?;
        require(plan.status.success(), "permission to count software events").then_some(scratch)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn command(&self, line: &str) -> Command {
        pmuscope_in(self.path(), line)
    }

    fn compile(&self, object: &str, parts: &[&str]) {
        let headers = ["pthread", "sched", "stdio", "stdlib", "sys/mman", "unistd", "pmuscope"];
        let headers = headers.map(|header| format!("#include <{header}.h>\n")).concat();
        fs::write(self.path().join("source.c"), headers + &parts.join("\n")).unwrap();
        let mut compiler = Command::new("cc");
        compiler.current_dir(self.path()).arg("-I").arg(checkout().join("include"));
        compiler.args("-D_GNU_SOURCE -O2 -shared -fPIC -pthread source.c -o".split(' '));
        assert!(compiler.arg(object).status().unwrap().success());
    }

    /// What it wrote to standard error.
    fn exits(&self, status: i32, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "{line}\n{message}");
        message
    }

    fn dataset(&self, pmu: &str) -> Dataset {
        RunFolder::open(&self.path().join("run")).unwrap().dataset(pmu).unwrap()
    }
}

/// The median count of an event in each of the user's workloads that ran.
fn user_counts(dataset: &Dataset, event: &str) -> BTreeMap<String, f64> {
    let mut repeats = BTreeMap::<_, Vec<f64>>::new();
    for batch in dataset.batches().unwrap().iter().map(|file| file.read().unwrap()) {
        let Some(column) = batch.events.iter().position(|id| id.to_string() == event) else {
            continue;
        };
        for row in batch.rows.iter().filter(|row| row.workload.starts_with("user-")) {
            repeats.entry(row.workload.clone()).or_default().extend(row.counts[column]);
        }
    }
    let median = |(name, mut counts): (String, Vec<f64>)| {
        counts.sort_by(f64::total_cmp);
        Some((name, *counts.get(counts.len() / 2)?))
    };
    repeats.into_iter().filter_map(median).collect()
}

fn expected(counts: &[(&str, f64)]) -> BTreeMap<String, f64> {
    counts.iter().map(|&(name, count)| (name.to_owned(), count)).collect()
}

#[test]
fn a_silent_tracepoint_is_identified_once_the_example_states_how_often_it_fires() {
    let Some(scratch) = Scratch::new() else { return };
    let ids = tracepoints(&Host);
    let names =
        ["syscalls:sys_enter_umask", "syscalls:sys_enter_getpgid", "raw_syscalls:sys_enter"];
    if !require(names.iter().all(|name| ids.contains_key(*name)), "tracefs, with system calls") {
        return;
    }
    let sweep = |out: &str, flags: &str| {
        let events = names.join(",");
        stdout(
            &mut scratch
                .command(&format!("run --pmu tracepoint --events {events} --out {out}{flags}")),
        );
        let found = records(&scratch.path().join(out).join("report/events.csv"), "event");
        names.map(|name| found[&EventId::raw(ids[name]).to_string()].clone())
    };
    let [umask, unstated, _] = sweep("before", "");
    assert_eq!([&umask["verdict"], &unstated["verdict"]], ["silent"; 2]);

    let example = fs::read_to_string(checkout().join("examples/workload/umask.c")).unwrap();
    for (object, umasks, others) in [("one.so", 1, 0), ("two.so", 2, 5), ("three.so", 3, 1)] {
        let ratio = format!("#define UMASKS {umasks}\n#define OTHERS {others}");
        scratch.compile(object, &[&ratio, &example]);
    }
    scratch.compile("mute.so", &[NO_SETUP, "void run(uint64_t n) { while (n--) getpgid(0); }"]);
    let flags = " --workload one.so --workload two.so --workload three.so --workload mute.so";
    let [umask, unstated, every_call] = sweep("after", flags);
    assert_eq!([&umask["verdict"], &umask["formula"]], ["identified", "umask_calls"]);
    assert_eq!([&every_call["verdict"], &every_call["formula"]], ["identified", "syscalls"]);
    assert_eq!([&unstated["verdict"], &unstated["fires_in"]], ["unexplained", "user"]);
}

#[test]
fn code_that_prints_reads_sleeps_or_pins_itself_is_counted_exactly() {
    let Some(scratch) = Scratch::new() else { return };
    let chatty = r#"
        static void *chatter(void *none) { for (;;) { puts("{"); fflush(stdout); usleep(100); } }
        void setup(void) { pthread_t thread; getchar(); pthread_create(&thread, 0, chatter, 0); }"#;
    scratch.compile("chatty.so", &[chatty, FAULTING]);
    let restless = "
        static void fault(uint64_t n);
        uint64_t pmuscope_iterations(void) { return 40; }
        void run(uint64_t n) {
            cpu_set_t first = {0};
            CPU_SET(0, &first);
            sched_setaffinity(0, sizeof first, &first);
            while (n--) { fault(1); usleep(1); sched_yield(); }
        }";
    scratch.compile("restless.so", &[NO_SETUP, restless, &FAULTING.replace("run", "fault")]);
    fs::write(scratch.path().join("my.toml"), "workload = ['chatty.so', 'restless.so']").unwrap();
    scratch.exits(0, &format!("{FAULTS} --config my.toml"));
    let counts = user_counts(&scratch.dataset("software"), "0x02");
    assert_eq!(counts, expected(&[("user-chatty", 256.0), ("user-restless", 40.0)]));
}

#[test]
fn a_crash_or_a_hang_costs_that_workload_alone_and_is_named() {
    let Some(scratch) = Scratch::new() else { return };
    let constructor = format!("__attribute__((constructor)) void early(void) {{ {CRASH} }}");
    let secret = format!("void setup(void) {{ fputs(\"secret\", stderr); {CRASH} }}");
    // It passes the trial, which calls it twice.
    let late = format!("void run(uint64_t n) {{ static int calls; if (++calls > 2) {CRASH} }}");
    let faulty: [(&str, &[&str], &str); 5] = [
        ("loading", &[NO_SETUP, NO_RUN, &constructor], "(SIGSEGV)) while it was loaded"),
        ("setup", &[&secret, NO_RUN], "(SIGSEGV)) in setup()"),
        ("hang", &[NO_SETUP, "void run(uint64_t n) { pause(); }"], "hung for 3s in run(256)"),
        ("exit", &[NO_SETUP, "void run(uint64_t n) { exit(0); }"], "status: 0) in run(256)"),
        ("late", &[NO_SETUP, &late], "crashed (signal: 11"),
    ];
    scratch.compile("sound.so", &[NO_SETUP, FAULTING]);
    let mut line = format!("{FAULTS} --workload-timeout 3s --workload sound.so");
    for (name, parts, _) in faulty {
        scratch.compile(&format!("{name}.so"), parts);
        line += &format!(" --workload {name}.so");
    }
    let message = scratch.exits(0, &line);
    let dataset = scratch.dataset("software");
    let failed = &dataset.metadata.quality.failed_workloads;
    assert_eq!(failed.len(), faulty.len(), "{failed:?}");
    for (name, _, cause) in faulty {
        assert!(message.contains(&format!("workload user-{name} ")), "{message}");
        let stored = &failed[&format!("user-{name}")];
        assert!(stored.contains(cause) && !stored.contains("secret"), "{stored}");
    }
    assert_eq!(user_counts(&dataset, "0x02"), expected(&[("user-sound", 256.0)]));
}

#[test]
fn a_run_resumes_with_the_same_files_from_anywhere_but_not_with_a_changed_one() {
    let Some(scratch) = Scratch::new() else { return };
    for folder in ["a", "b"] {
        fs::create_dir(scratch.path().join(folder)).unwrap();
    }
    scratch.compile("a/work.so", &[NO_SETUP, FAULTING]);
    scratch.compile("b/work.so", &[NO_SETUP, NO_RUN]);
    scratch.compile("other.so", &[NO_SETUP, FAULTING]);
    let root = scratch.path().to_str().unwrap();
    let files = ["a/work.so", "b/work.so", "other.so"];
    let flags = files.map(|file| format!(" --workload {root}/{file}")).concat();
    scratch.exits(0, &format!("{}{flags}", FAULTS.replace("collect", "run")));
    let counts = user_counts(&scratch.dataset("software"), "0x02");
    assert_eq!((counts.len(), counts.values().sum::<f64>()), (3, 512.0), "{counts:?}");
    let search =
        Command::new("grep").args(["-rlF", root, "run"]).current_dir(root).output().unwrap();
    assert_eq!(search.status.code(), Some(1), "{search:?}");

    let again = format!("{FAULTS} --workload other.so --workload b/work.so --workload a/work.so");
    assert!(
        scratch.exits(0, &format!("{again} --workload ./other.so")).contains("already finished")
    );
    scratch.compile("other.so", &[NO_SETUP, NO_RUN]);
    assert!(scratch.exits(1, &again).contains("file of workload user-other: \"CRC"));
}

#[test]
fn a_file_that_cannot_be_used_is_refused_before_anything_is_written() {
    let Some(scratch) = Scratch::new() else { return };
    let describe = "void pmuscope_describe(pmuscope_state *state) { state(\"syscalls\", -1); }";
    scratch.compile("negative.so", &[NO_SETUP, NO_RUN, describe]);
    scratch.compile("idle.so", &[NO_SETUP]);
    for (flags, expected) in [
        ("--workload absent.so", "cannot use --workload absent.so: No such file"),
        ("--workload source.c", "source.c: invalid ELF header"),
        ("--workload load-*", "chosen by --workloads"),
        ("--workloads idle.so", "added by --workload, without the s"),
        ("--workload idle.so", "does not export `void run(uint64_t n)`"),
        ("--workload negative.so", "it states -1.0 for `syscalls`"),
    ] {
        let message = scratch.exits(2, &format!("{FAULTS} {flags}"));
        assert!(message.contains(expected), "{message}");
    }
    let message = scratch.exits(2, "collect --source gem5 --workload idle.so --out run");
    assert!(message.contains("cannot load shared objects"), "{message}");
    assert!(!scratch.path().join("run").exists());
}

#[test]
fn under_valgrind_only_the_iterations_are_counted() {
    let Some(scratch) = program("valgrind").and(Scratch::new()) else { return };
    let stores = "
        static volatile long word;
        void setup(void) { puts(\"ready\"); for (int i = 0; i < 999; i++) word = i; }
        void run(uint64_t n) { word = 0; while (n--) word = 1, word = 2, word = 3; }";
    scratch.compile("stores.so", &[stores]);
    scratch.compile("bad.so", &[NO_SETUP, &format!("void run(uint64_t n) {{ {CRASH} }}")]);
    let flags = "--workloads user --workload stores.so --workload bad.so --out run";
    scratch.exits(0, &format!("collect --source valgrind --events cache.Dw {flags}"));
    let counts = user_counts(&scratch.dataset("valgrind"), "cache.Dw");
    assert_eq!(counts, expected(&[("user-stores", 768.0)]));
}
