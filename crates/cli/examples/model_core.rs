//! Writes a model core's run folder, with the truth about its events beside the counts.
//!
//! `cargo run --example model_core -- CORE DIR [SEED]`, then `pmuscope analyze DIR`.

#[path = "../tests/model_cores/sweep.rs"]
mod sweep;

use std::path::Path;

use anyhow::{Context, bail};
use pmuscope_dataset::EventId;
use pmuscope_testbed::{Core, Part};

fn main() -> anyhow::Result<()> {
    let names: Vec<_> = Core::all().iter().map(|core| core.name).collect();
    let usage = format!("give one of {}, a folder, and a seed if you like", names.join(", "));
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (name, folder, seed) = match &arguments[..] {
        [name, folder] => (name, Path::new(folder), 1),
        [name, folder, seed] => (name, Path::new(folder), seed.parse().context(usage.clone())?),
        _ => bail!(usage),
    };
    let core = Core::named(name).context(usage)?;
    sweep::sweep(&core, seed, folder)?;

    let program = core.run_unseen_program();
    let mut events = csv::Writer::from_path(folder.join("truth.csv"))?;
    events.write_record(["id", "name", "meaning", "about", "also", "answers", "in_program"])?;
    for event in &core.events {
        let answers: Vec<_> = event.answers.iter().map(|asked| asked.behaviours()[0]).collect();
        events.write_record([
            &EventId::raw(event.config).to_string(),
            event.name,
            event.meaning,
            &list(event.about),
            &list(event.also),
            &answers.join(" "),
            &event.count(&program).to_string(),
        ])?;
    }
    let mut behaviours = csv::Writer::from_path(folder.join("program.csv"))?;
    behaviours.write_record(["behaviour", "in_program"])?;
    for name in core.questions().iter().flat_map(|question| question.behaviours()) {
        behaviours.serialize((name, program.behaviour(name)))?;
    }
    events.flush()?;
    Ok(behaviours.flush()?)
}

fn list(parts: &[Part]) -> String {
    parts.iter().map(|part| format!("{part:?}").to_lowercase()).collect::<Vec<_>>().join(" ")
}
