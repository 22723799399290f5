//! The ways in which a workload walks its footprint.

use pmuscope_dataset::{Traffic, Workload, param};

pub(crate) fn pattern(workload: &Workload) -> &str {
    workload.param(param::PATTERN).unwrap_or(param::PATTERN_RANDOM)
}

/// Whether a pattern leaves a prefetcher nothing to follow.
pub(crate) fn defeats_prefetchers(pattern: &str) -> bool {
    use param::{PATTERN_CACHE_CONFLICT, PATTERN_FLUSHED, PATTERN_RANDOM, PATTERN_TLB_CONFLICT};
    [PATTERN_RANDOM, PATTERN_CACHE_CONFLICT, PATTERN_TLB_CONFLICT, PATTERN_FLUSHED]
        .contains(&pattern)
}

/// Whether the kernel, or loads that never retire, make misses that no footprint accounts for.
pub(crate) fn is_disturbed(workload: &Workload) -> bool {
    workload.kernel_entries() > 0.0 || workload.count("wrong_path_load_misses").unwrap_or(0.0) > 0.0
}

pub(crate) fn repeats_lines(workload: &Workload) -> bool {
    workload.number(param::LOADS_PER_LINE).unwrap_or(1.0) > 1.0
}

pub(crate) fn walks_with_atomics(workload: &Workload) -> bool {
    let count = |name| workload.count(name).unwrap_or(0.0);
    count("atomics") > 0.0
        && Traffic::of(workload).loads.is_some_and(|visits| visits > count("loads"))
}
