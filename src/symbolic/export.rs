//! A bounded check as one SMT-LIB script.

use super::engine::{Symbolic, length};
use super::finding::refusal;
use super::task::Task;
use super::unroll::{Aim, Unroller};
use crate::engine::{Limits, Outcome};
use crate::explicit::engine::Ended;
use crate::ir::Model;
use crate::solver::{Lit, Script, Solver};
use std::fmt::Write;

impl Symbolic {
    /// It is satisfiable if and only if `check` finds an error.
    pub fn to_smtlib(&self, model: &Model, limits: &Limits) -> Result<String, Box<Outcome>> {
        self.session(model, limits, &(), |runtime| {
            let stop = || runtime.check_running().is_err();
            self.unrolling(runtime, (Task::All, length(limits)), &stop, |unroller| {
                unroller.learns = false;
                unroller.unroll_all().then(|| self.script(unroller)).transpose()
            })
        })
    }

    fn script(&self, unroller: &mut Unroller) -> Ended<String> {
        let mut text = format!(
            "; Satisfiable if and only if a behaviour of at most {} steps has an error.\n(set-logic ALL)\n",
            unroller.length
        );
        let (prefixes, terms) = (unroller.prefixes(), &mut unroller.encoder.terms);
        let (mut script, mut solver) = (Script::new(terms.graph()), Solver::new(self.program, terms.graph()));
        let mut errors = Vec::new();
        for query in &unroller.queries {
            let (question, error) = (&unroller.questions[query.question], terms.and(prefixes[query.facts], query.goal));
            let kind = match &question.aim {
                Aim::Fault(fault, _) => {
                    // What cannot be encoded must not pass for an error of the model's.
                    if fault.may_refuse()
                        && let Some(mut solution) =
                            solver.check(&[error], unroller.encoder.stop).map_err(|it| super::finding::failed(&it))?
                        && let Some(problem) = fault.problem(&mut solution)
                        && let Some(construct) = problem.refusal
                    {
                        return Err(Box::new(refusal(problem.span, &construct)));
                    }
                    "an undefined operation"
                }
                Aim::Violation(_) => "a violation",
                Aim::Deadlock => "a deadlock",
                Aim::Lasso { .. } => "a lasso",
            };
            let name = script.declare(error, &mut text);
            _ = writeln!(text, "; {name}: {kind}, with {} states", question.states);
            errors.push(error);
        }
        let error: Lit = terms.any(errors);
        script.assert(error, &mut text);
        Ok(text + "(check-sat)\n")
    }
}
