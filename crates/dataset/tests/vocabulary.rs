//! Behaviours, and the formulas made of them.

use pmuscope_dataset::{Behaviour, Effect, Formula, Knowledge};

fn formula(text: &str) -> Formula {
    text.parse().unwrap()
}

#[test]
fn coefficients_print_to_three_digits() {
    let text = "1.001*loads+2.0*stores + 14.26 * calls + 0.012345*nops + 1234.6*atomics";
    assert_eq!(
        formula(text).to_string(),
        "loads + 2*stores + 14.3*calls + 0.0123*nops + 1235*atomics"
    );
}

#[test]
fn malformed_terms_are_refused() {
    for text in ["", "loads +", "3", "loads*2", "-1*loads", "nan*loads", "loads - stores"] {
        assert!(text.parse::<Formula>().is_err(), "{text}");
    }
}

#[test]
fn a_whole_equals_its_parts_but_not_one_of_them() {
    let whole = formula("l1d_load_misses");
    assert!(whole.equals_by_definition(&formula("l2_load_hits + l3_load_hits + l3_load_misses")));
    assert!(!whole.equals_by_definition(&formula("l2_load_hits")));
}

#[test]
fn totals_and_differences_equal_what_they_are_made_of() {
    for (whole, parts) in [
        ("loads", "l1d_load_hits + l1d_load_misses"),
        ("branches_conditional", "branches_conditional_taken + branches_conditional_not_taken"),
        (
            "dtlb_misses + itlb_misses",
            "page_walks + stlb_load_hits + stlb_store_hits + stlb_fetch_hits",
        ),
    ] {
        assert!(formula(whole).equals_by_definition(&formula(parts)), "{whole}");
    }
    assert!(
        !formula("l1d_fills").equals_by_definition(&formula("l1d_misses + l1d_prefetch_misses"))
    );
}

#[test]
fn every_effect_leads_back_to_its_behaviour_and_a_name_alone_gives_none() {
    for behaviour in Behaviour::built_in().chain([Behaviour::new("l2_snoop_misses")]) {
        let expected = (behaviour.knowledge() == Knowledge::Capacity).then(|| behaviour.clone());
        assert_eq!(behaviour.effect().and_then(Behaviour::with_effect), expected);
    }
}

#[test]
fn only_outer_hits_load_misses_and_fills_follow_load_misses() {
    let follows = |it: &Behaviour| it.effect().is_some_and(Effect::follows_load_misses);
    let names: Vec<String> = Behaviour::built_in().filter(follows).map(String::from).collect();
    let expected = "l0d_load_misses l0d_fills l1d_misses l1d_load_misses l1d_fills l2_misses l2_load_hits \
                    l2_load_misses l3_misses l3_load_hits l3_load_misses dtlb_misses \
                    dtlb_load_misses page_walks stlb_load_hits stlb_load_misses";
    assert_eq!(names.join(" "), expected);
}
