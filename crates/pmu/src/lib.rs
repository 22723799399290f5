//! Linux perf_event discovery, encoding, group reads and diagnosis.
