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
