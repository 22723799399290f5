//! How much work a sweep has ahead, before screening has shown what is live.

use std::collections::BTreeSet;

use pmuscope_dataset::{Encoding, Work};

use crate::brief::Brief;

/// What cores have that no table describes: live events in the first stage, and their codes.
const LIVE_WITHOUT_TABLE: [usize; 2] = [60, 400];
const CODES_WITHOUT_TABLE: [usize; 2] = [20, 80];
/// With fewer, the kernel's own names are all that is known.
const FEWEST_PUBLISHED: usize = 32;
/// Of an event code, beyond those of the first stage.
const LATER_MASKS: usize = 246;
/// One in so many events counts otherwise with `cmask=1`, or has a later mask that is new.
const EVENTS_PER_NEW_ONE: usize = 3;

#[derive(Clone, Copy)]
pub(crate) enum Guess {
    Least,
    Most,
}

/// `events` are those of the first stage, sorted.
pub(crate) fn at_start(brief: &Brief, events: &[Encoding], guess: Guess) -> Work {
    let stages = &brief.stages;
    let known = stages.known().iter().filter(|event| events.binary_search(event).is_ok());
    let known: BTreeSet<_> = known.copied().collect();
    let shards = stages.choice.shard.map_or(1, |shard| shard.parts());
    // A shard has its share of the masks of all the codes.
    let codes = BTreeSet::from_iter(stages.known().iter().map(|&it| stages.code_of(it))).len();
    let unpublished_codes = CODES_WITHOUT_TABLE[guess as usize];
    let (live, codes) = match (known.len() * shards >= FEWEST_PUBLISHED, guess) {
        _ if !brief.screens() => (events.len(), unpublished_codes),
        (_, Guess::Most) if !stages.is_default() => (events.len(), 0),
        (true, Guess::Least) => (known.len() * 3 / 4, codes * 3 / 4),
        (true, Guess::Most) => (known.len() * 3 / 2, codes * 3 / 2),
        (false, _) if !brief.pmu.is_core() => (events.len() * guess as usize, 0),
        (false, _) => (LIVE_WITHOUT_TABLE[guess as usize].div_ceil(shards), unpublished_codes),
    };
    let has_masks = events.iter().any(|&event| stages.unit_mask_of(event).is_some());
    let live = live.min(events.len());
    let later = if has_masks {
        after_first_stage(brief, live, codes * LATER_MASKS / shards)
    } else {
        Work::default()
    };
    let screen = if brief.screens() { events.len() } else { 0 };
    Work { screen, profile: live + later.profile, ..later }
}

/// What follows from so many `live` events of the first stage, and the other `masks` of their codes.
pub(crate) fn after_first_stage(brief: &Brief, live: usize, masks: usize) -> Work {
    if brief.infers() {
        Work { screen: 0, profile: live / EVENTS_PER_NEW_ONE, fingerprint: masks + live }
    } else {
        Work { profile: masks + live, ..Work::default() }
    }
}
