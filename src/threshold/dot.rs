//! The automaton as a graph for Graphviz.

use super::automaton::{Automaton, Role, Rule};
use super::formula::Formula;
use crate::source::Sources;
use std::fmt::Write;

fn quoted(lines: &[String]) -> String {
    let escaped: Vec<_> = lines.iter().map(|line| line.replace('\\', "\\\\").replace('"', "\\\"")).collect();
    format!("\"{}\"", escaped.join("\\n"))
}

fn label(automaton: &Automaton, sources: &Sources, rule: &Rule) -> String {
    let guard = sources.text(rule.guard_span).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines =
        vec![if rule.guard == Formula::TRUE { rule.number.clone() } else { format!("{}: {guard}", rule.number) }];
    lines.extend(rule.increments.iter().map(|&(symbol, by)| format!("{} += {by}", automaton.symbols[symbol].name)));
    quoted(&lines)
}

/// Locations that may hold processes at the start have two borders.
pub fn dot(automaton: &Automaton, sources: &Sources) -> String {
    let starts_empty = automaton.starts_at_zero(&Formula::TRUE);
    let name = |symbol: usize| quoted(std::slice::from_ref(&automaton.symbols[symbol].name));
    let mut text = format!("digraph {} {{\n  rankdir=LR;\n", quoted(std::slice::from_ref(&automaton.name)));
    for location in automaton.with_role(Role::Location) {
        _ = writeln!(text, "  {}{};", name(location), if starts_empty[location] { "" } else { " [peripheries=2]" });
    }
    for rule in &automaton.rules {
        _ = writeln!(text, "  {} -> {} [label={}];", name(rule.from), name(rule.to), label(automaton, sources, rule));
    }
    text + "}\n"
}
