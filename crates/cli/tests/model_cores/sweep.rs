//! Sweeps a model core as `pmuscope run` sweeps a real one.

use std::path::Path;

use pmuscope_collect::{Error, Options, Site, collect_at};
use pmuscope_pmu::Kernel;
use pmuscope_testbed::{Core, StandIn};
use pmuscope_workloads::{Stage, Target};

/// IDs that no core's model counts, for screening to weed out.
pub(crate) const SILENT: [u64; 3] = [0xf0, 0xf1, 0xf2];

pub(crate) struct Modelled {
    pub kernel: StandIn,
    pub target: Target,
}

impl Site for Modelled {
    fn kernel(&self) -> &dyn Kernel {
        &self.kernel
    }

    fn target(&self) -> Target {
        self.target.clone()
    }

    fn stage(&self) -> Box<dyn Stage + '_> {
        Box::new(&self.kernel)
    }
}

/// Writes a run folder with every event of `core`. The seed chooses the walks and the noise.
pub(crate) fn sweep(core: &Core, seed: u64, out: &Path) -> Result<(), Error> {
    let configs = core.events.iter().map(|event| event.config).chain(SILENT);
    let flags =
        configs.map(|config| format!("--events={config:#x}")).chain([format!("--seed={seed}")]);
    sweep_with(core, core.boot(seed), flags.collect(), out)
}

pub(crate) fn sweep_with(
    core: &Core,
    kernel: StandIn,
    mut flags: Vec<String>,
    out: &Path,
) -> Result<(), Error> {
    flags.push(format!("--out={}", out.display()));
    collect_at(&Modelled { kernel, target: core.target() }, &Options::from_arguments(flags)?)
}
