//! The grammar of modules and their units.

use super::ast::*;
use super::lexer::{MODULE_END, MODULE_START, Tok};
use super::operators::Fixity;
use super::parser::{Parser, Parsing, fail};

const MAX_ERRORS: usize = 10;
const MAX_SUBMODULES: usize = 1000;

/// A module of another file, named by EXTENDS or INSTANCE.
#[derive(Clone, Copy, Debug)]
pub struct Dependency {
    pub module: Ident,
    pub extended: bool,
}

impl Parser<'_> {
    pub fn module(&mut self) -> Parsing<Module> {
        self.expect(MODULE_START)?;
        let name = self.word()?;
        self.expect("----")?;
        let visible = self.submodules.len();
        if visible >= MAX_SUBMODULES {
            return fail(name.span, format!("more than {MAX_SUBMODULES} inner modules would be in scope"));
        }
        let extends = if self.eat("EXTENDS") { self.commas(|p| p.module_name(true))? } else { Vec::new() };
        let mut units = Vec::new();
        while !self.eat(MODULE_END) {
            if self.eat("----") {
                continue;
            }
            let (start, column) = (self.at, self.token().column);
            match self.nested(Self::unit) {
                Ok(unit) => units.push(unit),
                Err(error) if self.errors.len() < MAX_ERRORS && self.skip_unit(start, column) => {
                    self.errors.push(*error)
                }
                Err(error) => return Err(error),
            }
        }
        self.submodules.truncate(visible);
        self.submodules.push(name.name);
        Ok(Module { name, extends, units })
    }

    /// After an error, moves on to the next definition that is indented no further than the faulty unit.
    fn skip_unit(&mut self, start: usize, column: u32) -> bool {
        self.fence = 0;
        self.proof_levels.clear();
        self.at = self.at.max(start + 1);
        while !matches!(self.peek(), Tok::End | Tok::Mark(MODULE_START | MODULE_END)) {
            if self.token().column <= column && matches!(self.peek(), Tok::Word(_)) && self.sees(1, "==") {
                return true;
            }
            self.bump();
        }
        false
    }

    fn module_name(&mut self, extended: bool) -> Parsing<Ident> {
        let module = self.word()?;
        if !self.submodules.contains(&module.name) {
            self.dependencies.push(Dependency { module, extended });
        }
        Ok(module)
    }

    fn unit(&mut self) -> Parsing<Unit> {
        Ok(match self.peek() {
            Tok::Mark("VARIABLE") => {
                self.bump();
                Unit::Declare(Level::State, self.commas(|p| Ok(Declaration { ident: p.ident()?, arity: 0 }))?)
            }
            Tok::Mark("CONSTANT") => {
                self.bump();
                Unit::Declare(Level::Constant, self.commas(Self::declaration)?)
            }
            Tok::Mark(keyword @ ("ASSUME" | "ASSUMPTION" | "AXIOM")) => {
                self.bump();
                Unit::Assume { name: self.statement_name()?, body: self.expr()?, axiom: keyword == "AXIOM" }
            }
            Tok::Mark("THEOREM") => {
                self.bump();
                Unit::Theorem { name: self.statement_name()?, body: self.statement()?, proof: self.proof()? }
            }
            Tok::Mark("USE" | "HIDE") => Unit::Use(self.citation()?),
            Tok::Mark(MODULE_START) => Unit::Module(self.module()?),
            Tok::Mark("LOCAL" | "INSTANCE" | "RECURSIVE") | Tok::Word(_) => self.defining_unit()?,
            Tok::Symbol(operator) if operator.fixity == Fixity::Prefix => self.defining_unit()?,
            Tok::Mark("EXTENDS") => return self.expected("a definition (EXTENDS must come first in a module)"),
            _ => return self.expected("a definition, a declaration, or the `====` that ends the module"),
        })
    }

    fn statement_name(&mut self) -> Parsing<Option<Ident>> {
        let name = self.sees(1, "==").then(|| self.ident()).transpose()?;
        self.at += usize::from(name.is_some());
        Ok(name)
    }

    /// A unit that may also stand in a LET or a proof.
    pub(super) fn defining_unit(&mut self) -> Parsing<Unit> {
        if self.eat("RECURSIVE") {
            return Ok(Unit::Recursive(self.commas(Self::declaration)?));
        }
        let local = self.eat("LOCAL");
        if self.sees(0, "INSTANCE") {
            return self.instance(local, None, Vec::new());
        }
        let operand = |p: &mut Self| Ok::<_, Box<_>>(Declaration { ident: p.ident()?, arity: 0 });
        let (mut params, mut bounds) = (Vec::new(), Vec::new());
        let ident = match (self.peek(), self.ahead(1).kind) {
            (Tok::Symbol(operator), _) if operator.fixity == Fixity::Prefix => {
                let ident = self.operator_name()?;
                params.push(operand(self)?);
                ident
            }
            (_, Tok::Symbol(operator)) if operator.name != "=" || self.sees(3, "==") => {
                params.push(operand(self)?);
                let ident = self.operator_name()?;
                params.extend(operator.is_infix().then(|| operand(self)).transpose()?);
                ident
            }
            _ => {
                let (ident, opener) = (self.ident()?, self.token().span);
                if self.eat("(") {
                    params = self.commas(Self::declaration)?;
                    self.close(")", opener)?;
                } else if self.eat("[") {
                    bounds = self.commas(Self::bounds_with_domain)?;
                    self.close("]", opener)?;
                }
                ident
            }
        };
        self.expect("==")?;
        if self.sees(0, "INSTANCE") && bounds.is_empty() {
            return self.instance(local, Some(ident), params);
        }
        Ok(Unit::Define(Definition { local, ident, params, bounds, body: self.expr()? }))
    }

    fn instance(&mut self, local: bool, name: Option<Ident>, params: Vec<Declaration>) -> Parsing<Unit> {
        self.bump();
        let module = self.module_name(false)?;
        let mut with = Vec::new();
        let mut more = self.eat("WITH");
        while more {
            let target = self.operator_name()?;
            self.expect("<-")?;
            with.push((target, self.argument()?));
            more = self.eat(",");
        }
        Ok(Unit::Instance(Instance { local, name, params, module, with }))
    }

    pub(super) fn declaration(&mut self) -> Parsing<Declaration> {
        let operand_before = self.eat("_");
        match self.peek() {
            Tok::Symbol(operator) if operand_before != (operator.fixity == Fixity::Prefix) => {
                let ident = self.operator_name()?;
                if operator.fixity != Fixity::Postfix {
                    self.expect("_")?;
                }
                Ok(Declaration { ident, arity: 1 + usize::from(operator.is_infix()) })
            }
            _ if operand_before => self.expected("an infix or postfix operator"),
            _ => {
                let (ident, opener, mut arity) = (self.ident()?, self.token().span, 0);
                if self.eat("(") {
                    arity = self.commas(|p| p.expect("_"))?.len();
                    self.close(")", opener)?;
                }
                Ok(Declaration { ident, arity })
            }
        }
    }

    /// Whether the left side of a definition starts that far ahead.
    pub(super) fn sees_definition(&self, distance: usize) -> bool {
        let left_side = match [0, 1].map(|more| self.ahead(distance + more).kind) {
            [Tok::Word(_), Tok::Mark("(" | "[")] => {
                let (mut length, mut open) = (2, 1);
                while open > 0 {
                    match self.ahead(distance + length).kind {
                        Tok::Mark("(" | "[") => open += 1,
                        Tok::Mark(")" | "]" | "]_") => open -= 1,
                        Tok::End => return false,
                        _ => {}
                    }
                    length += 1;
                }
                length
            }
            [Tok::Word(_), Tok::Symbol(operator)] => 2 + usize::from(operator.is_infix()),
            [Tok::Word(_), _] => 1,
            [Tok::Symbol(operator), Tok::Word(_)] if operator.fixity == Fixity::Prefix => 2,
            _ => return false,
        };
        self.sees(distance + left_side, "==")
    }
}
