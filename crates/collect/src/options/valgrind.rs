//! The `--valgrind-*` flags.

use std::collections::BTreeMap;

use pmuscope_dataset::Structure;
use pmuscope_workloads::Target;

/// The simulated sizes.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub(crate) struct ValgrindOptions {
    /// The simulated L1 instruction cache
    #[arg(long, value_name = "SIZE", default_value = "32K", value_parser = parse_size)]
    valgrind_l1i: u64,
    /// The simulated L1 data cache
    #[arg(long, value_name = "SIZE", default_value = "32K", value_parser = parse_size)]
    valgrind_l1d: u64,
    /// The simulated last-level cache
    #[arg(long, value_name = "SIZE", default_value = "1M", value_parser = parse_size)]
    valgrind_l2: u64,
    /// The simulated instruction TLB
    #[arg(long, value_name = "ENTRIES", default_value = "64", value_parser = entries())]
    valgrind_itlb: u64,
    /// The simulated data TLB
    #[arg(long, value_name = "ENTRIES", default_value = "64", value_parser = entries())]
    valgrind_dtlb: u64,
    /// The simulated second-level TLB
    #[arg(long, value_name = "ENTRIES", default_value = "1536", value_parser = entries())]
    valgrind_stlb: u64,
}

impl ValgrindOptions {
    pub(crate) fn target(&self) -> Target {
        pmuscope_valgrind::target(BTreeMap::from([
            (Structure::L1i, self.valgrind_l1i),
            (Structure::L1d, self.valgrind_l1d),
            (Structure::L2, self.valgrind_l2),
            (Structure::Itlb, self.valgrind_itlb),
            (Structure::Dtlb, self.valgrind_dtlb),
            (Structure::Stlb, self.valgrind_stlb),
        ]))
    }
}

fn entries() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(8..=16384)
}

pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    // No cache is sized in fractions.
    pmuscope_dataset::parse_size(text)
        .filter(|_| !text.contains('.'))
        .filter(|bytes| (4 << 10..=64 << 20).contains(bytes) && bytes.is_multiple_of(1 << 10))
        .ok_or_else(|| "write a whole number of KiB from 4K to 64M, such as 48K".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_a_unit_and_must_be_sensible() {
        assert!(["48K", "48KB", "48KiB", "49152"].iter().all(|text| parse_size(text) == Ok(49152)));
        for text in ["", "K", "0", "1K", "5000", "1G", "1.5M", "-4K", "99999999999999999M"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
