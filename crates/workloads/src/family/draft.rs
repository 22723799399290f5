//! What the families write their recipes into.

use std::collections::BTreeMap;

use crate::recipe::Recipe;
use crate::scale::Hierarchy;
use crate::{Arch, Feature, Preset, Target};

/// Copies of one thing in a loop. The ratios to the loop's own two instructions differ widely.
pub(super) const COPIES: [u64; 3] = [3, 10, 32];

/// The catalogue while it is being written.
pub(super) struct Draft<'a> {
    pub target: &'a Target,
    pub data: Hierarchy,
    pub code: Hierarchy,
    pub recipes: Vec<Recipe>,
    pub notes: Vec<String>,
    pub skipped: BTreeMap<Feature, Vec<&'static str>>,
}

impl Draft<'_> {
    pub(super) fn add(&mut self, recipe: Recipe) {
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
    pub(super) fn add_copies(
        &mut self,
        family: &'static str,
        finish: impl Fn(Recipe, u64) -> Recipe,
    ) {
        for copies in COPIES {
            self.add(finish(Recipe::new(family, copies).screening(copies == COPIES[2]), copies));
        }
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        let is_usable = match feature {
            Feature::Avx512 => self.target.preset != Preset::Valgrind,
            Feature::HugePages => self.target.preset == Preset::Hardware,
            _ => true,
        };
        is_usable && self.target.features.contains(&feature)
    }

    pub(super) fn is_arm(&self) -> bool {
        self.target.arch == Arch::Aarch64
    }

    /// `feature` if the target is an `arch`. The other architecture takes it for granted.
    pub(super) fn on(&self, arch: Arch, feature: Feature) -> Option<Feature> {
        (self.target.arch == arch).then_some(feature)
    }

    /// The executions of a random branch over which its outcomes add up exactly.
    pub(super) fn branch_period(&self) -> u64 {
        if self.target.preset == Preset::Tiny { 32 } else { 128 }
    }
}
