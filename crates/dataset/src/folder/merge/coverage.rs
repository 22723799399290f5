//! Which shards a set of datasets covers.

use std::collections::{BTreeMap, BTreeSet};

use crate::Metadata;
use crate::folder::identity::{EVENTS, SHARD};

/// A sweep may have any number of shards, and a message must stay readable.
const GAPS_NAMED: usize = 100;

/// One dataset's claim: it is meant to hold some of `count` shards of one choice of events.
pub(super) struct Claim {
    events: String,
    pub count: u32,
    /// The shards that it holds in full.
    finished: Vec<u32>,
    /// Its own shard, unless it is the result of a merge.
    own: Option<u32>,
    pub is_sharded: bool,
}

impl Claim {
    /// `is_sound` is false if some of the dataset's files turned out to be damaged.
    pub(super) fn of(metadata: &Metadata, is_sound: bool) -> Self {
        let setting = |name| metadata.settings.get(name).and_then(|value| value.as_str());
        let own = setting(SHARD).and_then(parse);
        let merged: Vec<_> = metadata.merged_shards.iter().filter_map(|text| parse(text)).collect();
        let (count, finished) = match (own, merged.first()) {
            (Some((index, count)), _) => {
                (count, (!metadata.partial).then_some(index).into_iter().collect())
            }
            (None, _) if !metadata.partial => (1, vec![1]),
            (None, Some(&(_, count))) => (count, merged.iter().map(|(index, _)| *index).collect()),
            (None, None) => (1, Vec::new()),
        };
        Self {
            events: setting(EVENTS).unwrap_or_default().to_owned(),
            count,
            finished: if is_sound { finished } else { Vec::new() },
            own: own.map(|(index, _)| index),
            is_sharded: count > 1,
        }
    }
}

fn parse(text: &str) -> Option<(u32, u32)> {
    let (index, count) = text.split_once('/')?;
    Some((index.parse().ok()?, count.parse().ok()?))
}

/// The finished shards, as `I/N`.
pub(super) fn finished_shards(claims: &[Claim]) -> Vec<String> {
    let sharded = claims.iter().filter(|claim| claim.is_sharded);
    let shards: BTreeSet<_> = sharded
        .flat_map(|claim| claim.finished.iter().map(|index| (*index, claim.count)))
        .collect();
    shards.into_iter().map(|(index, count)| format!("{index}/{count}")).collect()
}

/// A phrase for each shard, or each choice of events, that no claim holds in full.
pub(super) fn gaps(claims: &[Claim]) -> Vec<String> {
    let mut by_events = BTreeMap::<_, Vec<_>>::new();
    for claim in claims {
        by_events.entry(&claim.events).or_default().push(claim);
    }
    let mut gaps = Vec::new();
    for (events, claims) in by_events {
        let (sharded, whole): (Vec<&Claim>, Vec<_>) =
            claims.iter().partition(|claim| claim.is_sharded);
        if whole.iter().any(|claim| !claim.finished.is_empty()) {
            continue;
        }
        let Some(count) = sharded.first().map(|claim| claim.count) else {
            gaps.push(format!("the sweep of events \"{events}\" is unfinished"));
            continue;
        };
        let finished: BTreeSet<_> = sharded.iter().flat_map(|claim| &claim.finished).collect();
        let mut open = (1..=count).filter(|index| !finished.contains(index));
        gaps.extend(open.by_ref().take(GAPS_NAMED).map(|index| {
            let is_begun = sharded.iter().any(|claim| claim.own == Some(index));
            format!("shard {index}/{count} is {}", if is_begun { "unfinished" } else { "missing" })
        }));
        gaps.extend(open.next().map(|index| format!("and more, from shard {index}/{count} on")));
    }
    gaps
}
