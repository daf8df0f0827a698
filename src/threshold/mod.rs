//! Threshold automata: fault-tolerant algorithms, checked for every number of processes at once.

mod asynchronous;
mod automaton;
mod dot;
mod formula;
mod goal;
mod instance;
mod load;
mod query;
mod report;
mod run;
mod synchronous;
mod syntax;
#[cfg(test)]
mod tests;

pub use automaton::{Automaton, Role};
pub use dot::dot;
pub use instance::load_instance;
pub use load::{Task, check_syntax, is_automaton, load};
pub use report::{Finding, Report};
pub use run::{Batch, Run};

use crate::engine::{Limits, Verdict};
use crate::solver::Program;
use asynchronous::Thresholds;
use automaton::Specification;
use formula::Formula;
use goal::Goal;
use query::{Query, Undecided};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Instant;

/// A violation, or a proof that there is none.
type Decision = Result<Option<Run>, Undecided>;

/// Room for formulas that are nested as deeply as the parser allows.
const STACK_BYTES: usize = 256 << 20;

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> std::io::Result<ScopedJoinHandle<'scope, T>> {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
}

struct Checker<'a> {
    task: &'a Task,
    program: Program,
    stop: &'a (dyn Fn() -> bool + Sync),
    may_race: bool,
    thresholds: OnceLock<Result<Thresholds, Undecided>>,
    /// In phases.
    diameter: OnceLock<Result<usize, Undecided>>,
}

impl Checker<'_> {
    fn decide(&self, specification: &Specification) -> Decision {
        let (automaton, violation) = (&self.task.automaton, specification.formula.negated());
        if let Some(phase) = automaton.phase {
            let diameter = || synchronous::diameter(automaton, phase, self.program, self.stop);
            let diameter = || self.diameter.get_or_init(diameter).clone();
            return synchronous::decide(automaton, phase, &violation, diameter, self.program, self.stop);
        }
        let thresholds = self.thresholds.get_or_init(|| {
            let goals: Vec<_> = self.task.chosen.iter().map(|it| Goal::new(&it.formula.negated(), automaton)).collect();
            let watched: Vec<_> = goals.iter().flat_map(Goal::watched).collect();
            Thresholds::new(automaton, &watched, self.program, self.stop)
        });
        let thresholds = thresholds.as_ref().map_err(Clone::clone)?;
        asynchronous::decide(automaton, thresholds, &violation, self.program, self.may_race, self.stop)
    }

    fn has_initial_configuration(&self) -> Result<bool, Undecided> {
        let mut query = Query::new(&self.task.automaton, self.program);
        query.initial(&Formula::TRUE);
        Ok(query.solve(&[], self.stop)?.is_some())
    }
}

/// Decides each chosen specification, for all parameters that meet the assumptions.
pub fn check(task: &Task, program: Program, limits: &Limits) -> Report {
    let began = Instant::now();
    let stop = &|| limits.cancel.load(Relaxed) || limits.time.is_some_and(|time| began.elapsed() >= time);
    let workers = limits.workers.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let checker =
        Checker { task, program, stop, may_race: workers > 1, thresholds: OnceLock::new(), diameter: OnceLock::new() };

    let never_stuck = task.checks_deadlock.then(|| Specification {
        name: "no process gets stuck".into(),
        span: task.automaton.span,
        formula: synchronous::never_stuck(&task.automaton),
    });
    let refuted = |it: &Specification| if it.formula.is_safety() { Verdict::Invariant } else { Verdict::Property };
    let jobs =
        task.chosen.iter().map(|it| (it, refuted(it))).chain(never_stuck.iter().map(|it| (it, Verdict::Deadlock)));
    let jobs: Vec<_> = jobs.map(|(specification, refuted)| (specification, refuted, OnceLock::new())).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((specification, refuted, finding)) = jobs.get(next.fetch_add(1, Relaxed)) {
            let began = Instant::now();
            let decision = checker.decide(specification);
            finding.get_or_init(|| Finding::new(specification, *refuted, decision, began.elapsed()));
        }
    };
    let is_vacuous = std::thread::scope(|scope| {
        // Where a thread cannot be had, this one does its share.
        (1..workers.min(jobs.len() + 1)).for_each(|_| drop(spawn(scope, work)));
        let is_vacuous = checker.has_initial_configuration() == Ok(false);
        work();
        is_vacuous
    });
    Report {
        findings: jobs.into_iter().filter_map(|job| job.2.into_inner()).collect(),
        diameter: checker
            .diameter
            .into_inner()
            .and_then(Result::ok)
            .zip(task.automaton.phase)
            .map(|(d, phase)| d * phase),
        is_vacuous,
        elapsed: began.elapsed(),
    }
}
