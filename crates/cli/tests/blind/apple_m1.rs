//! Dougall Johnson's recordings of an Apple M1.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use fastrand::Rng;
use flate2::read::GzDecoder;
use pmuscope_dataset::Formula;
use pmuscope_prerequisites::reference_data;

use crate::binary::{Record, pmuscope, records, stdout};
use crate::run::analyze;

fn counts(data: &Path) -> String {
    let mut text = String::new();
    GzDecoder::new(File::open(data.join("counts.csv.gz")).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    text
}

fn import_and_analyze(workloads: &str, counts: &str) -> BTreeMap<String, Record> {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("w.csv"), workloads).unwrap();
    fs::write(scratch.path().join("c.csv"), counts).unwrap();
    let import = "import table --workloads w.csv --counts c.csv --out run";
    stdout(pmuscope().args(import.split(' ')).current_dir(scratch.path()));
    analyze(&scratch.path().join("run"))
}

/// What a formula predicts in each workload. The published ones may end in a constant.
fn predictions(formula: &str, workloads: &BTreeMap<String, Record>) -> Vec<Option<f64>> {
    let terms: Vec<_> = formula.split(" + ").filter(|term| term.parse::<f64>().is_err()).collect();
    let formula: Formula = terms.join(" + ").parse().unwrap();
    let predict = |workload: &Record| {
        let terms = formula.terms().iter();
        terms
            .map(|term| {
                Some(term.coefficient * workload[term.behaviour.name()].parse::<f64>().ok()?)
            })
            .sum()
    };
    workloads.values().map(predict).collect()
}

#[test]
#[ignore = "needs ../shared/data/apple-m1"]
fn apples_published_events_are_reproduced_from_scrambled_ids() {
    let data = reference_data("apple-m1");
    let counts = counts(&data);
    let (header, body) = counts.split_once('\n').unwrap();
    let real: Vec<_> = header.trim_end().split(',').skip(2).collect();
    let mut scrambled = real.clone();
    Rng::with_seed(3).shuffle(&mut scrambled);
    let workloads = fs::read_to_string(data.join("workloads.csv")).unwrap();
    let found =
        import_and_analyze(&workloads, &format!("workload,repeat,{}\n{body}", scrambled.join(",")));
    let event = |code: &str| &found[scrambled[real.iter().position(|id| *id == code).unwrap()]];

    let workloads = records(&data.join("workloads.csv"), "workload");
    let (mut identified, mut related) = (0, 0);
    for (code, expected) in records(&data.join("expected.csv"), "code") {
        let event = event(&code);
        if expected["verdict"] == "identifiable" {
            assert_eq!(event["verdict"], "identified", "{code}");
            let [ours, theirs] =
                [event, &expected].map(|row| predictions(&row["formula"], &workloads));
            assert!(ours == theirs, "{code}: {}", event["formula"]);
            identified += 1;
        } else if code != "0x84" {
            assert_ne!(event["verdict"], "identified", "{code}: {}", event["formula"]);
        }
        related +=
            usize::from(expected["verdict"] == "look-alike" && event["verdict"] == "related");
    }
    assert_eq!(identified, 15);
    assert!(related >= 8, "{related}");

    let cluster = |code| &event(code)["cluster"];
    assert!(!cluster("0x02").is_empty());
    assert!(["0x6d", "0x6e", "0x82"].iter().all(|code| cluster(code) == cluster("0x02")));
    assert!(cluster("0x8d").is_empty() || cluster("0x8d") != cluster("0x90"));
    assert_eq!(event("0x9f")["formula"], "conditional_ops + branches_bcond");
    assert_eq!(event("0x64")["formula"], "store_exclusives");

    for (code, headline) in [("0xa6", "loads"), ("0x95", "int_loads"), ("0xa7", "stores")] {
        assert_eq!(event(code)["behaviour"], headline);
    }
    let unexplained: Vec<_> =
        found.values().filter(|event| event["verdict"] == "unexplained").collect();
    let has_lead = |event: &&&Record| {
        ["responds_to", "fires_in", "nearest"].iter().any(|lead| !event[*lead].is_empty())
    };
    assert!(5 * unexplained.iter().filter(has_lead).count() >= 4 * unexplained.len());
    assert_eq!(event("0xbc")["responds_to"], "speculation_barriers");
}

#[test]
#[ignore = "needs ../shared/data/apple-m1"]
fn nothing_is_identified_once_the_workload_labels_are_shuffled() {
    let data = reference_data("apple-m1");
    let (workloads, counts) =
        (fs::read_to_string(data.join("workloads.csv")).unwrap(), counts(&data));
    let (header, body) = workloads.split_once('\n').unwrap();
    let (mut names, rows): (Vec<_>, Vec<_>) =
        body.lines().map(|line| line.split_once(',').unwrap()).unzip();
    for seed in 0..20 {
        Rng::with_seed(seed).shuffle(&mut names);
        let lines: Vec<_> =
            names.iter().zip(&rows).map(|(name, row)| format!("{name},{row}")).collect();
        let found = import_and_analyze(&format!("{header}\n{}\n", lines.join("\n")), &counts);
        assert_eq!(found.len(), 255);
        let explained: Vec<_> =
            found.values().filter(|event| !event["behaviour"].is_empty()).collect();
        assert!(explained.is_empty(), "seed {seed}: {explained:?}");
        let responding = found.values().filter(|event| !event["responds_to"].is_empty()).count();
        assert!(responding <= 1, "seed {seed}: {responding}");
    }
}
