//! Scores the analysis on synthetic PMUs. `PMUSCOPE_TEST_SEED` draws other ones.

#![allow(clippy::print_stdout, reason = "`--nocapture` shows the figures")]

mod synthetic;

use fastrand::Rng;
use pmuscope_dataset::{EventFinding, Formula, Knowledge, Qualifier, Topic, Verdict};
use synthetic::core::{Core, GEOMETRIES};
use synthetic::pmu::{self, Event, Kind};

const PMUS: u64 = 20;
const EVENTS_PER_PMU: usize = 500;

fn tolerance(knowledge: Knowledge) -> f64 {
    match knowledge {
        Knowledge::Capacity => 0.15,
        Knowledge::Probability => 0.25,
        _ => 0.02,
    }
}

fn tolerances(formula: &Formula) -> impl Iterator<Item = f64> {
    formula.terms().iter().map(|term| tolerance(term.behaviour.knowledge()))
}

/// Whether the formula, given what the core really does, misses the event's noise-free count by more
/// than its tolerance in three workloads. Entering the kernel excuses all but system behaviours.
fn is_wrong(core: &Core, event: &Event, found: &EventFinding) -> bool {
    let Some(formula) = &found.formula else { return true };
    let tolerance = tolerances(formula).fold(0.0, f64::max);
    let is_system =
        formula.terms().iter().all(|term| term.behaviour.knowledge() == Knowledge::System);
    let predicted = core.evaluate(formula);
    let peak = event.counts.iter().copied().fold(0.0, f64::max);
    let misses = core.workloads.iter().enumerate().filter(|&(row, workload)| {
        let is_declared = found.qualifiers.contains(&Qualifier::Speculative)
            && workload.count("wrong_path_load_misses") > Some(0.0);
        let strays = (0.02 * workload.count("instructions").unwrap_or(0.0)).min(0.02 * peak);
        let (count, predicted) = (event.counts[row], predicted[row]);
        (is_system || workload.kernel_entries() == 0.0)
            && !is_declared
            && (count - predicted).abs() > tolerance * count.max(predicted) + strays
    });
    misses.count() >= 3
}

fn has_the_right_behaviour(core: &Core, event: &Event, found: &EventFinding) -> bool {
    found.behaviour.as_ref().is_some_and(|main| {
        event.formula.terms().iter().any(|term| term.behaviour == *main)
            || !is_wrong(core, event, found)
    })
}

#[derive(Default)]
struct Tally(usize, usize);

impl Tally {
    fn add(&mut self, hit: bool) {
        *self = Self(self.0 + usize::from(hit), self.1 + 1);
    }

    fn percent(&self, what: &str) -> f64 {
        let percent = 100.0 * self.0 as f64 / self.1 as f64;
        println!("{what}: {} of {} ({percent:.2}%)", self.0, self.1);
        percent
    }
}

#[test]
fn ten_thousand_troubled_events_are_mostly_identified_and_hardly_ever_wrongly() {
    let first_seed: u64 =
        std::env::var("PMUSCOPE_TEST_SEED").map_or(7000, |seed| seed.parse().unwrap());
    let [mut right, mut identified, mut wrong] = <[Tally; 3]>::default();
    for seed in first_seed..first_seed + PMUS {
        let mut rng = Rng::with_seed(seed);
        let geometry = &GEOMETRIES[seed as usize % GEOMETRIES.len()];
        let core = Core::new(geometry, 1.0, &mut rng);
        let events = pmu::random_events(&core, EVENTS_PER_PMU, &mut rng);
        let scratch = tempfile::tempdir().unwrap();
        let dataset = pmu::record(scratch.path(), geometry, &core, &events, 0, &mut rng);
        let findings = pmuscope_analysis::analyze(&dataset).unwrap();

        for (event, found) in events.iter().zip(&findings.events) {
            let is_identified = found.verdict == Verdict::Identified;
            let report = |what: &str, is_bad: bool| {
                let formula = found.formula.as_ref().map(Formula::to_string).unwrap_or_default();
                if is_bad {
                    let (truth, verdict, note) = (&event.formula, found.verdict, &found.note);
                    println!(
                        "{what}: seed {seed} {} {:?} {truth} -> {verdict} {formula} {note}",
                        found.event, event.kind
                    );
                }
                is_bad
            };
            if event.kind != Kind::Hidden {
                right.add(!report("missed", !has_the_right_behaviour(&core, event, found)));
            }
            let is_quiet = tolerances(&event.formula).all(|tolerance| event.noise <= tolerance);
            if is_quiet && matches!(event.kind, Kind::Plain | Kind::Speculative) {
                identified.add(!report("abstained", !is_identified));
            }
            if is_identified {
                wrong.add(report("wrong", is_wrong(&core, event, found)));
            }
        }
    }
    let right = right.percent("explainable events with the right behaviour");
    let identified = identified.percent("events with noise within tolerance that are identified");
    let wrong = wrong.percent("identified verdicts that are wrong");
    assert!(right >= 95.0 && identified >= 85.0 && wrong <= 0.5);
}

#[test]
fn noise_gets_no_topic_and_shuffled_labels_no_response() {
    let mut rng = Rng::with_seed(1);
    let geometry = &GEOMETRIES[2];
    let core = Core::new(geometry, 1.0, &mut rng);
    let mut events = pmu::random_events(&core, 500, &mut rng);
    events.iter_mut().for_each(|event| rng.shuffle(&mut event.counts));
    // Steady, widely scattered, and rare.
    for (number, event) in events[..200].iter_mut().enumerate() {
        event.counts.fill_with(|| match number % 4 {
            0 => 1000.0 * rng.f64(),
            1 => 10_f64.powf(5.0 * rng.f64()),
            2 => f64::from(rng.u32(..100) == 0) * 5000.0 * rng.f64(),
            _ => f64::from(rng.u32(..10) == 0) * 500.0 * rng.f64(),
        });
    }
    let scratch = tempfile::tempdir().unwrap();
    let dataset = pmu::record(scratch.path(), geometry, &core, &events, 0, &mut rng);
    let findings = pmuscope_analysis::analyze(&dataset).unwrap();
    let (noise, shuffled) = findings.events.split_at(200);
    let topics =
        noise.iter().filter(|found| found.leads.topic.is_some_and(|it| it <= Topic::Branch));
    let responding = shuffled.iter().filter(|found| !found.leads.responds_to.is_empty());
    let (topics, responding) = (topics.count(), responding.count());
    println!("noise with a topic: {topics} of 200; shuffled with a response: {responding} of 300");
    assert!(topics <= 2 && responding <= 3);
}
