//! First-fit-decreasing bin packing, where only a trial can tell what fits.

use std::collections::{BTreeMap, VecDeque};

/// Events of one kind nearly always want the same counters. After this many in a row have failed
/// to join a group, the rest would too.
const PATIENCE: usize = 3;

/// Fills each group with events of the lowest `kind` first, since the others fit anywhere.
/// Every event must fit alone. A group lists its events by kind.
pub(super) fn pack<Event: Copy, Kind: Ord, Error>(
    events: &[Event],
    limit: usize,
    kind: impl Fn(&Event) -> Kind,
    mut fits: impl FnMut(&[Event]) -> Result<bool, Error>,
) -> Result<Vec<Vec<Event>>, Error> {
    let mut queues: BTreeMap<Kind, VecDeque<Event>> = BTreeMap::new();
    for event in events {
        queues.entry(kind(event)).or_default().push_back(*event);
    }
    let mut groups = Vec::new();
    while !queues.is_empty() {
        let mut group = Vec::new();
        for queue in queues.values_mut() {
            let mut misfits = Vec::new();
            while (group.is_empty() || group.len() < limit)
                && misfits.len() < PATIENCE
                && let Some(event) = queue.pop_front()
            {
                group.push(event);
                if group.len() > 1 && !fits(&group)? {
                    misfits.extend(group.pop());
                }
            }
            queue.extend(misfits);
        }
        queues.retain(|_, queue| !queue.is_empty());
        groups.push(group);
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use pmuscope_testbed::{fewest_groups, matching};
    use proptest::prelude::*;

    use super::*;

    /// Each event is its number and the counters that it may use.
    fn packed(masks: &[u32], limit: usize) -> Vec<Vec<(usize, u32)>> {
        let events: Vec<_> = masks.iter().copied().enumerate().collect();
        pack(&events, limit, |event| event.1.count_ones(), |group| Ok::<_, ()>(fits(group)))
            .unwrap()
    }

    fn fits(group: &[(usize, u32)]) -> bool {
        matching(&group.iter().map(|event| event.1).collect::<Vec<_>>(), 0).is_some()
    }

    proptest! {
        #![proptest_config(pmuscope_testbed::seeded())]

        #[test]
        fn every_event_joins_exactly_one_group_that_fits(
            masks in prop::collection::vec(1u32..64, 0..60),
            limit in 1usize..8,
        ) {
            let groups = packed(&masks, limit);
            prop_assert!(groups.iter().all(|group| group.len() <= limit && fits(group)));
            let mut numbers: Vec<_> = groups.concat().iter().map(|event| event.0).collect();
            numbers.sort_unstable();
            prop_assert_eq!(numbers, Vec::from_iter(0..masks.len()));
        }

        #[test]
        fn nested_constraints_take_the_fewest_groups_possible(
            masks in prop::collection::vec(prop::sample::select(&[0x01, 0x0f, 0x3f, 0xff][..]), 1..80),
        ) {
            prop_assert_eq!(packed(&masks, 8).len(), fewest_groups(&masks));
        }
    }
}
