//! The topic of an event that fires only in workloads that stress one part of the processor.

use pmuscope_capacity::stats::share;
use pmuscope_dataset::{Knowledge, Outcome, Structure, Topic};
use pmuscope_verdicts::Design;

use super::activity::Activity;
use crate::threshold::{BRANCHY, LUCKY_PLACES, NEARLY_ALL};

/// What each workload stresses. One that enters the kernel stirs everything, and a long chain of
/// jumps stresses all three parts at once, so those are left out.
pub(super) struct Stresses(Vec<(usize, Option<Topic>)>);

impl Stresses {
    pub(super) fn new(design: &Design) -> Self {
        let is_a_long_chain = |row: usize| {
            design.workloads[row].footprint.code_lines > Some(0)
                && may_miss(design, row, [Structure::L1i, Structure::Itlb])
        };
        let rows = (0..design.rows()).filter(|&row| {
            design.fitted[row]
                && !design.enters_kernel[row]
                && !design.workloads[row].is_by_user()
                && !is_a_long_chain(row)
        });
        Self(rows.map(|row| (row, stress(design, row))).collect())
    }

    /// The topic whose workloads hold nearly all of the activity, in too many of them to be luck.
    /// Three can be enough if they are of one family.
    pub(super) fn topic(&self, design: &Design, activity: &Activity) -> Option<Topic> {
        let count = |row: usize| activity.counts.values[row].max(0.0);
        let &(busiest, topic) = self.0.iter().max_by(|a, b| count(a.0).total_cmp(&count(b.0)))?;
        let holds_nearly_all = |is_own: &dyn Fn(usize, Option<Topic>) -> bool, tries: usize| {
            let own = || self.0.iter().filter(|&&(row, stress)| is_own(row, stress));
            let holds = |values: &[f32]| {
                let value = |&(row, _): &(usize, _)| values[row].max(0.0);
                own().map(value).sum::<f32>() > NEARLY_ALL * self.0.iter().map(value).sum::<f32>()
            };
            // One workload that floods the event must not speak for all of them.
            let places = own().map(|it| count(it.0).sqrt()).sum::<f32>().powi(2)
                / own().map(|it| count(it.0)).sum::<f32>();
            holds(&activity.rates.values)
                && holds(&activity.counts.values)
                && tries as f32 * share(own().count(), self.0.len()).powf(places) <= LUCKY_PLACES
        };
        let family = design.family[busiest];
        let is_kin = |row: usize, stress| stress == topic && design.family[row] == family;
        topic.filter(|_| {
            holds_nearly_all(&|_, stress| stress == topic, 1)
                || holds_nearly_all(&is_kin, design.families)
        })
    }
}

fn may_miss(design: &Design, row: usize, structures: [Structure; 2]) -> bool {
    design.columns.iter().any(|column| {
        column
            .effect
            .is_some_and(|it| it.outcome == Outcome::Miss && structures.contains(&it.structure))
            && column.may_happen(row)
    })
}

/// A long packed walk misses the TLBs too, but a walk with one line to a page does so far more.
fn stress(design: &Design, row: usize) -> Option<Topic> {
    let workload = &design.workloads[row];
    let footprint = workload.footprint;
    let has_data = footprint.data_lines > Some(0);
    let is_sparse = has_data && footprint.data_lines == footprint.data_pages;
    let mispredicts = (design.columns.iter())
        .any(|column| column.knowledge == Knowledge::Probability && column.values[row] > 0.0);
    let branches = workload.count("branches").zip(workload.count("instructions"));
    if is_sparse && may_miss(design, row, [Structure::Dtlb, Structure::Stlb]) {
        Some(Topic::Tlb)
    } else if has_data && may_miss(design, row, [Structure::L0d, Structure::L1d]) {
        Some(Topic::Cache)
    } else {
        let is_branchy = branches.is_some_and(|(branches, all)| branches > BRANCHY * all);
        (!has_data && (mispredicts || is_branchy)).then_some(Topic::Branch)
    }
}
