//! Judges the determinism pass: which counters never vary, and what makes the others vary.

mod series;

use std::collections::BTreeMap;

use pmuscope_dataset::{Dataset, Determinism, Error, EventId, Findings, TrialGroup};

use series::Series;

/// Aliases multiply the exact differences, and a reader needs only a few.
const DIFFERENCES_NAMED: usize = 3;

/// Gives each event that counted in the pass its [`Determinism`].
pub(crate) fn judge(dataset: &Dataset, findings: &mut Findings) -> Result<(), Error> {
    let groups = TrialGroup::load(dataset.path())?;
    let mut judged = judge_groups(&groups, !dataset.metadata.includes_kernel);
    for finding in &mut findings.events {
        finding.determinism = judged.remove(&finding.event);
    }
    Ok(())
}

fn judge_groups(groups: &[TrialGroup], is_user_only: bool) -> BTreeMap<EventId, Determinism> {
    let mut pooled: BTreeMap<&EventId, Series> = BTreeMap::new();
    for group in groups {
        for (column, event) in group.events.iter().enumerate() {
            pooled.entry(event).or_default().extend(group, |counts| i128::from(counts[column]));
        }
    }
    // A counter that stayed at zero has not been shown to count anything exactly.
    pooled.retain(|_, series| !series.is_zero());
    let mut judged: BTreeMap<_, _> = pooled
        .into_iter()
        .filter_map(|(event, series)| Some((event.clone(), series.judge(is_user_only)?)))
        .collect();

    for (event, subtrahends) in exact_differences(groups, &judged, is_user_only) {
        let named = subtrahends.iter().take(DIFFERENCES_NAMED);
        let named: Vec<_> = named.map(|other| format!("{event} - {other}")).collect();
        let verb = if named.len() == 1 { "is" } else { "are" };
        if let Some(found) = judged.get_mut(event) {
            found.note += &format!("; {} {verb} exact", named.join(" and "));
        }
    }
    judged
}

/// For each event that varies, those that vary with it count for count and are smaller.
fn exact_differences<'a>(
    groups: &'a [TrialGroup],
    judged: &BTreeMap<EventId, Determinism>,
    is_user_only: bool,
) -> BTreeMap<&'a EventId, Vec<&'a EventId>> {
    let varies = |event: &EventId| judged.get(event).is_some_and(|found| !found.deterministic);
    let mut differences: BTreeMap<_, Series> = BTreeMap::new();
    for group in groups {
        let varying = || group.events.iter().enumerate().filter(|(_, event)| varies(event));
        for ((first, minuend), (second, subtrahend)) in
            varying().flat_map(|one| varying().map(move |other| (one, other)))
        {
            let difference =
                |counts: &[u64]| i128::from(counts[first]) - i128::from(counts[second]);
            differences.entry((minuend, subtrahend)).or_default().extend(group, difference);
        }
    }
    let mut exact: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((minuend, subtrahend), series) in differences {
        // A difference of zero is only two names for one event. One that is exact merely because
        // neither event varied beside the other shows nothing.
        let both_varied = || groups.iter().any(|group| varied_together(group, minuend, subtrahend));
        if series.is_positive() && series.is_exact(is_user_only) && both_varied() {
            exact.entry(minuend).or_default().push(subtrahend);
        }
    }
    exact
}

fn varied_together(group: &TrialGroup, one: &EventId, other: &EventId) -> bool {
    let column = group.events.iter().position(|event| event == one);
    column.filter(|_| group.events.contains(other)).is_some_and(|column| {
        group.trials.windows(2).any(|pair| pair[0].counts[column] != pair[1].counts[column])
    })
}

#[cfg(test)]
mod tests;
