//! One finding of a diagnosis, with its fix.

use std::fmt;

use serde::Serialize;

/// Something that stands between the user and good counts, with the smallest change that removes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// A stable name for scripts, such as `paranoid` or `no_core_pmu`.
    pub id: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// A sentence without its capital and full stop.
    pub cause: String,
    /// Whole sentences.
    pub fix: String,
}

/// How much a [`Problem`] matters. The most serious sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    /// A PMU cannot be swept.
    Error,
    /// A sweep will miss something.
    Warning,
    /// A sweep could be quicker or quieter.
    Note,
}

impl Severity {
    pub(super) fn problem(
        self,
        id: &'static str,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Problem {
        Problem { id, severity: self, cause: cause.into(), fix: fix.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.cause, self.fix)
    }
}
