//! How a language other than TLA+ writes the values of a model.

use super::Model;
use crate::engine::{Annotation, Trace};
use crate::source::Span;
use crate::value::{Datum, Error};

/// Each method gives values as they are to be shown.
pub trait Notation: std::fmt::Debug + Send + Sync {
    fn variable(&self, name: &str, value: &Datum) -> Datum;
    /// What the expression at a place gives, prints or looks up.
    fn at(&self, place: Span, value: &Datum) -> Datum;
    /// The message of an error, if the evaluator's own speaks of TLA+.
    fn reworded(&self, error: &Error) -> Option<String>;
    /// For the action with this body.
    fn arguments(&self, action: Span, values: &[Datum]) -> Vec<Datum>;
    /// `None` unless a local of this name can be used at the place.
    fn local(&self, name: &str, place: Span, value: &Datum) -> Option<Datum>;
    /// For a trace of the model, as an engine gave it.
    fn annotation(&self, model: &Model, trace: &Trace) -> Annotation;
}

impl Model {
    /// As [`Notation::at`], for a model in any language.
    pub fn written(&self, place: Span, value: &Datum) -> Datum {
        self.notation.as_ref().map_or_else(|| value.clone(), |notation| notation.at(place, value))
    }
}
