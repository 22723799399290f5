//! How long one run of one side may take.

use std::time::Duration;

use crate::Options;

/// A contrast runs each side thousands of times, so a slower one is a mistake or a hang.
const USUAL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub limit: Duration,
    /// The flag that allows longer.
    pub flag: &'static str,
}

impl Patience {
    /// No single run may outlast the whole contrast's `--time-limit`.
    pub(crate) fn of(options: &Options) -> Self {
        let limit = options.workload_timeout.unwrap_or(USUAL);
        match options.time_limit {
            Some(shorter) if shorter < limit => Self { limit: shorter, flag: "--time-limit" },
            _ => Self { limit, flag: "--workload-timeout" },
        }
    }

    pub(crate) fn times(self, factor: u32) -> Self {
        Self { limit: self.limit.saturating_mul(factor), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_names_the_limit_that_binds() {
        let patience = |flags: &[&str]| {
            let patience = Patience::of(&Options::from_arguments(flags).unwrap());
            (patience.limit.as_secs(), patience.flag)
        };
        assert_eq!(patience(&["--time-limit=1h"]), (30, "--workload-timeout"));
        assert_eq!(patience(&["--time-limit=5s", "--workload-timeout=1h"]), (5, "--time-limit"));
    }
}
