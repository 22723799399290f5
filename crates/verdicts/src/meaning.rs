//! Says in words what an event counts.

use pmuscope_capacity::Geometry;
use pmuscope_dataset::{Behaviour, Qualifier, Term, Verdict};

use crate::explanation::Explanation;

pub fn meaning_without_formula(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Silent => "never rose above the noise",
        Verdict::Unmeasured => "was not measured",
        Verdict::Ambiguous => "fits more than one explanation",
        _ => "counts something that no formula fits",
    }
}

/// The predicate of a sentence about the event.
pub(crate) fn sentence(explanation: &Explanation, geometry: &Geometry) -> String {
    let (Some(formula), Some(main)) = (&explanation.formula, &explanation.behaviour) else {
        return meaning_without_formula(explanation.verdict).to_owned();
    };
    let has = |qualifier| explanation.qualifiers.contains(&qualifier);
    let subject = phrase(main, geometry);
    let mut sentence = if explanation.verdict == Verdict::Identified {
        let term = |term: &Term| match phrase(&term.behaviour, geometry) {
            phrase if term.coefficient == 2.0 => format!("{phrase} twice"),
            phrase => phrase,
        };
        let terms: Vec<_> = formula.terms().iter().map(term).collect();
        let retired = if has(Qualifier::Retired) { "retired " } else { "" };
        format!("counts {retired}{}", terms.join(", plus "))
    } else if has(Qualifier::Cycles) {
        format!("follows the cycles spent waiting for {subject}")
    } else if has(Qualifier::Occupancy) {
        format!("follows how many {subject} are outstanding, cycle by cycle")
    } else if main.name() == "cycles" {
        format!("follows {subject}")
    } else {
        format!("follows {subject}, but not count for count")
    };
    for (qualifier, clause) in [
        (Qualifier::Speculative, "; it includes those on mispredicted paths"),
        (Qualifier::Demand, "; it leaves out prefetches"),
        (Qualifier::PerAccess, "; every load to a missing line counts"),
        (Qualifier::PerLine, "; a missing line counts once"),
    ] {
        if has(qualifier) {
            sentence.push_str(clause);
        }
    }
    sentence
}

/// A behaviour's phrase, with the measured size of the structure that it names.
fn phrase(behaviour: &Behaviour, geometry: &Geometry) -> String {
    let size = geometry.capacity_behind(behaviour).map(|(structure, capacity)| {
        if structure.is_cache() {
            structure.describe(capacity)
        } else {
            format!("{capacity}-entry")
        }
    });
    match (size, behaviour.phrase().rsplit_once(" the ")) {
        (Some(size), Some((before, after))) => format!("{before} the {size} {after}"),
        _ => behaviour.phrase().to_owned(),
    }
}
