//! One file of a PMU's `format/` folder.

use crate::ranges;

/// Where a named value lies in an event's configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// 0 for `config`, 1 for `config1`, and so on.
    word: u8,
    mask: u64,
}

impl Field {
    /// Reads the kernel's notation, such as `config:0-7,32-35`.
    pub fn parse(text: &str) -> Option<Self> {
        let (word, bits) = text.trim().strip_prefix("config")?.split_once(':')?;
        let word = if word.is_empty() { 0 } else { word.parse().ok()? };
        let mask = ranges::parse(bits)?
            .into_iter()
            .try_fold(0, |mask, bit| Some(mask | 1u64.checked_shl(bit as u32)?))?;
        (mask != 0).then_some(Self { word, mask })
    }

    pub(crate) fn in_config(mask: u64) -> Self {
        Self { word: 0, mask }
    }

    /// Its bits of `config`; none if it lies in another word.
    pub fn config_mask(self) -> u64 {
        if self.word == 0 { self.mask } else { 0 }
    }

    /// Its bits of `config1`; none if it lies in another word.
    pub fn config1_mask(self) -> u64 {
        if self.word == 1 { self.mask } else { 0 }
    }

    pub(crate) fn bits(self) -> u32 {
        self.mask.count_ones()
    }

    /// Spreads `value` over the field, low bits first. `None` if it is too wide.
    pub fn encode(self, value: u64) -> Option<u64> {
        let fits = value.checked_shr(self.bits()).unwrap_or(0) == 0;
        fits.then(|| self.positions().map(|(from, to)| (value >> from & 1) << to).sum())
    }

    /// Gathers the value of the field from the word in which it lies.
    pub fn decode(self, word: u64) -> u64 {
        self.positions().map(|(to, from)| (word >> from & 1) << to).sum()
    }

    /// Each bit of the value, with its bit in the word.
    fn positions(self) -> impl Iterator<Item = (usize, u32)> {
        let without_lowest = |&rest: &u64| Some(rest & rest.wrapping_sub(1));
        std::iter::successors(Some(self.mask), without_lowest)
            .take_while(|&rest| rest != 0)
            .map(u64::trailing_zeros)
            .enumerate()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_high_nibble_of_an_amd_event_goes_to_bit_32() {
        let event = Field::parse("config:0-7,32-35\n").unwrap();
        assert_eq!(event.encode(0x1c7), Some(0x1_0000_00c7));
        assert_eq!(event.decode(0x1_0000_ffc7), 0x1c7);
        assert_eq!(event.encode(0x1000), None);
    }

    #[test]
    fn a_field_may_fill_its_word_or_lie_in_another() {
        assert_eq!(Field::parse("config:0-63").unwrap().encode(u64::MAX), Some(u64::MAX));
        let rdpmc = Field::parse("config1:1").unwrap();
        assert_eq!((rdpmc.config_mask(), rdpmc.config1_mask()), (0, 2));
    }

    #[test]
    fn damaged_formats_are_rejected() {
        for text in ["", "config", "config:", "config:64", "config:7-0", "other:0", "configx:1"] {
            assert_eq!(Field::parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_value_survives_any_layout(mask in 1..=u64::MAX, word: u64) {
            let bits: Vec<usize> = (0..64).filter(|bit| mask >> bit & 1 == 1).collect();
            let field = Field::parse(&format!("config:{}", ranges::print(&bits))).unwrap();
            prop_assert_eq!(field.encode(field.decode(word)), Some(word & mask));
        }

        #[test]
        fn no_text_makes_the_parser_panic(text in "config[0-9]{0,3}:[-,0-9]{0,24}") {
            if let Some(field) = Field::parse(&text) {
                prop_assert!(field.encode(1).is_some());
            }
        }
    }
}
