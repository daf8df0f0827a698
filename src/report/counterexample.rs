//! A behaviour for people: the first state whole, then what each action changed, then the last state whole.

use super::changes::{self, Change, Edit};
use super::layout::{within, wrapped};
use super::text::{BOLD, CHANGED, DIM, Page};
use super::{call, printable};
use crate::engine::{ActionLabel, Step, Trace};
use crate::value::Datum;
use std::fmt::{self, Write};

pub struct Counterexample<'a> {
    pub trace: &'a Trace,
    pub page: Page<'a>,
    /// The states of the behaviour that come before the trace, which is then no lasso.
    pub skipped: usize,
}

impl fmt::Display for Counterexample<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (steps, margin) = (&self.trace.steps, self.margin());
        let Some(last) = steps.last() else { return Ok(()) };
        let cycle_start = self.trace.loop_start.filter(|start| start + 1 < steps.len());
        for (index, step) in steps.iter().enumerate() {
            if cycle_start == Some(index) {
                writeln!(f, "{BOLD}The loop begins:{BOLD:#}")?;
            }
            let title =
                if self.skipped + index == 0 { "initial state".into() } else { self.action(step.action.as_ref()) };
            writeln!(f, "{BOLD}{:>margin$}  {title}{BOLD:#}", self.skipped + index + 1)?;
            match index.checked_sub(1).map(|before| &steps[before]) {
                Some(before) if !self.page.full_states => self.changes(f, before, step)?,
                before => self.state(f, before, step)?,
            }
        }
        if let Some(start) = cycle_start {
            let action = self.action(self.trace.loop_action.as_ref());
            writeln!(f, "{BOLD}Back to state {}, for ever, by {action}{BOLD:#}", start + 1)?;
            self.changes(f, last, &steps[start])?;
        } else if let (Some(_), Some(action)) = (self.trace.loop_start, &self.trace.loop_action) {
            writeln!(f, "{BOLD}It stays in state {}, for ever, by {}{BOLD:#}", steps.len(), self.action(Some(action)))?;
        } else if self.trace.loop_start.is_some() {
            writeln!(f, "{BOLD}It stutters in state {} for ever.{BOLD:#}", steps.len())?;
        }
        if steps.len() > 1 && !self.page.full_states {
            writeln!(f, "{BOLD}State {} in full:{BOLD:#}", self.skipped + steps.len())?;
            self.state(f, None, last)?;
        }
        f.write_char('\n')
    }
}

impl Counterexample<'_> {
    /// Columns for the number of a state.
    fn margin(&self) -> usize {
        (self.skipped + self.trace.steps.len()).to_string().len() + 1
    }

    fn action(&self, label: Option<&ActionLabel>) -> String {
        let Some(label) = label else { return "stuttering".into() };
        format!("{}{BOLD:#}  {DIM}{}", printable(&call(label, ", ")), self.page.location(label.span))
    }

    /// `lead` starts with two columns for a mark.
    fn entry(&self, lead: &str, value: &Datum) -> String {
        let indent = self.margin() + 2;
        printable(&wrapped(&format!("{:indent$}{lead}", ""), value, indent + 2, self.page.width))
    }

    fn state(&self, f: &mut fmt::Formatter<'_>, before: Option<&Step>, step: &Step) -> fmt::Result {
        for variable @ (name, value) in &step.state {
            match before.is_some_and(|before| !before.state.contains(variable)) {
                true => writeln!(f, "{CHANGED}{}{CHANGED:#}", self.entry(&format!("* {name} = "), value))?,
                false => writeln!(f, "{}", self.entry(&format!("  {name} = "), value))?,
            }
        }
        Ok(())
    }

    fn changes(&self, f: &mut fmt::Formatter<'_>, before: &Step, step: &Step) -> fmt::Result {
        for Change { path, edit } in changes::between(&before.state, &step.state) {
            let (lead, value, old) = match edit {
                Edit::Replaced { old, new } => (format!("* {path} = "), new, Some(old)),
                Edit::Added(value) => (format!("+ {path} = "), value, None),
                Edit::Removed(value) => (format!("- {path} was "), value, None),
                Edit::Gained(member) => (format!("+ {path} gains "), member, None),
                Edit::Lost(member) => (format!("- {path} loses "), member, None),
            };
            let entry = self.entry(&lead, value);
            write!(f, "{CHANGED}{entry}{CHANGED:#}")?;
            let room = self.page.width.saturating_sub(entry.chars().count() + "  (was )".len());
            if let Some(old) = old.and_then(|old| within(old, room)) {
                write!(f, "  {DIM}(was {}){DIM:#}", printable(&old))?;
            }
            f.write_char('\n')?;
        }
        Ok(())
    }
}

impl Page<'_> {
    /// One step, under a number, without the place of its action.
    pub fn step(&self, number: usize, before: Option<&Step>, step: &Step) -> String {
        let shown = Counterexample { trace: &Trace::default(), page: *self, skipped: number };
        let unnamed = if before.is_some() { "a step" } else { "initial state" };
        let title = step.action.as_ref().map_or(unnamed.into(), |label| printable(&call(label, ", ")));
        let body = fmt::from_fn(|f| match before {
            Some(before) if !self.full_states => shown.changes(f, before, step),
            before => shown.state(f, before, step),
        });
        format!("{BOLD}{number:>margin$}  {title}{BOLD:#}\n{body}", margin = shown.margin())
    }
}
