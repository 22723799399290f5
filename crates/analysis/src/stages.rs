//! The steps of the analysis, apart, so that benchmarks can time each.

use std::mem;

use pmuscope_capacity::{Geometry, Signal, mark_learned_walks};
use pmuscope_dataset::{Dataset, Error, EventId, Leads, Verdict, Workload};
use pmuscope_verdicts::{
    Cookbook, Design, Explanation, complete, explain, find_recipes, find_users_recipes, revise,
};
use rayon::prelude::*;

use crate::{cluster, lead, load, profile};

/// A signal's cluster, and its leads.
type Kinship = (Option<u32>, Leads<usize>);

pub struct Stages {
    pub(crate) signals: Vec<Signal>,
    pub(crate) geometry: Geometry,
    pub(crate) design: Design,
    pub(crate) notes: Vec<String>,
    users: Option<Users>,
}

/// The users' own workloads, while the others are analysed without them.
struct Users {
    workloads: Vec<Workload>,
    /// With their counts after all the others.
    signals: Vec<Signal>,
}

impl Stages {
    /// Reduces the counts and finds the capacities. The IDs are returned apart, in the signals' order.
    pub fn load(dataset: &Dataset) -> Result<(Vec<EventId>, Self), Error> {
        let is_by_user = |row: &usize| dataset.workloads[*row].is_by_user();
        let (added, own): (Vec<_>, Vec<_>) = (0..dataset.workloads.len()).partition(is_by_user);
        let rows = |rows: &[usize]| -> Vec<_> {
            rows.iter().map(|&row| dataset.workloads[row].clone()).collect()
        };
        let (events, mut signals): (Vec<_>, Vec<_>) =
            load::signals(dataset, &[&own[..], &added].concat())?.into_iter().unzip();
        let users = (!added.is_empty()).then(|| {
            let shorter = signals.iter().map(|signal| signal.first(own.len())).collect();
            Users { workloads: rows(&added), signals: mem::replace(&mut signals, shorter) }
        });
        let mut workloads = complete(rows(&own));
        let learned = mark_learned_walks(&mut workloads, &dataset.metadata, &signals);
        let geometry = Geometry::find(&workloads, &dataset.metadata, &signals);
        let notes = learned.into_iter().chain(geometry.notes()).collect();
        let design = Design::new(workloads, &geometry, dataset.metadata.includes_kernel);
        Ok((events, Self { signals, geometry, design, notes, users }))
    }

    pub fn explain(&self) -> Vec<Explanation> {
        self.signals.par_iter().map(|it| explain(&self.design, &self.geometry, it)).collect()
    }

    /// Finds the recipes. From here on, the design and the explanations take in the users' workloads.
    pub(crate) fn cook(&mut self, explanations: &mut [Explanation]) -> Cookbook {
        let Some(Users { workloads, signals }) = self.users.take() else {
            return find_recipes(&self.design, &self.signals, explanations);
        };
        let design = self.design.with_users(&workloads, &signals);
        let revised: Vec<_> = (signals.par_iter().zip(&*explanations))
            .map(|(signal, before)| revise(&design, &self.geometry, signal, before))
            .collect();
        // An event that counts a user's behaviour too no longer measures what it seemed to.
        for (before, _) in explanations.iter_mut().zip(&revised).filter(|it| it.1.is_some()) {
            before.verdict = Verdict::Unmeasured;
        }
        let mut cookbook = find_recipes(&self.design, &self.signals, explanations);
        for (explanation, after) in explanations.iter_mut().zip(revised) {
            match after {
                Some(after) => *explanation = after,
                None => explanation.predict_users(&design),
            }
        }
        let more = find_users_recipes(&self.design, &design, &signals, explanations);
        cookbook.recipes.extend(more.recipes);
        cookbook.nearest.extend(more.nearest);
        (self.design, self.signals) = (design, signals);
        cookbook
    }

    pub fn relate(&self, explanations: &[Explanation]) -> Result<Vec<Kinship>, Error> {
        let profiles = profile::profiles(&self.design, &self.signals);
        let clusters = cluster::assign(&profiles, self.signals.len())?;
        let leads = lead::find(&self.design, &self.signals, explanations, &profiles, &clusters)?;
        Ok(clusters.into_iter().zip(leads).collect())
    }
}
