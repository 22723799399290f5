//! Every workload builds and runs on this machine, with each page size.

use pmuscope_dataset::Structure;
use pmuscope_workloads::{Arch, Arena, Catalogue, Entry, Error, Preset, Target};

/// Returns how many ran. Only huge pages may be refused: Linux is free not to grant them.
fn run_all(target: &Target, is_wanted: impl Fn(&Entry) -> bool) -> usize {
    let catalogue = Catalogue::new(target).unwrap();
    let mut arena = Arena::new(target).unwrap();
    let mut ran = 0;
    for entry in catalogue.entries().iter().filter(|entry| is_wanted(entry)) {
        match arena.load(entry) {
            Ok(mut loaded) => {
                loaded.run(0);
                loaded.run(entry.iterations());
                loaded.warm();
                loaded.run(1);
                ran += 1;
            }
            Err(Error::Unavailable { .. }) if entry.workload().family == "load-huge" => {}
            Err(error) => panic!("{}: {error}", entry.name()),
        }
    }
    ran
}

fn thread_usage() -> libc::rusage {
    // SAFETY: zero is a valid `rusage`, and the call only fills it in.
    #[allow(unsafe_code)]
    unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage), 0);
        usage
    }
}

/// Set by the script that runs these tests under qemu-user, whose own work shows in the usage.
fn is_emulated() -> bool {
    std::env::var_os("PMUSCOPE_EMULATED").is_some()
}

#[test]
fn every_workload_runs_with_pages_of_4_16_and_64_kib() {
    for page_size in [4096, 16384, 65536] {
        let mut target = Target::host(Preset::Tiny, 0);
        if page_size >= target.page_size {
            target.page_size = page_size;
            assert!(run_all(&target, |_| true) > 300);
        }
    }
}

#[test]
fn the_hardware_catalogue_runs_within_a_small_memory_limit() {
    let mut target = Target::host(Preset::Hardware, 0);
    target.memory_limit = 2048 * target.page_size;
    // An emulator takes seconds to translate a long chain.
    let is_short = |entry: &Entry| entry.workload().footprint.code_lines < Some(4096);
    assert!(run_all(&target, |entry| !is_emulated() || is_short(entry)) > 300);
}

#[test]
fn a_rung_for_a_very_large_cache_may_take_all_the_memory() {
    let mut target = Target::host(Preset::Hardware, 0);
    (target.line_size, target.memory_limit) = (64, 80 << 20);
    target.reported = [(Structure::L3, 72 << 20)].into();
    assert_eq!(run_all(&target, |entry| entry.name() == "load-reordered-1310720"), 1);
}

#[test]
fn windows_fault_and_sleep_as_often_as_they_declare() {
    let target = Target::host(Preset::Tiny, 0);
    let catalogue = Catalogue::new(&target).unwrap();
    let mut arena = Arena::new(&target).unwrap();
    let is_checked = |entry: &&Entry| !is_emulated() || entry.sleeps();
    for entry in catalogue.entries().iter().filter(is_checked) {
        let mut loaded = arena.load(entry).unwrap();
        let declared = |name| entry.workload().count(name).unwrap() as i64;
        // The kernel may migrate a page or preempt the thread, so one clean window is enough.
        let mut seen = Vec::new();
        let is_clean = (0..50).any(|_| {
            let before = thread_usage();
            loaded.run(entry.iterations());
            let after = thread_usage();
            let (faults, sleeps) =
                (after.ru_minflt - before.ru_minflt, after.ru_nvcsw - before.ru_nvcsw);
            seen.push((faults, sleeps));
            (faults == declared("page_faults") || is_emulated())
                && sleeps == declared("context_switches")
        });
        assert!(is_clean, "{} had these faults and sleeps: {seen:?}", entry.name());
    }
}

#[test]
fn workloads_for_another_machine_are_refused() {
    let other = if Arch::HOST == Arch::X86_64 { Arch::Aarch64 } else { Arch::X86_64 };
    let foreign = Target::new(other, Preset::Tiny);
    assert!(matches!(Arena::new(&foreign), Err(Error::WrongMachine(_))));
    let catalogue = Catalogue::new(&foreign).unwrap();
    let mut arena = Arena::new(&Target::host(Preset::Tiny, 0)).unwrap();
    assert!(matches!(arena.load(&catalogue.entries()[0]), Err(Error::WrongMachine(_))));
}
