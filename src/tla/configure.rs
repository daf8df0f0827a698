//! Makes a model from resolved modules, a configuration and the request's own choices.

use super::config::{self, Assignment, Config, Section, Source};
use super::loader::Loader;
use super::lower::{self, Lowering, Overrides};
use super::names::{Name, arguments, suggestion};
use super::resolve::{self, Resolver};
use super::syntax::ast;
use super::syntax::lexer::{self, Tok};
use super::tree::*;
use super::{levels, order};
use crate::engine::Verdict;
use crate::ir::{self, Op};
use crate::source::{Diagnostic, Span};
use crate::value::Datum;
use hashbrown::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

/// In scope for expressions outside any module, where the root module does not use their names otherwise.
const AMBIENT: [&str; 5] = ["Integers", "Sequences", "FiniteSets", "Bags", "TLC"];
/// PlusCal's value for a variable declared without one.
const UNINITIALISED: &str = "defaultInitValue";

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

pub fn missing_value(tree: &Tree, constant: ParameterId) -> Diagnostic {
    let (Ident { name, span }, arity) = (tree[constant].ident, tree[constant].arity);
    let name = tree.text(name);
    let advice = match arity {
        0 => format!("write `CONSTANT {name} = …` in the configuration, or pass `--const {name}=…`"),
        _ => format!("write `CONSTANT {name} <- SomeOperator` in the configuration"),
    };
    Diagnostic::error(span, format!("the constant `{name}` has no value")).with_note(None, advice)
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

    fn assign_all(&mut self, assignments: Vec<Assignment>) {
        // The lines `F(a) = b` for one operator make one table.
        let mut tables: Vec<(Assignment, Vec<(Vec<Expr>, Expr)>)> = Vec::new();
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

    fn assign(&mut self, assignment: &Assignment, rows: Vec<(Vec<Expr>, Expr)>) -> Option<()> {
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
    fn table(&mut self, ident: Ident, mut rows: Vec<(Vec<Expr>, Expr)>) -> Option<Ref> {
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

    fn constant_option(&mut self, name: &str, text: &str) -> Option<()> {
        let line = format!("{name} = {text}");
        let length = line.len();
        let file = self.loader.sources.add("--const".into(), line, false);
        let ((path, value), _) = self.loader.parse(file, 0..length, |parser| {
            let parsed = (config::path(parser)?, parser.expect("=").and_then(|()| parser.expr())?);
            if parser.token().kind == Tok::End { Ok(parsed) } else { parser.expected("the end of the value") }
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

    /// Follows each replacement that is itself replaced to its end.
    fn settle_overrides(&mut self) {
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

    /// Parses the text of an option as a list of expressions.
    fn option(&mut self, option: &str, text: &str) -> Option<Vec<(Arc<str>, Expr)>> {
        let file = self.loader.sources.add(option.into(), text.to_owned(), false);
        let (exprs, _) = self.loader.parse(file, 0..text.len(), |parser| {
            let exprs = parser.commas(|parser| parser.expr())?;
            if parser.token().kind == Tok::End { Ok(exprs) } else { parser.expected("the end of the expression") }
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

    fn add_formula(&mut self, section: Section, name: Arc<str>, expr: Expr, from_option: bool) {
        let (level, keyword) = (self.level(&expr), section.keyword());
        let advice = match (section, level) {
            (Section::Invariant, Level::Action) if !from_option => "check `[][A]_vars` as a PROPERTY instead",
            (Section::Invariant, Level::Temporal) => "check it as a PROPERTY instead",
            (Section::Specification, Level::State | Level::Action) => {
                "it should have the form `Init /\\ [][Next]_vars`"
            }
            (Section::Property, Level::Action) => "write it as `[][A]_vars`",
            (Section::Init | Section::Next, Level::Temporal) => "name it as the SPECIFICATION instead",
            _ => return self.formulas.push(Formula { section, name, expr }),
        };
        let message = format!("`{name}` is {}, which {keyword} cannot take", levels::describe(level));
        self.loader.diagnostics.push(Diagnostic::error(expr.span, message).with_note(None, advice));
    }

    fn named_formula(&mut self, section: Section, path: &[Ident]) -> Option<()> {
        let (target, (name, span)) = (self.require(self.root, path)?, self.spelling(path));
        match self.tree().signature(&target).len() {
            0 => self.add_formula(section, name.into(), Kind::Apply(target, Vec::new()).at(span), false),
            arity => {
                return self.loader.error(
                    span,
                    format!("`{name}` takes {}, so {} cannot name it", arguments(arity), section.keyword()),
                );
            }
        }
        Some(())
    }

    fn collect_formulas(&mut self) {
        let request = self.loader.request;
        let steps_given = request.init.is_some() || request.next.is_some();
        for (section, path) in std::mem::take(&mut self.config.formulas) {
            let replaced = match section {
                Section::Init => request.init.is_some() || request.spec.is_some(),
                Section::Next => request.next.is_some() || request.spec.is_some(),
                Section::Specification => steps_given || request.spec.is_some(),
                _ => false,
            };
            if !replaced {
                self.named_formula(section, &path);
            }
        }
        let options = [
            (Section::Init, "--init", request.init.as_slice()),
            (Section::Next, "--next", request.next.as_slice()),
            (Section::Specification, "--spec", request.spec.as_slice()),
            (Section::Invariant, "--inv", &request.invariants),
            (Section::Property, "--property", &request.properties),
            (Section::Postcondition, "--postcondition", &request.postconditions),
        ];
        for (section, option, texts) in options {
            for text in texts {
                for (name, expr) in self.option(option, text).unwrap_or_default() {
                    if matches!(section, Section::Init | Section::Next | Section::Specification) && self.has(section) {
                        self.loader.error::<()>(expr.span, format!("{option} takes one formula"));
                    }
                    self.add_formula(section, name, expr, true);
                }
            }
        }
        if (steps_given || !self.has_config) && !self.has(Section::Specification) {
            self.default_behaviour(steps_given);
        }
    }

    fn has(&self, section: Section) -> bool {
        self.formulas.iter().any(|formula| formula.section == section)
    }

    fn default_behaviour(&mut self, steps_given: bool) {
        let [init, next, spec] = ["Init", "Next", "Spec"].map(|name| {
            let name = self.tree().names.find(name)?;
            Some(Ident { name, span: self.tree().origin(&self.tree()[self.root].entry(name)?.symbol)? })
        });
        // Only Spec can hold the fairness that a property may need.
        let prefers_spec = !steps_given && spec.is_some() && (init.and(next).is_none() || self.has(Section::Property));
        let defaults = if prefers_spec {
            &[(Section::Specification, spec)][..]
        } else {
            &[(Section::Init, init), (Section::Next, next)]
        };
        for &(section, ident) in defaults {
            if let Some(ident) = ident.filter(|_| !self.has(section)) {
                self.named_formula(section, &[ident]);
            }
        }
    }

    fn check_behaviour(&mut self) {
        let [init, next, spec] =
            [Section::Init, Section::Next, Section::Specification].map(|section| self.has(section));
        let has_variables = self.tree()[self.root].parameters.iter().any(|&it| self.tree()[it].level == Level::State);
        let message = match (init, next, spec) {
            (true, true, false) | (false, false, true) => return,
            (_, _, true) => "give either SPECIFICATION, or INIT and NEXT, but not both",
            (true, false, _) => "the model has no next-state action; name one with NEXT or --next",
            (false, true, _) => "the model has no initial predicate; name one with INIT or --init",
            _ if !has_variables && !self.has(Section::Invariant) && !self.has(Section::Property) => return,
            _ => "the model has no behaviour; name one with SPECIFICATION, with INIT and NEXT, or with --spec",
        };
        let named = self.formulas.iter().find(|it| matches!(it.section, Section::Init | Section::Next));
        self.loader.error::<()>(named.map_or(self.tree()[self.root].ident.span, |it| it.expr.span), message);
    }

    fn check_constants(&mut self) {
        for constant in self.tree()[self.root].parameters.clone() {
            let Parameter { ident, arity, level: Level::Constant } = self.tree()[constant] else { continue };
            if self.overrides.get(&Ref::Parameter(constant)).is_none() {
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
        self.warn_of_unchecked_assumptions();
        let check_deadlock = !self.loader.request.no_deadlock && self.config.check_deadlock != Some(false);
        let (formulas, root) = (std::mem::take(&mut self.formulas), self.root);
        let (model, ()) = self.lower(|lowering, tree| {
            for (name, expr) in tree[root].closure.iter().flat_map(|&module| &tree[module].assumptions) {
                let name = name.map_or_else(|| "ASSUME".into(), |name| tree.names[name].clone());
                let assumption = ir::Named { name, expr: lowering.formula(expr) };
                lowering.model.assumptions.push(assumption);
            }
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
