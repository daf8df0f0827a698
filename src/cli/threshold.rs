//! `kripke check` on a threshold automaton, for all its parameters.

use super::output::{Output, page, print_diagnostics, print_json};
use super::show::Show;
use super::symbolic::conflict;
use super::tlc::{spare_sources, unwritable};
use crate::engine::{Limits, Verdict};
use crate::report::stream::Stream;
use crate::report::text::Page;
use crate::report::{threshold as shown, without_search};
use crate::solver::Program;
use crate::source::Diagnostic;
use crate::threshold::{self, Task};
use crate::tla::Request;
use std::path::Path;

pub fn check(request: &Request, program: Program, limits: &Limits, show: &Show, output: Output) -> Verdict {
    if !threshold::is_automaton(&request.path) {
        conflict("the parameterized engine needs a threshold automaton, a .ta file");
    } else if limits.length.is_some() || show.coverage || show.files.report.is_some() {
        conflict("--length, --coverage and --report need --engine explicit or symbolic");
    }
    let task = match threshold::load(request) {
        Ok(task) => task,
        Err(failure) => return output.failure(failure),
    };
    if let Some(Err(message)) = show.files.dot.as_ref().map(|path| draw(&task, path)) {
        let failure = without_search(Verdict::SystemError, vec![Diagnostic::error(None, message)]);
        return output.plain(&failure, &task.sources);
    }
    let report = threshold::check(&task, program, limits);
    let outcome = report.outcome(&task);
    if output.json {
        print_json(&shown::json(&task, &report, &outcome));
    } else {
        let page = Page { full_states: show.full_states, ..page(Stream::Out, &task.sources) };
        Stream::Out.styled(&page.runs(&task.automaton, &report));
        print_diagnostics(&outcome.diagnostics, &task.sources);
        Stream::Out.styled(&shown::summary(&task, &report, outcome.verdict));
    }
    outcome.verdict
}

fn draw(task: &Task, path: &Path) -> Result<(), String> {
    spare_sources(path, &task.sources)?;
    std::fs::write(path, threshold::dot(&task.automaton, &task.sources)).map_err(|error| unwritable(path, &error))
}
