//! The spec and its behaviours as values: `Trace`, `CounterExample`, `TLCGet("spec")` and `TLCGet("action")`.

use super::{Table, with};
use crate::engine::{ActionLabel, Step};
use crate::eval::{Call, Flags};
use crate::ir::{Behaviour, Binder, Expr, Kind, Named, Op};
use crate::source::Span;
use crate::value::{Result, Value, fail, function, set};

pub const NATIVES: Table = &[
    ("TLCExt!Trace", with(Flags::HISTORY.union(Flags::STATE), trace)),
    ("TLCExt!CounterExample", with(Flags::VOLATILE, counterexample)),
];

fn trace(call: &mut Call) -> Result<Value> {
    let machine = &*call.machine;
    let states = match &machine.history[..] {
        [] if machine.level == 0 => vec![machine.next().to_vec()],
        [] if machine.level == 1 => vec![machine.current().to_vec()],
        [] => return fail("the behaviour that led to this state is not known here"),
        known => known.to_vec(),
    };
    let variables = &machine.runtime.model.variables;
    let mut records = Vec::new();
    for state in states {
        let mut fields = Vec::new();
        for (variable, value) in variables.iter().zip(state) {
            if value.is_none() {
                return fail(format!("Trace is used before {} has a value", variable.name));
            }
            fields.push((&*variable.name, call.machine.build(value)?));
        }
        records.push(call.record(&fields)?);
    }
    Ok(function::tuple(&records))
}

fn counterexample(call: &mut Call) -> Result<Value> {
    let runtime = call.machine.runtime;
    let trace = runtime.shared.counterexample.lock().clone().unwrap_or_default();
    let numbered = |(index, step): (usize, &Step)| {
        let fields = step.state.iter().map(|(name, datum)| Ok((&**name, Value::from_datum(datum, &runtime.heap)?)));
        Ok(function::tuple(&[Value::index(index + 1), call.record(&fields.collect::<Result<Vec<_>>>()?)?]))
    };
    let mut states = trace.steps.iter().enumerate().map(numbered).collect::<Result<Vec<_>>>()?;
    let onwards = (1..states.len()).map(|to| (to - 1, trace.steps[to].action.as_ref(), to));
    let back = trace.loop_start.map(|to| (states.len() - 1, trace.loop_action.as_ref(), to));
    let edge =
        |(from, label, to): (usize, _, usize)| Ok(function::tuple(&[states[from], action(call, label)?, states[to]]));
    let mut actions = onwards.chain(back).map(edge).collect::<Result<Vec<_>>>()?;
    call.record(&[("action", set::of(&mut actions)?), ("state", set::of(&mut states)?)])
}

fn location(call: &Call, span: Option<Span>) -> Result<Value> {
    let sources = &call.machine.runtime.model.sources;
    let (numbers, module) = span.map_or(([0; 4], "--".into()), |span| {
        let (first, last) =
            (sources.start(span), sources.start(Span { start: span.end.max(span.start + 1) - 1, ..span }));
        let module = sources.file(span.file).path.file_stem().unwrap_or_default().to_string_lossy();
        ([first.line, first.column, last.line, last.column], module)
    });
    let names = ["beginLine", "beginColumn", "endLine", "endColumn"];
    let fields = names.into_iter().zip(numbers.map(|number| Value::index(number as usize)));
    call.record(&fields.chain([("module", call.string(&module))]).collect::<Vec<_>>())
}

fn described(call: &Call, name: &str, span: Option<Span>) -> Result<Value> {
    call.record(&[("name", call.string(name)), ("location", location(call, span)?)])
}

pub fn action(call: &Call, label: Option<&ActionLabel>) -> Result<Value> {
    let Some(label) = label else { return described(call, "UnnamedAction", None) };
    let runtime = call.machine.runtime;
    let plain = described(call, &label.name, Some(label.span))?;
    let definition = runtime.model.defs.iter().find(|def| def.body.span == label.span);
    let Some(definition) = definition.filter(|_| !label.arguments.is_empty()) else { return Ok(plain) };
    let own = &definition.params[definition.params.len().saturating_sub(label.arguments.len())..];
    let names: Vec<_> = own.iter().map(|&param| call.string(&runtime.model.local(param).name)).collect();
    let bound =
        names.iter().zip(&label.arguments).map(|(&name, datum)| Ok((name, Value::from_datum(datum, &runtime.heap)?)));
    let context = function::of(&mut bound.collect::<Result<Vec<_>>>()?)?;
    function::merge(plain, call.record(&[("context", context), ("parameters", function::tuple(&names))])?)
}

/// The fields of `TLCGet("spec")`, each with a formula that belongs there.
struct Parts<'a, 'c, 'r> {
    call: &'a Call<'c, 'r>,
    found: Vec<(&'static str, &'r str, Span)>,
}

impl<'r> Parts<'_, '_, 'r> {
    /// The name and body of the definition that `expr` uses, if it is safe to look into.
    fn opened(&self, expr: &Expr) -> Option<(&'r str, &'r Expr)> {
        let Kind::Call(def, _) = expr.kind else { return None };
        let def = self.call.machine.runtime.model.def(def);
        (!def.recursive && !def.nested).then_some((&def.name, &def.body))
    }

    fn add(&mut self, field: &'static str, name: &'r str, expr: &'r Expr) {
        let (name, expr) = self.opened(expr).unwrap_or((name, expr));
        self.found.push((field, name, expr.span));
    }

    fn add_actions(&mut self, name: &'r str, expr: &'r Expr) {
        match (&expr.kind, self.opened(expr)) {
            (_, Some((name, body))) => self.add_actions(name, body),
            (Kind::Op(Op::Or, parts), _) => parts.iter().for_each(|part| self.add_actions(name, part)),
            (Kind::Bind(Binder::Exists, _, body) | Kind::Let(_, body), _) => self.add_actions(name, body),
            _ => self.add("actions", name, expr),
        }
    }

    fn add_conjuncts(&mut self, is_property: bool, name: &'r str, expr: &'r Expr) {
        let runtime = self.call.machine.runtime;
        let is_temporal = |expr| runtime.flags_of(expr).contains(Flags::TEMPORAL);
        let [initial, temporal] =
            if is_property { ["impliedinits", "impliedtemporals"] } else { ["inits", "temporals"] };
        match (&expr.kind, self.opened(expr)) {
            _ if !is_temporal(expr) => self.add(initial, name, expr),
            (Kind::Call(_, arguments), Some((name, body))) if arguments.is_empty() => {
                self.add_conjuncts(is_property, name, body)
            }
            (Kind::Op(Op::And, parts), _) => parts.iter().for_each(|part| self.add_conjuncts(is_property, name, part)),
            (Kind::Op(Op::Always, inner), _) if !is_temporal(&inner[0]) => match (&inner[0].kind, is_property) {
                (Kind::Op(Op::BoxAction, parts), false) => self.add_actions(name, &parts[0]),
                (Kind::Op(Op::BoxAction, _), true) => self.add("impliedactions", name, &inner[0]),
                _ => self.add(if is_property { "invariants" } else { temporal }, name, &inner[0]),
            },
            _ => self.add(temporal, name, expr),
        }
    }
}

pub fn specification(call: &Call) -> Result<Value> {
    let model = call.machine.runtime.model;
    let mut parts = Parts { call, found: model.variables.iter().map(|it| ("variables", &*it.name, it.span)).collect() };
    match &model.behaviour {
        Behaviour::None => {}
        Behaviour::InitNext(init, next) => {
            parts.add("inits", &init.name, &init.expr);
            parts.add_actions(&next.name, &next.expr);
        }
        Behaviour::Spec(spec) => parts.add_conjuncts(false, &spec.name, &spec.expr),
    }
    model.properties.iter().for_each(|Named { name, expr }| parts.add_conjuncts(true, name, expr));
    let listed = [
        ("invariants", &model.invariants),
        ("constraints", &model.constraints),
        ("actionconstraints", &model.action_constraints),
    ];
    for (field, formulas) in listed {
        formulas.iter().for_each(|Named { name, expr }| parts.add(field, name, expr));
    }
    let field = |field| {
        let members =
            parts.found.iter().filter(|part| part.0 == field).map(|part| described(call, part.1, Some(part.2)));
        Ok((field, set::of(&mut members.collect::<Result<Vec<_>>>()?)?))
    };
    let others = ["variables", "inits", "actions", "temporals", "impliedinits", "impliedactions", "impliedtemporals"];
    call.record(&others.into_iter().chain(listed.map(|it| it.0)).map(field).collect::<Result<Vec<_>>>()?)
}
