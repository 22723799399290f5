//! Finds out what a dataset has lost since it was written, as in an incomplete copy.

use std::collections::{BTreeMap, BTreeSet};

use super::BatchFile;
use crate::{EventId, EventStatus, Metadata, Status};

/// A phrase for each kind of loss. Only the heading of each counts file is read.
pub(super) fn find(
    metadata: &Metadata,
    statuses: &BTreeMap<EventId, EventStatus>,
    files: &[BatchFile],
) -> Vec<String> {
    let mut uncounted: BTreeSet<_> = (statuses.iter())
        .filter(|(_, known)| known.status == Status::Measured)
        .map(|(event, _)| event)
        .collect();
    for file in files {
        // A file that cannot be read is named by whoever goes on to read its counts.
        for event in file.events().unwrap_or_default() {
            uncounted.remove(&event);
        }
    }
    let untimed = files.iter().filter(|file| file.lacks_times()).count();
    let unlisted = metadata.events.saturating_sub(statuses.len());
    let losses = [
        (uncounted.len(), "a counts file is missing, with the counts of", "event"),
        (untimed, "times/ lacks", "file"),
        (unlisted, "status.csv lacks", "row"),
    ];
    let phrase = |(count, lead, noun): (usize, &str, &str)| {
        format!("{lead} {count} {noun}{}", if count == 1 { "" } else { "s" })
    };
    losses.into_iter().filter(|(count, ..)| *count > 0).map(phrase).collect()
}
