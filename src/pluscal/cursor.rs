//! Reads tokens in order, and finds where a TLA+ expression ends without parsing it.

use super::Result;
use super::syntax::Expr;
use super::token::{Kind, Token};
use crate::source::Diagnostic;

/// The words that end an expression. `await`, `when` and `macro` are not among them, and may name variables.
const RESERVED: [&str; 23] = [
    "assert",
    "begin",
    "call",
    "define",
    "do",
    "either",
    "else",
    "elsif",
    "end",
    "fair",
    "goto",
    "if",
    "or",
    "print",
    "procedure",
    "process",
    "return",
    "skip",
    "then",
    "variable",
    "variables",
    "while",
    "with",
];

/// Names are copied into every step that mentions them.
pub const MAX_NAME_LENGTH: usize = 255;

pub struct Cursor<'t, 'a> {
    /// Ends with a token of kind [`Kind::End`].
    tokens: &'t [Token<'a>],
    position: usize,
}

impl<'t, 'a> Cursor<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        Cursor { tokens, position: 0 }
    }

    pub fn consumed(&self) -> &'t [Token<'a>] {
        &self.tokens[..self.position]
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn at(&self, texts: &[&str]) -> bool {
        texts.contains(&self.peek().text)
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the algorithm's text".to_owned(),
            Kind::OpenString => "a string without its closing quote".to_owned(),
            _ => format!("`{}`", token.text),
        };
        Diagnostic::error(token.span, format!("expected {wanted}, found {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn at_name(&self) -> bool {
        self.peek().is_name() && !self.at(&RESERVED)
    }

    pub fn name(&mut self, wanted: &str) -> Result<Token<'a>> {
        let Token { kind, text, span, .. } = self.peek();
        if kind == Kind::Word && text.len() > MAX_NAME_LENGTH {
            return Err(Diagnostic::error(span, format!("this name is longer than {MAX_NAME_LENGTH} characters")));
        }
        if self.at_name() { Ok(self.take()) } else { Err(self.expected(wanted)) }
    }

    pub fn expression(&mut self) -> Result<Expr<'a>> {
        self.optional_expression()?.ok_or_else(|| self.expected("an expression"))
    }

    pub fn optional_expression(&mut self) -> Result<Option<Expr<'a>>> {
        let (mut quantifiers, mut lets) = (0_u32, 0_u32);
        self.balanced(|previous, token, nested| {
            let is_field = previous.is_some_and(|previous| matches!(previous.text, "." | "[" | ","));
            let is_reserved = token.kind == Kind::Word && RESERVED.contains(&token.text) && !is_field;
            if is_reserved || matches!(token.text, ";" | ":=") {
                return true;
            }
            if nested {
                return false;
            }
            // Two operands in a row belong to different statements, except between the definitions of a LET.
            let starts_anew = previous.is_some_and(|previous| previous.ends_operand())
                && (token.text == "{" || token.is_name() && !token.text.starts_with('_'));
            match token.text {
                "LET" => lets += 1,
                "IN" => lets = lets.saturating_sub(1),
                ":" => quantifiers = quantifiers.saturating_sub(1),
                _ => quantifiers += u32::from(token.is_quantifier()),
            }
            token.text == "||" || lets == 0 && (starts_anew || token.text == "," && quantifiers == 0)
        })
    }

    /// The contents of a `define` block.
    pub fn definitions(&mut self) -> Result<Option<Expr<'a>>> {
        self.balanced(|previous, token, nested| {
            let is_field = previous.is_some_and(|previous| previous.text == ".");
            token.text == ";" || token.text == "end" && !nested && !is_field
        })
    }

    /// Takes tokens up to a closing bracket that they did not open, or until `stops` says so. That is given the
    /// previous token, the next one, and whether a bracket is open.
    fn balanced(&mut self, mut stops: impl FnMut(Option<Token>, Token, bool) -> bool) -> Result<Option<Expr<'a>>> {
        let start = self.position;
        let mut open: Vec<Token> = Vec::new();
        loop {
            let token = self.peek();
            let previous = self.tokens[start..self.position].last().copied();
            let stopped =
                matches!(token.kind, Kind::End | Kind::OpenString) || stops(previous, token, !open.is_empty());
            if stopped || token.closes() {
                let Some(opener) = open.pop() else { break };
                let closer = match opener.text {
                    "(" => ")",
                    "[" => "]",
                    "{" => "}",
                    _ => ">>",
                };
                if token.text != closer {
                    return Err(self.expected(&format!("`{closer}`")).with_note(opener.span, "to close this"));
                }
            } else if token.opens() {
                open.push(token);
            }
            self.position += 1;
        }
        Ok((start < self.position).then(|| Expr::from_tokens(&self.tokens[start..self.position])))
    }
}
