//! What each family runs, and what that tells apart.

/// Why a family of workloads exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Purpose {
    /// What its workloads do, to follow "it runs".
    pub runs: &'static str,
    /// What they are for, to follow "it tells".
    pub tells: &'static str,
}

#[rustfmt::skip]
const PURPOSES: &[(&[&str], &str, &str)] = &[
    (&["nop", "add"], "NOPs or additions in a loop", "instructions from the loop's branch"),
    (&["add-chain", "multiply", "divide"], "dependent or independent integer operations", "cycles from instructions"),
    (&["fp-scalar", "fp-128", "fp-256", "fp-512"], "floating-point operations of one kind, width and precision", "instructions from operations and FLOPs"),
    (&["vector-integer", "vector-aes", "move-to-vector", "move-from-vector"], "vector instructions of one class", "that class from other instructions"),
    (&["hit-load", "hit-store", "hit-simd-load", "hit-simd-store", "hit-load-pair", "hit-store-pair", "hit-prefetch"], "accesses of one kind that hit the L1 cache and the TLB", "kinds of access apart, and instructions from micro-operations"),
    (&["split-line", "split-page"], "accesses across the boundary of a line or a page", "line splits from page splits"),
    (&["unaligned"], "unaligned accesses inside a line", "unaligned accesses from line splits"),
    (&["forward", "forward-narrow"], "a load just after a store that covers it, or covers only a part", "store forwarding from its failure"),
    (&["alias-4k"], "a load 4 KiB away from the store before it", "false dependences from real ones"),
    (&["late-store"], "a load just after a store whose address comes late", "memory-order violations from forwarding"),
    (&["atomic-add", "compare-and-swap", "exclusive", "exclusive-load"], "atomic operations that the code alone makes succeed or fail", "each kind and outcome from the others"),
    (&["barrier", "serialize", "full-barrier"], "fences", "each kind of barrier from the others"),
    (&["blend-arithmetic", "blend-stalls", "blend-barriers"], "rare instructions together, in ratios that differ from loop to loop", "a true formula from one that fits three workloads by chance"),
    (&["branch-taken", "branch-not-taken", "jump", "branch-cbz", "branch-tbz"], "branches that always go one way", "conditional, taken and all branches apart"),
    (&["branch-random"], "branches that are taken at random, with a fixed probability", "taken branches from mispredicted ones"),
    (&["branch-predictable"], "the instructions of branch-random, with branches that always go one way", "mispredicts from everything else that branch-random does"),
    (&["indirect-jump", "indirect-call"], "indirect branches to random targets", "indirect branches from their mispredicts"),
    (&["call", "call-no-return"], "calls that return, or that never do", "calls from returns"),
    (&["return-diverted", "call-deep"], "returns that are sent elsewhere, or nested beyond the return stack", "returns from their mispredicts"),
    (&["wrong-path-load", "wrong-path-miss", "wrong-path-branch"], "work behind a slow, mispredicted return, which a fence stops in the twin", "speculative events from retired ones"),
    (&["syscall", "page-fault", "unmap", "protect", "signal", "sleep"], "system calls, in several ratios to their effects", "faults, calls, TLB flushes, signals and context switches apart"),
    (&["load-packed", "load-huge"], "a random chase through neighbouring lines, in which each load gives the next address", "the levels of cache apart, by the footprint at which each begins to miss"),
    (&["store-packed"], "stores to neighbouring lines, in random order", "the levels of cache apart, by the footprint at which each begins to miss"),
    (&["load-flushed", "store-flushed"], "a flush of one line, and then a visit to it", "misses of every cache, whatever its size and policy, from hits"),
    (&["flush-twin"], "a flush of one line, and then a visit to another", "the flush itself from the miss that follows it"),
    (&["load-reordered"], "dependent loads whose order changes from lap to lap", "the levels of cache apart, even where a prefetcher learns a repeated order"),
    (&["load-spread", "store-spread", "fetch-spread"], "a random walk over one line of each 128 bytes", "caches with 128-byte lines, or that fetch lines in pairs, from the others"),
    (&["load-paged", "store-paged", "prefetch-paged", "simd-paged", "atomic-paged"], "a random walk over one line of each page", "misses of the TLBs from those of the caches"),
    (&["update", "load-store-mix"], "loads and stores to the same footprint", "write-backs from store misses"),
    (&["simd-packed", "atomic-packed", "prefetch-packed", "non-temporal-load", "non-temporal-store"], "accesses of one kind over a footprint that may miss", "that kind of access from its misses"),
    (&["load-several", "load-stride"], "several loads to each line, or loads a fixed stride apart", "missing loads from line fills"),
    (&["load-parallel"], "several chases at once", "misses from the cycles spent waiting for them"),
    (&["load-sequential"], "loads in order of address", "demand misses from prefetches"),
    (&["cache-conflict", "tlb-conflict"], "a few lines or pages that share one set", "one structure's misses from all the others'"),
    (&["fetch-packed", "fetch-paged", "fetch-dense"], "shuffled jumps through a footprint of code", "the instruction caches, TLBs and branch-target buffers apart"),
    (&["branch-targets"], "several jumps to a line, in code of a fixed size", "branch-target misses from instruction-cache misses"),
    (&["mixture", "mixture-system"], "a seeded random mixture of the other workloads", "whether a formula holds on code that it was never fitted to"),
];

impl Purpose {
    /// That of a built-in family.
    pub fn of(family: &str) -> Option<Self> {
        let &(_, runs, tells) = PURPOSES.iter().find(|(names, ..)| names.contains(&family))?;
        Some(Self { runs, tells })
    }
}
