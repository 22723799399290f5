//! The seven questions, each with its line to paste or the reason that there is none.

use pmuscope_dataset::{Question, Structure};

use super::text::Text;
use crate::answer::Answer;
use crate::pmu::Pmu;
use crate::wording;

/// The width of the longest title, and a gap.
const TITLE: usize = 29;
/// A question's later behaviour answers it instead, if the recipe for the earlier is this much worse.
const MUCH_WORSE: f64 = 0.1;

pub(super) fn questions(text: &mut Text, pmu: &Pmu) {
    let findings = pmu.findings;
    let has_l3 = findings.metadata.reported.contains_key(&Structure::L3)
        || findings.capacities.iter().any(|found| found.structure == Structure::L3);
    let indent = " ".repeat(2 + TITLE);
    for question in Question::all(has_l3) {
        let Some(answer) = answer_to(pmu, question) else { continue };
        let title = format!("  {:<TITLE$}", question.title);
        let Some(best) = &answer.best else {
            text.paragraph(&title, &answer.note());
            continue;
        };
        text.line(format!("{title}{} = {}", answer.behaviour, best.recipe));
        if let Some(command) = &best.command {
            text.line(format!("{indent}{command}"));
        }
        if let Some(difference) = &best.recipe.approximation {
            let error = wording::percent(best.recipe.error);
            text.paragraph(&indent, &format!("approximate, error {error}: {difference}"));
        }
    }
}

/// The answer with a recipe, or else the one that says best why there is none.
fn answer_to<'p, 'a>(pmu: &'p Pmu<'a>, question: Question) -> Option<&'p Answer<'a>> {
    let find = |behaviour| pmu.answers.iter().find(|answer| answer.behaviour == behaviour);
    let answers: Vec<_> = question.behaviours().filter_map(find).collect();
    let error = |answer: &Answer| Some(answer.best.as_ref()?.recipe.error);
    let least = answers.iter().filter_map(|answer| error(answer)).reduce(f64::min);
    let is_good = |answer: &&Answer| {
        error(answer).zip(least).is_some_and(|(own, least)| own <= least + MUCH_WORSE)
    };
    let distance = |answer: &&Answer| match answer.nearest {
        Some(nearest) => nearest.error,
        None => 1.0 + f64::from(!answer.exercised),
    };
    let closest = || answers.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    answers.iter().copied().find(is_good).or_else(closest)
}
