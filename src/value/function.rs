//! Functions whose entries are listed: tuples, records and the rest.

use super::set::{self, Items};
use super::{Form, Result, Value, equal, fail, search, sort_by_key};

#[inline]
pub fn tuple(items: &[Value]) -> Value {
    Value::object(Form::Tuple, items)
}

#[inline(always)]
pub fn is_function(value: Value) -> bool {
    value.is(Form::Function) || value.is(Form::Tuple)
}

/// Is this sorted slice `1..n`?
#[inline]
pub fn is_tuple_domain(keys: &[Value]) -> bool {
    keys.is_empty() || (keys[0] == Value::index(1) && keys[keys.len() - 1] == Value::index(keys.len()))
}

/// The function on a listed set that has `result(i)` at its member number `i`.
#[inline(always)]
pub fn try_on<E>(
    domain: Value,
    mut result: impl FnMut(usize) -> std::result::Result<Value, E>,
) -> std::result::Result<Value, E> {
    let (form, first) = if is_tuple_domain(domain.items()) { (Form::Tuple, 0) } else { (Form::Function, 1) };
    Value::try_build(form, first + domain.items().len(), |at| if at < first { Ok(domain) } else { result(at - first) })
}

/// The function on a listed set with these results, in its order.
#[inline]
pub fn on(domain: Value, results: &[Value]) -> Value {
    if is_tuple_domain(domain.items()) { tuple(results) } else { set::inserted(Form::Function, results, 0, domain) }
}

/// The function with these entries, which get reordered. Of entries with the same key, the first counts.
pub fn of(entries: &mut [(Value, Value)]) -> Result<Value> {
    sort_by_key(entries, |entry| entry.0)?;
    let (mut keys, mut results) = (Items::new(), Items::new());
    for &(key, result) in &*entries {
        if keys.is_empty() || !equal(keys[keys.len() - 1], key)? {
            keys.push(key);
            results.push(result);
        }
    }
    Ok(on(set::of_sorted(&keys), &results))
}

/// In the order of the domain.
#[inline(always)]
pub fn results<'a>(function: Value) -> &'a [Value] {
    &function.items()[usize::from(function.is(Form::Function))..]
}

pub fn domain(function: Value) -> Value {
    match function.is(Form::Function) {
        true => function.items()[0],
        false => Value::build(Form::Set, function.items().len(), |index| Value::index(index + 1)),
    }
}

#[inline]
pub fn entries(function: Value) -> impl DoubleEndedIterator<Item = (Value, Value)> + ExactSizeIterator {
    let keys = if function.is(Form::Function) { function.items()[0].items() } else { &[] };
    let key = |index: usize| keys.get(index).copied().unwrap_or(Value::index(index + 1));
    results(function).iter().enumerate().map(move |(index, &result)| (key(index), result))
}

/// Which of the function's items is the result for `key`.
#[inline(always)]
pub fn locate(function: Value, key: Value) -> Result<Option<usize>> {
    if function.is(Form::Function) {
        return Ok(set::position(function.items()[0].items(), key)?.map(|index| index + 1));
    }
    match key.as_int() {
        Some(number) if function.is(Form::Tuple) => {
            Ok(Some((number - 1) as usize).filter(|&index| index < function.items().len()))
        }
        _ if function.is(Form::Tuple) => search(domain(function).items(), key).map(|_| None),
        _ => function.expected("a function"),
    }
}

#[inline(always)]
pub fn get(function: Value, key: Value) -> Result<Option<Value>> {
    Ok(locate(function, key)?.map(|index| function.items()[index]))
}

#[cold]
pub fn outside_domain<T>(function: Value, key: Value) -> Result<T> {
    let message = match key.form() {
        Form::String => format!("{} has no field {}", function.described(), key.brief()),
        _ => format!("{} is not in the domain of {}", key.brief(), function.described()),
    };
    fail(message).map_err(|error| Box::new(super::Error { missing_key: Some(key.to_datum()), ..*error }))
}

#[inline(always)]
pub fn apply(function: Value, key: Value) -> Result<Value> {
    match get(function, key)? {
        Some(result) => Ok(result),
        None => outside_domain(function, key),
    }
}

/// A copy with another item at a place that [`locate`] gave.
#[inline]
pub fn replace(function: Value, index: usize, result: Value) -> Value {
    let copy = Value::object(function.form(), function.items());
    copy.overwrite(index, result);
    copy
}

/// `left @@ right`
pub fn merge(left: Value, right: Value) -> Result<Value> {
    if let Some(other) = [left, right].into_iter().find(|&operand| !is_function(operand)) {
        return other.expected("a function");
    }
    of(&mut entries(left).chain(entries(right)).collect::<smallvec::SmallVec<_, 16>>())
}
