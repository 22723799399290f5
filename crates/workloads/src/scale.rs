//! Where the knees may be, and so which footprints are worth measuring.
//!
//! Stated capacities are only hints. Each becomes a range, and footprints are placed around it.

use std::collections::BTreeSet;

use pmuscope_dataset::Structure::{self, Dtlb, Itlb, L1d, L1i, L2, L3, Stlb};

use crate::target::USUAL_MEMORY;
use crate::walk::{Layout, Walk};
use crate::{Arch, Preset, Target, isa};

/// The range in which one capacity may lie, in lines or in pages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Knee {
    pub low: u64,
    pub high: u64,
}

impl Knee {
    /// Whether `size` lies in the range, or within two ladder steps below it or three above.
    fn is_near(self, size: u64) -> bool {
        (self.low * 2 / 3..=self.high * 7 / 4).contains(&size)
    }
}

/// The caches and TLBs on the path of data or of code, nearest first, and the ladders that span them.
#[derive(Clone, Debug)]
pub(crate) struct Hierarchy {
    pub caches: Vec<Knee>,
    pub tlbs: [Knee; 2],
    /// The longest packed footprint, in lines.
    pub most_lines: u64,
    /// The lines of the last cache, if it is as large as it is stated to be.
    pub outermost: u64,
    /// The longest footprint of the few workloads that outgrow [`Self::outermost`], in lines.
    pub reach: u64,
    /// The longest footprint of one line to a page.
    pub most_pages: u64,
    pub staggered: Layout,
    /// Whether the first-level TLB may have as few as ten entries.
    may_have_small_tlb: bool,
}

/// The most that one footprint may span: offsets are 32-bit immediates.
pub(crate) const LONGEST_SPAN: u64 = 1 << 30;

/// The most lines of any footprint: their numbers are 32-bit immediates too.
const MOST_LINES: u64 = 1 << 28;

/// Three footprints, from two to four times a capacity.
pub(crate) fn well_beyond(capacity: u64) -> impl Iterator<Item = u64> {
    steps(2 * capacity, u64::MAX).take(3)
}

impl Hierarchy {
    pub(crate) fn data(target: &Target) -> Self {
        let memory = target.memory_limit.min(USUAL_MEMORY) / 2;
        let mut data = Self::new(target, L1d, Dtlb, memory, LONGEST_SPAN);
        if let (Preset::Hardware, Some(bytes)) = (target.preset, target.reported.get(&L3)) {
            data.outermost = data.outermost.max(bytes / target.line_size);
            let allowed = MOST_LINES.min(target.memory_limit / target.line_size);
            let wanted = well_beyond(data.outermost).last().unwrap_or(0);
            data.reach = data.reach.max(wanted.min(allowed));
        }
        data
    }

    pub(crate) fn code(target: &Target) -> Self {
        let span = LONGEST_SPAN.min(isa::jump_range(target.arch) - target.page_size);
        let mut code =
            Self::new(target, L1i, Itlb, target.memory_limit.min(USUAL_MEMORY) / 4, span);
        // Generating and first running code costs far more than touching data.
        let enough = |knee: Knee| steps(knee.high + 1, u64::MAX).nth(2).unwrap_or(knee.high);
        code.most_pages = code.most_pages.min(enough(code.tlbs[1]).max(code.tlbs[1].high * 7 / 4));
        if target.preset == Preset::Valgrind {
            code.most_lines = code.most_lines.min(enough(code.last_cache()));
        }
        code
    }

    fn new(target: &Target, cache: Structure, tlb: Structure, memory: u64, span: u64) -> Self {
        let has_l3 = target.reported.contains_key(&L3);
        let levels = [cache, L2].into_iter().chain(has_l3.then_some(L3));
        let caches: Vec<_> = levels.map(|level| knee(target, level)).collect();
        let tlbs = [tlb, Stlb].map(|level| knee(target, level));
        // Zen maps neighbouring pages with one TLB entry. AArch64 jumps are too short for gaps.
        let has_gaps =
            target.preset == Preset::Hardware && (tlb == Dtlb || target.arch == Arch::X86_64);
        let gap = if has_gaps { 3 } else { 1 };
        let beyond = |knees: &[Knee], times: u64| {
            let high = knees.iter().map(|knee| knee.high).max().unwrap_or(0);
            if target.preset == Preset::Valgrind { high * 8 / 3 } else { high * times }
        };
        let page_times = if target.preset == Preset::Hardware { 3 } else { 4 };
        let most_lines = beyond(&caches, 4).min(memory.min(span) / target.line_size);
        let is_unknown = target.preset != Preset::Valgrind && !target.reported.contains_key(&tlb);
        Self {
            most_lines,
            outermost: caches[caches.len() - 1].high,
            reach: most_lines,
            may_have_small_tlb: is_unknown || tlbs[0].low < 16,
            most_pages: beyond(&tlbs, page_times).min(memory.min(span / gap) / target.page_size),
            staggered: Layout::Staggered(gap),
            caches,
            tlbs,
        }
    }

    pub(crate) fn last_cache(&self) -> Knee {
        self.caches[self.caches.len() - 1]
    }

    /// Whether a footprint is beyond what one core usually gets of a cache that is stated to be larger.
    pub(crate) fn is_vast(&self, lines: u64) -> bool {
        lines.min(self.outermost) > self.last_cache().high
    }

    /// The shortest footprint of any ladder.
    pub(crate) fn fewest(&self) -> u64 {
        (self.tlbs[0].low.min(self.caches[0].low) / 2).clamp(4, 8)
    }

    /// Four steps an octave near any of `knees`, two between them, and one far below them all.
    pub(crate) fn ladder(&self, knees: &[Knee], most: u64) -> Vec<u64> {
        let is_wanted = |&size: &u64| {
            knees.iter().any(|knee| knee.is_near(size))
                || size.is_power_of_two()
                || size > knees[0].high && is_coarse(size)
        };
        steps(self.fewest(), most).filter(is_wanted).collect()
    }

    /// The footprints of one line to a page.
    pub(crate) fn page_ladder(&self) -> Vec<u64> {
        let small = steps(4, self.tlbs[0].low.min(self.most_pages).min(20));
        let small = small.filter(|_| self.may_have_small_tlb);
        let pages: BTreeSet<_> = small.chain(self.ladder(&self.tlbs, self.most_pages)).collect();
        pages.into_iter().collect()
    }

    /// Three footprints for each cache, and for memory, that should be served by just that level.
    pub(crate) fn plateaus(&self) -> Vec<Vec<u64>> {
        let mut plateaus: Vec<Vec<u64>> = Vec::new();
        for level in 0..=self.caches.len() {
            let inner = level.checked_sub(1).map(|inner| self.caches[inner].high);
            let outer = self.caches.get(level).map_or(u64::MAX, |knee| knee.low);
            let wanted = match inner {
                None => outer / 4,
                // Where there is no room for a margin of two on both sides, share what there is.
                Some(inner) => (2 * inner).min(inner.saturating_mul(outer).isqrt() * 4 / 5),
            };
            let after = plateaus.iter().flatten().max().map_or(4, |last| last + 1);
            let room: Vec<_> = steps(after, self.most_lines).collect();
            let start =
                room.partition_point(|&size| size < wanted).min(room.len().saturating_sub(3));
            plateaus.push(room.into_iter().skip(start).take(3).collect());
        }
        plateaus.retain(|plateau| !plateau.is_empty());
        plateaus
    }

    /// How many caches and how many TLBs a walk is sure to outgrow.
    pub(crate) fn outgrown(&self, walk: &Walk) -> (usize, usize) {
        let count = |knees: &[Knee], size| knees.iter().filter(|knee| size > knee.high).count();
        (count(&self.caches, walk.lines), count(&self.tlbs, walk.pages()))
    }
}

/// The numbers {4, 5, 6, 7}·2^k from `least` to `most`.
pub(crate) fn steps(least: u64, most: u64) -> impl Iterator<Item = u64> {
    (0..56)
        .flat_map(|octave| (4..8).map(move |step| step << octave))
        .skip_while(move |&size| size < least)
        .take_while(move |&size| size <= most)
}

/// Whether a step is one of the two in each octave that every ladder has.
pub(crate) fn is_coarse(size: u64) -> bool {
    size >> size.trailing_zeros() <= 3
}

fn knee(target: &Target, structure: Structure) -> Knee {
    const KIB: u64 = 1 << 10;
    // What is assumed when nothing is stated: any real core, Valgrind's defaults, or a toy.
    let (real, valgrind, tiny) = match structure {
        L1d => ((32 * KIB, 128 * KIB), 32 * KIB, 16 * KIB),
        L1i => ((32 * KIB, 192 * KIB), 32 * KIB, 8 * KIB),
        Dtlb => ((32, 160), 64, 16),
        Itlb => ((32, 256), 64, 24),
        Stlb => ((1024, 4096), 1536, 96),
        _ => ((512 * KIB, 16384 * KIB), 1024 * KIB, 128 * KIB),
    };
    let (low, high) = match (target.preset, target.reported.get(&structure).copied()) {
        (Preset::Hardware, None) => real,
        // A virtual machine may report a whole socket's L3, of which one core can use a part.
        (Preset::Hardware, Some(bytes)) if structure == L3 => {
            ((bytes / 4).min(16384 * KIB), bytes.min(65536 * KIB))
        }
        (Preset::Hardware, Some(stated)) => (stated, stated),
        (Preset::Valgrind, stated) => {
            let stated = stated.unwrap_or(valgrind);
            (stated / 2, stated * 3 / 2)
        }
        (Preset::Tiny, stated) => (stated.unwrap_or(tiny), stated.unwrap_or(tiny)),
    };
    let unit = if structure.is_cache() { target.line_size } else { 1 };
    Knee { low: (low / unit).max(4), high: (high / unit).max(4) }
}
