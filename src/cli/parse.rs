//! `kripke parse`.

use super::output::Output;
use super::process::keep;
use crate::engine::Verdict;
use crate::quint;
use crate::report::stream::Stream;
use crate::report::without_search;
use crate::threshold;
use crate::tla::{self, Request};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Parse {
    /// The module, a .tla or .qnt file
    file: PathBuf,
    /// Read this file alone, and resolve no names
    #[arg(long)]
    syntax_only: bool,
    /// Look for modules here too, after the module's own folder (repeatable)
    #[arg(long = "lib", value_name = "DIR")]
    libs: Vec<PathBuf>,
}

impl Parse {
    pub fn run(self, output: Output) -> Verdict {
        let request = Request { path: self.file, libs: self.libs, ..Request::default() };
        let parse = match (quint::is_quint(&request.path), self.syntax_only) {
            _ if threshold::is_automaton(&request.path) => threshold::check_syntax,
            (true, true) => quint::parse_syntax,
            (true, false) => quint::parse,
            (false, true) => tla::parse_syntax,
            (false, false) => tla::parse,
        };
        let parsed = match parse(&request) {
            Ok(parsed) => parsed,
            Err(failure) => return output.failure(failure),
        };
        let verdict = output.plain(&without_search(Verdict::Ok, parsed.warnings), keep(parsed.sources));
        if !output.json {
            Stream::Out.verbatim(&format!("ok: no error in {}\n", request.path.display()));
        }
        verdict
    }
}
