//! Events that are the sum of two others.
//!
//! A random projection of the counts adds up as they do. So for a whole and one likely part, the
//! other part is looked up by its projection. The projections see only every other workload, and the
//! sum must then hold in the rest.

use std::collections::BTreeMap;

use linfa_nn::distance::L2Dist;
use linfa_nn::{KdTree, NearestNeighbour};
use ndarray::{Array2, ArrayView1};
use pmuscope_capacity::stats::share;
use pmuscope_capacity::threshold::DECISIVE_ROWS;
use pmuscope_dataset::{Error, Identity};
use pmuscope_verdicts::Explanation;
use pmuscope_verdicts::threshold::{EXACT_AGREEMENT, EXACT_TOLERANCE, NOISE_DEVIATIONS};
use rayon::prelude::*;

use super::likeness::{Kin, failed};
use crate::profile::{DIMENSIONS, Profile, project};
use crate::threshold::IDENTITY_NOISE;

/// Among more groups of events than this, only a whole's neighbours are tried as its parts.
const MOST_FOR_ALL_PARTS: usize = 700;
/// How many of the events at the right place are checked in full.
const CANDIDATES: usize = 2;
/// A whole is given up after this many sums that hold.
const SUMS_OF_A_WHOLE: usize = 4;

/// Each event that has an identity, with the one whose other events are best explained.
pub(super) fn find(
    kin: &Kin,
    explanations: &[Explanation],
) -> Result<Vec<(usize, Identity<usize>)>, Error> {
    let leader = |group: usize| kin.groups[group][0];
    let projection = |group: usize| {
        let rows = (0..kin.work.rows()).step_by(2);
        project(rows.map(|row| (row, kin.work.rate(row, leader(group).at(row).0.max(0.0)))))
    };
    let projections: Vec<_> = (0..kin.groups.len()).into_par_iter().map(projection).collect();
    let points = Array2::from_shape_fn((projections.len(), DIMENSIONS), |(group, axis)| {
        projections[group][axis]
    });
    let tree = KdTree::new().from_batch(&points, L2Dist).map_err(failed)?;
    let everyone: Vec<_> = (0..kin.groups.len()).collect();

    let sums_of = |whole: usize| {
        let parts =
            if everyone.len() <= MOST_FOR_ALL_PARTS { &everyone } else { &kin.neighbours[whole] };
        let radius = EXACT_TOLERANCE * length(&projections[whole]);
        let mut sums = Vec::new();
        // The larger part of a sum is at least half of it.
        let is_larger_part =
            |&&part: &&usize| (0.4..1.0).contains(&(leader(part).total / leader(whole).total));
        for &part in parts.iter().filter(is_larger_part) {
            let rest: [f32; DIMENSIONS] =
                std::array::from_fn(|axis| projections[whole][axis] - projections[part][axis]);
            if sums.len() == SUMS_OF_A_WHOLE || length(&rest) <= 2.0 * radius || !radius.is_normal()
            {
                continue;
            }
            let found = tree.within_range(ArrayView1::from(&rest), radius).map_err(failed)?;
            let others = found
                .into_iter()
                .map(|(_, other)| other)
                .filter(|other| ![whole, part].contains(other));
            let holds =
                |other| Some(([whole, part, other], check(kin, [whole, part, other].map(leader))?));
            sums.extend(others.take(CANDIDATES).find_map(holds));
        }
        Ok(sums)
    };
    let sums: Vec<Vec<_>> =
        everyone.par_iter().map(|&whole| sums_of(whole)).collect::<Result<_, Error>>()?;

    let mut best: BTreeMap<usize, Identity<usize>> = BTreeMap::new();
    let rank = |identity: &Identity<usize>| {
        (
            identity.events.map(|event| explanations[event].verdict).into_iter().max(),
            identity.is_difference,
        )
    };
    for ([whole, first, second], shown_by) in sums.into_iter().flatten() {
        for (own, others, is_difference) in [
            (whole, [first, second], false),
            (first, [whole, second], true),
            (second, [whole, first], true),
        ] {
            let identity = Identity {
                events: others.map(|group| leader(group).index),
                is_difference,
                shown_by,
            };
            if best.get(&own).is_none_or(|known| rank(&identity) < rank(known)) {
                best.insert(own, identity);
            }
        }
    }
    let for_members = |(group, identity): (usize, Identity<usize>)| {
        let is_equal = move |member: &&&Profile| {
            (member.total / leader(group).total - 1.0).abs() <= EXACT_TOLERANCE
        };
        kin.groups[group]
            .iter()
            .filter(is_equal)
            .map(move |member| (member.index, identity.clone()))
    };
    Ok(best.into_iter().flat_map(for_members).collect())
}

fn length(point: &[f32]) -> f32 {
    point.iter().map(|value| value * value).sum::<f32>().sqrt()
}

/// If the sum holds in both halves of the workloads, those in which each part counts most.
fn check(kin: &Kin, events: [&Profile; 3]) -> Option<[usize; 2]> {
    let floor: f32 = events.iter().map(|event| event.floor).sum();
    let (mut telling, mut agreeing) = ([0; 2], [0; 2]);
    let mut needed = [(0, 0, 0.0); 2];
    for row in 0..kin.work.rows() {
        let [(whole, noise), (first, _), (second, _)] = events.map(|event| event.at(row));
        let larger = whole.max(first + second);
        let allowed = floor
            + EXACT_TOLERANCE * larger
            + (NOISE_DEVIATIONS * noise).min(IDENTITY_NOISE * larger);
        if larger <= 2.0 * floor || (whole + first + second).is_nan() {
            continue;
        }
        let agrees = (whole - first - second).abs() <= allowed;
        telling[row % 2] += 1;
        agreeing[row % 2] += usize::from(agrees);
        for (part, (held_out, best, most)) in [first, second].into_iter().zip(&mut needed) {
            if agrees && part > 2.0 * allowed {
                *held_out += row % 2;
                if kin.work.rate(row, part) > *most {
                    (*best, *most) = (row, kin.work.rate(row, part));
                }
            }
        }
    }
    let holds = (0..2).all(|half| share(agreeing[half], telling[half]) >= EXACT_AGREEMENT);
    (holds && needed.iter().all(|part| part.0 >= DECISIVE_ROWS)).then(|| needed.map(|part| part.1))
}
