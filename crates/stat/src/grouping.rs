//! Shares out the sets of events among groups, keeping each set whole if it fits the counters.

/// `fits` says whether events run together. Each must run alone.
pub(crate) fn group<T: Copy + PartialEq, E>(
    sets: &[Vec<T>],
    mut fits: impl FnMut(&[T]) -> Result<bool, E>,
) -> Result<Vec<Vec<T>>, E> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut place = |set: &[T]| {
        let extra = |group: &[T]| -> Vec<T> {
            set.iter().copied().filter(|event| !group.contains(event)).collect()
        };
        let mut places: Vec<_> = (0..groups.len()).collect();
        places.sort_by_key(|&place| extra(&groups[place]).len());
        for place in places {
            let larger = [groups[place].clone(), extra(&groups[place])].concat();
            if fits(&larger)? {
                groups[place] = larger;
                return Ok(true);
            }
        }
        Ok(fits(set)?.then(|| groups.push(set.to_vec())).is_some())
    };
    // Single events go last, since they fill any gap, and a longer set may already have them.
    let mut sets: Vec<_> = sets.iter().filter(|set| !set.is_empty()).collect();
    sets.sort_by_key(|set| set.len() == 1);
    for set in sets {
        if !place(set)? {
            set.iter().try_for_each(|&event| place(&[event]).map(drop))?;
        }
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_is_counted_and_every_set_that_fits_stays_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let counters = random.usize(1..6);
            let set = |_| {
                let size = random.usize(1..5);
                random.choose_multiple(0..12_u8, size)
            };
            let sets: Vec<_> = (0..8).map(set).collect();
            let fits = |events: &[u8]| Ok::<_, ()>(events.len() <= counters);
            let groups = group(&sets, fits).unwrap();
            assert!(groups.iter().all(|group| group.len() <= counters));
            let holds =
                |set: &[u8]| groups.iter().any(|group| set.iter().all(|e| group.contains(e)));
            for set in &sets {
                assert!(set.iter().all(|&event| holds(&[event])));
                assert!(set.len() > counters || holds(set), "{set:?} in {groups:?}");
            }
        }
    }
}
