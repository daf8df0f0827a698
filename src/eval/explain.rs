//! Why a formula is false.

use super::lazy::Flow;
use super::{Machine, Scope};
use crate::engine::Reason;
use crate::ir::{Binder, Bound, Expr, Kind, Op, Pattern};
use crate::value::{Datum, Value};

/// A recursive definition is followed only so far.
const MOST_STEPS: usize = 64;

type Bindings = Vec<(String, Datum)>;

/// The way down from a formula that is false in the machine's state to the conjunct that makes it so.
pub fn explain(m: &mut Machine, expr: &Expr, scope: &Scope) -> Vec<Reason> {
    let (mut expr, mut scope, mut bindings) = (expr.clone(), scope.clone(), Bindings::new());
    let mut reasons = Vec::<Reason>::new();
    for _ in 0..MOST_STEPS {
        let is_users = !m.runtime.model.sources.file(expr.span.file).built_in;
        let opened = scope.open(&expr, m.runtime);
        let is_bare_name =
            reasons.is_empty() && opened.is_some() || matches!(expr.kind, Kind::Let(..) | Kind::Local(..));
        if is_users && !is_bare_name {
            reasons.push(Reason { span: expr.span, bindings: bindings.clone() });
        }
        let Some(next) = opened.or_else(|| false_part(m, &expr, &scope, &mut bindings)) else { break };
        (expr, scope) = next;
    }
    reasons
}

fn truth(m: &mut Machine, expr: &Expr, scope: &Scope) -> Option<bool> {
    m.compile_in(expr, scope).truth(m).ok()
}

fn false_part(m: &mut Machine, expr: &Expr, scope: &Scope, bindings: &mut Bindings) -> Option<(Expr, Scope)> {
    let part = match &expr.kind {
        Kind::Op(Op::And, parts) => parts.iter().find(|part| truth(m, part, scope) == Some(false))?,
        Kind::Op(Op::Implies, parts) => &parts[1],
        Kind::Op(Op::BoxAction, parts) => &parts[0],
        Kind::Op(Op::If, parts) => &parts[if truth(m, &parts[0], scope)? { 1 } else { 2 }],
        Kind::Case(arms, other) => {
            arms.iter().find(|arm| truth(m, &arm.0, scope) == Some(true)).map(|arm| &arm.1).or(other.as_ref())?
        }
        Kind::Bind(Binder::Forall, bounds, body) => {
            // One compiled search finds the witnesses: `CHOOSE` for each bound in turn, with the rest quantified.
            let mut scope = scope.clone();
            for (at, bound) in bounds.iter().enumerate() {
                let rest = match &bounds[at + 1..] {
                    [] => body.clone(),
                    rest => Kind::Bind(Binder::Forall, rest.to_vec(), body.clone()).at(expr.span),
                };
                let search =
                    Kind::Bind(Binder::Choose, vec![bound.clone()], Kind::Op(Op::Not, vec![rest]).at(expr.span));
                let witness = m.compile_in(&search.at(expr.span), &scope).built(m).ok()?;
                scope = bind(m, bound, witness, &scope)?;
                let name = |&local| m.runtime.model.local(local).name.to_string();
                bindings.extend(
                    bound
                        .pattern
                        .locals()
                        .iter()
                        .map(name)
                        .zip(parts(bound, witness).iter().map(|part| part.to_datum())),
                );
            }
            return Some((body.clone(), scope));
        }
        _ => return None,
    };
    Some((part.clone(), scope.clone()))
}

fn parts(bound: &Bound, member: Value) -> Vec<Value> {
    if matches!(bound.pattern, Pattern::Name(_)) { vec![member] } else { member.items().to_vec() }
}

fn bind(m: &Machine, bound: &Bound, member: Value, scope: &Scope) -> Option<Scope> {
    let (locals, values) = (bound.pattern.locals(), parts(bound, m.runtime.heap.keep(member)));
    let bind = |scope: Scope, (&local, &value)| scope.with_value(local, value);
    (locals.len() == values.len()).then(|| locals.iter().zip(&values).fold(scope.clone(), bind))
}

impl Machine<'_> {
    /// A scope for each way to bind the variables of a quantifier over constant sets.
    pub fn unroll(&mut self, expr: &Expr, bounds: &[Bound], scope: &Scope) -> crate::value::Result<Vec<Scope>> {
        let mut scopes = vec![scope.clone()];
        for bound in bounds {
            let site = scope.site(expr);
            let Some(domain) = &bound.domain else {
                return crate::value::fail("an unbounded quantifier cannot be checked")
                    .map_err(|error| site.locate(error));
            };
            let (set, mut inner) = (self.compile_in(domain, scope).lazy(self)?, Vec::new());
            let extend = |m: &mut Machine, member: Value| {
                for scope in &scopes {
                    inner.push(
                        bind(m, bound, member, scope)
                            .map_or_else(|| member.expected("a tuple of the right length"), Ok)?,
                    );
                }
                Ok(Flow::Drop)
            };
            self.each_member(set, extend).map_err(|error| site.locate(error))?;
            scopes = inner;
        }
        Ok(scopes)
    }
}
