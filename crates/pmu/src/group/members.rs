//! The descriptors of a group.

use crate::{Descriptor, Errno, Error, Kernel, Refusal, Request, Target};

/// A group read starts with the member count, the time enabled and the time running.
pub(super) const HEADER: usize = 3;
pub(super) const ENABLED: usize = 1;
pub(super) const RUNNING: usize = 2;

/// Open events, the leader first.
pub(super) struct Members<'k> {
    kernel: &'k dyn Kernel,
    pub(super) events: Vec<Descriptor>,
}

impl<'k> Members<'k> {
    pub(super) fn open(
        kernel: &'k dyn Kernel,
        requests: &[Request],
        period: u64,
    ) -> Result<Self, Refusal> {
        if requests.is_empty() {
            return Err(Refusal { member: 0, errno: Errno::INVAL });
        }
        let mut members = Self::new(kernel);
        for (member, &request) in requests.iter().enumerate() {
            members.push(request, period).map_err(|errno| Refusal { member, errno })?;
        }
        Ok(members)
    }

    pub(super) fn new(kernel: &'k dyn Kernel) -> Self {
        Self { kernel, events: Vec::new() }
    }

    pub(super) fn push(&mut self, mut request: Request, period: u64) -> Result<(), Errno> {
        // Siblings stay enabled and follow their leader: a disabled one would read 0.
        if self.events.is_empty() {
            request.disabled = true;
            // Without this, Arm and Apple drivers leave a disabled leader out of their check
            // and accept a group that is one event too large ever to run.
            request.enable_on_exec = !matches!(request.target, Target::Cpu(_));
            request.sample_period = period;
        }
        self.events.push(self.kernel.open(&request, self.events.first().copied())?);
        Ok(())
    }

    #[inline]
    pub(super) fn leader(&self) -> Descriptor {
        self.events[0]
    }

    #[inline]
    pub(super) fn set_enabled(&self, enabled: bool) -> Result<(), Error> {
        let action = if enabled { "start" } else { "stop" };
        let result = self.kernel.set_enabled(self.leader(), enabled);
        result.map_err(|errno| Error::Group { action, errno })
    }

    /// Returns false if the group is in error state, or has lost a member.
    #[inline]
    pub(super) fn read(&self, words: &mut [u64]) -> Result<bool, Error> {
        let result = self.kernel.read(self.leader(), words);
        Ok(result.map_err(|errno| Error::Group { action: "read", errno })? == words.len())
    }
}

impl Drop for Members<'_> {
    fn drop(&mut self) {
        // The leader goes last, or its siblings would each start to count as a group of their own.
        self.events.iter().rev().for_each(|&event| self.kernel.close(event));
    }
}
