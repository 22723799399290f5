use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Error;

const BUFFER_BYTES: usize = 1 << 18;

/// Makes a file appear whole or not at all, even if the power fails: write, sync, rename.
pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), Error> {
    Draft::write(path, contents)?.put_in_place()
}

/// A file's next contents, safe on disk under a hidden name.
pub(super) struct Draft {
    path: PathBuf,
    draft: PathBuf,
}

impl Draft {
    pub(super) fn write(path: &Path, contents: &[u8]) -> Result<Self, Error> {
        Ok(Self::fill(path, |out| out.write_all(contents).map_err(Error::io("write", path)))?.0)
    }

    /// For contents that are made as they are written.
    pub(super) fn fill<T>(
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        let this = Self { path: path.to_owned(), draft: Self::path_for(path) };
        let create = || {
            fs::create_dir_all(folder_of(path))?;
            // A copied folder may hold a link by the draft's name, which must not be written through.
            let _ = fs::remove_file(&this.draft);
            File::create_new(&this.draft)
        };
        let file = create().map_err(Error::io("write", path))?;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, &file);
        let outcome = fill(&mut out)?;
        out.flush().and_then(|()| file.sync_all()).map_err(Error::io("write", path))?;
        Ok((this, outcome))
    }

    pub(super) fn put_in_place(self) -> Result<(), Error> {
        rename_durably(&self.draft, &self.path).map_err(Error::io("write", &self.path))
    }

    fn path_for(path: &Path) -> PathBuf {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        folder_of(path).join(format!(".{name}.tmp"))
    }
}

impl Drop for Draft {
    /// On a full disk the draft holds the very space that the next attempt needs.
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.draft);
    }
}

pub(super) fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    File::open(folder_of(to))?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
