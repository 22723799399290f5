use std::path::Path;
use std::process::ExitCode;

use pmuscope_dataset::{Structure, Workload};
use pmuscope_text::layout::columns;
use pmuscope_workloads::{Catalogue, Entry, Preset, Target};

use crate::console::{print, remark};

const EXAMPLES: &str = "\
Examples:
  pmuscope workloads                     Every workload that a sweep of this machine runs
  pmuscope workloads --json              The same, with every known count
  pmuscope workloads --verify            Do the workloads have their effects on this CPU?
  pmuscope workloads --verify --cpu 4    The same, on another type of core";

/// List the workloads, or check by timing that they work on this CPU
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Time the cache, TLB and branch contrasts; needs no performance counters
    #[arg(long)]
    verify: bool,
    /// The CPU to describe or to time [default: the first]
    #[arg(long, value_name = "N")]
    cpu: Option<usize>,
    /// The catalogue to list
    #[arg(long, default_value = "default", conflicts_with = "verify")]
    preset: PresetName,
    /// The seed of the random orders and mixtures
    #[arg(long, value_name = "N", default_value_t = Target::DEFAULT_SEED)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PresetName {
    /// Sized for the machine's own caches
    Default,
    /// What `--source valgrind` runs
    Valgrind,
    /// Small footprints and short windows, for a simulator with small caches
    Simulator,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = if args.verify { verify(&args)? } else { list(&args)? };
    print(&text)?;
    Ok(ExitCode::SUCCESS)
}

fn verify(args: &Args) -> anyhow::Result<String> {
    remark("Timing the workloads, which takes a few seconds.");
    let verification = pmuscope_workloads::verify(args.cpu, args.seed)?;
    Ok(if args.json {
        format!("{:#}\n", serde_json::json!(verification))
    } else {
        verification.to_string()
    })
}

fn list(args: &Args) -> anyhow::Result<String> {
    if let Some(cpu) = args.cpu {
        let exists = Path::new(&format!("/sys/devices/system/cpu/cpu{cpu}")).exists();
        anyhow::ensure!(exists, "this machine has no CPU {cpu}; `pmuscope doctor` lists its CPUs");
    }
    let preset = match args.preset {
        PresetName::Default => Preset::Hardware,
        PresetName::Valgrind => Preset::Valgrind,
        PresetName::Simulator => Preset::Tiny,
    };
    let mut target = Target::host(preset, args.cpu.unwrap_or(0));
    target.seed = args.seed;
    let catalogue = Catalogue::new(&target)?;
    let entries = catalogue.entries();
    let screening = entries.iter().filter(|entry| entry.is_screening()).count();
    remark(format_args!(
        "{} workloads for {}, of which {screening} screen.",
        entries.len(),
        target.arch
    ));
    catalogue.notes().iter().for_each(|note| remark(format_args!("note: {note}")));
    if args.json {
        let rows: Vec<&Workload> = entries.iter().map(Entry::workload).collect();
        return Ok(format!("{:#}\n", serde_json::json!(rows)));
    }
    let mut table =
        vec![["workload", "family", "instructions", "data", "code", "role"].map(String::from)];
    for entry in entries {
        let row = entry.workload();
        let instructions = format!("{:>12}", row.count("instructions").unwrap_or_default());
        let data = footprint(row.footprint.data_lines, row.footprint.data_pages, &target);
        let code = footprint(row.footprint.code_lines, row.footprint.code_pages, &target);
        let role = match (row.is_confirmation(), entry.is_screening()) {
            (true, _) => "confirmation",
            (_, true) => "screening",
            _ => "",
        };
        table.push([row.name.clone(), row.family.clone(), instructions, data, code, role.into()]);
    }
    Ok(columns(&table).join("\n") + "\n")
}

fn footprint(lines: Option<u64>, pages: Option<u64>, target: &Target) -> String {
    let Some(lines @ 1..) = lines else { return "-".to_owned() };
    let size = Structure::L1d.describe(lines * target.line_size);
    match pages {
        Some(1) => format!("{size} in 1 page"),
        Some(pages) => format!("{size} in {pages} pages"),
        None => format!("{size} in huge pages"),
    }
}
