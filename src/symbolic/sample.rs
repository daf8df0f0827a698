//! Symbolic simulation: each run takes its actions at random, and leaves their arguments and all data to the solver.
//!
//! The behaviour is unrolled once with all its actions. A run only adds assumptions, so what the solver learns in one
//! serves the next.

use super::arena::grouped;
use super::engine::{Symbolic, length, workers};
use super::finding::failed;
use super::schedule::Hit;
use super::task::Task;
use super::unroll::{Query, Unroller};
use crate::engine::{Engine, Limits, Observer, Outcome, Sample, Statistics, Verdict};
use crate::eval::{Dice, Runtime};
use crate::explicit::engine::{Ended, ended};
use crate::ir::Model;
use crate::solver::{Lit, Solver, Stop};
use crate::source::Diagnostic;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Sampling {
    pub symbolic: Symbolic,
    pub runs: u64,
}

/// What a run needs to know of one state.
struct Level {
    /// For each named action, the condition that it leads here.
    actions: Vec<Lit>,
    is_reached: Lit,
    /// Each with the facts that it needs.
    queries: Vec<(Query, Lit)>,
}

fn levels(unroller: &mut Unroller) -> Vec<Level> {
    let prefixes = unroller.prefixes();
    let Unroller { encoder, frames, marks, queries, questions, .. } = unroller;
    let level = |at: usize| {
        let ways = frames[at].ways.iter().enumerate().filter(|_| at > 0);
        let actions =
            grouped(ways.map(|(number, (guard, label))| (label.as_ref().map(|it| it.def).ok_or(number), *guard)));
        let own = queries.iter().filter(|query| questions[query.question].states.max(1) == at + 1);
        Level {
            actions: actions.into_iter().map(|guards| encoder.terms.any(guards)).collect(),
            is_reached: prefixes[marks[at][0]],
            queries: own.map(|query| (*query, prefixes[query.facts])).collect(),
        }
    };
    (0..frames.len()).map(level).collect()
}

/// Gives the number of steps taken. `Err` is what ends the simulation.
fn run(levels: &[Level], solver: &mut Solver, mut dice: Dice, stop: Stop) -> Result<u64, Box<Hit>> {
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
        for &(query, facts) in &level.queries {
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
        unroller.learns = false;
        if !unroller.unroll_all() {
            return Ok(None);
        }
        let (levels, graph, seed) = (levels(unroller), unroller.encoder.terms.graph(), runtime.limits.seed);
        let (next, first_hit, hit) = (AtomicU64::new(0), AtomicU64::new(u64::MAX), Mutex::new(None));
        let sample = Mutex::new(Sample { runs: 0, steps: 0, seed });
        let statistics =
            || Statistics { sample: Some(*sample.lock()), elapsed: runtime.start.elapsed(), ..Statistics::default() };
        let work = || {
            let mut solver = Solver::new(self.symbolic.program, graph);
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for number in numbers.take_while(|&number| number < self.runs.min(first_hit.load(Relaxed))) {
                let stop = || runtime.check_running().is_err() || first_hit.load(Relaxed) < number;
                match run(&levels, &mut solver, Dice::of(seed, number), &stop) {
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
                if runtime.check_running().is_err() {
                    break;
                }
            }
        };
        std::thread::scope(|scope| {
            (0..self.runs.min(workers(runtime.limits) as u64)).for_each(|_| _ = scope.spawn(work))
        });
        let outcome = match hit.into_inner() {
            Some((query, Ok(solution))) => unroller.outcome(query.question, solution),
            Some((_, Err(failure))) => failed(&failure),
            None if sample.lock().runs < self.runs => Outcome::default(),
            None => Outcome {
                verdict: Verdict::Ok,
                diagnostics: Vec::from_iter(self.symbolic.vacuity(unroller)),
                ..Outcome::default()
            },
        };
        Ok(Some(Outcome { statistics: statistics(), ..outcome }))
    }
}
