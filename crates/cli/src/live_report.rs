//! A collection whose report follows it: early, now and then, and at its end, however that comes.

use std::path::Path;
use std::rc::Rc;

use pmuscope_collect::{Error, Options, Progress, Site, collect_with};
use pmuscope_dataset::RunFolder;

use crate::console::{print, remark, shell_word};
use crate::{findings, report_folder};

/// Without a `site` it measures this machine.
pub(crate) fn collect_and_report(
    options: &Options,
    out: &Path,
    site: Option<&dyn Site>,
) -> anyhow::Result<()> {
    let folder = out.to_owned();
    let reporter = move |progress: &Progress| match answers_so_far(&folder) {
        Ok(answers) => progress.note(answers),
        // The counts are safe, and the report at the end will say what is wrong.
        Err(error) => progress.warn(format_args!("no report so far: {error:#}")),
    };
    match collect_with(options, site, Some(Rc::new(reporter))) {
        Ok(()) if options.dry_run => Ok(()),
        Ok(()) => report_on(&RunFolder::open(out)?),
        Err(stop @ Error::Stopped(_)) => {
            // After a hangup the summary may have nowhere to go, but the files are written first.
            if let Ok(folder) = RunFolder::open(out)
                && let Err(error) = report_on(&folder)
            {
                remark(format_args!("warning: {error:#}"));
            }
            Err(stop.into())
        }
        Err(error) => Err(error.into()),
    }
}

fn answers_so_far(out: &Path) -> anyhow::Result<String> {
    let folder = RunFolder::open(out)?;
    let findings = findings::analyze_quietly(&folder.datasets()?)?;
    let answers = report_folder::write(&folder, &findings)?.answers_so_far();
    Ok(format!("{answers}Report so far: {}", folder.report_path().join("index.html").display()))
}

/// Analyses a folder, writes its report, and prints the closing summary.
pub(crate) fn report_on(folder: &RunFolder) -> anyhow::Result<()> {
    let findings = findings::analyze_quietly(&folder.datasets()?)?;
    let report = report_folder::write(folder, &findings)?;
    print(&format!(
        "{}\nReport: {}, with CSV files beside it\nNext:   pmuscope explain {} EVENT|BEHAVIOUR\n",
        report.summary(),
        folder.report_path().join("index.html").display(),
        shell_word(&folder.path().to_string_lossy()),
    ))
}
