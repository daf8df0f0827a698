//! Loops over a set in the state often care for few members: those of one type, say, and for one receiver.
//!
//! The leading tests of a loop's condition become data, and only the members that pass them count as read. A member
//! that fails one would have been dismissed by the same test, so no result or error is lost.

use super::{Compiler, Target};
use crate::eval::code::{Code, Slot};
use crate::eval::lazy::all;
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Scope};
use crate::ir::{Bound, Expr, Kind, Op};
use crate::layout::{self, Relation};
use crate::value::set::Items;
use crate::value::{Datum, Form, Result, Value, function};

/// The members that can affect a loop's result.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    /// Those for which this formula has this value.
    Where(&'a Expr, bool),
}

/// The keys of `member.a.b`; or those of `map[member].a`, and the map.
type Path = (Vec<Value>, Option<(Expr, Scope)>);

enum Test {
    Part {
        /// A tuple of the keys that lead to a part of the member, or of its entry in `map`.
        path: Value,
        map: Option<Code>,
        relation: Relation,
        is_negated: bool,
        operand: Code,
    },
    Either(Vec<Vec<Test>>),
}

/// Appends the tests as values, for the members of `view`. Tells whether all of them could be.
fn describe(m: &mut Machine, tests: &[Test], view: Value, items: &mut Items) -> Result<bool> {
    all(tests, |test| {
        let described = match test {
            Test::Part { path, map, relation, is_negated, operand } => {
                if let Some(map) = map
                    && !(view.is(Form::Keys) && m.attempt(|m| map.lazy(m))? == Some(view.items()[0]))
                {
                    return Ok(false);
                }
                let operand = m.attempt(|m| operand.built(m))?.filter(|operand| operand.is_built());
                operand.map(|operand| layout::member_test(*path, *relation, *is_negated, operand))
            }
            Test::Either(choices) => {
                let mut lists = Items::new();
                let is_whole = all(choices, |tests| {
                    let mut items = Items::new();
                    describe(m, tests, view, &mut items).inspect(|_| lists.push(function::tuple(&items)))
                })?;
                is_whole.then(|| {
                    layout::member_test(function::tuple(&[]), Relation::Either, false, function::tuple(&lists))
                })
            }
        };
        items.extend(described.into_iter().flatten());
        Ok(described.is_some())
    })
}

pub struct Domain {
    pub whole: Code,
    tests: Vec<Test>,
}

impl Domain {
    pub fn is_selective(&self) -> bool {
        !self.tests.is_empty()
    }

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

    pub fn sift(&self, m: &mut Machine, view: Value) -> Result<Value> {
        let mut tests = Items::new();
        describe(m, &self.tests, view, &mut tests)?;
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
        let may_be_view = bound.domain.as_ref().is_some_and(|domain| self.may_be_view(domain, inner));
        let wanted = if may_be_view && matches!(whole, Code::Run(_)) { wanted } else { Wanted::All };
        self.sieve_of(whole, target, wanted, inner)
    }

    pub(super) fn sieve_of(&mut self, whole: Code, target: &Target, wanted: Wanted, inner: &Scope) -> Domain {
        let mut tests = Vec::new();
        if let (Wanted::Where(formula, truth), &Target::Slot(slot)) = (wanted, target) {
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
                | Kind::Except(..)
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
            Kind::Op(Op::And | Op::Or, parts) => {
                let (mut choices, mut is_whole) = (Vec::new(), true);
                for part in parts {
                    is_whole &= self.leading_tests(part, truth, member, &scope, choices.push_mut(Vec::new()));
                }
                let is_selective = choices.iter().all(|tests| !tests.is_empty());
                tests.extend(is_selective.then_some(Test::Either(choices)));
                return is_selective && is_whole;
            }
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
            let Some((path, map)) = self.path(part, member, &scope) else { continue };
            // These are evaluated before the loop, and even if no member would have reached them.
            let is_outer = |(expr, scope): (&Expr, &Scope)| {
                scope.free_slots(expr, self.model).values.iter().all(|&slot| slot < member)
                    && !self.flags(expr, scope).intersects(Flags::EFFECTS | Flags::RECURSIVE)
            };
            if !is_outer((operand, &scope)) || map.as_ref().is_some_and(|(map, scope)| !is_outer((map, scope))) {
                return false;
            }
            tests.push(Test::Part {
                path: self.runtime.heap.keep(function::tuple(&path)),
                map: map.map(|(map, scope)| self.value(&map, &scope)),
                relation,
                is_negated: is_negated == truth,
                operand: self.value(operand, &scope),
            });
            return true;
        }
        false
    }

    fn path(&self, expr: &Expr, member: Slot, scope: &Scope) -> Option<Path> {
        let (expr, scope) = scope.unfold(expr, self.runtime);
        match &expr.kind {
            Kind::Local(local, _) => {
                matches!(scope.local(*local), Meaning::Slot(slot) if slot == member).then(Default::default)
            }
            Kind::Op(Op::Apply, operands)
                if let Kind::Literal(key @ (Datum::String(_) | Datum::Int(_))) = &operands[1].kind =>
            {
                let mut path = self.path(&operands[0], member, &scope)?;
                path.0.push(Value::from_datum(key, &self.runtime.heap).ok()?);
                Some(path)
            }
            Kind::Op(Op::Apply, operands) if self.may_be_view(&operands[0], &scope) => {
                let is_member = self.path(&operands[1], member, &scope)?.0.is_empty();
                is_member.then(|| (vec![layout::ENTRY], Some((operands[0].clone(), scope))))
            }
            _ => None,
        }
    }
}
