//! What the fits conclude about one event.

use pmuscope_capacity::Signal;
use pmuscope_dataset::{Behaviour, Caveat, Formula, Qualifier, Rival, Verdict};

use crate::column::Addend;
use crate::design::Design;
use crate::model::Model;

/// The most rival formulas that a note lists.
const LISTED_RIVALS: usize = 6;

/// An event's finding, without its identity.
#[derive(Default)]
pub struct Explanation {
    pub verdict: Verdict,
    pub model: Model,
    pub formula: Option<Formula>,
    pub behaviour: Option<Behaviour>,
    /// True unless it has no main term, or a rival formula has another.
    pub(crate) is_main_term_sure: bool,
    /// The lesser terms that were left out of the model, because their knees have no name.
    pub(crate) unnamed: Vec<Addend>,
    pub agreement: Option<f64>,
    pub active_rows: usize,
    pub qualifiers: Vec<Qualifier>,
    pub meaning: String,
    pub notes: Vec<String>,
    /// How many of the notes are about what the formula gets wrong.
    pub(crate) blemishes: usize,
    pub rivals: Vec<Rival>,
    pub confirmation_error: Option<f64>,
    pub predicted: Vec<f32>,
}

impl Explanation {
    /// An echo's counts are another event's, so they are no lead to this one.
    pub fn is_worth_leads(&self, signal: &Signal) -> bool {
        self.verdict.is_active() && signal.caveat != Some(Caveat::Echo)
    }

    pub(crate) fn bare(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }

    /// `verdict`, unless it would rest on a knee that has no name. If only a lesser term does, the
    /// event is still related to the others.
    pub(crate) fn of(
        design: &Design,
        verdict: Verdict,
        mut model: Model,
        agreement: f32,
        predicted: Vec<f32>,
    ) -> Self {
        let doubt = |term: &Addend| design.columns[term.column].doubt.clone();
        let notes: Vec<_> = model.terms.iter().filter_map(doubt).collect();
        let verdict = match model.terms.first().and_then(doubt) {
            Some(_) => Verdict::Ambiguous,
            None if notes.is_empty() => verdict,
            None => Verdict::Related,
        };
        let is_named = verdict != Verdict::Ambiguous;
        let unnamed =
            model.terms.extract_if(.., |term| is_named && doubt(term).is_some()).collect();
        let main = model.terms.first().filter(|_| is_named);
        Self {
            formula: is_named.then(|| design.formula(&model.terms)),
            behaviour: main.map(|main| design.columns[main.column].behaviour.clone()),
            is_main_term_sure: is_named,
            unnamed,
            agreement: Some(f64::from(agreement)),
            notes,
            predicted,
            model,
            ..Self::bare(verdict)
        }
    }

    pub(crate) fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn demoted(mut self, reason: String) -> Self {
        self.verdict = self.verdict.max(Verdict::Related);
        self.noting(reason)
    }

    pub(crate) fn torn_between(mut self, design: &Design, rivals: Vec<Formula>) -> Self {
        self.verdict = Verdict::Ambiguous;
        let main = self.behaviour.take();
        self.is_main_term_sure =
            rivals.iter().all(|it| Some(&it.terms()[0].behaviour) == main.as_ref());
        let rival = |formula| Rival { formula, refuted_by: None };
        self.rivals = rivals.into_iter().take(LISTED_RIVALS).map(rival).collect();
        let formulas = [design.formula(&self.model.terms)].into_iter();
        let formulas = formulas.chain(self.rivals.iter().map(|rival| rival.formula.clone()));
        let listed: Vec<_> = formulas.map(|formula| formula.to_string()).collect();
        self.noting(format!("these fit equally well: {}", listed.join(" | ")))
    }
}
