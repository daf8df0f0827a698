//! Removes from a state the members, keys and alternatives that no behaviour gives it. Left in, each would breed more
//! in the next step.

use super::cell::{Cell, Guarded};
use super::encode::{Encoder, State};
use crate::solver::Lit;
use hashbrown::{DefaultHashBuilder, HashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

/// The effort for each part.
const CONFLICTS: i32 = 50;
const PACKING_CONFLICTS: i32 = 300;
/// Exclusions are spelled out among at most this many alternatives.
const MOST_EXCLUDED: usize = 16;

/// A part of a state, by the way down to it.
type Place = u64;

#[derive(Default)]
pub struct Pruner {
    /// Parts that were not ruled out in an earlier state.
    possible: HashSet<Place>,
    hasher: DefaultHashBuilder,
}

impl Pruner {
    /// The cell without the parts that `keeps` refuses. It is given each with the condition that it is there.
    fn filtered(
        &self,
        it: &mut Encoder,
        cell: &Cell,
        (place, is_there): (Place, Lit),
        keeps: &mut impl FnMut(Place, Lit) -> bool,
    ) -> Cell {
        let mut is_changed = false;
        let mut part = |it: &mut Encoder, at: usize, key: &Cell, (guard, cell): (Lit, &Cell)| -> Guarded {
            let place = self.hasher.hash_one((place, key.known().ok_or(at)));
            let is_there = it.terms.and(is_there, guard);
            let guard = if guard == Lit::TRUE || keeps(place, is_there) { guard } else { Lit::FALSE };
            let inner = self.filtered(it, cell, (place, is_there), keeps);
            is_changed |= guard == Lit::FALSE || inner.identity() != cell.identity();
            (guard, inner)
        };
        let mut parts = |it: &mut Encoder, parts: &[Guarded]| -> Vec<Guarded> {
            parts.iter().enumerate().map(|(at, (guard, cell))| part(it, at, cell, (*guard, cell))).collect()
        };
        match cell {
            Cell::Set(set) => {
                let members = parts(it, &set.members);
                if is_changed { it.set(members) } else { cell.clone() }
            }
            Cell::Cases(cases) => {
                let cases = parts(it, cases);
                if is_changed { it.merge(cases) } else { cell.clone() }
            }
            Cell::Map(map) => {
                let mut entries = map.entries.clone();
                for (at, entry) in entries.iter_mut().enumerate() {
                    (entry.is_present, entry.value) = part(it, at, &entry.key, (entry.is_present, &entry.value));
                }
                if is_changed { it.map(entries, map.is_sequence) } else { cell.clone() }
            }
            _ => cell.clone(),
        }
    }

    fn filtered_state(&self, it: &mut Encoder, state: &State, mut keeps: impl FnMut(Place, Lit) -> bool) -> State {
        let cell =
            |(at, cell): (Place, &Option<Cell>)| Some(self.filtered(it, cell.as_ref()?, (at, Lit::TRUE), &mut keeps));
        Rc::new((0..).zip(state.iter()).map(cell).collect())
    }

    /// Also gives what it has proven.
    pub fn prune(&mut self, it: &mut Encoder, state: &State) -> (State, Lit) {
        let mut novel = Vec::new();
        self.filtered_state(it, state, |place, is_there| {
            novel.extend((!self.possible.contains(&place)).then_some((place, is_there)));
            true
        });
        if novel.is_empty() {
            return (state.clone(), Lit::TRUE);
        }
        let (lits, stop) = (novel.iter().map(|part| part.1).collect::<Vec<_>>(), it.stop);
        let impossible = it.oracle().impossible(&lits, CONFLICTS, stop);
        let proven = it.terms.all(impossible.iter().map(|&lit| !lit));
        let impossible: HashSet<Lit> = impossible.into_iter().collect();
        self.possible.extend(novel.iter().filter(|part| !impossible.contains(&part.1)).map(|part| part.0));
        (self.filtered_state(it, state, |_, is_there| !impossible.contains(&is_there)), proven)
    }
}

/// The cell, with fewer places for symbolic members wherever they cannot all be filled. Each step that may add a member
/// adds a place, however small the set stays.
pub fn packed(it: &mut Encoder, cell: &Cell) -> Cell {
    match cell {
        Cell::Set(set) => {
            let (mut members, stop) = (set.members.clone(), it.stop);
            let known = members.partition_point(|member| member.1.known().is_some());
            while members.len() > known + 1 {
                let is_full = it.terms.all(members[known..].iter().map(|member| member.0));
                if it.oracle().impossible(&[is_full], PACKING_CONFLICTS, stop).is_empty() {
                    break;
                }
                let (mut is_waiting, last) = members.pop().expect("there are several");
                for (is_filled, member) in &mut members[known..] {
                    *member = it.either(*is_filled, member.clone(), last.clone());
                    (*is_filled, is_waiting) =
                        (it.terms.or(*is_filled, is_waiting), it.terms.and(*is_filled, is_waiting));
                }
            }
            if members.len() < set.members.len() { it.set(members) } else { cell.clone() }
        }
        Cell::Map(map) => {
            let mut entries = map.entries.clone();
            entries.iter_mut().for_each(|entry| entry.value = packed(it, &entry.value));
            let is_same = entries.iter().zip(&map.entries).all(|(a, b)| a.value.identity() == b.value.identity());
            if is_same { cell.clone() } else { it.map(entries, map.is_sequence) }
        }
        _ => cell.clone(),
    }
}

/// That the alternatives of a variable's parts exclude each other. It is implied, but a solver would have to find out.
pub fn exclusions(it: &mut Encoder, cell: &Cell, rules: &mut Vec<Lit>) {
    match cell {
        Cell::Cases(cases) if cases.len() <= MOST_EXCLUDED => {
            for (at, case) in cases.iter().enumerate() {
                rules.extend(cases[..at].iter().map(|other| !it.terms.and(case.0, other.0)));
            }
            rules.push(it.terms.any(cases.iter().map(|case| case.0)));
        }
        Cell::Map(map) => map
            .entries
            .iter()
            .filter(|it| it.is_present == Lit::TRUE)
            .for_each(|entry| exclusions(it, &entry.value, rules)),
        _ => {}
    }
}
