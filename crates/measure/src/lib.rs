//! The one measuring engine, generic over what is run.
//!
//! A [`Session`] decides which groups to count: it surveys, packs, screens, audits and retries. It
//! asks a [`Bench`] to run them over a workload, a user's code or a disturbed trial. Wherever that
//! runs, in a worker or a simulated guest, [`Counters`] holds the groups and [`window`] counts.

mod audit;
mod backing;
mod bench;
mod count;
mod counters;
mod echo;
mod error;
mod lineup;
mod opening;
mod packing;
mod placed;
mod planner;
mod repeats;
mod screen;
mod session;
mod table;
mod window;

pub use bench::{Arranged, Arrangement, Bench, Purpose, Reads, Sample, Taken};
pub use count::{Counted, Echoes, Notes};
pub use counters::{Counters, Setup};
pub use echo::find_echoes;
pub use error::Error;
pub use lineup::{Lineup, Order, Runnable, Statuses};
pub use opening::open_group;
pub use repeats::{FEWEST_REPEATS, in_rounds, until_agreed};
pub use screen::Screened;
pub use session::{Session, Settled, Wishes};
pub use table::{Column, tabulate};
pub use window::{Tally, Windows, until_scheduled, window};
