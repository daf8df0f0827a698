//! Proofs. Their names and levels are checked; their reasoning is not.

use super::select::Wanted;
use super::{Resolver, placeholder};
use crate::ir::{Binder, Op};
use crate::tla::syntax::ast::{self, Proof, StepKind};
use crate::tla::tree::*;
use std::mem::replace;

impl Resolver<'_> {
    pub(super) fn theorem(&mut self, name: Option<Ident>, body: &ast::Expr, proof: Option<&Proof>) {
        self.fact(name, body, |this, goal| {
            this.items.extend(name.is_none().then(|| Item::Formula(goal.clone())));
            let outer = (replace(&mut this.nested, true), replace(&mut this.in_proof, true));
            // In a step, `@` is the right side of the step before.
            this.with_old(body.span, |this, _| this.proof(proof, &goal));
            (this.nested, this.in_proof) = outer;
        });
    }

    fn proof(&mut self, proof: Option<&Proof>, goal: &Expr) {
        match proof {
            None | Some(Proof::Bare) => {}
            Some(Proof::By(citation)) => self.citation(citation),
            Some(Proof::Steps(steps)) => self.scoped(|this| steps.iter().for_each(|step| this.step(step, goal))),
        }
    }

    pub(super) fn citation(&mut self, citation: &ast::Citation) {
        for fact in &citation.facts {
            let resolved = match &fact.kind {
                ast::Kind::Path(path) => self.path(path, fact.span, Wanted::Fact),
                _ => self.expr(fact),
            };
            let is_named = match resolved.kind {
                Kind::Apply(Ref::Def(_, def), _) => matches!(self.tree[def].role, Role::Fact | Role::Directive),
                Kind::Literal(_) | Kind::Unstated => matches!(fact.kind, ast::Kind::Path(_)),
                _ => false,
            };
            if citation.hide && !is_named {
                self.error(
                    fact.span,
                    "only a theorem, an assumption or a step can be hidden; for a definition, use HIDE DEF",
                );
            }
            self.items.push(Item::Formula(resolved));
        }
        for definition in &citation.definitions {
            match &definition.kind {
                ast::Kind::Path(path) => self.path(path, definition.span, Wanted::Definition),
                _ => self.error(definition.span, "expected the name of a definition"),
            };
        }
    }

    fn step(&mut self, step: &ast::Step, goal: &Expr) {
        if step.implicit && step.name.is_some() {
            self.error(step.span, "a step with a name needs an explicit level");
        }
        let before = self.trail.len();
        let body = self.step_body(step, goal);
        let declared: Vec<_> =
            self.trail[before..].iter().map(|&(name, _)| (name, self.scope[&name].clone())).collect();
        // The NEW names of an assertion are for its own proof. All other names are for the steps that follow.
        let asserts = matches!(step.kind, StepKind::Assert(_));
        if !asserts {
            self.unbind_to(before);
        }
        let named = step.name.map(|name| {
            let def =
                self.open_def(Ident { name, span: step.span }, if asserts { Role::Fact } else { Role::Directive });
            self.tree[def].body = Some(body.clone());
            self.bind(name, Symbol::Operator(def.into()));
            (name, def)
        });
        self.items.push(named.map_or_else(|| Item::Formula(body.clone()), |(_, def)| Item::Def(def)));
        self.proof(
            step.proof.as_ref(),
            if matches!(step.kind, StepKind::Case(_) | StepKind::Qed) { goal } else { &body },
        );
        self.unbind_to(before);
        let named = named.map(|(name, def)| (name, Symbol::Operator(def.into())));
        for (name, symbol) in declared.into_iter().filter(|_| !asserts).chain(named) {
            self.bind(name, symbol);
        }
    }

    /// What selectors on the step's name select from.
    fn step_body(&mut self, step: &ast::Step, goal: &Expr) -> Expr {
        let listing = |operands| Kind::Apply(Op::And.into(), operands).at(step.span);
        let binding = |bounds, body| Kind::Bind(Binder::Exists, bounds, body).at(step.span);
        let domains = |bounds: &[Bound]| bounds.iter().filter_map(|bound| bound.domain.clone()).collect();
        let (body, goal, premises): (_, _, Vec<_>) = match &step.kind {
            StepKind::Qed => return placeholder(step.span),
            StepKind::Units(units) => {
                self.units(units);
                return placeholder(step.span);
            }
            StepKind::Assert(statement) => return self.statement(statement),
            StepKind::Suffices(statement) => return listing(vec![self.statement(statement)]),
            StepKind::Case(condition) => {
                let condition = self.expr(condition);
                (listing(vec![condition.clone()]), goal.clone(), vec![condition])
            }
            StepKind::Supply(exprs) => {
                let exprs = self.exprs(exprs);
                (listing(exprs.clone()), goal.clone(), exprs)
            }
            StepKind::Take(bounds) => {
                let bounds = self.bounds(bounds);
                let premises = domains(&bounds);
                (binding(bounds, placeholder(step.span)), goal.clone(), premises)
            }
            StepKind::Pick(bounds, condition) => {
                let (bounds, condition) = (self.bounds(bounds), self.expr(condition));
                let premises = domains(&bounds);
                (binding(bounds, condition.clone()), condition, premises)
            }
        };
        self.items.extend(premises.into_iter().map(|part| Item::Premise { goal: goal.clone(), part }));
        body
    }
}
