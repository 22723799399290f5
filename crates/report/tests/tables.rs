//! The files that `Report::write` leaves in a folder.

mod synthetic;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pmuscope_dataset::Findings;
use pmuscope_mappings::{Table, compare};
use pmuscope_report::Report;
use tempfile::TempDir;

type Row = BTreeMap<String, String>;

fn written(findings: &[Findings]) -> TempDir {
    let folder = TempDir::new().unwrap();
    Report::new(findings).write(folder.path()).unwrap();
    folder
}

fn rows(folder: &Path, name: &str) -> Vec<Row> {
    csv::Reader::from_path(folder.join(name)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn cells<'a, const N: usize>(
    rows: &'a [Row],
    key: (&str, &str),
    columns: [&str; N],
) -> [&'a str; N] {
    let row = rows.iter().find(|row| row[key.0] == key.1).unwrap();
    columns.map(|column| row[column].as_str())
}

#[test]
fn the_contracts_columns_come_first_even_with_nothing_to_report() {
    let folder = written(&[Findings::default()]);
    for (name, header) in [
        (
            "events.csv",
            "pmu,event,verdict,behaviour,formula,agreement,workloads,cluster,perf_event,note,",
        ),
        ("behaviours.csv", "pmu,behaviour,recipe,agreement,"),
        ("geometry.csv", "pmu,structure,capacity,unit,reported,"),
        ("index.html", "<!doctype html>"),
    ] {
        assert!(
            fs::read_to_string(folder.path().join(name)).unwrap().starts_with(header),
            "{name}"
        );
    }
}

#[test]
fn every_event_has_one_row_and_unknown_cells_are_empty() {
    let events = rows(written(&synthetic::hybrid()).path(), "events.csv");
    assert_eq!(events.len(), 0x100 + 0xe0);
    assert_eq!(
        cells(
            &events,
            ("event", "0xbf"),
            ["verdict", "formula", "cluster", "qualifiers", "confirmation_error"]
        ),
        ["identified", "l1d_load_misses", "1", "retired, demand", "0.01"]
    );
    let determinism = ["deterministic", "trials", "worst_deviation"];
    assert_eq!(cells(&events, ("event", "0x8d"), determinism), ["false", "40", "3"]);
    assert_eq!(cells(&events, ("event", "0xbf"), determinism), ["", "", ""]);
    assert_eq!(
        cells(&events, ("event", "0x1e"), ["verdict", "agreement", "note", "perf_event"]),
        ["unmeasured", "", "refused: invalid argument", "apple_firestorm_pmu/event=0x1e/uH"]
    );
}

#[test]
fn a_behaviour_is_measurable_or_not_or_was_never_exercised() {
    let behaviours = rows(written(&synthetic::hybrid()).path(), "behaviours.csv");
    let of =
        |name| cells(&behaviours, ("behaviour", name), ["recipe", "agreement", "status", "note"]);
    assert_eq!(of("l2_load_hits"), ["0xbf - 0x9b", "0.98", "measurable", ""]);
    assert_eq!(of("stores")[..3], ["", "", "not measurable"]);
    assert!(of("stores")[3].starts_with("this PMU cannot measure it"));
    assert_eq!(of("atomics")[..3], ["", "", "not exercised"]);
}

#[test]
fn a_partial_run_never_says_that_something_cannot_be_measured() {
    let mut findings = synthetic::hybrid();
    findings.iter_mut().for_each(|found| found.metadata.partial = true);
    findings[1].recipes.clear();
    findings[1].capacities.clear();
    findings[1].exercised.clear();
    findings[1].events.clear();
    let (folder, report) = (written(&findings), Report::new(&findings));
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let explained = ["cache", "stores"].map(|query| report.explain(query).unwrap());
    for text in [read("index.html"), read("behaviours.csv"), report.summary(), explained.concat()] {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        assert!(text.contains("not found yet") && text.contains("partial: not every event"));
        for claim in ["cannot measure", "not measurable", ">none</span>", "not found<"] {
            assert!(!text.contains(claim), "{claim}");
        }
    }
    assert!(!report.summary().contains("not exercised:"), "{}", report.summary());
}

#[test]
fn a_new_report_replaces_each_file_and_never_writes_into_it() {
    let folder = written(&synthetic::awkward());
    let names = ["index.html", "events.csv", "behaviours.csv"];
    let earlier = names.map(|name| fs::read(folder.path().join(name)).unwrap());
    let opened = names.map(|name| fs::File::open(folder.path().join(name)).unwrap());
    Report::new(&synthetic::hybrid()).write(folder.path()).unwrap();
    for ((name, earlier), file) in names.iter().zip(earlier).zip(opened) {
        assert!(std::io::read_to_string(file).unwrap().into_bytes() == earlier, "{name}");
        assert!(fs::read(folder.path().join(name)).unwrap() != earlier, "{name}");
    }
}

#[test]
fn capacities_stand_beside_the_reported_ones() {
    let geometry = rows(written(&synthetic::hybrid()).path(), "geometry.csv");
    let of = |name| cells(&geometry, ("structure", name), ["capacity", "unit", "reported"]);
    assert_eq!(of("l2"), ["1048576", "bytes", "2097152"]);
    assert_eq!(of("dtlb"), ["64", "entries", ""]);
}

#[test]
fn imported_names_are_never_formulas_or_markup() {
    let folder = written(&synthetic::awkward());
    let events = rows(folder.path(), "events.csv");
    assert_eq!(cells(&events, ("event", "'=1+1"), ["note"]), ["'=1+1"]);
    for row in events.iter().chain(&rows(folder.path(), "behaviours.csv")) {
        assert!(row.values().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "{row:?}");
    }
    let page = fs::read_to_string(folder.path().join("index.html")).unwrap();
    for name in synthetic::AWKWARD_NAMES.iter().filter(|name| name.contains(['<', '"'])) {
        assert!(!page.contains(name), "{name}");
    }
}

#[test]
fn the_page_says_what_is_simulated_partial_or_noted() {
    let page = |findings: &[Findings]| {
        fs::read_to_string(written(findings).path().join("index.html")).unwrap()
    };
    let (real, simulated) = (page(&synthetic::hybrid()), page(&synthetic::awkward()));
    for words in [
        "is partial",
        "Huge pages were not granted.",
        "No knee was found for the L3 cache.",
        "31 preempted",
        "--seed 7",
    ] {
        assert!(real.contains(words), "{words}");
    }
    assert!(!simulated.contains("is partial"));
    assert!(
        simulated.contains("counters are simulated") && !real.contains("counters are simulated")
    );
}

#[test]
fn a_comparison_that_is_no_longer_shown_is_removed() {
    let (folder, findings) = (TempDir::new().unwrap(), synthetic::large(256, 4));
    let path = folder.path().join("comparison.csv");
    let comparison = compare(&findings[0], &Table::built_in("arm-pmuv3").unwrap());
    Report::with_comparisons(&findings, vec![comparison]).write(folder.path()).unwrap();
    assert!(path.exists());
    assert_eq!(Report::new(&findings).write(folder.path()).unwrap(), None);
    assert!(!path.exists());
}
