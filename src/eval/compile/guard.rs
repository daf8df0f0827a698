//! Formulas that assign nothing, where more than their truth matters: guards, and formulas that are checked.

use super::Compiler;
use super::binder::Loop;
use super::sieve::Wanted;
use crate::eval::code::Code;
use crate::eval::lazy::Flow;
use crate::eval::{Flags, Scope};
use crate::ir::{Binder, Bound, Expr, Kind, Op};
use crate::value::{Result, Value};

/// Counts stop here, far below an overflow.
const MOST_WAYS: u64 = 1 << 40;

/// Reads the result of [`Compiler::ways`]. True is one way.
#[inline(always)]
pub fn to_ways(value: Value) -> Result<u64> {
    value.as_int().map_or_else(|| value.to_bool().map(u64::from), |ways| Ok(ways as u64))
}

/// Adds a branch's ways to those of a disjunction, or multiplies those of a conjunction. False if that settles it.
#[inline(always)]
pub fn combine(total: &mut u64, ways: u64, is_conjunction: bool) -> bool {
    *total = if is_conjunction { total.saturating_mul(ways) } else { *total + ways }.min(MOST_WAYS);
    !is_conjunction || *total > 0
}

impl Compiler<'_, '_> {
    /// Can the formula be true in several ways?
    pub(super) fn branches(&self, expr: &Expr, scope: &Scope, depth: usize) -> bool {
        let branches = |part: &Expr| self.branches(part, scope, depth);
        match &expr.kind {
            Kind::Op(Op::Or, _) | Kind::Bind(Binder::Exists, ..) => true,
            Kind::Op(Op::And, parts) => parts.iter().any(branches),
            Kind::Op(Op::If | Op::Implies, parts) => parts[1..].iter().any(branches),
            Kind::Case(arms, other) => arms.iter().map(|arm| &arm.1).chain(other).any(branches),
            Kind::Bind(Binder::Forall, bounds, body) => self.branches(body, &scope.with_unknown(bounds), depth),
            // TLC has replaced a constant definition by its value.
            Kind::Call(def, arguments)
                if arguments.is_empty() && !self.model.def(*def).nested && self.flags(expr, scope).is_constant() =>
            {
                false
            }
            _ if depth == 0 || !self.is_inlined(expr, scope) => false,
            _ => scope.open(expr, self.runtime).is_some_and(|(inner, scope)| self.branches(&inner, &scope, depth - 1)),
        }
    }

    /// In how many ways a guard is true. TLC follows each, even though they lead to the same states.
    pub(super) fn ways(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.runtime.probes.around_value(expr.span, self.unprobed_ways(expr, scope))
    }

    fn unprobed_ways(&mut self, expr: &Expr, scope: &Scope) -> Code {
        if !self.branches(expr, scope, super::action::BRANCH_DEPTH) {
            let condition = self.condition(expr, scope);
            return Code::new(move |m| condition.holds(m).map(Value::bool));
        }
        match &expr.kind {
            Kind::Op(op @ (Op::And | Op::Or), parts) => {
                let (is_conjunction, parts): (_, Vec<_>) =
                    (*op == Op::And, parts.iter().map(|part| self.ways(part, scope)).collect());
                Code::new(move |m| {
                    let mut total = u64::from(is_conjunction);
                    crate::eval::lazy::all(&parts, |part| {
                        Ok(combine(&mut total, to_ways(part.lazy(m)?)?, is_conjunction))
                    })?;
                    Ok(Value::index(total as usize))
                })
            }
            Kind::Bind(binder, bounds, body) => {
                let is_conjunction = *binder == Binder::Forall;
                // A true disjunction may count twice, so only the premise of an implication can dismiss a member.
                let wanted = match &body.kind {
                    _ if !is_conjunction => Wanted::Where(body, true),
                    Kind::Op(Op::Implies, parts) => Wanted::Where(&parts[0], true),
                    _ if !self.branches(body, &scope.with_unknown(bounds), super::action::BRANCH_DEPTH) => {
                        Wanted::Where(body, false)
                    }
                    _ => Wanted::All,
                };
                let (loops, inner) = self.loops(expr, bounds, wanted, scope);
                loops.into_iter().fold(self.ways(body, &inner), |body, each| {
                    Code::new(move |m| {
                        let mut total = u64::from(is_conjunction);
                        each.each(m, |m| {
                            Ok(Flow::go_on(combine(&mut total, to_ways(body.lazy(m)?)?, is_conjunction)))
                        })?;
                        Ok(Value::index(total as usize))
                    })
                })
            }
            Kind::Op(_, operands) => self.choice(operands, Value::TRUE, scope, Self::ways),
            Kind::Case(arms, other) => self.case_code(expr, arms, other, scope, Self::ways),
            _ => self.opened_code(expr, scope, Self::ways).expect("it branches, so it opens"),
        }
    }

    /// A formula as a value, with a fork at each conjunction after which nothing else is evaluated.
    pub(super) fn check<const SPLIT: bool>(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.runtime.probes.around_value(expr.span, self.unprobed_check::<SPLIT>(expr, scope))
    }

    fn unprobed_check<const SPLIT: bool>(&mut self, expr: &Expr, scope: &Scope) -> Code {
        let (site, flags) = (scope.site(expr), self.flags(expr, scope));
        match &expr.kind {
            _ if flags.is_constant() => {}
            _ if SPLIT
                && flags.contains(Flags::PRIME)
                && !scope.is_primed
                && let Some(code) = self.step_check(expr, scope) =>
            {
                return code;
            }
            Kind::Op(Op::And, parts) => {
                let parts: Vec<Code> = parts.iter().map(|part| self.check::<SPLIT>(part, scope)).collect();
                return site.test(move |m| m.fork(parts.len(), |m, at| parts[at].truth(m)));
            }
            Kind::Op(Op::Or, parts) if let [first @ .., last] = &parts[..] => {
                let first = self.condition(&Kind::Op(Op::Or, first.to_vec()).at(expr.span), scope);
                let last = self.check::<SPLIT>(last, scope);
                return site.test(move |m| Ok(first.holds(m)? || last.truth(m)?));
            }
            Kind::Op(Op::If | Op::Implies, operands) => {
                return self.choice(operands, Value::TRUE, scope, Self::check::<SPLIT>);
            }
            Kind::Case(arms, other) => return self.case_code(expr, arms, other, scope, Self::check::<SPLIT>),
            Kind::Op(op @ (Op::In | Op::SubsetEq), operands) => {
                let (is_membership, left, right) =
                    (*op == Op::In, self.value(&operands[0], scope), self.value(&operands[1], scope));
                return site.test(move |m| {
                    let (left, right) = (left.lazy(m)?, right.lazy(m)?);
                    if is_membership { m.has_member::<true>(right, left) } else { m.is_included::<true>(left, right) }
                });
            }
            Kind::Bind(Binder::Forall, bounds, body) => {
                let (loops, inner) = self.forked_loops(expr, bounds, Wanted::Where(body, false), scope);
                return loops.into_iter().fold(self.check::<SPLIT>(body, &inner), |body, (each, filter)| {
                    site.clone().test(move |m| each.fork(m, |m| Ok(!filter.truth(m)? || body.truth(m)?)))
                });
            }
            _ if let Some(code) = self.opened_code(expr, scope, Self::check::<SPLIT>) => return code,
            _ => {}
        }
        let condition = self.condition(expr, scope);
        Code::new(move |m| condition.holds(m).map(Value::bool))
    }

    /// With `SPLIT`, a formula on a step forks at disjunctions too: most disjuncts are false for a reason that is soon learned.
    fn step_check(&mut self, expr: &Expr, scope: &Scope) -> Option<Code> {
        let (site, of) = (scope.site(expr), |op, parts| Kind::Op(op, parts).at(expr.span));
        let unchanged = |subscript: &Expr| of(Op::Unchanged, vec![subscript.clone()]);
        Some(match &expr.kind {
            Kind::Op(Op::Or, parts) => {
                let parts: Vec<Code> = parts.iter().map(|part| self.check::<true>(part, scope)).collect();
                site.test(move |m| m.fork_either(parts.len(), |m, at| parts[at].truth(m)))
            }
            Kind::Op(Op::BoxAction, parts) => {
                self.check::<true>(&of(Op::Or, vec![parts[0].clone(), unchanged(&parts[1])]), scope)
            }
            Kind::Op(Op::AngleAction, parts) => {
                self.check::<true>(&of(Op::And, vec![parts[0].clone(), of(Op::Not, vec![unchanged(&parts[1])])]), scope)
            }
            Kind::Op(Op::Unchanged, subscript) => {
                let mut parts = Vec::new();
                self.components(&subscript[0], scope, &mut parts);
                let parts: Vec<Code> = parts.iter().map(|(part, scope)| self.unchanged(part, scope)).collect();
                site.test(move |m| m.fork(parts.len(), |m, at| parts[at].truth(m)))
            }
            Kind::Bind(Binder::Exists, bounds, body) => {
                let is_fixed = |set: &Expr| (self.flags(set, scope) - Flags::BOUND).is_constant();
                if !bounds.iter().all(|bound| bound.domain.as_ref().is_some_and(is_fixed)) {
                    return None;
                }
                let (loops, inner) = self.loops(expr, bounds, Wanted::All, scope);
                loops.into_iter().fold(self.check::<true>(body, &inner), |body, each| {
                    site.clone().test(move |m| each.fork_either(m, |m| body.truth(m)))
                })
            }
            _ => return None,
        })
    }

    /// Loops, each with a condition on its members. A loop over `{x \in S : P}` becomes one over `S`, so that a member
    /// of a set in the state is a task of its own.
    pub(super) fn forked_loops(
        &mut self,
        expr: &Expr,
        bounds: &[Bound],
        wanted: Wanted,
        scope: &Scope,
    ) -> (Vec<(Loop, Code)>, Scope) {
        self.unfiltered_loops(expr, bounds, wanted, scope, |compiler, source, at| compiler.is_in_state(source, at))
    }

    /// As [`Compiler::forked_loops`], for the filters whose source `is_opened` accepts.
    pub(super) fn unfiltered_loops(
        &mut self,
        expr: &Expr,
        bounds: &[Bound],
        wanted: Wanted,
        scope: &Scope,
        is_opened: fn(&mut Self, &Bound, &Scope) -> bool,
    ) -> (Vec<(Loop, Code)>, Scope) {
        let (loops, inner) = self.loops(expr, bounds, wanted, scope);
        let unfilter = |(each, bound): (Loop, &Bound)| {
            let unfolded = bound.domain.as_ref().map(|domain| scope.unfold(domain, self.runtime));
            let Some((filter, at)) = unfolded else { return (each, Code::Literal(Value::TRUE)) };
            match &filter.kind {
                Kind::Bind(Binder::Filter, source, body) if is_opened(self, &source[0], &at) => {
                    let (mut loops, within) = self.loops(&filter, source, Wanted::Where(body, true), &at);
                    let source = loops.remove(0);
                    (
                        Loop { target: super::Target::Both(Box::new([source.target, each.target])), ..source },
                        self.value(body, &within),
                    )
                }
                _ => (each, Code::Literal(Value::TRUE)),
            }
        };
        (loops.into_iter().zip(bounds).map(unfilter).collect(), inner)
    }

    pub(super) fn is_in_state(&self, bound: &Bound, scope: &Scope) -> bool {
        let is_state = |set: &Expr| self.flags(set, scope) - Flags::BOUND == Flags::STATE;
        bound.domain.as_ref().is_some_and(|set| is_state(set) && self.may_be_view(set, scope))
    }
}
