//! PlusCal to TLA+, text to text. Knows nothing of the TLA+ parser: expressions pass through as tokens.
//!
//! An algorithm is parsed, its macros are expanded and its labels completed; then each step becomes an action. The
//! states are those of the reference translator, down to the values of `pc`, `stack` and dead variables.

mod action;
mod calls;
mod compare;
mod cursor;
mod expression;
mod labels;
mod layout;
mod macros;
mod module;
mod names;
mod options;
mod parser;
mod placement;
mod program;
mod specification;
mod steps;
mod syntax;
#[cfg(test)]
mod tests;
mod token;

pub use placement::{Edit, Prepared, prepare, translate};

use crate::source::{Diagnostic, FileId, Span};
use layout::Rendered;
use std::cell::Cell;
use std::ops::Range;
use token::Token;
use xxhash_rust::xxh3::Xxh3;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Macros can make a translation exponentially larger than its algorithm.
const MAX_TOKENS: usize = 1_000_000;
const MAX_BYTES: usize = 16 << 20;

/// Counts the tokens made so far.
#[derive(Default)]
struct Budget(Cell<usize>);

impl Budget {
    fn charge(&self, tokens: usize) {
        self.0.set(self.0.get() + tokens);
    }

    fn is_spent(&self) -> bool {
        self.0.get() > MAX_TOKENS
    }

    fn spend(&self, tokens: usize, span: Span) -> Result<()> {
        self.charge(tokens);
        if self.is_spent() { Err(too_large(span)) } else { Ok(()) }
    }
}

fn too_large(span: Span) -> Diagnostic {
    let limits = format!("{} million tokens or {} MiB", MAX_TOKENS / 1_000_000, MAX_BYTES >> 20);
    Diagnostic::error(span, format!("the algorithm or its translation is larger than {limits}"))
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("the algorithm nests more than {} levels deep", syntax::MAX_NESTING))
}

fn defined_twice(noun: &str, name: &str, span: Span, earlier: Span) -> Diagnostic {
    Diagnostic::error(span, format!("the {noun} `{name}` is declared twice")).with_note(earlier, "first declared here")
}

fn check_arity(callee: Token, parameters: usize, arguments: usize) -> Result<()> {
    if parameters == arguments {
        return Ok(());
    }
    let noun = if parameters == 1 { "argument" } else { "arguments" };
    Err(Diagnostic::error(callee.span, format!("`{}` takes {parameters} {noun}, not {arguments}", callee.text)))
}

struct Translation {
    body: Rendered,
    /// Of the options and the algorithm's tokens with their columns: all that the body's meaning depends on.
    digest: u64,
    /// The word `algorithm`, or the `fair` before it.
    heading: Span,
}

/// Translates the algorithm that begins at `start`. Nothing depends on the `existing` translation, not even the
/// line numbers in assertion messages, or else each translation would differ from the last.
fn translation(file: FileId, text: &str, start: usize, existing: Range<usize>) -> Result<Translation> {
    let hidden_lines = if existing.end <= start { text[existing.clone()].lines().count() as u32 } else { 0 };
    // An algorithm that ran on past the markers would be damaged by its own translation.
    let end = if existing.start > start { existing.start } else { text.len() };
    let options = options::Options::read(file, text, existing)?;
    let mut tokens = token::tokenize(file, &text[..end], start);
    tokens.iter_mut().for_each(|token| token.line -= hidden_lines);
    let heading = tokens[0].span;
    if tokens.len() > MAX_TOKENS {
        return Err(too_large(heading));
    }
    let (mut algorithm, tokens) = parser::parse(&tokens)?;
    let budget = Budget::default();
    macros::expand(&mut algorithm, &budget)?;
    labels::complete(&mut algorithm, &options, &budget)?;
    let program = program::Program::new(&algorithm, &options, module::declares_self(&text[..start]), &budget)?;
    let specification = program.specification()?;
    budget.spend(0, heading)?;
    let body =
        layout::render(&specification, heading, options.line_width, MAX_BYTES).ok_or_else(|| too_large(heading))?;

    let mut digest = Xxh3::new();
    digest.update(options.words.join(" ").as_bytes());
    for token in tokens {
        digest.update(&token.column.to_le_bytes());
        digest.update(token.text.as_bytes());
    }
    Ok(Translation { body, digest: digest.digest(), heading })
}
