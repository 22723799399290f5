//! What the parts of a SPEC mean on one PMU.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use pmuscope_dataset::{Encoding, EventId, Metadata, nearest_names};
use pmuscope_mappings::Table;
use pmuscope_pmu::syntax::Generic;
use pmuscope_pmu::{Family, Kernel, Pmu};

use super::number::{Number, Ranges, encoding, number, singly};

const NAMES_SHOWN: usize = 30;

/// The events of one PMU, each with a number.
pub enum Namespace<'a> {
    /// The number is the event's encoding.
    Perf {
        kernel: &'a dyn Kernel,
        pmu: &'a Pmu,
        cpu: Option<usize>,
        names: OnceCell<BTreeMap<String, u64>>,
        metadata: OnceCell<Box<Metadata>>,
    },
    /// A PMU of another machine, whose only field is an `event` of 16 bits.
    Guest { pmu: &'static str, names: BTreeMap<String, u64> },
    /// A simulator's events have only names. The number is the place in the list.
    Listed { pmu: &'static str, events: Vec<EventId> },
}

impl<'a> Namespace<'a> {
    /// Before a generic name, leaves it to the kernel to choose the event, as perf does.
    pub const GENERIC_PREFIX: &'static str = "generic:";

    /// `cpu` is the one that the user chose. Published names mean what they do on the swept CPU.
    pub fn perf(kernel: &'a dyn Kernel, pmu: &'a Pmu, cpu: Option<usize>) -> Self {
        Self::Perf { kernel, pmu, cpu, names: OnceCell::new(), metadata: OnceCell::new() }
    }

    /// Refuses an event that the kernel would take for another one.
    pub(super) fn check(&self, event: Encoding) -> Result<(), String> {
        match self {
            Self::Perf { pmu, .. } => pmu.check(event).map_err(|cause| cause.to_string()),
            Self::Guest { pmu, .. } if number(event) > 0xffff => {
                Err(format!("event {event} does not fit the 16 bits of `{pmu}`"))
            }
            _ => Ok(()),
        }
    }

    /// With the names of the installed perf, if the CPU has no built-in table.
    pub(super) fn metadata(&self) -> Metadata {
        let Self::Perf { kernel, pmu, cpu, metadata, .. } = self else {
            return Metadata::default();
        };
        let describe = || {
            let cpu = pmu.choose_cpu(*kernel, *cpu).unwrap_or(0);
            let mut metadata = pmuscope_pmu::metadata(*kernel, pmu, cpu);
            Table::for_machine(&mut metadata);
            Box::new(metadata)
        };
        Metadata::clone(metadata.get_or_init(describe))
    }

    pub(super) fn pmu_name(&self) -> &str {
        match self {
            Self::Perf { pmu, .. } => pmu.name(),
            Self::Guest { pmu, .. } | Self::Listed { pmu, .. } => pmu,
        }
    }

    pub(super) fn names(&self) -> Vec<(String, u64)> {
        match self {
            Self::Perf { kernel, pmu, names, .. } => {
                let names = names.get_or_init(|| match pmu.family() {
                    Family::Software => Generic::software()
                        .map(|(name, config)| (name.to_owned(), config))
                        .collect(),
                    Family::Tracepoint => pmuscope_pmu::tracepoints(*kernel),
                    _ => pmu.named_events().clone(),
                });
                names.clone().into_iter().collect()
            }
            Self::Guest { names, .. } => names.clone().into_iter().collect(),
            Self::Listed { events, .. } => events.iter().map(EventId::to_string).zip(0..).collect(),
        }
    }

    /// Its own names, its table's, and on a core perf's generic ones.
    pub fn known_names(&self) -> Vec<String> {
        let table = Table::for_dataset(&self.metadata());
        let published = table.iter().flat_map(|table| table.entries_for(self.pmu_name()));
        let generic = Generic::all().filter(|_| self.is_core()).map(|event| event.to_string());
        let own = self.names().into_iter().map(|(name, _)| name);
        own.chain(published.map(|entry| entry.name.clone())).chain(generic).collect()
    }

    /// The ID that an event of an [`EventChoice`](super::EventChoice) is stored under.
    pub fn id(&self, event: Encoding) -> EventId {
        match self {
            Self::Listed { events, .. } => events[event.config as usize].clone(),
            _ => event.into(),
        }
    }

    /// One of perf's generic hardware and cache events, to be opened as perf opens it.
    pub(super) fn generic(&self, name: &str) -> Option<Encoding> {
        Some(Generic::named(name).filter(|_| self.is_core())?.stand_in()?.into())
    }

    fn is_core(&self) -> bool {
        matches!(self, Self::Perf { pmu, .. } if pmu.is_core())
    }

    pub(super) fn listing(&self) -> String {
        let names = self.names();
        let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|(name, _)| name.as_str()).collect();
        match names.len() {
            0 => "none that this user can read".to_owned(),
            1..=NAMES_SHOWN => shown.join(", "),
            count => format!("{} and {} more", shown[..5].join(", "), count - 5),
        }
    }

    /// A name may be a glob. A tracepoint is `system:name` or `system/name`.
    pub(super) fn named(&self, name: &str) -> Result<Ranges, String> {
        let wanted = name.replace('/', ":");
        let pattern = glob::Pattern::new(&wanted).ok();
        let mut found = self.names();
        found.retain(|(known, _)| {
            *known == wanted || pattern.as_ref().is_some_and(|glob| glob.matches(known))
        });
        if !found.is_empty() {
            return Ok(singly(found.into_iter().map(|(_, config)| number(config))));
        }
        Err(match self {
            Self::Perf { pmu, .. } if pmu.field(name).is_some() => {
                format!("`{name}` is a field; give it a value, as in {name}=1")
            }
            _ => {
                let known = self.known_names();
                let advice = match nearest_names(name, known.iter().map(String::as_str)).join(", ")
                {
                    nearest if nearest.is_empty() => format!("its names are {}", self.listing()),
                    nearest => format!("the nearest names are {nearest}"),
                };
                format!("`{}` has no event `{name}`; {advice}", self.pmu_name())
            }
        })
    }

    pub(super) fn mapped(&self, name: &str) -> Result<Ranges, String> {
        let table = Table::open_for(name, &self.metadata()).map_err(|cause| cause.to_string())?;
        let mut numbers = self.numbers(&table);
        // This kernel may lack a field that a few events need. A code that it lacks is still
        // refused, as a sign of the wrong table.
        numbers.retain(|&whole| {
            self.check(encoding(whole)).is_ok() || self.check(encoding(whole & 0xffff)).is_err()
        });
        if numbers.is_empty() {
            return Err(format!("mapping {name} has no event of `{}`", self.pmu_name()));
        }
        Ok(singly(numbers))
    }

    fn numbers(&self, table: &Table) -> Vec<Number> {
        let number = |event: &EventId| match self {
            Self::Perf { .. } | Self::Guest { .. } => event.encoding().map(number),
            Self::Listed { events, .. } => {
                Some(events.iter().position(|known| known == event)? as Number)
            }
        };
        table.events_of(self.pmu_name()).iter().filter_map(number).collect()
    }
}
