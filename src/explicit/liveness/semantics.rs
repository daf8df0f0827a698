//! The meaning of a formula on a lasso, straight from the definitions. It shares nothing with the search, so that it
//! can vouch for the search's counterexamples.

use crate::ir::temporal::Formula;

/// The predicates that hold in a state, and on the step taken from it: atom `i` is bit `i % 64` of word `i / 64`.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    pub state: &'a [u64],
    pub step: &'a [u64],
}

#[inline]
pub(super) fn bit(words: &[u64], atom: u32) -> bool {
    words[atom as usize / 64] >> (atom % 64) & 1 == 1
}

/// Is `formula` true of the behaviour that runs through `positions`, and then repeats those from `loop_start` on?
pub fn holds(formula: &Formula, positions: &[Position], loop_start: usize) -> bool {
    assert!(loop_start < positions.len(), "a lasso has a loop");
    truth(formula, positions, loop_start)[0]
}

/// The formula's value from each position on.
fn truth(formula: &Formula, positions: &[Position], loop_start: usize) -> Vec<bool> {
    let of = |formula| truth(formula, positions, loop_start);
    let everywhere = |value| vec![value; positions.len()];
    match formula {
        Formula::True => everywhere(true),
        Formula::False => everywhere(false),
        Formula::State(atom) => positions.iter().map(|at| bit(at.state, *atom)).collect(),
        Formula::Step(atom) => positions.iter().map(|at| bit(at.step, *atom)).collect(),
        Formula::Not(inner) => of(inner).into_iter().map(|value| !value).collect(),
        Formula::And(parts) | Formula::Or(parts) => {
            let deciding = matches!(formula, Formula::Or(_));
            let mut values = everywhere(!deciding);
            for part in parts {
                values.iter_mut().zip(of(part)).filter(|(_, new)| *new == deciding).for_each(|(old, new)| *old = new);
            }
            values
        }
        Formula::Always(inner) | Formula::Eventually(inner) => {
            let deciding = matches!(formula, Formula::Eventually(_));
            let mut values = everywhere(!deciding);
            match of(inner).iter().rposition(|&value| value == deciding) {
                Some(last) if last >= loop_start => values.fill(deciding),
                Some(last) => values[..=last].fill(deciding),
                None => {}
            }
            values
        }
        Formula::Fair { strong, enabled, taken } => {
            let cycle = &positions[loop_start..];
            let mut is_enabled = cycle.iter().map(|at| bit(at.state, *enabled));
            let is_owed = if *strong { is_enabled.any(|value| value) } else { is_enabled.all(|value| value) };
            everywhere(!is_owed || cycle.iter().any(|at| bit(at.step, *taken)))
        }
    }
}
