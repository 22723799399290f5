//! The names that perf knows on every machine.

use std::fmt;

/// The top byte of a config that stands for a generic event in a sweep. No core has a field there.
const MARK: u64 = 0xfe << 56;
/// `PERF_TYPE_HARDWARE` and `PERF_TYPE_HW_CACHE`.
const TYPES: [u32; 2] = [0, 3];

/// Each hardware event, with its other names, in the order of their configs.
const HARDWARE: [&[&str]; 10] = [
    &["cycles", "cpu-cycles"],
    &["instructions"],
    &["cache-references"],
    &["cache-misses"],
    &["branches", "branch-instructions"],
    &["branch-misses"],
    &["bus-cycles"],
    &["stalled-cycles-frontend", "idle-cycles-frontend"],
    &["stalled-cycles-backend", "idle-cycles-backend"],
    &["ref-cycles"],
];
/// The kernel's own events, in the order of their configs.
const SOFTWARE: [&[&str]; 12] = [
    &["cpu-clock", "cpu-clock-msecs"],
    &["task-clock", "task-clock-msecs"],
    &["page-faults", "faults"],
    &["context-switches", "cs"],
    &["cpu-migrations", "migrations"],
    &["minor-faults"],
    &["major-faults"],
    &["alignment-faults"],
    &["emulation-faults"],
    &["dummy"],
    &["bpf-output"],
    &["cgroup-switches"],
];
/// Times that perf measures itself.
const TIMES: [&[&str]; 3] = [&["duration_time"], &["user_time"], &["system_time"]];

const CACHES: [&[&str]; 7] = [
    &["l1-dcache", "l1-d", "l1d", "l1-data"],
    &["l1-icache", "l1-i", "l1i", "l1-instruction"],
    &["llc", "l2"],
    &["dtlb", "d-tlb", "data-tlb"],
    &["itlb", "i-tlb", "instruction-tlb"],
    &["branch", "bpu", "btb", "bpc"],
    &["node"],
];
const OPERATIONS: [&[&str]; 3] = [
    &["load", "loads", "read"],
    &["store", "stores", "write"],
    &["prefetch", "prefetches", "speculative-read", "speculative-load"],
];
const RESULTS: [&[&str]; 2] = [&["refs", "reference", "ops", "access"], &["misses", "miss"]];

/// One of perf's generic events, under the first of its names, in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generic {
    /// Such as `cycles`. Each driver chooses the config.
    Hardware(&'static str),
    /// Such as `page-faults`, with its config on the `software` PMU.
    Software(&'static str, u64),
    /// Such as `duration_time`.
    Time(&'static str),
    /// Such as `L1-dcache-load-misses`.
    Cache {
        /// `l1-dcache`, `l1-icache`, `llc`, `dtlb`, `itlb`, `branch` or `node`.
        cache: &'static str,
        /// `load`, `store` or `prefetch`.
        operation: &'static str,
        /// Whether it counts misses, and not accesses.
        misses: bool,
    },
}

impl Generic {
    /// The event of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let place = |list: &[&[&str]]| list.iter().position(|names| names.contains(&&*name));
        (place(&HARDWARE).map(|at| Self::Hardware(HARDWARE[at][0])))
            .or_else(|| place(&SOFTWARE).map(|at| Self::Software(SOFTWARE[at][0], at as u64)))
            .or_else(|| place(&TIMES).map(|at| Self::Time(TIMES[at][0])))
            .or_else(|| Self::cache(&name))
    }

    /// The kernel's software events, which sysfs does not name, each with its config.
    pub fn software() -> impl Iterator<Item = (&'static str, u64)> {
        SOFTWARE.iter().map(|names| names[0]).zip(0..)
    }

    /// Every name of the hardware and software events, and the usual ones of the cache events.
    pub fn names() -> impl Iterator<Item = String> {
        let plain = [&HARDWARE[..], &SOFTWARE, &TIMES].concat().concat();
        let caches = CACHES.iter().flat_map(|cache| {
            OPERATIONS.iter().flat_map(|operation| {
                let (cache, one, many) = (cache[0], operation[0], operation[1]);
                [format!("{cache}-{many}"), format!("{cache}-{one}-misses")]
            })
        });
        plain.into_iter().map(str::to_owned).chain(caches)
    }

    /// The hardware and cache events that `perf list` knows.
    pub fn all() -> impl Iterator<Item = Self> {
        let operations = |cache| match cache {
            "l1-icache" => &["load", "prefetch"][..],
            "itlb" | "branch" => &["load"],
            _ => &["load", "store", "prefetch"],
        };
        let caches = CACHES.iter().map(|names| names[0]).flat_map(move |cache| {
            let both = move |&operation| {
                [false, true].map(|misses| Self::Cache { cache, operation, misses })
            };
            operations(cache).iter().flat_map(both)
        });
        HARDWARE.iter().map(|names| Self::Hardware(names[0])).chain(caches)
    }

    /// The `type` and `config` with which perf opens a hardware or cache event, for the core's
    /// driver to translate.
    pub fn attributes(self) -> Option<(u32, u64)> {
        let place =
            |list: &[&[&str]], name| Some(list.iter().position(|all| all[0] == name)? as u64);
        match self {
            Self::Hardware(name) => Some((TYPES[0], place(&HARDWARE, name)?)),
            Self::Cache { cache, operation, misses } => {
                let (cache, operation) = (place(&CACHES, cache)?, place(&OPERATIONS, operation)?);
                Some((TYPES[1], cache | operation << 8 | u64::from(misses) << 16))
            }
            Self::Software(..) | Self::Time(_) => None,
        }
    }

    /// The config that stands for a hardware or cache event among a core's raw events. It never
    /// reaches the kernel or a file: the event is opened by its attributes, and stored by its name.
    pub fn stand_in(self) -> Option<u64> {
        let (pmu_type, config) = self.attributes().filter(|_| Self::all().any(|it| it == self))?;
        Some(MARK | u64::from(pmu_type) << 32 | config)
    }

    /// The inverse of [`Self::stand_in`].
    pub fn behind(config: u64) -> Option<Self> {
        (config >> 56 == MARK >> 56)
            .then(|| Self::all().find(|it| it.stand_in() == Some(config)))?
    }

    /// Whether it needs no hardware counter.
    pub fn is_software(self) -> bool {
        matches!(self, Self::Software(..) | Self::Time(_))
    }

    /// The operation and the result may come in either order, and one may be left out.
    fn cache(name: &str) -> Option<Self> {
        let mut rest = name;
        let cache = take(&mut rest, &CACHES).filter(|_| !rest.is_empty())?;
        let (operation, result) = (take(&mut rest, &OPERATIONS), take(&mut rest, &RESULTS));
        let operation = operation.or_else(|| take(&mut rest, &OPERATIONS)).unwrap_or("load");
        rest.is_empty().then_some(Self::Cache {
            cache,
            operation,
            misses: result == Some("misses"),
        })
    }
}

impl fmt::Display for Generic {
    /// Prints the name that `perf list` has for it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Hardware(name) | Self::Software(name, _) | Self::Time(name) => f.write_str(name),
            Self::Cache { cache, operation, misses } => {
                let cache = cache.replace("l1", "L1").replace("llc", "LLC").replace("tlb", "TLB");
                let ending = match (misses, operation) {
                    (true, _) => "-misses",
                    (false, "prefetch") => "es",
                    (false, _) => "s",
                };
                write!(f, "{cache}-{operation}{ending}")
            }
        }
    }
}

/// Removes one of the words, and its dash, from the start of a text.
fn take(text: &mut &str, words: &[&[&'static str]]) -> Option<&'static str> {
    let (word, rest) = words.iter().find_map(|names| {
        let mut rests = names.iter().filter_map(|name| text.strip_prefix(name));
        let rest = rests.find(|rest| rest.is_empty() || rest.starts_with('-'))?;
        Some((names[0], rest))
    })?;
    *text = rest.strip_prefix('-').unwrap_or(rest);
    Some(word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::EventId;

    #[test]
    fn a_generic_event_is_opened_as_perf_opens_it_and_stored_by_its_name() {
        let attributes = |name| Generic::named(name).unwrap().attributes();
        assert_eq!(attributes("branch-misses"), Some((0, 5)));
        assert_eq!(attributes("ref-cycles"), Some((0, 9)));
        assert_eq!(attributes("L1-icache-loads"), Some((3, 0x00001)));
        assert_eq!(attributes("dTLB-store-misses"), Some((3, 0x10103)));
        assert_eq!(Generic::all().count(), 42);
        for event in Generic::all() {
            let stored = EventId::raw(event.stand_in().unwrap());
            assert_eq!(
                (stored.encoding(), Generic::named(&stored.to_string())),
                (None, Some(event))
            );
        }
    }
}
