//! How often each action was taken.

use super::{Class, Console, Location, definition, now};
use crate::engine::ActionLabel;
use crate::ir::Model;
use crate::source::Span;
use std::collections::BTreeMap;

/// Steps in all, and those that found a new state.
#[derive(Clone, Copy, Default)]
struct Count {
    distinct: u64,
    total: u64,
}

impl Count {
    fn add(&mut self, is_new: bool) {
        self.distinct += u64::from(is_new);
        self.total += 1;
    }
}

#[derive(Default)]
pub struct Coverage {
    initial: Count,
    /// All instances of an action share an entry.
    actions: BTreeMap<Span, (ActionLabel, Count)>,
}

impl Coverage {
    /// Lists an action even if it is never taken.
    pub fn action(&mut self, label: &ActionLabel) {
        self.count(label);
    }

    pub fn initial_state(&mut self, is_new: bool) {
        self.initial.add(is_new);
    }

    pub fn step(&mut self, label: &ActionLabel, is_new: bool) {
        self.count(label).add(is_new);
    }

    fn count(&mut self, label: &ActionLabel) -> &mut Count {
        &mut self.actions.entry(label.span).or_insert_with(|| (label.clone(), Count::default())).1
    }

    pub fn show(&self, init: Option<&ActionLabel>, model: &Model, console: &Console) {
        let row = |code, label: &ActionLabel, Count { distinct, total }| {
            let span = definition(label, model).map_or(label.span, |def| def.span);
            let location = Location::of_action(&ActionLabel { span, ..label.clone() }, &model.sources);
            console.say(code, Class::Plain, &format!("<{} {location}>: {distinct}:{total}", label.name));
        };
        console.say(2201, Class::Plain, &format!("The coverage statistics at {}", now()));
        init.into_iter().for_each(|label| row(2773, label, self.initial));
        self.actions.values().for_each(|(label, count)| row(2772, label, *count));
        console.say(2202, Class::Plain, "End of statistics.");
    }
}
