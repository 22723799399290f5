//! Adds the behaviours that follow from those that a recording states.

use pmuscope_dataset::{Behaviour, Workload, param};

/// Within this of even odds, a predictor guesses either way.
const EVEN_ODDS: f64 = 0.1;

/// A behaviour that any workload states is left as it is.
pub fn complete(mut workloads: Vec<Workload>) -> Vec<Workload> {
    let mut add = |name: &str, count: &dyn Fn(&Workload) -> Option<f64>| {
        if workloads.iter().all(|workload| workload.count(name).is_none()) {
            for workload in &mut workloads {
                let count = count(workload).filter(|count| *count >= 0.0);
                count.into_iter().for_each(|count| workload.set_count(name, count));
            }
        }
    };
    for name in ["branches_conditional_not_taken", "branches_conditional_taken"] {
        let sides = Behaviour::new(name).difference();
        add(name, &|workload| {
            let [whole, rest] = sides.as_ref()?;
            // Without conditional branches, a difference would only be the rounding of an import.
            workload.count("branches_conditional")?;
            Some(workload.count(whole.name())? - workload.count(rest.name())?)
        });
    }
    let mispredicts = |workload: &Workload| workload.count("mispredicts_conditional");
    add("mispredicts_conditional_taken", &|row| Some(mispredicts(row)? * taken_share(row)?));
    add("mispredicts_conditional_not_taken", &|row| {
        Some(mispredicts(row)? * (1.0 - taken_share(row)?))
    });
    workloads
}

/// The share of a random branch's mispredicts in which it is taken: a predictor misses the rarer way.
fn taken_share(workload: &Workload) -> Option<f64> {
    if workload.count("mispredicts_conditional")? == 0.0 {
        return Some(0.0);
    }
    Some(match workload.number(param::PROBABILITY)? {
        even if (even - 0.5).abs() <= EVEN_ODDS => 0.5,
        probability => f64::from(probability < 0.5),
    })
}
