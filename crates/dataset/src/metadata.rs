use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::privacy::{text_without_folders, without_last_words};
use crate::{Encoding, EventId, Structure, Work};

/// The newest run-folder format that this version reads, and the one it writes.
pub(crate) const FORMAT: u32 = 2;

/// The contents of `dataset.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// The version of the run-folder format.
    pub format: u32,
    /// The version of pmuscope that started the dataset.
    pub tool_version: String,
    /// The dataset's name, which is also its folder's.
    pub pmu: String,
    /// Where the counts came from.
    pub source: Source,
    /// Whether the counters belong to a simulator or an emulator.
    pub simulated: bool,
    /// Why no core PMU could be swept, if this dataset was recorded in place of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_no_core_pmu: Option<String>,
    /// Where they were measured.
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
    /// True until every event that was asked for has a status, and again once any of it is lost.
    pub partial: bool,
    /// What an unfinished sweep still expected to do when it last saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_come: Option<Work>,
    /// A phrase for each part of the dataset that was found missing when it was opened.
    #[serde(skip)]
    pub losses: Vec<String>,
    /// The rows of `status.csv` when the dataset was last saved.
    pub events: usize,
    /// After a merge with gaps, the shards that are there in full, each as `I/N`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merged_shards: Vec<String>,
    /// How long the run took.
    pub timing: Timing,
    /// How undisturbed it was.
    pub quality: Quality,
    /// Sentences for the reader of the report: what was skipped, what to doubt.
    pub notes: Vec<String>,
}

impl Metadata {
    /// The metadata of a dataset that this version is about to write.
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

    /// Why the dataset is partial and what to do about it, to follow "it is partial:".
    pub fn why_partial(&self) -> Option<String> {
        self.partial.then(|| match (&self.losses[..], self.merged_shards.is_empty()) {
            ([], true) => format!(
                "not every event that was asked for has been measured{}. If the run has stopped, \
                 repeat the command to finish it",
                self.to_come.map(|work| format!("; still to come: {work}")).unwrap_or_default()
            ),
            ([], false) => "some shards are missing or unfinished. Merge them into it".to_owned(),
            (losses, _) => {
                format!("{}. Copy the folder again, or repeat its command", losses.join("; "))
            }
        })
    }

    /// Cuts private text from the fields that quote commands and messages. It is done on writing,
    /// and again on reading, so that no report repeats what an older folder holds.
    pub(crate) fn without_private_text(mut self) -> Self {
        for text in
            self.notes.iter_mut().chain([&mut self.command]).chain(&mut self.why_no_core_pmu)
        {
            *text = text_without_folders(text);
        }
        for cause in self.quality.failed_workloads.values_mut() {
            *cause = without_last_words(cause);
        }
        self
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

/// Where a dataset's counts came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Linux's `perf_event_open`.
    Perf,
    /// Valgrind's simulated caches and branch predictor.
    Valgrind,
    /// The gem5 simulator.
    Gem5,
    /// Another tool's files.
    #[default]
    Import,
}

/// The measured machine. Empty text and `None` are unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// `x86_64` or `aarch64`.
    pub arch: String,
    /// The name that the CPU goes by.
    pub cpu_model: String,
    /// As perf's `mapfile.csv` matches it: `AuthenticAMD-25-1-1`, or a MIDR such as `0x00000000410fd0c0`.
    pub cpuid: String,
    /// The microcode's revision.
    pub microcode: String,
    /// The release of Linux.
    pub kernel: String,
    /// Empty on bare metal too.
    pub hypervisor: String,
    /// The bytes in one page of a footprint.
    pub page_size: Option<u64>,
    /// The bytes in one line of a footprint; 64 if unknown.
    pub line_size: Option<u64>,
}

impl Machine {
    /// [`Self::line_size`], or the usual one.
    pub fn line_bytes(&self) -> u64 {
        self.line_size.filter(|size| *size > 0).unwrap_or(64)
    }
}

/// What is needed to turn a raw config back into something that `perf stat` accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PerfPmu {
    /// In an import, the PMU's name, if perf printed one. The dataset's own may be only a label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The files of sysfs `format/`, such as `event` → `config:0-7,32-35`.
    pub format: BTreeMap<String, String>,
    /// The CPUs of the core type that was measured, on a machine with several.
    pub cpus: Option<String>,
    /// Whether it counts a core's own hardware events.
    pub is_core: bool,
    /// The most events that were seen to run together.
    pub counters: Option<usize>,
    /// The events that the machine's own perf listed, for a CPU with no built-in table. They serve
    /// as its table once the verdicts are fixed, wherever the run is analysed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub listed: BTreeMap<String, Encoding>,
}

/// How long a run took.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// RFC 3339, in UTC.
    pub started: String,
    /// Summed over every resumed part.
    pub elapsed_seconds: f64,
    /// Spent on finding the events that count anything.
    pub screening_seconds: f64,
    /// Spent on running those over the whole catalogue.
    pub profiling_seconds: f64,
    /// The part of `profiling_seconds` that was spent inside measured windows.
    pub window_seconds: f64,
}

/// How undisturbed a run was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quality {
    /// The number of measured windows.
    pub windows: u64,
    /// Windows that were thrown away and measured again, by reason.
    pub rejected_windows: BTreeMap<String, u64>,
    /// The largest relative change of the control measurement over the run.
    pub drift: Option<f64>,
    /// The largest share of time for which the SMT sibling was busy during a batch.
    pub sibling_busy: Option<f64>,
    /// Workloads that crashed or hung, with the cause. Their counts are unknown.
    pub failed_workloads: BTreeMap<String, String>,
    /// Control events that read nothing from the start, and so cannot guard a resumed run.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub idle_controls: BTreeSet<EventId>,
}
