//! States cut up into cells, each holding a small code.
//!
//! A layout is a guess at the shape of each variable. A function with a fixed domain has a part for each key. A set or
//! function that grows and shrinks is a *collection*, with a cell for each member or key ever seen. Anything else is a
//! *leaf*: one cell, with a code for each value seen there. A state that does not fit is handled without the layout.
//!
//! The evaluator sees such a state through *views*, which read a cell only when its value is needed, and log the read.
//! Changing a view gives a *patch*, from which the cells that a step writes can be told without reading the rest.

mod dictionary;
mod frame;
mod log;
mod memo;
mod sieve;
mod view;
mod writes;

pub use dictionary::Dictionary;
pub use frame::{Cells, Frame};
pub use log::{Choice, Event, Log, Reads, Source};
pub use sieve::{ENTRY, Relation, member_test};
pub use view::{is_fixed, is_set, is_sparse, is_view, patch, patched_keys};
pub use writes::Write;

use crate::value::{Form, Heap, Value};
use dictionary::Journal;

/// Leaves come first, then the members of collections as they are met.
pub type Cell = u32;

/// Names a value within its cell. An absent member has 0.
pub type Code = u16;

/// A cell of a collection and its code fit 32 bits together.
pub const CELL_BITS: u32 = 18;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Leaf,
    /// A permanent domain, and the shape for each key.
    Fixed(Value, Vec<Shape>),
    Set,
    Map,
}

/// Where a leaf or a collection lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub variable: usize,
    pub keys: Vec<Value>,
}

pub struct Collection {
    pub path: Path,
    pub is_set: bool,
}

pub struct Layout {
    pub shapes: Vec<Shape>,
    /// A view of each variable.
    pub views: Vec<Value>,
    pub leaves: Vec<Path>,
    pub collections: Vec<Collection>,
    /// No cell has more codes, and no layout more cells.
    capacity: usize,
    journal: Journal,
}

impl Layout {
    /// A small `capacity` makes dictionaries overflow early, for tests.
    pub fn new(shapes: Vec<Shape>, heap: &Heap, capacity: usize) -> Layout {
        let mut layout = Layout {
            shapes,
            views: Vec::new(),
            leaves: Vec::new(),
            collections: Vec::new(),
            capacity,
            journal: Journal::default(),
        };
        for (variable, shape) in layout.shapes.clone().iter().enumerate() {
            let view = layout.add(shape, Path { variable, keys: Vec::new() });
            layout.views.push(heap.keep(view));
        }
        layout
    }

    fn add(&mut self, shape: &Shape, path: Path) -> Value {
        let mut items = match shape {
            Shape::Leaf => vec![view::LEAF, Value::index(self.leaves.len())],
            Shape::Fixed(domain, _) => vec![view::FIXED, *domain],
            Shape::Set => vec![view::SET, Value::index(self.collections.len())],
            Shape::Map => vec![view::MAP, Value::index(self.collections.len())],
        };
        match shape {
            Shape::Leaf => self.leaves.push(path),
            Shape::Set | Shape::Map => self.collections.push(Collection { path, is_set: *shape == Shape::Set }),
            Shape::Fixed(domain, parts) => {
                for (&key, part) in domain.items().iter().zip(parts) {
                    items.push(
                        self.add(part, Path { variable: path.variable, keys: [&path.keys[..], &[key]].concat() }),
                    );
                }
            }
        }
        Value::object(Form::View, &items)
    }

    /// How many members, values and classes have been given a number.
    pub fn facts(&self) -> usize {
        self.journal.len()
    }

    /// The places whose values overflowed their dictionary, or could not be ordered.
    pub fn overflows(&self) -> Vec<Path> {
        self.journal.overflows.lock().clone()
    }
}
