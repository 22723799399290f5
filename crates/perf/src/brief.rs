//! Everything about a sweep that is settled before it measures.

use std::collections::BTreeMap;

use pmuscope_campaign::{ChosenWorkloads, Effort, Error, EventChoice, Stages, WorkloadChoice};
use pmuscope_dataset::{Knowledge, Metadata};
use pmuscope_measure::{Session, Settled, Wishes};
use pmuscope_pmu::{Family, Kernel, Pmu};
use pmuscope_workloads::{Catalogue, Entry, Preset, Target};

use crate::protocol::Setup;

/// The kernel's own events need no counters, but each makes its group slower to switch.
const KERNEL_GROUP_SIZE: usize = 64;
/// One nearly always has far more or fewer cycles than instructions, as the echo test needs.
const REFERENCES: usize = 8;
/// The most lines or pages in a reference: they fit the smallest L1 cache.
const SMALL_FOOTPRINT: u64 = 64;

/// What the user asked of a sweep, besides its events.
#[derive(Clone, Debug)]
pub struct Settings {
    pub wishes: Wishes,
    pub effort: Effort,
    pub workloads: WorkloadChoice,
    pub preset: Preset,
    pub exhaustive: bool,
    pub determinism: bool,
}

pub(crate) struct Brief<'k> {
    pub kernel: &'k dyn Kernel,
    pub pmu: Pmu,
    pub session: Session,
    pub setup: Setup,
    pub metadata: Metadata,
    pub settings: Settings,
    pub stages: Stages,
    pub workloads: Vec<Entry>,
    /// Those of `workloads` that screening runs.
    pub screening: Vec<Entry>,
    /// Those of `workloads` that every fingerprint covers.
    pub fingerprinting: Vec<usize>,
    /// Steady workloads for the controls, whatever `--workloads` says.
    pub references: Vec<Entry>,
}

impl<'k> Brief<'k> {
    /// Without a `target`, the catalogue is this machine's.
    pub(crate) fn new(
        kernel: &'k dyn Kernel,
        target: Option<Target>,
        pmu: Pmu,
        choice: EventChoice,
        settings: Settings,
    ) -> Result<Self, Error> {
        let cpu = pmu.choose_cpu(kernel, settings.wishes.cpu).map_err(Error::failed)?;
        let mut stages = Stages::new(kernel, &pmu, choice, settings.exhaustive)?;
        let target = target.unwrap_or_else(|| Target::host(settings.preset, cpu));
        let chosen = ChosenWorkloads::new(&settings.workloads, target)?;
        let Settled { session, setup, mut metadata } =
            Settled::new(kernel, &pmu, settings.wishes, KERNEL_GROUP_SIZE)?;
        metadata.add_notes(chosen.notes);
        stages.consult(&mut metadata);
        stages.choice.record(&mut metadata);

        let catalogue = Catalogue::new(&chosen.target).map_err(Error::failed)?;
        Ok(Self {
            kernel,
            pmu,
            session,
            setup: Setup { counters: setup, target: chosen.target },
            metadata,
            settings,
            stages,
            fingerprinting: fingerprinting(&chosen.entries),
            workloads: chosen.entries,
            screening: chosen.screening,
            references: references(&catalogue),
        })
    }

    /// A tracepoint is slow to close, so it is opened once, and its profile is its screening.
    pub(crate) fn screens(&self) -> bool {
        !self.settings.effort.no_screen && self.pmu.family() != Family::Tracepoint
    }

    /// Whether masks that only repeat or add up others are spared their profile.
    pub(crate) fn infers(&self) -> bool {
        self.screens() && self.stages.is_staged()
    }

    pub(crate) fn may_be_filtered(&self) -> bool {
        let metadata = &self.metadata;
        self.pmu.is_core() && !metadata.machine.hypervisor.is_empty() && !metadata.simulated
    }
}

/// The screening set, and the middle workload of each family that it leaves out.
pub(crate) fn fingerprinting(entries: &[Entry]) -> Vec<usize> {
    let mut families: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (place, entry) in entries.iter().enumerate() {
        families.entry(&entry.workload().family).or_default().push(place);
    }
    let delegates = |family: Vec<usize>| {
        let screening: Vec<_> =
            family.iter().copied().filter(|&at| entries[at].is_screening()).collect();
        if screening.is_empty() { vec![family[family.len() / 2]] } else { screening }
    };
    families.into_values().flat_map(delegates).collect()
}

/// Small workloads that do the same in every window, one from each family.
fn references(catalogue: &Catalogue) -> Vec<Entry> {
    let is_steady = |entry: &&Entry| {
        let workload = entry.workload();
        let mispredicts =
            workload.known.iter().filter(|(name, _)| name.knowledge() == Knowledge::Probability);
        entry.user().is_none()
            && workload.kernel_entries() == 0.0
            && workload.count("instructions").is_some()
            && workload.footprint.values().into_iter().flatten().all(|size| size <= SMALL_FOOTPRINT)
            && mispredicts.map(|(_, count)| count).sum::<f64>() == 0.0
    };
    let mut steady: Vec<Entry> = catalogue.entries().iter().filter(is_steady).cloned().collect();
    steady.dedup_by(|a, b| a.workload().family == b.workload().family);
    steady.truncate(REFERENCES);
    steady
}
