//! Counts the two sides through perf.

use pmuscope_campaign::{Error, EventChoice, Stages};
use pmuscope_dataset::{Encoding, EventId, EventStatus, Sides, Status};
use pmuscope_measure::{
    Arranged, Arrangement, Bench, Counters, Echoes, Lineup, Purpose, Sample, Session, Settled,
    Setup, Taken, open_group,
};
use pmuscope_pmu::{Family, GroupOptions, Host, Kernel, Pmu, tracepoints};

use crate::Contrast;
use crate::subject::Subjects;

/// Enough pairs for a clear difference to stand out among tens of thousands of events.
const REPEATS: u32 = 10;
/// A group must run in this share of its repeats, or else something keeps taking its counters.
const LEAST_SHARE_OF_REPEATS: f64 = 0.8;
/// Enough to pack well. As many of the kernel's own events fit one run.
const BATCH_EVENTS: usize = 256;
/// A command runs once for each group, and a stop loses the batch in hand.
const FEW_GROUPS: usize = 4;

/// The counts of each group on one side; `None` if it did not run throughout.
type SideCounts = Result<Vec<Option<Vec<u64>>>, Error>;
type RunSide<'a> = &'a dyn Fn(usize, &Setup, &[Vec<Encoding>]) -> SideCounts;

struct Pair<'a> {
    contrast: &'a Contrast,
    counters: Counters<'a>,
    setup: Setup,
    run_side: RunSide<'a>,
    repeats: u32,
    random: fastrand::Rng,
}

/// Adds to `sides` batch by batch, so that an error leaves what was finished.
pub(crate) fn count(
    contrast: &Contrast,
    kernel: &dyn Kernel,
    pmu: &Pmu,
    choice: EventChoice,
    run_side: RunSide,
    sides: &mut Sides,
) -> Result<(), Error> {
    let settings = contrast.settings;
    let mut stages = Stages::new(kernel, pmu, choice, settings.exhaustive)?;
    let Settled { session, setup, metadata } =
        Settled::new(kernel, pmu, settings.wishes, BATCH_EVENTS)?;
    sides.metadata = metadata;
    stages.consult(&mut sides.metadata);

    let (first_stage, repeats) = (stages.first_stage(), settings.effort.repeats.unwrap_or(REPEATS));
    if let Some(perf) = sides.metadata.perf.as_mut().filter(|_| pmu.family() == Family::Tracepoint)
    {
        // No table can name tracepoints, whose IDs change with the kernel.
        perf.listed = tracepoints(kernel).into_iter().map(|(name, id)| (name, id.into())).collect();
    }
    if !contrast.announce(pmu.name(), first_stage.len(), repeats, &format!(" on CPU {}", setup.cpu))
    {
        return Ok(());
    }
    let (counters, random) =
        (Counters::new(kernel, &setup)?, fastrand::Rng::with_seed(settings.effort.seed));
    let mut pair = Pair { contrast, counters, setup, run_side, repeats, random };
    pair.stage(&session, first_stage, sides)?;
    let responded =
        sides.pairs.iter().filter(|(_, pairs)| pairs.iter().any(|pair| *pair != [0.0; 2]));
    let responded: Vec<_> = responded.filter_map(|(event, _)| event.encoding()).collect();
    pair.stage(&session, stages.second_stage(&responded), sides)
}

impl Pair<'_> {
    /// Counts the live events as soon as they fill a few groups, so that a stop has results to show.
    fn stage(
        &mut self,
        session: &Session,
        events: Vec<Encoding>,
        sides: &mut Sides,
    ) -> Result<(), Error> {
        let (contrast, progress) = (self.contrast, &self.contrast.progress);
        if !events.is_empty() {
            let title = format_args!("{}: counting", session.pmu);
            progress.start(title, events.len() as u64, "events");
        }
        // The kernel's own events all fit one run, so screening would save nothing.
        let screens = session.competes && !contrast.settings.effort.no_screen;
        let few_groups = FEW_GROUPS * session.typical_group();
        let mut live = Vec::new();
        for batch in events.chunks(BATCH_EVENTS) {
            if screens {
                let screened = session.screen(self, batch)?;
                progress.advance((batch.len() - screened.live.len()) as u64);
                let silent = EventStatus::new(Status::Silent, "zero in one run of each side");
                let silent = screened.silent.iter().map(|(event, _)| (*event, silent.clone()));
                sides.uncounted.extend(by_id(silent.chain(screened.uncounted)));
                live.extend(screened.live);
            } else {
                live.extend(batch);
            }
            if live.len() >= few_groups {
                self.count(session, &std::mem::take(&mut live), sides)?;
            }
        }
        self.count(session, &live, sides)
    }

    fn count(
        &mut self,
        session: &Session,
        events: &[Encoding],
        sides: &mut Sides,
    ) -> Result<(), Error> {
        let size = match self.contrast.subjects {
            Subjects::Commands(_) if session.competes => FEW_GROUPS * session.typical_group(),
            Subjects::Commands(_) => session.limit,
            Subjects::Objects(_) => BATCH_EVENTS,
        };
        for batch in events.chunks(size) {
            let counted = session.count(self, batch, 1, Echoes::Counted)?;
            sides.uncounted.extend(by_id(counted.uncounted));
            sides.caveats.extend(by_id(counted.notes));
            for (events, Taken { samples, .. }) in counted.groups {
                for (event, config) in events.into_iter().enumerate() {
                    let pairs = samples
                        .iter()
                        .map(|pair| [0, 1].map(|side| pair[side].gross[event] as f64));
                    sides.pairs.insert(EventId::from(config), pairs.collect());
                }
            }
            self.contrast.progress.advance(batch.len() as u64);
        }
        Ok(())
    }
}

fn by_id(
    statuses: impl IntoIterator<Item = (Encoding, EventStatus)>,
) -> impl Iterator<Item = (EventId, EventStatus)> {
    statuses.into_iter().map(|(event, status)| (event.into(), status))
}

impl Bench for Pair<'_> {
    type Error = Error;

    fn arrange(&mut self, request: Arrangement) -> Result<Arranged, Error> {
        Ok(self.counters.arrange(&request)?)
    }

    /// Each repeat gives a sample of A and one of B. Each side goes first equally often, in a random order.
    fn take(&mut self, lineups: &[Lineup], purpose: Purpose) -> Result<Vec<Taken>, Error> {
        let repeats = if purpose == Purpose::Count { self.repeats as usize } else { 1 };
        let mut turns: Vec<_> = [[0, 1], [1, 0]].into_iter().cycle().take(repeats).collect();
        self.random.shuffle(&mut turns);
        let groups: Vec<_> =
            lineups.iter().map(|lineup| lineup.orders[0].members.clone()).collect();
        let mut taken = vec![Taken::default(); lineups.len()];
        for turn in turns.into_iter().filter(|_| !groups.is_empty()) {
            let mut counts = [Vec::new(), Vec::new()];
            for side in turn {
                counts[side] = (self.run_side)(side, &self.setup, &groups)?;
            }
            for (at, Lineup { orders, .. }) in lineups.iter().enumerate() {
                let sample = |side: &Vec<Option<Vec<u64>>>| {
                    Some(Sample::raw(side[at].as_ref()?, &orders[0].positions))
                };
                taken[at].samples.extend(counts.iter().map(sample).collect::<Option<Vec<_>>>());
            }
        }
        for taken in &mut taken {
            taken.is_lost = (taken.samples.len() as f64) < LEAST_SHARE_OF_REPEATS * repeats as f64;
        }
        Ok(taken)
    }
}

pub(crate) fn run_side(
    contrast: &Contrast,
    pmu: &Pmu,
    side: usize,
    setup: &Setup,
    groups: &[Vec<Encoding>],
) -> SideCounts {
    contrast.checkpoint()?;
    match &contrast.subjects {
        Subjects::Commands(programs) => {
            // A group is opened on this thread (0), where it never starts. The child inherits it,
            // starts it at `exec`, and adds its counts and its descendants' back when it exits.
            let options = GroupOptions { child: Some(0), ..setup.options };
            let count = |events: &Vec<Encoding>| {
                contrast.checkpoint()?;
                let Ok(mut group) = open_group(&Host, pmu, events, &options)? else {
                    return Ok(None);
                };
                programs[side].run(&[], contrast.patience)?;
                let reading = group.totals().map_err(Error::failed)?;
                Ok(reading.is_complete().then(|| reading.counts.to_vec()))
            };
            groups.iter().map(count).collect()
        }
        Subjects::Objects(plugins) => {
            let mut loaded = plugins[side].load(&[], contrast.patience)?;
            groups.iter().map(|events| loaded.count(pmu.name(), setup.options, events)).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use pmuscope_dataset::Caveat;
    use pmuscope_measure::window;
    use pmuscope_pmu::Group;
    use pmuscope_testbed::{Meaning, machines};
    use pmuscope_workloads::{Catalogue, Preset, Stage, Target};

    use super::*;
    use crate::{Request, Settings};

    #[test]
    fn an_event_that_counts_on_one_counter_of_an_m1_gets_its_true_counts_and_a_caveat() {
        let kernel = machines::stricter_than_its_driver();
        let pmu = Pmu::named(&kernel, "apple_firestorm_pmu").unwrap();
        let unit = kernel.units.iter().find(|unit| unit.name == pmu.name()).unwrap();
        let catalogue = Catalogue::new(&Target::host(Preset::Tiny, 0)).unwrap();
        let shows_all = |entry: &&pmuscope_workloads::Entry| {
            machines::BEHAVIOURS.iter().all(|name| entry.workload().count(name) >= Some(100.0))
        };
        let entry = catalogue.entries().iter().find(shows_all).unwrap();
        let iterations = |side: usize| entry.iterations() << side;
        let run_side = |side: usize, setup: &Setup, groups: &[Vec<Encoding>]| {
            let mut stage = &kernel;
            let mut subject = stage.load(entry).unwrap();
            let count = |events: &Vec<Encoding>| {
                let mut group = Group::open(&kernel, &pmu, events, &setup.options).unwrap();
                let mut counts = Vec::new();
                Ok(window(&mut group, &mut || subject.run(iterations(side)), &mut counts)?
                    .map(|_| counts))
            };
            groups.iter().map(count).collect()
        };
        let request = Request { sides: ["a", "b"].map(str::to_owned), iterations: None };
        let contrast = Contrast::new(&request, Settings::default()).unwrap();
        let mut sides = Sides::default();
        count(&contrast, &kernel, &pmu, EventChoice::default(), &run_side, &mut sides).unwrap();

        let mut found = 0;
        for config in 0..=0xff {
            let offered = (0..10).filter(|counter| (unit.allowed)(config) >> counter & 1 == 1);
            let meanings: Vec<_> = offered.map(|counter| (unit.meaning)(config, counter)).collect();
            let mut counting = meanings.iter().filter(|meaning| **meaning != Meaning::Nothing);
            if let (Some(meaning), None, 2..) = (counting.next(), counting.next(), meanings.len()) {
                let [a, b] = sides.pairs[&EventId::raw(config)][0];
                let truth = meaning.count(entry, iterations(0)) as f64;
                assert!(
                    truth > 0.0 && (b - a - truth).abs() <= 1.0,
                    "{config:#x}: {a}, {b} for {truth}"
                );
                let caveat = &sides.caveats[&EventId::raw(config)];
                assert_eq!(caveat.caveat, Some(Caveat::CounterDependent));
                assert!(caveat.detail.ends_with("is silent on the others"), "{caveat:?}");
                found += 1;
            }
        }
        assert!(found > 0);
    }

    #[test]
    fn a_stop_during_screening_leaves_the_live_events_so_far_counted() {
        let kernel = machines::stricter_than_its_driver();
        let pmu = Pmu::named(&kernel, "apple_firestorm_pmu").unwrap();
        let run_side = |_, _: &Setup, groups: &[Vec<Encoding>]| {
            if groups.iter().flatten().any(|event| event.config >= BATCH_EVENTS as u64) {
                return Err(Error::Stopped("SIGINT"));
            }
            Ok(groups.iter().map(|events| Some(vec![100; events.len()])).collect())
        };
        let request = Request { sides: ["a", "b"].map(str::to_owned), iterations: None };
        let contrast = Contrast::new(&request, Settings::default()).unwrap();
        let choice = EventChoice {
            asked: Some((0..300).map(Encoding::from).collect()),
            ..EventChoice::default()
        };
        let mut sides = Sides::default();
        let outcome = count(&contrast, &kernel, &pmu, choice, &run_side, &mut sides);
        assert!(matches!(outcome, Err(Error::Stopped(_))), "{outcome:?}");
        assert_eq!(sides.pairs.len(), BATCH_EVENTS);
    }
}
