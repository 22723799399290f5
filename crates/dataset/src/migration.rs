//! Brings the metadata of earlier formats up to date as it is read.

use crate::metadata::FORMAT;
use crate::{EventId, Metadata};

pub(crate) fn migrate(mut metadata: Metadata) -> Metadata {
    if metadata.format == 1 {
        metadata.quality.idle_controls =
            metadata.notes.iter().filter_map(|note| idle_control(note)).collect();
    }
    Metadata { format: FORMAT, ..metadata }
}

/// Format 1 said only in a note that a control event had never counted.
fn idle_control(note: &str) -> Option<EventId> {
    let (event, rest) = note.strip_prefix("The control event ")?.split_once(' ')?;
    let flaws = ["` does not run", "` runs but counts nothing"];
    flaws.iter().any(|flaw| rest.contains(flaw)).then(|| EventId::new(event))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_idle_controls_of_format_1_are_taken_from_its_notes() {
        let notes = [
            "The control event 0x08 of `cpu` does not run, so it cannot guard the sweep.",
            "The control event 0x11 of `cpu` runs but counts nothing, so `silent` may only mean that an event is filtered.",
            "The control event 0xc0 of `cpu` should count instructions, but is more than 10% off.",
        ];
        let idle = |format| {
            let notes = notes.map(str::to_owned).to_vec();
            Vec::from_iter(
                migrate(Metadata { format, notes, ..Metadata::default() }).quality.idle_controls,
            )
        };
        assert_eq!(idle(1), [0x08, 0x11].map(EventId::raw));
        assert_eq!(idle(2), []);
    }
}
