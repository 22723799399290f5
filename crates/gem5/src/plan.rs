//! What the two datasets of a run will hold.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use pmuscope_campaign::{ChosenWorkloads, Error, EventChoice, EventSpecs, Namespace, Plan};
use pmuscope_dataset::{Encoding, Metadata, PerfPmu, Source};
use pmuscope_workloads::{Arch, Feature, Preset, Target};

use crate::Machine;
use crate::simulator::Simulator;
use crate::sweep::COUNTERS;

const PERF_PMU: &str = "armv8_pmuv3";
const STATISTICS_PMU: &str = "gem5-stats";

/// Arm's common events, their extension, and the first implementation-defined ones. Screening all
/// 65,536 IDs would take hours. Whatever the PMU advertises is added.
const DEFAULT_EVENTS: [RangeInclusive<u64>; 2] = [0x00..=0xff, 0x4000..=0x403f];

/// Half of the memory in `machine.py`.
const MEMORY_LIMIT: u64 = 256 << 20;

/// The machine of `machine.py`, as the catalogue needs to know it.
pub(super) fn target(machine: &Machine) -> Target {
    let mut target = Target::new(Arch::Aarch64, Preset::Tiny);
    target.features = [Feature::Fma, Feature::Aes, Feature::Lse].into();
    target.reported = machine.capacities.clone();
    target.memory_limit = MEMORY_LIMIT;
    target
}

/// The events to try, and the plans of the PMU's dataset and of the statistics'.
pub(super) fn plans(
    machine: &Machine,
    specs: &EventSpecs,
    workloads: &ChosenWorkloads,
    Simulator { description: guest, version, .. }: &Simulator,
) -> Result<(Vec<Encoding>, Vec<Plan>), Error> {
    let (page_size, expected) = (guest.machine.page_size, workloads.target.page_size);
    if let Some(found) = page_size.filter(|&size| size != expected) {
        return Err(Error::failed(format!(
            "--gem5-kernel has pages of {found} bytes; use one with pages of {expected}"
        )));
    }
    let namespaces = [Namespace::Guest { pmu: PERF_PMU, names: guest.named_events.clone() }];
    let choice = EventChoice::on_each(specs, &namespaces)?.remove(0);
    let mut events = choice.asked.clone().unwrap_or_else(|| {
        let all = DEFAULT_EVENTS.into_iter().flatten().chain(guest.named_events.values().copied());
        all.map(Encoding::from)
            .filter(|&event| choice.admits(event))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    });
    events.retain(|&event| choice.owns(event.config));

    let plan = |pmu: &str, choice: &EventChoice| {
        let mut metadata = Metadata::new(pmu, Source::Gem5);
        metadata.machine = guest.machine.clone();
        metadata.machine.cpu_model = format!("gem5 {version}, {} CPU", machine.cpu);
        workloads.record_geometry(&mut metadata);
        choice.record(&mut metadata);
        // The flag's default is not what ran: see `target`.
        metadata.settings.insert("preset".to_owned(), "simulator".into());
        let shape = machine.shape().into_iter().chain([("version", version.clone())]);
        metadata.settings.extend(shape.map(|(name, value)| (format!("gem5-{name}"), value.into())));
        let pass = machine.time_per_workload() * workloads.entries.len() as u32;
        Plan {
            metadata,
            workloads: workloads.rows(),
            events: events.len(),
            details: vec![machine.describe(workloads)],
            estimate: estimate(pass, events.len(), guest.named_events.len()),
        }
    };

    let mut perf = plan(PERF_PMU, &choice);
    perf.metadata.perf = Some(PerfPmu { counters: Some(COUNTERS + 1), ..guest.perf.clone() });
    perf.metadata.includes_kernel = specs.include_kernel;

    // The statistics all come from one pass, so of several shards only one records them.
    let statistics = choice.owns(0).then(|| {
        let all = EventChoice { description: "default".to_owned(), ..EventChoice::default() };
        let mut statistics = plan(STATISTICS_PMU, &all);
        statistics.metadata.includes_kernel = true;
        statistics
    });
    Ok((events, [perf].into_iter().chain(statistics).collect()))
}

/// From one pass, to one for each group of advertised events plus the screening of the others.
fn estimate(pass: Duration, events: usize, advertised: usize) -> (Duration, Duration) {
    /// Screening a group runs each of a few workloads once, cold.
    const SCREENS_PER_PASS: u32 = 50;
    let groups = |events: usize| events.div_ceil(COUNTERS) as u32;
    let screening = pass / SCREENS_PER_PASS * groups(events);
    (pass, pass * groups(advertised.min(events)).max(1) + screening)
}
