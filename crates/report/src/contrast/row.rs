//! One active event, with what is known about it from elsewhere.

use pmuscope_dataset::{Difference, EventFinding, EventId, Findings, Knowledge, Sides, Verdict};
use pmuscope_mappings::{Table, perf_event};

use crate::wording;

/// Aliases are counted in different runs, so their means agree only this closely.
const ALIAS_TOLERANCE: f64 = 0.05;

pub(super) struct Row<'a> {
    pub difference: &'a Difference,
    pub pmu: &'a str,
    pub pairs: &'a [[f64; 2]],
    pub published: String,
    /// What the published table says that it counts.
    pub published_formula: String,
    /// What an earlier sweep found.
    pub label: String,
    pub perf_event: String,
    /// What the audit of its counters found.
    pub caveat: &'a str,
    /// The earlier row that it is folded into.
    pub alias_of: Option<&'a EventId>,
    /// The rows that are folded into it, each with its name.
    pub aliases: Vec<String>,
    iterations: Option<u64>,
    finding: Option<&'a EventFinding>,
}

impl<'a> Row<'a> {
    /// The differences come first: those that a sweep explains, and of these the clearest.
    pub(crate) fn all(
        pmus: &'a [Sides],
        differences: &'a [Difference],
        earlier: &'a [Findings],
        iterations: Option<u64>,
    ) -> Vec<Self> {
        let tables: Vec<_> = pmus.iter().map(|sides| Table::for_dataset(&sides.metadata)).collect();
        let row = |difference: &'a Difference| {
            let Sides { metadata, pairs, caveats, .. } = &pmus[difference.pmu];
            let (event, table) = (&difference.event, tables[difference.pmu].as_ref());
            let sweep = earlier.iter().find(|findings| findings.metadata.pmu == metadata.pmu);
            let finding = sweep.and_then(|sweep| sweep.event(event));
            let published = table.and_then(|table| table.name_of(event));
            let published = published.filter(|name| *name != event.to_string());
            let entries = table.iter().flat_map(|table| table.entries());
            let expected = entries.filter(|entry| entry.event == *event).find_map(|entry| {
                entry.expected.as_ref().filter(|known| known.count_for_count && !known.inferred)
            });
            Self {
                difference,
                pmu: &metadata.pmu,
                pairs: pairs.get(event).map_or(&[], Vec::as_slice),
                published: published.unwrap_or_default().to_owned(),
                published_formula: expected.map(|it| it.formula.to_string()).unwrap_or_default(),
                label: finding.map(label).unwrap_or_default(),
                perf_event: perf_event(metadata, event).unwrap_or_default(),
                caveat: caveats.get(event).map_or("", |status| &status.detail),
                alias_of: None,
                aliases: Vec::new(),
                iterations,
                finding,
            }
        };
        let mut rows: Vec<_> = differences.iter().map(row).collect();
        let found = rows.partition_point(|row| row.difference.differs);
        rows[..found].sort_by_key(Self::obscurity);
        fold_aliases(&mut rows[..found]);
        rows
    }

    /// Nearly any change takes time, so to follow time explains little.
    fn obscurity(&self) -> u8 {
        let Some(EventFinding { verdict, behaviour: Some(behaviour), .. }) = self.finding else {
            return 3;
        };
        match (behaviour.knowledge(), verdict) {
            (Knowledge::Time, _) => 2,
            (_, Verdict::Identified) => 0,
            _ => 1,
        }
    }

    /// Events that the sweep could not tell apart are aliases, unless this contrast can.
    fn is_alias_of(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.finding.zip(other.finding) else { return false };
        let is_identified = [ours, theirs].iter().all(|it| it.verdict == Verdict::Identified);
        let was_alike = (ours.cluster.is_some() && ours.cluster == theirs.cluster)
            || (is_identified && ours.formula == theirs.formula);
        let (means, others) = (self.difference.means, other.difference.means);
        let slack = ALIAS_TOLERANCE * (others[1] - others[0]).abs();
        self.pmu == other.pmu
            && was_alike
            && self.label == other.label
            && means.iter().zip(others).all(|(ours, theirs)| (ours - theirs).abs() <= slack)
    }

    /// Its published name. A simulator's counter is its own name, so it gets its published meaning.
    pub(crate) fn name(&self) -> &str {
        let has_own_name = self.difference.event.encoding().is_none() && self.published.is_empty();
        if has_own_name { &self.published_formula } else { &self.published }
    }

    /// B less A, for one iteration of a shared object.
    pub(crate) fn gain_per_iteration(&self) -> Option<f64> {
        let [a, b] = self.difference.means;
        self.iterations.map(|iterations| (b - a) / iterations as f64)
    }

    pub(crate) fn each_iteration(&self) -> String {
        let signed = |gain: f64| match gain.abs() {
            0.0 => "0".to_owned(),
            ..0.01 => format!("{gain:+.1e}"),
            ..100.0 => format!("{gain:+.2}"),
            size => format!("{}{}", if gain < 0.0 { '-' } else { '+' }, wording::count(size)),
        };
        self.gain_per_iteration().map(signed).unwrap_or_default()
    }

    pub(crate) fn aliases(&self, most: usize) -> String {
        pmuscope_text::some_of(&self.aliases, most)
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

fn fold_aliases(rows: &mut [Row<'_>]) {
    for at in 0..rows.len() {
        let (earlier, [row, ..]) = rows.split_at_mut(at) else { break };
        let mut shown = earlier.iter_mut().filter(|first| first.alias_of.is_none());
        if let Some(first) = shown.find(|first| row.is_alias_of(first)) {
            row.alias_of = Some(&first.difference.event);
            let alias = format!("{} {}", row.difference.event, row.published);
            first.aliases.push(alias.trim_end().to_owned());
        }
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
