//! Bags: functions from elements to their numbers of copies.

use super::{Table, folds, pure};
use crate::eval::operations::PATCHES;
use crate::eval::{Call, Machine};
use crate::layout;
use crate::value::set::{self, Items};
use crate::value::{Result, Value, equal, function, number, sort_by_key};
use smallvec::SmallVec;

pub const NATIVES: Table = &[
    ("Bags!IsABag", pure(|call| Ok(Value::bool(is_bag(call.value(0)?))))),
    ("Bags!BagCardinality", pure(|call| folds::sum(counted(call, 0)?.map(|(_, copies)| Ok(copies))))),
    ("Bags!\\oplus", pure(sum)),
    ("Bags!\\ominus", pure(difference)),
    ("Bags!BagUnion", pure(union)),
    ("Bags!SubBag", pure(sub_bags)),
    ("Bags!BagOfAll", pure(image)),
    ("SequencesExt!ToBag", pure(of_results)),
];

type Entries = SmallVec<(Value, Value), 16>;

fn is_positive(copies: Value) -> bool {
    number::compare(copies, Value::index(0)).is_ok_and(|order| order.is_gt())
}

fn is_bag(value: Value) -> bool {
    function::is_function(value) && function::results(value).iter().all(|&copies| is_positive(copies))
}

pub fn argument(call: &mut Call, index: usize) -> Result<Value> {
    call.value(index).and_then(checked)
}

fn checked(value: Value) -> Result<Value> {
    if is_bag(value) { Ok(value) } else { value.expected("a bag") }
}

/// Each element, with its number of copies.
pub fn counted(call: &mut Call, index: usize) -> Result<impl Iterator<Item = (Value, Value)> + use<>> {
    Ok(function::entries(argument(call, index)?))
}

/// Adds up the copies of equal elements.
fn collect(mut entries: Entries) -> Result<Value> {
    sort_by_key(&mut entries, |entry| entry.0)?;
    let (mut elements, mut counts) = (Items::new(), Items::new());
    for (element, copies) in entries {
        match (elements.last(), counts.last_mut()) {
            (Some(&last), Some(count)) if equal(last, element)? => *count = number::add(*count, copies)?,
            _ => {
                elements.push(element);
                counts.push(copies);
            }
        }
    }
    Ok(function::on(set::of_sorted(&elements), &counts))
}

/// The entries must be in order.
fn of_positive(entries: impl Iterator<Item = (Value, Value)>) -> Value {
    let (elements, counts): (Items, Items) = entries.filter(|&(_, copies)| is_positive(copies)).unzip();
    function::on(set::of_sorted(&elements), &counts)
}

/// A small change to a bag in a specialised state, which then is not read as a whole.
fn patched(
    machine: &mut Machine,
    mut bag: Value,
    changes: Value,
    combine: fn(Value, Value) -> Result<Value>,
) -> Result<Option<Value>> {
    if function::results(changes).len() > PATCHES || !machine.frame.is_bag(bag) {
        return Ok(None);
    }
    for (element, change) in function::entries(changes) {
        let copies = combine(machine.get(bag, element)?.unwrap_or(Value::index(0)), change)?;
        bag = layout::patch(bag, element, if is_positive(copies) { copies } else { Value::NONE });
    }
    Ok(Some(bag))
}

fn sum(call: &mut Call) -> Result<Value> {
    let (left, right, machine) = (call.lazy(0)?, call.lazy(1)?, &mut *call.machine);
    let (bag, added) = if layout::is_sparse(left) { (left, right) } else { (right, left) };
    let added = checked(machine.build(added)?)?;
    match patched(machine, bag, added, number::add)? {
        Some(result) => Ok(result),
        None => collect(function::entries(checked(machine.build(bag)?)?).chain(function::entries(added)).collect()),
    }
}

fn difference(call: &mut Call) -> Result<Value> {
    let (bag, removed) = (call.lazy(0)?, call.function(1)?);
    if is_bag(removed)
        && let Some(result) = patched(call.machine, bag, removed, number::subtract)?
    {
        return Ok(result);
    }
    let bag = call.machine.build(bag)?;
    if !function::is_function(bag) {
        return bag.expected("a bag");
    }
    let left = |(element, copies)| {
        Ok((element, number::subtract(copies, function::get(removed, element)?.unwrap_or(Value::index(0)))?))
    };
    Ok(of_positive(function::entries(bag).map(left).collect::<Result<Entries>>()?.into_iter()))
}

fn union(call: &mut Call) -> Result<Value> {
    let bags = call.members(0)?;
    match bags.iter().find(|&&bag| !function::is_function(bag)) {
        Some(other) => other.expected("a bag"),
        None => collect(bags.iter().flat_map(|&bag| function::entries(bag)).collect()),
    }
}

fn sub_bags(call: &mut Call) -> Result<Value> {
    let (elements, counts): (Items, Items) = counted(call, 0)?.unzip();
    let ranges =
        counts.iter().map(|copies| Ok(set::range(0, copies.to_int()?)?.items())).collect::<Result<Vec<_>>>()?;
    set::check_size(ranges.iter().fold(1, |size, range| range.len().saturating_mul(size)))?;
    let mut bags = Vec::new();
    set::each_choice(&ranges, |counts| {
        bags.push(of_positive(elements.iter().copied().zip(counts.iter().copied())));
        call.machine.spend(1).map(|()| true)
    })?;
    set::of(&mut bags)
}

fn image(call: &mut Call) -> Result<Value> {
    let entries = function::entries(call.function(1)?);
    collect(entries.map(|(element, copies)| Ok((call.apply(0, &[element])?, copies))).collect::<Result<_>>()?)
}

fn of_results(call: &mut Call) -> Result<Value> {
    collect(function::results(call.function(0)?).iter().map(|&result| (result, Value::index(1))).collect())
}
