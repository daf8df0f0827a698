//! Expressions, as values.

use super::Compiler;
use super::sieve::Wanted;
use crate::eval::code::{Code, Constant, Site, Slot};
use crate::eval::lazy::all;
use crate::eval::operations::{length, range};
use crate::eval::scope::{self, Meaning};
use crate::eval::{Machine, Scope};
use crate::ir::{Binder, Expr, Kind, Op, Update};
use crate::layout;
use crate::source::Span;
use crate::value::set::{self, Items};
use crate::value::{self, Datum, Form, Result, Value, fail, function, number};
use std::cmp::Ordering;
use std::sync::Arc;

/// One clause of an EXCEPT.
struct Clause {
    path: Vec<Code>,
    /// Where `@` goes, if it is used.
    old: Option<Slot>,
    value: Code,
    span: Span,
    is_strict: bool,
}

impl Clause {
    fn apply(&self, m: &mut Machine, target: Value, path: &[Code]) -> Result<Value> {
        let [key, rest @ ..] = path else {
            if let Some(slot) = self.old {
                m.slots[slot] = target;
            }
            return self.value.lazy(m);
        };
        let key = key.built(m)?;
        if layout::is_view(target) && !layout::is_set(target) {
            let is_read = !rest.is_empty() || self.old.is_some();
            let Some(old) = m.frame.entry(target, key, is_read)? else { return self.ignore(m, target, key) };
            let new = self.apply(m, old, rest)?;
            return Ok(layout::patch(target, key, m.settle(new)?));
        }
        let target = m.build(target)?;
        if target.is(Form::Lambda) || target.is(Form::Override) {
            if self.is_strict && !m.contains(target.items()[0], key)? {
                return self.ignore(m, target, key);
            }
            return m.override_lambda(target, key, |m, old| self.apply(m, old, rest));
        }
        let Some(index) = function::locate(target, key)? else { return self.ignore(m, target, key) };
        let new = self.apply(m, target.items()[index], rest)?;
        Ok(function::replace(target, index, m.build(new)?))
    }

    #[cold]
    fn ignore(&self, m: &Machine, target: Value, key: Value) -> Result<Value> {
        if self.is_strict {
            return function::outside_domain(target, key);
        }
        m.runtime.warn(self.span, || format!("EXCEPT changes nothing: {} is not in the domain", key.brief()));
        Ok(target)
    }
}

impl Compiler<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.runtime.probes.around_value(expr.span, self.unprobed_value(expr, scope))
    }

    fn unprobed_value(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.m.units.nodes += 1;
        let is_folded = match &expr.kind {
            _ if scope.runs_once => false,
            Kind::Literal(datum) => matches!(datum, Datum::ModelValue(_)) && self.runtime.symmetry.get().is_some(),
            Kind::Local(_, arguments) | Kind::Call(_, arguments) if arguments.is_empty() => false,
            _ => self.flags(expr, scope).is_constant(),
        };
        if is_folded {
            return Code::Constant(Constant::new(self.value(expr, &Scope { runs_once: true, ..scope.clone() }), None));
        }
        let site = scope.site(expr);
        match &expr.kind {
            Kind::Literal(datum) => match Value::from_datum(datum, &self.runtime.heap) {
                Ok(value) => Code::Literal(self.runtime.heap.keep(value)),
                Err(error) => site.failure(error.message),
            },
            Kind::Variable(id) => {
                variable(site, id.0 as usize, self.model.variables[id.0 as usize].name.clone(), scope.is_primed)
            }
            Kind::Mapped(id, inner) => match scope.binds(*id) {
                Some(place) => {
                    variable(site, self.model.variables.len() + place, self.model.sources.text(expr.span).into(), true)
                }
                None => self.mapping(*id, inner, scope),
            },
            Kind::Local(..) | Kind::Call(..) | Kind::Operator(_) => self.reference(expr, scope),
            Kind::Let(..) => self.opened_code(expr, scope, Self::value).expect("a LET opens"),
            Kind::Op(op, operands) => self.operation(expr, *op, operands, scope),
            Kind::Native(name, arguments) => {
                let code = self.native(expr, name, arguments, scope);
                self.memoised(code, expr, scope)
            }
            Kind::Bind(binder, bounds, body) => {
                let code = self.binder(expr, *binder, bounds, body, scope);
                self.memoised(code, expr, scope)
            }
            Kind::Record(fields) => self.record(site, fields, scope, false),
            Kind::RecordSet(fields) => self.record(site, fields, scope, true),
            Kind::Except(base, updates) => self.except(site, base, updates, scope),
            Kind::Case(arms, other) => self.case_code(expr, arms, other, scope, Self::value),
            Kind::Enabled(action, mapped) => self.enabled(action, mapped, scope),
            Kind::Fairness { .. } => site.failure("a temporal formula has no value in a state or step"),
        }
    }

    pub(super) fn values(&mut self, exprs: &[Expr], scope: &Scope) -> Vec<Code> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// A value that must be a Boolean: otherwise the error points at it, not at its user.
    pub(super) fn condition(&mut self, expr: &Expr, scope: &Scope) -> Condition {
        Condition(self.value(expr, scope), scope.site(expr))
    }

    pub(super) fn case<T>(
        &mut self,
        expr: &Expr,
        arms: &[(Expr, Expr)],
        other: &Option<Expr>,
        scope: &Scope,
        mut compile: impl FnMut(&mut Self, &Expr, &Scope) -> T,
    ) -> Case<T> {
        let arms = arms.iter().map(|(guard, arm)| (self.condition(guard, scope), compile(self, arm, scope))).collect();
        Case { arms, other: other.as_ref().map(|other| compile(self, other, scope)), site: scope.site(expr) }
    }

    pub(super) fn case_code(
        &mut self,
        expr: &Expr,
        arms: &[(Expr, Expr)],
        other: &Option<Expr>,
        scope: &Scope,
        compile: fn(&mut Self, &Expr, &Scope) -> Code,
    ) -> Code {
        let case = self.case(expr, arms, other, scope, compile);
        Code::new(move |m| case.choose(m)?.lazy(m))
    }

    /// IF, or `=>` with `otherwise` for a false condition.
    pub(super) fn choice(
        &mut self,
        operands: &[Expr],
        otherwise: Value,
        scope: &Scope,
        compile: fn(&mut Self, &Expr, &Scope) -> Code,
    ) -> Code {
        let (condition, then) = (self.condition(&operands[0], scope), compile(self, &operands[1], scope));
        let otherwise = operands.get(2).map_or(Code::Literal(otherwise), |operand| compile(self, operand, scope));
        Code::new(move |m| if condition.holds(m)? { then.lazy(m) } else { otherwise.lazy(m) })
    }

    fn record(&mut self, site: Site, fields: &[(Arc<str>, Expr)], scope: &Scope, is_set: bool) -> Code {
        let heap = &self.runtime.heap;
        let mut fields: Vec<_> = fields.iter().map(|(name, value)| (heap.string(name), value)).collect();
        value::sort_by_key(&mut fields, |field| field.0).expect("strings are comparable");
        let domain = heap.keep(set::of_sorted(&fields.iter().map(|field| field.0).collect::<Items>()));
        let codes: Vec<Code> = fields.iter().map(|field| self.value(field.1, scope)).collect();
        match is_set {
            true => site.code(move |m| {
                // As in TLC, a field that is not a set is an error only once members are asked for.
                let field = |at: usize| match codes[at].lazy(m)? {
                    set if crate::eval::lazy::is_set(set) => m.set_operand(set),
                    other => m.build(other),
                };
                Ok(Value::object(Form::Product, &[function::try_on(domain, field)?]))
            }),
            false => site.code(move |m| function::try_on(domain, |at| codes[at].built(m))),
        }
    }

    fn except(&mut self, site: Site, base: &Expr, updates: &[Update], scope: &Scope) -> Code {
        let base = self.value(base, scope);
        let clause = |update: &Update| {
            let old = scope::uses(&update.value, update.old, self.model).then(|| self.slots(1));
            let inner = old.map_or_else(|| scope.clone(), |slot| scope.bind(update.old, Meaning::Slot(slot)));
            Clause {
                path: self.values(&update.path, scope),
                old,
                value: self.value(&update.value, &inner),
                span: site.span,
                is_strict: update.is_strict,
            }
        };
        let clauses: Vec<Clause> = updates.iter().map(clause).collect();
        site.code(move |m| {
            clauses.iter().try_fold(base.lazy(m)?, |target, clause| clause.apply(m, target, &clause.path))
        })
    }

    /// Where the function is written out, only the entry that is needed is evaluated, as in TLC.
    fn applied_constructor(&mut self, function: &Expr, key: &Expr, scope: &Scope) -> Option<Code> {
        let is_delayed = matches!(scope.referent(function, self.runtime), Some((Meaning::Delayed(_), _)));
        let is_fixed = || (self.flags(function, scope) - crate::eval::Flags::RANDOM).is_constant();
        if is_delayed || !self.is_inlined(function, scope) || !self.is_constructor(function, scope) || is_fixed() {
            return None;
        }
        let (key, slot) = (self.value(key, scope), self.slots(1));
        let entry = self.entry_of(function, slot, scope);
        Some(Code::new(move |m| {
            m.slots[slot] = key.built(m)?;
            entry.lazy(m)
        }))
    }

    fn operation(&mut self, expr: &Expr, op: Op, operands: &[Expr], scope: &Scope) -> Code {
        let site = scope.site(expr);
        match op {
            Op::And | Op::Or => {
                let parts: Vec<_> = operands.iter().map(|operand| self.condition(operand, scope)).collect();
                let usual = op == Op::And;
                Code::new(move |m| Ok(Value::bool(all(&parts, |part| Ok(part.holds(m)? == usual))? == usual)))
            }
            Op::If => self.choice(operands, Value::NONE, scope, Self::value),
            Op::Implies => {
                let (premise, conclusion) = (self.condition(&operands[0], scope), self.condition(&operands[1], scope));
                Code::new(move |m| Ok(Value::bool(!premise.holds(m)? || conclusion.holds(m)?)))
            }
            Op::Prime if scope.is_primed => site.failure("a primed expression cannot stand here"),
            Op::Prime => self.value(&operands[0], &scope.primed(true)),
            Op::Unchanged => self.unchanged(&operands[0], scope),
            Op::BoxAction | Op::AngleAction => {
                let (action, unchanged) = (self.condition(&operands[0], scope), self.unchanged(&operands[1], scope));
                match op {
                    Op::BoxAction => site.test(move |m| Ok(action.holds(m)? || unchanged.truth(m)?)),
                    _ => site.test(move |m| Ok(action.holds(m)? && !unchanged.truth(m)?)),
                }
            }
            Op::Compose => self.composition_holds(expr, scope),
            Op::Always | Op::Eventually | Op::LeadsTo | Op::WhilePlus => {
                site.failure("a temporal formula has no value in a state or step")
            }
            Op::Apply if let Some(code) = self.applied_constructor(&operands[0], &operands[1], scope) => code,
            // The condition is evaluated for the candidate alone.
            Op::In | Op::NotIn if let Kind::Bind(Binder::Filter, bounds, body) = &operands[1].kind => {
                let (candidate, (mut loops, inner)) =
                    (self.value(&operands[0], scope), self.loops(expr, bounds, Wanted::All, scope));
                let (source, body) = (loops.remove(0), self.condition(body, &inner));
                site.test(move |m| {
                    let (candidate, set) = (candidate.built(m)?, source.domain.whole.lazy(m)?);
                    let is_member =
                        m.contains(set, candidate)? && source.target.bind(m, candidate).and_then(|()| body.holds(m))?;
                    Ok(is_member == (op == Op::In))
                })
            }
            Op::Nat => site.code(|_| Ok(Value::object(Form::Nat, &[]))),
            Op::Int => site.code(|_| Ok(Value::object(Form::Integers, &[]))),
            Op::Strings => site.code(|_| Ok(Value::object(Form::Strings, &[]))),
            _ => strict(site, op, self.values(operands, scope)),
        }
    }

    /// `e' = e`
    pub(super) fn unchanged(&mut self, expr: &Expr, scope: &Scope) -> Code {
        let (expr, scope) = scope.primed(true).unfold(expr, self.runtime);
        let site = scope.site(&expr);
        if let Kind::Op(Op::Tuple, items) = &expr.kind {
            let parts: Vec<Code> = items.iter().map(|item| self.unchanged(item, &scope)).collect();
            return site.test(move |m| all(&parts, |part| part.truth(m)));
        }
        let (old, new) = (self.value(&expr, &scope.primed(false)), self.value(&expr, &scope));
        let variable = if let Kind::Variable(id) = expr.kind { Some(id.0 as usize) } else { None };
        site.test(move |m| {
            if variable.is_some_and(|index| m.next[index] == m.current[index] && !m.next[index].is_none()) {
                return Ok(true);
            }
            let (old, new) = (old.lazy(m)?, new.lazy(m)?);
            m.equal(old, new)
        })
    }
}

pub struct Condition(Code, Site);

impl Condition {
    #[inline(always)]
    pub fn holds(&self, m: &mut Machine) -> Result<bool> {
        self.0.lazy(m)?.to_bool().map_err(|error| self.1.locate(error))
    }
}

pub struct Case<T> {
    arms: Vec<(Condition, T)>,
    other: Option<T>,
    site: Site,
}

impl<T> Case<T> {
    #[inline(always)]
    pub fn choose(&self, m: &mut Machine) -> Result<&T> {
        for (guard, arm) in &self.arms {
            if guard.holds(m)? {
                return Ok(arm);
            }
        }
        self.other
            .as_ref()
            .map_or_else(|| fail("no arm of this CASE applies").map_err(|error| self.site.locate(error)), Ok)
    }
}

fn variable(site: Site, index: usize, name: Arc<str>, is_primed: bool) -> Code {
    site.code(move |m| match if is_primed { m.next[index] } else { m.current[index] } {
        value if value.is_lazy() => Ok(m.frame.open(value)),
        Value::NONE => m.unassigned_read(&name, is_primed),
        value => Ok(value),
    })
}

fn set_operand(m: &mut Machine, code: &Code) -> Result<Value> {
    let set = code.lazy(m)?;
    m.set_operand(set)
}

fn operands<const N: usize>(codes: Vec<Code>) -> [Code; N] {
    codes.try_into().unwrap_or_else(|_| panic!("the front end checks the number of operands"))
}

#[inline(always)]
fn unary(site: Site, codes: Vec<Code>, run: impl Fn(&mut Machine, Value) -> Result<Value> + 'static) -> Code {
    let [only] = operands(codes);
    site.code(move |m| {
        let operand = only.lazy(m)?;
        run(m, operand)
    })
}

#[inline(always)]
fn binary(site: Site, codes: Vec<Code>, run: impl Fn(&mut Machine, Value, Value) -> Result<Value> + 'static) -> Code {
    let [left, right] = operands(codes);
    site.code(move |m| {
        let (left, right) = (left.lazy(m)?, right.lazy(m)?);
        run(m, left, right)
    })
}

#[inline(always)]
fn ordering(site: Site, codes: Vec<Code>, holds: impl Fn(Ordering) -> bool + 'static) -> Code {
    binary(site, codes, move |_, a, b| Ok(Value::bool(holds(number::compare(a, b)?))))
}

/// An operation that evaluates all its operands.
fn strict(site: Site, op: Op, codes: Vec<Code>) -> Code {
    match op {
        Op::Not => unary(site, codes, |_, a| Ok(Value::bool(!a.to_bool()?))),
        Op::Equivalent => binary(site, codes, |_, a, b| Ok(Value::bool(a.to_bool()? == b.to_bool()?))),
        Op::Equal => binary(site, codes, |m, a, b| m.equal(a, b).map(Value::bool)),
        Op::NotEqual => binary(site, codes, |m, a, b| Ok(Value::bool(!m.equal(a, b)?))),

        Op::In => binary(site, codes, |m, a, b| m.contains(b, a).map(Value::bool)),
        Op::NotIn => binary(site, codes, |m, a, b| Ok(Value::bool(!m.contains(b, a)?))),
        Op::SubsetEq => binary(site, codes, |m, a, b| m.is_subset(a, b).map(Value::bool)),
        Op::SetOf if codes.len() == 1 => unary(site, codes, |m, a| Ok(set::of_sorted(&[m.build(a)?]))),
        Op::SetOf => {
            site.code(move |m| set::of(&mut codes.iter().map(|code| code.built(m)).collect::<Result<Items>>()?))
        }
        Op::Union => binary(site, codes, |m, a, b| m.union(a, b)),
        Op::Intersection => binary(site, codes, |m, a, b| m.intersection(a, b)),
        Op::Difference => binary(site, codes, |m, a, b| m.difference(a, b)),
        Op::Powerset => unary(site, codes, |m, a| Ok(Value::object(Form::Powerset, &[m.set_operand(a)?]))),
        Op::Seq => unary(site, codes, |m, a| Ok(Value::object(Form::Sequences, &[m.set_operand(a)?]))),
        Op::Flatten => unary(site, codes, |m, a| m.flatten(a)),
        Op::Product => product(site, codes),
        Op::FunctionSet => {
            binary(site, codes, |m, a, b| Ok(Value::object(Form::FunctionSet, &[m.set_operand(a)?, m.set_operand(b)?])))
        }
        Op::Cardinality => unary(site, codes, |m, a| m.cardinality(a)),
        Op::IsFiniteSet => unary(site, codes, |m, a| m.is_finite(a).map(Value::bool)),

        Op::Tuple => site.code(move |m| Value::try_build(Form::Tuple, codes.len(), |at| codes[at].built(m))),
        Op::Apply => binary(site, codes, |m, function, key| {
            let key = m.build(key)?;
            m.apply(function, key)
        }),
        Op::Domain => unary(site, codes, |m, a| m.domain(a)),
        Op::Singleton => {
            binary(site, codes, |m, a, b| Ok(function::on(set::of_sorted(&[m.build(a)?]), &[m.build(b)?])))
        }
        Op::Merge => binary(site, codes, |m, a, b| m.merge(a, b)),

        Op::Add => binary(site, codes, |_, a, b| number::add(a, b)),
        Op::Subtract => binary(site, codes, |_, a, b| number::subtract(a, b)),
        Op::Multiply => binary(site, codes, |_, a, b| number::multiply(a, b)),
        Op::Divide => binary(site, codes, |_, a, b| number::divide(a, b)),
        Op::Modulo => binary(site, codes, |_, a, b| number::modulo(a, b)),
        Op::Power => binary(site, codes, |_, a, b| number::power(a, b)),
        Op::Negate => unary(site, codes, |_, a| number::subtract(Value::index(0), a)),
        Op::Less => ordering(site, codes, Ordering::is_lt),
        Op::LessEq => ordering(site, codes, Ordering::is_le),
        Op::Greater => ordering(site, codes, Ordering::is_gt),
        Op::GreaterEq => ordering(site, codes, Ordering::is_ge),
        Op::Range => binary(site, codes, |_, a, b| number::compare(a, b).map(|_| range(a, b))),

        Op::Len => unary(site, codes, |m, a| length(m.build(a)?).map(Value::index)),
        Op::Concat => binary(site, codes, |m, a, b| {
            let (a, b) = (m.build(a)?, m.build(b)?);
            m.concatenate(a, b)
        }),
        Op::Append => binary(site, codes, |m, a, b| {
            let (items, last) = (m.build(a)?.to_sequence()?, m.build(b)?);
            Ok(Value::build(Form::Tuple, items.len() + 1, |at| items.get(at).copied().unwrap_or(last)))
        }),
        Op::Head => unary(site, codes, |m, a| {
            m.build(a)?.to_sequence()?.first().map_or_else(|| fail("Head of the empty sequence"), |&head| Ok(head))
        }),
        Op::Tail => unary(site, codes, |m, a| {
            let sequence = m.build(a)?;
            match length(sequence)? {
                0 => fail("Tail of the empty sequence"),
                size => m.slice(sequence, 2, size as i64),
            }
        }),
        Op::SubSeq => {
            let [sequence, first, last] = operands(codes);
            site.code(move |m| {
                let (sequence, first, last) = (sequence.built(m)?, first.lazy(m)?.to_int()?, last.lazy(m)?.to_int()?);
                m.slice(sequence, first, last)
            })
        }
        _ => unreachable!("{op:?} does not evaluate all its operands"),
    }
}

pub(super) fn product(site: Site, factors: Vec<Code>) -> Code {
    site.code(move |m| {
        let factors = Value::try_build(Form::Tuple, factors.len(), |at| set_operand(m, &factors[at]))?;
        Ok(Value::object(Form::Product, &[factors]))
    })
}
