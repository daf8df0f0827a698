//! From text to tokens.

use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// With its quotes.
    String,
    Symbol,
    /// Says what is wrong with it.
    Invalid(&'static str),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
    /// The indentation of its line.
    pub indent: usize,
    pub starts_line: bool,
}

const LONG_SYMBOLS: [&str; 8] = ["...", "::", "->", "=>", "==", "!=", "<=", ">="];
const SHORT_SYMBOLS: &str = "{}[]():;,.|^'+-*/%<>=";

fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

/// The length of what `text` starts with, and its class unless it is to be skipped.
fn scan(text: &str, first: char, is_start: bool) -> (usize, Option<Class>) {
    let enclosed = |skip: usize, end: &str, class, problem| match text[skip..].find(end) {
        Some(at) => (skip + at + end.len(), class),
        None => (text.len(), Some(Class::Invalid(problem))),
    };
    match first {
        ' ' | '\t' | '\r' | '\n' => (1, None),
        _ if text.starts_with("//") || is_start && text.starts_with("#!") => {
            (text.find('\n').unwrap_or(text.len()), None)
        }
        _ if text.starts_with("/*") => enclosed(2, "*/", None, "this comment is never closed"),
        '"' => enclosed(1, "\"", Some(Class::String), "this string is never closed"),
        '0'..='9' => (word_length(text), Some(Class::Number)),
        'a'..='z' | 'A'..='Z' | '_' => (word_length(text), Some(Class::Word)),
        _ if let Some(symbol) = LONG_SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) => {
            (symbol.len(), Some(Class::Symbol))
        }
        _ if SHORT_SYMBOLS.contains(first) => (1, Some(Class::Symbol)),
        '&' => (1, Some(Class::Invalid("`&` is not an operator: write `and`"))),
        '!' => (1, Some(Class::Invalid("`!` is not an operator: write `not(…)`"))),
        _ => (first.len_utf8(), Some(Class::Invalid("this character has no meaning in Quint"))),
    }
}

/// The last token is `End`.
pub fn tokenize(file: FileId, text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at) = (Vec::<Token>::new(), 0);
    let (mut new_line, mut indent) = (Some(0), 0);
    while let Some(first) = text[at..].chars().next() {
        let (length, class) = scan(&text[at..], first, at == 0);
        let piece = &text[at..at + length];
        if let Some(class) = class {
            let span = Span { file, start: at as u32, end: (at + length) as u32 };
            indent = new_line.map_or(indent, |start| at - start);
            tokens.push(Token { class, text: piece, span, indent, starts_line: new_line.take().is_some() });
        } else if let Some(offset) = piece.rfind('\n') {
            new_line = Some(at + offset + 1);
        }
        at += length;
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token {
        class: Class::End,
        text: "",
        span: Span { file, start: end, end },
        indent: 0,
        starts_line: true,
    });
    tokens
}
