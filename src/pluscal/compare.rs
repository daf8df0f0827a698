//! Compares two translations of an algorithm, overlooking what translators and their versions do differently:
//! layout, comments, parentheses, bullets, how `UNCHANGED` is written, and the positions in assertion messages.

use super::token::{Kind, Token, tokenize};
use crate::source::{FileId, Span};
use std::ops::Range;

/// These follow from the other definitions, and their form has changed over the years.
const DERIVED: [&str; 6] = ["VARIABLE", "VARIABLES", "CONSTANT", "vars", "Terminating", "Termination"];

/// The tokens that carry the meaning of a translation. `Next` is derived too, unless it is the only action.
fn essence<'a>(tokens: &[Token<'a>], next_is_derived: bool) -> Vec<Token<'a>> {
    let mut kept = Vec::new();
    for unit in tokens.chunk_by(|_, next| next.column > 0 && next.kind != Kind::End) {
        if DERIVED.contains(&unit[0].text) || next_is_derived && unit[0].text == "Next" {
            continue;
        }
        let mut rest = unit;
        while let [token, after @ ..] = rest {
            let text = |index: usize| rest.get(index).map_or("", |token| token.text);
            let ends_line = |index: usize| rest.get(index).is_none_or(|next| next.breaks > 0);
            if token.text == "UNCHANGED" && text(1) == "<<" {
                let length = after.iter().position(|token| token.text == ">>").map_or(after.len(), |at| at + 1);
                let first_name = kept.len();
                kept.extend(after[..length].iter().filter(|token| token.kind == Kind::Word));
                kept[first_name..].sort_by_key(|name: &Token| name.text);
                rest = &after[length..];
            } else if [text(1), text(2), text(3)] == ["'", "=", token.text] && ends_line(4) {
                rest = &rest[3..];
            } else {
                let is_message = token.text.starts_with("\"Failure of assertion");
                if !is_message && !matches!(token.text, "(" | ")" | "/\\" | "UNCHANGED") {
                    kept.push(*token);
                }
                rest = after;
            }
        }
    }
    kept
}

/// The first place where the translation at `existing` in `text` differs from `fresh`, and the offset in `fresh`.
pub fn first_difference(file: FileId, text: &str, existing: Range<usize>, fresh: &str) -> Option<(Span, u32)> {
    let (existing, fresh) = (tokenize(file, &text[..existing.end], existing.start), tokenize(file, fresh, 0));
    let next_is_derived =
        fresh.windows(2).any(|pair| matches!([pair[0].text, pair[1].text], ["VARIABLES", "pc"] | ["ProcSet", "=="]));
    let mut pairs = essence(&existing, next_is_derived).into_iter().zip(essence(&fresh, next_is_derived));
    pairs.find(|(old, new)| old.text != new.text).map(|(old, new)| (old.span, new.span.start))
}
