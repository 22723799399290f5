//! How fast a large event space is screened and profiled, on the kernel's software events.
//!
//! The software PMU has twelve events, so every ID is folded onto one of them. Each group really
//! opens, and is switched and read by the running kernel. Name scenarios to run only those.

use std::error::Error;
use std::io::{self, Write};

use pmuscope_collect::{Options, Site, collect_at};
use pmuscope_dataset::RunFolder;
use pmuscope_pmu::{Descriptor, Errno, Group, GroupOptions, Host, Kernel, Pmu, Request};
use pmuscope_workloads::{Arena, Preset, Stage, Target};
use rustix::time::{ClockId, clock_gettime};

const DEVICES: &str = "/sys/bus/event_source/devices";
/// The software PMU under a name that makes the sweep plan and check it as it would hardware.
const DISGUISED: &str = "disguised";
/// No workload triggers these, so a sweep ends with their screening.
const SILENT: &[u64] = &[7, 8, 9, 10];
/// Each group gets a clock, which is noisy and so takes the most repeats.
const LIVE: &[u64] = &[1, 2, 3, 4, 5, 6];

struct Scenario {
    name: &'static str,
    pmu: &'static str,
    events: u64,
    onto: &'static [u64],
    flags: &'static [&'static str],
}

const SCENARIOS: [Scenario; 3] = [
    Scenario { name: "screening", pmu: "software", events: 65_536, onto: SILENT, flags: &[] },
    Scenario { name: "every-counter", pmu: DISGUISED, events: 6_144, onto: SILENT, flags: &[] },
    Scenario {
        name: "profiling",
        pmu: "software",
        events: 288,
        onto: LIVE,
        flags: &["--no-screen"],
    },
];

struct Folded(&'static [u64]);

impl Site for Folded {
    fn kernel(&self) -> &dyn Kernel {
        self
    }

    fn target(&self) -> Target {
        Target::host(Preset::Hardware, 0)
    }

    fn stage(&self) -> Box<dyn Stage + '_> {
        Box::new(Arena::new(&self.target()).expect("memory for the workloads"))
    }
}

impl Kernel for Folded {
    fn read_file(&self, path: &str) -> io::Result<String> {
        Host.read_file(&path.replace(DISGUISED, "software"))
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        let mut names = Host.list_folder(path)?;
        names.extend((path == DEVICES).then(|| DISGUISED.to_owned()));
        Ok(names)
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let mut request = *request;
        request.config = self.0[request.config as usize % self.0.len()];
        Host.open(&request, leader)
    }

    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno> {
        Host.set_enabled(event, enabled)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        Host.read(leader, words)
    }

    fn close(&self, event: Descriptor) {
        Host.close(event);
    }

    fn allowed_cpus(&self) -> Vec<usize> {
        Host.allowed_cpus()
    }

    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno> {
        Host.set_allowed_cpus(cpus)
    }

    fn preemptions(&self) -> u64 {
        Host.preemptions()
    }
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn run(scenario: &Scenario) -> Result<(), Box<dyn Error>> {
    let out = tempfile::tempdir()?;
    let path = out.path().to_string_lossy();
    let events = format!("0-{}", scenario.events - 1);
    let flags = ["--group-size", "6", "--pmu", scenario.pmu, "--out", &path, "--events", &events];
    let options = Options::from_arguments(flags.iter().chain(scenario.flags).copied())?;
    // The first open and the last close of a software event patch the kernel's code. Hardware
    // events do not, so one of each stays open.
    let software = Pmu::named(&Host, "software")?;
    let _open = Group::open(&Host, &software, scenario.onto, &GroupOptions::default())?;

    let before = cpu_seconds();
    collect_at(&Folded(scenario.onto), &options)?;
    let cpu = cpu_seconds() - before;

    let metadata = RunFolder::open(out.path())?.dataset(scenario.pmu)?.metadata;
    let (timing, groups) = (metadata.timing, scenario.events.div_ceil(6));
    writeln!(
        io::stdout(),
        "{}: {} events in {groups} groups, {} windows: {cpu:.1} s of CPU ({:.2} ms a group), {:.1} s elapsed",
        scenario.name,
        scenario.events,
        metadata.quality.windows,
        1e3 * cpu / groups as f64,
        timing.elapsed_seconds,
    )?;
    if timing.window_seconds > 0.0 {
        writeln!(
            io::stdout(),
            "  in windows that were kept: {:.0}% of CPU time, {:.0}% of elapsed time; rejected: {:?}",
            100.0 * timing.window_seconds / cpu,
            100.0 * timing.window_seconds / timing.profiling_seconds,
            metadata.quality.rejected_windows,
        )?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with('-'));
    // `cargo test --all-targets` runs this too, without `--bench`.
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    if let Some(name) = names.iter().find(|name| SCENARIOS.iter().all(|known| known.name != *name))
    {
        let known = SCENARIOS.map(|scenario| scenario.name).join(", ");
        return Err(format!("there is no scenario {name}; choose from {known}").into());
    }
    let is_chosen =
        |scenario: &&Scenario| names.is_empty() || names.iter().any(|name| name == scenario.name);
    SCENARIOS.iter().filter(is_chosen).try_for_each(run)
}
