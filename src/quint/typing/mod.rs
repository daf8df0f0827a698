//! Hindley-Milner inference, with rows for records, tuples and sums.

mod annotation;
mod print;
mod rules;

pub use print::text;

use super::tree::*;
use crate::source::{Diagnostic, Span};
use crate::tla::arguments;
use crate::types::{Head, Mismatch, Scheme, Term, Type, Unifier};
use hashbrown::HashMap;

pub struct Types {
    unifier: Unifier,
    entities: Vec<Option<Scheme>>,
    exprs: Vec<Option<Term>>,
}

impl Types {
    /// `constants` has the values that no instance gives.
    pub fn infer(
        tree: &Tree,
        order: &[EntityId],
        constants: &HashMap<EntityId, EntityId>,
        errors: &mut Vec<Diagnostic>,
    ) -> Types {
        let (entities, exprs) = (vec![None; tree.entities.len()], vec![None; tree.exprs.len()]);
        let types = Types { unifier: Unifier::default(), entities, exprs };
        let mut typer =
            Typer { tree, errors, types, aliases: HashMap::new(), variables: Vec::new(), annotation_parts: 0 };
        for &entity in order {
            typer.entity(entity);
            if typer.types.unifier.is_exhausted() {
                let Ident { text, span } = &tree[entity].name;
                typer.error(*span, format!("the types in `{text}` are too large to check"));
                return typer.types;
            }
        }
        let overrides = tree.imports.iter().flat_map(|import| &import.overrides);
        for (constant, value) in
            overrides.filter_map(|given| Some((given.constant.as_ref()?, &given.value))).chain(constants)
        {
            let Some(body) = tree[*value].body() else { continue };
            let (expected, found) = (typer.instance(*constant), typer.instance(*value));
            typer.equate(expected, found, tree[body].span);
        }
        typer.types
    }

    fn term(&self, entity: EntityId) -> Option<Term> {
        self.entities[entity.0].as_ref().map(|scheme| scheme.term)
    }

    fn resolve(&self, term: Option<Term>) -> Type {
        term.map_or(Type::Variable(0), |term| self.unifier.resolve(term))
    }

    pub fn of_entity(&self, entity: EntityId) -> Type {
        self.resolve(self.term(entity))
    }

    pub fn of_expr(&self, expr: ExprId) -> Type {
        self.resolve(self.exprs[expr.0])
    }

    /// Parameters, then the result; `None` for a value.
    fn signature(&self, term: Term) -> Option<&[Term]> {
        self.unifier.view(term).filter(|(head, _)| **head == Head::Operator).map(|(_, parts)| parts)
    }

    fn arity(&self, term: Option<Term>) -> usize {
        term.and_then(|term| self.signature(term)).map_or(0, |parts| parts.len() - 1)
    }

    pub fn arity_of_entity(&self, entity: EntityId) -> usize {
        self.arity(self.term(entity))
    }

    /// Of each parameter of an operator.
    pub fn inner_arities(&self, expr: ExprId) -> Vec<usize> {
        let parts = self.exprs[expr.0].and_then(|term| self.signature(term)).and_then(<[Term]>::split_last);
        parts.map_or(Vec::new(), |(_, params)| params.iter().map(|&param| self.arity(Some(param))).collect())
    }

    pub fn arity_of_expr(&self, expr: ExprId) -> usize {
        self.arity(self.exprs[expr.0])
    }
}

struct Typer<'a> {
    tree: &'a Tree,
    errors: &'a mut Vec<Diagnostic>,
    types: Types,
    /// The parameters of each defined type, and what it stands for.
    aliases: HashMap<EntityId, (Vec<Term>, Term)>,
    /// Those that the annotations of the enclosing definitions name.
    variables: Vec<(Text, Term)>,
    annotation_parts: usize,
}

impl Typer<'_> {
    fn fresh(&mut self) -> Term {
        self.types.unifier.fresh()
    }

    fn build<const N: usize>(&mut self, head: Head, parts: [Term; N]) -> Term {
        self.types.unifier.build(head, parts)
    }

    /// Gives a type that fits anywhere, so that one mistake is reported once.
    fn error(&mut self, span: Span, message: impl Into<String>) -> Term {
        self.errors.push(Diagnostic::error(span, message));
        self.fresh()
    }

    fn equate(&mut self, expected: Term, found: Term, span: Span) {
        let Err(mismatch) = self.types.unifier.unify(expected, found) else { return };
        let mut printer = print::Printer::default();
        let mut shown = |term| printer.text(&self.types.unifier.resolve(term));
        let mut error =
            Diagnostic::error(span, format!("expected `{}`, but this is `{}`", shown(expected), shown(found)));
        let is_whole = |part| self.types.unifier.find(part) == self.types.unifier.find(expected);
        let detail = match mismatch {
            Mismatch::Different(left, _) if is_whole(left) => None,
            Mismatch::Different(left, right) => Some(format!("`{}` is not `{}`", shown(left), shown(right))),
            Mismatch::Missing(label) if label.starts_with(|c: char| c.is_ascii_digit()) => {
                Some(format!("only one has an item {label}"))
            }
            Mismatch::Missing(label) => Some(format!("only one has `{label}`")),
            Mismatch::Infinite => Some("a type cannot contain itself".into()),
        };
        error.notes.extend(detail.map(|detail| (None, detail)));
        self.errors.push(error);
    }

    fn instance(&mut self, entity: EntityId) -> Term {
        match &self.types.entities[entity.0] {
            Some(scheme) => self.types.unifier.instantiate(scheme),
            None => self.fresh(),
        }
    }

    fn entity(&mut self, id: EntityId) {
        let outer = self.variables.len();
        self.types.entities[id.0] = match &self.tree[id].kind {
            EntityKind::Constant(annotation) | EntityKind::Variable(annotation) => {
                Some(self.annotated(*annotation).into())
            }
            &EntityKind::Definition { qualifier, annotation, body } => {
                self.types.unifier.enter();
                let term = self.definition(&self.tree[id].name, qualifier, annotation, body);
                self.types.unifier.leave();
                Some(self.types.unifier.generalise(term))
            }
            EntityKind::Type { params, body } => {
                self.alias(id, params, *body);
                None
            }
            EntityKind::Parameter => None,
        };
        self.variables.truncate(outer);
    }

    fn definition(
        &mut self,
        name: &Ident,
        qualifier: Qualifier,
        annotation: Option<TypeId>,
        body: Option<ExprId>,
    ) -> Term {
        let (outer, known_errors) = (self.variables.len(), self.errors.len());
        let declared = annotation.map(|annotation| self.annotated(annotation));
        let own = outer..self.variables.len();
        let found = match body {
            Some(body) => self.infer(body, declared),
            None => self.fresh(),
        };
        if let Some(declared) = declared {
            self.equate(declared, found, name.span);
        }
        if matches!(qualifier, Qualifier::Invariant | Qualifier::Observation | Qualifier::Assume | Qualifier::Formula) {
            let truth = self.build(Head::Bool, []);
            self.equate(truth, found, name.span);
        }
        let narrowed = self.variables[own].iter().find(|(_, term)| self.types.unifier.view(*term).is_some());
        if let (Some((variable, term)), Some(annotation), true) =
            (narrowed, annotation, self.errors.len() == known_errors)
        {
            let found = text(&self.types.unifier.resolve(*term));
            let message = format!(
                "the type of `{}` is too general: `{}` can only be `{found}`",
                name.text,
                variable.trim_start_matches('|')
            );
            self.error(self.tree[annotation].span, message);
        }
        declared.unwrap_or(found)
    }

    fn check(&mut self, id: ExprId, expected: Term) {
        let found = self.infer(id, Some(expected));
        self.equate(expected, found, self.tree[id].span);
    }

    /// The parameters of a lambda take their types from the `hint`, so that a mistake shows where they are misused.
    fn infer(&mut self, id: ExprId, hint: Option<Term>) -> Term {
        let term = match &self.tree[id].kind {
            ExprKind::Bool(_) => self.build(Head::Bool, []),
            ExprKind::Int(_) => self.build(Head::Int, []),
            ExprKind::Str(_) => self.build(Head::Str, []),
            ExprKind::Use(name, arguments) => self.application(id, name, arguments.as_deref()),
            ExprKind::Lambda(params, body) => {
                let hints =
                    hint.and_then(|hint| self.types.signature(hint)).filter(|parts| parts.len() == params.len() + 1);
                let terms = match hints {
                    Some(parts) => parts[..params.len()].to_vec(),
                    None => params.iter().map(|_| self.fresh()).collect(),
                };
                params.iter().zip(&terms).for_each(|(param, &term)| self.types.entities[param.0] = Some(term.into()));
                let mut result = self.infer(*body, None);
                if self.types.arity(Some(result)) > 0 {
                    result = self.error(self.tree[*body].span, "the result of an operator cannot be an operator");
                }
                self.types.unifier.operator(terms, result)
            }
            &ExprKind::Let(local, body) => {
                self.entity(local);
                if self.tree[local].qualifier() == Some(Qualifier::Nondet) {
                    let truth = self.build(Head::Bool, []);
                    self.check(body, truth);
                    truth
                } else {
                    self.infer(body, hint)
                }
            }
        };
        self.types.exprs[id.0] = Some(term);
        term
    }

    fn application(&mut self, id: ExprId, name: &Ident, given: Option<&[ExprId]>) -> Term {
        let Some(target) = &self.tree[id].target else { return self.fresh() };
        if let EntityKind::Definition { annotation: None, body: None, .. } = self.tree[target.entity].kind {
            return self.by_rule(name, given.unwrap_or_default());
        }
        let callee = self.instance(target.entity);
        let given = match given {
            Some(given) if !given.is_empty() || self.types.signature(callee).is_some() => given,
            _ => return callee,
        };
        if self.types.unifier.view(callee).is_none() {
            let (params, result): (Vec<_>, _) = (given.iter().map(|_| self.fresh()).collect(), self.fresh());
            let operator = self.types.unifier.operator(params, result);
            self.equate(operator, callee, name.span);
        }
        match self.types.signature(callee).map(<[Term]>::to_vec) {
            Some(parts) if parts.len() == given.len() + 1 => {
                given.iter().zip(&parts).for_each(|(&argument, &param)| self.check(argument, param));
                parts[given.len()]
            }
            _ => {
                let wanted = arguments(self.types.arity(Some(callee)));
                self.error(name.span, format!("`{}` takes {wanted}, but is given {}", name.text, given.len()))
            }
        }
    }
}
