//! Builds small tables and analyses them.

use pmuscope_dataset::{
    Batch, Caveat, DatasetWriter, EventFinding, EventId, EventStatus, Findings, Footprint,
    Metadata, Recipe, Row, RunFolder, Source, Status, Structure, Workload,
};

pub(crate) type Counter<'a> = &'a dyn Fn(&Workload) -> f64;

pub(crate) fn workload(family: &str, number: usize, counts: &[(&str, f64)]) -> Workload {
    let mut workload = Workload::new(format!("{family}-{number}"), family);
    counts.iter().for_each(|(name, count)| workload.set_count(name, *count));
    workload
}

pub(crate) fn of(name: &'static str) -> impl Fn(&Workload) -> f64 {
    move |workload| workload.count(name).unwrap()
}

pub(crate) struct Table {
    pub metadata: Metadata,
    pub workloads: Vec<Workload>,
    pub caveat: Option<Caveat>,
}

impl Table {
    pub(crate) fn new(workloads: impl IntoIterator<Item = Workload>) -> Self {
        let metadata = Metadata::new("test", Source::Import);
        Self { metadata, workloads: workloads.into_iter().collect(), caveat: None }
    }

    pub(crate) fn analyze(&self, counters: &[Counter]) -> Findings {
        let scratch = tempfile::tempdir().unwrap();
        let folder = RunFolder::create(scratch.path()).unwrap();
        let mut writer =
            DatasetWriter::create(&folder, self.metadata.clone(), &self.workloads).unwrap();
        let row = |workload: &Workload| Row {
            workload: workload.name.clone(),
            counts: counters
                .iter()
                .map(|counter| Some(counter(workload)).filter(|count| !count.is_nan()))
                .collect(),
            ..Row::default()
        };
        let events = (0..counters.len() as u64).map(EventId::raw).collect();
        writer
            .write_batch(&Batch { events, rows: self.workloads.iter().map(row).collect() })
            .unwrap();
        if let Some(caveat) = self.caveat {
            writer.set_status(
                EventId::raw(0),
                EventStatus::new(Status::Measured, "").with_caveat(caveat),
            );
        }
        writer.save().unwrap();
        pmuscope_analysis::analyze(&folder.dataset("test").unwrap()).unwrap()
    }

    pub(crate) fn one(&self, counter: Counter) -> EventFinding {
        self.analyze(&[counter]).events.remove(0)
    }
}

pub(crate) fn summary(found: &EventFinding) -> String {
    let formula = found.formula.as_ref().map(|formula| format!(" {formula}"));
    format!("{}{}", found.verdict, formula.unwrap_or_default())
}

/// Loads, stores and branches in unrelated amounts, at any scale.
pub(crate) fn mixes(scale: f64) -> impl Iterator<Item = Workload> {
    (0..60).map(move |number| {
        let amount = |step: usize| scale * ((number * step) % 7 * (1 + number % 5)) as f64;
        let counts = [
            ("loads", amount(1)),
            ("stores", amount(3) * (number % 2) as f64),
            ("branches", scale * (1 + number % 11) as f64),
        ];
        workload("mix", number, &counts)
    })
}

/// A chase from 4 KiB to 64 MiB, four steps an octave.
pub(crate) fn ladder() -> impl Iterator<Item = Workload> {
    (4..18).flat_map(|octave| (4..8).map(move |step| step << octave)).map(|lines: u64| {
        let mut rung = workload("chase", lines as usize, &[("loads", 10_000.0)]);
        rung.footprint = Footprint { data_lines: Some(lines), ..Footprint::default() };
        rung
    })
}

pub(crate) fn misses(kib: u64, each: f64) -> impl Fn(&Workload) -> f64 {
    move |rung| {
        if rung.footprint.data_lines.unwrap() * 64 > kib << 10 { each * 10_000.0 } else { 0.0 }
    }
}

pub(crate) fn cache_table() -> Table {
    let mut table = Table::new(ladder());
    table.metadata.reported = [(Structure::L1d, 32 << 10), (Structure::L2, 1 << 20)].into();
    table
}

pub(crate) fn summaries(findings: &Findings) -> Vec<String> {
    findings.events.iter().map(summary).collect()
}

pub(crate) fn recipe<'f>(findings: &'f Findings, behaviour: &str) -> Option<&'f Recipe> {
    findings.recipes.iter().find(|recipe| recipe.behaviour.name() == behaviour)
}
