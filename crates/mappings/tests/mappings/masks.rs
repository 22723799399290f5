use pmuscope_dataset::Verdict::{self, *};
use pmuscope_dataset::{EventId, Findings};
use pmuscope_mappings::{Combination, Fold, UnitMasks};

use crate::fixture::{INTEL, add, make_core, run};

const BEHAVIOURS: [&str; 6] = ["loads", "stores", "calls", "nops", "atomics", "returns"];

/// A PMU on which each mask of code 0x24 counts the terms that `truth` gives it.
fn pmu(verdict: Verdict, masks: u64, truth: impl Fn(u64) -> Vec<&'static str>) -> Findings {
    let mut findings = run(&BEHAVIOURS);
    make_core(&mut findings, "", INTEL);
    for mask in 0..masks {
        let terms = truth(mask);
        let verdict = if terms.is_empty() { Silent } else { verdict };
        add(&mut findings, &id(mask).to_string(), verdict, &terms.join("+"));
    }
    findings
}

fn id(mask: u64) -> EventId {
    EventId::raw(mask << 8 | 0x24)
}

/// The terms whose bits are all in the mask.
fn select(mask: u64, terms: &[(u64, &'static str)]) -> Vec<&'static str> {
    terms.iter().filter(|(bits, _)| mask & bits == *bits).map(|(_, term)| *term).collect()
}

#[test]
fn additive_masks_fold_under_their_bits() {
    let terms = [(1, "loads"), (2, "stores"), (8, "calls")];
    let masks = UnitMasks::of(&pmu(Identified, 256, |mask| select(mask, &terms)));
    let code = &masks.codes[0];
    assert_eq!((code.combination, code.folded), (Combination::Adds, 224 - 3));
    assert_eq!(code.basis, [1, 2, 8].map(id));
    let selects: Vec<_> = code.bits.iter().take(4).map(|bit| bit.selects.as_str()).collect();
    assert_eq!(selects, ["loads", "stores", "no effect on these workloads", "calls"]);
    assert_eq!(masks.fold(&id(0xf5)), Some(&Fold::Alias(id(1))));
    assert_eq!(masks.fold(&id(0x0e)), Some(&Fold::Sum(vec![id(2), id(8)])));
}

#[test]
fn a_counter_mask_or_a_second_register_is_no_mask_of_the_plain_code() {
    let mut findings = pmu(Identified, 4, |mask| select(mask, &[(1, "loads"), (2, "stores")]));
    let variants = ["0x1000124", "0x1040324", "0x124_0x10001"];
    for variant in variants {
        add(&mut findings, variant, Identified, "loads");
    }
    let masks = UnitMasks::of(&findings);
    let [code] = &masks.codes[..] else { panic!("{:?}", masks.codes) };
    assert_eq!((&code.basis[..], code.folded, code.bits.len()), (&[id(1), id(2)][..], 1, 2));
    assert!(variants.iter().all(|variant| masks.fold(&EventId::new(variant)).is_none()));
}

#[test]
fn a_mask_of_requests_and_results_folds_under_pairs_of_bits() {
    let terms = [(0x11, "loads"), (0x21, "stores"), (0x12, "calls"), (0x22, "nops")];
    let masks = UnitMasks::of(&pmu(Identified, 64, |mask| select(mask, &terms)));
    let code = &masks.codes[0];
    assert_eq!(
        (code.combination, &code.basis[..]),
        (Combination::Adds, &[0x11, 0x12, 0x21, 0x22].map(id)[..])
    );
    assert_eq!(code.bits[0].selects, "nothing alone; with 0x10, loads; with 0x20, stores");
    assert_eq!(masks.fold(&id(0x31)), Some(&Fold::Sum(vec![id(0x11), id(0x21)])));
}

#[test]
fn a_mask_that_is_ignored_leaves_one_row() {
    let masks = UnitMasks::of(&pmu(Identified, 256, |_| vec!["loads"]));
    let code = &masks.codes[0];
    assert_eq!(
        (code.combination, &code.basis[..], code.folded),
        (Combination::Ignored, &[id(0)][..], 255)
    );
}

#[test]
fn a_mask_is_seen_to_be_ignored_without_mask_zero() {
    let mut findings = pmu(Identified, 4, |_| vec!["loads"]);
    findings.events.remove(0);
    assert_eq!(UnitMasks::of(&findings).codes[0].combination, Combination::Ignored);
}

#[test]
fn mask_zero_may_mean_everything() {
    let terms = [(1, "loads"), (2, "stores")];
    let masks =
        UnitMasks::of(&pmu(Identified, 4, |mask| select(if mask == 0 { 3 } else { mask }, &terms)));
    assert_eq!(masks.codes[0].combination, Combination::Adds);
    assert_eq!(masks.codes[0].basis, [0, 1, 2].map(id));
}

#[test]
fn a_mask_that_is_a_number_does_not_add_up() {
    let masks = UnitMasks::of(&pmu(Identified, 4, |mask| vec![BEHAVIOURS[mask as usize]]));
    assert_eq!((masks.codes[0].combination, masks.codes[0].folded), (Combination::DoesNotAdd, 0));

    let silenced =
        UnitMasks::of(&pmu(Identified, 4, |mask| select(mask % 3, &[(1, "loads"), (2, "stores")])));
    assert_eq!(silenced.codes[0].combination, Combination::DoesNotAdd);
}

#[test]
fn bits_that_share_a_cause_overlap() {
    let truth = |mask| {
        let shared = (mask != 0).then_some("calls");
        select(mask, &[(1, "loads"), (2, "stores")]).into_iter().chain(shared).collect()
    };
    let masks = UnitMasks::of(&pmu(Related, 4, truth));
    assert_eq!(masks.codes[0].combination, Combination::Overlaps);
    assert_eq!(masks.fold(&id(3)), Some(&Fold::Union(vec![id(1), id(2)])));
}

#[test]
fn a_few_decisive_workloads_keep_two_masks_apart() {
    let truth = |mask| select(mask, &[(0, "instructions"), (1, "0.3*atomics")]);
    assert_eq!(UnitMasks::of(&pmu(Unexplained, 2, truth)).codes[0].folded, 0);
}

#[test]
fn a_pmu_without_unit_masks_folds_nothing() {
    let mut findings = pmu(Identified, 4, |_| vec!["loads"]);
    make_core(&mut findings, "", &[("event", "config:0-15")]);
    assert!(UnitMasks::of(&findings).codes.is_empty());
}

#[test]
fn twenty_thousand_noisy_masks_fold_to_their_true_basis() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut findings = run(&BEHAVIOURS);
    make_core(&mut findings, "", INTEL);
    let mut basis = Vec::new();
    let codes = 86;
    let mut truths = Vec::new();
    for code in 1..=codes {
        let mut bits: Vec<u64> = (0..8).map(|bit| 1 << bit).collect();
        random.shuffle(&mut bits);
        let terms: Vec<_> = bits.into_iter().zip(BEHAVIOURS).take(random.usize(3..=6)).collect();
        basis.extend(terms.iter().map(|(bit, _)| EventId::raw(bit << 8 | code)));
        truths.push((code, terms));
    }
    for (mask, (code, terms)) in
        (0..256).flat_map(|mask| truths.iter().map(move |truth| (mask, truth)))
    {
        let terms = select(mask, terms);
        if !terms.is_empty() {
            let found =
                add(&mut findings, &format!("{:#x}", mask << 8 | code), Related, &terms.join("+"));
            let response = found.response.as_mut().unwrap();
            for count in &mut response.measured {
                response.spread.push(*count as f32 * 0.06 * random.f32());
                *count *= 1.0 + 0.06 * f64::from(random.f32() - 0.5);
            }
        }
    }
    assert!(findings.events.len() > 20_000);
    let masks = UnitMasks::of(&findings);
    let left = findings
        .events
        .iter()
        .map(|found| found.event.clone())
        .filter(|id| masks.fold(id).is_none());
    basis.sort();
    assert_eq!(left.filter(|id| basis.binary_search(id).is_err()).collect::<Vec<_>>(), []);
    assert!(basis.iter().all(|id| masks.fold(id).is_none()));
    assert!(masks.codes.iter().all(|code| code.combination == Combination::Adds));
}
