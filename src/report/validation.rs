//! The result of comparing a log with a spec.

use super::counterexample::Counterexample;
use super::text::{BOLD, Page, duration, verdict_line};
use super::{counted, grouped, json};
use crate::engine::{Trace, Verdict};
use crate::source::{Diagnostic, Severity, Sources, Span};
use crate::validate::Validation;
use serde_json::Value;
use std::path::Path;

/// As text, the accepted prefix is shown from so many states before its end.
const SHOWN_STATES: usize = 12;

/// Turns the complaint and the objections into diagnostics. The sources get the log's one line that matters.
pub fn diagnose(validation: &mut Validation, log: &Path, sources: &mut Sources) {
    let Some((place, message)) = &validation.complaint else { return };
    let outcome = &mut validation.outcome;
    let severity = if outcome.diagnostics.iter().any(|earlier| earlier.severity == Severity::Error) {
        Severity::Note
    } else {
        Severity::Error
    };
    outcome.diagnostics.push(match u32::try_from(place.line).ok().and_then(|line| line.checked_sub(1)) {
        Some(start) => {
            let file = sources.add(log.into(), "\n".repeat(start as usize) + &place.excerpt, false);
            Diagnostic::new(severity, Span { file, start, end: start + place.excerpt.len() as u32 }, message)
        }
        None => Diagnostic::new(severity, None, format!("cannot read {}: {message}", log.display())),
    });
    let notes = validation
        .objections
        .iter()
        .map(|each| Diagnostic::new(Severity::Note, each.span, format!("{} {}", each.action, each.reason)));
    outcome.diagnostics.extend(notes);
}

pub fn json(validation: &Validation, sources: &Sources) -> Value {
    let outcome = &validation.outcome;
    let mut result = json::result(outcome, sources);
    result["entries"] = validation.entries.into();
    result["seconds"] = outcome.statistics.elapsed.as_secs_f64().into();
    if let Some((place, _)) = validation.complaint.as_ref().filter(|(place, _)| place.line > 0) {
        result["line"] = place.line.into();
    }
    if let Some(trace) = &outcome.trace {
        result["omitted"] = validation.omitted.into();
        result["trace"] = json::trace(trace, sources);
    }
    result
}

pub fn prefix(validation: &Validation, page: Page) -> String {
    let Some(whole) = validation.outcome.trace.as_ref().filter(|_| validation.complaint.is_some()) else {
        return String::new();
    };
    let hidden = whole.steps.len().saturating_sub(SHOWN_STATES);
    let (trace, skipped) =
        (Trace { steps: whole.steps[hidden..].to_vec(), ..Trace::default() }, validation.omitted + hidden);
    let (states, from) = (
        counted((skipped + trace.steps.len()) as u64, "state"),
        if skipped > 0 { ", of which the last are" } else { "" },
    );
    format!(
        "{BOLD}The longest accepted prefix is a behaviour of {states}{from}:{BOLD:#}\n{}",
        Counterexample { trace: &trace, page, skipped }
    )
}

pub fn summary(validation: &Validation) -> String {
    let (outcome, entries) = (&validation.outcome, validation.entries);
    let headline = match (outcome.verdict, &validation.complaint) {
        (Verdict::Ok, _) => "the log is a behaviour of the spec".into(),
        (Verdict::Property, Some((place, _))) => {
            format!("entry {} of the log, on line {}, is rejected", grouped(entries + 1), place.line)
        }
        (Verdict::ParseError, _) => "the log cannot be read".into(),
        (Verdict::Incomplete, _) => "the log was neither accepted nor rejected".into(),
        _ => super::text::headline(outcome),
    };
    let noun = if entries == 1 { "entry" } else { "entries" };
    format!(
        "{}{} {noun} accepted, in {}\n",
        verdict_line(outcome.verdict, &headline),
        grouped(entries),
        duration(outcome.statistics.elapsed)
    )
}
