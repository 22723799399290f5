//! An event as one number, so that sets of events can be kept as ranges.

use std::ops::RangeInclusive;

use pmuscope_dataset::Encoding;

/// `config1` lies above `config`, so a plain config is its own number.
pub(super) type Number = u128;
pub(super) type Ranges = Vec<RangeInclusive<Number>>;

pub(super) fn number(encoding: impl Into<Encoding>) -> Number {
    let Encoding { config, config1 } = encoding.into();
    Number::from(config1) << u64::BITS | Number::from(config)
}

pub(super) fn encoding(number: Number) -> Encoding {
    Encoding { config: number as u64, config1: (number >> u64::BITS) as u64 }
}

pub(super) fn singly(numbers: impl IntoIterator<Item = Number>) -> Ranges {
    numbers.into_iter().map(|number| number..=number).collect()
}

pub(super) fn of_configs(configs: &RangeInclusive<u64>) -> Ranges {
    vec![number(*configs.start())..=number(*configs.end())]
}
