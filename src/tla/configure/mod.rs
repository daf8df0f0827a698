//! Makes a model from resolved modules, a configuration and the request's own choices.

mod constants;
mod formulas;

use super::config::{self, Config, Section};
use super::loader::Loader;
use super::lower::{self, Lowering};
use super::names::{Name, suggestion};
use super::order;
use super::overrides::Overrides;
use super::resolve::{self, Resolver};
use super::syntax::ast;
use super::syntax::lexer::{self, Tok};
use super::tree::*;
use crate::engine::Verdict;
use crate::ir;
use crate::source::{Diagnostic, Span};
use hashbrown::HashSet;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

/// In scope for expressions outside any module, where the root module does not use their names otherwise.
const AMBIENT: [&str; 5] = ["Integers", "Sequences", "FiniteSets", "Bags", "TLC"];

struct Formula {
    section: Section,
    name: Arc<str>,
    expr: Expr,
}

pub struct Configurer<'a, 'r> {
    loader: &'a mut Loader<'r>,
    root: ModuleId,
    config: Config,
    has_config: bool,
    overrides: Overrides,
    formulas: Vec<Formula>,
}

impl<'a, 'r> Configurer<'a, 'r> {
    /// Reads the configuration, and settles what replaces what.
    pub fn new(loader: &'a mut Loader<'r>, root: ModuleId) -> Option<Self> {
        let (config, overrides, formulas) = Default::default();
        let mut this = Configurer { loader, root, config, has_config: false, overrides, formulas };
        this.read_config()?;
        let assignments = std::mem::take(&mut this.config.assignments);
        this.assign_all(assignments);
        for (name, text) in &this.loader.request.constants {
            this.constant_option(name, text);
        }
        this.settle_overrides();
        (!this.loader.failed()).then_some(this)
    }

    fn tree(&self) -> &Tree {
        &self.loader.tree
    }

    fn read_config(&mut self) -> Option<()> {
        let request = self.loader.request;
        let mut path = request.config.clone().unwrap_or_else(|| request.path.with_extension("cfg"));
        let mut text = self.loader.read(&path);
        let optional =
            request.config.is_none() && text.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        if optional {
            path = request.path.clone();
            text = Ok(self.loader.read(&path).unwrap_or_default());
        }
        let text = match text {
            Ok(text) => text,
            Err(error) => return self.loader.error(None, format!("cannot read {}: {error}", path.display())),
        };
        let mut range = 0..text.len();
        if optional || path.extension().is_some_and(|extension| extension == "tla") {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let Some((header, _)) = lexer::banners(&text, 0, "CONFIG").find(|(_, name)| *name == stem) else {
                let message = format!("{} has no block that starts with `---- CONFIG {stem} ----`", path.display());
                return if optional { Some(()) } else { self.loader.error(None, message) };
            };
            range = header.end..text[header.end..].find("\n====").map_or(text.len(), |length| header.end + length);
        }
        let file = self.loader.sources.add(path, text, false);
        (self.config, self.has_config) = (self.loader.parse(file, range, Config::parse)?.0, true);
        Some(())
    }

    /// What a path of the configuration names in a module.
    fn lookup(&self, module: ModuleId, path: &[Ident]) -> Result<Ref, Box<Diagnostic>> {
        let (tree, module) = (self.tree(), &self.tree()[module]);
        let first = module.entry(path[0].name).map(|entry| entry.symbol.clone());
        let first = first.or_else(|| resolve::primitive(tree.text(path[0].name)));
        let symbol = path[1..].iter().fold(first, |symbol, part| match symbol? {
            Symbol::Instance(via) => tree.member(&via, part.name),
            Symbol::Operator(_) => None,
        });
        if let Some(Symbol::Operator(target)) = symbol {
            return Ok(target);
        }
        let (name, span) = self.spelling(path);
        let mut error =
            Diagnostic::error(span, format!("module {} does not define `{name}`", tree.text(module.ident.name)));
        let advice = suggestion(&name, module.entries.iter().map(|entry| tree.text(entry.name)));
        error.notes.extend(advice.or_else(|| config::keyword_suggestion(&name)).map(|advice| (None, advice)));
        Err(Box::new(error))
    }

    fn require(&mut self, module: ModuleId, path: &[Ident]) -> Option<Ref> {
        self.lookup(module, path).map_err(|error| self.loader.diagnostics.push(*error)).ok()
    }

    fn spelling(&self, path: &[Ident]) -> (String, Span) {
        let parts: Vec<_> = path.iter().map(|part| self.tree().text(part.name)).collect();
        (parts.join("!"), path[0].span.to(path[path.len() - 1].span))
    }

    /// Resolves an expression that stands outside any module, and may be the value of a constant.
    fn resolve(&mut self, expr: &ast::Expr, value_of: Option<Name>) -> Expr {
        let loader = &mut *self.loader;
        let is_plain = matches!(expr.kind, ast::Kind::Number(_))
            || expr.as_ident().is_some_and(|it| loader.tree[self.root].entry(it.name).is_some());
        let mut ambient = Vec::new();
        for name in AMBIENT.iter().filter(|_| !is_plain) {
            let name = loader.tree.names.intern(name);
            ambient.extend(loader.load(name, None));
        }
        let mut resolver = Resolver::new(&mut loader.tree, &loader.modules, &mut loader.diagnostics);
        resolver.enter(self.root, &ambient);
        if let Some(own_name) = value_of {
            resolver.allow_model_values(own_name);
        }
        let expr = resolver.expr(expr);
        let (mut items, model_values) = resolver.finish();
        self.config.symbols.extend(&model_values);
        self.config.model_values.extend(model_values);
        items.push(Item::Formula(expr.clone()));
        loader.check_levels(&items);
        expr
    }

    /// Parses the text of an option as a list of expressions.
    fn option(&mut self, option: &str, text: &str) -> Option<Vec<(Arc<str>, Expr)>> {
        let file = self.loader.sources.add(option.into(), text.to_owned(), false);
        let (exprs, _) = self.loader.parse(file, 0..text.len(), |parser| {
            let exprs = parser.commas(|parser| parser.expr())?;
            if parser.peek() == Tok::End { Ok(exprs) } else { parser.expected("the end of the expression") }
        })?;
        Some(exprs.iter().map(|expr| (self.loader.sources.text(expr.span).into(), self.resolve(expr, None))).collect())
    }

    fn level(&mut self, expr: &Expr) -> Level {
        let replaced = match &expr.kind {
            Kind::Apply(target, args) => {
                self.overrides.get(target).map(|it| Kind::Apply(it.clone(), args.clone()).at(expr.span))
            }
            _ => None,
        };
        self.loader.levels.of(&self.loader.tree, replaced.as_ref().unwrap_or(expr))
    }

    fn warn_of_unchecked_assumptions(&mut self) {
        let (tree, mut warned) = (&self.loader.tree, HashSet::new());
        for instance in tree.instances.iter().filter(|instance| !tree[instance.owner].built_in) {
            let is_unchecked = |&&module: &&ModuleId| {
                let checked = tree[module].closed && tree[self.root].closure.contains(&module);
                !tree[module].built_in && !tree[module].assumptions.is_empty() && !checked
            };
            if let Some(&module) =
                tree[instance.module].closure.iter().find(is_unchecked).filter(|&&it| warned.insert(it))
            {
                let message = format!(
                    "as in TLC, the assumptions of module {} are not checked under INSTANCE",
                    tree.text(tree[module].ident.name)
                );
                self.loader.diagnostics.push(Diagnostic::warning(instance.span, message));
            }
        }
    }

    /// The model to check.
    pub fn model(mut self) -> Option<ir::Model> {
        self.check_constants();
        let errors = self.loader.diagnostics.len();
        self.collect_formulas();
        if self.loader.diagnostics.len() == errors {
            self.check_behaviour();
        }
        let constant_predicate = self.constant_predicate();
        if constant_predicate.is_none() {
            self.warn_of_unchecked_assumptions();
        }
        let check_deadlock = !self.loader.request.no_deadlock && self.config.check_deadlock != Some(false);
        let formulas = std::mem::take(&mut self.formulas);
        let (model, ()) = self.lower(|lowering, _| {
            lowering.assumptions();
            if constant_predicate.is_some() {
                lowering.instantiated_assumptions();
            }
            lowering.model.constant_predicate =
                constant_predicate.map(|(name, expr)| ir::Named { name, expr: lowering.formula(&expr) });
            let (mut init, mut next) = (None, None);
            for Formula { section, name, expr } in formulas {
                let (named, model) = (ir::Named { name, expr: lowering.formula(&expr) }, &mut lowering.model);
                match section {
                    Section::Init => init = Some(named),
                    Section::Next => next = Some(named),
                    Section::Specification => model.behaviour = ir::Behaviour::Spec(named),
                    Section::View => model.view = Some(named),
                    Section::Symmetry => model.symmetry = Some(named),
                    Section::Alias => model.alias = Some(named),
                    Section::Invariant => model.invariants.push(named),
                    Section::Property => model.properties.push(named),
                    Section::Constraint => model.constraints.push(named),
                    Section::ActionConstraint => model.action_constraints.push(named),
                    Section::Postcondition => model.postconditions.push(named),
                    Section::Constant | Section::CheckDeadlock | Section::Experimental => {}
                }
            }
            if let Some((init, next)) = init.zip(next) {
                lowering.model.behaviour = ir::Behaviour::InitNext(init, next);
            }
        })?;
        Some(ir::Model { check_deadlock, ..model })
    }

    /// A model that holds one expression, and has nothing to check.
    pub fn expression(mut self, text: &str) -> Result<(ir::Model, ir::Expr), Verdict> {
        let exprs = self.option("expression", text).filter(|_| !self.loader.failed()).ok_or(Verdict::ParseError)?;
        let [(_, expr)] = &exprs[..] else {
            return self.loader.error(exprs[1].1.span, "expected one expression").ok_or(Verdict::ParseError);
        };
        self.lower(|lowering, _| lowering.formula(expr)).ok_or(Verdict::ConfigError)
    }

    fn lower<T>(self, fill: impl FnOnce(&mut Lowering, &Tree) -> T) -> Option<(ir::Model, T)> {
        let Configurer { loader, root, config, overrides, .. } = self;
        if loader.failed() {
            return None;
        }
        let tree = &loader.tree;
        let mut lowering = Lowering::new(tree, root, &overrides);
        let filled = fill(&mut lowering, tree);
        let Lowering { mut model, mut errors, .. } = lowering;
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert(error.span));
        loader.diagnostics.append(&mut errors);
        lower::mark_cycles(&mut model);
        let mut seen = HashSet::<Name>::new();
        model.model_values =
            config.model_values.iter().filter(|&&it| seen.insert(it)).map(|&it| tree.names[it].clone()).collect();
        model.symbols = order::symbols(loader, root, &config.symbols);
        model.name = tree.text(tree[root].ident.name).to_owned();
        model.folder =
            loader.request.path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new(".")).to_owned();
        (!loader.failed()).then_some((model, filled))
    }
}
