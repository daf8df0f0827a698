//! Accelerated runs, and their replay against the automaton as written. No search is trusted without it.

use super::automaton::{Automaton, Role};
use super::formula::{Formula, Linear};

/// Longer runs are not replayed, and so not shown.
pub const MAX_FIRINGS: i64 = 1_000_000;

/// So many processes take one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// Index into `Automaton::rules`.
    pub rule: usize,
    pub count: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The value of each symbol.
    pub initial: Vec<i64>,
    /// One batch each, whose processes move one after the other; or all those of a synchronous round.
    pub steps: Vec<Vec<Batch>>,
    /// The steps from this one on are repeated for ever. If there is none, the last configuration lasts.
    pub cycle: Option<usize>,
}

impl Run {
    pub fn starting_in(initial: Vec<i64>) -> Run {
        Run { initial, steps: Vec::new(), cycle: None }
    }

    /// Adds a step to an asynchronous run, or to its last step.
    pub fn extend(&mut self, batch: Batch) {
        match self.steps[self.cycle.unwrap_or(0)..].last_mut().map(|step| &mut step[0]) {
            Some(last) if last.rule == batch.rule => last.count += batch.count,
            _ => self.steps.push(vec![batch]),
        }
    }

    /// The initial configuration, and that after each step.
    pub fn configurations(&self, automaton: &Automaton) -> Vec<Vec<i64>> {
        let mut all = vec![self.initial.clone()];
        for step in &self.steps {
            let mut values = all[all.len() - 1].clone();
            step.iter().for_each(|batch| automaton.rules[batch.rule].apply(batch.count, &mut values));
            all.push(values);
        }
        all
    }

    /// Whether this is a run of the automaton on which the formula holds.
    pub fn shows(&self, automaton: &Automaton, formula: &Formula) -> bool {
        let mut values = self.initial.clone();
        let at_start = [&automaton.assumptions, &automaton.inits, &automaton.environment];
        if values.iter().any(|&value| value < 0) || !at_start.iter().all(|condition| condition.holds(&values)) {
            return false;
        }
        for step in &self.steps {
            let (single, times) = atomic(automaton, step);
            for _ in 0..times {
                let is_enabled = is_enabled(automaton, &single, &values);
                single.iter().for_each(|batch| automaton.rules[batch.rule].apply(batch.count, &mut values));
                if !is_enabled || !automaton.environment.holds(&values) {
                    return false;
                }
            }
        }
        let prefix = &self.steps[..self.cycle.unwrap_or(self.steps.len())];
        let loop_start = prefix.iter().map(|step| atomic(automaton, step).1 as usize).sum();
        self.can_repeat(automaton, formula) && self.truths(automaton, formula, loop_start)[0]
    }

    /// Whether each further turn of the cycle is like the first, to its guards and to the formula.
    fn can_repeat(&self, automaton: &Automaton, formula: &Formula) -> bool {
        let Some(cycle) = self.cycle else { return true };
        let configurations = self.configurations(automaton);
        let (start, end) = (&configurations[cycle], &configurations[self.steps.len()]);
        let guards = self.steps[cycle..].iter().flatten().map(|batch| &automaton.rules[batch.rule].guard);
        let is_settled = |linear: &Linear| {
            linear.value(start) == linear.value(end)
                || automaton.as_rising(linear).is_some_and(|(rising, _)| rising.value(start) >= 0)
        };
        automaton.with_role(Role::Location).all(|location| start[location] == end[location])
            && guards.chain(formula.lasting_parts()).flat_map(Formula::constraints).all(is_settled)
    }

    /// The truth of a formula at the start, and after each atomic step. `loop_start` is one of these positions.
    fn truths(&self, automaton: &Automaton, formula: &Formula, loop_start: usize) -> Vec<bool> {
        let of = |part| self.truths(automaton, part, loop_start);
        let join = match formula {
            Formula::Any(_) | Formula::Eventually(_) => |a, b| a || b,
            _ => |a, b| a && b,
        };
        match formula {
            Formula::Holds(linear) => self.signs(automaton, linear),
            Formula::All(parts) | Formula::Any(parts) => {
                let both = |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).map(|(a, b)| join(a, b)).collect();
                let constant =
                    || self.signs(automaton, &Linear::number(if *formula == Formula::TRUE { 0 } else { -1 }));
                parts.iter().map(of).reduce(both).unwrap_or_else(constant)
            }
            Formula::Next(body) => of(body).into_iter().skip(1).chain([false]).collect(),
            Formula::Always(body) | Formula::Eventually(body) => joined_with_later(of(body), loop_start, join),
        }
    }

    fn signs(&self, automaton: &Automaton, linear: &Linear) -> Vec<bool> {
        let mut value = linear.value(&self.initial);
        let mut signs = vec![value >= 0];
        for step in &self.steps {
            let (single, times) = atomic(automaton, step);
            let gain = |it: &Batch| i128::from(automaton.rules[it.rule].effect_on(linear)) * i128::from(it.count);
            let change: i128 = single.iter().map(gain).sum();
            signs.extend((0..times).map(|_| {
                value += change;
                value >= 0
            }));
        }
        signs
    }
}

/// Each item joined with all that come after it on a lasso. After the last comes the one at `loop_start` again.
pub fn joined_with_later<T: Copy>(mut items: Vec<T>, loop_start: usize, mut join: impl FnMut(T, T) -> T) -> Vec<T> {
    for at in (1..items.len()).rev() {
        items[at - 1] = join(items[at - 1], items[at]);
    }
    let whole_loop = items[loop_start];
    items[loop_start..].fill(whole_loop);
    items
}

/// A step as one that the automaton's semantics has, a single firing or a round, and how often that is taken.
fn atomic(automaton: &Automaton, step: &[Batch]) -> (Vec<Batch>, i64) {
    match step {
        [batch] if automaton.phase.is_none() => (vec![Batch { count: 1, ..*batch }], batch.count),
        _ => (step.to_vec(), 1),
    }
}

fn is_enabled(automaton: &Automaton, step: &[Batch], values: &[i64]) -> bool {
    let leaving = |location| {
        step.iter().filter(|batch| automaton.rules[batch.rule].from == location).map(|batch| batch.count).sum::<i64>()
    };
    let may_fire = |batch: &Batch| {
        let rule = &automaton.rules[batch.rule];
        batch.count > 0 && values[rule.from] >= batch.count && rule.guard.holds(values)
    };
    let all_move = || automaton.with_role(Role::Location).all(|location| leaving(location) == values[location]);
    step.iter().all(may_fire) && (automaton.phase.is_none() || all_move())
}
