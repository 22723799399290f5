//! What can be said of an event without a formula: what raises it, where it fires, and which other
//! events it is like. It comes after the verdicts, and never changes one.

mod activity;
mod contrasts;
mod hotspot;
mod identity;
mod likeness;
mod rise;
mod stress;
mod topic;

use pmuscope_capacity::Signal;
use pmuscope_dataset::{Error, Leads};
use pmuscope_verdicts::{Design, Explanation};
use rayon::prelude::*;

use self::activity::{Activity, Work};
use self::contrasts::Contrasts;
use self::hotspot::Places;
use self::likeness::Kin;
use self::stress::Stresses;
use crate::profile::Profile;

/// Each signal's leads. Other events are given by their place among the signals.
pub(crate) fn find(
    design: &Design,
    signals: &[Signal],
    explanations: &[Explanation],
    profiles: &[Profile],
    clusters: &[Option<u32>],
) -> Result<Vec<Leads<usize>>, Error> {
    let work = Work::new(design);
    let (contrasts, places) = (Contrasts::new(design, &work), Places::new(design));
    let stresses = Stresses::new(design);
    let own_leads = |(signal, explanation): (&Signal, &Explanation)| {
        if !explanation.is_worth_leads(signal) {
            return Leads::default();
        }
        let activity = Activity::new(design, &work, signal, explanation);
        let responses = rise::responses(design, &contrasts, &activity, explanation);
        Leads {
            topic: topic::of(design, explanation, &activity, &responses, &stresses),
            fires_in: places.hotspot(design, &activity),
            responds_to: rise::most_telling(design, responses),
            ..Leads::default()
        }
    };
    let mut leads: Vec<_> = signals.par_iter().zip(explanations).map(own_leads).collect();

    let is_wanted = |profile: &&Profile| explanations[profile.index].is_worth_leads(profile.signal);
    let kin = Kin::new(&work, profiles.iter().filter(is_wanted).collect(), clusters)?;
    for (event, resembles) in kin.likenesses() {
        leads[event].resembles = resembles;
    }
    for (event, identity) in identity::find(&kin, explanations)? {
        leads[event].equals = Some(identity);
    }
    Ok(leads)
}
