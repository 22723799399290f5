use std::process::Command;

use pmuscope_dataset::{Behaviour, EventId, Findings, Metadata, PerfPmu, Source};
use pmuscope_mappings::{Measurement, perf_event};

use crate::fixture::{AMD, INTEL, add_recipe, make_core, run};

/// A PMU's name, its fields, a config, and the string for it.
type Case = (&'static str, &'static [(&'static str, &'static str)], u64, &'static str);

const STRINGS: &[Case] = &[
    ("cpu", AMD, 0x1_0000_02c7, "cpu/event=0x1c7,umask=0x02/u"),
    ("cpu", INTEL, 0x0184_010e, "cpu/event=0x0e,umask=0x01,edge=1,inv=1,cmask=1/u"),
    ("cpu", INTEL, 0x10_00c0, "cpu/config=0x1000c0/u"),
    ("armv8_pmuv3_0", &[("event", "config:0-15")], 0x4005, "armv8_pmuv3_0/event=0x4005/u"),
    ("apple_firestorm_pmu", &[("event", "config:0-7")], 0xbf, "apple_firestorm_pmu/event=0xbf/uH"),
    ("software", &[], 2, "software/config=0x02/u"),
];

#[test]
fn a_string_uses_the_pmus_fields_and_the_runs_privilege() {
    for (pmu, format, config, expected) in STRINGS {
        let mut findings = run(&[]);
        make_core(&mut findings, "", format);
        findings.metadata.pmu = (*pmu).to_owned();
        assert_eq!(
            perf_event(&findings.metadata, &EventId::raw(*config)).as_deref(),
            Some(*expected)
        );
    }
    let simulator = Metadata::new("valgrind", Source::Valgrind);
    assert_eq!(perf_event(&simulator, &EventId::new("cache.Ir")), None);
}

#[test]
fn a_second_register_goes_by_its_own_field_if_the_pmu_has_it() {
    let mut findings = run(&[]);
    make_core(
        &mut findings,
        "GenuineIntel-6-5E-3",
        &[INTEL, &[("ldlat", "config1:0-15")]].concat(),
    );
    for (id, expected) in [
        ("0x1b7_0x10001", "cpu/event=0xb7,umask=0x01,offcore_rsp=0x10001/u"),
        ("0x1cd_0x80", "cpu/event=0xcd,umask=0x01,ldlat=128/u"),
        ("0x1c6_0x12", "cpu/event=0xc6,umask=0x01,config1=0x12/u"),
    ] {
        assert_eq!(perf_event(&findings.metadata, &EventId::new(id)).unwrap(), expected);
    }
    let offcore = ["0x1b7_0x1", "0x1b7_0x2", "0x1b7_0x4"].map(|id| (1.0, id));
    add_recipe(&mut findings, "l2_load_hits", &offcore);
    assert_eq!(best(&findings).fits_one_group, Some(false), "there are two offcore registers");
}

#[test]
fn an_imported_name_reaches_perf_as_one_word_whatever_it_holds() {
    let mut metadata = Metadata::new("cpu", Source::Import);
    metadata.perf = Some(PerfPmu::default());
    for name in
        ["a b", "$(echo x)", "`echo x`", "a;echo x", "it's", "{a,b}", "*", "~", "a\\'b", "!!", "#é"]
    {
        let word = perf_event(&metadata, &EventId::new(name)).unwrap();
        let shell =
            Command::new("sh").args(["-c", &format!("printf '<%s>' {word}")]).output().unwrap();
        assert_eq!(String::from_utf8(shell.stdout).unwrap(), format!("<{name}>"));
    }
    assert_eq!(perf_event(&metadata, &EventId::new("a\necho x")), None);
}

fn best(findings: &Findings) -> Measurement {
    Measurement::best(findings, &Behaviour::new("l2_load_hits")).unwrap()
}

#[test]
fn the_line_to_paste_names_the_pmu_and_pins_to_its_cores() {
    let mut findings = run(&[]);
    make_core(&mut findings, "", INTEL);
    findings.metadata.pmu = "cpu_atom".to_owned();
    findings.metadata.perf.as_mut().unwrap().cpus = Some("16-23".to_owned());
    add_recipe(&mut findings, "l2_load_hits", &[(1.0, "0x2e"), (-0.5, "0x2f")]);
    let found = best(&findings);
    assert_eq!(
        found.command.unwrap(),
        "taskset -c 16-23 perf stat -e '{cpu_atom/event=0x2e/u,cpu_atom/event=0x2f/u}' -- ./your-program"
    );
    assert_eq!(
        found.arithmetic,
        "l2_load_hits = cpu_atom/event=0x2e/u - 0.5 * cpu_atom/event=0x2f/u"
    );
    assert!(Measurement::best(&findings, &Behaviour::new("loads")).is_none());
}

#[test]
fn a_recipe_that_fits_the_counters_is_preferred_and_one_that_does_not_says_so() {
    let mut findings = run(&[]);
    make_core(&mut findings, "", INTEL);
    findings.metadata.perf.as_mut().unwrap().counters = Some(2);
    add_recipe(&mut findings, "l2_load_hits", &[(1.0, "0x01"), (1.0, "0x02"), (1.0, "0x03")]);
    let crowded = best(&findings);
    assert_eq!(crowded.fits_one_group, Some(false));
    assert!(crowded.note.contains("do not fit one group"));
    assert!(!crowded.command.unwrap().contains('{'));

    add_recipe(&mut findings, "l2_load_hits", &[(1.0, "0x04"), (-1.0, "0x05")]);
    assert_eq!(
        (best(&findings).recipe.to_string(), best(&findings).fits_one_group),
        ("0x04 - 0x05".into(), None)
    );
}

#[test]
fn apples_counter_affinities_decide_the_recipe_and_the_order_of_its_group() {
    let mut findings = run(&[]);
    make_core(&mut findings, "", &[("event", "config:0-7")]);
    findings.metadata.pmu = "apple_firestorm_pmu".to_owned();
    // Both of the first pair need counter 7.
    add_recipe(&mut findings, "l2_load_hits", &[(1.0, "0x9b"), (-1.0, "0x96")]);
    assert_eq!(best(&findings).fits_one_group, Some(false));

    add_recipe(&mut findings, "l2_load_hits", &[(1.0, "0xa3"), (-1.0, "0x96")]);
    assert_eq!(best(&findings).fits_one_group, Some(true));
    let command = best(&findings).command.unwrap();
    assert!(
        command.contains("'{apple_firestorm_pmu/event=0x96/uH,apple_firestorm_pmu/event=0xa3/uH}'"),
        "{command}"
    );
}

#[test]
fn a_group_is_said_to_fit_only_where_the_rules_of_the_counters_are_known() {
    for (pmu, counters, events, fits) in [
        // Golden Cove has eight counters, but only four of them take code 0xd1.
        ("cpu_core", 8, 5, None),
        ("cpu_core", 8, 1, Some(true)),
        ("armv8_pmuv3_0", 7, 6, Some(true)),
        ("armv8_pmuv3_0", 7, 7, None),
        ("armv8_pmuv3_0", 7, 8, Some(false)),
    ] {
        let mut findings = run(&[]);
        make_core(&mut findings, "", INTEL);
        findings.metadata.pmu = pmu.to_owned();
        findings.metadata.perf.as_mut().unwrap().counters = Some(counters);
        let ids: Vec<_> = (0..events).map(|bit| format!("{:#x}d1", 1 << bit)).collect();
        let terms: Vec<_> = ids.iter().map(|id| (1.0, id.as_str())).collect();
        add_recipe(&mut findings, "l2_load_hits", &terms);
        let found = best(&findings);
        assert_eq!(found.fits_one_group, fits, "{pmu}, {events} events");
        assert_eq!(found.note.contains("remove the braces"), fits.is_none());
    }
}

#[test]
fn a_config_that_perf_counted_in_user_mode_keeps_its_modifier() {
    for (pmu, includes_kernel, expected) in [
        ("cpu", false, "r3c:u"),
        ("cpu", true, "r3c"),
        ("cpu_atom", false, "cpu_atom/config=0x3c/u"),
        ("armv8_cortex_a72", true, "armv8_cortex_a72/config=0x3c/"),
        ("apple_firestorm_pmu", false, "apple_firestorm_pmu/config=0x3c/uH"),
    ] {
        let mut metadata = Metadata::new(pmu, Source::Import);
        (metadata.perf, metadata.includes_kernel) = (Some(PerfPmu::default()), includes_kernel);
        assert_eq!(perf_event(&metadata, &EventId::raw(0x3c)).as_deref(), Some(expected));
    }
}

#[test]
fn an_import_that_is_named_after_an_m1_core_has_apples_affinities() {
    let mut findings = run(&[]);
    findings.metadata = Metadata::new("firestorm", Source::Import);
    // Both need counter 7.
    add_recipe(&mut findings, "l2_load_hits", &[(1.0, "0x9b"), (-1.0, "0x96")]);
    assert_eq!(best(&findings).fits_one_group, Some(false));
}
