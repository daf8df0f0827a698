//! A whole run of the explicit engine: assumptions, the search, and postconditions.

use super::continuity::Continuity;
use super::expander::ModelSpace;
use super::plain::{Program, Settings};
use super::replay::{Replay, verdict_of};
use super::search::{self, Cut, Ending, Options, Record};
use super::space::Fault;
use super::specialise::Tuning;
use crate::engine::{Engine, Limits, Observer, Outcome, Reason, Stage, Verdict};
use crate::eval::{Machine, Runtime, Scope, explain, on_large_stack};
use crate::ir::{Behaviour, Model, Named};
use crate::plan::{Plan, Refusal, Subject};
use crate::source::{Diagnostic, Severity};
use crate::value::group::Group;
use parking_lot::Mutex;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

/// The engine that visits every reachable state.
#[derive(Clone, Debug)]
pub struct Explicit {
    /// How to specialise the model. With `None`, the plain evaluator does everything.
    pub tuning: Option<Tuning>,
    /// Measure the cost of each action and check.
    pub profile: bool,
    /// Report each violation to the observer, and search on.
    pub keep_going: bool,
}

impl Default for Explicit {
    fn default() -> Self {
        Explicit { tuning: Some(Tuning::default()), profile: false, keep_going: false }
    }
}

impl Engine for Explicit {
    fn check(&self, model: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome {
        with_runtime((model, limits, observer), |_| {}, |runtime| self.searches(runtime))
    }
}

/// Checks the assumptions, has `explore` go through the behaviours, and checks the postconditions.
pub fn with_runtime(
    (model, limits, observer): (&Model, &Limits, &dyn Observer),
    prepare: impl FnOnce(&Runtime) + Send,
    explore: impl FnOnce(&mut Runtime) -> Ended<Outcome> + Send,
) -> Outcome {
    on_large_stack(|| {
        let mut runtime = Runtime::new(model, limits, observer);
        prepare(&runtime);
        let mut outcome = run(&mut runtime, explore).unwrap_or_else(|outcome| *outcome);
        outcome.diagnostics.extend(runtime.take_warnings());
        outcome.coverage = runtime.probes.coverage();
        outcome.statistics.elapsed = runtime.start.elapsed();
        outcome
    })
}

/// An early end of the run.
pub type Ended<T = ()> = Result<T, Box<Outcome>>;

pub fn ended(verdict: Verdict, diagnostic: Diagnostic) -> Outcome {
    Outcome { verdict, diagnostics: vec![diagnostic], ..Outcome::default() }
}

#[expect(clippy::boxed_local, reason = "it is passed to `map_err`")]
pub fn refused(refusal: Box<Refusal>) -> Box<Outcome> {
    Box::new(ended(refusal.0, refusal.1))
}

/// Assumptions or postconditions.
pub fn check_constants(runtime: &Runtime, formulas: &[Named], stage: Stage) -> Ended {
    let mut m = Machine::new(runtime, 0);
    for Named { name, expr } in formulas {
        m.reset();
        let truth = m.compile(expr).truth(&mut m);
        m.flush_printed();
        let outcome = match truth {
            Ok(true) => continue,
            Ok(false) => {
                let mut explanation = vec![Reason { span: expr.span, bindings: Vec::new() }];
                explanation.extend(
                    explain(&mut m, expr, &Scope::default()).into_iter().filter(|reason| reason.span != expr.span),
                );
                Outcome { verdict: Verdict::Assumption, explanation, ..Outcome::default() }
            }
            Err(mut error) => {
                error.span.get_or_insert(expr.span);
                ended(verdict_of(&error), runtime.diagnose(&error))
            }
        };
        return Err(Box::new(Outcome { stage: Some(stage), violated: Some(name.to_string()), ..outcome }));
    }
    Ok(())
}

/// Sets the runtime's group, if the model has one.
pub(super) fn set_symmetry(runtime: &Runtime) -> Ended {
    let Some(symmetry) = &runtime.model.symmetry else { return Ok(()) };
    let mut m = Machine::new(runtime, 0);
    let permutations = m.compile(&symmetry.expr).lazy(&mut m).and_then(|set| m.listed(set));
    let group =
        permutations.and_then(|set| Group::generated_by(runtime.heap.keep(set).items())).map_err(|mut error| {
            let verdict = if error.span.is_some() { verdict_of(&error) } else { Verdict::ConfigError };
            error.span.get_or_insert(symmetry.expr.span);
            Box::new(ended(verdict, runtime.diagnose(&error)))
        })?;
    if !group.points().is_empty() {
        _ = runtime.symmetry.set(group);
    }
    Ok(())
}

fn run(runtime: &mut Runtime, explore: impl FnOnce(&mut Runtime) -> Ended<Outcome>) -> Ended<Outcome> {
    let model = runtime.model;
    check_constants(runtime, &model.assumptions, Stage::Assumption)?;
    let mut outcome = match model.behaviour {
        _ if runtime.exit.load(Relaxed) => Outcome::default(),
        Behaviour::None => Outcome { verdict: Verdict::Ok, ..Outcome::default() },
        _ => explore(runtime)?,
    };
    if matches!(outcome.verdict, Verdict::Ok | Verdict::Deadlock | Verdict::Invariant | Verdict::Property) {
        *runtime.statistics.lock() = outcome.statistics.clone();
        *runtime.shared.counterexample.lock() = outcome.trace.clone();
        match check_constants(runtime, &model.postconditions, Stage::Postcondition) {
            Err(failed) if outcome.verdict == Verdict::Ok => {
                outcome = Outcome { statistics: outcome.statistics, ..*failed }
            }
            Err(failed) => outcome.diagnostics.extend(failed.diagnostics),
            Ok(()) => {}
        }
    }
    Ok(outcome)
}

impl Explicit {
    /// Symmetry is used for safety only, and only while it proves true.
    fn searches(&self, runtime: &mut Runtime) -> Ended<Outcome> {
        let plan = Plan::new(&mut Machine::new(runtime, 0), Subject::Both).map_err(refused)?;
        let actions = super::actions::watch(&plan, runtime);
        set_symmetry(runtime)?;
        let continuity = Continuity::new(runtime.model, runtime.limits)
            .map_err(|message| ended(Verdict::SystemError, Diagnostic::error(None, message)))?;
        let symmetry = runtime.model.symmetry.as_ref().map(|symmetry| symmetry.expr.span);
        let mut outcome = match runtime
            .symmetry
            .get()
            .is_some()
            .then(|| self.search(runtime, &continuity, Subject::Safety))
            .transpose()?
        {
            Some(Some(reduced)) if reduced.verdict != Verdict::Ok || plan.problem.properties.is_empty() => reduced,
            reduced => {
                runtime.symmetry.take();
                let subject = if matches!(reduced, Some(Some(_))) { Subject::Liveness } else { Subject::Both };
                let mut outcome = self.search(runtime, &continuity, subject)?.unwrap_or_default();
                match reduced {
                    Some(Some(reduced)) => {
                        let message = format!(
                            "temporal properties were checked without the symmetry, on {} states",
                            outcome.statistics.distinct
                        );
                        outcome.diagnostics.push(Diagnostic::new(Severity::Note, symmetry, message));
                        outcome.statistics = reduced.statistics;
                    }
                    Some(None) => {
                        let message = "the model is not symmetric: it tells these values apart, by a CHOOSE or a constant for instance; \
                            it was checked without the symmetry";
                        outcome.diagnostics.push(Diagnostic::warning(symmetry, message));
                    }
                    None => {}
                }
                outcome
            }
        };
        outcome.actions = actions(runtime);
        outcome.diagnostics.extend(plan.warnings.into_iter().chain(continuity.warning));
        Ok(outcome)
    }

    /// `None` if the symmetry is false.
    fn search(&self, runtime: &Runtime, continuity: &Continuity, subject: Subject) -> Ended<Option<Outcome>> {
        let settings = Settings { subject, names_actions: self.profile, keeps_going: self.keep_going };
        let mut m = Machine::new(runtime, 0);
        let program = Program::new(&mut m, settings).map_err(refused)?;
        if m.is_tied {
            return Ok(None);
        }
        let space = ModelSpace::new(runtime, &program, settings, self.tuning.clone());
        let first_violation = Mutex::new(None);
        let on_fault = |fault: Fault, path: &[Record]| {
            let outcome = on_large_stack(|| Replay::new(&space).fault(fault, path));
            if !matches!(outcome.verdict, Verdict::Deadlock | Verdict::Invariant | Verdict::Property) {
                return ControlFlow::Break(());
            }
            runtime.observer.violation(&outcome);
            first_violation.lock().get_or_insert(outcome);
            ControlFlow::Continue(())
        };
        let problem = &program.plan.problem;
        let options = Options {
            start: runtime.start,
            keep_going: self.keep_going.then_some(&on_fault),
            problem: (!problem.properties.is_empty()).then_some(problem),
            ..continuity.options(runtime.limits, runtime.symmetry.get().is_some())
        };
        let report = search::run(&space, &options, runtime.observer);
        space.mute();
        let note = |verdict, message: &str| ended(verdict, Diagnostic::new(Severity::Note, None, message));
        let vacuous =
            |message: &str| ended(Verdict::Ok, Diagnostic::warning(None, format!("the result is vacuous: {message}")));
        let mut outcome = match report.ending {
            Ending::Complete { .. } if let Some(violation) = first_violation.lock().take() => violation,
            Ending::Complete { .. } if report.statistics.distinct == 0 => vacuous("the model has no initial state"),
            Ending::Complete { vacuous: true } => {
                vacuous("no behaviour satisfies the fairness conditions within the constraints")
            }
            Ending::Complete { .. } => Outcome { verdict: Verdict::Ok, ..Outcome::default() },
            Ending::Fault { fault, path } => Replay::new(&space).fault(fault, &path),
            Ending::Lasso { property, path, loop_start, refuting_prefix } => {
                Replay::new(&space).lasso(property, &path, loop_start, refuting_prefix)
            }
            Ending::SystemError(message) => ended(Verdict::SystemError, Diagnostic::error(None, message)),
            Ending::CutShort(_) | Ending::Abandoned if let Some(violation) = first_violation.lock().take() => violation,
            Ending::Abandoned if runtime.exit.load(Relaxed) => {
                note(Verdict::Incomplete, "the spec ended the search, by TLCSet(\"exit\", TRUE)")
            }
            Ending::Abandoned if space.is_asymmetric.load(Relaxed) && runtime.check_running().is_ok() => {
                return Ok(None);
            }
            Ending::CutShort(Cut::Length) => {
                // The question was a bounded one, but no bound settles a temporal property.
                let verdict = if problem.properties.is_empty() { Verdict::Ok } else { Verdict::Incomplete };
                let steps = runtime.limits.length.unwrap_or_default();
                note(
                    verdict,
                    &format!("only behaviours of up to {steps} steps were explored, and there are longer ones"),
                )
            }
            Ending::CutShort(_) | Ending::Abandoned => Outcome::default(),
        };
        outcome.statistics = report.statistics;
        outcome.profile = std::mem::take(&mut space.costs.lock());
        Ok(Some(outcome))
    }
}
