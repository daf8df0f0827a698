//! Why no action gives an entry.

use super::entry::Entry;
use super::stepper::{Candidate, Node, Stepper, hints, is_action_of};
use crate::eval::{Machine, Watcher};
use crate::explicit::plain;
use crate::explicit::replay::current_action;
use crate::ir::Notation;
use crate::source::Span;
use crate::value::Value;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

/// So many of the possible states, and of each action's steps from one, are looked at.
const EXAMINED: [usize; 2] = [64, 10_000];

/// So many differences are spelt out.
const DIFFERENCES: usize = 3;

/// Why one action does not give an entry.
#[derive(Clone, Debug)]
pub struct Objection {
    pub action: String,
    pub span: Option<Span>,
    pub reason: String,
    /// The least came nearest.
    pub distance: Distance,
    /// The state that it was tried from, among the possible ones.
    pub from: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    /// In so many parts.
    Differs(usize),
    /// After so many guards that held.
    FalseGuard(Reverse<usize>),
    Disabled,
}

/// Keeps the nearest miss of one action.
struct Examiner {
    entry: Rc<Entry>,
    is_init: bool,
    nearest: RefCell<Objection>,
}

impl Examiner {
    fn is_meant(&self, m: &Machine) -> bool {
        self.is_init || is_action_of(m, &self.entry)
    }

    fn offer(&self, m: &Machine, distance: Distance, span: Option<Span>, reason: impl FnOnce() -> String) {
        let nearest = &mut *self.nearest.borrow_mut();
        if distance < nearest.distance {
            if let Some(mut label) = current_action(m) {
                label.restate(m.runtime.model);
                let arguments: Vec<String> = label.arguments.iter().map(ToString::to_string).collect();
                nearest.action =
                    if arguments.is_empty() { label.name } else { format!("{}({})", label.name, arguments.join(", ")) };
            }
            (nearest.distance, nearest.span, nearest.reason) = (distance, span.or(nearest.span), reason());
        }
    }

    fn compare(&self, m: &Machine, state: &[Value]) {
        let (runtime, mut found) = (m.runtime, Vec::new());
        for ((variable, logged), &value) in runtime.model.variables.iter().zip(&self.entry.state).zip(state) {
            logged.iter().for_each(|logged| logged.differences(value, variable.name.to_string(), &mut found));
        }
        let span = m.label.as_ref().map(|(label, _)| m.labels[*label].span);
        self.offer(m, Distance::Differs(found.len()), span, || {
            let mut spelt = match &runtime.model.notation {
                Some(notation) => self.whole_variables(m, state, &**notation),
                None => Vec::from_iter(found.iter().map(|(path, value, logged)| {
                    contrast(path, value.brief(), logged.brief(runtime.model, &runtime.heap))
                })),
            };
            let more = spelt.len().saturating_sub(DIFFERENCES);
            spelt.truncate(DIFFERENCES);
            spelt.extend((more > 0).then(|| format!("and {more} more")));
            match spelt.len() {
                0 => "gives this state, but not in the entry's number of steps".into(),
                _ => format!("gives {}", spelt.join("; ")),
            }
        });
    }

    /// A language with its own notation needs the type of a value to write it, and only variables have one here.
    fn whole_variables(&self, m: &Machine, state: &[Value], notation: &dyn Notation) -> Vec<String> {
        let model = m.runtime.model;
        let variables = model.variables.iter().zip(&self.entry.state).zip(state);
        let differences = variables.filter_map(|((variable, logged), &value)| {
            let logged = logged.as_ref().filter(|logged| !logged.matches(value))?;
            let written = |datum| notation.variable(&variable.name, &datum).to_string();
            let meaning = logged.meanings(model, &m.runtime.heap).next();
            let theirs = meaning.map_or_else(|| logged.guess(model), Value::to_datum);
            Some(contrast(&variable.name, written(value.to_datum()), written(theirs)))
        });
        differences.collect()
    }
}

fn contrast(path: &str, ours: String, logged: String) -> String {
    format!("{path} = {ours}, but the log has {logged}")
}

impl Watcher for Examiner {
    fn guard_fails(&self, m: &Machine, guard: Span, held: usize) {
        // A guard outside the named action has no arguments to go by.
        let is_named = |(label, _): &(usize, _)| self.entry.action.as_deref() == Some(&*m.labels[*label].name);
        if self.is_meant(m) || !m.label.as_ref().is_some_and(is_named) {
            self.offer(m, Distance::FalseGuard(Reverse(held)), Some(guard), || "is not enabled: this is false".into());
        }
    }
}

/// For each action, its nearest miss from any of the states; the nearest of all comes first. No states means Init.
pub fn objections(stepper: &mut Stepper, states: &[Rc<Node>], entry: &Rc<Entry>) -> Vec<Objection> {
    let candidates = if states.is_empty() { stepper.init.clone() } else { stepper.candidates(entry) };
    let origins: Vec<Option<&Rc<Node>>> =
        if states.is_empty() { vec![None] } else { states.iter().take(EXAMINED[0]).map(Some).collect() };
    let mut objections: Vec<(Option<Span>, Objection)> = Vec::new();
    for candidate in candidates.iter() {
        let body = candidate.branch.names.last().map(|name| name.1);
        for (from, &origin) in origins.iter().enumerate() {
            let objection = Objection { from, ..examine(stepper, origin, candidate, entry) };
            match objections.iter_mut().find(|known| known.0 == body) {
                Some((_, known)) if objection.distance < known.distance => *known = objection,
                Some(_) => {}
                None => objections.push((body, objection)),
            }
        }
    }
    objections.sort_by_key(|(_, objection)| objection.distance);
    objections.into_iter().map(|(_, objection)| objection).collect()
}

fn examine(stepper: &mut Stepper, origin: Option<&Rc<Node>>, candidate: &Candidate, entry: &Rc<Entry>) -> Objection {
    stepper.enter(origin);
    let whole = if origin.is_some() { stepper.plan.next.as_ref() } else { stepper.plan.init.first() };
    let (action, span) = match candidate.branch.names.last() {
        Some((name, body)) => (name.to_string(), Some(*body)),
        None => (
            if origin.is_some() { "the next-state action" } else { "the initial predicate" }.into(),
            whole.map(|term| term.0.span),
        ),
    };
    let reason = if entry.arguments.is_some() { "has no step with these arguments" } else { "is not enabled" }.into();
    let nearest = RefCell::new(Objection { action, span, reason, distance: Distance::Disabled, from: 0 });
    let examiner = Rc::new(Examiner { entry: entry.clone(), is_init: origin.is_none(), nearest });
    let (m, mut count) = (&mut stepper.m, 0);
    m.sampler.watcher = Some(examiner.clone());
    m.sampler.hints = Some(hints(m, Some(entry)));
    m.sampler.begin(0);
    // An error can only come from a step that the entry rules out, and ends the search for a nearer one.
    _ = m.solve(&candidate.action, &mut |m| {
        if examiner.is_meant(m) {
            let state = plain::next_state(m, "")?;
            examiner.compare(m, &state);
        }
        count += 1;
        Ok(count < EXAMINED[1])
    });
    m.printed.clear();
    examiner.nearest.borrow().clone()
}
