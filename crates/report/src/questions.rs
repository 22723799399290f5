//! The seven questions, each with the answer that serves it best.

use pmuscope_dataset::{Behaviour, Findings, Footprint, Knowledge, Question, Structure};

use crate::answer::Answer;
use crate::pmu::{Origin, Pmu};

/// A question's later behaviour answers it instead, if the recipe for the earlier is this much worse.
const MUCH_WORSE: f64 = 0.1;

pub(crate) struct Reply<'p, 'a> {
    pub title: &'static str,
    pub answer: &'p Answer<'a>,
    /// Why there is no recipe; empty if there is one.
    pub reason: String,
}

/// The behaviour that answers one of the seven questions.
pub struct QuestionAnswer {
    /// The question, as a heading.
    pub title: &'static str,
    /// The one with the best recipe, or else the one that says best why there is none.
    pub behaviour: Behaviour,
    /// Why it has no recipe; empty if it has one.
    pub note: String,
}

/// The answers that the summary and the page give.
pub fn answers(findings: &Findings) -> Vec<QuestionAnswer> {
    let answer = |Reply { title, answer, reason }: Reply| QuestionAnswer {
        title,
        behaviour: answer.behaviour.clone(),
        note: reason,
    };
    replies(&Pmu::new(findings, None)).into_iter().map(answer).collect()
}

pub(crate) fn replies<'p, 'a>(pmu: &'p Pmu<'a>) -> Vec<Reply<'p, 'a>> {
    let findings = pmu.findings;
    let has_l3 = findings.metadata.reported.contains_key(&Structure::L3)
        || findings.capacities.iter().any(|found| found.structure == Structure::L3);
    let reply = |question: Question| {
        let answer = answer_to(pmu, question)?;
        Some(Reply { title: question.title, answer, reason: reason(pmu, answer) })
    };
    Question::all(has_l3).filter_map(reply).collect()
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

fn reason(pmu: &Pmu, answer: &Answer) -> String {
    let lacks_knee = || {
        !answer.exercised
            && answer.behaviour.knowledge() == Knowledge::Capacity
            && pmu.findings.workloads.iter().any(|it| it.footprint != Footprint::default())
    };
    match answer.best {
        Some(_) => String::new(),
        // What is still to come is said once, beside the seven.
        None if answer.awaits.is_some() => answer.with_hints("not found yet"),
        None if pmu.origin() == Origin::Kernel => {
            "it takes a core PMU, and this is not one".to_owned()
        }
        None if lacks_knee() => {
            "not exercised: no workload overflows it, or no event shows at what size one does"
                .to_owned()
        }
        None => answer.note(),
    }
}
