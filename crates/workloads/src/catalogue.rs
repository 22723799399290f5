//! The workloads that follow from a target.

use std::sync::{Arc, OnceLock};

use pmuscope_dataset::Workload;

use crate::counts::{Counts, Kind};
use crate::recipe::Recipe;
use crate::user::{self, UserWorkload};
use crate::{Error, Target, family, window};

/// Every workload for one [`Target`], in a fixed order. Making one needs no particular machine.
#[derive(Clone, Debug)]
pub struct Catalogue {
    target: Arc<Target>,
    entries: Vec<Entry>,
    notes: Vec<String>,
}

impl Catalogue {
    /// Fails if no real machine could be as `target` describes.
    pub fn new(target: &Target) -> Result<Self, Error> {
        target.validate()?;
        let (recipes, notes) = family::recipes(target);
        let target = Arc::new(target.clone());
        let generated = recipes.into_iter().map(|recipe| Entry::new(&target, recipe));
        let users = target.user_workloads.iter().map(|user| Entry::of_user(&target, user));
        let entries = generated.chain(users).collect();
        Ok(Self { target, entries, notes })
    }

    /// The machine that it is for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The workloads, in the order in which they are best run.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The workload with this name.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name() == name)
    }

    /// Sentences that say what was skipped or cut short, and why.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// One workload of a [`Catalogue`].
#[derive(Clone, Debug)]
pub struct Entry {
    pub target: Arc<Target>,
    pub recipe: Arc<Recipe>,
    // Both are worked out on demand: a simulated guest should pay only for what it runs.
    window: OnceLock<(u64, Box<Counts>)>,
    row: OnceLock<Workload>,
}

impl Entry {
    fn new(target: &Arc<Target>, recipe: Recipe) -> Self {
        let (target, recipe) = (Arc::clone(target), Arc::new(recipe));
        Self { target, recipe, window: OnceLock::new(), row: OnceLock::new() }
    }

    /// Its recipe has no code. It always screens, since it may be all that triggers an event.
    fn of_user(target: &Arc<Target>, user: &UserWorkload) -> Self {
        let recipe = Recipe { screening: true, ..Recipe::new(user::FAMILY, &user.variant) };
        let window = (user.statement.iterations, Box::default()).into();
        Self { window, row: user.row().into(), ..Self::new(target, recipe) }
    }

    /// The shared object that it runs, if it is not generated.
    pub fn user(&self) -> Option<&UserWorkload> {
        let variant = self.name().strip_prefix(user::FAMILY)?.strip_prefix('-')?;
        self.target.user_workloads.iter().find(|user| user.variant == variant)
    }

    /// `FAMILY-VARIANT`, which is unique in its catalogue.
    pub fn name(&self) -> &str {
        &self.recipe.name
    }

    /// Its row of `workloads.csv`, with the counts of exactly [`Self::iterations`] iterations.
    pub fn workload(&self) -> &Workload {
        self.row.get_or_init(|| self.recipe.row(self.counts(), self.target.line_size))
    }

    /// The `n` of a measurement, by which its long window exceeds its short one.
    pub fn iterations(&self) -> u64 {
        self.window().0
    }

    /// The iterations of the short window, which takes away what starting and stopping add.
    pub fn baseline(&self) -> u64 {
        match self.user() {
            // Nobody knows how long a user's code takes to get going.
            Some(_) => self.iterations(),
            None => window::baseline(&self.target, &self.recipe, self.counts(), self.iterations()),
        }
    }

    /// The iterations of a window that comes before each pair, and is thrown away. It pays for the
    /// switch of groups, so that neither measured window is colder than the other.
    pub fn lead_in(&self) -> u64 {
        let lead_in = self.iterations().div_ceil(16).min(self.baseline().div_ceil(4));
        lead_in.next_multiple_of(self.period())
    }

    /// A divisor of [`Self::iterations`]. The counts of random branches are exact only while every
    /// run is a multiple of it.
    pub fn period(&self) -> u64 {
        self.recipe.period
    }

    /// Whether it is in the short set that between them triggers every behaviour.
    pub fn is_screening(&self) -> bool {
        self.recipe.screening
    }

    /// Whether it gives up the CPU on purpose, so that a context switch does not spoil its window.
    pub fn sleeps(&self) -> bool {
        match self.user() {
            // A user's code may yield, or wait for its own threads, unless it states otherwise.
            Some(_) => self.workload().count("context_switches") != Some(0.0),
            None => self.counts()[Kind::ContextSwitches] > 0.0,
        }
    }

    /// What [`Self::iterations`] iterations do.
    pub(crate) fn counts(&self) -> &Counts {
        &self.window().1
    }

    fn window(&self) -> &(u64, Box<Counts>) {
        self.window.get_or_init(|| {
            let counts = self.recipe.counts(self.target.arch);
            let iterations = window::iterations(&self.target, &self.recipe, &counts);
            (iterations, Box::new(counts.times(iterations)))
        })
    }
}
