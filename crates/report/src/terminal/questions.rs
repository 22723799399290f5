//! The seven questions, each with its line to paste or the reason that there is none.

use super::text::Text;
use crate::pmu::Pmu;
use crate::questions::{Reply, replies};
use crate::wording;

/// The width of the longest title, and a gap.
const TITLE: usize = 29;

pub(super) fn questions(text: &mut Text, pmu: &Pmu) {
    let indent = " ".repeat(2 + TITLE);
    for Reply { title, answer, reason } in replies(pmu) {
        let title = format!("  {title:<TITLE$}");
        let Some(best) = &answer.best else {
            text.paragraph(&title, &reason);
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
