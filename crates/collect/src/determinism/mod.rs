//! The pass that finds out which counters are exact.
