//! One PMU as a source of a campaign.

use std::time::Duration;

use pmuscope_campaign::worker::Worker;
use pmuscope_campaign::{Error, EventChoice, Plan, Progress, Recording, Source};
use pmuscope_measure::{FEWEST_REPEATS, Setup};
use pmuscope_pmu::{Family, Host, Kernel, Pmu};

use crate::brief::{Brief, Settings};
use crate::link::Link;
use crate::profile::batch_size;
use crate::sweep::Sweep;
use crate::{Rig, Site, course, determinism};

/// The catalogue aims at about this for `n` iterations. Only the estimate depends on it.
const TYPICAL_WINDOW: Duration = Duration::from_micros(100);
const TYPICAL_BUILD: Duration = Duration::from_millis(2);
const TRACEPOINT_CLOSE: Duration = Duration::from_millis(40);

pub struct PerfSource<'k> {
    brief: Brief<'k>,
    /// `None` for this machine.
    site: Option<&'k dyn Site>,
}

impl<'k> PerfSource<'k> {
    pub fn new(
        site: Option<&'k dyn Site>,
        pmu: Pmu,
        choice: EventChoice,
        settings: Settings,
    ) -> Result<Self, Error> {
        let kernel = site.map_or(&Host as &dyn Kernel, Site::kernel);
        Ok(Self { brief: Brief::new(kernel, site.map(Site::target), pmu, choice, settings)?, site })
    }
}

impl Source for PerfSource<'_> {
    fn plans(&mut self, _: &Progress) -> Result<Vec<Plan>, Error> {
        Ok(vec![plan(&self.brief)])
    }

    fn measure(&mut self, recordings: &mut [Recording], progress: &Progress) -> Result<(), Error> {
        let Brief { kernel, setup, .. } = &self.brief;
        let mut link: Box<dyn Link> = match self.site {
            Some(site) => Box::new(Rig::new(*kernel, setup, || Ok(site.stage()))?),
            None => Box::new(Worker::<Rig<'static>>::new(setup)?),
        };
        course::run(Sweep::new(&self.brief, &mut *link, &mut recordings[0], progress))
    }

    fn follow_up(&mut self, recordings: &[Recording], progress: &Progress) -> Result<(), Error> {
        if self.brief.settings.determinism {
            determinism::measure(&self.brief, &recordings[0], progress)?;
        }
        Ok(())
    }
}

pub(crate) fn plan(brief: &Brief) -> Plan {
    let session = &brief.session;
    let events = brief.stages.first_stage().len();
    let groups = events.div_ceil(session.typical_group()) as f64;
    let windows = |count: f64| TYPICAL_WINDOW.mul_f64(count);
    let repeats = brief.settings.effort.repeats.map_or(FEWEST_REPEATS as f64 + 1.0, f64::from);
    let builds = events.div_ceil(batch_size(brief)) * brief.workloads.len();
    let closes = if brief.pmu.family() == Family::Tracepoint { events } else { 0 };
    let profiling = windows(groups * brief.workloads.len() as f64 * repeats * 3.0)
        + TYPICAL_BUILD.mul_f64(builds as f64)
        + TRACEPOINT_CLOSE.mul_f64(closes as f64);
    let passes = if session.competes { 2.0 } else { 1.0 };
    let screening = windows(groups * brief.screening.len() as f64 * passes / 2.0);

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
        events,
        details: brief.stages.description().into_iter().chain([how]).collect(),
        estimate: if brief.screens() {
            (screening, screening + profiling)
        } else {
            (profiling, profiling)
        },
    }
}
