//! One file's counter lines, in whichever formats it has them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use pmuscope_pmu::syntax::PerfEvent;
use pmuscope_text::{InputError, quoted};

use super::reading::{Parsed, Reading, Scope, is_likely_event, is_plainly_event};
use super::total::{self, Outcome, Total};
use super::{json, plain, separated};
use crate::error::some_of;
use crate::limits;

/// A warning gives the numbers of this many further lines.
const LINES_SHOWN: usize = 20;
/// What only another tool prints, and that tool.
const OTHER_TOOLS: [(&str, &str); 5] = [
    ("Performance counter statistics", "simpleperf"),
    ("Total test time", "simpleperf"),
    ("HWThread", "LIKWID"),
    ("| Counter |", "LIKWID"),
    ("Event,Counter,", "LIKWID"),
];

pub(super) fn read(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<Total>, InputError> {
    let text = without_styling(&limits::read(path, limits::OTHER_BYTES)?);
    let lines: Vec<_> = text.lines().collect();
    let Parsed { mut readings, mut tentative, doubtful } = in_all_formats(&text);
    let mut skipped = BTreeSet::from_iter(doubtful.iter().copied());
    let other_tool = OTHER_TOOLS.iter().find(|(mark, _)| text.contains(mark));
    let is_perfs = |reading: &Reading| is_plainly_event(&reading.event);
    if readings.is_empty() && other_tool.is_none() && tentative.iter().any(is_perfs) {
        readings.extend(tentative.extract_if(.., |reading| is_likely_event(&reading.event)));
        skipped.extend(tentative.iter().map(|reading| reading.line));
        readings.iter().for_each(|reading| _ = skipped.remove(&reading.line));
    } else {
        skipped.extend(tentative.iter().filter(|line| is_perfs(line)).map(|reading| reading.line));
    }
    if readings.is_empty() {
        let first = tentative.first().map(|reading| reading.line);
        return Err(why_empty(
            path,
            &lines,
            other_tool.map(|tool| tool.1),
            doubtful.first().copied(),
            first,
        ));
    }
    for reading in &readings {
        check(reading).map_err(|cause| InputError::line(path, reading.line, cause))?;
    }
    refuse_several_commands(path, &lines)?;
    warnings.extend(warn_of_skipped(path, &lines, &skipped));

    let spoiled: Vec<_> = doubtful.into_iter().filter(|line| skipped.contains(line)).collect();
    let totals = total::totals(&readings, &lines, &spoiled);
    let incomplete = totals.iter().filter(|total| total.outcome == Outcome::Incomplete);
    let incomplete: Vec<_> = incomplete.map(|total| &total.event).collect();
    if !incomplete.is_empty() {
        warnings.push(format!(
            "{}: a part of the count is missing for {}, so each total is unknown; was the file cut short?",
            path.display(),
            some_of(&incomplete)
        ));
    }
    Ok(totals)
}

/// Appended runs may differ in format. Each line goes to the format that reads most of the file.
fn in_all_formats(text: &str) -> Parsed {
    let mut attempts = vec![plain::parse(text), json::parse(text)];
    attempts.extend(separated::parse(text));
    attempts.sort_by_key(|parsed| Reverse((parsed.readings.len(), parsed.tentative.len())));
    let is_hopeless = attempts[0].readings.is_empty();
    let mut all = Parsed::default();
    let mut taken = HashSet::new();
    for mut parsed in attempts {
        parsed.readings.retain(|reading| !taken.contains(&reading.line));
        taken.extend(parsed.readings.iter().map(|reading| reading.line));
        if is_hopeless || !parsed.readings.is_empty() {
            all.doubtful.append(&mut parsed.doubtful);
        }
        all.readings.append(&mut parsed.readings);
        all.tentative.append(&mut parsed.tentative);
    }
    all.doubtful.retain(|line| !taken.contains(line));
    all.tentative.retain(|reading| taken.insert(reading.line));
    all.doubtful.sort_unstable();
    all.readings.sort_by_key(|reading| reading.line);
    all.tentative.sort_by_key(|reading| reading.line);
    all
}

/// Refuses the lines whose counts overlap, so that they cannot be added up.
fn check(reading: &Reading) -> Result<(), String> {
    limits::check_name(&reading.event)?;
    if reading.has_cgroup {
        let cause = "counts for each cgroup (-G, --for-each-cgroup) may overlap, so they cannot be \
            imported; count the workload's own process";
        return Err(cause.to_owned());
    }
    let is_per_core = |event: PerfEvent| {
        event.terms.iter().any(|(name, value)| name == "percore" && value.as_deref() != Some("0"))
    };
    if matches!(reading.scope, Scope::Cpu(_))
        && reading.event.contains("percore")
        && reading.event.parse().is_ok_and(is_per_core)
    {
        let cause = "with the term `percore`, each CPU's line may repeat its whole core's count; \
            record without that term";
        return Err(cause.to_owned());
    }
    Ok(())
}

fn why_empty(
    path: &Path,
    lines: &[&str],
    other_tool: Option<&str>,
    doubtful: Option<usize>,
    tentative: Option<usize>,
) -> InputError {
    let has = |words: &str| lines.iter().any(|line| line.contains(words));
    let show = |line: usize| quoted(lines[line - 1].trim());
    let is_perfs = has(plain::OPENING) || has("# started on") || has("#           time");
    let has_metrics = ["tma_", "retiring", "insn per cycle", "metric-value", "{\"unit\"", "GHz"]
        .into_iter()
        .any(has);
    let cause = if let Some(tool) = other_tool {
        format!(
            "it is the output of {tool}, not of `perf stat`; put its counts in a CSV file for \
            `pmuscope import table`"
        )
    } else if lines.iter().all(|line| line.trim().is_empty()) {
        "it is empty; `perf stat` prints to standard error, unless it is given `-o FILE`".to_owned()
    } else if let Some(line) = doubtful.filter(|_| !has_metrics) {
        return InputError::line(path, line, format!("{} is not a whole counter line", show(line)));
    } else if let Some(line) = tentative.filter(|_| !is_perfs) {
        let cause = format!(
            "{} may be a counter line, but perf's line \"{} ...\" is missing above it; copy that too",
            show(line),
            plain::OPENING
        );
        return InputError::line(path, line, cause);
    } else if has_metrics || is_perfs && has("%") {
        "it holds metrics, not counts; record events with -e, and without --metric-only or --topdown"
            .to_owned()
    } else if is_perfs {
        "perf began this file, but printed no counts in it; did the run fail, or have -n or --metric-only?"
            .to_owned()
    } else {
        "it holds no counter lines of `perf stat`, which prints them to standard error; save them \
            with `perf stat -o FILE`"
            .to_owned()
    };
    InputError::file(path, cause)
}

fn refuse_several_commands(path: &Path, lines: &[&str]) -> Result<(), InputError> {
    let mut seen = HashSet::new();
    let mut commands: Vec<_> = lines.iter().filter_map(|line| total::command(line)).collect();
    commands.retain(|command| seen.insert(*command));
    if commands.len() < 2 {
        return Ok(());
    }
    let cause = format!(
        "it holds runs of different commands ({}), which are not repeats of one workload; save one \
        file for each workload",
        some_of(&commands)
    );
    Err(InputError::file(path, cause))
}

fn warn_of_skipped(path: &Path, lines: &[&str], skipped: &BTreeSet<usize>) -> Option<String> {
    let first = *skipped.first()?;
    let numbers: Vec<_> = skipped.iter().skip(1).take(LINES_SHOWN).map(usize::to_string).collect();
    let others = match (numbers.len(), skipped.len() - 1 - numbers.len()) {
        (0, _) => String::new(),
        (1, _) => format!(", and line {}", numbers[0]),
        (_, 0) => format!(", and lines {}", numbers.join(", ")),
        (_, more) => format!(", lines {} and {more} more", numbers.join(", ")),
    };
    let has_own_file = lines.iter().any(|line| line.contains(total::RUN_START));
    let advice = if has_own_file {
        ""
    } else {
        "; if a program's output spoiled it, use `perf stat -o FILE`"
    };
    Some(format!(
        "{}, line {first}: skipped {}{others}: not a whole counter line{advice}",
        path.display(),
        quoted(lines[first - 1].trim())
    ))
}

/// Removes what a terminal or a web page adds: control codes and no-break spaces.
fn without_styling(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let opening = pieces.next();
    let rest = pieces.map(|piece| {
        let code_end = piece
            .trim_start_matches(|letter: char| letter.is_ascii_digit() || ";?".contains(letter));
        code_end.strip_prefix(char::is_alphabetic).unwrap_or(code_end)
    });
    opening.into_iter().chain(rest).collect::<String>().replace('\u{a0}', " ")
}
