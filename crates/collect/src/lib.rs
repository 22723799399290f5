//! Sweeps event IDs over workloads into a run folder.
