use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Behaviour, param};

/// One row of `workloads.csv`: what a workload is, and what it does in one measured count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    /// Unique within a dataset.
    pub name: String,
    /// The designed contrast or sweep that it belongs to; may be empty.
    pub family: String,
    /// Keys are without the `param_` prefix; see [`param`].
    pub params: BTreeMap<String, String>,
    /// The memory that it cycles through.
    pub footprint: Footprint,
    /// A behaviour that is absent is unknown, not zero.
    pub known: BTreeMap<Behaviour, f64>,
}

/// The distinct lines and pages that a workload cycles through. `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// Cache lines of data.
    pub data_lines: Option<u64>,
    /// Pages of data.
    pub data_pages: Option<u64>,
    /// Cache lines of code.
    pub code_lines: Option<u64>,
    /// Pages of code.
    pub code_pages: Option<u64>,
}

impl Footprint {
    /// The names of the columns, in the order of [`Self::values`].
    pub const COLUMNS: [&str; 4] = ["data_lines", "data_pages", "code_lines", "code_pages"];

    /// The sizes, in the order of [`Self::COLUMNS`].
    pub fn values(self) -> [Option<u64>; 4] {
        [self.data_lines, self.data_pages, self.code_lines, self.code_pages]
    }

    /// The inverse of [`Self::values`].
    pub fn from_values([data_lines, data_pages, code_lines, code_pages]: [Option<u64>; 4]) -> Self {
        Self { data_lines, data_pages, code_lines, code_pages }
    }
}

impl Workload {
    /// A workload of which nothing is known yet.
    pub fn new(name: impl Into<String>, family: impl Into<String>) -> Self {
        Self { name: name.into(), family: family.into(), ..Self::default() }
    }

    /// A user's own code, which has stated nothing yet.
    pub fn by_user(name: impl Into<String>) -> Self {
        let mut workload = Self::new(name, "user");
        workload.set_param(param::ROLE, param::ROLE_USER);
        workload
    }

    /// How often a behaviour happens in one count, if that is known.
    pub fn count(&self, behaviour: &str) -> Option<f64> {
        self.known.get(behaviour).copied()
    }

    /// States how often a behaviour happens in one count.
    pub fn set_count(&mut self, behaviour: &str, count: f64) {
        self.known.insert(Behaviour::new(behaviour), count);
    }

    /// A parameter's value, as text.
    pub fn param(&self, name: &str) -> Option<&str> {
        self.params.get(name).map(String::as_str)
    }

    /// A parameter's value, if it is a finite number.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.param(name)?.parse().ok().filter(|value: &f64| value.is_finite())
    }

    /// Sets a parameter, named without the `param_` prefix.
    pub fn set_param(&mut self, name: &str, value: impl ToString) {
        self.params.insert(name.to_owned(), value.to_string());
    }

    /// Whether the workload is only predicted, never fitted.
    pub fn is_confirmation(&self) -> bool {
        self.param(param::ROLE) == Some(param::ROLE_CONFIRMATION)
    }

    /// Whether it is a user's own code.
    pub fn is_by_user(&self) -> bool {
        self.param(param::ROLE) == Some(param::ROLE_USER)
    }

    /// How often the workload enters the kernel on purpose.
    pub fn kernel_entries(&self) -> f64 {
        ["page_faults", "syscalls", "signals", "context_switches"]
            .into_iter()
            .filter_map(|behaviour| self.count(behaviour))
            .sum()
    }
}
