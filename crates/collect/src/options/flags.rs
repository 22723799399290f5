//! The flags of a collection.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args, Command, ValueEnum};
use pmuscope_campaign::{Error, Shard};

use super::gem5::Gem5Options;
use super::given::Given;
use super::valgrind::ValgrindOptions;

const EVENTS: &str = "What to sweep";
const MEASURING: &str = "How to measure";
const UNATTENDED: &str = "Unattended runs";

/// The options of a collection. Each is a flag, and a key of a `--config` file.
///
/// Only [`Options::from_arguments`] makes them, so every value has passed the flags' own checks.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// The folder to write; if it holds an earlier run of the same command, that run carries on
    #[arg(short, long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Read options from a TOML file whose keys are these flags; the command line wins
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,

    /// Where counts come from [default: every core PMU; without one, `software` and Valgrind]
    #[arg(long, help_heading = EVENTS)]
    pub(crate) source: Option<SourceKind>,
    /// Sweep this PMU of /sys/bus/event_source/devices; may be repeated
    #[arg(long = "pmu", value_name = "NAME", help_heading = EVENTS)]
    pub(crate) pmus: Vec<String>,
    /// Fail instead of falling back to software and simulated counters
    #[arg(long, help_heading = EVENTS)]
    pub(crate) require_hardware: bool,
    /// Raw configs and ranges (0x00-0xff,0x1c2), a config with its config1 (0x1b7_0x10001), fields
    /// (event=0x24,umask=0x00-0xff), events and names as perf takes them, generic:NAME (left to the
    /// kernel to choose), mapping:NAME or @FILE [default: the PMU's whole space]
    #[arg(short, long, value_name = "SPEC", help_heading = EVENTS)]
    pub(crate) events: Vec<String>,
    /// Leave these events out; written like --events
    #[arg(long, value_name = "SPEC", help_heading = EVENTS)]
    pub(crate) exclude: Vec<String>,
    /// On x86, try every unit mask of every event code, and profile all that count, instead of
    /// inferring those that repeat or add up others
    #[arg(long, help_heading = EVENTS)]
    pub(crate) exhaustive: bool,
    /// Run only the workloads whose name or family matches; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = EVENTS)]
    pub(crate) workloads: Vec<glob::Pattern>,
    /// Add your own code to the workloads: a shared object that exports setup() and run(n), and
    /// may state what an iteration does (see pmuscope.h); may be repeated
    #[arg(long = "workload", value_name = "FILE.so", help_heading = EVENTS)]
    pub(crate) workload_files: Vec<PathBuf>,
    /// The size of the catalogue and of its windows
    #[arg(long, default_value = "default", help_heading = EVENTS)]
    pub(crate) preset: Preset,

    /// Measure on this CPU [default: one of the PMU's own that this process may use]
    #[arg(long, value_name = "N", help_heading = MEASURING)]
    pub(crate) cpu: Option<usize>,
    /// Measure every count exactly N times [default: until the repeats agree]
    #[arg(long, value_name = "N", help_heading = MEASURING)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub(crate) repeats: Option<u32>,
    /// Count at most N events at once [default: as many as will run together]
    #[arg(long, value_name = "N", help_heading = MEASURING)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=1000))]
    pub(crate) group_size: Option<usize>,
    /// Profile every event, without first screening out those that stay at zero
    #[arg(long, help_heading = MEASURING)]
    pub(crate) no_screen: bool,
    /// The seed of the workloads and of the order of measurements
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = MEASURING)]
    pub(crate) seed: u64,
    /// How counters are read
    #[arg(long, value_name = "MODE", default_value = "auto", help_heading = MEASURING)]
    pub(crate) read: ReadMode,
    /// Count kernel mode too on a core PMU
    #[arg(long, help_heading = MEASURING)]
    pub(crate) include_kernel: bool,
    /// Add a pass that finds out which counters stay exact under signals, faults and preemption
    #[arg(long, help_heading = MEASURING)]
    pub(crate) determinism: bool,

    /// Print the plan and an estimate, then stop
    #[arg(long, help_heading = UNATTENDED)]
    pub dry_run: bool,
    /// Start no new batch after this long (90s, 8h), and exit with status 75
    #[arg(long, value_name = "DURATION", help_heading = UNATTENDED)]
    #[arg(value_parser = humantime::parse_duration)]
    pub(crate) time_limit: Option<Duration>,
    /// Store counts after at most N events, so that a crash loses less [default: a few hundred]
    #[arg(long, value_name = "N", help_heading = UNATTENDED)]
    pub(crate) batch_size: Option<NonZeroUsize>,
    /// Sweep only part I of N, counted from 1; `merge` joins the parts
    #[arg(long, value_name = "I/N", help_heading = UNATTENDED)]
    pub(crate) shard: Option<Shard>,
    /// Give up on a workload that has not answered after this long [default: set by the source]
    #[arg(long, value_name = "DURATION", help_heading = UNATTENDED)]
    #[arg(value_parser = humantime::parse_duration)]
    pub(crate) workload_timeout: Option<Duration>,

    #[command(flatten, next_help_heading = "Valgrind")]
    pub(crate) valgrind: ValgrindOptions,
    #[command(flatten, next_help_heading = "gem5")]
    pub(crate) gem5: Gem5Options,

    /// The flags that were given, on the command line or in the file.
    #[arg(skip)]
    pub(crate) given: Given,
    /// Whether the sweep is only a step of a command that prints results of its own.
    #[arg(skip)]
    pub(crate) is_quiet: bool,
}

/// The values of `--source`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum SourceKind {
    /// The kernel's PMUs
    Perf,
    /// Callgrind's simulated caches, TLBs and branch predictor
    Valgrind,
    /// Linux on a simulated Arm machine
    Gem5,
}

/// The values of `--preset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Preset {
    /// Sized for the machine's own caches
    Default,
    /// Small footprints and short windows, for a simulator with small caches
    Simulator,
}

/// The values of `--read`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum ReadMode {
    /// From user space where that works, else by system call
    Auto,
    /// One read() for each group
    Syscall,
    /// From user space, through each event's mapped page
    User,
    /// Group snapshots from the ring buffer
    Sample,
}

pub(super) fn parser() -> Command {
    Options::augment_args(Command::new("collect").no_binary_name(true).disable_help_flag(true))
}

/// The first paragraph of clap's message; the rest points at a `--help` that this parser lacks.
pub(super) fn usage(error: clap::Error) -> Error {
    let text = error.to_string();
    let first = text.split("\n\n").next().unwrap_or_default();
    Error::Usage(first.trim_start_matches("error: ").trim_end().to_owned())
}

pub(super) fn is_switch(flag: &Arg) -> bool {
    !flag.get_action().takes_values()
}
