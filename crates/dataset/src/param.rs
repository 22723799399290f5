//! The workload parameters that mean something to the analysis and the report.
//!
//! In `workloads.csv` each is a column with the prefix `param_`. All are optional.

/// The part that a workload plays in the analysis.
pub const ROLE: &str = "role";
/// The workload is only predicted, never fitted.
pub const ROLE_CONFIRMATION: &str = "confirmation";
/// The workload is a user's own code, of which only what it states is known.
pub const ROLE_USER: &str = "user";

/// Loads that step to another line of the data footprint. If none of the four `DATA_*` parameters
/// is given, every load and store is taken to do so. Other loads and stores hit the L1 cache and TLB.
pub const DATA_LOADS: &str = "data_loads";
/// Stores that step to another line of the data footprint.
pub const DATA_STORES: &str = "data_stores";
/// Those of [`DATA_LOADS`] whose line is then written to, so that it is evicted dirty.
pub const DATA_UPDATES: &str = "data_updates";
/// Software prefetches that step to another line of the data footprint.
pub const DATA_PREFETCHES: &str = "data_prefetches";
/// Jumps to another line of the code footprint. Without it, every taken branch is one.
pub const CODE_FETCHES: &str = "code_fetches";

/// The order in which the data footprint is visited. Only [`PATTERN_RANDOM`], the default, defeats
/// prefetchers; with any other value, misses are unknown once the footprint outgrows the L1 cache.
pub const PATTERN: &str = "pattern";
/// An order that no prefetcher can follow.
pub const PATTERN_RANDOM: &str = "random";
/// In order of address.
pub const PATTERN_SEQUENTIAL: &str = "sequential";
/// Few lines that share a cache set: cache misses are unknown, TLB misses follow the footprint.
pub const PATTERN_CACHE_CONFLICT: &str = "cache_conflict";
/// Few pages that share a TLB set: TLB misses are unknown, cache misses follow the footprint.
pub const PATTERN_TLB_CONFLICT: &str = "tlb_conflict";
/// Accesses that may bypass the caches: cache misses are unknown at any footprint.
pub const PATTERN_NON_TEMPORAL: &str = "non_temporal";
/// Each line is flushed before it is visited, so every visit misses every cache.
pub const PATTERN_FLUSHED: &str = "flushed";

/// Whether a random walk repeats its order, which is the default, or is [`ORDER_CHANGING`].
pub const ORDER: &str = "order";
/// A line's successor changes from lap to lap, so a temporal prefetcher cannot learn it. Each line
/// still comes round again after about one lap.
pub const ORDER_CHANGING: &str = "changing";

/// The distinct taken branches that the code footprint holds.
pub const BRANCH_SITES: &str = "branch_sites";
/// Taken branches in each line of the code footprint. The default is 1.
pub const JUMPS_PER_LINE: &str = "jumps_per_line";

/// Independent loads made to each line that is visited; [`DATA_LOADS`] counts one for each visit.
pub const LOADS_PER_LINE: &str = "loads_per_line";
/// Chases that run side by side, so that their misses overlap. The default is 1.
pub const CHAINS: &str = "chains";
/// Bytes between neighbouring elements of the data footprint.
pub const STRIDE: &str = "stride";
/// The probability that a random branch is taken.
pub const PROBABILITY: &str = "probability";
/// The number of targets of an indirect branch.
pub const TARGETS: &str = "targets";
/// One-cycle operations that each wait for the one before, in a workload that nothing else slows
/// down. It takes that many core cycles, which tells them from other events that follow time.
pub const DEPENDENT_OPS: &str = "dependent_ops";

/// The parameters that are read as numbers of things, so that any other text in them is a mistake.
pub const COUNTS: [&str; 10] = [
    DATA_LOADS,
    DATA_STORES,
    DATA_UPDATES,
    DATA_PREFETCHES,
    CODE_FETCHES,
    BRANCH_SITES,
    JUMPS_PER_LINE,
    LOADS_PER_LINE,
    CHAINS,
    DEPENDENT_OPS,
];
