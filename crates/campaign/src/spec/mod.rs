//! `--events` and `--exclude`.

mod namespace;
mod number;
mod parse;
mod spelling;

use std::ops::RangeInclusive;

use pmuscope_dataset::{Encoding, Metadata};

pub use namespace::Namespace;

use self::number::{Number, Ranges, encoding, number, singly};
use self::parse::MOST_EVENTS;
use crate::{Error, Shard};

/// Longer lists are recorded by their length and checksum.
const RANGES_SHOWN: usize = 12;

/// The flags that choose events, as they were typed.
#[derive(Clone, Debug, Default)]
pub struct EventSpecs {
    pub events: Vec<String>,
    pub exclude: Vec<String>,
    pub include_kernel: bool,
    pub shard: Option<Shard>,
}

impl EventSpecs {
    /// Refuses an event whose modifiers ask for other modes than a sweep counts.
    pub fn check_modes(event: &str, include_kernel: bool) -> Result<(), Error> {
        spelling::check_modes(&parse::Selector::Name(event.to_owned()), include_kernel)
            .map_err(Error::Usage)
    }
}

/// The events that the user chose on one PMU.
#[derive(Clone, Debug, Default)]
pub struct EventChoice {
    /// From `--events`: sorted, distinct and without the excluded ones. `None` is the default space.
    pub asked: Option<Vec<Encoding>>,
    /// From `--exclude`: sorted and disjoint.
    pub excluded: Ranges,
    pub shard: Option<Shard>,
    /// The same text for the same events, however they were spelt.
    pub description: String,
}

impl EventChoice {
    /// The choice on each PMU of a run. Each item of a SPEC must mean something on at least one.
    pub fn on_each(specs: &EventSpecs, namespaces: &[Namespace]) -> Result<Vec<Self>, Error> {
        let asked = parse::parse("--events", &specs.events).map_err(Error::Usage)?;
        for item in &asked {
            spelling::check_modes(&item.selector, specs.include_kernel)
                .map_err(|cause| Error::Usage(format!("{}: {cause}", item.origin)))?;
        }
        let asked = resolve(&asked, namespaces).map_err(Error::Usage)?;
        let excluded = parse::parse("--exclude", &specs.exclude).map_err(Error::Usage)?;
        let excluded = resolve(&excluded, namespaces).map_err(Error::Usage)?;
        let mut choices = Vec::new();
        for ((namespace, asked), excluded) in namespaces.iter().zip(asked).zip(excluded) {
            let mut choice = Self { excluded, shard: specs.shard, ..Self::default() };
            let asked = match namespace {
                _ if !specs.events.is_empty() => Some(asked),
                Namespace::Listed { events, .. } => Some(vec![0..=events.len() as Number - 1]),
                _ => None,
            };
            choice.asked = asked.map(|asked| choice.expand(asked, namespace)).transpose()?;
            choice.description = choice.describe(namespace);
            choices.push(choice);
        }
        if choices.iter().all(Self::is_empty) {
            return Err(Error::Usage("--exclude leaves no event to measure".to_owned()));
        }
        Ok(choices)
    }

    /// Whether `--exclude` leaves this event in. A config takes with it every event that only adds
    /// a second register, so that one item can leave out hundreds of offcore events.
    pub fn admits(&self, event: impl Into<Encoding>) -> bool {
        let is_excluded = |number: Number| {
            let next = self.excluded.partition_point(|range| *range.end() < number);
            self.excluded.get(next).is_some_and(|range| range.contains(&number))
        };
        let event = event.into();
        !is_excluded(number(event)) && !is_excluded(number(event.config))
    }

    pub fn is_empty(&self) -> bool {
        self.asked.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether events with this key fall to the run's shard.
    pub fn owns(&self, key: u64) -> bool {
        self.shard.is_none_or(|shard| shard.owns(key))
    }

    /// Adds the settings that a resumed or merged run must share.
    pub fn record(&self, metadata: &mut Metadata) {
        metadata.settings.insert("events".to_owned(), self.description.clone().into());
        metadata
            .settings
            .extend(self.shard.map(|shard| ("shard".into(), shard.to_string().into())));
    }

    fn describe(&self, namespace: &Namespace) -> String {
        match (&self.asked, namespace) {
            (None, _) if self.excluded.is_empty() => "default".to_owned(),
            (None, _) => format!("default without {}", describe_ranges(&self.excluded)),
            (Some(asked), Namespace::Perf { .. } | Namespace::Guest { .. }) => {
                describe_ranges(&normalise(singly(asked.iter().map(|&event| number(event)))))
            }
            (Some(asked), Namespace::Listed { events, .. }) if asked.len() == events.len() => {
                "default".to_owned()
            }
            (Some(asked), Namespace::Listed { .. }) => {
                let names: Vec<_> =
                    asked.iter().map(|&place| namespace.id(place).to_string()).collect();
                names.join(",")
            }
        }
    }

    fn expand(&self, asked: Ranges, namespace: &Namespace) -> Result<Vec<Encoding>, Error> {
        let count: u128 = asked.iter().map(|range| range.end() - range.start() + 1).sum();
        if count > u128::from(MOST_EVENTS) {
            return Err(Error::Usage(format!(
                "--events: {count} events are too many; one run takes up to {MOST_EVENTS}"
            )));
        }
        let all = asked.into_iter().flatten().map(encoding);
        let mut events: Vec<_> = all.filter(|&event| self.admits(event)).collect();
        events.sort();
        let checked = events.iter().try_for_each(|&event| namespace.check(event));
        checked.map_err(|cause| Error::Usage(format!("--events: {cause}")))?;
        Ok(events)
    }
}

fn resolve(items: &[parse::Item], namespaces: &[Namespace]) -> Result<Vec<Ranges>, String> {
    let mut found = vec![Ranges::new(); namespaces.len()];
    for item in items {
        let mut causes = Vec::new();
        for (namespace, ranges) in namespaces.iter().zip(&mut found) {
            match namespace.resolve(&item.selector) {
                Ok(more) => ranges.extend(more),
                Err(cause) => causes.push(cause),
            }
        }
        if causes.len() == namespaces.len() {
            causes.dedup();
            return Err(format!("{}: {}", item.origin, causes.join(". And ")));
        }
    }
    Ok(found.into_iter().map(normalise).collect())
}

/// Sorts ranges, and joins those that touch.
fn normalise(mut ranges: Ranges) -> Ranges {
    ranges.sort_unstable_by_key(|range| *range.start());
    let mut joined = Ranges::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if *range.start() <= last.end().saturating_add(1) => {
                *last = *last.start()..=*last.end().max(range.end());
            }
            _ => joined.push(range),
        }
    }
    joined
}

fn describe_ranges(ranges: &[RangeInclusive<Number>]) -> String {
    let words =
        ranges.iter().map(|range| match (encoding(*range.start()), encoding(*range.end())) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        });
    let text = words.collect::<Vec<_>>().join(",");
    if ranges.len() <= RANGES_SHOWN {
        return text;
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(text.as_bytes());
    format!("{} ranges, CRC {:08x}", ranges.len(), checksum.sum())
}

#[cfg(test)]
mod tests;
