//! What to collect, from the command line and from a `--config` file.

mod arguments;
mod config;
mod flags;
mod gem5;
mod given;
mod settings;
mod valgrind;

pub use arguments::CollectArgs;
pub use flags::Options;
pub(crate) use flags::{Preset, SourceKind};
