//! `workloads.csv`.

use std::collections::BTreeSet;
use std::io;

use super::cells::{format_cell, parse_cell, to_csv};
use crate::{Behaviour, Footprint, Workload};

const PARAM_PREFIX: &str = "param_";

pub(super) fn encode(workloads: &[Workload]) -> io::Result<Vec<u8>> {
    let params: BTreeSet<_> = workloads.iter().flat_map(|row| row.params.keys()).collect();
    let mut others: BTreeSet<_> =
        workloads.iter().flat_map(|row| row.known.keys().cloned()).collect();
    let mut behaviours: Vec<_> = Behaviour::built_in().filter(|name| others.remove(name)).collect();
    behaviours.extend(others);

    let mut header = vec!["workload".to_owned(), "family".to_owned()];
    header.extend(params.iter().map(|name| format!("{PARAM_PREFIX}{name}")));
    header.extend(Footprint::COLUMNS.map(str::to_owned));
    header.extend(behaviours.iter().map(Behaviour::to_string));
    let rows = workloads.iter().map(|workload| {
        let mut row = vec![workload.name.clone(), workload.family.clone()];
        row.extend(params.iter().map(|name| format_cell(workload.param(name))));
        row.extend(workload.footprint.values().map(format_cell));
        row.extend(behaviours.iter().map(|name| format_cell(workload.count(name.name()))));
        row
    });
    to_csv(header, rows)
}

pub(super) fn decode(bytes: &[u8]) -> Result<Vec<Workload>, String> {
    let mut reader = csv::Reader::from_reader(bytes);
    let header = reader.headers().map_err(|cause| cause.to_string())?.clone();
    if !header.iter().any(|column| column == "workload") {
        return Err("it has no `workload` column".to_owned());
    }
    let mut names = BTreeSet::new();
    let mut workloads = Vec::new();
    for (line, record) in (2..).zip(reader.records()) {
        let record = record.map_err(|cause| cause.to_string())?;
        let workload =
            decode_row(&header, &record).map_err(|cause| format!("line {line}: {cause}"))?;
        if !names.insert(workload.name.clone()) {
            return Err(format!("line {line}: workload \"{}\" appears twice", workload.name));
        }
        workloads.push(workload);
    }
    Ok(workloads)
}

fn decode_row(header: &csv::StringRecord, record: &csv::StringRecord) -> Result<Workload, String> {
    let mut workload = Workload::default();
    let mut footprint = [None; 4];
    for (column, cell) in header.iter().zip(record).filter(|(_, cell)| !cell.is_empty()) {
        if column == "workload" {
            workload.name = cell.to_owned();
        } else if column == "family" {
            workload.family = cell.to_owned();
        } else if let Some(name) = column.strip_prefix(PARAM_PREFIX) {
            workload.set_param(name, cell);
        } else if let Some(index) = Footprint::COLUMNS.iter().position(|name| *name == column) {
            let size = cell.parse().map_err(|_| format!("\"{cell}\" is not a whole number"))?;
            footprint[index] = Some(size);
        } else if let Some(count) = parse_cell(cell)? {
            workload.set_count(column, count);
        }
    }
    workload.footprint = Footprint::from_values(footprint);
    Ok(workload)
}
