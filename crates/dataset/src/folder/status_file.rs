//! `status.csv`.

use std::collections::BTreeMap;
use std::io;

use serde::Deserialize;

use super::cells::to_csv;
use crate::privacy::text_without_folders;
use crate::{Basis, Caveat, EventId, EventStatus, Status};

#[derive(Deserialize)]
struct StoredStatus {
    event: EventId,
    status: Status,
    detail: String,
    #[serde(default)]
    caveat: Option<Caveat>,
    #[serde(default)]
    basis: Option<Basis>,
}

pub(super) fn encode(statuses: &BTreeMap<EventId, EventStatus>) -> io::Result<Vec<u8>> {
    let bases = usize::from(statuses.values().any(|known| known.basis.is_some()));
    let rows = statuses.iter().map(|(event, EventStatus { status, detail, caveat, basis })| {
        (event, status, shareable(detail), caveat, vec![basis; bases])
    });
    to_csv(&["event", "status", "detail", "caveat", "basis"][..4 + bases], rows)
}

pub(super) fn decode(bytes: &[u8]) -> csv::Result<BTreeMap<EventId, EventStatus>> {
    csv::Reader::from_reader(bytes)
        .deserialize()
        .map(|row| {
            let StoredStatus { event, status, detail, caveat, basis } = row?;
            Ok((event, EventStatus { status, detail: shareable(&detail), caveat, basis }))
        })
        .collect()
}

/// A detail may quote an error. Most have no slash, and a sweep has a great many.
fn shareable(detail: &str) -> String {
    if detail.contains('/') { text_without_folders(detail) } else { detail.to_owned() }
}
