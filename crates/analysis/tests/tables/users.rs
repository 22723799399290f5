//! Users' own workloads beside the real catalogue.

use pmuscope_dataset::{Findings, Structure, Verdict, Workload};
use pmuscope_workloads::{Arch, Catalogue, Preset, Target};

use crate::table::{Counter, Table, recipe, summaries, summary};

const CAUSED: [f64; 3] = [64.0, 192.0, 640.0];

/// It really causes `caused` of something that no catalogue workload does.
fn user(number: usize, caused: f64, stated: &[(&str, f64)]) -> Workload {
    let mut workload = Workload::by_user(format!("user-{number}"));
    workload.set_param("caused", caused);
    stated.iter().for_each(|(name, count)| workload.set_count(name, *count));
    workload
}

fn stating() -> Vec<Workload> {
    (0..3).map(|index| user(index, CAUSED[index], &[("renames", CAUSED[index])])).collect()
}

/// The users' come first, to show that their place does not matter.
fn table(users: Vec<Workload>) -> Table {
    let catalogue = Catalogue::new(&Target::new(Arch::X86_64, Preset::Tiny)).unwrap();
    let rows = catalogue.entries().iter().map(|entry| entry.workload().clone());
    let mut table = Table::new(users.into_iter().chain(rows));
    table.metadata.includes_kernel = true;
    table.metadata.reported = [(Structure::L1d, 16 << 10)].into();
    table
}

fn tracepoint(workload: &Workload) -> f64 {
    workload.number("caused").unwrap_or(0.0)
}

/// Counts a behaviour of the catalogue, and plenty in the users' workloads whatever they state.
fn counting(name: &'static str) -> impl Fn(&Workload) -> f64 {
    move |row| if row.is_by_user() { 3e5 } else { row.count(name).unwrap_or(0.0) }
}

fn load_misses(row: &Workload) -> f64 {
    match row.footprint.data_lines {
        None => 7e4,
        Some(..=256) => 0.0,
        Some(_) => row.number("data_loads").unwrap(),
    }
}

fn responses(findings: &Findings, event: usize) -> Vec<&str> {
    findings.events[event].leads.responds_to.iter().map(|rise| rise.behaviour.name()).collect()
}

#[test]
fn a_silent_tracepoint_is_identified_once_three_workloads_state_how_often_they_cause_it() {
    assert_eq!(summary(&table(Vec::new()).one(&tracepoint)), "silent");
    let mut users = stating();
    users.push(user(3, 5000.0, &[]));
    let findings = table(users).analyze(&[&tracepoint]);
    assert_eq!(summaries(&findings), ["identified renames"]);
    assert_eq!(responses(&findings, 0), ["renames"]);
    assert_eq!(findings.events[0].leads.topic, None);
    assert_eq!(recipe(&findings, "renames").unwrap().to_string(), "0x00");
}

#[test]
fn a_wrong_statement_or_too_few_are_not_identified() {
    let twice = |row: &Workload| 2.0 * tracepoint(row);
    let fewer = |row: &Workload| 0.8 * tracepoint(row);
    let one_is_off = |row: &Workload| tracepoint(row).min(320.0);
    let one_is_absent = |row: &Workload| tracepoint(row) % 640.0;
    let mut found = table(stating()).analyze(&[&twice, &fewer, &one_is_off, &one_is_absent]).events;
    assert_eq!(summary(&found[0]), "related 2*renames");
    found.push(table(stating()[..2].to_vec()).one(&tracepoint));
    for event in found {
        assert!(event.verdict.is_active(), "{}", summary(&event));
        assert_ne!(event.verdict, Verdict::Identified, "{}", summary(&event));
    }
}

#[test]
fn an_event_that_the_catalogue_causes_too_only_responds_to_the_new_behaviour() {
    let also_in_sleeps =
        |row: &Workload| tracepoint(row) + 20.0 * f64::from(row.name.starts_with("sleep-futex"));
    let findings = table(stating()).analyze(&[&also_in_sleeps]);
    assert_ne!(findings.events[0].verdict, Verdict::Identified);
    assert_eq!(responses(&findings, 0), ["renames"]);
}

#[test]
fn a_workload_that_states_nothing_makes_an_event_active_and_shows_where_it_fires() {
    let found = table(vec![user(0, 500.0, &[])]).one(&tracepoint);
    assert_eq!((found.verdict, found.workloads), (Verdict::Unexplained, 1));
    assert_eq!(found.leads.fires_in.unwrap().names, ["user"]);
    assert_eq!(summary(&table(vec![user(0, 0.0, &[])]).one(&tracepoint)), "silent");
}

#[test]
fn what_users_leave_out_or_get_wrong_changes_no_other_verdict_capacity_or_recipe() {
    let [instructions, faults, branches] =
        ["instructions", "page_faults", "branches"].map(counting);
    let counters: [Counter; 4] = [&instructions, &faults, &branches, &load_misses];
    let mut users = stating();
    users.push(user(3, 0.0, &[]));
    let wrong = [("branches", 10.0), ("l1d_load_misses", 1e6), ("page_faults", 0.0)];
    users.extend((4..8).map(|number| user(number, 0.0, &wrong)));
    let [without, with] = [Vec::new(), users].map(|users| table(users).analyze(&counters));
    assert_eq!(summaries(&without)[1], "identified page_faults");
    assert_eq!(without.capacities[0].capacity, 16 << 10);
    assert_eq!(summaries(&with), summaries(&without));
    assert_eq!(with.capacities, without.capacities);
    assert_eq!(with.recipes, without.recipes);
    assert!((0..4).all(|event| !responses(&with, event).contains(&"renames")));
    assert_eq!(with.events[0].leads.fires_in, None);
    let response = with.events[1].response.as_ref().unwrap();
    let unstated = with.workloads.iter().position(|row| row.name == "user-3").unwrap();
    assert_eq!(response.measured[unstated], 3e5);
    assert!(response.predicted[unstated].is_nan());
}

#[test]
fn a_new_behaviour_joins_a_formula_where_the_users_state_both() {
    let both = |index: usize| {
        user(index, CAUSED[index], &[("renames", CAUSED[index]), ("page_faults", 100.0)])
    };
    let sum = |row: &Workload| tracepoint(row) + row.count("page_faults").unwrap();
    let findings = table((0..3).map(both).collect()).analyze(&[&sum]);
    assert_eq!(summaries(&findings), ["identified page_faults + renames"]);
    assert!(recipe(&findings, "page_faults").is_none_or(|it| it.approximation.is_some()));
}

#[test]
fn users_workloads_alone_can_be_analysed() {
    let mut users = stating();
    users.push(user(3, 0.0, &[("renames", 0.0)]));
    assert_eq!(summary(&Table::new(users).one(&tracepoint)), "identified renames");
}
