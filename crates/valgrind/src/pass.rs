//! The two ways in which callgrind is run.

use std::ffi::OsString;

use pmuscope_dataset::{EventId, Structure};
use pmuscope_workloads::Target;

use super::geometry;

const EVERY_PASS: [&str; 13] =
    ["Ir", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw", "Bc", "Bcm", "Bi", "Bim"];
/// Write-backs, by the kind of access that caused them, and locked operations.
const CACHE_PASS_ONLY: [&str; 4] = ["ILdmr", "DLdmr", "DLdmw", "Ge"];

const ARGUMENTS: [&str; 12] = [
    "--tool=callgrind",
    // Options in VALGRIND_OPTS or a .valgrindrc could change the counts, or turn counting off.
    "--command-line-only=yes",
    "--quiet",
    "--cache-sim=yes",
    "--branch-sim=yes",
    "--instr-atstart=no",
    // The optimiser would drop a load whose result is overwritten.
    "--vex-iropt-level=0",
    "--combine-dumps=no",
    "--dump-line=no",
    "--demangle=no",
    "--read-inline-info=no",
    // The debugger's pipes would be left behind by a worker that is killed.
    "--vgdb=no",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Cache,
    /// A cache whose lines are pages behaves like a TLB.
    Tlb,
}

impl Pass {
    pub const ALL: [Self; 2] = [Self::Cache, Self::Tlb];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cache => "cache",
            Self::Tlb => "tlb",
        }
    }

    /// Callgrind's own names for what this pass counts.
    pub fn counters(self) -> impl Iterator<Item = &'static str> {
        EVERY_PASS
            .into_iter()
            .chain(CACHE_PASS_ONLY.into_iter().filter(move |_| self == Self::Cache))
    }

    pub fn event(self, counter: &str) -> EventId {
        EventId::new(&format!("{}.{counter}", self.name()))
    }

    /// Valgrind's arguments, for the capacities that `target` reports.
    pub fn arguments(self, target: &Target) -> Vec<OsString> {
        use Structure::{Dtlb, Itlb, L1d, L1i, L2, Stlb};
        let (structures, line, extra) = match self {
            Self::Cache => {
                ([L1i, L1d, L2], target.line_size, &["--simulate-wb=yes", "--collect-bus=yes"][..])
            }
            Self::Tlb => ([Itlb, Dtlb, Stlb], target.page_size, &[][..]),
        };
        let sizes = ["I1", "D1", "LL"].into_iter().zip(structures).map(|(flag, structure)| {
            let shape = geometry::describe(structure, target.reported[&structure], line);
            format!("--{flag}={shape}").into()
        });
        ARGUMENTS.iter().chain(extra).map(OsString::from).chain(sizes).collect()
    }
}
