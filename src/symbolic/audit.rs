//! Checks what another engine has found against the symbolic behaviour.

use super::engine::Symbolic;
use super::finding::failed;
use super::task::Task;
use super::unroll::Unroller;
use crate::engine::{Limits, Outcome, Stage, Verdict};
use crate::explicit::engine::Ended;
use crate::ir::Model;
use crate::solver::{Assignment, Lit, Solver};
use crate::value::Datum;

/// A state that only one engine reaches.
#[derive(Debug)]
pub struct Mismatch {
    pub steps: usize,
    pub state: Vec<Datum>,
    pub is_symbolic: bool,
}

/// A solver that follows an unroller's facts.
struct Auditor {
    solver: Solver,
    known: usize,
}

impl Auditor {
    fn new(engine: &Symbolic, unroller: &mut Unroller) -> Auditor {
        unroller.learns = false;
        Auditor { solver: Solver::new(engine.program, unroller.encoder.terms.graph()), known: 0 }
    }

    fn check(&mut self, unroller: &Unroller, facts: usize, goals: &[Lit]) -> Ended<Option<Assignment>> {
        unroller.encoder.facts[self.known..facts].iter().for_each(|&fact| self.solver.assert(fact));
        self.known = facts;
        self.solver.check(goals, unroller.encoder.stop).map_err(|failure| Box::new(failed(&failure)))
    }
}

impl Symbolic {
    /// Compares the states within the constraints, given for each number of steps those that need so many.
    pub fn compare_states(
        &self,
        model: &Model,
        limits: &Limits,
        levels: &[Vec<Vec<Datum>>],
    ) -> Ended<Option<Mismatch>> {
        let compare = |unroller: &mut Unroller| {
            let mut auditor = Auditor::new(self, unroller);
            for (steps, level) in levels.iter().enumerate().take(unroller.length + 1) {
                unroller.advance();
                if unroller.encoder.halt.is_some() {
                    return Ok(None);
                }
                let (facts, mut is_new) = (unroller.marks[steps][1], Vec::new());
                for state in levels[..=steps].iter().flatten() {
                    is_new.push(!unroller.encoder.has_values(&unroller.frames[steps].state, state));
                }
                for (state, &differs) in level.iter().zip(&is_new[is_new.len() - level.len()..]) {
                    if auditor.check(unroller, facts, &[!differs])?.is_none() {
                        return Ok(Some(Some(Mismatch { steps, state: state.clone(), is_symbolic: false })));
                    }
                }
                let is_new = unroller.encoder.terms.all(is_new);
                if let Some(mut solution) = auditor.check(unroller, facts, &[is_new])? {
                    let state = unroller.state(&unroller.frames[steps], &mut solution).unwrap_or_default();
                    return Ok(Some(Some(Mismatch { steps, state, is_symbolic: true })));
                }
            }
            Ok(Some(None))
        };
        let unchecked =
            Model { invariants: Vec::new(), properties: Vec::new(), check_deadlock: false, ..model.clone() };
        self.session(&unchecked, limits, &(), |runtime| {
            self.unrolling(
                runtime,
                (Task::Safety, levels.len().saturating_sub(1)),
                &|| runtime.check_running().is_err(),
                compare,
            )
        })
    }

    /// Is the trace of this outcome a symbolic behaviour, with the same error at its end?
    pub fn confirms(&self, model: &Model, limits: &Limits, outcome: &Outcome) -> Ended<bool> {
        let Some(trace) = &outcome.trace else { return Ok(true) };
        let closing = trace.loop_start.filter(|&start| start + 1 < trace.steps.len()).map(|start| &trace.steps[start]);
        let states: Vec<Vec<Datum>> =
            trace.steps.iter().chain(closing).map(|step| step.state.iter().map(|it| it.1.clone()).collect()).collect();
        // Such a trace ends where the property can no longer hold, and shows no loop.
        let is_prefix = outcome.stage == Some(Stage::TemporalProperty) && trace.loop_start.is_none();
        let is_error = matches!(outcome.verdict, Verdict::EvalError | Verdict::Assertion);
        let follow = |unroller: &mut Unroller| {
            unroller.guide = states.clone();
            let mut auditor = Auditor::new(self, unroller);
            if !unroller.unroll_all() {
                return Ok(None);
            }
            let Some(marks) = unroller.marks.get(states.len() - 1) else { return Ok(Some(false)) };
            let is_behaviour = auditor.check(unroller, marks[0], &[])?.is_some();
            for query in unroller.queries.iter().filter(|it| unroller.questions[it.question].states == states.len()) {
                if let Some(solution) = auditor.check(unroller, query.facts, &[query.goal])? {
                    match unroller.outcome(query.question, solution) {
                        found if found.verdict == outcome.verdict => return Ok(Some(true)),
                        found if found.verdict == Verdict::Incomplete => return Err(Box::new(found)),
                        _ => {}
                    }
                }
            }
            Ok(Some(is_behaviour && is_prefix))
        };
        self.session(model, limits, &(), |runtime| {
            let length = states.len() - usize::from(!is_error);
            self.unrolling(runtime, (Task::All, length), &|| runtime.check_running().is_err(), follow)
        })
    }
}
