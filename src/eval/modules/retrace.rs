//! Finds out how a Quint action led to a known state: by which actions, and with which choices.
//!
//! An assignment is a test against that state. The parts of a Quint action update different variables and cannot read
//! each other's updates, so the first way in which one part fits is as good as any, and no part is ever taken back
//! for the sake of a later one.

use super::quint::EFFECT;
use super::{Table, with};
use crate::eval::{Call, Dice, Machine};
use crate::source::Span;
use crate::value::{Cause, Datum, Error, Result, Value};

pub const NATIVES: Table = &[
    ("Retrace!Assign", with(EFFECT, assign)),
    ("Retrace!Any", with(EFFECT, any)),
    ("Retrace!Pick", with(EFFECT, pick)),
    ("Retrace!Action", with(EFFECT, action)),
];

/// What happened on the way.
#[derive(Debug, PartialEq)]
pub enum Note {
    /// An arm of an `any` began.
    Arm,
    /// The action with this name began.
    Action(String),
    /// That was the one that the step is known to have passed through.
    Landmark,
    /// At this `oneOf`.
    Pick(Span, Datum),
}

#[derive(Default)]
pub struct Retrace {
    pub target: Vec<Value>,
    /// An action, by the place of its name, with its arguments. It begins before the step's first assignment.
    pub landmark: Option<(Span, Vec<Value>)>,
    /// What a choice from a wide set tries first.
    pub hints: Vec<Value>,
    /// How many members each choice tries.
    pub width: usize,
    /// How many all choices together may still try.
    pub budget: usize,
    pub has_left_out: bool,
    pub notes: Vec<Note>,
}

/// Keeps the notes only of what succeeds. A way that the step did not take may well be undefined.
fn attempt(call: &mut Call, way: impl FnOnce(&mut Call) -> Result<bool>) -> Result<bool> {
    let known = call.machine.local.retrace.notes.len();
    let result = way(call);
    let fits = call.machine.attempt(|_| result)? == Some(true);
    if !fits {
        call.machine.local.retrace.notes.truncate(known);
    }
    Ok(fits)
}

fn assign(call: &mut Call) -> Result<Value> {
    let Retrace { landmark, notes, .. } = &call.machine.local.retrace;
    if landmark.is_some() && !notes.contains(&Note::Landmark) {
        return Ok(Value::FALSE);
    }
    let (variable, value) = (call.int(0)? as usize, call.lazy(1)?);
    call.machine.equal(call.machine.local.retrace.target[variable], value).map(Value::bool)
}

fn any(call: &mut Call) -> Result<Value> {
    for arm in 0..call.arguments.len() {
        let way = |call: &mut Call| {
            call.machine.local.retrace.notes.push(Note::Arm);
            call.bool(arm)
        };
        if attempt(call, way)? {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

/// The members of a set that are worth trying.
fn candidates(m: &mut Machine, set: Value) -> Result<Vec<Value>> {
    let width = m.local.retrace.width;
    if m.estimate(set) <= width as f64 {
        return Ok(m.members(set)?.to_vec());
    }
    m.local.retrace.has_left_out = true;
    let mut members = Vec::new();
    for hint in m.local.retrace.hints.clone() {
        if members.len() < width && m.attempt(|m| m.contains(set, hint))? == Some(true) {
            members.push(hint);
        }
    }
    // The choice may not matter, or only a little.
    for draw in 0..width.isqrt() {
        members.extend(m.draw(set, &mut Dice::of(0, draw as u64), draw % 2 == 1)?);
    }
    Ok(members)
}

fn pick(call: &mut Call) -> Result<Value> {
    let set = call.lazy(0)?;
    for member in candidates(call.machine, set)? {
        let budget = &mut call.machine.local.retrace.budget;
        *budget = budget.checked_sub(1).ok_or_else(|| Error::new(Cause::Limit, "too many choices were tried"))?;
        if attempt(call, |call| call.apply(1, &[member])?.to_bool())? {
            call.machine.local.retrace.notes.push(Note::Pick(call.span, member.to_datum()));
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

/// Takes the action's body, its name, and its arguments.
fn action(call: &mut Call) -> Result<Value> {
    let name = call.text(1)?.into();
    call.machine.local.retrace.notes.push(Note::Action(name));
    if let Some((_, arguments)) = call.machine.local.retrace.landmark.clone().filter(|known| known.0 == call.span) {
        let given = arguments.len() + 2 == call.arguments.len();
        let is_same = |call: &mut Call| {
            crate::eval::lazy::all((2..).zip(arguments), |(at, known)| {
                call.lazy(at).and_then(|own| call.machine.equal(own, known))
            })
        };
        if !given || attempt(call, is_same)? {
            call.machine.local.retrace.notes.push(Note::Landmark);
        }
    }
    call.lazy(0)
}
