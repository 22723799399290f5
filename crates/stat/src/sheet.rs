//! The recipes that a program is run under, and their results.

use pmuscope_dataset::{Behaviour, EventId, Findings, Recipe};
use pmuscope_mappings::{Measurement, Metric};

use crate::Counted;

/// The best recipe of each behaviour that has one.
pub struct Sheet {
    recipes: Vec<Recipe>,
    /// How many of the first recipes are counted for their own sake.
    wanted: usize,
}

/// A count or a ratio, and how far to trust it.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// A share is a fraction, not a percentage.
    pub value: f64,
    /// The least share of the program's time for which one of its events counted.
    pub share: f64,
    /// Its relative error on held-out workloads.
    pub error: f64,
    /// How it differs from what it is named for, if it rests on an approximate recipe.
    pub approximation: Option<String>,
}

impl Sheet {
    /// Counts `first` and both sides of every metric, or with `everything` each recipe. The others
    /// are still worked out where they need no further event.
    pub fn new(findings: &Findings, first: &[Behaviour], everything: bool) -> Self {
        let best =
            |behaviour: &Behaviour| Measurement::best(findings, behaviour).map(|best| best.recipe);
        let mut recipes: Vec<Recipe> = Vec::new();
        let mut add = |more: Vec<Recipe>| {
            for recipe in more {
                if recipes.iter().all(|known| known.behaviour != recipe.behaviour) {
                    recipes.push(recipe);
                }
            }
            recipes.len()
        };
        // The kernel starts with the first group, so in a short run that has the best chance.
        add(first.iter().chain([&Behaviour::new("instructions")]).filter_map(best).collect());
        let sides = Metric::ALL.iter().filter_map(|metric| metric.recipes(findings));
        let needed = add(sides.flatten().collect());
        let all = add(findings.recipes.iter().filter_map(|any| best(&any.behaviour)).collect());
        Self { recipes, wanted: if everything { all } else { needed } }
    }

    /// The events to count, a set for each recipe.
    pub fn sets(&self) -> Vec<Vec<EventId>> {
        let events = |recipe: &Recipe| recipe.terms.iter().map(|term| term.1.clone()).collect();
        self.recipes[..self.wanted].iter().map(events).collect()
    }

    /// Each behaviour's count, or why it has none although it was wanted.
    pub fn counts(&self, counted: &Counted) -> Vec<(&Behaviour, Result<Figure, String>)> {
        let results = self.recipes.iter().map(|recipe| (&recipe.behaviour, count(recipe, counted)));
        let is_shown = |(place, (_, result)): &(usize, (_, Result<_, _>))| {
            *place < self.wanted || result.is_ok()
        };
        results.enumerate().filter(is_shown).map(|(_, result)| result).collect()
    }

    /// A metric's value, or why it has none.
    pub fn metric(&self, metric: &Metric, counted: &Counted) -> Result<Figure, String> {
        let side = |name: &str| {
            let recipe = self.recipes.iter().find(|recipe| recipe.behaviour.name() == name);
            count(recipe.ok_or_else(|| format!("{name} has no recipe"))?, counted)
        };
        let (above, below) = (side(metric.above)?, side(metric.below)?);
        if below.value == 0.0 {
            return Err(format!("the program had no {}", metric.below));
        }
        let differences =
            [(metric.above, above.approximation), (metric.below, below.approximation)]
                .into_iter()
                .filter_map(|(name, difference)| Some(format!("{name} {}", difference?)));
        Ok(Figure {
            value: above.value / below.value,
            share: above.share.min(below.share),
            error: above.error + below.error,
            approximation: differences.reduce(|one, other| format!("{one}; {other}")),
        })
    }
}

fn count(recipe: &Recipe, counted: &Counted) -> Result<Figure, String> {
    let (value, share) = counted.sum(&recipe.terms)?;
    if value.round() < 0.0 {
        return Err(format!("{recipe} came to {value:.0}: it is too rare to show in a difference"));
    }
    let approximation = recipe.approximation.clone();
    Ok(Figure { value: value.round().abs(), share, error: recipe.error, approximation })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GroupCount;

    fn sheet() -> Sheet {
        let recipe = |name, terms: &[(f64, u64)]| {
            let terms = terms.iter().map(|&(factor, config)| (factor, EventId::raw(config)));
            let (behaviour, terms) = (Behaviour::new(name), terms.collect());
            Recipe { behaviour, terms, agreement: 1.0, error: 0.0, approximation: None }
        };
        let mut recipes = vec![
            recipe("loads", &[(1.0, 1)]),
            recipe("l1d_load_misses", &[(1.0, 2), (-1.0, 3)]),
            recipe("l1d_load_hits", &[(1.0, 1), (-1.0, 2)]),
            recipe("nops", &[(1.0, 4)]),
        ];
        recipes[1].approximation = Some("also counts table walks".to_owned());
        recipes[1].error = 0.1;
        Sheet::new(&Findings { recipes, ..Findings::default() }, &[], false)
    }

    fn counted(groups: &[(f64, &[(u64, f64)])]) -> Counted {
        let group = |&(share, counts): &(f64, &[(u64, f64)])| GroupCount {
            counts: counts.iter().map(|&(config, count)| (EventId::raw(config), count)).collect(),
            share,
        };
        Counted { groups: groups.iter().map(group).collect(), ..Counted::default() }
    }

    fn miss_rate(counted: &Counted) -> Result<Figure, String> {
        let metric = Metric::ALL.iter().find(|metric| metric.name == "l1d_load_miss_rate");
        sheet().metric(metric.unwrap(), counted)
    }

    #[test]
    fn a_metric_inherits_the_doubts_of_its_sides_and_takes_a_difference_from_one_group() {
        let counted = counted(&[(0.6, &[(1, 100.0), (2, 99.0)]), (0.4, &[(2, 30.0), (3, 5.0)])]);
        let approximation = Some("l1d_load_misses also counts table walks".to_owned());
        let expected = Figure { value: 0.25, share: 0.4, error: 0.1, approximation };
        assert_eq!(miss_rate(&counted), Ok(expected));
        let sheet = sheet();
        let names: Vec<_> = sheet.counts(&counted).iter().map(|(name, _)| name.name()).collect();
        assert_eq!(names, ["l1d_load_misses", "loads", "l1d_load_hits"]);
    }

    #[test]
    fn what_was_not_counted_is_never_zero() {
        let mut partly = counted(&[(1.0, &[(1, 100.0), (2, 30.0)])]);
        partly.leave_out([EventId::raw(3)], "it never ran");
        assert_eq!(miss_rate(&partly), Err("it never ran".to_owned()));
        let negative = counted(&[(1.0, &[(1, 100.0), (2, 3.0), (3, 9.0)])]);
        assert!(miss_rate(&negative).unwrap_err().contains("came to -6"));
        let idle = counted(&[(1.0, &[(1, 0.0), (2, 0.0), (3, 0.0)])]);
        assert!(miss_rate(&idle).unwrap_err().contains("no loads"));
    }
}
