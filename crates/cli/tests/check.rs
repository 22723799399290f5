//! The `check` command, on the kernel's own events.

mod binary;

use std::fs;
use std::path::Path;

use pmuscope_pmu::{Group, GroupOptions, Host, Pmu};
use pmuscope_prerequisites::require;
use serde_json::Value;

use crate::binary::pmuscope_in;

const FEW_WORKLOADS: &str = "--workloads=load-paged --workloads=page-fault --workloads=unmap --workloads=syscall --workloads=hit-*";

fn may_count() -> bool {
    let software = Pmu::named(&Host, "software").unwrap();
    let opens = Group::open(&Host, &software, &[2_u64], &GroupOptions::default()).is_ok();
    require(opens, "permission to use perf_event_open")
}

/// The exit status and standard output. The folder also serves for temporary files.
fn check(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut command = pmuscope_in(folder, &format!("check {FEW_WORKLOADS} {arguments}"));
    let output = command.env("TMPDIR", folder).output().unwrap();
    assert!(!output.stdout.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn page_faults_are_reproduced_and_nothing_is_left_behind() {
    let folder = tempfile::tempdir().unwrap();
    if may_count() {
        let (status, text) = check(folder.path(), "page-faults");
        assert!(text.starts_with("page-faults (software 0x02): reproduced\n"), "{text}");
        assert_eq!((status, fs::read_dir(folder.path()).unwrap().count()), (Some(0), 0));
    }
}

#[test]
fn a_false_claim_fails_although_no_event_shows_a_knee() {
    let folder = tempfile::tempdir().unwrap();
    let claims =
        "code,name,formula\n0x02,TLB,dtlb_load_misses\n0x05,MINOR,page_faults\n0x09,NONE,loads\n";
    fs::write(folder.path().join("claim.csv"), claims).unwrap();
    if may_count() {
        let arguments =
            "--pmu software --mapping claim.csv 0x02 minor -e dummy,0x07 --json -o kept";
        let (status, text) = check(folder.path(), arguments);
        let json: Value = serde_json::from_str(&text).unwrap();
        let events = json["events"].as_array().unwrap();
        let outcomes: Vec<_> =
            events.iter().map(|event| event["outcome"].as_str().unwrap()).collect();
        assert_eq!(outcomes, ["contradicted", "reproduced", "missing", "undocumented"]);
        assert_eq!((status, &json["passed"]), (Some(1), &Value::Bool(false)));
        assert!(events[0]["evidence"][0]["expected"].as_f64() > Some(0.0), "{text}");
        assert!(folder.path().join("kept/report/index.html").exists());
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_and_status_2() {
    for line in ["check page-fualts", "collect --pmu software -e page-fualts --dry-run"] {
        let output = pmuscope_in(Path::new("."), line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains("nearest names are page-faults"), "{message}");
        assert_eq!(output.status.code(), Some(2));
    }
}
