use pmuscope_dataset::{Disturbance, Trial};

use super::*;

const BASE: u64 = 1_000_000_007;

/// A counter, from a trial's number and from how many of each disturbance it had.
type Counter = fn(u64, &dyn Fn(Disturbance) -> u64) -> u64;

fn judged(counters: &[Counter], is_user_only: bool) -> Vec<Option<Determinism>> {
    let trial = |(number, disturbance): (u64, Disturbance)| {
        let injected = if disturbance == Disturbance::None { 0 } else { 1 + number * 7 % 32 };
        let times = |kind| if kind == disturbance { injected } else { 0 };
        let counts = counters.iter().map(|counter| counter(number, &times)).collect();
        Trial { disturbance, injected, counts }
    };
    let events: Vec<_> = (0..counters.len() as u64).map(EventId::raw).collect();
    let trials = (0..60).zip(Disturbance::ALL.into_iter().cycle()).map(trial).collect();
    let mut found = judge_groups(&[TrialGroup { events: events.clone(), trials }], is_user_only);
    events.iter().map(|event| found.remove(event)).collect()
}

fn verdict(counter: Counter) -> (bool, f64, String) {
    let found = judged(&[counter], true).remove(0).unwrap();
    assert_eq!(found.trials, 60);
    (found.deterministic, found.worst_deviation, found.note)
}

#[test]
fn a_counter_that_never_varies_is_deterministic() {
    assert_eq!(verdict(|_, _| BASE), (true, 0.0, String::new()));
}

#[test]
fn a_counter_that_gains_one_count_per_signal_is_caught() {
    let (deterministic, worst, note) = verdict(|_, times| BASE + times(Disturbance::Signals));
    assert_eq!((deterministic, worst, note.as_str()), (false, 32.0, "gains 1 per signal"));
}

#[test]
fn one_stray_count_in_a_billion_is_caught() {
    let (deterministic, worst, note) = verdict(|trial, _| BASE - u64::from(trial == 17));
    assert_eq!((deterministic, worst), (false, 1.0));
    assert!(note.starts_with("strays in 1 of 60 trials"), "{note}");
}

#[test]
fn a_noisy_counter_is_blamed_only_on_what_exceeds_its_noise() {
    let note =
        verdict(|trial, times| BASE + trial * 13 % 11 + 900 * times(Disturbance::PageFaults)).2;
    let blamed: Vec<_> = note.split("; ").map(|part| part.rsplit(' ').next().unwrap()).collect();
    assert_eq!(blamed, ["undisturbed", "faults"], "{note}");
}

#[test]
fn only_a_user_mode_counter_may_count_the_system_call_instruction_and_only_once() {
    let once: Counter = |_, times| BASE + times(Disturbance::SystemCalls);
    assert!(verdict(once).0);
    assert_eq!(judged(&[once], false).remove(0).unwrap().note, "gains 1 per system call");
    assert!(!verdict(|_, times| BASE + 2 * times(Disturbance::SystemCalls)).0);
}

#[test]
fn a_counter_that_stays_at_zero_is_not_judged() {
    assert_eq!(judged(&[|_, _| 0], true), [None]);
}

#[test]
fn a_difference_that_cancels_the_interrupts_is_named_but_an_alias_is_not() {
    fn interrupts(trial: u64, times: &dyn Fn(Disturbance) -> u64) -> u64 {
        times(Disturbance::Preemption) * (1 + trial % 3)
    }
    let instructions: Counter = |trial, times| BASE + interrupts(trial, times);
    let found = judged(&[instructions, interrupts, instructions], true);
    let notes: Vec<_> = found.into_iter().map(|found| found.unwrap().note).collect();
    assert!(notes[0].ends_with("with preemption; 0x00 - 0x01 is exact"), "{notes:?}");
    assert!(!notes[1].contains("exact"), "{notes:?}");
}
