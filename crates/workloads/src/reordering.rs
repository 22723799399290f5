//! An order over a footprint that changes from lap to lap.
//!
//! A temporal prefetcher remembers which line followed which, and so learns any order that repeats.
//! Here a lap is sixteen parts. Each part always holds the same lines, scattered over the whole
//! footprint, but steps through them by a stride that is new in every lap. So a line's successor
//! changes, and yet at least 15/16 of the other lines come between two visits to it.

use crate::counts::Kind;
use crate::program::Program;
use crate::program::op::{Alu, DATA, DRAWS, LEFT, Op, Reg, T0, T1, V0, V1, WALK};
use crate::visit::Visit;
use crate::walk::Walk;

/// The steps that each region has had so far. Its bits are the lap, the part and the place in it.
const POSITION: Reg = DRAWS;
/// The first line of this part, before lines are scattered.
const PART: Reg = V0;
/// What each step adds to [`WALK`] in this lap. It is odd, so no line is left out.
const STRIDE: Reg = V1;
/// Zero, once the last load has arrived.
const LOADED: Reg = LEFT;

const PARTS: u64 = 16;
/// With fewer lines of a region in each part, there would be only one stride.
const SMALLEST_PART: u64 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Reordering {
    pub walk: Walk,
}

impl Reordering {
    /// `None` if the footprint is too small to have more than one order.
    pub(crate) fn new(walk: Walk) -> Option<Self> {
        Some(Self { walk }).filter(|order| order.part() >= SMALLEST_PART)
    }

    /// The steps of one iteration. A part is a whole number of iterations.
    pub(crate) fn steps(&self) -> u64 {
        SMALLEST_PART.next_multiple_of(self.walk.regions())
    }

    /// Writes an iteration of visits that do not wait for each other.
    pub(crate) fn write_visits(&self, p: &mut Program, visit: Visit) {
        self.write_iteration(p, |p| {
            p.alu(Alu::Add, T0, DATA);
            visit.write(p);
        });
    }

    /// Writes an iteration of loads, each of which needs the one before, whatever the memory holds.
    pub(crate) fn write_chase(&self, p: &mut Program) {
        self.write_iteration(p, |p| {
            p.alu(Alu::Add, LOADED, T0);
            p.extend([Op::Chase(LOADED), Op::ShiftRight(LOADED, LOADED, 32)]);
            p.declare(Kind::DataLoads, 1.0);
        });
    }

    /// Moves fresh `registers` on by at least `lines`, and returns how many iterations that is.
    pub(crate) fn skip(&self, lines: u64, registers: &mut [u64]) -> u64 {
        // Each whole part brings the bits of `WALK` that matter back to zero.
        let position = lines.div_ceil(self.walk.regions()).next_multiple_of(self.part());
        registers[POSITION.0] = position;
        position * self.walk.regions() / self.steps()
    }

    /// Calls `visit` once for each step, with the line's offset in [`T0`].
    fn write_iteration(&self, p: &mut Program, visit: impl Fn(&mut Program)) {
        let (walk, within) = (&self.walk, self.part() - 1);
        p.push(Op::Alu(Alu::And, PART, POSITION, (walk.mask() - within).into()));
        p.push(Op::ShiftRight(STRIDE, POSITION, walk.bits() - 1));
        p.alu(Alu::Or, STRIDE, 1);
        p.alu(Alu::Multiply, STRIDE, walk.multiplier());
        p.alu(Alu::Add, POSITION, self.steps() / walk.regions());
        p.repeat(self.steps(), |p, step| {
            p.alu(Alu::Add, WALK, STRIDE);
            p.push(Op::Alu(Alu::And, T0, WALK, within.into()));
            p.alu(Alu::Add, T0, PART);
            // x·(2x + odd) permutes the lines. A linear map would visit pages too regularly.
            p.push(Op::ShiftLeft(T1, T0, 1));
            p.alu(Alu::Add, T1, walk.multiplier());
            p.alu(Alu::Multiply, T0, T1);
            p.alu(Alu::And, T0, walk.mask());
            p.push(Op::ShiftRight(T1, T0, walk.bits() / 2));
            p.alu(Alu::Xor, T0, T1);
            walk.write_place(p, step % walk.regions());
            visit(p);
        });
    }

    /// The lines of one region in one part.
    fn part(&self) -> u64 {
        (1 << self.walk.bits()) / PARTS
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashMap};

    use super::*;
    use crate::program::op::{Operand, SAVED_REGISTERS};
    use crate::walk::Layout;
    use crate::{Arch, Preset, Target};

    fn order(layout: Layout, lines: u64) -> Reordering {
        Reordering::new(Walk::new(&Target::new(Arch::HOST, Preset::Tiny), layout, lines)).unwrap()
    }

    /// The offsets that the chase loads from, in memory that is full of ones.
    fn offsets(order: Reordering, skipped: u64, count: u64) -> Vec<u64> {
        let program = Program::fragment(|p| order.write_chase(p));
        let (mut r, mut offsets) = ([0_u64; SAVED_REGISTERS], Vec::new());
        order.skip(skipped, &mut r);
        for _ in 0..count / order.steps() {
            for step in program.steps() {
                match step.op {
                    Op::Alu(alu, to, from, operand) => {
                        let a = r[from.0];
                        let b = match operand {
                            Operand::Reg(reg) => r[reg.0],
                            Operand::Imm(value) => value as u64,
                        };
                        r[to.0] = match alu {
                            Alu::Add => a.wrapping_add(b),
                            Alu::Multiply => a.wrapping_mul(b),
                            Alu::And => a & b,
                            Alu::Or => a | b,
                            Alu::Xor => a ^ b,
                            Alu::Sub | Alu::Divide => unreachable!(),
                        };
                    }
                    Op::ShiftLeft(to, from, bits) => r[to.0] = r[from.0] << bits,
                    Op::ShiftRight(to, from, bits) => r[to.0] = r[from.0] >> bits,
                    Op::Chase(reg) => offsets.push(std::mem::replace(&mut r[reg.0], 0xffff_ffff)),
                    ref op => assert!(matches!(op, Op::Declare(..))),
                }
            }
        }
        offsets
    }

    #[test]
    fn every_line_returns_after_about_a_lap_with_another_successor() {
        for layout in [Layout::Strided(64), Layout::Spread] {
            for lines in [64, 192, 448, 640, 4096, 7168] {
                let order = order(layout, lines);
                let all: BTreeSet<_> = (0..lines).map(|step| order.walk.offset(step)).collect();
                let offsets = offsets(order, 0, 5 * lines);
                for lap in offsets.chunks(lines as usize) {
                    assert_eq!(BTreeSet::from_iter(lap.iter().copied()), all, "{lines}");
                }
                let mut last = HashMap::new();
                for (now, pair) in (0_u64..).zip(offsets.windows(2)) {
                    if let Some((then, successor)) = last.insert(pair[0], (now, pair[1])) {
                        assert!((now - then).abs_diff(lines) < lines / PARTS, "{lines}");
                        assert_ne!(successor, pair[1], "{lines}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_chase_goes_on_where_its_warming_stopped() {
        let order = order(Layout::Strided(64), 1536);
        let warmed = order.skip(2000, &mut [0; SAVED_REGISTERS]) * order.steps();
        assert!((2000..2000 + 1536 / PARTS).contains(&warmed));
        assert_eq!(offsets(order, 2000, 3072), offsets(order, 0, warmed + 3072)[warmed as usize..]);
    }

    #[test]
    fn pages_and_strides_come_as_they_would_by_chance() {
        const ENTRIES: usize = 64;
        for lines in [8192, 12288, 16384, 20480, 28672, 65536] {
            let order = order(Layout::Strided(64), lines);
            let offsets = offsets(order, 0, 2 * lines);
            let (mut tlb, mut hits, mut strides) = (Vec::new(), 0.0, HashMap::new());
            for pair in offsets.windows(2) {
                *strides.entry(pair[1].wrapping_sub(pair[0])).or_insert(0) += 1;
                let page = pair[0] / 4096;
                hits += f64::from(tlb.contains(&page));
                tlb.retain(|&held| held != page);
                tlb.insert(0, page);
                tlb.truncate(ENTRIES);
            }
            let chance = ENTRIES as f64 / order.walk.pages() as f64;
            let rate = hits / offsets.len() as f64;
            assert!((rate - chance).abs() < 0.04, "{lines}: {rate} for {chance}");
            assert!(strides.values().all(|&times| times < lines / 50), "{lines}");
        }
    }
}
