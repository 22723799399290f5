//! Counts the two sides under Valgrind.

use std::ffi::OsString;

use pmuscope_campaign::{Error, EventChoice};
use pmuscope_dataset::{Metadata, Sides, Source};
use pmuscope_valgrind::{self as valgrind, DumpFolder, Pass, Program, Totals};
use pmuscope_workloads::Target;

use crate::Contrast;
use crate::subject::Subjects;

/// A second run shows whether the program does the same each time. The simulator does.
const SIMULATED_REPEATS: u32 = 2;
/// How much more patience a run gets under callgrind, where it has already been seen to end.
const SLOWDOWN: u32 = 50;

/// Adds to `sides` pass by pass, so that an error leaves what was finished.
pub(super) fn count(
    contrast: &Contrast,
    target: &Target,
    choice: &EventChoice,
    sides: &mut Sides,
) -> Result<(), Error> {
    let program = Program::find()?;
    let events = valgrind::chosen_events(choice);
    let counters = |pass: Pass| {
        pass.counters().filter(|name| events.contains(&pass.event(name))).collect::<Vec<_>>()
    };
    let passes: Vec<_> = Pass::ALL.into_iter().filter(|pass| !counters(*pass).is_empty()).collect();
    sides.metadata = Metadata::new(valgrind::PMU, Source::Valgrind);
    sides.metadata.reported = target.reported.clone();

    let repeats = contrast.settings.effort.repeats.unwrap_or(SIMULATED_REPEATS);
    let (name, place) = (valgrind::PMU, format!(", simulated by {}", program.version));
    if !contrast.announce(name, events.len(), repeats, &place) {
        return Ok(());
    }
    contrast.progress.start(
        format_args!("{name}: simulating"),
        passes.len() as u64 * u64::from(repeats) * 2,
        "runs",
    );
    for pass in passes {
        let mut launcher = vec![OsString::from(&program.path)];
        launcher.extend(pass.arguments(target));
        let pair = |_| Ok([simulate(contrast, 0, &launcher)?, simulate(contrast, 1, &launcher)?]);
        let totals = (0..repeats).map(pair).collect::<Result<Vec<_>, Error>>()?;
        for counter in counters(pass) {
            let pairs = totals
                .iter()
                .map(|[a, b]| Some([*a.get(counter)? as f64, *b.get(counter)? as f64]));
            let pairs = pairs.collect::<Option<_>>();
            let pairs = pairs
                .ok_or_else(|| Error::failed(format!("callgrind wrote no count of {counter}")))?;
            sides.pairs.insert(pass.event(counter), pairs);
        }
    }
    Ok(())
}

fn simulate(contrast: &Contrast, side: usize, launcher: &[OsString]) -> Result<Totals, Error> {
    contrast.checkpoint()?;
    let dumps = DumpFolder::new()?;
    let mut launcher = launcher.to_vec();
    let patience = contrast.patience.times(SLOWDOWN);
    match &contrast.subjects {
        Subjects::Commands(programs) => {
            launcher.extend(valgrind::arguments_for_program(&dumps));
            programs[side].run(&launcher, patience)?;
        }
        Subjects::Objects(plugins) => {
            launcher.push(dumps.argument());
            plugins[side].load(&launcher, patience)?.simulate()?;
        }
    }
    contrast.progress.advance(1);
    dumps.take_sum()
}
