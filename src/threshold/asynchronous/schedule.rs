//! Puts the firings of a stretch in an order, or says what stands in the way.

use super::Problem;
use super::flows::Lemma;
use super::moves::Move;
use super::thresholds::{Mask, members};
use crate::threshold::formula::{Formula, Symbol};
use crate::threshold::run::Batch;
use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Orders that are tried before the encoding is blamed.
const ATTEMPTS: u64 = 12;

#[derive(Debug)]
pub enum Obstacle {
    /// The counts contradict this.
    Lemma(Lemma),
    /// These thresholds, the likeliest first, change in the wrong order. If there are none, `[]` is to blame.
    Thresholds(Vec<usize>),
}

#[derive(Clone)]
struct Scheduler<'s> {
    problem: &'s Problem<'s>,
    demands: &'s [&'s Formula],
    values: Vec<i64>,
    /// Moves, and how often each is still to fire.
    remaining: Vec<(Move<'s>, i64)>,
}

/// The batches of a stretch that starts from `values`, all through which the `demands` hold.
pub fn schedule(
    problem: &Problem,
    values: &[i64],
    counts: &[i64],
    demands: &[&Formula],
) -> Result<Vec<Batch>, Obstacle> {
    let remaining = problem.moves.all.iter().copied().zip(counts.iter().copied()).filter(|it| it.1 > 0).collect();
    let mut start = Scheduler { problem, demands, values: values.to_vec(), remaining };
    let island = start.stranded();
    let mut idle =
        start.remaining.extract_if(.., |it| island.contains(&it.0.rule.from)).collect::<Vec<_>>().into_iter();
    if idle.any(|it| !it.0.rule.increments.is_empty()) {
        return Err(Obstacle::Lemma(Lemma::Island(island)));
    } else if let Some(knot) = start.knot() {
        return Err(Obstacle::Lemma(Lemma::Knot(knot)));
    }
    let mut blamed = Vec::new();
    for attempt in 0..ATTEMPTS {
        let mut scheduler = start.clone();
        if attempt > 0 {
            scheduler.remaining.sort_by_key(|it| xxh3_64_with_seed(&it.0.index.to_le_bytes(), attempt));
        }
        // What needs a threshold unreached cannot wait, and what counts towards one had better.
        scheduler
            .remaining
            .sort_by_key(|it| (it.0.needs.unreached == 0, attempt % 2 == 0 && !it.0.rule.increments.is_empty()));
        let batches: Vec<_> = std::iter::from_fn(|| scheduler.advance()).collect();
        if scheduler.remaining.is_empty() {
            return Ok(batches);
        }
        blamed.extend(scheduler.blockers());
    }
    let mut thresholds: Vec<_> = members(blamed.iter().fold(0, |all, mask| all | mask)).collect();
    thresholds.sort_by_key(|&at| blamed.iter().filter(|&&mask| mask >> at & 1 == 0).count());
    Err(Obstacle::Thresholds(thresholds))
}

impl Scheduler<'_> {
    /// The sources of remaining moves that no process can reach by such moves.
    fn stranded(&self) -> Vec<Symbol> {
        let mut waiting: Vec<_> = self.remaining.iter().filter(|it| it.1 > 0).map(|it| it.0.rule).collect();
        let mut reached = HashSet::new();
        loop {
            let before = waiting.len();
            waiting.retain(|rule| {
                let is_reached = self.values[rule.from] > 0 || reached.contains(&rule.from);
                reached.extend(is_reached.then_some(rule.to));
                !is_reached
            });
            if waiting.len() == before {
                let mut sources: Vec<_> = waiting.iter().map(|rule| rule.from).collect();
                sources.sort_unstable();
                sources.dedup();
                return sources;
            }
        }
    }

    /// The largest set among some thresholds, of which none is reached by the moves that need none of them.
    fn knot_within(&self, mut knot: Mask) -> Mask {
        loop {
            let mut values = self.values.clone();
            let free = self.remaining.iter().filter(|it| it.0.needs.reached & knot == 0);
            free.for_each(|&(it, count)| it.rule.apply(count, &mut values));
            match knot & !self.problem.thresholds.reached(&values) {
                same if same == knot => return knot,
                smaller => knot = smaller,
            }
        }
    }

    /// A least set of needed thresholds that all wait for each other.
    fn knot(&self) -> Option<Mask> {
        let mut knot = self.knot_within(self.remaining.iter().fold(0, |mask, it| mask | it.0.needs.reached));
        for at in members(knot) {
            knot = Some(self.knot_within(knot & !(1 << at))).filter(|&smaller| smaller != 0).unwrap_or(knot);
        }
        (knot != 0).then_some(knot)
    }

    fn reached(&self) -> Mask {
        self.problem.thresholds.reached(&self.values)
    }

    fn needed_unreached(&self) -> Mask {
        self.remaining.iter().filter(|it| it.1 > 0).fold(0, |mask, it| mask | it.0.needs.unreached)
    }

    fn fire(&mut self, at: usize, times: i64) {
        self.remaining[at].0.rule.apply(times, &mut self.values);
        self.remaining[at].1 -= times;
    }

    /// Fires a move so often, if that leaves all the others possible.
    fn try_firing(&mut self, at: usize, times: i64) -> bool {
        self.fire(at, times - 1);
        let last_may_fire = self.reached() & self.remaining[at].0.needs.unreached == 0;
        self.fire(at, 1);
        let is_harmless = last_may_fire
            && self.reached() & self.needed_unreached() == 0
            && self.demands.iter().all(|demand| demand.holds(&self.values))
            && self.stranded().is_empty();
        if !is_harmless {
            self.fire(at, -times);
        }
        is_harmless
    }

    fn advance(&mut self) -> Option<Batch> {
        let reached = self.reached();
        for at in 0..self.remaining.len() {
            let (Move { rule, index, needs }, left) = self.remaining[at];
            if needs.reached & !reached != 0 || self.values[rule.from] == 0 {
                continue;
            }
            let most = if rule.from == rule.to { left } else { left.min(self.values[rule.from]) };
            let fewer = std::iter::successors(Some(most - 1), |times| Some(times / 2)).take_while(|&times| times > 0);
            if let Some(count) = [most].into_iter().chain(fewer).find(|&times| self.try_firing(at, times)) {
                self.remaining.retain(|it| it.1 > 0);
                return Some(Batch { rule: index, count });
            }
        }
        None
    }

    /// For each move that has a process waiting, the thresholds that it lacks, or would reach too early.
    fn blockers(&mut self) -> Vec<Mask> {
        let (reached, mut found) = (self.reached(), Vec::new());
        for at in 0..self.remaining.len() {
            let Move { rule, needs, .. } = self.remaining[at].0;
            if self.values[rule.from] > 0 {
                self.fire(at, 1);
                let lacking = needs.reached & !reached;
                found.push(if lacking != 0 { lacking } else { self.reached() & self.needed_unreached() });
                self.fire(at, -1);
            }
        }
        found
    }
}
