//! The options that choose a model, and loading it.

use super::options::Scope;
use super::output::{Output, print_diagnostics};
use super::process::keep;
use crate::engine::Verdict;
use crate::quint;
use crate::threshold;
use crate::tla::{self, Loaded, Request};
use std::path::PathBuf;

/// A specification and its behaviours.
#[derive(clap::Args)]
pub struct System {
    /// The root module, a .tla or .qnt file; or a threshold automaton, a .ta file
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// The initial predicate [default: Init; for Quint, init]
    #[arg(long, value_name = "NAME")]
    init: Option<String>,
    /// The next-state action [default: Next; for Quint, step]
    #[arg(long, value_name = "NAME")]
    next: Option<String>,
    /// The temporal formula of the behaviour, instead of --init and --next
    #[arg(long, value_name = "NAME", conflicts_with_all = ["init", "next"])]
    spec: Option<String>,
}

/// A system, and what must hold of it.
#[derive(clap::Args)]
pub struct Subject {
    #[command(flatten)]
    system: System,
    /// An invariant to check: a name or an expression (repeatable, or comma-separated)
    #[arg(long = "inv", value_name = "FORMULA")]
    invariants: Vec<String>,
    /// A temporal property to check (repeatable, or comma-separated)
    #[arg(long = "property", value_name = "FORMULA")]
    properties: Vec<String>,
    /// Do not report states without a successor
    #[arg(long)]
    no_deadlock: bool,
}

impl System {
    pub fn request(self) -> Request {
        Request { init: self.init, next: self.next, spec: self.spec, ..self.scope.request(self.file) }
    }
}

impl Subject {
    pub fn request(self) -> Request {
        let Subject { system, invariants, properties, no_deadlock } = self;
        Request { invariants, properties, no_deadlock, ..system.request() }
    }
}

/// Shows any errors. As text it shows the warnings too; JSON has them in the result.
pub fn load(request: &Request, output: Output) -> Result<&'static mut Loaded, Verdict> {
    let load = match &request.path {
        path if quint::is_quint(path) => quint::load,
        path if threshold::is_automaton(path) => threshold::load_instance,
        _ => tla::load,
    };
    let loaded = keep(load(request).map_err(|failure| output.failure(failure))?);
    if !output.json {
        print_diagnostics(&loaded.warnings, &loaded.model.sources);
    }
    Ok(loaded)
}
