mod disassembly;
mod folding;
mod one;

use std::path::Path;
use std::process::ExitCode;

use pmuscope_dataset::{Workload, nearest_names};
use pmuscope_text::layout::columns;
use pmuscope_workloads::{Arch, Catalogue, Entry, Feature, Preset, Target};

use self::one::footprint;
use crate::console::{bad_usage, print, remark};

const EXAMPLES: &str = "\
Examples:
  pmuscope workloads                     Every workload that a sweep of this machine runs
  pmuscope workloads --json              The same, with every known count
  pmuscope workloads load-packed-512     Its purpose, known counts and machine code
  pmuscope workloads --verify            Do the workloads have their effects on this CPU?
  pmuscope workloads --verify --cpu 4    The same, on another type of core";

/// List the workloads, show one, or check by timing that they work on this CPU
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A workload to show, or a family to list
    #[arg(conflicts_with = "verify")]
    name: Option<String>,
    /// Show every instruction, without folding repeats
    #[arg(long, requires = "name")]
    full: bool,
    /// The instruction set [default: this machine's]
    #[arg(long, conflicts_with_all = ["verify", "cpu"])]
    arch: Option<ArchName>,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum ArchName {
    #[value(name = "x86_64", alias = "x86-64")]
    X86_64,
    #[value(alias = "arm64")]
    Aarch64,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = if args.verify { verify(&args)? } else { describe(&args)? };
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

fn describe(args: &Args) -> anyhow::Result<String> {
    let catalogue = Catalogue::new(&target(args)?)?;
    let (target, entries) = (catalogue.target(), catalogue.entries());
    let Some(name) = &args.name else {
        let screening = entries.iter().filter(|entry| entry.is_screening()).count();
        let (count, arch) = (entries.len(), target.arch);
        remark(format_args!("{count} workloads for {arch}, of which {screening} screen."));
        catalogue.notes().iter().for_each(|note| remark(format_args!("note: {note}")));
        return list(entries.iter().collect(), target, args.json);
    };
    let family: Vec<_> = entries.iter().filter(|entry| entry.workload().family == *name).collect();
    match catalogue.get(name) {
        Some(entry) if args.json => Ok(format!("{:#}\n", one::json(entry, target))),
        Some(entry) => Ok(one::text(entry, target, args.full)),
        None if !family.is_empty() => list(family, target, args.json),
        None => Err(unknown(name, entries)),
    }
}

fn unknown(name: &str, entries: &[Entry]) -> anyhow::Error {
    let names = entries.iter().flat_map(|entry| [entry.name(), &entry.workload().family]);
    let advice = match nearest_names(name, names).join(", ") {
        nearest if nearest.is_empty() => "`pmuscope workloads` lists them".to_owned(),
        nearest => format!("the nearest are {nearest}"),
    };
    bad_usage(format!(
        "there is no workload `{name}`; {advice}. A run on another machine or source may need \
         --arch, --preset or --seed"
    ))
}

fn target(args: &Args) -> anyhow::Result<Target> {
    if let Some(cpu) = args.cpu {
        let exists = Path::new(&format!("/sys/devices/system/cpu/cpu{cpu}")).exists();
        anyhow::ensure!(exists, "this machine has no CPU {cpu}; `pmuscope doctor` lists its CPUs");
    }
    let preset = match args.preset {
        PresetName::Default => Preset::Hardware,
        PresetName::Valgrind => Preset::Valgrind,
        PresetName::Simulator => Preset::Tiny,
    };
    let arch = args.arch.map_or(Arch::HOST, |name| match name {
        ArchName::X86_64 => Arch::X86_64,
        ArchName::Aarch64 => Arch::Aarch64,
    });
    let mut target = Target::host(preset, args.cpu.unwrap_or(0));
    if arch != Arch::HOST {
        target = Target::new(arch, preset);
        target.features.extend([Feature::Fma, Feature::Aes, Feature::HugePages]);
        target.features.extend(match arch {
            Arch::X86_64 => &[Feature::Avx2, Feature::Avx512][..],
            Arch::Aarch64 => &[Feature::Lse],
        });
    }
    target.seed = args.seed;
    Ok(target)
}

fn list(entries: Vec<&Entry>, target: &Target, json: bool) -> anyhow::Result<String> {
    if json {
        let rows: Vec<&Workload> = entries.into_iter().map(Entry::workload).collect();
        return Ok(format!("{:#}\n", serde_json::json!(rows)));
    }
    let mut table =
        vec![["workload", "family", "instructions", "data", "code", "role"].map(String::from)];
    for entry in entries {
        let row = entry.workload();
        let instructions = format!("{:>12}", row.count("instructions").unwrap_or_default());
        let data = footprint(row.footprint.data_lines, row.footprint.data_pages, target);
        let code = footprint(row.footprint.code_lines, row.footprint.code_pages, target);
        let role = match (row.is_confirmation(), entry.is_screening()) {
            (true, _) => "confirmation",
            (_, true) => "screening",
            _ => "",
        };
        table.push([row.name.clone(), row.family.clone(), instructions, data, code, role.into()]);
    }
    Ok(columns(&table).join("\n") + "\n")
}
