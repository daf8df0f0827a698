//! A cursor over tokens, shared by the grammars of units, expressions, proofs and configurations.

use super::ast::Ident;
use super::lexer::{self, Tok, Token};
use super::unit::Dependency;
use crate::source::{Diagnostic, Span};
use crate::tla::names::{Name, Names};
use num_bigint::BigInt;

/// How deeply expressions, proofs and modules may nest. Every later pass recurses this far.
pub const MAX_DEPTH: u32 = 10_000;
const MAX_DIGITS: usize = 10_000;

pub type Parsing<T> = Result<T, Box<Diagnostic>>;

pub struct Parser<'a> {
    text: &'a str,
    tokens: &'a [Token],
    pub names: &'a mut Names,
    pub(super) at: usize,
    /// The column of the innermost list's bullets. Only tokens to the right of it belong to the item.
    pub(super) fence: u32,
    depth: u32,
    /// Of the tallest tree finished within the current one. Operator chains grow tall without recursion.
    height: u32,
    /// Levels of the open proofs, outermost first.
    pub(super) proof_levels: Vec<u32>,
    /// Modules defined so far inside the open ones.
    pub(super) submodules: Vec<Name>,
    pub dependencies: Vec<Dependency>,
    /// Errors after which parsing went on.
    pub errors: Vec<Diagnostic>,
}

pub fn fail<T>(span: Span, message: impl Into<String>) -> Parsing<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token], names: &'a mut Names) -> Self {
        let (proof_levels, submodules, dependencies, errors) = Default::default();
        Parser {
            text,
            tokens,
            names,
            at: 0,
            fence: 0,
            depth: 0,
            height: 0,
            proof_levels,
            submodules,
            dependencies,
            errors,
        }
    }

    /// The token that far ahead, wherever it stands.
    pub(super) fn unfenced(&self, distance: usize) -> Token {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    /// The token that far ahead. One that lies outside the current list item counts as `End`.
    pub fn ahead(&self, distance: usize) -> Token {
        let token = self.unfenced(distance);
        if token.column > self.fence { token } else { Token { kind: Tok::End, ..token } }
    }

    pub fn token(&self) -> Token {
        self.ahead(0)
    }

    pub fn peek(&self) -> Tok {
        self.token().kind
    }

    pub fn bump(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != Tok::End);
        token
    }

    pub fn spelling(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// From `start` through the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    /// Whether the token that far ahead is this keyword, punctuation or operator.
    pub fn sees(&self, distance: usize, canonical: &str) -> bool {
        match self.ahead(distance).kind {
            Tok::Mark(mark) => mark == canonical,
            Tok::Symbol(operator) => operator.name == canonical,
            _ => false,
        }
    }

    pub fn eat(&mut self, canonical: &str) -> bool {
        let found = self.sees(0, canonical);
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, canonical: &str) -> Parsing<()> {
        if self.eat(canonical) { Ok(()) } else { self.expected(&format!("`{canonical}`")) }
    }

    /// As `expect`, for what matches the token at `opener`.
    pub fn close(&mut self, canonical: &str, opener: Span) -> Parsing<()> {
        self.expect(canonical).map_err(|mut error| {
            error.notes.push((Some(opener), format!("to go with this `{}`", self.spelling(opener))));
            error
        })
    }

    pub fn expected<T>(&self, wanted: &str) -> Parsing<T> {
        let Token { kind, span, column } = self.unfenced(0);
        let found = self.spelling(span);
        let error = match kind {
            Tok::Bad(cause) => {
                let first = found.chars().next().unwrap_or_default();
                let span = Span { end: span.start + first.len_utf8() as u32, ..span };
                let code = if first.is_ascii_graphic() { String::new() } else { format!(" (U+{:04X})", first as u32) };
                return fail(span, format!("{cause}{code}"));
            }
            Tok::End => Diagnostic::error(span, format!("expected {wanted}, but the text ends here")),
            Tok::Mark(lexer::MODULE_END) => {
                Diagnostic::error(span, format!("expected {wanted}, but the module ends here"))
            }
            _ if column <= self.fence && self.unfenced(1).kind != Tok::Mark("==") => Diagnostic::error(
                span,
                format!("expected {wanted}, but the list item ends, as `{found}` is not indented past its bullet"),
            ),
            _ => Diagnostic::error(span, format!("expected {wanted}, found `{found}`")),
        };

        Err(Box::new(error))
    }

    pub fn ident(&mut self) -> Parsing<Ident> {
        match self.token().kind {
            Tok::Word(name) => Ok(Ident { name, span: self.bump().span }),
            _ => self.expected("a name"),
        }
    }

    /// Whether the token that far ahead can name a field or a module, as keywords can.
    pub fn sees_word(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        match token.kind {
            Tok::Mark(_) | Tok::Symbol(_) => self.spelling(token.span).starts_with(|c: char| c.is_ascii_alphabetic()),
            kind => matches!(kind, Tok::Word(_)),
        }
    }

    pub fn word(&mut self) -> Parsing<Ident> {
        if matches!(self.token().kind, Tok::Word(_)) || !self.sees_word(0) {
            return self.ident();
        }
        let span = self.bump().span;
        Ok(Ident { name: self.names.intern(self.spelling(span)), span })
    }

    /// A name or an operator symbol.
    pub fn operator_name(&mut self) -> Parsing<Ident> {
        match self.token().kind {
            Tok::Symbol(operator) => Ok(Ident { name: self.names.intern(operator.name), span: self.bump().span }),
            _ => self.ident(),
        }
    }

    pub fn number(&mut self) -> Parsing<BigInt> {
        let Token { kind: Tok::Number, span, .. } = self.token() else { return self.expected("a number") };
        self.bump();
        let (digits, radix) = lexer::digits(self.spelling(span));
        match (digits.len() <= MAX_DIGITS).then(|| BigInt::parse_bytes(digits, radix)).flatten() {
            Some(number) => Ok(number),
            None => fail(span, format!("this number has more than {MAX_DIGITS} digits")),
        }
    }

    /// One or more, with commas between.
    pub fn commas<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsing<T>) -> Parsing<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses something one level further down.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsing<T>) -> Parsing<T> {
        let siblings = std::mem::take(&mut self.height);
        self.depth += 1;
        let parsed = self.within_depth().and_then(|()| parse(self));
        self.depth -= 1;
        self.height = if parsed.is_ok() { siblings.max(self.height + 1) } else { siblings };
        parsed
    }

    /// Notes that the current tree has become an operand.
    pub(super) fn grow(&mut self) -> Parsing<()> {
        self.height += 1;
        self.within_depth()
    }

    fn within_depth(&self) -> Parsing<()> {
        match self.depth + self.height <= MAX_DEPTH {
            true => Ok(()),
            false => fail(self.token().span, format!("this is nested more than {MAX_DEPTH} deep")),
        }
    }
}
