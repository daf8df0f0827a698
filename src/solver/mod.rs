//! Terms over Booleans and integers, and the solvers that decide them. Nothing here knows a model.
//!
//! [`Terms`] builds formulas. [`Solver`] decides them with the embedded SAT solver where it can, and with an [`Smt`]
//! process where it must.

mod arithmetic;
mod assignment;
mod circuit;
mod graph;
mod portfolio;
mod process;
mod sat;
mod smt;
mod smtlib;
mod terms;
#[cfg(test)]
mod tests;

pub use assignment::Assignment;
pub use graph::{Bounds, Graph, Int, Lit};
pub use portfolio::Solver;
pub use process::{Process, Program};
pub use sat::Sat;
pub use smt::Smt;
pub use smtlib::Script;
pub use terms::Terms;

use std::fmt;

/// Is polled while a solver works, and tells it to give up.
pub type Stop<'a> = &'a dyn Fn() -> bool;

/// A solution, or `None` if it is proven that there is none.
pub type Answer = Result<Option<Assignment>, Failure>;

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Stopped,
    /// The solver gave up, for this reason.
    Unknown(String),
    Missing(Program),
    Crashed(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Stopped => f.write_str("the solver was stopped"),
            Failure::Unknown(reason) => write!(f, "the solver could not decide a query: {reason}"),
            Failure::Missing(program) => write!(
                f,
                "this check needs the SMT solver {}, which is not on the PATH; install it with `{}`",
                program.name(),
                program.installation()
            ),
            Failure::Crashed(message) => write!(f, "the solver failed: {message}"),
        }
    }
}
