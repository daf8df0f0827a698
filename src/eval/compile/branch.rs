//! The next-state action taken apart into its disjuncts, each compiled on its own and with choices that may be sampled.

use super::Compiler;
use super::action::Mode;
use super::sieve::Wanted;
use crate::eval::code::{Action, action};
use crate::eval::sample::Place;
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Role, Runtime, Scope};
use crate::ir::{Binder, Bound, Expr, Kind, Op};
use crate::source::Span;
use crate::value::Value;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// No disjunction is opened once there are so many branches.
const MOST_BRANCHES: usize = 1024;

/// A branch has no more parts. It is below the width at which choices are sampled, so the parts add up to the whole.
const MOST_PARTS: usize = 32;

/// One disjunct of an action, with the quantifiers and guards around it.
#[derive(Clone, Debug, Default)]
pub struct Branch {
    /// The definitions on the way to it, outermost first, each with the span of its body.
    pub names: Vec<(Arc<str>, Span)>,
    /// The operand taken at each conjunction and disjunction on the way.
    route: Vec<usize>,
    /// The body of the definition that names its steps, if that is not the innermost.
    named_by: Option<Span>,
    is_watched: bool,
    /// Bodies of definitions. The sampler tells whether a solution has come through one of them.
    landmarks: Vec<Span>,
    /// While its leading choices are compiled: the combinations of those that are split so far.
    parts: Option<Rc<Cell<usize>>>,
}

impl Branch {
    /// Together they have the solutions of the action.
    pub fn all((expr, scope): &(Expr, Scope), runtime: &Runtime) -> Vec<Branch> {
        let mut branches = Vec::new();
        Branch::default().split(expr, scope, runtime, &mut branches);
        branches
    }

    pub fn is_within(&self, name: &str) -> bool {
        self.names.iter().any(|(own, _)| **own == *name)
    }

    /// The same branch, with steps that bear this name and its arguments; `None` if it has no such name.
    pub fn named(&self, name: &str) -> Option<Branch> {
        let (_, body) = self.names.iter().rfind(|(own, _)| **own == *name)?;
        Some(Branch { named_by: Some(*body), ..self.clone() })
    }

    /// The same branch, reporting to the sampler's watcher.
    pub fn watched(self) -> Branch {
        Branch { is_watched: true, ..self }
    }

    pub fn with_landmarks(&self, bodies: &[Span]) -> Branch {
        Branch { landmarks: bodies.into(), ..self.clone() }
    }

    /// What follows the assignment of a variable.
    pub(super) fn after_assignment(&self, variable: usize, then: Action) -> Action {
        if !self.is_watched {
            return then;
        }
        action(move |m| match &m.sampler.watcher {
            Some(watcher) if !watcher.allows(variable, m.next[variable]) => Ok(true),
            _ => then(m),
        })
    }

    fn through(&self, operand: usize) -> Branch {
        Branch { route: [&self.route[..], &[operand]].concat(), ..self.clone() }
    }

    fn split(mut self, expr: &Expr, scope: &Scope, runtime: &Runtime, branches: &mut Vec<Branch>) {
        let is_action = |part: &Expr| scope.flags(part, runtime).contains(Flags::PRIME);
        match &expr.kind {
            _ if !is_action(expr) || scope.is_recursive_call(expr, runtime) => {}
            Kind::Op(Op::Or, parts) if branches.len() + parts.len() <= MOST_BRANCHES => {
                let split = |(at, part)| self.through(at).split(part, scope, runtime, branches);
                return parts.iter().enumerate().for_each(split);
            }
            Kind::Bind(Binder::Exists, bounds, body) => {
                return self.split(body, &scope.with_unknown(bounds), runtime, branches);
            }
            // As in `Running /\ (Send \/ Receive)`. A disjunction of anything but named actions is a part of one step.
            Kind::Op(Op::And, parts) if let Some(at) = parts.iter().position(is_action) => {
                let mut inner = Vec::new();
                self.through(at).split(&parts[at], scope, runtime, &mut inner);
                let has_own_names = inner.iter().any(|branch| branch.names.last() != inner[0].names.last());
                if has_own_names && branches.len() + inner.len() <= MOST_BRANCHES {
                    return branches.append(&mut inner);
                }
            }
            _ => {
                if let Some((inner, within)) = scope.open(expr, runtime) {
                    if let Some((Meaning::Operator(def, ..), _)) = scope.referent(expr, runtime) {
                        self.names.push((runtime.model.def(def).name.clone(), runtime.model.def(def).body.span));
                    }
                    return self.split(&inner, &within, runtime, branches);
                }
            }
        }
        branches.push(self);
    }
}

impl Mode {
    /// For what does not lead the branch, and is the same in all its parts.
    fn whole(&self) -> Mode {
        let mut mode = self.clone();
        mode.branch = self.branch.as_ref().map(|branch| Rc::new(Branch { parts: None, ..Branch::clone(branch) }));
        mode
    }
}

impl Machine<'_> {
    /// As [`Machine::compile_action`], for one branch, and with choices that go by the machine's sampler.
    /// The default branch is the whole.
    pub fn compile_branch(&mut self, conjuncts: &[(Expr, Scope)], branch: &Branch, role: Role) -> Action {
        let (mut compiler, mut mode) = (self.compiler(), Mode::of(role));
        mode.branch = Some(Rc::new(branch.clone()));
        let emit = action(|m| {
            m.sampler.solutions += 1;
            m.emit()
        });
        conjuncts.iter().rev().fold(emit, |then, (expr, scope)| {
            compiler.action(expr, &scope.primed(matches!(role, Role::Init { .. })), mode.clone(), then)
        })
    }

    /// A branch, and its parts if it begins by choosing from small constant sets: one for each combination of members.
    pub fn compile_in_parts(&mut self, next: &[(Expr, Scope)], branch: &Branch, role: Role) -> (Action, Vec<Action>) {
        let count = Rc::new(Cell::new(1));
        let whole = self.compile_branch(next, &Branch { parts: Some(count.clone()), ..branch.clone() }, role);
        let part = |number| {
            let whole = whole.clone();
            action(move |m| {
                m.sampler.part = Some(number);
                let result = whole(m);
                m.sampler.part = None;
                result
            })
        };
        let parts = (0..count.get() as u32).filter(|_| count.get() > 1).map(part).collect();
        (whole, parts)
    }
}

impl Compiler<'_, '_> {
    /// The members of a constant set that is neither empty nor large.
    fn few_members(&mut self, set: &Expr, scope: &Scope) -> Option<Value> {
        let code = self.flags(set, scope).is_constant().then(|| self.value(set, scope))?;
        let set = code.lazy(self.m).ok().filter(|&set| crate::eval::lazy::is_set(set))?;
        let listed = (self.m.estimate(set) <= MOST_PARTS as f64).then(|| self.m.listed(set).ok())??;
        (!listed.items().is_empty()).then(|| self.runtime.heap.keep(listed))
    }

    /// As [`Compiler::few_members`], for what a bound ranges over or filters.
    fn few_candidates(&mut self, bound: &Bound, scope: &Scope) -> Option<Value> {
        let domain = bound.domain.as_ref()?;
        let (unfolded, at) = scope.unfold(domain, self.runtime);
        match &unfolded.kind {
            Kind::Bind(Binder::Filter, source, _) => self.few_members(source[0].domain.as_ref()?, &at),
            _ => self.few_members(domain, scope),
        }
    }

    /// `\E`, whose sets may be sampled, or split among the parts of the branch.
    fn choices(
        &mut self,
        expr: &Expr,
        bounds: &[Bound],
        body: &Expr,
        scope: &Scope,
        mode: &Mode,
        then: &Action,
    ) -> Action {
        let is_opened = |compiler: &mut Self, source: &Bound, at: &Scope| {
            compiler.is_in_state(source, at)
                || source.domain.as_ref().is_some_and(|set| compiler.few_members(set, at).is_some())
        };
        let (loops, inner) = self.unfiltered_loops(expr, bounds, Wanted::All, scope, is_opened);
        let mut parts = mode.branch.as_ref().and_then(|branch| branch.parts.clone());
        let mut place = |bound: &Bound| {
            let mut place = self.place(bound.domain.as_ref().unwrap_or(expr), &inner);
            let members = self.few_candidates(bound, scope);
            let size = members.map_or(usize::MAX, |members| members.items().len());
            parts.take_if(|parts| parts.get().saturating_mul(size) > MOST_PARTS);
            place.is_fixed |= members.is_some();
            place.stride = parts.as_ref().map(|parts| parts.replace(parts.get() * size) as u32);
            (place, members)
        };
        let places: Vec<_> = bounds.iter().rev().map(&mut place).collect();
        let body = self.action(body, &inner, if parts.is_some() { mode.clone() } else { mode.whole() }, then.clone());
        loops.into_iter().zip(places.into_iter().rev()).fold(body, |body, ((each, filter), (place, members))| {
            each.site.clone().action(move |m| {
                let set = members.map_or_else(|| each.domain.whole.lazy(m), Ok)?;
                m.choose_member(set, place, &mut |m, member| {
                    each.target.bind(m, member)?;
                    if filter.truth(m)? { body(m) } else { Ok(true) }
                })
            })
        })
    }

    pub(super) fn place(&self, set: &Expr, scope: &Scope) -> Place {
        Place { number: set.span.start.into(), is_fixed: self.flags(set, scope).is_constant(), stride: None }
    }

    fn watched_guard(&mut self, expr: &Expr, scope: &Scope, then: Action) -> Action {
        let (condition, span) = (self.condition(expr, scope), expr.span);
        action(move |m| {
            let held = m.sampler.guards_held;
            if !condition.holds(m)? {
                m.sampler.watcher.iter().for_each(|watcher| watcher.guard_fails(m, span, held));
                return Ok(true);
            }
            m.sampler.guards_held = held + 1;
            let result = then(m);
            m.sampler.guards_held = held;
            result
        })
    }

    /// `None` for what is compiled as in any other action.
    pub(super) fn on_route(&mut self, expr: &Expr, scope: &Scope, mode: &Mode, then: &Action) -> Option<Action> {
        let branch = mode.branch.clone()?;
        if mode.is_named && branch.named_by == Some(expr.span) {
            return Some(self.unprobed_action(expr, scope, mode.unnamed(), then.clone()));
        }
        if branch.landmarks.contains(&expr.span) {
            let mut beyond = mode.clone();
            beyond.branch = Some(Rc::new(branch.with_landmarks(&[])));
            let body = self.unprobed_action(expr, scope, beyond, then.clone());
            return Some(action(move |m| {
                let outer = std::mem::replace(&mut m.sampler.is_past_landmark, true);
                let result = body(m);
                m.sampler.is_past_landmark = outer;
                result
            }));
        }
        // What is compiled on demand comes too late to be counted.
        if branch.parts.is_some() && scope.is_recursive_call(expr, self.runtime) {
            return Some(self.unprobed_action(expr, scope, mode.whole(), then.clone()));
        }
        let along = |route: &[usize]| {
            let mut mode = mode.clone();
            mode.branch = Some(Rc::new(Branch { route: route.into(), ..Branch::clone(&branch) }));
            mode
        };
        if !scope.reads_next(self.flags(expr, scope)) {
            // In how many ways a guard holds does not matter here.
            let is_call = matches!(scope.referent(expr, self.runtime), Some((Meaning::Operator(..), _)));
            return (!is_call || !mode.is_named).then(|| match branch.is_watched {
                true => self.watched_guard(expr, scope, then.clone()),
                false => self.test(expr, scope, then.clone()),
            });
        }
        match (&expr.kind, &branch.route[..]) {
            (Kind::Op(Op::Or, parts), [taken, rest @ ..]) => {
                Some(self.action(&parts[*taken], scope, along(rest), then.clone()))
            }
            (Kind::Op(Op::And, parts), [taken, rest @ ..]) => {
                Some(parts.iter().enumerate().rev().fold(then.clone(), |then, (at, part)| {
                    self.action(
                        part,
                        scope,
                        if at == *taken { along(rest) } else { along(&[]).unnamed().whole() },
                        then,
                    )
                }))
            }
            (Kind::Op(..) | Kind::Case(..) | Kind::Bind(Binder::Forall, ..), _) if branch.parts.is_some() => {
                Some(self.unprobed_action(expr, scope, mode.whole(), then.clone()))
            }
            (Kind::Op(Op::Or, parts), []) => {
                let parts: Vec<Action> =
                    parts.iter().map(|part| self.action(part, scope, mode.clone(), then.clone())).collect();
                let solve = move |m: &mut Machine| m.choose_branch(parts.len(), &mut |m, at| parts[at](m));
                Some(self.branching(expr, scope, mode, then.clone(), solve))
            }
            (Kind::Bind(Binder::Exists, bounds, body), _) => {
                let solve = self.choices(expr, bounds, body, scope, mode, then);
                Some(self.branching(expr, scope, mode, then.clone(), move |m| solve(m)))
            }
            _ => None,
        }
    }
}
