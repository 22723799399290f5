//! The behaviours that raise an event in their contrasts, beyond what chance allows.

use pmuscope_capacity::stats::{median, q_values, share};
use pmuscope_capacity::threshold::DECISIVE_ROWS;
use pmuscope_dataset::Rise;
use pmuscope_verdicts::{Design, Explanation};

use super::activity::{Activity, Series};
use super::contrasts::Contrasts;
use crate::threshold::{
    FALSE_DISCOVERIES, LESSER_RESPONSE, RISING_SHARE, SMALLEST_RISE, USERS_RESPONSE,
};

const LISTED: usize = 4;

pub(super) struct Response {
    pub column: usize,
    /// How particular it is to the event: 1 if the two rise together, from nothing, and only so.
    pub score: f32,
    pub rate: f32,
    shown_by: [usize; 2],
}

/// The most particular first. A formula's own terms come before all others.
pub(super) fn responses(
    design: &Design,
    contrasts: &Contrasts,
    activity: &Activity,
    explanation: &Explanation,
) -> Vec<Response> {
    let [by_rate, by_count] =
        [&activity.rates, &activity.counts].map(|series| (series, surprises(&series.values)));
    let both = |pairs: &Vec<_>| match test(pairs, by_rate.0, &by_rate.1) {
        (rising, chance) if rising.is_empty() => (rising, chance),
        (rising, chance) => (rising, chance.max(test(pairs, by_count.0, &by_count.1).1)),
    };
    let tests: Vec<_> = contrasts.pairs.iter().map(both).collect();
    // The users' few behaviours are questions of their own, and do not raise the bar for the rest.
    let mut chances = vec![1.0; tests.len()];
    for is_users in [false, true] {
        let own = || (0..tests.len()).filter(|&it| design.columns[it].is_users == is_users);
        let adjusted = q_values(own().map(|column| tests[column].1).collect());
        own().zip(adjusted).for_each(|(column, q_value)| chances[column] = q_value);
    }
    let mut responses: Vec<_> = (tests.into_iter().enumerate())
        .filter(|(column, _)| chances[*column] <= FALSE_DISCOVERIES)
        .filter_map(|(column, (rising, _))| describe(contrasts, column, activity, &rising))
        .collect();
    let term = |response: &Response| {
        let terms = &explanation.model.terms;
        terms.iter().position(|term| term.column == response.column).unwrap_or(terms.len())
    };
    responses.sort_by(|a, b| term(a).cmp(&term(b)).then(b.score.total_cmp(&a.score)));
    responses.retain(|response| {
        let column = &design.columns[response.column];
        // A user's workload differs from its partner in unknown ways. So every busy event rises, and
        // one whose formula is about something else may rise for that reason.
        let is_open =
            explanation.formula.is_none() || term(response) < explanation.model.terms.len();
        column.topic.is_some() || (column.is_users && is_open && response.score >= USERS_RESPONSE)
    });
    responses
}

/// Leaves out those that are far less telling than the first, and knees that have no name.
pub(super) fn most_telling(design: &Design, responses: Vec<Response>) -> Vec<Rise> {
    let best = responses.iter().map(|response| response.score).fold(0.0, f32::max);
    let is_telling = |(index, response): &(usize, Response)| {
        design.columns[response.column].doubt.is_none()
            && (*index == 0 || response.score >= LESSER_RESPONSE * best)
    };
    let rise = |(_, Response { column, rate, shown_by, .. })| Rise {
        behaviour: design.columns[column].behaviour.clone(),
        rate: f64::from(rate),
        shown_by,
    };
    responses.into_iter().enumerate().filter(is_telling).take(LISTED).map(rise).collect()
}

/// For each workload, minus the logarithm of the share of workloads that are at least as busy.
fn surprises(rates: &[f32]) -> Vec<f32> {
    let mut sorted: Vec<_> = rates.iter().copied().filter(|rate| rate.is_finite()).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let surprise = |&rate: &f32| match rate > 0.0 {
        true => {
            -share(sorted.len() - sorted.partition_point(|other| *other < rate), sorted.len()).ln()
        }
        false => 0.0,
    };
    rates.iter().map(surprise).collect()
}

/// The pairs in which the event rises, and the chance of doing as well with shuffled labels.
///
/// A busy event shows in how many pairs it rises (a sign test), and a rare one in how unusual its
/// counts there are (Fisher's method). Taking the better of two tests doubles the chance.
fn test(pairs: &[[usize; 2]], event: &Series, surprises: &[f32]) -> (Vec<[usize; 2]>, f64) {
    let Series { values: rates, margins } = event;
    let rises = |low: usize, high: usize| {
        rates[high] - margins[high] > SMALLEST_RISE * rates[low] + margins[low]
    };
    let known = pairs.iter().filter(|[low, high]| (rates[*low] + rates[*high]).is_finite()).count();
    let rising = || pairs.iter().copied().filter(|&[low, high]| rises(low, high));
    let ups = rising().count();
    if ups < DECISIVE_ROWS || share(ups, known) < RISING_SHARE {
        return (Vec::new(), 1.0);
    }
    let downs = pairs.iter().filter(|&&[low, high]| rises(high, low)).count();
    let surprise = f64::from(rising().map(|[_, high]| surprises[high]).sum::<f32>());
    let by_sign = series(downs + 1, |step| (ups + downs + 1 - step) as f64)
        / 2_f64.powi((ups + downs) as i32);
    let by_surprise = series(known, |_| surprise) * (-surprise).exp();
    (rising().collect(), 2.0 * by_sign.min(by_surprise))
}

/// 1 + f(1)/1 + f(1)·f(2)/2! + …: the tails of both the binomial and the gamma distribution.
fn series(terms: usize, factor: impl Fn(usize) -> f64) -> f64 {
    let grow = |term: &mut f64, step: usize| {
        *term *= factor(step) / step as f64;
        Some(*term)
    };
    1.0 + (1..terms).scan(1.0, grow).sum::<f64>()
}

fn describe(
    contrasts: &Contrasts,
    column: usize,
    activity: &Activity,
    rising: &[[usize; 2]],
) -> Option<Response> {
    let (own, theirs) = (&activity.rates.values, &contrasts.rates[column]);
    let slope = |&[low, high]: &[usize; 2]| (own[high] - own[low]) / (theirs[high] - theirs[low]);
    let contrast = |&[low, high]: &[usize; 2]| 1.0 - own[low] / own[high];
    let rate = median(rising.iter().map(slope))?;
    let clarity = |pair: &[usize; 2]| contrast(pair) * (slope(pair) / rate).min(rate / slope(pair));

    // The cosine of the square roots, over the workloads where both are known.
    let (mut both, mut ours, mut others) = (0.0, 0.0, 0.0);
    for (own, theirs) in own.iter().zip(theirs).filter(|(own, theirs)| (*own + *theirs).is_finite())
    {
        both += (own * theirs).sqrt();
        ours += own;
        others += theirs;
    }
    let steadiness = share(rising.len(), contrasts.pairs[column].len());
    Some(Response {
        column,
        score: both / (ours * others).sqrt()
            * steadiness.sqrt()
            * median(rising.iter().map(contrast))?,
        rate,
        // Of equally clear pairs the first is the closest.
        shown_by: *rising.iter().rev().max_by_key(|pair| (10.0 * clarity(pair)).round() as i32)?,
    })
}
