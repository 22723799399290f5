//! The first screen: the machine, and the main answers.

use pmuscope_dataset::{Behaviour, Metadata, Recipe, Source, Topic};
use pmuscope_mappings::Measurement;
use pmuscope_text::distinct;

use super::anchor::anchor;
use crate::evidence::Fact;
use crate::pmu::Pmu;
use crate::topic;
use crate::wording;

/// Behaviours of one topic on the first screen. The table below it has them all.
const TOPIC_ROWS: usize = 4;
const TOPICS: usize = 3;

/// One PMU's main answers.
pub(super) struct Guide<'a> {
    pub pmu: &'a Pmu<'a>,
    pub topics: Vec<TopicAnswers<'a>>,
    pub has_commands: bool,
    /// The main behaviours that were exercised, but that nothing measures.
    pub unmeasurable: String,
}

pub(super) struct TopicAnswers<'a> {
    pub title: &'static str,
    pub ways: Vec<&'a Measurement>,
}

/// One term of a recipe: ` − 2×`, then the event as a link.
pub(super) struct LinkedTerm {
    pub lead: String,
    pub event: String,
    pub anchor: String,
}

pub(super) fn title(pmus: &[Pmu]) -> String {
    let models = pmus.iter().map(|pmu| pmu.findings.metadata.machine.cpu_model.as_str());
    match distinct(models.filter(|model| !model.is_empty())) {
        models if models.is_empty() => distinct(pmus.iter().map(Pmu::name)).join(", "),
        // The host lends Valgrind nothing but its instruction set.
        models if pmus.iter().all(|pmu| pmu.findings.metadata.source == Source::Valgrind) => {
            format!("Valgrind on {}", models.join(", "))
        }
        models => models.join(", "),
    }
}

/// What is known of the machine; a value that differs between PMUs is given for each.
pub(super) fn machine(pmus: &[Pmu]) -> Vec<Fact> {
    let fact = |label, value: fn(&Metadata) -> String| {
        let values = pmus.iter().map(|pmu| value(&pmu.findings.metadata));
        Fact(label, distinct(values.filter(|value| !value.is_empty())).join(", "))
    };
    let facts = [
        fact("Architecture", |metadata| metadata.machine.arch.clone()),
        fact("CPU ID", |metadata| metadata.machine.cpuid.clone()),
        fact("Microcode", |metadata| metadata.machine.microcode.clone()),
        fact("Linux", |metadata| metadata.machine.kernel.clone()),
        fact("Hypervisor", |metadata| metadata.machine.hypervisor.clone()),
        fact("Recorded", |metadata| {
            metadata.timing.started.split('T').next().unwrap_or_default().to_owned()
        }),
    ];
    facts.into_iter().filter(|Fact(_, value)| !value.is_empty()).collect()
}

/// The PMUs that answer questions about caches, TLBs and branches come first.
pub(super) fn guides<'a>(pmus: &'a [Pmu<'a>]) -> Vec<Guide<'a>> {
    let mut pmus: Vec<_> = pmus.iter().collect();
    let about_the_core = |pmu: &Pmu| {
        pmu.answers
            .iter()
            .any(|answer| answer.best.is_some() && Topic::of(&answer.behaviour) <= Topic::Branch)
    };
    pmus.sort_by_key(|pmu| !about_the_core(pmu));
    pmus.into_iter().map(guide).collect()
}

fn guide<'a>(pmu: &'a Pmu<'a>) -> Guide<'a> {
    let measurable = || pmu.answers.iter().filter_map(|answer| answer.best.as_ref());
    let answers = |topic: Topic| {
        let mut ways: Vec<_> =
            measurable().filter(|way| Topic::of(&way.recipe.behaviour) == topic).collect();
        ways.sort_by_key(|way| {
            (
                topic::headline_rank(&way.recipe.behaviour).unwrap_or(usize::MAX),
                way.recipe.terms.len(),
            )
        });
        ways.truncate(TOPIC_ROWS);
        (!ways.is_empty()).then(|| TopicAnswers { title: topic::title(topic), ways })
    };
    let missing = pmu.answers.iter().filter(|answer| answer.exercised && answer.best.is_none());
    let missing = missing
        .map(|answer| &answer.behaviour)
        .filter(|behaviour| topic::headline_rank(behaviour).is_some());
    Guide {
        pmu,
        topics: Topic::ALL.into_iter().filter_map(answers).take(TOPICS).collect(),
        has_commands: measurable().any(|way| way.command.is_some()),
        unmeasurable: wording::some_of(missing, 2 * TOPIC_ROWS),
    }
}

pub(super) fn terms(pmu: &Pmu, recipe: &Recipe) -> Vec<LinkedTerm> {
    let term = |(index, (factor, event)): (usize, &(f64, _))| {
        let sign = match (index, *factor < 0.0) {
            (0, false) => "",
            (0, true) => "−",
            (_, false) => " + ",
            (_, true) => " − ",
        };
        let times = if factor.abs() == 1.0 { String::new() } else { format!("{}×", factor.abs()) };
        LinkedTerm {
            lead: format!("{sign}{times}"),
            anchor: anchor(pmu, event),
            event: event.to_string(),
        }
    };
    recipe.terms.iter().enumerate().map(term).collect()
}

/// A phrase as a heading. An imported name keeps its case.
pub(super) fn heading(behaviour: &Behaviour) -> String {
    let mut phrase = behaviour.phrase().to_owned();
    if phrase != behaviour.name() || Behaviour::built_in().any(|known| known == *behaviour) {
        phrase.get_mut(..1).map(str::make_ascii_uppercase);
    }
    phrase
}
