//! The findings on a threshold automaton, for people and for programs.

use super::text::{BOLD, CHANGED, DIM, Page, colour, duration};
use super::{counted, json};
use crate::engine::{Outcome, Verdict};
use crate::threshold::{Automaton, Batch, Finding, Report, Role, Run, Task};
use serde_json::{Value, json};
use std::fmt::Write;

fn assignments(automaton: &Automaton, values: &[i64], symbols: impl Iterator<Item = usize>) -> String {
    let parts: Vec<_> = symbols.map(|it| format!("{} = {}", automaton.symbols[it].name, values[it])).collect();
    if parts.is_empty() { "all 0".into() } else { parts.join(", ") }
}

fn parameters(automaton: &Automaton, run: &Run) -> String {
    let mut parameters = automaton.with_role(Role::Parameter).peekable();
    match parameters.peek() {
        Some(_) => format!(" for {}", assignments(automaton, &run.initial, parameters)),
        None => String::new(),
    }
}

impl Page<'_> {
    fn accelerated_run(&self, automaton: &Automaton, finding: &Finding, run: &Run) -> String {
        let configurations = run.configurations(automaton);
        let varying = || automaton.with_role(Role::Location).chain(automaton.with_role(Role::Shared));
        let whole = |values: &[i64]| {
            assignments(automaton, values, varying().filter(|&it| self.full_states || values[it] != 0))
        };
        let mut text = format!("{BOLD}Counterexample to {}{}:{BOLD:#}\n", finding.name, parameters(automaton, run));
        _ = writeln!(text, "      {}", whole(&run.initial));
        for (index, (step, pair)) in run.steps.iter().zip(configurations.windows(2)).enumerate() {
            for (line, &Batch { rule, count }) in step.iter().enumerate() {
                let (rule, number) =
                    (&automaton.rules[rule], if line == 0 { (index + 1).to_string() } else { String::new() });
                let [from, to] = [rule.from, rule.to].map(|location| &automaton.symbols[location].name);
                let place = self.location(rule.span);
                _ = writeln!(
                    text,
                    "{BOLD}{number:>3}  {count} × rule {}: {from} -> {to}{BOLD:#}  {DIM}{place}{DIM:#}",
                    rule.number
                );
            }
            let shown = match self.full_states || automaton.phase.is_some() {
                true => whole(&pair[1]),
                false => assignments(automaton, &pair[1], varying().filter(|&it| pair[0][it] != pair[1][it])),
            };
            _ = writeln!(text, "      {CHANGED}{shown}{CHANGED:#}");
        }
        let ending = match run.cycle {
            Some(cycle) => &format!("It repeats steps {} to {} for ever, from", cycle + 1, run.steps.len()),
            None if finding.is_safety => "It ends in",
            None => "It stays for ever in",
        };
        text + &format!("{BOLD}{ending}{BOLD:#} {}\n\n", whole(&configurations[run.steps.len()]))
    }

    /// Each counterexample.
    pub fn runs(&self, automaton: &Automaton, report: &Report) -> String {
        report.findings.iter().filter_map(|it| Some(self.accelerated_run(automaton, it, it.run.as_ref()?))).collect()
    }
}

/// The table of findings, and the verdict.
pub fn summary(task: &Task, report: &Report, verdict: Verdict) -> String {
    let (automaton, mut text) = (&task.automaton, String::new());
    let width = report.findings.iter().map(|finding| finding.name.len()).max().unwrap_or(0);
    for finding in &report.findings {
        let result = match &finding.run {
            Some(run) => format!("violated{}", parameters(automaton, run)),
            None => if finding.verdict == Verdict::Ok { "holds" } else { "undecided" }.into(),
        };
        let (kind, style) = (if finding.is_safety { "safety" } else { "liveness" }, colour(finding.verdict));
        let (name, time) = (&finding.name, duration(finding.elapsed));
        _ = writeln!(text, "{name:<width$}  {kind:<8}  {DIM}{time:>8}{DIM:#}  {style}{result}{style:#}");
    }
    if let Some(rounds) = report.diameter {
        _ = writeln!(text, "The diameter is {}.", counted(rounds as u64, "round"));
    }
    let names = |is_meant: fn(&&Finding) -> bool| {
        report.findings.iter().filter(is_meant).map(|finding| &*finding.name).collect::<Vec<_>>().join(", ")
    };
    let headline = match (verdict, task.open_parameters().join(", ")) {
        (Verdict::Ok, open) if open.is_empty() => "no error found, for the given parameters".into(),
        (Verdict::Ok, open) => format!("no error found, for all {open} that meet the assumptions"),
        (Verdict::Incomplete, _) => format!("no error found, but undecided: {}", names(|it| it.reason.is_some())),
        (Verdict::SystemError, _) => "the check could not be carried out".into(),
        _ => format!("violated: {}", names(|finding| finding.run.is_some())),
    };
    let style = colour(verdict);
    text + &format!("\n{style}{}:{style:#} {headline}\n", verdict.name())
}

pub fn json(task: &Task, report: &Report, outcome: &Outcome) -> Value {
    let automaton = &task.automaton;
    let add_run = |mut object: Value, finding: Option<&Finding>| {
        if let Some((run, trace)) = finding.and_then(|finding| finding.run.as_ref().zip(finding.trace(automaton))) {
            let values =
                automaton.with_role(Role::Parameter).map(|it| (automaton.symbols[it].name.clone(), run.initial[it]));
            object["parameters"] = values.collect();
            object["trace"] = json::trace(&trace, &task.sources);
        }
        object
    };
    let row = |finding: &Finding| {
        let seconds = finding.elapsed.as_secs_f64();
        add_run(json!({"name": finding.name, "verdict": finding.verdict.name(), "seconds": seconds}), Some(finding))
    };
    let mut result = add_run(json::result(outcome, &task.sources), report.decisive());
    if let Some(name) = &outcome.violated {
        result["violated"] = name.as_str().into();
    }
    if let Some(rounds) = report.diameter {
        result["diameter"] = rounds.into();
    }
    result["seconds"] = report.elapsed.as_secs_f64().into();
    result["specifications"] = report.findings.iter().map(row).collect();
    result
}
