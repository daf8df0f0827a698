//! Outcomes in the words, message codes and file formats of TLC, which scripts and editors parse.

mod console;
pub mod coverage;
pub mod dump;
pub mod sany;
pub mod trace_file;
mod violation;

pub use console::{Class, Console, Style};

use crate::engine::{ActionLabel, Outcome, Stage, Verdict};
use crate::ir::{Def, Model};
use crate::source::{Position, SourceFile, Sources, Span};
use crate::value::Datum;
use std::fmt;

/// What TLC exits with for anything that has no code of its own.
pub const OTHER_FAILURE: u8 = 255;

pub fn exit_code(outcome: &Outcome) -> u8 {
    const INVARIANT_UNDEFINED: u8 = 76;
    match (outcome.verdict, outcome.stage) {
        (Verdict::EvalError, Some(Stage::Assumption | Stage::Postcondition)) => Verdict::Assumption.exit_code(),
        (Verdict::EvalError, Some(Stage::ActionProperty)) => Verdict::Property.exit_code(),
        (Verdict::EvalError, Some(Stage::Invariant)) if !is_initial(outcome) => INVARIANT_UNDEFINED,
        (Verdict::Incomplete | Verdict::SystemError, _) => OTHER_FAILURE,
        (verdict, _) => verdict.exit_code(),
    }
}

/// Whether the verdict fell before any step.
fn is_initial(outcome: &Outcome) -> bool {
    outcome.trace.as_ref().is_none_or(|trace| trace.steps.len() <= 1)
}

/// Neither built in, nor a configuration, nor an option's text.
fn is_own_module(file: &SourceFile) -> bool {
    !file.built_in && file.path.extension().is_some_and(|extension| extension == "tla")
}

/// A range of a module, with both ends included.
struct Location {
    first: Position,
    last: Position,
    module: String,
}

impl Location {
    fn of(span: Span, sources: &Sources) -> Location {
        let span = sources.original(span);
        let file = sources.file(span.file);
        Location {
            first: file.position(span.start),
            last: file.position(span.end.saturating_sub(1).max(span.start)),
            module: file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    fn of_action(label: &ActionLabel, sources: &Sources) -> Location {
        Location { module: label.module.clone(), ..Location::of(label.span, sources) }
    }

    /// The wording of a call stack, which editors turn into a link.
    fn as_frame(&self) -> String {
        let Location { first, last, module } = self;
        format!(
            "Line {}, column {} to line {}, column {} in {module}",
            first.line, first.column, last.line, last.column
        )
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Location { first, last, module } = self;
        write!(
            f,
            "line {}, col {} to line {}, col {} of module {module}",
            first.line, first.column, last.line, last.column
        )
    }
}

/// The definition that an action is, if it has one.
fn definition<'a>(label: &ActionLabel, model: &'a Model) -> Option<&'a Def> {
    model.defs.iter().find(|def| def.body.span == label.span)
}

/// One line a variable. A lone variable has no bullet.
fn conjunction(state: &[(String, Datum)], shown: impl Fn(&(String, Datum)) -> bool) -> String {
    let bullet = if state.len() == 1 { "" } else { "/\\ " };
    state.iter().filter(|entry| shown(entry)).map(|(name, value)| format!("{bullet}{name} = {value}\n")).collect()
}

/// The local time.
pub fn now() -> impl fmt::Display {
    chrono::Local::now().format("%Y-%m-%d %H:%M:%S")
}
