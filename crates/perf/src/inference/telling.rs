//! The workloads that tell the measured masks of a code apart.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_campaign::Error;
use pmuscope_dataset::Encoding;

use crate::sweep::Sweep;

/// Added to each total, so that a few stray counts are no share of anything.
const STRAY_COUNTS: f64 = 200.0;
/// A workload is added if it shows a mask this many times more clearly than those chosen.
const CLEARER: f64 = 2.0;

/// The least that each stored event counted in any repeat of each workload.
pub(super) struct Profiles(BTreeMap<Encoding, Vec<f64>>);

impl Profiles {
    pub(super) fn read(sweep: &Sweep, wanted: &BTreeSet<Encoding>) -> Result<Self, Error> {
        let workloads = &sweep.brief.workloads;
        let places: BTreeMap<_, _> = workloads.iter().map(|entry| entry.name()).zip(0..).collect();
        let mut profiles = BTreeMap::new();
        for file in sweep.recording.batches()? {
            let batch = file.read()?;
            let columns = batch
                .events
                .iter()
                .enumerate()
                .filter_map(|(column, event)| Some((column, event.encoding()?)));
            for (column, event) in columns.filter(|(_, event)| wanted.contains(event)) {
                let mut least = vec![f64::NAN; workloads.len()];
                for row in &batch.rows {
                    if let Some((&place, count)) =
                        places.get(&*row.workload).zip(row.counts[column])
                    {
                        least[place] = count.min(least[place]);
                    }
                }
                profiles.insert(event, least.into_iter().map(|count| count.max(0.0)).collect());
            }
        }
        Ok(Self(profiles))
    }

    /// Adds the workload in which each of `events` has its largest share of their total, so that a
    /// rare mask is not lost beside a busy one.
    pub(super) fn add_telling(
        &self,
        events: impl Iterator<Item = Encoding>,
        chosen: &mut BTreeSet<usize>,
    ) {
        let profiles: Vec<_> = events.filter_map(|event| self.0.get(&event)).collect();
        for profile in &profiles {
            let total = |workload: usize| profiles.iter().map(|other| other[workload]).sum::<f64>();
            let shares: Vec<f64> =
                (0..profile.len()).map(|at| profile[at] / (total(at) + STRAY_COUNTS)).collect();
            let seen = chosen.iter().map(|&workload| shares[workload]).fold(0.0, f64::max);
            let best = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
            chosen.extend(best.filter(|&workload| shares[workload] > CLEARER * seen));
        }
    }
}
