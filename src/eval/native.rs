//! Operators of the built-in modules that are written in Rust.

use super::code::{Code, Slot};
use super::{Flags, Machine};
use crate::source::Span;
use crate::value::set::Items;
use crate::value::{Result, Value, function};

#[derive(Clone, Copy)]
pub struct Native {
    /// What it does besides computing a value from its arguments. Without flags, it is folded and memoised.
    pub flags: Flags,
    pub run: fn(&mut Call) -> Result<Value>,
}

pub(super) struct Argument {
    /// Where an operator argument finds its own arguments.
    pub params: Vec<Slot>,
    pub code: Code,
}

/// One use of a native operator. Arguments are passed by name: each access evaluates one anew.
///
/// The result, and whatever is put into a set or function, must be built, unless it is too large for that.
pub struct Call<'a, 'r> {
    pub machine: &'a mut Machine<'r>,
    pub span: Span,
    pub(super) arguments: &'a [Argument],
}

impl Call<'_, '_> {
    /// An argument that may be lazy, for the machine's own operations.
    pub fn lazy(&mut self, index: usize) -> Result<Value> {
        self.arguments[index].code.lazy(self.machine)
    }

    pub fn value(&mut self, index: usize) -> Result<Value> {
        self.arguments[index].code.built(self.machine)
    }

    pub fn bool(&mut self, index: usize) -> Result<bool> {
        self.value(index)?.to_bool()
    }

    pub fn int(&mut self, index: usize) -> Result<i64> {
        self.value(index)?.to_int()
    }

    pub fn text<'v>(&mut self, index: usize) -> Result<&'v str> {
        self.value(index)?.to_text()
    }

    pub fn sequence<'v>(&mut self, index: usize) -> Result<&'v [Value]> {
        self.value(index)?.to_sequence()
    }

    /// A `Tuple` or `Function`.
    pub fn function(&mut self, index: usize) -> Result<Value> {
        let value = self.value(index)?;
        if function::is_function(value) { Ok(value) } else { value.expected("a function with a finite domain") }
    }

    /// The members of a set, for a result that does not depend on their order.
    pub fn members<'v>(&mut self, index: usize) -> Result<&'v [Value]> {
        let set = self.lazy(index)?;
        self.machine.members(set)
    }

    /// The members of a set, for a result that may depend on their order. Symmetry checking needs to know that; see
    /// also [`Machine::reorder`] and [`Machine::renamed`].
    pub fn ordered(&mut self, index: usize) -> Result<Items> {
        let mut members = Items::from(self.members(index)?);
        self.machine.reorder(&mut members)?;
        Ok(members)
    }

    /// Calls an operator argument.
    #[inline]
    pub fn apply(&mut self, index: usize, arguments: &[Value]) -> Result<Value> {
        let Argument { params, code } = &self.arguments[index];
        params.iter().zip(arguments).for_each(|(&slot, &argument)| self.machine.slots[slot] = argument);
        self.machine.spend(1)?;
        code.built(self.machine)
    }

    pub fn string(&self, text: &str) -> Value {
        self.machine.runtime.heap.string(text)
    }

    pub fn field(&self, record: Value, name: &str) -> Result<Value> {
        function::apply(record, self.string(name))
    }

    pub fn warn(&self, message: String) {
        self.machine.runtime.warn(self.span, || message);
    }

    pub fn record(&self, fields: &[(&str, Value)]) -> Result<Value> {
        function::of(&mut fields.iter().map(|&(name, value)| (self.string(name), value)).collect::<Vec<_>>())
    }
}
