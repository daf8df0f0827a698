//! The TLA+ front end: modules and a configuration in, an [`ir::Model`](Model) out.

mod comments;
mod config;
mod configure;
mod definitions;
mod levels;
mod loader;
mod lower;
mod modules;
mod names;
mod order;
mod overrides;
mod resolve;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;

use crate::engine::Verdict;
use crate::ir::{Expr, Model};
use crate::source::{Diagnostic, Severity, Sources};
use configure::Configurer;
use loader::Loader;
use std::path::PathBuf;

pub use comments::{Comment, comments_with};
pub use definitions::Definitions;
pub(crate) use names::{arguments, suggestion};
pub use syntax::MAX_DEPTH;

/// Which model to load. What is named here is added to the configuration, or replaces its counterpart there.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The root module's file.
    pub path: PathBuf,
    /// By default the `.cfg` beside the root module, if there is one.
    pub config: Option<PathBuf>,
    /// Searched for modules after the root module's folder.
    pub libs: Vec<PathBuf>,
    /// Quint's main module. By default it is named like the file.
    pub main: Option<String>,
    pub init: Option<String>,
    pub next: Option<String>,
    pub spec: Option<String>,
    /// Each a name, an expression, or a comma-separated list of those.
    pub invariants: Vec<String>,
    /// As `invariants`.
    pub properties: Vec<String>,
    /// As `invariants`.
    pub postconditions: Vec<String>,
    /// Name, and any constant expression.
    pub constants: Vec<(String, String)>,
    /// A predicate on the constants, which lets them go without a value.
    pub constant_predicate: Option<String>,
    pub no_deadlock: bool,
    /// Texts that stand in for the files at these paths.
    pub overlay: Vec<(PathBuf, String)>,
    /// No file is read: there is only the overlay.
    pub sealed: bool,
}

impl Request {
    pub(crate) fn read(&self, path: &std::path::Path) -> std::io::Result<String> {
        match self.overlay.iter().find(|(known, _)| known == path) {
            Some((_, text)) => Ok(crate::source::decode(text.as_bytes())),
            None if self.sealed => Err(std::io::ErrorKind::NotFound.into()),
            None => crate::source::read(path),
        }
    }

    /// A model held in memory, as `Test.tla` and `Test.cfg`. Text without a module header is the body of a module
    /// that extends Integers, Sequences, FiniteSets and TLC. An empty `config` is none.
    pub fn from_text(module: &str, config: &str) -> Request {
        let module = match module.contains("MODULE") {
            true => module.to_owned(),
            false => format!("---- MODULE Test ---- EXTENDS Integers, Sequences, FiniteSets, TLC\n{module}\n===="),
        };
        let mut overlay = vec![("Test.tla".into(), module)];
        overlay.extend((!config.is_empty()).then(|| ("Test.cfg".into(), config.to_owned())));
        Request { path: "Test.tla".into(), overlay, sealed: true, ..Request::default() }
    }
}

#[derive(Debug)]
pub struct Loaded {
    pub model: Model,
    pub warnings: Vec<Diagnostic>,
}

/// Modules without errors.
#[derive(Debug)]
pub struct Parsed {
    pub sources: Sources,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Failure {
    /// `ParseError` or `ConfigError`.
    pub verdict: Verdict,
    pub sources: Sources,
    /// At least one error, and any warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// Room for trees of [`MAX_DEPTH`]. Only the part that is used takes memory.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 512 << 20 } else { 128 << 20 };
/// Of each severity.
const MAX_DIAGNOSTICS: usize = 100;

pub(crate) fn abridged(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let (total, mut counts) = (diagnostics.len(), [0; 3]);
    let is_kept = |diagnostic: &Diagnostic| {
        counts[diagnostic.severity as usize] += 1;
        counts[diagnostic.severity as usize] <= MAX_DIAGNOSTICS
    };
    let mut kept: Vec<_> = diagnostics.into_iter().filter(is_kept).collect();
    let left_out = total - kept.len();
    kept.extend(
        (left_out > 0).then(|| Diagnostic::new(Severity::Note, None, format!("{left_out} more are not shown"))),
    );
    kept
}

/// Runs a job on a stack of its own. The job fails with a verdict, having left the reasons with the loader.
fn run<T: Send>(
    request: &Request,
    job: impl FnOnce(&mut Loader) -> Result<T, Verdict> + Send,
) -> Result<(T, Parsed), Failure> {
    isolated(|| {
        let mut loader = Loader::new(request);
        (job(&mut loader), loader.sources, loader.diagnostics)
    })
}

/// As [`run`], for any front end.
pub(crate) fn isolated<T: Send>(
    job: impl FnOnce() -> (Result<T, Verdict>, Sources, Vec<Diagnostic>) + Send,
) -> Result<(T, Parsed), Failure> {
    let work = || {
        let (result, sources, diagnostics) = job();
        let diagnostics = abridged(diagnostics);
        match result {
            Ok(value) => Ok((value, Parsed { sources, warnings: diagnostics })),
            Err(verdict) => Err(Failure { verdict, sources, diagnostics }),
        }
    };
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => {
            let diagnostics = vec![Diagnostic::error(None, format!("cannot start a thread: {error}"))];
            Err(Failure { verdict: Verdict::SystemError, sources: Sources::default(), diagnostics })
        }
    })
}

fn configure<'a, 'r>(loader: &'a mut Loader<'r>) -> Result<Configurer<'a, 'r>, Verdict> {
    let root = loader.load_root().ok_or(Verdict::ParseError)?;
    Configurer::new(loader, root).ok_or(Verdict::ConfigError)
}

impl Parsed {
    pub(crate) fn with(self, model: Model) -> Loaded {
        Loaded { model: Model { sources: self.sources, ..model }, warnings: self.warnings }
    }
}

pub fn load(request: &Request) -> Result<Loaded, Failure> {
    let (model, parsed) = run(request, |loader| configure(loader)?.model().ok_or(Verdict::ConfigError))?;
    Ok(parsed.with(model))
}

/// Checks syntax, names and levels. No configuration is read.
pub fn parse(request: &Request) -> Result<Parsed, Failure> {
    Ok(run(request, |loader| loader.load_root().ok_or(Verdict::ParseError))?.1)
}

/// Every definition of the requested module, and the warnings. No configuration is read.
pub fn load_definitions(request: &Request) -> Result<(Definitions, Vec<Diagnostic>), Failure> {
    let (mut definitions, parsed) = run(request, |loader| {
        let root = loader.load_root().ok_or(Verdict::ParseError)?;
        Ok(definitions::lower_all(&mut loader.tree, root))
    })?;
    definitions.model.sources = parsed.sources;
    Ok((definitions, parsed.warnings))
}

/// Checks the syntax of the root module's file alone.
pub fn parse_syntax(request: &Request) -> Result<Parsed, Failure> {
    Ok(run(request, |loader| loader.parse_root().map(drop).ok_or(Verdict::ParseError))?.1)
}

/// An expression in the scope of the requested module, or else of the standard modules. The model has no behaviour
/// and nothing to check, and only the constants that the expression uses need values.
pub fn load_expression(text: &str, request: Option<&Request>) -> Result<(Loaded, Expr), Failure> {
    let empty = Request::from_text("---- MODULE Test ---- ====", "");
    let ((model, expr), parsed) = run(request.unwrap_or(&empty), |loader| configure(loader)?.expression(text))?;
    Ok((parsed.with(model), expr))
}
