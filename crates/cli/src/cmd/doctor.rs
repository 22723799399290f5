pub use pmuscope_collect::doctor::{Args, run};
