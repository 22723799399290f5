//! What a query in perf's syntax stands for in a run.

use pmuscope_dataset::Structure::{self, Dtlb, L1d, L2, L3, Stlb};
use pmuscope_dataset::{Access, Behaviour, Effect, EventFinding, Kind, Outcome};
use pmuscope_mappings::Decoder;
use pmuscope_pmu::syntax::{Generic, Layout, PerfEvent, Selection};

use crate::pmu::Pmu;

pub(crate) type Events<'a> = Vec<(&'a Pmu<'a>, &'a EventFinding)>;

const MISPREDICTS: [&str; 4] =
    ["mispredicts", "mispredicts_conditional", "mispredicts_indirect", "mispredicts_return"];

/// Whether `name/…/` may mean this dataset. An import's name may be only a label.
pub(crate) fn answers_to(pmu: &Pmu, name: &str) -> bool {
    let printed = pmu.findings.metadata.perf.as_ref().and_then(|perf| perf.name.as_deref());
    pmu.name() == name
        || printed == Some(name)
        || name == "cpu" && Decoder::new(&pmu.findings.metadata).is_core()
}

/// The events that are this one on each PMU: in the same modes, or failing that in similar ones.
pub(crate) fn events<'a>(pmus: &[&'a Pmu<'a>], asked: &PerfEvent) -> Events<'a> {
    let mut events = Vec::new();
    for &pmu in pmus {
        let decoder = Decoder::new(&pmu.findings.metadata);
        let wanted = decoder.identify_parsed(asked);
        let is_here = asked.named_pmu.as_deref().is_none_or(|name| answers_to(pmu, name));
        // A generic hardware name asks for a behaviour, unless an event was imported under it.
        let asks_behaviour =
            wanted.generic.is_some_and(|name| !name.is_software()) && !behaviours(asked).is_empty();
        let encoding = decoder.encoding(&wanted).filter(|_| !asks_behaviour);
        let identify = |found: &'a EventFinding| (found, decoder.identify(&found.event));
        let mut same: Vec<_> = pmu.findings.events.iter().map(identify).collect();
        same.retain(|(_, own)| {
            let is_same =
                own.key == wanted.key || encoding.is_some() && decoder.encoding(own) == encoding;
            is_same
                && own
                    .pmu
                    .as_ref()
                    .zip(wanted.pmu.as_ref())
                    .map_or(is_here, |(own, named)| own == named)
                && (asked.modifiers.is_empty()
                    || own.modifiers.counts_user() == wanted.modifiers.counts_user())
        });
        if same.iter().any(|(_, own)| own.modifiers == wanted.modifiers) {
            same.retain(|(_, own)| own.modifiers == wanted.modifiers);
        }
        same.sort_by_key(|(_, own)| !own.modifiers.counts_user());
        events.extend(same.into_iter().map(|(found, _)| (pmu, found)));
    }
    events
}

/// The behaviours that a generic name may stand for. Drivers differ on some.
pub(crate) fn behaviours(asked: &PerfEvent) -> Vec<Behaviour> {
    let Ok(Selection::Named(name)) = Layout::default().select(asked) else { return Vec::new() };
    let names: &[&str] = match Generic::named(name) {
        Some(Generic::Hardware("branch-misses")) => &MISPREDICTS,
        Some(Generic::Hardware(name @ ("cycles" | "instructions" | "branches"))) => &[name],
        Some(Generic::Software("page-faults", _)) => &["page_faults"],
        Some(Generic::Software("context-switches", _)) => &["context_switches"],
        Some(Generic::Cache { cache, operation, misses }) => {
            let (kind, accesses) = match operation {
                "load" => (Kind::Demand(Access::Load), "loads"),
                "store" => (Kind::Demand(Access::Store), "stores"),
                _ => (Kind::Prefetch, "prefetches"),
            };
            let missing = |structures: &[Structure]| {
                let miss = |&structure| Effect { structure, kind, outcome: Outcome::Miss };
                structures.iter().map(miss).filter_map(Behaviour::with_effect).collect()
            };
            match (cache, misses) {
                ("l1-dcache" | "dtlb", false) => &[accesses],
                ("l1-dcache", true) => return missing(&[L1d]),
                ("l1-icache", true) => &["l1i_misses"],
                ("llc", false) => return missing(&[L1d, L2]),
                ("llc", true) => return missing(&[L2, L3]),
                ("dtlb", true) => return missing(&[Dtlb, Stlb]),
                ("itlb", true) => &["itlb_misses", "stlb_fetch_misses"],
                ("branch", false) => &["branches"],
                ("branch", true) => &MISPREDICTS,
                _ => &[],
            }
        }
        _ => &[],
    };
    names.iter().copied().map(Behaviour::new).collect()
}
