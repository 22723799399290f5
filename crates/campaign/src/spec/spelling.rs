//! The events that an item of a SPEC stands for, however it is spelt.

use std::ops::RangeInclusive;

use pmuscope_dataset::{Encoding, Metadata};
use pmuscope_mappings::Decoder;
use pmuscope_pmu::Pmu;
use pmuscope_pmu::syntax::PerfEvent;

use super::namespace::Namespace;
use super::number::{Number, Ranges, encoding, number, of_configs, singly};
use super::parse::{MOST_EVENTS, Selector, read_range};

impl Namespace<'_> {
    pub(super) fn resolve(&self, selector: &Selector) -> Result<Ranges, String> {
        match (selector, self) {
            (Selector::Name(name), _) => {
                let forced = name.strip_prefix(Self::GENERIC_PREFIX);
                if let Some(event) = forced.and_then(|name| self.generic(name)) {
                    return Ok(singly([number(event)]));
                }
                self.named(name).or_else(|cause| match (name.parse::<PerfEvent>(), self) {
                    (Ok(event), Self::Perf { .. } | Self::Guest { .. }) => self.spelled(&event),
                    _ => Err(cause),
                })
            }
            (Selector::Mapping(name), _) => self.mapped(name),
            (Selector::Configs(range), Self::Perf { .. } | Self::Guest { .. }) => {
                Ok(of_configs(range))
            }
            (Selector::Whole(whole), Self::Perf { .. } | Self::Guest { .. }) => {
                Ok(singly([number(*whole)]))
            }
            (Selector::Fields(fields), Self::Perf { pmu, .. }) => combine(pmu, fields),
            (Selector::Fields(fields), Self::Guest { pmu, .. }) => match fields.as_slice() {
                [(field, values)] if field == "event" || field == "config" => {
                    Ok(of_configs(values))
                }
                _ => Err(format!("the only field of `{pmu}` is `event`")),
            },
            (_, Self::Listed { pmu, .. }) => {
                Err(format!("the events of `{pmu}` have names, not numbers: {}", self.listing()))
            }
        }
    }

    /// The events of `r01c2`, `cycles:u` or `cpu/event=0x24,umask=0x00-0xff/`.
    fn spelled(&self, event: &PerfEvent) -> Result<Ranges, String> {
        let own = self.pmu_name();
        let metadata = match self {
            Self::Perf { .. } => self.metadata(),
            _ => Metadata::new(own, Default::default()),
        };
        let decoder = Decoder::new(&metadata);
        if let Some(pmu) = event.named_pmu.as_deref().filter(|pmu| *pmu != own) {
            return Err(format!("`{event}` is an event of `{pmu}`, not of `{own}`"));
        }
        let mut configs: Vec<_> = event.raw.map(Encoding::from).into_iter().collect();
        let mut fields = Vec::new();
        let name = event.name.as_deref().map(|name| (name, None));
        for (name, value) in name.into_iter().chain(event.selecting_terms()) {
            let is_field = matches!(self, Self::Perf { pmu, .. } if pmu.field(name).is_some());
            match value {
                Some(values) => fields.push((name.to_owned(), read_range(values)?)),
                None if is_field && event.name.as_deref() != Some(name) => {
                    fields.push((name.to_owned(), 1..=1))
                }
                None => match self.config_named(name, &decoder) {
                    Some(config) => configs.push(config),
                    // Its raw event is known only to the kernel.
                    None if self.generic(name).is_some() => {
                        let is_plain =
                            event.selecting_terms().count() == usize::from(event.name.is_none());
                        return match is_plain && event.raw.is_none() {
                            true => Ok(singly(self.generic(name).map(number))),
                            false => {
                                Err(format!("`{name}` is a generic event, so it takes no terms"))
                            }
                        };
                    }
                    // A glob, or the list of names to choose from.
                    None => {
                        return self.named(name).and_then(|found| match event.terms.len() {
                            0 | 1 if event.raw.is_none() => Ok(found),
                            _ => Err(format!(
                                "`{name}` stands for several events, so it takes no terms"
                            )),
                        });
                    }
                },
            }
        }
        if configs.is_empty() && fields.is_empty() {
            return Err(format!("`{event}` has no terms that select an event"));
        }
        let base = configs.into_iter().fold(0, |all, part| all | number(part));
        let combined =
            if fields.is_empty() { vec![0..=0] } else { self.resolve(&Selector::Fields(fields))? };
        let with_base = |bits: &Number| {
            let whole = encoding(base | bits);
            number(Encoding { config: decoder.effective(whole.config), ..whole })
        };
        Ok(combined.iter().map(|range| with_base(range.start())..=with_base(range.end())).collect())
    }

    /// A name from sysfs, one of perf's generic names, or one from the CPU's published table.
    fn config_named(&self, name: &str, decoder: &Decoder) -> Option<Encoding> {
        let identify = |name: &str| {
            decoder
                .identify_parsed(&PerfEvent { name: Some(name.to_owned()), ..PerfEvent::default() })
        };
        let wanted = identify(name);
        let mut listed = self.names().into_iter();
        let listed = listed.find(|(known, _)| {
            !name.contains(['*', '?', '[']) && identify(known).key == wanted.key
        });
        listed.map(|(_, config)| config.into()).or_else(|| decoder.encoding(&wanted))
    }
}

fn combine(pmu: &Pmu, fields: &[(String, RangeInclusive<u64>)]) -> Result<Ranges, String> {
    let mut configs = vec![0];
    for (field, values) in fields {
        let encode =
            |value| pmu.encode(field, value).map(number).map_err(|cause| cause.to_string());
        encode(*values.end())?;
        let count = (values.end() - values.start()).saturating_add(1);
        if count.saturating_mul(configs.len() as u64) > MOST_EVENTS {
            return Err(format!("these fields give more than {MOST_EVENTS} events"));
        }
        let bits = values.clone().map(encode).collect::<Result<Vec<_>, _>>()?;
        configs =
            configs.iter().flat_map(|config| bits.iter().map(move |bits| config | bits)).collect();
    }
    Ok(singly(configs))
}

/// A sweep counts every event in the same modes, so an event may not ask for others.
pub(super) fn check_modes(selector: &Selector, may_count_kernel: bool) -> Result<(), String> {
    let Selector::Name(text) = selector else { return Ok(()) };
    let Ok(event) = text.parse::<PerfEvent>() else { return Ok(()) };
    let is_kernels_own = matches!(event.pmu(), Some("software" | "tracepoint"));
    if !event.modifiers.counts_user() {
        Err(format!("`{text}` leaves out user mode, in which the workloads run"))
    } else if event.modifiers.has('k') && !may_count_kernel && !is_kernels_own {
        Err(format!("`{text}` counts kernel mode too; for that, add --include-kernel"))
    } else {
        Ok(())
    }
}
