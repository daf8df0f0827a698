//! The only evaluator: expressions compiled to closures, which run on a [`Machine`].
//!
//! Each thread compiles for itself. Calls are inlined, so every local has a fixed slot, and whether a variable is
//! primed is known while compiling. Arguments and LET definitions are evaluated at their first use, as in TLC.

mod closure;
mod code;
mod compile;
mod explain;
mod flags;
mod hints;
mod lazy;
mod machine;
mod membership;
pub mod modules;
mod native;
mod operations;
mod probe;
mod runtime;
mod sample;
mod scope;

pub use code::{Action, Code};
pub use compile::{Branch, Label, Role};
pub use explain::explain;
pub use flags::Flags;
pub use machine::{Machine, Sink};
pub use native::{Call, Native};
pub use runtime::{Runtime, STACK_BYTES, on_large_stack};
pub use sample::{Dice, Watcher};
pub use scope::{Binding, Scope};

use crate::engine::{Limits, Observer};
use crate::ir::{Expr, Model};
use crate::source::Diagnostic;
use crate::value::Datum;

/// The value of a constant expression.
pub fn evaluate(model: &Model, expr: &Expr, limits: &Limits, observer: &dyn Observer) -> Result<Datum, Diagnostic> {
    on_large_stack(|| {
        let runtime = Runtime::new(model, limits, observer);
        let mut machine = Machine::new(&runtime, 0);
        let value = machine.compile(expr).built(&mut machine);
        machine.flush_printed();
        value.map(|value| value.to_datum()).map_err(|error| runtime.diagnose(&error))
    })
}
