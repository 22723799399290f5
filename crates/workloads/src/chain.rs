//! A ring of jumps through a code footprint, one block to a line, in the order of a [`Walk`].
//!
//! A lap can be far longer than a window, so every few blocks there is a checkpoint: it counts an
//! iteration, and notes where the next window is to go on.

use crate::counts::{Counts, Kind};
use crate::isa::{self, Assembled};
use crate::program::Program;
use crate::program::op::{Condition, Op, Reg, V1};
use crate::walk::Walk;
use crate::{Arch, Target};

/// Holds the address at which the ring goes on.
pub(crate) const RESUME: Reg = V1;

/// The bytes from one jump to the next within a line.
const JUMP_SPACING: u64 = 8;
/// The room that a checkpoint needs on either architecture.
const CHECKPOINT_BYTES: u64 = 24;

#[derive(Clone, Copy, Debug)]
pub struct Chain {
    pub walk: Walk,
    pub jumps_per_line: u64,
    /// The lines of one iteration, which divides the lap.
    pub lines_per_iteration: u64,
    line_size: u64,
}

impl Chain {
    pub(crate) fn new(target: &Target, walk: Walk, jumps_per_line: u64) -> Self {
        let room = (target.line_size - CHECKPOINT_BYTES) / JUMP_SPACING + 1;
        Self {
            walk,
            jumps_per_line: jumps_per_line.min(room),
            lines_per_iteration: (1..=16).rfind(|&n| walk.lines.is_multiple_of(n)).unwrap_or(1),
            line_size: target.line_size,
        }
    }

    /// The function that runs the ring.
    pub(crate) fn driver() -> Program {
        Program::function(|p| p.push(Op::CallTo(RESUME)))
    }

    pub(crate) fn counts(&self, arch: Arch) -> Counts {
        let mut counts = self.block(arch, false).counts.times(self.lines_per_iteration - 1);
        counts += &self.block(arch, true).counts;
        counts
    }

    /// Writes the ring into `memory`, and returns the offset at which it goes on after `steps`
    /// lines, a whole number of iterations.
    pub(crate) fn write(&self, arch: Arch, memory: &mut [u8], steps: u64) -> u64 {
        let blocks = [false, true].map(|is_checkpoint| self.block(arch, is_checkpoint));
        let jumps = blocks.each_ref().map(|block| block.jump_out.expect("every block jumps on"));
        // The state's low bits and the region together tell a step's place in its iteration.
        let low_bits = (1 << self.lines_per_iteration.trailing_zeros()) - 1;
        let regions = self.lines_per_iteration / (low_bits + 1);
        self.walk.for_each_link(1, |link| {
            let is_last = link.state & low_bits == 0 && (link.region + 1).is_multiple_of(regions);
            let (block, jump) = (&blocks[usize::from(is_last)].bytes, jumps[usize::from(is_last)]);
            let line = &mut memory[link.from as usize..][..block.len()];
            line.copy_from_slice(block);
            isa::aim_jump(arch, &mut line[jump..], link.to as i64 - link.from as i64 - jump as i64);
        });
        self.walk.offset(steps + self.walk.lines - 1) + jumps[1] as u64
    }

    fn block(&self, arch: Arch, is_checkpoint: bool) -> Assembled {
        let block = isa::assemble(arch, &self.program(is_checkpoint));
        assert_eq!(block.bytes.len() as u64, self.line_size, "a block fills one line");
        block
    }

    pub fn program(&self, is_checkpoint: bool) -> Program {
        Program::fragment(|p| {
            p.repeat(self.jumps_per_line - 1, |p, _| {
                let next = p.label();
                p.extend([Op::Jump(next), Op::Align(JUMP_SPACING as usize), Op::Label(next)]);
            });
            let (resume, exit) = (p.label(), p.label());
            if is_checkpoint {
                // Not taken, so that it is predicted even when the predictor has forgotten it.
                p.extend([Op::AddressOf(RESUME, resume), Op::CountDown]);
                p.push(Op::Branch(Condition::Equal, exit, 0.0));
            }
            p.extend([Op::Label(resume), Op::JumpOut, Op::Declare(Kind::CodeFetches, 1.0)]);
            if is_checkpoint {
                p.at_rate(0.0, |p| p.extend([Op::Label(exit), Op::Return]));
            }
            p.push(Op::Align(self.line_size as usize));
        })
    }
}
