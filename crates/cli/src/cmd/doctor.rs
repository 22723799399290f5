pub(crate) use pmuscope_collect::doctor::{Args, run};
