//! What a run left out: actions that never fired, and subexpressions that were never reached or never true.

use super::text::{BOLD, DIM, Page, encloses};
use super::{grouped, printable};
use crate::engine::{ActionCount, Outcome, Reach, Verdict};
use crate::source::Span;

/// A formula is cut off after so many characters.
const EXCERPT: usize = 60;

/// The outermost formulas that were never reached, and the innermost that were never true.
pub fn gaps(coverage: &[(Span, Reach)]) -> Vec<(Span, Reach)> {
    let mut gaps = Vec::<(Span, Reach)>::new();
    for (at, &(span, reach)) in coverage.iter().enumerate() {
        let mut inner = coverage[at + 1..].iter().take_while(|(inner, _)| encloses(span, *inner)).map(|inner| inner.1);
        let is_gap = match reach {
            Reach::Covered => false,
            Reach::NeverTrue => !inner.any(|inner| inner == Reach::NeverTrue),
            Reach::Unreached => inner.all(|inner| inner == Reach::Unreached),
        };
        if is_gap && !gaps.last().is_some_and(|&(outer, reach)| reach == Reach::Unreached && encloses(outer, span)) {
            gaps.push((span, reach));
        }
    }
    gaps
}

/// What there is to say of an action.
pub fn activity(action: &ActionCount) -> String {
    match action.steps {
        _ if !action.has_fired => "never".into(),
        Some(steps) => grouped(steps).to_string(),
        None => "fired".into(),
    }
}

impl Page<'_> {
    /// After `ok`: an action that never fires may well make that mean less than it seems to.
    pub fn idle_actions(&self, outcome: &Outcome) -> String {
        let idle = outcome.actions.iter().filter(|action| !action.has_fired && outcome.verdict == Verdict::Ok);
        let line = |action: &ActionCount| {
            format!("Never fired: {}  {DIM}{}{DIM:#}\n", printable(&action.name), self.location(action.span))
        };
        idle.map(line).collect()
    }

    pub fn coverage(&self, outcome: &Outcome) -> String {
        let mut text = String::new();
        for (index, action) in outcome.actions.iter().enumerate() {
            if index == 0 {
                text += &format!("{BOLD}{:>15}  action{BOLD:#}\n", "steps");
            }
            text += &format!(
                "{:>15}  {}  {DIM}{}{DIM:#}\n",
                activity(action),
                printable(&action.name),
                self.location(action.span)
            );
        }
        for (span, reach) in gaps(&outcome.coverage) {
            let words: Vec<&str> = self.sources.text(span).split_whitespace().collect();
            let formula = console::truncate_str(&printable(&words.join(" ")), EXCERPT, "…").into_owned();
            let gap = if reach == Reach::Unreached { "never reached" } else { "never true" };
            text += &format!("{gap:>15}  {formula}  {DIM}{}{DIM:#}\n", self.location(span));
        }
        if text.is_empty() { text } else { text + "\n" }
    }
}
