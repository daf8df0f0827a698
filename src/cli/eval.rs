//! `kripke eval`.

use super::options::{Allowance, Scope};
use super::output::{Output, page, print_diagnostics, print_json};
use super::process::keep;
use crate::engine::Verdict;
use crate::eval::evaluate;
use crate::quint;
use crate::report::stream::Stream;
use crate::report::{json, without_search};
use crate::tla::{self, Loaded};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Instant;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("module").args(["config", "main", "constants", "libs"]).multiple(true).requires("file"))]
pub struct Eval {
    /// An expression without variables, in the language of the file
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// The module whose definitions it may use [default: the standard modules]
    file: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    allowance: Allowance,
}

impl Eval {
    pub fn run(self, output: Output) -> Verdict {
        let (limits, start) = (self.allowance.limits(), Instant::now());
        let request = self.file.map(|file| self.scope.request(file));
        let loaded = match &request {
            Some(request) if quint::is_quint(&request.path) => quint::entry::load(request, &[], &self.expression),
            _ => tla::load_expression(&self.expression, request.as_ref()),
        };
        let (Loaded { model, warnings }, expression) = match loaded {
            Ok(loaded) => keep(loaded),
            Err(failure) => return output.failure(failure),
        };
        let mut outcome = without_search(Verdict::Ok, std::mem::take(warnings));
        let value = keep(evaluate(model, expression, &limits, &output.progress()));
        if let (Ok(value), Some(notation)) = (&mut *value, &model.notation) {
            *value = notation.at(expression.span, value);
        }
        match value {
            Ok(value) if output.json => {
                let mut result = json::result(&outcome, &model.sources);
                result["value"] = json::value(value);
                result["text"] = value.to_string().into();
                print_json(&result);
            }
            Ok(value) => {
                print_diagnostics(&outcome.diagnostics, &model.sources);
                Stream::Out.verbatim(&page(Stream::Out, &model.sources).value(value));
            }
            Err(error) => {
                let late = limits.time.is_some_and(|time| start.elapsed() >= time);
                let stopped = late || limits.cancel.load(Ordering::Relaxed);
                outcome.verdict = if stopped { Verdict::Incomplete } else { Verdict::EvalError };
                outcome.diagnostics.push(error.clone());
                output.plain(&outcome, &model.sources);
            }
        }
        outcome.verdict
    }
}
