//! Generated x86-64 and AArch64 workloads whose counts are known.
//!
//! A [`Target`] gives a [`Catalogue`], and an [`Arena`] runs its entries one at a time.
//!
//! ```
//! use pmuscope_workloads::{Arena, Catalogue, Preset, Target};
//!
//! let target = Target::host(Preset::Tiny, 0);
//! let catalogue = Catalogue::new(&target)?;
//! let mut arena = Arena::new(&target)?;
//! for entry in catalogue.entries().iter().take(3) {
//!     arena.load(entry)?.run(entry.iterations());
//!     println!("{}: {:?} loads", entry.name(), entry.workload().count("loads"));
//! }
//! # Ok::<(), pmuscope_workloads::Error>(())
//! ```
//!
//! The public modules hold the portable description of a workload, which the test bed interprets.

mod arena;
mod catalogue;
mod chain;
pub mod counts;
mod disturbed;
mod error;
mod family;
mod host;
mod interleaving;
pub mod isa;
mod listing;
pub mod program;
pub mod recipe;
mod reordering;
mod scale;
pub mod set_up;
mod stage;
mod target;
mod user;
mod verify;
mod visit;
mod walk;
mod window;

pub use arena::{Arena, Loaded};
pub use catalogue::{Catalogue, Entry};
pub use disturbed::{Disturbed, DisturbedRun};
pub use error::Error;
pub use family::purpose::Purpose;
pub use family::system;
pub use listing::{Listing, Piece};
pub use stage::{Stage, Subject};
pub use target::{Arch, Feature, Preset, Target};
pub use user::{Hook, Statement, UserWorkload};
pub use verify::{Verification, verify};
