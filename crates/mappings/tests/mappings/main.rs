//! The crate's tests, as one program so that it is linked once.

mod built_in;
mod comparison;
mod diff;
mod export;
mod fixture;
mod footprints;
mod formats;
mod masks;
mod perf;
mod perf_list;
mod properties;
mod published;
mod spellings;
