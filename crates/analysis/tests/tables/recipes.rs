//! Recipes from totals, differences and events that only come close.

use pmuscope_dataset::{Structure, Workload};

use crate::table::{Table, cache_table, ladder, misses, of, recipe, summary};

/// Ladders of loads and of stores, packed and one line to a page, and updates.
fn loads_and_stores() -> Table {
    let mut table = cache_table();
    table.metadata.reported.extend([(Structure::Dtlb, 64), (Structure::Stlb, 2048)]);
    let kinds = [("load", 1.0, 0.0, 0.0), ("store", 0.0, 1.0, 0.0), ("update", 1.0, 0.0, 1.0)];
    table.workloads.clear();
    for ((name, loads, stores, updates), per_page) in
        kinds.into_iter().flat_map(|kind| [(kind, 64), (kind, 1)])
    {
        table.workloads.extend(ladder().take(if per_page == 1 { 36 } else { 56 }).map(
            |mut rung| {
                rung.family = format!("{name}-{per_page}");
                rung.name = format!("{}-{}", rung.family, rung.name);
                rung.footprint.data_pages =
                    rung.footprint.data_lines.map(|lines| lines.div_ceil(per_page));
                rung.set_count("loads", 10_000.0 * loads);
                rung.set_count("stores", 10_000.0 * (stores + updates));
                for (param, share) in
                    [("data_loads", loads), ("data_stores", stores), ("data_updates", updates)]
                {
                    rung.set_param(param, 10_000.0 * share);
                }
                rung
            },
        ));
    }
    table
}

fn walks(rung: &Workload) -> f64 {
    let (lines, pages) =
        (rung.footprint.data_lines.unwrap(), rung.footprint.data_pages.unwrap() as f64);
    let rate = if lines as f64 > pages {
        (1.0 - 2048.0 / pages).max(0.0)
    } else {
        f64::from(pages > 2048.0)
    };
    10_000.0 * rate
}

fn load_misses(rung: &Workload) -> f64 {
    misses(32, 1.0)(rung) * of("loads")(rung) / 10_000.0
}

#[test]
fn an_event_for_loads_and_stores_together_measures_the_total_and_not_a_part() {
    let findings = loads_and_stores().analyze(&[&misses(32, 1.0)]);
    assert_eq!(summary(&findings.events[0]), "identified l1d_misses");
    assert_eq!(recipe(&findings, "l1d_misses").unwrap().approximation, None);
    assert_eq!(recipe(&findings, "l1d_load_misses"), None);
    assert_eq!(findings.nearest["l1d_load_misses"].event, findings.events[0].event);
}

#[test]
fn misses_are_accesses_less_hits() {
    let hits = |rung: &Workload| misses(32, 1.0)(rung) - misses(1024, 1.0)(rung);
    let findings = loads_and_stores().analyze(&[&misses(32, 1.0), &hits]);
    assert_eq!(recipe(&findings, "l2_misses").unwrap().to_string(), "0x00 - 0x01");
}

#[test]
fn refills_that_include_table_walks_give_an_approximate_recipe_that_says_so() {
    let refills = |rung: &Workload| load_misses(rung) + 0.6 * walks(rung);
    let findings = loads_and_stores().analyze(&[&refills, &walks]);
    let best = recipe(&findings, "l1d_load_misses").unwrap();
    assert!(
        best.approximation.as_ref().unwrap().starts_with("also counts table walks"),
        "{best:?}"
    );
    let recipes = findings.recipes.iter().filter(|recipe| recipe.behaviour == best.behaviour);
    let errors: Vec<_> = recipes.map(|recipe| (recipe.to_string(), recipe.error > 0.01)).collect();
    assert_eq!(errors, [("0x00 - 0.6*0x01".to_owned(), false), ("0x00".to_owned(), true)]);
}

#[test]
fn an_event_that_counts_each_miss_twice_is_scaled_but_a_stall_is_not() {
    let scaled = cache_table().analyze(&[&misses(32, 2.0)]);
    let halved = recipe(&scaled, "l1d_load_misses").unwrap();
    assert_eq!((halved.to_string().as_str(), halved.approximation.is_some()), ("0.5*0x00", true));
    for each in [0.4, 14.0] {
        assert_eq!(recipe(&cache_table().analyze(&[&misses(32, each)]), "l1d_load_misses"), None);
    }
}

#[test]
fn the_misses_of_one_level_are_no_recipe_for_the_next() {
    let stalls = misses(1024, 200.0);
    let findings = cache_table().analyze(&[&misses(32, 1.0), &stalls]);
    assert!(findings.exercised.contains("l2_load_misses"));
    assert_eq!(recipe(&findings, "l2_load_misses"), None);
}
