//! Liveness on one behaviour: the lassos that it holds, by returning to a state or by staying in one.

use crate::explicit::liveness::{Position, holds};
use crate::explicit::plain::Program;
use crate::explicit::space::Batch;
use crate::ir::temporal::Formula;
use hashbrown::HashMap;

/// The fair lassos of a run are examined until they add up to this many times its length.
const EFFORT: usize = 256;

/// A fair behaviour that refutes a property.
#[derive(Clone, Copy, Debug)]
pub struct Lasso {
    pub property: usize,
    /// In states.
    pub length: usize,
    /// The state that follows the last. If that is the last itself, the behaviour stutters.
    pub loop_start: usize,
}

/// `prints` tell the behaviour's states apart, and `batch` has their labels.
pub fn find(program: &Program, prints: &[u128], batch: &Batch) -> Option<Lasso> {
    let (atoms, problem) = (program.atoms(), &program.plan.problem);
    let (state_words, step_words) = (atoms.state_words(), atoms.step_words());
    let position = |at: usize| {
        let state = &batch.state_labels[at * (state_words + step_words)..][..state_words];
        let is_moving = prints.get(at + 1).is_some_and(|&next| next != prints[at]);
        Position {
            state,
            step: if is_moving { &batch.step_labels[at * step_words..][..step_words] } else { &program.stuttering },
        }
    };
    let mut positions: Vec<Position> = (0..prints.len()).map(position).collect();
    let mut effort = EFFORT * prints.len();
    let mut refuted = |positions: &[Position], loop_start: usize| {
        // Only the loop matters to a fairness condition.
        let is_met = |assumption: &Formula| match assumption {
            Formula::Fair { .. } => holds(assumption, &positions[loop_start..], 0),
            _ => holds(assumption, positions, loop_start),
        };
        effort = effort.checked_sub(positions.len() - loop_start)?;
        problem.assumptions.iter().all(is_met).then_some(())?;
        effort = effort.saturating_sub(loop_start);
        let property = problem.properties.iter().position(|property| !holds(property, positions, loop_start))?;
        Some(Lasso { property, length: positions.len(), loop_start })
    };

    // The longest loop through a state is the likeliest to be fair, and the shortest to avoid a goal.
    let mut visits = HashMap::<u128, (usize, usize)>::with_capacity(prints.len());
    let mut loops = Vec::new();
    for (at, &print) in prints.iter().enumerate() {
        let (first, last) = visits.entry(print).or_insert((at, at));
        if *last + 1 < at {
            loops.push((*last, at));
            loops.extend((first != last).then_some((*first, at)));
        }
        *last = at;
    }
    let last = prints.len() - 1;
    let longest = loops.iter().copied().max_by_key(|(start, end)| end - start).filter(|_| last > EFFORT);
    let mut lasso = refuted(&positions, last);
    for (start, end) in longest.into_iter().chain(loops) {
        lasso = lasso.or_else(|| refuted(&positions[..end], start));
    }
    for at in (0..last).filter(|&at| prints[at] != prints[at + 1]) {
        let step = std::mem::replace(&mut positions[at].step, &program.stuttering);
        lasso = lasso.or_else(|| refuted(&positions[..=at], at));
        positions[at].step = step;
    }
    lasso
}
