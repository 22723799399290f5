//! A PMU of random formulas and unit masks, with the troubles of real ones.

use std::path::Path;

use fastrand::Rng;
use pmuscope_dataset::{
    Batch, Behaviour, Dataset, DatasetWriter, EventId, EventStatus, Formula, Knowledge, Metadata,
    Row, RunFolder, Source, Status, Term,
};

use super::core::{Core, Geometry};

const REPEATS: u32 = 5;
const BATCH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Its formula, count for count.
    Plain,
    /// Its formula, and what happens on mispredicted paths.
    Speculative,
    /// A latency for each miss.
    Stall,
    /// Driven, wholly or partly, by something that the catalogue does not know.
    Hidden,
}

#[derive(Clone)]
pub(crate) struct Event {
    pub kind: Kind,
    pub formula: Formula,
    /// What it counts in each workload, before noise.
    pub counts: Vec<f64>,
    /// The relative standard deviation of a repeat. An event with none has no outliers either.
    pub noise: f64,
}

impl Core {
    pub(crate) fn evaluate(&self, formula: &Formula) -> Vec<f64> {
        let value = |term: &Term, row: usize| {
            term.coefficient
                * self.truth.get(term.behaviour.name()).map_or(0.0, |counts| counts[row])
        };
        (0..self.workloads.len())
            .map(|row| formula.terms().iter().map(|term| value(term, row)).sum())
            .collect()
    }

    /// The behaviours that some workloads show in earnest.
    pub(crate) fn behaviours(&self) -> Vec<Behaviour> {
        let is_shown = |counts: &[f64]| {
            let rows = counts
                .iter()
                .zip(&self.workloads)
                .filter(|(_, workload)| !workload.is_confirmation());
            let is_large =
                |count: f64, instructions: f64| count > 0.0 && count >= 0.02 * instructions;
            rows.filter(|(count, workload)| {
                is_large(**count, workload.count("instructions").unwrap_or(0.0))
            })
            .count()
                >= 3
        };
        let shown = self
            .truth
            .iter()
            .filter(|(_, counts)| is_shown(counts))
            .map(|(name, _)| Behaviour::new(name));
        shown.filter(|behaviour| behaviour.knowledge() != Knowledge::Nominal).collect()
    }
}

pub(crate) fn random_events(core: &Core, wanted: usize, rng: &mut Rng) -> Vec<Event> {
    let behaviours = core.behaviours();
    let mut events = Vec::new();
    while events.len() < wanted {
        match rng.u32(0..100) {
            0..56 => {
                let length = [1, 1, 1, 2, 2, 3][rng.usize(0..6)];
                events.push(event(core, Kind::Plain, terms(&behaviours, length, rng), rng));
            }
            56..60 => events.extend(unit_masks(core, &behaviours, rng)),
            60..69 => events.push(speculative(core, rng)),
            69..78 => {
                let is_miss = |behaviour: &&Behaviour| behaviour.name().ends_with("_misses");
                let misses: Vec<_> = behaviours.iter().filter(is_miss).cloned().collect();
                let mut terms = terms(&misses, 1, rng);
                terms[0].coefficient = 3.0 * 60_f64.powf(rng.f64());
                events.push(event(core, Kind::Stall, terms, rng));
            }
            _ => events.push(hidden(core, &behaviours, rng)),
        }
    }
    events.truncate(wanted);
    events
}

pub(crate) fn event(core: &Core, kind: Kind, terms: Vec<Term>, rng: &mut Rng) -> Event {
    let formula = Formula::new(terms);
    Event { kind, counts: core.evaluate(&formula), formula, noise: 0.05 * rng.f64() }
}

/// No counter adds the operating system's events to the core's.
fn terms(behaviours: &[Behaviour], length: usize, rng: &mut Rng) -> Vec<Term> {
    let mut pool = behaviours.to_vec();
    rng.shuffle(&mut pool);
    let is_system = |behaviour: &Behaviour| behaviour.knowledge() == Knowledge::System;
    let first_is_system = is_system(&pool[0]);
    pool.retain(|behaviour| is_system(behaviour) == first_is_system);
    let term = |behaviour: Behaviour| {
        let is_doubled = behaviour.knowledge() == Knowledge::Exact && rng.u32(0..10) == 0;
        Term { coefficient: 1.0 + f64::from(is_doubled), behaviour }
    };
    pool.into_iter().take(length).map(term).collect()
}

/// Every combination of three mask bits that each select one behaviour.
fn unit_masks(core: &Core, behaviours: &[Behaviour], rng: &mut Rng) -> Vec<Event> {
    let bits = terms(behaviours, 3, rng);
    let selected =
        |mask: usize| bits.iter().enumerate().filter(move |(bit, _)| mask >> bit & 1 == 1);
    (1..1 << bits.len())
        .map(|mask| {
            event(core, Kind::Plain, selected(mask).map(|(_, term)| term.clone()).collect(), rng)
        })
        .collect()
}

fn speculative(core: &Core, rng: &mut Rng) -> Event {
    let (retired, wrong_path, per_mispredict) = [
        ("loads", "wrong_path_loads", 1.0),
        ("branches", "wrong_path_branches", 3.0),
        ("l1d_load_misses", "wrong_path_load_misses", 0.0),
        ("l2_load_misses", "wrong_path_load_misses", 0.0),
    ][rng.usize(0..4)];
    let term = |coefficient, name| Term { coefficient, behaviour: Behaviour::new(name) };
    let mut event = event(core, Kind::Speculative, vec![term(1.0, retired)], rng);
    let depth = 0.5 + rng.f64();
    let extra = Formula::new(vec![
        term(depth, wrong_path),
        term(depth * per_mispredict, "mispredicts_conditional"),
    ]);
    event.counts.iter_mut().zip(core.evaluate(&extra)).for_each(|(count, extra)| *count += extra);
    event
}

/// A cause of its own in some families; such a cause on top of a formula; or a formula that some
/// families escape.
fn hidden(core: &Core, behaviours: &[Behaviour], rng: &mut Rng) -> Event {
    let mut event = event(core, Kind::Hidden, terms(behaviours, 1, rng), rng);
    let (variant, salt) = (rng.u32(0..3), rng.u64(..));
    for (count, workload) in event.counts.iter_mut().zip(&core.workloads) {
        let mut family = Rng::with_seed(
            workload.family.bytes().fold(salt, |hash, byte| hash.rotate_left(7) ^ u64::from(byte)),
        );
        let is_affected = family.f64() < [0.3, 0.08, 0.4][variant as usize];
        let cause =
            workload.count("instructions").unwrap_or(0.0) * family.f64() * (0.5 + rng.f64());
        *count = match (variant, is_affected) {
            (0 | 1, true) => f64::from(variant) * *count + cause,
            (0, false) | (2, true) => 0.0,
            _ => *count,
        };
    }
    event
}

/// Records five noisy repeats of the events, under the IDs from 0, and `silent` more after them.
pub(crate) fn record(
    path: &Path,
    geometry: &Geometry,
    core: &Core,
    events: &[Event],
    silent: usize,
    rng: &mut Rng,
) -> Dataset {
    let folder = RunFolder::create(path).unwrap();
    let mut metadata = Metadata::new("synthetic", Source::Import);
    metadata.simulated = true;
    metadata.reported = geometry.reported();
    metadata.machine.cpu_model = format!("synthetic {}", geometry.name);
    let mut writer = DatasetWriter::create(&folder, metadata, &core.workloads).unwrap();
    for (number, events) in events.chunks(BATCH).enumerate() {
        let troubles: Vec<_> = events
            .iter()
            .map(|_| (rng.f64() * 0.5, f64::from(rng.u32(0..4) / 3 * rng.u32(0..40))))
            .collect();
        let mut rows = Vec::new();
        for (row, workload) in core.workloads.iter().enumerate() {
            for repeat in 0..REPEATS {
                let count = |(event, (coldness, offset)): (&Event, &(f64, f64))| {
                    let normal = (0..3).map(|_| 2.0 * rng.f64() - 1.0).sum::<f64>();
                    let cold = if repeat == 0 { 1.0 + coldness } else { 1.0 };
                    let outlier = if rng.u32(0..100) == 0 && event.noise > 0.0 {
                        1.5 + 8.0 * rng.f64()
                    } else {
                        1.0
                    };
                    Some(
                        ((event.counts[row] + offset)
                            * (1.0 + event.noise * normal)
                            * cold
                            * outlier)
                            .round(),
                    )
                };
                let counts = events.iter().zip(&troubles).map(count).collect();
                let time = (core.nanoseconds[row] * (1.0 + 0.05 * rng.f64())).round();
                rows.push(Row {
                    workload: workload.name.clone(),
                    repeat,
                    counts,
                    nanoseconds: vec![Some(time); events.len()],
                });
            }
        }
        let ids = (0..events.len()).map(|index| EventId::raw((number * BATCH + index) as u64));
        writer.write_batch(&Batch { events: ids.collect(), rows }).unwrap();
    }
    for id in events.len()..events.len() + silent {
        writer.set_status(EventId::raw(id as u64), EventStatus::new(Status::Silent, ""));
    }
    writer.save().unwrap();
    folder.dataset("synthetic").unwrap()
}
