//! Temporal properties, on behaviours that return to an earlier state or stutter for ever in the last.
//!
//! Each formula gets a term for each position, so the encoding is linear (Latvala, Biere, Heljanko and Junttila, 2004).

use super::encode::Encoder;
use super::unroll::{Aim, Site, Unroller};
use crate::ir::temporal::Formula;
use crate::solver::{Lit, Terms};

struct Position<'a> {
    state: &'a [Lit],
    /// Of the step taken from it.
    step: &'a [Lit],
    is_in_loop: Lit,
}

fn is_ever_in_loop(terms: &mut Terms, positions: &[Position], holds: impl Fn(usize) -> Lit) -> Lit {
    let places: Vec<Lit> = positions.iter().enumerate().map(|(at, it)| terms.and(it.is_in_loop, holds(at))).collect();
    terms.any(places)
}

/// The formula's value from each position on.
fn truth(terms: &mut Terms, formula: &Formula, positions: &[Position]) -> Vec<Lit> {
    let everywhere = |lit| vec![lit; positions.len()];
    match formula {
        Formula::True => everywhere(Lit::TRUE),
        Formula::False => everywhere(Lit::FALSE),
        Formula::State(atom) => positions.iter().map(|position| position.state[*atom as usize]).collect(),
        Formula::Step(atom) => positions.iter().map(|position| position.step[*atom as usize]).collect(),
        Formula::Not(inner) => truth(terms, inner, positions).into_iter().map(|lit| !lit).collect(),
        Formula::And(parts) | Formula::Or(parts) => {
            let is_and = matches!(formula, Formula::And(_));
            let parts: Vec<_> = parts.iter().map(|part| truth(terms, part, positions)).collect();
            (0..positions.len()).map(|at| terms.all(parts.iter().map(|part| part[at].is(is_and))).is(is_and)).collect()
        }
        Formula::Always(inner) | Formula::Eventually(inner) => {
            let (sought, mut values) = (matches!(formula, Formula::Eventually(_)), truth(terms, inner, positions));
            let mut is_met = is_ever_in_loop(terms, positions, |at| values[at].is(sought));
            for value in values.iter_mut().rev() {
                is_met = terms.or(is_met, value.is(sought));
                *value = is_met.is(sought);
            }
            values
        }
        Formula::Fair { strong, enabled, taken } => {
            let is_taken = is_ever_in_loop(terms, positions, |at| positions[at].step[*taken as usize]);
            let is_excused = is_ever_in_loop(terms, positions, |at| positions[at].state[*enabled as usize].is(*strong));
            everywhere(terms.or(is_taken, is_excused.is(!strong)))
        }
    }
}

impl Unroller<'_> {
    /// For each state before the last, the condition that the last is that one again. At most one holds.
    fn loop_starts(&mut self) -> Vec<Lit> {
        let (last, earlier) = self.frames.split_last().expect("there is a state");
        let chosen = self.encoder.terms.choice(earlier.len());
        let start = |(frame, is_chosen): (&super::unroll::Frame, Lit)| {
            let pairs = frame.state.iter().flatten().zip(last.state.iter().flatten());
            self.encoder.both(is_chosen, |it| it.catching(|it| it.every(pairs, |it, (a, b)| it.same(a, b))).0)
        };
        earlier.iter().zip(chosen).map(start).collect()
    }

    pub(super) fn ask_lassos(&mut self) {
        if self.plan.problem.properties.is_empty() {
            return;
        }
        // Whether such a state recurs cannot be told.
        if self.frames.last().is_some_and(|last| last.state.iter().flatten().any(|cell| !cell.is_listed()))
            && let (_, Some(fault)) = self.encoder.catching(Encoder::refuse_opaque)
        {
            self.ask(&[fault.occurs], Aim::Fault(fault, Site::Next), Vec::new());
        }
        let stuttering: Vec<Lit> = self.plan.step_atoms.iter().map(|atom| Lit::of(atom.1)).collect();
        for starts in [Vec::new(), self.loop_starts()].into_iter().take(self.frames.len()) {
            let (terms, mut is_in_loop) = (&mut self.encoder.terms, Lit::FALSE);
            let count = if starts.is_empty() { self.frames.len() } else { starts.len() };
            let position = |at: usize| {
                is_in_loop = terms.or(is_in_loop, starts.get(at).copied().unwrap_or(Lit::of(at + 1 == count)));
                let step = self.frames.get(at + 1).map_or(&stuttering, |frame| &frame.atoms[1]);
                Position { state: &self.frames[at].atoms[0], step, is_in_loop }
            };
            let positions: Vec<Position> = (0..count).map(position).collect();
            let problem = &self.plan.problem;
            let premises: Vec<Lit> = problem.assumptions.iter().map(|it| truth(terms, it, &positions)[0]).collect();
            let is_fair = terms.all(premises.into_iter().chain([is_in_loop]));
            let refutes = |property| {
                let holds = truth(terms, property, &positions)[0];
                terms.and(is_fair, !holds)
            };
            let goals: Vec<Lit> = problem.properties.iter().map(refutes).collect();
            for (property, goal) in goals.into_iter().enumerate() {
                let atoms: Vec<Lit> = self.frames.iter().flat_map(|frame| frame.atoms.concat()).collect();
                let is_pinned =
                    if self.encoder.terms.has_quantifiers() { self.encoder.terms.pin(&atoms, &[]) } else { Lit::TRUE };
                let goal = self.encoder.terms.and(goal, is_pinned);
                self.ask(&[goal], Aim::Lasso { property, starts: starts.clone() }, Vec::new());
            }
        }
    }
}
