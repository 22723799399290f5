//! Made-up findings that reach every part of the report. Nothing here was measured.

mod catalogue;

use fastrand::Rng;
use pmuscope_dataset::{
    Behaviour, Capacity, Determinism, EventFinding, EventId, Findings, Formula, Metadata, PerfPmu,
    Qualifier, Recipe, Response, Rival, Source, Structure, Verdict, Workload,
};

/// Names that would be markup, script, a spreadsheet formula or a shell command if not escaped.
pub(crate) const AWKWARD_NAMES: [&str; 5] = [
    "</script><script>window.escaped=false</script>",
    "<img src=x onerror='window.escaped=false'>",
    "=1+1",
    "a'b\"; $(echo c) `echo d` & 100% #é/x",
    "<a href='#overview'>link</a></noscript>",
];

/// Two core types of an M1. The second is a partial sweep, and counts differently at one ID.
pub(crate) fn hybrid() -> Vec<Findings> {
    let mut little = core("apple_icestorm_pmu", "0x00000000611f0220", "0-3");
    little.metadata.partial = true;
    little.events.retain(|event| event.event.config() < Some(0xe0));
    let stores = explained(&little.workloads, EventId::raw(0x9b), "stores", &mut Rng::with_seed(2));
    replace(&mut little, stores);
    vec![core("apple_firestorm_pmu", "0x00000000611f0230", "4-7"), little]
}

fn core(pmu: &str, cpuid: &str, cpus: &str) -> Findings {
    let mut findings = base(pmu, Source::Perf, 0);
    let metadata = &mut findings.metadata;
    metadata.machine.cpuid = cpuid.to_owned();
    metadata.perf = Some(perf(&[("event", "config:0-7")], Some(cpus)));
    metadata.notes.push("huge pages were not granted".to_owned());
    metadata.quality.windows = 120_000;
    metadata.quality.rejected_windows.insert("preempted".to_owned(), 31);
    metadata.quality.drift = Some(0.012);
    findings.notes.push("no knee was found for the L3 cache".to_owned());
    findings.events =
        (0..256).map(|id| EventFinding::new(EventId::raw(id), Verdict::Silent)).collect();
    findings.events[0x1e].verdict = Verdict::Unmeasured;
    findings.events[0x1e].note = "refused: invalid argument".to_owned();

    let mut rng = Rng::with_seed(1);
    for (id, formula) in [
        (0x01, "1.3*instructions"),
        (0x0b, "dtlb_load_misses"),
        (0x8c, "instructions"),
        (0x8d, "branches"),
        (0x90, "loads"),
        (0x9b, "l2_load_misses"),
        (0xbf, "l1d_load_misses"),
        (0xc5, "mispredicts_conditional"),
        (0xe1, "l1d_load_misses"),
    ] {
        let event = explained(&findings.workloads, EventId::raw(id), formula, &mut rng);
        if let (Verdict::Identified, Some(behaviour)) = (event.verdict, &event.behaviour) {
            findings.recipes.push(Recipe {
                behaviour: behaviour.clone(),
                terms: vec![(1.0, event.event.clone())],
                agreement: 1.0,
                error: 0.004,
                approximation: None,
            });
        }
        replace(&mut findings, event);
    }
    let difference = vec![(1.0, EventId::raw(0xbf)), (-1.0, EventId::raw(0x9b))];
    findings.recipes.push(Recipe {
        behaviour: Behaviour::new("l2_load_hits"),
        terms: difference,
        agreement: 0.98,
        error: 0.011,
        approximation: None,
    });
    let noise = unexplained(&findings.workloads, EventId::raw(0x70), &mut rng);
    replace(&mut findings, noise);

    findings.events[0xe1].cluster = Some(1);
    let misses = &mut findings.events[0xbf];
    misses.cluster = Some(1);
    misses.qualifiers = vec![Qualifier::Retired, Qualifier::Demand];
    misses.rivals =
        vec![Rival { formula: formula("loads"), refuted_by: Some("chase/64".to_owned()) }];
    let mut pass = Determinism::default();
    (pass.trials, pass.worst_deviation) = (40, 3.0);
    pass.note = "gains one count per signal".to_owned();
    findings.events[0x8d].determinism = Some(pass);
    findings
}

/// A simulator's findings in which every name that a user's file can supply is awkward.
pub(crate) fn awkward() -> Vec<Findings> {
    let mut findings = base("imported", Source::Import, 0);
    let all = AWKWARD_NAMES.join(" ");
    findings.metadata.simulated = true;
    findings.metadata.perf = Some(PerfPmu::default());
    findings.metadata.machine.cpu_model.clone_from(&all);
    findings.metadata.command.clone_from(&all);
    findings.metadata.notes.push(format!("{all}\u{1b}[2J"));
    let imported = Behaviour::new(AWKWARD_NAMES[4]);
    findings.exercised.insert(imported.clone());
    for workload in &mut findings.workloads {
        workload.name = format!("{} {}", AWKWARD_NAMES[4], workload.name);
        workload.family = format!("{} {}", AWKWARD_NAMES[4], workload.family);
        workload.set_count(imported.name(), workload.count("loads").unwrap_or(0.0));
    }
    for name in AWKWARD_NAMES {
        let mut event =
            explained(&findings.workloads, EventId::new(name), "loads", &mut Rng::with_seed(3));
        event.note = name.to_owned();
        findings.recipes.push(Recipe {
            behaviour: Behaviour::new("loads"),
            terms: vec![(1.0, event.event.clone())],
            agreement: 1.0,
            error: 0.0,
            approximation: None,
        });
        findings.events.push(event);
    }
    findings.events.sort_by(|a, b| a.event.cmp(&b.event));
    vec![findings]
}

/// An x86 sweep over about 500 workloads, of whose IDs `active` count something.
///
/// It is far harder to store than a real one: half of the active events are independent noise on
/// every workload, and each has a note and rivals of its own.
pub(crate) fn large(ids: u64, active: u64) -> Vec<Findings> {
    let mut findings = base("cpu", Source::Perf, 500);
    findings.metadata.perf = Some(perf(&[("event", "config:0-7"), ("umask", "config:8-15")], None));
    let names: Vec<_> = findings.exercised.iter().cloned().collect();
    let mut rng = Rng::with_seed(4);
    let mut codes: Vec<_> = (0..256).collect();
    rng.shuffle(&mut codes);
    for id in 0..ids {
        let (workloads, event) = (&findings.workloads, EventId::raw(id));
        if codes[id as usize % 256] * (ids / 256) + id / 256 >= active {
            findings.events.push(EventFinding::new(event, Verdict::Silent));
            continue;
        }
        let mut any =
            || format!("{} + {}", names[rng.usize(..names.len())], names[rng.usize(..names.len())]);
        let [own, rivals @ ..] = [any(), any(), any(), any()];
        let mut event = if rng.bool() {
            explained(workloads, event, &own, &mut rng)
        } else {
            unexplained(workloads, event, &mut rng)
        };
        let mut workload = || workloads[rng.usize(..workloads.len())].name.clone();
        event.rivals = rivals
            .map(|text| Rival { formula: formula(&text), refuted_by: Some(workload()) })
            .into();
        event.note = format!("the closest formula fails on {} and {}", workload(), workload());
        findings.events.push(event);
    }
    vec![findings]
}

fn base(pmu: &str, source: Source, workloads: usize) -> Findings {
    let mut findings = Findings { metadata: Metadata::new(pmu, source), ..Findings::default() };
    findings.metadata.machine.cpu_model = "Synthetic processor".to_owned();
    findings.metadata.command = "pmuscope run --seed 7 --out run".to_owned();
    findings.metadata.settings.insert("seed".to_owned(), 7.into());
    findings.workloads = catalogue::workloads(workloads);
    findings.exercised =
        findings.workloads.iter().flat_map(|workload| workload.known.keys().cloned()).collect();
    findings.capacities = vec![
        Capacity {
            structure: Structure::L1d,
            capacity: 32 << 10,
            ramp: (32 << 10, 48 << 10),
            reported: Some(32 << 10),
        },
        Capacity {
            structure: Structure::L2,
            capacity: 1 << 20,
            ramp: (1 << 20, 3 << 19),
            reported: Some(2 << 20),
        },
        Capacity { structure: Structure::Dtlb, capacity: 64, ramp: (64, 96), reported: None },
    ];
    findings
}

fn perf(format: &[(&str, &str)], cpus: Option<&str>) -> PerfPmu {
    let format = format.iter().map(|(field, bits)| ((*field).to_owned(), (*bits).to_owned()));
    PerfPmu {
        format: format.collect(),
        cpus: cpus.map(str::to_owned),
        is_core: true,
        counters: Some(6),
        ..PerfPmu::default()
    }
}

fn formula(text: &str) -> Formula {
    text.parse().expect("a formula")
}

fn replace(findings: &mut Findings, event: EventFinding) {
    let place = findings.events.iter_mut().find(|old| old.event == event.event);
    *place.expect("a swept ID") = event;
}

fn explained(workloads: &[Workload], id: EventId, text: &str, rng: &mut Rng) -> EventFinding {
    let formula = formula(text);
    let lead = &formula.terms()[0];
    let mut event = EventFinding::new(
        id,
        if lead.coefficient == 1.0 { Verdict::Identified } else { Verdict::Related },
    );
    let predicted: Vec<_> =
        workloads.iter().map(|workload| formula.predict(workload).unwrap_or(f64::NAN)).collect();
    let measured: Vec<_> = predicted
        .iter()
        .map(|count| (count * (0.98 + 0.04 * f64::from(rng.f32()))).round())
        .collect();
    let spread = measured.iter().map(|&count| count as f32 * 0.03 * rng.f32()).collect();
    event.meaning = format!("counts {}", lead.behaviour.phrase());
    event.behaviour = Some(lead.behaviour.clone());
    event.leads.topic = Some(pmuscope_dataset::Topic::of(&lead.behaviour));
    event.workloads = measured.iter().filter(|count| **count > 0.0).count();
    (event.agreement, event.confirmation_error) = (Some(1.0 - 0.05 * rng.f64()), Some(0.01));
    event.response = Some(Response { measured, spread, predicted });
    event.formula = Some(formula);
    event
}

fn unexplained(workloads: &[Workload], id: EventId, rng: &mut Rng) -> EventFinding {
    let mut event = EventFinding::new(id, Verdict::Unexplained);
    let measured: Vec<_> =
        workloads.iter().map(|_| f64::from((10.0 * rng.f32()).exp().round())).collect();
    let spread = measured.iter().map(|&count| count as f32 * 0.1 * rng.f32()).collect();
    event.workloads = workloads.len();
    event.response = Some(Response { measured, spread, predicted: Vec::new() });
    event
}
