//! Ladders over a made-up core: 512 lines in L1, 16,384 in L2, and 64 pages in the TLB.

use fastrand::Rng;
use pmuscope_dataset::{Workload, param};

const ACCESSES: f64 = 20_000.0;

/// The ladders, then confirmation mixtures until there are `total` workloads, and at least ten.
pub(crate) fn workloads(total: usize) -> Vec<Workload> {
    let steps =
        |octaves: std::ops::Range<u32>| octaves.flat_map(|octave| [4_u64 << octave, 6 << octave]);
    let mut all: Vec<_> =
        steps(4..16).map(|lines| chase("chase", lines, lines.div_ceil(64))).collect();
    all.extend(steps(1..9).map(|pages| chase("pages", pages, pages)));
    all.extend([0.1, 0.3, 0.5, 0.7, 0.9].map(random_branch));
    let mut rng = Rng::with_seed(0);
    for index in 0..total.saturating_sub(all.len()).max(10) {
        let mut mixture = Workload::new(format!("mixture/{index}"), "mixture");
        mixture.set_param(param::ROLE, param::ROLE_CONFIRMATION);
        for _ in 0..4 {
            let weight = f64::from(rng.u8(1..40)) / 10.0;
            for (behaviour, count) in &all[rng.usize(..45)].known {
                *mixture.known.entry(behaviour.clone()).or_default() += (weight * count).round();
            }
        }
        all.push(mixture);
    }
    all
}

fn quiet(name: String, family: &str) -> Workload {
    let mut workload = Workload::new(name, family);
    for behaviour in [
        "loads",
        "stores",
        "l1d_load_misses",
        "l2_load_hits",
        "l2_load_misses",
        "dtlb_load_misses",
        "mispredicts_conditional",
    ] {
        workload.set_count(behaviour, 0.0);
    }
    workload.set_count("instructions", 4.0 * ACCESSES);
    workload.set_count("branches", ACCESSES);
    workload.set_count("branches_conditional", ACCESSES);
    workload
}

fn chase(family: &str, lines: u64, pages: u64) -> Workload {
    let mut workload = quiet(format!("{family}/{lines}"), family);
    (workload.footprint.data_lines, workload.footprint.data_pages) = (Some(lines), Some(pages));
    let all_if = |condition: bool| if condition { ACCESSES } else { 0.0 };
    workload.set_count("loads", ACCESSES);
    workload.set_count("l1d_load_misses", all_if(lines > 512));
    workload.set_count("l2_load_hits", all_if(lines > 512 && lines <= 16_384));
    workload.set_count("l2_load_misses", all_if(lines > 16_384));
    workload.set_count("dtlb_load_misses", all_if(pages > 64));
    workload
}

fn random_branch(probability: f64) -> Workload {
    let mut workload = quiet(format!("branch/{probability}"), "branch");
    workload.set_param(param::PROBABILITY, probability);
    workload.set_count("stores", ACCESSES * probability);
    workload.set_count("mispredicts_conditional", ACCESSES * probability.min(1.0 - probability));
    workload
}
