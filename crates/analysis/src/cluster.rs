//! Groups the events that agree up to a scale factor.
//!
//! Comparing every pair would take quadratic time. DBSCAN over short sketches finds the
//! neighbourhoods; only inside one are events compared in full, each with a cluster's first member.

use std::collections::BTreeMap;

use linfa::traits::Transformer;
use linfa_clustering::Dbscan;
use ndarray::Array2;
use pmuscope_capacity::stats::share;
use pmuscope_capacity::threshold::DECISIVE_ROWS;
use pmuscope_dataset::Error;
use rayon::prelude::*;

use crate::profile::{DIMENSIONS, Profile};
use crate::threshold::{CLUSTER_AGREEMENT, CLUSTER_SPLIT, CLUSTER_TOLERANCE};

/// Profiles have unit length. Those of events that agree lie well within this distance.
const RADIUS: f32 = 0.2;
/// Sketches are snapped to a grid, so that a thousand aliases are one point for DBSCAN.
const CELL: f32 = 0.025;
/// An event that agrees with none of this many nearest leaders agrees with no leader.
const NEAREST_LEADERS: usize = 16;

/// Each signal's cluster, numbered from 1 in order of first member; `None` if it is alone or silent.
pub(crate) fn assign(profiles: &[Profile], signals: usize) -> Result<Vec<Option<u32>>, Error> {
    let mut clusters: Vec<Vec<usize>> =
        neighbourhoods(profiles, RADIUS)?.into_par_iter().flat_map_iter(split).collect();
    clusters.retain(|members| members.len() > 1);
    clusters.iter_mut().for_each(|members| members.sort_unstable());
    clusters.sort_unstable();
    let mut numbers = vec![None; signals];
    for (number, members) in (1..).zip(clusters) {
        members.into_iter().for_each(|member| numbers[member] = Some(number));
    }
    Ok(numbers)
}

fn neighbourhoods<'p, 'a>(
    profiles: &'p [Profile<'a>],
    radius: f32,
) -> Result<Vec<Vec<&'p Profile<'a>>>, Error> {
    let mut cells: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for profile in profiles {
        cells
            .entry(profile.sketch.map(|value| (value / CELL).round() as i32))
            .or_default()
            .push(profile);
    }
    let corners: Vec<_> = cells.keys().collect();
    let points = Array2::from_shape_fn((corners.len(), DIMENSIONS), |(cell, axis)| {
        corners[cell][axis] as f32 * CELL
    });
    let labels = (Dbscan::params(2).tolerance(radius).transform(&points))
        .map_err(|cause| Error::Analysis(format!("clustering failed: {cause}")))?;
    let mut neighbourhoods: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (cell, (members, label)) in cells.into_values().zip(labels).enumerate() {
        neighbourhoods.entry(label.ok_or(cell)).or_default().extend(members);
    }
    Ok(neighbourhoods.into_values().collect())
}

/// The steadiest events lead, so that a noisy one cannot bridge two clusters.
fn split(mut neighbourhood: Vec<&Profile>) -> Vec<Vec<usize>> {
    neighbourhood.sort_by(|a, b| {
        a.relative_noise.total_cmp(&b.relative_noise).then(a.sketch[0].total_cmp(&b.sketch[0]))
    });
    let mut clusters: Vec<(&Profile, Vec<usize>)> = Vec::new();
    let mut near = Vec::new();
    for profile in neighbourhood {
        near.clear();
        let distances = clusters.iter().map(|(leader, _)| leader.squared_distance(profile));
        near.extend(
            distances.zip(0..).filter(|(distance, _): &(f32, usize)| *distance <= RADIUS * RADIUS),
        );
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        match near
            .iter()
            .take(NEAREST_LEADERS)
            .find(|(_, cluster)| clusters[*cluster].0.agrees_with(profile))
        {
            Some(&(_, cluster)) => clusters[cluster].1.push(profile.index),
            None => clusters.push((profile, vec![profile.index])),
        }
    }
    clusters.into_iter().map(|(_, members)| members).collect()
}

impl Profile<'_> {
    fn squared_distance(&self, other: &Self) -> f32 {
        self.sketch.iter().zip(&other.sketch).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    fn agrees_with(&self, other: &Self) -> bool {
        let Some(scale) = self.scale_to(other) else { return false };
        let floor = self.floor + scale * other.floor;
        let (mut active, mut agreeing, mut decisive) = (0, 0, 0);
        for row in 0..self.signal.counts.len() {
            let ((ours, our_noise), (theirs, their_noise)) = (self.at(row), other.at(row));
            let (larger, gap) = (ours.max(scale * theirs), (ours - scale * theirs).abs());
            if gap.is_nan() || larger <= 2.0 * floor {
                continue;
            }
            let noise = 2.0 * (our_noise + scale * their_noise);
            active += 1;
            agreeing += usize::from(
                gap <= floor
                    + CLUSTER_TOLERANCE * larger
                    + noise.min(2.0 * CLUSTER_TOLERANCE * larger),
            );
            decisive += usize::from(gap > 2.0 * floor + CLUSTER_SPLIT * larger + noise);
            if decisive == DECISIVE_ROWS {
                return false;
            }
        }
        agreeing >= DECISIVE_ROWS && share(agreeing, active) >= CLUSTER_AGREEMENT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_of_dbscan_is_an_error_and_not_one_cluster() {
        let error = neighbourhoods(&[], -1.0).err().unwrap();
        assert!(error.to_string().contains("clustering failed"), "{error}");
    }
}
