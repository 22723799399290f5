//! The `counters` command.

use std::io::{self, Write};
use std::process::ExitCode;

use pmuscope_pmu::{CounterProbe, CounterSurvey, ProbeStage};

use crate::output::{print_as, wrap};

/// Lists the counters that user space can read directly, with their values
///
/// It tries every counter register before mapping a perf event, with two mapped, and after
/// unmapping one of them. It succeeds whatever it finds.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pmuscope counters
  pmuscope counters --json | jq '.probes[] | {stage, readable}'")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Runs the command.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    print_as(args.json, &CounterSurvey::take(), write)
}

fn write(out: &mut dyn Write, survey: &CounterSurvey) -> io::Result<()> {
    for probes in survey.probes.chunk_by(|a, b| a.pmu == b.pmu) {
        let cpu = probes[0].cpu.map_or("none of its CPUs".to_owned(), |cpu| format!("CPU {cpu}"));
        writeln!(out, "With events of `{}`, on {cpu}", probes[0].pmu)?;
        probes.iter().try_for_each(|probe| write_probe(out, probe))?;
        if let Some(obstacle) = probes.iter().find_map(|probe| probe.obstacle.as_ref()) {
            writeln!(
                out,
                "  {}",
                wrap(&format!("Nothing was mapped: {obstacle}. See `doctor`."), 2)
            )?;
        }
        writeln!(out)?;
    }
    if let Some(value) = survey.switch_value {
        writeln!(out, "{} is {value}.", survey.switch)?;
    }
    writeln!(out, "{}", wrap(&survey.explanation, 0))
}

fn write_probe(out: &mut dyn Write, probe: &CounterProbe) -> io::Result<()> {
    let stage = match probe.stage {
        ProbeStage::BeforeMapping => "before mapping an event",
        ProbeStage::AfterMapping => "after mapping two",
        ProbeStage::AfterUnmappingOneOfTwo => "after unmapping one of them",
    };
    writeln!(out, "  {stage}: {} readable, {} faulted", probe.readable.len(), probe.faulted)?;
    for counter in &probe.readable {
        writeln!(out, "    {:18} {:#010x} {:20}", counter.name, counter.index, counter.value)?;
    }
    Ok(())
}
