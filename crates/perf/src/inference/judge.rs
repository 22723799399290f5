//! Takes the fingerprints of some event codes, and checks what they suggest.

use std::collections::BTreeSet;

use pmuscope_campaign::Error;
use pmuscope_dataset::{Basis, Encoding};

use super::print::{LOOKS_TO_BELIEVE, Prints};
use super::solve::{Member, Sums, solve};
use super::take::{OPEN_EVENTS, first_look, in_parts, look_closer};
use crate::control::Controls;
use crate::sweep::Sweep;

/// Each closer look may change the sums of other masks, and so raise new doubts.
const MOST_LOOKS: usize = 6;
/// Of each code's inferred masks, so many are checked on the whole catalogue,
const SAMPLED: usize = 3;
/// but only one in so many. A sample of a handful would cost as much as their profile.
const MASKS_PER_SAMPLED: usize = 16;

/// The masks and variants of one event code.
pub(super) struct Code {
    pub members: Vec<Member>,
    /// Those of the catalogue that its fingerprints cover.
    pub workloads: BTreeSet<usize>,
    pub sums: Sums,
}

impl Code {
    fn events(&self) -> impl Iterator<Item = Encoding> {
        self.members.iter().map(|member| member.event)
    }

    pub(super) fn pending(&self) -> impl Iterator<Item = Encoding> {
        self.members.iter().filter(|member| !member.is_measured).map(|member| member.event)
    }

    pub(super) fn is_new(&self, event: Encoding) -> bool {
        self.sums.get(&event).is_some_and(|sum| *sum == Basis::of(event))
    }
}

/// Fills in the sums of `codes`. The progress bar follows if it `is_first_try`.
pub(super) fn fingerprint(
    sweep: &mut Sweep,
    controls: &mut Controls,
    codes: &mut [&mut Code],
    is_first_try: bool,
) -> Result<(), Error> {
    let mut open = Vec::new();
    for part in in_parts(codes.iter_mut(), OPEN_EVENTS, |code| code.members.len()) {
        let workloads = part.iter().flat_map(|code| &code.workloads).copied().collect();
        let events = part.iter().flat_map(|code| code.events()).collect();
        let mut prints = controls.guard(sweep, |sweep| first_look(sweep, &events, &workloads))?;
        for code in part {
            sweep.progress.advance(if is_first_try { code.pending().count() as u64 } else { 0 });
            open.push((prints.split_off(code.events()), code));
        }
    }
    // Noise makes a mask look new, and a closer look costs far less than its profile.
    for looks in 0..=MOST_LOOKS {
        let mut doubts = Vec::new();
        open.retain_mut(|(prints, code)| {
            let misfits;
            (code.sums, misfits) = solve(&code.members, prints, looks < MOST_LOOKS);
            let is_open = !misfits.is_empty();
            doubts.extend(is_open.then_some(misfits));
            is_open
        });
        look_closer(sweep, controls, open.iter_mut().map(|(prints, _)| prints).zip(doubts))?;
    }
    Ok(())
}

/// Counts a random sample of each code's inferred masks on every workload, beside their bases.
/// Returns the workloads that refute each code's sums.
pub(super) fn check_sample(
    sweep: &mut Sweep,
    controls: &mut Controls,
    codes: &[&mut Code],
) -> Result<Vec<BTreeSet<usize>>, Error> {
    let sample_of = |code: &Code, random: &mut fastrand::Rng| {
        let inferred = code.pending().filter(|&event| !code.is_new(event));
        let inferred = inferred.filter_map(|event| Some((event, code.sums.get(&event)?.clone())));
        // Each variant with a counter mask is a case of its own, of which others say nothing.
        let masks = code.members.iter().filter(|it| !it.is_measured && it.mask.is_some());
        let size = SAMPLED.min(masks.count() / MASKS_PER_SAMPLED);
        // A silent mask has had its screening, as in the first stage.
        random.choose_multiple(inferred.filter(|(_, sum)| !sum.is_empty()), size)
    };
    let samples = Vec::from_iter(codes.iter().map(|code| sample_of(code, &mut sweep.random)));
    let with_bases = |sample: &[(Encoding, Basis)]| {
        let terms = sample.iter().flat_map(|(_, sum)| sum.terms().map(|(term, _)| term));
        Vec::from_iter(terms.chain(sample.iter().map(|(event, _)| *event))).into_iter()
    };
    let events: BTreeSet<_> = samples.iter().flat_map(|sample| with_bases(sample)).collect();
    if events.is_empty() {
        return Ok(vec![BTreeSet::new(); codes.len()]);
    }
    let catalogue = (0..sweep.brief.workloads.len()).collect();
    let mut all = controls.guard(sweep, |sweep| first_look(sweep, &events, &catalogue))?;
    let mut prints = Vec::from_iter(samples.iter().map(|it| all.split_off(with_bases(it))));
    let misfits = |prints: &Prints, sample: &[(Encoding, Basis)]| {
        let misfits = sample.iter().filter_map(|(event, sum)| prints.misfit(*event, sum));
        Vec::from_iter(misfits.filter(|misfit| !misfit.workloads.is_empty()))
    };
    for _ in 0..LOOKS_TO_BELIEVE {
        let doubts = prints.iter_mut().zip(&samples).map(|(prints, sample)| {
            let misfits = misfits(prints, sample);
            (prints, misfits)
        });
        look_closer(sweep, controls, doubts)?;
    }
    let refuting = prints.iter().zip(&samples).map(|(prints, sample)| {
        misfits(prints, sample).into_iter().flat_map(|misfit| misfit.workloads).collect()
    });
    Ok(refuting.collect())
}
