//! Whether events can be counted at the same time.

use pmuscope_dataset::{EventId, Metadata, Source};
use pmuscope_pmu::SecondRegister;

use crate::cpu::{Architecture, has_apples_driver, has_arms_driver, is_kernels_own};

/// What a run shows about one set of events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    /// They fit, if they are opened in this order.
    Fits(Vec<EventId>),
    /// Nothing rules it out, but some may need particular counters, as many of Intel's do, or two
    /// each, as AMD's floating-point events do.
    Unknown,
    DoesNotFit,
}

impl Group {
    pub(crate) fn of(metadata: &Metadata, events: &[EventId]) -> Self {
        let core = metadata.perf.as_ref().filter(|perf| perf.is_core);
        let is_simulators = metadata.perf.is_none() && metadata.source != Source::Import;
        if events.len() <= 1 || is_simulators || is_kernels_own(metadata) {
            return Self::Fits(events.to_vec());
        }
        let counters = core.and_then(|perf| perf.counters);
        if counters.is_some_and(|counters| events.len() > counters) {
            return Self::DoesNotFit;
        }
        let encodings: Vec<_> = events.iter().filter_map(EventId::encoding).collect();
        if Architecture::of(metadata) == Some(Architecture::X86)
            && !SecondRegister::suffice_for(&encodings)
        {
            return Self::DoesNotFit;
        }
        let configs: Option<Vec<_>> = events.iter().map(EventId::config).collect();
        if let Some(configs) = configs.filter(|_| has_apples_driver(metadata)) {
            let fits = |order: Vec<u64>| Self::Fits(order.into_iter().map(EventId::raw).collect());
            return pmuscope_pmu::apple_group(&configs).map_or(Self::DoesNotFit, fits);
        }
        // Arm's counters take any event, but the largest group may have had the cycle counter too.
        if has_arms_driver(metadata) && counters.is_some_and(|counters| events.len() < counters) {
            return Self::Fits(events.to_vec());
        }
        Self::Unknown
    }

    /// `None` is unknown.
    pub(crate) fn fits(&self) -> Option<bool> {
        match self {
            Self::Fits(_) => Some(true),
            Self::Unknown => None,
            Self::DoesNotFit => Some(false),
        }
    }
}
