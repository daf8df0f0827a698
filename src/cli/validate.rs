//! `kripke validate`.

use super::options::Allowance;
use super::output::{Output, page, print_diagnostics, print_json};
use super::process::keep;
use super::subject::{self, System};
use crate::engine::{Limits, Verdict};
use crate::report::stream::Stream;
use crate::report::{validation, without_search};
use crate::source::Diagnostic;
use crate::validate::{MOST_STEPS, Options, validate};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Validate {
    #[command(flatten)]
    system: System,
    /// The log, in NDJSON or ITF; - is standard input
    #[arg(long, value_name = "LOG", help_heading = "Log")]
    trace: PathBuf,
    /// Let an entry cover up to this many steps, unless it has a `steps` field
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Log")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_STEPS)))]
    max_steps: u32,
    /// Pass over this field of the entries, such as a timestamp (repeatable, or comma-separated)
    #[arg(long = "ignore", value_name = "FIELD", value_delimiter = ',', help_heading = "Log")]
    ignored: Vec<String>,
    #[command(flatten)]
    allowance: Allowance,
}

fn open(path: &Path) -> io::Result<Box<dyn BufRead + Send>> {
    Ok(if path == Path::new("-") {
        Box::new(BufReader::new(io::stdin()))
    } else {
        Box::new(BufReader::new(File::open(path)?))
    })
}

impl Validate {
    pub fn run(self, output: Output) -> Verdict {
        let limits = Limits { workers: Some(1), ..self.allowance.limits() };
        let loaded = match subject::load(&self.system.request(), output) {
            Ok(loaded) => loaded,
            Err(verdict) => return verdict,
        };
        let log = match open(&self.trace) {
            Ok(log) => log,
            Err(error) => {
                let error = Diagnostic::error(None, format!("cannot read {}: {error}", self.trace.display()));
                return output.plain(&without_search(Verdict::ParseError, vec![error]), &loaded.model.sources);
            }
        };
        let options = Options { most_steps: self.max_steps, ignored: self.ignored };
        let result = keep(validate(&loaded.model, log, &options, &limits, &output.progress()));
        output.restate(&mut result.outcome, &loaded.model);
        let sources = &mut loaded.model.sources;
        validation::diagnose(result, &self.trace, sources);
        if output.json {
            result.outcome.diagnostics.append(&mut loaded.warnings);
            print_json(&validation::json(result, sources));
        } else {
            Stream::Out.styled(&validation::prefix(result, page(Stream::Out, sources)));
            print_diagnostics(&result.outcome.diagnostics, sources);
            Stream::Out.styled(&validation::summary(result));
        }
        result.outcome.verdict
    }
}
