//! Writes a synthetic run folder for timing `analyze`: `synthetic_run DIR IDS ACTIVE`.

#[allow(dead_code)]
#[path = "../tests/synthetic/mod.rs"]
mod synthetic;

use std::error::Error;

use synthetic::core::{Core, GEOMETRIES};
use synthetic::pmu;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, ids, active] = &arguments[..] else {
        return Err("usage: synthetic_run DIR IDS ACTIVE".into());
    };
    let (ids, active): (usize, usize) = (ids.parse()?, active.parse()?);
    let mut rng = fastrand::Rng::with_seed(1);
    let geometry = &GEOMETRIES[3];
    let core = Core::new(geometry, 1.0, &mut rng);
    let events = pmu::random_events(&core, active, &mut rng);
    pmu::record(folder.as_ref(), geometry, &core, &events, ids.saturating_sub(active), &mut rng);
    Ok(())
}
