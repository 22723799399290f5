//! How a group is opened and read.

use pmuscope_dataset::Encoding;
use serde::{Deserialize, Serialize};

use crate::{Pmu, Request, Target};

/// A prime, so that samples do not lock on to a loop, and large, so that they seldom disturb it.
const DEFAULT_SAMPLE_PERIOD: u64 = 1_000_003;

/// Which modes of the CPU are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Privilege {
    /// User mode only.
    #[default]
    User,
    /// Kernel mode too, which needs more permission.
    UserAndKernel,
}

/// How counts get from the PMU to the program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReadMode {
    /// `User` where it proves to work, otherwise `Syscall`. [`Access`](crate::Access) decides; a
    /// group that is opened with `Auto` itself uses `Syscall`.
    #[default]
    Auto,
    /// One `read` of the whole group.
    Syscall,
    /// The CPU's own instruction for reading a counter, with `read` where that is not offered.
    User,
    /// The leader writes snapshots of the group to a ring buffer; a last `read` gives the total.
    Sample,
}

/// What all members of a group share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupOptions {
    /// Which modes are counted.
    pub privilege: Privilege,
    /// How the counts are read.
    pub read: ReadMode,
    /// In [`ReadMode::Sample`], the leader's counts between two snapshots.
    pub sample_period: u64,
    /// Counts this process from its `exec` on, with its descendants, instead of the calling
    /// thread. Such a group is always read by system call, with [`Group::totals`](crate::Group::totals).
    pub child: Option<u32>,
}

impl Default for GroupOptions {
    fn default() -> Self {
        Self::new(Privilege::User, ReadMode::Syscall)
    }
}

impl GroupOptions {
    /// Options for counting the calling thread.
    pub fn new(privilege: Privilege, read: ReadMode) -> Self {
        Self { privilege, read, sample_period: DEFAULT_SAMPLE_PERIOD, child: None }
    }

    pub(crate) fn mode(&self) -> ReadMode {
        if self.child.is_some() { ReadMode::Syscall } else { self.read }
    }

    pub(crate) fn leader_period(&self) -> u64 {
        if self.mode() == ReadMode::Sample { self.sample_period.max(1) } else { 0 }
    }

    /// The request for a member that does not lead.
    pub(crate) fn request(&self, pmu: &Pmu, event: Encoding) -> Request {
        let user_only = self.privilege == Privilege::User;
        let asks_for_user_access = self.read == ReadMode::User && self.child.is_none();
        let user_access = pmu.field("rdpmc").filter(|_| asks_for_user_access);
        let (pmu_type, config) = pmu.attributes(event.config);
        Request {
            pmu_type,
            config,
            config1: event.config1 | user_access.map_or(0, |field| field.config1_mask()),
            exclude_kernel: user_only,
            // Apple's driver refuses to count guests, while most other units refuse any exclusion.
            exclude_hv: user_only || pmu.is_core(),
            exclude_guest: pmu.is_core(),
            inherit: self.child.is_some(),
            target: match (self.child, pmu.shared_on) {
                (Some(pid), _) => Target::Child(pid),
                (None, Some(cpu)) => Target::Cpu(cpu),
                (None, None) => Target::ThisThread,
            },
            ..Request::default()
        }
    }
}
