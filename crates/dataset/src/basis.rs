//! What an event that was not profiled itself was found to equal.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Encoding, EventId};

/// A sum of measured events with whole factors, written `0x124 + 0x224 - 2*0x324`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Basis(BTreeMap<Encoding, i32>);

impl Basis {
    pub fn of(event: Encoding) -> Self {
        Self(BTreeMap::from([(event, 1)]))
    }

    /// No factor is zero.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = (Encoding, i32)> + Clone {
        self.0.iter().map(|(&event, &factor)| (event, factor))
    }

    pub fn events(&self) -> impl Iterator<Item = EventId> {
        self.0.keys().map(|&event| event.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This sum, and `times` the other.
    #[must_use]
    pub fn plus(mut self, times: i32, other: &Self) -> Self {
        for (event, factor) in other.terms() {
            let sum = self.0.entry(event).or_default();
            *sum = sum.saturating_add(times.saturating_mul(factor));
        }
        self.0.retain(|_, factor| *factor != 0);
        self
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Added terms come first, so that a spreadsheet never sees a leading minus.
        let (added, taken): (Vec<_>, Vec<_>) = self.terms().partition(|(_, factor)| *factor > 0);
        for (place, (event, factor)) in added.into_iter().chain(taken).enumerate() {
            let sign = if factor < 0 {
                " - "
            } else if place > 0 {
                " + "
            } else {
                ""
            };
            match factor.unsigned_abs() {
                1 => write!(f, "{sign}{event}")?,
                times => write!(f, "{sign}{times}*{event}")?,
            }
        }
        Ok(())
    }
}

impl From<Basis> for String {
    fn from(basis: Basis) -> Self {
        basis.to_string()
    }
}

impl TryFrom<String> for Basis {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let add = |sum: Self, term: &str| {
            let (sign, term) = term.strip_prefix('-').map_or((1, term), |term| (-1, term));
            let (times, event) = term.split_once('*').unwrap_or(("1", term));
            let times = i32::from(times.parse::<u16>().ok()?);
            Some(sum.plus(sign * times, &Self::of(Encoding::parse(event)?)))
        };
        let sum = text.replace(" - ", " + -").split(" + ").try_fold(Self::default(), add);
        sum.filter(|sum| !sum.is_empty())
            .ok_or_else(|| format!("\"{text}\" is not a sum of events"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_reads_back_as_it_is_written() {
        let event = |config: u64| Basis::of(config.into());
        let sum = event(0x224).plus(-2, &event(0x124)).plus(1, &event(0x424));
        assert_eq!(sum.to_string(), "0x224 + 0x424 - 2*0x124");
        assert_eq!(Basis::try_from(sum.to_string()), Ok(sum));
        for text in ["", "loads", "0x1 +", "1.5*0x1", "0x1 - 0x1", "99999999999*0x1"] {
            assert!(Basis::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
