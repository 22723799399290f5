use pmuscope_pmu::Kernel;
use pmuscope_workloads::{Stage, Target};

/// A machine other than this one, such as a model. It is measured in this process, with no worker.
pub trait Site {
    /// What answers in the place of Linux.
    fn kernel(&self) -> &dyn Kernel;

    /// What its catalogue follows from.
    fn target(&self) -> Target;

    /// Where its workloads run.
    fn stage(&self) -> Box<dyn Stage + '_>;
}
