//! How long it takes to check one event of a core, with its witnesses, from the plan to the outcome.
//!
//! The PMU is described as a Golden Cove's, but each event is opened as one of the running kernel's
//! clocks, which are noisy and so take the most repeats. Groups of four really open, switch and read,
//! and the workloads are this machine's own.

use std::io::{self, Write};
use std::time::Instant;

use pmuscope_check::Plan;
use pmuscope_collect::{Options, Site, collect_at};
use pmuscope_dataset::RunFolder;
use pmuscope_pmu::{Descriptor, Errno, Group, GroupOptions, Host, Kernel, Pmu, Request};
use pmuscope_testbed::{Core, StandIn};
use pmuscope_workloads::{Arena, Preset, Stage, Target};

const SOFTWARE: u32 = 1;
const TASK_CLOCK: u64 = 1;

struct Disguised(StandIn);

impl Site for Disguised {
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

impl Kernel for Disguised {
    fn read_file(&self, path: &str) -> io::Result<String> {
        self.0.read_file(path)
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        self.0.list_folder(path)
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        Host.open(&Request { pmu_type: SOFTWARE, config: TASK_CLOCK, ..*request }, leader)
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

fn main() -> anyhow::Result<()> {
    let site = Disguised(Core::named("golden-cove").expect("it is a model core").boot(1));
    // The first open and the last close of a software event patch the kernel's code. Hardware
    // events do not, so one stays open.
    let _open = Group::open(
        &Host,
        &Pmu::named(&Host, "software")?,
        &[TASK_CLOCK],
        &GroupOptions::default(),
    )?;
    let (out, started) = (tempfile::tempdir()?, Instant::now());

    let options = Options::from_arguments(["--group-size=4", "--cpu=0"])?;
    let events = vec!["L1-dcache-load-misses".to_owned()];
    let plan = Plan::new(&site, &pmuscope_check::Request { events, ..Default::default() })?;
    let (sweep, specs) = (&plan.sweeps[0], plan.sweeps[0].specs());
    let events = specs.len();
    collect_at(&site, &options.for_sweep(sweep.pmu(), specs, out.path())?)?;
    let findings =
        [pmuscope_analysis::analyze(&RunFolder::open(out.path())?.dataset(sweep.pmu())?)?];
    let outcome = plan.judge(&findings)?.events[0].outcome;

    let (seconds, workloads) = (started.elapsed().as_secs_f64(), findings[0].workloads.len());
    let result = format!("{events} events over {workloads} workloads: {seconds:.1} s");
    Ok(writeln!(io::stdout(), "{result} (a clock is {outcome} as a count of misses)")?)
}
