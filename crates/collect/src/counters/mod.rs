//! The `counters` command.
