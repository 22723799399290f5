//! Times a whole default `pmuscope run` on a PMU with a real core's shape. See [`Shaped`].
//!
//! Name a shape, and after it any further flags of `run`. The run is the product's own, with its
//! worker and its reports.

#![allow(dead_code, reason = "the modules of the binary hold more than a run needs")]

#[path = "../src/console.rs"]
mod console;
#[path = "../src/findings.rs"]
mod findings;
#[path = "../src/live_report.rs"]
mod live_report;
#[path = "../src/report_folder.rs"]
mod report_folder;

use std::collections::BTreeSet;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, bail};
use pmuscope_campaign::worker::{Service, serve_as};
use pmuscope_collect::{Error, Options, Site};
use pmuscope_dataset::{Encoding, Metadata, RunFolder, Status};
use pmuscope_mappings::Table;
use pmuscope_perf::Rig;
use pmuscope_pmu::Kernel;
use pmuscope_testbed::{Shaped, machines};
use pmuscope_workloads::{Arena, Preset, Stage, Target};

/// Tells the worker which shape to serve.
const SHAPE: &str = "PMUSCOPE_BENCH_SHAPE";
const LINUX_TABLES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/mappings/linux/arch/x86");

struct Machine(Shaped);

impl Machine {
    fn of_this_run() -> anyhow::Result<Self> {
        let published = |table: &str| -> anyhow::Result<BTreeSet<Encoding>> {
            Ok(Table::open_for(table, &Metadata::default())?
                .encodings_of("cpu")
                .into_iter()
                .collect())
        };
        Ok(Self(match &*env::var(SHAPE)? {
            "skylake" => Shaped::new(
                machines::skylake(),
                published(&format!("{LINUX_TABLES}/skylake"))?,
                [0xc0, 0x3c],
            ),
            "zen3" => Shaped::new(
                machines::zen3(),
                published(&format!("{LINUX_TABLES}/amdzen3"))?,
                [0xc0, 0x76],
            ),
            "m1" => {
                // Apple publishes about half of the IDs that count.
                let unpublished = (0..=0xff).step_by(4).map(Encoding::from);
                let live = published("apple-m1")?.into_iter().chain(unpublished).collect();
                Shaped::new(machines::m1(), live, [0x8c, 0x02])
            }
            other => bail!("there is no shape {other}; choose from skylake, zen3 and m1"),
        }))
    }
}

impl Site for Machine {
    fn kernel(&self) -> &dyn Kernel {
        &self.0
    }

    fn target(&self) -> Target {
        Target::host(Preset::Hardware, 0)
    }

    fn stage(&self) -> Box<dyn Stage + '_> {
        Box::new(self.0.stage(Arena::new(&self.target()).expect("memory for the workloads")))
    }

    fn has_worker(&self) -> bool {
        true
    }
}

struct Worker(Rig<'static>);

impl Service for Worker {
    const ROLE: &'static str = Rig::ROLE;
    type Setup = <Rig<'static> as Service>::Setup;
    type Request = <Rig<'static> as Service>::Request;
    type Reply = <Rig<'static> as Service>::Reply;

    fn start(setup: Self::Setup) -> Result<Self, Error> {
        let machine = Box::leak(Box::new(Machine::of_this_run().map_err(Error::failed)?));
        Rig::new(machine.kernel(), &setup, || Ok(machine.stage())).map(Self)
    }

    fn handle(&mut self, request: Self::Request) -> Result<Self::Reply, Error> {
        self.0.handle(request)
    }
}

fn run(flags: &[String]) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut options = Options::from_arguments(flags)?;
    let out = options.out.get_or_insert_with(|| scratch.path().join("run")).clone();
    let (machine, page, started) =
        (Machine::of_this_run()?, out.join("report/index.html"), Instant::now());
    let first_report = thread::spawn(move || {
        while !page.exists() {
            thread::sleep(Duration::from_millis(500));
        }
        started.elapsed().as_secs_f64()
    });
    live_report::collect_and_report(&options, &out, Some(&machine))?;
    let whole = started.elapsed().as_secs_f64();
    let first_report = first_report.join().ok().context("no report was written")?.min(whole);

    let mut text = format!("\nfirst report after {first_report:.0} s, whole run {whole:.0} s\n");
    for dataset in RunFolder::open(&out)?.datasets()? {
        let count =
            |status| dataset.statuses.values().filter(|known| known.status == status).count();
        let timing = &dataset.metadata.timing;
        text += &format!(
            "{}: {} measured, {} inferred, {} silent; screening and fingerprints {:.0} s, profiling {:.0} s, {:.0}% of it in windows\n",
            dataset.metadata.pmu,
            count(Status::Measured),
            count(Status::Inferred),
            count(Status::Silent),
            timing.screening_seconds,
            timing.profiling_seconds,
            100.0 * timing.window_seconds / timing.profiling_seconds,
        );
    }
    console::print(&text)
}

fn main() -> anyhow::Result<ExitCode> {
    if let Some(status) = serve_as::<Worker>() {
        return Ok(status);
    }
    let mut words: Vec<String> = env::args().skip(1).collect();
    if env::var_os(SHAPE).is_some() {
        return run(&words).map(|()| ExitCode::SUCCESS);
    }
    // `cargo test --all-targets` runs this too, without `--bench`.
    if words.pop_if(|last| last == "--bench").is_none() {
        return Ok(ExitCode::SUCCESS);
    }
    let (shape, flags) =
        words.split_first().map_or(("skylake", &[][..]), |(shape, flags)| (shape, flags));
    let status = Command::new(env::current_exe()?).env(SHAPE, shape).args(flags).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
