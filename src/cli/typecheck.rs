//! `kripke typecheck`.

use super::output::{Output, print_json};
use crate::engine::Verdict;
use crate::report::stream::Stream;
use crate::report::{json, without_search};
use crate::tla::{self, Request};
use crate::types;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Typecheck {
    /// The module, a .tla file
    file: PathBuf,
    /// Look for modules here too, after the module's own folder (repeatable)
    #[arg(long = "lib", value_name = "DIR")]
    libs: Vec<PathBuf>,
}

impl Typecheck {
    pub fn run(self, output: Output) -> Verdict {
        let request = Request { path: self.file, libs: self.libs, ..Request::default() };
        let (definitions, mut diagnostics) = match tla::load_definitions(&request) {
            Ok(loaded) => loaded,
            Err(failure) => return output.failure(failure),
        };
        let (checked, sources) = (types::check(&definitions), &definitions.model.sources);
        let verdict = if checked.is_well_typed() { Verdict::Ok } else { Verdict::TypeError };
        diagnostics.extend(checked.diagnostics);
        let outcome = without_search(verdict, diagnostics);
        if verdict != Verdict::Ok {
            return output.plain(&outcome, sources);
        }
        let types = checked.declarations.iter().map(|(name, found)| (name, found.to_string()));
        if output.json {
            let mut result = json::result(&outcome, sources);
            result["types"] = types.map(|(name, text)| (name.to_string(), text)).collect();
            print_json(&result);
        } else {
            output.plain(&outcome, sources);
            let lines: String = types.map(|(name, text)| format!("{name}: {text}\n")).collect();
            Stream::Out.verbatim(&format!("{lines}ok: no type error in {}\n", request.path.display()));
        }
        verdict
    }
}
