//! `--shard I/N`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One of several parts of an event space, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// How many there are in all.
    pub fn parts(self) -> usize {
        self.count as usize
    }

    /// Whether `key` falls to this shard. Events that must stay together share a key.
    ///
    /// Keys are hashed, so that a list with a regular stride still spreads over all shards.
    pub fn owns(self, key: u64) -> bool {
        // Fibonacci hashing deals neighbouring keys out evenly. Changing it would break merges.
        let fraction = u128::from(key.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        (fraction * u128::from(self.count)) >> 64 == u128::from(self.index - 1)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(index, count)| (index.parse(), count.parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Self { index, count })
            }
            _ => Err("write I/N with I from 1 to N, such as 1/4".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(pmuscope_testbed::seeded())]

        #[test]
        fn every_key_belongs_to_exactly_one_shard(key: u64, count in 1u32..200) {
            let owners = (1..=count).filter(|&index| Shard { index, count }.owns(key)).count();
            prop_assert_eq!(owners, 1);
        }
    }

    #[test]
    fn strided_keys_spread_evenly() {
        for stride in [1, 8, 256] {
            for index in 1..=8 {
                let share = (0..4096).filter(|key| Shard { index, count: 8 }.owns(key * stride));
                assert!((490..=535).contains(&share.count()), "stride {stride}, shard {index}");
            }
        }
    }

    #[test]
    fn a_shard_outside_its_count_is_refused() {
        for text in ["0/4", "5/4", "1/0", "1", "1/", "-1/2", "a/b", "1/2/3"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
