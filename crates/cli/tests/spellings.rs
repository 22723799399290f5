//! One event under its many spellings, from `import` to `compare`, `explain` and `export`.

mod binary;

use std::fs;

use binary::{pmuscope_in, stdout};
use tempfile::TempDir;

/// Millions of loads and branches in each workload.
const WORK: [(u64, u64); 12] = [
    (1, 5),
    (2, 3),
    (5, 13),
    (2, 1),
    (8, 5),
    (3, 13),
    (1, 1),
    (8, 8),
    (1, 5),
    (2, 0),
    (3, 8),
    (8, 3),
];

/// Imports events that count loads, branches and nothing, in that order.
fn imported(events: &[&str], options: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut table = "workload,instructions,loads,branches\n".to_owned();
    let mut line = format!("import perf-stat --workloads w.csv --out run{options}");
    for (at, (loads, branches)) in WORK.into_iter().enumerate() {
        let others = 7 * (at as u64 % 5 + 1);
        table += &format!("w{at},{}e6,{loads}e6,{branches}e6\n", loads + branches + others);
        let counts = events.iter().zip([loads, branches, 0, 0]);
        let text: String =
            counts.map(|(event, n)| format!("{};;{event};9;100.00;;\n", n * 1_000_000)).collect();
        fs::write(folder.path().join(format!("w{at}.csv")), text).unwrap();
        line += &format!(" w{at}.csv");
    }
    fs::write(folder.path().join("w.csv"), table).unwrap();
    output(&folder, &line);
    folder
}

fn output(folder: &TempDir, line: &str) -> String {
    stdout(&mut pmuscope_in(folder.path(), line))
}

const SKYLAKE: &str = " --cpuid GenuineIntel-6-5E";

#[test]
fn every_spelling_is_reproduced_and_exported_under_its_code() {
    for events in [
        &["mem_inst_retired.all_loads:u", "r00c4:u", "mem_inst_retired.all_loads:k", "r00c4:k"][..],
        &["r5381d0:u", "r5300c4:u"],
        &["cpu/event=0xd0,umask=0x81/u", "branches:u"],
    ] {
        let folder = imported(events, SKYLAKE);
        let totals = output(&folder, "compare run --fail-on contradicted,missing,undocumented");
        assert!(totals.starts_with("2 reproduced"), "{totals}");
        let table = output(&folder, "export run --names intel-skylake --identified-only");
        for field in
            [r#""EventCode": "0xd0""#, r#""UMask": "0x81""#, "BR_INST_RETIRED.ALL_BRANCHES"]
        {
            assert!(table.contains(field), "{events:?}: {table}");
        }
    }
}

#[test]
fn explain_takes_perf_s_strings_and_generic_names() {
    let folder = imported(&["r81d0:u", "r00c4:u"], SKYLAKE);
    let explain = |query: &str| output(&folder, &format!("explain run {query}"));
    for (plain, spellings) in [
        (
            "0x81d0",
            &[
                "cpu/event=0xd0,umask=0x81/u",
                "cpu/r81d0/u",
                "mem_inst_retired.all_loads:u",
                "r5381d0",
            ][..],
        ),
        ("0xc4", &["r00c4:u", "'rc4:u'"]),
        ("branches", &["branch-instructions", "branches:u"]),
        ("loads", &["L1-dcache-loads"]),
    ] {
        let expected = explain(plain);
        spellings.iter().for_each(|query| assert_eq!(explain(query), expected, "{query}"));
    }
    for (query, cause) in [
        ("r1c2", "not in the imported files"),
        ("rc4:k", "other modes"),
        ("cpu_atom/rc4/", "no PMU cpu_atom"),
    ] {
        let failure = pmuscope_in(folder.path(), &format!("explain run {query}")).output().unwrap();
        assert!(String::from_utf8_lossy(&failure.stderr).contains(cause), "{failure:?}");
    }
}

#[test]
fn the_line_to_paste_names_the_pmu_that_perf_printed() {
    let folder = imported(&["armv8_cortex_a72/r21/u", "apple_firestorm_pmu/r8d:u/"], "");
    assert!(output(&folder, "explain run loads").contains("-e armv8_cortex_a72/config=0x21/u "));
    assert!(
        output(&folder, "explain run branches").contains("-e apple_firestorm_pmu/config=0x8d/uH ")
    );
}
