//! From a solver's answer to concrete states, and on to an outcome.

use super::cell::{Cell, Lazy};
use super::encode::Witness;
use super::replay::{Behaviour, Choice, Replay};
use super::unroll::{Aim, Frame, Question, Unroller};
use crate::engine::{ActionLabel, Outcome, Verdict};
use crate::explicit::engine::ended;
use crate::ir::{Expr, Kind, Op};
use crate::solver::{Assignment, Failure};
use crate::source::{Diagnostic, Span};
use crate::value::Datum;

pub fn failed(failure: &Failure) -> Outcome {
    match failure {
        Failure::Stopped => Outcome::default(),
        Failure::Unknown(_) => ended(Verdict::Incomplete, Diagnostic::error(None, failure.to_string())),
        _ => ended(Verdict::SystemError, Diagnostic::error(None, failure.to_string())),
    }
}

pub fn refusal(span: Option<Span>, construct: &str) -> Outcome {
    ended(Verdict::Incomplete, Diagnostic::error(span, format!("the symbolic engine cannot encode {construct}")))
}

fn unconfirmed() -> Outcome {
    let message = "the solver found a counterexample that the evaluator does not confirm; this is a bug in kripke or in the solver";
    ended(Verdict::SystemError, Diagnostic::error(None, message))
}

impl Unroller<'_> {
    fn datum(&self, cell: &Cell, solution: &mut Assignment) -> Option<Datum> {
        self.encoder.decode(cell, solution).map(|value| value.to_datum())
    }

    pub(super) fn state(&self, frame: &Frame, solution: &mut Assignment) -> Option<Vec<Datum>> {
        frame.state.iter().map(|cell| self.datum(cell.as_ref()?, solution)).collect()
    }

    /// An expression for the value of a constant, which may be a range that is too long to list.
    fn constant(&self, cell: &Cell, span: Span, solution: &mut Assignment) -> Option<Expr> {
        let case = cell.alternatives().into_iter().find(|case| solution.truth(case.0))?.1;
        let kind = match &case {
            Cell::Lazy(lazy) => match &**lazy {
                Lazy::Range(Some(low), Some(high)) => {
                    Kind::Op(Op::Range, vec![self.constant(low, span, solution)?, self.constant(high, span, solution)?])
                }
                Lazy::Range(low, _) => Kind::Op(if low.is_some() { Op::Nat } else { Op::Int }, Vec::new()),
                _ => Kind::Literal(self.datum(&case, solution)?),
            },
            _ => Kind::Literal(self.datum(&case, solution)?),
        };
        Some(kind.at(span))
    }

    fn choices(&self, witnesses: &[Witness], solution: &mut Assignment) -> Vec<Choice> {
        let choice = |Witness { expr, role, is_made, cell }: &Witness| {
            let value = solution.truth(*is_made).then(|| self.datum(cell, solution)).flatten();
            Choice { expr: expr.clone(), role: *role, value }
        };
        witnesses.iter().map(choice).collect()
    }

    fn action(&self, frame: &Frame, solution: &mut Assignment) -> Option<ActionLabel> {
        let label = frame.ways.iter().find(|way| solution.truth(way.0))?.1.as_ref()?;
        let def = self.encoder.model.def(label.def);
        let arguments = label.arguments.iter().filter_map(|argument| self.datum(argument, solution)).collect();
        Some(ActionLabel { name: def.name.to_string(), arguments, module: def.module.to_string(), span: def.body.span })
    }

    fn behaviour(&self, question: &Question, solution: &mut Assignment) -> Option<Behaviour> {
        let (model, frames) = (self.encoder.model, &self.frames[..question.states]);
        let cells = self.encoder.constants.iter().flat_map(|constants| constants.iter());
        let constant = |(def, cell): (_, &Option<Cell>)| {
            Some((def, self.constant(cell.as_ref()?, model.def(def).span, solution)?))
        };
        Some(Behaviour {
            constants: model.open_constants.iter().copied().zip(cells).filter_map(constant).collect(),
            constant_choices: self.choices(&self.constant_witnesses, solution),
            states: frames.iter().map(|frame| self.state(frame, solution)).collect::<Option<_>>()?,
            actions: frames.iter().map(|frame| self.action(frame, solution)).collect(),
            choices: frames.iter().map(|frame| self.choices(&frame.witnesses, solution)).collect(),
            atom_choices: frames
                .iter()
                .map(|frame| frame.atom_witnesses.each_ref().map(|it| self.choices(it, solution)))
                .collect(),
            last_choices: self.choices(&question.witnesses, solution),
        })
    }

    /// What a solution of a query means, once the evaluator has confirmed it.
    pub fn outcome(&self, question: usize, mut solution: Assignment) -> Outcome {
        let question = &self.questions[question];
        if let Aim::Fault(fault, _) = &question.aim
            && let Some(problem) = fault.problem(&mut solution)
            && let Some(construct) = problem.refusal
        {
            return refusal(problem.span, &construct);
        }
        let confirmed = self.behaviour(question, &mut solution).and_then(|behaviour| {
            let replay = Replay { runtime: self.encoder.runtime, task: self.task, behaviour };
            match &question.aim {
                Aim::Fault(_, site) => replay.fault(*site),
                Aim::Violation(formula) => replay.violation(*formula),
                Aim::Deadlock => replay.deadlock(),
                Aim::Lasso { property, starts } => {
                    replay.lasso(*property, starts.iter().position(|&it| solution.truth(it)))
                }
            }
        });
        confirmed.unwrap_or_else(|| {
            let mut outcome = unconfirmed();
            if let Aim::Fault(fault, _) = &question.aim {
                let span = fault.problem(&mut solution).and_then(|problem| problem.span);
                outcome.diagnostics[0].notes.push((span, "it takes this for undefined".into()));
            }
            outcome
        })
    }
}
