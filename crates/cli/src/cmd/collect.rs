pub(crate) use pmuscope_collect::command::{Args, run};
