//! The options of the symbolic engine.

use super::Arguments;
use super::subject::Subject;
use crate::solver::Program;
use crate::symbolic::Symbolic;
use crate::tla::Request;
use clap::CommandFactory;
use clap::error::ErrorKind;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum EngineName {
    /// Visits states one by one
    Explicit,
    /// Asks a solver about all behaviours up to a length
    Symbolic,
    /// Checks a threshold automaton for all its parameters
    Parameterized,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Symbolic engine")]
pub struct SymbolicOptions {
    /// A predicate that says which values the constants may have
    #[arg(long, value_name = "NAME")]
    cinit: Option<String>,
    /// The SMT solver for unbounded integers: z3 or cvc5 [default: z3]
    #[arg(long, value_name = "NAME")]
    solver: Option<Program>,
}

impl SymbolicOptions {
    pub fn engine(&self) -> Symbolic {
        Symbolic { program: self.solver.unwrap_or_default(), ..Symbolic::default() }
    }

    pub fn request(&self, subject: Subject) -> Request {
        Request { constant_predicate: self.cinit.clone(), ..subject.request() }
    }

    /// Ends the process if an option was given that the engine would ignore.
    pub fn refuse_misfits(&self, engine: EngineName, explicit_only: &[(&str, bool)]) {
        let (options, needed) = match engine {
            EngineName::Symbolic | EngineName::Parameterized => (explicit_only, "explicit"),
            EngineName::Explicit => {
                (&[("--cinit", self.cinit.is_some()), ("--solver", self.solver.is_some())][..], "symbolic")
            }
        };
        if let Some((option, _)) = options.iter().find(|(_, is_given)| *is_given) {
            conflict(&format!("{option} needs --engine {needed}"))
        }
    }
}

pub fn conflict(message: &str) -> ! {
    Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
}
