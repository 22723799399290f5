//! `explain` for behaviours: what to type, and the arithmetic.

use pmuscope_dataset::Behaviour;

use super::text::Text;
use crate::answer::Answer;
use crate::pmu::Pmu;
use crate::wording;

const LISTED: usize = 8;

pub(super) fn recipe(text: &mut Text, pmu: &Pmu, behaviour: &Behaviour) {
    let Some(answer) = pmu.answers.iter().find(|answer| answer.behaviour == *behaviour) else {
        return;
    };
    text.heading(pmu);
    let Some(best) = &answer.best else {
        return text.paragraph("  ", &format!("{}: {}.", title(answer), answer.note()));
    };
    text.paragraph("  ", &format!("To measure {}, use {}.", title(answer), best.recipe));
    text.gap();
    if let Some(command) = &best.command {
        text.line(format!("    {command}"));
        text.gap();
    }
    text.field("Arithmetic", &best.arithmetic);
    let (agreement, error) =
        (wording::percent(best.recipe.agreement), wording::percent(best.recipe.error));
    let kind = if best.recipe.approximation.is_some() { "mean" } else { "median" };
    text.field(
        "Evidence",
        format!("predicts {agreement} of the workloads where it is active; {kind} error {error}"),
    );
    text.field("Note", &best.note);
    text.field("Alternatives", wording::some_of(&answer.alternatives, LISTED));
    let recipes = || answer.alternatives.iter().copied().chain([&best.recipe]);
    let in_recipe =
        |event: &_| recipes().flat_map(|recipe| &recipe.terms).any(|(_, used)| used == event);
    let others = answer.followers.iter().filter(|event| !in_recipe(&event.event));
    text.field(
        "Also follow",
        wording::some_of(
            others.map(|event| format!("{} ({})", event.event, event.verdict)),
            LISTED,
        ),
    );
}

pub(super) fn overview(text: &mut Text, pmu: &Pmu, behaviours: &[Behaviour]) {
    let answers: Vec<_> =
        pmu.answers.iter().filter(|answer| behaviours.contains(&answer.behaviour)).collect();
    if let [only] = answers[..] {
        return recipe(text, pmu, &only.behaviour);
    }
    text.heading(pmu);
    for answer in &answers {
        let Some(best) = &answer.best else { continue };
        let error = wording::percent(best.recipe.error);
        text.line(format!(
            "  {} = {}   ({}; error {error})",
            answer.behaviour,
            best.recipe,
            answer.behaviour.phrase()
        ));
        if let Some(command) = &best.command {
            text.line(format!("      {command}"));
        }
        if !best.note.is_empty() {
            text.paragraph("      ", &wording::sentence(&best.note));
        }
    }
    for (status, label) in [
        ("not measurable", "This PMU cannot measure, with the events that were swept:"),
        ("not measured", "Not found yet, since the run is partial:"),
        ("not exercised", "Not exercised:"),
    ] {
        let missing = answers.iter().filter(|answer| answer.status() == status);
        let names = wording::some_of(missing.map(|answer| &answer.behaviour), usize::MAX);
        if !names.is_empty() {
            text.paragraph("  ", &format!("{label} {names}."));
        }
    }
}

fn title(answer: &Answer) -> String {
    match (answer.behaviour.name(), answer.behaviour.phrase()) {
        (name, phrase) if name == phrase => name.to_owned(),
        (name, phrase) => format!("{name} ({phrase})"),
    }
}
