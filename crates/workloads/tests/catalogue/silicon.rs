//! The workloads for caches, TLBs and predictors that are not ideal.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::Structure::{Dtlb, Itlb, L1d, L1i, L2, L3};
use pmuscope_dataset::{Workload, param};
use pmuscope_workloads::{Arch, Catalogue, Preset, Target};

use crate::cores::cores;
use crate::identifiability::assert_brackets;
use crate::rows;

const MIB: u64 = 1 << 20;

fn family<'a>(rows: &'a [Workload], name: &str) -> Vec<&'a Workload> {
    rows.iter().filter(|row| row.family == name).collect()
}

fn data_lines(rows: &[Workload], name: &str) -> BTreeSet<u64> {
    family(rows, name).iter().filter_map(|row| row.footprint.data_lines).collect()
}

/// Three rungs on each side of `size`, of which the nearest two are at most `widest` times apart.
fn brackets(rungs: &BTreeSet<u64>, size: u64, widest: f64) -> bool {
    let (below, above): (Vec<u64>, Vec<u64>) = rungs.iter().partition(|&&rung| rung <= size);
    below.len() >= 3
        && above.len() >= 3
        && above[0] as f64 <= widest * below[below.len() - 1] as f64
}

#[test]
fn each_flushed_workload_has_a_twin_that_runs_the_same_instructions() {
    for arch in [Arch::X86_64, Arch::Aarch64] {
        assert!(family(&rows(&Target::new(arch, Preset::Valgrind)), "load-flushed").is_empty());
        let rows = rows(&Target::new(arch, Preset::Tiny));
        for (kind, visits) in [("load", param::DATA_LOADS), ("store", param::DATA_STORES)] {
            let flushed = family(&rows, &format!("{kind}-flushed"));
            assert_eq!(flushed.len(), 3);
            for row in flushed {
                assert_eq!(row.param(param::PATTERN), Some(param::PATTERN_FLUSHED));
                assert!(row.number(visits) > Some(0.0) && row.footprint.data_pages <= Some(2));
                assert_eq!(row.count("cache_flushes"), row.number(visits));
                assert_eq!(row.count("stores"), None);
                let twin = format!("flush-twin-{kind}-{}", row.footprint.data_lines.unwrap());
                let twin = rows.iter().find(|row| row.name == twin).unwrap();
                assert_eq!(twin.param(param::PATTERN), Some(param::PATTERN_RANDOM));
                assert_eq!((&twin.known, twin.footprint), (&row.known, row.footprint));
            }
        }
    }
}

#[test]
fn the_reordered_and_spread_ladders_place_the_outer_knees_by_themselves() {
    for core in cores() {
        let rows = core.workloads();
        let [reordered, spread] = ["load-reordered", "load-spread"].map(|f| data_lines(&rows, f));
        let (l2, last) = (core.sizes[&L2], *core.sizes.get(&L3).unwrap_or(&core.sizes[&L2]));
        assert!(
            brackets(&reordered, l2, 1.25) && brackets(&reordered, last, 1.25),
            "{}",
            core.name
        );
        // A guest may get only a part of the stated L3.
        assert!(brackets(&reordered, last / 4, 1.5), "{}", core.name);
        assert!(brackets(&spread, l2, 1.25) && brackets(&spread, l2 / 2, 1.25), "{}", core.name);
        assert!(spread.range(last + 1..).count() >= 3, "{}", core.name);
        for row in family(&rows, "load-reordered") {
            assert_eq!(row.param(param::ORDER), Some(param::ORDER_CHANGING));
        }
        for row in ["load-spread", "store-spread"].iter().flat_map(|name| family(&rows, name)) {
            let bytes = 128 * row.footprint.data_lines.unwrap();
            assert_eq!(row.number(param::STRIDE), Some(128.0));
            assert_eq!(row.footprint.data_pages, Some(bytes.div_ceil(core.target.page_size)));
        }
    }
}

#[test]
fn any_stated_l3_is_outgrown_or_a_note_says_where_the_ladder_stops() {
    let outgrowing = |l3: u64, memory: u64| {
        let mut target = Target::new(Arch::X86_64, Preset::Hardware);
        target.reported = [(L1d, 48 << 10), (L2, 2 * MIB), (L3, l3 * MIB)].into();
        target.memory_limit = memory * MIB;
        let rungs = data_lines(&rows(&target), "load-reordered");
        let notes = Catalogue::new(&target).unwrap().notes().join(" ");
        let beyond = rungs.range(2 * l3 * MIB / 64..=4 * l3 * MIB / 64).count();
        (beyond, rungs.last().unwrap() * 64 / MIB, notes)
    };
    for (l3, memory) in [(6, 512), (32, 512), (105, 512), (300, 1024), (504, 2048)] {
        let (beyond, _, notes) = outgrowing(l3, memory);
        assert!(beyond >= 3 && !notes.contains("Footprints stop"), "{l3} MiB: {notes}");
    }
    for (l3, memory) in [(105, 256), (300, 512), (32, 64)] {
        let (beyond, longest, notes) = outgrowing(l3, memory);
        assert!(beyond < 3 && longest == memory, "{l3} MiB");
        assert!(notes.contains(&format!("Footprints stop at {longest} MiB")), "{notes}");
    }
}

#[test]
fn ladders_resolve_a_tlb_of_ten_entries_and_an_unreported_level_of_cache() {
    for preset in [Preset::Hardware, Preset::Tiny] {
        let mut target = Target::new(Arch::Aarch64, preset);
        target.reported = [(L1d, 48 << 10), (L2, 2560 << 10)].into();
        let rows = rows(&target);
        // The harness may keep three entries for itself.
        for (tlb, entries) in [Dtlb, Itlb].into_iter().flat_map(|t| [7, 10, 15].map(|n| (t, n))) {
            assert_brackets(&rows, tlb, entries, "a small core");
        }
        assert!(brackets(&data_lines(&rows, "load-packed"), (192 << 10) / 64, 1.25));
    }
}

#[test]
fn branch_targets_vary_in_code_that_fits_l1_and_in_code_that_fits_only_l2() {
    for core in cores() {
        let mut series = BTreeMap::<u64, BTreeSet<u64>>::new();
        for row in rows(&core.target).iter().filter(|row| row.footprint.code_lines > Some(0)) {
            let lines = row.footprint.code_lines.unwrap();
            let [sites, jumps] =
                [param::BRANCH_SITES, param::JUMPS_PER_LINE].map(|name| row.number(name).unwrap());
            assert_eq!(sites, jumps * lines as f64, "{}", row.name);
            if row.family == "branch-targets" {
                let fetches = row.number(param::CODE_FETCHES).unwrap();
                assert_eq!(row.count("branches_taken"), Some(jumps * fetches), "{}", row.name);
                series.entry(lines).or_default().insert(sites as u64);
            }
        }
        let (l1i, l2) = (core.sizes[&L1i], core.sizes[&L2]);
        assert!(series.values().all(|sites| sites.len() == 6), "{}", core.name);
        assert!(series.range(..=l1i / 2).count() >= 1, "{}", core.name);
        assert!(series.range(l1i * 3 / 2..=l2 / 2).count() >= 1, "{}", core.name);
    }
}

#[test]
fn directions_add_up_and_every_split_is_unaligned() {
    for arch in [Arch::X86_64, Arch::Aarch64] {
        let rows = rows(&Target::new(arch, Preset::Tiny));
        let mut mixed = 0;
        for row in &rows {
            for whole in ["branches_conditional", "mispredicts_conditional"] {
                let [all, taken, not_taken] =
                    ["", "_taken", "_not_taken"].map(|part| row.count(&format!("{whole}{part}")));
                let sum = taken.zip(not_taken).map(|(taken, not_taken)| taken + not_taken);
                assert_eq!(all.is_some(), sum.is_some(), "{}", row.name);
                assert!(all.zip(sum).is_none_or(|(a, b)| (a - b).abs() < 1e-3), "{}", row.name);
            }
            for kind in ["loads", "stores"] {
                let [unaligned, splits] = ["unaligned", "line_split"]
                    .map(|name| row.count(&format!("{name}_{kind}")).unwrap());
                assert!(unaligned >= splits, "{}", row.name);
                mixed += usize::from(row.is_confirmation() && unaligned > splits);
            }
        }
        assert!(mixed >= 6, "{mixed}");
    }
}
