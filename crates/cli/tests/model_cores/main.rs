//! Takes each model core from discovery to the report's files, and holds those against the model.
//!
//! `PMUSCOPE_TEST_SEED` draws other walks and other noise.

#[path = "../binary/mod.rs"]
mod binary;
mod check;
mod masks;
mod sweep;

use std::collections::BTreeMap;

use binary::{Record, pmuscope, records, stdout};
use pmuscope_dataset::{EventId, Formula};
use pmuscope_testbed::{Core, Part, Question, Tally};

/// How far a recipe may be from the truth on a program that the analysis has never seen.
const TOLERANCE: f64 = 0.25;
/// With fewer misses than this, the program would be no test of a recipe.
const FEWEST_MISSES: u64 = 1000;

type Table = BTreeMap<String, Record>;

fn check(name: &str, seed: u64) {
    let core = Core::named(name).unwrap();
    let folder = tempfile::tempdir().unwrap();
    sweep::sweep(&core, seed, folder.path()).unwrap();
    stdout(pmuscope().arg("analyze").arg(folder.path()));
    let events = records(&folder.path().join("report/events.csv"), "event");
    let behaviours = records(&folder.path().join("report/behaviours.csv"), "behaviour");

    for config in sweep::SILENT {
        assert_eq!(events[&EventId::raw(config).to_string()]["verdict"], "silent");
    }
    let program = core.run_unseen_program();
    let mut faults = wrong_links(&core, &events);
    faults.extend(wrong_topics(&core, &events));
    for question in core.questions() {
        faults.extend(fault_of_answer(&core, question, &behaviours, &program));
    }
    assert!(faults.is_empty(), "{name}:\n{}", faults.join("\n"));
}

fn wrong_links(core: &Core, events: &Table) -> Vec<String> {
    let wrong_link = |event: &pmuscope_testbed::Event| {
        let row = &events[&EventId::raw(event.config).to_string()];
        let (verdict, text) = (&row["verdict"], &row["formula"]);
        if verdict != "identified" && verdict != "related" {
            return None;
        }
        let formula: Formula = text.parse().unwrap();
        let behaviours = formula.terms().iter().map(|term| term.behaviour.name());
        (!event.may_be_linked_to(behaviours))
            .then(|| format!("{} ({}) is {verdict}: {text}", event.name, event.meaning))
    };
    core.events.iter().filter_map(wrong_link).collect()
}

/// No cache, TLB or branch event may get another topic, and at most 8% of them none.
fn wrong_topics(core: &Core, events: &Table) -> Vec<String> {
    let topic_of = |part: &Part| match part {
        Part::L0d | Part::L1d | Part::L1i | Part::L2 | Part::L3 | Part::Prefetcher => "cache",
        Part::Dtlb | Part::Itlb | Part::Stlb => "tlb",
        Part::Btb | Part::Predictor => "branch",
        _ => "",
    };
    let judged =
        core.events.iter().filter_map(|event| {
            let topic = topic_of(&event.about[0]);
            let found = &events[&EventId::raw(event.config).to_string()]["topic"];
            (!topic.is_empty() && event.about.iter().all(|part| topic_of(part) == topic))
                .then_some((event.name, topic, found.as_str()))
        });
    let judged: Vec<_> = judged.collect();
    let unsaid = judged.iter().filter(|(.., found)| found.is_empty()).count();
    let may_abstain = 100 * unsaid <= 8 * judged.len();
    let faults = judged
        .iter()
        .filter(|(_, topic, found)| found != topic && !(found.is_empty() && may_abstain));
    faults
        .map(|(name, topic, found)| format!("{name} has the topic \"{found}\", not {topic}"))
        .collect()
}

/// A question needs a recipe, and the one that a user is given for it must be right.
fn fault_of_answer(
    core: &Core,
    question: Question,
    behaviours: &Table,
    program: &Tally,
) -> Option<String> {
    let has_recipe = |row: &&Record| ["measurable", "approximate"].contains(&&*row["status"]);
    let mut rows = question.behaviours().iter().filter_map(|&name| behaviours.get(name));
    let Some(row) = rows.find(has_recipe) else {
        return Some(format!("{question:?} has no recipe"));
    };
    let (behaviour, recipe) = (&row["behaviour"], &row["recipe"]);
    let truth = program.behaviour(behaviour).unwrap();
    assert!(truth >= FEWEST_MISSES, "the program has only {truth} {behaviour}");
    let error = evaluate(recipe, core, program) / truth as f64 - 1.0;
    (error.abs() > TOLERANCE)
        .then(|| format!("{behaviour} = {recipe} is {:+.0}% off", 100.0 * error))
}

/// Works out a recipe such as `0x42 - 0.5*0x34`.
fn evaluate(recipe: &str, core: &Core, program: &Tally) -> f64 {
    let term = |term: &str| {
        let (sign, term) = term.strip_prefix('-').map_or((1.0, term), |term| (-1.0, term));
        let (factor, event) = term.split_once('*').unwrap_or(("1", term));
        let event = core.event(EventId::new(event).config().unwrap()).unwrap();
        sign * factor.parse::<f64>().unwrap() * event.count(program) as f64
    };
    recipe.replace(" - ", " + -").split(" + ").map(term).sum()
}

#[test]
fn another_seed_is_no_change_and_another_event_is() {
    let folder = tempfile::tempdir().unwrap();
    let mut core = Core::named("cortex-a72").unwrap();
    sweep::sweep(&core, 1, &folder.path().join("one")).unwrap();
    let swapped = ["L1D_CACHE_REFILL", "BR_MIS_PRED"]
        .map(|name| core.events.iter().position(|event| event.name == name).unwrap());
    let configs = swapped.map(|index| core.events[index].config);
    (core.events[swapped[0]].config, core.events[swapped[1]].config) = (configs[1], configs[0]);
    sweep::sweep(&core, 2, &folder.path().join("two")).unwrap();

    let json = stdout(&mut binary::pmuscope_in(folder.path(), "diff one two --json"));
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let events = json["tables"][0]["events"].as_array().unwrap().iter();
    let changed =
        events.filter(|row| row["changed"] == true).map(|row| row["event"].as_str().unwrap());
    assert_eq!(Vec::from_iter(changed), configs.map(|config| EventId::raw(config).to_string()));
}

#[test]
fn prefetches_that_miss_the_l2_at_a_changing_rate_are_not_linked_to_the_l3() {
    check("golden-cove", 2);
}

#[test]
fn an_event_that_lacks_a_part_of_a_total_is_explained_by_the_other_parts() {
    check("zen3", 3);
}

macro_rules! cores {
    ($($test:ident $name:literal,)*) => {
        $(
            #[test]
            fn $test() {
                check($name, std::env::var("PMUSCOPE_TEST_SEED").map_or(1, |it| it.parse().unwrap()));
            }
        )*

        #[test]
        fn every_model_core_is_checked() {
            assert_eq!(Vec::from_iter(Core::all().iter().map(|core| core.name)), [$($name),*]);
        }
    };
}

cores! {
    golden_cove_answers_the_questions "golden-cove",
    lion_cove_answers_the_questions "lion-cove",
    zen_3_answers_the_questions "zen3",
    firestorm_answers_the_questions "firestorm",
    neoverse_n1_answers_the_questions "neoverse-n1",
    neoverse_v2_answers_the_questions "neoverse-v2",
    cortex_a55_answers_the_questions "cortex-a55",
    cortex_a72_answers_the_questions "cortex-a72",
}
