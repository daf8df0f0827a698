//! The next-state action taken apart into its disjuncts, each compiled on its own and with choices that may be sampled.

use super::Compiler;
use super::action::Mode;
use super::sieve::Wanted;
use crate::eval::code::{Action, action};
use crate::eval::sample::Place;
use crate::eval::scope::Meaning;
use crate::eval::{Flags, Machine, Role, Runtime, Scope};
use crate::ir::{Binder, Expr, Kind, Op};
use crate::source::Span;
use std::rc::Rc;
use std::sync::Arc;

/// No disjunction is opened once there are so many branches.
const MOST_BRANCHES: usize = 1024;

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
}

impl Compiler<'_, '_> {
    pub(super) fn place(&self, set: &Expr, scope: &Scope) -> Place {
        Place { number: set.span.start.into(), is_fixed: self.flags(set, scope).is_constant() }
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
                    self.action(part, scope, if at == *taken { along(rest) } else { along(&[]).unnamed() }, then)
                }))
            }
            (Kind::Op(Op::Or, parts), []) => {
                let parts: Vec<Action> =
                    parts.iter().map(|part| self.action(part, scope, mode.clone(), then.clone())).collect();
                let solve = move |m: &mut Machine| m.choose_branch(parts.len(), &mut |m, at| parts[at](m));
                Some(self.branching(expr, scope, mode, then.clone(), solve))
            }
            (Kind::Bind(Binder::Exists, bounds, body), _) => {
                let (loops, inner) = self.forked_loops(expr, bounds, Wanted::All, scope);
                let body = self.action(body, &inner, mode.clone(), then.clone());
                let solve = loops.into_iter().zip(bounds).fold(body, |body, ((each, filter), bound)| {
                    let place = self.place(bound.domain.as_ref().unwrap_or(expr), &inner);
                    each.site.clone().action(move |m| {
                        let set = each.domain.whole.lazy(m)?;
                        m.choose_member(set, place, &mut |m, member| {
                            each.target.bind(m, member)?;
                            if filter.truth(m)? { body(m) } else { Ok(true) }
                        })
                    })
                });
                Some(self.branching(expr, scope, mode, then.clone(), move |m| solve(m)))
            }
            _ => None,
        }
    }
}
