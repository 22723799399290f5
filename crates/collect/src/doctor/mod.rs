//! The `doctor` command.
