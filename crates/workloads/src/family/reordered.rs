//! A ladder of dependent loads whose order changes from lap to lap.
//!
//! It places the outer caches' knees on a core whose prefetcher learns the plain ladder. It needs
//! nothing written to its memory first, so it is also the ladder that outgrows a very large cache.

use std::collections::BTreeSet;

use super::draft::Draft;
use crate::Preset;
use crate::recipe::Recipe;
use crate::reordering::Reordering;
use crate::scale::{Hierarchy, Knee, is_coarse, steps, well_beyond};
use crate::visit::Visit;
use crate::walk::Walk;

pub(super) fn add(draft: &mut Draft) {
    let (target, data) = (draft.target, draft.data.clone());
    // Valgrind has no prefetcher. A few rows let it check the counts.
    let rungs = match target.preset {
        Preset::Valgrind => few(&data).collect(),
        Preset::Tiny => thinned(ladder(&data).range(data.caches[1].low * 3 / 8..).copied(), &data),
        Preset::Hardware => ladder(&data),
    };
    for order in rungs.into_iter().filter_map(|lines| Reordering::new(Walk::packed(target, lines)))
    {
        draft.add(Recipe::new("load-reordered", order.walk.lines).reordering(order, Visit::LOAD));
    }
    let enough =
        if target.preset == Preset::Valgrind { data.outermost + 1 } else { 2 * data.outermost };
    if steps(enough, data.reach).count() < 3 {
        let mib = (steps(4, data.reach).last().unwrap_or(0) * target.line_size) >> 20;
        draft.notes.push(format!(
            "Footprints stop at {mib} MiB for lack of memory, so the last cache may hold much of \
             the largest."
        ));
    }
}

/// Three footprints that the second level holds.
pub(super) fn few(data: &Hierarchy) -> impl Iterator<Item = u64> + use<> {
    data.plateaus().into_iter().nth(1).into_iter().flatten()
}

/// For a slow simulator: three steps an octave at most, up to twice the last cache.
pub(super) fn thinned(rungs: impl Iterator<Item = u64>, data: &Hierarchy) -> BTreeSet<u64> {
    let is_knee = |lines| data.caches.iter().any(|knee| [lines, 2 * lines].contains(&knee.low));
    let is_kept = |&lines: &u64| !lines.is_multiple_of(7) || is_knee(lines);
    rungs.filter(is_kept).filter(|&lines| lines <= 2 * data.outermost).collect()
}

fn ladder(data: &Hierarchy) -> BTreeSet<u64> {
    let stated = Knee { low: data.outermost, high: data.outermost };
    let knees = [data.caches[0], data.caches[1], stated];
    let mut rungs = BTreeSet::from_iter(data.ladder(&knees, 2 * data.outermost));
    // Each of these takes a long time to warm.
    let near = data.outermost * 3 / 4..=data.outermost * 5 / 4;
    rungs.retain(|&lines| !data.is_vast(lines) || near.contains(&lines) || is_coarse(lines));
    rungs.extend(well_beyond(data.outermost));
    if well_beyond(data.outermost).any(|lines| lines > data.reach) {
        // Memory is short, so the ladder goes as far as it can.
        rungs.extend(steps(data.reach / 2, data.reach));
    }
    rungs.retain(|lines| (2 * data.caches[0].low..=data.reach).contains(lines));
    rungs
}
