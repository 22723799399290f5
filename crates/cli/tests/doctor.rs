//! `doctor` and `counters` on whatever machine runs the tests.

mod binary;

use serde_json::Value;

use crate::binary::{closed_pipe, pmuscope, stdout};

fn json(command: &str) -> Value {
    serde_json::from_str(&stdout(pmuscope().args([command, "--json"]))).unwrap()
}

#[test]
fn doctor_lists_every_pmu_and_gives_a_fix_unless_a_core_pmu_counts() {
    let diagnosis = json("doctor");
    let pmus = diagnosis["pmus"].as_array().unwrap();
    let text = stdout(pmuscope().arg("doctor"));
    for entry in std::fs::read_dir("/sys/bus/event_source/devices").into_iter().flatten() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(pmus.iter().any(|pmu| pmu["name"] == name.as_str()), "{name}");
        assert!(text.contains(&name), "{name}");
    }
    let is_ready = pmus.iter().any(|pmu| pmu["is_core"] == true && pmu["usable"] == true);
    assert_eq!(text.contains("Ready to sweep"), is_ready);
    let worst = &diagnosis["problems"][0];
    assert!(is_ready || (worst["severity"] == "error" && worst["fix"] != ""), "{worst}");
}

#[test]
fn counters_accounts_for_every_register_at_each_stage() {
    let survey = json("counters");
    let probes = survey["probes"].as_array().unwrap();
    let stages: Vec<_> = probes[..3].iter().map(|probe| probe["stage"].as_str().unwrap()).collect();
    assert_eq!(stages, ["before_mapping", "after_mapping", "after_unmapping_one_of_two"]);
    let registers = if cfg!(target_arch = "x86_64") { 2 * 4096 + 1 } else { 31 + 2 + 10 };
    for probe in probes {
        let readable = probe["readable"].as_array().unwrap().len() as u64;
        assert_eq!(readable + probe["faulted"].as_u64().unwrap(), registers);
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for command in ["doctor", "counters"] {
        let output = pmuscope().arg(command).stdout(closed_pipe()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
