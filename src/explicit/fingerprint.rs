//! What tells states apart: the VIEW, up to SYMMETRY.
//!
//! Under a small group, a state has one sum of [`Place`] hashes for each permutation, and the least counts. A sum can
//! be updated from a step's changes alone. Under a large group, symmetric values get canonical colours instead.

use super::canonical;
use super::space::Fingerprint;
use crate::plan::{Component, Plan};
use crate::value::digest::{Identity, Place, Renaming, mix};
use crate::value::group::{Group, Permutation};
use crate::value::{Form, Value, function};
use smallvec::SmallVec;

/// A full symmetric group with more elements is not enumerated.
const SMALL_GROUP: f64 = 144.0;

pub type Sums = SmallVec<u128, 8>;

pub struct Fingerprinter<'r> {
    pub group: Option<&'r Group>,
    /// Empty without a group, and under a large one.
    pub permutations: Vec<Permutation>,
    /// For each variable, its place if the view has it.
    pub places: Vec<Option<Place>>,
}

/// Runs the same code with the plain renaming or a permutation, as each has its own type.
macro_rules! under {
    ($fingerprinter:expr, $lane:expr, |$names:ident| $body:expr) => {
        match $fingerprinter.group.filter(|_| $lane > 0) {
            Some(group) => {
                let $names = &group.with(&$fingerprinter.permutations[$lane]);
                $body
            }
            None => {
                let $names = &$crate::value::digest::Identity;
                $body
            }
        }
    };
}
pub(super) use under;

impl<'r> Fingerprinter<'r> {
    pub fn new(plan: &Plan, variables: usize, group: Option<&'r Group>) -> Self {
        let mut permutations = Vec::new();
        if let Some(group) = group.filter(|group| !group.is_full() || group.size() <= SMALL_GROUP) {
            group.each_element(|element| {
                permutations.push(element.clone());
                true
            });
        }
        let is_shown =
            |variable| plan.view.iter().any(|part| matches!(part, Component::Variable(shown) if *shown == variable));
        let places = (0..variables).map(|variable| is_shown(variable).then(|| Place::root(variable))).collect();
        Fingerprinter { group, permutations, places }
    }

    /// How many sums a state has. None if its fingerprint needs all its values.
    pub fn lanes(&self) -> usize {
        if self.group.is_some() { self.permutations.len() } else { 1 }
    }

    fn shown<'a>(&'a self, state: &'a [Value]) -> impl Iterator<Item = (Place, Value)> + 'a {
        self.places.iter().zip(state).filter_map(|(place, &value)| Some(((*place)?, value)))
    }

    fn computed<'a>(&self, values: &'a [Value]) -> impl Iterator<Item = (Place, Value)> + 'a {
        (self.places.len()..).map(Place::root).zip(values.iter().copied())
    }

    pub fn sums(&self, state: &[Value]) -> Sums {
        (0..self.lanes()).map(|lane| under!(self, lane, |names| total(self.shown(state), names))).collect()
    }

    /// Turns the sums of `old` into those of `new`.
    pub fn update(&self, sums: &mut [u128], old: &[Value], new: &[Value]) {
        for ((place, old), (_, new)) in self.shown(old).zip(self.shown(new)).filter(|(old, new)| old.1 != new.1) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                *sum = sum.wrapping_add(under!(self, lane, |names| difference(place, old, new, names)));
            }
        }
    }

    /// As [`Fingerprinter::finish`] under a small group, once `changes` are added to the sums.
    #[inline(always)]
    pub fn least_of(&self, sums: &[u128], changes: &[u128]) -> Fingerprint {
        mix(sums.iter().zip(changes).fold(u128::MAX, |least, (sum, &change)| least.min(sum.wrapping_add(change))))
    }

    /// `computed` holds the values of the view's other components. `state` is needed only if there are no sums.
    #[inline]
    pub fn finish(&self, sums: &[u128], state: &[Value], computed: &[Value]) -> Fingerprint {
        if let ([sum], [], None) = (sums, computed, self.group) {
            return *sum;
        }
        let with_computed = |(lane, sum): (usize, &u128)| match computed {
            [] => *sum,
            _ => sum.wrapping_add(under!(self, lane, |names| total(self.computed(computed), names))),
        };
        mix(match (sums.iter().enumerate().map(with_computed).min(), self.group) {
            (Some(least), _) => least,
            (None, Some(group)) => {
                canonical::hash(group, &self.shown(state).chain(self.computed(computed)).collect::<Vec<_>>())
            }
            (None, None) => total(self.shown(state), &Identity),
        })
    }
}

pub fn total(parts: impl Iterator<Item = (Place, Value)>, names: &impl Renaming) -> u128 {
    parts.fold(0, |sum, (place, value)| sum.wrapping_add(place.hash(value, names)))
}

/// The hash of `new` less that of `old`, without looking at what they share.
fn difference(place: Place, old: Value, new: Value, names: &impl Renaming) -> u128 {
    let (before, after) = (old.items(), new.items());
    match (old.form(), new.form()) {
        (Form::Set, Form::Set) => {
            let start = before.iter().zip(after).take_while(|(a, b)| a == b).count();
            let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| a == b).count();
            let sum = |members: &[Value]| {
                members[start..members.len() - end]
                    .iter()
                    .fold(0u128, |sum, &member| sum.wrapping_add(place.member(names.digest(member))))
            };
            sum(after).wrapping_sub(sum(before))
        }
        (Form::Tuple, Form::Tuple) | (Form::Function, Form::Function)
            if before.len() == after.len() && (old.is(Form::Tuple) || before[0] == after[0]) =>
        {
            let changed = function::entries(old).zip(function::results(new)).filter(|((_, old), new)| old != *new);
            changed.fold(0, |sum, ((key, old), &new)| {
                sum.wrapping_add(difference(place.at(names.digest(key)), old, new, names))
            })
        }
        _ => place.hash(new, names).wrapping_sub(place.hash(old, names)),
    }
}
