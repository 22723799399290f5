//! Which events a sweep tries, stage by stage.

use pmuscope_dataset::Encoding;
use pmuscope_pmu::{EventSpace, Kernel, Pmu};

use crate::{Error, EventChoice};

pub struct Stages {
    pub choice: EventChoice,
    /// Absent if the user chose the events.
    space: Option<EventSpace>,
    is_staged: bool,
    /// The bits of a config that decide its shard. Both stages of an event code share one.
    shard_mask: u64,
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
        Ok(Self { choice, space, is_staged, shard_mask })
    }

    pub fn first_stage(&self) -> Vec<u64> {
        self.admitted(match &self.space {
            Some(space) if self.is_staged => configs(space.first_stage(&self.choice.published)),
            Some(space) => configs(space.all(&self.choice.published)),
            None => configs(self.choice.asked.clone().unwrap_or_default()),
        })
    }

    /// The other unit masks of the event codes that `responded`.
    pub fn second_stage(&self, responded: &[u64]) -> Vec<u64> {
        match &self.space {
            Some(space) if self.is_staged => self.admitted(configs(
                space.second_stage(&self.choice.published, &encodings(responded)),
            )),
            _ => Vec::new(),
        }
    }

    pub fn description(&self) -> Option<String> {
        let space = self.space.as_ref()?.description();
        Some(if self.is_staged {
            format!("{space}: the likely masks first, then all masks of the codes that respond")
        } else {
            space.to_owned()
        })
    }

    fn admitted(&self, mut configs: Vec<u64>) -> Vec<u64> {
        configs.retain(|&config| {
            self.choice.admits(config) && self.choice.owns(config & self.shard_mask)
        });
        configs
    }
}

fn encodings(configs: &[u64]) -> Vec<Encoding> {
    configs.iter().map(|&config| config.into()).collect()
}

fn configs(encodings: Vec<Encoding>) -> Vec<u64> {
    encodings.into_iter().filter(|event| event.config1 == 0).map(|event| event.config).collect()
}
