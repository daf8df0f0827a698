//! Accelerated runs, and their replay against the automaton as written. No search is trusted without it.

use super::automaton::{Automaton, Role};
use super::formula::Formula;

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
}

impl Run {
    /// Adds a step to an asynchronous run, or to its last step.
    pub fn extend(&mut self, batch: Batch) {
        match self.steps.last_mut().map(|step| &mut step[0]) {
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

    /// The steps that the automaton's semantics has: single firings, or rounds.
    fn atomic_steps(&self, automaton: &Automaton) -> Vec<Vec<Batch>> {
        let single = |&batch: &Batch| std::iter::repeat_n(vec![Batch { count: 1, ..batch }], batch.count as usize);
        if automaton.phase.is_some() {
            self.steps.clone()
        } else {
            self.steps.iter().flatten().flat_map(single).collect()
        }
    }

    /// Whether this is a run of the automaton on which the formula holds. Its last configuration lasts for ever.
    pub fn shows(&self, automaton: &Automaton, formula: &Formula) -> bool {
        let (mut values, steps) = (self.initial.clone(), self.atomic_steps(automaton));
        let at_start = [&automaton.assumptions, &automaton.inits, &automaton.environment];
        if values.iter().any(|&value| value < 0) || !at_start.iter().all(|condition| condition.holds(&values)) {
            return false;
        }
        for step in &steps {
            let is_enabled = is_enabled(automaton, step, &values);
            step.iter().for_each(|batch| automaton.rules[batch.rule].apply(batch.count, &mut values));
            if !is_enabled || !automaton.environment.holds(&values) {
                return false;
            }
        }
        let mut later = Vec::new();
        let mut holds = truth(formula, &values, &mut later, &mut 0);
        for step in steps.iter().rev() {
            step.iter().for_each(|batch| automaton.rules[batch.rule].apply(-batch.count, &mut values));
            holds = truth(formula, &values, &mut later, &mut 0);
        }
        holds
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

/// The truth of a formula in one configuration, going backwards through a run. `later` holds what each temporal
/// operator needs of the following configuration, and is empty at the end of the run.
fn truth(formula: &Formula, values: &[i64], later: &mut Vec<bool>, index: &mut usize) -> bool {
    if let Formula::Holds(_) = formula {
        return formula.holds(values);
    }
    let count = formula.children().iter().filter(|part| truth(part, values, later, index)).count();
    let (body, before) = (count > 0, later.get(*index).copied());
    let (result, kept) = match formula {
        Formula::Always(_) => (body && before != Some(false), None),
        Formula::Eventually(_) => (body || before == Some(true), None),
        Formula::Next(_) => (before == Some(true), Some(body)),
        Formula::Any(_) => return body,
        _ => return count == formula.children().len(),
    };
    later.resize(later.len().max(*index + 1), false);
    later[*index] = kept.unwrap_or(result);
    *index += 1;
    result
}
