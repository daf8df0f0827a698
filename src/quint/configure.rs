//! A model for a search: the initial action, the step, and what must hold.

use super::Specification;
use super::lower::{Lowerer, Mode};
use super::retrace::Retracer;
use super::traits::Traits;
use super::tree::*;
use crate::ir::{Behaviour, Kind, Model, Named, Op};
use crate::source::{Diagnostic, Severity};
use std::sync::Arc;

/// What the command line names, as definitions.
#[derive(Default)]
pub struct Formulas {
    pub behaviour: Option<[EntityId; 2]>,
    pub invariants: Vec<EntityId>,
    pub properties: Vec<EntityId>,
    pub expression: Option<EntityId>,
}

fn named(spec: &Specification, lowerer: &mut Lowerer, target: &Target, mode: Mode) -> Named {
    Named { name: spec.tree[target.entity].name.text.clone(), expr: lowerer.body_of(target, mode) }
}

/// Takes the lowerer's errors. `None` if there are any, or a constant has no value.
pub fn finish(spec: &Specification, mut lowerer: Lowerer, diagnostics: &mut Vec<Diagnostic>) -> Option<Model> {
    diagnostics.append(&mut lowerer.errors);
    for &constant in &lowerer.unknown {
        let Ident { text, span } = &spec.tree[constant].name;
        let advice = format!("give it one with --const {text}=…, or name a module that instantiates it with --main");
        diagnostics
            .push(Diagnostic::error(*span, format!("the constant `{text}` has no value")).with_note(None, advice));
    }
    diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error).then(|| lowerer.finish())
}

/// Gives the variables that an action updates, and numbers them in the order of the text.
pub fn number_variables<'a>(spec: &'a Specification, lowerer: &mut Lowerer, action: EntityId) -> Vec<&'a Target> {
    let mut updated: Vec<_> = spec.effects[action.0].updates.iter().collect();
    updated.sort_by_key(|variable| (&variable.path, spec.tree[variable.entity].name.span));
    updated.iter().for_each(|variable| _ = lowerer.variable(variable));
    updated
}

pub fn model(spec: &Arc<Specification>, diagnostics: &mut Vec<Diagnostic>) -> Option<Model> {
    let (mut lowerer, Formulas { behaviour, invariants, properties, .. }) = (Lowerer::new(spec), &spec.formulas);
    let [init, step] = (*behaviour)?;
    let initialised = number_variables(spec, &mut lowerer, init);
    lowerer.shapes.retracer = Some(Retracer::new(spec.clone()));

    // A predicate that assigns nothing, such as `x.in(S)`, describes the initial states itself.
    let mode = if initialised.is_empty() { Mode::Step } else { Mode::Init };
    let (first, mut next) =
        (named(spec, &mut lowerer, &init.into(), mode), named(spec, &mut lowerer, &step.into(), Mode::Step));
    let declared = spec.visible().filter(|(name, target)| {
        !name.contains("::") && spec.tree[target.entity].qualifier() == Some(Qualifier::Invariant)
    });
    let invariants: Vec<Target> = match invariants.is_empty() {
        true => declared.map(|(_, target)| target.clone()).collect(),
        false => invariants.iter().map(|&invariant| invariant.into()).collect(),
    };
    lowerer.model.invariants = invariants.iter().map(|target| named(spec, &mut lowerer, target, Mode::Step)).collect();
    lowerer.model.properties =
        properties.iter().map(|&entity| named(spec, &mut lowerer, &entity.into(), Mode::Step)).collect();
    for entity in invariants.iter().map(|target| target.entity).chain([init, step]) {
        if spec.survey.entities[entity.0].contains(Traits::TEMPORAL) {
            let Ident { text, span } = &spec.tree[entity].name;
            diagnostics
                .push(Diagnostic::error(*span, format!("`{text}` is a temporal formula; check it with --property")));
        }
    }

    // Quint lets a step forget a variable that nothing reads.
    let is_forgotten =
        |variable: &&Target| !spec.effects[step.0].updates.contains(*variable) && !lowerer.read.contains(*variable);
    for variable in initialised.into_iter().filter(is_forgotten) {
        let span = spec.tree[variable.entity].name.span;
        let message =
            format!("`{}` does not update `{}`, so it keeps its value", next.name, spec.tree.qualified_name(variable));
        diagnostics.push(Diagnostic::warning(span, message));
        let kept = Kind::Op(Op::Unchanged, vec![Kind::Variable(lowerer.variables[variable]).at(span)]).at(span);
        next.expr = Kind::Op(Op::And, vec![next.expr.clone(), kept]).at(next.expr.span);
    }
    lowerer.model.behaviour = Behaviour::InitNext(first, next);
    finish(spec, lowerer, diagnostics)
}

/// A model that holds only the assumptions that the main module sees, and that have all their constants.
pub fn assumptions(spec: &Specification) -> Model {
    let mut lowerer = Lowerer::new(spec);
    let instances = spec.tree[spec.main].imports.iter().filter(|&&import| !spec.tree[import].overrides.is_empty());
    let module_named = |name: &Text| spec.tree.modules.iter().skip(1).find(|module| module.name.text == *name);
    let modules =
        instances.filter_map(|&import| Some((module_named(&spec.tree[import].module.text)?, Path::from([import]))));
    for (module, path) in modules.chain([(&spec.tree[spec.main], Path::default())]) {
        for &entity in
            module.entities.iter().filter(|&&entity| spec.tree[entity].qualifier() == Some(Qualifier::Assume))
        {
            let assumption = named(spec, &mut lowerer, &Target { path: path.clone(), entity }, Mode::Step);
            lowerer.model.assumptions.push(assumption);
        }
    }
    lowerer.finish()
}
