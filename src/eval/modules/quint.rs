//! What Quint needs beyond TLA+: its errors, and its runs.
//!
//! A run is evaluated as an expression with effects. Assigning fills the next state, a choice is drawn at random, and
//! `then` makes the next state the current one. The flags keep temporaries alive until the run ends.

use super::{Table, pure, with};
use crate::eval::{Call, Dice, Flags, Machine};
use crate::source::Span;
use crate::value::{Cause, Error, Form, Result, Value, fail, function};
use hashbrown::HashMap;

pub(super) const EFFECT: Flags = Flags::MUTATES.union(Flags::STATE).union(Flags::PRIME);

pub const NATIVES: Table = &[
    ("Quint!Undefined", pure(undefined)),
    ("Quint!Assert", pure(assert)),
    ("Quint!Debug", with(Flags::PRINTS, debug)),
    ("Quint!Assign", with(EFFECT, assign)),
    ("Quint!All", with(EFFECT, all)),
    ("Quint!Any", with(EFFECT, any)),
    ("Quint!Pick", with(EFFECT, pick)),
    ("Quint!Step", with(EFFECT, step)),
    ("Quint!Then", with(EFFECT, then)),
    ("Quint!Reps", with(EFFECT, reps)),
    ("Quint!Expect", with(EFFECT, expect)),
    ("Quint!With", with(EFFECT, |call| call.lazy(0).and_then(|value| call.apply(1, &[value])))),
    ("Quint!Afresh", with(EFFECT, afresh)),
    ("Quint!Once", with(EFFECT, once)),
];

/// As in Quint, a failed choice tries every other member if each part of it has fewer values than this.
const RETRIED: f64 = 100.0;
const MOST_RETRIES: f64 = 1e6;

/// The run that a machine is executing.
#[derive(Default)]
pub struct Run {
    dice: Dice,
    pub has_drawn: bool,
    /// The step that was last begun.
    pub step: Option<Span>,
    /// The states so far, each with the step that led to it.
    pub states: Vec<(Option<Span>, Vec<Value>)>,
    /// Local values that outlast the state in which they were computed.
    kept: HashMap<i64, Value>,
}

impl Machine<'_> {
    pub fn begin_run(&mut self, seed: u64) {
        self.local.run = Run { dice: Dice::of(seed, 0), ..Run::default() };
        self.reset();
    }

    /// Enters the next state.
    pub fn shift(&mut self) {
        let state = self.next().to_vec();
        self.set_current(&state);
        self.local.run.states.push((self.local.run.step, state));
    }

    fn restore_next(&mut self, next: &[Value]) {
        self.next[..next.len()].copy_from_slice(next);
        self.stamps[1] = self.fresh_stamp();
    }

    fn dice(&mut self) -> &mut Dice {
        self.local.run.has_drawn = true;
        &mut self.local.run.dice
    }
}

fn shown(call: &Call, value: Value) -> String {
    call.machine.runtime.model.written(call.span, &value.to_datum()).to_string()
}

fn undefined(call: &mut Call) -> Result<Value> {
    let (message, values) = (call.text(0)?, call.sequence(1)?);
    let values = values.iter().map(|&value| shown(call, value)).chain([String::new()]);
    fail(message.split("{}").zip(values).map(|(text, value)| text.to_owned() + &value).collect::<String>())
}

fn assert(call: &mut Call) -> Result<Value> {
    if call.bool(0)? { Ok(Value::TRUE) } else { Err(Error::new(Cause::Assertion, "the assertion failed")) }
}

fn debug(call: &mut Call) -> Result<Value> {
    let (label, value) = (call.text(0)?, call.value(1)?);
    let line = format!("> {label} {}", shown(call, value));
    call.machine.printed.push(line);
    Ok(value)
}

fn assign(call: &mut Call) -> Result<Value> {
    let (variable, value) = (call.int(0)? as usize, call.value(1)?);
    call.machine.next[variable] = value;
    call.machine.stamps[1] = call.machine.fresh_stamp();
    Ok(Value::TRUE)
}

/// Takes back the assignments of an action that turns out to be disabled.
fn attempt(call: &mut Call, action: impl FnOnce(&mut Call) -> Result<bool>) -> Result<bool> {
    let before = call.machine.next().to_vec();
    let is_enabled = action(call)?;
    if !is_enabled {
        call.machine.restore_next(&before);
    }
    Ok(is_enabled)
}

fn all(call: &mut Call) -> Result<Value> {
    attempt(call, |call| crate::eval::lazy::all(0..call.arguments.len(), |part| call.bool(part))).map(Value::bool)
}

/// Tries the numbers below `count` in random order.
fn some(call: &mut Call, count: usize, mut action: impl FnMut(&mut Call, usize) -> Result<bool>) -> Result<Value> {
    let mut untried: Vec<usize> = (0..count).collect();
    while !untried.is_empty() {
        let drawn = if count > 1 { call.machine.dice().below(untried.len()) } else { 0 };
        if attempt(call, |call| action(call, untried.swap_remove(drawn)))? {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

fn any(call: &mut Call) -> Result<Value> {
    some(call, call.arguments.len(), |call, arm| call.bool(arm))
}

fn is_retried(machine: &Machine, set: Value) -> bool {
    match set.form() {
        Form::FunctionSet => is_retried(machine, set.items()[1]),
        Form::Product => function::results(set.items()[0]).iter().all(|&part| is_retried(machine, part)),
        _ => machine.estimate(set) < RETRIED,
    }
}

fn pick(call: &mut Call) -> Result<Value> {
    let mut set = call.lazy(0)?;
    // A draw from a part of a set can miss.
    if matches!(set.form(), Form::Filter | Form::Difference | Form::Intersection | Form::Union | Form::Flatten) {
        set = call.machine.build(set)?;
    }
    if is_retried(call.machine, set) && call.machine.estimate(set) <= MOST_RETRIES {
        let members = call.machine.members(set)?;
        return some(call, members.len(), |call, at| call.apply(1, &[members[at]])?.to_bool());
    }
    let mut dice = Dice(call.machine.dice().roll());
    match call.machine.draw(set, &mut dice, false)? {
        Some(member) => call.apply(1, &[member]),
        None => Ok(Value::FALSE),
    }
}

fn step(call: &mut Call) -> Result<Value> {
    call.machine.local.run.step = Some(call.span);
    call.lazy(0)
}

/// Fails at the step that was disabled.
fn proceed(call: &mut Call, is_enabled: bool) -> Result<()> {
    match is_enabled {
        true => Ok(()),
        false => Err(Box::new(Error {
            span: call.machine.local.run.step,
            ..*Error::new(Cause::Assertion, "the run cannot go on, as this is false")
        })),
    }
}

fn then(call: &mut Call) -> Result<Value> {
    call.bool(0).and_then(|is_enabled| proceed(call, is_enabled))?;
    call.machine.shift();
    call.lazy(1)
}

fn reps(call: &mut Call) -> Result<Value> {
    for round in 0..call.int(0)? {
        if round > 0 {
            call.machine.shift();
        }
        call.apply(1, &[Value::int(round)])?.to_bool().and_then(|is_enabled| proceed(call, is_enabled))?;
    }
    Ok(Value::TRUE)
}

/// Reads the next state, and leaves it to be entered again.
fn expect(call: &mut Call) -> Result<Value> {
    call.bool(0).and_then(|is_enabled| proceed(call, is_enabled))?;
    let next = call.machine.next().to_vec();
    call.machine.shift();
    call.lazy(1)?;
    call.machine.local.run.states.pop();
    call.machine.restore_next(&next);
    Ok(Value::TRUE)
}

fn afresh(call: &mut Call) -> Result<Value> {
    let cell = call.int(0)?;
    call.machine.local.run.kept.remove(&cell);
    call.lazy(1)
}

fn once(call: &mut Call) -> Result<Value> {
    let cell = call.int(0)?;
    if let Some(&value) = call.machine.local.run.kept.get(&cell) {
        return Ok(value);
    }
    let value = call.value(1)?;
    call.machine.local.run.kept.insert(cell, value);
    Ok(value)
}
