//! A workload's machine code, for people to read.

use crate::program::Program;
use crate::program::op::Op;
use crate::{Entry, isa};

/// Code that is assembled in one go. Its branches are relative to its own start.
#[derive(Clone, Debug)]
pub struct Listing {
    /// What it is, as a heading.
    pub title: String,
    /// In order of address, without padding and without the function's entry and exit.
    pub pieces: Vec<Piece>,
}

/// One instruction, or a few that always run together.
#[derive(Clone, Debug)]
pub struct Piece {
    /// From the start of its listing.
    pub offset: usize,
    /// The machine code.
    pub bytes: Vec<u8>,
    /// How often it retires in one pass through the listing.
    pub rate: f64,
    /// Whether it is the jump to the next line of a ring, whose target differs from line to line.
    pub jumps_on: bool,
}

impl Entry {
    /// The code that a window runs, assembled as it is for a measurement.
    pub fn listings(&self) -> Vec<Listing> {
        let mut listings = Vec::new();
        if let Some(program) = &self.recipe.program {
            // The function's first jump only skips the padding before the loop.
            let start = program.steps().position(|step| matches!(step.op, Op::Label(_)));
            listings.push(self.listing("The loop".to_owned(), program, start.unwrap_or(0)));
        }
        if let Some(chain) = &self.recipe.chain {
            let (lines, stride) = (chain.walk.lines, chain.lines_per_iteration);
            if stride > 1 {
                let title = format!("Each line of a shuffled ring of {lines}");
                listings.push(self.listing(title, &chain.program(false), 0));
            }
            let title = format!("One line in {stride} of the ring, which counts an iteration");
            listings.push(self.listing(title, &chain.program(true), 0));
        }
        listings
    }

    /// The registers that keep one role in every workload, each with what it holds.
    pub fn registers(&self) -> [(String, &'static str); 3] {
        let [data, hot, count] = isa::role_registers(self.target.arch);
        [
            (data, "the footprint"),
            (hot, "a few lines that always hit"),
            (count, "the iterations left"),
        ]
    }

    fn listing(&self, title: String, program: &Program, first_step: usize) -> Listing {
        let assembled = isa::assemble(self.target.arch, program);
        let steps = program.steps().zip(assembled.spans).skip(first_step);
        let pieces = steps
            .filter(|(step, span)| !span.is_empty() && !matches!(step.op, Op::Leave | Op::Align(_)))
            .map(|(step, span)| Piece {
                offset: span.start,
                bytes: assembled.bytes[span].to_vec(),
                rate: step.rate,
                jumps_on: matches!(step.op, Op::JumpOut),
            });
        Listing { title, pieces: pieces.collect() }
    }
}
