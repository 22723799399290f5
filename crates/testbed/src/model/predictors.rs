//! Guesses where branches go.

use super::Policy;
use super::design::{Design, Table};
use super::sets::Sets;
use crate::trace::Branch;

const COUNTERS: usize = 1 << 14;
const HISTORY_BITS: u32 = 10;
const INDIRECT_TARGETS: usize = 1 << 10;
/// Counters run from minus this to just under it, and say "yes" from zero up.
const STRENGTH: i8 = 4;

pub(super) struct Predictors {
    by_address: Vec<i8>,
    by_history: Vec<i8>,
    prefers_history: Vec<i8>,
    history: u64,
    last_targets: Vec<u64>,
    /// A ring: deep calls overwrite the oldest entries.
    returns: Vec<u64>,
    top: usize,
    btb: Sets,
}

impl Predictors {
    pub(super) fn new(design: &Design) -> Self {
        let Table(entries, ways) = design.btb;
        Self {
            by_address: vec![-1; COUNTERS],
            by_history: vec![-1; COUNTERS],
            prefers_history: vec![-STRENGTH; COUNTERS],
            history: 0,
            last_targets: vec![0; INDIRECT_TARGETS],
            returns: vec![0; design.return_stack],
            top: 0,
            btb: Sets::new(entries, ways, Policy::Lru),
        }
    }

    /// Where the branch at `address`, which ends at `end`, is expected to go. It then learns the truth.
    #[inline]
    pub(super) fn predict(
        &mut self,
        kind: Branch,
        address: u64,
        end: u64,
        target: u64,
        is_taken: bool,
    ) -> u64 {
        if matches!(kind, Branch::Call | Branch::IndirectCall) {
            self.top = (self.top + 1) % self.returns.len();
            self.returns[self.top] = end;
        }
        match kind {
            Branch::Conditional if !self.direction(address, is_taken) => end,
            Branch::Conditional | Branch::Jump | Branch::Call => target,
            Branch::IndirectJump | Branch::IndirectCall => {
                std::mem::replace(&mut self.last_targets[mix(address) % INDIRECT_TARGETS], target)
            }
            Branch::Return => {
                let below = (self.top + self.returns.len() - 1) % self.returns.len();
                self.returns[std::mem::replace(&mut self.top, below)]
            }
        }
    }

    /// Whether the fetch unit knew of a taken branch before decoding it.
    #[inline]
    pub(super) fn knows(&mut self, address: u64) -> bool {
        self.btb.look_up(mix(address) as u64)
    }

    #[inline]
    fn direction(&mut self, address: u64, is_taken: bool) -> bool {
        let own = mix(address) % COUNTERS;
        let shared = own ^ (self.history as usize % (1 << HISTORY_BITS));
        let (plain, historic) = (self.by_address[own] >= 0, self.by_history[shared] >= 0);
        let guess = if self.prefers_history[own] >= 0 { historic } else { plain };
        if plain != historic {
            nudge(&mut self.prefers_history[own], historic == is_taken);
        }
        nudge(&mut self.by_address[own], is_taken);
        nudge(&mut self.by_history[shared], is_taken);
        self.history = self.history << 1 | u64::from(is_taken);
        guess
    }
}

#[inline]
fn nudge(counter: &mut i8, up: bool) {
    *counter = (*counter + if up { 1 } else { -1 }).clamp(-STRENGTH, STRENGTH - 1);
}

/// Thirty bits that spread branches over a table however they are aligned.
#[inline]
fn mix(address: u64) -> usize {
    let mixed = address.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 34) as usize
}
