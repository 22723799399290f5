//! A user's shared object, which exports `setup()` and `run(n)`. It is only ever loaded in a worker.
//!
//! A contrast counts two [`Plugin`]s. A sweep has its `--workload` files [`inspect`]ed, and then
//! runs them like any other workload.

mod inspection;
mod object;
mod worker;

pub use inspection::{Inspected, inspect};
pub use object::{Loaded, Plugin};
pub use worker::PluginWorker;
