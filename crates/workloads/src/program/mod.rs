//! A workload's loop, written once for every architecture.

mod branching;
pub mod op;

use op::{Access, Alu, Condition, HOT, Label, Op, Operand, Reg};

use crate::counts::Kind;

/// Offsets from [`HOT`]. Loads and stores are kept apart, so that none is forwarded by accident.
pub(crate) mod hot {
    /// The saved registers of each generated function come first.
    pub(crate) const TIMEOUT: i32 = 512;
    pub(crate) const LOADS: i32 = 1024;
    pub(crate) const STORES: i32 = 1536;
    pub(crate) const ATOMICS: i32 = 2048;
    /// Stays zero.
    pub(crate) const ZERO: i32 = 2304;
    pub(crate) const FORWARDED: i32 = 2560;
    /// The boundary between two lines of any size.
    pub(crate) const LINE_END: i32 = 3328;
}

/// An operation, and how often it runs in one iteration.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: Op,
    pub rate: f64,
}

/// Straight-line code, and the functions and jump targets that are set aside from it.
#[derive(Clone, Debug)]
pub struct Program {
    main: Vec<Step>,
    aside: Vec<Step>,
    labels: usize,
    rate: f64,
}

impl Program {
    /// Code that runs from top to bottom, with nothing around it.
    pub fn fragment(write: impl FnOnce(&mut Self)) -> Self {
        let mut program = Self { main: Vec::new(), aside: Vec::new(), labels: 0, rate: 1.0 };
        write(&mut program);
        program
    }

    /// A function whose entry and exit are not counted: the two window lengths cancel them.
    pub(crate) fn function(write: impl FnOnce(&mut Self)) -> Self {
        Self::fragment(|p| {
            p.at_rate(0.0, |p| p.push(Op::Enter));
            write(p);
            p.at_rate(0.0, |p| p.push(Op::Leave));
        })
    }

    /// A function that runs `body` once an iteration.
    pub(crate) fn looping(body: impl FnOnce(&mut Self)) -> Self {
        Self::function(|p| {
            let top = p.label();
            p.at_rate(0.0, |p| p.extend([Op::Jump(top), Op::Align(64), Op::Label(top)]));
            body(p);
            p.extend([Op::CountDown, Op::Branch(Condition::NotEqual, top, 1.0)]);
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.main.iter().chain(&self.aside)
    }

    pub fn labels(&self) -> usize {
        self.labels
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub(crate) fn push(&mut self, op: Op) {
        self.main.push(Step { op, rate: self.rate });
    }

    pub fn extend(&mut self, ops: impl IntoIterator<Item = Op>) {
        ops.into_iter().for_each(|op| self.push(op));
    }

    /// Calls `write` with 0, 1, and so on.
    pub(crate) fn repeat(&mut self, times: u64, mut write: impl FnMut(&mut Self, u64)) {
        (0..times).for_each(|index| write(self, index));
    }

    /// Writes code that runs on a share of the passes through this point.
    pub(crate) fn at_rate(&mut self, share: f64, write: impl FnOnce(&mut Self)) {
        let outer = self.rate;
        self.rate *= share;
        write(self);
        self.rate = outer;
    }

    /// Writes code out of line, aligned so that it starts a fetch block.
    pub(crate) fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Label {
        let start = self.label();
        let outer = std::mem::take(&mut self.main);
        self.extend([Op::Align(16), Op::Label(start)]);
        write(self);
        let written = std::mem::replace(&mut self.main, outer);
        self.aside.extend(written);
        start
    }

    pub(crate) fn declare(&mut self, kind: Kind, count: f64) {
        self.push(Op::Declare(kind, count));
    }

    /// Applies an operation to a register in place.
    pub(crate) fn alu(&mut self, alu: Alu, reg: Reg, operand: impl Into<Operand>) {
        self.push(Op::Alu(alu, reg, reg, operand.into()));
    }

    /// The `index`th of a run of accesses that hit the L1 cache and the TLB.
    pub(crate) fn hit(&mut self, access: Access, index: u64) {
        use Access::*;
        let area = match access {
            Store | StoreByte | StoreVector(_) | StorePair => hot::STORES,
            _ => hot::LOADS,
        };
        // Neighbouring stores go to different lines, or the store buffer would merge them.
        self.push(Op::Memory(access, HOT, area + (index % 8) as i32 * 64));
    }
}
