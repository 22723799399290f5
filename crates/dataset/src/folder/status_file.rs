//! `status.csv`.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use crate::privacy::text_without_folders;
use crate::{Caveat, EventId, EventStatus, Status};

#[derive(Serialize, Deserialize)]
struct StoredStatus {
    event: EventId,
    status: Status,
    detail: String,
    #[serde(default)]
    caveat: Option<Caveat>,
}

pub(super) fn encode(statuses: &BTreeMap<EventId, EventStatus>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(["event", "status", "detail", "caveat"])?;
    for (event, EventStatus { status, detail, caveat }) in statuses {
        writer.serialize((event, status, shareable(detail), caveat))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

pub(super) fn decode(bytes: &[u8]) -> csv::Result<BTreeMap<EventId, EventStatus>> {
    csv::Reader::from_reader(bytes)
        .deserialize()
        .map(|row| {
            let StoredStatus { event, status, detail, caveat } = row?;
            Ok((event, EventStatus { status, detail: shareable(&detail), caveat }))
        })
        .collect()
}

/// A detail may quote an error. Most have no slash, and a sweep has a great many.
fn shareable(detail: &str) -> String {
    if detail.contains('/') { text_without_folders(detail) } else { detail.to_owned() }
}
