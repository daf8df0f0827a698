//! The modules TLC and TLCExt, bar registers and reflection; and `SelectSeq`.

use super::{READS, Table, pure, with};
use crate::eval::{Call, Flags};
use crate::value::group::each_rearrangement;
use crate::value::set::{self, Items};
use crate::value::{Cause, Error, Form, Result, Value, digest, fail, function};
use std::time::SystemTime;

pub const NATIVES: Table = &[
    ("Sequences!SelectSeq", pure(select_sequence)),
    ("TLC!Print", with(Flags::PRINTS, print)),
    ("TLC!PrintT", with(Flags::PRINTS, print_true)),
    ("TLC!Assert", pure(assert)),
    ("TLC!TLCEval", pure(|call| call.value(0))),
    ("TLC!ToString", pure(to_string)),
    ("TLC!Permutations", pure(permutations)),
    ("TLC!SortSeq", pure(sort_sequence)),
    ("TLC!Any", pure(|_| Ok(Value::object(Form::Anything, &[])))),
    ("TLC!JavaTime", with(READS, seconds)),
    ("TLCExt!AssertError", with(Flags::MUTATES, assert_error)),
    ("TLCExt!TLCModelValue", pure(model_value)),
    ("TLCExt!TLCFP", pure(hash)),
    ("TLCExt!PickSuccessor", pure(pick_successor)),
    // The front end has resolved the names that exist.
    ("TLCExt!TLCEvalDefinition", pure(|call| call.value(0)?.expected("the name of a definition without parameters"))),
    ("Toolbox!_TETrace", pure(|_| fail("_TETrace has a value only where the configuration gives it one"))),
];

fn print(call: &mut Call) -> Result<Value> {
    let (shown, result) = (call.value(0)?, call.value(1)?);
    call.machine.printed.push(format!("{shown}  {result}"));
    Ok(result)
}

fn print_true(call: &mut Call) -> Result<Value> {
    let shown = call.value(0)?;
    call.machine.printed.push(shown.to_string());
    Ok(Value::TRUE)
}

fn assert(call: &mut Call) -> Result<Value> {
    match call.bool(0)? {
        true => Ok(Value::TRUE),
        false => Err(Error::new(Cause::Assertion, format!("the assertion failed: {}", call.value(1)?))),
    }
}

/// Specs quote TLC's messages, and ours are worded differently, so a difference cannot make this false.
fn assert_error(call: &mut Call) -> Result<Value> {
    let expected = call.text(0)?;
    match call.value(1) {
        Ok(_) => Ok(Value::FALSE),
        Err(error) if matches!(error.cause, Cause::Undefined | Cause::Assertion) => {
            if error.message != expected {
                call.warn(format!("AssertError accepts any error; this one reads: {}", error.message));
            }
            Ok(Value::TRUE)
        }
        Err(error) => Err(error),
    }
}

fn to_string(call: &mut Call) -> Result<Value> {
    let value = call.value(0)?;
    let text = call.machine.renamed(value)?.to_string();
    Ok(call.string(&text))
}

/// It may name a symmetric value, as a constant may.
fn model_value(call: &mut Call) -> Result<Value> {
    let value = call.machine.runtime.heap.model_value(call.text(0)?);
    call.machine.renamed(value)
}

fn hash(call: &mut Call) -> Result<Value> {
    let value = call.value(0)?;
    if !value.is_built() {
        return value.expected("a finite value");
    }
    Ok(Value::int((digest::mix(digest::digest(call.machine.renamed(value)?)) as i32).into()))
}

fn seconds(_: &mut Call) -> Result<Value> {
    Ok(Value::int(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64))
}

fn pick_successor(call: &mut Call) -> Result<Value> {
    call.warn("PickSuccessor asks no questions here: every successor is taken".into());
    Ok(Value::TRUE)
}

fn select_sequence(call: &mut Call) -> Result<Value> {
    let mut kept = Items::new();
    for &item in call.sequence(0)? {
        if call.apply(1, &[item])?.to_bool()? {
            kept.push(item);
        }
    }
    Ok(function::tuple(&kept))
}

fn permutations(call: &mut Call) -> Result<Value> {
    let members = call.members(0)?;
    let domain = set::of_sorted(members);
    orderings(members, |results| function::on(domain, results))
}

/// The set of what `make` gives for each order of the members.
pub fn orderings(members: &[Value], make: impl Fn(&[Value]) -> Value) -> Result<Value> {
    set::check_size((1..=members.len()).fold(1, usize::saturating_mul))?;
    let places: Vec<_> = (0..members.len() as u16).collect();
    let mut all = Vec::new();
    each_rearrangement(&mut places.clone(), &[places], &mut |order| {
        all.push(make(&order.iter().map(|&at| members[at as usize]).collect::<Items>()));
        true
    });
    set::of(&mut all)
}

fn sort_sequence(call: &mut Call) -> Result<Value> {
    let mut sorted = Items::new();
    for &item in call.sequence(0)? {
        let mut at = sorted.len();
        while at > 0 && call.apply(1, &[item, sorted[at - 1]])?.to_bool()? {
            at -= 1;
        }
        sorted.insert(at, item);
    }
    Ok(function::tuple(&sorted))
}
