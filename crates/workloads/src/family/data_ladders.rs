//! Loads and stores over ever larger footprints, from which the capacities are measured.
//!
//! The same numbers of lines come packed and one to a page. A cache's knee stays at one number of
//! lines in both layouts, and a TLB's at one number of pages. Huge pages take the TLB out of it.

use super::draft::Draft;
use crate::recipe::Recipe;
use crate::scale::{is_coarse, steps};
use crate::visit::Visit;
use crate::walk::Walk;
use crate::{Feature, Preset};

pub(super) fn add(draft: &mut Draft) {
    let (target, data) = (draft.target, draft.data.clone());
    // Reported sizes may be wrong, so on hardware the loads leave no gaps.
    let pages = data.page_ladder();
    let mut lines = data.ladder(&data.caches, data.most_lines);
    let stored_lines = lines.clone();
    match target.preset {
        Preset::Hardware => lines.extend(steps(data.caches[0].low / 2, data.most_lines)),
        Preset::Valgrind => lines.extend(steps(data.last_cache().high, data.most_lines)),
        Preset::Tiny => {}
    }
    // A wide gap may hide a level that is not reported, as Lion Cove's does.
    let [l1, l2] = [data.caches[0].high, data.caches[1].low];
    if target.preset == Preset::Tiny && l2 > 16 * l1 {
        lines.extend(steps(l1, l2.min(data.most_lines)));
    }
    lines.extend(pages.iter().filter(|&&pages| pages <= data.most_lines));
    // Up there each rung is slow to build, and the reordered ladder places the knee.
    lines.retain(|&size| !data.is_vast(size) || is_coarse(size));
    lines.sort_unstable();
    lines.dedup();

    // Screening needs a hit at each level, a miss at the last, and a miss in each TLB.
    let screened: Vec<_> = data.plateaus().iter().skip(1).map(|plateau| plateau[0]).collect();
    let nearest = |ladder: &[u64]| -> Vec<u64> {
        let from =
            |size| ladder.iter().copied().find(|&step| step >= size).or(ladder.last().copied());
        screened.iter().filter_map(|&size| from(size)).collect()
    };
    let packed = |lines| Walk::packed(target, lines);
    let staggered = |pages| Walk::new(target, data.staggered, pages);
    let last_page = pages.last().copied();
    for &size in &lines {
        draft.add(chase("load-packed", packed(size)).screening(nearest(&lines).contains(&size)));
    }
    for &size in &pages {
        draft.add(chase("load-paged", staggered(size)).screening(Some(size) == last_page));
    }
    for &size in &stored_lines {
        let screening = nearest(&stored_lines).contains(&size);
        draft.add(stream("store-packed", packed(size), Visit::STORE).screening(screening));
    }
    for &size in &pages {
        let screening = Some(size) == last_page;
        draft.add(stream("store-paged", staggered(size), Visit::STORE).screening(screening));
    }

    if target.huge_page_size() > target.memory_limit / 4 {
        draft
            .notes
            .push("The huge-page workloads were skipped: one such page is too large.".into());
    } else {
        for size in data.plateaus().into_iter().skip(1).flatten() {
            draft.add(chase("load-huge", packed(size)).needs(Feature::HugePages));
        }
    }
    if steps(data.tlbs[1].high + 1, data.most_pages).count() < 3 {
        let pages = data.most_pages;
        draft.notes.push(format!("Data footprints stop at {pages} pages, which a TLB may hold."));
    }
}

pub(super) fn chase(family: &'static str, walk: Walk) -> Recipe {
    // The ratio of loads to the loop's own instructions changes from step to step.
    Recipe::new(family, walk.lines).chasing(walk, 1, 4 + 2 * walk.regions())
}

/// A loop that makes the same visit to every line of a walk.
pub(super) fn stream(family: &'static str, walk: Walk, visit: Visit) -> Recipe {
    let visits = vec![visit; 4_u64.next_multiple_of(walk.regions()) as usize];
    Recipe::new(family, walk.lines).visiting(walk, visits)
}
