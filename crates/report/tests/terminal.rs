//! The closing summary, and what `explain` makes of a query.

mod synthetic;

use pmuscope_report::Report;

fn explain(query: &str) -> String {
    Report::new(&synthetic::hybrid())
        .explain(query)
        .unwrap_or_else(|error| format!("error: {error}"))
}

fn assert_says(text: &str, phrases: &[&str]) {
    let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(unwrapped.contains(phrase), "no \"{phrase}\" in:\n{text}");
    }
}

#[test]
fn the_summary_gives_totals_capacities_answers_and_warnings() {
    let summary = Report::new(&synthetic::hybrid()).summary();
    let totals = "8 identified, 1 related, 1 unexplained, 245 silent, 1 unmeasured";
    assert_says(&summary, &[totals, "l1d 32 KiB", "0xbf identified l1d_load_misses", "is partial"]);
}

#[test]
fn the_summary_of_a_large_sweep_stays_short() {
    let summary = Report::new(&synthetic::large(1024, 300)).summary();
    assert_says(&summary, &["1,024 over 500 workloads", "724 silent"]);
    assert!(summary.lines().count() < 30, "{summary}");
}

#[test]
fn an_event_is_explained_with_its_evidence() {
    let sentence = "0xbf counts loads that miss the L1 data cache.";
    let rival = "loads ruled out by chase/64: predicts 20,000, measured 0";
    assert_says(
        &explain("0xbf"),
        &[sentence, rival, "retired, demand", "Aliases 0xe1 (×1)", "apple_icestorm_pmu"],
    );
}

#[test]
fn every_spelling_of_an_event_finds_it() {
    for query in ["0XBF", "0x00bf", "191", "rbf", " 0xbf ", "l1d_cache_miss_ld_nonspec"] {
        assert_eq!(explain(query), explain("0xbf"), "{query}");
    }
    let on_one = explain("apple_icestorm_pmu/0xbf");
    assert!(on_one.starts_with("apple_icestorm_pmu") && !on_one.contains("firestorm"), "{on_one}");
    assert_eq!(explain("apple_icestorm_pmu/event=0xbf/uH"), on_one);
}

#[test]
fn an_offcore_event_is_found_by_its_id_its_terms_and_its_name_but_not_by_its_config() {
    let mut findings = synthetic::hybrid();
    findings.truncate(1);
    let (metadata, events) =
        findings.first_mut().map(|found| (&mut found.metadata, &mut found.events)).unwrap();
    (metadata.pmu, metadata.machine) = ("cpu".to_owned(), Default::default());
    metadata.machine.cpuid = "GenuineIntel-6-5E-3".to_owned();
    let format =
        [("event", "config:0-7"), ("umask", "config:8-15"), ("offcore_rsp", "config1:0-63")];
    metadata.perf.as_mut().unwrap().format =
        format.map(|(name, bits)| (name.into(), bits.into())).into();
    let mut offcore =
        events.iter().find(|found| found.event.config() == Some(0xbf)).unwrap().clone();
    offcore.event = pmuscope_dataset::EventId::new("0x1b7_0x10001");
    events.push(offcore);

    let (report, terms) =
        (Report::new(&findings), "cpu/event=0xb7,umask=0x01,offcore_rsp=0x10001/u");
    let text = report.explain("0x1b7_0x10001").unwrap();
    assert_says(&text, &["0x1b7_0x10001 counts", terms]);
    for query in [terms, "cpu/0x1b7_0x10001", "offcore_response.demand_data_rd.any_response"] {
        assert_eq!(report.explain(query).unwrap(), text, "{query}");
    }
    for other in ["0x1b7", "0x1b7_0x10002"] {
        assert_says(&report.explain(other).unwrap_err().to_string(), &["was not swept"]);
    }
}

#[test]
fn a_behaviour_gets_a_line_for_each_core_type_and_the_arithmetic() {
    assert_says(
        &explain("l2_load_hits"),
        &[
            "use 0xbf - 0x9b",
            "taskset -c 4-7 perf stat",
            "taskset -c 0-3 perf stat",
            "l2_load_hits = ",
            "median error 1.1%",
        ],
    );
    assert_says(&explain("stores"), &["this PMU cannot measure it"]);
    assert_says(&explain("atomics"), &["not exercised"]);
}

#[test]
fn loose_words_find_the_behaviours_they_describe() {
    for (query, wanted, unwanted) in [
        ("cache", "l2_load_hits = ", "dtlb_load_misses"),
        ("TLB", "dtlb_load_misses = ", "l1d_load_misses"),
        ("l2 misses", "l2_load_misses = ", "l2_load_hits"),
        ("cache-misses", "l1d_load_misses = ", "dtlb_load_misses"),
        ("branch", "mispredicts_conditional = ", "l1d_load_misses"),
        ("branch-misses", "mispredicts_conditional = ", "branches = "),
    ] {
        let text = explain(query);
        assert!(text.contains(wanted) && !text.contains(unwanted), "{query}:\n{text}");
    }
}

#[test]
fn an_unknown_query_is_an_error_that_says_what_to_try() {
    assert_says(&explain("0x1234"), &["error:", "\"0x1234\"", "was not swept"]);
    for query in ["", "bananas", "///", "é"] {
        assert_says(&explain(query), &["error:", "such as l1d_load_misses", "Active events: 0x01"]);
    }
}

#[test]
fn imported_text_cannot_control_the_terminal() {
    let findings = synthetic::awkward();
    let report = Report::new(&findings);
    assert_says(&report.summary(), &["simulated", "\u{fffd}[2J"]);
    for name in synthetic::AWKWARD_NAMES {
        assert_says(&report.explain(name).unwrap(), &[name, "identified"]);
    }
}
