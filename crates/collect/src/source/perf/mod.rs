//! Counters that the kernel offers through `perf_event_open`.
