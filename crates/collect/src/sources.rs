//! The sources that a collection can use, and their workers.

use std::process::ExitCode;

use pmuscope_campaign::worker::serve_as;
use pmuscope_campaign::{
    Campaign, ChosenWorkloads, Effort, Error, Patience, Reporter, Source, WorkloadChoice,
};
use pmuscope_gem5::Gem5;
use pmuscope_perf::{PerfSource, Rig, Settings, Site, TrialWorker};
use pmuscope_plugin::{Inspected, PluginWorker, inspect};
use pmuscope_pmu::{Host, Kernel};
use pmuscope_valgrind::{SimulatedWorker, Valgrind};

use crate::choice::PmuChoice;
use crate::options::{Options, Preset, SourceKind};

/// Flags about the host's own PMUs, which gem5 would otherwise silently ignore.
const NOT_FOR_GEM5: [&str; 6] =
    ["pmu", "cpu", "read", "exhaustive", "determinism", "require-hardware"];

/// If this process was started as a worker, serves its parent and returns the status to exit with.
pub fn serve_if_worker() -> Option<ExitCode> {
    pmuscope_gem5::serve_if_guest();
    serve_as::<Rig>()
        .or_else(serve_as::<TrialWorker>)
        .or_else(serve_as::<SimulatedWorker>)
        .or_else(serve_as::<PluginWorker>)
}

/// Measures what `options` ask for into their `out` folder, carrying on from any earlier run there.
pub fn collect(options: &Options) -> Result<(), Error> {
    collect_with(options, None, None)
}

/// As [`collect`], but the perf source measures `site` and not this machine.
pub fn collect_at(site: &dyn Site, options: &Options) -> Result<(), Error> {
    collect_with(options, Some(site), None)
}

/// As those two, with a `reporter` that is called now and then between batches.
pub fn collect_with(
    options: &Options,
    site: Option<&dyn Site>,
    reporter: Option<Reporter>,
) -> Result<(), Error> {
    if options.out.is_none() && !options.dry_run {
        return Err(Error::Usage(
            "--out DIR is needed, on the command line or in --config".to_owned(),
        ));
    }
    let mut campaign = Campaign {
        out: options.out.clone(),
        dry_run: options.dry_run,
        is_quiet: options.is_quiet,
        deadline: options.effort().deadline(),
        settings: options.shared_settings(),
        command: options.recorded_command(),
        why_no_core_pmu: None,
        remarks: Vec::new(),
        reporter,
    };
    if options.source == Some(SourceKind::Gem5) {
        return campaign.run(vec![Box::new(gem5(options)?)]);
    }
    let kernel = site.map_or(&Host as &dyn Kernel, Site::kernel);
    let choice = PmuChoice::new(kernel, options)?;
    campaign.remarks.clone_from(&choice.remarks);
    campaign.why_no_core_pmu.clone_from(&choice.why_no_core_pmu);
    let chosen = choice.with_events(kernel, &options.event_specs(), options.cpu)?;
    let workloads = choose_workloads(options, &mut campaign)?;
    let mut sources: Vec<Box<dyn Source>> = Vec::new();
    for (pmu, events) in chosen {
        if let Some(pmu) = pmu {
            let settings = Settings { workloads: workloads.clone(), ..options.for_perf() };
            sources.push(Box::new(PerfSource::new(site, pmu, events, settings)?));
            continue;
        }
        let workloads = ChosenWorkloads::new(&workloads, options.valgrind.target())?;
        sources.push(Box::new(Valgrind::open(workloads, events, options.effort())?));
        let remark = "valgrind: no determinism pass, which is for the kernel's PMUs";
        campaign.remarks.extend(options.determinism.then(|| remark.to_owned()));
    }
    campaign.run(sources)
}

/// The checksums of the user's files join the settings, so that no run carries on with other code.
fn choose_workloads(options: &Options, campaign: &mut Campaign) -> Result<WorkloadChoice, Error> {
    // The time limit is the sweep's, and says nothing of what is a hang.
    let patience = Patience::of(Effort { time_limit: None, ..options.effort() });
    let Inspected { workloads, remarks } =
        inspect(&options.workload_files, patience, options.dry_run)?;
    campaign.remarks.extend(remarks);
    for workload in &workloads {
        let setting = format!("file of workload {}", workload.name());
        campaign.settings.insert(setting, format!("CRC {}", workload.checksum).into());
    }
    Ok(WorkloadChoice { user_workloads: workloads, ..options.workload_choice() })
}

fn gem5(options: &Options) -> Result<Gem5, Error> {
    if !options.workload_files.is_empty() {
        return Err(Error::Usage(
            "--workload does not apply to --source gem5, whose guest is a static program and \
             cannot load shared objects"
                .to_owned(),
        ));
    }
    if let Some(flag) = NOT_FOR_GEM5.into_iter().find(|flag| options.given.has(flag)) {
        return Err(Error::Usage(format!("--{flag} does not apply to --source gem5")));
    }
    if options.given.has("preset") && options.preset != Preset::Simulator {
        return Err(Error::Usage(
            "--source gem5 runs only the simulator preset; leave --preset out".to_owned(),
        ));
    }
    Gem5::open(options.gem5.machine(), options.for_gem5())
}
