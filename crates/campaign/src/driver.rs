//! A whole collection: plan, then measure each source until it is finished or stopped.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use pmuscope_dataset::{DatasetWriter, RunFolder};

use crate::refresh::Refresh;
use crate::{Error, Plan, Progress, Recording, Reporter, Source, outline, print, stop};

pub struct Campaign {
    /// Only a dry run may lack it.
    pub out: Option<PathBuf>,
    pub dry_run: bool,
    /// Leaves standard output to the caller, which has results of its own to print.
    pub is_quiet: bool,
    pub deadline: Option<Instant>,
    /// What a resumed or merged run must share, unless a source states its own.
    pub settings: BTreeMap<String, serde_json::Value>,
    pub command: String,
    /// Recorded with each dataset, if they are swept in place of a core PMU.
    pub why_no_core_pmu: Option<String>,
    /// Lines that come before the plans.
    pub remarks: Vec<String>,
    pub reporter: Option<Reporter>,
}

impl Campaign {
    /// Measures into `out`, carrying on from any earlier run there.
    ///
    /// Progress goes to standard error, and a line on each dataset to standard output. While it
    /// runs, a signal ends it with [`Error::Stopped`] instead of ending the process.
    pub fn run(&self, mut sources: Vec<Box<dyn Source + '_>>) -> Result<(), Error> {
        let _signals = stop::catch_signals()?;
        let progress = Progress::default();
        let out = self.out.as_deref().filter(|_| !self.dry_run);
        // Every refusal comes before the first write, and before any other message.
        let mut lines = self.remarks.clone();
        let mut plans = Vec::new();
        for source in &mut sources {
            match (source.sketch(), out) {
                (Some(sketch), None) => lines.push(sketch),
                (sketch, _) => {
                    // Planning is slow, so a folder that cannot be written is found first.
                    sketch.and(out).map(RunFolder::create).transpose()?;
                    plans.push(self.plan(&mut **source, &mut lines, &progress)?);
                }
            }
        }
        let Some(out) = out else {
            print(&lines.join("\n"));
            return Ok(());
        };

        stop::check()?;
        let folder = RunFolder::create(out)?;
        // Opening them all now takes every lock, and marks those that wait their turn as partial.
        let open = |plans: &Vec<Plan>| -> Result<Vec<_>, Error> {
            plans.iter().map(|plan| Recording::open(&folder, plan, &progress)).collect()
        };
        let recordings = plans.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        progress.note(lines.join("\n"));

        let refresh = Rc::new(Refresh::new(self.reporter.clone()));
        let time_for = |(plans, recordings): (&Vec<Plan>, &Vec<Recording>)| {
            let (least, most) = plans[0].estimate;
            if recordings.iter().all(Recording::is_finished) {
                Duration::ZERO
            } else {
                (least + most) / 2
            }
        };
        let times: Vec<_> = plans.iter().zip(&recordings).map(time_for).collect();
        let mut has_measured = false;
        for (turn, (mut source, mut recordings)) in sources.into_iter().zip(recordings).enumerate()
        {
            recordings
                .iter_mut()
                .for_each(|recording| recording.begin(self.deadline, refresh.clone()));
            if !recordings.iter().all(Recording::is_finished) {
                stop::check_deadline(self.deadline.filter(|_| has_measured))?;
                has_measured = true;
                refresh.if_due(&progress);
                progress.begin_source(times[turn + 1..].iter().sum());
                let outcome = source.measure(&mut recordings, &progress);
                Recording::conclude(&mut recordings, outcome)?;
                progress.expect(Duration::ZERO);
            }
            source.follow_up(&recordings, &progress)?;
            progress.finish();
            let shown = recordings.iter().filter(|_| !self.is_quiet);
            shown.for_each(|recording| print(&outline::result(recording)));
        }
        Ok(())
    }

    fn plan(
        &self,
        source: &mut dyn Source,
        lines: &mut Vec<String>,
        progress: &Progress,
    ) -> Result<Vec<Plan>, Error> {
        let mut plans = source.plans(progress)?;
        for plan in &mut plans {
            let own = std::mem::replace(&mut plan.metadata.settings, self.settings.clone());
            plan.metadata.settings.extend(own);
            plan.metadata.command.clone_from(&self.command);
            plan.metadata.why_no_core_pmu.clone_from(&self.why_no_core_pmu);
            let stored = (self.out.as_deref())
                .map(|out| DatasetWriter::check_resumable(out, &plan.metadata, &plan.workloads));
            lines.push(outline::plan(plan, stored.transpose()?.flatten().as_ref()));
        }
        Ok(plans)
    }
}
