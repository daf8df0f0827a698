//! Puts the values of a result into the notation of its model's language. After that they can only be shown.

use super::{ActionLabel, Outcome, Trace};
use crate::ir::Model;
use crate::value::Datum;

impl ActionLabel {
    pub fn restate(&mut self, model: &Model) {
        if let Some(notation) = &model.notation {
            self.arguments = notation.arguments(self.span, &self.arguments);
        }
    }
}

impl Trace {
    /// For ITF. It must come before [`Trace::restate`].
    pub fn annotate(&mut self, model: &Model) {
        self.annotation = model.notation.as_ref().map(|notation| notation.annotation(model, self));
    }

    pub fn restate(&mut self, model: &Model) {
        let Some(notation) = &model.notation else { return };
        for step in &mut self.steps {
            step.state.iter_mut().for_each(|(name, value)| *value = notation.variable(name, value));
        }
        let actions = self.steps.iter_mut().map(|step| &mut step.action).chain([&mut self.loop_action]);
        actions.flatten().for_each(|action| action.restate(model));
    }
}

impl Outcome {
    pub fn restate(&mut self, model: &Model) {
        let Some(notation) = &model.notation else { return };
        self.trace.iter_mut().for_each(|trace| trace.restate(model));
        // Each reason repeats the bindings of the one before, even if it lies in another definition.
        let mut known: Vec<(String, Datum)> = Vec::new();
        for reason in &mut self.explanation {
            for (name, value) in reason.bindings.iter().skip(known.len()) {
                let written = notation.local(name, reason.span, value);
                known.push((name.clone(), written.unwrap_or_else(|| notation.at(reason.span, value))));
            }
            reason.bindings.clone_from(&known);
        }
    }
}
