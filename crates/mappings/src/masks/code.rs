//! The masks of one event code.
//!
//! Masks are taken in order of their number of bits. An *atom* is a mask whose counts are not the
//! sum of the atoms within it: a single bit on most codes, but a pair of bits where one part of the
//! mask chooses requests and another their results.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_dataset::{EventFinding, EventId, Findings, Verdict};

use super::fold::Fold;
use crate::agreement::agree;
use crate::responses::{Counts, Scale};

/// A bit that counts only beside others may have many partners, and its phrase must stay short.
const PARTNERS_NAMED: usize = 4;

/// One event code, over all its measured masks.
#[derive(Clone, Debug)]
pub struct MaskedCode {
    /// The event with no mask bit set.
    pub code: EventId,
    /// Each bit that some measured mask has.
    pub bits: Vec<MaskBit>,
    /// What setting several of them does.
    pub combination: Combination,
    /// The events that all the code's other active events are folded under.
    pub basis: Vec<EventId>,
    /// The number of those others.
    pub folded: usize,
}

/// One bit of a unit mask.
#[derive(Clone, Debug)]
pub struct MaskBit {
    /// The bit within the mask, such as 0x04.
    pub mask: u64,
    /// A phrase: what it counts alone, or what part it plays with other bits.
    pub selects: String,
}

/// What setting several bits at once does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Combination {
    /// Every mask counts the sum of the basis events that it contains.
    #[strum(to_string = "masks add up")]
    Adds,
    /// Every mask counts the same.
    #[strum(to_string = "the mask is ignored")]
    Ignored,
    /// Some mask counts less than the sum of its parts, but no less than any one of them.
    #[strum(to_string = "masks overlap: together they count less than their sum")]
    Overlaps,
    /// Some mask counts something other than its parts.
    #[strum(to_string = "masks do not add up")]
    DoesNotAdd,
    /// No measured mask contains two basis events.
    #[strum(to_string = "no measured mask combines two events")]
    Unknown,
}

struct Member<'a> {
    mask: u64,
    found: &'a EventFinding,
    counts: Option<Counts>,
    /// `None` for a basis event or a silent one.
    fold: Option<Fold>,
    is_atom: bool,
}

pub(super) struct Code<'a> {
    members: Vec<Member<'a>>,
    findings: &'a Findings,
    scale: &'a Scale,
    /// What each mask that contains two atoms, or defies the one that it contains, turned out to do.
    seen: Vec<Combination>,
}

impl<'a> Code<'a> {
    pub(super) fn new(
        mut events: Vec<(u64, &'a EventFinding)>,
        findings: &'a Findings,
        scale: &'a Scale,
    ) -> Self {
        events.sort_by_key(|(mask, _)| (mask.count_ones(), *mask));
        let mut code = Self { members: Vec::new(), findings, scale, seen: Vec::new() };
        for (mask, found) in events {
            let counts =
                Counts::of(found, findings.workloads.len()).filter(|_| found.verdict.is_active());
            let mut member = Member { mask, found, counts, fold: None, is_atom: false };
            let (fold, is_atom, seen) = code.place(&member);
            (member.fold, member.is_atom) = (fold, is_atom);
            code.seen.extend(seen);
            code.members.push(member);
        }
        code
    }

    /// A mask's fold, whether it is an atom, and what it shows about combining bits.
    fn place(&self, member: &Member) -> (Option<Fold>, bool, Option<Combination>) {
        let within: Vec<_> = self
            .members
            .iter()
            .filter(|atom| atom.is_atom && atom.mask & !member.mask == 0)
            .collect();
        // Mask 0 is within every mask, but often means "everything" and is then no part of them.
        let parts: Vec<_> = within.iter().copied().filter(|atom| atom.mask != 0).collect();
        let Some(counts) = &member.counts else {
            let is_silenced = member.found.verdict == Verdict::Silent && !parts.is_empty();
            return (None, false, is_silenced.then_some(Combination::DoesNotAdd));
        };
        for atoms in [&parts, &within] {
            if let Some(fold) = self.as_sum(member, counts, atoms) {
                return (Some(fold), false, (atoms.len() > 1).then_some(Combination::Adds));
            }
        }
        let bounded = parts.len() > 1 && self.is_bounded(counts, &parts);
        let seen = match parts[..] {
            [] => None,
            _ if bounded => Some(Combination::Overlaps),
            _ => Some(Combination::DoesNotAdd),
        };
        let twins = self.members.iter().filter(|twin| twin.is_atom || twin.is_basis());
        if let Some(twin) = twins.into_iter().find(|twin| self.is_alias(member, twin)) {
            return (Some(Fold::Alias(twin.root())), !bounded, seen);
        }
        // A union that was identified says more than its fold would.
        if bounded && member.found.verdict != Verdict::Identified {
            let basis: BTreeSet<_> = parts.iter().map(|atom| atom.root()).collect();
            return (Some(Fold::Union(basis.into_iter().collect())), false, seen);
        }
        (None, !bounded, seen)
    }

    fn as_sum(&self, member: &Member, counts: &Counts, atoms: &[&Member]) -> Option<Fold> {
        if let [atom] = atoms {
            return self.is_alias(member, atom).then(|| Fold::Alias(atom.root()));
        }
        let is_sum = self.scale.same(counts, &sum(atoms)?);
        is_sum.then(|| Fold::Sum(atoms.iter().map(|atom| atom.root()).collect()))
    }

    /// Noise must not hide an event that the analysis could tell from its twin.
    fn is_alias(&self, member: &Member, twin: &Member) -> bool {
        let (Some(one), Some(other)) = (&member.counts, &twin.counts) else { return false };
        self.scale.same(one, other)
            && match (member.identified(), twin.identified()) {
                (Some(one), Some(other)) => agree(one, other, self.findings),
                _ => true,
            }
    }

    fn is_bounded(&self, counts: &Counts, parts: &[&Member]) -> bool {
        sum(parts).is_some_and(|sum| self.scale.at_most(counts, &sum))
            && parts
                .iter()
                .flat_map(|part| &part.counts)
                .all(|part| self.scale.at_most(part, counts))
    }

    pub(super) fn describe(&self, code: EventId) -> MaskedCode {
        let basis = self.members.iter().filter(|member| member.is_basis());
        let basis: BTreeSet<_> = basis.map(|member| member.found.event.clone()).collect();
        let by_mask: BTreeMap<_, _> =
            self.members.iter().map(|member| (member.mask, member)).collect();
        let used = self.members.iter().fold(0, |bits, member| bits | member.mask);
        let is_ignored = basis.len() == 1
            && self
                .members
                .iter()
                .all(|member| member.is_basis() || matches!(member.fold, Some(Fold::Alias(_))))
            && self.members[1..].iter().any(|member| member.mask & self.members[0].mask == 0);
        let worst_first = [Combination::DoesNotAdd, Combination::Overlaps, Combination::Adds];
        let seen = worst_first.into_iter().find(|combination| self.seen.contains(combination));
        MaskedCode {
            code,
            bits: (0..u64::BITS)
                .map(|place| 1 << place)
                .filter(|bit| used & bit != 0)
                .map(|mask| MaskBit { mask, selects: selects(mask, &by_mask) })
                .collect(),
            combination: if is_ignored {
                Combination::Ignored
            } else {
                seen.unwrap_or(Combination::Unknown)
            },
            basis: basis.into_iter().collect(),
            folded: self.members.iter().filter(|member| member.fold.is_some()).count(),
        }
    }

    pub(super) fn into_folds(self) -> impl Iterator<Item = (EventId, Fold)> {
        self.members
            .into_iter()
            .filter_map(|member| Some((member.found.event.clone(), member.fold?)))
    }
}

impl Member<'_> {
    fn is_basis(&self) -> bool {
        self.fold.is_none() && self.found.verdict.is_active()
    }

    /// The basis event that an atom is, or is an alias of.
    fn root(&self) -> EventId {
        match &self.fold {
            Some(Fold::Alias(event)) => event.clone(),
            _ => self.found.event.clone(),
        }
    }

    fn identified(&self) -> Option<&pmuscope_dataset::Formula> {
        self.found.formula.as_ref().filter(|_| self.found.verdict == Verdict::Identified)
    }

    /// What it counts, in terms of basis events; nothing if it is silent.
    fn meaning(&self) -> Option<Fold> {
        self.fold.clone().or_else(|| self.is_basis().then(|| Fold::Alias(self.root())))
    }
}

fn sum(members: &[&Member]) -> Option<Counts> {
    Counts::sum(members.iter().flat_map(|member| &member.counts))
}

fn selects(bit: u64, by_mask: &BTreeMap<u64, &Member>) -> String {
    let pairs: Vec<_> = by_mask
        .values()
        .filter(|with| with.mask & bit != 0)
        .filter_map(|with| Some((with.meaning(), by_mask.get(&(with.mask & !bit))?.meaning())))
        .collect();
    if !pairs.is_empty() && pairs.iter().all(|(with, without)| with == without) {
        return "no effect on these workloads".to_owned();
    }
    if let Some(alone) = by_mask.get(&bit).filter(|alone| alone.found.verdict.is_active()) {
        return phrase(alone.found);
    }
    let partners = by_mask.values().filter(|other| other.is_atom && other.mask & bit != 0);
    let partners: Vec<_> = partners
        .take(PARTNERS_NAMED)
        .map(|other| format!("with {:#04x}, {}", other.mask & !bit, phrase(other.found)))
        .collect();
    let alone = if by_mask.contains_key(&bit) { "nothing alone" } else { "not measured alone" };
    [alone.to_owned()].into_iter().chain(partners).collect::<Vec<_>>().join("; ")
}

fn phrase(found: &EventFinding) -> String {
    match (found.verdict, &found.formula, &found.behaviour) {
        (Verdict::Identified, Some(formula), _) => formula.to_string(),
        (Verdict::Related, _, Some(behaviour)) => format!("related to {behaviour}"),
        (verdict, ..) => format!("something {verdict}"),
    }
}
