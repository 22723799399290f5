//! Random walks that use one line of each 128 bytes.
//!
//! An outer cache with 128-byte lines, or a prefetcher that fetches lines in pairs, makes a packed
//! walk hit on lines that it never asked for. Here no visit helps another. The knee of such a cache
//! comes at half as many lines, which also gives its line size away.

use std::collections::BTreeSet;

use super::data_ladders::{chase, stream};
use super::draft::Draft;
use super::reordered;
use crate::recipe::Recipe;
use crate::reordering::Reordering;
use crate::scale::{Hierarchy, steps};
use crate::visit::Visit;
use crate::walk::{Layout, Walk};
use crate::{Preset, Target};

/// With longer lines, the packed ladders already take such strides.
pub(super) fn applies(target: &Target) -> bool {
    target.line_size <= 64
}

pub(super) fn add(draft: &mut Draft) {
    let (target, data) = (draft.target, draft.data.clone());
    if !applies(target) {
        return;
    }
    let most = data.reach / 2;
    let mut beyond: Vec<_> = steps(4, most.min(2 * data.outermost)).collect();
    if target.preset == Preset::Tiny {
        beyond = reordered::thinned(beyond.into_iter(), &data).into_iter().collect();
    }
    beyond.drain(..beyond.len().saturating_sub(3));
    let mut stored: BTreeSet<_> = data.plateaus().iter().skip(1).map(|lines| lines[0]).collect();
    stored.pop_last();
    if target.preset != Preset::Valgrind {
        stored.extend(beyond.iter().step_by(2));
    }
    let loaded = match target.preset {
        Preset::Valgrind => reordered::few(&data).collect(),
        Preset::Tiny => reordered::thinned(ladder(&data).chain(beyond), &data),
        Preset::Hardware => ladder(&data).chain(beyond).collect(),
    };
    for (family, rungs, visit) in
        [("load-spread", loaded, Visit::LOAD), ("store-spread", stored, Visit::STORE)]
    {
        for &lines in rungs.range(..=most) {
            let walk = Walk::new(target, Layout::Spread, lines);
            // A changing order takes several times the instructions, which a simulator pays for.
            draft.add(match Reordering::new(walk).filter(|_| target.preset != Preset::Tiny) {
                Some(order) => Recipe::new(family, lines).reordering(order, visit),
                None if visit == Visit::LOAD => chase(family, walk),
                None => stream(family, walk, visit),
            });
        }
    }
}

/// Footprints that each cache holds, and those around both places at which the L2's knee may lie.
fn ladder(data: &Hierarchy) -> impl Iterator<Item = u64> + use<> {
    let held = data.plateaus().into_iter().take(data.caches.len()).enumerate();
    let held =
        held.flat_map(|(level, lines)| lines.into_iter().take(if level == 0 { 1 } else { 3 }));
    let l2 = data.caches[1];
    held.chain(steps(l2.low * 3 / 8, l2.high * 7 / 4))
}
