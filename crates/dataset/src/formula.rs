use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Behaviour, Workload};

/// A sum of behaviours, written `int_loads + 2*atomics`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Formula(Vec<Term>);

/// One behaviour of a formula, with its factor.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Term {
    /// The counts for each time that the behaviour happens.
    pub coefficient: f64,
    /// What is counted.
    pub behaviour: Behaviour,
}

/// A term of a formula could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the term \"{0}\": expected a behaviour such as `loads` or `2*loads`")]
pub struct FormulaError(String);

impl Formula {
    /// The sum of these terms.
    pub fn new(terms: Vec<Term>) -> Self {
        Self(terms)
    }

    /// Its terms, as they were given.
    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    /// The count that the formula predicts, unless one of its behaviours is unknown there.
    pub fn predict(&self, workload: &Workload) -> Option<f64> {
        let contribution =
            |term: &Term| Some(term.coefficient * workload.count(term.behaviour.name())?);
        self.0.iter().map(contribution).sum()
    }

    /// Whether the two are the same sum once every behaviour is replaced by its parts.
    pub fn equals_by_definition(&self, other: &Self) -> bool {
        let mut difference = BTreeMap::new();
        for (formula, sign) in [(self, 1.0), (other, -1.0)] {
            for term in &formula.0 {
                term.behaviour.add_elements(sign * term.coefficient, &mut difference);
            }
        }
        difference.values().all(|left| left.abs() < 1e-9)
    }
}

impl Serialize for Term {
    /// As a pair, which the derived reader takes too.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.coefficient, &self.behaviour).serialize(serializer)
    }
}

impl fmt::Display for Term {
    /// Prints the coefficient to three significant digits, and leaves out a 1.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let magnitude = self.coefficient.abs().log10().floor();
        let decimals = (2.0 - magnitude).clamp(0.0, 12.0) as usize;
        let digits = format!("{:.decimals$}", self.coefficient);
        match digits.parse::<f64>() {
            Ok(rounded) if rounded != 1.0 => write!(f, "{rounded}*{}", self.behaviour),
            _ => write!(f, "{}", self.behaviour),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: Vec<_> = self.0.iter().map(Term::to_string).collect();
        f.pad(&terms.join(" + "))
    }
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        let terms = text
            .split('+')
            .map(|term| parse_term(term).ok_or_else(|| FormulaError(term.trim().to_owned())));
        terms.collect::<Result<_, _>>().map(Self)
    }
}

fn parse_term(text: &str) -> Option<Term> {
    let (coefficient, name) = match text.split_once('*') {
        Some((number, name)) => (number.trim().parse::<f64>().ok()?, name.trim()),
        None => (1.0, text.trim()),
    };
    let is_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    (is_name && coefficient.is_finite() && coefficient > 0.0)
        .then(|| Term { coefficient, behaviour: Behaviour::new(name) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formula(text: &str) -> Formula {
        text.parse().unwrap()
    }

    #[test]
    fn coefficients_print_to_three_digits() {
        let text = "1.001*loads+2.0*stores + 14.26 * calls + 0.012345*nops + 1234.6*atomics";
        assert_eq!(
            formula(text).to_string(),
            "loads + 2*stores + 14.3*calls + 0.0123*nops + 1235*atomics"
        );
    }

    #[test]
    fn malformed_terms_are_refused() {
        for text in ["", "loads +", "3", "loads*2", "-1*loads", "nan*loads", "loads - stores"] {
            assert!(text.parse::<Formula>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_whole_equals_its_parts_but_not_one_of_them() {
        let whole = formula("l1d_load_misses");
        assert!(
            whole.equals_by_definition(&formula("l2_load_hits + l3_load_hits + l3_load_misses"))
        );
        assert!(!whole.equals_by_definition(&formula("l2_load_hits")));
    }

    #[test]
    fn totals_and_differences_equal_what_they_are_made_of() {
        for (whole, parts) in [
            ("loads", "l1d_load_hits + l1d_load_misses"),
            ("branches_conditional", "branches_conditional_taken + branches_conditional_not_taken"),
            (
                "dtlb_misses + itlb_misses",
                "page_walks + stlb_load_hits + stlb_store_hits + stlb_fetch_hits",
            ),
        ] {
            assert!(formula(whole).equals_by_definition(&formula(parts)), "{whole}");
        }
        assert!(
            !formula("l1d_fills")
                .equals_by_definition(&formula("l1d_misses + l1d_prefetch_misses"))
        );
    }
}
