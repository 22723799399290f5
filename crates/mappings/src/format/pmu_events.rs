//! Linux's `tools/perf/pmu-events`, and Intel's perfmon files, from which it takes its fields.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pmuscope_dataset::{Encoding, EventId};
use pmuscope_pmu::syntax::Layout;
use pmuscope_text::InputError;
use serde_json::Value;

use super::json::{self, Object, number, numbers, text};
use crate::cpu::{Architecture, HYBRID_PMUS};
use crate::{Entry, Expectation, built_in};

/// The JSON fields that are part of a config, each with perf's name for it.
pub(crate) const FIELDS: [(&str, &str); 7] = [
    ("EventCode", "event"),
    ("UMask", "umask"),
    ("CounterMask", "cmask"),
    ("EdgeDetect", "edge"),
    ("Invert", "inv"),
    ("AnyThread", "any"),
    ("Equal", "eq"),
];

/// How an exported description introduces its formula, so that an export can be compared with.
pub(crate) const COUNTS: &str = "Measured to count ";
pub(crate) const FOLLOWS: &str = "Measured to follow ";

/// Intel's fixed counters have no code of their own. perf opens these in their place.
const FIXED: [(&str, u64); 5] = [
    ("INST_RETIRED.ANY", 0xc0),
    ("CPU_CLK_UNHALTED.THREAD", 0x3c),
    ("CPU_CLK_UNHALTED.CORE", 0x3c),
    ("CPU_CLK_UNHALTED.THREAD_ANY", 0x20_003c),
    ("CPU_CLK_UNHALTED.REF", 0x300),
];

/// Code 0x1c7 is config 0x1c7 on Arm but 0x1000000c7 on AMD. The run's CPU tells which, and
/// without one the code's company.
pub(super) fn is_x86<'a>(
    architecture: Option<Architecture>,
    path: &Path,
    mut items: impl Iterator<Item = &'a Value>,
) -> bool {
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    // No Arm event has a unit mask, so a table with one is x86's whatever the run.
    items.any(|item| item.get("UMask").is_some())
        || architecture
            .map_or(folder.to_string_lossy().starts_with("amd"), |known| known == Architecture::X86)
}

/// `None` for a metric, a description of counters, or an event of another unit than the core.
pub(super) fn entry(
    object: &Object,
    is_x86: bool,
    standard: &mut Standard,
) -> Result<Option<Entry>, String> {
    if ["MetricName", "MetricExpr"].iter().any(|key| object.contains_key(*key)) {
        return Ok(None);
    }
    match text(object, "ArchStdEvent")? {
        Some(name) => {
            let mut merged = standard.find(name)?;
            merged.extend(object.clone());
            resolved_entry(&merged, is_x86)
        }
        None => resolved_entry(object, is_x86),
    }
}

fn resolved_entry(object: &Object, is_x86: bool) -> Result<Option<Entry>, String> {
    let pmu = text(object, "Unit")?.filter(|unit| !["cpu", "default_core"].contains(unit));
    if object.contains_key("MetricName") || pmu.is_some_and(|unit| !is_swept(unit)) {
        return Ok(None);
    }
    let Some(name) = text(object, "EventName")? else {
        let has_code = object.contains_key("EventCode");
        return if has_code { Err("it has no EventName".to_owned()) } else { Ok(None) };
    };
    let config1 = number(object, "MSRValue")?.unwrap_or(0);
    let whole = |config| EventId::from(Encoding { config, config1 });
    let mut ids = configs(object, name, is_x86)?.into_iter().map(whole);
    let event = ids.next().ok_or("it has no EventCode")?;
    Ok(Some(Entry {
        alternatives: ids.collect(),
        pmu: pmu.map(str::to_owned),
        expected: text(object, "PublicDescription")?.and_then(stated_expectation),
        ..Entry::new(name, event)
    }))
}

fn is_swept(unit: &str) -> bool {
    HYBRID_PMUS.contains(&unit)
        || unit == "software"
        || ["apple_", "armv8_", "armv9_"].iter().any(|prefix| unit.starts_with(prefix))
}

fn configs(object: &Object, name: &str, is_x86: bool) -> Result<Vec<u64>, String> {
    let (codes, masks) = (numbers(object, "EventCode")?, numbers(object, "UMask")?);
    let mut flags = Vec::new();
    for (key, field) in &FIELDS[2..] {
        flags.extend(number(object, key)?.filter(|value| *value != 0).map(|value| (*field, value)));
    }
    for (key, field) in [("UMaskExt", "umask"), ("ExtSel", "event")] {
        let high = number(object, key)?.filter(|high| *high != 0);
        flags.extend(high.map(|high| (field, high.saturating_mul(0x100))));
    }
    if let Some(config) = number(object, "ConfigCode")? {
        flags.extend(masks.first().map(|mask| ("umask", *mask)));
        return Ok(vec![config | Layout::x86().encode(flags)?.config]);
    }
    // Linux leaves the code out only where it is 0, as for a fixed counter.
    if codes.is_empty() && (object.contains_key("EventCode") || object.contains_key("MSRValue")) {
        return Ok(codes);
    }
    let is_fixed = codes.iter().all(|code| *code == 0);
    let fixed = FIXED.iter().find(|(known, _)| is_fixed && known.eq_ignore_ascii_case(name));
    let mut configs: Vec<u64> = fixed.map(|(_, config)| *config).into_iter().collect();
    if !is_x86 && masks.is_empty() && fixed.is_none() && flags.is_empty() {
        return Ok(codes);
    }
    let pick = |list: &[u64], index: usize| list.get(index).or(list.first()).copied().unwrap_or(0);
    for index in 0..codes.len().max(masks.len()) {
        let mut terms = vec![("event", pick(&codes, index)), ("umask", pick(&masks, index))];
        terms.extend(&flags);
        configs.push(Layout::x86().encode(terms)?.config);
    }
    configs.retain(|config| fixed.is_none() || *config != 0);
    Ok(configs)
}

fn stated_expectation(description: &str) -> Option<Expectation> {
    let (rest, count_for_count) = match description.strip_prefix(COUNTS) {
        Some(rest) => (rest, true),
        None => (description.strip_prefix(FOLLOWS)?, false),
    };
    let formula = rest.split_once(';')?.0.parse().ok()?;
    Some(Expectation { count_for_count, ..Expectation::new(formula) })
}

/// The architecture's own events, which Arm cores refer to by `ArchStdEvent`.
pub(super) struct Standard {
    folder: PathBuf,
    by_name: Option<HashMap<String, Object>>,
}

impl Standard {
    /// They are in the architecture's folder, up to three levels above a core's.
    pub(super) fn above(folder: &Path) -> Self {
        Self { folder: Path::new(".").join(folder), by_name: None }
    }

    fn find(&mut self, name: &str) -> Result<Object, String> {
        if self.by_name.is_none() {
            self.by_name = Some(self.load().map_err(|error| error.to_string())?);
        }
        let found = self.by_name.as_ref().and_then(|all| all.get(&name.to_lowercase()));
        found.cloned().or_else(|| architectural(name)).ok_or_else(|| {
            "no JSON file in the folders above defines this ArchStdEvent; \
             read the core's folder where it lies in Linux's tree"
                .to_owned()
        })
    }

    fn load(&self) -> Result<HashMap<String, Object>, InputError> {
        let folder = self.folder.canonicalize().map_err(InputError::read(&self.folder))?;
        let is_root = |folder: &&Path| {
            ["mapfile.csv", "common-and-microarch.json", "recommended.json"]
                .iter()
                .any(|name| folder.join(name).is_file())
        };
        let mut by_name = HashMap::new();
        for root in folder.ancestors().take(4).filter(is_root) {
            for file in json::files_in(root)? {
                let json = json::load(&file)?;
                for item in json::items(&json) {
                    let name = item["EventName"].as_str().or(item["MetricName"].as_str());
                    if let (Some(name), Some(object)) = (name, item.as_object()) {
                        by_name.entry(name.to_lowercase()).or_insert_with(|| object.clone());
                    }
                }
            }
        }
        Ok(by_name)
    }
}

/// Serves a core's folder that was copied out of Linux's tree.
fn architectural(name: &str) -> Option<Object> {
    let entry =
        built_in::entries("arm-pmuv3").find(|entry| entry.name.eq_ignore_ascii_case(name))?;
    let fields = [("EventName", entry.name.clone()), ("EventCode", entry.event.to_string())];
    Some(fields.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect())
}
