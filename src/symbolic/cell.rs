//! Symbolic values. A cell takes its shape from the values that it may have, so it needs no type.

use super::encode::Closure;
use crate::solver::{Int, Lit};
use crate::value::{Form, Value};
use hashbrown::HashMap;
use std::cell::OnceCell;
use std::rc::Rc;

/// A cell, and when it counts.
pub type Guarded = (Lit, Cell);

#[derive(Clone)]
pub enum Cell {
    /// Permanent, and with nothing lazy in it.
    Known(Value),
    Bool(Lit),
    Int(Int),
    Set(Rc<Set>),
    /// A function, record, tuple, sequence or variant.
    Map(Rc<Map>),
    /// Exactly one guard holds, and no alternative has alternatives itself. With none it is undefined.
    Cases(Rc<[Guarded]>),
    Lazy(Rc<Lazy>),
}

pub struct Set {
    /// The known ones come first, in order and once each. The others may turn out equal to any.
    pub members: Vec<Guarded>,
    pub index: OnceCell<HashMap<Value, Lit>>,
}

#[derive(Clone)]
pub struct Entry {
    pub is_present: Lit,
    pub key: Cell,
    pub value: Cell,
}

pub struct Map {
    /// In the order of a set's members. Those that are present have different keys.
    pub entries: Vec<Entry>,
    /// The keys are 1, 2, …, and none is present without the one before.
    pub is_sequence: bool,
}

/// What is not listed unless it must be.
pub enum Lazy {
    /// The integers between these, with no limit where one is missing.
    Range(Option<Cell>, Option<Cell>),
    Strings,
    Powerset(Cell),
    /// Some subset of this infinite set. Whatever depends on which one is refused.
    Subset(Cell),
    Sequences(Cell),
    Functions(Cell, Cell),
    /// A record set or product: each key, with its set.
    Product(Vec<(Cell, Cell)>),
    Union(Vec<Guarded>),
    Filter(Cell, Closure),
    /// A function, by its domain and its rule.
    Function(Cell, Closure),
}

/// Cells with the same identity are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identity {
    Known(Value),
    Bool(Lit),
    Int(Int),
    Address(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int,
    /// A string or model value.
    Symbol,
    Set,
    Function,
    Mixed,
}

impl Cell {
    pub fn undefined() -> Cell {
        Cell::Cases(Rc::new([]))
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Cell::Cases(cases) if cases.is_empty())
    }

    pub fn bool(lit: Lit) -> Cell {
        lit.constant().map_or(Cell::Bool(lit), |truth| Cell::Known(Value::bool(truth)))
    }

    pub fn index(number: usize) -> Cell {
        Cell::Known(Value::index(number))
    }

    pub fn lazy(lazy: Lazy) -> Cell {
        Cell::Lazy(Rc::new(lazy))
    }

    pub fn known(&self) -> Option<Value> {
        if let Cell::Known(value) = self { Some(*value) } else { None }
    }

    pub fn identity(&self) -> Identity {
        match self {
            Cell::Known(value) => Identity::Known(*value),
            Cell::Bool(lit) => Identity::Bool(*lit),
            Cell::Int(int) => Identity::Int(*int),
            Cell::Set(set) => Identity::Address(Rc::as_ptr(set).addr()),
            Cell::Map(map) => Identity::Address(Rc::as_ptr(map).addr()),
            Cell::Cases(cases) => Identity::Address(Rc::as_ptr(cases).addr()),
            Cell::Lazy(lazy) => Identity::Address(Rc::as_ptr(lazy).addr()),
        }
    }

    pub fn sort(&self) -> Sort {
        match self {
            Cell::Known(value) => match value.form() {
                Form::Bool => Sort::Bool,
                Form::Int | Form::BigInt => Sort::Int,
                Form::String | Form::ModelValue => Sort::Symbol,
                Form::Tuple | Form::Function => Sort::Function,
                _ => Sort::Set,
            },
            Cell::Bool(_) => Sort::Bool,
            Cell::Int(_) => Sort::Int,
            Cell::Map(_) => Sort::Function,
            Cell::Lazy(lazy) if matches!(**lazy, Lazy::Function(..)) => Sort::Function,
            Cell::Set(_) | Cell::Lazy(_) => Sort::Set,
            Cell::Cases(_) => Sort::Mixed,
        }
    }

    /// Itself, if it has none.
    pub fn alternatives(&self) -> smallvec::SmallVec<Guarded, 4> {
        match self {
            Cell::Cases(cases) => cases.iter().cloned().collect(),
            _ => [(Lit::TRUE, self.clone())].into(),
        }
    }

    /// Is nothing in it lazy?
    pub fn is_listed(&self) -> bool {
        match self {
            Cell::Lazy(_) => false,
            Cell::Set(set) => set.members.iter().all(|member| member.1.is_listed()),
            Cell::Cases(cases) => cases.iter().all(|case| case.1.is_listed()),
            Cell::Map(map) => map.entries.iter().all(|entry| entry.key.is_listed() && entry.value.is_listed()),
            _ => true,
        }
    }

    /// Is it a [`Lazy::Subset`], or a union with one? A state may hold those.
    pub fn is_opaque(&self) -> bool {
        let Cell::Lazy(lazy) = self else { return false };
        match &**lazy {
            Lazy::Union(parts) => parts.iter().any(|part| part.1.is_opaque()),
            other => matches!(other, Lazy::Subset(_)),
        }
    }

    /// Visits each Boolean and integer term in it.
    pub fn for_each_term(&self, on_lit: &mut impl FnMut(Lit), on_int: &mut impl FnMut(Int)) {
        let parts: &[Guarded] = match self {
            Cell::Lazy(lazy) if let Lazy::Union(parts) = &**lazy => parts,
            Cell::Known(_) | Cell::Lazy(_) => return,
            Cell::Bool(lit) => return on_lit(*lit),
            Cell::Int(int) => return on_int(*int),
            Cell::Set(set) => &set.members,
            Cell::Cases(cases) => cases,
            Cell::Map(map) => {
                for entry in &map.entries {
                    on_lit(entry.is_present);
                    entry.key.for_each_term(on_lit, on_int);
                    entry.value.for_each_term(on_lit, on_int);
                }
                return;
            }
        };
        for (guard, part) in parts {
            on_lit(*guard);
            part.for_each_term(on_lit, on_int);
        }
    }
}
