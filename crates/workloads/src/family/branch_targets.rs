//! Ever more taken jumps in code of a fixed size.
//!
//! Along a series the lines and pages stay the same, and so do the misses of every cache and TLB.
//! What rises is the number of branches that a branch-target buffer has to hold.

use std::collections::BTreeSet;

use super::draft::Draft;
use crate::Preset;
use crate::chain::Chain;
use crate::recipe::Recipe;
use crate::scale::steps;
use crate::walk::Walk;

/// As many as fit a line of 64 bytes.
const MOST_JUMPS: u64 = 6;

pub(super) fn add(draft: &mut Draft) {
    let (target, code) = (draft.target, draft.code.clone());
    let mut sizes = BTreeSet::from_iter(steps(4, code.caches[0].low / 2).last());
    // Valgrind's predictor has no buffer to outgrow. One series lets it check the counts.
    if target.preset != Preset::Valgrind {
        let beyond_l1 = code.plateaus().get(1).map_or(0, |plateau| plateau[plateau.len() - 1]);
        sizes.insert(beyond_l1);
        // The largest buffers hold more branches than that series has.
        let larger = steps(2 * beyond_l1, code.caches[1].low / 2).next();
        sizes.extend(larger.filter(|_| target.preset == Preset::Hardware));
    }
    for lines in sizes.into_iter().filter(|lines| (4..=code.most_lines).contains(lines)) {
        for jumps in 1..=MOST_JUMPS {
            let chain = Chain::new(target, Walk::packed(target, lines), jumps);
            if chain.jumps_per_line == jumps {
                let variant = format!("{lines}x{jumps}");
                draft.add(Recipe::new("branch-targets", variant).jumping(chain));
            }
        }
    }
}
