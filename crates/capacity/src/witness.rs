//! Measures a level's miss rate along its ladder, from the events that step at its knee.
//!
//! An event that rises there gives the rate itself. One that falls there gives it too, because a
//! level's hits and misses add up to the misses of the level above, whatever the policy.

use pmuscope_dataset::Axis;

use crate::curve::{Knee, Point};
use crate::knee::Vote;
use crate::ladder::{Ladder, Layout};
use crate::threshold::{
    AGREEING_RATES, CAPACITY_UNCERTAINTY, LONG_LINES, MERGED_PAGES, RAMP_END, RAMP_START, SETTLED,
};

/// What the witnesses say of one footprint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seen {
    pub rate: f64,
    /// Whether a second event says the same, so that neither is its own only witness.
    pub is_corroborated: bool,
    /// Whether most of the witnesses do, or both hits and misses.
    is_decided: bool,
}

/// A level's miss rates by size, for each layout.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rates([Vec<(f64, Seen)>; Layout::ALL.len()]);

impl Rates {
    /// `inner` gives the rates of the level at which an event stepped before.
    pub(crate) fn measure<'r>(
        ladder: &Ladder,
        axis: Axis,
        knee: &Knee,
        votes: &[Vote],
        inner: impl Fn(&Knee) -> Option<&'r Self>,
    ) -> Self {
        let counts_misses = |vote: &&Vote| vote.scale.amplitude <= 1.0;
        Self(Layout::ALL.map(|layout| {
            let early = if layout == ladder.placing(axis) { 1.0 } else { LONG_LINES };
            let seen = ladder.by_size(axis, layout).into_iter().filter_map(|(size, rungs)| {
                let testimony = |vote: &Vote| {
                    let rate = Point::new(size, &rungs, vote.signal)?.middle - vote.scale.base;
                    let arriving = match vote.previous {
                        Some(previous) if size < previous.full => return None,
                        Some(previous) => inner(&previous).and_then(|rates| rates.at(layout, size)),
                        None => None,
                    };
                    let rate = match vote.rises {
                        true => f64::from(rate),
                        false => arriving.map_or(1.0, |seen| seen.rate) - f64::from(rate),
                    };
                    let is_its_turn = vote.next.is_none_or(|next| early * size <= next.fits);
                    let is_a_rate = (rate - 0.5).abs() <= 0.5 + f64::from(SETTLED);
                    (is_its_turn && is_a_rate).then_some((rate.clamp(0.0, 1.0), vote.rises))
                };
                let said = votes.iter().filter(counts_misses).filter_map(testimony).collect();
                Some((size, consensus(said, least_rate(knee, axis, layout, size))?))
            });
            seen.collect()
        }))
    }

    /// Between two rungs, the rate is known as well as they agree.
    pub(crate) fn at(&self, layout: Layout, size: f64) -> Option<Seen> {
        let curve = &self.0[layout as usize];
        let next = curve.partition_point(|point| point.0 < size);
        let (_, below) = match curve.get(next) {
            Some(&(rung, seen)) if rung == size => return Some(seen),
            _ => *curve.get(next.checked_sub(1)?)?,
        };
        let (_, above) = *curve.get(next)?;
        let is_level = (above.rate - below.rate).abs() <= f64::from(SETTLED);
        Some(Seen {
            rate: if is_level {
                below.rate.midpoint(above.rate)
            } else {
                below.rate.min(above.rate)
            },
            is_corroborated: is_level && below.is_corroborated && above.is_corroborated,
            is_decided: below.is_decided && above.is_decided,
        })
    }

    /// The knee of a layout whose lines each take more room than their own size. That happens if
    /// the level's lines are longer, or if a prefetcher or a table walk brings others along.
    pub(crate) fn crowded(&self, layout: Layout, knee: &Knee) -> Knee {
        let curve = &self.0[layout as usize];
        let start = knee.fits / LONG_LINES;
        let near = || curve.iter().filter(|point| point.0 > start && point.0 < knee.full);
        let first = near().find(|point| point.1.rate > f64::from(RAMP_START));
        let Some(&(missing, _)) = first.filter(|point| point.0 <= knee.fits) else { return *knee };
        let full = near().find(|(_, seen)| seen.is_decided && seen.rate > f64::from(RAMP_END));
        let fits = near().rfind(|point| point.0 < missing).map_or(start, |point| point.0);
        Knee { fits, full: full.map_or(knee.full, |point| point.0), ..*knee }
    }
}

/// The least share of a walk that misses under any policy: a lap can hit only what the level holds.
pub(crate) fn least_rate(knee: &Knee, axis: Axis, layout: Layout, size: f64) -> f64 {
    let room = knee.between.1.max((1.0 + CAPACITY_UNCERTAINTY) * knee.capacity);
    let reach = if axis == Axis::Pages && layout != Layout::Sparse { MERGED_PAGES } else { 1.0 };
    (1.0 - reach * room / size).max(0.0)
}

/// A rate that both hits and misses show beats any number of witnesses of one kind, which may all be
/// masks of one event that counts prefetches too. Otherwise it is the rate that most agree on, and of
/// two such the higher, since a prefetcher can only hide misses. It must not be below `least`.
fn consensus(mut said: Vec<(f64, bool)>, least: f64) -> Option<Seen> {
    said.sort_by(|a, b| a.0.total_cmp(&b.0));
    let agreeing = |start: usize| {
        let rest = &said[start..];
        &rest[..rest.partition_point(|other| other.0 <= rest[0].0 + AGREEING_RATES)]
    };
    let has_both = |group: &[(f64, bool)]| group.iter().any(|other| other.1 != group[0].1);
    let is_possible =
        |group: &&[(f64, bool)]| group[0].0 >= least - AGREEING_RATES || has_both(group);
    let groups = (0..said.len()).map(agreeing).filter(is_possible);
    let group = groups.max_by_key(|group| (has_both(group), group.len()))?;
    Some(Seen {
        rate: group[group.len() / 2].0,
        is_corroborated: group.len() > 1,
        is_decided: has_both(group) || 2 * group.len() > said.len(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hits_and_misses_that_agree_beat_many_masks_of_another_event() {
        let others = [(0.9, true); 40];
        let said = [&[(0.5, true), (0.5, false)], &others[..]].concat();
        assert_eq!(consensus(said, 0.0).unwrap().rate, 0.5);
        let said = [&[(0.5, true), (0.5, true)], &others[..]].concat();
        assert_eq!(consensus(said, 0.0).unwrap().rate, 0.9);
    }
}
