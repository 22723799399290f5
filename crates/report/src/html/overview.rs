//! The first screen: the machine, and the main answers.

use pmuscope_dataset::{Behaviour, Metadata, Recipe, Source, Topic};
use pmuscope_mappings::Measurement;
use pmuscope_text::distinct;

use super::anchor::anchor;
use crate::answer::Answer;
use crate::evidence::Fact;
use crate::pmu::{Origin, Pmu};
use crate::questions::replies;
use crate::topic;
use crate::usage::Usage;
use crate::wording;

/// An import that is given no name is called after its format, which makes no title.
const FORMATS: [&str; 3] = ["table", "cat", "cpu"];
/// Behaviours of one topic that are listed. The table below it has them all.
const TOPIC_ROWS: usize = 4;
const TOPICS: usize = 3;

/// One PMU's main answers beyond the seven questions.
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
        models if models.is_empty() => title_without_model(pmus),
        // The host lends Valgrind nothing but its instruction set.
        models if pmus.iter().all(|pmu| pmu.findings.metadata.source == Source::Valgrind) => {
            format!("Valgrind on {}", models.join(", "))
        }
        models => models.join(", "),
    }
}

fn title_without_model(pmus: &[Pmu]) -> String {
    let names = pmus.iter().map(Pmu::name);
    if pmus.iter().any(|pmu| pmu.findings.metadata.source != Source::Import) {
        return distinct(names).join(", ");
    }
    let events = pmus.iter().map(|pmu| pmu.findings.events.len()).sum();
    let mut title = format!("Imported counts of {}", wording::counted(events, "event"));
    let names = distinct(names.filter(|name| !FORMATS.contains(name)));
    if !names.is_empty() {
        title += &format!(" of {}", names.join(", "));
    }
    title
}

/// What a reader must know before the first answer.
pub(super) fn warnings(pmus: &[Pmu]) -> Vec<String> {
    let mut warnings: Vec<_> = why_no_core_pmu(pmus).into_iter().collect();
    for warning in distinct(pmus.iter().flat_map(Pmu::warnings)) {
        let owners = pmus.iter().filter(|pmu| pmu.warnings().contains(&warning));
        if owners.clone().count() == pmus.len() {
            warnings.push(warning);
        } else {
            let names = wording::some_of(owners.map(Pmu::name), usize::MAX);
            warnings.push(format!("{names}: {warning}"));
        }
    }
    warnings
}

fn why_no_core_pmu(pmus: &[Pmu]) -> Option<String> {
    let why = pmus.iter().find_map(|pmu| pmu.findings.metadata.why_no_core_pmu.as_ref())?;
    let has = |origin| pmus.iter().any(|pmu| pmu.origin() == origin);
    let instead = match (has(Origin::Simulated), has(Origin::Kernel)) {
        (true, true) => "simulated counters and the kernel's software events",
        (true, false) => "simulated counters",
        (false, _) => "the kernel's software events",
    };
    Some(format!(
        "This machine has no hardware PMU that can be swept, so {instead} were swept instead. {}",
        wording::sentence(why)
    ))
}

/// The PMUs that the seven questions are put to, those with an answer first. The kernel's own
/// events are asked only if there are no others.
pub(super) fn asked<'a>(pmus: &'a [Pmu<'a>]) -> Vec<&'a Pmu<'a>> {
    let mut asked: Vec<_> = pmus.iter().filter(|pmu| pmu.origin() != Origin::Kernel).collect();
    if asked.is_empty() {
        asked.extend(pmus.first());
    }
    asked.sort_by_cached_key(|pmu| replies(pmu).iter().all(|reply| reply.answer.best.is_none()));
    asked
}

/// What holds for every line that answers a question.
pub(super) fn about_lines(pmu: &Pmu) -> &'static str {
    let ways = replies(pmu).into_iter().filter_map(|reply| reply.answer.best.as_ref());
    let mut usages = ways.map(|way| Usage::of_answer(pmu, way));
    usages.find(|usage| usage.line.is_some()).map_or("", |usage| usage.remark)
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
    let replies = replies(pmu);
    let is_new =
        |answer: &&Answer| replies.iter().all(|it| it.answer.behaviour != answer.behaviour);
    let measurable = || pmu.answers.iter().filter(is_new).filter_map(|answer| answer.best.as_ref());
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
