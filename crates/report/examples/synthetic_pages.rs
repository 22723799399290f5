//! Writes reports of made-up findings for the browser tests: `synthetic_pages DIR NAME...`.

#![allow(clippy::print_stdout, reason = "it prints one line, when its work is done")]

#[path = "../tests/synthetic/mod.rs"]
mod synthetic;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use pmuscope_report::Report;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let root = PathBuf::from(
        arguments.next().ok_or("usage: synthetic_pages DIR hybrid|awkward|large...")?,
    );
    for name in arguments {
        let findings = match name.as_str() {
            "hybrid" => synthetic::hybrid(),
            "awkward" => synthetic::awkward(),
            "large" => synthetic::large(65_536, 20_000),
            _ => return Err(format!("there is no page called {name}").into()),
        };
        let (folder, start) = (root.join(&name), Instant::now());
        let report = Report::new(&findings);
        let joined = start.elapsed();
        report.write(&folder)?;
        let megabytes = fs::metadata(folder.join("index.html"))?.len() as f64 / 1e6;
        println!(
            "{name}: {megabytes:.1} MB; folded and compared in {joined:.1?}, written in {:.1?}",
            start.elapsed() - joined
        );
    }
    Ok(())
}
