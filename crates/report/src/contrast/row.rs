//! One active event, with what is known about it from elsewhere.

use pmuscope_dataset::{Difference, EventFinding, Findings, Sides, Verdict};
use pmuscope_mappings::{Table, perf_event};

use crate::wording;

pub(super) struct Row<'a> {
    pub difference: &'a Difference,
    pub pmu: &'a str,
    pub pairs: &'a [[f64; 2]],
    pub published: String,
    /// What an earlier sweep found.
    pub label: String,
    pub perf_event: String,
}

impl<'a> Row<'a> {
    pub(crate) fn all(
        pmus: &'a [Sides],
        differences: &'a [Difference],
        earlier: &[Findings],
    ) -> Vec<Self> {
        let tables: Vec<_> = pmus.iter().map(|sides| Table::for_dataset(&sides.metadata)).collect();
        let row = |difference: &'a Difference| {
            let (Sides { metadata, pairs, .. }, event) = (&pmus[difference.pmu], &difference.event);
            let sweep = earlier.iter().find(|findings| findings.metadata.pmu == metadata.pmu);
            let published = tables[difference.pmu].as_ref().and_then(|table| table.name_of(event));
            let published = published.filter(|name| *name != event.to_string());
            Self {
                difference,
                pmu: &metadata.pmu,
                pairs: pairs.get(event).map_or(&[], Vec::as_slice),
                published: published.unwrap_or_default().to_owned(),
                label: sweep.and_then(|sweep| sweep.event(event)).map(label).unwrap_or_default(),
                perf_event: perf_event(metadata, event).unwrap_or_default(),
            }
        };
        differences.iter().map(row).collect()
    }

    pub(crate) fn means(&self) -> [String; 2] {
        self.difference.means.map(wording::count)
    }

    /// Which side counts more, and by how much.
    pub(crate) fn change(&self) -> String {
        let [a, b] = self.difference.means;
        let (side, ratio) = if b >= a { ("B", b / a) } else { ("A", a / b) };
        match ratio {
            f64::INFINITY => format!("only {side}"),
            ..1.0005 => "same".to_owned(),
            ..2.0 => format!("{side} +{:.1}%", (ratio - 1.0) * 100.0),
            ..100.0 => format!("{side} {ratio:.1}x"),
            _ => format!("{side} {}x", wording::count(ratio.round())),
        }
    }

    pub(crate) fn score(&self) -> String {
        format!("{:.1}", self.difference.score)
    }

    /// For each side, its mean and each of its repeats as percentages of the largest repeat.
    pub(crate) fn bars(&self) -> [(String, Vec<String>); 2] {
        let largest = self.pairs.iter().flatten().copied().fold(1.0, f64::max);
        let percent = |count: f64| format!("{:.1}%", 100.0 * count / largest);
        [0, 1].map(|side| {
            let mut repeats: Vec<_> = self.pairs.iter().map(|pair| percent(pair[side])).collect();
            repeats.sort();
            repeats.dedup();
            (percent(self.difference.means[side]), repeats)
        })
    }
}

/// The sweep's verdict is left unsaid where it is `identified`: that word is not a contrast's to use.
fn label(finding: &EventFinding) -> String {
    match (finding.verdict, &finding.formula, &finding.behaviour) {
        (Verdict::Identified, Some(formula), _) => format!("counts {formula}"),
        (Verdict::Related, _, Some(behaviour)) => format!("related to {behaviour}"),
        (verdict, ..) => verdict.to_string(),
    }
}
