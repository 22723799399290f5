//! The evidence for an exported table, as plain text for a mailing list.

use pmuscope_dataset::{Findings, Source, Verdict};
use pmuscope_text::layout::wrapping;

use super::json::ascii;
use super::selection::Exported;

/// The width that kernel mailing lists ask for.
const WIDTH: usize = 72;

pub(super) fn write(
    findings: &Findings,
    exported: &[Exported],
    mapfile_line: Option<&str>,
) -> String {
    let metadata = &findings.metadata;
    let count = |verdict| exported.iter().filter(|event| event.found.verdict == verdict).count();
    let tally = |verdict| format!("{} {verdict}", findings.count(verdict));
    let verb = if metadata.source == Source::Import { "imported counts of" } else { "counted" };
    let mut paragraphs = vec![
        format!("PMU events for {}, found by measurement", ascii(&metadata.pmu)),
        wrap(
            "",
            &format!(
                "pmuscope {verb} {} event codes over {} workloads whose behaviour is known, and explained \
             each code as a sum of behaviours without seeing any event's name: {}.",
                findings.events.len(),
                findings.workloads.len(),
                Verdict::ALL.map(tally).join(", ")
            ),
        ),
        wrap(
            "",
            &format!(
                "The table holds {} identified events, whose formulas predict workloads that they were \
             not fitted on, and {} related events, which follow a behaviour but not count for count. \
             The meanings are measured; they do not come from the vendor.",
                count(Verdict::Identified),
                count(Verdict::Related)
            ),
        ),
        conditions(findings),
    ];
    let partial = metadata.why_partial().map(|why| format!("The run is partial: {why}."));
    let warnings = [
        metadata
            .simulated
            .then_some("These counters were simulated: they say nothing of real silicon."),
        partial.as_deref(),
    ];
    let notes = metadata.notes.iter().chain(&findings.notes).map(String::as_str);
    paragraphs.extend(warnings.into_iter().flatten().chain(notes).map(|note| wrap("", note)));
    if let Some(line) = mapfile_line {
        let folder = line.split(',').nth(2).unwrap_or_default();
        let arch = if line.starts_with("0x") { "arm64" } else { "x86" };
        paragraphs.push(format!(
            "The JSON files belong in\n  tools/perf/pmu-events/arch/{arch}/{folder}/\n\
             with this line in the architecture's mapfile.csv:\n  {line}"
        ));
    }
    paragraphs.extend(exported.iter().map(evidence));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n") + "\n"
}

fn conditions(findings: &Findings) -> String {
    let metadata = &findings.metadata;
    let machine = &metadata.machine;
    let facts = [
        ("CPU", &machine.cpu_model),
        ("CPU ID", &machine.cpuid),
        ("Microcode", &machine.microcode),
        ("Kernel", &machine.kernel),
        ("Hypervisor", &machine.hypervisor),
        ("Measured sizes", &findings.describe_capacities()),
        ("pmuscope", &metadata.tool_version),
        ("Command", &metadata.command),
    ];
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(label, value)| wrap("  ", &format!("{label}: {value}")))
        .collect::<Vec<_>>()
        .join("\n")
}

fn evidence(event: &Exported) -> String {
    let found = event.found;
    let mut facts = vec![format!("active on {} workloads", found.workloads)];
    facts.extend(
        found
            .agreement
            .map(|share| format!("{:.0}% predicted when held out", (share * 100.0).floor())),
    );
    facts.extend(
        found
            .confirmation_error
            .map(|error| format!("{:.1}% error on unseen mixtures", error * 100.0)),
    );
    facts.extend((!found.note.is_empty()).then(|| found.note.clone()));
    facts.extend(event.withheld.clone());
    let formula = found.formula.clone().unwrap_or_default();
    let lines =
        [format!("{}: {formula}", found.verdict), facts.join("; ")].map(|line| wrap("    ", &line));
    format!("{} {}\n{}", found.event, event.name, lines.join("\n"))
}

fn wrap(indent: &str, text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    textwrap::fill(&words.join(" ").replace(char::is_control, ""), wrapping(WIDTH, indent, indent))
}
