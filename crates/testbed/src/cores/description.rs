//! What describes a model core.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::Structure;
use pmuscope_workloads::{Arch, Feature, Preset, Target};

use crate::model::Origin::{self, *};
use crate::model::design::Design;
use crate::{Event, Question};

/// Loads as an event sees them that does not wait for retirement.
pub(super) const LOADS: &[Origin] = &[Load, WrongPathLoad];
pub(super) const DEMAND_DATA: &[Origin] = &[Load, WrongPathLoad, Store];
/// All that the program's own instructions ask of the data side.
pub(super) const DATA: &[Origin] = &[Load, WrongPathLoad, Store, SoftwarePrefetch, Flush];
pub(super) const TRANSLATED: &[Origin] =
    &[Load, WrongPathLoad, Store, SoftwarePrefetch, Flush, Fetch];
pub(super) const EVERYONE: &[Origin] =
    &[Load, WrongPathLoad, Store, SoftwarePrefetch, Fetch, Walk, DataPrefetcher, CodePrefetcher];

/// A model of one kind of core.
#[derive(Clone, Debug)]
pub struct Core {
    /// Such as `golden-cove`.
    pub name: &'static str,
    /// The name of its PMU in sysfs.
    pub pmu: &'static str,
    /// Every event that counts anything.
    pub events: Vec<Event>,
    pub(crate) design: Design,
    pub(crate) identity: Identity,
    /// What Linux says of its sizes, which is not always the truth or the whole of it.
    pub(crate) stated: BTreeMap<Structure, u64>,
    pub(crate) features: &'static [Feature],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Identity {
    /// The model number within family 6.
    Intel(u32),
    /// The model number within family 25.
    Amd(u32),
    /// The part number.
    Apple(u32),
    Arm(u32),
}

impl Core {
    /// The event with this config.
    pub fn event(&self, config: u64) -> Option<&Event> {
        self.events.iter().find(|event| event.config == config)
    }

    /// The questions that it has events for.
    pub fn questions(&self) -> BTreeSet<Question> {
        self.events.iter().flat_map(|event| event.answers).copied().collect()
    }

    /// The machine that its workloads are for.
    pub fn target(&self) -> Target {
        let arch = match self.identity {
            Identity::Intel(_) | Identity::Amd(_) => Arch::X86_64,
            Identity::Apple(_) | Identity::Arm(_) => Arch::Aarch64,
        };
        let mut target = Target::new(arch, Preset::Hardware);
        target.page_size = self.design.page_size;
        target.features.extend(self.features);
        target.reported.extend(self.stated.iter().filter(|(structure, _)| structure.is_cache()));
        target
    }
}
