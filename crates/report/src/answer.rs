//! "To measure X, use Y", or why there is no Y.

use std::collections::BTreeMap;

use pmuscope_dataset::{
    Behaviour, EventFinding, Findings, Knowledge, Nearest, Question, Recipe, Verdict,
};
use pmuscope_mappings::Measurement;
use pmuscope_text::distinct;

use crate::wording;

/// Events named in a note before it says "and 12 more".
const NAMED_EVENTS: usize = 4;

pub(crate) struct Answer<'a> {
    pub behaviour: Behaviour,
    pub best: Option<Measurement>,
    pub alternatives: Vec<&'a Recipe>,
    /// Events that mostly count this behaviour, whether or not they measure it alone.
    pub followers: Vec<&'a EventFinding>,
    pub nearest: Option<&'a Nearest>,
    pub exercised: bool,
    /// What a partial run still lacks, if there is no recipe and those counts might give one.
    pub awaits: Option<String>,
}

impl<'a> Answer<'a> {
    /// One for every built-in behaviour, then for those that an imported table brought.
    pub(crate) fn all(findings: &'a Findings) -> Vec<Self> {
        let with_recipe = findings.recipes.iter().map(|recipe| &recipe.behaviour);
        let own = findings.exercised.iter().chain(with_recipe).cloned();
        let behaviours = distinct(Behaviour::built_in().chain(own));
        let mut followers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for event in &findings.events {
            if let Some(behaviour) = &event.behaviour {
                followers.entry(behaviour).or_default().push(event);
            }
        }
        let answer = |behaviour: Behaviour| {
            let best = Measurement::best(findings, &behaviour);
            let is_alternative = |recipe: &&Recipe| {
                recipe.behaviour == behaviour
                    && best.as_ref().is_some_and(|best| best.recipe != **recipe)
            };
            let followers = followers.remove(&behaviour).unwrap_or_default();
            let exercised = findings.exercised.contains(&behaviour)
                || findings.nearest.contains_key(&behaviour)
                || best.is_some()
                || !followers.is_empty();
            // Without the events that show a knee, no workload has a known count of its misses.
            let is_open = exercised
                || behaviour.knowledge() == Knowledge::Capacity
                || Question::all(true).flat_map(Question::behaviours).any(|it| it == behaviour);
            Self {
                alternatives: findings.recipes.iter().filter(is_alternative).collect(),
                nearest: findings.nearest.get(&behaviour),
                exercised,
                awaits: findings.metadata.why_partial().filter(|_| best.is_none() && is_open),
                followers,
                best,
                behaviour,
            }
        };
        behaviours.into_iter().map(answer).collect()
    }

    pub(crate) fn status(&self) -> &'static str {
        match (&self.best, self.exercised) {
            (Some(best), _) if best.recipe.approximation.is_some() => "approximate",
            (Some(_), _) => "measurable",
            _ if self.awaits.is_some() => "not measured",
            (None, true) => "not measurable",
            (None, false) => "not exercised",
        }
    }

    /// What to know about the recipe, or why there is none.
    pub(crate) fn note(&self) -> String {
        if let Some(best) = &self.best {
            return best.note.clone();
        }
        if let Some(why) = &self.awaits {
            return format!("{}; the run is partial: {why}", self.with_hints("not found yet"));
        }
        let reason = match self.behaviour.knowledge() {
            _ if !self.exercised => {
                return "not exercised: too few workloads have a known count of it".to_owned();
            }
            Knowledge::Nominal | Knowledge::Time => "cannot be checked count for count",
            _ => "this PMU cannot measure it with the events that were swept",
        };
        self.with_hints(reason)
    }

    /// The reason that there is no recipe, and the events that come close.
    pub(crate) fn with_hints(&self, reason: &str) -> String {
        let mut parts = vec![reason.to_owned()];
        parts.extend(self.nearest.map(|Nearest { event, error }| {
            format!("the nearest is {event}, which is off by {}", wording::percent(*error))
        }));
        for (verdict, label) in [
            (Verdict::Identified, "counted together with other things by"),
            (Verdict::Related, "related:"),
        ] {
            let events = self.followers.iter().filter(|event| event.verdict == verdict);
            let names = wording::some_of(events.map(|event| &event.event), NAMED_EVENTS);
            if !names.is_empty() {
                parts.push(format!("{label} {names}"));
            }
        }
        parts.join("; ")
    }
}
