//! Finds the algorithm, and the place of its translation, in the text of a module.

use super::token::{Token, is_word_character, rest_of_comment, string_length, tokenize};
use crate::source::FileId;
use std::ops::Range;

/// The lines `\* BEGIN TRANSLATION` and `\* END TRANSLATION`, each with its line break.
pub struct Markers {
    pub begin: Range<usize>,
    pub end: Option<Range<usize>>,
}

impl Markers {
    pub fn find(text: &str) -> Option<Markers> {
        let begin = marker_line(text, 0, "BEGIN")?;
        Some(Markers { end: marker_line(text, begin.end, "END"), begin })
    }

    pub fn between(&self) -> Option<Range<usize>> {
        Some(self.begin.end..self.end.as_ref()?.start)
    }
}

pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |at| offset + at + 1)
}

/// The marker must open its comment: prose that only mentions it must never cost the user any text.
fn marker_line(text: &str, mut start: usize, word: &str) -> Option<Range<usize>> {
    for line in text[start..].split_inclusive('\n') {
        let words = line.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '"' && c != '`');
        let is_marker = words.strip_prefix(word).is_some_and(|rest| rest.trim_start().starts_with("TRANSLATION"));
        if is_marker && line[..line.len() - words.len()].contains('*') {
            return Some(start..start + line.len());
        }
        start += line.len();
    }
    None
}

/// What follows `word` and any spaces, if `text` starts with that word.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.strip_prefix(word).filter(|rest| !rest.starts_with(is_word_character)).map(str::trim_start)
}

/// Each place outside `skipped` where `--algorithm` or `--fair algorithm` stands: the offset after the dashes, and
/// whether a name and the start of an algorithm follow, as they do not in prose.
pub fn algorithm_starts(text: &str, skipped: Range<usize>) -> Vec<(usize, bool)> {
    const OPENINGS: [&str; 10] =
        ["{", "(*", "\\*", "variable", "define", "macro", "procedure", "process", "fair", "begin"];
    let found = ["--algorithm", "--fair"].into_iter().flat_map(|opening| text.match_indices(opening));
    let mut starts = Vec::from_iter(found.filter(|(at, _)| !skipped.contains(at)).filter_map(|(at, _)| {
        let rest = &text[at + 2..];
        let rest = after_word(after_word(rest, "fair").unwrap_or(rest), "algorithm")?;
        let after_name = rest.trim_start_matches(is_word_character).trim_start();
        Some((at + 2, OPENINGS.iter().any(|opening| after_name.starts_with(opening))))
    }));
    starts.sort_unstable();
    starts
}

/// Where the module's header begins.
fn header(text: &str) -> Option<usize> {
    let is_header = |&(at, _): &(usize, &str)| text[..at].trim_end().ends_with("----");
    text.match_indices("MODULE").find(is_header).map(|(at, _)| at)
}

/// The end of the `(* … *)` comment inside the module that holds `offset`.
pub fn enclosing_comment_end(text: &str, offset: usize) -> Option<usize> {
    let (mut at, mut modules) = (header(text)?, 0);
    while at < offset {
        let rest = &text.as_bytes()[at..];
        at += if rest.starts_with(b"(*") {
            let length = 2 + rest_of_comment(&text[at + 2..])?;
            if at + length > offset {
                return Some(at + length);
            }
            length
        } else if rest.starts_with(b"\\*") {
            line_end(text, at) - at
        } else if rest.starts_with(b"\"") {
            string_length(&text[at..]).unwrap_or_else(|length| length)
        } else if rest.starts_with(b"====") {
            modules -= 1;
            if modules <= 0 {
                return None;
            }
            rest.iter().take_while(|&&byte| byte == b'=').count()
        } else {
            modules += i32::from(rest.starts_with(b"MODULE"));
            1
        };
    }
    None
}

/// The TLA+ tokens of the module that `text` is, or begins.
fn module_tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = tokenize(FileId(0), text, header(text).unwrap_or(0));
    let is_end = |pair: &[Token]| pair[0].text == "==" && pair[1].text == "==";
    let end = tokens.windows(2).rposition(is_end).unwrap_or(tokens.len());
    tokens.truncate(end);
    tokens
}

/// Whether the module has a behaviour of its own, so that an algorithm in it is only a comment. Variables show that
/// too, unless markers ask for a translation.
pub fn has_own_behaviour(text: &str, has_markers: bool) -> bool {
    module_tokens(text).windows(2).any(|pair| match pair[0].text {
        "VARIABLE" | "VARIABLES" => !has_markers,
        "Init" | "Next" => pair[1].text == "==",
        _ => false,
    })
}

/// Whether the beginning of a module defines `self`, or declares it as a constant.
pub fn declares_self(text: &str) -> bool {
    if !text.contains("self") {
        return false;
    }
    let mut in_declaration = false;
    module_tokens(text).windows(2).any(|pair| {
        let [token, next] = [pair[0], pair[1]];
        let declared = token.text == "self" && (in_declaration || next.text == "==" && token.column == 0);
        let continues = token.text == "," || next.text == ",";
        in_declaration = token.text.starts_with("CONSTANT") || in_declaration && continues;
        declared
    })
}

/// Whether the text is more than comments.
pub fn has_code(text: &str) -> bool {
    let has_declaration = |line: &str| line.starts_with("VARIABLE");
    text.lines().any(has_declaration) || tokenize(FileId(0), text, 0).len() > 1
}
