//! Symbolic simulation: each run takes its actions at random, and leaves their arguments and all data to the solver.
//!
//! The behaviour is unrolled once with all its actions. A run only adds assumptions, so what the solver learns in one
//! serves the next. Half the workers check all behaviours instead, which often ends sooner than the runs that it covers.

use super::arena::grouped;
use super::engine::{Symbolic, length, workers};
use super::finding::failed;
use super::schedule::{Hit, Schedule};
use super::task::Task;
use super::unroll::{Query, Unroller};
use crate::engine::{Engine, Limits, Observer, Outcome, Sample, Statistics, Verdict};
use crate::eval::{Dice, Runtime};
use crate::explicit::engine::{Ended, ended};
use crate::ir::Model;
use crate::solver::{Lit, Solver, Stop};
use crate::source::{Diagnostic, Severity};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub struct Sampling {
    pub symbolic: Symbolic,
    pub runs: u64,
}

/// What a run needs to know of one state.
struct Level {
    /// For each named action, the condition that it leads here.
    actions: Vec<Lit>,
    is_reached: Lit,
    /// Each with its number, and the facts that it needs.
    queries: Vec<(usize, Query, Lit)>,
}

fn levels(unroller: &mut Unroller) -> Vec<Level> {
    let prefixes = unroller.prefixes();
    let Unroller { encoder, frames, marks, queries, questions, .. } = unroller;
    let level = |at: usize| {
        let ways = frames[at].ways.iter().enumerate().filter(|_| at > 0);
        let actions =
            grouped(ways.map(|(number, (guard, label))| (label.as_ref().map(|it| it.def).ok_or(number), *guard)));
        let own = queries.iter().enumerate().filter(|(_, query)| questions[query.question].states.max(1) == at + 1);
        Level {
            actions: actions.into_iter().map(|guards| encoder.terms.any(guards)).collect(),
            is_reached: prefixes[marks[at][0]],
            queries: own.map(|(number, query)| (number, *query, prefixes[query.facts])).collect(),
        }
    };
    (0..frames.len()).map(level).collect()
}

/// Gives the number of steps taken. `Err` is what ends the simulation. The first `refuted` queries need no asking.
fn run(levels: &[Level], refuted: usize, solver: &mut Solver, mut dice: Dice, stop: Stop) -> Result<u64, Box<Hit>> {
    let mut taken = Vec::new();
    let mut can = |taken: &[Lit], more: [Lit; 2]| solver.check(&[taken, &more].concat(), stop);
    let nothing = Query { facts: 0, goal: Lit::FALSE, question: 0 };
    for (at, level) in levels.iter().enumerate() {
        let mut actions = level.actions.clone();
        while taken.len() < at {
            if actions.is_empty() {
                return Ok(taken.len() as u64);
            }
            let action = actions.swap_remove(dice.below(actions.len()));
            let answer = can(&taken, [level.is_reached, action]).map_err(|failure| (nothing, Err(failure)))?;
            taken.extend(answer.map(|_| action));
        }
        for &(_, query, facts) in level.queries.iter().filter(|it| it.0 >= refuted) {
            if let Some(answer) = can(&taken, [facts, query.goal]).transpose() {
                return Err(Box::new((query, answer)));
            }
        }
    }
    Ok(taken.len() as u64)
}

impl Engine for Sampling {
    fn check(&self, model: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome {
        let simulate = |runtime: &Runtime| {
            let stop = || runtime.check_running().is_err();
            self.symbolic.unrolling(runtime, (Task::All, length(limits)), &stop, |unroller| self.sample(unroller))
        };
        self.symbolic.session(model, limits, observer, simulate).unwrap_or_else(|outcome| *outcome)
    }
}

impl Sampling {
    pub const DEFAULT_RUNS: u64 = 100;

    fn sample(&self, unroller: &mut Unroller) -> Ended<Option<Outcome>> {
        let runtime = unroller.encoder.runtime;
        if unroller.plan.next.is_none() {
            return Err(Box::new(ended(
                Verdict::ConfigError,
                Diagnostic::error(None, "the model has no behaviour to simulate"),
            )));
        }
        if !unroller.unroll_all() {
            return Ok(None);
        }
        let (levels, graph, seed) = (levels(unroller), unroller.encoder.terms.graph(), runtime.limits.seed);
        let (next, first_hit, hit) = (AtomicU64::new(0), AtomicU64::new(u64::MAX), Mutex::new(None));
        let sample = Mutex::new(Sample { runs: 0, steps: 0, seed });
        let statistics =
            || Statistics { sample: Some(*sample.lock()), elapsed: runtime.start.elapsed(), ..Statistics::default() };
        let (schedule, is_settled) = (Schedule::default(), AtomicBool::new(false));
        let is_over = || runtime.check_running().is_err() || is_settled.load(Relaxed);
        let work = || {
            let mut solver = Solver::new(self.symbolic.program, graph);
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for number in numbers.take_while(|&number| number < self.runs.min(first_hit.load(Relaxed))) {
                let stop = || is_over() || first_hit.load(Relaxed) < number;
                match run(&levels, schedule.refuted(), &mut solver, Dice::of(seed, number), &stop) {
                    Ok(steps) => {
                        let mut sample = sample.lock();
                        (sample.runs, sample.steps) = (sample.runs + 1, sample.steps + steps);
                    }
                    Err(found) => {
                        let mut hit = hit.lock();
                        if first_hit.fetch_min(number, Relaxed) > number {
                            *hit = Some(*found);
                        }
                    }
                }
                runtime.observer.progress(&statistics());
                if is_over() {
                    break;
                }
            }
        };
        let checkers = workers(runtime.limits) / 2;
        let samplers = AtomicU64::new(self.runs.min((workers(runtime.limits) - checkers) as u64));
        let are_runs_over = || is_over() || samplers.load(Relaxed) == 0;
        // What the full check says of all behaviours, if it comes to an answer.
        let settled = std::thread::scope(|scope| {
            for _ in 0..samplers.load(Relaxed) {
                scope.spawn(|| {
                    work();
                    samplers.fetch_sub(1, Relaxed)
                });
            }
            if checkers == 0 {
                return None;
            }
            schedule.publish(&unroller.encoder.facts, &unroller.queries);
            for _ in 0..checkers {
                scope.spawn(|| schedule.work(self.symbolic.program, graph, &are_runs_over));
            }
            let settled = Some(schedule.finish(|| {})).filter(|hit| !matches!(hit, Some((_, Err(_)))));
            is_settled.store(settled.is_some(), Relaxed);
            settled
        });
        let is_covered = settled.is_some();
        let outcome = match settled.unwrap_or_else(|| hit.into_inner()) {
            Some((query, Ok(solution))) => unroller.outcome(query.question, solution),
            Some((_, Err(failure))) => failed(&failure),
            None if !is_covered && sample.lock().runs < self.runs => Outcome::default(),
            None => {
                let message = "a check of all behaviours of this length ended first, and covers every run";
                let note = is_covered.then(|| Diagnostic::new(Severity::Note, None, message));
                let diagnostics = self.symbolic.vacuity(unroller).into_iter().chain(note).collect();
                Outcome { verdict: Verdict::Ok, diagnostics, ..Outcome::default() }
            }
        };
        Ok(Some(Outcome { statistics: statistics(), ..outcome }))
    }
}
