//! An outcome for people. The cause and the totals come last, where the eye rests.

use super::counterexample::Counterexample;
use super::layout::{within, wrapped};
use super::{counted, diagnostics, grouped, printable, violated_name};
use crate::engine::{Cost, Outcome, Reason, Stage, Statistics, Verdict};
use crate::source::{Diagnostic, Sources, Span};
use crate::value::Datum;
use anstyle::{AnsiColor, Style};
use std::time::Duration;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const CHANGED: Style = AnsiColor::Cyan.on_default();

/// A bound value wider than this goes below the snippet, not into its label.
const LABEL_VALUE: usize = 40;

/// What all text is laid out for. Each method gives whole lines, with colours.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub sources: &'a Sources,
    pub width: usize,
    /// Show every variable in every state of a trace, not only what changed.
    pub full_states: bool,
}

impl Page<'_> {
    pub fn diagnostics(&self, all: &[Diagnostic]) -> String {
        all.iter().map(|diagnostic| diagnostics::render(diagnostic, self.sources, self.width)).collect()
    }

    pub fn value(&self, value: &Datum) -> String {
        printable(&wrapped("", value, 0, self.width)) + "\n"
    }

    /// The behaviour, and which formula it makes false.
    pub fn violation(&self, outcome: &Outcome) -> String {
        let mut text = String::new();
        if let Some(trace) = outcome.trace.as_ref().filter(|trace| !trace.steps.is_empty()) {
            let refutes = matches!(
                outcome.verdict,
                Verdict::Invariant | Verdict::Property | Verdict::Deadlock | Verdict::Disagreement
            );
            let title = if refutes { "Counterexample" } else { "The behaviour that led to the error" };
            let length = counted(trace.steps.len() as u64, "state");
            text = format!("{BOLD}{title}, {length}:{BOLD:#}\n{}", Counterexample { trace, page: *self, skipped: 0 });
        }
        text + &self.cause(outcome)
    }

    /// Which formula is false, if one is.
    pub fn cause(&self, outcome: &Outcome) -> String {
        if outcome.explanation.is_empty() {
            String::new()
        } else {
            self.explanation(&headline(outcome), &outcome.explanation)
        }
    }

    /// Of formulas that enclose one another only the innermost is shown, with the bound values of all.
    fn explanation(&self, title: &str, reasons: &[Reason]) -> String {
        let reasons: Vec<_> = reasons.iter().filter(|reason| !self.sources.file(reason.span.file).built_in).collect();
        let (mut places, mut short, mut long, mut seen) = (Vec::new(), Vec::new(), String::new(), Vec::new());
        for (index, reason) in reasons.iter().enumerate() {
            for binding @ (name, value) in &reason.bindings {
                if !seen.contains(&binding) {
                    seen.push(binding);
                    match within(value, LABEL_VALUE) {
                        Some(value) => short.push(format!("{name} = {value}")),
                        None => long += &(wrapped(&format!("  where {name} = "), value, 2, self.width) + "\n\n"),
                    }
                }
            }
            if reasons.get(index + 1).is_none_or(|inner| !encloses(reason.span, inner.span)) {
                let bound = std::mem::take(&mut short).join(", ");
                places
                    .push((reason.span, if bound.is_empty() { "false".into() } else { format!("false for {bound}") }));
            }
        }
        diagnostics::render_labelled(title, places, self.sources, self.width) + &printable(&long)
    }

    /// The costliest first.
    pub fn profile(&self, costs: &[Cost]) -> String {
        if costs.is_empty() {
            return String::new();
        }
        let mut costs: Vec<_> = costs.iter().collect();
        costs.sort_by_key(|cost| std::cmp::Reverse((cost.time, cost.evaluations)));
        let mut text = format!("{BOLD}{:>10} {:>15} {:>15}  formula{BOLD:#}\n", "time", "needed", "evaluated");
        for cost in costs {
            let (uses, evaluations) = (grouped(cost.uses).to_string(), grouped(cost.evaluations).to_string());
            let (time, name, location) = (duration(cost.time), printable(&cost.name), self.location(cost.span));
            text += &format!("{time:>10} {uses:>15} {evaluations:>15}  {name}  {DIM}{location}{DIM:#}\n");
        }
        text + "\n"
    }

    pub(super) fn location(&self, span: Span) -> String {
        let path = self.sources.file(span.file).path.to_string_lossy();
        format!("{}:{}", printable(&path), self.sources.start(span).line)
    }
}

pub(super) fn encloses(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

pub(super) fn colour(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Ok => AnsiColor::Green,
        Verdict::Incomplete => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    colour.on_default().bold()
}

pub(super) fn verdict_line(verdict: Verdict, headline: &str) -> String {
    let style = colour(verdict);
    format!("{style}{}:{style:#} {}\n", verdict.name(), printable(headline))
}

/// The summary of writing so many traces, with so many steps.
pub fn generation(outcome: &Outcome, (traces, steps): (u64, u64), folder: &std::path::Path) -> String {
    let written =
        format!("wrote {}, with {} in all, to {}", counted(traces, "trace"), counted(steps, "step"), folder.display());
    match outcome.verdict {
        Verdict::Ok | Verdict::Incomplete => verdict_line(outcome.verdict, &written),
        Verdict::Property => verdict_line(outcome.verdict, "no behaviour reaches the goal"),
        verdict => verdict_line(verdict, &headline(outcome)),
    }
}

pub(super) fn has_totals(statistics: &Statistics) -> bool {
    statistics.generated > 0
        || statistics.distinct > 0
        || statistics.sample.is_some()
        || statistics.checked_states > Some(0)
}

/// The verdict and the totals.
pub fn summary(outcome: &Outcome) -> String {
    let (headline, statistics) = (headline(outcome), &outcome.statistics);
    let without_echo = headline.strip_prefix(outcome.verdict.name()).filter(|_| !violated_name(outcome).is_empty());
    let mut text = verdict_line(outcome.verdict, without_echo.map_or(&*headline, str::trim_start));
    if has_totals(statistics) {
        text += &format!("{}, in {}\n", totals(statistics), duration(statistics.elapsed));
    }
    if let Some(sample) = statistics.sample {
        let caveat = match outcome.verdict {
            Verdict::Ok | Verdict::Incomplete => "This is sampling, not proof: other behaviours may fail. ",
            _ => "",
        };
        text += &format!("{caveat}{DIM}Repeat it with --seed {}.{DIM:#}\n", sample.seed);
    }
    if outcome.verdict == Verdict::Ok && statistics.collision_odds > 0.0 {
        let odds = statistics.collision_odds;
        text += &format!("{DIM}The odds that a fingerprint collision hid a state are {odds:.1e}.{DIM:#}\n");
    }
    text
}

pub(super) fn headline(outcome: &Outcome) -> String {
    let name = violated_name(outcome);
    match (outcome.verdict, outcome.stage) {
        (Verdict::Ok, _) if outcome.statistics.sample.is_some() => "no error found in the sampled behaviours".into(),
        (Verdict::Ok, _) if let Some(states) = outcome.statistics.checked_states => {
            format!(
                "no error found in behaviours of up to {}; longer ones were not checked",
                counted(states - 1, "step")
            )
        }
        (Verdict::Ok, _) => "no error found".into(),
        (Verdict::Assumption, Some(Stage::Postcondition)) => format!("postcondition{name} does not hold"),
        (Verdict::Assumption, _) if name.is_empty() => "an assumption does not hold".into(),
        (Verdict::Assumption, _) => format!("assumption{name} does not hold"),
        (Verdict::Deadlock, _) => "a reachable state has no successor (--no-deadlock allows that)".into(),
        (Verdict::Invariant, _) => format!("invariant{name} is violated"),
        (Verdict::Property, _) => format!("property{name} is violated"),
        (Verdict::Assertion, _) => "an assertion failed".into(),
        (Verdict::Disagreement, _) => "the engines differ, so one of them has a bug".into(),
        (Verdict::EvalError, _) => "an expression could not be evaluated".into(),
        (Verdict::TypeError, _) => "the specification has type errors".into(),
        (Verdict::ParseError, _) => "the specification has errors".into(),
        (Verdict::ConfigError, _) => "the model's configuration has errors".into(),
        (Verdict::Incomplete, _) => "stopped before the end of the search, with no error found so far".into(),
        (Verdict::SystemError, _) => "the check could not be carried out".into(),
    }
}

pub(super) fn totals(statistics: &Statistics) -> String {
    if let Some(sample) = statistics.sample {
        return format!("{}, {}", counted(sample.runs, "complete run"), counted(sample.steps, "step"));
    }
    if let Some(states) = statistics.checked_states {
        let checked = |steps| format!("all behaviours of up to {} checked", counted(steps, "step"));
        return states.checked_sub(1).map_or("no state checked in full".into(), checked);
    }
    let Statistics { distinct, generated, queued, depth, .. } = *statistics;
    let queued = if queued > 0 { format!(", {} queued", grouped(queued)) } else { String::new() };
    format!(
        "{}, {} generated{queued}, depth {}",
        counted(distinct, "distinct state"),
        grouped(generated),
        grouped(depth)
    )
}

pub(super) fn duration(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{:.1} ms", time.as_secs_f64() * 1e3),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
