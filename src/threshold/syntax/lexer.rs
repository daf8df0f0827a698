//! The tokens of a `.ta` file.

use crate::source::{Diagnostic, FileId, Span};

pub type Parsing<T> = Result<T, Box<Diagnostic>>;

const PAIRS: [&str; 11] = ["==", "!=", "<=", ">=", "&&", "||", "->", "[]", "<>", ":=", "=>"];

pub fn fail<T>(span: Span, message: impl Into<String>) -> Parsing<T> {
    Err(Diagnostic::error(span, message).into())
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub struct Cursor<'a> {
    text: &'a str,
    /// The token ahead, which is empty at the end.
    pub span: Span,
    pub previous: Span,
}

impl<'a> Cursor<'a> {
    pub fn new(file: FileId, text: &'a str) -> Parsing<Self> {
        let span = Span { file, start: 0, end: 0 };
        let mut cursor = Cursor { text, span, previous: span };
        cursor.advance().map(|_| cursor)
    }

    pub fn peek(&self) -> &'a str {
        &self.text[self.span.start as usize..self.span.end as usize]
    }

    pub fn passed(&self) -> &'a str {
        &self.text[self.previous.start as usize..self.previous.end as usize]
    }

    /// Returns the token that it passes.
    pub fn advance(&mut self) -> Parsing<&'a str> {
        let (passed, mut rest) = (self.peek(), &self.text[self.span.end as usize..]);
        let at = |rest: &str, length: usize| {
            let start = self.text.len() - rest.len();
            Span { start: start as u32, end: (start + length) as u32, ..self.span }
        };
        loop {
            rest = rest.trim_start();
            rest = match rest.get(..2) {
                Some("//") => rest.split_once('\n').map_or("", |(_, after)| after),
                Some("/*") => match rest[2..].split_once("*/") {
                    Some((_, after)) => after,
                    None => return fail(at(rest, 2), "this comment is never closed"),
                },
                _ => break,
            };
        }
        let length = match rest.find(|character| !is_word_character(character)).unwrap_or(rest.len()) {
            0 if rest.get(..2).is_some_and(|pair| PAIRS.contains(&pair)) => 2,
            0 => rest.chars().next().map_or(0, char::len_utf8),
            length => length,
        };
        (self.previous, self.span) = (self.span, at(rest, length));
        Ok(passed)
    }

    pub fn eat(&mut self, token: &str) -> Parsing<bool> {
        if self.peek() == token { self.advance().map(|_| true) } else { Ok(false) }
    }

    pub fn expected<T>(&self, what: &str) -> Parsing<T> {
        match self.peek() {
            "" => fail(self.previous, format!("expected {what}, but the file ends")),
            found => fail(self.span, format!("expected {what}, found `{found}`")),
        }
    }

    pub fn expect(&mut self, token: &str) -> Parsing<()> {
        if self.eat(token)? { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// A name or a number.
    pub fn word(&mut self, what: &str) -> Parsing<&'a str> {
        if self.peek().starts_with(is_word_character) { self.advance() } else { self.expected(what) }
    }

    pub fn name(&mut self) -> Parsing<&'a str> {
        if self.is_at_number() { self.expected("a name") } else { self.word("a name") }
    }

    pub fn is_at_number(&self) -> bool {
        self.peek().starts_with(|first: char| first.is_ascii_digit())
    }
}
