//! Groups through the real kernel. Breakpoints count exactly and have few slots, like hardware
//! counters, and every machine has them.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use perf_event_open_sys::bindings::{HW_BREAKPOINT_W, PERF_TYPE_BREAKPOINT};
use pmuscope_pmu::{
    Access, Errno, Group, GroupOptions, Host, Pmu, Privilege, ReadMode, Refusal, Request, identify,
};
use pmuscope_prerequisites::{program, require};

const MODES: [ReadMode; 3] = [ReadMode::Syscall, ReadMode::User, ReadMode::Sample];
const PAGE_FAULTS: u64 = 0x02;
const MINOR_FAULTS: u64 = 0x05;

/// A variable that shares its cache line with no other.
#[derive(Default)]
#[repr(align(128))]
struct Watched(AtomicU64);

impl Watched {
    fn write(&self, times: u64) {
        for value in 0..times {
            std::hint::black_box(&self.0).store(value, Ordering::Relaxed);
        }
    }
}

fn watch(variables: &[Watched], read: ReadMode, period: u64) -> Result<Group<'static>, Refusal> {
    let request = |variable: &Watched| Request {
        pmu_type: PERF_TYPE_BREAKPOINT,
        bp_type: HW_BREAKPOINT_W,
        config1: variable.0.as_ptr() as u64,
        config2: 8,
        exclude_kernel: true,
        exclude_hv: true,
        ..Request::default()
    };
    let mut options = GroupOptions::new(Privilege::User, read);
    options.sample_period = period;
    Group::from_requests(&Host, &variables.iter().map(request).collect::<Vec<_>>(), &options)
}

fn has_breakpoints() -> bool {
    let opens = watch(&[Watched::default()], ReadMode::Syscall, 0).is_ok();
    require(opens, "permission to open breakpoint events")
}

fn software() -> Option<Pmu> {
    let pmu = Pmu::named(&Host, "software").unwrap();
    let opens = Group::open(&Host, &pmu, &[PAGE_FAULTS], &GroupOptions::default()).is_ok();
    require(opens, "permission to open software events").then_some(pmu)
}

#[test]
fn the_member_beyond_the_last_slot_is_refused_and_the_slots_come_back() {
    if !has_breakpoints() {
        return;
    }
    // No architecture has more than 16 watchpoints.
    let variables: [Watched; 17] = Default::default();
    let refusal = watch(&variables, ReadMode::Syscall, 0).err().unwrap();
    assert_eq!(refusal.errno, Errno::NOSPC);
    let slots = refusal.member;
    assert!(if cfg!(target_arch = "x86_64") { slots == 4 } else { slots >= 2 }, "{slots} slots");

    let mut group = watch(&variables[..slots], ReadMode::Syscall, 0).unwrap();
    let write_all = || (0..slots).for_each(|slot| variables[slot].write(slot as u64 + 1));
    assert_eq!(group.measure(write_all).unwrap().counts, Vec::from_iter(1..=slots as u64));
}

#[test]
fn every_mode_counts_a_window_exactly_and_nothing_between_windows() {
    if !has_breakpoints() {
        return;
    }
    let variables: [Watched; 2] = Default::default();
    for (mode, held) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let mut group = watch(&variables, mode, 4).unwrap();
        if held {
            group.hold().unwrap();
        }
        for writes in [10, 0, 25] {
            variables[0].write(3);
            let work = || (0..2).for_each(|at| variables[at].write(writes << at));
            let reading = group.measure(work).unwrap();
            assert!(reading.is_complete(), "{mode}: {reading:?}");
            assert_eq!(reading.counts, [writes, 2 * writes], "{mode}, held: {held}");
        }
    }
}

#[test]
fn each_sample_has_its_own_values_and_the_total_comes_after_the_last() {
    if !has_breakpoints() {
        return;
    }
    let variables: [Watched; 2] = Default::default();
    let mut group = watch(&variables, ReadMode::Sample, 2).unwrap();
    let expected: Vec<[u64; 2]> = (1..=200).map(|sample| [2 * sample, 6 * sample]).collect();
    // Ten windows of 200 samples of 48 bytes go round the buffer, splitting a record at its end.
    for _ in 0..10 {
        let work = || {
            for _ in 0..400 {
                variables[1].write(3);
                variables[0].write(1);
            }
            variables[1].write(7);
        };
        assert_eq!(group.measure(work).unwrap().counts, [400, 1207]);
        let samples = group.samples().unwrap();
        assert_eq!(samples.iter().collect::<Vec<_>>(), expected);
        assert_eq!(samples.lost(), 0);
    }
}

#[test]
fn a_full_buffer_loses_samples_but_no_counts() {
    if !has_breakpoints() {
        return;
    }
    let variables: [Watched; 1] = Default::default();
    let mut group = watch(&variables, ReadMode::Sample, 1).unwrap();
    assert_eq!(group.measure(|| variables[0].write(3000)).unwrap().counts, [3000]);
    let kept: Vec<u64> = group.samples().unwrap().iter().map(|counts| counts[0]).collect();
    assert!(kept.len() < 3000);
    assert_eq!(kept, Vec::from_iter(1..=kept.len() as u64));

    assert_eq!(group.measure(|| variables[0].write(2)).unwrap().counts, [2]);
    let samples = group.samples().unwrap();
    assert_eq!(samples.lost(), 3000 - kept.len() as u64);
    assert_eq!(samples.iter().collect::<Vec<_>>(), [[1], [2]]);
}

#[test]
fn every_mode_counts_one_fault_for_each_fresh_page() {
    let Some(pmu) = software() else { return };
    let page = rustix::param::page_size();
    for mode in MODES {
        let options = GroupOptions::new(Privilege::User, mode);
        let mut group = Group::open(&Host, &pmu, &[PAGE_FAULTS, MINOR_FAULTS], &options).unwrap();
        let mut faults = |pages: usize| {
            let mut memory = memmap2::MmapMut::map_anon(pages * page).unwrap();
            let _ = memory.advise(memmap2::Advice::NoHugePage);
            let touch = || memory.iter_mut().step_by(page).for_each(|byte| *byte = 1);
            group.measure(touch).unwrap().counts.to_vec()
        };
        // The first window also faults the test's own code in.
        faults(1);
        assert_eq!(faults(50), [50, 50], "{mode}");
    }
}

#[test]
fn software_events_asked_to_be_read_directly_fall_back_and_say_so() {
    let Some(pmu) = software() else { return };
    let cpu = pmu.choose_cpu(&Host, None).unwrap();
    let negotiate = |read| Access::negotiate(&Host, &pmu, cpu, false, read).unwrap();
    let fell_back = |access: &Access| access.notes.iter().any(|note| note.contains("fell back"));
    for (wanted, used, says_so) in [
        (ReadMode::Auto, ReadMode::Syscall, false),
        (ReadMode::User, ReadMode::Syscall, true),
        (ReadMode::Sample, ReadMode::Sample, false),
    ] {
        let access = negotiate(wanted);
        assert_eq!((access.options.read, fell_back(&access)), (used, says_so), "{wanted}");
    }
}

#[test]
fn the_page_size_is_the_one_that_the_process_was_started_with() {
    let vector = std::fs::read("/proc/self/auxv").unwrap();
    let words: Vec<_> = vector.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect();
    let stated = words.chunks(2).find(|pair| pair[0] == libc::AT_PAGESZ).unwrap()[1];
    assert_eq!(identify(&Host, 0).page_size, Some(stated));
}

#[test]
fn the_page_size_is_known_under_valgrind_too() {
    let Some(valgrind) = program("valgrind") else { return };
    let output = Command::new(valgrind)
        .args(["--quiet", "--tool=none"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", "the_page_size_is_the_one_that_the_process_was_started_with"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
}
