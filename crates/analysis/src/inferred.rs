//! Counts for the events that a sweep found to equal a sum of others, and did not profile.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_capacity::Signal;
use pmuscope_dataset::{Basis, Dataset, EventFinding, EventId};

/// Each inferred event with the first event that has the same basis, which is analysed for them all.
fn stand_ins(dataset: &Dataset) -> impl Iterator<Item = (&EventId, &Basis, EventId)> {
    let mut firsts = BTreeMap::new();
    dataset.statuses.iter().filter_map(move |(event, known)| {
        let basis = known.basis.as_ref()?;
        let alias = basis.terms().next().filter(|term| *basis == Basis::of(term.0));
        let first =
            firsts.entry(basis).or_insert(alias.map_or(event.clone(), |term| term.0.into()));
        Some((event, basis, first.clone()))
    })
}

/// Adds a signal for each distinct sum whose terms all have counts.
pub(crate) fn add_sums(dataset: &Dataset, signals: &mut BTreeMap<EventId, Signal>) {
    let distinct = stand_ins(dataset).filter(|(event, _, first)| *event == first);
    let sums: Vec<_> =
        distinct.filter_map(|(_, basis, event)| Some((event, sum(basis, signals)?))).collect();
    for (event, sum) in sums {
        signals.entry(event).or_insert(sum);
    }
}

fn sum(basis: &Basis, signals: &BTreeMap<EventId, Signal>) -> Option<Signal> {
    let term = |(event, factor)| Some((signals.get(&EventId::from(event))?, f64::from(factor)));
    let terms: Vec<_> = basis.terms().map(term).collect::<Option<_>>()?;
    let cell = |row: usize| {
        let (count, variance) =
            terms.iter().fold((0.0, 0.0), |(count, variance), (term, factor)| {
                (
                    count + factor * term.exact[row],
                    variance + (factor * f64::from(term.spread[row])).powi(2),
                )
            });
        (if count < 0.0 { 0.0 } else { count }, f64::sqrt(variance) as f32)
    };
    let (exact, spread): (Vec<f64>, _) = (0..terms.first()?.0.exact.len()).map(cell).unzip();
    let counts = exact.iter().map(|&count| count as f32).collect();
    Some(Signal {
        exact,
        counts,
        spread,
        nanoseconds: terms[0].0.nanoseconds.clone(),
        caveat: None,
    })
}

/// Gives each inferred event the finding of its basis, and says so. `counted` have a signal.
pub(crate) fn spread_findings(
    dataset: &Dataset,
    counted: &[EventId],
    findings: &mut BTreeMap<EventId, EventFinding>,
) {
    let counted: BTreeSet<_> = counted.iter().collect();
    let mut clusters = findings.values().filter_map(|finding| finding.cluster).max().unwrap_or(0);
    let mut copies = Vec::new();
    for (event, basis, first) in stand_ins(dataset) {
        let Some(original) = findings.get_mut(&first).filter(|_| counted.contains(&first)) else {
            continue;
        };
        if *event != first && original.verdict.is_active() && original.cluster.is_none() {
            clusters += 1;
            original.cluster = Some(clusters);
        }
        copies.push((event, basis, first));
    }
    let copy = |(event, basis, first): (&EventId, &Basis, EventId)| {
        let original = &findings[&first];
        let separator = if original.note.is_empty() { "" } else { "; " };
        let note = format!(
            "inferred from its fingerprint, which equals that of {basis}{separator}{}",
            original.note
        );
        (event.clone(), EventFinding { event: event.clone(), note, ..original.clone() })
    };
    let copies: Vec<_> = copies.into_iter().map(copy).collect();
    findings.extend(copies);
}
