//! The `stat` command, on the kernel's own events and under Valgrind.

mod binary;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use pmuscope_prerequisites::{checkout, program, require};
use serde_json::Value;
use tempfile::TempDir;

use crate::binary::{pmuscope, pmuscope_in, stdout};

/// Strides through 1 MiB by 64 bytes. With an argument, a thread and a child each fault in 4 MiB.
const PROGRAM: &str = r#"
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile char memory[1 << 20];
static void *fault(void *unused) {
    char *pages = mmap(0, 4 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, 4 << 20, MADV_NOHUGEPAGE);
    for (int at = 0; at < 4 << 20; at += 4096) pages[at] = 1;
    return unused;
}
int main(int count, char **arguments) {
    pthread_t thread;
    for (int lap = 0; lap < 50; lap++)
        for (int at = 0; at < 1 << 20; at += 64) memory[at];
    if (count == 1) return 0;
    if (fork() == 0) return fault(0) != 0;
    pthread_create(&thread, 0, fault, 0);
    return pthread_join(thread, 0) + (wait(0) < 0);
}"#;

fn with_program() -> Option<TempDir> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("stride.c"), PROGRAM).unwrap();
    let mut compiler = Command::new(program("cc")?);
    stdout(compiler.current_dir(&folder).args(["-O1", "-pthread", "stride.c", "-o", "stride"]));
    Some(folder)
}

/// Sweeps the page-fault event into `run`.
fn has_swept(folder: &Path) -> bool {
    let line = "collect --pmu software -e page-faults --preset simulator -o run";
    let status = pmuscope_in(folder, line).output().unwrap().status;
    require(status.success(), "permission to use perf_event_open")
}

fn stat(folder: &Path, recipes: impl AsRef<Path>, arguments: &[&str]) -> Command {
    let mut command = pmuscope();
    command.current_dir(folder).arg("stat").arg(recipes.as_ref()).args(arguments);
    command
}

fn json(output: &Output) -> Value {
    let text = String::from_utf8_lossy(&output.stderr);
    serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"))
}

fn with_input(command: &mut Command, input: &[u8]) -> Output {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn under_valgrind_a_stride_misses_the_l1_and_a_second_run_is_neither_seen_nor_trusted_blindly() {
    let (Some(folder), Some(_)) = (with_program(), program("valgrind")) else { return };
    let (folder, recipes) = (folder.path(), checkout().join("datasets/valgrind"));
    let found = json(&stat(folder, &recipes, &["--json", "--", "./stride"]).output().unwrap());
    let rate = |name: &str| found["metrics"][name].as_f64().unwrap();
    assert!((0.9..=1.0).contains(&rate("l1d_load_miss_rate")), "{found}");
    assert!((0.9..=1.0).contains(&(64.0 * rate("dtlb_load_miss_rate"))), "{found}");
    assert!(found["not_measured"]["l3_load_miss_rate"].is_string(), "{found}");

    let script = "while read line; do last=$line; done; echo $last; exit 3";
    let mut command = stat(folder, &recipes, &["--json", "sh", "-c", script]);
    let output = with_input(&mut command, "line\n".repeat(500).as_bytes());
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(3), &b"line\n"[..]));
    let found = json(&output);
    assert!(
        found["counts"]["l1d_load_misses"].is_u64() && found["counts"]["itlb_misses"].is_null()
    );
    assert!(found["not_measured"]["itlb_misses"].as_str().unwrap().contains("pipe"), "{found}");
}

#[test]
fn page_faults_of_threads_and_children_agree_with_perf_and_the_program_keeps_its_ways() {
    let (Some(folder), Some(perf)) = (with_program(), program("perf")) else { return };
    let folder = folder.path();
    if !has_swept(folder) {
        return;
    }
    stdout(&mut stat(folder, "run", &["--json", "-o", "stat.json", "./stride", "both"]));
    let found: Value =
        serde_json::from_slice(&fs::read(folder.join("stat.json")).unwrap()).unwrap();
    let line = "stat -x, -e page-faults --log-fd 1 ./stride both";
    let perfs = stdout(Command::new(perf).current_dir(folder).args(line.split(' ')));
    let perfs: f64 = perfs.split(',').next().unwrap().parse().unwrap();
    let ours = found["counts"]["page_faults"].as_f64().unwrap();
    assert!((ours / perfs - 1.0).abs() < 0.03, "{ours} against {perfs}");
    assert!(
        found["counts"]["l1d_load_misses"].is_null() && found["metrics"] == serde_json::json!({})
    );

    let output = with_input(&mut stat(folder, "run", &["--", "sh", "-c", "cat; exit 7"]), b"in");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"in"[..]));
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(text.contains("page_faults") && text.contains("not measured"), "{text}");
    for (command, status) in [("./absent", 127), ("./stride.c", 126)] {
        assert_eq!(stat(folder, "run", &[command]).output().unwrap().status.code(), Some(status));
    }

    // A signal that is sent to pmuscope ends the program, whose counts are still reported.
    let mut command = stat(folder, "run", &["--json", "sh", "-c", "echo; exec sleep 100"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    stdout(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]));
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(128 + 15));
    assert!(json(&output)["counts"]["page_faults"].as_u64() > Some(0));
}

#[test]
fn recipes_from_elsewhere_are_refused_before_the_program_runs() {
    let folder = tempfile::tempdir().unwrap();
    for (recipes, reason) in [
        ("datasets/qemu-arm64", "another model"),
        ("datasets/gem5-timing", "gem5 simulated"),
        ("crates/dataset/tests/format-1-runs/imported", "imported"),
    ] {
        let output = stat(folder.path(), checkout().join(recipes), &["echo"]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains(reason) && output.stdout.is_empty(), "{message}");
        assert_eq!(output.status.code(), Some(1));
    }
}
