//! The workloads that follow from a target.

use pmuscope_dataset::Workload;

use crate::{Error, Target};

/// Every workload for one [`Target`], in a fixed order. Making one generates no code.
#[derive(Clone, Debug)]
pub struct Catalogue {
    target: Target,
    entries: Vec<Entry>,
    notes: Vec<String>,
}

impl Catalogue {
    pub fn new(target: &Target) -> Result<Self, Error> {
        target.validate()?;
        Ok(Self { target: target.clone(), entries: Vec::new(), notes: Vec::new() })
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name() == name)
    }

    /// Sentences that say what was skipped or cut short, and why.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// One workload of a [`Catalogue`].
#[derive(Clone, Debug)]
pub struct Entry {
    row: Workload,
    iterations: u64,
    screening: bool,
}

impl Entry {
    pub fn name(&self) -> &str {
        &self.row.name
    }

    /// Its row of `workloads.csv`, with the counts of exactly [`Self::iterations`] iterations.
    pub fn workload(&self) -> &Workload {
        &self.row
    }

    /// The `n` of a measurement: a window of `2n` iterations less a window of `n`.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// Whether it is in the short set that between them triggers every behaviour.
    pub fn is_screening(&self) -> bool {
        self.screening
    }

    /// Whether it gives up the CPU on purpose, so that a context switch does not spoil its window.
    pub fn sleeps(&self) -> bool {
        self.row.count("context_switches").is_some_and(|switches| switches > 0.0)
    }
}
