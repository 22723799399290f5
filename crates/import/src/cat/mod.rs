//! The data-cache benchmark of PAPI's Counter Analysis Toolkit (CAT).

mod chase;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pmuscope_dataset::{EventId, Metadata};
use pmuscope_text::InputError;

use crate::counts::Counts;
use crate::recording::Recording;
use crate::{Error, Import, Options, limits};
use chase::{ACCESSES, Access, Chase};
use file::CatFile;

const DEFAULT_NAME: &str = "cat";

/// What a file's name says: `EVENT.data.reads`, `EVENT.data.writes.stat` and so on.
struct Name {
    event: EventId,
    access: Access,
    is_summary: bool,
}

/// Reads CAT's `.data.reads` and `.data.writes` files, or their `.stat` summaries.
pub fn read_cat(files: &[PathBuf], options: &Options) -> Result<Import, Error> {
    let mut warnings = Vec::new();
    let mut read = Vec::new();
    for (path, name) in choose_files(files, &mut warnings)? {
        read.push((path, CatFile::read(path, name.is_summary)?, name));
    }
    let mut metadata = options.metadata(options.pmu_or(DEFAULT_NAME));
    if options.caches.0.is_empty() {
        adopt_stated_caches(&read, &mut metadata, &mut warnings)?;
    }

    let chases_of = |file: &CatFile, access| -> Vec<Chase> {
        let sizes =
            file.blocks.iter().flat_map(|block| block.rows.iter().map(move |row| (block, row)));
        sizes
            .map(|(block, row)| Chase { access, pattern: block.pattern, bytes: row.bytes })
            .collect()
    };
    let mut chases: Vec<_> =
        read.iter().flat_map(|(_, file, name)| chases_of(file, name.access)).collect();
    chases.sort_unstable();
    chases.dedup();
    let mut events: Vec<_> = read.iter().map(|(_, _, name)| name.event.clone()).collect();
    events.dedup();

    let mut counts = Counts::default();
    let mut column = 0;
    for (index, (path, file, name)) in read.iter().enumerate() {
        let refuse = |cause| InputError::file(path, cause);
        if index == 0 || read[index - 1].2.event != name.event {
            column = counts.add_column().map_err(refuse)?;
        }
        let mut repeats = vec![0; chases.len()];
        let sizes = file.blocks.iter().flat_map(|block| &block.rows);
        for (chase, size) in chases_of(file, name.access).iter().zip(sizes) {
            let workload = chases.partition_point(|other| other < chase);
            for rate in &size.rates {
                let row = counts.row((workload, repeats[workload])).map_err(refuse)?;
                counts.set(column, row, (rate * ACCESSES).round()).map_err(refuse)?;
                repeats[workload] += 1;
            }
        }
    }

    // CAT's strides are one line and two lines.
    let shortest_stride = chases.iter().map(|chase| chase.pattern.stride).min();
    let line_size = options.line_size.or(shortest_stride).ok_or(Error::NoCounts)?;
    metadata.machine.line_size = Some(line_size);
    metadata.notes.extend(chase::notes(&chases));
    let workloads = chases.iter().map(|chase| chase.workload(line_size)).collect();
    let recording = Recording { metadata, workloads, events, counts, statuses: BTreeMap::new() };
    Ok(Import { recordings: vec![recording], warnings })
}

/// One file for each event and access, sorted by event. A wildcard also brings in the latencies,
/// and summaries beside their raw files.
fn choose_files<'a>(
    files: &'a [PathBuf],
    warnings: &mut Vec<String>,
) -> Result<Vec<(&'a Path, Name)>, InputError> {
    let mut named = files
        .iter()
        .map(|path| Ok((path.as_path(), parse_name(path)?)))
        .collect::<Result<Vec<_>, InputError>>()?;
    named.sort_by_key(|(_, name)| (name.event.clone(), name.access, name.is_summary));
    let mut chosen: Vec<(&Path, Name)> = Vec::new();
    for (path, name) in named {
        let event = name.event.to_string();
        let twin = chosen.last().filter(|(_, last)| last.event == name.event);
        match twin.filter(|(_, last)| last.access == name.access) {
            _ if event.starts_with("cat") && event.ends_with("latencies") => {
                warnings.push(format!("skipped {}: it holds times, not counts", path.display()));
            }
            Some((other, last)) if last.is_summary == name.is_summary => {
                let cause = format!("{} holds the same event; give only one", other.display());
                return Err(InputError::file(path, cause));
            }
            Some((raw, _)) => {
                warnings.push(format!(
                    "skipped {}: it summarises {}",
                    path.display(),
                    raw.display()
                ));
            }
            None => chosen.push((path, name)),
        }
    }
    Ok(chosen)
}

fn parse_name(path: &Path) -> Result<Name, InputError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let lower_case = name.to_ascii_lowercase();
    let parsed = lower_case.rfind(".data.").filter(|&at| at > 0).and_then(|at| {
        let mut endings = lower_case[at..].split('.').skip(2);
        let access = match endings.next()? {
            "reads" => Access::Read,
            "writes" => Access::Update,
            _ => return None,
        };
        let is_summary = endings.any(|ending| ending == "stat");
        Some(Name { event: EventId::new(&name[..at]), access, is_summary })
    });
    limits::check_name(&name).map_err(|cause| InputError::file(path, cause))?;
    parsed.ok_or_else(|| {
        let cause = "its name must give the event, as in EVENT.data.reads or \
            EVENT.data.writes.stat; only CAT's data-cache files can be imported";
        InputError::file(path, cause)
    })
}

fn adopt_stated_caches(
    read: &[(&Path, CatFile, Name)],
    metadata: &mut Metadata,
    warnings: &mut Vec<String>,
) -> Result<(), InputError> {
    let mut stating = read.iter().filter(|(_, file, _)| !file.caches.is_empty());
    let Some((first_path, first, _)) = stating.next() else {
        warnings.push(
            "the files state no cache sizes, so no cache level can be named; pass them as in \
            --caches 48K,1280K,36M"
                .to_owned(),
        );
        return Ok(());
    };
    if let Some((path, ..)) = stating.find(|(_, file, _)| file.caches != first.caches) {
        let cause = format!(
            "its cache sizes differ from those of {}; import each machine's files apart",
            first_path.display()
        );
        return Err(InputError::file(path, cause));
    }
    metadata.reported.extend(&first.caches);
    Ok(())
}
