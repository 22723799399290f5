//! The event databases in macOS's `/usr/share/kpep`, as binary or XML plists.

use std::io::Cursor;

use plist::{Dictionary, Value};
use pmuscope_dataset::{Encoding, EventId};
use pmuscope_pmu::syntax::Layout;

use crate::Entry;

/// Apple's fixed counters have no number. Linux reaches them through these events.
const FIXED_COUNTERS: [u64; 2] = [0x02, 0x8c];
/// The same for Intel's: instructions, core cycles and reference cycles.
const INTEL_FIXED_COUNTERS: [u64; 3] = [0xc0, 0x3c, 0x300];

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
    if events.values().any(|other| child(other, "umask").is_some()) {
        let flags = integer(fields, "other")?.map_or(Ok(0), upper_half)?;
        return Ok(INTEL_FIXED_COUNTERS.get(counter as usize).map(|config| config | flags));
    }
    // Later Apple cores number their events differently.
    let is_m1_like = events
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
    let flags = integer(fields, "other")?.map_or(Ok(0), upper_half)?;
    Ok(Some(number | flags | Layout::x86().encode(terms)?.config))
}

/// On Intel Macs, `other` is bits 16 to 31 of the config: edge, invert and the counter mask.
fn upper_half(other: u64) -> Result<u64, String> {
    let other = u16::try_from(other).map_err(|_| format!("other={other:#x} is over 16 bits"))?;
    Ok(u64::from(other) << 16 & !Encoding::X86_CONTROL_BITS)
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
