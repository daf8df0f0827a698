//! `kripke export`.

use super::options::Allowance;
use super::output::{Output, print_json};
use super::subject::{Subject, load};
use super::symbolic::SymbolicOptions;
use crate::engine::{Limits, Verdict};
use crate::report::stream::Stream;
use crate::report::{json, without_search};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A bounded check, satisfiable if and only if it finds an error
    Smtlib,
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
        let model = match load(&self.symbolic.request(self.subject), output) {
            Ok(loaded) => &loaded.model,
            Err(verdict) => return verdict,
        };
        let text = match self.to {
            Format::Smtlib => self.symbolic.engine().to_smtlib(model, &limits),
        };
        match text {
            Ok(text) if output.json => {
                let mut result = json::result(&without_search(Verdict::Ok, Vec::new()), &model.sources);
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
