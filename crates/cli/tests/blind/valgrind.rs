//! Valgrind's simulated counters, with its sizes changed behind the tool's back.

#![allow(clippy::print_stdout, reason = "`--nocapture` shows the figures")]

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use pmuscope_prerequisites::program;

use crate::binary::{Record, pmuscope, records, stdout};
use crate::run::{analyze, summary};

const IN_BOTH_PASSES: [(&str, &str); 7] = [
    ("Ir", "instructions"),
    ("Dr", "loads"),
    ("Dw", "stores"),
    ("Bc", "branches_conditional"),
    ("Bcm", "mispredicts_conditional"),
    ("Bi", "branches_indirect"),
    ("Bim", "mispredicts_indirect"),
];
const FIRST_LEVEL: [(&str, &str); 6] = [
    ("cache.I1mr", "l1i_misses"),
    ("cache.D1mr", "l1d_load_misses"),
    ("cache.D1mw", "l1d_store_misses"),
    ("tlb.I1mr", "itlb_misses"),
    ("tlb.D1mr", "dtlb_load_misses"),
    ("tlb.D1mw", "dtlb_store_misses"),
];
const LAST_LEVEL: [(&str, &str); 6] = [
    ("cache.ILmr", "l2_fetch_misses"),
    ("cache.DLmr", "l2_load_misses"),
    ("cache.DLmw", "l2_store_misses"),
    ("tlb.ILmr", "stlb_fetch_misses"),
    ("tlb.DLmr", "stlb_load_misses"),
    ("tlb.DLmw", "stlb_store_misses"),
];
const WRITE_BACKS_AND_LOCKS: [(&str, &str); 3] = [
    ("cache.DLdmr", "l2_load_writebacks"),
    ("cache.DLdmw", "l2_store_writebacks"),
    ("cache.Ge", "atomics"),
];

/// Each structure with its default capacity, in the order of [`Sweep::new`]'s factors.
const STRUCTURES: [(&str, f64); 6] = [
    ("l1i", 32768.0),
    ("l1d", 32768.0),
    ("l2", 1048576.0),
    ("itlb", 64.0),
    ("dtlb", 64.0),
    ("stlb", 1536.0),
];

/// Scales the size and the ways of each simulated structure by so many eighths.
const WRAPPER: &str = r#"#!/bin/bash
eighths=(EIGHTHS)
arguments=()
for argument in "$@"; do
    if [[ $argument =~ ^--(I1|D1|LL)=([0-9]+),([0-9]+),([0-9]+)$ ]]; then
        read -r _ cache size ways line <<<"${BASH_REMATCH[*]}"
        case $cache in I1) index=0 ;; D1) index=1 ;; LL) index=2 ;; esac
        factor=${eighths[index + (line > 256 ? 3 : 0)]}
        argument="--$cache=$((size * factor / 8)),$((ways * factor / 8)),$line"
    fi
    arguments+=("$argument")
done
exec VALGRIND "${arguments[@]}"
"#;

struct Sweep {
    eighths: [u32; 6],
    events: BTreeMap<String, Record>,
    geometry: BTreeMap<String, Record>,
}

impl Sweep {
    fn new(eighths: [u32; 6], options: &[&str]) -> Option<Self> {
        let valgrind = program("valgrind")?;
        let scratch = tempfile::tempdir().unwrap();
        let wrapper = scratch.path().join("valgrind");
        let script = WRAPPER
            .replace("EIGHTHS", &eighths.map(|factor| factor.to_string()).join(" "))
            .replace("VALGRIND", valgrind.to_str().unwrap());
        fs::write(&wrapper, script).unwrap();
        fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
        let path = format!("{}:{}", scratch.path().display(), env::var("PATH").unwrap());

        let run: &Path = &scratch.path().join("run");
        let collect = ["collect", "--source", "valgrind", "--out"];
        stdout(pmuscope().args(collect).arg(run).args(options).env("PATH", path));
        let events = analyze(run);
        Some(Self {
            eighths,
            events,
            geometry: records(&run.join("report/geometry.csv"), "structure"),
        })
    }

    fn assert_identified(&self, event: &str, behaviour: &str) {
        let found = &self.events[event];
        assert_eq!(summary(found), format!("identified {behaviour}"), "{found:?}");
    }

    fn assert_confirmed(&self, event: &str, behaviour: &str) {
        self.assert_identified(event, behaviour);
        assert!(!self.events[event]["confirmation_error"].is_empty(), "no mixture shows {event}");
    }

    fn assert_capacities(&self, expected: &[&str]) {
        let found: BTreeSet<_> = self.geometry.keys().map(String::as_str).collect();
        assert_eq!(found, expected.iter().copied().collect());
        for ((structure, default), eighths) in STRUCTURES.into_iter().zip(self.eighths) {
            let Some(row) = self.geometry.get(structure) else { continue };
            let ratio =
                row["capacity"].parse::<f64>().unwrap() / (default * f64::from(eighths) / 8.0);
            println!("{structure} at {eighths}/8: found {ratio:.3} of its size");
            assert!((0.75..=1.25).contains(&ratio), "{row:?}");
        }
    }

    fn assert_everything_is_found(&self) {
        let mut clusters = BTreeSet::new();
        for (name, behaviour) in IN_BOTH_PASSES {
            let [cache, tlb] = ["cache", "tlb"].map(|pass| format!("{pass}.{name}"));
            self.assert_confirmed(&cache, behaviour);
            self.assert_confirmed(&tlb, behaviour);
            let cluster = &self.events[&cache]["cluster"];
            assert!(!cluster.is_empty() && *cluster == self.events[&tlb]["cluster"], "{name}");
            clusters.insert(cluster);
        }
        assert_eq!(clusters.len(), 7);
        for (event, behaviour) in FIRST_LEVEL.iter().chain(&LAST_LEVEL) {
            self.assert_confirmed(event, behaviour);
        }
        for (event, behaviour) in WRITE_BACKS_AND_LOCKS {
            self.assert_identified(event, behaviour);
        }
        self.assert_capacities(&STRUCTURES.map(|structure| structure.0));
    }
}

#[test]
fn every_event_and_capacity_is_found_with_small_first_levels_and_large_last_ones() {
    let Some(sweep) = Sweep::new([4, 5, 12, 7, 4, 12], &[]) else { return };
    sweep.assert_everything_is_found();
}

#[test]
fn every_event_and_capacity_is_found_with_large_first_levels_and_small_last_ones() {
    let Some(sweep) = Sweep::new([12, 12, 4, 12, 12, 4], &[]) else { return };
    sweep.assert_everything_is_found();
}

#[test]
fn every_event_and_capacity_is_found_with_sizes_between_the_ladders_rungs() {
    let Some(sweep) = Sweep::new([9, 11, 9, 4, 9, 10], &[]) else { return };
    sweep.assert_everything_is_found();
}

#[test]
fn no_level_is_misnamed_when_the_first_level_events_are_left_out() {
    let events = LAST_LEVEL.map(|event| event.0).join(",");
    let Some(sweep) = Sweep::new([8, 8, 4, 8, 8, 4], &["--events", &events]) else { return };
    LAST_LEVEL.iter().for_each(|(event, behaviour)| sweep.assert_identified(event, behaviour));
    sweep.assert_capacities(&["l2", "stlb"]);
}
