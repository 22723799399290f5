use pmuscope_pmu::Refusal;

/// What ends a session. Whatever concerns only some events becomes their status instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Pmu(#[from] pmuscope_pmu::Error),
    #[error("cannot open any more events ({0})")]
    Exhausted(Refusal),
    #[error("CPU {0} was taken away during the run; repeat the command to carry on")]
    CpuTaken(usize),
    #[error(
        "{events} events of `{pmu}` open but never run: something else holds the counters, such as \
         `perf stat -a` or a monitoring agent. Stop it, then repeat the command to carry on"
    )]
    CountersHeld { pmu: String, events: usize },
}
