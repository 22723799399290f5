//! From the options to a contrast.

use pmuscope_campaign::Error;
use pmuscope_contrast::{Contrast, Counted, Counters, Request, Settings};
use pmuscope_measure::Wishes;
use pmuscope_pmu::{Host, ReadMode};

use crate::choice::PmuChoice;
use crate::options::{Options, SourceKind};

/// Options of a sweep that have nothing to act on here.
const WITHOUT_EFFECT: [&str; 5] = ["workloads", "workload", "preset", "read", "determinism"];

/// Counts both sides on each PMU that `options` choose.
pub fn contrast(request: &Request, options: &Options) -> Result<Counted, Error> {
    if options.source == Some(SourceKind::Gem5) {
        return Err(Error::Usage(
            "a contrast runs on this machine or under Valgrind, not in gem5".into(),
        ));
    }
    let &Options { exhaustive, dry_run, .. } = options;
    let wishes = Wishes { read: ReadMode::Syscall, ..options.wishes() };
    let contrast =
        Contrast::new(request, Settings { wishes, effort: options.effort(), exhaustive, dry_run })?;
    let choice = PmuChoice::new(&Host, options)?;
    let chosen = choice.with_events(&Host, &options.event_specs(), options.cpu)?;
    choice.remarks.iter().for_each(|remark| contrast.progress.note(remark));
    for flag in WITHOUT_EFFECT.iter().filter(|flag| options.given.has(flag)) {
        contrast.progress.warn(format_args!("--{flag} has no effect on a contrast"));
    }
    let stands_in = options.source.is_none() && options.pmus.is_empty();
    let valgrind = || Counters::Valgrind { target: options.valgrind.target(), stands_in };
    contrast.count(
        chosen
            .into_iter()
            .map(|(pmu, events)| (pmu.map_or_else(valgrind, Counters::Perf), events))
            .collect(),
    )
}
