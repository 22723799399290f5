//! Real cores' geometries, and the misses that each workload would have on them.

use std::collections::BTreeMap;

use pmuscope_dataset::Structure::{self, Dtlb, Itlb, L1d, L1i, L2, L3, Stlb};
use pmuscope_dataset::{Workload, param};
use pmuscope_workloads::{Arch, Catalogue, Feature, Preset, Target};

pub(crate) struct Core {
    pub name: &'static str,
    pub target: Target,
    /// The true capacities, in lines and pages.
    pub sizes: BTreeMap<Structure, u64>,
}

/// A behaviour's count in each workload; `None` is unknown.
pub(crate) type Columns = BTreeMap<String, Vec<Option<f64>>>;

/// Caches are in KiB. Apple's cores report no sizes, and no core reports its TLBs.
pub(crate) fn cores() -> Vec<Core> {
    use Arch::{Aarch64, X86_64};
    let cores = [
        ("Firestorm", Aarch64, 16384, [128, 192, 12288, 0], [160, 192, 3072]),
        ("Icestorm", Aarch64, 16384, [64, 128, 4096, 0], [128, 128, 1024]),
        ("Neoverse N1", Aarch64, 4096, [64, 64, 1024, 32768], [48, 48, 1280]),
        ("Zen 3", X86_64, 4096, [32, 32, 512, 32768], [64, 64, 2048]),
        ("Golden Cove", X86_64, 4096, [48, 32, 1280, 30720], [96, 256, 2048]),
    ];
    let core = |(name, arch, page_size, caches, tlbs): (&'static str, _, _, [u64; 4], [u64; 3])| {
        let mut target = Target::new(arch, Preset::Hardware);
        target.page_size = page_size;
        target.features = [Feature::Avx2, Feature::Fma, Feature::Aes, Feature::Lse].into();
        let caches = [L1d, L1i, L2, L3].into_iter().zip(caches).filter(|cache| cache.1 > 0);
        if !name.ends_with("storm") {
            target.reported = caches.clone().map(|(cache, kib)| (cache, kib << 10)).collect();
        }
        let lines = caches.map(|(cache, kib)| (cache, (kib << 10) / target.line_size));
        let sizes = lines.chain([Dtlb, Itlb, Stlb].into_iter().zip(tlbs)).collect();
        Core { name, target, sizes }
    };
    cores.into_iter().map(core).collect()
}

impl Core {
    /// The workloads that are fitted.
    pub(crate) fn workloads(&self) -> Vec<Workload> {
        let catalogue = Catalogue::new(&self.target).unwrap();
        let rows = catalogue.entries().iter().map(|entry| entry.workload().clone());
        rows.filter(|row| !row.is_confirmation()).collect()
    }

    /// Every behaviour that some workload has on this core.
    pub(crate) fn columns(&self, workloads: &[Workload]) -> Columns {
        let rows: Vec<_> = workloads.iter().map(|workload| self.behaviours(workload)).collect();
        let active = rows.iter().flatten().filter(|(_, count)| **count > 0.0).map(|cell| cell.0);
        let mut columns = Columns::new();
        for name in active {
            if !columns.contains_key(name) {
                columns
                    .insert(name.clone(), rows.iter().map(|row| row.get(name).copied()).collect());
            }
        }
        columns
    }

    fn behaviours(&self, workload: &Workload) -> BTreeMap<String, f64> {
        let mut row: BTreeMap<_, _> =
            workload.known.iter().map(|(name, &count)| (name.to_string(), count)).collect();
        if workload.kernel_entries() > 0.0 {
            return row;
        }
        let [loads, stores, updates, prefetches, fetches] = [
            param::DATA_LOADS,
            param::DATA_STORES,
            param::DATA_UPDATES,
            param::DATA_PREFETCHES,
            param::CODE_FETCHES,
        ]
        .map(|name| workload.number(name).unwrap());
        let mut set =
            |name: String, count: Option<f64>| row.extend(count.map(|count| (name, count)));
        let mut arriving = workload.count("loads").map(|all| all.max(loads));
        for level in [L1d, L2, L3, Dtlb, Stlb].into_iter().filter(|l| self.sizes.contains_key(l)) {
            let rate = self.miss_rate(workload, level, false);
            for (kind, accesses) in [("load", loads), ("store", stores), ("prefetch", prefetches)] {
                set(format!("{level}_{kind}_misses"), rate.map(|rate| rate * accesses));
            }
            if level.is_cache() {
                let misses = rate.map(|rate| rate * loads);
                set(format!("{level}_load_hits"), arriving.zip(misses).map(|(all, on)| all - on));
                set(format!("{level}_writebacks"), rate.map(|rate| rate * (stores + updates)));
                arriving = misses;
            }
        }
        for level in [L1i, L2, L3, Itlb, Stlb].into_iter().filter(|l| self.sizes.contains_key(l)) {
            let kind = if matches!(level, L1i | Itlb) { "" } else { "_fetch" };
            set(
                format!("{level}{kind}_misses"),
                self.miss_rate(workload, level, true).map(|r| r * fetches),
            );
        }
        row
    }

    /// Unknown within a quarter of the knee, and wherever a prefetcher or a set conflict decides.
    fn miss_rate(&self, workload: &Workload, level: Structure, is_code: bool) -> Option<f64> {
        let [data_lines, data_pages, code_lines, code_pages] = workload.footprint.values();
        let (lines, pages) =
            if is_code { (code_lines?, code_pages) } else { (data_lines?, data_pages) };
        let pattern =
            workload.param(param::PATTERN).filter(|_| !is_code).unwrap_or(param::PATTERN_RANDOM);
        let is_hidden = match pattern {
            param::PATTERN_CACHE_CONFLICT | param::PATTERN_NON_TEMPORAL => level.is_cache(),
            param::PATTERN_TLB_CONFLICT => !level.is_cache(),
            _ => false,
        };
        let size = if level.is_cache() { lines } else { pages? };
        match size as f64 / self.sizes[&level] as f64 {
            _ if is_hidden => None,
            _ if pattern == param::PATTERN_FLUSHED && level.is_cache() => Some(1.0),
            ..0.75 => Some(0.0),
            _ if pattern == param::PATTERN_SEQUENTIAL => None,
            ratio @ 1.25.. => Some(if size == lines { 1.0 } else { 1.0 - 1.0 / ratio }),
            _ => None,
        }
    }
}
