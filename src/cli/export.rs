//! `kripke export`.

use super::options::Allowance;
use super::output::{Output, print_diagnostics, print_json};
use super::subject::{Subject, load};
use super::symbolic::{SymbolicOptions, conflict};
use crate::engine::{Limits, Verdict};
use crate::quint;
use crate::report::stream::Stream;
use crate::report::{json, without_search};
use crate::source::Severity;
use crate::tla::Loaded;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A bounded check, satisfiable if and only if it finds an error
    Smtlib,
    /// A Quint model as a TLA+ module, followed by its configuration
    Tla,
}

#[derive(clap::Args)]
pub struct Export {
    /// What to write to standard output
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    allowance: Allowance,
    /// Cover the behaviours of up to this many steps [default: 10]
    #[arg(long, value_name = "STEPS")]
    length: Option<u32>,

    #[command(flatten)]
    symbolic: SymbolicOptions,
}

impl Export {
    pub fn run(self, output: Output) -> Verdict {
        let limits = Limits { length: self.length, ..self.allowance.limits() };
        let request = self.symbolic.request(self.subject);
        match self.to {
            Format::Tla if !quint::is_quint(&request.path) => conflict("--to tla needs a .qnt file"),
            Format::Tla if self.length.is_some() => conflict("--length needs --to smtlib"),
            _ => {}
        }
        let Loaded { model, warnings } = match load(&request, output) {
            Ok(loaded) => loaded,
            Err(verdict) => return verdict,
        };
        let text = match self.to {
            Format::Smtlib => self.symbolic.engine().to_smtlib(model, &limits),
            Format::Tla => {
                let export = quint::export::to_tla(model, &model.name);
                if export.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                    return output.plain(&without_search(Verdict::ConfigError, export.diagnostics), &model.sources);
                } else if !output.json {
                    print_diagnostics(&export.diagnostics, &model.sources);
                }
                warnings.extend_from_slice(&export.diagnostics);
                Ok(export.in_one_file())
            }
        };
        match text {
            Ok(text) if output.json => {
                let mut result = json::result(&without_search(Verdict::Ok, warnings.clone()), &model.sources);
                result["text"] = text.into();
                print_json(&result);
            }
            Ok(text) => Stream::Out.verbatim(&text),
            Err(mut outcome) => {
                if outcome.diagnostics.is_empty() {
                    let reason =
                        if outcome.verdict == Verdict::Assumption { "an assumption does not hold" } else { "stopped" };
                    let place = outcome.explanation.first().map(|reason| reason.span);
                    outcome
                        .diagnostics
                        .push(crate::source::Diagnostic::error(place, format!("{reason}, so nothing was exported")));
                }
                return output.plain(&outcome, &model.sources);
            }
        }
        Verdict::Ok
    }
}
