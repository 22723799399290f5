use pmuscope_pmu::Kernel;
use pmuscope_workloads::{Stage, Target};

/// A machine other than this one, such as a model.
pub trait Site {
    /// What answers in the place of Linux.
    fn kernel(&self) -> &dyn Kernel;

    /// What its catalogue follows from.
    fn target(&self) -> Target;

    /// Where its workloads run.
    fn stage(&self) -> Box<dyn Stage + '_>;

    /// Whether this program serves a [`Rig`](crate::Rig) of the site as its worker. Otherwise the
    /// site is measured in this process.
    fn has_worker(&self) -> bool {
        false
    }
}
