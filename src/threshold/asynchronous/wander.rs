//! Random runs near a solution that could not be put in order. Where violations are many, one is often next door, and
//! much cheaper than another question to the solver.

use super::Problem;
use super::moves::Move;
use crate::threshold::run::{Batch, Run};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const WALKS: u64 = 200;
const MAX_STEPS: u64 = 500;
/// Of all walks together.
const MAX_FIRINGS: i64 = 20_000;

/// `is_favoured` tells, by move, whether the solution takes it.
pub fn wander(problem: &Problem, initial: &[i64], is_favoured: &[bool]) -> Option<Run> {
    let mut budget = MAX_FIRINGS;
    let mut run = (0..WALKS).find_map(|seed| {
        Some(walk(problem, initial, is_favoured, seed, &mut budget)).filter(|run| budget > 0 && shows(problem, run))
    })?;
    if !problem.goal.is_lasting() {
        let prefix = |length: usize| Run { steps: run.steps[..length].to_vec(), ..run.clone() };
        run = prefix(Vec::from_iter(0..run.steps.len()).partition_point(|&length| !shows(problem, &prefix(length))));
    }
    Some(run)
}

fn shows(problem: &Problem, run: &Run) -> bool {
    run.shows(problem.automaton, problem.violation)
}

fn walk(problem: &Problem, initial: &[i64], is_favoured: &[bool], seed: u64, budget: &mut i64) -> Run {
    let (mut run, mut values) = (Run::starting_in(initial.to_vec()), initial.to_vec());
    for step in 0..MAX_STEPS {
        let (random, reached) = (xxh3_64_with_seed(&step.to_le_bytes(), seed), problem.thresholds.reached(&values));
        let is_enabled = |it: &Move| {
            values[it.rule.from] > 0 && it.needs.reached & !reached == 0 && it.needs.unreached & reached == 0
        };
        let mut enabled: Vec<_> = problem.moves.all.iter().zip(is_favoured).filter(|it| is_enabled(it.0)).collect();
        if random % 8 > 0 && enabled.iter().any(|it| *it.1) {
            enabled.retain(|it| *it.1);
        }
        if enabled.is_empty() || *budget <= 0 {
            break;
        }
        let Move { rule, index, needs } = *enabled[(random >> 32) as usize % enabled.len()].0;
        let count = if needs.unreached == 0 { 1 + (random >> 3 & 0xff_ffff) as i64 % values[rule.from] } else { 1 };
        rule.apply(count, &mut values);
        run.extend(Batch { rule: index, count });
        *budget -= count;
    }
    run
}
