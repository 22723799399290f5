//! Finds Valgrind.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use pmuscope_campaign::Error;

/// The `valgrind` on `PATH`.
pub struct Program {
    pub path: PathBuf,
    /// As it names itself: `valgrind-3.19.0`.
    pub version: String,
}

impl Program {
    pub fn locate() -> Option<PathBuf> {
        which::which("valgrind").ok()
    }

    pub fn find() -> Result<Self, Error> {
        let path = Self::locate().ok_or_else(|| {
            Error::failed(
                "there is no `valgrind` on PATH; install it (on Debian: `apt install valgrind`)",
            )
        })?;
        // Naming the tool also proves that callgrind is installed.
        let output = Command::new(&path)
            .args(["--tool=callgrind", "--version"])
            .stdin(Stdio::null())
            .output()
            .map_err(Error::io(format!("run {}", path.display())))?;
        let first_line = |text: &[u8]| {
            String::from_utf8_lossy(text).lines().next().unwrap_or_default().to_owned()
        };
        if !output.status.success() {
            let (status, words) = (output.status, first_line(&output.stderr));
            return Err(Error::failed(format!(
                "{} cannot run callgrind ({status}): {words}",
                path.display()
            )));
        }
        Ok(Self { version: first_line(&output.stdout), path })
    }
}
