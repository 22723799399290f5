//! `determinism.csv`: the raw counts of the determinism pass.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::folder::{TABLE_BYTES, set_aside_damaged, to_csv, write_atomically};
use crate::{Error, EventId, read_stored};

const FILE: &str = "determinism.csv";

/// What is injected into a trial of the fixed workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disturbance {
    /// Nothing: the baseline.
    None,
    /// Delivered signals.
    Signals,
    /// First touches of pages.
    PageFaults,
    /// System calls.
    SystemCalls,
    /// Losing the CPU.
    Preemption,
}

impl Disturbance {
    /// Every disturbance, the baseline first.
    pub const ALL: [Self; 5] =
        [Self::None, Self::Signals, Self::PageFaults, Self::SystemCalls, Self::Preemption];
}

/// One run of the fixed workload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// What was injected.
    pub disturbance: Disturbance,
    /// How many times it happened.
    pub injected: u64,
    /// One for each event of the group.
    pub counts: Vec<u64>,
}

/// Events that counted the very same trials. An event may be in several groups.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TrialGroup {
    /// The members of the group.
    pub events: Vec<EventId>,
    /// Their counts.
    pub trials: Vec<Trial>,
}

#[derive(Deserialize)]
struct StoredCount {
    group: usize,
    trial: usize,
    disturbance: Disturbance,
    injected: u64,
    event: EventId,
    count: u64,
}

impl TrialGroup {
    /// The groups in a dataset's folder; none if it has had no determinism pass.
    pub fn load(dataset: &Path) -> Result<Vec<Self>, Error> {
        let path = dataset.join(FILE);
        if !path.exists() {
            return Ok(Vec::new());
        }
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::damaged(
                &path,
                format!("{cause}; delete it, and repeat the run with --determinism"),
            )
        };
        let text = read_stored(&path, TABLE_BYTES)?;
        if !text.ends_with(b"\n") {
            return Err(damaged(&"it is cut short"));
        }
        let rows: Result<Vec<StoredCount>, _> =
            csv::Reader::from_reader(text.as_slice()).deserialize().collect();
        let rows = rows.map_err(|cause| damaged(&cause))?;
        let groups = rows.chunk_by(|one, next| one.group == next.group).map(Self::from_rows);
        groups.collect::<Option<_>>().ok_or_else(|| damaged(&"a trial lacks some of its events"))
    }

    fn from_rows(rows: &[StoredCount]) -> Option<Self> {
        let mut group = Self::default();
        for rows in rows.chunk_by(|one, next| one.trial == next.trial) {
            let events = rows.iter().map(|row| &row.event);
            if group.trials.is_empty() {
                group.events = events.cloned().collect();
            } else if !events.eq(&group.events) {
                return None;
            }
            let counts = rows.iter().map(|row| row.count).collect();
            let StoredCount { disturbance, injected, .. } = rows[0];
            group.trials.push(Trial { disturbance, injected, counts });
        }
        Some(group)
    }

    /// Replaces the groups in a dataset's folder. With none, it writes nothing. A file that cannot
    /// be read is set aside.
    pub fn save(groups: &[Self], dataset: &Path) -> Result<(), Error> {
        if groups.is_empty() {
            return Ok(());
        }
        let path = dataset.join(FILE);
        if Self::load(dataset).is_err() {
            set_aside_damaged(&path)?;
        }
        let mut rows = Vec::new();
        for (group, Self { events, trials }) in groups.iter().enumerate() {
            for (trial, Trial { disturbance, injected, counts }) in trials.iter().enumerate() {
                let row = |(event, count)| (group, trial, disturbance, injected, event, count);
                rows.extend(events.iter().zip(counts).map(row));
            }
        }
        let header = ["group", "trial", "disturbance", "injected", "event", "count"];
        let text = to_csv(header, rows.into_iter()).map_err(Error::io("write", &path))?;
        write_atomically(&path, &text)
    }

    /// Adds to one dataset the groups of another that it lacks.
    pub(crate) fn copy(from: &Path, to: &Path) -> Result<(), Error> {
        let mut groups = Self::load(to)?;
        let held: BTreeSet<_> = groups.iter().map(|group| group.events.clone()).collect();
        groups.extend(Self::load(from)?.into_iter().filter(|group| !held.contains(&group.events)));
        Self::save(&groups, to)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    fn saved(configs: [u64; 2]) -> (TempDir, TrialGroup) {
        let trial = |disturbance| Trial { disturbance, injected: 3, counts: vec![u64::MAX, 17] };
        let trials = Disturbance::ALL.map(trial).into();
        let group = TrialGroup { events: configs.map(EventId::raw).into(), trials };
        let folder = TempDir::new().unwrap();
        TrialGroup::save(std::slice::from_ref(&group), folder.path()).unwrap();
        (folder, group)
    }

    #[test]
    fn copying_twice_adds_another_dataset_s_groups_once() {
        let ((from, theirs), (to, ours)) = (saved([1, 2]), saved([3, 4]));
        TrialGroup::copy(from.path(), to.path()).unwrap();
        TrialGroup::copy(from.path(), to.path()).unwrap();
        assert_eq!(TrialGroup::load(to.path()).unwrap(), [ours, theirs]);
    }

    #[test]
    fn a_file_that_is_cut_inside_a_trial_is_damaged() {
        let (folder, group) = saved([1, 2]);
        let text = fs::read_to_string(folder.path().join(FILE)).unwrap();
        for end in [text.len() - 2, text.trim_end().rfind('\n').unwrap() + 1] {
            fs::write(folder.path().join(FILE), &text[..end]).unwrap();
            assert!(matches!(TrialGroup::load(folder.path()), Err(Error::Damaged { .. })));
        }
        TrialGroup::save(&[group], folder.path()).unwrap();
        assert!(folder.path().join("determinism.csv.damaged").exists());
    }
}
