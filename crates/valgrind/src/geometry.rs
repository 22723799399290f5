//! The simulated caches and TLBs.

use std::collections::BTreeMap;

use pmuscope_dataset::Structure;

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
    /// In bytes or entries.
    pub(crate) fn capacities(&self) -> BTreeMap<Structure, u64> {
        BTreeMap::from([
            (Structure::L1i, self.valgrind_l1i),
            (Structure::L1d, self.valgrind_l1d),
            (Structure::L2, self.valgrind_l2),
            (Structure::Itlb, self.valgrind_itlb),
            (Structure::Dtlb, self.valgrind_dtlb),
            (Structure::Stlb, self.valgrind_stlb),
        ])
    }
}

/// Callgrind's `size,ways,line` for one structure, whose lines are pages if it is a TLB.
pub(super) fn describe(structure: Structure, capacity: u64, line: u64) -> String {
    let lines = if structure.is_cache() { capacity / line } else { capacity };
    let fewest_ways = match structure {
        Structure::Itlb | Structure::Dtlb => lines,
        Structure::L2 => 16,
        _ => 8,
    };
    // Callgrind needs the number of sets to be a power of two, so odd factors go to the ways.
    let mut ways = lines;
    while ways.is_multiple_of(2) && ways / 2 >= fewest_ways {
        ways /= 2;
    }
    format!("{},{ways},{line}", lines * line)
}

fn entries() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(8..=16384)
}

pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit.trim().to_ascii_uppercase().as_str() {
        "" => Some(1),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        _ => None,
    };
    scale
        .and_then(|scale| number.parse::<u64>().ok()?.checked_mul(scale))
        .filter(|bytes| (4 << 10..=64 << 20).contains(bytes) && bytes.is_multiple_of(1 << 10))
        .ok_or_else(|| "write a whole number of KiB from 4K to 64M, such as 48K".to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_default_sizes_get_the_ways_of_a_real_core() {
        assert_eq!(describe(Structure::L1d, 32 << 10, 64), "32768,8,64");
        assert_eq!(describe(Structure::L1d, 48 << 10, 64), "49152,12,64");
        assert_eq!(describe(Structure::L2, 1 << 20, 64), "1048576,16,64");
        assert_eq!(describe(Structure::Dtlb, 64, 4096), "262144,64,4096");
        assert_eq!(describe(Structure::Stlb, 1536, 4096), "6291456,12,4096");
    }

    #[test]
    fn sizes_take_a_unit_and_must_be_sensible() {
        assert_eq!(["48K", "48KiB", "49152"].map(parse_size), [Ok(49152), Ok(49152), Ok(49152)]);
        for text in ["", "K", "0", "1K", "5000", "1G", "1.5M", "-4K", "99999999999999999M"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn any_size_gets_a_power_of_two_of_sets(kib in 4u64..65536) {
            let text = describe(Structure::L2, kib << 10, 64);
            let parts: Vec<u64> = text.split(',').map(|part| part.parse().unwrap()).collect();
            prop_assert_eq!(parts[0], kib << 10);
            prop_assert_eq!(parts[0] % (parts[1] * 64), 0);
            prop_assert!((parts[0] / (parts[1] * 64)).is_power_of_two());
        }
    }
}
