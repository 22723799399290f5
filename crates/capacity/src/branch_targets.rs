//! Finds where chains of jumps overflow the branch-target buffer.
//!
//! A cache misses once for each line, and this buffer once for each jump, so chains with several
//! jumps to a line tell them apart. Buffers differ in how they alias, so each layout has a knee of
//! its own.

use std::collections::BTreeMap;

use pmuscope_dataset::{Access, Capacity, Structure, Traffic, Workload, param};

use crate::cell::{Cell, Cells};
use crate::curve::Knee;
use crate::ladder::{Ladder, Layout, Rung};
use crate::signal::Signal;
use crate::stats::{factor_between, median, quantile};
use crate::threshold::{
    CAPACITY_TOLERANCE, DECISIVE_ROWS, LONG_LINES, RISEN, SETTLED, STRAY_MISSES, TINY_LINES,
};
use crate::traffic;

/// A layout, and whether its lines hold several jumps.
type Shape = (Layout, bool);

/// For each shape of chain, the most branches that never miss and the fewest that always do.
#[derive(Default)]
pub(crate) struct BranchTargets(BTreeMap<Shape, (f64, f64)>);

impl BranchTargets {
    pub(crate) fn find(chains: &Ladder, signals: &[Signal]) -> Self {
        let mut shapes: BTreeMap<Shape, Vec<Rung>> = BTreeMap::new();
        for rung in &chains.rungs {
            shapes.entry((rung.layout, rung.is_dense())).or_default().push(*rung);
        }
        shapes.values_mut().for_each(|rungs| rungs.sort_by(|a, b| a.sites().total_cmp(&b.sites())));
        let witnesses: Vec<_> =
            signals.iter().filter(|signal| is_witness(&shapes, signal)).collect();
        let ramps = shapes.iter().filter_map(|(shape, rungs)| {
            let (mut fits, mut full): (Vec<_>, Vec<_>) =
                witnesses.iter().map(|signal| ramp(rungs, signal)).unzip();
            // As for a cache, the ramp is wide enough for most witnesses.
            let ends = [quantile(&mut fits, 0.25), quantile(&mut full, 0.75)].map(f64::from);
            (!witnesses.is_empty()).then_some((*shape, ends.into()))
        });
        Self(ramps.collect())
    }

    /// Its entries, if it overflows at about one number of branches however dense they are.
    pub(crate) fn capacity(&self) -> Option<Capacity> {
        let [plain, dense] = [false, true].map(|is_dense| self.0.get(&(Layout::Packed, is_dense)));
        let (&(fits, full), dense) = (plain?, dense?);
        let ramp = (fits as u64, full as u64);
        (full.is_finite() && factor_between(fits, dense.0) <= LONG_LINES).then_some(Capacity {
            structure: Structure::Btb,
            capacity: ramp.0,
            ramp,
            reported: None,
        })
    }

    /// Whether a knee of packed code lies where the buffer overflows.
    pub(crate) fn explains(&self, knee: &Knee) -> bool {
        let ramp = self.0.get(&(Layout::Packed, false));
        ramp.is_some_and(|&(fits, full)| fits < knee.full && knee.fits < full)
    }

    /// `None` if no event shows the buffer.
    pub(crate) fn misses(&self, workloads: &[Workload], line_size: u64) -> Option<Cells> {
        let cell = |workload: &Workload| {
            let lines =
                workload.footprint.code_lines.filter(|_| !traffic::is_disturbed(workload))?;
            let per_line = workload.number(param::JUMPS_PER_LINE).unwrap_or(1.0);
            let jumps = (Traffic::of(workload).fetches? * per_line) as f32;
            let strays = STRAY_MISSES * workload.count("branches_taken").unwrap_or(0.0) as f32;
            let sites = lines as f64 * per_line;
            let shape =
                (Layout::of(workload, Access::Fetch, line_size), Rung::is_crowded(per_line));
            Some(match self.0.get(&shape) {
                _ if lines == 0 => Cell::new(0.0, strays),
                Some(&(fits, _)) if sites <= fits => Cell::new(0.0, strays),
                Some(&(_, full)) if sites >= full => Cell::new(jumps, CAPACITY_TOLERANCE * jumps),
                Some(_) => Cell::between(0.0, jumps / 2.0, jumps, strays),
                None if sites <= TINY_LINES => Cell::new(0.0, strays),
                None => return None,
            })
        };
        (!self.0.is_empty()).then(|| workloads.iter().map(cell).collect())
    }
}

fn per_jump(rung: &Rung, signal: &Signal) -> f32 {
    rung.rate(signal) / rung.jumps_per_line as f32
}

/// Whether an event is quiet in short chains, and counts each jump of long ones just once.
fn is_witness(shapes: &BTreeMap<Shape, Vec<Rung>>, signal: &Signal) -> bool {
    let rates = |is_dense| {
        let rungs = shapes.get(&(Layout::Packed, is_dense)).into_iter().flatten();
        rungs.map(|rung| per_jump(rung, signal))
    };
    let are_decisive = |is_dense, holds: fn(&f32) -> bool| {
        rates(is_dense).filter(holds).nth(DECISIVE_ROWS - 1).is_some()
    };
    are_decisive(true, |rate| (rate - 1.0).abs() <= 1.0 - RISEN)
        && median(rates(false).take(DECISIVE_ROWS)).is_some_and(|rate| rate <= SETTLED)
        && [false, true].iter().all(|&is_dense| !are_decisive(is_dense, |rate| *rate > 2.0 - RISEN))
}

fn ramp(rungs: &[Rung], signal: &Signal) -> (f32, f32) {
    let rate = |rung: &Rung| per_jump(rung, signal);
    let onset = (rungs
        .windows(2)
        .position(|pair| pair.iter().all(|rung| rate(rung) > STRAY_MISSES)))
    .unwrap_or(
        rungs.len() - usize::from(rungs.last().is_some_and(|last| rate(last) > STRAY_MISSES)),
    );
    let fits = rungs[..onset]
        .iter()
        .map(Rung::sites)
        .rfind(|&sites| rungs.get(onset).is_none_or(|missing| sites < missing.sites()));
    let last_hits = rungs.iter().rfind(|rung| rate(rung) < 1.0 - SETTLED).map_or(0.0, Rung::sites);
    let full = rungs.iter().map(Rung::sites).find(|&sites| sites > last_hits);
    (fits.unwrap_or(0.0) as f32, full.unwrap_or(f64::INFINITY) as f32)
}
