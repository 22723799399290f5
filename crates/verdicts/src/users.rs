//! Users' own workloads, which join once the catalogue has been analysed without them.
//!
//! Little is known of them, and what they state may be wrong. So they move no knee and refute no
//! formula. They can explain an event on which the catalogue is silent, or add a term of their own.

use std::collections::BTreeSet;

use pmuscope_capacity::cell::{Cell, Cells};
use pmuscope_capacity::stats::median;
use pmuscope_capacity::{Geometry, Signal};
use pmuscope_dataset::{Behaviour, Knowledge, Verdict, Workload};

use crate::column::{self, Column};
use crate::design::{Design, largest_count};
use crate::explanation::Explanation;
use crate::target::Target;
use crate::threshold::{DECISIVE_ROWS, EXACT_TOLERANCE, HARNESS_COUNTS, TELLING_FLOORS};
use crate::verdict::explain;

impl Design {
    /// This design with further rows and columns, so that its formulas keep their meaning.
    /// `signals` have counts for all of the rows.
    pub fn with_users(&self, users: &[Workload], signals: &[Signal]) -> Self {
        let mut workloads = [&self.workloads, users].concat();
        let fitted = [&self.fitted[..], &vec![true; users.len()]].concat();
        let stated =
            |behaviour: &Behaviour, rows| column::stated(behaviour, rows, self.includes_kernel);
        let extended = |own: &Column| {
            let cells = [&own.cells[..], &stated(&own.behaviour, users)].concat();
            let mut column = Column::new(own.behaviour.clone(), own.doubt.clone(), cells, &fitted);
            column.least[..self.rows()].copy_from_slice(&own.least);
            Column { topic: own.topic, ..column }
        };
        let mut columns: Vec<_> = self.columns.iter().map(extended).collect();

        let named: BTreeSet<_> = users.iter().flat_map(|user| user.known.keys()).collect();
        for behaviour in named.into_iter().filter(|it| self.column(it.name()).is_none()) {
            if self.workloads.iter().any(|workload| workload.known.contains_key(behaviour)) {
                // Too rare in the catalogue alone.
                let cells = [stated(behaviour, &self.workloads), stated(behaviour, users)].concat();
                columns.push(Column::new(behaviour.clone(), None, cells, &fitted));
            } else if Behaviour::built_in().all(|known| known != *behaviour) {
                // An event that does count in the catalogue then refutes the formula.
                workloads[..self.rows()]
                    .iter_mut()
                    .for_each(|it| it.set_count(behaviour.name(), 0.0));
                columns.push(new_column(behaviour, &workloads, &fitted));
            }
        }

        let typical = median(self.size.iter().copied()).unwrap_or(0.0);
        let lengths = relative_lengths(self, users.len(), signals);
        let estimates =
            users.iter().zip(lengths).map(|(user, length)| match user.count("instructions") {
                Some(_) => largest_count(user),
                None => largest_count(user).max(typical * length),
            });
        let size = self.size.iter().copied().chain(estimates).collect();
        let mut design = Self::of(workloads, columns, size, self.unit, self.includes_kernel);
        design.ladders.clone_from(&self.ladders);
        design
    }
}

/// Like a request to the system, it is known in the kernel too, and is never doubled: an event that
/// counts twice what was stated shows a wrong statement.
fn new_column(behaviour: &Behaviour, workloads: &[Workload], fitted: &[bool]) -> Column {
    let cell = |workload: &Workload| {
        let count = workload.count(behaviour.name())? as f32;
        (count >= 0.0 && count.is_finite()).then(|| Cell::new(count, EXACT_TOLERANCE * count))
    };
    let cells: Cells = workloads.iter().map(cell).collect();
    let column = Column::new(behaviour.clone(), None, cells, fitted);
    Column { knowledge: Knowledge::System, topic: None, is_users: true, ..column }
}

/// How many ordinary workloads each user's is worth, by the time and by the events that are busy
/// in most. Without that, a long one would seem to be where every event fires.
fn relative_lengths(catalogue: &Design, users: usize, signals: &[Signal]) -> Vec<f32> {
    let rows = catalogue.rows();
    let times = signals.iter().filter_map(|signal| signal.nanoseconds.as_deref());
    let usual = |values: &[f32]| median(values[..rows].iter().copied());
    let quiet = TELLING_FLOORS * HARNESS_COUNTS * catalogue.unit;
    let busy: Vec<_> = (signals.iter().map(|signal| &signal.counts[..]).chain(times))
        .filter_map(|values| Some((values, usual(values).filter(|usual| *usual > quiet)?)))
        .collect();
    let length = |row: usize| median(busy.iter().map(|(values, usual)| values[row] / usual));
    (rows..rows + users).map(|row| length(row).unwrap_or(1.0).max(1.0)).collect()
}

/// The explanation that replaces the catalogue's, if the users' workloads give one.
/// `design` and `signal` include them.
pub fn revise(
    design: &Design,
    geometry: &Geometry,
    signal: &Signal,
    before: &Explanation,
) -> Option<Explanation> {
    let mut rows = design.workloads.iter().zip(Target::new(design, signal).active);
    let is_triggered = rows.any(|(workload, is_active)| is_active && workload.is_by_user());
    if before.formula.is_none() && before.active_rows < DECISIVE_ROWS {
        let is_news = is_triggered || before.verdict == Verdict::Unmeasured;
        return is_news.then(|| explain(design, geometry, signal));
    }
    let may_gain_a_term = is_triggered
        && before.verdict == Verdict::Identified
        && design.columns.iter().any(|column| column.is_users);
    let after = may_gain_a_term.then(|| explain(design, geometry, signal))?;
    let has_gained = after.model.terms.iter().any(|term| design.columns[term.column].is_users);
    (has_gained && after.verdict == Verdict::Identified).then_some(after)
}

impl Explanation {
    /// Adds predictions for the rows that `design` has gained.
    pub fn predict_users(&mut self, design: &Design) {
        if !self.predicted.is_empty() {
            let predict = |row| match self.model.terms.is_empty() {
                true => f32::NAN,
                false => self.model.predict(design, row),
            };
            let more: Vec<_> = (self.predicted.len()..design.rows()).map(predict).collect();
            self.predicted.extend(more);
        }
    }
}
