//! Shuffled chains of jumps over ever larger code footprints.
//!
//! Packed and one to a page, they tell the instruction caches from the instruction TLBs. With
//! several jumps to a line, the knee of a branch-target buffer moves and a cache's does not.

use pmuscope_dataset::param;

use super::draft::Draft;
use super::spread;
use crate::Preset;
use crate::chain::Chain;
use crate::recipe::Recipe;
use crate::scale::steps;
use crate::walk::{Layout, Walk};

const DENSE_JUMPS: u64 = 4;

pub(super) fn add(draft: &mut Draft) {
    let (target, code) = (draft.target, draft.code.clone());
    let chain = |family, walk: Walk, jumps_per_line| {
        Recipe::new(family, walk.lines).jumping(Chain::new(target, walk, jumps_per_line))
    };
    let inner = &code.caches[..2];
    let dense_to =
        if target.preset == Preset::Hardware { inner[1].high * 2 } else { inner[0].high * 2 };
    let dense = code.ladder(&inner[..1], dense_to.min(code.most_lines));
    for lines in dense.into_iter().filter(|&lines| lines >= inner[0].low / 4) {
        draft.add(chain("fetch-dense", Walk::packed(target, lines), DENSE_JUMPS));
    }

    let pages = code.page_ladder();
    for &size in &pages {
        let recipe = chain("fetch-paged", Walk::new(target, code.staggered, size), 1);
        draft.add(recipe.screening(Some(&size) == pages.last()));
    }

    let mut lines = code.ladder(inner, code.most_lines.min(3 * inner[1].high));
    lines.extend(pages.iter().filter(|&&pages| pages <= code.most_lines));
    // The loads find the knee of a third level. Three chains beyond it are enough.
    let plateaus = code.plateaus();
    lines.extend(plateaus.iter().skip(3).flatten());
    lines.sort_unstable();
    lines.dedup();
    let screened: Vec<_> = (plateaus.iter().skip(1))
        .filter_map(|plateau| lines.iter().copied().find(|&size| size >= plateau[0]))
        .collect();
    for size in lines {
        draft.add(
            chain("fetch-packed", Walk::packed(target, size), 1)
                .screening(screened.contains(&size)),
        );
    }

    if spread::applies(target) && target.preset != Preset::Valgrind {
        for lines in steps(inner[1].high * 3 / 2, code.most_lines / 2).take(3) {
            let walk = Walk::new(target, Layout::Spread, lines);
            draft.add(chain("fetch-spread", walk, 1).param(param::STRIDE, walk.stride()));
        }
    }

    if steps(code.tlbs[1].high + 1, code.most_pages).count() < 3 {
        let pages = code.most_pages;
        draft.notes.push(format!("Code footprints stop at {pages} pages, which a TLB may hold."));
    }
}
