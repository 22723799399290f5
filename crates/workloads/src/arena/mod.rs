//! The memory in which workloads are built and run.

#![allow(unsafe_code)]

mod build;
mod loaded;
mod process;
mod region;
mod sleep;

use std::collections::BTreeSet;

pub use loaded::Loaded;
use region::Region;

use crate::counts::Kind;
use crate::family::{conflicts, system};
use crate::recipe::{Data, Recipe};
use crate::scale::Hierarchy;
use crate::walk::Walk;
use crate::{Arch, Entry, Error, Feature, Preset, Target, host};

/// Room for the largest loop, with the functions that warm it.
const TEXT_BYTES: u64 = 64 << 10;

/// Zen finds a line in its L1 cache by a hash of the address. Two pages on either side of a large
/// power of two can share a hash, and then miss in a footprint that fits.
const DATA_ALIGNMENT: u64 = 1 << 20;

/// Holds one workload at a time. Keep one for the whole run: its pages are faulted in only once.
///
/// The signal workloads take over `SIGVTALRM`, and those that sleep turn off the thread's timer slack.
pub struct Arena {
    target: Target,
    features: BTreeSet<Feature>,
    has_shadow_stack: bool,
    /// The loops.
    text: Region,
    /// The few lines that always hit.
    hot: Region,
    spare: Region,
    data: Region,
    huge: Region,
    /// The chains of jumps.
    code: Region,
}

impl Arena {
    /// Reserves addresses for the largest workload, and touches none of them.
    pub fn new(target: &Target) -> Result<Self, Error> {
        target.validate()?;
        let page = host::page_size();
        if target.arch != Arch::HOST || !target.page_size.is_multiple_of(page) {
            return Err(Error::WrongMachine(format!(
                "they are for {} with pages of {} bytes, and this is {} with pages of {page}",
                target.arch,
                target.page_size,
                Arch::HOST
            )));
        }
        let span = |hierarchy: Hierarchy| {
            let packed = hierarchy.most_lines * target.line_size;
            [
                packed,
                packed.max(Walk::new(target, hierarchy.staggered, hierarchy.most_pages).span()),
            ]
        };
        let [packed, data] = span(Hierarchy::data(target));
        let data = data.max(Hierarchy::data(target).reach * target.line_size);
        let alignment = if target.preset == Preset::Hardware { DATA_ALIGNMENT } else { page };
        let has_huge_pages = target.features.contains(&Feature::HugePages);
        Ok(Self {
            target: target.clone(),
            features: host::features(),
            has_shadow_stack: process::has_shadow_stack(),
            text: Region::new(TEXT_BYTES, page)?,
            hot: Region::new(2 * target.page_size, page)?,
            spare: Region::new(system::SPARE_PAGES * target.page_size, page)?,
            data: Region::aligned(data.max(conflicts::span(target)), page, alignment)?,
            huge: Region::new(packed, if has_huge_pages { target.huge_page_size() } else { page })?,
            code: Region::new(span(Hierarchy::code(target))[1], page)?,
        })
    }

    /// Generates the workload's code and data, and warms the caches, TLBs and predictors.
    pub fn load(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        let mut loaded = self.build(entry)?;
        loaded.warm();
        Ok(loaded)
    }

    /// As [`Self::load`], but leaves [`Loaded::warm`] to the caller: a simulator can stay off until then.
    pub fn build(&mut self, entry: &Entry) -> Result<Loaded<'_>, Error> {
        if *entry.target != self.target {
            return Err(Error::WrongMachine("the arena was made for another target".into()));
        }
        let recipe = &entry.recipe;
        let unavailable =
            |reason: String| Error::Unavailable { workload: entry.name().to_owned(), reason };
        if let Some(user) = entry.user() {
            return Ok(Loaded::of_user(user.load().map_err(unavailable)?, entry.iterations()));
        }
        if let Some(feature) = recipe.needs.filter(|feature| !self.features.contains(feature)) {
            return Err(unavailable(format!("this machine has no {feature}")));
        }
        if recipe.unbalanced && self.has_shadow_stack {
            return Err(unavailable("a shadow stack forbids its calls and returns".into()));
        }
        let huge_bytes = self.huge.resident_bytes();
        self.touch_footprints(recipe)?;
        let has_new_pages = self.huge.resident_bytes() != huge_bytes;
        if recipe.is_on_huge_pages() && has_new_pages && !self.huge.has_huge_pages() {
            self.huge.release()?;
            return Err(unavailable("Linux did not grant it huge pages".into()));
        }
        if entry.counts()[Kind::Signals] > 0.0 {
            process::handle_signal(host::page_size())?;
        }
        if entry.sleeps() {
            let length = sleep::prepare()
                .ok_or_else(|| unavailable("its sleeps do not switch context here".into()))?;
            self.write_timeout(length)?;
        }
        self.generate(entry)
    }

    /// Faults in what the workload will touch, after dropping the rest if it would not all fit.
    fn touch_footprints(&mut self, recipe: &Recipe) -> Result<(), Error> {
        let page = host::page_size();
        let parts = self.target.page_size / page;
        let pages = |walk: Option<&Walk>| {
            let numbers = walk.map(Walk::page_numbers).into_iter().flatten();
            numbers.flat_map(move |number| number * parts..(number + 1) * parts)
        };
        let (data, huge) = match recipe.data.walk() {
            Some(walk) if recipe.is_on_huge_pages() => {
                (pages(None), 0..walk.span().div_ceil(self.target.huge_page_size()))
            }
            walk => (pages(walk), 0..0),
        };
        let code = pages(recipe.chain.as_ref().map(|chain| &chain.walk));
        let is_unused = [huge.is_empty(), recipe.chain.is_none(), data.clone().next().is_none()];
        // First the regions that it does not use, so that a long ladder keeps the pages that it has.
        for drops_all in [false, true] {
            let missing = self.data.missing_bytes(data.clone())
                + self.huge.missing_bytes(huge.clone())
                + self.code.missing_bytes(code.clone());
            let regions = [&mut self.huge, &mut self.code, &mut self.data];
            let resident: u64 = regions.iter().map(|region| region.resident_bytes()).sum();
            if resident + missing <= self.target.memory_limit {
                break;
            }
            let mut dropped = regions.into_iter().zip(is_unused).filter(|r| drops_all || r.1);
            dropped.try_for_each(|(region, _)| region.release())?;
        }
        if matches!(recipe.data, Data::Spare) {
            self.spare.release()?;
        }
        self.data.touch(data)?;
        self.huge.touch(huge)?;
        self.code.touch(code)?;
        self.hot.touch(0..2 * parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Catalogue;

    #[test]
    fn generated_stores_visit_each_line_once_a_lap_across_windows() {
        let target = Target::host(Preset::Tiny, 0);
        let catalogue = Catalogue::new(&target).unwrap();
        let plain = ["store-packed-448", "store-packed-1024", "store-paged-20", "store-paged-96"];
        for name in plain.into_iter().chain(["store-spread-2560", "store-flushed-12"]) {
            let entry = catalogue.get(name).unwrap();
            let walk = entry.recipe.data.walk().unwrap();
            let mut arena = Arena::new(&target).unwrap();
            let mut loaded = arena.build(entry).unwrap();
            (0..walk.lines / entry.recipe.occurrences as u64).for_each(|_| loaded.run(1));
            let memory = &arena.data.bytes().unwrap()[..walk.span() as usize];
            let words = (0..walk.span()).step_by(8);
            let written: BTreeSet<_> = words.filter(|&at| memory[at as usize] != 0).collect();
            let expected: BTreeSet<_> = (0..walk.lines).map(|step| walk.offset(step)).collect();
            assert_eq!(written, expected, "{name}");
        }
    }

    #[test]
    fn footprints_of_earlier_workloads_are_dropped_to_stay_within_the_limit() {
        let mut target = Target::host(Preset::Hardware, 0);
        target.memory_limit = 1024 * target.page_size;
        let catalogue = Catalogue::new(&target).unwrap();
        let mut arena = Arena::new(&target).unwrap();
        let mut most = 0;
        for family in ["store-packed", "fetch-paged", "store-paged", "fetch-packed"] {
            let longest = catalogue.entries().iter().rfind(|entry| entry.recipe.family == family);
            arena.build(longest.unwrap()).unwrap();
            most = most.max(arena.data.resident_bytes() + arena.code.resident_bytes());
        }
        assert!((target.memory_limit / 2..=target.memory_limit).contains(&most), "{most}");
    }
}
