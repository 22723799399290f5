//! The best that any planner could do with events that may use only some counters.

/// The lowest free counter that leaves room for the rest, for each of `masks` in turn.
pub fn matching(masks: &[u32], used: u32) -> Option<Vec<u32>> {
    let Some((&mask, rest)) = masks.split_first() else { return Some(Vec::new()) };
    let mut free = (0..32).filter(|counter| (mask & !used) >> counter & 1 == 1);
    free.find_map(|counter| Some([vec![counter], matching(rest, used | 1 << counter)?].concat()))
}

/// The fewest groups in which each event gets one of the counters in its mask (Hall's theorem).
pub fn fewest_groups(masks: &[u32]) -> usize {
    let mut unions = std::collections::BTreeSet::new();
    for &mask in masks {
        if !unions.contains(&mask) {
            unions.extend(unions.clone().into_iter().map(|union| union | mask).chain([mask]));
        }
    }
    let groups = |union: u32| {
        let confined = masks.iter().filter(|&&mask| mask & !union == 0).count();
        confined.div_ceil(union.count_ones() as usize)
    };
    unions.into_iter().map(groups).max().unwrap_or(0)
}
