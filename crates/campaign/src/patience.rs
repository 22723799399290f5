//! How long one run of a user's code may take.

use std::time::Duration;

use crate::Effort;

/// It is run thousands of times, so a slower run is a mistake or a hang.
const USUAL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Patience {
    pub limit: Duration,
    /// The flag that allows longer.
    pub flag: &'static str,
}

impl Patience {
    /// No single run may outlast the whole command's `--time-limit`.
    pub fn of(effort: Effort) -> Self {
        let limit = effort.workload_timeout.unwrap_or(USUAL);
        match effort.time_limit {
            Some(shorter) if shorter < limit => Self { limit: shorter, flag: "--time-limit" },
            _ => Self { limit, flag: "--workload-timeout" },
        }
    }

    pub fn times(self, factor: u32) -> Self {
        Self { limit: self.limit.saturating_mul(factor), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_names_the_limit_that_binds() {
        let patience = |time_limit: u64, workload_timeout: Option<Duration>| {
            let time_limit = Some(Duration::from_secs(time_limit));
            let patience =
                Patience::of(Effort { time_limit, workload_timeout, ..Effort::default() });
            (patience.limit.as_secs(), patience.flag)
        };
        assert_eq!(patience(3600, None), (30, "--workload-timeout"));
        assert_eq!(patience(5, Some(Duration::from_secs(3600))), (5, "--time-limit"));
    }
}
