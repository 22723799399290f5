//! What is said of events that no formula fits.

use pmuscope_dataset::{EventId, Place, Topic, Verdict, Workload};

use crate::table::{Table, cache_table, misses, of, workload};

/// Twenty families of six workloads, a hundred times longer in some than in others.
fn families() -> Table {
    Table::new((0..120).map(|number| {
        let length = if number % 12 < 6 { 1e5 } else { 1e7 };
        let divides =
            if (30..42).contains(&number) { length * (0.1 + 0.01 * number as f64) } else { 0.0 };
        workload(
            &format!("f{}", number / 6),
            number,
            &[("instructions", length), ("int_divides", divides)],
        )
    }))
}

/// A share of the instructions that no column predicts, and that is zero in two thirds of the rows.
fn hidden(salt: u64) -> impl Fn(&Workload) -> f64 {
    move |row| {
        let mut rng = fastrand::Rng::with_seed(
            row.name.bytes().fold(salt, |hash, byte| hash * 131 + u64::from(byte)),
        );
        rng.u64(..);
        (of("instructions")(row) * (3.0 * rng.f64() - 2.0).max(0.0)).round()
    }
}

#[test]
fn an_event_that_no_formula_fits_still_rises_with_its_cause() {
    let erratic = |row: &Workload| {
        of("int_divides")(row) * 1.5_f64.powi(i32::from(row.name.bytes().last().unwrap() - b'0'))
    };
    let table = families();
    let found = table.one(&erratic);
    assert_eq!(found.verdict, Verdict::Unexplained);
    let [rise] = &found.leads.responds_to[..] else { panic!("{:?}", found.leads) };
    assert_eq!(rise.behaviour.name(), "int_divides");
    assert_eq!(
        rise.shown_by.map(|row| of("int_divides")(&table.workloads[row]) > 0.0),
        [false, true]
    );
}

#[test]
fn an_event_fires_where_it_is_busiest_for_its_length() {
    let rate = |row: &Workload| if row.family == "f4" { 0.5 } else { 0.0 } + if row.family == "f7" { 0.02 } else { 0.0 };
    let hotspot =
        families().one(&|row| rate(row) * of("instructions")(row)).leads.fires_in.unwrap();
    assert_eq!((hotspot.place, hotspot.names), (Place::Families, vec!["f4".to_owned()]));
    assert_eq!(families().one(&hidden(1)).leads.fires_in, None);
}

#[test]
fn sums_differences_and_scales_between_events_need_no_vocabulary() {
    let (first, second) = (hidden(1), hidden(2));
    let sum = |row: &Workload| first(row) + second(row);
    let findings =
        families().analyze(&[&first, &second, &sum, &|row| 4.0 * first(row), &hidden(3)]);
    let identity = |event: usize| {
        let identity = findings.events[event].leads.equals.clone()?;
        let mut events = identity.events.map(|event| event.to_string());
        events[..if identity.is_difference { 0 } else { 2 }].sort();
        Some(events.join(if identity.is_difference { " - " } else { " + " }))
    };
    assert_eq!(identity(2).unwrap(), "0x00 + 0x01");
    assert_eq!(identity(1).unwrap(), "0x02 - 0x00");
    let likeness = &findings.events[3].leads.resembles[0];
    assert_eq!((&likeness.event, likeness.scale), (&EventId::raw(0), 4.0));
    assert!(findings.events[4].leads.is_empty());
}

#[test]
fn a_sum_that_fails_in_the_held_out_workloads_is_no_identity() {
    let table = families();
    let (first, second) = (hidden(1), hidden(2));
    let is_held_out =
        |row: &Workload| table.workloads.iter().position(|other| other == row).unwrap() % 2 == 1;
    let half = |row: &Workload| first(row) + second(row) * if is_held_out(row) { 0.5 } else { 1.0 };
    assert_eq!(table.analyze(&[&first, &second, &half]).events[2].leads.equals, None);
}

#[test]
fn a_knee_without_a_name_still_gives_a_topic() {
    let found = cache_table().one(&misses(192, 1.0));
    assert_eq!((found.verdict, found.leads.topic), (Verdict::Ambiguous, Some(Topic::Cache)));
}
