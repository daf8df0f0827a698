//! Random members and subsets, also of sets that are too large to list.

use super::numbers::natural;
use super::{Table, with};
use crate::eval::{Call, Flags, Machine};
use crate::value::{Form, Result, Value, digest, fail, function, set};

pub const NATIVES: Table = &[
    ("TLC!RandomElement", with(Flags::RANDOM, |call| call.lazy(0).and_then(|set| member(call.machine, set)))),
    ("Randomization!RandomSubset", with(Flags::RANDOM, subset)),
    ("Randomization!RandomSetOfSubsets", with(Flags::RANDOM, set_of_subsets)),
];

fn draw(machine: &mut Machine) -> u128 {
    machine.local.random = machine.local.random.wrapping_add(1);
    digest::mix(machine.local.random.into())
}

fn below(machine: &mut Machine, bound: usize) -> usize {
    (draw(machine) % bound as u128) as usize
}

/// Can a member be drawn part by part?
fn is_composite(set: Value) -> bool {
    matches!(set.form(), Form::Range | Form::Powerset | Form::FunctionSet | Form::Product)
}

/// Every member is equally likely.
fn member(machine: &mut Machine, set: Value) -> Result<Value> {
    machine.spend(1)?;
    let items = set.items();
    match set.form() {
        _ if !is_composite(set) || machine.estimate(set) == 0.0 => match machine.members(set)? {
            [] => fail("the set is empty"),
            members => Ok(members[below(machine, members.len())]),
        },
        Form::Range => {
            let (low, high) = (items[0].to_int()?, items[1].to_int()?);
            Ok(Value::int(low + below(machine, (high - low + 1) as usize) as i64))
        }
        Form::Powerset => set::filter(machine.listed(items[0])?, |_| Ok(below(machine, 2) == 0)),
        Form::FunctionSet => function::try_on(machine.listed(items[0])?, |_| member(machine, items[1])),
        _ => function::try_on(function::domain(items[0]), |at| member(machine, function::results(items[0])[at])),
    }
}

fn subset(call: &mut Call) -> Result<Value> {
    let (size, set) = (natural(call, 0)? as usize, call.lazy(1)?);
    let machine = &mut *call.machine;
    let is_sparse = is_composite(set) && machine.cardinality(set)?.as_int().is_none_or(|all| all as usize / 2 > size);
    if is_sparse {
        set::check_size(size)?;
        let mut chosen = Vec::new();
        while chosen.len() < size {
            for _ in chosen.len()..size {
                chosen.push(member(machine, set)?);
            }
            chosen = set::of(&mut chosen)?.items().to_vec();
        }
        return Ok(set::of_sorted(&chosen));
    }
    let set = machine.listed(set)?;
    let (mut wanted, mut left) = (size, set.items().len());
    set::filter(set, |_| {
        let is_taken = below(machine, left) < wanted;
        (wanted, left) = (wanted - usize::from(is_taken), left - 1);
        Ok(is_taken)
    })
}

fn set_of_subsets(call: &mut Call) -> Result<Value> {
    let (count, mean, members) = (natural(call, 0)? as usize, natural(call, 1)? as usize, call.members(2)?);
    if mean > members.len() || members.len() < 62 && count > 1 << members.len() {
        return fail(format!("a set of {} members has no {count} subsets of about {mean}", members.len()));
    }
    set::check_size(count)?;
    let set = set::of_sorted(members);
    let mut subset = || {
        call.machine.spend(members.len())?;
        set::filter(set, |_| Ok(below(call.machine, members.len()) < mean))
    };
    set::of(&mut (0..count).map(|_| subset()).collect::<Result<Vec<_>>>()?)
}
