//! The Quint front end: modules in, an [`ir::Model`](Model) out.

mod configure;
mod effects;
pub mod entry;
pub mod export;
mod loader;
mod lower;
mod notation;
mod order;
mod resolve;
mod retrace;
mod scopes;
mod syntax;
pub mod testing;
#[cfg(test)]
mod tests;
mod traits;
mod tree;
mod typing;

use crate::engine::{Limits, Verdict};
use crate::ir::{Expr, Model};
use crate::source::{Diagnostic, Severity, Sources};
use crate::tla::{Failure, Loaded, Parsed, Request, isolated};
use crate::value::Datum;
use configure::Formulas;
use hashbrown::HashMap;
use loader::Loader;
use std::time::Duration;
use tree::*;

pub fn is_quint(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("qnt"))
}

/// Modules without errors.
struct Specification {
    tree: Tree,
    scopes: Vec<scopes::Scope>,
    main: ModuleId,
    survey: traits::Survey,
    types: typing::Types,
    effects: Vec<effects::Effect>,
    /// The definitions that the command line gives to constants.
    constants: HashMap<EntityId, EntityId>,
    formulas: Formulas,
}

impl Specification {
    /// What the main module can name, in the order of the text.
    fn visible(&self) -> impl Iterator<Item = (&Text, &Target)> {
        let mut all: Vec<_> = self.scopes[self.main.0].iter().map(|(name, binding)| (name, &binding.target)).collect();
        all.sort_by_key(|&(name, target)| (&target.path, target.entity, name));
        all.into_iter()
    }
}

/// What a command needs besides the modules.
#[derive(Clone, Copy, PartialEq)]
enum Need<'a> {
    Nothing,
    Main,
    Behaviour,
    /// After some more declarations.
    Expression(&'a [&'a str], &'a str),
}

impl Loader<'_> {
    /// Fails with `verdict` after any error, unless all lie in options, which come from the file `options` on.
    fn checkpoint(&mut self, verdict: Verdict, options: usize) -> Result<(), Verdict> {
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span.map(|span| (span.file, span.start)));
        match self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
            Some(first) if first.span.is_some_and(|span| span.file.0 as usize >= options) => Err(Verdict::ConfigError),
            Some(_) => Err(verdict),
            None => Ok(()),
        }
    }

    fn refuse<T>(&mut self, error: Diagnostic) -> Result<T, Verdict> {
        self.diagnostics.push(error);
        Err(Verdict::ConfigError)
    }

    /// By default the module named like the file, or else the file's only one.
    fn main(&mut self, roots: &[ModuleId]) -> Result<ModuleId, Verdict> {
        let stem = self.request.path.file_stem().unwrap_or_default().to_string_lossy();
        let wanted = self.request.main.as_deref().unwrap_or(&stem);
        match (self.tree.modules.iter().skip(1).position(|module| *module.name.text == *wanted), roots) {
            (_, &[only]) if self.request.main.is_none() => Ok(only),
            (Some(found), _) => Ok(ModuleId(found + 1)),
            _ => {
                let names: Vec<_> = roots.iter().map(|&root| &*self.tree[root].name.text).collect();
                let advice = format!("choose one with --main: {}", names.join(", "));
                self.refuse(Diagnostic::error(None, format!("there is no module `{wanted}`")).with_note(None, advice))
            }
        }
    }

    fn formula(&mut self, option: &str, text: &str, main: ModuleId, qualifier: Qualifier) -> Result<EntityId, Verdict> {
        match self.formulas(option, text, main, qualifier)[..] {
            [] => Err(if option.starts_with("--") { Verdict::ConfigError } else { Verdict::ParseError }),
            [only] => Ok(only),
            [_, second, ..] => {
                self.refuse(Diagnostic::error(self.tree[second].name.span, format!("{option} takes one expression")))
            }
        }
    }

    fn behaviour(&mut self, scope: &scopes::Scope, main: ModuleId) -> Result<Formulas, Verdict> {
        let request = self.request;
        let mut action = |option: &str, given: &Option<String>, default: &str| {
            if given.is_none() && !scope.contains_key(default) {
                let Ident { text, span } = &self.tree[main].name;
                let error = Diagnostic::error(*span, format!("the module `{text}` has no action `{default}`"));
                return self.refuse(
                    error.with_note(None, format!("name another with {option}, or another module with --main")),
                );
            }
            self.formula(option, given.as_deref().unwrap_or(default), main, Qualifier::Formula)
        };
        let behaviour = Some([action("--init", &request.init, "init")?, action("--next", &request.next, "step")?]);
        let mut all = |option, texts: &[String]| {
            texts.iter().flat_map(|text| self.formulas(option, text, main, Qualifier::Formula)).collect()
        };
        let (invariants, properties) = (all("--inv", &request.invariants), all("--property", &request.properties));
        Ok(Formulas { behaviour, invariants, properties, expression: None })
    }

    fn constants(&mut self, scope: &scopes::Scope, main: ModuleId) -> Result<HashMap<EntityId, EntityId>, Verdict> {
        let mut constants = HashMap::new();
        for (name, text) in &self.request.constants {
            let is_constant = |target: &&Target| matches!(self.tree[target.entity].kind, EntityKind::Constant(_));
            let Some(target) = scope.get(name.as_str()).map(|binding| &binding.target).filter(is_constant) else {
                return self.refuse(Diagnostic::error(
                    None,
                    format!("`{name}` is not a constant of `{}`", self.tree[main].name.text),
                ));
            };
            let mut overrides = target.path.iter().flat_map(|&instance| &self.tree[instance].overrides);
            if let Some(given) = overrides.find(|given| given.constant == Some(target.entity)) {
                return self.refuse(Diagnostic::error(
                    self.tree[given.value].name.span,
                    format!("`{name}` has a value already"),
                ));
            }
            let value = self.formula("--const", text, main, Qualifier::Override)?;
            self.tree[value].name.text = name.as_str().into();
            constants.insert(target.entity, value);
        }
        Ok(constants)
    }

    /// Gives the main module, or the root file's last if none is needed.
    fn read_all(&mut self, need: Need) -> Result<(ModuleId, Vec<scopes::Scope>), Verdict> {
        let roots = self.read_root();
        self.read_imports();
        self.checkpoint(Verdict::ParseError, usize::MAX)?;
        let main = if need == Need::Nothing { roots[roots.len() - 1] } else { self.main(&roots)? };
        if let Need::Expression(declarations @ [_, ..], _) = need {
            declarations.iter().for_each(|text| self.declare(text, main));
            self.read_imports();
            self.checkpoint(Verdict::ParseError, usize::MAX)?;
        }
        Ok((main, scopes::collect(&mut self.tree, self.diagnostics).ok_or(Verdict::ParseError)?))
    }

    fn specification(&mut self, need: Need) -> Result<Specification, Verdict> {
        let Request { config, spec, constant_predicate, .. } = self.request;
        let foreign =
            [("--config", config.is_some()), ("--spec", spec.is_some()), ("--cinit", constant_predicate.is_some())];
        if let Some((option, _)) = foreign.into_iter().find(|&(_, is_given)| is_given) {
            return self.refuse(Diagnostic::error(None, format!("{option} is for TLA+, and means nothing for Quint")));
        }
        let (main, scopes) = self.read_all(need)?;
        let mut options = self.sources.files().len();
        self.checkpoint(Verdict::ParseError, options)?;
        let constants = self.constants(&scopes[main.0], main)?;
        let formulas = match need {
            Need::Behaviour => self.behaviour(&scopes[main.0], main)?,
            Need::Expression(_, text) => {
                options = usize::MAX;
                Formulas {
                    expression: Some(self.formula("expression", text, main, Qualifier::Unchecked)?),
                    ..Formulas::default()
                }
            }
            Need::Nothing | Need::Main => Formulas::default(),
        };
        self.checkpoint(Verdict::ParseError, options)?;
        let order = resolve::resolve(&mut self.tree, &scopes, self.diagnostics);
        self.checkpoint(Verdict::ParseError, options)?;
        let survey = traits::Survey::of(&self.tree, &order)
            .map_err(|error| self.diagnostics.push(error))
            .map_err(|()| Verdict::ParseError)?;
        let types = typing::Types::infer(&self.tree, &order, &constants, self.diagnostics);
        self.checkpoint(Verdict::TypeError, options)?;
        let effects = effects::check(&self.tree, &survey, &order, self.diagnostics);
        self.checkpoint(Verdict::TypeError, options)?;
        Ok(Specification {
            tree: std::mem::take(&mut self.tree),
            scopes,
            main,
            survey,
            types,
            effects,
            constants,
            formulas,
        })
    }
}

fn run<T: Send>(
    request: &Request,
    job: impl FnOnce(&mut Loader) -> Result<T, Verdict> + Send,
) -> Result<(T, Parsed), Failure> {
    isolated(|| {
        let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
        let result =
            job(&mut Loader { request, sources: &mut sources, diagnostics: &mut diagnostics, tree: Tree::default() });
        (result, sources, diagnostics)
    })
}

/// Checks the syntax of one file.
pub fn parse_syntax(request: &Request) -> Result<Parsed, Failure> {
    let job = |loader: &mut Loader| {
        loader.read_root();
        loader.checkpoint(Verdict::ParseError, usize::MAX)
    };
    Ok(run(request, job)?.1)
}

/// Checks syntax and names.
pub fn parse(request: &Request) -> Result<Parsed, Failure> {
    let job = |loader: &mut Loader| {
        let (_, scopes) = loader.read_all(Need::Nothing)?;
        resolve::resolve(&mut loader.tree, &scopes, loader.diagnostics);
        loader.checkpoint(Verdict::ParseError, usize::MAX)
    };
    Ok(run(request, job)?.1)
}

/// Checks types and effects too. Gives the name and the type of each declaration in the file.
pub fn typecheck(request: &Request) -> Result<(Vec<(String, String)>, Parsed), Failure> {
    run(request, |loader| {
        let Specification { tree, types, main, .. } = loader.specification(Need::Nothing)?;
        let is_typed = |&&id: &&EntityId| {
            !matches!(tree[id].kind, EntityKind::Type { .. })
                && !matches!(tree[id].qualifier(), Some(Qualifier::Constructor | Qualifier::Assume))
                && !tree[id].name.text.contains('#')
        };
        let describe = |&id: &EntityId| {
            let qualifier = if main.0 > 1 { format!("{}::", tree[tree[id].module].name.text) } else { String::new() };
            (qualifier + &tree[id].name.text, typing::text(&types.of_entity(id)))
        };
        Ok(tree.modules[1..=main.0].iter().flat_map(|module| &module.entities).filter(is_typed).map(describe).collect())
    })
}

/// Quint's own tools ignore assumptions, and some models break them on purpose, so a false one only earns a warning.
fn false_assumptions(spec: &Specification, sources: &Sources) -> Vec<Diagnostic> {
    let model = Model { sources: sources.clone(), ..configure::assumptions(spec) };
    let limits = Limits { time: Some(Duration::from_millis(200)), ..Limits::default() };
    let is_false = |expr: &&Expr| crate::eval::evaluate(&model, expr, &limits, &()) == Ok(Datum::Bool(false));
    let warn = |expr: &Expr| Diagnostic::warning(expr.span, "this assumption does not hold");
    model.assumptions.iter().map(|assumption| &assumption.expr).filter(is_false).map(warn).collect()
}

pub fn load(request: &Request) -> Result<Loaded, Failure> {
    let (model, parsed) = run(request, |loader| {
        let spec = std::sync::Arc::new(loader.specification(Need::Behaviour)?);
        let model = configure::model(&spec, loader.diagnostics).ok_or(Verdict::ConfigError)?;
        loader.diagnostics.extend(false_assumptions(&spec, loader.sources));
        Ok(Model { check_deadlock: !request.no_deadlock, ..model })
    })?;
    Ok(parsed.with(model))
}
