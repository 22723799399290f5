//! The few typed values that each layer takes from the options.

use std::collections::BTreeMap;

use clap::ValueEnum;
use pmuscope_campaign::{Effort, EventSpecs, WorkloadChoice};
use pmuscope_measure::Wishes;
use serde_json::{Value, json};

use super::flags::{Options, Preset, ReadMode};

impl Options {
    pub(crate) fn effort(&self) -> Effort {
        let &Self { repeats, no_screen, seed, time_limit, workload_timeout, .. } = self;
        let batch_size = self.batch_size.map(usize::from);
        Effort { repeats, no_screen, seed, batch_size, time_limit, workload_timeout }
    }

    pub(crate) fn wishes(&self) -> Wishes {
        let &Self { cpu, include_kernel, group_size, .. } = self;
        let read = match self.read {
            ReadMode::Auto => pmuscope_pmu::ReadMode::Auto,
            ReadMode::Syscall => pmuscope_pmu::ReadMode::Syscall,
            ReadMode::User => pmuscope_pmu::ReadMode::User,
            ReadMode::Sample => pmuscope_pmu::ReadMode::Sample,
        };
        Wishes { cpu, include_kernel, read, group_size }
    }

    pub(crate) fn event_specs(&self) -> EventSpecs {
        let (events, exclude) = (self.events.clone(), self.exclude.clone());
        EventSpecs { events, exclude, include_kernel: self.include_kernel, shard: self.shard }
    }

    pub(crate) fn workload_choice(&self) -> WorkloadChoice {
        WorkloadChoice {
            patterns: self.workloads.clone(),
            seed: self.seed,
            user_workloads: Vec::new(),
        }
    }

    pub(crate) fn for_perf(&self) -> pmuscope_perf::Settings {
        let &Self { exhaustive, determinism, .. } = self;
        let (wishes, effort, workloads) = (self.wishes(), self.effort(), self.workload_choice());
        let preset = match self.preset {
            Preset::Default => pmuscope_workloads::Preset::Hardware,
            Preset::Simulator => pmuscope_workloads::Preset::Tiny,
        };
        pmuscope_perf::Settings { wishes, effort, workloads, preset, exhaustive, determinism }
    }

    pub(crate) fn for_gem5(&self) -> pmuscope_gem5::Settings {
        let (events, workloads) = (self.event_specs(), self.workload_choice());
        pmuscope_gem5::Settings {
            events,
            workloads,
            effort: self.effort(),
            group_size: self.group_size,
        }
    }

    /// What a resumed or merged run must share, under the flags' names.
    pub(crate) fn shared_settings(&self) -> BTreeMap<String, Value> {
        let mut workloads: Vec<_> = self.workloads.iter().map(glob::Pattern::as_str).collect();
        workloads.sort_unstable();
        workloads.dedup();
        let settings = [
            ("exhaustive", json!(self.exhaustive)),
            ("group-size", json!(self.group_size)),
            ("no-screen", json!(self.no_screen)),
            ("preset", name(self.preset)),
            ("read", name(self.read)),
            ("repeats", json!(self.repeats)),
            ("seed", json!(self.seed)),
            ("workloads", json!((!workloads.is_empty()).then_some(workloads))),
        ];
        let given = settings.into_iter().filter(|(_, value)| !value.is_null());
        given.map(|(flag, value)| (flag.to_owned(), value)).collect()
    }
}

fn name(choice: impl ValueEnum) -> Value {
    json!(choice.to_possible_value().map(|value| value.get_name().to_owned()))
}
