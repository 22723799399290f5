pub use pmuscope_collect::counters::{Args, run};
