//! The designed contrasts. To add one, write a file and list it in [`recipes`].

mod access_kinds;
mod atomics;
mod blends;
mod branch_targets;
mod branches;
mod calls;
mod code_ladders;
pub(crate) mod conflicts;
mod data_ladders;
mod floating_point;
mod flushes;
mod forwarding;
mod hits;
mod integer;
mod mixtures;
mod reordered;
mod splits;
mod spread;
pub(crate) mod system;
mod unaligned;
mod wrong_path;

use std::collections::BTreeMap;

use crate::recipe::{Data, Recipe};
use crate::scale::Hierarchy;
use crate::{Arch, Feature, Preset, Target};

/// Copies of one thing in a loop. The ratios to the loop's own two instructions differ widely.
const COPIES: [u64; 3] = [3, 10, 32];

/// The catalogue while it is being written.
struct Draft<'a> {
    target: &'a Target,
    data: Hierarchy,
    code: Hierarchy,
    recipes: Vec<Recipe>,
    notes: Vec<String>,
    skipped: BTreeMap<Feature, Vec<&'static str>>,
}

/// Every recipe that the target can run, and notes on the rest.
pub(crate) fn recipes(target: &Target) -> (Vec<Recipe>, Vec<String>) {
    let mut draft = Draft {
        target,
        data: Hierarchy::data(target),
        code: Hierarchy::code(target),
        recipes: Vec::new(),
        notes: Vec::new(),
        skipped: BTreeMap::new(),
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

impl Draft<'_> {
    fn add(&mut self, recipe: Recipe) {
        match recipe.needs.filter(|&feature| !self.has(feature)) {
            None => self.recipes.push(recipe),
            Some(feature) => {
                let families = self.skipped.entry(feature).or_default();
                if !families.contains(&recipe.family) {
                    families.push(recipe.family);
                }
            }
        }
    }

    /// Adds a recipe for each of [`COPIES`], and screens with the densest.
    fn add_copies(&mut self, family: &'static str, finish: impl Fn(Recipe, u64) -> Recipe) {
        for copies in COPIES {
            self.add(finish(Recipe::new(family, copies).screening(copies == COPIES[2]), copies));
        }
    }

    fn has(&self, feature: Feature) -> bool {
        let is_usable = match feature {
            Feature::Avx512 => self.target.preset != Preset::Valgrind,
            Feature::HugePages => self.target.preset == Preset::Hardware,
            _ => true,
        };
        is_usable && self.target.features.contains(&feature)
    }

    fn is_arm(&self) -> bool {
        self.target.arch == Arch::Aarch64
    }

    /// `feature` if the target is an `arch`. The other architecture takes it for granted.
    fn on(&self, arch: Arch, feature: Feature) -> Option<Feature> {
        (self.target.arch == arch).then_some(feature)
    }

    /// The executions of a random branch over which its outcomes add up exactly.
    fn branch_period(&self) -> u64 {
        if self.target.preset == Preset::Tiny { 32 } else { 128 }
    }
}
