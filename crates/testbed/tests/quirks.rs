//! Each model core differs from an ideal one in the ways that its real core does.

use std::collections::BTreeSet;

use pmuscope_dataset::Structure;
use pmuscope_pmu::{Group, GroupOptions, Pinned, Pmu, metadata};
use pmuscope_testbed::Core;
use pmuscope_workloads::{Catalogue, Stage};

/// What an event counts in a workload, for each load or each line of code.
fn rate(core: &str, workload: &str, event: &str) -> f64 {
    let core = Core::named(core).unwrap();
    let config = core.events.iter().find(|known| known.name == event).unwrap().config;
    let (kernel, catalogue) = (core.boot(1), Catalogue::new(&core.target()).unwrap());
    let _pinned = Pinned::to(&kernel, 3).unwrap();
    let pmu = Pmu::named(&kernel, core.pmu).unwrap();
    let mut group = Group::open(&kernel, &pmu, &[config], &GroupOptions::default()).unwrap();
    let (mut stage, entry) = (&kernel, catalogue.get(workload).unwrap());
    // As in a sweep, the rungs below it come first.
    let before = catalogue.entries().split(|other| other.name() == workload).next().unwrap();
    before[before.len() - 4..].iter().for_each(|earlier| drop(stage.load(earlier)));
    let mut subject = stage.load(entry).unwrap();
    let [_, short, long] =
        [entry.lead_in(), entry.baseline(), entry.baseline() + entry.iterations()]
            .map(|length| group.measure(|| subject.run(length)).unwrap().counts[0] as f64);
    let behaviour = if workload.starts_with("fetch") { "branches_taken" } else { "loads" };
    (long - short) / entry.workload().count(behaviour).unwrap()
}

#[test]
fn each_core_has_its_quirks() {
    const NEVER: (f64, f64) = (-0.02, 0.02);
    const ALWAYS: (f64, f64) = (0.95, 1.05);
    #[rustfmt::skip]
    let quirks = [
        ("an L2 keeps lines at twice its size", "zen3", "load-packed-8192", "ls_dmnd_fills_from_sys.lcl_l2", (0.2, 0.35)),
        ("so does a victim L3", "zen3", "load-packed-131072", "ls_dmnd_fills_from_sys.int_cache", (0.12, 0.35)),
        ("jumps outgrow the BTB", "zen3", "fetch-packed-2048", "bp_de_redirect", (0.7, 1.05)),
        ("while the L2 still holds them", "zen3", "fetch-packed-2048", "ic_cache_fill_sys", NEVER),
        ("most lines come from memory at two thirds of the stated L3", "golden-cove", "load-packed-81920", "LONGEST_LAT_CACHE.MISS", (0.7, 1.1)),
        ("each miss fetches its neighbour", "golden-cove", "load-packed-393216", "LONGEST_LAT_CACHE.MISS", (1.5, 2.1)),
        ("an unstated level serves the L0's misses", "lion-cove", "load-packed-2048", "MEM_LOAD_RETIRED.L1_HIT_L1", ALWAYS),
        ("long L2 lines spare a walk some misses", "firestorm", "load-packed-98304", "UNDOCUMENTED_L2_MISS_LD", (0.65, 0.86)),
        ("but not a walk in strides of 128", "firestorm", "load-spread-98304", "UNDOCUMENTED_L2_MISS_LD", ALWAYS),
        ("table walks count as refills", "neoverse-n1", "load-paged-3072", "L1D_CACHE_REFILL_RD", (1.4, 1.92)),
        ("an access may be unaligned within a line", "neoverse-n1", "unaligned-load-10", "UNALIGNED_LD_SPEC", ALWAYS),
        ("a repeated order is learnt", "neoverse-v2", "load-packed-32768", "L2D_CACHE_REFILL", NEVER),
        ("a changing order is not", "neoverse-v2", "load-reordered-32768", "L2D_CACHE_REFILL", (0.85, 1.05)),
        ("a flushed line misses everywhere", "neoverse-v2", "load-flushed-16", "L3D_CACHE_REFILL", ALWAYS),
        ("the data TLB holds 16 pages", "cortex-a55", "load-paged-16", "L1D_TLB_REFILL", NEVER),
        ("the instruction TLB does not", "cortex-a55", "fetch-paged-16", "L1I_TLB_REFILL", ALWAYS),
        ("an L2 replaces at random", "cortex-a72", "load-packed-32768", "L2D_CACHE_REFILL", (0.7, 0.88)),
        ("the next line of code is fetched too", "cortex-a72", "fetch-packed-8192", "L1I_CACHE_REFILL", (1.6, 2.05)),
    ];
    let missing = quirks.into_iter().filter_map(|(quirk, core, workload, event, (least, most))| {
        let rate = rate(core, workload, event);
        (!(least..=most).contains(&rate)).then(|| format!("{core}: {quirk}: {rate}"))
    });
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}

#[test]
fn a_core_states_only_what_linux_would() {
    let stated = |name| {
        let core = Core::named(name).unwrap();
        let kernel = core.boot(1);
        let metadata = metadata(&kernel, &Pmu::named(&kernel, core.pmu).unwrap(), 3);
        let mut caches = metadata.reported.clone();
        caches.retain(|structure, _| structure.is_cache());
        assert_eq!(caches, core.target().reported);
        assert_eq!(metadata.machine.page_size, Some(core.target().page_size));
        assert_eq!(metadata.machine.arch, core.target().arch.to_string());
        metadata.reported
    };
    let lion_cove = stated("lion-cove");
    assert_eq!((lion_cove[&Structure::L1d], lion_cove[&Structure::Dtlb]), (48 << 10, 128));
    assert_eq!(stated("zen3")[&Structure::StlbFetch], 512);
    for name in ["firestorm", "neoverse-n1", "cortex-a55"] {
        assert!(stated(name).keys().all(|structure| structure.is_cache()), "{name}");
    }
}

#[test]
fn no_two_events_of_a_core_share_a_config() {
    for core in Core::all() {
        let configs = BTreeSet::from_iter(core.events.iter().map(|event| event.config));
        assert_eq!(configs.len(), core.events.len(), "{}", core.name);
    }
}
