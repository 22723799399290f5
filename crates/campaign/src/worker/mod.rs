//! Workers: this binary, executed again, so that a workload's crash or hang ends only the worker.
//!
//! Parent and worker exchange lines of JSON over the worker's standard input and output.

mod parent;
mod process;
mod serve;
mod service;
mod streams;

pub use parent::Worker;
pub use process::Process;
pub use serve::serve_as;
pub use service::{Failure, Service};
