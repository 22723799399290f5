//! The events that each event most resembles, found among its neighbours' sketches.

use std::collections::BTreeMap;

use linfa_nn::distance::L2Dist;
use linfa_nn::{KdTree, NearestNeighbour};
use ndarray::Array2;
use pmuscope_dataset::{Error, Likeness};
use rayon::prelude::*;

use super::activity::Work;
use crate::profile::{DIMENSIONS, Profile};
use crate::threshold::LEAST_OVERLAP;

/// The neighbours that are compared in full.
const NEIGHBOURS: usize = 8;
const LISTED: usize = 3;
/// Events of one cluster stand for each other if their sizes are within this share of a doubling.
const SIZE_STEPS: f32 = 4.0;

/// The active events, with those that count the same taken as one.
pub(super) struct Kin<'a> {
    pub work: &'a Work,
    /// The first of each group stands for it.
    pub groups: Vec<Vec<&'a Profile<'a>>>,
    /// For each group, the others with the nearest sketches.
    pub neighbours: Vec<Vec<usize>>,
}

impl<'a> Kin<'a> {
    pub(super) fn new(
        work: &'a Work,
        profiles: Vec<&'a Profile<'a>>,
        clusters: &[Option<u32>],
    ) -> Result<Self, Error> {
        // The order of the signals is that of their names, which must decide nothing.
        let mut ranked: Vec<_> =
            profiles.into_iter().map(|profile| (profile.signal.digest(), profile)).collect();
        ranked.sort_by_key(|(digest, _)| *digest);
        let (mut places, mut groups) = (BTreeMap::new(), Vec::new());
        for (_, profile) in ranked {
            let size = (SIZE_STEPS * profile.total.log2()).round() as i32;
            let key = (clusters[profile.index].ok_or(profile.index), size);
            let place = *places.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(profile);
        }
        let points = Array2::from_shape_fn((groups.len(), DIMENSIONS), |(group, axis)| {
            groups[group][0].sketch[axis]
        });
        let tree = KdTree::new().from_batch(&points, L2Dist).map_err(failed)?;
        let near = |group: usize| {
            let found = tree.k_nearest(points.row(group), NEIGHBOURS + 1).map_err(failed)?;
            Ok(found.into_iter().map(|(_, other)| other).filter(|other| *other != group).collect())
        };
        let neighbours =
            (0..groups.len()).into_par_iter().map(near).collect::<Result<_, Error>>()?;
        Ok(Self { work, groups, neighbours })
    }

    /// Each event with those that it resembles: one of its own group, and the closest of others.
    pub(super) fn likenesses(&self) -> Vec<(usize, Vec<Likeness<usize>>)> {
        let of_group = |(members, neighbours): (&Vec<&Profile>, &Vec<usize>)| {
            let others = neighbours.iter().map(|&other| self.groups[other][0]);
            let mut alike: Vec<_> =
                others.filter_map(|other| self.likeness(members[0], other)).collect();
            alike.sort_by(|a, b| b.overlap.total_cmp(&a.overlap));
            let of_member = |(place, member): (usize, &&Profile)| {
                let twin = members
                    .get(usize::from(place == 0))
                    .and_then(|twin| self.likeness(member, twin));
                let scale = twin.as_ref().filter(|_| place > 0).map_or(1.0, |twin| twin.scale);
                let scaled =
                    alike.iter().map(|other| Likeness { scale: scale * other.scale, ..*other });
                (member.index, twin.into_iter().chain(scaled).take(LISTED).collect())
            };
            members.iter().enumerate().map(of_member).collect::<Vec<_>>()
        };
        self.groups.par_iter().zip(&self.neighbours).flat_map_iter(of_group).collect()
    }

    fn likeness(&self, own: &Profile, other: &Profile) -> Option<Likeness<usize>> {
        let scale = own.scale_to(other)?;
        let (mut shared, mut either) = (0.0, 0.0);
        // Square roots, so that two events are not alike for one workload that floods both.
        for row in 0..self.work.rows() {
            let (ours, theirs) = (own.telling(row), scale * other.telling(row));
            if (ours + theirs) > 0.0 {
                let weight = self.work.rate(row, ours.max(theirs)).sqrt();
                shared += weight * ours.min(theirs) / ours.max(theirs);
                either += weight;
            }
        }
        let overlap = f64::from(shared / either);
        (overlap >= LEAST_OVERLAP).then_some(Likeness {
            event: other.index,
            scale: scale.into(),
            overlap,
        })
    }
}

pub(super) fn failed(cause: impl ToString) -> Error {
    Error::Analysis(format!("the search for similar events failed: {}", cause.to_string()))
}
