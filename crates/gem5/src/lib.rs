//! A sweep inside a simulated Arm machine.
//!
//! Linux is booted once in the user's gem5 and checkpointed. A run restores it, hands it an AArch64
//! `pmuscope-collect`, and asks that for one workload at a time. The same windows give two
//! datasets: the guest's PMU, through perf, and gem5's own statistics.

mod elf;
mod error;
mod guest;
mod initramfs;
mod installation;
mod kernel;
mod m5op;
mod options;
mod pass;
mod plan;
mod process;
mod protocol;
mod simulator;
mod stats;
mod sweep;

use std::time::{Duration, Instant};

use pmuscope_dataset::{DatasetWriter, RunFolder};

pub(crate) use guest::serve_if_guest;
pub(crate) use options::Gem5Options;

use self::installation::Installation;
use self::plan::Plans;
use self::process::Patience;
use self::protocol::Setup;
use self::simulator::Simulator;
use self::sweep::Sweep;
use crate::campaign::outline;
use crate::catalogue::ChosenWorkloads;
use crate::output::print;
use crate::progress::Progress;
use crate::recording::Recording;
use crate::{Error, Options, Preset};

/// Flags about the host's own PMUs, which would otherwise be silently ignored.
const NOT_FOR_GEM5: [&str; 6] =
    ["pmu", "cpu", "read", "exhaustive", "determinism", "require-hardware"];

/// Far more than the largest workload takes on the slowest model.
const WORKLOAD_TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// Sweeps the machine that the `--gem5*` flags describe, carrying on from any earlier run.
pub(crate) fn collect(
    options: &Options,
    deadline: Option<Instant>,
    progress: &Progress,
) -> Result<(), Error> {
    refuse_other_flags(options)?;
    let workloads = ChosenWorkloads::new(options, plan::target(options))?;
    let installation = Installation::new(&options.gem5)?;
    let Some(out) = options.out.as_deref().filter(|_| !options.dry_run) else {
        // The guest's events are known only once it runs.
        let boot =
            if installation.is_booted() { "restored from its checkpoint" } else { "booted first" };
        let (count, machine) = (workloads.entries.len(), options.gem5.describe());
        print(&format!("gem5: {count} workloads\n  {machine}\n  Linux will be {boot}"));
        return Ok(());
    };
    let folder = RunFolder::create(out)?;

    installation.boot(progress)?;
    progress.note("gem5: restoring the booted machine");
    let setup = Setup { target: workloads.target.clone(), include_kernel: options.include_kernel };
    let limit = options.workload_timeout.unwrap_or(WORKLOAD_TIMEOUT);
    let simulator =
        Simulator::start(&installation, setup, Patience { limit, flag: "--workload-timeout" })?;
    let plans = Plans::new(options, &workloads, &simulator.description, simulator.version())?;
    let stored = DatasetWriter::check_resumable(out, &plans.perf.metadata, &plans.perf.workloads)?;
    progress.note(outline::plan(&plans.perf, stored.as_ref()));

    let open = |plan| {
        let mut recording = Recording::open(&folder, plan, progress)?;
        recording.begin(deadline);
        Ok::<_, Error>(recording)
    };
    let mut sweep = Sweep {
        options,
        progress,
        simulator,
        entries: &workloads.entries,
        perf: open(&plans.perf)?,
        statistics: plans.statistics.as_ref().map(open).transpose()?,
    };
    let outcome = sweep.run(&plans.events);
    progress.finish();
    outcome?;
    for recording in [&sweep.perf].into_iter().chain(&sweep.statistics) {
        print(&outline::result(recording));
    }
    Ok(())
}

fn refuse_other_flags(options: &Options) -> Result<(), Error> {
    if let Some(flag) = NOT_FOR_GEM5.into_iter().find(|flag| options.given.has(flag)) {
        return Err(Error::Usage(format!("--{flag} does not apply to --source gem5")));
    }
    if options.given.has("preset") && options.preset != Preset::Simulator {
        return Err(Error::Usage(
            "--source gem5 runs only the simulator preset; leave --preset out".to_owned(),
        ));
    }
    Ok(())
}
