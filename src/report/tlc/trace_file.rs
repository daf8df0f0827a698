//! A counterexample as a file, in the formats of `-dumpTrace`.

use super::dump::{self, Dump};
use super::{Location, definition};
use crate::engine::{ActionLabel, Trace};
use crate::ir::Model;
use crate::report::{call, json};
use crate::value::Datum;
use serde_json::{Value, json};
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// TLC's `CounterExample` record, with sets as arrays and functions as objects.
    Json,
    /// As `Json`, but with each variable's value as TLA+ text, which loses nothing.
    Exact,
    Itf,
    /// A module that defines `CounterExample`.
    Module,
    /// A module that defines `Trace`, the sequence of states.
    States,
    /// A module with an action constraint that allows only the trace's actions.
    Actions,
    Dot,
}

impl Format {
    pub fn named(name: &str) -> Option<Format> {
        Some(match name.to_ascii_lowercase().as_str() {
            "json" => Format::Json,
            "tlc" => Format::Exact,
            "itf" => Format::Itf,
            "tla" => Format::Module,
            "tlcplain" => Format::States,
            "tlcaction" => Format::Actions,
            "dot" => Format::Dot,
            _ => return None,
        })
    }

    /// `name` is that of the module, where the file is one.
    pub fn write(self, mut out: impl Write, name: &str, trace: &Trace, model: &Model) -> io::Result<()> {
        let module = |body: String| format!("---- MODULE {name} ----\n{body}\n\n====\n");
        let states = || trace.steps.iter().map(|step| Datum::Record(step.state.clone())).collect();
        let text = match self {
            Format::Json => as_json(trace, model, states()),
            Format::Exact => {
                let texts = |state: &[(String, Datum)]| {
                    Datum::Record(state.iter().map(|(name, value)| (name.clone(), string(value))).collect())
                };
                as_json(trace, model, trace.steps.iter().map(|step| texts(&step.state)).collect())
            }
            Format::Itf => format!("{}\n", json::trace(trace, &model.sources)),
            Format::Module => {
                module(format!("LOCAL INSTANCE TLC\n\nCounterExample ==\n    {}", graph(trace, model, states())))
            }
            Format::States => module(format!("LOCAL INSTANCE TLC\n\nTrace ==\n    {}", Datum::Tuple(states()))),
            Format::Actions => module(actions(trace, model)),
            Format::Dot => return dot(out, trace),
        };
        out.write_all(text.as_bytes())?;
        out.flush()
    }
}

/// Each step that has an action: where from, by what, and where to.
fn edges(trace: &Trace) -> impl Iterator<Item = (usize, &ActionLabel, usize)> {
    let steps =
        trace.steps.iter().enumerate().skip(1).filter_map(|(to, step)| Some((to - 1, step.action.as_ref()?, to)));
    steps.chain(trace.loop_action.iter().zip(trace.loop_start).map(|(label, to)| (trace.steps.len() - 1, label, to)))
}

fn string(value: impl ToString) -> Datum {
    Datum::String(value.to_string())
}

fn record<const N: usize>(fields: [(&str, Datum); N]) -> Vec<(String, Datum)> {
    fields.map(|(name, value)| (name.to_owned(), value)).into()
}

fn graph(trace: &Trace, model: &Model, states: Vec<Datum>) -> Datum {
    let nodes: Vec<_> =
        (1usize..).zip(states).map(|(level, state)| Datum::Tuple(vec![Datum::Int(level.into()), state])).collect();
    let steps = edges(trace)
        .map(|(from, label, to)| Datum::Tuple(vec![nodes[from].clone(), action(label, model), nodes[to].clone()]));
    Datum::Record(record([("action", Datum::Set(steps.collect())), ("state", Datum::Set(nodes))]))
}

fn action(label: &ActionLabel, model: &Model) -> Datum {
    let Location { first, last, module } = Location::of_action(label, &model.sources);
    let location = record([
        ("beginLine", Datum::Int(first.line.into())),
        ("beginColumn", Datum::Int(first.column.into())),
        ("endLine", Datum::Int(last.line.into())),
        ("endColumn", Datum::Int(last.column.into())),
        ("module", string(module)),
    ]);
    let mut fields = record([("name", string(&label.name)), ("location", Datum::Record(location))]);
    if let Some(def) =
        definition(label, model).filter(|def| !def.params.is_empty() && def.params.len() == label.arguments.len())
    {
        let names = || def.params.iter().map(|&parameter| model.local(parameter).name.to_string());
        let context = Datum::Record(names().zip(label.arguments.iter().cloned()).collect());
        fields.extend(record([("context", context), ("parameters", Datum::Tuple(names().map(string).collect()))]));
    }
    Datum::Record(fields)
}

fn as_json(trace: &Trace, model: &Model, states: Vec<Datum>) -> String {
    let variables: Vec<_> = trace.steps.iter().take(1).flat_map(|step| &step.state).map(|(name, _)| name).collect();
    format!("{}\n", json!({"counterexample": plain_json(&graph(trace, model, states)), "vars": variables}))
}

/// As the `Json` module writes a value.
fn plain_json(datum: &Datum) -> Value {
    match datum {
        Datum::Bool(truth) => (*truth).into(),
        Datum::Int(number) => Value::Number(number.to_string().parse().expect("an integer is a JSON number")),
        Datum::String(text) | Datum::ModelValue(text) | Datum::Symbolic(text) => text.as_str().into(),
        Datum::Quint(value) => value.to_string().into(),
        Datum::Set(items) | Datum::Tuple(items) => items.iter().map(plain_json).collect(),
        Datum::Record(fields) => fields.iter().map(|(name, value)| (name.clone(), plain_json(value))).collect(),
        Datum::Function(pairs) => pairs.iter().map(|(key, value)| (key.to_string(), plain_json(value))).collect(),
    }
}

fn actions(trace: &Trace, model: &Model) -> String {
    let arms: String = edges(trace)
        .map(|(from, label, _)| format!("    \\/ _idx = {} /\\ {}\n", from + 1, call(label, ", ")))
        .collect();
    format!(
        "EXTENDS {}\n\n_length == {}\n\n_next(_idx) ==\n{}\n\
         _actionConstraint == _next(LET _T == INSTANCE TLC IN _T!TLCGet(\"level\"))",
        model.name,
        edges(trace).count(),
        if arms.is_empty() { "    FALSE\n" } else { &arms },
    )
}

fn dot(out: impl Write, trace: &Trace) -> io::Result<()> {
    let mut graph = Dump::begin(out, dump::Format::Dot { labels: true, colours: false })?;
    (0..).zip(&trace.steps).try_for_each(|(number, step)| graph.state(number, &step.state, number == 0))?;
    edges(trace).try_for_each(|(from, label, to)| graph.step(from as u64, to as u64, label))?;
    graph.end()
}
