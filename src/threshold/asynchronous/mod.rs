//! Decides a specification of an asynchronous automaton, for all parameters.
//!
//! One search starts from a coarse encoding, tries to put each solution in order, and makes exact what stood in the
//! way. Should that take more than a few rounds, a second looks for violations among exact runs of growing length.

mod flows;
mod moves;
mod schedule;
mod thresholds;
mod wander;

pub use thresholds::Thresholds;

use super::automaton::{Automaton, Role};
use super::formula::Formula;
use super::goal::{Goal, recurrences};
use super::query::{Configuration, Undecided, numbers, too_large};
use super::run::{MAX_FIRINGS, Run};
use super::{Decision, spawn};
use crate::solver::{Assignment, Failure, Program, Stop};
use flows::{Flows, Lemma, Precision, Stretch};
use moves::Moves;
use schedule::{Obstacle, schedule};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use thresholds::Mask;

/// Refinements before the second search starts.
const HEAD_START: usize = 2;
/// With more counts than this in a query, a smaller counterexample costs more than finding the first.
const MOST_MINIMISED: usize = 500;

pub struct Problem<'a> {
    automaton: &'a Automaton,
    thresholds: &'a Thresholds,
    /// The negated specification.
    violation: &'a Formula,
    goal: &'a Goal,
    /// The thresholds that the goal watches between waypoints.
    watched: Mask,
    moves: Moves<'a>,
    /// The stretches in one turn of the cycle that a run ends in; 0 if it comes to rest.
    turn: usize,
    program: Program,
}

enum Attempt {
    Impossible,
    Violation(Run),
    /// With the thresholds to blame.
    Spurious(Vec<usize>),
}

/// With `may_race`, it uses a second thread for hard cases.
pub fn decide(
    automaton: &Automaton,
    thresholds: &Thresholds,
    violation: &Formula,
    program: Program,
    may_race: bool,
    stop: &(dyn Fn() -> bool + Sync),
) -> Decision {
    let search = |goal: &Goal, turn: usize| {
        let constraints = goal.watched();
        let moves = Moves::new(automaton, thresholds, violation, &constraints)?;
        let watched = constraints.iter().fold(0, |mask, linear| mask | thresholds.of(automaton, linear));
        let problem = Problem { automaton, thresholds, violation, goal, watched, moves, turn, program };
        Ok::<_, Undecided>((problem.decide(may_race, stop), problem.moves.may_run_forever))
    };
    let (resting, may_run_forever) = search(&Goal::new(violation, automaton), 0)?;
    if matches!(resting, Ok(Some(_))) || !may_run_forever || recurrences(violation) <= 1 {
        return resting;
    }
    // One turn passes a witness for each `<>` that has infinitely many. Coming to rest is a turn without firings.
    let witnesses = violation.descendants().filter(|part| matches!(part, Formula::Eventually(_))).count();
    search(&Goal::circling(violation, automaton), witnesses)?.0
}

impl Problem<'_> {
    fn decide(&self, may_race: bool, stop: &(dyn Fn() -> bool + Sync)) -> Decision {
        let mut precision = self.coarsest();
        match self.refine(&mut precision, HEAD_START, stop)? {
            Some(found) => Ok(found),
            None => self.race(precision, may_race, stop),
        }
    }

    fn coarsest(&self) -> Precision {
        let mut looping: Vec<_> = self.moves.all.iter().filter(|it| it.rule.from == it.rule.to).collect();
        looping.dedup_by_key(|it| it.rule.from);
        Precision {
            lemmas: looping.iter().map(|it| Lemma::Island(vec![it.rule.from])).collect(),
            ..Precision::default()
        }
    }

    fn race(&self, mut precision: Precision, is_parallel: bool, stop: &(dyn Fn() -> bool + Sync)) -> Decision {
        let is_over = AtomicBool::new(false);
        let stop = &|| is_over.load(Relaxed) || stop();
        let seek = || self.seek(stop).inspect(|found| _ = is_over.fetch_or(found.is_some(), Relaxed));
        std::thread::scope(|scope| {
            let seeker = if is_parallel { spawn(scope, seek).ok() } else { None };
            let proved = self.refine(&mut precision, usize::MAX, stop);
            is_over.fetch_or(matches!(proved, Ok(Some(_))), Relaxed);
            let sought = match seeker {
                Some(seeker) => seeker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None if stop() => Err(Failure::Stopped.into()),
                None => seek(),
            };
            match (proved, sought) {
                (Ok(Some(found)), _) => Ok(found),
                (_, Ok(Some(run))) => Ok(Some(run)),
                (Err(reason), _) | (_, Err(reason)) => Err(reason),
                _ => Err(Undecided::Limit(
                    "its violations depend on the order of single firings, in a way that is not decided here".into(),
                )),
            }
        })
    }

    /// Gives nothing if the rounds are used up, or nothing is left to make exact.
    fn refine(&self, precision: &mut Precision, rounds: usize, stop: Stop) -> Result<Option<Option<Run>>, Undecided> {
        for _ in 0..rounds {
            let length = precision.sufficient_length(self);
            match self.attempt(precision, length, stop)? {
                Attempt::Impossible => return Ok(Some(None)),
                Attempt::Violation(run) => return Ok(Some(Some(run))),
                Attempt::Spurious(blamed) => {
                    let suspects = blamed.into_iter().chain(thresholds::members(self.watched));
                    match suspects.map(|at| 1 << at).find(|&bit: &Mask| precision.tracked & bit == 0) {
                        Some(bit) => precision.tracked |= bit,
                        None if !precision.follows_occupation => precision.follows_occupation = true,
                        None => break,
                    }
                }
            }
        }
        Ok(None)
    }

    /// Finds a violation, or gives up.
    fn seek(&self, stop: Stop) -> Decision {
        let varying = self.thresholds.all.iter().enumerate().filter(|it| self.automaton.mentions(it.1, Role::Shared));
        let tracked = varying.map(|(at, _)| 1 << at).sum();
        let mut precision = Precision { tracked, is_cautious: true, ..self.coarsest() };
        // Keeping a set occupied may take three stretches for one (Konnov, Lazić, Veith and Widder, 2017).
        let (mut length, longest) = (2, 3 * precision.sufficient_length(self));
        loop {
            match self.attempt(&mut precision, length, stop)? {
                Attempt::Violation(run) => return Ok(Some(run)),
                _ if length >= longest => return Ok(None),
                _ => length += length / 2,
            }
        }
    }

    fn attempt(&self, precision: &mut Precision, length: usize, stop: Stop) -> Result<Attempt, Undecided> {
        let mut flows = Flows::new(self, precision, length);
        let counts = flows.stretches.iter().flat_map(|stretch| &stretch.counts);
        let size = flows.query.terms.sum(flows.points[0].iter().chain(counts).copied());
        loop {
            let solved = flows.query.solve(&[], stop)?;
            let Some(solution) = solved else { return Ok(Attempt::Impossible) };
            let mut solution = flows.query.shrunk(solution, size, &[], stop)?;
            let Flows { query, points, stretches, loop_start } = &mut flows;
            let realise = |solution: &mut Assignment| self.realise(points, stretches, *loop_start, solution);
            let wander = |solution: &mut Assignment| {
                let initial = numbers(solution, &points[0]).ok().filter(|_| self.turn == 0)?;
                let is_taken = |at: usize| stretches.iter().any(|it| solution.number(it.counts[at]) > 0.into());
                wander::wander(self, &initial, &(0..self.moves.all.len()).map(is_taken).collect::<Vec<_>>())
            };
            let run = match realise(&mut solution)? {
                Ok(run) => run,
                Err(Obstacle::Thresholds(blamed)) => match wander(&mut solution) {
                    Some(run) => run,
                    None => return Ok(Attempt::Spurious(blamed)),
                },
                Err(Obstacle::Lemma(lemma)) => {
                    flows.learn(self, precision, lemma);
                    continue;
                }
            };
            return Ok(Attempt::Violation(match self.moves.all.len() * stretches.len() {
                0..=MOST_MINIMISED => query.minimised(run, &points[0], &[], stop, |it| realise(it).ok()?.ok()),
                _ => run,
            }));
        }
    }

    fn realise(
        &self,
        points: &[Configuration],
        stretches: &[Stretch],
        loop_start: usize,
        solution: &mut Assignment,
    ) -> Result<Result<Run, Obstacle>, Undecided> {
        let (mut run, mut firings) = (Run::starting_in(numbers(solution, &points[0])?), 0);
        for (index, (start, stretch)) in points.iter().zip(stretches).enumerate() {
            if index == loop_start {
                run.cycle = Some(run.steps.len());
            }
            let (values, counts) = (numbers(solution, start)?, numbers(solution, &stretch.counts)?);
            firings += counts.iter().sum::<i64>();
            if firings > MAX_FIRINGS {
                return Err(too_large());
            }
            let demands = stretch.demands.iter().filter(|demand| solution.truth(demand.0)).map(|demand| &demand.1);
            match schedule(self, &values, &counts, &demands.collect::<Vec<_>>()) {
                Ok(batches) => batches.into_iter().for_each(|batch| run.extend(batch)),
                Err(obstacle) => return Ok(Err(obstacle)),
            }
        }
        run.cycle.take_if(|&mut cycle| cycle == run.steps.len());
        Ok(if run.shows(self.automaton, self.violation) { Ok(run) } else { Err(Obstacle::Thresholds(Vec::new())) })
    }
}
