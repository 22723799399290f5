pub(crate) use pmuscope_collect::counters::{Args, run};
