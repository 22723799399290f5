//! The designed contrasts. To add one, write a file, list it in [`recipes`], and state its purpose.

mod access_kinds;
mod atomics;
mod blends;
mod branch_targets;
mod branches;
mod calls;
mod code_ladders;
pub(crate) mod conflicts;
mod data_ladders;
mod draft;
mod floating_point;
mod flushes;
mod forwarding;
mod hits;
mod integer;
mod mixtures;
pub(crate) mod purpose;
mod reordered;
mod splits;
mod spread;
pub mod system;
mod unaligned;
mod wrong_path;

use self::draft::Draft;
use crate::Target;
use crate::recipe::{Data, Recipe};
use crate::scale::Hierarchy;

/// Every recipe that the target can run, and notes on the rest.
pub(crate) fn recipes(target: &Target) -> (Vec<Recipe>, Vec<String>) {
    let mut draft = Draft {
        target,
        data: Hierarchy::data(target),
        code: Hierarchy::code(target),
        recipes: Vec::new(),
        notes: Vec::new(),
        skipped: Default::default(),
    };
    let families = [
        integer::add,
        floating_point::add,
        hits::add,
        splits::add,
        unaligned::add,
        forwarding::add,
        atomics::add,
        blends::add,
        branches::add,
        calls::add,
        wrong_path::add,
        system::add,
        flushes::add,
        data_ladders::add,
        reordered::add,
        spread::add,
        access_kinds::add,
        conflicts::add,
        // Last, because a simulator that has translated a long chain stays slower ever after.
        mixtures::add,
        branch_targets::add,
        code_ladders::add,
    ];
    families.into_iter().for_each(|add| add(&mut draft));
    // The longest rungs may take all the memory, which the others would have to fault in again.
    let usual = draft.data.most_lines * target.line_size;
    draft.recipes.sort_by_key(
        |recipe| matches!(recipe.data, Data::Reordered { order, .. } if order.walk.span() > usual),
    );
    for (feature, families) in &draft.skipped {
        let families = families.join(", ");
        draft.notes.push(format!("The workloads that need {feature} were skipped ({families})."));
    }
    (draft.recipes, draft.notes)
}
