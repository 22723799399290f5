//! Which events a sweep tries, stage by stage, and which are worth most.

use std::collections::BTreeSet;

use pmuscope_dataset::{Encoding, Metadata, Question};
use pmuscope_mappings::{Entry, Table};
use pmuscope_pmu::{EventSpace, Kernel, Pmu};

use crate::{Error, EventChoice};

pub struct Stages {
    pub choice: EventChoice,
    pmu: Pmu,
    /// Absent if the user chose the events.
    space: Option<EventSpace>,
    is_staged: bool,
    /// The bits of a config that decide its shard. All stages of an event code share one.
    shard_mask: u64,
    /// The kernel's events and the published ones, the likeliest to answer a question first.
    known: Vec<Encoding>,
}

impl Stages {
    pub fn new(
        kernel: &dyn Kernel,
        pmu: &Pmu,
        choice: EventChoice,
        exhaustive: bool,
    ) -> Result<Self, Error> {
        let space = choice.asked.is_none().then(|| EventSpace::of(kernel, pmu)).transpose();
        let space = space.map_err(|error| Error::Usage(error.to_string()))?;
        let is_staged = !exhaustive && space.as_ref().is_some_and(EventSpace::is_staged);
        let code = pmu.field("event").filter(|_| is_staged);
        let shard_mask = code.map_or(u64::MAX, |field| field.config_mask());
        let known = pmu.named_events().values().map(|&config| config.into()).collect();
        Ok(Self { choice, pmu: pmu.clone(), space, is_staged, shard_mask, known })
    }

    /// Takes the published events from the table for the CPU that `metadata` describes.
    pub fn consult(&mut self, metadata: &mut Metadata) {
        let Some(table) = Table::for_machine(metadata) else { return };
        let own: BTreeSet<_> = table.encodings_of(self.pmu.name()).into_iter().collect();
        let mut entries: Vec<_> = table.entries().iter().collect();
        entries.sort_by_key(|entry| remoteness(entry));
        let published = entries.iter().filter_map(|entry| entry.event.encoding());
        self.known.extend(published.filter(|event| own.contains(event)));
    }

    pub fn known(&self) -> &[Encoding] {
        &self.known
    }

    pub fn is_staged(&self) -> bool {
        self.is_staged
    }

    /// Whether the user left the choice of events to the sweep.
    pub fn is_default(&self) -> bool {
        self.space.is_some()
    }

    pub fn first_stage(&self) -> Vec<Encoding> {
        self.admitted(match &self.space {
            Some(space) if self.is_staged => space.first_stage(&self.known),
            Some(space) => space.all(&self.known),
            None => self.choice.asked.clone().unwrap_or_default(),
        })
    }

    /// The other unit masks of the event codes that `responded`.
    pub fn second_stage(&self, responded: &[Encoding]) -> Vec<Encoding> {
        let space = self.space.as_ref().filter(|_| self.is_staged);
        self.admitted(
            space.map(|space| space.second_stage(&self.known, responded)).unwrap_or_default(),
        )
    }

    /// The variants with `cmask=1`, which count cycles, of the masks that `responded` and are no
    /// mere union of others.
    pub fn cycle_variants(&self, responded: &[Encoding]) -> Vec<Encoding> {
        let is_basis = |event: &&Encoding| {
            self.unit_mask_of(**event).is_some_and(|(_, mask)| {
                // A staged sweep profiles a later mask only if it is new.
                mask.count_ones() <= 1
                    || self.known.contains(event)
                    || (self.is_staged && mask != u8::MAX)
            })
        };
        let variant = |&event: &Encoding| self.pmu.with_counter_mask(event, 1);
        let variants = responded.iter().filter(is_basis).filter_map(variant);
        variants.filter(|&event| self.choice.admits(event)).collect()
    }

    /// The event's code and its mask, if those two are all that it consists of.
    pub fn unit_mask_of(&self, event: Encoding) -> Option<(u64, u8)> {
        self.space.as_ref()?.unit_mask_of(event)
    }

    /// What an event shares with its other masks and variants.
    pub fn code_of(&self, event: Encoding) -> u64 {
        event.config & self.pmu.field("event").map_or(u64::MAX, |field| field.config_mask())
    }

    pub fn description(&self) -> Option<String> {
        let space = self.space.as_ref()?.description();
        Some(if self.is_staged {
            format!("{space}: the likely masks first, then all masks of the codes that respond")
        } else {
            space.to_owned()
        })
    }

    fn admitted(&self, mut events: Vec<Encoding>) -> Vec<Encoding> {
        events.retain(|event| {
            self.choice.admits(*event) && self.choice.owns(event.config & self.shard_mask)
        });
        events
    }
}

/// How far a published event is from the questions that users come with. It only orders the work.
fn remoteness(entry: &Entry) -> u8 {
    let Some(expected) = &entry.expected else { return 3 };
    let answers: Vec<_> = Question::all(true).flat_map(Question::behaviours).collect();
    let behaviours = || expected.formula.terms().iter().map(|term| &term.behaviour);
    let is_plain = entry.event.config().is_some() && expected.count_for_count;
    match () {
        () if is_plain && behaviours().any(|behaviour| answers.contains(behaviour)) => 0,
        () if is_plain => 1,
        () => 2,
    }
}
