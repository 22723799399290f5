pub use pmuscope_collect::command::{Args, run};
