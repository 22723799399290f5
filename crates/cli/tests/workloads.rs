//! The `workloads` command.

mod binary;

use std::process::Output;

use serde_json::Value;

use crate::binary::pmuscope;

fn workloads(arguments: &[&str]) -> Output {
    pmuscope().arg("workloads").args(arguments).output().unwrap()
}

fn json(arguments: &[&str]) -> Value {
    let output = workloads(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_table_and_the_json_list_the_same_workloads() {
    let table = String::from_utf8(workloads(&[]).stdout).unwrap();
    let listed: Vec<_> = table.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
    let rows = json(&["--json"]);
    let named: Vec<_> =
        rows.as_array().unwrap().iter().filter_map(|row| row["name"].as_str()).collect();
    assert!(listed.contains(&"load-packed-512"));
    assert_eq!(listed, named);
}

/// What the times are is a benchmark's business. Here they only have to be there.
#[test]
fn verify_times_every_kind_of_mispredict() {
    let verification = json(&["--verify", "--json"]);
    let contrasts = verification["contrasts"].as_array().unwrap();
    for kind in ["conditional", "indirect jump", "indirect call", "return"] {
        let effect = format!("{kind} mispredict");
        let contrast = contrasts.iter().find(|contrast| contrast["effect"] == effect.as_str());
        assert!(contrast.unwrap()["ratio"].as_f64() > Some(0.0), "{effect}");
    }
}

#[test]
fn a_cpu_that_does_not_exist_is_named_in_the_error() {
    for arguments in [&["--cpu", "99999"][..], &["--verify", "--cpu", "99999"]] {
        let output = workloads(arguments);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("CPU 99999"));
    }
}

#[test]
fn one_workload_is_shown_with_its_purpose_counts_and_folded_loop() {
    for (arch, nop, branch) in [("x86_64", "nop", "jne 0x"), ("aarch64", "nop", "b.ne 0x")] {
        let text = String::from_utf8(workloads(&["nop-32", "--arch", arch]).stdout).unwrap();
        for part in ["It runs NOPs", "30 more times", branch] {
            assert!(text.contains(part), "{text}");
        }
        let shown = json(&["nop-32", "--arch", arch, "--json"]);
        let code = shown["code"][0]["instructions"].as_array().unwrap();
        assert_eq!(code.iter().filter(|line| line["text"] == nop).count(), 32);
        let top = format!("{branch}{:x}", code[0]["offset"].as_u64().unwrap());
        assert_eq!(code[33]["text"], top);
        assert_eq!(shown["known"]["nops"], 32.0 * shown["iterations"].as_f64().unwrap());
    }
}

#[test]
fn a_family_is_listed_and_an_unknown_name_gets_the_nearest() {
    assert_eq!(json(&["split-page", "--json"])[0]["family"], "split-page");
    let output = workloads(&["load-pakced-512"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nearest are load-packed-512"));
}
