//! What a user's workload says of itself.

use std::collections::BTreeMap;

use pmuscope_dataset::{Behaviour, Footprint, Knowledge};
use serde::{Deserialize, Serialize};

pub(super) const MOST_BEHAVIOURS: usize = 256;
const LONGEST_NAME: usize = 64;
/// With the most iterations, a window's count still fits a counter.
const MOST_COUNT: f64 = 1e9;
const MOST_ITERATIONS: u64 = 1 << 30;
/// Nothing is known of an iteration's length. This many count clearly if each is one instruction,
/// and are bearable if each sleeps.
const USUAL_ITERATIONS: u64 = 256;
/// How often the rarest stated behaviour happens in a window. A few counts are lost in the harness.
const FEWEST_OCCURRENCES: f64 = 64.0;

/// What one iteration does, and how many iterations make a window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    /// A behaviour that is absent is unknown.
    pub each_iteration: BTreeMap<Behaviour, f64>,
    /// It never comes from a clock, so that every shard and resumed run measures the same thing.
    pub iterations: u64,
}

impl Default for Statement {
    fn default() -> Self {
        Self { each_iteration: BTreeMap::new(), iterations: USUAL_ITERATIONS }
    }
}

impl Statement {
    /// From the calls that `pmuscope_describe` made, and the result of `pmuscope_iterations`.
    pub(super) fn new(stated: Vec<(String, f64)>, iterations: Option<u64>) -> Result<Self, String> {
        if stated.len() > MOST_BEHAVIOURS {
            return Err(format!("it states more than {MOST_BEHAVIOURS} behaviours"));
        }
        let mut each_iteration = BTreeMap::new();
        for (name, count) in stated {
            let behaviour = behaviour(&name)?;
            if !(0.0..=MOST_COUNT).contains(&count) {
                return Err(format!(
                    "it states {count:?} for `{name}`; a count is between 0 and {MOST_COUNT:e}"
                ));
            }
            // Without its sign, -0 is stored as 0.
            if each_iteration.insert(behaviour, count.abs()).is_some() {
                return Err(format!("it states `{name}` twice"));
            }
        }
        let iterations = match iterations {
            Some(stated @ 1..=MOST_ITERATIONS) => stated,
            Some(stated) => {
                return Err(format!(
                    "pmuscope_iterations() gives {stated}, which is not between 1 and {MOST_ITERATIONS}"
                ));
            }
            None => enough_iterations(&each_iteration)?,
        };
        Ok(Self { each_iteration, iterations })
    }
}

fn behaviour(name: &str) -> Result<Behaviour, String> {
    let is_name = name.len() <= LONGEST_NAME
        && name.starts_with(|letter: char| letter.is_ascii_lowercase())
        && name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '_'));
    if !is_name {
        let start: String = name.chars().take(LONGEST_NAME).collect();
        return Err(format!(
            "{start:?} cannot name a behaviour; use up to {LONGEST_NAME} lower-case letters, digits \
             and `_`, starting with a letter"
        ));
    }
    let is_column = ["workload", "family"].contains(&name) || Footprint::COLUMNS.contains(&name);
    if is_column || name.starts_with("param_") {
        return Err(format!("`{name}` means something else in workloads.csv; choose another name"));
    }
    let behaviour = Behaviour::new(name);
    match behaviour.knowledge() {
        Knowledge::Time => Err(format!("`{name}` is measured, and cannot be stated")),
        _ => Ok(behaviour),
    }
}

/// A power of two, which is a whole number of rounds for code that acts in every 2nd or 4th iteration.
fn enough_iterations(each_iteration: &BTreeMap<Behaviour, f64>) -> Result<u64, String> {
    let mut iterations = USUAL_ITERATIONS;
    for (behaviour, count) in each_iteration.iter().filter(|(_, count)| **count > 0.0) {
        let needed = (FEWEST_OCCURRENCES / count).ceil() as u64;
        if needed > MOST_ITERATIONS {
            return Err(format!("`{behaviour}` is too rare to count, at {count:e} an iteration"));
        }
        iterations = iterations.max(needed.next_power_of_two());
    }
    Ok(iterations)
}

#[cfg(test)]
mod tests {
    use pmuscope_dataset::Formula;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn statement(stated: &[(&str, f64)], iterations: Option<u64>) -> Result<Statement, String> {
        Statement::new(stated.iter().map(|&(name, n)| (name.to_owned(), n)).collect(), iterations)
    }

    #[test]
    fn a_window_is_long_enough_for_the_rarest_behaviour_unless_its_length_is_stated() {
        let stated = [("syscalls", 3.0), ("flushes", 0.01), ("signals", 0.0)];
        assert_eq!(statement(&stated, None).unwrap().iterations, 8192);
        assert_eq!(statement(&stated, Some(100)).unwrap().iterations, 100);
        assert_eq!(statement(&[], None), Ok(Statement::default()));
    }

    #[test]
    fn a_bad_statement_is_refused_with_its_cause() {
        for (stated, iterations, expected) in [
            (&[("page faults", 1.0)][..], None, "\"page faults\" cannot name a behaviour"),
            (&[("Syscalls", 1.0)], None, "lower-case"),
            (&[("", 1.0)], None, "\"\" cannot name"),
            (&[("family", 1.0)], None, "`family` means something else"),
            (&[("data_lines", 1.0)], None, "`data_lines` means something else"),
            (&[("param_role", 1.0)], None, "`param_role` means something else"),
            (&[("cycles", 1.0)], None, "`cycles` is measured"),
            (&[("loads", -1.0)], None, "-1.0 for `loads`"),
            (&[("loads", f64::NAN)], None, "NaN for `loads`"),
            (&[("loads", 1.0), ("loads", 1.0)], None, "`loads` twice"),
            (&[("loads", 1e-300)], None, "`loads` is too rare"),
            (&[("loads", 1.0); 257], None, "more than 256"),
            (&[], Some(0), "pmuscope_iterations() gives 0"),
        ] {
            let message = statement(stated, iterations).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_accepted_can_stand_in_a_formula(
            name in prop::collection::vec(prop::sample::select(&b"abz09__ +*,A"[..]), 0..6),
            count in prop_oneof![any::<f64>(), 0.0..4.0],
        ) {
            let name = String::from_utf8(name).unwrap();
            if let Ok(Statement { iterations, .. }) = statement(&[(&name, count)], None) {
                let formula: Formula = name.parse().unwrap();
                prop_assert_eq!(formula.to_string(), name);
                prop_assert!(count == 0.0 || count * iterations as f64 >= FEWEST_OCCURRENCES - 1e-9);
            }
        }
    }
}
