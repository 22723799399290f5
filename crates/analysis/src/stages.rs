//! The steps of the analysis, apart, so that benchmarks can time each.

use pmuscope_capacity::{Geometry, Signal, mark_learned_walks};
use pmuscope_dataset::{Dataset, Error, EventId, Leads};
use pmuscope_verdicts::{Design, Explanation, complete, explain};
use rayon::prelude::*;

use crate::{cluster, lead, load, profile};

/// A signal's cluster, and its leads.
type Kinship = (Option<u32>, Leads<usize>);

pub struct Stages {
    pub(crate) signals: Vec<Signal>,
    pub(crate) geometry: Geometry,
    pub(crate) design: Design,
    pub(crate) notes: Vec<String>,
}

impl Stages {
    /// Reduces the counts and finds the capacities. The IDs are returned apart, in the signals' order.
    pub fn load(dataset: &Dataset) -> Result<(Vec<EventId>, Self), Error> {
        let (events, signals): (Vec<_>, Vec<_>) = load::signals(dataset)?.into_iter().unzip();
        let mut workloads = complete(&dataset.workloads);
        let learned = mark_learned_walks(&mut workloads, &dataset.metadata, &signals);
        let geometry = Geometry::find(&workloads, &dataset.metadata, &signals);
        let notes = learned.into_iter().chain(geometry.notes()).collect();
        let design = Design::new(workloads, &geometry, dataset.metadata.includes_kernel);
        Ok((events, Self { signals, geometry, design, notes }))
    }

    pub fn explain(&self) -> Vec<Explanation> {
        self.signals.par_iter().map(|it| explain(&self.design, &self.geometry, it)).collect()
    }

    pub fn relate(&self, explanations: &[Explanation]) -> Result<Vec<Kinship>, Error> {
        let profiles = profile::profiles(&self.design, &self.signals);
        let clusters = cluster::assign(&profiles, self.signals.len())?;
        let leads = lead::find(&self.design, &self.signals, explanations, &profiles, &clusters)?;
        Ok(clusters.into_iter().zip(leads).collect())
    }
}
