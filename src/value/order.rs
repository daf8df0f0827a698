//! TLC's order and equality, with its errors for values of different kinds.

use super::{Form, Result, Value, fail, function, number};
use std::cmp::Ordering::{self, Equal, Greater, Less};

#[inline(always)]
pub fn equal(left: Value, right: Value) -> Result<bool> {
    if left == right {
        return Ok(true);
    }
    if left.bits() & right.bits() & 1 == 1 {
        return Ok(false);
    }
    if let (Some(a), Some(b)) = (left.as_symbol(), right.as_symbol())
        && (a.is_model_value, a.model_type) == (b.is_model_value, b.model_type)
    {
        return Ok(false);
    }
    Ok(compare_unlike(left, right)? == Equal)
}

#[inline(always)]
pub fn compare(left: Value, right: Value) -> Result<Ordering> {
    if left == right {
        return Ok(Equal);
    }
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Ok(left.cmp(&right)),
        _ => compare_unlike(left, right),
    }
}

#[inline(always)]
fn compare_slices(left: &[Value], right: &[Value]) -> Result<Ordering> {
    if left.len() != right.len() {
        return Ok(left.len().cmp(&right.len()));
    }
    for (&left, &right) in left.iter().zip(right) {
        match compare(left, right)? {
            Equal => {}
            unequal => return Ok(unequal),
        }
    }
    Ok(Equal)
}

fn compare_unlike(left: Value, right: Value) -> Result<Ordering> {
    if let (Some(a), Some(b)) = (left.as_symbol(), right.as_symbol())
        && a.is_model_value == b.is_model_value
        && (a.model_type == b.model_type || a.model_type.is_none() || b.model_type.is_none())
    {
        return Ok(a.rank.cmp(&b.rank).then_with(|| a.text.cmp(&b.text)));
    }
    let is_untyped = |value: Value| value.as_symbol().is_some_and(|s| s.is_model_value && s.model_type.is_none());
    match (left.form(), right.form()) {
        (Form::Function, Form::Function) => {
            let (left, right) = (left.items(), right.items());
            match compare(left[0], right[0])? {
                Equal => compare_slices(&left[1..], &right[1..]),
                unequal => Ok(unequal),
            }
        }
        (Form::Set, Form::Set) | (Form::Tuple, Form::Tuple) => compare_slices(left.items(), right.items()),
        (Form::Bool, Form::Bool) => Ok(left.bits().cmp(&right.bits())),
        (Form::Tuple | Form::Function, Form::Tuple | Form::Function) => {
            match function::results(left).len().cmp(&function::results(right).len()) {
                Equal => compare(function::domain(left), function::domain(right)),
                unequal => Ok(unequal),
            }
        }
        (Form::Int | Form::BigInt, Form::Int | Form::BigInt) => Ok(number::big(left)?.cmp(&number::big(right)?)),
        (a @ (Form::Nat | Form::Integers), b @ (Form::Nat | Form::Integers)) => Ok(a.cmp(&b)),
        _ if is_untyped(left) => Ok(Less),
        _ if is_untyped(right) => Ok(Greater),
        (a, b)
            if a == b
                && a < Form::Filter
                && left.is_lazy()
                && compare_slices(left.items(), right.items())? == Equal =>
        {
            Ok(Equal)
        }
        _ => fail(format!("cannot compare {} with {}", left.described(), right.described())),
    }
}

/// Where `wanted` is in a sorted slice, or else where it would go.
#[inline]
pub fn search(sorted: &[Value], wanted: Value) -> Result<std::result::Result<usize, usize>> {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = (low + high) / 2;
        match compare(wanted, sorted[middle])? {
            Less => high = middle,
            Equal => return Ok(Ok(middle)),
            Greater => low = middle + 1,
        }
    }
    Ok(Err(low))
}

/// A stable sort. The standard one cannot pass on an error, and may panic when the order is partial.
pub fn sort_by_key<T: Copy>(items: &mut [T], key: impl Fn(&T) -> Value + Copy) -> Result<()> {
    if items.len() <= 12 {
        for end in 1..items.len() {
            let mut at = end;
            while at > 0 && compare(key(&items[at]), key(&items[at - 1]))? == Less {
                items.swap(at, at - 1);
                at -= 1;
            }
        }
        return Ok(());
    }
    let middle = items.len() / 2;
    sort_by_key(&mut items[..middle], key)?;
    sort_by_key(&mut items[middle..], key)?;
    if compare(key(&items[middle]), key(&items[middle - 1]))? != Less {
        return Ok(());
    }
    let mut right = middle;
    let mut next = 0;
    let first_half = items[..middle].to_vec();
    for left in first_half {
        while right < items.len() && compare(key(&items[right]), key(&left))? == Less {
            items[next] = items[right];
            (next, right) = (next + 1, right + 1);
        }
        items[next] = left;
        next += 1;
    }
    Ok(())
}
