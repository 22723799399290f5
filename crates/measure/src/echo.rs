//! Finds IDs that select nothing, so that their counter goes on counting its previous event.
//!
//! Every counter is primed with cycles and the ID is counted; then the same with instructions. No
//! real event equals first the one and then the other on the same workload.

use pmuscope_dataset::Encoding;
use pmuscope_pmu::Group;

use crate::{Counters, Error, Lineup, Reads, Windows};

const SHORTEN_BY: u64 = 4;
/// The primers must differ by this share of the larger, or timing noise could confuse them.
const LEAST_CONTRAST: f64 = 0.4;
/// An echo lies within this share of the gap between the primers.
const TOLERANCE: f64 = 0.3;
/// An interrupt spoils a window of cycles now and then, but not most of them.
const VOTES: usize = 5;

/// For each member of each lineup, whether it echoes. `None` if this workload cannot tell.
pub fn find_echoes(
    windows: &mut Windows,
    counters: &mut Counters,
    lineups: &[Lineup],
    limit: usize,
) -> Result<Option<Vec<Vec<bool>>>, Error> {
    let (kernel, planner) = (counters.kernel, counters.planner(limit, Reads::Plain));
    let controls = [planner.pmu.cycles(), planner.pmu.instructions()];
    let configs: Vec<Encoding> =
        controls.into_iter().flatten().map(|control| control.config.into()).collect();
    let mut primers = Vec::new();
    for event in planner.survey(&configs)?.runnable {
        let copies = Lineup::copies_of(event).events;
        if let Ok(mut group) = Group::open(kernel, planner.pmu, &copies, &planner.options)
            && let Some(count) = typical_count(windows, &mut group)?
        {
            primers.push((group, count));
        }
    }
    let [(_, first), (_, second)] = primers[..] else { return Ok(None) };
    let gap = (first - second).abs();
    if gap <= LEAST_CONTRAST * first.max(second) || first.min(second) == 0.0 {
        return Ok(None);
    }
    let mut echoes = Vec::with_capacity(lineups.len());
    for lineup in lineups {
        let mut votes = vec![0; lineup.events.len()];
        if let Some(group) = counters.get(&lineup.orders[0]) {
            for _ in 0..VOTES {
                match vote(windows, &mut primers, group, TOLERANCE * gap)? {
                    Some(follows) => votes.iter_mut().zip(follows).for_each(|(votes, follows)| {
                        *votes += usize::from(follows);
                    }),
                    None => break,
                }
            }
        }
        echoes.push(votes.into_iter().map(|votes| 2 * votes > VOTES).collect());
    }
    Ok(Some(echoes))
}

/// Which members follow both primers. `None` if all stay at zero, which settles most IDs at once.
fn vote(
    windows: &mut Windows,
    primers: &mut [(Group, f64)],
    group: &mut Group,
    tolerance: f64,
) -> Result<Option<Vec<bool>>, Error> {
    let mut follows = Vec::new();
    for (primer, expected) in primers {
        primer.measure(|| ())?;
        let counts = windows.single(group, SHORTEN_BY)?.unwrap_or_default();
        if counts.iter().all(|&count| count == 0) {
            return Ok(None);
        }
        follows.resize(counts.len(), true);
        for (follows, &count) in follows.iter_mut().zip(counts) {
            *follows &= (count as f64 - *expected).abs() <= tolerance;
        }
    }
    Ok(Some(follows))
}

fn typical_count(windows: &mut Windows, primer: &mut Group) -> Result<Option<f64>, Error> {
    let mut counts = Vec::new();
    for _ in 0..VOTES {
        counts.extend(windows.single(primer, SHORTEN_BY)?.map(|counts| counts[0]));
    }
    counts.sort_unstable();
    Ok(counts.get(counts.len() / 2).map(|&count| count as f64))
}
