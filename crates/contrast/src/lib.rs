//! Counts every event over two pieces of the user's own code.

mod command;
mod contrast;
mod count;
mod perf;
mod simulated;
mod subject;

pub use contrast::{Contrast, Settings};
pub use count::{Counted, Counters};
pub use subject::Request;
