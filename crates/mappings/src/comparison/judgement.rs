//! The outcome for one published event.

use std::cell::OnceCell;

use pmuscope_dataset::{
    Behaviour, EventFinding, Findings, Formula, Knowledge, Outcome as Effected, Source, Term,
    Verdict, Workload,
};

use super::Outcome::{
    self, Consistent, Contradicted, Missing, NotExercised, NotMeasured, Reproduced,
};
use super::footprints::with_implied_misses;
use super::lookup::Match;
use super::trend::Trend;
use crate::agreement::{
    DECISIVE, TOLERANCE, agree, differences_beyond, exercised_part, list, overlap, slack,
};
use crate::responses::median;
use crate::{Entry, Expectation};

/// These happen inside the kernel, where a run that counts only user mode cannot see them.
const KERNEL_ONLY: [&str; 3] = ["context_switches", "tlb_flushes", "signals"];

/// A footprint says whether accesses miss, but not exactly how many do.
const IMPLIED_TOLERANCE: f64 = 0.5;

/// Counts that are this share of the larger one apart are not of the same misses.
const OTHER_LEVEL: f64 = 0.75;

/// Holds a table's entries against one run.
pub(super) struct Judge<'a> {
    findings: &'a Findings,
    implied: OnceCell<Findings>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(findings: &'a Findings) -> Self {
        Self { findings, implied: OnceCell::new() }
    }

    pub(super) fn judge(&self, entry: &Entry, matched: Option<&Match>) -> (Outcome, String) {
        let Some(Match { found, modifiers }) = matched else {
            return (NotMeasured, "it is not in this run".to_owned());
        };
        if found.verdict == Verdict::Unmeasured {
            return (NotMeasured, found.note.clone());
        }
        let Some(expected) = &entry.expected else {
            return (
                NotExercised,
                "no behaviour is known for it, so nothing was checked".to_owned(),
            );
        };
        let is_kernels = is_kernels_work(&expected.formula);
        if !(modifiers.counts_user() || is_kernels && modifiers.counts_kernel()) {
            return (
                NotMeasured,
                format!("with :{modifiers}, it leaves out the workloads' own work"),
            );
        }
        // An imported table does not say which modes a bare config was counted in.
        let knows_modes = self.findings.metadata.perf.is_some()
            || self.findings.metadata.source == Source::Perf
            || found.event.encoding().is_none();
        let (outcome, note) = hold(found, expected, self.findings, TOLERANCE);
        if outcome == Missing && is_kernels && knows_modes && !modifiers.counts_kernel() {
            return (NotMeasured, "it counts in kernel mode, which this run left out".to_owned());
        }
        self.by_footprints(found, expected, outcome).unwrap_or((outcome, note))
    }

    /// The run's workloads, with the misses that their footprints imply.
    pub(super) fn implied(&self) -> &Findings {
        self.implied.get_or_init(|| with_implied_misses(self.findings))
    }

    /// A better outcome, for an event that is said to count misses of which no event showed a knee.
    fn by_footprints(
        &self,
        found: &EventFinding,
        expected: &Expectation,
        outcome: Outcome,
    ) -> Option<(Outcome, String)> {
        let needs_knee = |term: &Term| term.behaviour.knowledge() == Knowledge::Capacity;
        if matches!(outcome, Contradicted | Missing)
            || !expected.formula.terms().iter().any(needs_knee)
        {
            return None;
        }
        let basis = "going by the footprints";
        match hold(found, expected, self.implied(), IMPLIED_TOLERANCE) {
            (refuted @ (Contradicted | Missing), note) => {
                Some((refuted, format!("{basis}, {note}")))
            }
            (Reproduced | Consistent, _) if outcome == NotExercised => {
                Some((Consistent, format!("{basis}, it follows {}", expected.formula)))
            }
            _ => None,
        }
    }
}

fn is_kernels_work(formula: &Formula) -> bool {
    formula.terms().iter().all(|term| KERNEL_ONLY.contains(&term.behaviour.name()))
}

fn hold(
    found: &EventFinding,
    expected: &Expectation,
    findings: &Findings,
    tolerance: f64,
) -> (Outcome, String) {
    if matches!(expected.formula.terms(), [term] if term.behaviour.knowledge() == Knowledge::Time)
        && let Some(settled) = as_clock(found, &expected.formula, findings)
    {
        return settled;
    }
    let (formula, absent) = exercised_part(&expected.formula, findings);
    if formula.terms().is_empty() {
        return (NotExercised, absence(&absent, findings));
    }
    if found.verdict == Verdict::Silent {
        return silence(&formula, findings);
    }
    let case = Case { expected, formula: &formula, found, findings, tolerance };
    let has_unstated = absent.iter().any(|behaviour| !is_stated(behaviour, findings));
    match case.outcome() {
        (Reproduced, _) if !absent.is_empty() => (Reproduced, absence(&absent, findings)),
        // What the workloads do not state, they may still do, and that may be the whole excess.
        (Contradicted, _) if has_unstated && case.trend().is_some_and(|trend| trend.covers) => (
            NotExercised,
            format!("it counts more than {formula}, but {}", absence(&absent, findings)),
        ),
        settled => settled,
    }
}

/// Time passes in every workload, but only the analysis has each window's time to check against.
fn as_clock(
    found: &EventFinding,
    time: &Formula,
    findings: &Findings,
) -> Option<(Outcome, String)> {
    let is_time = |behaviour: &Behaviour| behaviour.knowledge() == Knowledge::Time;
    if findings.exercised.iter().any(is_time) {
        None
    } else if found.behaviour.as_ref().is_some_and(is_time) {
        Some((Consistent, String::new()))
    } else if findings.metadata.source == Source::Import {
        None
    } else if found.verdict == Verdict::Silent {
        Some(silence(time, findings))
    } else if found.verdict == Verdict::Identified && !findings.metadata.simulated {
        // Only an emulator's clock advances with the instructions, count for count.
        Some((Contradicted, "it counts the same whatever time the work takes".to_owned()))
    } else {
        Some((
            NotExercised,
            "it was not seen to follow time, which a busy machine can hide".to_owned(),
        ))
    }
}

fn is_stated(behaviour: &Behaviour, findings: &Findings) -> bool {
    findings.workloads.iter().any(|workload| workload.known.contains_key(behaviour))
}

fn absence(absent: &[Behaviour], findings: &Findings) -> String {
    for behaviour in absent.iter().filter(|behaviour| !is_stated(behaviour, findings)) {
        if Behaviour::built_in().all(|known| known != *behaviour) {
            return format!("neither pmuscope nor this run knows the behaviour {behaviour}");
        }
        if let Some(whole) = findings.exercised.iter().find(|whole| overlap(whole, behaviour)) {
            return format!("this run does not tell {behaviour} from other {whole}");
        }
    }
    format!("this run did not exercise {}", list(absent))
}

fn silence(formula: &Formula, findings: &Findings) -> (Outcome, String) {
    let metadata = &findings.metadata;
    let is_guest = !metadata.machine.hypervisor.is_empty() && !metadata.simulated;
    let doubt = if is_guest { "; a hypervisor may filter it" } else { "" };
    (Missing, format!("silent, although this run exercised {formula}{doubt}"))
}

/// An active event whose expected behaviour was exercised.
struct Case<'a> {
    expected: &'a Expectation,
    /// The exercised part of the expected formula.
    formula: &'a Formula,
    found: &'a EventFinding,
    findings: &'a Findings,
    tolerance: f64,
}

impl Case<'_> {
    fn outcome(&self) -> (Outcome, String) {
        let (formula, verdict) = (self.formula, self.found.verdict);
        if let (Verdict::Identified, Some(found)) = (verdict, &self.found.formula) {
            if let Some(settled) = self.counted(found) {
                return settled;
            }
        } else if verdict == Verdict::Ambiguous && self.is_a_candidate() {
            return (Consistent, "the expected formula fits, but so does another".to_owned());
        }
        if let Some(main) = self.other_level() {
            return match self.refutations() {
                DECISIVE.. => {
                    (Contradicted, format!("it follows {main}, which is of another level"))
                }
                _ => (
                    NotExercised,
                    format!("it follows {main}, which few workloads tell from {formula}"),
                ),
            };
        }
        let is_right = self.is_mainly_expected();
        match self.trend().map(|trend| trend.follows) {
            _ if is_right && verdict == Verdict::Related => (Consistent, String::new()),
            _ if is_right => (Consistent, "the right behaviour, in another formula".to_owned()),
            Some(true) => (Consistent, format!("it rises with {formula}, but not count for count")),
            Some(false) => (Contradicted, format!("it does not follow {formula}")),
            None => (NotExercised, format!("too few of its workloads show {formula}")),
        }
    }

    /// The misses that lead the found formula, if those of another level were to be counted. Each
    /// miss of the L2 is one of the L1 too, but that makes neither event stand for the other.
    fn other_level(&self) -> Option<&Behaviour> {
        let missed = |behaviour: &Behaviour| {
            let effect = behaviour.effect()?;
            matches!(effect.outcome, Effected::Miss | Effected::Fill).then_some(effect.structure)
        };
        let (found, main) = self.found.formula.as_ref().zip(self.found.behaviour.as_ref())?;
        let expected = self.formula.terms().iter().map(|term| missed(&term.behaviour));
        let expected: Vec<_> = expected.collect::<Option<_>>()?;
        // A sum of a level's hits and misses is the misses of the level above.
        let is_plain = found.terms().iter().all(|term| {
            term.behaviour.effect().is_none_or(|effect| effect.outcome != Effected::Hit)
        });
        let mut levels = found.terms().iter().filter_map(|term| missed(&term.behaviour));
        let shares_level = levels.any(|level| expected.contains(&level));
        missed(main).filter(|_| self.expected.count_for_count && is_plain && !shares_level)?;
        Some(main)
    }

    /// The workloads on which the event's own counts are far from those expected.
    fn refutations(&self) -> usize {
        let counts = self.found.response.iter().flat_map(|response| &response.measured);
        let refutes = |(workload, count): &(&Workload, &f64)| {
            self.formula.predict(workload).is_some_and(|expected| {
                (expected - **count).abs() > OTHER_LEVEL * expected.max(**count) + slack(workload)
            })
        };
        self.findings.workloads.iter().zip(counts).filter(refutes).count()
    }

    /// Whether the expected behaviours lead the found formula, overall or on most workloads.
    fn is_mainly_expected(&self) -> bool {
        let (Some(found), Some(main)) = (&self.found.formula, &self.found.behaviour) else {
            return false;
        };
        let is_expected =
            |behaviour| self.formula.terms().iter().any(|term| overlap(&term.behaviour, behaviour));
        let shared = found.terms().iter().filter(|term| is_expected(&term.behaviour));
        let shared = Formula::new(shared.cloned().collect());
        let shares = self.findings.workloads.iter().filter_map(|workload| {
            let whole = found.predict(workload).filter(|count| *count > slack(workload))?;
            Some(shared.predict(workload)? / whole)
        });
        is_expected(main) || median(shares).is_some_and(|share| share > 0.5)
    }

    fn trend(&self) -> Option<Trend> {
        Trend::of(self.found, self.formula, self.expected.count_for_count, self.findings)
    }

    /// The outcome for an identified event, unless the expectation is too loose to settle it.
    fn counted(&self, found: &Formula) -> Option<(Outcome, String)> {
        let (found, _) = exercised_part(found, self.findings);
        let readings = self.readings();
        let gaps = readings.iter().filter_map(|reading| {
            differences_beyond(self.tolerance, reading, &found, self.findings)
        });
        let closest = gaps.min_by_key(Vec::len)?;
        let Some(&row) = closest.first() else { return Some((Reproduced, String::new())) };
        let example = &self.findings.workloads[row].name;
        if closest.len() < DECISIVE {
            return Some((
                Consistent,
                format!("the formulas differ on {example}, but too rarely to settle it"),
            ));
        }
        (self.expected.count_for_count && !self.expected.inferred).then(|| {
            let count = closest.len();
            (Contradicted, format!("the formulas differ on {count} workloads, such as {example}"))
        })
    }

    /// The expected formula with each choice of the behaviours that it may include.
    fn readings(&self) -> Vec<Formula> {
        let mut readings = vec![self.formula.terms().to_vec()];
        for behaviour in &self.expected.may_include {
            if !self.findings.exercised.contains(behaviour) {
                continue;
            }
            // An optional behaviour may count twice: an atomic is both a load and a store.
            let mut found = self.found.formula.iter().flat_map(Formula::terms);
            let own = found.find(|term| term.behaviour == *behaviour).cloned();
            let term = own.unwrap_or(Term { coefficient: 1.0, behaviour: behaviour.clone() });
            for mut longer in readings.clone() {
                longer.push(term.clone());
                readings.push(longer);
            }
        }
        readings.into_iter().map(Formula::new).collect()
    }

    fn is_a_candidate(&self) -> bool {
        let standing = self.found.rivals.iter().filter(|rival| rival.refuted_by.is_none());
        let mut candidates = self.found.formula.iter().chain(standing.map(|rival| &rival.formula));
        let readings = self.readings();
        candidates.any(|one| readings.iter().any(|reading| agree(reading, one, self.findings)))
    }
}
