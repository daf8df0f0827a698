//! The native operators of the built-in modules, whose texts are in `tla::modules`.

mod bags;
mod csv;
mod files;
mod folds;
mod graphs;
mod io;
mod json;
mod numbers;
mod pictures;
mod quint;
mod random;
mod reflection;
mod registers;
pub mod retrace;
mod sequences;
mod sets;
mod template;
mod tlc;

use super::{Call, Flags, Native};
use crate::engine::{ActionLabel, Trace};
use crate::value::{Result, Value};
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::sync::LazyLock;

/// Operators by `"Module!Name"`.
type Table = &'static [(&'static str, Native)];

const TABLES: &[Table] = &[
    bags::NATIVES,
    csv::NATIVES,
    folds::NATIVES,
    graphs::NATIVES,
    io::NATIVES,
    json::NATIVES,
    numbers::NATIVES,
    pictures::NATIVES,
    quint::NATIVES,
    random::NATIVES,
    reflection::NATIVES,
    registers::NATIVES,
    retrace::NATIVES,
    sequences::NATIVES,
    sets::NATIVES,
    tlc::NATIVES,
];

/// Reading a file is like drawing at random: each use may differ, but a constant definition fixes its result.
const READS: Flags = Flags::RANDOM;
const WRITES: Flags = Flags::MUTATES;

/// What the modules remember for a whole run.
#[derive(Default)]
pub struct Shared {
    registers: registers::Registers,
    /// The engine sets it before it evaluates the postconditions.
    pub counterexample: Mutex<Option<Trace>>,
}

/// What the modules remember for one thread.
#[derive(Default)]
pub struct Local {
    /// The engine sets it anew in each state, so that expanding a state again gives the same successors.
    pub random: u64,
    /// What led to the current state, where the engine knows that.
    pub action: Option<ActionLabel>,
    pub run: quint::Run,
    pub retrace: retrace::Retrace,
}

const fn pure(run: fn(&mut Call) -> Result<Value>) -> Native {
    Native { flags: Flags::empty(), run }
}

const fn with(flags: Flags, run: fn(&mut Call) -> Result<Value>) -> Native {
    Native { flags, run }
}

/// By `"Module!Name"`.
pub fn find(name: &str) -> Option<Native> {
    static ALL: LazyLock<HashMap<&str, Native>> = LazyLock::new(|| TABLES.concat().into_iter().collect());
    ALL.get(name).copied()
}
