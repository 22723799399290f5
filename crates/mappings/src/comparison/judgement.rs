//! The outcome for one published event.

use pmuscope_dataset::{Behaviour, EventFinding, Findings, Formula, Source, Term, Verdict};

use super::Outcome::{
    self, Consistent, Contradicted, Missing, NotExercised, NotMeasured, Reproduced,
};
use crate::agreement::{DECISIVE, agree, differences, exercised_part, list, overlap, slack};
use crate::responses::median;
use crate::{Entry, Expectation};

/// These happen inside the kernel, where a run that counts only user mode cannot see them.
const KERNEL_ONLY: [&str; 3] = ["context_switches", "tlb_flushes", "signals"];

/// An event with no fitting formula still tracks one if it is within this factor of it...
const NEAR: f64 = 2.0;
/// ...on this share of the workloads that show the behaviour...
const MOST: f64 = 0.75;
/// ...and its usual rate there is this many times its usual rate elsewhere.
const CONTRAST: f64 = 4.0;

pub(super) fn judge(
    entry: &Entry,
    found: Option<&EventFinding>,
    findings: &Findings,
) -> (Outcome, String) {
    let found = match found {
        Some(found) if found.verdict == Verdict::Unmeasured => {
            return (NotMeasured, found.note.clone());
        }
        Some(found) => found,
        None if entry.config1 != 0 => {
            return (NotMeasured, "it needs a config1 value, which sweeps do not set".to_owned());
        }
        None => return (NotMeasured, "it is not in this run".to_owned()),
    };
    let Some(expected) = &entry.expected else {
        return (NotExercised, "no behaviour is known for it, so nothing was checked".to_owned());
    };
    let (formula, absent) = exercised_part(&expected.formula, findings);
    if formula.terms().is_empty() {
        return (NotExercised, absence(&absent, findings));
    }
    if found.verdict == Verdict::Silent {
        return silence(&formula, findings);
    }
    let (outcome, note) = Case { expected, formula: &formula, found, findings }.outcome();
    match outcome {
        Reproduced if !absent.is_empty() => (outcome, absence(&absent, findings)),
        _ => (outcome, note),
    }
}

fn absence(absent: &[Behaviour], findings: &Findings) -> String {
    let is_known = |behaviour: &&Behaviour| {
        Behaviour::built_in().any(|known| known == **behaviour)
            || findings.workloads.iter().any(|workload| workload.known.contains_key(*behaviour))
    };
    match absent.iter().find(|behaviour| !is_known(behaviour)) {
        Some(unknown) => format!("neither pmuscope nor this run knows the behaviour {unknown}"),
        None => format!("this run did not exercise {}", list(absent)),
    }
}

fn silence(formula: &Formula, findings: &Findings) -> (Outcome, String) {
    let metadata = &findings.metadata;
    let is_hidden = |term: &Term| KERNEL_ONLY.contains(&term.behaviour.name());
    if metadata.source == Source::Perf
        && !metadata.includes_kernel
        && formula.terms().iter().all(is_hidden)
    {
        return (NotMeasured, "it counts in kernel mode, which this run left out".to_owned());
    }
    let doubt =
        if metadata.machine.hypervisor.is_empty() { "" } else { "; a hypervisor may filter it" };
    (Missing, format!("silent, although this run exercised {formula}{doubt}"))
}

/// An active event whose expected behaviour was exercised.
struct Case<'a> {
    expected: &'a Expectation,
    /// The exercised part of the expected formula.
    formula: &'a Formula,
    found: &'a EventFinding,
    findings: &'a Findings,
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
        let main = self.found.behaviour.as_ref();
        if main
            .is_some_and(|main| formula.terms().iter().any(|term| overlap(&term.behaviour, main)))
        {
            return (Consistent, String::new());
        }
        match self.tracks() {
            Some(true) => (Consistent, format!("it rises with {formula}, but not count for count")),
            Some(false) => (Contradicted, format!("it does not follow {formula}")),
            None if main.is_some() && self.found.response.is_none() => {
                (Contradicted, format!("it does not follow {formula}"))
            }
            None => (NotExercised, format!("too few of its workloads show {formula}")),
        }
    }

    /// The outcome for an identified event, unless the expectation is too loose to settle it.
    fn counted(&self, found: &Formula) -> Option<(Outcome, String)> {
        let (found, _) = exercised_part(found, self.findings);
        let readings = self.readings();
        let gaps =
            readings.iter().filter_map(|reading| differences(reading, &found, self.findings));
        let closest = gaps.min_by_key(Vec::len)?;
        let Some(&row) = closest.first() else { return Some((Reproduced, String::new())) };
        let example = &self.findings.workloads[row].name;
        if closest.len() < DECISIVE {
            return Some((
                Consistent,
                format!("the formulas differ, but only on {example} or one more"),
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
            let found = self.found.formula.iter().flat_map(Formula::terms);
            let own = found.clone().find(|term| term.behaviour == *behaviour).cloned();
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

    /// Whether the counts themselves rise with the expected formula; `None` if they cannot tell.
    fn tracks(&self) -> Option<bool> {
        let measured = &self.found.response.as_ref()?.measured;
        let mut rows = Vec::new();
        for (workload, count) in self.findings.workloads.iter().zip(measured) {
            if let Some(predicted) = self.formula.predict(workload).filter(|_| count.is_finite()) {
                let length = workload.count("instructions").unwrap_or(1.0).max(1.0);
                let predicted = if predicted > slack(workload) { predicted } else { 0.0 };
                rows.push((predicted / length, f64::from(*count) / length));
            }
        }
        // Where the behaviour is only a loop's overhead, everything else outweighs it.
        let peak = rows.iter().map(|row| row.0).fold(0.0, f64::max);
        let (shown, elsewhere): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.0 > 0.1 * peak);
        if shown.len() < DECISIVE {
            return None;
        }
        let scale = if self.expected.count_for_count {
            1.0
        } else {
            median(shown.iter().map(|(predicted, count)| count / predicted))?
        };
        let is_near = |(predicted, count): &&(f64, f64)| {
            let ratio = count / (scale * predicted);
            ratio >= 1.0 / NEAR && ratio <= NEAR
        };
        let near = shown.iter().filter(is_near).count() as f64 >= MOST * shown.len() as f64;
        let usual = median(shown.iter().map(|row| row.1))?;
        Some(match median(elsewhere.iter().map(|row| row.1)) {
            // A stall lasts longer in one workload than in another, so only the contrast is left.
            Some(background) => {
                let is_loose = !self.expected.count_for_count && scale >= 1.0 / CONTRAST;
                usual > CONTRAST * background && (is_loose || near && self.expected.count_for_count)
            }
            None => near,
        })
    }
}
