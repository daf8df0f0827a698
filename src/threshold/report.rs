//! What the check of an automaton found.

use super::automaton::{Automaton, Specification};
use super::query::Undecided;
use super::run::Run;
use super::{Decision, Task};
use crate::engine::{ActionLabel, Outcome, Statistics, Step, Trace, Verdict};
use crate::solver::Failure;
use crate::source::{Diagnostic, Severity, Span};
use crate::value::Datum;
use std::time::Duration;

#[derive(Debug)]
pub struct Finding {
    pub name: String,
    pub span: Span,
    pub verdict: Verdict,
    pub is_safety: bool,
    /// The violation, which has been replayed.
    pub run: Option<Run>,
    /// Why it is undecided.
    pub reason: Option<String>,
    pub elapsed: Duration,
}

impl Finding {
    pub(super) fn new(specification: &Specification, refuted: Verdict, decision: Decision, elapsed: Duration) -> Self {
        let (verdict, reason) = match &decision {
            Ok(None) => (Verdict::Ok, None),
            Ok(Some(_)) => (refuted, None),
            Err(Undecided::Limit(reason)) => (Verdict::Incomplete, Some(reason.clone())),
            Err(Undecided::Solver(failure @ (Failure::Stopped | Failure::Unknown(_)))) => {
                (Verdict::Incomplete, Some(failure.to_string()))
            }
            Err(Undecided::Solver(failure)) => (Verdict::SystemError, Some(failure.to_string())),
        };
        let (name, span, is_safety) =
            (specification.name.clone(), specification.span, specification.formula.is_safety());
        Finding { name, span, verdict, is_safety, run: decision.ok().flatten(), reason, elapsed }
    }

    /// One state for each step of the accelerated run, with the parameters among the variables.
    pub fn trace(&self, automaton: &Automaton) -> Option<Trace> {
        let run = self.run.as_ref()?;
        let labels = run.steps.iter().map(|step| {
            let rules: Vec<_> = step.iter().map(|batch| &automaton.rules[batch.rule]).collect();
            let numbers: Vec<_> = rules.iter().map(|rule| &*rule.number).collect();
            Some(ActionLabel {
                name: format!("rule {}", numbers.join(", ")),
                arguments: step.iter().map(|batch| Datum::Int(batch.count.into())).collect(),
                module: automaton.name.clone(),
                span: rules.first().map_or(automaton.span, |rule| rule.span),
            })
        });
        let state = |values: Vec<i64>| {
            automaton
                .symbols
                .iter()
                .zip(values)
                .map(|(it, value)| (it.name.clone(), Datum::Int(value.into())))
                .collect()
        };
        let steps = [None].into_iter().chain(labels).zip(run.configurations(automaton));
        let mut steps: Vec<_> = steps.map(|(action, values)| Step { action, state: state(values) }).collect();
        let loop_action = run.cycle.and_then(|_| steps.pop()?.action);
        let loop_start = run.cycle.or((!self.is_safety).then_some(run.steps.len()));
        Some(Trace { steps, loop_start, loop_action, ..Trace::default() })
    }

    /// The violation comes to rest where no rule of the file lets a process idle.
    fn lacks_self_loop(&self, automaton: &Automaton) -> bool {
        let resting = self.run.as_ref().filter(|run| !self.is_safety && run.cycle.is_none());
        let last = resting.and_then(|run| run.configurations(automaton).pop());
        last.is_some_and(|last| {
            !automaton.rules.iter().any(|it| it.is_idle() && last[it.from] > 0 && it.guard.holds(&last))
        })
    }
}

#[derive(Debug)]
pub struct Report {
    /// In the order of the file.
    pub findings: Vec<Finding>,
    /// Of a synchronous automaton, in rounds, if it was needed.
    pub diameter: Option<usize>,
    /// There is no initial configuration.
    pub is_vacuous: bool,
    pub elapsed: Duration,
}

impl Report {
    /// The finding that gives the whole its verdict: the first violation, if there is one.
    pub fn decisive(&self) -> Option<&Finding> {
        let rank = |finding: &&Finding| (finding.run.is_none(), finding.verdict != Verdict::SystemError);
        self.findings.iter().filter(|finding| finding.verdict != Verdict::Ok).min_by_key(rank)
    }

    pub fn outcome(&self, task: &Task) -> Outcome {
        let (automaton, decisive, mut diagnostics) = (&task.automaton, self.decisive(), task.warnings.clone());
        if self.is_vacuous {
            let message = "no configuration meets both the assumptions and `inits`, so every specification holds";
            diagnostics.push(Diagnostic::warning(automaton.span, message));
        }
        for finding @ Finding { name, span, .. } in &self.findings {
            let diagnostic = match &finding.reason {
                Some(reason) if finding.verdict == Verdict::SystemError => Diagnostic::error(None, reason),
                Some(reason) => Diagnostic::warning(*span, format!("`{name}` is undecided: {reason}")),
                None if finding.lacks_self_loop(automaton) => {
                    let message =
                        format!("the run that violates `{name}` comes to rest where the file has no self-loop");
                    Diagnostic::new(Severity::Note, *span, message)
                }
                None => continue,
            };
            diagnostics.extend((!diagnostics.contains(&diagnostic)).then_some(diagnostic));
        }
        Outcome {
            verdict: decisive.map_or(Verdict::Ok, |finding| finding.verdict),
            violated: decisive
                .filter(|it| it.run.is_some() && it.verdict != Verdict::Deadlock)
                .map(|it| it.name.clone()),
            trace: decisive.and_then(|finding| finding.trace(automaton)),
            statistics: Statistics { elapsed: self.elapsed, ..Statistics::default() },
            diagnostics,
            ..Outcome::default()
        }
    }
}
