//! `kripke typecheck`.

use super::output::{Output, print_json};
use crate::engine::Verdict;
use crate::quint;
use crate::report::stream::Stream;
use crate::report::{json, without_search};
use crate::threshold;
use crate::tla::{self, Failure, Parsed, Request};
use crate::types;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Typecheck {
    /// The module, a .tla or .qnt file
    file: PathBuf,
    /// Look for modules here too, after the module's own folder (repeatable)
    #[arg(long = "lib", value_name = "DIR")]
    libs: Vec<PathBuf>,
}

impl Typecheck {
    pub fn run(self, output: Output) -> Verdict {
        let request = Request { path: self.file, libs: self.libs, ..Request::default() };
        let typecheck = match &request.path {
            path if quint::is_quint(path) => quint::typecheck,
            // Its parser tells numbers from conditions, and there are no other types.
            path if threshold::is_automaton(path) => {
                |request: &Request| Ok((Vec::new(), threshold::check_syntax(request)?))
            }
            _ => typecheck_tla,
        };
        let (types, Parsed { sources, warnings }) = match typecheck(&request) {
            Ok(checked) => checked,
            Err(failure) => return output.failure(failure),
        };
        let (types, sources, outcome) = (types.into_iter(), &sources, without_search(Verdict::Ok, warnings));
        if output.json {
            let mut result = json::result(&outcome, sources);
            result["types"] = types.collect();
            print_json(&result);
        } else {
            output.plain(&outcome, sources);
            let lines: String = types.map(|(name, text)| format!("{name}: {text}\n")).collect();
            Stream::Out.verbatim(&format!("{lines}ok: no type error in {}\n", request.path.display()));
        }
        outcome.verdict
    }
}

/// The name and the type of each declaration.
fn typecheck_tla(request: &Request) -> Result<(Vec<(String, String)>, Parsed), Failure> {
    let (definitions, mut diagnostics) = tla::load_definitions(request)?;
    let (checked, sources) = (types::check(&definitions), definitions.model.sources);
    let is_well_typed = checked.is_well_typed();
    diagnostics.extend(checked.diagnostics);
    if !is_well_typed {
        return Err(Failure { verdict: Verdict::TypeError, sources, diagnostics });
    }
    let types = checked.declarations.iter().map(|(name, found)| (name.to_string(), found.to_string()));
    Ok((types.collect(), Parsed { sources, warnings: diagnostics }))
}
