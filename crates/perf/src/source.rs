//! One PMU as a source of a campaign.

use pmuscope_campaign::worker::Worker;
use pmuscope_campaign::{Error, EventChoice, Plan, Progress, Recording, Source};
use pmuscope_measure::Setup;
use pmuscope_pmu::{Host, Kernel, Pmu};

use crate::brief::{Brief, Settings};
use crate::link::Link;
use crate::outlook::{self, Guess};
use crate::pace::Pace;
use crate::sweep::Sweep;
use crate::{Rig, Site, course, determinism, trial};

pub struct PerfSource<'k> {
    brief: Brief<'k>,
    /// `None` for this machine.
    site: Option<&'k dyn Site>,
    pace: Pace,
}

impl<'k> PerfSource<'k> {
    pub fn new(
        site: Option<&'k dyn Site>,
        pmu: Pmu,
        choice: EventChoice,
        settings: Settings,
    ) -> Result<Self, Error> {
        let kernel = site.map_or(&Host as &dyn Kernel, Site::kernel);
        Ok(Self {
            brief: Brief::new(kernel, site.map(Site::target), pmu, choice, settings)?,
            site,
            pace: Pace::default(),
        })
    }

    fn link(&self) -> Result<Box<dyn Link + 'k>, Error> {
        let Brief { kernel, setup, .. } = &self.brief;
        Ok(match self.site.filter(|site| !site.has_worker()) {
            Some(site) => Box::new(Rig::new(*kernel, setup, || Ok(site.stage()))?),
            None => Box::new(Worker::<Rig<'static>>::new(setup)?),
        })
    }
}

impl Source for PerfSource<'_> {
    fn plans(&mut self, _: &Progress) -> Result<Vec<Plan>, Error> {
        // A model's time is its own, and says nothing of a machine's.
        if self.site.is_none_or(Site::has_worker) {
            self.pace = trial::run(&self.brief, &mut *self.link()?)?;
        }
        Ok(vec![plan(&self.brief, self.pace)])
    }

    fn measure(&mut self, recordings: &mut [Recording], progress: &Progress) -> Result<(), Error> {
        course::run(Sweep::new(
            &self.brief,
            &mut *self.link()?,
            &mut recordings[0],
            progress,
            self.pace,
        ))
    }

    fn follow_up(&mut self, recordings: &[Recording], progress: &Progress) -> Result<(), Error> {
        if self.brief.settings.determinism {
            determinism::measure(&self.brief, &recordings[0], progress)?;
        }
        Ok(())
    }
}

pub(crate) fn plan(brief: &Brief, pace: Pace) -> Plan {
    let session = &brief.session;
    let events = brief.stages.first_stage();
    let time = |guess| pace.time_for(outlook::at_start(brief, &events, guess));
    let size = if session.is_unlimited() {
        "as large as will run".to_owned()
    } else {
        format!("of up to {}", session.limit)
    };
    let modes = if brief.metadata.includes_kernel { "user and kernel" } else { "user" };
    let Setup { cpu, options, .. } = &brief.setup.counters;
    let how = format!("groups {size} on CPU {cpu}, {modes} mode, {} reads", options.read);
    Plan {
        metadata: brief.metadata.clone(),
        workloads: brief.workloads.iter().map(|entry| entry.workload().clone()).collect(),
        events: events.len(),
        details: brief.stages.description().into_iter().chain([how]).collect(),
        estimate: (time(Guess::Least), time(Guess::Most)),
    }
}
