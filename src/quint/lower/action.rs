//! Actions and runs.

use super::{Lowerer, Mode, native, number, op, truth};
use crate::ir::{Binder, Bound, Expr, Kind, LocalId, Op, Pattern};
use crate::quint::traits::Traits;
use crate::quint::tree::*;
use crate::source::Span;

impl Lowerer<'_> {
    /// An operand of `whole`. Where it guards an action, it is made to stop at its first true disjunct.
    pub(super) fn guard(&self, whole: ExprId, operand: ExprId, lowered: Expr) -> Expr {
        let (traits, span) = (self.traits(operand), lowered.span);
        let is_guard =
            self.frame.mode != Mode::Run && self.traits(whole).contains(Traits::ACTS) && !traits.contains(Traits::ACTS);
        let is_boolean = || self.spec.types.of_expr(self.tree.opened(operand).1) == crate::types::Type::Bool;
        if is_guard && traits.contains(Traits::SPLITS) && is_boolean() {
            op(Op::Equal, [lowered, truth(true, span)], span)
        } else {
            lowered
        }
    }

    pub(super) fn operand(&mut self, whole: ExprId, operand: ExprId) -> Expr {
        let lowered = self.argument(operand);
        if self.spec.types.arity_of_expr(operand) > 0 { lowered } else { self.guard(whole, operand, lowered) }
    }

    /// A use of anything but a primitive.
    pub(super) fn call(&mut self, id: ExprId, target: &Target) -> Expr {
        let (given, span) = (self.tree.arguments(id), self.tree[id].span);
        let callee = self.spec.survey.entities[target.entity.0];
        let lower = |&argument| {
            if callee.contains(Traits::ACTS) { self.operand(id, argument) } else { self.argument(argument) }
        };
        let mut arguments: Vec<Expr> = given.iter().map(lower).collect();
        let mut values = Vec::new();
        for (argument, &given) in arguments.iter_mut().zip(given) {
            if self.frame.mode == Mode::Run
                && callee.contains(Traits::MOVES)
                && self.spec.types.arity_of_expr(given) == 0
            {
                let local = self.local("argument", 0);
                values.push((local, std::mem::replace(argument, Kind::Local(local, Vec::new()).at(span))));
            }
        }
        let call = self.reference(target, arguments, span);
        self.with_values(values, call)
    }

    /// Quint evaluates arguments at the call, which shows once the callee moves on to another state.
    pub(super) fn with_values(&mut self, values: Vec<(LocalId, Expr)>, body: Expr) -> Expr {
        let span = body.span;
        values.into_iter().rfold(body, |body, (local, value)| {
            native("Quint!With", vec![value, self.lambda((vec![local], body), span)], span)
        })
    }

    /// In a run, a local value is computed at its first use, and then kept whatever the state.
    pub(super) fn outlives_state(&self, local: EntityId, whole: ExprId) -> bool {
        let is_value = self.tree[local].qualifier() != Some(Qualifier::Action);
        is_value
            && self.spec.survey.entities[local.0].contains(Traits::VARIABLES)
            && self.traits(whole).contains(Traits::MOVES)
    }

    /// As [`Lowerer::abstraction`]. An action that is retraced tells its name and its arguments.
    pub(super) fn definition(&mut self, entity: &Entity, value: ExprId) -> (Vec<LocalId>, Expr) {
        let ((params, body), Ident { text, span }) = (self.abstraction(value), &entity.name);
        if self.frame.mode != Mode::Retrace || entity.qualifier() != Some(Qualifier::Action) {
            return (params, body);
        }
        let mut arguments = vec![body, self.string(&super::spoken(text), *span)];
        let values = params.iter().filter(|&&param| self.model.local(param).arity == 0);
        arguments.extend(values.map(|&param| Kind::Local(param, Vec::new()).at(*span)));
        (params, native("Retrace!Action", arguments, *span))
    }

    /// `nondet local = … body`
    pub(super) fn choice(&mut self, local: EntityId, body: ExprId, span: Span) -> Expr {
        let value = self.tree[local].body().expect("only a built-in operator has no body");
        let (mut set, at) = (self.expr(self.tree.arguments(value)[0]), self.tree[value].span);
        if self.tree.primitive(value) == Some("apalache::generate") {
            self.shapes.failures.insert(at, "`apalache::generate` needs --engine symbolic");
            set = op(Op::SetOf, [native("Apalache!Gen", vec![set], at)], at);
        }
        let (chosen, body) = (self.bind(local, body), self.expr(body));
        match self.frame.mode {
            Mode::Run => native("Quint!Pick", vec![set, self.lambda((vec![chosen], body), span)], at),
            Mode::Retrace => {
                self.picks.insert(at, super::spoken(&self.tree[local].name.text).to_string());
                self.shapes.places.insert(at, self.spec.types.of_entity(local));
                native("Retrace!Pick", vec![set, self.lambda((vec![chosen], body), span)], at)
            }
            _ => Kind::Bind(Binder::Exists, vec![Bound { pattern: Pattern::Name(chosen), domain: Some(set) }], body)
                .at(span),
        }
    }

    pub(super) fn assignment(&mut self, variable: ExprId, value: ExprId, span: Span) -> Expr {
        let (at, value) = (self.tree[variable].span, self.expr(value));
        let is_variable = |target: &&Target| matches!(self.tree[target.entity].kind, EntityKind::Variable(_));
        let Some(target) = self.tree[variable].target.as_ref().filter(is_variable) else {
            return self.error(at, "only a variable that is named outright can be updated");
        };
        let id = self.variable(&target.within(&self.frame.path));
        match self.frame.mode {
            Mode::Step => op(Op::Equal, [op(Op::Prime, [Kind::Variable(id).at(at)], at), value], span),
            Mode::Init => op(Op::Equal, [Kind::Variable(id).at(at), value], span),
            Mode::Run => native("Quint!Assign", vec![number(id.0 as usize, at), value], span),
            Mode::Retrace => native("Retrace!Assign", vec![number(id.0 as usize, at), value], span),
        }
    }

    /// `all` or `any`.
    pub(super) fn combination(&mut self, id: ExprId, connective: Op) -> Expr {
        let parts: Vec<_> = self.tree.arguments(id).iter().map(|&part| self.operand(id, part)).collect();
        match (&parts[..], self.frame.mode) {
            (_, Mode::Retrace) if connective == Op::Or => native("Retrace!Any", parts, self.tree[id].span),
            ([only], _) => only.clone(),
            (_, Mode::Run) => {
                native(if connective == Op::And { "Quint!All" } else { "Quint!Any" }, parts, self.tree[id].span)
            }
            _ => Kind::Op(connective, parts).at(self.tree[id].span),
        }
    }

    /// A part of a run. If it is a single step, the trace will show where it is written.
    pub(super) fn run(&mut self, id: ExprId) -> Expr {
        let (params, body) = self.tree.opened(id);
        let (locals, span) = (params.iter().map(|&param| self.bind(param, body)).collect(), self.tree[body].span);
        let mut lowered = self.argument(body);
        if self.traits(body).contains(Traits::ACTS) && self.spec.types.arity_of_expr(body) == 0 {
            lowered = native("Quint!Step", vec![lowered], span);
        }
        if params.is_empty() { lowered } else { self.lambda((locals, lowered), span) }
    }

    /// `then`, `reps`, `expect` or `fail`.
    pub(super) fn sequence(&mut self, id: ExprId, name: &str) -> Expr {
        let span = self.tree[id].span;
        if self.frame.mode != Mode::Run {
            return self.error(span, format!("`{name}` belongs in a run; `kripke test` executes those"));
        }
        let mut parts: Vec<_> = self.tree.arguments(id).iter().map(|&part| self.run(part)).collect();
        match name {
            "then" => native("Quint!Then", parts, span),
            "reps" => native("Quint!Reps", parts, span),
            "expect" => {
                parts[1] = native("Quint!Assert", vec![parts[1].clone()], self.tree[self.tree.arguments(id)[1]].span);
                native("Quint!Expect", parts, span)
            }
            _ => Kind::Op(Op::Not, parts).at(span),
        }
    }
}
