//! The run folder, through the crate's public interface.

mod format_1;
mod merge;
mod resume;
mod round_trip;
mod sample;
