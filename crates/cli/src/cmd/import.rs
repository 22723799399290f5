use std::path::PathBuf;
use std::process::ExitCode;

use pmuscope_collect::counted;
use pmuscope_dataset::argument_without_folders;
use pmuscope_import::{Capacities, DecimalMark, Options, Written};

use crate::console::{print, remark, shell_word};

/// Turn other tools' measurements into a run folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pmuscope import table --workloads workloads.csv --counts counts.csv.gz --out m1
  pmuscope import cat OUT_DIR/*.data.reads --caches 48K,1280K,36M --out icelake
  pmuscope import perf-stat --workloads workloads.csv runs/*.txt --out mine")]
pub(crate) struct Args {
    #[command(subcommand)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Format {
    /// Your own workloads and counts, as two CSV tables
    #[command(after_help = "\
Examples:
  pmuscope import table --workloads workloads.csv --counts counts.csv.gz --out m1
  pmuscope import table --workloads w.csv --counts c.csv --caches 32K,512K --tlbs 64,2048 --out zen

Limits: 1 GiB of counts after decompression, 262,144 events, 200,000 workloads.")]
    Table {
        #[command(flatten)]
        table: WorkloadTable,
        /// Wide (workload, repeat, a column for each event) or long (workload, event, repeat, count);
        /// a column `pmu` makes a dataset for each PMU
        #[arg(long, value_name = "FILE")]
        counts: PathBuf,
        #[command(flatten)]
        target: Target,
    },
    /// Data-cache files of PAPI's Counter Analysis Toolkit
    #[command(after_help = "\
Examples:
  pmuscope import cat OUT_DIR/*.data.reads OUT_DIR/*.data.writes --out power
  pmuscope import cat *.data.reads.stat --caches 48K,1280K,36M --out icelake")]
    Cat {
        /// EVENT.data.reads or EVENT.data.writes, raw or .stat
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        target: Target,
    },
    /// Output of `perf stat` (plain, -x or -j), one file for each workload
    #[command(after_help = "\
Examples:
  perf stat -r 5 -e r00c0,r01d1 -o runs/chase.txt ./chase
  pmuscope import perf-stat --workloads workloads.csv runs/*.txt --out mine")]
    PerfStat {
        #[command(flatten)]
        table: WorkloadTable,
        /// Each is named after its workload: chase.txt holds the counts of `chase`
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        target: Target,
    },
}

#[derive(clap::Args)]
struct WorkloadTable {
    /// A column `workload`, and a column for each behaviour whose count you know
    #[arg(long, value_name = "FILE")]
    workloads: PathBuf,
    /// How to read a number such as 1,234 in a table that gives no other clue
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(clap::Args)]
struct Target {
    /// The run folder to create or add to
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Sizes of the L1 data, L2 and L3 caches, such as 48K,1280K,36M; or by name, such as l1i=32K
    #[arg(long, value_name = "SIZES", value_parser = Capacities::of_caches)]
    caches: Option<Capacities>,
    /// Entries of the data and second-level TLBs, such as 64,1536; or by name, such as itlb=128
    #[arg(long, value_name = "ENTRIES", value_parser = Capacities::of_tlbs)]
    tlbs: Option<Capacities>,
    /// Bytes in a cache line [default: 64, or CAT's shortest stride]
    #[arg(long, value_name = "BYTES", value_parser = line_size)]
    line_size: Option<u64>,
    /// The dataset's name [default: table, cat, or cpu for perf events that name no PMU]
    #[arg(long, value_name = "NAME")]
    pmu: Option<String>,
    /// The measured CPU, such as GenuineIntel-6-6A or a MIDR; it selects the published table
    #[arg(long, value_name = "ID")]
    cpuid: Option<String>,
}

fn line_size(text: &str) -> Result<u64, &'static str> {
    let is_valid = |bytes: &u64| bytes.is_power_of_two() && (8..=4096).contains(bytes);
    text.parse().ok().filter(is_valid).ok_or("expected a power of two from 8 to 4096")
}

impl Target {
    fn options(&self, decimal_mark: Option<Mark>) -> Options {
        Options {
            pmu: self.pmu.clone(),
            caches: self.caches.clone().unwrap_or_default(),
            tlbs: self.tlbs.clone().unwrap_or_default(),
            line_size: self.line_size,
            cpuid: self.cpuid.clone(),
            decimal_mark: decimal_mark.map(|mark| match mark {
                Mark::Point => DecimalMark::Point,
                Mark::Comma => DecimalMark::Comma,
            }),
            command: recorded_command(),
        }
    }
}

/// Run folders get shared, so the command is recorded without the user's folders.
fn recorded_command() -> String {
    let mut words = vec!["pmuscope".to_owned()];
    let mut arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = arguments.next() {
        if word == "--out" {
            arguments.next();
        } else if !word.starts_with("--out=") {
            words.push(shell_word(&argument_without_folders(&word)));
        }
    }
    words.join(" ") + " --out DIR"
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (import, target) = match &args.format {
        Format::Table { table, counts, target } => {
            let options = target.options(table.decimal_mark);
            (pmuscope_import::read_table(&table.workloads, counts, &options)?, target)
        }
        Format::Cat { files, target } => {
            (pmuscope_import::read_cat(files, &target.options(None))?, target)
        }
        Format::PerfStat { table, files, target } => {
            let options = target.options(table.decimal_mark);
            (pmuscope_import::read_perf_stat(&table.workloads, files, &options)?, target)
        }
    };
    for warning in &import.warnings {
        remark(format_args!("warning: {warning}"));
    }
    for written in import.write(&target.out)? {
        if let Some(place) = &written.moved_aside {
            remark(format_args!("note: an incomplete import was moved to {}", place.display()));
        }
        print(&summary(&written))?;
    }
    remark(format_args!("Next: pmuscope analyze {}", shell_word(&target.out.to_string_lossy())));
    Ok(ExitCode::SUCCESS)
}

fn summary(written: &Written) -> String {
    let unmeasured = match written.unmeasured {
        0 => String::new(),
        count => format!(" ({count} without counts)"),
    };
    let (events, workloads) =
        (counted(written.events, "events"), counted(written.workloads, "workloads"));
    format!("{}: imported {events}{unmeasured} over {workloads}\n", written.pmu)
}
