//! Sweeps during which something goes wrong.

use pmuscope_campaign::worker::Failure;
use pmuscope_dataset::Status;
use pmuscope_testbed::{StandIn, State, machines};
use pmuscope_workloads::Catalogue;

use super::run::{Run, is_profiling};
use crate::protocol::{Request, Task};

fn arm_run<'a>(kernel: &'a StandIn, flags: &[&str]) -> Run<'a> {
    Run::new(kernel, "armv8_pmuv3_0", Some((0..0x48).collect()), flags)
}

/// Changes the machine once, in the middle of the first batch.
fn in_mid_batch<'a>(run: &mut Run<'a>, mut change: impl FnMut(&mut State) + 'a) {
    let mut seen = 0;
    run.meddler = Box::new(move |request, state| {
        seen += usize::from(is_profiling(request));
        if seen == 2 && is_profiling(request) {
            change(state);
        }
        None
    });
}

#[test]
fn groups_are_planned_anew_when_counters_are_taken_in_mid_batch() {
    let kernel = machines::m1();
    let mut run = Run::new(&kernel, "apple_firestorm_pmu", None, &[]);
    in_mid_batch(&mut run, |state| state.taken = 1 << 7 | 1 << 2);
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert_eq!(swept.statuses[&0x96].status, Status::Unscheduled);
    assert!(swept.metadata.quality.rejected_windows["not_running"] > 0);
}

#[test]
fn losing_every_counter_stops_the_run_and_blames_no_event() {
    let kernel = machines::arm();
    let mut run = arm_run(&kernel, &[]);
    in_mid_batch(&mut run, |state| state.taken = 0x3f);
    let error = run.sweep().err().unwrap().to_string();
    assert!(error.contains("holds the counters"), "{error}");
    kernel.state.borrow_mut().taken = 0;
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert_eq!(swept.statuses.len(), 0x48);
}

#[test]
fn zeros_from_a_pmu_that_stopped_counting_are_never_stored() {
    let kernel = machines::arm();
    let mut run = arm_run(&kernel, &[]);
    in_mid_batch(&mut run, |state| state.is_frozen = true);
    let error = run.sweep().err().unwrap().to_string();
    assert!(error.contains("control event 0x08"), "{error}");
    let error = run.sweep().err().expect("resuming on the dead PMU must fail too").to_string();
    assert!(error.contains("control event 0x08"), "{error}");
    kernel.state.borrow_mut().is_frozen = false;
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
}

#[test]
fn a_control_that_never_counted_is_a_warning_in_every_part_of_a_run() {
    let kernel = machines::arm();
    kernel.state.borrow_mut().is_frozen = true;
    let mut run = arm_run(&kernel, &["--no-screen"]);
    in_mid_batch(&mut run, |state| state.taken = 0x3f);
    assert!(run.sweep().is_err());
    kernel.state.borrow_mut().taken = 0;
    let notes = run.sweep().unwrap().metadata.notes;
    assert!(notes.iter().any(|note| note.contains("runs but counts nothing")), "{notes:?}");
}

#[test]
fn a_guest_counter_that_its_host_cannot_back_is_left_unused() {
    for (kernel, pmu, backed, general) in
        [(machines::zen3(), "cpu", 4, 4), (machines::skylake(), "cpu", 4, 3)]
    {
        kernel.state.borrow_mut().backed = Some(backed);
        let events =
            (0..8).map(|mask| 0x0229 | mask << 10).chain((0..8).map(|mask| 0x0124 | mask << 9));
        let mut events = Vec::from_iter(events);
        events.sort_unstable();
        let mut run = Run::new(&kernel, pmu, Some(events), &[]);
        let swept = run.sweep().unwrap();
        run.assert_truthful(&swept);
        assert_eq!(swept.counts.len(), 8);
        assert!(swept.statuses.values().all(|status| status.caveat.is_none()));
        assert_eq!(swept.metadata.perf.unwrap().counters, Some(general));
    }
}

#[test]
fn the_last_event_is_never_closed_in_the_middle_of_a_sweep() {
    let kernel = machines::skylake();
    let mut run = Run::new(&kernel, "cpu", Some(vec![0x0124, 0x0224]), &[]);
    run.meddler = Box::new(|_, state| {
        assert!(state.open > 0);
        None
    });
    run.sweep().unwrap();
}

#[test]
fn a_sweep_that_fails_at_any_request_resumes_with_every_mask_true() {
    let kernel = machines::skylake();
    let shard = ["--shard=2/4"];
    let requests = std::cell::Cell::new(0);
    let mut whole = Run::new(&kernel, "cpu", None, &shard);
    whole.meddler = Box::new(|_, _| {
        requests.set(requests.get() + 1);
        None
    });
    let expected = whole.sweep().unwrap();
    assert!(expected.statuses.values().any(|status| status.status == Status::Inferred));
    let mut run = Run::new(&kernel, "cpu", None, &shard);
    let mut stops = 0;
    let swept = loop {
        // Each part gets a little further than the last, so every stage is cut short somewhere.
        stops += 1;
        run.stop_after = Some(stops * requests.get() / 60);
        if let Ok(swept) = run.sweep() {
            break swept;
        }
    };
    run.assert_truthful(&swept);
    assert!(stops > 10, "{stops}");
    assert_eq!(swept.plain_masks(), expected.plain_masks());
}

#[test]
fn preempted_windows_are_measured_again() {
    let kernel = machines::arm();
    kernel.state.borrow_mut().preempt_every = Some(7);
    let mut run = arm_run(&kernel, &[]);
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert!(swept.metadata.quality.rejected_windows["preempted"] > 0);
}

#[test]
fn a_thread_that_was_let_go_returns_to_its_core_type() {
    let kernel = machines::m1();
    let mut run = Run::new(&kernel, "apple_firestorm_pmu", Some((0..32).collect()), &[]);
    in_mid_batch(&mut run, |state| state.cpus = vec![0]);
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert!(swept.metadata.quality.rejected_windows.is_empty());
}

#[test]
fn repeats_stop_at_three_when_they_agree_and_go_on_when_they_do_not() {
    let kernel = machines::arm();
    let repeats = |flags: &[&str], config: u64| {
        let swept = arm_run(&kernel, flags).sweep().unwrap();
        swept.counts[&config].values().map(Vec::len).max().unwrap()
    };
    assert_eq!(repeats(&["--group-size=1"], 0x06), 3);
    assert_eq!(repeats(&["--group-size=1"], 0x40), 5);
    assert_eq!((repeats(&["--repeats=2"], 0x06), repeats(&["--repeats=2"], 0x40)), (2, 2));
}

#[test]
fn each_repeat_puts_an_event_on_another_counter() {
    let kernel = machines::arm();
    let mut run = Run::new(&kernel, "armv8_pmuv3_0", Some(vec![1, 3, 5, 7, 9, 11]), &[]);
    let places = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let seen = places.clone();
    run.meddler = Box::new(move |request, _| {
        if let Request::Run { lineups, .. } = request
            && is_profiling(request)
        {
            seen.replace(lineups[0].orders.iter().map(|order| order.positions[0]).collect());
        }
        None
    });
    run.sweep().unwrap();
    assert_eq!(*places.borrow(), [0, 4, 2]);
}

#[test]
fn a_low_limit_on_open_files_only_makes_batches_smaller() {
    let kernel = machines::stricter_than_its_driver();
    let mut run = Run::new(&kernel, "apple_firestorm_pmu", None, &[]);
    run.source.session.descriptors = 40;
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert!(kernel.state.borrow().most_open <= 40 + 20);
}

#[test]
fn a_workload_that_crashes_is_recorded_and_its_counts_stay_unknown() {
    let kernel = machines::arm();
    let mut run = arm_run(&kernel, &[]);
    let name = run.source.workloads[1].name().to_owned();
    let fatal = name.clone();
    run.meddler = Box::new(move |request, _| {
        let is_fatal = matches!(request, Request::Run { workload, .. } if *workload == fatal);
        (is_fatal && is_profiling(request)).then(|| Failure::Crashed("SIGILL".to_owned()))
    });
    let swept = run.sweep().unwrap();
    run.assert_truthful(&swept);
    assert!(swept.metadata.quality.failed_workloads[&name].contains("SIGILL"));
    assert_eq!(swept.counts[&0x08][&name], [0.0; 0]);
}

#[test]
fn silence_is_doubted_when_a_screening_workload_was_skipped() {
    let kernel = machines::arm();
    let doubts = |run: &mut Run| {
        let notes = run.sweep().unwrap().metadata.notes;
        notes.iter().any(|note| note.contains("screening workload was skipped"))
    };
    assert!(!doubts(&mut arm_run(&kernel, &[])));
    let mut run = arm_run(&kernel, &[]);
    let fatal = run.source.screening[1].name().to_owned();
    run.meddler = Box::new(move |request, _| {
        let is_fatal = matches!(request, Request::Run { workload, .. } if *workload == fatal);
        is_fatal.then(|| Failure::Crashed("SIGILL".to_owned()))
    });
    assert!(doubts(&mut run));
}

#[test]
fn the_family_of_a_screening_workload_that_crashes_screens_in_its_place() {
    for crashes in [false, true] {
        let (kernel, screened) = (machines::arm(), std::cell::Cell::new(false));
        let mut run = arm_run(&kernel, &[]);
        let all = Catalogue::new(&run.source.setup.target).unwrap().entries().to_vec();
        let victim = run.source.screening[1].clone();
        let mut family = all.iter().filter(|one| one.workload().family == victim.workload().family);
        let sibling = family.find(|entry| !entry.is_screening()).unwrap().clone();
        run.source.workloads.push(sibling.clone());
        let screened = &screened;
        run.meddler = Box::new(move |request, _| {
            let Request::Run { workload, task: Task::Screen { .. }, .. } = request else {
                return None;
            };
            screened.set(screened.get() || workload == sibling.name());
            (crashes && workload == victim.name()).then(|| Failure::Crashed("SIGILL".to_owned()))
        });
        run.sweep().unwrap();
        assert_eq!(screened.get(), crashes);
    }
}

#[test]
fn no_event_is_called_silent_when_no_workload_runs() {
    let kernel = machines::arm();
    let mut run = arm_run(&kernel, &[]);
    run.meddler = Box::new(|request, _| {
        matches!(request, Request::Run { .. }).then(|| Failure::Crashed("SIGILL".to_owned()))
    });
    let error = run.sweep().err().unwrap().to_string();
    assert!(error.contains("no workload could be run") && error.contains("SIGILL"), "{error}");

    run.meddler = Box::new(|_, _| None);
    let swept = run.sweep().expect("the workloads get another chance");
    assert!(swept.metadata.quality.failed_workloads.is_empty());
    run.assert_truthful(&swept);
}

#[test]
fn drift_and_a_busy_sibling_are_reported() {
    let kernel = machines::arm();
    let stat = |busy: u64, idle: u64| {
        let line = |cpu, busy, idle| format!("cpu{cpu} {busy} 0 0 {idle} 0 0 0 0 0 0\n");
        line("", 9999, 9999)
            + &line("0", 9 * busy, 0)
            + &line("1", busy, idle)
            + &line("3", busy, 0)
    };
    for (cpu, siblings) in [(0, "0,2"), (1, "1,3"), (3, "1,3")] {
        let path = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
        kernel.state.borrow_mut().files.insert(path, siblings.to_owned());
    }
    kernel.state.borrow_mut().files.insert("/proc/stat".to_owned(), stat(100, 100));
    let mut run = arm_run(&kernel, &[]);
    in_mid_batch(&mut run, move |state| {
        state.slowdown = 10;
        state.files.insert("/proc/stat".to_owned(), stat(175, 125));
    });
    let metadata = run.sweep().unwrap().metadata;
    assert_eq!(metadata.quality.sibling_busy, Some(0.75));
    assert!(metadata.quality.drift > Some(1.0));
    for word in ["SMT sibling", "speed changed"] {
        assert!(metadata.notes.iter().any(|note| note.contains(word)), "{word}");
    }
}
