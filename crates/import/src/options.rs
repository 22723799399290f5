use std::collections::BTreeMap;

use pmuscope_dataset::{Metadata, Source, Structure, parse_size};
use pmuscope_text::quoted;

use crate::DecimalMark;

/// What the imported files do not say themselves.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The dataset's name, in place of the reader's default.
    pub pmu: Option<String>,
    /// From [`Capacities::of_caches`].
    pub caches: Capacities,
    /// From [`Capacities::of_tlbs`].
    pub tlbs: Capacities,
    /// The bytes in one line of a footprint.
    pub line_size: Option<u64>,
    /// As perf's `mapfile.csv` matches it.
    pub cpuid: Option<String>,
    /// Settles numbers such as `1,234` in tables that have no other clue.
    pub decimal_mark: Option<DecimalMark>,
    /// The command line, for the record.
    pub command: String,
}

/// Stated sizes of caches or TLBs. They give names to the knees that the analysis finds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capacities(pub(crate) BTreeMap<Structure, u64>);

pub(crate) const DATA_CACHES: [Structure; 3] = [Structure::L1d, Structure::L2, Structure::L3];

impl Capacities {
    /// Reads `48K,1280K,36M` as the L1 data, L2 and L3 caches. A size may be named: `l1i=32K`.
    pub fn of_caches(list: &str) -> Result<Self, String> {
        const SMALLEST: u64 = 512;
        let sizes = Self::parse(list, &DATA_CACHES, &[Structure::L1i], "48K,1280K,36M")?;
        match sizes.0.iter().find(|(_, bytes)| **bytes < SMALLEST) {
            Some((cache, bytes)) => Err(format!(
                "{cache} cannot be {bytes} bytes; add a unit, as in {bytes}K or {bytes}M"
            )),
            None => Ok(sizes),
        }
    }

    /// Reads `64,1536` as the entries of the data and second-level TLBs. A size may be named:
    /// `itlb=128`.
    pub fn of_tlbs(list: &str) -> Result<Self, String> {
        let others = [Structure::Itlb, Structure::DtlbStore, Structure::StlbFetch];
        Self::parse(list, &[Structure::Dtlb, Structure::Stlb], &others, "64,1536")
    }

    fn parse(
        list: &str,
        levels: &[Structure],
        others: &[Structure],
        example: &str,
    ) -> Result<Self, String> {
        let invalid = |cause: String| format!("{cause}; write a list like {example}");
        let known = || levels.iter().chain(others);
        let mut unnamed = levels.iter();
        let mut sizes = BTreeMap::new();
        for item in list.split(',') {
            let (structure, size) = match item.split_once('=') {
                Some((name, size)) => {
                    (known().find(|known| known.name().eq_ignore_ascii_case(name.trim())), size)
                }
                None => (unnamed.next(), item),
            };
            let structure = structure.ok_or_else(|| {
                let names: Vec<_> = known().map(|known| known.name()).collect();
                invalid(format!("{} is none of {}", quoted(item), names.join(", ")))
            })?;
            let size =
                parse_size(size).ok_or_else(|| invalid(format!("{} is no size", quoted(size))))?;
            if sizes.insert(*structure, size).is_some() {
                return Err(invalid(format!("{structure} is given twice")));
            }
        }
        // A share of the last level can be smaller than the level before it, so only the first is checked.
        if let (Some(first), Some(second)) = (sizes.get(&levels[0]), sizes.get(&levels[1]))
            && first >= second
        {
            return Err(invalid(format!("{} must be smaller than {}", levels[0], levels[1])));
        }
        Ok(Self(sizes))
    }
}

impl Options {
    pub(crate) fn metadata(&self, pmu: &str) -> Metadata {
        let mut metadata = Metadata::new(pmu, Source::Import);
        metadata.reported.extend(self.caches.0.iter().chain(&self.tlbs.0));
        metadata.machine.line_size = self.line_size;
        metadata.machine.cpuid = self.cpuid.clone().unwrap_or_default();
        metadata.command.clone_from(&self.command);
        metadata
    }

    pub(crate) fn pmu_or<'a>(&'a self, default: &'a str) -> &'a str {
        self.pmu.as_deref().unwrap_or(default)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_given_in_order_or_by_name() {
        let sizes = Capacities::of_caches("48K, L1I=32KiB, 1.25M,37748736").unwrap().0;
        let expected = [49_152, 32_768, 1_310_720, 37_748_736];
        assert_eq!(sizes.into_values().collect::<Vec<_>>(), expected);
        assert_eq!(Capacities::of_tlbs("64,2K").unwrap().0[&Structure::Stlb], 2048);
    }

    #[test]
    fn impossible_lists_are_refused() {
        for list in ["", "48,1280", "1M,48K", "32K,l1d=48K", "l4=1G", "32K,1M,8M,64M", "-4K", "4X"]
        {
            assert!(Capacities::of_caches(list).is_err(), "{list}");
        }
    }
}
