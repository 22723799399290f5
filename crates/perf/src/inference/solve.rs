//! Writes each mask of one event code as a sum of as few others as possible.
//!
//! Masks are taken in order of their number of bits. Inclusion and exclusion over its parts predict
//! each: `abc = ab + ac + bc - a - b - c`. That covers bits that add up, bits that overlap, and bits
//! that filter each other. A mask that fits no prediction and repeats no other is new.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::{Basis, Encoding};

use super::print::{Misfit, Prints};

/// A longer sum adds up more noise than its own profile would have.
const MOST_TERMS: usize = 12;

/// One mask or variant of the code.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub event: Encoding,
    /// `None` if it is more than a code and a mask.
    pub mask: Option<u8>,
    pub is_measured: bool,
}

/// What each member with a print equals. A new one equals itself, and a silent one nothing.
pub(super) type Sums = BTreeMap<Encoding, Basis>;

/// A mask that is not among `members` counts nothing beyond its parts.
///
/// If it `may_doubt`, a mask also gets a sum that noise may have kept from fitting. Those misfits
/// are returned, and the sums hold only if there is none.
pub(super) fn solve(members: &[Member], prints: &Prints, may_doubt: bool) -> (Sums, Vec<Misfit>) {
    let mut members: Vec<_> =
        members.iter().filter(|member| prints.events.contains_key(&member.event)).collect();
    members
        .sort_by_key(|member| (member.mask.map_or(u32::MAX, u8::count_ones), !member.is_measured));
    // What each mask adds to the prediction from its parts.
    let mut surprises: Vec<(u8, Basis)> = Vec::new();
    let (mut sums, mut distinct, mut doubts) = (Sums::new(), Vec::new(), Vec::new());
    for &Member { event, mask, is_measured } in members {
        let from_parts = |mask: u8| {
            let parts = surprises.iter().filter(|(part, _)| part & !mask == 0);
            parts.fold(Basis::default(), |sum, (_, surprise)| sum.plus(1, surprise))
        };
        // The mask 0 is no part of the others: on some cores it means "all".
        let bits = mask.unwrap_or(0);
        let predicted = from_parts(bits);
        let splits =
            (0..u8::BITS).map(|bit| bits & 1 << bit).filter(|&bit| bit != 0).flat_map(|bit| {
                let rest = from_parts(bits ^ bit);
                [rest.clone().plus(1, &from_parts(bit)), rest]
            });
        // Its own profile may show what a fingerprint cannot, so a measured mask repeats no stranger.
        let strangers = distinct.iter().filter(|_| !is_measured).cloned();
        let parts = [predicted.clone(), Basis::default()].into_iter().chain(splits);
        let fitting = closest(event, parts, prints, may_doubt)
            .or_else(|| closest(event, strangers, prints, may_doubt));
        let sum = fitting.as_ref().map_or(Basis::of(event), |misfit| misfit.sum.clone());
        doubts.extend(fitting.filter(|misfit| !misfit.workloads.is_empty()));
        if sum != predicted && bits != 0 {
            surprises.push((bits, sum.clone().plus(-1, &predicted)));
        }
        if !distinct.contains(&sum) {
            distinct.push(sum.clone());
        }
        sums.insert(event, sum);
    }
    (sums, doubts)
}

/// The first sum that fits, or else the one with the fewest misfits that may be noise.
fn closest(
    event: Encoding,
    sums: impl Iterator<Item = Basis>,
    prints: &Prints,
    may_doubt: bool,
) -> Option<Misfit> {
    let mut tried = BTreeSet::new();
    let sums = sums.filter(|sum| sum.terms().len() <= MOST_TERMS && tried.insert(sum.clone()));
    let mut near = Vec::new();
    for misfit in sums.filter_map(|sum| prints.misfit(event, &sum)) {
        match misfit.workloads.len() {
            0 => return Some(misfit),
            _ if may_doubt && misfit.is_doubtful => near.push(misfit),
            _ => {}
        }
    }
    near.into_iter().min_by_key(|misfit| misfit.workloads.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::print::{Cell, Print};
    use super::*;

    /// Each workload triggers one kind of occurrence, and `selects` says which kinds a mask counts.
    /// Checks every sum against the truth, and returns the masks that are new.
    fn new_masks(kinds: usize, selects: impl Fn(u8, usize) -> bool) -> Vec<u8> {
        let event = |mask: u8| Encoding::from(u64::from(mask) << 8);
        let count = |mask, kind| if selects(mask, kind) { 1000.0 } else { 0.0 };
        let print = |mask| Print {
            cells: (0..kinds)
                .map(|kind| Cell { count: count(mask, kind), slack: 10.0, looks: 0 })
                .collect(),
            is_silent: (0..kinds).all(|kind| !selects(mask, kind)),
        };
        let events = (0..=u8::MAX).map(|mask| (event(mask), print(mask))).collect();
        let prints = Prints { workloads: (0..kinds).collect(), events };
        let member = |mask| Member { event: event(mask), mask: Some(mask), is_measured: false };
        let (sums, _) = solve(&Vec::from_iter((0..=u8::MAX).map(member)), &prints, false);
        for (mask, kind) in (0..=u8::MAX).flat_map(|mask| (0..kinds).map(move |kind| (mask, kind)))
        {
            let terms = sums[&event(mask)].terms();
            let sum: f64 = terms
                .map(|(part, times)| f64::from(times) * count((part.config >> 8) as u8, kind))
                .sum();
            assert_eq!(sum, count(mask, kind), "{mask:#x}");
        }
        (0..=u8::MAX).filter(|&mask| sums[&event(mask)] == Basis::of(event(mask))).collect()
    }

    #[test]
    fn bits_that_add_up_need_only_themselves() {
        assert_eq!(new_masks(8, |mask, kind| mask >> kind & 1 == 1), [1, 2, 4, 8, 16, 32, 64, 128]);
    }

    #[test]
    fn a_mask_that_is_ignored_leaves_one_event() {
        assert_eq!(new_masks(1, |_, _| true), [0]);
    }

    #[test]
    fn overlapping_bits_need_their_union_once() {
        assert_eq!(
            new_masks(4, |mask, kind| mask & [0b001, 0b011, 0b010, 0b100][kind] != 0),
            [1, 2, 3, 4]
        );
    }

    #[test]
    fn requests_filtered_by_their_outcome_need_each_pair() {
        let selects =
            |mask: u8, kind: usize| mask >> (kind % 2) & 1 == 1 && mask >> (5 + kind / 2) & 1 == 1;
        assert_eq!(new_masks(4, selects), [0x21, 0x22, 0x41, 0x42]);
    }

    #[test]
    fn a_mask_that_is_a_number_is_new_wherever_it_counts() {
        assert_eq!(new_masks(3, |mask, kind| mask == [0x0b, 0x4f, 0xf0][kind]), [0x0b, 0x4f, 0xf0]);
    }

    /// Masks 1, 2 and 3 of two bits that add up, but for what 3 counts more in workload 7.
    fn with_excess(speed: f64, excess: f64) -> Prints {
        let print = |mask: u64| {
            let more = |workload| if (mask, workload) == (3, 7) { excess } else { 0.0 };
            let cell = |workload| Cell {
                count: speed * 1000.0 * mask as f64 + more(workload),
                slack: 10.0,
                looks: 0,
            };
            ((mask << 8).into(), Print { cells: (0..20).map(cell).collect(), is_silent: false })
        };
        Prints { workloads: (0..20).collect(), events: (1..=3).map(print).collect() }
    }

    /// How many looks it took, and what mask 3 then equals.
    fn settled(mut prints: Prints, closer: &Prints) -> (usize, String) {
        let member = |mask: u8| Member {
            event: (u64::from(mask) << 8).into(),
            mask: Some(mask),
            is_measured: mask < 3,
        };
        for looks in 0..5 {
            let (sums, doubts) = solve(&[1, 2, 3].map(member), &prints, true);
            if doubts.is_empty() {
                return (looks, sums[&0x300.into()].to_string());
            }
            assert_eq!(doubts[0].workloads, [7]);
            prints.amend(&doubts[0], closer);
        }
        panic!("the doubts never end");
    }

    #[test]
    fn an_interrupt_is_no_difference_even_if_the_machine_has_drifted_by_the_closer_look() {
        let settled = settled(with_excess(1.0, 500.0), &with_excess(1.4, 0.0));
        assert_eq!(settled, (1, "0x100 + 0x200".to_owned()));
    }

    #[test]
    fn a_difference_in_one_workload_that_two_closer_looks_confirm_makes_a_mask_new() {
        let settled = settled(with_excess(1.0, 500.0), &with_excess(1.4, 700.0));
        assert_eq!(settled, (2, "0x300".to_owned()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..pmuscope_testbed::seeded() })]

        #[test]
        fn every_sum_is_true_whatever_the_bits_mean(rules in prop::collection::vec((any::<u8>(), any::<u8>()), 1..6)) {
            new_masks(rules.len(), |mask, kind| mask & rules[kind].0 != 0 && mask & rules[kind].1 != 0);
        }
    }
}
