//! The grammar of theorems' statements and proofs.

use super::ast::*;
use super::lexer::Tok;
use super::parser::{Parser, Parsing, fail};
use crate::tla::names::Name;

/// The level and label of `<level>label.`
fn split_step(spelling: &str) -> (&str, &str) {
    let (level, label) = spelling[1..].split_once('>').unwrap_or_default();
    (level, label.trim_end_matches(['.', '*', '-']))
}

impl Parser<'_> {
    /// An expression or an `ASSUME … PROVE …`.
    pub(super) fn statement(&mut self) -> Parsing<Expr> {
        let start = self.token().span;
        let kind = if self.sees(1, "::") && self.sees(2, "ASSUME") {
            let label = self.ident()?;
            self.bump();
            Kind::Label(label, Vec::new(), Box::new(self.nested(Self::statement)?))
        } else if self.eat("ASSUME") {
            let mut parts = self.commas(|p| p.nested(Self::hypothesis))?;
            self.close("PROVE", start)?;
            parts.push(self.expr()?);
            Kind::Sequent(parts)
        } else {
            return self.expr();
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn hypothesis(&mut self) -> Parsing<Expr> {
        let (start, new) = (self.token().span, self.eat("NEW"));
        let level = match self.peek() {
            Tok::Mark("CONSTANT") => Some(Level::Constant),
            Tok::Mark("VARIABLE" | "STATE") => Some(Level::State),
            Tok::Mark("ACTION") => Some(Level::Action),
            Tok::Mark("TEMPORAL") => Some(Level::Temporal),
            _ if new => None,
            _ => return self.statement(),
        };
        self.at += usize::from(level.is_some());
        let declaration = self.declaration()?;
        let domain = (declaration.arity == 0 && self.eat(r"\in")).then(|| self.expr()).transpose()?;
        Ok(Expr {
            kind: Kind::New(level.unwrap_or_default(), declaration, domain.map(Box::new)),
            span: self.since(start),
        })
    }

    pub(super) fn citation(&mut self) -> Parsing<Citation> {
        let (hide, span) = (self.sees(0, "HIDE"), self.bump().span);
        self.eat("ONLY");
        let names_step = self.peek() == Tok::Step && {
            let spelling = self.spelling(self.token().span);
            !split_step(spelling).1.is_empty() && !spelling.ends_with('.')
        };
        let has_facts = match self.peek() {
            Tok::Step => names_step,
            _ => self.sees(0, "MODULE") || self.sees_expr(0) && !self.sees_definition(0),
        };
        let facts = if has_facts { self.cited()? } else { Vec::new() };
        let definitions = if self.eat("DEF") { self.cited()? } else { Vec::new() };
        Ok(Citation { span, hide, facts, definitions })
    }

    fn cited(&mut self) -> Parsing<Vec<Expr>> {
        let items = self.commas(|p| if p.eat("MODULE") { p.word().map(|_| None) } else { p.argument().map(Some) })?;
        Ok(items.into_iter().flatten().collect())
    }

    /// The proof of the statement just read, if it has one.
    pub(super) fn proof(&mut self) -> Parsing<Option<Proof>> {
        let announced = self.eat("PROOF");
        if self.eat("OBVIOUS") || self.eat("OMITTED") {
            return Ok(Some(Proof::Bare));
        }
        if self.sees(0, "BY") {
            return Ok(Some(Proof::By(self.citation()?)));
        }
        let outer = self.proof_levels.last().copied();
        let level = (self.peek() == Tok::Step).then(|| match split_step(self.spelling(self.token().span)).0 {
            "*" if !announced && outer.is_some() => None,
            "*" | "+" => Some(outer.map_or(0, |outer| outer.saturating_add(1))),
            digits => digits.parse().ok().filter(|&level| Some(level) > outer),
        });
        let Some(level) = level.flatten() else { return if announced { self.expected("a proof") } else { Ok(None) } };
        self.proof_levels.push(level);
        let mut steps: Vec<Step> = Vec::new();
        while !steps.last().is_some_and(|step| matches!(step.kind, StepKind::Qed)) {
            steps.push(self.nested(|p| p.step(level, steps.is_empty()))?);
        }
        self.proof_levels.pop();
        Ok(Some(Proof::Steps(steps)))
    }

    /// The name of the step whose number is the next token, or that it refers to.
    pub(super) fn step_name(&mut self) -> Option<Name> {
        let (level, label) = split_step(self.spelling(self.token().span));
        let level = level.parse().ok().or(self.proof_levels.last().copied()).unwrap_or(0);
        (!label.is_empty()).then(|| self.names.intern(&format!("<{level}>{label}")))
    }

    fn step(&mut self, level: u32, first: bool) -> Parsing<Step> {
        let span = self.token().span;
        let written = (self.peek() == Tok::Step).then(|| split_step(self.spelling(span)).0);
        if !written.is_some_and(|written| first || written == "*" || written.parse() == Ok(level)) {
            return self.expected(&format!("a step of level {level}, as this proof has no QED yet"));
        }
        let name = self.step_name();
        let implicit = matches!(written, Some("*" | "+"));
        self.bump();
        let kind = if self.sees(0, "USE") || self.sees(0, "HIDE") {
            StepKind::Units(vec![Unit::Use(self.citation()?)])
        } else if self.eat("DEFINE") || self.sees(0, "INSTANCE") || self.sees_definition(0) {
            let mut units = vec![self.defining_unit()?];
            while self.sees_definition(0) {
                units.push(self.defining_unit()?);
            }
            StepKind::Units(units)
        } else if self.eat("HAVE") || self.eat("WITNESS") {
            StepKind::Supply(self.commas(Self::expr)?)
        } else if self.eat("TAKE") {
            StepKind::Take(self.bounds()?)
        } else if self.eat("PICK") {
            let bounds = self.bounds()?;
            self.expect(":")?;
            StepKind::Pick(bounds, self.expr()?)
        } else if self.eat("CASE") {
            StepKind::Case(self.expr()?)
        } else if self.eat("SUFFICES") {
            StepKind::Suffices(self.statement()?)
        } else if self.eat("QED") {
            StepKind::Qed
        } else {
            StepKind::Assert(self.statement()?)
        };
        let proof = self.proof()?;
        if proof.is_some() && matches!(kind, StepKind::Units(_) | StepKind::Supply(_) | StepKind::Take(_)) {
            return fail(span, "this kind of step takes no proof");
        }
        Ok(Step { span, name, implicit, kind, proof })
    }
}
