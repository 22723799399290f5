//! The JSON files of Arm's `ARM-software/data` repository.

use pmuscope_dataset::EventId;

use super::json::{Object, number, text};
use crate::Entry;

/// An event with no code goes only to the trace unit, and cannot be counted.
pub(super) fn entry(object: &Object) -> Result<Option<Entry>, String> {
    let name = text(object, "name")?.unwrap_or_default();
    Ok(number(object, "code")?.map(|code| Entry::new(name, EventId::raw(code))))
}
