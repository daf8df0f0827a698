//! Loops over a set in the state often care for few members: those of one type, say, and for one receiver.
//!
//! The leading tests of a loop's condition become data, and only the members that pass them count as read. A member
//! that fails one would have been dismissed by the same test, so no result or error is lost.

use super::{Compiler, Target};
use crate::eval::code::{Code, Slot};
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Scope};
use crate::ir::{Bound, Expr, Kind, Op};
use crate::layout::{self, Relation};
use crate::value::set::Items;
use crate::value::{Datum, Result, Value, function};

/// The members that can affect a loop's result.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    /// Those for which this formula has this value.
    Where(&'a Expr, bool),
}

struct Test {
    /// A tuple of the keys that lead to a part of the member.
    path: Value,
    relation: Relation,
    is_negated: bool,
    operand: Code,
}

pub struct Domain {
    pub whole: Code,
    tests: Vec<Test>,
}

impl Domain {
    /// A subset that holds every wanted member.
    #[inline(always)]
    pub fn sifted(&self, m: &mut Machine) -> Result<Value> {
        let set = self.whole.lazy(m)?;
        if set.is_lazy() && !self.tests.is_empty() && layout::is_view(set) && layout::is_set(set) {
            self.sift(m, set)
        } else {
            Ok(set)
        }
    }

    fn sift(&self, m: &mut Machine, view: Value) -> Result<Value> {
        let mut tests = Items::new();
        for test in &self.tests {
            let operand = m.attempt(|m| test.operand.built(m))?;
            let Some(operand) = operand.filter(|operand| operand.is_built()) else { break };
            tests.extend(layout::member_test(test.path, test.relation, test.is_negated, operand));
        }
        m.frame.sift(view, function::tuple(&tests))
    }
}

impl Compiler<'_, '_> {
    pub(super) fn sieve(
        &mut self,
        whole: Code,
        bound: &Bound,
        target: &Target,
        wanted: Wanted,
        inner: &Scope,
    ) -> Domain {
        let mut tests = Vec::new();
        if let (Wanted::Where(formula, truth), &Target::Slot(slot), Code::Run(_)) = (wanted, target, &whole)
            && bound.domain.as_ref().is_some_and(|domain| self.may_be_view(domain, inner))
        {
            self.leading_tests(formula, truth, slot, inner, &mut tests);
        }
        Domain { whole, tests }
    }

    pub(super) fn may_be_view(&self, set: &Expr, scope: &Scope) -> bool {
        let kind = &scope.unfold(set, self.runtime).0.kind;
        matches!(
            kind,
            Kind::Variable(_)
                | Kind::Local(..)
                | Kind::Op(Op::Apply | Op::Domain | Op::Prime | Op::Union | Op::Difference, _)
        )
    }

    /// Adds tests that hold wherever `formula` has the value `truth`. Tells whether they say all that it does.
    fn leading_tests(
        &mut self,
        formula: &Expr,
        truth: bool,
        member: Slot,
        scope: &Scope,
        tests: &mut Vec<Test>,
    ) -> bool {
        let (formula, scope) = scope.unfold(formula, self.runtime);
        let mut leading = |part: &Expr, truth: bool| self.leading_tests(part, truth, member, &scope, tests);
        let (op, operands) = match &formula.kind {
            Kind::Op(Op::And, parts) if truth => return parts.iter().all(|part| leading(part, true)),
            Kind::Op(Op::Or, parts) if !truth => return parts.iter().all(|part| leading(part, false)),
            Kind::Op(Op::Implies, parts) if !truth => return leading(&parts[0], true) && leading(&parts[1], false),
            Kind::Op(Op::Not, inner) => return leading(&inner[0], !truth),
            Kind::Op(op, operands) if operands.len() == 2 => (*op, operands),
            _ => return false,
        };
        for (side, (part, operand)) in
            [(&operands[0], &operands[1]), (&operands[1], &operands[0])].into_iter().enumerate()
        {
            let (relation, is_negated) = match (op, side) {
                (Op::Equal | Op::NotEqual, _) => (Relation::Equal, op == Op::NotEqual),
                (Op::In | Op::NotIn, 0) => (Relation::In, op == Op::NotIn),
                (Op::Less | Op::GreaterEq, 0) | (Op::Greater | Op::LessEq, 1) => {
                    (Relation::Less, matches!(op, Op::GreaterEq | Op::LessEq))
                }
                (Op::Greater | Op::LessEq, 0) | (Op::Less | Op::GreaterEq, 1) => {
                    (Relation::Greater, matches!(op, Op::GreaterEq | Op::LessEq))
                }
                _ => return false,
            };
            let Some(path) = self.path(part, member, &scope) else { continue };
            // The operand is evaluated before the loop, and even if no member would have reached it.
            if scope.free_slots(operand, self.model).values.iter().any(|&slot| slot >= member)
                || self.flags(operand, &scope).intersects(Flags::EFFECTS | Flags::RECURSIVE)
            {
                return false;
            }
            let path = self.runtime.heap.keep(function::tuple(&path));
            tests.push(Test { path, relation, is_negated: is_negated == truth, operand: self.value(operand, &scope) });
            return true;
        }
        false
    }

    /// The keys of `member.a.b`.
    fn path(&self, expr: &Expr, member: Slot, scope: &Scope) -> Option<Vec<Value>> {
        let (expr, scope) = scope.unfold(expr, self.runtime);
        match &expr.kind {
            Kind::Local(local, _) => {
                matches!(scope.local(*local), Meaning::Slot(slot) if slot == member).then(Vec::new)
            }
            Kind::Op(Op::Apply, operands) => {
                let Kind::Literal(key @ (Datum::String(_) | Datum::Int(_))) = &operands[1].kind else { return None };
                let mut path = self.path(&operands[0], member, &scope)?;
                path.push(Value::from_datum(key, &self.runtime.heap).ok()?);
                Some(path)
            }
            _ => None,
        }
    }
}
