//! Whether datasets belong together.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::coverage::Claim;
use crate::folder::identity::{self, EVENTS, SHARD};
use crate::{Dataset, Error, EventId, Machine, Metadata, RunFolder, Source};

/// Whether the parts of a merge must share their kernel and microcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versions {
    /// They must, since an update to either can change what an event counts.
    Same,
    /// They need not, and a note names the versions.
    Mixed,
}

impl Versions {
    fn difference(self, first: &Machine, second: &Machine) -> Option<String> {
        let versions = [
            ("kernel", &first.kernel, &second.kernel),
            ("microcode", &first.microcode, &second.microcode),
        ];
        let difference = differing(versions).filter(|_| self == Self::Same)?;
        Some(format!("{difference}; to join them all the same, give --mixed-versions"))
    }
}

fn differing<'a>(
    facts: impl IntoIterator<Item = (&'a str, &'a String, &'a String)>,
) -> Option<String> {
    let (name, first, second) = facts.into_iter().find(|(_, first, second)| first != second)?;
    Some(format!("{name}: \"{first}\" against \"{second}\""))
}

fn refuse(first: &Dataset, second: &Dataset, difference: String) -> Result<(), Error> {
    let (first, second) = (first.path().to_owned(), second.path().to_owned());
    Err(Error::Unmergeable { first, second, difference })
}

/// Checks one PMU's datasets against each other.
pub(super) fn check_parts(datasets: &[Dataset], versions: Versions) -> Result<(), Error> {
    let claims: Vec<_> =
        datasets.iter().map(|dataset| Claim::of(&dataset.metadata, true)).collect();
    let sharded = datasets.iter().zip(&claims).find(|(_, claim)| claim.is_sharded);
    // Whole runs over different events add up too, but shards must be of one sweep.
    let ignored = if sharded.is_some() { &[SHARD][..] } else { &[SHARD, EVENTS] };
    let first = &datasets[0];
    for (other, claim) in datasets.iter().zip(&claims) {
        if let Some(difference) = identity::difference(&first.metadata, &other.metadata, ignored)
            .or_else(|| versions.difference(&first.metadata.machine, &other.metadata.machine))
        {
            return refuse(first, other, difference);
        }
        if other.workloads != first.workloads
            && !(other.workloads.is_empty() && other.statuses.is_empty())
        {
            return refuse(first, other, "their catalogues of workloads differ".to_owned());
        }
        if let Some((sharded, expected)) = sharded
            && claim.is_sharded
            && claim.count != expected.count
        {
            let difference = format!("{} shards against {}", expected.count, claim.count);
            return refuse(sharded, other, difference);
        }
    }
    Ok(())
}

/// Checks that run folders with no PMU in common are from one machine, since one report will
/// describe them. Those that share a PMU are held against each other by [`check_parts`].
pub(super) fn check_machines(folders: &[Vec<Dataset>], versions: Versions) -> Result<(), Error> {
    for (index, ours) in folders.iter().enumerate() {
        for theirs in &folders[index + 1..] {
            let pairs = || ours.iter().flat_map(|one| theirs.iter().map(move |other| (one, other)));
            if pairs().any(|(one, other)| one.metadata.pmu == other.metadata.pmu) {
                continue;
            }
            for (one, other) in pairs() {
                if let Some(difference) = other_machine(&one.metadata, &other.metadata, versions) {
                    return refuse(one, other, difference);
                }
            }
        }
    }
    Ok(())
}

fn other_machine(first: &Metadata, second: &Metadata, versions: Versions) -> Option<String> {
    let (one, other) = (&first.machine, &second.machine);
    // The core types of one Arm machine have different IDs, which are all written in hex.
    let is_arm = one.cpuid.starts_with("0x") && other.cpuid.starts_with("0x");
    let mut facts = vec![("architecture", &one.arch, &other.arch)];
    facts.extend((!is_arm).then_some(("CPU ID", &one.cpuid, &other.cpuid)));
    // An import knows no more of its machine than it was told.
    if [first.source, second.source].contains(&Source::Import) {
        facts.retain(|(_, one, other)| !one.is_empty() && !other.is_empty());
        return differing(facts);
    }
    facts.push(("hypervisor", &one.hypervisor, &other.hypervisor));
    differing(facts).or_else(|| versions.difference(one, other))
}

/// Checks the dataset that `out` holds already. A merge adds only what that lacks, so a finished
/// one from another experiment would be passed off as the merge of these parts.
pub(super) fn check_destination(
    out: &Path,
    stored: &Metadata,
    parts: &[Dataset],
    versions: Versions,
) -> Result<(), Error> {
    if let Some(difference) = versions.difference(&stored.machine, &parts[0].metadata.machine) {
        let (first, second) = (out.to_owned(), parts[0].path().to_owned());
        return Err(Error::Unmergeable { first, second, difference });
    }
    // Whatever is damaged there is about to be repaired.
    let held = RunFolder { root: out.to_owned() }.dataset(&stored.pmu).ok();
    let Some(held) = held.filter(|held| !held.metadata.partial) else { return Ok(()) };
    let (offered, kept) = (fingerprints(parts)?, fingerprints(std::slice::from_ref(&held))?);
    let is_other = (offered.iter())
        .any(|(event, prints)| kept.get(event).is_some_and(|kept| kept.is_disjoint(prints)));
    if is_other { Err(Error::OtherResults(held.path().to_owned())) } else { Ok(()) }
}

/// For each event, a hash of its counts in each dataset that has them.
fn fingerprints(datasets: &[Dataset]) -> Result<BTreeMap<EventId, BTreeSet<u64>>, Error> {
    let mut prints = BTreeMap::<_, BTreeSet<_>>::new();
    for dataset in datasets {
        for batch in dataset.batches()?.iter().filter_map(|file| file.read().ok()) {
            for (column, event) in batch.events.into_iter().enumerate() {
                let mut hasher = DefaultHasher::new();
                for row in &batch.rows {
                    row.counts[column].map(f64::to_bits).hash(&mut hasher);
                }
                prints.entry(event).or_default().insert(hasher.finish());
            }
        }
    }
    Ok(prints)
}
