use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Structure;

/// The newest run-folder format that this version reads, and the one it writes.
pub const FORMAT: u32 = 1;

/// The contents of `dataset.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Metadata {
    pub format: u32,
    pub tool_version: String,
    pub pmu: String,
    pub source: Source,
    /// Whether the counters belong to a simulator or an emulator.
    pub simulated: bool,
    pub machine: Machine,
    /// Capacities as the system or the user stated them, in bytes or entries. They only name the
    /// knees that the analysis measures.
    pub reported: BTreeMap<Structure, u64>,
    /// Present if the events were opened through perf.
    pub perf: Option<PerfPmu>,
    /// Whether counts include kernel mode.
    pub includes_kernel: bool,
    /// Everything that must stay the same for a run to be resumed or merged.
    pub settings: BTreeMap<String, serde_json::Value>,
    /// A command line that repeats the run.
    pub command: String,
    /// True until every event that was asked for has a status.
    pub partial: bool,
    /// The rows of `status.csv` when the dataset was last saved.
    pub events: usize,
    /// After a merge with gaps, the shards that are there in full, each as `I/N`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merged_shards: Vec<String>,
    pub timing: Timing,
    pub quality: Quality,
    /// Sentences for the reader of the report: what was skipped, what to doubt.
    pub notes: Vec<String>,
}

impl Metadata {
    pub fn new(pmu: impl Into<String>, source: Source) -> Self {
        Self {
            format: FORMAT,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            pmu: pmu.into(),
            source,
            simulated: matches!(source, Source::Valgrind | Source::Gem5),
            ..Self::default()
        }
    }

    /// Adds the sentences that are not among the notes yet.
    pub fn add_notes(&mut self, sentences: impl IntoIterator<Item = String>) {
        for sentence in sentences {
            if !self.notes.contains(&sentence) {
                self.notes.push(sentence);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    Perf,
    Valgrind,
    Gem5,
    #[default]
    Import,
}

/// The measured machine. Empty text and `None` are unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Machine {
    /// `x86_64` or `aarch64`.
    pub arch: String,
    pub cpu_model: String,
    /// As perf's `mapfile.csv` matches it: `AuthenticAMD-25-1-1`, or a MIDR such as `0x00000000410fd0c0`.
    pub cpuid: String,
    pub microcode: String,
    pub kernel: String,
    pub hypervisor: String,
    pub page_size: Option<u64>,
    /// The bytes in one line of a footprint; 64 if unknown.
    pub line_size: Option<u64>,
}

/// What is needed to turn a raw config back into something that `perf stat` accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PerfPmu {
    /// The files of sysfs `format/`, such as `event` → `config:0-7,32-35`.
    pub format: BTreeMap<String, String>,
    /// The sysfs `cpus` list, on a machine with several core types.
    pub cpus: Option<String>,
    pub is_core: bool,
    /// The most events that were seen to run together.
    pub counters: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timing {
    /// RFC 3339, in UTC.
    pub started: String,
    /// Summed over every resumed part.
    pub elapsed_seconds: f64,
    pub screening_seconds: f64,
    pub profiling_seconds: f64,
    /// The part of `profiling_seconds` that was spent inside measured windows.
    pub window_seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Quality {
    pub windows: u64,
    /// Windows that were thrown away and measured again, by reason.
    pub rejected_windows: BTreeMap<String, u64>,
    /// The largest relative change of the control measurement over the run.
    pub drift: Option<f64>,
    /// The largest share of time for which the SMT sibling was busy during a batch.
    pub sibling_busy: Option<f64>,
    /// Workloads that crashed or hung, with the cause. Their counts are unknown.
    pub failed_workloads: BTreeMap<String, String>,
}
