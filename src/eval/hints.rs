//! Guesses at what a step chose from a set that is too wide to go through.

use super::Machine;
use crate::value::digest::digest;
use crate::value::{Form, Value, number};
use hashbrown::HashSet;

/// Differences are taken between so many of the integers that came, and of those that went.
const CHANGED_INTEGERS: usize = 16;

fn add_parts(value: Value, parts: &mut Vec<Value>) {
    parts.push(value);
    if !value.is(Form::BigInt) {
        value.items().iter().for_each(|&item| add_parts(item, parts));
    }
}

impl Machine<'_> {
    /// Every part of what is known of a step and of the current state, and the amounts by which their integers differ.
    pub fn hints(&self, known: impl Iterator<Item = Value>) -> Vec<Value> {
        let (mut new, mut old) = (Vec::new(), Vec::new());
        known.for_each(|value| add_parts(value, &mut new));
        self.current().iter().filter(|value| !value.is_none()).for_each(|&value| add_parts(value, &mut old));

        let integers = |values: &[Value]| {
            Vec::from_iter(values.iter().copied().filter(|value| matches!(value.form(), Form::Int | Form::BigInt)))
        };
        let only_in = |own: &[Value], other: &[Value]| {
            let mut other: Vec<u128> = other.iter().map(|&value| digest(value)).collect();
            let mut is_only = |value: &Value| {
                other.iter().position(|&known| known == digest(*value)).map(|at| other.remove(at)).is_none()
            };
            Vec::from_iter(own.iter().copied().filter(&mut is_only).take(CHANGED_INTEGERS))
        };
        let (came, went) = (only_in(&integers(&new), &integers(&old)), only_in(&integers(&old), &integers(&new)));
        let pairs = came.iter().flat_map(|&came| went.iter().flat_map(move |&went| [(came, went), (went, came)]));
        let amounts = pairs.filter_map(|(left, right)| number::subtract(left, right).ok());

        let mut seen = HashSet::new();
        new.into_iter()
            .chain(amounts)
            .chain(old)
            .chain([0, 1].map(Value::index))
            .filter(|&value| seen.insert(digest(value)))
            .collect()
    }
}
