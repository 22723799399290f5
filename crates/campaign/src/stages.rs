//! Which events a sweep tries, stage by stage.

use pmuscope_pmu::{EventSpace, Kernel, Pmu};

use crate::spec::EventChoice;
use crate::{Error, Options, Shard};

pub(crate) struct Events {
    choice: EventChoice,
    /// Absent if the user chose the events.
    space: Option<EventSpace>,
    is_staged: bool,
    shard: Option<Shard>,
    /// The bits of a config that decide its shard. Both stages of an event code share one.
    shard_mask: u64,
}

impl Events {
    pub(crate) fn new(
        kernel: &dyn Kernel,
        pmu: &Pmu,
        options: &Options,
        choice: EventChoice,
    ) -> Result<Self, Error> {
        let space = choice.asked.is_none().then(|| EventSpace::of(kernel, pmu)).transpose();
        let space = space.map_err(|error| Error::Usage(error.to_string()))?;
        let is_staged = !options.exhaustive && space.as_ref().is_some_and(EventSpace::is_staged);
        let code = pmu.field("event").filter(|_| is_staged);
        let shard_mask = code.map_or(u64::MAX, |field| field.config_mask());
        Ok(Self { choice, space, is_staged, shard: options.shard, shard_mask })
    }

    pub(crate) fn first_stage(&self) -> Vec<u64> {
        self.admitted(match &self.space {
            Some(space) if self.is_staged => space.first_stage(&self.choice.published),
            Some(space) => space.all(),
            None => self.choice.asked.clone().unwrap_or_default(),
        })
    }

    /// The other unit masks of the event codes that `responded`.
    pub(crate) fn second_stage(&self, responded: &[u64]) -> Vec<u64> {
        match &self.space {
            Some(space) if self.is_staged => {
                self.admitted(space.second_stage(&self.choice.published, responded))
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn description(&self) -> Option<String> {
        let space = self.space.as_ref()?.description();
        Some(if self.is_staged {
            format!("{space}: the likely masks first, then all masks of the codes that respond")
        } else {
            space.to_owned()
        })
    }

    fn admitted(&self, mut configs: Vec<u64>) -> Vec<u64> {
        let is_ours = |config| self.shard.is_none_or(|shard| shard.owns(config & self.shard_mask));
        configs.retain(|&config| self.choice.admits(config) && is_ours(config));
        configs
    }
}
