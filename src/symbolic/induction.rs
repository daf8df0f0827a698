//! Proves an invariant for behaviours of every length: it holds at first, each step keeps it, and it implies the rest.

use super::engine::Symbolic;
use super::task::Task;
use crate::engine::{Engine, Limits, Observer, Outcome, Verdict};
use crate::eval::{Flags, Runtime};
use crate::explicit::engine::{Ended, ended};
use crate::ir::Model;
use crate::source::{Diagnostic, Severity};

/// The engine that checks an inductive invariant.
pub struct Induction {
    pub symbolic: Symbolic,
    /// Among the model's invariants.
    pub number: usize,
}

impl Engine for Induction {
    fn check(&self, model: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome {
        self.symbolic.session(model, limits, observer, |runtime| self.prove(runtime)).unwrap_or_else(|outcome| *outcome)
    }
}

impl Induction {
    fn prove(&self, runtime: &Runtime) -> Ended<Outcome> {
        let (number, invariant) = (self.number, &runtime.model.invariants[self.number]);
        let name = &invariant.name;
        let refuse = |span, message| Err(Box::new(ended(Verdict::ConfigError, Diagnostic::error(span, message))));
        if runtime.flags_of(&invariant.expr).contains(Flags::PRIME) {
            return refuse(invariant.expr.span, "an inductive invariant must be a state predicate");
        }
        let plan = Task::All.plan(&mut crate::eval::Machine::new(runtime, 0))?;
        if !plan.problem.properties.is_empty() {
            return refuse(runtime.model.properties[0].expr.span, "induction cannot show a liveness property");
        }
        let parts = [
            (Task::Base(number), 0, format!("the initial predicate does not imply {name}")),
            (
                Task::Step(number),
                1,
                format!(
                    "{name} is not inductive: this step starts in a state that satisfies it, which need not be reachable"
                ),
            ),
            (
                Task::Consequence(number),
                plan.step_checks.len().min(1),
                format!("{name} is inductive, but too weak: the first state satisfies it, and need not be reachable"),
            ),
        ];
        let mut proven = Outcome::default();
        for (task, length, meaning) in parts {
            let mut outcome = self.symbolic.bounded(runtime, task, length)?;
            outcome.statistics.checked_states = None;
            match outcome.verdict {
                Verdict::Ok if task == Task::Base(number) => proven = outcome,
                Verdict::Ok => proven.statistics = outcome.statistics,
                Verdict::Invariant | Verdict::Property => {
                    outcome.diagnostics.push(Diagnostic::new(Severity::Note, None, meaning));
                    return Ok(outcome);
                }
                Verdict::EvalError if outcome.trace.is_none() && task != Task::Base(number) => {
                    let advice = format!(
                        "{name} is used as an initial predicate, so it must begin by giving each variable a set, as `x \\in Nat` does"
                    );
                    outcome.diagnostics[0].notes.push((None, advice));
                    return Ok(outcome);
                }
                _ => return Ok(outcome),
            }
        }
        let message = format!(
            "{name} is inductive, so the invariants hold in behaviours of every length; deadlocks were not looked for"
        );
        proven.diagnostics.push(Diagnostic::new(Severity::Note, None, message));
        Ok(proven)
    }
}
