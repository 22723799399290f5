//! The long tables of the page, cut to what a browser lays out at once. The CSV files have every row.

use pmuscope_dataset::EventFinding;
use pmuscope_mappings::{ComparisonRow, Outcome};

use crate::pmu::Pmu;

/// Rows of the script-free event table that get a sentence and a note, or go to inactive events.
const FULL_ROWS: usize = 2_000;
/// Rows of any other table.
pub(super) const SHORT_ROWS: usize = 300;
/// An event space up to this size is drawn as labelled tiles, which need no script.
pub(super) const TILES: usize = 512;

/// The event table for readers without scripts.
pub(super) struct Listing<'a> {
    pub rows: Vec<(&'a Pmu<'a>, &'a EventFinding)>,
    pub full_rows: usize,
    pub left_out: usize,
}

impl<'a> Listing<'a> {
    pub(crate) fn of(pmus: &'a [Pmu<'a>]) -> Self {
        let mut rows: Vec<_> = pmus
            .iter()
            .flat_map(|pmu| pmu.findings.events.iter().map(move |event| (pmu, event)))
            .collect();
        let total = rows.len();
        let is_minor = |(pmu, event): &(&Pmu, &EventFinding)| {
            !event.verdict.is_active() || pmu.masks.fold(&event.event).is_some()
        };
        rows.sort_by_cached_key(|row| (is_minor(row), row.1.verdict));
        rows.truncate(rows.partition_point(|row| !is_minor(row)).max(FULL_ROWS));
        Self { left_out: total - rows.len(), full_rows: FULL_ROWS, rows }
    }
}

/// The rows of a comparison that share an outcome.
pub(super) struct OutcomeGroup<'a> {
    pub outcome: Outcome,
    /// Whether it is news: the table and the measurements disagree, or the table is silent.
    pub is_news: bool,
    pub is_published: bool,
    pub total: usize,
    pub rows: Vec<&'a ComparisonRow>,
}

/// Contradictions and undocumented events come first.
pub(super) fn outcomes<'a>(pmu: &'a Pmu) -> Vec<OutcomeGroup<'a>> {
    let news = [Outcome::Contradicted, Outcome::Undocumented, Outcome::Missing];
    let rest = Outcome::ALL.into_iter().filter(|outcome| !news.contains(outcome));
    let group = |outcome: Outcome| {
        let all = pmu.comparison.iter().flat_map(|comparison| &comparison.rows);
        let mut rows: Vec<_> = all.filter(|row| row.outcome == outcome).collect();
        let total = rows.len();
        rows.sort_by_cached_key(|row| {
            (row.id.as_ref().is_some_and(|id| pmu.masks.fold(id).is_some()), row.verdict)
        });
        rows.truncate(SHORT_ROWS);
        let (is_news, is_published) = (news.contains(&outcome), outcome != Outcome::Undocumented);
        OutcomeGroup { outcome, is_news, is_published, total, rows }
    };
    news.into_iter().chain(rest).map(group).filter(|group| group.total > 0).collect()
}

/// The events of the determinism pass, the exact ones first.
pub(super) fn determinism<'a>(pmu: &Pmu<'a>) -> Vec<&'a EventFinding> {
    let mut events: Vec<_> = pmu.active().filter(|event| event.determinism.is_some()).collect();
    events.sort_by_key(|event| {
        event.determinism.as_ref().map(|pass| (!pass.deterministic, pass.note.is_empty()))
    });
    events.truncate(SHORT_ROWS);
    events
}
