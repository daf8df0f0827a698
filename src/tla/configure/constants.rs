//! Values for constants, and replacements for definitions.

use super::Configurer;
use crate::ir::Op;
use crate::source::{Diagnostic, Span};
use crate::tla::config::{self, Assignment, Source};
use crate::tla::names::arguments;
use crate::tla::overrides::missing_value;
use crate::tla::syntax::lexer::Tok;
use crate::tla::tree::*;
use crate::value::Datum;
use hashbrown::HashMap;
use std::sync::Arc;

/// PlusCal's value for a variable declared without one.
const UNINITIALISED: &str = "defaultInitValue";

/// Arguments, and the value for them.
type Row = (Vec<Expr>, Expr);

impl Configurer<'_, '_> {
    pub(super) fn assign_all(&mut self, assignments: Vec<Assignment>) {
        // The lines `F(a) = b` for one operator make one table.
        let mut tables: Vec<(Assignment, Vec<Row>)> = Vec::new();
        let (mut index, mut replacements) = (HashMap::new(), Vec::new());
        for assignment in assignments {
            let Source::Value { args, value } = &assignment.source else {
                replacements.push(assignment);
                continue;
            };
            let (row, key) = (
                (args.clone(), value.clone()),
                (self.spelling(&assignment.target).0, assignment.module.map(|it| it.name)),
            );
            let at = *index.entry(key).or_insert_with(|| {
                tables.push((assignment, Vec::new()));
                tables.len() - 1
            });
            tables[at].1.push(row);
        }
        for (assignment, rows) in tables.into_iter().chain(replacements.into_iter().map(|it| (it, Vec::new()))) {
            self.assign(&assignment, rows);
        }
    }

    fn assign(&mut self, assignment: &Assignment, rows: Vec<Row>) -> Option<()> {
        let Assignment { target: path, module, source } = assignment;
        let (name, span) = self.spelling(path);
        let found = match module.map(|module| (module, self.loader.modules.get(&module.name))) {
            None => self.lookup(self.root, path),
            Some((_, Some(&module))) => self.lookup(module, path),
            Some((module, None)) => Err(Box::new(Diagnostic::error(
                module.span,
                format!("the spec uses no module `{}`", self.tree().text(module.name)),
            ))),
        };
        let target = match (found, source) {
            (Ok(target), _) => target,
            // `a = a` is how TLC's users declare a model value.
            (Err(_), Source::Value { value, .. }) if matches!(&value.kind, Kind::Literal(Datum::ModelValue(it)) if *it == name) =>
            {
                return None;
            }
            (Err(error), Source::Value { .. }) => {
                let warning = Diagnostic::warning(error.span, format!("{}, so this value is not used", error.message));
                self.loader.diagnostics.push(Diagnostic { notes: error.notes, ..warning });
                return None;
            }
            (Err(error), Source::Definition(_)) => {
                self.loader.diagnostics.push(*error);
                return None;
            }
        };
        let replacement = match source {
            Source::Definition(path) => self.require(self.root, path)?,
            Source::Value { .. } => self.table(Ident { name: path[path.len() - 1].name, span }, rows)?,
        };
        self.replace(target, replacement, module.is_some(), span)
    }

    /// A definition that gives these values for these arguments.
    fn table(&mut self, ident: Ident, mut rows: Vec<Row>) -> Option<Ref> {
        let (span, arity) = (ident.span, rows[0].0.len());
        let name = self.tree().names[ident.name].clone();
        if let Some((_, value)) = rows.iter().find(|(args, _)| args.len() != arity) {
            return self.loader.error(value.span, format!("`{name}` was given {} before", arguments(arity)));
        }
        let (params, given) = self.loader.tree.fresh_params(&vec![0; arity], span);
        let body = if arity == 0 {
            let (_, last) = rows.pop()?;
            let overruled = rows.iter().map(|(_, value)| {
                Diagnostic::warning(value.span, format!("a later value for `{name}` replaces this one"))
            });
            self.loader.diagnostics.extend(overruled);
            last
        } else {
            let op = |op: Op, operands| Kind::Apply(op.into(), operands).at(span);
            let guard = |args: Vec<Expr>| {
                op(Op::And, given.iter().zip(args).map(|(it, arg)| op(Op::Equal, vec![it.clone(), arg])).collect())
            };
            Kind::Case(rows.into_iter().map(|(args, value)| (guard(args), value)).collect(), None).at(span)
        };
        Some(self.define(ident, params, body))
    }

    fn define(&mut self, ident: Ident, params: Vec<LocalId>, body: Expr) -> Ref {
        let def = self.loader.tree.define(ident, self.root, params, body, false);
        self.loader.check_levels(&[Item::Def(def)]);
        def.into()
    }

    fn replace(&mut self, target: Ref, replacement: Ref, everywhere: bool, span: Span) -> Option<()> {
        let name = self.loader.sources.text(span).to_owned();
        let (wanted, given) = (self.tree().signature(&target), self.tree().signature(&replacement));
        // A plain value stands for an operator whatever its arguments.
        let is_value =
            matches!(replacement, Ref::Def(_, def) if self.tree()[def].ident.span == span) && given.is_empty();
        match target {
            Ref::Primitive(_) => self.loader.error(span, format!("`{name}` is part of TLA+, and cannot be replaced")),
            Ref::Parameter(parameter) if self.tree()[parameter].level == Level::State => {
                self.loader.error(span, format!("`{name}` is a variable, and cannot be replaced"))
            }
            Ref::Parameter(parameter) if !self.tree()[self.root].parameters.contains(&parameter) => {
                self.loader.error(span, format!("`{name}` gets its value from an INSTANCE, and cannot be replaced"))
            }
            _ if wanted.len() != given.len() && !is_value => self.loader.error(
                span,
                format!("`{name}` takes {}, but its replacement takes {}", arguments(wanted.len()), given.len()),
            ),
            _ if wanted != given && !is_value => {
                self.loader.error(span, format!("`{name}` and its replacement differ in which arguments are operators"))
            }
            Ref::Def(via, def) if everywhere => {
                let substituting = via.iter().position(|&instance| !self.tree()[instance].with.is_empty());
                let via = via[substituting.unwrap_or(via.len())..].into();
                self.overrides.everywhere.insert(Ref::Def(via, def), replacement).and(Some(()))
            }
            _ => self.overrides.exact.insert(target, replacement).and(Some(())),
        }
    }

    pub(super) fn constant_option(&mut self, name: &str, text: &str) -> Option<()> {
        let line = format!("{name} = {text}");
        let length = line.len();
        let file = self.loader.sources.add("--const".into(), line, false);
        let ((path, value), _) = self.loader.parse(file, 0..length, |parser| {
            let parsed = (config::path(parser)?, parser.expect("=").and_then(|()| parser.expr())?);
            if parser.peek() == Tok::End { Ok(parsed) } else { parser.expected("the end of the value") }
        })?;
        let target = self.require(self.root, &path)?;
        let span = self.spelling(&path).1;
        let replacement = match value.as_ident() {
            Some(ident) if !self.tree().signature(&target).is_empty() => self.require(self.root, &[ident])?,
            _ => {
                let body = self.resolve(&value, Some(path[0].name));
                self.define(Ident { name: path[path.len() - 1].name, span }, Vec::new(), body)
            }
        };
        self.replace(target, replacement, false, span)
    }

    /// Follows each replacement that is itself replaced to its end.
    pub(super) fn settle_overrides(&mut self) {
        let uninitialised = self.tree().names.find(UNINITIALISED).and_then(|name| self.tree()[self.root].entry(name));
        if let Some(&Entry { name, symbol: Symbol::Operator(Ref::Parameter(constant)), .. }) = uninitialised
            && !self.overrides.exact.contains_key(&Ref::Parameter(constant))
        {
            let ident = self.tree()[constant].ident;
            let value =
                self.define(ident, Vec::new(), Kind::Literal(Datum::ModelValue(UNINITIALISED.into())).at(ident.span));
            self.overrides.exact.insert(Ref::Parameter(constant), value);
            self.config.symbols.push(name);
            self.config.model_values.push(name);
        }
        if let Err(looping) = self.overrides.shorten() {
            let span = self.tree().origin(&Symbol::Operator(looping));
            self.loader.error::<()>(span, "the configuration replaces this by itself, directly or in several steps");
        }
    }

    pub(super) fn constant_predicate(&mut self) -> Option<(Arc<str>, Expr)> {
        let mut formulas = self.option("--cinit", self.loader.request.constant_predicate.as_ref()?)?;
        let (name, expr) = formulas.pop()?;
        match (formulas.is_empty(), self.level(&expr)) {
            // Older specifications write `N' = 3`.
            (true, Level::Constant | Level::Action) => Some((name, expr)),
            (false, _) => self.loader.error(expr.span, "--cinit takes one formula"),
            _ => self.loader.error(expr.span, format!("`{name}` depends on variables, which --cinit cannot take")),
        }
    }

    pub(super) fn check_constants(&mut self) {
        for constant in self.tree()[self.root].parameters.clone() {
            let Parameter { ident, arity, level: Level::Constant } = self.tree()[constant] else { continue };
            let is_missing = self.overrides.get(&Ref::Parameter(constant)).is_none();
            if is_missing && arity == 0 && self.loader.request.constant_predicate.is_some() {
                self.overrides.open.push(constant);
            } else if is_missing {
                self.loader.diagnostics.push(missing_value(&self.loader.tree, constant));
            } else if arity == 0
                && self.level(&Kind::Apply(Ref::Parameter(constant), Vec::new()).at(ident.span)) > Level::Constant
            {
                let name = self.tree().text(ident.name);
                self.loader.error::<()>(
                    ident.span,
                    format!("the constant `{name}` is replaced by something that depends on variables"),
                );
            }
        }
    }
}
