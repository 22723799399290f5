//! Tells apart the kinds of core that one PMU may serve, as on an RK3588 or among Meteor Lake's
//! small cores.

use std::collections::BTreeMap;

use pmuscope_dataset::{Structure, sysfs_caches};

use super::{CpuInfo, arm};
use crate::{Kernel, ranges};

const CPUS: &str = "/sys/devices/system/cpu";

/// CPUs whose events mean the same, and whose caches are alike.
pub(crate) struct CoreType {
    /// In ascending order, and never empty.
    pub(crate) cpus: Vec<usize>,
    design: Design,
}

/// Clock rates and the sizes of shared caches differ between cores of one design, so they are no
/// part of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Design {
    /// Arm's implementer and part.
    model: Option<(u64, u64)>,
    has_l3: bool,
    l1d: Option<u64>,
}

/// The types among `cpus`, the one most worth measuring last.
pub(crate) fn core_types(kernel: &dyn Kernel, cpus: &[usize]) -> Vec<CoreType> {
    let cpuinfo = CpuInfo::read(kernel);
    let mut by_design: BTreeMap<Design, Vec<usize>> = BTreeMap::new();
    for &cpu in cpus {
        let caches = sysfs_caches(cpu, |path| kernel.value(path)).0;
        let design = Design {
            model: arm::midr(kernel, cpu, &cpuinfo.cpu(Some(cpu))).map(arm::implementer_and_part),
            has_l3: caches.contains_key(&Structure::L3),
            l1d: caches.get(&Structure::L1d).copied(),
        };
        by_design.entry(design).or_default().push(cpu);
    }
    let mut types: Vec<_> =
        by_design.into_iter().map(|(design, cpus)| CoreType { cpus, design }).collect();
    types.sort_by_cached_key(|CoreType { cpus, design }| {
        let highest = |file| -> Option<u64> {
            cpus.iter().filter_map(|cpu| kernel.number(&format!("{CPUS}/cpu{cpu}/{file}"))).max()
        };
        let is_big = !design.model.is_some_and(arm::is_little);
        let (capacity, clock) = (highest("cpu_capacity"), highest("cpufreq/cpuinfo_max_freq"));
        (is_big, design.has_l3, capacity, design.l1d, clock, cpus.last().copied())
    });
    types
}

impl CoreType {
    /// Says how these CPUs differ from the `swept` ones, and how to measure them too.
    pub(super) fn note(&self, pmu: &str, swept: &Self) -> String {
        let (ours, theirs) = (swept.design, self.design);
        let difference = match theirs.model {
            Some(model) if theirs.model != ours.model => arm::core_name(model),
            _ if theirs.has_l3 && !ours.has_l3 => "with an L3 cache".to_owned(),
            _ if ours.has_l3 && !theirs.has_l3 => "with no L3 cache".to_owned(),
            _ => "with another size of L1 data cache".to_owned(),
        };
        format!(
            "These counts are for CPUs {}. `{pmu}` also serves another type of core on CPUs {} \
             ({difference}), whose events may differ. To sweep it, add `--cpu {}` and choose \
             another folder.",
            ranges::print(&swept.cpus),
            ranges::print(&self.cpus),
            self.cpus[self.cpus.len() - 1]
        )
    }
}
