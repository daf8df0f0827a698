//! What Quint's model-based testing tools read in a trace: the action that was taken, and the values of its `nondet`s.
//!
//! No engine keeps these. Each step is made again, led by the state that it ends in.

use super::Specification;
use super::lower::{Lowerer, Mode};
use crate::engine::{ActionLabel, Choices, Limits, Step, Trace};
use crate::eval::modules::retrace::{Note, Retrace};
use crate::eval::{Code, Machine, Runtime, on_large_stack};
use crate::ir::{Expr, Model};
use crate::source::Span;
use crate::value::{Datum, Quint, Value};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// Wide choices are first tried with few members, as most are settled by a value that the step leaves behind.
const WIDTHS: [usize; 5] = [8, 64, 512, 8192, BUDGET];

/// How many members are tried for one step.
const BUDGET: usize = 1 << 18;

/// The specification, with its behaviour lowered for retracing once that is needed.
pub struct Retracer {
    spec: Arc<Specification>,
    script: OnceLock<Script>,
}

struct Script {
    model: Model,
    /// The initial action and the step.
    actions: [Expr; 2],
    /// The name of each `nondet`, by the place of its `oneOf`.
    picks: BTreeMap<Span, String>,
}

impl std::fmt::Debug for Retracer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Retracer")
    }
}

impl Retracer {
    pub(super) fn new(spec: Arc<Specification>) -> Retracer {
        Retracer { spec, script: OnceLock::new() }
    }

    fn script(&self, original: &Model) -> Script {
        let mut lowerer = Lowerer::new(&self.spec);
        let behaviour = self.spec.formulas.behaviour.expect("a model has a behaviour");
        super::configure::number_variables(&self.spec, &mut lowerer, behaviour[0]);
        let actions = behaviour.map(|action| lowerer.body_of(&action.into(), Mode::Retrace));
        let picks = std::mem::take(&mut lowerer.picks);
        // Sets must be folded in the same order.
        let model = Model { sources: original.sources.clone(), symbols: original.symbols.clone(), ..lowerer.finish() };
        Script { model, actions, picks }
    }

    /// For a trace of `original`, as its engine gave it.
    pub fn choices(&self, original: &Model, trace: &Trace) -> Vec<Option<Choices>> {
        on_large_stack(|| {
            let (script, limits) = (self.script.get_or_init(|| self.script(original)), Limits::default());
            let runtime = Runtime::new(&script.model, &limits, &());
            let mut m = Machine::new(&runtime, 0);
            let codes = script.actions.each_ref().map(|action| m.compile(action));
            let retrace = |(at, step): (usize, &Step)| {
                m.reset();
                // An initial predicate without assignments reads its own state.
                m.set_current(&values(&trace.steps[at.saturating_sub(1)], &runtime)?);
                let landmark = step.action.as_ref().and_then(|label| landmark(label, original, &runtime));
                let (code, target) = (&codes[at.min(1)], values(step, &runtime)?);
                // A label may name a lambda, which is no landmark.
                let notes = landmark.and_then(|landmark| find(&mut m, code, &target, Some(landmark)));
                Some(script.summary(notes.or_else(|| find(&mut m, code, &target, None))?))
            };
            trace.steps.iter().enumerate().map(retrace).collect()
        })
    }
}

fn values(step: &Step, runtime: &Runtime) -> Option<Vec<Value>> {
    let value = |name: &str| Value::from_datum(&step.state.iter().find(|(own, _)| own == name)?.1, &runtime.heap).ok();
    runtime.model.variables.iter().map(|variable| value(&variable.name)).collect()
}

/// Where two actions lead to the same state, the label tells which one it was.
fn landmark(label: &ActionLabel, original: &Model, runtime: &Runtime) -> Option<(Span, Vec<Value>)> {
    let def = original.defs.iter().find(|def| def.body.span == label.span && *def.name == label.name)?;
    let arguments = label.arguments.iter().map(|argument| Value::from_datum(argument, &runtime.heap).ok());
    Some((def.span, arguments.collect::<Option<_>>()?))
}

fn find(m: &mut Machine, action: &Code, target: &[Value], landmark: Option<(Span, Vec<Value>)>) -> Option<Vec<Note>> {
    let arguments = landmark.iter().flat_map(|(_, arguments)| arguments);
    let hints = m.hints(arguments.chain(target).copied());
    m.local.retrace = Retrace { target: target.into(), landmark, hints, budget: BUDGET, ..Retrace::default() };
    for width in WIDTHS {
        let retrace = &mut m.local.retrace;
        (retrace.width, retrace.has_left_out) = (width, false);
        retrace.notes.clear();
        let fits = action.truth(m).ok()?;
        m.printed.clear();
        if fits {
            return Some(std::mem::take(&mut m.local.retrace.notes));
        } else if !m.local.retrace.has_left_out {
            break;
        }
    }
    None
}

fn variant(tag: &str, payload: Datum) -> Datum {
    Datum::Quint(Quint::Variant(tag.into(), Box::new(payload)))
}

impl Script {
    /// As in Quint, the action is the first to begin after the last arm of an `any` did.
    fn summary(&self, notes: Vec<Note>) -> Choices {
        let none = variant("None", Datum::Quint(Quint::Tuple(Vec::new())));
        let mut picks: BTreeMap<_, _> = self.picks.values().map(|name| (name.clone(), none.clone())).collect();
        let mut action = None;
        for note in notes {
            match note {
                Note::Arm => action = None,
                Note::Action(name) => _ = action.get_or_insert(name),
                Note::Pick(place, value) => {
                    picks.insert(self.picks[&place].clone(), variant("Some", self.model.written(place, &value)));
                }
                Note::Landmark => {}
            }
        }
        Choices { action: action.unwrap_or_default(), picks: picks.into_iter().collect() }
    }
}
