//! Sets whose members are listed, as sorted slices.

use super::{Cause, Error, Form, Result, SIZE_LIMIT, Value, compare, equal, search, sort_by_key};
use smallvec::SmallVec;
use std::cmp::Ordering::{Equal, Greater, Less};

/// A list that is usually short.
pub type Items = SmallVec<Value, 16>;

pub fn check_size(size: usize) -> Result<()> {
    match size <= SIZE_LIMIT {
        true => Ok(()),
        false => Err(Error::new(Cause::Limit, format!("cannot build a value of more than {SIZE_LIMIT} elements"))),
    }
}

/// The members must be in order, with none twice.
#[inline]
pub fn of_sorted(members: &[Value]) -> Value {
    Value::object(Form::Set, members)
}

/// The set of these values, which get reordered.
pub fn of(members: &mut [Value]) -> Result<Value> {
    sort_by_key(members, |&member| member)?;
    let mut kept = members.len().min(1);
    for index in 1..members.len() {
        if !equal(members[kept - 1], members[index])? {
            members[kept] = members[index];
            kept += 1;
        }
    }
    Ok(of_sorted(&members[..kept]))
}

pub fn range(low: i64, high: i64) -> Result<Value> {
    let size = usize::try_from(high - low + 1).unwrap_or(0);
    check_size(size)?;
    Ok(Value::build(Form::Set, size, |index| Value::int(low + index as i64)))
}

/// Where a member is.
#[inline(always)]
pub fn position(members: &[Value], wanted: Value) -> Result<Option<usize>> {
    if let Some(number) = wanted.as_int() {
        let guess = members.first().and_then(|first| first.as_int()).map(|first| (number - first) as usize);
        if guess.is_some_and(|guess| members.get(guess) == Some(&wanted)) {
            return Ok(guess);
        }
    } else if members.len() <= 16
        && let Some(found) = members.iter().position(|&member| member == wanted)
    {
        return Ok(Some(found));
    }
    position_by_order(members, wanted)
}

fn position_by_order(members: &[Value], wanted: Value) -> Result<Option<usize>> {
    Ok(search(members, wanted)?.ok())
}

#[inline]
pub fn contains(members: &[Value], wanted: Value) -> Result<bool> {
    Ok(position(members, wanted)?.is_some())
}

/// `items` with one more, at `at`.
#[inline]
pub(super) fn inserted(form: Form, items: &[Value], at: usize, new: Value) -> Value {
    Value::build(form, items.len() + 1, |index| if index == at { new } else { items[index - usize::from(index > at)] })
}

pub fn union(left: Value, right: Value) -> Result<Value> {
    let (small, large) = if left.items().len() < right.items().len() { (left, right) } else { (right, left) };
    match *small.items() {
        [] => return Ok(large),
        [only] => {
            let place = search(large.items(), only)?;
            return Ok(place.err().map_or(large, |at| inserted(Form::Set, large.items(), at, only)));
        }
        _ => {}
    }
    let (mut left, mut right) = (left.items(), right.items());
    let mut merged = Items::with_capacity(left.len() + right.len());
    while let ([a, rest_of_left @ ..], [b, rest_of_right @ ..]) = (left, right) {
        let order = compare(*a, *b)?;
        merged.push(if order == Greater { *b } else { *a });
        (left, right) = match order {
            Less => (rest_of_left, right),
            Equal => (rest_of_left, rest_of_right),
            Greater => (left, rest_of_right),
        };
    }
    merged.extend(left);
    merged.extend(right);
    check_size(merged.len())?;
    Ok(of_sorted(&merged))
}

pub fn without(set: Value, member: Value) -> Result<Value> {
    let members = set.items();
    let without = |at| Value::build(Form::Set, members.len() - 1, |index| members[index + usize::from(index >= at)]);
    Ok(position(members, member)?.map_or(set, without))
}

#[inline]
pub fn filter(set: Value, mut keep: impl FnMut(Value) -> Result<bool>) -> Result<Value> {
    let mut kept = Items::new();
    for &member in set.items() {
        if keep(member)? {
            kept.push(member);
        }
    }
    Ok(if kept.len() == set.items().len() { set } else { of_sorted(&kept) })
}

/// Visits the subsets with `size` members in order, until `visit` gives false. Tells whether it never did.
pub fn each_subset(members: &[Value], size: usize, mut visit: impl FnMut(&[Value]) -> Result<bool>) -> Result<bool> {
    if size > members.len() {
        return Ok(true);
    }
    let mut chosen: SmallVec<usize, 16> = (0..size).collect();
    let mut subset = Items::from(&members[..size]);
    while visit(&subset)? {
        let Some(moved) = (0..size).rfind(|&at| chosen[at] < members.len() - size + at) else { return Ok(true) };
        for (at, index) in (moved..size).zip(chosen[moved] + 1..) {
            (chosen[at], subset[at]) = (index, members[index]);
        }
    }
    Ok(false)
}

/// Visits each way to pick one value from every list, the last list changing fastest, until `visit` gives false.
/// Tells whether it never did.
pub fn each_choice(lists: &[&[Value]], mut visit: impl FnMut(&[Value]) -> Result<bool>) -> Result<bool> {
    let Some(mut choice) = lists.iter().map(|list| list.first().copied()).collect::<Option<Items>>() else {
        return Ok(true);
    };
    let mut chosen: SmallVec<usize, 16> = smallvec::from_elem(0, lists.len());
    'choices: while visit(&choice)? {
        for (at, list) in lists.iter().enumerate().rev() {
            chosen[at] = if chosen[at] + 1 < list.len() { chosen[at] + 1 } else { 0 };
            choice[at] = list[chosen[at]];
            if chosen[at] > 0 {
                continue 'choices;
            }
        }
        return Ok(true);
    }
    Ok(false)
}
