//! Linux's `mapfile.csv`, which says what folder holds each CPU's events.

use std::path::{Path, PathBuf};

use pmuscope_text::InputError;
// The full `regex` crate is too large for the static collector.
use regex_lite::Regex;

use super::files::read_text;
use crate::cpu::Cpu;

const NAME: &str = "mapfile.csv";

/// Whether the folder is an architecture's, with a folder for each CPU below it.
pub(super) fn is_index(folder: &Path) -> bool {
    lines(folder).iter().any(|(_, below)| below.is_dir())
}

/// The CPU's own folder, if `folder` is an architecture's.
pub(crate) fn folder_for(folder: &Path, cpuid: &str) -> Result<Option<PathBuf>, InputError> {
    if !is_index(folder) {
        return Ok(None);
    }
    match lines(folder).into_iter().find(|(pattern, _)| matches(pattern, cpuid)) {
        Some((_, below)) => Ok(Some(below)),
        None => {
            let stepped = format!("{cpuid}-0");
            let cause = if cpuid.is_empty() {
                "the run recorded no CPU to look up; name one CPU's folder instead".to_owned()
            } else if lines(folder).iter().any(|(pattern, _)| matches(pattern, &stepped)) {
                format!("its lines for {cpuid} need a stepping too; name one CPU's folder instead")
            } else {
                format!("it has no line for {cpuid}; name one CPU's folder instead")
            };
            Err(InputError::file(&folder.join(NAME), cause))
        }
    }
}

fn lines(folder: &Path) -> Vec<(String, PathBuf)> {
    let text = read_text(&folder.join(NAME)).unwrap_or_default();
    let line = |line: &str| match line.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [pattern, _, below, "core"] if !pattern.starts_with('#') => {
            Some((pattern.to_owned(), folder.join(below)))
        }
        _ => None,
    };
    text.lines().filter_map(line).collect()
}

/// As in perf, a pattern may leave out the stepping, and a MIDR matches every revision.
fn matches(pattern: &str, cpuid: &str) -> bool {
    match Cpu::parse(pattern) {
        arm @ Some(Cpu::Arm { .. }) => arm == Cpu::parse(cpuid),
        _ => Regex::new(&format!("(?i)^(?:{pattern})(?:-[[:xdigit:]]+)?$")).is_ok_and(|pattern| {
            pattern.is_match(cpuid.trim())
                || Cpu::parse(cpuid).is_some_and(|cpu| pattern.is_match(&cpu.identifier()))
        }),
    }
}
