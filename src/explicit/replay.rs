//! From what a search found to what the user is shown. Everything is evaluated again, on the plain model.

use super::expander::{ModelExpander, ModelSpace};
use super::liveness::{Position, holds};
use super::plain::{self, Finding};
use super::search::Record;
use super::space::{Batch, Fault};
use crate::engine::{ActionLabel, Outcome, Stage, Step, Trace, Verdict};
use crate::eval::{Action, Machine, Role, explain};
use crate::source::Diagnostic;
use crate::value::digest::digest;
use crate::value::{Cause, Datum, Error, Value, function};
use std::ops::ControlFlow;

/// Permanent values.
type State = Vec<Value>;

pub struct Replay<'r> {
    space: &'r ModelSpace<'r>,
    expander: ModelExpander<'r>,
    named_next: Action,
    /// The action of each step, where the steps have just been taken on the plain evaluator.
    witnessed: Option<Vec<Option<ActionLabel>>>,
}

/// The named action that the machine is in.
pub fn current_action(m: &Machine) -> Option<ActionLabel> {
    let (number, arguments) = m.label.as_ref()?;
    let (label, arguments) = (&m.labels[*number], arguments.iter().map(|argument| argument.to_datum()).collect());
    Some(ActionLabel { name: label.name.to_string(), arguments, module: label.module.to_string(), span: label.span })
}

pub fn verdict_of(error: &Error) -> Verdict {
    match error.cause {
        Cause::Assertion => Verdict::Assertion,
        Cause::Stopped => Verdict::Incomplete,
        Cause::Undefined | Cause::Limit => Verdict::EvalError,
    }
}

pub fn unconfirmed() -> Outcome {
    let message = "the search found a counterexample that the plain evaluator does not confirm; \
        this can happen if a VIEW hides what matters, and is otherwise a bug in kripke";
    Outcome { verdict: Verdict::SystemError, diagnostics: vec![Diagnostic::error(None, message)], ..Outcome::default() }
}

impl<'r> Replay<'r> {
    pub fn new(space: &'r ModelSpace<'r>) -> Self {
        let mut expander = space.model_expander(0);
        let named_next = expander.m.compile_action(expander.program.plan.next.as_slice(), Role::NamedNext);
        expander.program.next = named_next.clone();
        expander.is_costed = false;
        Replay { space, expander, named_next, witnessed: None }
    }

    pub fn witness(&mut self, actions: Vec<Option<ActionLabel>>) {
        self.witnessed = Some(actions);
    }

    pub fn states(&mut self, path: &[Record]) -> Vec<State> {
        let heap = &self.space.runtime.heap;
        let state = |record: &Record| {
            self.expander.m.reset();
            self.expander.state(record).iter().map(|&value| heap.keep(value)).collect()
        };
        path.iter().map(state).collect()
    }

    fn enter(&mut self, behaviour: &[State]) -> &mut Machine<'r> {
        let m = &mut self.expander.m;
        m.reset();
        m.set_current(&behaviour[behaviour.len() - 1]);
        (m.level, m.label) = (behaviour.len() as u32, None);
        if self.expander.needs_history() {
            self.expander.m.history = behaviour.to_vec();
        }
        &mut self.expander.m
    }

    /// `None` if the next-state action has no such step; otherwise the name of its action, if that has one.
    fn action(&mut self, behaviour: &[State], to: &[Value]) -> Option<Option<ActionLabel>> {
        if let Some(actions) = &self.witnessed {
            return actions.get(behaviour.len() - 1).cloned();
        }
        let (next, flags, wanted) = (self.named_next.clone(), self.expander.program.flags, digest(function::tuple(to)));
        let (m, mut found) = (self.enter(behaviour), None);
        plain::seed(m, flags);
        _ = m.solve(&next, &mut |m| {
            if digest(function::tuple(&plain::next_state(m, "")?)) == wanted {
                found = Some(current_action(m));
            }
            Ok(found.is_none())
        });
        found
    }

    /// `None` if the states are no behaviour.
    pub fn trace(&mut self, states: &[State], loop_start: Option<usize>) -> Option<Trace> {
        let model = self.space.runtime.model;
        let alias = model.alias.as_ref().map(|alias| self.expander.m.compile(&alias.expr));
        let is_repeatable =
            !self.expander.program.flags.intersects(crate::eval::Flags::VOLATILE | crate::eval::Flags::MUTATES);
        let (mut trace, mut action) = (Trace { loop_start, ..Trace::default() }, None);
        for (at, state) in states.iter().enumerate() {
            let following = states.get(at + 1).or(loop_start.map(|start| &states[start]));
            let m = self.enter(&states[..=at]);
            m.set_next(following.unwrap_or(state));
            m.local.action = action.clone();
            let shown = match alias.as_ref().and_then(|alias| alias.built(m).ok()).map(Value::to_datum) {
                Some(Datum::Record(fields)) => fields,
                _ => named(model, state),
            };
            trace.unaliased.extend(alias.is_some().then(|| named(model, state)));
            trace.steps.push(Step { action: action.take(), state: shown });
            if let Some(following) = following.filter(|&following| following != state || at + 1 < states.len()) {
                let is_excused = !is_repeatable || following == state || loop_start.is_some() && model.view.is_some();
                action = self.action(&states[..=at], following).or(is_excused.then_some(None))?;
            }
        }
        Some(Trace { loop_action: action, ..trace })
    }

    fn find_again(&mut self, states: &[State]) -> Option<Box<Finding>> {
        if !states.is_empty() {
            self.enter(states);
        }
        let ModelExpander { m, program, .. } = &mut self.expander;
        match states {
            [] => program.initial(m, (0, 1), &mut |_, _, _| ControlFlow::Continue(())).err(),
            _ => program.expand(m, self.space.settings.keeps_going, &mut Batch::default(), &mut |_, _| 0).err(),
        }
    }

    pub fn fault(&mut self, fault: Fault, path: &[Record]) -> Outcome {
        let states = self.states(path);
        let has_effects = self.expander.program.flags.contains(crate::eval::Flags::MUTATES);
        let again = self.find_again(&states).filter(|finding| finding.fault == fault || path.is_empty());
        let stored = || self.space.findings.lock().get(&fault).cloned();
        let is_repeatable =
            !has_effects && !self.expander.program.flags.contains(crate::eval::Flags::VOLATILE) && !path.is_empty();
        let Some(finding) = again.or_else(|| stored().filter(|_| !is_repeatable)) else { return unconfirmed() };
        self.describe(*finding, states)
    }

    /// What is wrong in the last of the states, or on a step from it.
    pub fn describe(&mut self, finding: Finding, mut states: Vec<State>) -> Outcome {
        let mut outcome = Outcome { verdict: Verdict::Deadlock, ..Outcome::default() };
        outcome.stage = Some(if states.is_empty() { Stage::Init } else { Stage::Next });
        if let Some((check, is_beyond)) =
            self.expander.program.check_of(finding.fault).map(|(check, is_beyond)| (check.clone(), is_beyond))
        {
            (outcome.verdict, outcome.stage, outcome.violated) =
                (check.verdict, Some(check.stage), Some(check.name.to_string()));
            let is_step = finding.successor.is_some() && !is_beyond && !states.is_empty();
            let behaviour: Vec<State> =
                states.iter().chain(finding.successor.iter().filter(|_| !is_step)).cloned().collect();
            let m = self.enter(&behaviour);
            finding.successor.iter().filter(|_| is_step).for_each(|successor| m.set_next(successor));
            if finding.error.is_none() {
                outcome.explanation = explain(m, &check.term.0, &check.term.1);
            }
        }
        if let Some(error) = &finding.error {
            outcome.verdict = verdict_of(error);
            let mut diagnostic = self.space.runtime.diagnose(error);
            let plan = &self.expander.program.plan;
            let formula = if states.is_empty() { plan.init.first() } else { plan.next.as_ref() };
            diagnostic.span = diagnostic.span.or(formula.map(|(expr, _)| expr.span));
            outcome.diagnostics.push(diagnostic);
        }
        states.extend(finding.successor);
        match self.trace(&states, None) {
            Some(trace) => Outcome { trace: (!states.is_empty()).then_some(trace), ..outcome },
            None => unconfirmed(),
        }
    }

    /// The atoms at each position of a lasso: those of the state, then those of the step.
    fn labels(&mut self, states: &[State], loop_start: usize) -> Option<Vec<(Vec<u64>, Vec<u64>)>> {
        let position = |at: usize| {
            let following = states.get(at + 1).unwrap_or(&states[loop_start]);
            self.enter(&states[..=at]);
            let ModelExpander { m, program, .. } = &mut self.expander;
            let (mut state, mut step) = (Vec::new(), Vec::new());
            plain::label(m, &program.state_atoms, &mut state).ok()?;
            m.set_next(following);
            match *following == states[at] {
                true => step.clone_from(&program.stuttering),
                false => plain::label(m, &program.step_atoms, &mut step).ok()?,
            }
            Some((state, step))
        };
        (0..states.len()).map(position).collect()
    }

    pub fn lasso(
        &mut self,
        property: usize,
        path: &[Record],
        loop_start: usize,
        refuting_prefix: Option<usize>,
    ) -> Outcome {
        let states = self.states(path);
        let Some(labels) = self.labels(&states, loop_start) else { return unconfirmed() };
        let positions: Vec<Position> = labels.iter().map(|(state, step)| Position { state, step }).collect();
        let plan = &self.expander.program.plan;
        let is_fair = plan.problem.assumptions.iter().all(|assumption| holds(assumption, &positions, loop_start));
        let is_refuted = is_fair && !holds(&plan.problem.properties[property], &positions, loop_start);
        let violated = Some(plan.property_names[property].to_string());
        let (trace, stage) = match refuting_prefix {
            Some(length) => (self.trace(&states[..length.clamp(1, states.len())], None), Stage::TemporalProperty),
            None => (self.trace(&states, Some(loop_start)), Stage::TemporalProperty),
        };
        // Under a view, the loop closes only up to what the view hides.
        if trace.is_none() || !is_refuted && self.space.runtime.model.view.is_none() {
            return unconfirmed();
        }
        Outcome { verdict: Verdict::Property, stage: Some(stage), violated, trace, ..Outcome::default() }
    }
}

/// A state as a trace holds it.
pub fn named(model: &crate::ir::Model, state: &[Value]) -> Vec<(String, Datum)> {
    model.variables.iter().zip(state).map(|(variable, value)| (variable.name.to_string(), value.to_datum())).collect()
}
