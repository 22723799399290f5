//! The quick sweep against `--exhaustive`, on x86 model cores whose every mask is live.
//!
//! To stay quick they sweep one event code. `PMUSCOPE_TEST_CORE=zen3` sweeps all codes of that core.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pmuscope_dataset::{EventId, Question, RunFolder, Status};
use pmuscope_testbed::Core;
use pmuscope_workloads::Catalogue;

use crate::binary::{pmuscope, records, stdout};
use crate::{Table, sweep};

const MASK: u64 = 0xff00;

fn sweep_codes(
    core: &Core,
    codes: &BTreeSet<u64>,
    planted: Vec<(u64, String)>,
    flags: &[&str],
    out: &Path,
) {
    let (mut excluded, mut next) = (Vec::new(), 0);
    let mut kept =
        Vec::from_iter(codes.iter().flat_map(|code| (0..=0xff).map(move |mask| code | mask << 8)));
    kept.sort_unstable();
    for config in kept.into_iter().chain([u64::MAX]) {
        excluded.extend((next < config).then(|| format!("{next}-{}", config - 1)));
        next = config.saturating_add(1);
    }
    let flags = flags
        .iter()
        .map(|flag| flag.to_string())
        .chain([format!("--exclude={}", excluded.join(","))]);
    sweep::sweep_with(core, core.boot(1).with_every_mask(planted), flags.collect(), out).unwrap();
}

/// The behaviour that answers each question, and how surely.
fn answers(behaviours: &Table) -> Vec<Option<(String, String)>> {
    let answer = |question: Question| {
        let rows =
            Vec::from_iter(question.behaviours().filter_map(|name| behaviours.get(name.name())));
        let row = rows.into_iter().find(|row| !row["recipe"].is_empty())?;
        Some((row["behaviour"].clone(), row["status"].clone()))
    };
    Question::SEVEN.into_iter().map(answer).collect()
}

#[expect(clippy::print_stdout, reason = "the figures of the manual")]
fn compare(name: &str, only_code: Option<u64>) {
    let core = Core::named(name).unwrap();
    let mut codes =
        BTreeSet::from_iter(core.events.iter().map(|event| event.config & 0xf_0000_00ff));
    codes.retain(|&code| only_code.is_none_or(|only| code == only));
    let folder = tempfile::tempdir().unwrap();
    let [quick, exhaustive] =
        [("quick", &[][..]), ("exhaustive", &["--exhaustive"])].map(|(run, flags)| {
            let out = folder.path().join(run);
            sweep_codes(&core, &codes, Vec::new(), flags, &out);
            stdout(pmuscope().arg("analyze").arg(&out));
            [("events", "event"), ("behaviours", "behaviour")]
                .map(|(file, key)| records(&out.join(format!("report/{file}.csv")), key))
        });

    assert!(answers(&quick[1]).iter().any(Option::is_some));
    assert_eq!(answers(&quick[1]), answers(&exhaustive[1]));
    let live = Vec::from_iter(exhaustive[0].iter().filter(|(_, row)| row["verdict"] != "silent"));
    let mut differing: BTreeMap<_, usize> = BTreeMap::new();
    for (event, row) in &exhaustive[0] {
        let verdicts = (&quick[0][event]["verdict"], &row["verdict"]);
        if verdicts.0 != verdicts.1 {
            *differing
                .entry((EventId::new(event).config().unwrap() & !MASK, verdicts))
                .or_default() += 1;
        }
    }
    let inferred = quick[0].values().filter(|row| row["note"].contains("inferred")).count();
    let wrong: usize = differing.values().sum();
    println!(
        "{name}: {} live masks, {inferred} inferred, {wrong} with another verdict: {differing:x?}",
        live.len()
    );
    assert!(10 * inferred > 8 * live.len());
    assert!(100 * wrong <= live.len());
}

#[test]
fn the_quick_sweep_gets_the_verdicts_of_an_exhaustive_one() {
    match std::env::var("PMUSCOPE_TEST_CORE") {
        Ok(name) => compare(&name, None),
        Err(_) => compare("golden-cove", Some(0x12)),
    }
}

#[test]
fn a_mask_that_differs_from_its_basis_in_any_one_family_is_profiled() {
    let core = Core::named("golden-cove").unwrap();
    let catalogue = Catalogue::new(&core.target()).unwrap();
    let families = BTreeSet::from_iter(
        catalogue.entries().iter().map(|entry| entry.workload().family.clone()),
    );
    // Each of these masks covers the taken branches, which every workload's loop has.
    let masks = (1..0xff)
        .filter(|mask: &u64| mask & 0x01 != 0 && mask.count_ones() > 1)
        .map(|mask| 0xc4 | mask << 8);
    let planted =
        Vec::from_iter(masks.filter(|&config| core.event(config).is_none()).zip(families.clone()));
    assert_eq!(planted.len(), families.len());

    let folder = tempfile::tempdir().unwrap();
    sweep_codes(&core, &[0xc4].into(), planted.clone(), &[], folder.path());
    let statuses = RunFolder::open(folder.path()).unwrap().dataset("cpu").unwrap().statuses;
    let missed = planted
        .iter()
        .filter(|(config, _)| statuses[&EventId::raw(*config)].status != Status::Measured);
    assert_eq!(Vec::from_iter(missed), [&planted[0]; 0]);
    assert!(statuses.values().filter(|known| known.status == Status::Inferred).count() > 50);
}
