//! Checks that the runs of one workload are repeats of the same thing.

use std::collections::{BTreeMap, HashMap};

use pmuscope_text::{InputError, quoted};

use super::dataset::Sample;

/// Smaller counts may be all noise.
const LARGE_COUNT: f64 = 1e5;
/// Noise does not move every large count this many times...
const OTHER_WORK: f64 = 10.0;
/// ...nor does a change of command that leaves the work the same, such as another CPU or seed.
const OTHER_COMMAND: f64 = 2.0;

/// `-x` and `-j` do not print the command, so only the counts can show that it changed.
pub(super) fn check(samples: &[Sample]) -> Result<(), InputError> {
    let mut firsts = HashMap::new();
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for sample in samples {
        let Some(count) = sample.total.outcome.count().filter(|count| *count > 0.0) else {
            continue;
        };
        let key = (sample.workload, &sample.total.event, &sample.total.unit);
        let (first, first_count) = *firsts.entry(key).or_insert((sample, count));
        if !std::ptr::eq(first, sample) && count.max(first_count) >= LARGE_COUNT {
            let factor = (count / first_count).max(first_count / count);
            runs.entry((sample.path, sample.total.run)).or_default().push((factor, first, sample));
        }
    }
    for pairs in runs.into_values() {
        let closest = pairs.into_iter().min_by(|one, other| one.0.total_cmp(&other.0));
        let Some((factor, first, sample)) = closest else { continue };
        let commands = first.total.command.as_ref().zip(sample.total.command.as_ref());
        let most = match commands {
            Some((one, other)) if one == other => continue,
            Some(_) => OTHER_COMMAND,
            None => OTHER_WORK,
        };
        if factor >= most {
            let cause = format!(
                "this run and the one in {}, line {}, are not repeats of one workload: their counts \
                of {} are {factor:.0} times apart. Save one file for each workload, under its own name",
                first.path.display(),
                first.total.line,
                quoted(&sample.total.event)
            );
            return Err(InputError::line(sample.path, sample.total.line, cause));
        }
    }
    Ok(())
}
