//! `analyze`, `explain`, `completions` and `--help`, on the recordings in `datasets/`.

mod binary;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use pmuscope_prerequisites::{checkout, program};
use tempfile::TempDir;

use crate::binary::{PMUSCOPE, closed_pipe, pmuscope, pmuscope_in, stdout};

fn failure(output: Output) -> String {
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn copy_of(recording: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let data = checkout().join("datasets").join(recording).join("data");
    stdout(Command::new("cp").arg("-r").arg(data).arg(folder.path()));
    folder
}

fn explain(folder: &Path, query: &str) -> String {
    stdout(pmuscope().arg("explain").arg(folder).arg(query))
}

#[test]
fn analyze_writes_the_report_and_says_where_and_that_it_is_simulated() {
    let run = copy_of("valgrind");
    let summary = stdout(pmuscope().arg("analyze").arg(run.path()));
    let report = run.path().join("report");
    assert!(summary.starts_with("valgrind (simulated counters)"), "{summary}");
    assert!(summary.contains(report.join("index.html").to_str().unwrap()), "{summary}");
    for (file, row) in [
        ("events.csv", "\nvalgrind,cache.I1mr,identified,l1i_misses,"),
        ("behaviours.csv", "\nvalgrind,l2_load_hits,cache.D1mr - cache.DLmr,"),
        ("geometry.csv", "\nvalgrind,l1d,"),
        ("comparison.csv", "reproduced"),
        ("index.html", "simulated by Valgrind"),
    ] {
        assert!(fs::read_to_string(report.join(file)).unwrap().contains(row), "{file}: {row}");
    }
}

#[test]
fn explain_answers_for_events_and_behaviours_and_writes_nothing() {
    let run = copy_of("software");
    assert!(explain(run.path(), "2").contains("0x02 counts page faults"));
    assert!(explain(run.path(), "0x09").contains("silent"));
    assert!(explain(run.path(), "faults").contains("perf stat -e software/config=0x0"));
    assert!(!run.path().join("report").exists());
}

#[test]
fn what_cannot_be_read_found_or_written_is_named() {
    let (empty, run) = (TempDir::new().unwrap(), copy_of("software"));
    let analyze = |folder: &Path| failure(pmuscope().arg("analyze").arg(folder).output().unwrap());
    assert!(analyze(empty.path()).contains("is not a run folder"));
    fs::write(run.path().join("report"), "in the way").unwrap();
    assert!(analyze(run.path()).contains("/report: File exists"));
    let unswept = pmuscope().arg("explain").arg(run.path()).arg("0xbf").output().unwrap();
    assert!(failure(unswept).contains("\"0xbf\". That ID was not swept"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let output = pmuscope().args(["completions", "zsh"]).stdout(closed_pipe()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0), "{output:?}");
}

#[test]
fn no_command_needs_a_reader_for_its_remarks() {
    let run = copy_of("software");
    for line in ["workloads", "export .", "compare . --mapping valgrind"] {
        let mut command = pmuscope_in(run.path(), line);
        assert!(!command.output().unwrap().stderr.is_empty(), "{line}");
        assert!(command.stderr(closed_pipe()).output().unwrap().status.success(), "{line}");
    }
}

#[test]
fn the_suggested_next_command_quotes_its_folder() {
    let (run, parent) = (copy_of("software"), TempDir::new().unwrap());
    std::os::unix::fs::symlink(run.path(), parent.path().join("last night")).unwrap();
    let summary = stdout(pmuscope_in(parent.path(), "analyze").arg("last night"));
    assert!(summary.contains("pmuscope explain 'last night' EVENT"), "{summary}");
}

#[test]
fn bash_completes_commands_and_options() {
    let Some(bash) = program("bash") else { return };
    let script = "source <(\"$0\" completions bash); COMP_WORDS=(pmuscope \"$@\"); COMP_CWORD=$#
        _pmuscope pmuscope \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo \"${COMPREPLY[@]}\"";
    let complete =
        |words: &[&str]| stdout(Command::new(&bash).args(["-c", script, PMUSCOPE]).args(words));
    assert_eq!(complete(&["ana"]), "analyze\n");
    assert_eq!(complete(&["run", "--require-h"]), "--require-hardware\n");
}

#[test]
fn every_command_has_examples_and_is_in_the_manual() {
    let manual = fs::read_to_string(checkout().join("docs/commands.md")).unwrap();
    let help = stdout(pmuscope().arg("--help"));
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.contains(&"explain"), "{help}");
    for command in commands {
        assert!(stdout(pmuscope().args([command, "--help"])).contains("Examples:"), "{command}");
        assert!(manual.contains(&format!("| `{command}")), "{command}");
    }
}

#[test]
fn the_summary_opens_with_the_seven_questions() {
    let folder = copy_of("gem5-o3-first-catalogue");
    let summary = stdout(pmuscope().arg("analyze").arg(folder.path()));
    let (questions, _) = summary.split_once("  Events ").unwrap();
    for question in pmuscope_dataset::Question::SEVEN {
        let line = questions.lines().find(|line| line.trim_start().starts_with(question.title));
        assert!(
            line.is_some_and(|line| line.contains(" = system.")),
            "{}: {questions}",
            question.title
        );
    }
    assert!(questions.contains("approximate, error"), "{questions}");
}

#[test]
fn explain_lists_the_active_events_and_those_of_a_topic() {
    let folder = copy_of("valgrind");
    let all = stdout(pmuscope().arg("explain").arg(folder.path()));
    let line = |text: &str, event: &str| {
        let line = text.lines().find(|line| line.split_whitespace().next() == Some(event));
        line.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    assert_eq!(
        line(&all, "cache.Bcm").unwrap(),
        "cache.Bcm identified branch mispredicts_conditional"
    );
    assert_eq!(line(&all, "cache.ILdmr"), None);
    let tlb = explain(folder.path(), "tlb");
    assert!(line(&tlb, "tlb.DLmw").is_some() && line(&tlb, "tlb.Ir").is_none(), "{tlb}");
    let evidence = explain(folder.path(), "cache.D1mr");
    assert!(evidence.contains("loads that miss the L1 data cache, by 1 for each: "), "{evidence}");
}
