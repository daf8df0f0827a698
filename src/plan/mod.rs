//! A model taken apart into what a search evaluates, split as TLC splits SPECIFICATION and PROPERTY.
//!
//! A plan belongs to one machine. Every thread makes its own, and all come out alike.

mod temporal;

use crate::engine::{Stage, Verdict};
use crate::eval::{Flags, Machine, Runtime, Scope};
use crate::ir::temporal::Problem;
use crate::ir::{Behaviour, Binder, Expr, Kind, Named, Op};
use crate::source::Diagnostic;
use std::sync::Arc;

/// Formulas are opened through at most this many nested definitions and operators.
const MOST_DEPTH: usize = 2000;

/// An expression, and what its names mean.
pub type Term = (Expr, Scope);

/// A formula that must hold.
#[derive(Clone)]
pub struct Check {
    pub name: Arc<str>,
    pub term: Term,
    /// What it is if the formula is false.
    pub verdict: Verdict,
    pub stage: Stage,
}

/// `WF_v(A)` or `SF_v(A)` over the model's own variables.
pub struct Fairness {
    pub enabled: u32,
    pub taken: u32,
    /// Its solutions are the steps that take it, and maybe stuttering steps.
    pub action: Term,
    /// It is the next-state action.
    pub is_next: bool,
}

/// A part of what tells states apart.
pub enum Component {
    Variable(usize),
    Computed(Term),
}

#[derive(Default)]
pub struct Plan {
    pub init: Vec<Term>,
    pub next: Option<Term>,
    pub initial_checks: Vec<Check>,
    pub state_checks: Vec<Check>,
    pub step_checks: Vec<Check>,
    pub constraints: Vec<Term>,
    pub action_constraints: Vec<Term>,
    pub view: Vec<Component>,

    /// It has no properties unless liveness is to be checked.
    pub problem: Problem,
    /// For each property of the problem.
    pub property_names: Vec<Arc<str>>,
    pub state_atoms: Vec<Term>,
    /// Each with its value on a stuttering step.
    pub step_atoms: Vec<(Term, bool)>,
    pub fairness: Vec<Fairness>,
    pub warnings: Vec<Diagnostic>,
}

/// What is to be checked. Liveness is what only cycles can refute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Safety,
    Liveness,
    Both,
}

/// Why a model cannot be checked.
pub struct Refusal(pub Verdict, pub Diagnostic);

type Planned<T = ()> = Result<T, Box<Refusal>>;

fn refuse<T>(expr: &Expr, message: impl Into<String>) -> Planned<T> {
    Err(Box::new(Refusal(Verdict::ConfigError, Diagnostic::error(expr.span, message))))
}

fn closed(named: &Named) -> Term {
    (named.expr.clone(), Scope::default())
}

struct Planner<'a, 'r> {
    m: &'a mut Machine<'r>,
    runtime: &'r Runtime<'r>,
    plan: Plan,
    depth: usize,
}

impl Plan {
    pub fn new(m: &mut Machine, subject: Subject) -> Planned<Plan> {
        let model = m.runtime.model;
        let mut planner = Planner { runtime: m.runtime, m, plan: Plan::default(), depth: 0 };
        let mut assumptions = Vec::new();
        match &model.behaviour {
            Behaviour::None => {}
            Behaviour::InitNext(init, next) => {
                (planner.plan.init, planner.plan.next) = (vec![closed(init)], Some(closed(next)))
            }
            Behaviour::Spec(spec) => {
                planner.specification(closed(spec), &mut assumptions)?;
                if planner.plan.init.is_empty() && !model.variables.is_empty() {
                    return refuse(&spec.expr, format!("the specification {} has no initial predicate", spec.name));
                }
                if planner.plan.next.is_none() && !model.variables.is_empty() {
                    return refuse(&spec.expr, format!("the specification {} has no conjunct [][Next]_v", spec.name));
                }
            }
        }
        for invariant in &model.invariants {
            let is_action = planner.flags(&closed(invariant)).contains(Flags::PRIME);
            let (checks, stage) = match is_action {
                true => (&mut planner.plan.step_checks, Stage::ActionProperty),
                false => (&mut planner.plan.state_checks, Stage::Invariant),
            };
            checks.push(Check {
                name: invariant.name.clone(),
                term: closed(invariant),
                verdict: Verdict::Invariant,
                stage,
            });
        }
        let mut properties = Vec::new();
        for property in &model.properties {
            planner.property(&property.name, closed(property), &mut properties)?;
        }
        if subject != Subject::Safety && !properties.is_empty() {
            planner.problem(&assumptions, &properties)?;
        }
        let mut plan = planner.plan;
        if subject == Subject::Liveness {
            (plan.initial_checks, plan.state_checks, plan.step_checks) = Default::default();
        }
        plan.constraints = model.constraints.iter().map(closed).collect();
        plan.action_constraints = model.action_constraints.iter().map(closed).collect();
        match &model.view {
            Some(view) => components(closed(view), m.runtime, &mut plan.view),
            None => plan.view.extend((0..model.variables.len()).map(Component::Variable)),
        }
        Ok(plan)
    }

    /// What the formulas that are evaluated in each state may do.
    pub fn flags(&self, runtime: &Runtime) -> Flags {
        let checks =
            self.state_checks.iter().chain(&self.step_checks).chain(&self.initial_checks).map(|check| &check.term);
        let view =
            self.view.iter().filter_map(|part| if let Component::Computed(term) = part { Some(term) } else { None });
        let terms =
            (self.next.iter().chain(checks).chain(view).chain(&self.constraints).chain(&self.action_constraints))
                .chain(&self.state_atoms)
                .chain(self.step_atoms.iter().map(|atom| &atom.0));
        terms.map(|(expr, scope)| scope.flags(expr, runtime)).collect()
    }
}

/// Opens tuples and definitions.
fn components((expr, scope): Term, runtime: &Runtime, parts: &mut Vec<Component>) {
    let (unfolded, within) = scope.unfold(&expr, runtime);
    match &unfolded.kind {
        Kind::Op(Op::Tuple, items) => {
            items.iter().for_each(|item| components((item.clone(), within.clone()), runtime, parts))
        }
        Kind::Variable(id) => parts.push(Component::Variable(id.0 as usize)),
        _ => parts.push(Component::Computed((expr, scope))),
    }
}

impl Planner<'_, '_> {
    fn flags(&self, (expr, scope): &Term) -> Flags {
        scope.flags(expr, self.runtime)
    }

    fn evaluated<T>(&self, result: crate::value::Result<T>) -> Planned<T> {
        result.map_err(|error| Box::new(Refusal(Verdict::EvalError, self.runtime.diagnose(&error))))
    }

    fn deeper<T>(&mut self, expr: &Expr, work: impl FnOnce(&mut Self) -> Planned<T>) -> Planned<T> {
        if self.depth == MOST_DEPTH {
            return refuse(expr, format!("this temporal formula is nested more than {MOST_DEPTH} deep"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Opens a name, or an IF whose condition is constant.
    fn opened(&mut self, (expr, scope): &Term) -> Planned<Option<Term>> {
        match &expr.kind {
            Kind::Op(Op::If, parts) if (scope.flags(&parts[0], self.runtime) - Flags::BOUND).is_constant() => {
                let truth = self.m.compile_in(&parts[0], scope).truth(self.m);
                Ok(Some((parts[if self.evaluated(truth)? { 1 } else { 2 }].clone(), scope.clone())))
            }
            _ => Ok(scope.open(expr, self.runtime)),
        }
    }

    /// The instances of the body of a temporal quantifier.
    fn instances(&mut self, (expr, scope): &Term) -> Planned<Vec<Term>> {
        let Kind::Bind(_, bounds, body) = &expr.kind else { unreachable!("it is a quantifier") };
        let mut domains = bounds.iter().flat_map(|bound| &bound.domain);
        if let Some(domain) = domains.find(|domain| scope.flags(domain, self.runtime).contains(Flags::STATE)) {
            return refuse(domain, "a temporal formula can be quantified only over a constant set");
        }
        let scopes = self.m.unroll(expr, bounds, scope);
        Ok(self.evaluated(scopes)?.into_iter().map(|scope| (body.clone(), scope)).collect())
    }

    /// The conjuncts of a temporal formula, if it has any.
    fn conjuncts(&mut self, term: &Term) -> Planned<Option<Vec<Term>>> {
        Ok(match &term.0.kind {
            _ if !self.flags(term).contains(Flags::TEMPORAL) => None,
            Kind::Op(Op::And, parts) => Some(parts.iter().map(|part| (part.clone(), term.1.clone())).collect()),
            Kind::Bind(Binder::Forall, ..) => Some(self.instances(term)?),
            _ => self.opened(term)?.map(|inner| vec![inner]),
        })
    }

    /// The `F` of `[]F`, unless it is temporal itself; and whether it is an action.
    fn always(&self, (expr, scope): &Term) -> Option<(Term, bool)> {
        let Kind::Op(Op::Always, inner) = &expr.kind else { return None };
        let inner = (inner[0].clone(), scope.clone());
        let flags = self.flags(&inner);
        (!flags.contains(Flags::TEMPORAL)).then_some((inner, flags.contains(Flags::PRIME)))
    }

    /// The variables that a subscript does not name outright.
    fn omitted(&self, subscript: Term) -> Vec<usize> {
        let mut parts = Vec::new();
        components(subscript, self.runtime, &mut parts);
        let is_named =
            |variable| parts.iter().any(|part| matches!(part, Component::Variable(named) if *named == variable));
        (0..self.runtime.model.variables.len()).filter(|&variable| !is_named(variable)).collect()
    }

    fn specification(&mut self, term: Term, assumptions: &mut Vec<Term>) -> Planned {
        if let Some(conjuncts) = self.conjuncts(&term)? {
            return self.deeper(&term.0, |planner| {
                conjuncts.into_iter().try_for_each(|part| planner.specification(part, assumptions))
            });
        }
        let step = self.always(&term).map(|((inner, scope), _)| scope.unfold(&inner, self.runtime));
        match (&step, self.flags(&term)) {
            (Some((step, scope)), _) if let Kind::Op(Op::BoxAction, parts) = &step.kind => {
                if self.plan.next.replace((parts[0].clone(), scope.clone())).is_some() {
                    return refuse(&term.0, "the specification has more than one conjunct [][Next]_v");
                }
                for variable in self.omitted((parts[1].clone(), scope.clone())) {
                    let name = &self.runtime.model.variables[variable].name;
                    let message = format!(
                        "the subscript leaves out {name}; steps that change only such variables are not explored"
                    );
                    self.plan.warnings.push(Diagnostic::warning(parts[1].span, message));
                }
            }
            (_, flags) if flags.contains(Flags::TEMPORAL) => assumptions.push(term),
            (_, flags) if flags.contains(Flags::PRIME) => {
                return refuse(&term.0, "an action in a specification must stand in [][Next]_v");
            }
            _ => self.plan.init.push(term),
        }
        Ok(())
    }

    fn property(&mut self, name: &Arc<str>, term: Term, temporal: &mut Vec<(Arc<str>, Term)>) -> Planned {
        if let Some(conjuncts) = self.conjuncts(&term)? {
            return self.deeper(&term.0, |planner| {
                conjuncts.into_iter().try_for_each(|part| planner.property(name, part, temporal))
            });
        }
        let check = |term, stage| Check { name: name.clone(), term, verdict: Verdict::Property, stage };
        match (self.always(&term), self.flags(&term)) {
            (Some((step, true)), _) => self.plan.step_checks.push(check(step, Stage::ActionProperty)),
            (Some((state, false)), _) => {
                self.plan.state_checks.push(Check { verdict: Verdict::Invariant, ..check(state, Stage::Invariant) })
            }
            (_, flags) if flags.contains(Flags::TEMPORAL) => temporal.push((name.clone(), term)),
            (_, flags) if flags.contains(Flags::PRIME) => {
                return refuse(&term.0, "an action in a property must stand in [][A]_v or <><<A>>_v");
            }
            _ if self.m.runtime.limits.skips_initial_properties => {
                let message = format!("as in TLC, -simulate does not check what {name} says of the initial state");
                let warning = Diagnostic::warning(None, message);
                self.plan.warnings.extend((!self.plan.warnings.contains(&warning)).then_some(warning));
            }
            _ => self.plan.initial_checks.push(check(term, Stage::InitialProperty)),
        }
        Ok(())
    }
}
