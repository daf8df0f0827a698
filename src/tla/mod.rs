//! The TLA+ front end: modules and a configuration in, an [`ir::Model`](Model) out.

use crate::engine::Verdict;
use crate::ir::{Expr, Model};
use crate::source::{Diagnostic, Sources};
use std::path::PathBuf;

/// Which model to load. What is named here is added to the configuration, or replaces its counterpart there.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The root module's file.
    pub path: PathBuf,
    /// By default the `.cfg` beside the root module, if there is one.
    pub config: Option<PathBuf>,
    /// Searched for modules after the root module's folder.
    pub libs: Vec<PathBuf>,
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
    pub no_deadlock: bool,
    /// Texts that stand in for the files at these paths.
    pub overlay: Vec<(PathBuf, String)>,
}

impl Request {
    /// A model held in memory, as `Test.tla` and `Test.cfg`. Text without a module header is the body of a module
    /// that extends Integers, Sequences, FiniteSets and TLC. An empty `config` is none.
    pub fn from_text(module: &str, config: &str) -> Request {
        let module = match module.contains("MODULE") {
            true => module.to_owned(),
            false => format!("---- MODULE Test ---- EXTENDS Integers, Sequences, FiniteSets, TLC\n{module}\n===="),
        };
        let mut overlay = vec![("Test.tla".into(), module)];
        overlay.extend((!config.is_empty()).then(|| ("Test.cfg".into(), config.to_owned())));
        Request { path: "Test.tla".into(), overlay, ..Request::default() }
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

fn unfinished<T>() -> Result<T, Failure> {
    let diagnostics = vec![Diagnostic::error(None, "the TLA+ front end is not built yet")];
    Err(Failure { verdict: Verdict::ParseError, sources: Sources::default(), diagnostics })
}

pub fn load(_request: &Request) -> Result<Loaded, Failure> {
    unfinished()
}

/// Checks syntax, names and levels. No configuration is read.
pub fn parse(_request: &Request) -> Result<Parsed, Failure> {
    unfinished()
}

/// Checks the syntax of the root module's file alone.
pub fn parse_syntax(_request: &Request) -> Result<Parsed, Failure> {
    unfinished()
}

/// An expression in the scope of the requested module, or else of the standard modules. The model has no behaviour
/// and nothing to check, and only the constants that the expression uses need values.
pub fn load_expression(_text: &str, _request: Option<&Request>) -> Result<(Loaded, Expr), Failure> {
    unfinished()
}
