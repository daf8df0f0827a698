//! Sends a command's result to the right stream, as text or as JSON.

use crate::engine::{Outcome, Verdict};
use crate::ir::Model;
use crate::report::progress::Progress;
use crate::report::stream::Stream;
use crate::report::text::{self, Page};
use crate::report::{json, without_search};
use crate::source::{Diagnostic, Sources};
use crate::tla::{Failure, Loaded};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Shows the result of a command that made no search. As text, that is its diagnostics alone.
    pub fn plain(self, outcome: &Outcome, sources: &Sources) -> Verdict {
        match self.json {
            true => print_json(&json::result(outcome, sources)),
            false => print_diagnostics(&outcome.diagnostics, sources),
        }
        outcome.verdict
    }

    /// Shows the result of going through a model's behaviours.
    pub fn search(self, outcome: &mut Outcome, Loaded { model, warnings }: &mut Loaded, full_states: bool) -> Verdict {
        self.restate(outcome, model);
        if self.json {
            outcome.diagnostics.splice(..0, warnings.drain(..));
            print_json(&json::search_result(outcome, &model.sources));
        } else {
            let page = Page { full_states, ..page(Stream::Out, &model.sources) };
            Stream::Out
                .styled(&(page.profile(&outcome.profile) + &page.violation(outcome) + &page.idle_actions(outcome)));
            print_diagnostics(&outcome.diagnostics, &model.sources);
            Stream::Out.styled(&text::summary(outcome));
        }
        outcome.verdict
    }

    /// Puts an outcome into the notation of its model's language.
    pub fn restate(self, outcome: &mut Outcome, model: &Model) {
        outcome.trace.iter_mut().filter(|_| self.json).for_each(|trace| trace.annotate(model));
        outcome.restate(model);
    }

    pub fn failure(self, failure: Failure) -> Verdict {
        self.plain(&without_search(failure.verdict, failure.diagnostics), &failure.sources)
    }

    pub fn progress(self) -> Progress {
        Progress::new(if self.json { Stream::Err } else { Stream::Out })
    }
}

pub fn page(stream: Stream, sources: &Sources) -> Page<'_> {
    Page { sources, width: stream.width(), full_states: false }
}

pub fn print_json(result: &serde_json::Value) {
    Stream::Out.verbatim(&format!("{result}\n"));
}

pub fn print_diagnostics(diagnostics: &[Diagnostic], sources: &Sources) {
    Stream::Err.styled(&page(Stream::Err, sources).diagnostics(diagnostics));
}
