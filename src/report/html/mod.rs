//! One page that needs nothing else: the verdict, the behaviour, coverage, and the shape of the state space.
//!
//! All markup is made here, with every text from a spec passing through [`Text`]. The script only shows and hides.

mod chart;
mod graph;
mod source;
mod stepper;

pub use graph::Graph;

use super::text::{Page, duration, has_totals, headline, totals};
use super::{coverage, printable};
use crate::engine::{Outcome, Verdict};
use crate::ir::Model;
use std::fmt::{self, Display, Formatter};

/// Values are broken into lines of so many columns.
const WIDTH: usize = 90;

/// Shows as text, in an element or in a quoted attribute.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        printable(&self.0.to_string()).chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => character.fmt(f),
        })
    }
}

pub struct Report<'a> {
    pub model: &'a Model,
    /// Each engine that ran, by name, with what it found.
    pub runs: &'a [(&'a str, &'a Outcome)],
    /// The states at each depth of a search.
    pub levels: &'a [u64],
    pub graph: Option<&'a Graph>,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (name, page) =
            (Text(&self.model.name), Page { sources: &self.model.sources, width: WIDTH, full_states: true });
        let policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
        writeln!(f, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">")?;
        writeln!(f, "<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">")?;
        writeln!(f, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")?;
        writeln!(f, "<title>{name} · kripke</title><style>\n{}</style></head>", include_str!("report.css"))?;
        writeln!(
            f,
            "<body><header><h1>{name}</h1><span>kripke {}</span></header><div class=\"verdicts\">",
            env!("CARGO_PKG_VERSION")
        )?;
        self.runs.iter().try_for_each(|(engine, outcome)| verdict(f, engine, outcome, page))?;
        writeln!(f, "</div>")?;
        for (at, (engine, outcome)) in self.runs.iter().enumerate() {
            // A comparison's result repeats that of one of its engines.
            let is_same = |other: &Outcome| other.trace == outcome.trace && other.diagnostics == outcome.diagnostics;
            if at == 0 && self.runs[1..].iter().any(|(_, other)| is_same(other)) {
                continue;
            }
            let by = if self.runs.len() > 1 { format!(" · {}", Text(engine)) } else { String::new() };
            if let Some(trace) = outcome.trace.as_ref().filter(|trace| !trace.steps.is_empty()) {
                section(f, &format!("Behaviour{by}"), stepper::Stepper { trace, page })?;
            }
            let messages =
                anstream::adapter::strip_str(&(page.cause(outcome) + &page.diagnostics(&outcome.diagnostics)))
                    .to_string();
            if !messages.is_empty() {
                section(f, &format!("Details{by}"), format_args!("<pre>{}</pre>", Text(messages.trim_end())))?;
            }
        }
        if !self.levels.is_empty() {
            section(f, "States per level", chart::Chart(self.levels))?;
        }
        self.graph.iter().try_for_each(|graph| section(f, "State graph", graph))?;
        if let Some((_, outcome)) =
            self.runs.iter().find(|(_, outcome)| !outcome.actions.is_empty() || !outcome.coverage.is_empty())
        {
            section(
                f,
                "Coverage",
                format_args!("{}{}", Actions(outcome, page), source::Listing { outcome, sources: page.sources }),
            )?;
        }
        writeln!(f, "<script>\n{}</script></body></html>", include_str!("report.js"))
    }
}

/// `title` is markup.
fn section(f: &mut Formatter<'_>, title: &str, body: impl Display) -> fmt::Result {
    writeln!(f, "<section><h2>{title}</h2>\n{body}</section>")
}

fn verdict(f: &mut Formatter<'_>, engine: &str, outcome: &Outcome, page: Page) -> fmt::Result {
    let tone = match outcome.verdict {
        Verdict::Ok => "good",
        Verdict::Incomplete => "open",
        _ => "bad",
    };
    let statistics = &outcome.statistics;
    write!(f, "<div class=\"verdict {tone}\"><p><b>{}</b> {}</p>", outcome.verdict.name(), Text(headline(outcome)))?;
    let counts = if has_totals(statistics) { format!(" · {}", totals(statistics)) } else { String::new() };
    write!(f, "<p class=\"quiet\">{}{} · {}</p>", Text(engine), Text(counts), duration(statistics.elapsed))?;
    if let Some(sample) = statistics.sample {
        write!(f, "<p class=\"quiet\">This is sampling, not proof. Repeat it with --seed {}.</p>", sample.seed)?;
    }
    let idle = anstream::adapter::strip_str(&page.idle_actions(outcome)).to_string();
    idle.lines().try_for_each(|line| write!(f, "<p>{}</p>", Text(line)))?;
    writeln!(f, "</div>")
}

struct Actions<'a>(&'a Outcome, Page<'a>);

impl Display for Actions<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Actions(Outcome { actions, .. }, page) = self;
        let most = actions.iter().filter_map(|action| action.steps).max().unwrap_or(0).max(1);
        writeln!(
            f,
            "<table class=\"actions\"><tr><th>action</th><th>defined at</th><th class=\"number\">steps</th><th></th></tr>"
        )?;
        for action in actions {
            let (name, place, steps) =
                (Text(&action.name), Text(page.location(action.span)), coverage::activity(action));
            let (class, share) =
                (if action.has_fired { "" } else { "idle" }, 100.0 * action.steps.unwrap_or(0) as f64 / most as f64);
            write!(f, "<tr class=\"{class}\"><td><code>{name}</code></td><td class=\"quiet\">{place}</td>")?;
            writeln!(
                f,
                "<td class=\"number\">{steps}</td><td class=\"share\"><div style=\"width:{share:.1}%\"></div></td></tr>"
            )?;
        }
        writeln!(f, "</table>")
    }
}
