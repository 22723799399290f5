//! Takes the fingerprints of some event codes, and checks what they suggest.

use std::collections::BTreeSet;

use pmuscope_campaign::Error;
use pmuscope_dataset::{Basis, Encoding};

use super::print::Prints;
use super::solve::{Member, Sums, solve, substitute};
use crate::protocol::Task;
use crate::sweep::Sweep;

/// The fewest whose median survives an interrupt.
const ROUNDS: usize = 3;
/// For a second look at whatever did not fit.
const CLOSER_ROUNDS: usize = 9;
/// Of each code's inferred masks, so many are checked on the whole catalogue.
const SAMPLED: usize = 3;

/// The masks and variants of one event code.
pub(super) struct Code {
    pub members: Vec<Member>,
    /// Those of the catalogue that its fingerprints cover.
    pub workloads: BTreeSet<usize>,
    pub sums: Sums,
}

impl Code {
    pub(super) fn pending(&self) -> impl Iterator<Item = Encoding> {
        self.members.iter().filter(|member| !member.is_measured).map(|member| member.event)
    }

    pub(super) fn is_new(&self, event: Encoding) -> bool {
        self.sums.get(&event).is_some_and(|sum| *sum == Basis::of(event))
    }
}

/// Fills in the sums of `codes`, whose masks are all counted while a workload is built once.
pub(super) fn fingerprint(sweep: &mut Sweep, codes: &mut [&mut Code]) -> Result<(), Error> {
    let workloads = codes.iter().flat_map(|code| &code.workloads).copied().collect();
    let events = codes.iter().flat_map(|code| &code.members).map(|member| member.event).collect();
    let prints = take(sweep, events, &workloads, ROUNDS)?;
    codes.iter_mut().for_each(|code| code.sums = solve(&code.members, &prints));

    // Noise makes a mask look new, and a closer look costs far less than its profile.
    let doubts = |code: &&mut &mut Code| code.pending().any(|event| code.is_new(event));
    let mut doubted: Vec<_> = codes.iter_mut().filter(doubts).collect();
    let terms = doubted.iter().flat_map(|code| code.sums.values()).flat_map(Basis::terms);
    let closer = take(sweep, terms.map(|(event, _)| event).collect(), &workloads, CLOSER_ROUNDS)?;
    for code in &mut doubted {
        for event in Vec::from_iter(code.pending().filter(|&event| code.is_new(event))) {
            if let Some(sum) = second_opinion(code, event, &closer) {
                substitute(&mut code.sums, event, &sum);
            }
        }
    }
    Ok(())
}

/// A sum of other events that fits: the nearest masks' sums, added to or taken alone.
fn second_opinion(code: &Code, event: Encoding, closer: &Prints) -> Option<Basis> {
    let others = code.sums.values().filter(|sum| sum.terms().all(|(term, _)| term != event));
    let others: BTreeSet<&Basis> = others.collect();
    let measured =
        code.members.iter().filter(|member| member.is_measured && code.is_new(member.event));
    let singles: Vec<Basis> = measured.map(|member| Basis::of(member.event)).collect();
    let widened =
        others.iter().flat_map(|&sum| singles.iter().map(|single| sum.clone().plus(1, single)));
    others.iter().copied().cloned().chain(widened).find(|sum| closer.fits(event, sum))
}

/// Counts a random sample of each code's inferred masks on every workload, beside their bases.
/// Returns the workloads that refute each code's sums.
pub(super) fn check_sample(
    sweep: &mut Sweep,
    codes: &[&mut Code],
) -> Result<Vec<BTreeSet<usize>>, Error> {
    let mut sample = Vec::new();
    for (place, code) in codes.iter().enumerate() {
        let inferred = code.pending().filter(|&event| !code.is_new(event));
        let inferred = inferred.filter_map(|event| Some((place, event, code.sums.get(&event)?)));
        // A silent mask has had its screening, as in the first stage.
        sample.extend(
            sweep.random.choose_multiple(inferred.filter(|(.., sum)| !sum.is_empty()), SAMPLED),
        );
    }
    let mut workloads: BTreeSet<usize> = (0..sweep.brief.workloads.len()).collect();
    let mut refuting = Vec::new();
    for rounds in [ROUNDS, CLOSER_ROUNDS] {
        let with_basis = |(_, event, sum): &(usize, Encoding, &Basis)| {
            Vec::from_iter(sum.terms().map(|(term, _)| term).chain([*event]))
        };
        let prints = take(sweep, sample.iter().flat_map(with_basis).collect(), &workloads, rounds)?;
        let counted = Vec::from_iter(workloads);
        refuting = vec![BTreeSet::new(); codes.len()];
        sample.retain(|&(place, event, sum)| {
            let misfits: Vec<_> =
                prints.misfits(event, sum).into_iter().flatten().map(|at| counted[at]).collect();
            refuting[place].extend(&misfits);
            !misfits.is_empty()
        });
        workloads = refuting.iter().flatten().copied().collect();
    }
    Ok(refuting)
}

fn take(
    sweep: &mut Sweep,
    events: BTreeSet<Encoding>,
    workloads: &BTreeSet<usize>,
    rounds: usize,
) -> Result<Prints, Error> {
    if events.is_empty() {
        return Ok(Prints::default());
    }
    let brief = sweep.brief;
    let entries: Vec<_> = workloads.iter().map(|&place| brief.workloads[place].clone()).collect();
    let counted =
        brief.session.count_unaudited(sweep, &Vec::from_iter(events), |sweep, lineups| {
            sweep.over_workloads(&entries, lineups, |_| Task::Fingerprint { rounds })
        })?;
    Ok(Prints::new(&counted.groups))
}
