//! Which part of the processor an event is about, where its counts say.

use pmuscope_capacity::stats::share;
use pmuscope_dataset::{Knowledge, Topic, Verdict};
use pmuscope_verdicts::threshold::qualifier::{COUNTED, CYCLES_PER_MISS};
use pmuscope_verdicts::{Addend, Design, Explanation};

use super::activity::Activity;
use super::rise::Response;
use super::stress::Stresses;
use crate::threshold::{BUSY_SHARE, CLEAR_MARGIN, PARTICULAR};

pub(super) fn of(
    design: &Design,
    explanation: &Explanation,
    activity: &Activity,
    responses: &[Response],
    stresses: &Stresses,
) -> Option<Topic> {
    let without_formula =
        || by_responses(design, activity, responses).or_else(|| stresses.topic(design, activity));
    match (&explanation.model.terms[..], &explanation.behaviour) {
        ([], Some(clock)) => Some(Topic::of(clock)),
        ([], None) => without_formula(),
        // Whatever the kernel does follows the entries into it, which says little about an event.
        ([main, ..], _)
            if explanation.verdict != Verdict::Identified
                && !design.columns[main.column].is_users
                && design.columns[main.column].knowledge == Knowledge::System =>
        {
            without_formula().or(is_once_each(main.factor).then_some(Topic::System))
        }
        (terms, _) => by_formula(design, explanation, terms),
    }
}

/// Whether a rate is that of a count of the thing itself, or of its few micro-operations.
fn is_once_each(rate: f32) -> bool {
    (COUNTED..CYCLES_PER_MISS).contains(&rate)
}

fn by_formula(design: &Design, explanation: &Explanation, terms: &[Addend]) -> Option<Topic> {
    let column = |term: &Addend| &design.columns[term.column];
    let topic = column(&terms[0]).topic?;
    if explanation.rivals.iter().any(|rival| {
        rival.refuted_by.is_none() && Topic::of(&rival.formula.terms()[0].behaviour) != topic
    }) {
        return None;
    }
    let has = |wanted: Topic| terms.iter().any(|term| column(term).topic == Some(wanted));
    let is_slow = terms.iter().all(|term| term.factor >= CYCLES_PER_MISS);
    let is_exact = explanation.verdict == Verdict::Identified;
    match topic {
        // Cycles that both misses and mispredicts cost are the pipeline's own.
        Topic::Cache | Topic::Tlb
            if is_slow
                && terms.iter().any(|term| column(term).knowledge == Knowledge::Probability) =>
        {
            Some(Topic::Pipeline)
        }
        Topic::Instructions if !is_once_each(terms[0].factor) => is_slow.then_some(Topic::Pipeline),
        // Every access and every table walk: an access to the first cache, or to the first TLB.
        Topic::Instructions if !is_exact && (has(Topic::Cache) || has(Topic::Tlb)) => None,
        _ => Some(topic),
    }
}

/// The topic of the most particular response, if no other topic's comes near it.
fn by_responses(design: &Design, activity: &Activity, responses: &[Response]) -> Option<Topic> {
    let column = |response: &Response| &design.columns[response.column];
    let best = responses.first()?;
    let topic = column(best).topic?;
    let rival = responses.iter().find(|other| column(other).topic != Some(topic));
    let is_clear = best.score >= PARTICULAR
        && rival.is_none_or(|rival| best.score >= CLEAR_MARGIN * rival.score);
    let busy = activity.rates.values.iter().filter(|rate| **rate > 0.0).count();
    let is_busy = share(busy, design.rows()) >= BUSY_SHARE;
    let is_slow = best.rate >= CYCLES_PER_MISS;
    match topic {
        // Instructions that cost many counts each are stalls. So is what rises with everything.
        Topic::Instructions if is_slow => Some(Topic::Pipeline),
        _ if !is_clear => (is_busy && rival.is_some()).then_some(Topic::Pipeline),
        // Fetches rise with branches, and misses with loads, without being about either.
        _ if column(best).is_exact() && (is_busy || !is_once_each(best.rate)) => None,
        _ => Some(topic),
    }
}
