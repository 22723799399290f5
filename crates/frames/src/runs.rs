//! Several runs side by side.

use std::io;

use pmuscope_dataset::EventId;
use polars::prelude::*;

use crate::groups::group_lines;

const EVENT: &str = "event";

/// Joins the events of several runs. Each row is one event, with its position in each run that has it.
///
/// The rows come in the order of the first run, then of what each later run adds.
pub fn join_runs(runs: &[Vec<EventId>]) -> io::Result<Vec<Vec<Option<usize>>>> {
    join(runs).map_err(io::Error::other)
}

/// Stacks the runs and groups them by event. Polars' own joins are generic, so they would be compiled
/// and optimised with this crate, for every type of key, which takes minutes.
fn join(runs: &[Vec<EventId>]) -> PolarsResult<Vec<Vec<Option<usize>>>> {
    let places = |(run, events): (usize, &Vec<_>)| (0..events.len()).map(move |at| (run, at));
    let places: Vec<_> = runs.iter().enumerate().flat_map(places).collect();
    let names: Vec<_> = runs.iter().flatten().map(EventId::to_string).collect();
    let stacked = DataFrame::new_infer_height(vec![Column::new(EVENT.into(), names)])?;
    let row = |lines: Vec<usize>| {
        let mut row = vec![None; runs.len()];
        for (run, position) in lines.into_iter().map(|line| places[line]) {
            row[run] = Some(position);
        }
        row
    };
    Ok(group_lines(&stacked, EVENT)?.into_iter().map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_has_one_row_whichever_runs_have_it() {
        let runs = [&[2, 3][..], &[], &[1, 3, 4], &[4]]
            .map(|run| run.iter().copied().map(EventId::raw).collect());
        assert_eq!(
            join_runs(&runs).unwrap(),
            [
                [Some(0), None, None, None],
                [Some(1), None, Some(1), None],
                [None, None, Some(0), None],
                [None, None, Some(2), Some(0)],
            ]
        );
    }
}
