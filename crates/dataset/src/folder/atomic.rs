use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// Makes a file appear whole or not at all, even if the power fails: write, sync, rename.
#[doc(hidden)]
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let draft = folder.join(format!(".{name}.tmp"));
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // A copied folder may hold a link by the draft's name, which must not be written through.
        let _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        file.write_all(contents)?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(|cause| {
        // On a full disk the draft holds the very space that the next attempt needs.
        let _ = fs::remove_file(&draft);
        Error::io("write", path)(cause)
    })
}
