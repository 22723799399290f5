//! Findings as a table for Linux's `tools/perf/pmu-events`.

mod json;
mod names;
mod ratio;
mod selection;
mod summary;

use pmuscope_dataset::{EventId, Findings, Verdict};

use crate::cpu::{Cpu, is_uncore};
use crate::{Error, Table};
use ratio::{Ratio, ratios};

/// The files that add one PMU's events to perf.
#[derive(Clone, Debug)]
pub struct PerfJson {
    /// The identified and related events, without aliases and sums of other unit masks.
    pub events: Vec<serde_json::Value>,
    /// Ratios of those events, such as miss rates.
    pub metrics: Vec<serde_json::Value>,
    /// The line for the architecture's `mapfile.csv`; `None` if the run recorded no CPU.
    pub mapfile_line: Option<String>,
    /// The evidence, as plain text for a mailing list.
    pub summary: String,
    /// A sentence for each event that did not get the name that the table has for it.
    pub withheld_names: Vec<String>,
}

/// What to export, and under which names.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExportOptions<'a> {
    /// Replaces the generated name of each identified event whose counts do not speak against it.
    pub names: Option<&'a Table>,
    /// Leaves out the related events, and the metrics that need them.
    pub identified_only: bool,
}

impl PerfJson {
    /// The table of one dataset's events.
    pub fn new(findings: &Findings, options: ExportOptions) -> Result<Self, Error> {
        let pmu = findings.metadata.pmu.clone();
        let names = options.names.map(|table| table.names_for(&pmu));
        let names = names.as_ref();
        let mut ratios = ratios(findings);
        let mut wanted: Vec<_> = ratios.iter().flat_map(Ratio::events).collect();
        wanted.extend(names.iter().flat_map(|names| names.events()));
        let (verdicts, none_is): (&[_], _) = match options.identified_only {
            true => (&[Verdict::Identified], "no event with a code is identified"),
            false => (
                &[Verdict::Identified, Verdict::Related],
                "no event with a code is identified or related",
            ),
        };
        let encodings = selection::encodings(findings, names);
        let mut exported = selection::chosen(findings, &encodings, verdicts, wanted);
        let obstacle = if pmu == "tracepoint" {
            Some("tracepoint IDs change from one kernel to the next")
        } else if is_uncore(&findings.metadata) {
            Some("it is not a core's PMU, and perf would take its events for a core's")
        } else if encodings.is_empty() {
            Some(
                "it has no events with codes that counted user mode, so perf could not program them",
            )
        } else {
            exported.is_empty().then_some(none_is)
        };
        if let Some(cause) = obstacle {
            return Err(Error::NothingToExport { pmu, cause });
        }
        names::assign(&mut exported, findings, names)
            .map_err(|cause| Error::BadName { pmu, cause })?;
        let name_of = |id: &EventId| {
            let encoding = encodings.get(id)?;
            Some(exported.iter().find(|event| event.encoding == *encoding)?.name.as_str())
        };
        ratios.retain(|ratio| ratio.events().iter().all(|id| name_of(id).is_some()));
        let mapfile_line = mapfile_line(findings);
        Ok(Self {
            events: exported.iter().map(|event| json::event(event, findings)).collect(),
            metrics: ratios.iter().map(|ratio| json::metric(ratio, name_of, findings)).collect(),
            summary: summary::write(findings, &exported, mapfile_line.as_deref()),
            withheld_names: exported.iter().filter_map(|event| event.withheld.clone()).collect(),
            mapfile_line,
        })
    }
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
