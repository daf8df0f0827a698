//! Making a counterexample short: leave out steps, take the others again, and keep what still fails in the same way.
//!
//! This is delta debugging (Zeller and Hildebrandt, 2002). Every attempt is evaluated anew, so the result is a behaviour.

use super::tracker::{Flaw, Path, Tracker};
use crate::explicit::ground::{Ground, Move};
use crate::explicit::space::Fault;
use hashbrown::HashMap;
use std::ops::Range;

/// Shrinking ends after this many steps. It is a count, not a time, so that a seed always gives the same result.
const EFFORT: usize = 100_000;

struct Shrinker<'a, 'r> {
    tracker: &'a mut Tracker<'r>,
    flaw: Flaw,
    path: Path,
    /// The branch and seed of the step that could not be evaluated, if that is the flaw.
    undefined: (usize, u64),
    effort: usize,
}

/// The tracker has just met the flaw, and has a trail.
pub fn shrink(tracker: &mut Tracker, flaw: Flaw, path: Path) -> (Flaw, Path) {
    let mut shrinker = Shrinker { undefined: tracker.plain.solved, tracker, flaw, path, effort: EFFORT };
    shrinker.cut_lasso();
    shrinker.drop_detours();
    let mut size = shrinker.path.moves.len().div_ceil(2);
    while size > 0 && shrinker.effort > 0 {
        let (before, mut start) = (shrinker.path.moves.len(), 0);
        while start < shrinker.path.moves.len() && shrinker.effort > 0 {
            start += if shrinker.try_without(std::slice::from_ref(&(start..start + size))) { 0 } else { size };
        }
        if size == 1 && shrinker.path.moves.len() == before {
            shrinker.drop_pairs();
        }
        size = if shrinker.path.moves.len() < before { size.min(shrinker.path.moves.len()) } else { size / 2 };
    }
    (shrinker.flaw, shrinker.path)
}

fn is_alike(one: &Flaw, other: &Flaw) -> bool {
    let cause =
        |finding: &crate::explicit::plain::Finding| finding.error.as_ref().map(|error| (error.cause, error.span));
    match (one, other) {
        (Flaw::Finding(one), Flaw::Finding(other)) => one.fault == other.fault && cause(one) == cause(other),
        (Flaw::Lasso(one), Flaw::Lasso(other)) => one.property == other.property,
        _ => false,
    }
}

impl Shrinker<'_, '_> {
    /// Keeps the steps of a lasso, the one that closes it included.
    fn cut_lasso(&mut self) {
        if let Flaw::Lasso(lasso) = self.flaw {
            self.path.moves.truncate(lasso.length - usize::from(lasso.loop_start + 1 == lasso.length));
        }
    }

    /// Leaves out, all at once, what lies between two visits to one state.
    fn drop_detours(&mut self) {
        let prints = self.path.moves.iter().scan(0u128, |print, step| {
            *print = print.wrapping_add(step.change);
            Some(*print)
        });
        let prints: Vec<u128> = [0].into_iter().chain(prints).collect();
        let last_visits: HashMap<u128, usize> = prints.iter().copied().zip(0..).collect();
        let (mut detours, mut at) = (Vec::new(), 0);
        while at < prints.len() {
            detours.extend(Some(at..last_visits[&prints[at]]).filter(|detour| !detour.is_empty()));
            at = last_visits[&prints[at]] + 1;
        }
        self.try_without(&detours);
    }

    /// Some steps can only go together, such as taking a lock and giving it back.
    fn drop_pairs(&mut self) {
        let count = self.path.moves.len();
        let mut pairs =
            (0..count).flat_map(|first| (first + 1..count).map(move |second| [first..first + 1, second..second + 1]));
        _ = pairs.any(|pair| self.effort == 0 || self.try_without(&pair));
    }

    /// `gaps` are in order.
    fn try_without(&mut self, gaps: &[Range<usize>]) -> bool {
        self.effort = self.effort.saturating_sub(self.path.moves.len());
        let is_kept = |at: usize| gaps.get(gaps.partition_point(|gap| gap.end <= at)).is_none_or(|gap| at < gap.start);
        let moves = (0..).zip(&self.path.moves).filter_map(|(at, step): (usize, &Move)| is_kept(at).then_some(step));
        let tracker = &mut *self.tracker;
        let result = tracker.follow(&self.path.start, moves).map_err(Flaw::from).and_then(|()| tracker.finish());
        let result = result.and_then(|()| {
            let (branch, seed) = self.undefined;
            match &self.flaw {
                Flaw::Finding(finding) if finding.fault == Fault::Deadlock => tracker.check_deadlock(seed)?,
                Flaw::Finding(finding) if finding.fault == Fault::Next => {
                    _ = tracker.plain.solve(&mut tracker.context, branch, seed)?
                }
                _ => {}
            }
            Ok(())
        });
        let path = tracker.path();
        match result {
            Err(flaw) if is_alike(&flaw, &self.flaw) && path.moves.len() < self.path.moves.len() => {
                (self.flaw, self.path) = (flaw, path);
                self.cut_lasso();
                true
            }
            _ => false,
        }
    }
}
