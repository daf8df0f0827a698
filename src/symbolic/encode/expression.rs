//! The value of an expression. Operands are reached in the evaluator's order, so the same operations are undefined.

use super::names::{Context, Reads};
use super::{Encoder, Env};
use crate::ir::{Binder, Expr, Kind, Op, Update};
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Lazy, Sort};
use crate::value::Value;

impl Encoder<'_> {
    pub fn value(&mut self, expr: &Expr, env: &Env) -> Cell {
        if self.is_halted() {
            return Cell::undefined();
        }
        self.at(expr, |it| match &expr.kind {
            Kind::Literal(datum) => it.computed(Value::from_datum(datum, &it.runtime.heap)),
            Kind::Variable(id) => it.variable(id.0 as usize),
            Kind::Mapped(id, inner) => match it.mapped_place(*id) {
                Some(place) => it.variable(place),
                None => it.value(inner, env),
            },
            Kind::Local(_, arguments) | Kind::Call(_, arguments) => it.reference(expr, arguments, env),
            Kind::Let(defs, body) => it.value(body, &env.define(defs)),
            Kind::Op(op, operands) => it.operation(expr, *op, operands, env),
            Kind::Native(name, arguments) => it.native(expr, name, arguments, env),
            Kind::Bind(binder, bounds, body) => it.binder(*binder, bounds, body, env),
            Kind::Record(fields) | Kind::RecordSet(fields) => {
                let pairs = fields.iter().map(|(name, field)| (it.string(name), it.value(field, env))).collect();
                if matches!(expr.kind, Kind::Record(_)) { it.record(pairs) } else { it.product(pairs) }
            }
            Kind::Except(base, updates) => {
                let base = it.value(base, env);
                updates.iter().fold(base, |function, update| it.except(&function, update, env))
            }
            Kind::Case(arms, other) => {
                let results = it.case(arms.iter().map(|arm| (&arm.0, &arm.1)), other.as_ref(), env, Self::value);
                it.merge(results)
            }
            Kind::Enabled(action, mapped) => Cell::bool(it.enabled(action, mapped, env)),
            Kind::Operator(_) | Kind::Fairness { .. } => it.fail(),
        })
    }

    pub fn holds(&mut self, expr: &Expr, env: &Env) -> Lit {
        let cell = self.value(expr, env);
        self.at(expr, |it| it.truth(&cell))
    }

    fn variable(&mut self, place: usize) -> Cell {
        let (state, read) = if self.is_primed { (&self.next, Reads::NEXT) } else { (&self.current, Reads::CURRENT) };
        self.reads |= read;
        state.get(place).cloned().flatten().unwrap_or_else(|| self.fail())
    }

    pub(super) fn primed<T>(&mut self, is_primed: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_primed, is_primed);
        let result = work(self);
        self.is_primed = outer;
        result
    }

    /// Runs `work` on each arm that may be the first to apply, and gives the results with their conditions.
    pub(super) fn case<'e, T>(
        &mut self,
        arms: impl IntoIterator<Item = (&'e Expr, &'e Expr)>,
        other: Option<&Expr>,
        env: &Env,
        mut work: impl FnMut(&mut Self, &Expr, &Env) -> T,
    ) -> Vec<(Lit, T)> {
        let (mut results, mut is_open) = (Vec::new(), Lit::TRUE);
        for (condition, arm) in arms {
            let guard = self.both(is_open, |it| it.holds(condition, env));
            results.extend((guard != Lit::FALSE).then(|| (guard, self.under(guard, |it| work(it, arm, env)))));
            is_open = self.terms.and(is_open, !guard);
        }
        match other {
            Some(arm) if is_open != Lit::FALSE => results.push((is_open, self.under(is_open, |it| work(it, arm, env)))),
            _ => self.fail_if(is_open),
        }
        results
    }

    fn except(&mut self, function: &Cell, update: &Update, env: &Env) -> Cell {
        let path: Vec<Cell> = update.path.iter().map(|key| self.listed_value(key, env)).collect();
        if update.is_strict {
            self.apply(function, &path[0]);
        }
        self.update(function, &path, &mut |it, old| it.value(&update.value, &env.bind(update.old, old.clone())))
    }

    pub(super) fn listed_value(&mut self, expr: &Expr, env: &Env) -> Cell {
        let cell = self.value(expr, env);
        self.at(expr, |it| it.listed(&cell))
    }

    /// `e' = e`
    pub(super) fn unchanged(&mut self, expr: &Expr, env: &Env) -> Lit {
        let parts = self.components(expr, env);
        self.every(parts, |it, (part, env)| {
            let [old, new] = [false, true].map(|is_primed| it.primed(is_primed, |it| it.value(&part, &env)));
            it.equal(&old, &new)
        })
    }

    /// The parts of a subscript, with tuples and definitions opened.
    pub(super) fn components(&mut self, expr: &Expr, env: &Env) -> Vec<(Expr, Env)> {
        let (expr, env) = self.primed(true, |it| it.unfold(expr, env));
        match &expr.kind {
            Kind::Op(Op::Tuple, items) => items.iter().flat_map(|item| self.components(item, &env)).collect(),
            _ => vec![(expr, env)],
        }
    }

    fn operation(&mut self, expr: &Expr, op: Op, operands: &[Expr], env: &Env) -> Cell {
        Cell::bool(match (op, operands) {
            (Op::And, _) => self.every(operands, |it, part| it.holds(part, env)),
            (Op::Or, _) => self.some(operands, |it, part| it.holds(part, env)),
            (Op::Not, [operand]) => !self.holds(operand, env),
            (Op::Implies, [premise, conclusion]) => {
                let premise = self.holds(premise, env);
                !self.both(premise, |it| !it.holds(conclusion, env))
            }
            (Op::If, [condition, then, otherwise]) => {
                let results = self.case([(condition, then)], Some(otherwise), env, Self::value);
                return self.merge(results);
            }
            (Op::Prime, [operand]) if !self.is_primed => return self.primed(true, |it| it.value(operand, env)),
            (Op::Unchanged, [operand]) => self.unchanged(operand, env),
            (Op::BoxAction | Op::AngleAction, [action, subscript]) => {
                let is_angle = op == Op::AngleAction;
                let holds = self.holds(action, env);
                self.both(holds.is(is_angle), |it| !it.unchanged(subscript, env)).is(is_angle)
            }
            (Op::Compose, [first, second]) => {
                let (size, end) = (self.terms.size(), self.context());
                let middles = self.probe(Context { next: self.unassigned(), ..self.context() }, first, env);
                let holds = self.some(middles, |it, middle| {
                    let context = Context { current: middle.next, ..end.clone() };
                    it.both(middle.holds, |it| it.within(context, |it| it.holds(second, env)))
                });
                self.reads |= Reads::NEXT;
                self.terms.exists(size, holds)
            }
            (Op::Prime | Op::Always | Op::Eventually | Op::LeadsTo | Op::WhilePlus, _) => return self.fail(),
            (Op::Apply, [function, key]) => return self.application(function, key, env),
            (Op::In | Op::NotIn, [wanted, set]) if let Kind::Bind(Binder::Filter, bounds, body) = &set.kind => {
                let (wanted, source) = (self.value(wanted, env), self.domain_of(&bounds[0], env));
                let is_candidate = self.contains(&source, &wanted);
                self.both(is_candidate, |it| {
                    let env = it.bound(&bounds[0].pattern, &wanted, env);
                    it.holds(body, &env)
                })
                .is(op == Op::In)
            }
            _ => {
                let cells: Vec<Cell> = operands.iter().map(|operand| self.value(operand, env)).collect();
                return if cells.iter().any(Cell::is_undefined) {
                    Cell::undefined()
                } else {
                    self.strict(expr, op, &cells)
                };
            }
        })
    }

    /// Where the function is written out, only the entry that is needed must be defined.
    fn application(&mut self, function: &Expr, key: &Expr, env: &Env) -> Cell {
        let (mut cell, fault) = self.catching(|it| it.value(function, env));
        match &fault.is_some().then(|| self.unfold(function, env)) {
            Some((inner, env)) if let Kind::Bind(Binder::Function, bounds, body) = &inner.kind => {
                let domain = self.joint_domain(bounds, env);
                cell = self.lazy_function(None, domain, bounds, body, env)
            }
            _ => self.raise(&fault),
        }
        let key = self.value(key, env);
        self.apply(&cell, &key)
    }

    /// An operation that needs all its operands.
    fn strict(&mut self, expr: &Expr, op: Op, cells: &[Cell]) -> Cell {
        let is_text = |cell: &Cell| cell.alternatives().iter().all(|case| case.1.sort() == Sort::Symbol);
        let certain = || cells.iter().map(|cell| (Lit::TRUE, cell.clone()));
        match (op, cells) {
            (Op::Equivalent, [a, b]) => {
                let (a, b) = (self.truth(a), self.truth(b));
                Cell::bool(self.terms.iff(a, b))
            }
            (Op::Equal | Op::NotEqual, [a, b]) => Cell::bool(self.equal(a, b).is(op == Op::Equal)),
            (Op::In | Op::NotIn, [wanted, set]) => Cell::bool(self.contains(set, wanted).is(op == Op::In)),
            (Op::SubsetEq, [small, large]) => Cell::bool(self.is_subset(small, large)),
            (Op::SetOf, _) => self.set(certain().collect()),
            (Op::Union, _) => self.union(certain().collect()),
            (Op::Intersection | Op::Difference, [a, b]) => self.restrict(a, b.clone(), op == Op::Intersection),
            (Op::Powerset, [base]) => Cell::lazy(Lazy::Powerset(base.clone())),
            (Op::Seq, [images]) => Cell::lazy(Lazy::Sequences(images.clone())),
            (Op::FunctionSet, [keys, images]) => Cell::lazy(Lazy::Functions(keys.clone(), images.clone())),
            (Op::Product, _) => self.product((1..).map(Cell::index).zip(cells.iter().cloned()).collect()),
            (Op::Flatten, [sets]) => self.flatten(sets),
            (Op::Strings, _) => Cell::lazy(Lazy::Strings),
            (Op::Nat | Op::Int, _) => Cell::lazy(Lazy::Range((op == Op::Nat).then(|| Cell::index(0)), None)),
            (Op::Range, [low, high]) => self.range(low.clone(), high.clone()),
            (Op::Cardinality, [set]) => self.cardinality(set),
            (Op::IsFiniteSet, [set]) => Cell::bool(self.is_finite(set)),

            (Op::Tuple, _) => self.sequence(certain()),
            (Op::Domain, [function]) => self.domain(function),
            (Op::Singleton, [key, image]) => {
                let key = self.listed(key);
                let domain = self.set(vec![(Lit::TRUE, key)]);
                self.function_on(&domain, |_, _| image.clone())
            }
            (Op::Merge, [left, right]) => self.override_with(left, right),

            (Op::Negate, [operand]) => self.arithmetic(Op::Subtract, &Cell::index(0), operand),
            (Op::LessEq | Op::Greater, [a, b]) => Cell::bool(self.less_eq(a, b).is(op == Op::LessEq)),
            (Op::GreaterEq | Op::Less, [a, b]) => Cell::bool(self.less_eq(b, a).is(op == Op::GreaterEq)),
            (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Modulo | Op::Power, [a, b]) => {
                self.arithmetic(op, a, b)
            }

            (Op::Len | Op::Concat | Op::Tail | Op::SubSeq, [first, ..]) if is_text(first) => {
                self.by_cases("an operation on strings", expr.span, cells, |literals| Kind::Op(op, literals))
            }
            (Op::Len, [sequence]) => self.each(sequence, Self::length),
            (Op::Head, [sequence]) => self.each(sequence, Self::head),
            (Op::Tail, [sequence]) => self.each(sequence, Self::tail),
            (Op::Append, [sequence, last]) => self.append(sequence, last.clone()),
            (Op::Concat, [left, right]) => self.concatenate(left, right),
            (Op::SubSeq, [sequence, first, last]) => self.slice(sequence, first, last),
            _ => self.refuse(format!("the operation {op:?}")),
        }
    }
}
