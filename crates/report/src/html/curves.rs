//! Fits every active event's response into the page. `assets/data.js` is the reader.
//!
//! 20,000 events over 500 workloads are 30 million numbers. Each is stored as its distance from
//! what the event's formula gives, on a logarithmic scale, so that most are tiny and compress well.
//!
//! A block is its step and its spread steps (two f32), each event's unit (f32), and then three
//! planes of varints: measured, predicted and spread. Code 0 is unknown.

use std::collections::HashMap;
use std::io;

use pmuscope_dataset::{Behaviour, EventFinding, Response, Workload};

use super::pack;
use crate::pmu::Pmu;

/// Events in a block, the unit that the browser decompresses.
pub(super) const BLOCK: usize = 64;
/// This many blocks of each PMU, which hold its leading events, always get the finest precision.
const FINE_BLOCKS: usize = 8;
/// The scale turns from logarithmic to linear this far below an event's largest count.
const LINEAR_BELOW: f32 = 1e-6;
/// A smaller spread, relative to the count, is stored as none.
const LEAST_SPREAD: f32 = 1.0 / 2048.0;

struct Precision {
    /// The relative distance between neighbouring codes.
    step: f32,
    /// Codes for each doubling of the spread.
    spread_steps: f32,
}

const PRECISIONS: [Precision; 5] = [
    Precision { step: 0.0005, spread_steps: 8.0 },
    Precision { step: 0.004, spread_steps: 2.0 },
    Precision { step: 0.02, spread_steps: 1.0 },
    Precision { step: 0.06, spread_steps: 0.5 },
    Precision { step: 0.2, spread_steps: 0.25 },
];

pub(super) type Plotted<'a> = Vec<(&'a EventFinding, &'a Response)>;

/// The events that have curves, those most likely to be looked at first.
pub(super) fn plotted<'a>(pmu: &Pmu<'a>) -> Plotted<'a> {
    let mut events: Plotted =
        pmu.active().filter_map(|event| Some((event, event.response.as_ref()?))).collect();
    events.sort_by_cached_key(|(event, _)| (pmu.masks.fold(&event.event).is_some(), event.verdict));
    events
}

/// Gives each block the finest precision that fits its share of the `room` that is left.
pub(super) fn elements(pmus: &[Pmu], plotted: &[Plotted], room: usize) -> io::Result<String> {
    let mut html = String::new();
    let mut blocks_left: usize = plotted.iter().map(|events| events.len().div_ceil(BLOCK)).sum();
    for (pmu_index, (pmu, events)) in pmus.iter().zip(plotted).enumerate() {
        let mut columns = Columns { workloads: &pmu.findings.workloads, known: HashMap::new() };
        let mut level = 0;
        for (index, events) in events.chunks(BLOCK).enumerate() {
            let block = Block::new(events, &mut columns);
            let share = room.saturating_sub(html.len()) / blocks_left;
            let element = loop {
                let element = pack::element(
                    &format!("curves-{pmu_index}-{index}"),
                    &block.encode(&PRECISIONS[level]),
                )?;
                if element.len() <= share || index < FINE_BLOCKS || level + 1 == PRECISIONS.len() {
                    break element;
                }
                level += 1;
            };
            // The next finer precision is seldom more than twice the size.
            if element.len() * 2 < share {
                level = level.saturating_sub(1);
            }
            html += &element;
            blocks_left -= 1;
        }
    }
    Ok(html)
}

/// Each behaviour's counts over the workloads, looked up once. NaN is unknown.
struct Columns<'a> {
    workloads: &'a [Workload],
    known: HashMap<Behaviour, Vec<f64>>,
}

impl Columns<'_> {
    /// What the event's formula gives on each workload; zero where it gives nothing.
    fn baseline(&mut self, event: &EventFinding) -> Vec<f32> {
        let mut sums = vec![0.0; self.workloads.len()];
        for term in event.formula.iter().flat_map(|formula| formula.terms()) {
            let column = self.known.entry(term.behaviour.clone()).or_insert_with(|| {
                let count =
                    |workload: &Workload| workload.count(term.behaviour.name()).unwrap_or(f64::NAN);
                self.workloads.iter().map(count).collect()
            });
            sums.iter_mut().zip(column).for_each(|(sum, count)| *sum += term.coefficient * *count);
        }
        sums.into_iter()
            .map(|sum| sum as f32)
            .map(|sum| if sum.is_finite() { sum } else { 0.0 })
            .collect()
    }
}

/// A block's values on their scales, before rounding.
#[derive(Default)]
struct Block {
    units: Vec<f32>,
    measured: Vec<f32>,
    predicted: Vec<f32>,
    /// In doublings above `LEAST_SPREAD`.
    spread: Vec<f32>,
}

impl Block {
    fn new(events: &[(&EventFinding, &Response)], columns: &mut Columns) -> Self {
        let mut block = Self::default();
        for (event, response) in events {
            let finite = response.measured.iter().filter(|count| count.is_finite());
            let largest = finite.fold(0.0, |largest, count| (count.abs() as f32).max(largest));
            let unit = (largest * LINEAR_BELOW).max(f32::MIN_POSITIVE);
            let scaled = |count: f32| if count == 0.0 { 0.0 } else { (count / unit).asinh() };
            block.units.push(unit);
            for (index, baseline) in columns.baseline(event).into_iter().map(scaled).enumerate() {
                let at = |values: &[f64]| values.get(index).map_or(f32::NAN, |&count| count as f32);
                let spread = response.spread.get(index).copied().unwrap_or(f32::NAN);
                let measured = at(&response.measured);
                block.measured.push(scaled(measured) - baseline);
                block.predicted.push(scaled(at(&response.predicted)) - baseline);
                block.spread.push((spread / (measured.abs() + unit) / LEAST_SPREAD).log2());
            }
        }
        block
    }

    fn encode(&self, precision: &Precision) -> Vec<u8> {
        let header = [precision.step, precision.spread_steps];
        let mut bytes: Vec<u8> =
            header.iter().chain(&self.units).flat_map(|value| value.to_le_bytes()).collect();
        for distance in self.measured.iter().chain(&self.predicted) {
            let steps = (distance / precision.step).round() as i32;
            let zigzag = ((steps << 1) ^ (steps >> 31)) as u32;
            push_varint(&mut bytes, if distance.is_finite() { zigzag + 1 } else { 0 });
        }
        for doublings in &self.spread {
            let code = match (doublings * precision.spread_steps).round() {
                steps if steps.is_nan() => 0,
                steps => 1 + steps.clamp(0.0, 1000.0) as u32,
            };
            push_varint(&mut bytes, code);
        }
        bytes
    }
}

fn push_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}
