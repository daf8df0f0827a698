//! The module TLC, and `SelectSeq`.

use super::{pure, with};
use crate::eval::{Call, Flags, Native};
use crate::value::group::each_rearrangement;
use crate::value::set::{self, Items};
use crate::value::{Cause, Error, Result, Value, digest, fail, function};
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// By worker and key. What is set outside the search belongs to no worker, and so to all.
pub type SharedRegisters = Mutex<HashMap<(Option<usize>, Value), Value>>;

pub fn find(name: &str) -> Option<Native> {
    Some(match name {
        "SelectSeq" => pure(select_sequence),
        "Print" => with(Flags::PRINTS, |call| {
            let (shown, result) = (call.value(0)?, call.value(1)?);
            call.machine.printed.push(format!("{shown}  {result}"));
            Ok(result)
        }),
        "PrintT" => with(Flags::PRINTS, |call| {
            let shown = call.value(0)?;
            call.machine.printed.push(shown.to_string());
            Ok(Value::TRUE)
        }),
        "Assert" => pure(|call| match call.bool(0)? {
            true => Ok(Value::TRUE),
            false => Err(Error::new(Cause::Assertion, format!("the assertion failed: {}", call.value(1)?))),
        }),
        "TLCEval" => pure(|call| call.value(0)),
        "ToString" => pure(|call| {
            let value = call.value(0)?;
            let text = call.machine.renamed(value)?.to_string();
            Ok(call.string(&text))
        }),
        "Permutations" => pure(permutations),
        "SortSeq" => pure(sort_sequence),
        "RandomElement" => with(Flags::RANDOM, |call| {
            let members = call.members(0)?;
            call.machine.local.random = call.machine.local.random.wrapping_add(1);
            let drawn = digest::mix(call.machine.local.random.into()) as usize;
            members
                .get(drawn % members.len().max(1))
                .map_or_else(|| fail("RandomElement of the empty set"), |&member| Ok(member))
        }),
        "TLCGet" => with(Flags::VOLATILE, get),
        "TLCSet" => with(Flags::MUTATES, set_register),
        _ => return None,
    })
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
    set::check_size((1..=members.len()).fold(1, usize::saturating_mul))?;
    let (domain, places) = (set::of_sorted(members), (0..members.len() as u16).collect::<Vec<_>>());
    let mut all = Vec::new();
    each_rearrangement(&mut places.clone(), &[places], &mut |order| {
        all.push(function::on(domain, &order.iter().map(|&at| members[at as usize]).collect::<Items>()));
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

fn owner(call: &Call) -> Option<usize> {
    (call.machine.level > 0).then_some(call.machine.worker)
}

fn get(call: &mut Call) -> Result<Value> {
    let key = call.value(0)?;
    if key.as_text() == Some("level") {
        return Ok(Value::index(call.machine.level as usize));
    }
    let registers = call.machine.runtime.shared.registers.lock();
    let value = registers.get(&(owner(call), key)).or(registers.get(&(None, key)));
    value.map_or_else(|| fail(format!("TLCGet({key}) has no value")), |&value| Ok(value))
}

fn set_register(call: &mut Call) -> Result<Value> {
    let (key, value, runtime) = (call.value(0)?, call.value(1)?, call.machine.runtime);
    if key.as_text() == Some("exit") {
        runtime.exit.fetch_or(value.to_bool()?, Relaxed);
    } else {
        runtime.shared.registers.lock().insert((owner(call), key), runtime.heap.keep(value));
    }
    Ok(Value::TRUE)
}
