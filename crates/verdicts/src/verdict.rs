//! Puts the fits together into one event's verdict.

use pmuscope_capacity::stats::median;
use pmuscope_capacity::{Geometry, Signal};
use pmuscope_dataset::{Behaviour, Caveat, Formula, Term, Verdict};

use crate::clock::{self, Clock};
use crate::column::Addend;
use crate::design::Design;
use crate::explanation::Explanation;
use crate::identify::{self, Identification, Judgement};
use crate::model::Model;
use crate::related::{self, Relation};
use crate::target::Target;
use crate::threshold::regression::CLOSE_TOLERANCE;
use crate::threshold::{DECISIVE_ROWS, QUIET_SHARE, TELLING_FLOORS, THIN_SUPPORT};
use crate::{meaning, qualifier};

/// Extra terms that make no rival formula, each with its note. A store that bypasses the cache may
/// well be called a miss, and a flush a store.
const EXCUSED: [(&str, &str); 2] = [
    ("nt_stores", "non-temporal stores count at any footprint"),
    ("cache_flushes", "flushes of a line count too"),
];

pub fn explain(design: &Design, geometry: &Geometry, signal: &Signal) -> Explanation {
    let target = Target::new(design, signal);
    let mut explanation = decide(design, &target);
    // Workloads of equal length look like an offset until a formula says what they are.
    let is_active = |(count, floor): &(&f32, &f32)| {
        **count - explanation.model.intercept > TELLING_FLOORS * **floor
    };
    explanation.active_rows = match explanation.formula {
        Some(_) => signal.counts.iter().zip(&target.floors).filter(is_active).count(),
        None => target.active_rows(),
    };
    if explanation.formula.is_some() && explanation.active_rows < THIN_SUPPORT {
        explanation.notes.push(format!("thin support: {} workloads", explanation.active_rows));
    }
    if explanation.behaviour.is_some() && !explanation.model.terms.is_empty() {
        let is_identified = explanation.verdict == Verdict::Identified;
        explanation.qualifiers =
            qualifier::settle(design, &target, &explanation.model, is_identified);
        explanation.rivals = identify::refuted_rivals(design, &target, &explanation.model);
        explanation
            .notes
            .extend(explanation.behaviour.as_ref().and_then(|main| geometry.limit(main)));
    }
    explanation.meaning = meaning::sentence(&explanation, geometry);
    explanation
}

fn decide(design: &Design, target: &Target) -> Explanation {
    if target.signal.counts.iter().all(|count| count.is_nan()) {
        return Explanation::bare(Verdict::Unmeasured).noting("no workload has a count");
    }
    if target.signal.caveat == Some(Caveat::Echo) {
        return Explanation::bare(Verdict::Unexplained)
            .noting("it only echoes the event that its counter held before");
    }
    match target.active_rows() {
        0 if target.is_telling(target.offset) => {
            let note = format!("about {:.0} in every workload", target.offset);
            // A constant is the harness's, unless it is as large as what the workloads do.
            let is_large =
                target.offset > QUIET_SHARE * median(design.size.iter().copied()).unwrap_or(0.0);
            let verdict = if is_large { Verdict::Unexplained } else { Verdict::Silent };
            return Explanation::bare(verdict).noting(note);
        }
        0 => return Explanation::bare(Verdict::Silent),
        few if few < DECISIVE_ROWS => {
            return Explanation::bare(Verdict::Unexplained)
                .noting("active in too few workloads to fit");
        }
        _ => {}
    }

    if let Some(found) = identify::identify(design, target, target.offset) {
        return identified(design, target, found);
    }
    let selected = related::select(design, target);
    // Where no workload is quiet, only a fit can tell what the harness adds.
    let other_offsets = [selected.intercept, 0.0];
    let mut other_offsets =
        other_offsets.into_iter().filter(|offset| (offset - target.offset).abs() > target.floor);
    if let Some(found) = other_offsets.find_map(|offset| identify::identify(design, target, offset))
    {
        return identified(design, target, found);
    }
    match (related::validate(design, target, &selected), clock::follow(design, target)) {
        // An emulator's clock may itself be made from one behaviour, which then says more.
        (Some(relation), Some(clock))
            if relation.model.terms.len() == 1 && relation.agreement >= clock.agreement =>
        {
            related(design, target, relation)
        }
        (_, Some(clock)) => timed(clock),
        (Some(relation), None) => related(design, target, relation),
        (None, None) => match related::under_a_ceiling(design, target) {
            Some(relation) => related(design, target, relation).noting(
                "it counts far fewer in some workloads, whose branches a predictor may learn",
            ),
            None => Explanation::bare(Verdict::Unexplained),
        },
    }
}

fn identified(design: &Design, target: &Target, found: Identification) -> Explanation {
    let Identification { model, held_out, agreement, mut open_rivals } = found;
    let extras = identify::unchecked_extras(design, target, &model);
    let name = |extra: usize| design.columns[extra].behaviour.name();
    let (excused, extras): (Vec<_>, Vec<_>) =
        extras.into_iter().partition(|&extra| EXCUSED.iter().any(|it| it.0 == name(extra)));
    open_rivals.extend(
        extras
            .iter()
            .map(|&extra| [&model.terms[..], &[Addend { column: extra, factor: 1.0 }]].concat()),
    );
    let confirmation = identify::confirm(design, target, &model);
    let blemishes = identify::blemishes(design, target, &model);
    let predicted = held_out.predictions(design);
    let mut explanation = Explanation::of(design, Verdict::Identified, model, agreement, predicted);
    explanation.confirmation_error = confirmation.error.map(f64::from);
    let rivals = formulas(design, &open_rivals).chain(unaligned_twin(design, &explanation.model));
    let rivals: Vec<_> = rivals.collect();
    if !rivals.is_empty() {
        return explanation.torn_between(design, rivals);
    }
    let remarks = EXCUSED.iter().filter(|it| excused.iter().any(|&extra| name(extra) == it.0));
    explanation.notes.extend(remarks.map(|it| it.1.to_owned()));
    explanation.blemishes = blemishes.notes.len();
    explanation.notes.extend(blemishes.notes);
    if !confirmation.holds() || blemishes.is_disproved {
        let (failed, tried) = (confirmation.failed, confirmation.tried);
        return explanation.demoted(format!("it fails {failed} of {tried} confirmation workloads"));
    }
    if design.counts_twice(&explanation.model.terms) {
        return explanation.demoted("it counts some kinds of miss twice".to_owned());
    }
    if target.signal.caveat == Some(Caveat::CounterDependent) {
        return explanation.demoted("its counts depend on the counter that it is given".to_owned());
    }
    explanation
}

fn formulas(design: &Design, sums: &[Vec<Addend>]) -> impl Iterator<Item = Formula> {
    sums.iter().map(|terms| design.formula(terms))
}

/// An access that crosses a line is unaligned too. If no workload has other unaligned accesses,
/// an event may count either.
fn unaligned_twin(design: &Design, model: &Model) -> Option<Formula> {
    let mut terms = design.formula(&model.terms).terms().to_vec();
    let twin = match terms[0].behaviour.name() {
        "line_splits" => "unaligned_accesses",
        "line_split_loads" => "unaligned_loads",
        "line_split_stores" => "unaligned_stores",
        _ => return None,
    };
    terms[0].behaviour = Behaviour::new(twin);
    design.column(twin).is_none().then(|| Formula::new(terms))
}

fn related(design: &Design, target: &Target, relation: Relation) -> Explanation {
    let Relation { model, predicted, agreement } = relation;
    let error = identify::confirm(design, target, &model).error;
    let twins = twins(design, &model);
    let is_near_whole = model.terms.iter().all(|term| (term.factor - 1.0).abs() < CLOSE_TOLERANCE);
    let veto = Judgement::new(design, target, &model, |_| &model).vetoing_family(design);
    let mut explanation = Explanation::of(design, Verdict::Related, model, agreement, predicted);
    explanation.confirmation_error = error.map(f64::from);
    if let Some(row) = veto.filter(|_| is_near_whole) {
        let name = &design.workloads[row].name;
        explanation.notes.push(format!("not count for count in {name} and workloads like it"));
    }
    if twins.is_empty() {
        explanation
    } else {
        explanation.torn_between(design, formulas(design, &twins).collect())
    }
}

/// The formulas whose main term is another behaviour that no workload separates from this one's.
fn twins(design: &Design, model: &Model) -> Vec<Vec<Addend>> {
    let main = &design.columns[model.terms[0].column];
    let is_twin = |&&other: &&usize| {
        let pairs = main.values.iter().zip(&design.columns[other].values);
        pairs.filter(|(a, b)| (*a - *b).abs() > 0.0).count() == 0
    };
    let swap =
        |&column: &usize| [&[Addend { column, ..model.terms[0] }], &model.terms[1..]].concat();
    design.neighbours(model.terms[0].column).iter().filter(is_twin).map(swap).collect()
}

fn timed(clock: Clock) -> Explanation {
    let cycles = Behaviour::new("cycles");
    Explanation {
        formula: Some(Formula::new(vec![Term { coefficient: 1.0, behaviour: cycles.clone() }])),
        behaviour: Some(cycles),
        agreement: Some(f64::from(clock.agreement)),
        predicted: clock.predicted,
        ..Explanation::bare(Verdict::Related)
    }
    .noting(format!("{:.3} counts a nanosecond", clock.per_nanosecond))
}
