//! The native operators of the built-in modules.

mod tlc;

use super::{Call, Flags, Native};
use crate::value::{Result, Value};

/// What the modules remember for a whole run.
#[derive(Default)]
pub struct Shared {
    pub registers: tlc::SharedRegisters,
}

/// What the modules remember for one thread.
#[derive(Default)]
pub struct Local {
    /// The engine sets it anew in each state, so that expanding a state again gives the same successors.
    pub random: u64,
}

const fn pure(run: fn(&mut Call) -> Result<Value>) -> Native {
    Native { flags: Flags::empty(), run }
}

const fn with(flags: Flags, run: fn(&mut Call) -> Result<Value>) -> Native {
    Native { flags, run }
}

/// By `"Module!Name"`.
pub fn find(name: &str) -> Option<Native> {
    match name.split_once('!')? {
        ("TLC" | "Sequences", name) => tlc::find(name),
        _ => None,
    }
}
