//! Has the evaluator confirm a counterexample, step by step.
//!
//! The evaluator cannot go through `Int`, so where the solver picked a member the set is cut down to what was picked.
//! The evaluator still checks that the member belongs.

use super::encode::Role;
use super::rewrite::rewrite;
use super::task::{Formula, Task};
use super::unroll::Site;
use crate::engine::{ActionLabel, Outcome, Stage, Step, Trace, Verdict};
use crate::eval::{self, Machine, Runtime, Scope, explain};
use crate::explicit::liveness::{Position, holds};
use crate::explicit::plain::{next_state, set_bit};
use crate::explicit::replay::verdict_of;
use crate::ir::{DefId, Expr, Kind, Model, Op};
use crate::plan::{Plan, Term};
use crate::value::{Datum, Error, Result, Value};
use hashbrown::HashMap;
use std::sync::Arc;

/// A [witness](super::encode::Witness) in a solution. It has no value if it was not reached.
pub struct Choice {
    pub expr: Expr,
    pub role: Role,
    pub value: Option<Datum>,
}

pub struct Behaviour {
    pub constants: Vec<(DefId, Expr)>,
    pub constant_choices: Vec<Choice>,
    pub states: Vec<Vec<Datum>>,
    /// These three have an item for each state.
    pub actions: Vec<Option<ActionLabel>>,
    pub choices: Vec<Vec<Choice>>,
    pub atom_choices: Vec<[Vec<Choice>; 2]>,
    /// Those of what fails in the end.
    pub last_choices: Vec<Choice>,
}

pub struct Replay<'a> {
    pub runtime: &'a Runtime<'a>,
    pub task: Task,
    pub behaviour: Behaviour,
}

/// The roles that narrow a formula which is tested, and one which is solved. Where a formula has drawn several values
/// in one place, only its assignments can be given, which checks less.
const TESTING: [&[Role]; 2] = [&[Role::Member, Role::Result], &[Role::Member, Role::Result, Role::Assigned]];
const SOLVING: [&[Role]; 2] =
    [&[Role::Member, Role::Result, Role::Option], &[Role::Member, Role::Option, Role::Assigned]];

fn narrow(model: &mut Model, choices: &[Choice], roles: &[Role]) {
    let mut values = HashMap::<_, (Role, Vec<Datum>)>::new();
    for choice in choices.iter().filter(|choice| roles.contains(&choice.role)) {
        values.entry(Arc::as_ptr(&choice.expr)).or_insert((choice.role, Vec::new())).1.extend(choice.value.clone());
    }
    for choice in choices.iter().filter(|choice| choice.role == Role::Members) {
        if let (Some(found), Some(Datum::Set(members))) = (values.get_mut(&Arc::as_ptr(&choice.expr)), &choice.value) {
            found.1.extend_from_slice(members);
        }
    }
    if values.is_empty() {
        return;
    }
    rewrite(model, |original, copy| {
        let Some((role, values)) = values.get(&Arc::as_ptr(original)) else { return copy };
        let set = Kind::Literal(Datum::Set(values.clone())).at(copy.span);
        match (role, &copy.kind, values.first()) {
            (Role::Result, _, Some(value)) => Kind::Literal(value.clone()).at(copy.span),
            (Role::Result, ..) => copy,
            (Role::Assigned, Kind::Op(_, sides), _) => Kind::Op(Op::In, vec![sides[0].clone(), set]).at(copy.span),
            _ => Kind::Op(Op::Intersection, vec![set, copy.clone()]).at(copy.span),
        }
    });
}

fn truth(m: &mut Machine, (expr, scope): &Term) -> Result<bool> {
    m.compile_in(expr, scope).truth(m)
}

fn all_hold<'t>(m: &mut Machine, terms: impl IntoIterator<Item = &'t Term>) -> bool {
    terms.into_iter().all(|term| truth(m, term).unwrap_or(false))
}

fn constant_terms(model: &Model) -> Vec<Term> {
    model.constant_predicate.iter().chain(&model.assumptions).map(|it| (it.expr.clone(), Scope::default())).collect()
}

fn failure(m: &Machine, mut error: Box<Error>, formula: Option<&Term>, stage: Option<Stage>) -> Outcome {
    error.span = error.span.or(formula.map(|term| term.0.span));
    Outcome { verdict: verdict_of(&error), stage, diagnostics: vec![m.runtime.diagnose(&error)], ..Outcome::default() }
}

impl Replay<'_> {
    /// Tries `work` on the model as each list of roles narrows it, until it gives a result.
    fn narrowed<T>(
        &self,
        choices: &[Choice],
        roles: [&[Role]; 2],
        work: impl Fn(&mut Machine, &Plan) -> Option<T>,
    ) -> Option<T> {
        let attempts = 1 + usize::from(choices.iter().any(|choice| choice.role == Role::Assigned));
        roles[..attempts].iter().find_map(|roles| {
            let mut model = self.runtime.model.clone();
            narrow(&mut model, choices, roles);
            self.behaviour.constants.iter().for_each(|(def, value)| model.defs[def.0 as usize].body = value.clone());
            let runtime = Runtime::new(&model, self.runtime.limits, &());
            let mut m = Machine::new(&runtime, 0);
            let plan = self.task.plan(&mut m).ok()?;
            work(&mut m, &plan)
        })
    }

    fn enter(&self, m: &mut Machine, at: usize, next: Option<usize>) -> Option<()> {
        let heap = &m.runtime.heap;
        let state = |at: usize| -> Option<Vec<Value>> {
            self.behaviour.states[at]
                .iter()
                .map(|datum| Some(heap.keep(Value::from_datum(datum, heap).ok()?)))
                .collect()
        };
        m.set_current(&state(at)?);
        m.level = at as u32 + 1;
        if let Some(next) = next {
            m.set_next(&state(next)?);
        }
        Some(())
    }

    /// `None` unless the states are a behaviour. The last may lie beyond the constraints.
    fn trace(&self) -> Option<Trace> {
        let Behaviour { states, choices, constants, constant_choices, actions, .. } = &self.behaviour;
        if !constants.is_empty() {
            self.narrowed(constant_choices, TESTING, |m, _| {
                all_hold(m, &constant_terms(m.runtime.model)).then_some(())
            })?;
        }
        let step = |at: usize| {
            let state = self.narrowed(&choices[at], TESTING, |m, plan| {
                let is_last = at + 1 == states.len();
                self.enter(m, at.saturating_sub(1), (at > 0).then_some(at))?;
                m.level -= u32::from(at == 0);
                let constraints = plan.action_constraints.iter().filter(|_| !is_last);
                let is_step =
                    if at == 0 { all_hold(m, &plan.init) } else { all_hold(m, plan.next.iter().chain(constraints)) };
                self.enter(m, at, Some(at + usize::from(!is_last)))?;
                (is_step && (is_last || all_hold(m, &plan.constraints))).then(|| self.shown(m, at))
            })?;
            Some(Step { action: actions[at].clone(), state })
        };
        Some(Trace { steps: (0..states.len()).map(step).collect::<Option<_>>()?, ..Trace::default() })
    }

    /// The constants that were open, and the variables; or the fields of the ALIAS.
    fn shown(&self, m: &mut Machine, at: usize) -> Vec<(String, Datum)> {
        let model = m.runtime.model;
        let mut evaluate = |expr: &Expr| m.compile(expr).built(m).ok().map(Value::to_datum);
        if let Some(Datum::Record(fields)) = model.alias.as_ref().and_then(|alias| evaluate(&alias.expr)) {
            return fields;
        }
        let constant = |(def, value): &(DefId, Expr)| Some((model.def(*def).name.to_string(), evaluate(value)?));
        let variables = model.variables.iter().map(|it| it.name.to_string()).zip(self.behaviour.states[at].clone());
        self.behaviour.constants.iter().filter_map(constant).chain(variables).collect()
    }

    fn with_trace(&self, outcome: Outcome) -> Option<Outcome> {
        match self.behaviour.states.is_empty() {
            true => Some(outcome),
            false => Some(Outcome { trace: Some(self.trace()?), ..outcome }),
        }
    }

    /// The formula is false or undefined at the end.
    pub fn violation(&self, formula: Formula) -> Option<Outcome> {
        let last = self.behaviour.states.len() - 1;
        self.with_trace(self.narrowed(&self.behaviour.last_choices, TESTING, |m, plan| {
            self.enter(m, last - usize::from(formula.is_action()), formula.is_action().then_some(last))?;
            let (term, check) = (formula.term(plan), formula.check(plan));
            let outcome = match truth(m, term) {
                Ok(true) => return None,
                Ok(false) => {
                    Outcome { verdict: check?.verdict, explanation: explain(m, &term.0, &term.1), ..Outcome::default() }
                }
                Err(error) => failure(m, error, Some(term), None),
            };
            Some(Outcome { stage: check.map(|it| it.stage), violated: check.map(|it| it.name.to_string()), ..outcome })
        })?)
    }

    /// Solves for the state after the last. Gives the error, or else a deadlock if that is expected.
    fn dead_end(&self, is_deadlock: bool) -> Option<Outcome> {
        self.with_trace(self.narrowed(&self.behaviour.last_choices, SOLVING, |m, plan| {
            let (terms, role, stage, name) = match self.behaviour.states.len().checked_sub(1) {
                None => (&plan.init[..], eval::Role::Init { part: 0, parts: 1 }, Stage::Init, "the initial predicate"),
                Some(last) => {
                    self.enter(m, last, None)?;
                    (plan.next.as_slice(), eval::Role::Next, Stage::Next, "the next-state action")
                }
            };
            let action = m.compile_action(terms, role);
            match m.solve(&action, &mut |m| next_state(m, name).map(|_| !is_deadlock)) {
                Err(error) => Some(failure(m, error, terms.first(), Some(stage))),
                Ok(is_stuck) => (is_deadlock && is_stuck).then(|| Outcome {
                    verdict: Verdict::Deadlock,
                    stage: Some(stage),
                    ..Outcome::default()
                }),
            }
        })?)
    }

    pub fn deadlock(&self) -> Option<Outcome> {
        self.dead_end(true)
    }

    pub fn fault(&self, site: Site) -> Option<Outcome> {
        match site {
            Site::Formula(formula) => self.violation(formula),
            Site::Init | Site::Next => self.dead_end(false),
            Site::Constants => self.narrowed(&self.behaviour.last_choices, TESTING, |m, _| {
                let terms = constant_terms(m.runtime.model);
                terms.iter().find_map(|term| {
                    truth(m, term).err().map(|error| failure(m, error, Some(term), Some(Stage::Assumption)))
                })
            }),
        }
    }

    /// Those of a state, or of the step that led to it, as bits.
    fn atoms(&self, at: usize, is_step: bool) -> Option<Vec<u64>> {
        self.narrowed(&self.behaviour.atom_choices[at][usize::from(is_step)], TESTING, |m, plan| {
            self.enter(m, at - usize::from(is_step), is_step.then_some(at))?;
            let terms: Vec<&Term> = match is_step {
                true => plan.step_atoms.iter().map(|atom| &atom.0).collect(),
                false => plan.state_atoms.iter().collect(),
            };
            let mut words = vec![0; terms.len().div_ceil(64)];
            for (bit, term) in terms.into_iter().enumerate() {
                set_bit(&mut words, bit, truth(m, term).ok()?);
            }
            Some(words)
        })
    }

    /// With a `start`, the last state is that one again. Without, the behaviour stutters in it.
    pub fn lasso(&self, property: usize, start: Option<usize>) -> Option<Outcome> {
        let states = &self.behaviour.states;
        let atoms = |at: usize| Some((self.atoms(at, false)?, if at > 0 { self.atoms(at, true)? } else { Vec::new() }));
        let atoms = (0..states.len()).map(atoms).collect::<Option<Vec<_>>>()?;
        let (count, loop_start) = start.map_or((states.len(), states.len() - 1), |start| (states.len() - 1, start));
        let name = self.narrowed(&[], TESTING, |_, plan| {
            let mut stuttering = vec![0; plan.step_atoms.len().div_ceil(64)];
            plan.step_atoms.iter().enumerate().for_each(|(bit, atom)| set_bit(&mut stuttering, bit, atom.1));
            let position =
                |at: usize| Position { state: &atoms[at].0, step: atoms.get(at + 1).map_or(&stuttering, |it| &it.1) };
            let positions: Vec<Position> = (0..count).map(position).collect();
            let is_fair = plan.problem.assumptions.iter().all(|it| holds(it, &positions, loop_start));
            let is_refuted = is_fair && !holds(&plan.problem.properties[property], &positions, loop_start);
            (is_refuted && states[loop_start] == states[states.len() - 1])
                .then(|| plan.property_names[property].to_string())
        })?;
        let mut trace = Trace { loop_start: Some(loop_start), ..self.trace()? };
        trace.loop_action = trace.steps.split_off(count).pop().and_then(|closing| closing.action);
        let stage = Some(Stage::TemporalProperty);
        Some(Outcome {
            verdict: Verdict::Property,
            stage,
            violated: Some(name),
            trace: Some(trace),
            ..Outcome::default()
        })
    }
}
