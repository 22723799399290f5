//! The workloads as a frame, with the same columns for every dataset of a run.

use std::collections::{BTreeSet, HashSet};

use pmuscope_dataset::{Behaviour, Dataset, Footprint, Workload};
use polars::prelude::*;

use super::sink::{LEADING, PMU};
use crate::batch::WORKLOAD;

/// The columns that follow the count, each with its heading.
pub(super) struct WorkloadColumns(Vec<(String, Fact)>);

enum Fact {
    Family,
    TextParam(String),
    NumberParam(String),
    Footprint(usize),
    Known(Behaviour),
    Partial,
    Simulated,
}

impl WorkloadColumns {
    pub(super) fn of(datasets: &[Dataset]) -> Self {
        let all = || datasets.iter().flat_map(|dataset| &dataset.workloads);
        let mut columns = vec![("family".to_owned(), Fact::Family)];
        for name in all().flat_map(|row| row.params.keys()).collect::<BTreeSet<_>>() {
            let is_number =
                all().all(|row| row.param(name).is_none() || row.number(name).is_some());
            let fact = if is_number { Fact::NumberParam } else { Fact::TextParam };
            columns.push((format!("param_{name}"), fact(name.clone())));
        }
        let footprints = Footprint::COLUMNS.iter().enumerate();
        columns.extend(footprints.map(|(index, name)| (name.to_string(), Fact::Footprint(index))));
        let flags = [("partial", Fact::Partial), ("simulated", Fact::Simulated)];
        let known: BTreeSet<_> = all().flat_map(|row| row.known.keys()).collect();
        for behaviour in &known {
            // An imported table may call a behaviour `count`.
            let mut heading = behaviour.to_string();
            while LEADING.contains(&&*heading)
                || flags.iter().any(|(flag, _)| *flag == heading)
                || columns.iter().any(|(taken, _)| *taken == heading)
            {
                heading.insert_str(0, "known_");
            }
            columns.push((heading, Fact::Known((*behaviour).clone())));
        }
        columns.extend(flags.map(|(name, fact)| (name.to_owned(), fact)));
        Self(columns)
    }

    /// Of the whole table of measurements.
    pub(super) fn schema(&self) -> Schema {
        use DataType::{Boolean, Float64, Int64, String};
        let leading = LEADING.into_iter().zip([String, String, String, Int64, Float64]);
        let others = self.0.iter().map(|(heading, fact)| {
            let kind = match fact {
                Fact::Family | Fact::TextParam(_) => String,
                Fact::NumberParam(_) | Fact::Known(_) => Float64,
                Fact::Footprint(_) => Int64,
                Fact::Partial | Fact::Simulated => Boolean,
            };
            (heading.as_str(), kind)
        });
        leading.chain(others).map(|(name, kind)| Field::new(name.into(), kind)).collect()
    }

    /// `pmu`, `workload` and these columns, with a row for each workload.
    pub(super) fn frame(&self, dataset: &Dataset) -> PolarsResult<DataFrame> {
        let Dataset { metadata, workloads: rows, .. } = dataset;
        let mut columns = vec![
            column(PMU, rows, |_| metadata.pmu.as_str()),
            column(WORKLOAD, rows, |row| row.name.as_str()),
        ];
        columns.extend(self.0.iter().map(|(heading, fact)| match fact {
            Fact::Family => {
                column(heading, rows, |row| Some(&*row.family).filter(|name| !name.is_empty()))
            }
            Fact::TextParam(name) => column(heading, rows, |row| row.param(name)),
            Fact::NumberParam(name) => column(heading, rows, |row| row.number(name)),
            Fact::Footprint(index) => {
                column(heading, rows, |row| i64::try_from(row.footprint.values()[*index]?).ok())
            }
            Fact::Known(behaviour) => column(heading, rows, |row| row.count(behaviour.name())),
            Fact::Partial => column(heading, rows, |_| metadata.partial),
            Fact::Simulated => column(heading, rows, |_| metadata.simulated),
        }));
        DataFrame::new(rows.len(), columns)
    }

    /// For each column of numbers, the first workload that has a value in it.
    pub(super) fn examples(&self, dataset: &Dataset) -> HashSet<usize> {
        let has = |fact: &Fact, row: &Workload| match fact {
            Fact::NumberParam(name) => row.param(name).is_some(),
            Fact::Footprint(index) => row.footprint.values()[*index].is_some(),
            Fact::Known(behaviour) => row.known.contains_key(behaviour),
            _ => false,
        };
        let first = |fact| dataset.workloads.iter().position(|row| has(fact, row));
        self.0.iter().filter_map(|(_, fact)| first(fact)).collect()
    }
}

fn column<'a, T>(heading: &str, rows: &'a [Workload], cell: impl Fn(&'a Workload) -> T) -> Column
where
    Series: NamedFrom<Vec<T>, [T]>,
{
    Column::new::<Vec<T>, [T]>(heading.into(), rows.iter().map(cell).collect())
}
