//! Findings as a table for Linux's `tools/perf/pmu-events`.

mod json;
mod names;
mod ratio;
mod summary;

use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};

use crate::cpu::Cpu;
use crate::{Error, Table, UnitMasks};
use ratio::{Ratio, ratios};

/// The files that add one PMU's events to perf.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PerfJson {
    /// The identified and related events, without aliases and sums of other unit masks.
    pub events: Vec<serde_json::Value>,
    /// Ratios of those events, such as miss rates.
    pub metrics: Vec<serde_json::Value>,
    /// The line for the architecture's `mapfile.csv`; `None` if the run recorded no CPU.
    pub mapfile_line: Option<String>,
    /// The evidence, as plain text for a mailing list.
    pub summary: String,
}

/// One exported event.
struct Exported<'a> {
    name: String,
    config: u64,
    found: &'a EventFinding,
}

impl PerfJson {
    /// `names` replaces the generated name of each event that it lists.
    pub fn new(findings: &Findings, names: Option<&Table>) -> Result<Self, Error> {
        let pmu = findings.metadata.pmu.clone();
        let names = names.map(|table| table.names_for(&pmu));
        let names = names.as_ref();
        let mut ratios = ratios(findings);
        let mut exported = chosen(findings, &ratios, names);
        let obstacle = if pmu == "tracepoint" {
            Some("tracepoint IDs change from one kernel to the next")
        } else if findings.events.iter().all(|found| found.event.config().is_none()) {
            Some("it has no events with codes, so perf could not program them")
        } else {
            exported.is_empty().then_some("no event is identified or related")
        };
        if let Some(cause) = obstacle {
            return Err(Error::NothingToExport { pmu, cause });
        }
        names::assign(&mut exported, names).map_err(|cause| Error::BadName { pmu, cause })?;
        let is_exported = |id: &EventId| exported.iter().any(|event| event.found.event == *id);
        ratios.retain(|ratio| ratio.events().iter().all(is_exported));
        let mapfile_line = mapfile_line(findings);
        Ok(Self {
            events: exported.iter().map(|event| json::event(event, findings)).collect(),
            metrics: ratios.iter().map(|ratio| json::metric(ratio, &exported, findings)).collect(),
            summary: summary::write(findings, &exported, mapfile_line.as_deref()),
            mapfile_line,
        })
    }
}

fn chosen<'a>(
    findings: &'a Findings,
    ratios: &[Ratio],
    names: Option<&Table>,
) -> Vec<Exported<'a>> {
    let masks = UnitMasks::of(findings);
    let mut wanted: Vec<_> = ratios.iter().flat_map(Ratio::events).collect();
    wanted.extend(names.iter().flat_map(|names| names.events()));
    wanted.sort();
    let is_explained =
        |found: &EventFinding| matches!(found.verdict, Verdict::Identified | Verdict::Related);
    // A fold must not hide an event behind ones that are less well understood.
    let stands_alone = |found: &EventFinding| {
        let Some(fold) = masks.fold(&found.event) else { return true };
        let mut basis = fold.basis().iter().filter_map(|basis| findings.event(basis));
        found.verdict == Verdict::Identified && basis.any(|basis| basis.verdict != found.verdict)
    };
    let events = findings.events.iter().filter(|found| is_explained(found));
    events
        .filter(|found| stands_alone(found) || wanted.binary_search(&found.event).is_ok())
        .filter_map(|found| {
            Some(Exported { name: String::new(), config: found.event.config()?, found })
        })
        .collect()
}

fn mapfile_line(findings: &Findings) -> Option<String> {
    let metadata = &findings.metadata;
    if metadata.pmu == "software" {
        return None;
    }
    let cpu = Cpu::parse(&metadata.machine.cpuid)?;
    Some(format!("{},v1,{},core", cpu.mapfile_key(), folder(cpu)))
}

/// A name for the model's folder below `arch/x86` or `arch/arm64`.
fn folder(cpu: Cpu) -> String {
    match cpu {
        Cpu::Intel { family, model, .. } => format!("intel-{family}-{model:x}"),
        Cpu::Amd { family, model } => format!("amd-{family}-{model:x}"),
        Cpu::Arm { implementer: 0x41, part } => format!("arm/part-{part:03x}"),
        Cpu::Arm { part, .. } if cpu.is_apple() => format!("apple/part-{part:03x}"),
        Cpu::Arm { implementer, part } => format!("vendor-{implementer:02x}/part-{part:03x}"),
    }
}
