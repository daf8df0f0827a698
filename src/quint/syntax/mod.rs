//! Quint's grammar. Parsing goes on after an error, with the next declaration.

mod declaration;
mod entry;
mod expr;
mod lexer;
mod types;

use super::tree::{Entity, EntityId, EntityKind, ExprId, ExprKind, Ident, ModuleId, Qualifier, Tree};
use crate::source::{Diagnostic, FileId, Span};
use crate::tla::MAX_DEPTH;
use lexer::{Class, Token};

type Parsing<T> = Result<T, Box<Diagnostic>>;

const KEYWORDS: [&str; 28] = [
    "module", "const", "var", "assume", "val", "pure", "type", "def", "action", "run", "temporal", "nondet", "int",
    "str", "bool", "all", "any", "if", "else", "_", "true", "false", "and", "or", "iff", "implies", "leadsTo", "match",
];

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    tree: &'a mut Tree,
    errors: &'a mut Vec<Diagnostic>,
    module: ModuleId,
    nesting: u32,
    /// The local definition whose value is being read, unless a bracket has opened since.
    binding: Option<expr::Binding>,
    /// How many more tokens may be read a second time.
    patience: usize,
}

fn error<T>(span: Span, message: impl Into<String>) -> Parsing<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

impl<'a> Parser<'a> {
    /// What it reads belongs to `module`, until it meets the header of another.
    pub fn new(
        file: FileId,
        text: &'a str,
        module: ModuleId,
        tree: &'a mut Tree,
        errors: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let tokens = lexer::tokenize(file, text);
        Parser { text, patience: 16 * tokens.len(), tokens, at: 0, tree, errors, module, nesting: 0, binding: None }
    }

    fn source(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn is(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.class != Class::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsing<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, wanted: &str) -> Parsing<T> {
        let Token { class, text, span, .. } = self.peek();
        match class {
            Class::Invalid(problem) => {
                error(Span { end: span.start + text.ceil_char_boundary(1) as u32, ..span }, problem)
            }
            Class::End => error(span, format!("expected {wanted}, but the text ends")),
            Class::String => error(span, format!("expected {wanted}, but found a string")),
            _ if is_keyword(text) => error(span, format!("expected {wanted}, but found the keyword `{text}`")),
            _ => error(span, format!("expected {wanted}, but found `{text:.40}`")),
        }
    }

    /// From `start` to the end of the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn deeper<T>(&mut self, grammar: impl FnOnce(&mut Self) -> Parsing<T>) -> Parsing<T> {
        self.within_depth(self.nesting, self.peek().span)?;
        self.nesting += 1;
        let parsed = grammar(self);
        self.nesting -= 1;
        parsed
    }

    fn within_depth(&self, depth: u32, span: Span) -> Parsing<()> {
        if depth < MAX_DEPTH { Ok(()) } else { error(span, format!("this is nested more than {MAX_DEPTH} deep")) }
    }

    fn separated<T>(&mut self, separator: &str, mut item: impl FnMut(&mut Self) -> Parsing<T>) -> Parsing<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items between brackets, with an optional last comma.
    fn list<T>(&mut self, [open, close]: [&str; 2], mut item: impl FnMut(&mut Self) -> Parsing<T>) -> Parsing<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.enclosed(&mut item)?);
            if !self.eat(",") && !self.is(close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    fn simple_name(&mut self) -> Parsing<Ident> {
        let name = self.name()?;
        match name.text.contains("::") {
            true => error(name.span, format!("`{}` cannot be qualified with `::` here", name.text)),
            false => Ok(name),
        }
    }

    fn name(&mut self) -> Parsing<Ident> {
        let start = self.peek().span;
        let word = |parser: &mut Self| {
            if is_name(parser.peek()) { Ok(parser.advance().text) } else { parser.expected("a name") }
        };
        Ok(Ident { text: self.separated("::", word)?.join("::").into(), span: self.since(start) })
    }

    /// The next token as a name, whatever it is.
    fn word(&mut self) -> Ident {
        let Token { text, span, .. } = self.advance();
        Ident { text: text.into(), span }
    }

    fn name_or_hole(&mut self) -> Parsing<Ident> {
        if self.is("_") { Ok(self.word()) } else { self.name() }
    }

    fn declare(&mut self, name: Ident, kind: EntityKind, is_nested: bool) -> EntityId {
        self.tree.declare(Entity { name, module: self.module, is_nested, kind })
    }

    fn define(&mut self, name: Ident, qualifier: Qualifier, body: ExprId, is_nested: bool) -> EntityId {
        self.declare(name, EntityKind::Definition { qualifier, annotation: None, body: Some(body) }, is_nested)
    }

    fn node(&mut self, kind: ExprKind, span: Span) -> Parsing<ExprId> {
        let id = self.tree.add(kind, span);
        self.within_depth(self.tree[id].depth, span).map(|()| id)
    }

    /// A call of a built-in operator, which began at `start` and has just ended.
    fn call(&mut self, operator: &str, arguments: Vec<ExprId>, start: Span) -> Parsing<ExprId> {
        let span = self.since(start);
        self.node(ExprKind::Use(Ident { text: operator.into(), span }, Some(arguments.into())), span)
    }

    fn mention(&mut self, name: &Ident) -> ExprId {
        self.tree.add(ExprKind::Use(name.clone(), None), name.span)
    }

    fn label(&mut self, name: &Ident) -> ExprId {
        self.tree.add(ExprKind::Str(name.text.clone()), name.span)
    }

    fn lambda(&mut self, names: Vec<Ident>, body: ExprId, start: Span) -> Parsing<ExprId> {
        let params = names.into_iter().map(|name| self.declare(name, EntityKind::Parameter, true)).collect();
        self.node(ExprKind::Lambda(params, body), self.since(start))
    }
}

fn is_keyword(text: &str) -> bool {
    KEYWORDS.contains(&text) || matches!(text, "import" | "export")
}

fn is_name(token: Token) -> bool {
    token.class == Class::Word && !is_keyword(token.text)
}

/// Fails at the second of two equal names.
fn all_distinct<'i>(names: impl IntoIterator<Item = &'i Ident>, what: &str) -> Parsing<()> {
    let mut seen = hashbrown::HashSet::new();
    match names.into_iter().find(|name| &*name.text != "_" && !seen.insert(&name.text)) {
        Some(name) => error(name.span, format!("the {what} `{}` is given twice", name.text)),
        None => Ok(()),
    }
}
