//! An outcome for programs. Values and traces are in ITF, the Informal Trace Format of Apalache and Quint.

use super::place;
use crate::engine::{ActionCount, ActionLabel, Annotation, Choices, Cost, Outcome, Reach, Reason, Trace};
use crate::source::{Diagnostic, Severity, Sources, Span};
use crate::value::{Datum, Quint};
use serde_json::{Map, Value, json};

/// The verdict and the diagnostics, which every command gives.
pub fn result(outcome: &Outcome, sources: &Sources) -> Value {
    let diagnostics: Value = outcome.diagnostics.iter().map(|each| diagnostic(each, sources)).collect();
    json!({"verdict": outcome.verdict.name(), "diagnostics": diagnostics})
}

/// As [`result`], with all that a search found.
pub fn search_result(outcome: &Outcome, sources: &Sources) -> Value {
    let (mut result, statistics) = (result(outcome, sources), &outcome.statistics);
    if let Some(name) = &outcome.violated {
        result["violated"] = name.as_str().into();
    }
    if let Some(sample) = statistics.sample {
        result["runs"] = sample.runs.into();
        result["steps"] = sample.steps.into();
        result["seed"] = sample.seed.into();
    } else if let Some(states) = statistics.checked_states {
        result["checked_length"] = states.checked_sub(1).into();
    } else {
        result["distinct"] = statistics.distinct.into();
        result["generated"] = statistics.generated.into();
        result["queued"] = statistics.queued.into();
        result["depth"] = statistics.depth.into();
        result["collision_odds"] = statistics.collision_odds.into();
    }
    result["seconds"] = statistics.elapsed.as_secs_f64().into();
    if !outcome.explanation.is_empty() {
        result["explanation"] = outcome.explanation.iter().map(|each| reason(each, sources)).collect();
    }
    if let Some(found) = &outcome.trace {
        result["trace"] = trace(found, sources);
    }
    if !outcome.actions.is_empty() {
        let count = |action: &ActionCount| {
            let object = json!({"name": action.name, "fired": action.has_fired, "steps": action.steps});
            located(object, Some(action.span), sources)
        };
        result["actions"] = outcome.actions.iter().map(count).collect();
    }
    if !outcome.coverage.is_empty() {
        let gap = |(span, reach): (Span, Reach)| {
            located(json!({"formula": sources.text(span), "reached": reach == Reach::NeverTrue}), Some(span), sources)
        };
        result["uncovered"] = super::coverage::gaps(&outcome.coverage).into_iter().map(gap).collect();
    }
    if !outcome.profile.is_empty() {
        result["profile"] = outcome.profile.iter().map(|each| cost(each, sources)).collect();
    }
    result
}

pub fn trace(trace: &Trace, sources: &Sources) -> Value {
    let variables: Value = trace.steps.iter().take(1).flat_map(|step| &step.state).map(|(name, _)| &**name).collect();
    let states = trace.steps.iter().enumerate().map(|(index, step)| {
        let mut meta = json!({"index": index});
        if let Some(label) = &step.action {
            describe(&mut meta, "", label, sources);
        }
        note_draws(&mut meta, "draws", trace.draws.get(index));
        if let Some(variables) = trace.unaliased.get(index) {
            meta["alias"] = alias(&step.state, variables).to_string().into();
        }
        Value::Object([("#meta".to_owned(), meta)].into_iter().chain(fields(&step.state)).collect())
    });
    let mut itf = json!({"#meta": {"format": "ITF"}, "vars": variables});
    itf["states"] = states.collect();
    if let Some(start) = trace.loop_start {
        itf["loop"] = start.into();
    }
    if let Some(label) = &trace.loop_action {
        describe(&mut itf["#meta"], "loop_", label, sources);
        note_draws(&mut itf["#meta"], "loop_draws", trace.draws.get(trace.steps.len()));
    }
    trace.annotation.iter().for_each(|annotation| annotate(&mut itf, annotation));
    itf
}

/// As `quint run --mbt` does.
fn annotate(itf: &mut Value, Annotation { types, choices }: &Annotation) {
    const NAMES: [&str; 2] = ["mbt::actionTaken", "mbt::nondetPicks"];
    itf["#meta"]["varTypes"] = types.iter().cloned().collect();
    if let Some(variables) = itf["vars"].as_array_mut().filter(|_| choices.iter().any(Option::is_some)) {
        variables.extend(NAMES.map(Value::from));
    }
    for (index, choices) in choices.iter().enumerate() {
        let Some(Choices { action, picks }) = choices else { continue };
        itf["states"][index][NAMES[0]] = action.as_str().into();
        itf["states"][index][NAMES[1]] = fields(picks).into();
    }
}

pub fn value(datum: &Datum) -> Value {
    // Not `json!`, which would copy the content at every level of nesting.
    let tagged = |tag: &str, content: Value| Value::Object(Map::from_iter([(tag.to_owned(), content)]));
    let pair = |key: Value, image: &Datum| Value::Array(vec![key, value(image)]);
    match datum {
        Datum::Bool(truth) | Datum::Quint(Quint::Bool(truth)) => (*truth).into(),
        Datum::Int(number) => tagged("#bigint", number.to_string().into()),
        Datum::String(text) | Datum::ModelValue(text) | Datum::Quint(Quint::String(text)) => text.as_str().into(),
        Datum::Symbolic(text) => tagged("#unserializable", text.as_str().into()),
        Datum::Set(members) | Datum::Quint(Quint::Set(members)) => tagged("#set", members.iter().map(value).collect()),
        Datum::Tuple(items) | Datum::Quint(Quint::List(items)) => items.iter().map(value).collect(),
        Datum::Quint(Quint::Tuple(items)) => tagged("#tup", items.iter().map(value).collect()),
        Datum::Quint(Quint::Variant(tag, payload)) => {
            Value::Object(Map::from_iter([("tag".into(), tag.as_str().into()), ("value".into(), value(payload))]))
        }
        // ITF reserves such field names.
        Datum::Record(entries) if entries.iter().any(|(name, _)| name.starts_with('#')) => {
            tagged("#map", entries.iter().map(|(key, image)| pair(key.as_str().into(), image)).collect())
        }
        Datum::Record(entries) | Datum::Quint(Quint::Record(entries)) => Value::Object(fields(entries)),
        Datum::Function(pairs) | Datum::Quint(Quint::Map(pairs)) => {
            tagged("#map", pairs.iter().map(|(key, image)| pair(value(key), image)).collect())
        }
    }
}

fn fields(entries: &[(String, Datum)]) -> Map<String, Value> {
    entries.iter().map(|(name, datum)| (name.clone(), value(datum))).collect()
}

/// Adds `file`, `line` and `column`, which are null without a span.
fn located(mut object: Value, span: Option<Span>, sources: &Sources) -> Value {
    let position = span.map(|span| sources.start(span));
    object["file"] = span.map(|span| sources.file(span.file).path.to_string_lossy()).into();
    object["line"] = position.map(|position| position.line).into();
    object["column"] = position.map(|position| position.column).into();
    object
}

fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let head = json!({"severity": severity, "message": diagnostic.message});
    let mut object = located(head, place(diagnostic, sources), sources);
    object["notes"] =
        diagnostic.notes.iter().map(|(span, note)| located(json!({"message": note}), *span, sources)).collect();
    object
}

fn note_draws(meta: &mut Value, field: &str, draws: Option<&Vec<Datum>>) {
    if let Some(draws) = draws.filter(|draws| !draws.is_empty()) {
        meta[field] = draws.iter().map(value).collect::<Value>().to_string().into();
    }
}

/// What it takes to get from the fields of an ALIAS back to the state.
fn alias(shown: &[(String, Datum)], variables: &[(String, Datum)]) -> Value {
    let derived: Vec<_> = shown.iter().filter(|field| !variables.contains(field)).map(|field| &field.0).collect();
    let hidden: Vec<_> = variables.iter().filter(|variable| !shown.contains(variable)).cloned().collect();
    json!({"derived": derived, "hidden": Map::from_iter(fields(&hidden))})
}

/// The `itf` crate reads no trace whose metadata holds anything but strings, so the arguments are JSON text.
fn describe(meta: &mut Value, prefix: &str, label: &ActionLabel, sources: &Sources) {
    let arguments: Value = label.arguments.iter().map(value).collect();
    let (path, start) = (sources.file(label.span.file).path.display(), sources.start(label.span));
    meta[format!("{prefix}action")] = label.name.as_str().into();
    meta[format!("{prefix}arguments")] = arguments.to_string().into();
    meta[format!("{prefix}location")] = format!("{path}:{}:{}", start.line, start.column).into();
}

fn reason(reason: &Reason, sources: &Sources) -> Value {
    let object = json!({"formula": sources.text(reason.span), "bindings": fields(&reason.bindings)});
    located(object, Some(reason.span), sources)
}

fn cost(cost: &Cost, sources: &Sources) -> Value {
    let seconds = cost.time.as_secs_f64();
    let object = json!({"name": cost.name, "uses": cost.uses, "evaluations": cost.evaluations, "seconds": seconds});
    located(object, Some(cost.span), sources)
}
