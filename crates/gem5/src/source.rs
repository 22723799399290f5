//! The simulated machine as a source of a campaign.

use std::rc::Rc;
use std::time::Duration;

use pmuscope_campaign::{ChosenWorkloads, Error, Plan, Progress, Recording, Source};
use pmuscope_dataset::Encoding;

use crate::installation::Installation;
use crate::plan;
use crate::process::Patience;
use crate::protocol::Setup;
use crate::simulator::Simulator;
use crate::sweep::Sweep;
use crate::{Machine, Settings};

/// Far more than the largest workload takes on the slowest model.
const WORKLOAD_TIMEOUT: Duration = Duration::from_secs(10 * 60);

pub struct Gem5 {
    installation: Rc<Installation>,
    settings: Settings,
    workloads: ChosenWorkloads,
    /// The guest and its events, once planning has started it.
    running: Option<(Simulator, Vec<Encoding>)>,
}

impl Gem5 {
    pub fn open(machine: Machine, settings: Settings) -> Result<Self, Error> {
        let workloads = ChosenWorkloads::new(&settings.workloads, plan::target(&machine))?;
        let installation = Rc::new(Installation::new(machine)?);
        Ok(Self { installation, settings, workloads, running: None })
    }
}

impl Source for Gem5 {
    /// The guest's events are known only once it runs.
    fn sketch(&self) -> Option<String> {
        let is_booted = self.installation.is_booted();
        let boot = if is_booted { "restored from its checkpoint" } else { "booted first" };
        let (count, machine) =
            (self.workloads.entries.len(), self.installation.machine.describe(&self.workloads));
        Some(format!("gem5: {count} workloads\n  {machine}\n  Linux will be {boot}"))
    }

    fn plans(&mut self, progress: &Progress) -> Result<Vec<Plan>, Error> {
        let Self { installation, settings, workloads, .. } = &*self;
        installation.boot(progress)?;
        progress.note("gem5: restoring the booted machine");
        let include_kernel = settings.events.include_kernel;
        let setup = Setup { target: workloads.target.clone(), include_kernel };
        let limit = settings.effort.workload_timeout.unwrap_or(WORKLOAD_TIMEOUT);
        let patience = Patience { limit, flag: "--workload-timeout" };
        let simulator = Simulator::start(installation.clone(), setup, patience)?;
        let (events, plans) =
            plan::plans(&installation.machine, &settings.events, workloads, &simulator)?;
        self.running = Some((simulator, events));
        Ok(plans)
    }

    fn measure(&mut self, recordings: &mut [Recording], progress: &Progress) -> Result<(), Error> {
        let (simulator, events) = self.running.take().expect("planning comes first");
        let (perf, others) = recordings.split_first_mut().expect("the PMU has a plan");
        let Self { settings, workloads, .. } = self;
        let statistics = others.first_mut().filter(|recording| !recording.is_finished());
        Sweep { settings, progress, simulator, workloads, perf, statistics }.run(&events)
    }
}
