//! A made-up core with soft knees, leaking prefetchers and imperfect predictors. It shares no code
//! with the analysis, and says what each workload really does on it.

use std::collections::BTreeMap;

use fastrand::Rng;
use pmuscope_dataset::{Behaviour, Knowledge, Structure, Workload, param};
use pmuscope_workloads::{Arch, Catalogue, Feature, Preset, Target};

pub(crate) struct Geometry {
    pub name: &'static str,
    pub arch: Arch,
    pub page_size: u64,
    /// L1D, L1I, L2 and L3 in KiB; 0 if there is none.
    pub caches: [u64; 4],
    /// Entries of the data, instruction and second-level TLBs.
    pub tlbs: [u64; 3],
}

#[rustfmt::skip]
pub(crate) const GEOMETRIES: [Geometry; 5] = [
    Geometry { name: "M1 Firestorm", arch: Arch::Aarch64, page_size: 16384, caches: [128, 192, 12288, 0], tlbs: [160, 192, 3072] },
    Geometry { name: "M1 Icestorm", arch: Arch::Aarch64, page_size: 16384, caches: [64, 128, 4096, 0], tlbs: [128, 128, 1024] },
    Geometry { name: "Zen 3", arch: Arch::X86_64, page_size: 4096, caches: [32, 32, 512, 32768], tlbs: [64, 64, 2048] },
    Geometry { name: "Golden Cove", arch: Arch::X86_64, page_size: 4096, caches: [48, 32, 1280, 30720], tlbs: [96, 256, 2048] },
    Geometry { name: "Neoverse N1", arch: Arch::Aarch64, page_size: 4096, caches: [64, 64, 1024, 32768], tlbs: [48, 48, 1280] },
];

impl Geometry {
    pub(crate) fn sizes(&self) -> BTreeMap<Structure, u64> {
        let caches = [Structure::L1d, Structure::L1i, Structure::L2, Structure::L3];
        let tlbs = [Structure::Dtlb, Structure::Itlb, Structure::Stlb];
        let bytes = caches.into_iter().zip(self.caches.map(|kib| kib << 10));
        bytes.chain(tlbs.into_iter().zip(self.tlbs)).filter(|size| size.1 > 0).collect()
    }

    /// Like a real system, it reports its caches but not its TLBs.
    pub(crate) fn reported(&self) -> BTreeMap<Structure, u64> {
        self.sizes().into_iter().filter(|size| size.0.is_cache()).collect()
    }

    pub(crate) fn workloads(&self) -> Vec<Workload> {
        let mut target = Target::new(self.arch, Preset::Hardware);
        target.page_size = self.page_size;
        target.reported = self.reported();
        target.features = [Feature::Fma, Feature::Aes, Feature::HugePages].into();
        target.features.insert(if self.arch == Arch::X86_64 {
            Feature::Avx2
        } else {
            Feature::Lse
        });
        let catalogue = Catalogue::new(&target).unwrap();
        catalogue.entries().iter().map(|entry| entry.workload().clone()).collect()
    }
}

struct Level {
    capacity: f64,
    /// Misses begin and end at these multiples of the capacity.
    ramp: (f64, f64),
    strays: f64,
    /// The share of random misses that a prefetcher or the replacement policy hides.
    leak: f64,
}

impl Level {
    fn miss_rate(&self, size: f64) -> f64 {
        let position = (size / self.capacity / self.ramp.0).ln() / (self.ramp.1 / self.ramp.0).ln();
        let strays = self.strays * (size / self.capacity).min(1.0);
        strays.max(position.clamp(0.0, 1.0) * (1.0 - self.leak))
    }
}

pub(crate) struct Core {
    pub workloads: Vec<Workload>,
    /// What really happens, for each behaviour and workload.
    pub truth: BTreeMap<String, Vec<f64>>,
    pub nanoseconds: Vec<f64>,
}

impl Core {
    /// With a `softness` of 0 every knee is sharp and every estimate exact.
    pub(crate) fn new(geometry: &Geometry, softness: f64, rng: &mut Rng) -> Self {
        let level = |(structure, size): (Structure, u64)| {
            let mut up_to = |limit: f64| softness * limit * rng.f64();
            let capacity = size as f64 / if structure.is_cache() { 64.0 } else { 1.0 };
            let ramp = (1.0 - up_to(0.3), 1.01 + up_to(1.2));
            (structure, Level { capacity, ramp, strays: up_to(0.015), leak: up_to(0.08) })
        };
        let levels: BTreeMap<_, _> = geometry.sizes().into_iter().map(level).collect();
        let (unprefetched, predictor) = (0.05 + 0.4 * rng.f64(), 1.0 + softness * 0.15 * rng.f64());
        let workloads = geometry.workloads();
        let mut truth: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        let mut nanoseconds = Vec::new();
        for (row, workload) in workloads.iter().enumerate() {
            let mut counts = memory(workload, &levels, unprefetched);
            for (behaviour, count) in &workload.known {
                let factor =
                    if behaviour.knowledge() == Knowledge::Probability { predictor } else { 1.0 };
                counts.insert(behaviour.to_string(), count * factor);
            }
            add_totals(&mut counts);
            nanoseconds.push(time(workload, &counts));
            for (name, count) in counts {
                truth.entry(name).or_insert_with(|| vec![0.0; workloads.len()])[row] = count;
            }
        }
        Self { workloads, truth, nanoseconds }
    }
}

/// The share of a kind of access that misses a level.
fn miss_rate(
    workload: &Workload,
    structure: Structure,
    level: &Level,
    is_code: bool,
    unprefetched: f64,
) -> f64 {
    let footprint = workload.footprint;
    let (lines, pages) = match is_code {
        true => (footprint.code_lines, footprint.code_pages),
        false => (footprint.data_lines, footprint.data_pages),
    };
    let (lines, pages) = (lines.unwrap_or(0) as f64, pages.unwrap_or(1) as f64);
    let pattern =
        workload.param(param::PATTERN).filter(|_| !is_code).unwrap_or(param::PATTERN_RANDOM);
    let plain = match structure.is_cache() {
        true => level.miss_rate(lines),
        false if lines > 2.0 * pages => {
            (1.0 - level.capacity / pages).max(0.0) * (1.0 - level.leak)
        }
        false => level.miss_rate(pages),
    };
    match (pattern, structure) {
        (param::PATTERN_FLUSHED, _) if structure.is_cache() => 1.0,
        (param::PATTERN_FLUSHED, _) => plain,
        (param::PATTERN_CACHE_CONFLICT, Structure::L1d) => f64::from(lines > 8.0),
        (param::PATTERN_TLB_CONFLICT, Structure::Dtlb) => f64::from(pages > 6.0),
        (
            param::PATTERN_RANDOM | param::PATTERN_CACHE_CONFLICT | param::PATTERN_TLB_CONFLICT,
            _,
        ) => plain,
        _ => plain * unprefetched,
    }
}

fn memory(
    workload: &Workload,
    levels: &BTreeMap<Structure, Level>,
    unprefetched: f64,
) -> BTreeMap<String, f64> {
    let accesses = |name| workload.number(name).unwrap_or(0.0);
    let [loads, stores, prefetches, updates, fetches] = [
        param::DATA_LOADS,
        param::DATA_STORES,
        param::DATA_PREFETCHES,
        param::DATA_UPDATES,
        param::CODE_FETCHES,
    ]
    .map(accesses);
    let dirty = (stores + updates) / (loads + stores + prefetches).max(1.0);
    // The kernel leaves the caches cold.
    let cold = 3.0 * workload.kernel_entries();
    let mut counts = BTreeMap::new();
    for (&structure, level) in levels {
        let rate = |is_code| miss_rate(workload, structure, level, is_code, unprefetched);
        let mut put = |what: &str, count: f64| counts.insert(format!("{structure}_{what}"), count);
        if matches!(structure, Structure::L1i | Structure::Itlb) {
            put("misses", fetches * rate(true) + cold);
            continue;
        }
        put("load_misses", loads * rate(false) + cold);
        put("store_misses", stores * rate(false) + cold);
        put("prefetch_misses", prefetches * rate(false));
        if structure.is_cache() {
            put("writebacks", (loads + stores) * dirty * rate(false));
            put("load_writebacks", loads * dirty * rate(false));
            put("store_writebacks", stores * dirty * rate(false));
        }
        if !matches!(structure, Structure::L1d | Structure::Dtlb) {
            put("fetch_misses", fetches * rate(true));
        }
    }
    for (all, kind) in [("loads", "load"), ("stores", "store")] {
        let arriving = workload.count(all).unwrap_or(0.0) + cold;
        let misses = counts[&format!("l1d_{kind}_misses")];
        counts.insert(format!("l1d_{kind}_hits"), (arriving - misses).max(0.0));
    }
    for (above, level) in [("l1d", "l2"), ("l2", "l3"), ("dtlb", "stlb")] {
        for kind in ["load", "store", "prefetch", "fetch"] {
            let above = match (above, kind) {
                ("l1d", "fetch") => "l1i_misses".to_owned(),
                ("dtlb", "fetch") => "itlb_misses".to_owned(),
                _ => format!("{above}_{kind}_misses"),
            };
            if let Some(&misses) = counts.get(&format!("{level}_{kind}_misses")) {
                counts.insert(format!("{level}_{kind}_hits"), (counts[&above] - misses).max(0.0));
            }
        }
    }
    // A line that the hardware prefetches is no miss, but it is a fill.
    let filled = miss_rate(workload, Structure::L1d, &levels[&Structure::L1d], false, 1.0);
    counts.insert("l1d_fills".to_owned(), (loads + stores + prefetches) * filled + 2.0 * cold);
    counts
}

fn add_totals(counts: &mut BTreeMap<String, f64>) {
    let totals =
        "unaligned_accesses mispredicts l1d_misses l2_misses l3_misses dtlb_misses page_walks";
    for total in totals.split(' ') {
        let parts = Behaviour::new(total).parts();
        let sum =
            parts.iter().filter_map(|part| counts.get(part.name()).copied()).reduce(|a, b| a + b);
        counts.extend(sum.map(|sum| (total.to_owned(), sum)));
    }
}

fn time(workload: &Workload, counts: &BTreeMap<String, f64>) -> f64 {
    let cycles = |costs: &[(&str, f64)]| -> f64 {
        costs.iter().map(|(name, cost)| cost * counts.get(*name).unwrap_or(&0.0)).sum()
    };
    let loads = cycles(&[
        ("l1d_load_misses", 10.0),
        ("l2_load_misses", 40.0),
        ("l3_load_misses", 250.0),
        ("dtlb_load_misses", 7.0),
        ("stlb_load_misses", 30.0),
    ]) + 4.0 * workload.number(param::DATA_LOADS).unwrap_or(0.0);
    let rest = cycles(&[
        ("instructions", 0.25),
        ("l1i_misses", 10.0),
        ("l2_store_misses", 10.0),
        ("mispredicts_conditional", 15.0),
        ("mispredicts_indirect", 15.0),
    ]);
    (loads / workload.number(param::CHAINS).unwrap_or(1.0)
        + rest
        + 1000.0 * workload.kernel_entries())
        / 3.0
}
