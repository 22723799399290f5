//! Real output of `perf stat`. The expected values were read off the files.

use std::fs;
use std::process::Command;

use pmuscope_dataset::{Caveat, Status};
use pmuscope_prerequisites::{program, reference_data, require};

use crate::scratch::{Imported, perf_stat};

fn recorded(name: &str) -> Imported {
    let path = reference_data(&format!("perf-stat/{name}"));
    perf_stat(fs::read(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs ../shared/data/perf-stat"]
fn every_locale_and_format_gives_the_recorded_counts() {
    for (name, milliseconds, faults) in [
        ("comma-repeat-C.csv", 0.91, 60.0),
        ("comma-repeat-de.csv", 1.28, 80.0),
        ("interval-de.jsonl", 1.904837, 84.0),
        ("repeat-C.jsonl", 0.711222, 57.0),
        ("semicolon-interval-de.csv", 1.13, 81.0),
        ("semicolon-repeat-de.csv", 1.03, 83.0),
        ("text-repeat-fr.txt", 1.23, 82.0),
    ] {
        let imported = recorded(&format!("locales/{name}"));
        assert_eq!(imported.sizes(), [("cpu", 2), ("software", 3)], "{name}");
        let events = ["task-clock", "page-faults", "software/config=2,config1=0/"];
        assert_eq!(events.map(|event| imported.count(event)), [milliseconds, faults, faults]);
        assert_eq!(events.map(|event| imported.status(event).caveat), [None; 3], "{name}");
        let refused = ["cycles", "0x1c2"].map(|event| imported.status(event).status);
        assert_eq!(refused, [Status::Refused; 2], "{name}");
        assert_eq!(imported.warnings, "", "{name}");
    }
}

#[test]
#[ignore = "needs ../shared/data/perf-stat"]
fn multiplexed_intervals_from_hardware_add_up_to_estimates() {
    let intervals: [(&str, &[u64], &[u64], f64); 4] = [
        ("1", &[3969592418, 36000772609], &[8610], 16167.74),
        ("2", &[4659960482, 39782927587], &[11651], 16689.57),
        ("3", &[4100064372, 5864453774, 3333168659], &[8753, 6957, 9404], 289760.51),
        (
            "4",
            &[7983519073, 11791331955, 8270092675, 8131168709],
            &[46524, 119815, 111884, 39218],
            353289.24,
        ),
    ];
    for (name, cycles, faults, milliseconds) in intervals {
        let imported = recorded(&format!("lkp/{name}"));
        let sum = |counts: &[u64]| counts.iter().sum::<u64>() as f64;
        assert_eq!(imported.sizes(), [("cpu", 16), ("software", 7)], "{name}");
        assert_eq!(imported.count("cpu-cycles"), sum(cycles), "{name}");
        assert_eq!(imported.status("cpu-cycles").caveat, Some(Caveat::Estimated), "{name}");
        // The first two files end in the middle of an interval.
        let is_cut_short = faults.len() < cycles.len();
        if is_cut_short {
            assert_eq!(imported.status("page-faults").status, Status::Unscheduled, "{name}");
        } else {
            let counts = ["page-faults", "task-clock"].map(|event| imported.count(event));
            assert_eq!(counts, [sum(faults), milliseconds], "{name}");
        }
        assert_eq!(imported.warnings.contains("cut short"), is_cut_short, "{name}");
        assert!(!imported.warnings.contains("skipped"), "{}", imported.warnings);
    }
}

#[test]
#[ignore = "needs ../shared/data/perf-stat"]
fn a_hybrid_machine_gives_a_dataset_for_each_pmu() {
    let imported = recorded("lkp/5");
    assert_eq!(imported.sizes(), [("cpu_atom", 6), ("cpu_core", 6), ("software", 7)]);
    assert_eq!(imported.count("cpu_atom/instructions/"), 244499732.0 + 65070441.0 + 17533477.0);
    let on_core = 21005840710.0 + 16679025052.0 + 13707673045.0;
    assert_eq!(imported.count("cpu_core/instructions/"), on_core);
    assert_eq!(imported.count("page-faults"), 8849.0 + 8373.0 + 162.0);
    assert_eq!(imported.status("cpu_core/instructions/").caveat, None);
}

#[test]
fn the_installed_perf_s_formats_agree_on_two_names_for_one_event() {
    let Some(perf) = program("perf") else { return };
    let events = ["page-faults:u", "software/config=2,config1=0/u"];
    for options in [
        "-r 2",
        "-I 20",
        "-x , -r 2",
        "-x ; -I 20",
        "-x :",
        "-x |",
        "-x @@",
        "-j",
        "-j -I 20 --summary",
        "-r 2 --table",
    ] {
        let output = Command::new(&perf)
            .args(["stat", "-e", &events.join(",")])
            .args(options.split(' '))
            .args(["sleep", "0.05"])
            .output()
            .unwrap();
        if !require(output.status.success(), "permission to run `perf stat`") {
            return;
        }
        let imported = perf_stat(&output.stderr).unwrap();
        assert_eq!(imported.sizes(), [("software", 2)], "{options}");
        assert_eq!(imported.warnings, "", "{options}");
        assert!(imported.count(events[0]) > 10.0, "{options}");
        assert_eq!(imported.count(events[0]), imported.count(events[1]), "{options}");
    }
}
