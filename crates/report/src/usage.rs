//! The line that counts an event or a recipe over the user's program, or why there is none.

use pmuscope_dataset::{EventFinding, Source};
use pmuscope_mappings::{Measurement, perf_command};

use crate::pmu::{Origin, Pmu};
use crate::questions::replies;

/// A report is shared, so it does not name its folder. `assets/commands.js` fills that in.
const STAT: &str = "pmuscope stat DIR -- ./your-program";
const STAT_EVERY_EVENT: &str = "pmuscope stat DIR --json -- ./your-program";

pub(crate) struct Usage {
    pub line: Option<String>,
    /// Where the line works, if not just anywhere on the machine, or why there is none.
    pub remark: &'static str,
}

impl Usage {
    /// For the recipe that answers one of the seven questions.
    pub(crate) fn of_answer(pmu: &Pmu, way: &Measurement) -> Self {
        Self::new(pmu, way.command.clone(), || true)
    }

    pub(crate) fn of_event(pmu: &Pmu, event: &EventFinding) -> Self {
        let perf = perf_command(&pmu.findings.metadata, std::slice::from_ref(&event.event));
        Self::new(pmu, perf, || {
            let ways = replies(pmu).into_iter().filter_map(|reply| reply.answer.best.as_ref());
            ways.flat_map(|way| &way.recipe.terms).any(|(_, used)| *used == event.event)
        })
    }

    fn new(pmu: &Pmu, perf: Option<String>, answers_question: impl Fn() -> bool) -> Self {
        let (line, remark) = match (pmu.findings.metadata.source, perf) {
            (Source::Valgrind, _) if answers_question() => (
                Some(STAT.to_owned()),
                "The line runs your program under Valgrind, with this run's sizes.",
            ),
            (Source::Valgrind, _) => (
                Some(STAT_EVERY_EVENT.to_owned()),
                "The line runs your program under Valgrind, and lists this event under \"groups\".",
            ),
            (Source::Gem5, None) => (
                None,
                "No line: perf cannot read gem5's statistics. Run your program in gem5, and look \
                 the name up in stats.txt.",
            ),
            (_, None) => (None, "No line: the recording does not say what perf calls this."),
            (_, line) => match pmu.origin() {
                Origin::Simulated => (line, "Run the line inside the simulated machine."),
                Origin::Imported => (line, "Run the line on the processor that was measured."),
                Origin::Hardware | Origin::Kernel => (line, ""),
            },
        };
        Self { line, remark }
    }
}
