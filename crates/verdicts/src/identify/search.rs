//! A beam search over sums with coefficients of 1 or 2.
//!
//! Terms are never negative, so a term that overshoots the event cannot be part of any formula.
//! That leaves few candidates, and nothing has to be fitted to rank them.

use std::collections::HashSet;

use pmuscope_dataset::Knowledge;

use super::judge::{Judgement, intercept, leeway};
use crate::column::Addend;
use crate::design::Design;
use crate::model::Model;
use crate::target::Target;
use crate::threshold::{DECISIVE_ROWS, MAX_TERMS, PLAUSIBLE_FAILURES};

/// The partial sums that are extended at each length.
const BEAM_WIDTH: usize = 10;
/// The most sums that are judged at each length. Rivals are among them.
const FINALISTS: usize = 24;

/// What is left of an event's counts once some terms are taken off.
#[derive(Clone)]
struct Remainder {
    terms: Vec<Addend>,
    /// The rest of the formula must give at least `needed`, and at most `room`.
    needed: Vec<f32>,
    room: Vec<f32>,
}

struct Extension {
    parent: usize,
    term: Addend,
    failures: f32,
    /// The sum over workloads of the share of the count that is not explained.
    shortfall: f32,
}

/// The shortest formulas that pass, and longer ones as long as a shorter one leaves decisive failures.
pub(crate) fn accepted_formulas(design: &Design, target: &Target, offset: f32) -> Vec<Judgement> {
    let bound = |side: f32| -> Vec<f32> {
        (target.counts.iter().enumerate())
            .map(|(row, &count)| match count.is_nan() {
                true => side * f32::MAX,
                false => count - offset + side * leeway(target, row, count),
            })
            .collect()
    };
    let root = Remainder { terms: Vec::new(), needed: bound(-1.0), room: bound(1.0) };
    let weights: Vec<f32> = root.room.iter().map(|room| 1.0 / room.max(target.floor)).collect();
    let candidates = admissible_terms(design, &root);
    let plausible = (PLAUSIBLE_FAILURES * target.active_rows() as f32).max(DECISIVE_ROWS as f32);

    let mut accepted: Vec<Judgement> = Vec::new();
    let mut beam = vec![root];
    for _ in 0..MAX_TERMS {
        let mut extensions = extend(design, &beam, &candidates, &weights);
        extensions.sort_by(|a, b| a.failures.total_cmp(&b.failures));
        for extension in
            extensions.iter().take(FINALISTS).take_while(|sum| sum.failures <= plausible)
        {
            let terms = [&beam[extension.parent].terms[..], &[extension.term]].concat();
            let model =
                Model { intercept: intercept(design, &target.counts, target.floor, &terms), terms };
            let judged = Judgement::new(design, target, &model, |_| &model);
            accepted.extend(judged.is_accepted(design).then_some(judged));
        }
        if accepted.iter().any(|judged| judged.refutations() < DECISIVE_ROWS) {
            break;
        }
        extensions.sort_by(|a, b| a.shortfall.total_cmp(&b.shortfall));
        let grow = |sum: &Extension| beam[sum.parent].less(design, sum.term);
        beam = extensions.iter().take(BEAM_WIDTH).map(grow).collect();
    }
    accepted
}

/// A 14-cycle stall must not pass as 14 misses, nor two device reads as a context switch, so
/// only what the generated code does may be doubled.
fn admissible_terms(design: &Design, root: &Remainder) -> Vec<Addend> {
    (design.columns.iter().enumerate())
        .filter(|(_, column)| !matches!(column.knowledge, Knowledge::Nominal | Knowledge::Time))
        .flat_map(|(index, column)| {
            let factors: &[f32] =
                if column.knowledge == Knowledge::Exact { &[1.0, 2.0] } else { &[1.0] };
            factors.iter().map(move |&factor| Addend { column: index, factor })
        })
        .filter(|&term| root.has_room_for(design, term))
        .collect()
}

fn extend(
    design: &Design,
    beam: &[Remainder],
    candidates: &[Addend],
    weights: &[f32],
) -> Vec<Extension> {
    let mut seen = HashSet::new();
    let (mut extensions, mut shares) = (Vec::new(), vec![0.0; weights.len()]);
    for (parent, remainder) in beam.iter().enumerate() {
        for &term in candidates {
            if !remainder.may_add(design, term) || !remainder.has_room_for(design, term) {
                continue;
            }
            let mut key: Vec<_> = remainder
                .terms
                .iter()
                .chain([&term])
                .map(|term| (term.column, term.factor as u8))
                .collect();
            key.sort_unstable();
            if remainder.is_helped_by(design, term) && seen.insert(key) {
                let (failures, shortfall) = remainder.score(design, term, weights, &mut shares);
                extensions.push(Extension { parent, term, failures, shortfall });
            }
        }
    }
    extensions
}

impl Remainder {
    fn may_add(&self, design: &Design, Addend { column, factor }: Addend) -> bool {
        self.terms.iter().all(|other| {
            other.column != column
                && !(other.factor == factor && design.clashes[column].contains(&other.column))
        })
    }

    fn has_room_for(&self, design: &Design, Addend { column, factor }: Addend) -> bool {
        let column = &design.columns[column];
        let tolerated = (PLAUSIBLE_FAILURES * column.active.len() as f32) as usize;
        let overshoots = |&&row: &&usize| factor * column.least[row] > self.room[row];
        column.active.iter().filter(overshoots).nth(tolerated).is_none()
    }

    fn is_helped_by(&self, design: &Design, Addend { column, .. }: Addend) -> bool {
        let rows = design.columns[column].active.iter();
        rows.filter(|&&row| self.needed[row] > 0.0).nth(DECISIVE_ROWS - 1).is_some()
    }

    /// The failures and the shortfall with one more term. `shares` is room for a number per workload.
    #[inline(never)] // Inlined, or as one loop, it is not vectorised and takes three times as long.
    fn score(
        &self,
        design: &Design,
        Addend { column, factor }: Addend,
        weights: &[f32],
        shares: &mut [f32],
    ) -> (f32, f32) {
        const LANES: usize = 8;
        let column = &design.columns[column];
        let [needed, room, least, most, weights] =
            [&self.needed[..], &self.room, &column.least, &column.most, weights]
                .map(|values| &values[..shares.len()]);
        let mut failures = 0_u32;
        for (row, share) in shares.iter_mut().enumerate() {
            let missing = needed[row] - factor * most[row];
            let (weighted, overshoots) = (missing * weights[row], factor * least[row] > room[row]);
            failures = failures.wrapping_add(u32::from(missing > 0.0) + u32::from(overshoots));
            *share = if missing > 0.0 { weighted } else { f32::from(overshoots) };
        }
        let (mut lanes, (chunks, rest)) = ([0.0; LANES], shares.as_chunks::<LANES>());
        for chunk in chunks {
            (0..LANES).for_each(|lane| lanes[lane] += chunk[lane]);
        }
        lanes.iter_mut().zip(rest).for_each(|(lane, share)| *lane += share);
        (failures as f32, lanes.iter().sum())
    }

    fn less(&self, design: &Design, term: Addend) -> Self {
        let column = &design.columns[term.column];
        let subtract = |from: &[f32], values: &[f32]| {
            from.iter().zip(values).map(|(from, value)| from - term.factor * value).collect()
        };
        Self {
            terms: [&self.terms[..], &[term]].concat(),
            needed: subtract(&self.needed, &column.most),
            room: subtract(&self.room, &column.least),
        }
    }
}
