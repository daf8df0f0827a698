//! Type inference for TLA+, on the IR, with Apalache's `@type` comments.

mod annotations;
mod definitions;
mod expr;
mod notation;
mod overload;
mod signatures;
#[cfg(test)]
mod tests;

use super::Type;
use crate::ir::{Behaviour, DefId, Expr, Model, Node};
use crate::source::{Diagnostic, Severity};
use crate::tla::Definitions;
use definitions::{Inference, Rules};
use hashbrown::HashMap;
use std::sync::Arc;

/// The types in a model. What inference could not settle is a `Type::Variable`.
#[derive(Debug)]
pub struct Typing {
    /// By `VariableId`.
    pub variables: Vec<Type>,
    /// Where the model has no type. TLA+ allows that, so these matter only to who needs a type and finds none.
    pub errors: Vec<Diagnostic>,
    generated: HashMap<usize, Type>,
}

fn address(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

impl Typing {
    /// The type of a use of `Gen`, which must be a node of the model that was inferred.
    pub fn generated(&self, expr: &Expr) -> Option<&Type> {
        self.generated.get(&address(expr))
    }
}

/// Infers the types of a model to check. Records may differ in their fields, and a model value may have any type.
pub fn infer(model: &Model) -> Typing {
    let mut inference = Inference::new(model, None);
    let behaviour = match &model.behaviour {
        Behaviour::None => Vec::new(),
        Behaviour::InitNext(init, next) => vec![init, next],
        Behaviour::Spec(spec) => vec![spec],
    };
    let others = [&model.assumptions, &model.invariants, &model.properties, &model.constraints];
    for formula in behaviour.into_iter().chain(others.into_iter().flatten()).chain(&model.action_constraints) {
        inference.formula(&formula.expr);
    }
    // Whatever else an engine may evaluate, such as the predicate on the constants.
    inference.definitions_in_use();
    inference.finish();
    let resolve = |term| inference.unifier.resolve(term);
    Typing {
        variables: inference.variables.iter().copied().map(resolve).collect(),
        generated: inference.generated.iter().map(|&(node, term)| (node, resolve(term))).collect(),
        errors: inference.diagnostics.into_iter().filter(|found| found.severity == Severity::Error).collect(),
    }
}

/// What `kripke typecheck` finds.
#[derive(Debug)]
pub struct Checked {
    /// The root module's constants and variables.
    pub declarations: Vec<(Arc<str>, Type)>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    pub fn is_well_typed(&self) -> bool {
        self.diagnostics.iter().all(|found| found.severity != Severity::Error)
    }
}

/// Checks every definition, whether or not a model would use it.
pub fn check(definitions: &Definitions) -> Checked {
    let model = &definitions.model;
    let mut inference = Inference::new(model, Some(definitions));
    inference.rules = if inference.is_fully_annotated() { Rules::Annotated } else { Rules::Inferred };
    inference.definitions_in_use();
    for assumption in &model.assumptions {
        inference.formula(&assumption.expr);
    }
    inference.finish();
    let constant = |&id: &DefId| (model.def(id).name.clone(), inference.type_of(id));
    let variables = model.variables.iter().zip(&inference.variables);
    let variables = variables.map(|(variable, &term)| (variable.name.clone(), inference.unifier.resolve(term)));
    let declarations = definitions.constants.iter().map(constant).chain(variables).collect();
    Checked { declarations, diagnostics: crate::tla::abridged(inference.diagnostics) }
}
