//! A handful of lines that share one cache set, or of pages that share one TLB set.
//!
//! With a few more than there are ways, one structure misses while all the others hit. The number
//! of ways is not known, and outer levels hash their sets, so the misses themselves are unknown:
//! these workloads show which events stay quiet.

use pmuscope_dataset::param;

use super::draft::Draft;
use crate::recipe::Recipe;
use crate::scale::{Hierarchy, LONGEST_SPAN, steps};
use crate::walk::{Layout, Walk};
use crate::{Arch, Target};

/// On either side of 4, 8 and 12 ways.
const LINES: [u64; 5] = [3, 6, 10, 14, 20];
const PAGES: [u64; 3] = [3, 6, 20];
/// Enough to outgrow a fully associative first-level TLB, and few enough to fit any L1 cache.
const MOST_PAGES: u64 = 256;

pub(super) fn add(draft: &mut Draft) {
    let target = draft.target;
    // x86-64 indexes its L1 cache within 4 KiB; AArch64 cores have ways of up to 16 KiB.
    let way = if target.arch == Arch::Aarch64 { target.page_size.max(16 << 10) } else { 4096 };
    for lines in LINES {
        let walk = Walk::new(target, Layout::Strided(way), lines);
        let recipe = Recipe::new("cache-conflict", lines).chasing(walk, 1, 8);
        draft.add(recipe.param(param::PATTERN, param::PATTERN_CACHE_CONFLICT));
    }
    for walk in tlb_walks(target) {
        let recipe = Recipe::new("tlb-conflict", walk.lines).chasing(walk, 1, 8);
        draft.add(recipe.param(param::PATTERN, param::PATTERN_TLB_CONFLICT));
    }
}

/// The addresses that the widest of these workloads spans.
pub(crate) fn span(target: &Target) -> u64 {
    tlb_walks(target).map(|walk| walk.span()).max().unwrap_or(0)
}

fn tlb_walks(target: &Target) -> impl Iterator<Item = Walk> {
    // A multiple of the sets of any TLB that does not hash them, as far as offsets reach.
    let sets = (LONGEST_SPAN / MOST_PAGES / target.page_size).min(256);
    let first_level = Hierarchy::data(target).tlbs[0].high;
    let beyond = steps((first_level * 5 / 4).max(24), MOST_PAGES).next();
    PAGES
        .into_iter()
        .chain(beyond)
        .map(move |pages| Walk::new(target, Layout::Staggered(sets), pages))
}
