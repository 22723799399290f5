//! The simulated caches and TLBs.

use pmuscope_dataset::Structure;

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

    proptest! {
        #![proptest_config(pmuscope_testbed::seeded())]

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
