//! Events and metrics in the schema of `pmu-events`.

use pmuscope_dataset::{Encoding, EventFinding, EventId, Findings, Metadata, Verdict};
use pmuscope_pmu::SecondRegister;
use pmuscope_pmu::syntax::Layout;
use serde_json::{Map, Value, json};

use super::ratio::Ratio;
use super::selection::Exported;
use crate::cpu::{HYBRID_PMUS, is_x86_import};
use crate::format::pmu_events::{COUNTS, FIELDS, FOLLOWS};

pub(super) fn event(event: &Exported, findings: &Findings) -> Value {
    let mut fields = encoding(event.encoding.config, &findings.metadata);
    fields.extend(second_register(event.encoding));
    fields.insert("EventName".to_owned(), json!(event.name));
    fields.insert("BriefDescription".to_owned(), json!(ascii(&brief(event.found))));
    fields.insert("PublicDescription".to_owned(), json!(ascii(&evidence(event.found))));
    fields.extend(unit(&findings.metadata));
    fields.into()
}

pub(super) fn metric<'a>(
    ratio: &Ratio,
    name_of: impl Fn(&EventId) -> Option<&'a str>,
    findings: &Findings,
) -> Value {
    let label = |id: &EventId| name_of(id).unwrap_or_default().replace('-', "\\-");
    let mut fields = Map::new();
    let mut set = |key: &str, value: &str| fields.insert(key.to_owned(), json!(value));
    set("MetricName", ratio.metric.name);
    set("MetricExpr", &ratio.expression(label));
    set("BriefDescription", ratio.metric.description);
    set("MetricGroup", "pmuscope");
    if ratio.metric.is_share() {
        set("ScaleUnit", "100%");
    }
    if !ratio.may_be_grouped {
        set("MetricConstraint", "NO_GROUP_EVENTS");
    }
    fields.extend(unit(&findings.metadata));
    fields.into()
}

fn encoding(config: u64, metadata: &Metadata) -> Map<String, Value> {
    let own = Layout::of(metadata);
    let layout = if is_x86_import(metadata) { Layout::x86() } else { &own };
    let hex = |value: u64| json!(format!("{value:#04x}"));
    let field = |(name, value): (&str, u64)| {
        let (key, _) = FIELDS.iter().find(|(_, field)| *field == name)?;
        let is_code = matches!(name, "event" | "umask");
        Some(((*key).to_owned(), if is_code { hex(value) } else { json!(value.to_string()) }))
    };
    let fields = layout.decode(config).and_then(|terms| terms.into_iter().map(field).collect());
    let mut fields: Map<_, _> = fields.unwrap_or_default();
    if fields.is_empty() {
        fields.insert("EventCode".to_owned(), hex(config));
        // perf prefers ConfigCode, which needs no `event` field and may set any bit.
        if metadata.pmu == "software" || own.field("event").is_some() || config > 0xff {
            fields.insert("ConfigCode".to_owned(), hex(config));
        }
    } else if layout.field("umask").is_some() {
        fields.entry("UMask").or_insert(hex(0));
    }
    fields
}

/// perf's build picks `ldlat`, `offcore_rsp` or `frontend` by the register's number.
fn second_register(encoding: Encoding) -> Vec<(String, Value)> {
    let Some(register) = SecondRegister::of(encoding) else { return Vec::new() };
    vec![
        ("MSRIndex".to_owned(), json!(register.addresses.join(","))),
        ("MSRValue".to_owned(), json!(format!("{:#x}", encoding.config1))),
    ]
}

/// Hybrid Intel CPUs keep all core types in one folder. Arm's each have a MIDR of their own.
fn unit(metadata: &Metadata) -> Option<(String, Value)> {
    let is_named = HYBRID_PMUS.contains(&&*metadata.pmu) || metadata.pmu == "software";
    is_named.then(|| ("Unit".to_owned(), json!(metadata.pmu)))
}

fn brief(found: &EventFinding) -> String {
    let phrase = found.behaviour.as_ref().map_or("", |behaviour| behaviour.phrase());
    let meaning = match (found.meaning.trim_end_matches('.'), &found.formula) {
        ("", Some(formula)) if found.verdict == Verdict::Identified => format!("counts {formula}"),
        ("", _) => format!("follows {phrase}, but not count for count"),
        (meaning, _) => meaning.to_owned(),
    };
    let mut letters = meaning.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn evidence(found: &EventFinding) -> String {
    let formula = found.formula.clone().unwrap_or_default();
    let (verb, limit) = match found.verdict {
        Verdict::Identified => (COUNTS, ""),
        _ => (FOLLOWS, "not count for count; "),
    };
    let agreement = found.agreement.map_or(String::new(), |share| {
        format!(
            ", of which the formula predicts {:.0}% when they are held out",
            (share * 100.0).floor()
        )
    });
    format!("{verb}{formula}; {limit}active on {} workloads{agreement}.", found.workloads)
}

/// perf's build pastes descriptions into C source as they are.
pub(super) fn ascii(text: &str) -> String {
    let is_safe = |letter: char| (' '..='~').contains(&letter) && !"\"\\".contains(letter);
    text.chars().map(|letter| if is_safe(letter) { letter } else { '_' }).collect()
}
