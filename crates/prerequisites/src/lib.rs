//! Finds what tests need from outside the checkout.
//!
//! A test that lacks a program says so and passes; in CI (`CI` is set) it fails instead. One that
//! needs reference data is marked `#[ignore = "needs ../shared/data/NAME"]`, and CI runs it too.
//!
//! ```
//! let Some(shell) = pmuscope_prerequisites::program("sh") else { return };
//! assert!(shell.is_file());
//! ```

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A program on `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let found =
        env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    require(found.is_some(), &format!("`{name}` on PATH"));
    found
}

/// A file or folder of other people's reference data, kept in `shared/data` beside the checkout.
///
/// # Panics
///
/// If it is absent. The test was asked for by name or with `--include-ignored`, so it must not pass.
pub fn reference_data(relative: &str) -> PathBuf {
    let path = checkout().join("../shared/data").join(relative);
    assert!(path.exists(), "this test needs the reference data ../shared/data/{relative}");
    path
}

/// Returns `present`, after saying what is missing if it is false.
pub fn require(present: bool, what: &str) -> bool {
    if !present {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        assert!(env::var_os("CI").is_none(), "{test} needs {what}");
        // The test harness hides `eprintln!` when a test passes.
        let _ = writeln!(io::stderr(), "SKIPPED {test}: it needs {what}");
    }
    present
}
