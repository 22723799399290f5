//! Groups for events that count properly only on some of the counters that their driver allows.

use pmuscope_dataset::Encoding;

use crate::lineup::{Lineup, Order, Runnable};

/// An event that must stand at one of `positions` in a group of events like it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Placed {
    pub event: Runnable,
    pub positions: Vec<usize>,
}

/// Gives each event one of its positions.
///
/// A position means the same counter only among events that may use the same counters, so a group
/// is shared only by events for which `may_share` holds. Its spare positions go to such events out
/// of `others`, and failing that to copies, which keep the later members on their counters.
pub(crate) fn place(
    mut events: Vec<Placed>,
    others: &mut Vec<Runnable>,
    may_share: impl Fn(&Runnable) -> bool,
) -> Vec<Lineup> {
    events.sort_by_key(|placed| placed.positions.len());
    let mut groups: Vec<(Runnable, Vec<Option<Encoding>>)> = Vec::new();
    for Placed { event, positions } in events {
        let free = groups
            .iter_mut()
            .filter(|(first, _)| may_share(first) && may_share(&event))
            .find_map(|(_, slots)| {
                let position = positions.iter().find(|&&position| slots[position].is_none())?;
                Some(&mut slots[*position])
            });
        if let Some(slot) = free {
            *slot = Some(event.config);
        } else {
            let slot = |position| (position == positions[0]).then_some(event.config);
            groups.push((event, (0..event.counters).map(slot).collect()));
        }
    }
    let lineup = |(first, mut slots): (Runnable, Vec<Option<Encoding>>)| {
        for slot in slots.iter_mut().filter(|slot| slot.is_none() && may_share(&first)) {
            *slot = others.iter().rposition(&may_share).map(|at| others.remove(at).config);
        }
        let order = Order {
            members: slots.iter().map(|slot| slot.unwrap_or(first.config)).collect(),
            positions: (0..slots.len()).filter(|&position| slots[position].is_some()).collect(),
        };
        Lineup { events: slots.into_iter().flatten().collect(), orders: vec![order] }
    };
    groups.into_iter().map(lineup).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runnable(config: u64, counters: usize) -> Runnable {
        Runnable { config: config.into(), counters, allowed: None }
    }

    fn placed(config: u64, counters: usize, positions: &[usize]) -> Placed {
        Placed { event: runnable(config, counters), positions: positions.to_vec() }
    }

    #[test]
    fn alike_events_share_a_group_and_others_fill_it() {
        let mut others = vec![runnable(7, 4), runnable(8, 2)];
        let events = vec![placed(1, 4, &[2, 3]), placed(2, 4, &[2]), placed(3, 2, &[1])];
        let lineups = place(events, &mut others, |event| event.counters == 4);
        let shared =
            Order { members: [7, 2, 2, 1].map(Encoding::from).to_vec(), positions: vec![0, 2, 3] };
        let alone = Order { members: [3, 3].map(Encoding::from).to_vec(), positions: vec![1] };
        assert_eq!(
            lineups[0],
            Lineup { events: [7, 2, 1].map(Encoding::from).to_vec(), orders: vec![shared] }
        );
        assert_eq!(
            lineups[1],
            Lineup { events: [3].map(Encoding::from).to_vec(), orders: vec![alone] }
        );
        assert_eq!(others, [runnable(8, 2)]);
    }
}
