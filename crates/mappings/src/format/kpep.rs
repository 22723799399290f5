//! The event databases in macOS's `/usr/share/kpep`, as binary or XML plists.

use std::io::Cursor;

use plist::{Dictionary, Value};
use pmuscope_dataset::EventId;

use crate::Entry;
use crate::encoding::Layout;

/// Apple's fixed counters have no number. Linux reaches them through these events.
const FIXED_COUNTERS: [u64; 2] = [0x02, 0x8c];

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Entry>, String> {
    let root =
        Value::from_reader(Cursor::new(bytes)).map_err(|cause| format!("bad plist: {cause}"))?;
    let cpu = child(&root, "system").and_then(|system| child(system, "cpu"));
    let events = cpu.and_then(|cpu| child(cpu, "events")).and_then(Value::as_dictionary);
    let events = events.ok_or("it is not a kpep database: it has no system.cpu.events")?;
    let mut entries = Vec::new();
    for (name, fields) in events {
        let fields = fields.as_dictionary().ok_or_else(|| format!("{name} is not a dictionary"))?;
        let config = config(fields, events).map_err(|cause| format!("{name}: {cause}"))?;
        entries.extend(config.map(|config| Entry::new(name, EventId::raw(config))));
    }
    Ok(entries)
}

fn config(fields: &Dictionary, events: &Dictionary) -> Result<Option<u64>, String> {
    if let Some(config) = numbered(fields)? {
        return Ok(Some(config));
    }
    let fallback = fields.get("fallback").and_then(Value::as_string);
    if let Some(fields) = fallback.and_then(|name| events.get(name)?.as_dictionary()) {
        return numbered(fields);
    }
    let counter =
        integer(fields, "fixed_counter")?.ok_or("it has no number and no fixed counter")?;
    // Intel Macs number their fixed counters differently, and later Apple cores their events.
    let mut others = events.values().filter_map(Value::as_dictionary);
    let is_m1_like = others.all(|other| !other.contains_key("umask"))
        && events
            .get("INST_ALL")
            .and_then(|other| child(other, "number"))
            .is_none_or(|number| number.as_unsigned_integer() == Some(FIXED_COUNTERS[1]));
    Ok(FIXED_COUNTERS.get(counter as usize).copied().filter(|_| is_m1_like))
}

fn numbered(fields: &Dictionary) -> Result<Option<u64>, String> {
    let Some(number) = integer(fields, "number")? else { return Ok(None) };
    let mut terms = Vec::new();
    for (key, field) in
        [("umask", "umask"), ("cmask", "cmask"), ("invert", "inv"), ("edge_detect", "edge")]
    {
        terms.extend(integer(fields, key)?.map(|value| (field, value)));
    }
    Ok(Some(number | Layout::x86().encode(terms)?.config))
}

fn child<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    parent.as_dictionary()?.get(key)
}

fn integer(fields: &Dictionary, key: &str) -> Result<Option<u64>, String> {
    let read = |value: &Value| {
        let number = value.as_unsigned_integer().or(value.as_boolean().map(u64::from));
        number.ok_or_else(|| format!("its {key} is not a whole number"))
    };
    fields.get(key).map(read).transpose()
}
