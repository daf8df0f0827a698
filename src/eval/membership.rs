//! Membership and inclusion, decided from a set's structure without enumerating it.

use super::Machine;
use super::lazy::{Flow, all, is_set};
use crate::layout;
use crate::value::{Form, Result, Value, fail, function, number, set};

impl Machine<'_> {
    #[inline(always)]
    pub fn contains(&mut self, set: Value, value: Value) -> Result<bool> {
        match set.is(Form::Set) && !value.is_lazy() {
            true => set::contains(set.items(), value),
            false => self.has_member::<false>(set, value),
        }
    }

    /// With `FORK`, nothing is evaluated afterwards, so the parts of the test may be tasks of their own.
    pub(super) fn has_member<const FORK: bool>(&mut self, set: Value, value: Value) -> Result<bool> {
        let items = set.items();
        let is_integer = value.as_int().is_some() || value.is(Form::BigInt);
        match set.form() {
            Form::Set => set::contains(items, self.build(value)?),
            Form::View | Form::Patch | Form::Keys if is_set(set) => {
                let value = self.build(value)?;
                self.frame.contains(set, value)
            }
            Form::Range if is_integer => {
                Ok(number::compare(items[0], value)?.is_le() && number::compare(value, items[1])?.is_le())
            }
            Form::Range if self.estimate(set) == 0.0 => Ok(false),
            Form::Nat if is_integer => Ok(number::compare(value, Value::index(0))?.is_ge()),
            Form::Anything => Ok(true),
            Form::Integers if is_integer => Ok(true),
            Form::Strings if value.as_text().is_some() => Ok(true),
            Form::Powerset if is_set(value) => self.is_included::<FORK>(value, items[0]),
            Form::Sequences | Form::FunctionSet | Form::Product
                if value.is_object() && !is_set(value) && !is_integer =>
            {
                self.has_function::<FORK>(set, value)
            }
            Form::Sequences if value.as_text().is_some() => {
                Ok(items[0].is(Form::Strings) || value.as_text() == Some(""))
            }
            Form::Union => Ok(self.contains(items[0], value)? || self.contains(items[1], value)?),
            Form::Intersection => Ok(self.contains(items[0], value)? && self.contains(items[1], value)?),
            Form::Difference => Ok(self.contains(items[0], value)? && !self.contains(items[1], value)?),
            Form::Flatten => Ok(!self.each_member(items[0], |m, part| Ok(Flow::go_on(!m.contains(part, value)?)))?),
            Form::Filter => {
                let value = self.build(value)?;
                Ok(self.contains(items[0], value)? && self.call(set, value)?.to_bool()?)
            }
            _ if !is_set(set) => self.build(set)?.expected("a set"),
            _ if value.as_symbol().is_some_and(|symbol| symbol.is_model_value && symbol.model_type.is_none()) => {
                Ok(false)
            }
            _ => fail(format!("cannot tell whether {} is in {}", self.build(value)?.described(), set.brief())),
        }
    }

    fn has_function<const FORK: bool>(&mut self, set: Value, value: Value) -> Result<bool> {
        let items = set.items();
        if !set.is(Form::Product) && FORK && layout::is_sparse(value) && !self.frame.is_patched(value) {
            let domain = self.domain(value)?;
            return self.fork(2, |m, part| match part {
                0 if set.is(Form::Sequences) => Ok(function::is_tuple_domain(m.members(domain)?)),
                0 => m.equal(domain, items[0]),
                _ => m.fork_members(domain, |m, key| {
                    let result = m.apply(value, key)?;
                    m.contains(items[items.len() - 1], result)
                }),
            });
        }
        let value = if layout::is_view(value) && !layout::is_sparse(value) { value } else { self.build(value)? };
        if value.is(Form::Tuple) && set.is(Form::Sequences) {
            return all(value.items(), |&item| self.contains(items[0], item));
        }
        let domain = self.domain(value)?;
        let has_domain = match set.form() {
            Form::Sequences => domain.is(Form::Set) && function::is_tuple_domain(domain.items()),
            Form::FunctionSet => self.equal(domain, items[0])?,
            _ => {
                let wanted = function::domain(items[0]);
                let is_record = |domain: Value| domain.items().iter().all(|key| key.as_text().is_some());
                is_record(domain) == is_record(wanted) && self.equal(domain, wanted)?
            }
        };
        if !has_domain {
            return Ok(false);
        }
        let keys = self.members(domain)?;
        let has_result = |m: &mut Self, index: usize| {
            let result = if value.is_lazy() { m.apply(value, keys[index])? } else { function::results(value)[index] };
            let range = if set.is(Form::Product) { function::results(items[0])[index] } else { items[items.len() - 1] };
            if FORK && value.is_lazy() { m.has_member::<true>(range, result) } else { m.contains(range, result) }
        };
        match FORK && value.is_lazy() {
            true => self.fork(keys.len(), has_result),
            false => all(0..keys.len(), |index| has_result(self, index)),
        }
    }

    pub fn is_subset(&mut self, small: Value, large: Value) -> Result<bool> {
        self.is_included::<false>(small, large)
    }

    pub(super) fn is_included<const FORK: bool>(&mut self, small: Value, large: Value) -> Result<bool> {
        let (a, b) = (small.items(), large.items());
        match (small.form(), large.form()) {
            _ if FORK && layout::is_view(small) => self.fork_members(small, |m, member| m.contains(large, member)),
            (Form::Range, Form::Range | Form::Nat | Form::Integers) => {
                Ok(self.estimate(small) == 0.0 || self.contains(large, a[0])? && self.contains(large, a[1])?)
            }
            (Form::Nat, Form::Nat) | (Form::Nat | Form::Integers, Form::Integers) | (Form::Strings, Form::Strings) => {
                Ok(true)
            }
            (Form::Powerset, Form::Powerset) | (Form::Sequences, Form::Sequences) => self.is_subset(a[0], b[0]),
            _ => self.each_member(small, |m, member| m.contains(large, member).map(Flow::go_on)),
        }
    }
}
