//! Tests of the whole front end. Results are compared as text, so that they outlast changes to its parts.

mod configuration;
mod instances;
mod semantics;
mod syntax;

use super::{Failure, Request, load, load_expression};
use crate::ir::{Binder, Expr, Kind, LocalId, Model, Pattern};

/// A root module `Test` with this body and configuration, beside other modules given by name and body.
fn request(body: &str, config: &str, others: &[(&str, &str)]) -> Request {
    let module = |name: &str, body: &str| format!("---- MODULE {name} ---- {body}\n====");
    let mut request = Request::from_text(&module("Test", body), config);
    request.overlay.extend(others.iter().map(|(name, body)| (format!("{name}.tla").into(), module(name, body))));
    request
}

/// Each diagnostic as `line:column message`, followed by its notes.
fn describe(Failure { sources, diagnostics, .. }: Failure) -> String {
    let lines = diagnostics.into_iter().map(|diagnostic| {
        let place = diagnostic.span.map(|span| sources.start(span));
        let place = place.map_or(String::new(), |it| format!("{}:{} ", it.line, it.column));
        diagnostic.notes.iter().fold(place + &diagnostic.message, |text, (_, note)| format!("{text}; {note}"))
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn refuses(request: &Request, wanted: &str) {
    let text = load(request).map_or_else(describe, |_| "nothing".into());
    assert!(text.contains(wanted), "wanted `{wanted}`, got: {text}");
}

/// An expression in prefix form, followed by each top-level definition that it reaches.
fn lowered(expression: &str, request: Option<&Request>) -> String {
    load_expression(expression, request).map_or_else(describe, |(loaded, expr)| {
        let model = &loaded.model;
        let defs = (0..model.defs.len()).filter(|&def| !model.defs[def].nested).map(|def| definition(model, def));
        [show(model, &expr)].into_iter().chain(defs).collect::<Vec<_>>().join("; ")
    })
}

fn form(head: impl Into<String>, parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.is_empty() { head.into() } else { format!("{}({})", head.into(), parts.join(", ")) }
}

fn definition(model: &Model, index: usize) -> String {
    let def = &model.defs[index];
    let head = form(&*def.name, def.params.iter().map(|&param| model.local(param).name.to_string()));
    format!("{}{head} == {}", if def.recursive { "RECURSIVE " } else { "" }, show(model, &def.body))
}

fn show(model: &Model, expr: &Expr) -> String {
    let local = |&local: &LocalId| model.local(local).name.to_string();
    let head = match &expr.kind {
        Kind::Literal(value) => value.to_string(),
        Kind::Variable(variable) => model.variables[variable.0 as usize].name.to_string(),
        Kind::Mapped(mapped, _) => format!("Mapped{}", mapped.0),
        Kind::Local(id, _) => local(id),
        Kind::Call(def, _) => model.def(*def).name.to_string(),
        Kind::Operator(def) => format!("&{}", model.def(*def).name),
        Kind::Let(defs, _) => form("Let", defs.iter().map(|def| definition(model, def.0 as usize))),
        Kind::Op(op, _) => format!("{op:?}"),
        Kind::Native(name, _) => name.to_string(),
        Kind::Bind(binder, bounds, _) => form(
            if let Binder::RecursiveFunction(_) = binder { "RecursiveFunction".into() } else { format!("{binder:?}") },
            bounds.iter().map(|bound| match &bound.pattern {
                Pattern::Name(name) => local(name),
                Pattern::Tuple(names) => form("", names.iter().map(local)),
            }),
        ),
        Kind::Record(fields) => form("Record", fields.iter().map(|(name, _)| name.to_string())),
        Kind::RecordSet(fields) => form("RecordSet", fields.iter().map(|(name, _)| name.to_string())),
        Kind::Except(..) => "Except".into(),
        Kind::Case(..) => "Case".into(),
        Kind::Enabled(_, mapped) => form("Enabled", mapped.iter().map(|mapped| mapped.0.to_string())),
        Kind::Fairness { strong, .. } => if *strong { "SF" } else { "WF" }.into(),
    };
    let mut children = Vec::new();
    expr.for_each_child(|child| children.push(show(model, child)));
    form(head, children)
}
