//! A folder of results, such as a report or an export, which the user may also write in.
//!
//! A hidden list has the checksum of each file that pmuscope put there. A file that does not match
//! it is the user's, and is never replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::CrcWriter;
use serde::{Deserialize, Serialize};

use super::aside::{is_taken, set_aside, unused_path};
use super::atomic::Draft;
use super::layout::remove_file;
use super::lock::wait_for_turn;
use super::stored::{METADATA_BYTES, checksum, checksum_of_file, digits, holds, read_stored};
use super::write_atomically;
use crate::Error;

const LIST: &str = ".pmuscope-files";

/// One file of a set of results.
#[derive(Clone, Debug)]
pub struct OutputFile {
    name: String,
    contents: Option<Vec<u8>>,
}

impl OutputFile {
    /// A file to write.
    pub fn new(name: &str, contents: impl Into<Vec<u8>>) -> Self {
        Self::optional(name, Some(contents))
    }

    /// A file that only some results have. Without contents, pmuscope's earlier one is out of date.
    pub fn optional(name: &str, contents: Option<impl Into<Vec<u8>>>) -> Self {
        Self { name: name.to_owned(), contents: contents.map(Into::into) }
    }
}

/// Where one experiment's results go.
#[derive(Clone, Debug)]
pub struct OutputFolder {
    path: PathBuf,
    experiment: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct List {
    experiment: String,
    /// While files are being replaced, a name has the checksums of both versions.
    files: BTreeMap<String, BTreeSet<String>>,
}

impl OutputFolder {
    /// `experiment` is a digest that tells these results from others that may be in the folder. It
    /// is empty where no others can be, or where the results are not worth guarding. Results of
    /// several experiments have their digests with spaces between, and may replace those of fewer.
    pub fn new(path: &Path, experiment: &str) -> Self {
        Self { path: path.to_owned(), experiment: experiment.to_owned() }
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if one of these files is there, and is not this experiment's as pmuscope wrote it.
    pub fn check_names<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
        let list = self.list();
        for path in names.into_iter().map(|name| self.path.join(name)) {
            if is_taken(&path) && !list.has(&path) {
                return Err(Error::NotOurs(path));
            }
            if is_taken(&path) && !self.may_replace(&list) {
                return Err(Error::OtherResults(self.path.clone()));
            }
        }
        Ok(())
    }

    /// Fails as [`Self::write`] would, but writes nothing.
    pub fn check(&self, files: &[OutputFile]) -> Result<(), Error> {
        let list = self.list();
        let changes = |file: &&OutputFile| match &file.contents {
            Some(contents) => !holds(&self.path.join(&file.name), contents),
            None => list.has(&self.path.join(&file.name)),
        };
        self.check_names(files.iter().filter(changes).map(|file| file.name.as_str()))
    }

    /// Replaces this experiment's earlier files. It fails rather than replace any other.
    pub fn write(&self, files: &[OutputFile]) -> Result<(), Error> {
        self.replace(files, || self.check(files))
    }

    /// Like [`Self::write`], for one file that may be larger than memory.
    pub fn write_streamed<T>(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    ) -> Result<T, Error> {
        fs::create_dir_all(&self.path).map_err(Error::io("create", &self.path))?;
        let _turn = wait_for_turn(&self.path);
        let (path, mut list) = (self.path.join(name), self.list());
        // The list names one experiment, so another's files would pass for this one's from now on.
        if !self.may_replace(&list) && list.files.keys().any(|name| is_taken(&self.path.join(name)))
        {
            return Err(Error::OtherResults(self.path.clone()));
        }
        self.check_names([name])?;
        let (draft, (outcome, checksum)) = Draft::fill(&path, |out| {
            let mut out = CrcWriter::new(out);
            Ok((fill(&mut out)?, digits(out.crc())))
        })?;
        // Writing may have taken minutes, in which the user may have saved a file here.
        self.check_names([name])?;
        list.experiment.clone_from(&self.experiment);
        list.files.entry(name.to_owned()).or_default().insert(checksum.clone());
        write_atomically(&self.path.join(LIST), &list.encode())?;
        draft.put_in_place()?;
        list.files.insert(name.to_owned(), [checksum].into());
        write_atomically(&self.path.join(LIST), &list.encode())?;
        Ok(outcome)
    }

    /// Replaces pmuscope's earlier files, and moves any other of the same name into a new folder
    /// that is named after `aside`. Returns that folder, if one was needed.
    pub fn write_keeping_edits(
        &self,
        files: &[OutputFile],
        aside: &Path,
    ) -> Result<Option<PathBuf>, Error> {
        self.replace(files, || {
            let list = self.list();
            self.move_aside(files, aside, |file, path| {
                !list.has(path) && !file.contents.as_ref().is_some_and(|new| holds(path, new))
            })
        })
    }

    /// The same for results that cannot be made again: pmuscope's earlier files are moved too.
    pub fn write_keeping_all(
        &self,
        files: &[OutputFile],
        aside: &Path,
    ) -> Result<Option<PathBuf>, Error> {
        self.replace(files, || self.move_aside(files, aside, |_, _| true))
    }

    /// Writes only where none of the files is yet. Returns whether it did.
    pub fn write_if_vacant(&self, files: &[OutputFile]) -> Result<bool, Error> {
        let is_vacant = || !files.iter().any(|file| is_taken(&self.path.join(&file.name)));
        let refuse = || is_vacant().then_some(()).ok_or(Error::OtherResults(self.path.clone()));
        match refuse().and_then(|()| self.replace(files, refuse)) {
            Err(Error::OtherResults(_)) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Every new file is on the disk before an old one is touched, so a full disk changes nothing.
    fn replace<T>(
        &self,
        files: &[OutputFile],
        make_way: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        fs::create_dir_all(&self.path).map_err(Error::io("create", &self.path))?;
        let _turn = wait_for_turn(&self.path);
        let (earlier, mut during, mut after) = (self.list(), self.list(), self.list());
        let (mut drafts, mut outdated) = (Vec::new(), Vec::new());
        for OutputFile { name, contents } in files {
            let path = self.path.join(name);
            after.files.remove(name);
            let Some(contents) = contents else {
                outdated.extend(earlier.has(&path).then_some(path));
                continue;
            };
            drafts.push(Draft::write(&path, contents)?);
            for list in [&mut during, &mut after] {
                list.experiment.clone_from(&self.experiment);
                list.files.entry(name.clone()).or_default().insert(checksum(contents));
            }
        }
        let list = Draft::write(&self.path.join(LIST), &during.encode())?;
        let outcome = make_way()?;
        list.put_in_place()?;
        drafts.into_iter().try_for_each(Draft::put_in_place)?;
        outdated.iter().filter(|path| is_taken(path)).try_for_each(|path| remove_file(path))?;
        if after != during {
            write_atomically(&self.path.join(LIST), &after.encode())?;
        }
        Ok(outcome)
    }

    fn move_aside(
        &self,
        files: &[OutputFile],
        aside: &Path,
        is_precious: impl Fn(&OutputFile, &Path) -> bool,
    ) -> Result<Option<PathBuf>, Error> {
        let (aside, mut has_moved) = (unused_path(aside), false);
        for file in files {
            let path = self.path.join(&file.name);
            if is_taken(&path) && is_precious(file, &path) {
                fs::create_dir_all(&aside).map_err(Error::io("create", &aside))?;
                set_aside(&path, &aside.join(&file.name))?;
                has_moved = true;
            }
        }
        Ok(has_moved.then_some(aside))
    }

    fn may_replace(&self, list: &List) -> bool {
        let is_ours = |digest| self.experiment.split(' ').any(|ours| ours == digest);
        list.experiment.split_whitespace().all(is_ours)
    }

    /// Without a sound list, every file counts as the user's.
    fn list(&self) -> List {
        let text = read_stored(&self.path.join(LIST), METADATA_BYTES).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }
}

impl List {
    /// Whether the file is as pmuscope wrote it.
    fn has(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(known) = self.files.get(&*name).filter(|_| !path.is_symlink()) else {
            return false;
        };
        checksum_of_file(path).is_ok_and(|found| known.contains(&found))
    }

    fn encode(&self) -> Vec<u8> {
        format!("{:#}\n", serde_json::json!(self)).into_bytes()
    }
}
