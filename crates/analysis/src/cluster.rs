//! Groups the events that agree up to a scale factor.
//!
//! Comparing every pair would take quadratic time. DBSCAN over short sketches finds the
//! neighbourhoods; only inside one are events compared in full, each with a cluster's first member.

use std::collections::BTreeMap;

use linfa::traits::Transformer;
use linfa_clustering::Dbscan;
use ndarray::Array2;
use rayon::prelude::*;

use crate::design::Design;
use crate::signal::{Signal, Target};
use crate::stats::{median, scramble, share};
use crate::threshold::{CLUSTER_AGREEMENT, CLUSTER_SPLIT, CLUSTER_TOLERANCE, DECISIVE_ROWS};

/// Random projections keep distances roughly in this many dimensions, and a k-d tree still helps.
const DIMENSIONS: usize = 12;
/// Profiles have unit length. Those of events that agree lie well within this distance.
const RADIUS: f32 = 0.2;
/// Sketches are snapped to a grid, so that a thousand aliases are one point for DBSCAN.
const CELL: f32 = 0.025;
/// An event that agrees with none of this many nearest leaders agrees with no leader.
const NEAREST_LEADERS: usize = 16;

struct Profile<'a> {
    index: usize,
    signal: &'a Signal,
    offset: f32,
    floor: f32,
    relative_noise: f32,
    sketch: [f32; DIMENSIONS],
}

/// Each signal's cluster, numbered from 1 in order of first member; `None` if it is alone or silent.
pub(crate) fn assign(design: &Design, signals: &[Signal]) -> Vec<Option<u32>> {
    let profiles: Vec<_> = (signals.par_iter().enumerate())
        .filter_map(|(index, signal)| Profile::new(design, index, signal))
        .collect();
    let mut clusters: Vec<Vec<usize>> =
        neighbourhoods(&profiles).into_par_iter().flat_map_iter(split).collect();
    clusters.retain(|members| members.len() > 1);
    clusters.iter_mut().for_each(|members| members.sort_unstable());
    clusters.sort_unstable();
    let mut numbers = vec![None; signals.len()];
    for (number, members) in (1..).zip(clusters) {
        members.into_iter().for_each(|member| numbers[member] = Some(number));
    }
    numbers
}

fn neighbourhoods<'p, 'a>(profiles: &'p [Profile<'a>]) -> Vec<Vec<&'p Profile<'a>>> {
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
    let labels = match Dbscan::params(2).tolerance(RADIUS).transform(&points) {
        Ok(labels) => labels.to_vec(),
        Err(_) => vec![Some(0); cells.len()],
    };
    let mut neighbourhoods: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (cell, (members, label)) in cells.into_values().zip(labels).enumerate() {
        neighbourhoods.entry(label.ok_or(cell)).or_default().extend(members);
    }
    neighbourhoods.into_values().collect()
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

impl<'a> Profile<'a> {
    fn new(design: &Design, index: usize, signal: &'a Signal) -> Option<Self> {
        let target = Target::new(design, signal);
        if target.active_rows() < DECISIVE_ROWS {
            return None;
        }
        // The lowest counts of a busy event may look like an offset, and belong to its shape.
        let peak = signal.counts.iter().copied().fold(0.0, f32::max);
        let is_rare = target.active_rows() * 2 < design.rows();
        let offset = if is_rare || target.offset < CLUSTER_TOLERANCE * CLUSTER_TOLERANCE * peak {
            target.offset
        } else {
            0.0
        };
        let rows =
            || (0..design.rows()).filter(|&row| target.is_telling(signal.counts[row] - offset));

        // Square roots of rates keep long workloads from ruling the shape.
        let mut sketch = [0.0; DIMENSIONS];
        let mut total = 0.0;
        for row in rows() {
            let rate = (signal.counts[row] - offset) / design.size[row].max(design.unit);
            total += rate;
            let signs = scramble(row as u64);
            for (axis, value) in sketch.iter_mut().enumerate() {
                *value += if signs >> axis & 1 == 1 { rate.sqrt() } else { -rate.sqrt() };
            }
        }
        let length = (total * DIMENSIONS as f32).sqrt();
        let relative_noise = median(rows().map(|row| target.noise[row] / signal.counts[row]))?;
        let sketch = sketch.map(|value| value / length);
        length.is_normal().then_some(Self {
            index,
            signal,
            offset,
            floor: target.floor,
            relative_noise,
            sketch,
        })
    }

    fn squared_distance(&self, other: &Self) -> f32 {
        self.sketch.iter().zip(&other.sketch).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    /// The count and its noise.
    fn at(&self, row: usize) -> (f32, f32) {
        let count = self.signal.counts[row];
        (count - self.offset, self.signal.spread[row].max(self.relative_noise * count))
    }

    fn agrees_with(&self, other: &Self) -> bool {
        let rows = 0..self.signal.counts.len();
        let ratios = rows.clone().filter_map(|row| {
            let (ours, theirs) = (self.at(row).0, other.at(row).0);
            (ours > 3.0 * self.floor && theirs > 3.0 * other.floor).then(|| ours / theirs)
        });
        let Some(scale) = median(ratios) else { return false };
        let floor = self.floor + scale * other.floor;
        let (mut active, mut agreeing, mut decisive) = (0, 0, 0);
        for row in rows {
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
