//! The natives of SequencesExt that are not folds.

use super::{Table, pure, tlc};
use crate::eval::Call;
use crate::eval::lazy::all;
use crate::value::set::{self, Items};
use crate::value::{Result, Value, equal, fail, function};
use std::borrow::Cow;

pub const NATIVES: Table = &[
    ("SequencesExt!SetToSeq", pure(|call| Ok(function::tuple(&call.ordered(0)?)))),
    ("SequencesExt!SetToSeqs", pure(|call| tlc::orderings(call.members(0)?, function::tuple))),
    ("SequencesExt!Contains", pure(contains)),
    ("SequencesExt!SelectInSubSeq", pure(|call| select(call, false))),
    ("SequencesExt!SelectLastInSubSeq", pure(|call| select(call, true))),
    ("SequencesExt!IsPrefix", pure(|call| is_at_end(call, false))),
    ("SequencesExt!IsSuffix", pure(|call| is_at_end(call, true))),
    ("SequencesExt!LongestCommonPrefix", pure(longest_common_prefix)),
    ("SequencesExt!FlattenSeq", pure(flatten)),
    ("SequencesExt!IndexFirstSubSeq", pure(index_of)),
    ("SequencesExt!ReplaceFirstSubSeq", pure(|call| replace(call, 1))),
    ("SequencesExt!ReplaceAllSubSeqs", pure(|call| replace(call, usize::MAX))),
];

/// Lets one piece of code serve sequences and strings, whose characters it sees as numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sequence,
    String,
}

impl Kind {
    fn of(value: Value) -> Kind {
        if value.as_text().is_some() { Kind::String } else { Kind::Sequence }
    }

    fn items<'a>(self, value: Value) -> Result<Cow<'a, [Value]>> {
        match self {
            Kind::Sequence => value.to_sequence().map(Cow::Borrowed),
            Kind::String => Ok(value.to_text()?.chars().map(|character| Value::index(character as usize)).collect()),
        }
    }

    fn value(self, call: &Call, items: &[Value]) -> Value {
        let character = |item: &Value| char::from_u32(item.as_int()? as u32);
        match self {
            Kind::Sequence => function::tuple(items),
            Kind::String => call.string(&items.iter().filter_map(character).collect::<String>()),
        }
    }
}

/// The first `N` arguments, which must be of the last one's kind.
fn arguments<'a, const N: usize>(call: &mut Call) -> Result<(Kind, [Cow<'a, [Value]>; N])> {
    let values = (0..N).map(|index| call.value(index)).collect::<Result<Items>>()?;
    let kind = Kind::of(values[N - 1]);
    let mut lists = std::array::from_fn(|_| Cow::default());
    for (list, value) in lists.iter_mut().zip(values) {
        *list = kind.items(value)?;
    }
    Ok((kind, lists))
}

fn starts_with(whole: &[Value], part: &[Value]) -> Result<bool> {
    Ok(part.len() <= whole.len() && all(part.iter().zip(whole), |(&left, &right)| equal(left, right))?)
}

fn contains(call: &mut Call) -> Result<Value> {
    let (items, wanted) = (call.sequence(0)?, call.value(1)?);
    Ok(Value::bool(!all(items, |&item| Ok(!call.machine.equal(item, wanted)?))?))
}

fn select(call: &mut Call, is_backwards: bool) -> Result<Value> {
    let (items, from, to) = (call.sequence(0)?, call.int(1)?, call.int(2)?);
    if from <= to && (from < 1 || to > items.len() as i64) {
        return fail(format!("{from}..{to} is not within the sequence, whose length is {}", items.len()));
    }
    for offset in 0..=to - from {
        let index = if is_backwards { to - offset } else { from + offset };
        if call.apply(3, &[items[index as usize - 1]])?.to_bool()? {
            return Ok(Value::int(index));
        }
    }
    Ok(Value::index(0))
}

fn is_at_end(call: &mut Call, is_far_end: bool) -> Result<Value> {
    let (_, [part, whole]) = arguments(call)?;
    let skipped = if is_far_end { whole.len().saturating_sub(part.len()) } else { 0 };
    starts_with(&whole[skipped..], &part).map(Value::bool)
}

fn longest_common_prefix(call: &mut Call) -> Result<Value> {
    let [first, others @ ..] = call.members(0)? else { return fail("the set is empty") };
    let kind = Kind::of(*first);
    let first = kind.items(*first)?;
    let mut common = &first[..];
    for &other in others {
        let (other, mut length) = (kind.items(other)?, 0);
        while length < common.len().min(other.len()) && equal(common[length], other[length])? {
            length += 1;
        }
        common = &common[..length];
    }
    Ok(kind.value(call, common))
}

fn flatten(call: &mut Call) -> Result<Value> {
    let whole = call.value(0)?;
    if whole.as_text() == Some("") {
        return Ok(whole);
    }
    let (kind, parts) = match whole.to_sequence()? {
        [] => return Ok(whole),
        [only] => return Ok(*only),
        parts => (Kind::of(parts[0]), parts),
    };
    let mut items = Items::new();
    for &part in parts {
        items.extend(kind.items(part)?.iter());
        set::check_size(items.len())?;
    }
    Ok(kind.value(call, &items))
}

fn find(call: &mut Call, whole: &[Value], part: &[Value]) -> Result<Option<usize>> {
    for start in 0..=whole.len() {
        call.machine.spend(1)?;
        if starts_with(&whole[start..], part)? {
            return Ok(Some(start));
        }
    }
    Ok(None)
}

fn index_of(call: &mut Call) -> Result<Value> {
    let (_, [part, whole]) = arguments(call)?;
    find(call, &whole, &part)?.map_or_else(|| fail("the part does not occur"), |start| Ok(Value::index(start + 1)))
}

/// The empty sequence occurs before each item, and once in itself.
fn replace(call: &mut Call, most: usize) -> Result<Value> {
    let (kind, [new, old, whole]) = arguments(call)?;
    let (mut rest, mut result) = (&whole[..], Vec::new());
    for _ in 0..most {
        let Some(start) = find(call, rest, &old)? else { break };
        result.extend(rest[..start].iter().chain(&*new));
        set::check_size(result.len())?;
        rest = &rest[start + old.len()..];
        if old.is_empty() {
            result.extend(rest.split_off_first());
        }
        if rest.is_empty() {
            break;
        }
    }
    result.extend_from_slice(rest);
    Ok(kind.value(call, &result))
}
