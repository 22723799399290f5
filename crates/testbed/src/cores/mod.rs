//! The model cores.
//!
//! First-level caches, TLBs and latencies are about those of the real core. Most L2s and
//! branch-target buffers are halved and most last levels cut further, since filling them is what
//! takes a model's time.

mod amd;
mod apple;
mod arm;
mod description;
mod intel;
mod linux;

pub use description::Core;

impl Core {
    /// Every model core.
    pub fn all() -> Vec<Self> {
        vec![
            intel::golden_cove(),
            intel::lion_cove(),
            amd::zen3(),
            apple::firestorm(),
            arm::neoverse_n1(),
            arm::neoverse_v2(),
            arm::cortex_a55(),
            arm::cortex_a72(),
        ]
    }

    /// The core with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|core| core.name == name)
    }
}
