//! Outcomes as people and programs read them: terminal text, JSON and ITF. Runs no check itself.

mod changes;
pub mod comparison;
mod counterexample;
mod coverage;
mod diagnostics;
pub mod html;
pub mod json;
mod layout;
pub mod progress;
pub mod stream;
pub mod tally;
pub mod text;
pub mod threshold;
pub mod tlc;
pub mod validation;

use crate::engine::{ActionLabel, Outcome, Verdict};
use crate::source::{Diagnostic, Sources, Span};

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Ok => "ok",
            Verdict::Assumption => "assumption",
            Verdict::Deadlock => "deadlock",
            Verdict::Invariant => "invariant",
            Verdict::Property => "property",
            Verdict::Assertion => "assertion",
            Verdict::Disagreement => "disagreement",
            Verdict::EvalError => "eval-error",
            Verdict::TypeError => "type-error",
            Verdict::ParseError => "parse-error",
            Verdict::ConfigError => "config-error",
            Verdict::Incomplete => "incomplete",
            Verdict::SystemError => "system-error",
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Verdict::Ok => 0,
            Verdict::Assumption => 10,
            Verdict::Deadlock => 11,
            Verdict::Invariant => 12,
            Verdict::Property => 13,
            Verdict::Assertion => 14,
            Verdict::Disagreement => 15,
            Verdict::EvalError => 75,
            Verdict::TypeError => 120,
            Verdict::ParseError => 150,
            Verdict::ConfigError => 151,
            Verdict::Incomplete => 152,
            Verdict::SystemError => 153,
        }
    }
}

/// The outcome of a command that made no search.
pub fn without_search(verdict: Verdict, diagnostics: Vec<Diagnostic>) -> Outcome {
    Outcome { verdict, diagnostics, ..Outcome::default() }
}

/// Where to point for a diagnostic: its own place, or the user's innermost call if that lies in a built-in module.
fn place(diagnostic: &Diagnostic, sources: &Sources) -> Option<Span> {
    let own = diagnostic.span?;
    let mut candidates = [own].into_iter().chain(diagnostic.notes.iter().filter_map(|(span, _)| *span));
    Some(candidates.find(|span| !sources.file(span.file).built_in).unwrap_or(own))
}

/// A space and the name of the formula that failed; nothing if it has no name of its own.
fn violated_name(outcome: &Outcome) -> String {
    outcome.violated.as_ref().filter(|&name| name != "ASSUME").map_or(String::new(), |name| format!(" {name}"))
}

/// An action's name, with any arguments: `Send(p1, 3)`.
fn call(label: &ActionLabel, separator: &str) -> String {
    let arguments: Vec<_> = label.arguments.iter().map(ToString::to_string).collect();
    if arguments.is_empty() { label.name.clone() } else { format!("{}({})", label.name, arguments.join(separator)) }
}

/// `1234567` as `1,234,567`.
fn grouped(number: u64) -> indicatif::HumanCount {
    indicatif::HumanCount(number)
}

/// `1 state`, `2 states`.
fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Keeps a spec's text from steering the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
