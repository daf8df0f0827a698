//! Texts that are no whole file.

use super::lexer::Class;
use super::{Parser, Parsing};
use crate::quint::entry::Form;
use crate::quint::tree::{EntityId, ExprId, Ident, Module, ModuleId, Qualifier};

impl Parser<'_> {
    fn whole<T>(&mut self, grammar: impl FnOnce(&mut Self) -> Parsing<T>) -> Parsing<T> {
        let parsed = grammar(self)?;
        if self.peek().class == Class::End { Ok(parsed) } else { self.expected("the end of the text") }
    }

    /// Reads a comma-separated list of expressions, each the body of a definition that is named by its text.
    pub fn formulas(&mut self, qualifier: Qualifier) -> Vec<EntityId> {
        let bodies = self.whole(|parser| parser.separated(",", Self::expr)).map_err(|error| self.errors.push(*error));
        let define = |body: ExprId| {
            let span = self.tree[body].span;
            self.define(Ident { text: self.source(span).into(), span }, qualifier, body, false)
        };
        bodies.into_iter().flatten().map(define).collect()
    }

    /// Reads one declaration into the module.
    pub fn further_declaration(&mut self) {
        if let Err(error) = self.whole(Self::declaration) {
            self.errors.push(*error);
        }
    }

    /// It needs a tree of its own.
    pub fn form(&mut self) -> Form {
        if self.peek().class == Class::End {
            return Form::Blank;
        }
        let name = Ident { text: "".into(), span: self.peek().span };
        self.tree.modules.extend([(); 2].map(|()| Module {
            name: name.clone(),
            entities: Vec::new(),
            imports: Vec::new(),
            rank: 0,
        }));
        self.module = ModuleId(1);
        let (is_declaration, is_definition) = (self.starts_declaration(), self.starts_definition());
        let is_unfinished = |parser: &Self| matches!(parser.peek().class, Class::End);
        if is_declaration {
            let parsed = self.whole(Self::declaration);
            let name = self.tree[self.module]
                .entities
                .first()
                .map(|&entity| &*self.tree[entity].name.text)
                .filter(|name| !name.contains('#'));
            match parsed {
                Err(_) if is_unfinished(self) => return Form::Unfinished,
                // It may be a local definition, with a body.
                Err(_) if is_definition => self.at = 0,
                _ => return Form::Declaration(name.unwrap_or(self.text.trim()).into()),
            }
        }
        if self.whole(Self::expr).is_err() && is_unfinished(self) { Form::Unfinished } else { Form::Expression }
    }
}
