//! What `perf list --json` prints from Linux 6.2 on, and `perf list --details` in any version.

use pmuscope_dataset::EventId;
use pmuscope_pmu::syntax::{Layout, PerfEvent, Selection};
use serde_json::Value;

use crate::Entry;
use crate::cpu::{Architecture, is_core_name};

/// perf indents a name by two columns, and what it says of the event by seven or eight.
const DETAIL_INDENT: usize = 5;

/// What is wrong with a listing that gives names alone.
pub(super) const NO_ENCODINGS: &str = "it gives no core event's encoding; save `perf list --json` \
                                       or `perf list --details` on a machine with that core's PMU";

/// Whether the items are perf's own. Those of its tables have codes in place of these keys.
pub(super) fn is_json(json: &Value) -> bool {
    let mut items = json.as_array().into_iter().flatten();
    items.any(|item| ["Encoding", "EventType"].iter().any(|key| item.get(key).is_some()))
}

/// The core events of `perf list --json`.
pub(crate) fn from_json(json: &Value, architecture: Option<Architecture>) -> Vec<Entry> {
    let items = json.as_array().into_iter().flatten();
    let listed = items.filter_map(|item| {
        Some((item["EventName"].as_str()?, item["Encoding"].as_str()?.parse().ok()?))
    });
    entries(listed.collect(), architecture)
}

/// The core events of `perf list --details`; none if the text is something else.
pub(crate) fn from_details(text: &str, architecture: Option<Architecture>) -> Vec<Entry> {
    let mut listed = Vec::new();
    let (mut name, mut terms) = (None, String::new());
    for line in text.lines() {
        let indent = line.len() - line.trim_start().len();
        if indent < DETAIL_INDENT {
            name = line.split_whitespace().next().or(name);
            terms.clear();
            continue;
        }
        // Newer versions wrap a long encoding after a comma.
        terms += line.trim();
        if !(terms.ends_with(',') && terms.contains('=') && !terms.contains(' ')) {
            listed.extend(name.zip(terms.parse().ok().filter(|_| terms.contains('='))));
            terms.clear();
        }
    }
    entries(listed, architecture)
}

/// Leaves out the events of other units, and those with a term that only the user can fill in.
fn entries(listed: Vec<(&str, PerfEvent)>, architecture: Option<Architecture>) -> Vec<Entry> {
    let has_masks = |event: &PerfEvent| event.selecting_terms().any(|(name, _)| name == "umask");
    let is_x86 = listed.iter().any(|(_, event)| has_masks(event)).then_some(Architecture::X86);
    let layout = architecture.or(is_x86).map_or_else(Layout::default, Architecture::layout);
    let entry = |(name, event): (&str, PerfEvent)| {
        let pmu = match event.named_pmu.as_deref()? {
            "cpu" | "default_core" => None,
            pmu => Some(is_core_name(pmu).then(|| pmu.to_owned())?),
        };
        let Selection::Encoded(encoding) = layout.select(&event).ok()? else { return None };
        Some(Entry { pmu, ..Entry::new(name, EventId::from(encoding)) })
    };
    listed.into_iter().filter_map(entry).collect()
}
