//! The few families, workloads or behaviours that hold most of an event's activity.

use pmuscope_dataset::{Hotspot, Place};
use pmuscope_verdicts::Design;

use super::activity::Activity;
use crate::threshold::{FEW_PLACES, FINE_FAMILIES, MOST_ACTIVITY, SMALL_PART};

/// The fitted workloads, by family and one by one.
pub(super) struct Places {
    families: Vec<Vec<usize>>,
    workloads: Vec<Vec<usize>>,
}

impl Places {
    pub(super) fn new(design: &Design) -> Self {
        let fitted = || (0..design.rows()).filter(|&row| design.fitted[row]);
        let mut families = vec![Vec::new(); design.families];
        fitted().for_each(|row| families[design.family[row]].push(row));
        families.retain(|rows| !rows.is_empty());
        families.sort_unstable();
        Self { families, workloads: fitted().map(|row| vec![row]).collect() }
    }

    /// Families that are designed contrasts say the most. An import's may be a few broad classes,
    /// and then single workloads or a column come first.
    pub(super) fn hotspot(&self, design: &Design, activity: &Activity) -> Option<Hotspot> {
        let families = || busiest(design, activity, &self.families, Place::Families);
        let workloads = || busiest(design, activity, &self.workloads, Place::Workloads);
        match self.workloads.len() <= FINE_FAMILIES * self.families.len() {
            true => families().or_else(workloads),
            false => workloads().or_else(|| self.by_column(design, activity)).or_else(families),
        }
    }

    /// The rarest behaviour whose workloads hold most of the activity.
    fn by_column(&self, design: &Design, activity: &Activity) -> Option<Hotspot> {
        let held = |rows: &[usize]| {
            rows.iter().map(|&row| activity.rates.values[row].max(0.0)).sum::<f32>()
        };
        let total: f32 = self.workloads.iter().map(|row| held(row)).sum();
        let column = (design.columns.iter())
            .filter(|column| column.doubt.is_none())
            .filter(|column| column.active.len() as f32 <= SMALL_PART * self.workloads.len() as f32)
            .filter(|column| held(&column.active) > MOST_ACTIVITY * total)
            .min_by_key(|column| column.active.len())?;
        Some(Hotspot {
            place: Place::Behaviour,
            names: vec![column.behaviour.to_string()],
            share: f64::from(held(&column.active) / total),
            shown_by: top_two(activity, column.active.clone()),
        })
    }
}

/// The fewest groups that hold most of the activity. Each weighs its mean, whatever its size.
fn busiest(
    design: &Design,
    activity: &Activity,
    groups: &[Vec<usize>],
    place: Place,
) -> Option<Hotspot> {
    let level = |rows: &[usize]| {
        rows.iter().map(|&row| activity.rates.values[row].max(0.0)).sum::<f32>() / rows.len() as f32
    };
    let mut levels: Vec<_> =
        groups.iter().map(|rows| (level(rows), rows)).filter(|group| group.0 > 0.0).collect();
    levels.sort_by(|a, b| b.0.total_cmp(&a.0));
    let total: f32 = levels.iter().map(|group| group.0).sum();
    let held = |count: usize| levels[..count].iter().map(|group| group.0).sum::<f32>() / total;
    let most = FEW_PLACES.min((SMALL_PART * groups.len() as f32) as usize).min(levels.len());
    let count = (1..=most).find(|&count| held(count) >= MOST_ACTIVITY)?;
    let name = |(_, rows): &(f32, &Vec<usize>)| {
        let workload = &design.workloads[rows[0]];
        if place == Place::Families { workload.family.clone() } else { workload.name.clone() }
    };
    let names: Vec<_> = levels[..count].iter().map(name).collect();
    let rows = levels[..count].iter().flat_map(|group| group.1).copied().collect();
    names.iter().all(|name| !name.is_empty()).then(|| Hotspot {
        place,
        names,
        share: f64::from(held(count)),
        shown_by: top_two(activity, rows),
    })
}

fn top_two(activity: &Activity, mut rows: Vec<usize>) -> Vec<usize> {
    rows.retain(|&row| activity.rates.values[row] > 0.0);
    rows.sort_by(|&a, &b| activity.rates.values[b].total_cmp(&activity.rates.values[a]));
    rows.truncate(2);
    rows
}
