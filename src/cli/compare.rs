//! `kripke compare`.

use super::options::{self, Allowance};
use super::output::{Output, page, print_diagnostics, print_json};
use super::show::Files;
use super::subject::{Subject, load};
use super::symbolic::SymbolicOptions;
use crate::compare::compare;
use crate::engine::{Limits, Verdict};
use crate::explicit::Explicit;
use crate::report::stream::Stream;
use crate::report::{comparison, text};
use crate::symbolic::DEFAULT_LENGTH;

#[derive(clap::Args)]
pub struct Compare {
    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    allowance: Allowance,
    /// Compare the behaviours of up to this many steps [default: 10, or as many as take 15 seconds]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(..1 << 31))]
    length: Option<u32>,
    /// Threads for each engine [default: every core]
    #[arg(long, value_name = "N", value_parser = options::workers)]
    workers: Option<usize>,
    /// The memory budget, such as 512M or 8G
    #[arg(long, value_name = "SIZE", value_parser = options::size)]
    memory: Option<u64>,

    #[command(flatten)]
    symbolic: SymbolicOptions,

    #[command(flatten)]
    files: Files,
}

impl Compare {
    pub fn run(self, output: Output) -> Verdict {
        let limits =
            Limits { workers: self.workers, length: self.length, memory: self.memory, ..self.allowance.limits() };
        let loaded = match load(&self.symbolic.request(self.subject), output) {
            Ok(loaded) => loaded,
            Err(verdict) => return verdict,
        };
        let (model, sources) = (&loaded.model, &loaded.model.sources);
        let length = limits.length.or(Some(DEFAULT_LENGTH));
        let session = match self.files.begin(model, Limits { length, ..limits }, output) {
            Ok(session) => session,
            Err(verdict) => return verdict,
        };
        let (explicit, symbolic) = (Explicit::default(), self.symbolic.engine());
        let limits = Limits { length: self.length, ..session.limits.clone() };
        let mut result = session.observe(|observer| compare(model, &limits, observer, &explicit, symbolic));
        let engines = &mut [("explicit engine", &mut result.explicit), ("symbolic engine", &mut result.symbolic)];
        session.write(model, ("comparison", &mut result.outcome), engines);
        for outcome in [&mut result.outcome, &mut result.explicit, &mut result.symbolic] {
            output.restate(outcome, model);
        }
        if output.json {
            result.outcome.diagnostics.splice(..0, loaded.warnings.clone());
            print_json(&comparison::result(&result, sources));
        } else {
            Stream::Out.styled(&page(Stream::Out, sources).violation(&result.outcome));
            print_diagnostics(&result.outcome.diagnostics, sources);
            Stream::Out.styled(&(comparison::table(&result) + &text::summary(&result.outcome)));
        }
        result.outcome.verdict
    }
}
