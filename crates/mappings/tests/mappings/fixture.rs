//! Findings made by hand, so that these tests do not depend on the analysis.

use std::fs;

use pmuscope_dataset::{
    Behaviour, EventFinding, EventId, Findings, Formula, Metadata, PerfPmu, Recipe, Response,
    Source, Verdict, Workload,
};
use pmuscope_mappings::{Error, Table};

pub(crate) const INTEL: &[(&str, &str)] = &[
    ("event", "config:0-7"),
    ("umask", "config:8-15"),
    ("edge", "config:18"),
    ("inv", "config:23"),
    ("cmask", "config:24-31"),
    ("offcore_rsp", "config1:0-63"),
];
pub(crate) const AMD: &[(&str, &str)] =
    &[("event", "config:0-7,32-35"), ("umask", "config:8-15"), ("cmask", "config:24-31")];

/// A run in which each of `behaviours` has four workloads to itself.
pub(crate) fn run(behaviours: &[&str]) -> Findings {
    let mut findings =
        Findings { metadata: Metadata::new("cpu", Source::Perf), ..Findings::default() };
    for (shown, size) in behaviours.iter().flat_map(|shown| (1..=4).map(move |size| (shown, size)))
    {
        let mut workload = Workload::new(format!("{shown}_{size}"), *shown);
        workload.set_count("instructions", f64::from(size) * 30_000.0);
        for behaviour in behaviours {
            let count = if behaviour == shown { f64::from(size) * 10_000.0 } else { 0.0 };
            workload.set_count(behaviour, count);
        }
        findings.workloads.push(workload);
    }
    findings.exercised =
        behaviours.iter().chain(&["instructions"]).map(|name| Behaviour::new(name)).collect();
    findings
}

/// Like [`run`], as if imported from `perf stat` in user mode.
pub(crate) fn imported(behaviours: &[&str], cpuid: &str) -> Findings {
    let mut findings = run(behaviours);
    findings.metadata.source = Source::Import;
    findings.metadata.perf = Some(PerfPmu::default());
    findings.metadata.machine.cpuid = cpuid.to_owned();
    findings
}

/// Adds a behaviour that is exercised, and everywhere equal to a formula of the others.
pub(crate) fn derive(findings: &mut Findings, behaviour: &str, formula: &str) {
    let formula: Formula = formula.parse().unwrap();
    for workload in &mut findings.workloads {
        workload.set_count(behaviour, formula.predict(workload).unwrap());
    }
    findings.exercised.insert(Behaviour::new(behaviour));
}

pub(crate) fn make_core(findings: &mut Findings, cpuid: &str, format: &[(&str, &str)]) {
    let format = format.iter().map(|(name, bits)| (name.to_string(), bits.to_string())).collect();
    findings.metadata.perf = Some(PerfPmu { format, is_core: true, ..PerfPmu::default() });
    findings.metadata.machine.cpuid = cpuid.to_owned();
}

/// Adds an event that counts `truth`, and has that as its formula if its verdict allows one.
pub(crate) fn add<'a>(
    findings: &'a mut Findings,
    id: &str,
    verdict: Verdict,
    truth: &str,
) -> &'a mut EventFinding {
    let mut found = EventFinding::new(EventId::new(id), verdict);
    if verdict.is_active() {
        let formula: Formula = truth.parse().unwrap();
        let count = |workload| formula.predict(workload).unwrap();
        let measured = findings.workloads.iter().map(count).collect();
        found.response = Some(Response { measured, ..Response::default() });
        if matches!(verdict, Verdict::Identified | Verdict::Related) {
            found.behaviour = Some(formula.terms()[0].behaviour.clone());
            found.formula = Some(formula);
        }
    }
    let index = findings.events.partition_point(|other| other.event < found.event);
    findings.events.insert(index, found);
    &mut findings.events[index]
}

pub(crate) fn add_recipe(findings: &mut Findings, behaviour: &str, terms: &[(f64, &str)]) {
    let terms = terms.iter().map(|(factor, id)| (*factor, EventId::new(id))).collect();
    findings.recipes.push(Recipe {
        behaviour: Behaviour::new(behaviour),
        terms,
        agreement: 1.0,
        error: 0.0,
        approximation: None,
    });
}

pub(crate) fn read(contents: impl AsRef<[u8]>) -> Result<Table, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table");
    fs::write(&path, contents).unwrap();
    open(path)
}

/// Each entry as `name=code`.
pub(crate) fn codes(table: &Table) -> Vec<String> {
    table.entries().iter().map(|entry| format!("{}={}", entry.name, entry.event)).collect()
}

pub(crate) fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

/// Whether a message is about the file of [`read`].
pub(crate) fn names_the_file(message: &str) -> bool {
    message.contains("table: ") || message.contains("table, line ")
}

/// Opens a table for a run that says nothing of its CPU.
pub(crate) fn open(path: impl AsRef<std::path::Path>) -> Result<Table, pmuscope_mappings::Error> {
    Table::open_for(path, &pmuscope_dataset::Metadata::new("cpu", pmuscope_dataset::Source::Gem5))
}
