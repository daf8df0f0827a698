//! What went wrong in a search, and the behaviour that shows it.

use super::console::{Class, Console, GENERAL, described};
use super::{Location, conjunction, is_initial, is_own_module};
use crate::engine::{ActionLabel, Outcome, Stage, Trace, Verdict};
use crate::report::stream::Stream;
use crate::report::{call, violated_name};
use crate::source::{Diagnostic, Severity, Sources};

/// Of a longer call stack, the innermost frames are shown.
const FRAMES: usize = 100;

impl Console {
    /// Shows the outcome's first error, or the formula that it found false, with the trace. One write, so that
    /// several workers may report at once.
    pub fn violation(&self, outcome: &Outcome, sources: &Sources) {
        let error = outcome.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        let (code, mut headline) = headline(outcome, error, sources);
        let mut trace = outcome.trace.as_ref().filter(|trace| !trace.steps.is_empty());
        if matches!(code, INVARIANT_INITIALLY | PROPERTY_INITIALLY)
            && let Some(only) = trace.take()
        {
            headline += &format!("\n{}", conjunction(&only.steps[0].state, |_| true));
        }
        let mut text = self.message(code, Class::Error, &headline);
        text.extend(trace.map(|trace| self.trace(trace, sources)));
        text.extend(
            error.and_then(|error| call_stack(error, sources)).map(|stack| self.message(2103, Class::Error, &stack)),
        );
        Stream::Out.verbatim(&text);
    }

    fn trace(&self, trace: &Trace, sources: &Sources) -> String {
        let mut text = match trace.loop_start {
            Some(_) => self.message(2264, Class::Error, "The following behavior constitutes a counter-example:\n"),
            None => self.message(2121, Class::Error, "The behavior up to this point is:"),
        };
        let lead = if self.style.tool { "" } else { "State " };
        let action = |label: &ActionLabel| format!("<{} {}>", call(label, ","), Location::of_action(label, sources));
        for (index, step) in trace.steps.iter().enumerate() {
            let before = index.checked_sub(1).map(|before| &trace.steps[before].state);
            let unnamed = if before.is_some() { "<Stuttering>" } else { "<Initial predicate>" };
            let title = step.action.as_ref().map_or(unnamed.into(), action);
            let unchanged = before.filter(|_| self.style.differences);
            let state = conjunction(&step.state, |entry| unchanged.is_none_or(|state| !state.contains(entry)));
            text += &self.message(2217, Class::State, &format!("{lead}{}: {title}\n{state}", index + 1));
        }
        let Some(start) = trace.loop_start.map(|start| start + 1) else { return text };
        let (code, ending) = match trace.loop_action.as_ref().map(action) {
            None if start == trace.steps.len() => (2218, format!("{lead}{}: Stuttering", start + 1)),
            label => {
                let label = label.map_or(String::new(), |label| format!(": {label}"));
                let back =
                    if self.style.tool { format!("{start}: Back to state") } else { format!("Back to state {start}") };
                (2122, format!("{back}{label}\n"))
            }
        };
        text + &self.message(code, Class::State, &ending)
    }
}

const INVARIANT_INITIALLY: u32 = 2107;
const PROPERTY_INITIALLY: u32 = 2108;

fn headline(outcome: &Outcome, error: Option<&Diagnostic>, sources: &Sources) -> (u32, String) {
    let name = violated_name(outcome);
    let formula = outcome.explanation.first().map(|reason| reason.span).or(error.and_then(|error| error.span));
    let location = formula.map(|span| Location::of(span, sources));
    let cause = error.map_or(String::new(), |error| described(error, sources));
    match (outcome.verdict, outcome.stage) {
        // Editors do not know the code that TLC has for a postcondition.
        (Verdict::Assumption, Some(Stage::Postcondition)) => {
            let at = location.map_or(String::new(), |location| format!(" at {location}"));
            (2104, format!("Postcondition{name}{at} is false."))
        }
        (Verdict::Assumption, _) => {
            (2104, format!("Assumption{} is false.", location.map_or(name, |location| format!(" {location}"))))
        }
        (Verdict::Deadlock, _) => (2114, "Deadlock reached.".into()),
        (Verdict::Invariant, _) if is_initial(outcome) => {
            (INVARIANT_INITIALLY, format!("Invariant{name} is violated by the initial state:"))
        }
        (Verdict::Invariant, _) => (2110, format!("Invariant{name} is violated.")),
        (Verdict::Property, Some(Stage::InitialProperty)) => {
            (PROPERTY_INITIALLY, format!("Property{name} is violated by the initial state:"))
        }
        (Verdict::Property, Some(Stage::ActionProperty)) => (2112, format!("Action property{name} is violated.")),
        (Verdict::Property, _) => (2116, format!("Temporal property{name} was violated.\n")),
        (Verdict::Assertion, _) => {
            let argument = cause.trim_start_matches("the assertion failed: ");
            (2132, format!("The first argument of Assert evaluated to FALSE; the second argument was:\n{argument}"))
        }
        (Verdict::EvalError, Some(Stage::Assumption)) => {
            (2105, format!("Evaluating assumption{name} failed.\n{cause}"))
        }
        (Verdict::EvalError, Some(Stage::Invariant)) => (2111, format!("Evaluating invariant{name} failed.\n{cause}")),
        (Verdict::EvalError, Some(Stage::ActionProperty)) => {
            (2113, format!("Evaluating action property{name} failed.\n{cause}"))
        }
        (Verdict::Incomplete, _) => {
            (GENERAL, format!("The search was stopped before its end.\n{cause}").trim_end().into())
        }
        _ => (GENERAL, cause),
    }
}

/// Outermost first.
fn call_stack(error: &Diagnostic, sources: &Sources) -> Option<String> {
    let spans = [error.span?].into_iter().chain(error.notes.iter().filter_map(|(span, _)| *span));
    let spans: Vec<_> = spans.filter(|span| is_own_module(sources.file(span.file))).take(FRAMES).collect();
    let frames = spans.iter().rev().map(|&span| Location::of(span, sources).as_frame());
    let frames: String = frames.enumerate().map(|(index, frame)| format!("{index}. {frame}\n")).collect();
    let heading = "The error occurred when TLC was evaluating the nested\nexpressions at the following positions:";
    (!frames.is_empty()).then(|| format!("{heading}\n{frames}"))
}
