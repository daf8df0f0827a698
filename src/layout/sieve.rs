//! Tests on the members of a collection, as values. The members that pass some tests are a *class*.

use crate::value::{Form, Value, equal, function, number, set};

/// A path that begins with this leads into the member's entry in its map.
pub const ENTRY: Value = Value::TRUE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    In,
    Less,
    Greater,
    /// The operand is a tuple of lists of tests, of which one must pass.
    Either,
}

/// The items that describe one test of a member: the part at `path` stands in a relation to `operand`, or does not.
pub fn member_test(path: Value, relation: Relation, is_negated: bool, operand: Value) -> [Value; 4] {
    [path, Value::index(relation as usize), Value::bool(is_negated), operand]
}

fn parts(tests: Value) -> impl Iterator<Item = (&'static [Value], Relation, bool, Value)> {
    const RELATIONS: [Relation; 5] =
        [Relation::Equal, Relation::In, Relation::Less, Relation::Greater, Relation::Either];
    tests.items().as_chunks().0.iter().map(|&[path, relation, is_negated, operand]| {
        (path.items(), RELATIONS[relation.as_int().unwrap_or(0) as usize], is_negated == Value::TRUE, operand)
    })
}

pub(super) fn reads_entry(tests: Value) -> bool {
    parts(tests).any(|(path, relation, _, operand)| {
        path.first() == Some(&ENTRY)
            || relation == Relation::Either && operand.items().iter().any(|&tests| reads_entry(tests))
    })
}

/// The only members that can pass, if the first test names them.
pub(super) fn named_members(tests: Value) -> Option<Value> {
    match parts(tests).next()? {
        ([], Relation::Equal, false, member) => Some(set::of_sorted(&[member])),
        ([], Relation::In, false, members) => Some(members).filter(|members| members.is(Form::Set)),
        _ => None,
    }
}

/// `None` if a test is undefined. Such a member must pass, so that the loop meets the error itself.
pub(super) fn passes(member: Value, entry: Value, tests: Value) -> Option<bool> {
    for (path, relation, is_negated, operand) in parts(tests) {
        let (start, path) = path.strip_prefix(&[ENTRY]).map_or((member, path), |path| (entry, path));
        let part = path.iter().try_fold(start, |part, &key| function::get(part, key).ok()?)?;
        let holds = match relation {
            Relation::Equal => equal(part, operand).ok()?,
            Relation::In => operand.is(Form::Set).then(|| set::contains(operand.items(), part).ok())??,
            Relation::Less => number::compare(part, operand).ok()?.is_lt(),
            Relation::Greater => number::compare(part, operand).ok()?.is_gt(),
            // A guard's disjuncts are all evaluated, even after a true one.
            Relation::Either => {
                operand.items().iter().try_fold(false, |holds, &tests| Some(holds | passes(member, entry, tests)?))?
            }
        };
        if holds == is_negated {
            return Some(false);
        }
    }
    Some(true)
}
