//! Operations on values that may be lazy, or views of a specialised state.

use super::Machine;
use super::lazy::{Flow, all, is_set};
use crate::layout::{self, Choice, Event};
use crate::value::{self, Form, Result, Value, fail, function, set};

/// A range up to this size is listed when it meets a set operation.
const SMALL_RANGE: f64 = 4096.0;

/// A view takes up to this many changes as patches.
pub(super) const PATCHES: usize = 16;

/// A loop with more rounds is one task.
const WIDEST_FORK: usize = 256;

impl Machine<'_> {
    #[inline(always)]
    pub fn equal(&mut self, left: Value, right: Value) -> Result<bool> {
        if left.is_lazy() || right.is_lazy() { self.equal_lazy(left, right) } else { value::equal(left, right) }
    }

    fn equal_lazy(&mut self, left: Value, right: Value) -> Result<bool> {
        if left == right {
            return Ok(true);
        }
        if let Some(keys) = layout::patched_keys(left, right) {
            return all(keys, |key| match (self.frame.get(left, key)?, self.frame.get(right, key)?) {
                (Some(left), Some(right)) => self.equal(left, right),
                (left, right) => Ok(left == right),
            });
        }
        let (left, right) = (self.build(left)?, self.build(right)?);
        for (listed, lazy) in [(left, right), (right, left)] {
            let is_huge = matches!(lazy.form(), Form::Range | Form::Powerset | Form::FunctionSet | Form::Product);
            if listed.is(Form::Set) && is_huge && self.estimate(lazy).is_finite() {
                return Ok(
                    self.cardinality(lazy)? == Value::index(listed.items().len()) && self.is_subset(listed, lazy)?
                );
            }
        }
        value::equal(left, right)
    }

    /// The result may be lazy.
    #[inline(always)]
    pub fn apply(&mut self, function: Value, key: Value) -> Result<Value> {
        if function.is_lazy() { self.apply_lazy(function, key) } else { function::apply(function, key) }
    }

    fn apply_lazy(&mut self, function: Value, key: Value) -> Result<Value> {
        match self.get(function, key)? {
            Some(result) => Ok(result),
            None => function::outside_domain(function, key),
        }
    }

    /// `None` outside the domain.
    #[inline]
    pub fn get(&mut self, function: Value, key: Value) -> Result<Option<Value>> {
        match function.form() {
            Form::View | Form::Patch if !layout::is_set(function) => self.frame.get(function, key),
            Form::Lambda if self.contains(function.items()[0], key)? => self.call(function, key).map(Some),
            Form::Lambda => Ok(None),
            Form::Override if value::equal(function.items()[2], key)? => Ok(Some(function.items()[3])),
            Form::Override => self.get(function.items()[1], key),
            _ => function::get(function, key),
        }
    }

    pub fn domain(&mut self, function: Value) -> Result<Value> {
        match function.form() {
            Form::Function | Form::Lambda | Form::Override => Ok(function.items()[0]),
            Form::Tuple => Ok(range(Value::index(1), Value::index(function.items().len()))),
            Form::View | Form::Patch if !layout::is_set(function) => Ok(self.frame.domain(function)),
            _ => function.expected("a function"),
        }
    }

    /// What may be kept in a variable or a patch: views stay as they are.
    #[inline(always)]
    pub(super) fn settle(&mut self, value: Value) -> Result<Value> {
        if value.is_lazy() && !layout::is_view(value) { self.build(value) } else { Ok(value) }
    }

    /// Lists a set if that is cheap.
    pub(super) fn listed_if_small(&mut self, set: Value) -> Result<Value> {
        match set.form() {
            Form::Set => Ok(set),
            Form::Range if self.estimate(set) <= SMALL_RANGE => self.build(set),
            _ if layout::is_view(set) => self.listed(set),
            _ if is_set(set) => Ok(set),
            _ => set.expected("a set"),
        }
    }

    /// An operand of a lazy set. It holds no view, whose size is unknown.
    pub(super) fn set_operand(&mut self, set: Value) -> Result<Value> {
        match set.is(Form::Range) {
            true => Ok(set),
            false => self.listed_if_small(set),
        }
    }

    /// A view of a set with these members put in or taken out, if they are few.
    fn patched_set(&mut self, view: Value, members: Value, entry: Value) -> Result<Option<Value>> {
        if view.is(Form::Keys) || !layout::is_view(view) || !layout::is_set(view) || !members.is(Form::Set) {
            return Ok(None);
        }
        let patch = |view, &member| layout::patch(view, member, entry);
        Ok((members.items().len() <= PATCHES).then(|| members.items().iter().fold(view, patch)))
    }

    pub fn union(&mut self, left: Value, right: Value) -> Result<Value> {
        if left.is(Form::Set) && right.is(Form::Set) {
            return set::union(left, right);
        }
        let (left, right) =
            if layout::is_view(right) && !layout::is_view(left) { (right, left) } else { (left, right) };
        let right = self.listed_if_small(right)?;
        if let Some(patched) = self.patched_set(left, right, Value::TRUE)? {
            return Ok(patched);
        }
        match self.listed_if_small(left)? {
            left if left.is_lazy() || right.is_lazy() => Ok(Value::object(Form::Union, &[left, right])),
            left => set::union(left, right),
        }
    }

    pub fn intersection(&mut self, left: Value, right: Value) -> Result<Value> {
        let (left, right) = if left.is_lazy() && right.is(Form::Set) { (right, left) } else { (left, right) };
        match self.listed_if_small(left)? {
            _ if !is_set(right) => right.expected("a set"),
            left if left.is_lazy() => Ok(Value::object(Form::Intersection, &[left, self.set_operand(right)?])),
            left => set::filter(left, |member| self.contains(right, member)),
        }
    }

    pub fn difference(&mut self, left: Value, right: Value) -> Result<Value> {
        if let Some(patched) = self.patched_set(left, right, Value::NONE)? {
            return Ok(patched);
        }
        match self.listed_if_small(left)? {
            _ if !is_set(right) => right.expected("a set"),
            left if left.is_lazy() => Ok(Value::object(Form::Difference, &[left, self.set_operand(right)?])),
            left if right.is(Form::Set) && right.items().len() == 1 => set::without(left, right.items()[0]),
            left => set::filter(left, |member| Ok(!self.contains(right, member)?)),
        }
    }

    pub(super) fn flatten(&mut self, sets: Value) -> Result<Value> {
        let sets = self.listed_if_small(sets)?;
        let lazy = Value::object(Form::Flatten, &[sets]);
        match sets.form() {
            Form::Powerset => Ok(sets.items()[0]),
            Form::Set if sets.items().iter().all(|part| !part.is_lazy()) => self.build(lazy),
            _ => Ok(lazy),
        }
    }

    /// `left @@ right`
    pub fn merge(&mut self, left: Value, right: Value) -> Result<Value> {
        let is_map = |value| layout::is_sparse(value) && !layout::is_set(value);
        let (view, other) = if is_map(left) { (left, right) } else { (right, left) };
        let other = self.build(other)?;
        if is_map(view) && function::is_function(other) && function::results(other).len() <= PATCHES {
            return function::entries(other).try_fold(view, |merged, (key, result)| {
                let is_hidden = view == left && self.frame.get(view, key)?.is_some();
                Ok(if is_hidden { merged } else { layout::patch(merged, key, result) })
            });
        }
        let built = self.build(view)?;
        if view == left { function::merge(built, other) } else { function::merge(other, built) }
    }

    /// The function, restricted to the keys that are not in `removed`.
    pub fn without_keys(&mut self, function: Value, removed: Value) -> Result<Value> {
        if layout::is_sparse(function)
            && !layout::is_set(function)
            && removed.is(Form::Set)
            && removed.items().len() <= PATCHES
        {
            return Ok(removed.items().iter().fold(function, |view, &key| layout::patch(view, key, Value::NONE)));
        }
        let domain = self.domain(function)?;
        let keys = self.difference(domain, removed)?;
        let keys = self.listed(keys)?;
        function::try_on(keys, |at| self.apply(function, keys.items()[at]).and_then(|result| self.build(result)))
    }

    /// EXCEPT on a function that cannot be listed.
    pub(super) fn override_lambda(
        &mut self,
        function: Value,
        key: Value,
        new: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let Some(old) = self.get(function, key)? else { return Ok(function) };
        let new = new(self, old)?;
        Ok(Value::object(Form::Override, &[function.items()[0], function, key, self.build(new)?]))
    }

    /// `left \o right`
    pub(super) fn concatenate(&mut self, left: Value, right: Value) -> Result<Value> {
        if let Some(left) = left.as_text() {
            return Ok(self.runtime.heap.string(&[left, right.to_text()?].concat()));
        }
        let (left, right) = (left.to_sequence()?, right.to_sequence()?);
        set::check_size(left.len() + right.len())?;
        let item = |index: usize| if index < left.len() { left[index] } else { right[index - left.len()] };
        Ok(Value::build(Form::Tuple, left.len() + right.len(), item))
    }

    /// `SubSeq`, also of a string.
    pub(super) fn slice(&mut self, sequence: Value, first: i64, last: i64) -> Result<Value> {
        let size = length(sequence)?;
        let wanted = match first > last {
            true => 0..0,
            false if first >= 1 && last as usize <= size => first as usize - 1..last as usize,
            false => return fail(format!("{first}..{last} is not within the domain of {}", sequence.described())),
        };
        Ok(match sequence.as_text() {
            Some(text) => {
                let units: Vec<u16> = text.encode_utf16().collect();
                self.runtime.heap.string(&String::from_utf16_lossy(&units[wanted]))
            }
            None => function::tuple(&sequence.items()[wanted]),
        })
    }

    /// Runs independent branches, after which nothing more is evaluated, until one gives false. A specialised search
    /// learns each as a task of its own, and may replay just one.
    #[inline(always)]
    pub(super) fn fork(
        &mut self,
        count: usize,
        mut branch: impl FnMut(&mut Self, usize) -> Result<bool>,
    ) -> Result<bool> {
        if self.frame.log.is_forking() {
            return self.fork_tasks((count, false), &mut branch);
        }
        all(0..count, |index| branch(self, index))
    }

    /// As [`Machine::fork`], until one gives true.
    #[inline(always)]
    pub(super) fn fork_either(
        &mut self,
        count: usize,
        mut branch: impl FnMut(&mut Self, usize) -> Result<bool>,
    ) -> Result<bool> {
        if self.frame.log.is_forking() {
            return self.fork_tasks((count, true), &mut branch);
        }
        Ok(!all(0..count, |index| Ok(!branch(self, index)?))?)
    }

    fn fork_tasks(
        &mut self,
        (count, is_either): (usize, bool),
        branch: &mut dyn FnMut(&mut Self, usize) -> Result<bool>,
    ) -> Result<bool> {
        if count == 1 {
            return branch(self, 0);
        }
        if count == 0 || count > WIDEST_FORK {
            return Ok(self.unforked(|m| all(0..count, |index| Ok(branch(m, index)? != is_either)))? != is_either);
        }
        if let Some(Choice(index)) = self.frame.log.next_choice() {
            return branch(self, index as usize);
        }
        self.frame.log.push(Event::Fork(count as u32, is_either));
        let result = all(0..count, |index| Ok(self.logged(index as u32, |m| branch(m, index))? != is_either));
        self.frame.log.push(Event::Join);
        Ok(result? != is_either)
    }

    fn logged(&mut self, choice: u32, branch: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        self.frame.log.push(Event::Branch(Choice(choice)));
        let holds = branch(self)?;
        if !holds {
            self.frame.log.push(Event::False);
        }
        Ok(holds)
    }

    /// As [`Machine::fork`], with a branch for each member.
    #[inline(always)]
    pub(super) fn fork_members(
        &mut self,
        set: Value,
        mut branch: impl FnMut(&mut Self, Value) -> Result<bool>,
    ) -> Result<bool> {
        if self.frame.log.is_forking() {
            return self.fork_member_tasks(set, &mut branch);
        }
        self.each_member(set, |m, member| branch(m, member).map(Flow::go_on))
    }

    fn fork_member_tasks(
        &mut self,
        set: Value,
        branch: &mut dyn FnMut(&mut Self, Value) -> Result<bool>,
    ) -> Result<bool> {
        if let Some(collection) = is_set(set).then(|| self.frame.collection(set)).flatten() {
            if let Some(Choice(cell)) = self.frame.log.next_choice() {
                return branch(self, self.frame.key(cell));
            }
            self.frame.log.push(Event::ForkMembers(collection));
            let result =
                all(self.frame.member_cells(collection), |cell| self.logged(cell, |m| branch(m, m.frame.key(cell))));
            self.frame.log.push(Event::Join);
            return result;
        }
        if self.estimate(set) > WIDEST_FORK as f64 && !set.is(Form::Filter) {
            return self.unforked(|m| m.each_member(set, |m, member| branch(m, member).map(Flow::go_on)));
        }
        let members = self.members(set)?;
        self.fork_tasks((members.len(), false), &mut |m, index| branch(m, members[index]))
    }

    /// Runs `work` as part of the present task.
    pub(super) fn unforked<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.log.set_forking(false);
        let result = work(self);
        self.frame.log.set_forking(outer);
        result
    }
}

pub fn range(low: Value, high: Value) -> Value {
    Value::object(Form::Range, &[low, high])
}

/// `Len`, also of a string.
#[inline(always)]
pub fn length(sequence: Value) -> Result<usize> {
    match sequence.as_text() {
        Some(text) => Ok(text.encode_utf16().count()),
        None => Ok(sequence.to_sequence()?.len()),
    }
}
