//! Actions, solved for the primed variables from left to right as in TLC.
//!
//! The next state is a term over the present one and the choices made, so a step has variables for its choices only.

use super::names::{Context, Meaning, Reads};
use super::{Encoder, Env, Role, State};
use crate::eval::Flags;
use crate::ir::{Binder, Bound, DefId, Expr, Kind, MappedId, Op};
use crate::plan::Term;
use crate::solver::Lit;
use crate::symbolic::arena::grouped;
use crate::symbolic::cell::{Cell, Guarded, Lazy, Sort};
use std::rc::Rc;

/// More branches are joined into one before the next conjunct is added to each.
const MOST_BRANCHES: usize = 4;
const MOST_PROBED_BRANCHES: usize = 512;
/// The most members of a lazy set, or of a set of numbers, for which an action is unrolled.
const MOST_UNROLLED: f64 = 32.0;

/// One way to satisfy an action. Several may be possible at once.
#[derive(Clone)]
pub struct Branch {
    pub holds: Lit,
    pub next: State,
    label: Option<Rc<Label>>,
}

/// A named action, and its arguments.
pub struct Label {
    pub def: DefId,
    pub arguments: Vec<Cell>,
}

/// A whole step, or the choice of an initial state.
pub struct Step {
    pub holds: Lit,
    pub next: State,
    /// Exactly one is taken.
    pub ways: Vec<(Lit, Option<Rc<Label>>)>,
}

impl Encoder<'_> {
    /// Solves a conjunction for the next state. For an initial predicate, its variables count as primed.
    pub fn step(&mut self, conjuncts: &[Term], is_initial: bool, next: State) -> Step {
        let start = Context { next, is_primed: is_initial, ..self.context() };
        let mut branches = self.within(start.clone(), |it| match conjuncts {
            [(only, scope)] => it.action(only, &Env::of(scope), !is_initial),
            _ => it.in_turn(conjuncts, |_| false, |it, (expr, scope)| it.action(expr, &Env::of(scope), false)),
        });
        self.span = conjuncts.first().map(|first| first.0.span);
        for branch in branches.extract_if(.., |branch| branch.next.iter().any(Option::is_none)).collect::<Vec<_>>() {
            self.fail_if(branch.holds);
        }
        let (chosen, joined) = self.join(&branches, &start.next);
        let mut lits_and_ints = (Vec::new(), Vec::new());
        for cell in joined.next.iter().flatten().filter(|_| self.terms.has_quantifiers()) {
            cell.for_each_term(&mut |lit| lits_and_ints.0.push(lit), &mut |int| lits_and_ints.1.push(int));
        }
        let is_pinned = self.terms.pin(&lits_and_ints.0, &lits_and_ints.1);
        let ways = chosen.into_iter().zip(branches).map(|(guard, branch)| (guard, branch.label)).collect();
        Step { holds: self.terms.and(joined.holds, is_pinned), next: joined.next, ways }
    }

    pub(super) fn probe(&mut self, context: Context, action: &Expr, env: &Env) -> Vec<Branch> {
        let (was_probe, reads) = (std::mem::replace(&mut self.is_probe, true), self.reads);
        let branches = self.within(context, |it| it.action(action, env, false));
        self.is_probe = was_probe;
        self.reads = reads
            | self.reads & (Reads::PATH | Reads::WITNESSES)
            | if self.is_primed { Reads::NEXT } else { Reads::CURRENT };
        branches
    }

    pub fn enabled(&mut self, action: &Expr, mapped: &[MappedId], env: &Env) -> Lit {
        let (size, current) = (self.terms.size(), if self.is_primed { &self.next } else { &self.current }.clone());
        let next = Rc::new(vec![None; self.model.variables.len() + mapped.len()]);
        let branches = self.probe(Context { current, next, is_primed: false, mapped: mapped.into() }, action, env);
        let holds = self.terms.any(branches.iter().map(|branch| branch.holds));
        self.terms.exists(size, holds)
    }

    /// One branch for several that assign the same variables, and for each the condition that it is taken.
    fn join(&mut self, branches: &[Branch], otherwise: &State) -> (Vec<Lit>, Branch) {
        let chosen = self.terms.choice(branches.len());
        let holds = self.allowed(&chosen, branches.iter().map(|branch| branch.holds));
        let mut next = Vec::clone(branches.first().map_or(otherwise, |branch| &branch.next));
        for (place, cell) in next.iter_mut().enumerate().filter(|(_, cell)| cell.is_some()) {
            let cases =
                chosen.iter().zip(branches).filter_map(|(&guard, branch)| Some((guard, branch.next[place].clone()?)));
            *cell = Some(self.merge(cases.collect()));
        }
        (chosen, Branch { holds, next: Rc::new(next), label: None })
    }

    /// As few branches as stand for these, if there are more than `most`.
    fn joined(&mut self, branches: Vec<Branch>, most: usize) -> Vec<Branch> {
        if branches.len() <= most {
            return branches;
        }
        let assigned = |branch: &Branch| branch.next.iter().map(Option::is_some).collect::<Vec<_>>();
        let groups = grouped(branches.into_iter().map(|branch| (assigned(&branch), branch)));
        groups.iter().map(|group| self.join(group, &group[0].next).1).collect()
    }

    fn passing(&self, holds: Lit) -> Vec<Branch> {
        Vec::from_iter((holds != Lit::FALSE).then(|| Branch { holds, next: self.next.clone(), label: None }))
    }

    /// The branches of `work`, which is reached and can be taken only if the guard holds.
    fn guarded(&mut self, guard: Lit, work: impl FnOnce(&mut Self) -> Vec<Branch>) -> Vec<Branch> {
        let mut branches = if guard == Lit::FALSE { Vec::new() } else { self.under(guard, work) };
        branches.iter_mut().for_each(|branch| branch.holds = self.terms.and(guard, branch.holds));
        branches.retain(|branch| branch.holds != Lit::FALSE);
        branches
    }

    /// A conjunction. Each part goes on from the branches of those before; a `cheap` one from however many.
    fn in_turn<T>(
        &mut self,
        parts: &[T],
        is_cheap: impl Fn(&T) -> bool,
        mut work: impl FnMut(&mut Self, &T) -> Vec<Branch>,
    ) -> Vec<Branch> {
        let (outer, mut branches) = (self.next.clone(), self.passing(Lit::TRUE));
        for part in parts {
            let most = if self.is_probe { MOST_PROBED_BRANCHES } else { MOST_BRANCHES };
            let (starts, instances) = (
                self.joined(std::mem::take(&mut branches), if is_cheap(part) { usize::MAX } else { most }),
                self.instances,
            );
            self.instances *= starts.len().max(1) as f64;
            for start in starts {
                self.next = start.next;
                branches.extend(self.guarded(start.holds, |it| work(it, part)));
            }
            self.instances = instances;
        }
        self.next = outer;
        branches
    }

    /// A disjunction. The parts that assign nothing make one branch, and end the search as in a guard.
    fn alternately<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Self, T) -> Vec<Branch>,
    ) -> Vec<Branch> {
        let (mut branches, mut passes) = (Vec::new(), Vec::new());
        let length = self.path.len();
        for part in parts {
            let ((found, fault), count) = (self.catching(|it| work(it, part)), passes.len());
            let is_guard = found.iter().all(|branch| Rc::ptr_eq(&branch.next, &self.next));
            // An earlier guard spares only another guard from being evaluated.
            let spared = if is_guard { Vec::new() } else { self.path.split_off(length) };
            self.raise(&fault);
            self.path.extend(spared);
            let is_plain = |branch: &Branch| Rc::ptr_eq(&branch.next, &self.next) && branch.label.is_none();
            let (plain, others): (Vec<_>, Vec<_>) = found.into_iter().partition(is_plain);
            branches.extend(others);
            passes.extend(plain.iter().map(|branch| branch.holds));
            passes[count..].iter().for_each(|&holds| self.assume(!holds));
        }
        self.path.truncate(length);
        let holds = self.terms.any(passes);
        branches.extend(self.passing(holds));
        branches
    }

    /// With `is_named`, it is one of the disjuncts of the next-state action.
    fn action(&mut self, expr: &Expr, env: &Env, is_named: bool) -> Vec<Branch> {
        if self.is_halted() {
            return Vec::new();
        }
        self.at(expr, |it| match &expr.kind {
            Kind::Op(op, operands) => it.operator_action(expr, *op, operands, env, is_named),
            Kind::Bind(Binder::Exists, bounds, body) => it.for_some(bounds, body, (env, env), is_named),
            Kind::Bind(Binder::Forall, bounds, body) if it.next.iter().any(Option::is_none) => {
                it.for_all(bounds, body, (env, env))
            }
            Kind::Case(arms, other) => it.case_action(arms.iter().map(|arm| (&arm.0, &arm.1)), other.as_ref(), env),
            Kind::Let(defs, body) => it.action(body, &env.define(defs), is_named),
            Kind::Call(def, _) if it.model.open_constants.contains(def) => it.guard(expr, env),
            Kind::Local(_, arguments) | Kind::Call(_, arguments) => match (it.meaning(expr, env), &expr.kind) {
                (Meaning::Delayed(body, inner, _), &Kind::Call(def, _)) if is_named && !it.model.def(def).nested => {
                    let branches = it.action(&body, &inner, true);
                    it.labelled(branches, def, &[])
                }
                (Meaning::Delayed(body, inner, _), _) => it.action(&body, &inner, is_named),
                (Meaning::Operator(def, inner), _) => {
                    let arguments = it.arguments(def, arguments, env);
                    let solve = |it: &mut Self, body: &Expr, env: &Env| it.action(body, env, is_named);
                    let branches = it.enter((def, inner), arguments.clone(), solve).unwrap_or_default();
                    if is_named { it.labelled(branches, def, &arguments) } else { branches }
                }
                (Meaning::Value(_), _) => it.guard(expr, env),
            },
            _ => it.guard(expr, env),
        })
    }

    fn guard(&mut self, expr: &Expr, env: &Env) -> Vec<Branch> {
        let holds = self.holds(expr, env);
        self.passing(holds)
    }

    /// Names the branches that no inner action has named.
    fn labelled(&mut self, mut branches: Vec<Branch>, def: DefId, arguments: &[Meaning]) -> Vec<Branch> {
        if branches.iter().any(|branch| branch.label.is_none()) {
            let values = arguments.iter().filter(|argument| !matches!(argument, Meaning::Operator(..)));
            let (cells, _) = self.catching(|it| values.map(|argument| it.force(argument)).collect());
            let label = Rc::new(Label { def, arguments: cells });
            branches.iter_mut().for_each(|branch| _ = branch.label.get_or_insert_with(|| label.clone()));
        }
        branches
    }

    fn operator_action(&mut self, expr: &Expr, op: Op, operands: &[Expr], env: &Env, is_named: bool) -> Vec<Branch> {
        match (op, operands) {
            (Op::And, _) => {
                let is_cheap = |part: &Expr| matches!(part.kind, Kind::Op(Op::Unchanged, _));
                self.in_turn(operands, is_cheap, |it, part| it.action(part, env, false))
            }
            (Op::Or, _) => self.alternately(operands, |it, part| it.action(part, env, is_named)),
            (Op::If, [condition, then, otherwise]) => self.case_action([(condition, then)], Some(otherwise), env),
            (Op::Implies, [premise, conclusion]) => {
                let always = Kind::Op(Op::And, Vec::new()).at(expr.span);
                self.case_action([(premise, conclusion)], Some(&always), env)
            }
            (Op::Equal | Op::In | Op::SubsetEq, [target, source]) if let Some(place) = self.free_place(target, env) => {
                self.assignment(expr, (op, place, source), env)
            }
            (Op::Unchanged, [subscript]) if !self.is_primed => self.keep_all(subscript, env),
            (Op::BoxAction, [action, subscript]) => self.alternately([true, false], |it, acts| match acts {
                true => it.action(action, env, is_named),
                false => it.keep_all(subscript, env),
            }),
            (Op::AngleAction, [action, subscript]) => {
                let mut branches = self.action(action, env, is_named);
                for branch in &mut branches {
                    let context = Context { next: branch.next.clone(), ..self.context() };
                    branch.holds = self.both(branch.holds, |it| it.within(context, |it| it.changes(subscript, env)));
                }
                branches
            }
            (Op::Compose, [first, second]) => {
                let middles = self
                    .within(Context { next: self.unassigned(), ..self.context() }, |it| it.action(first, env, false));
                let middles = self.joined(middles, if self.is_probe { MOST_PROBED_BRANCHES } else { 1 });
                self.alternately(middles, |it, middle| {
                    let context = Context { current: middle.next, ..it.context() };
                    it.guarded(middle.holds, |it| it.within(context, |it| it.action(second, env, false)))
                })
            }
            // A function of actions.
            (Op::Apply, [function, key])
                if let (function, inner) = self.unfold(function, env)
                    && let Kind::Bind(Binder::Function | Binder::RecursiveFunction(_), bounds, body) =
                        &function.kind
                    && let [bound] = &bounds[..]
                    && self.runtime.flags_of(body).contains(Flags::PRIME) =>
            {
                let (key, domain) = (self.value(key, env), self.domain_of(bound, &inner));
                let (is_inside, inner) = (self.contains(&domain, &key), self.bound(&bound.pattern, &key, &inner));
                self.fail_if(!is_inside);
                self.action(body, &inner, false)
            }
            _ => self.guard(expr, env),
        }
    }

    fn case_action<'e>(
        &mut self,
        arms: impl IntoIterator<Item = (&'e Expr, &'e Expr)>,
        other: Option<&Expr>,
        env: &Env,
    ) -> Vec<Branch> {
        let arms = self.case(arms, other, env, |it, arm, env| it.action(arm, env, false));
        self.alternately(arms, |it, (guard, branches)| it.guarded(guard, |_| branches))
    }

    /// `v' # v`. In a probe, a variable that is still free can be changed.
    fn changes(&mut self, subscript: &Expr, env: &Env) -> Lit {
        let parts = self.components(subscript, env);
        self.some(parts, |it, (part, env)| {
            match it.is_probe && it.primed(true, |it| it.free_place(&part, &env)).is_some() {
                true => Lit::TRUE,
                false => !it.unchanged(&part, &env),
            }
        })
    }

    /// The place in `next`, if the expression is a primed variable that has no value yet.
    fn free_place(&mut self, expr: &Expr, env: &Env) -> Option<usize> {
        let (expr, env) = self.unfold(expr, env);
        let place = match &expr.kind {
            Kind::Op(Op::Prime, inner) if !self.is_primed => {
                return self.primed(true, |it| it.free_place(&inner[0], &env));
            }
            Kind::Call(def, _) if self.constants.is_none() => {
                self.model.open_constants.iter().position(|open| open == def)?
            }
            Kind::Variable(id) if self.is_primed && self.constants.is_some() => id.0 as usize,
            Kind::Mapped(id, _) => self.mapped_place(*id)?,
            _ => return None,
        };
        self.next[place].is_none().then_some(place)
    }

    fn assigning(&self, place: usize, (holds, cell): Guarded) -> Vec<Branch> {
        let mut branches = if cell.is_undefined() { Vec::new() } else { self.passing(holds) };
        branches.iter_mut().for_each(|branch| Rc::make_mut(&mut branch.next)[place] = Some(cell.clone()));
        branches
    }

    /// `x' = e`, `x' \in S` or `x' \subseteq S`.
    fn assignment(&mut self, expr: &Expr, (op, place, source): (Op, usize, &Expr), env: &Env) -> Vec<Branch> {
        let draws = self.draws;
        let cell = self.value(source, env);
        let cell = if op == Op::SubsetEq { Cell::lazy(Lazy::Powerset(cell)) } else { cell };
        let mut options = match op {
            Op::Equal => vec![(Lit::TRUE, cell)],
            _ if self.is_probe && self.size(&cell) <= MOST_UNROLLED => self.members(&cell),
            _ => {
                let (is_member, member) = self.pick(&cell);
                if op == Op::In {
                    // The evaluator solves what stands under ENABLED, even where it only tests the formula.
                    self.witness(source, if self.is_probe { Role::Member } else { Role::Option }, (is_member, &member));
                }
                vec![(is_member, member)]
            }
        };
        for (guard, cell) in &mut options {
            // A constant may be a range that cannot be listed.
            if self.constants.is_some() || !matches!(cell, Cell::Lazy(lazy) if matches!(**lazy, Lazy::Range(..))) {
                *cell = self.under(*guard, |it| it.listed(cell));
            }
            if self.draws > draws {
                self.witness(expr, Role::Assigned, (*guard, cell));
            }
        }
        options.into_iter().flat_map(|option| self.assigning(place, option)).collect()
    }

    /// UNCHANGED
    fn keep_all(&mut self, subscript: &Expr, env: &Env) -> Vec<Branch> {
        let (outer, parts) = (self.next.clone(), self.components(subscript, env));
        let holds = self.every(parts, |it, (part, env)| match it.primed(true, |it| it.free_place(&part, &env)) {
            Some(place) => {
                let old = it.listed_value(&part, &env);
                let is_defined = !old.is_undefined();
                Rc::make_mut(&mut it.next)[place] = Some(old);
                Lit::of(is_defined)
            }
            None => it.unchanged(&part, &env),
        });
        let branches = self.passing(holds);
        self.next = outer;
        branches
    }

    fn for_some(&mut self, bounds: &[Bound], body: &Expr, (outer, env): (&Env, &Env), is_named: bool) -> Vec<Branch> {
        let [bound, rest @ ..] = bounds else { return self.action(body, env, is_named) };
        let domain = self.domain_of(bound, outer);
        let instance = |it: &mut Self, (guard, member): Guarded| {
            it.guarded(guard, |it| {
                let env = it.bound(&bound.pattern, &member, env);
                it.for_some(rest, body, (outer, &env), is_named)
            })
        };
        let size = self.size(&domain);
        let is_data =
            !domain.is_listed() || self.members(&domain).first().is_some_and(|first| first.1.sort() == Sort::Int);
        let is_unrolled = match self.is_probe {
            true => {
                self.is_unrolled(&domain) && size * self.instances <= 8.0 * self.strategy.most_instances.max(4096.0)
            }
            false => {
                size <= 1.0
                    || size * self.instances <= self.strategy.most_instances && (!is_data || size <= MOST_UNROLLED)
            }
        };
        let is_subset = matches!(&domain, Cell::Lazy(lazy) if matches!(**lazy, Lazy::Powerset(_))) && !self.is_probe;
        if is_unrolled && !(is_subset && size > 8.0) {
            bound.domain.iter().for_each(|expr| self.witness(expr, Role::Members, (Lit::TRUE, &domain)));
            return self.unrolling(&domain, |it, members| it.alternately(members, instance));
        }
        let member = self.skolem(bound, &domain);
        instance(self, member)
    }

    fn for_all(&mut self, bounds: &[Bound], body: &Expr, (outer, env): (&Env, &Env)) -> Vec<Branch> {
        let [bound, rest @ ..] = bounds else { return self.action(body, env, false) };
        let domain = self.domain_of(bound, outer);
        if !self.is_unrolled(&domain) {
            let holds = self.is_ever(false, bounds, body, (outer, env));
            return self.passing(!holds);
        }
        let members = self.members(&domain);
        self.in_turn(
            &members,
            |_| false,
            |it, (guard, member)| {
                let mut branches = it.guarded(*guard, |it| {
                    let env = it.bound(&bound.pattern, member, env);
                    it.for_all(rest, body, (outer, &env))
                });
                branches.extend(it.passing(!*guard));
                it.alternately([branches], |_, branches| branches)
            },
        )
    }
}
