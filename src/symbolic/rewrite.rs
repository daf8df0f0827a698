//! Looks through a model's expressions, and replaces some.

use crate::ir::{Behaviour, Bound, Expr, Kind, Model, Named, Update};
use crate::value::Datum;
use hashbrown::HashSet;
use std::collections::BTreeSet;

/// Is there such an expression in these, or in a definition that they use?
pub fn reaches<'m>(
    roots: impl IntoIterator<Item = &'m Expr>,
    model: &'m Model,
    mut is_wanted: impl FnMut(&Expr) -> bool,
) -> bool {
    let (mut pending, mut seen): (Vec<&Expr>, _) = (roots.into_iter().collect(), HashSet::new());
    while let Some(expr) = pending.pop() {
        if is_wanted(expr) {
            return true;
        }
        if let Kind::Call(def, _) | Kind::Operator(def) = expr.kind
            && seen.insert(def)
        {
            pending.push(&model.def(def).body);
        }
        expr.for_each_child(|child| pending.push(child));
    }
    false
}

/// The strings that the model's definitions name.
pub fn strings(model: &Model) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    reaches(model.defs.iter().map(|def| &def.body), model, |expr| {
        if let Kind::Literal(Datum::String(text)) = &expr.kind {
            found.insert(text.clone());
        }
        false
    });
    found.extend(model.symbols.iter().filter(|text| text.contains("_OF_")).map(|text| text.to_string()));
    found
}

/// `replace` is given each expression, and its copy with the operands rewritten.
fn rewritten(expr: &Expr, replace: &impl Fn(&Expr, Expr) -> Expr) -> Expr {
    let one = |expr: &Expr| rewritten(expr, replace);
    let mut kind = expr.kind.clone();
    match &mut kind {
        Kind::Literal(_) | Kind::Variable(_) | Kind::Operator(_) => return replace(expr, expr.clone()),
        Kind::Mapped(_, inner) | Kind::Let(_, inner) | Kind::Enabled(inner, _) => *inner = one(inner),
        Kind::Local(_, parts) | Kind::Call(_, parts) | Kind::Op(_, parts) | Kind::Native(_, parts) => {
            parts.iter_mut().for_each(|part| *part = one(part))
        }
        Kind::Bind(_, bounds, body) => {
            bounds.iter_mut().flat_map(|Bound { domain, .. }| domain).chain([body]).for_each(|part| *part = one(part))
        }
        Kind::Record(fields) | Kind::RecordSet(fields) => fields.iter_mut().for_each(|field| field.1 = one(&field.1)),
        Kind::Except(base, updates) => {
            let parts = updates.iter_mut().flat_map(|Update { path, value, .. }| path.iter_mut().chain([value]));
            parts.chain([base]).for_each(|part| *part = one(part))
        }
        Kind::Case(arms, other) => {
            arms.iter_mut().flat_map(|(guard, arm)| [guard, arm]).chain(other).for_each(|part| *part = one(part))
        }
        Kind::Fairness { subscript, action, .. } => (*subscript, *action) = (one(subscript), one(action)),
    }
    replace(expr, kind.at(expr.span))
}

/// Rewrites every definition, and every formula that the symbolic engine uses.
pub fn rewrite(model: &mut Model, replace: impl Fn(&Expr, Expr) -> Expr) {
    let behaviour: Vec<&mut Named> = match &mut model.behaviour {
        Behaviour::None => Vec::new(),
        Behaviour::InitNext(init, next) => vec![init, next],
        Behaviour::Spec(spec) => vec![spec],
    };
    let Model { assumptions, invariants, properties, constraints, action_constraints, .. } = model;
    let lists = [assumptions, invariants, properties, constraints, action_constraints];
    let formulas = lists.into_iter().flatten().chain(behaviour).chain(&mut model.constant_predicate);
    for expr in formulas.map(|named| &mut named.expr).chain(model.defs.iter_mut().map(|def| &mut def.body)) {
        *expr = rewritten(expr, &replace);
    }
}
