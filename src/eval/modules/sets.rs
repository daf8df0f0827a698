//! The natives of Functions and FiniteSetsExt that are not folds, and their kin in Apalache.

use super::{Table, folds, pure};
use crate::eval::Call;
use crate::value::set::{self, Items};
use crate::value::{Form, Result, SIZE_LIMIT, Value, fail, function, number};

pub const NATIVES: Table = &[
    ("Functions!IsInjective", pure(|call| mapping(call).and_then(is_injective).map(Value::bool))),
    ("Functions!AntiFunction", pure(inverse)),
    ("FiniteSetsExt!Min", pure(|call| extreme(call, false))),
    ("FiniteSetsExt!Max", pure(|call| extreme(call, true))),
    ("FiniteSetsExt!CanListSubsets", pure(can_list_subsets)),
    ("FiniteSetsExt!ListSubsets", pure(list_subsets)),
    ("FiniteSetsExt!Choices", pure(choices)),
    ("FiniteSetsExt!ChooseUnique", pure(choose_unique)),
    ("Apalache!Guess", pure(|call| call.ordered(0)?.first().map_or_else(|| fail("the set is empty"), |&it| Ok(it)))),
    ("Apalache!SetAsFun", pure(function_of_pairs)),
    ("Apalache!Gen", pure(|_| fail("a search of explicit states cannot enumerate the values of Gen"))),
];

/// TLC takes a set of records here for the function from its fields to their sets.
fn mapping(call: &mut Call) -> Result<Value> {
    let argument = call.lazy(0)?;
    if argument.is(Form::Product) && argument.items()[0].is_record() {
        let (fields, sets) = (function::domain(argument.items()[0]), function::results(argument.items()[0]));
        return function::try_on(fields, |at| call.machine.build(sets[at]));
    }
    let built = call.machine.build(argument)?;
    if function::is_function(built) { Ok(built) } else { built.expected("a function with a finite domain") }
}

fn is_injective(function: Value) -> Result<bool> {
    let results = function::results(function);
    Ok(set::of(&mut Items::from(results))?.items().len() == results.len())
}

/// Of several keys with one result, the least is taken.
fn inverse(call: &mut Call) -> Result<Value> {
    let function = call.function(0)?;
    let swap = |(key, result)| (result, key);
    let mut entries: Vec<_> = match is_injective(function)? {
        true => function::entries(function).map(swap).collect(),
        false => folds::ordered_entries(call, function)?.map(swap).collect(),
    };
    function::of(&mut entries)
}

fn extreme(call: &mut Call, is_greatest: bool) -> Result<Value> {
    let members = call.members(0)?;
    let (Some(&least), Some(&greatest)) = (members.first(), members.last()) else { return fail("the set is empty") };
    // Only model values can share a set with integers, and they sort first.
    number::compare(least, greatest)?;
    Ok(if is_greatest { greatest } else { least })
}

fn can_list_subsets(call: &mut Call) -> Result<Value> {
    let (size, members) = (call.int(0)?, call.members(1)?.len() as i64);
    let count =
        (0..size.min(members - size)).fold(1.0, |count, taken| count * (members - taken) as f64 / (taken + 1) as f64);
    Ok(Value::bool(count <= SIZE_LIMIT as f64))
}

fn list_subsets(call: &mut Call) -> Result<Value> {
    let size = usize::try_from(call.int(0)?).unwrap_or(usize::MAX);
    let mut subsets = Vec::new();
    set::each_subset(call.members(1)?, size, |subset| {
        subsets.push(set::of_sorted(subset));
        call.machine.spend(1).map(|()| true)
    })?;
    Ok(set::of_sorted(&subsets))
}

/// Equal choices are merged after each set, so overlapping sets cost no more than their result.
fn choices(call: &mut Call) -> Result<Value> {
    let mut chosen = set::of_sorted(&[set::of_sorted(&[])]);
    for &options in call.members(0)? {
        let options = call.machine.members(options)?;
        set::check_size(chosen.items().len() * options.len())?;
        call.machine.spend(chosen.items().len() * options.len())?;
        let extended = |&choice| options.iter().map(move |&option| set::union(choice, set::of_sorted(&[option])));
        chosen = set::of(&mut chosen.items().iter().flat_map(extended).collect::<Result<Vec<_>>>()?)?;
    }
    Ok(chosen)
}

fn choose_unique(call: &mut Call) -> Result<Value> {
    let candidates = set::of_sorted(call.members(0)?);
    let passing = set::filter(candidates, |member| call.apply(1, &[member])?.to_bool())?;
    match *passing.items() {
        [only] => Ok(only),
        _ => fail(format!("exactly one member must pass the test, but those that do are {}", passing.brief())),
    }
}

/// Of several pairs with one key, the least is taken.
fn function_of_pairs(call: &mut Call) -> Result<Value> {
    let function = |pairs: &[Value]| {
        let entry = |pair: &Value| match *pair.to_sequence()? {
            [key, result] => Ok((key, result)),
            _ => pair.expected("a pair"),
        };
        function::of(&mut pairs.iter().map(entry).collect::<Result<Vec<_>>>()?)
    };
    let mut pairs = call.members(0)?.to_vec();
    let result = function(&pairs)?;
    if function::results(result).len() == pairs.len() {
        return Ok(result);
    }
    call.machine.reorder(&mut pairs)?;
    function(&pairs)
}
