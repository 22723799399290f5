//! How far to trust the measurements, and how to take them again.

use std::collections::BTreeMap;

use pmuscope_dataset::{Capacity, Source, Structure, Verdict};

use crate::evidence::Fact;
use crate::pmu::Pmu;
use crate::wording;

const NAMED_EVENTS: usize = 12;
const REASONS: usize = 12;
/// A setting such as a long list of events is cut here; `dataset.json` has all of it.
const LONGEST_SETTING: usize = 300;
/// A measured capacity this close to the reported one is taken to agree: ladders have four steps an octave.
const AGREEING_RATIO: f64 = 1.25;

pub(super) fn facts(pmu: &Pmu) -> Vec<Fact> {
    let (metadata, quality) = (&pmu.findings.metadata, &pmu.findings.metadata.quality);
    let mut facts = Vec::new();
    let mixtures =
        pmu.findings.workloads.iter().filter(|workload| workload.is_confirmation()).count();
    let workloads = wording::grouped(pmu.findings.workloads.len() as u64);
    let workloads = match mixtures {
        0 => workloads,
        _ => format!("{workloads}, with {mixtures} kept for confirmation and never fitted"),
    };
    facts.push(Fact("Workloads", workloads));
    if quality.windows > 0 {
        let rejected: u64 =
            quality.rejected_windows.values().fold(0, |sum, count| sum.saturating_add(*count));
        let reasons = quality
            .rejected_windows
            .iter()
            .map(|(reason, count)| format!("{} {reason}", wording::grouped(*count)));
        let rejected =
            if rejected == 0 { "none".to_owned() } else { wording::some_of(reasons, REASONS) };
        facts.push(Fact("Windows", wording::grouped(quality.windows)));
        facts.push(Fact("Rejected windows", rejected));
    }
    let share = |share: Option<f64>| {
        share.map_or_else(
            || "not measured".to_owned(),
            |share| format!("at most {}", wording::percent(share)),
        )
    };
    facts.push(Fact("Drift of the control", share(quality.drift)));
    facts.extend(quality.sibling_busy.map(|busy| Fact("SMT sibling busy", share(Some(busy)))));
    for (workload, cause) in &quality.failed_workloads {
        facts.push(Fact("Failed workload", format!("{workload}: {cause}")));
    }
    facts.extend(unmeasured(pmu));
    if metadata.perf.is_some() && metadata.source == Source::Perf {
        let modes =
            if metadata.includes_kernel { "user and kernel mode" } else { "user mode only" };
        facts.push(Fact("Counted in", modes.to_owned()));
    }
    if metadata.timing.elapsed_seconds > 0.0 {
        facts.push(Fact(
            "Collection time",
            format!("{} s", wording::count(metadata.timing.elapsed_seconds)),
        ));
    }
    facts
}

/// The unmeasured events, by reason, the commonest first.
fn unmeasured(pmu: &Pmu) -> Vec<Fact> {
    let mut reasons: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for event in pmu.findings.events.iter().filter(|event| event.verdict == Verdict::Unmeasured) {
        reasons.entry(event.note.as_str()).or_default().push(&event.event);
    }
    if reasons.is_empty() {
        return vec![Fact("Unmeasured events", "none".to_owned())];
    }
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, events)| std::cmp::Reverse(events.len()));
    let fact = |(reason, events): (&str, Vec<_>)| {
        Fact(
            "Unmeasured events",
            format!("{}. {}", wording::some_of(events, NAMED_EVENTS), wording::sentence(reason)),
        )
    };
    reasons.into_iter().take(REASONS).map(fact).collect()
}

pub(super) fn settings(pmu: &Pmu) -> Vec<(String, String)> {
    let metadata = &pmu.findings.metadata;
    let setting = |(name, value): (&String, &serde_json::Value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let cut =
            text.char_indices().nth(LONGEST_SETTING).map(|(end, _)| format!("{}…", &text[..end]));
        (name.replace('_', " "), cut.unwrap_or(text))
    };
    let version = ("recorded by".to_owned(), format!("pmuscope {}", metadata.tool_version));
    let given = metadata.settings.iter().filter(|(_, value)| !value.is_null());
    given.map(setting).chain([version]).collect()
}

/// One structure's measured and reported capacities, either of which may be missing.
pub(super) struct CapacityRow {
    pub structure: Structure,
    pub found: String,
    pub ramp: String,
    pub reported: String,
    pub ratio: String,
    pub disagrees: bool,
}

pub(super) fn capacities(pmu: &Pmu) -> Vec<CapacityRow> {
    let findings = pmu.findings;
    let mut sizes: BTreeMap<Structure, (Option<&Capacity>, Option<u64>)> = BTreeMap::new();
    // A PMU that sees no cache at all has nothing to hold against the reported sizes.
    if !findings.capacities.is_empty() {
        sizes.extend(
            findings
                .metadata
                .reported
                .iter()
                .map(|(structure, size)| (*structure, (None, Some(*size)))),
        );
    }
    sizes.extend(
        findings.capacities.iter().map(|found| (found.structure, (Some(found), found.reported))),
    );
    let row = |(structure, (found, reported)): (Structure, (Option<&Capacity>, Option<u64>))| {
        let describe = |size| structure.describe(size);
        let ratio = found
            .zip(reported.filter(|size| *size > 0))
            .map(|(found, size)| found.capacity as f64 / size as f64);
        CapacityRow {
            structure,
            found: found.map_or_else(
                || format!("not found{}", pmu.so_far()),
                |found| describe(found.capacity),
            ),
            ramp: found
                .map(|found| {
                    format!(
                        "{} to {}",
                        describe(found.ramp.0).trim_end_matches(" entries"),
                        describe(found.ramp.1)
                    )
                })
                .unwrap_or_default(),
            reported: reported.map_or_else(|| "not reported".to_owned(), describe),
            ratio: ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
            disagrees: ratio
                .is_some_and(|ratio| !(1.0 / AGREEING_RATIO..=AGREEING_RATIO).contains(&ratio)),
        }
    };
    sizes.into_iter().map(row).collect()
}

pub(super) fn structure_name(structure: &Structure) -> &'static str {
    match structure {
        Structure::L1d => "L1 data cache",
        Structure::L1i => "L1 instruction cache",
        Structure::L2 => "L2 cache",
        Structure::L3 => "L3 cache",
        Structure::Dtlb => "Data TLB",
        Structure::Itlb => "Instruction TLB",
        Structure::Stlb => "Second-level TLB",
        Structure::DtlbStore => "Store TLB",
        Structure::StlbFetch => "Second-level instruction TLB",
        other => other.name(),
    }
}
