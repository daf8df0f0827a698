//! Guessing a layout from sample states.

use crate::layout::{Path, Shape};
use crate::value::{Form, Value, function};
use hashbrown::{HashMap, HashSet};

/// A function with more keys is a collection.
const WIDEST_FIXED: usize = 4096;

/// A layout has about this many leaves at most.
const MOST_LEAVES: usize = 1 << 14;

/// A set or map over so few members or keys has few values, and is usually read whole.
const SMALL_UNIVERSE: usize = 8;

/// What experience says about a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lesson {
    /// As a leaf it had too many values.
    Open,
    /// As a collection it had too many members, or ones that cannot be compared.
    Close,
}

pub struct Guesser<'a> {
    pub lessons: &'a HashMap<Path, Lesson>,
    pub leaves: usize,
}

impl Guesser<'_> {
    /// `values` are permanent, and not empty.
    pub fn shape(&mut self, path: &mut Path, values: &[Value], keep: &impl Fn(Value) -> Value) -> Shape {
        self.leaves += 1;
        let lesson = self.lessons.get(path).copied();
        let are_functions = values.iter().all(|&value| function::is_function(value));
        let size = function::results(values[0]).len();
        let has_same_domain = |&value: &Value| {
            (value.form(), value.items().len()) == (values[0].form(), values[0].items().len())
                && (value.is(Form::Tuple) || value.items()[0] == values[0].items()[0])
        };
        if are_functions
            && (1..=WIDEST_FIXED).contains(&size)
            && self.leaves + size < MOST_LEAVES
            && values.iter().all(has_same_domain)
        {
            let domain = keep(function::domain(values[0]));
            let part = |(index, &key): (usize, &Value)| {
                let parts: HashSet<Value> = values.iter().map(|&value| function::results(value)[index]).collect();
                path.keys.push(key);
                let shape = self.shape(path, &Vec::from_iter(parts), keep);
                path.keys.pop();
                shape
            };
            return Shape::Fixed(domain, domain.items().iter().enumerate().map(part).collect());
        }
        let (shape, universe): (_, HashSet<Value>) = match are_functions {
            true => (
                Shape::Map,
                values
                    .iter()
                    .filter(|value| value.is(Form::Function))
                    .flat_map(|value| value.items()[0].items())
                    .copied()
                    .collect(),
            ),
            false if values.iter().all(|value| value.is(Form::Set)) => {
                (Shape::Set, values.iter().flat_map(|value| value.items()).copied().collect())
            }
            false => return Shape::Leaf,
        };
        let holds_messages = path.keys.is_empty() && universe.iter().any(|member| member.is_record());
        match lesson {
            Some(Lesson::Open) => shape,
            None if universe.len() > SMALL_UNIVERSE || holds_messages => shape,
            _ => Shape::Leaf,
        }
    }
}
