//! Compiled expressions and actions.

use super::Machine;
use crate::source::Span;
use crate::value::{Error, Form, Result, Value};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// Index into a machine's slots.
pub type Slot = usize;

/// Gives each solution to its continuation. False means that the enumeration is to stop.
pub type Action = Rc<dyn Fn(&mut Machine) -> Result<bool>>;

pub fn action(run: impl Fn(&mut Machine) -> Result<bool> + 'static) -> Action {
    Rc::new(run)
}

type Run = dyn Fn(&mut Machine) -> Result<Value>;

/// An expression, compiled for one machine.
pub enum Code {
    Literal(Value),
    Slot(Slot),
    Constant(Rc<Constant>),
    Run(Box<Run>),
}

impl Code {
    pub fn new(run: impl Fn(&mut Machine) -> Result<Value> + 'static) -> Code {
        Code::Run(Box::new(run))
    }

    /// The value, which may be lazy.
    #[inline(always)]
    pub fn lazy(&self, m: &mut Machine) -> Result<Value> {
        match self {
            Code::Run(run) => run(m),
            Code::Slot(slot) => Ok(m.slots[*slot]),
            Code::Literal(value) => Ok(*value),
            Code::Constant(constant) if constant.value.get().is_none() => constant.compute(m),
            Code::Constant(constant) => Ok(constant.value.get()),
        }
    }

    /// The value, lazy only if it is too large to build.
    #[inline(always)]
    pub fn built(&self, m: &mut Machine) -> Result<Value> {
        let value = self.lazy(m)?;
        m.build(value)
    }

    #[inline(always)]
    pub fn truth(&self, m: &mut Machine) -> Result<bool> {
        self.lazy(m)?.to_bool()
    }
}

/// An expression that is evaluated once, when first needed. So its errors arise where TLC's do.
pub struct Constant {
    code: Code,
    value: Cell<Value>,
    /// The value, if it is not the same under every symmetry.
    asymmetric: Cell<Value>,
    /// The number of the definition, if all threads are to share the value.
    definition: Option<usize>,
}

/// A constant range or filter up to this size is listed at once.
const LISTED_SIZE: f64 = 1024.0;

fn has_closure(value: Value) -> bool {
    value.is(Form::Filter) || value.is(Form::Lambda) || value.items().iter().any(|&item| has_closure(item))
}

impl Constant {
    pub fn new(code: Code, definition: Option<usize>) -> Rc<Constant> {
        Rc::new(Constant { code, value: Cell::new(Value::NONE), asymmetric: Cell::new(Value::NONE), definition })
    }

    #[cold]
    fn compute(&self, m: &mut Machine) -> Result<Value> {
        if self.asymmetric.get().is_none() {
            let outer = (m.order.take(), m.is_tied);
            let value = self.shared(m);
            (m.order, m.is_tied) = outer;
            let value = value?;
            if m.runtime.symmetry.get().is_none_or(|group| group.fixes(value)) {
                self.value.set(value);
                return Ok(value);
            }
            self.asymmetric.set(value);
        }
        m.renamed(self.asymmetric.get())
    }

    fn shared(&self, m: &mut Machine) -> Result<Value> {
        let runtime = m.runtime;
        let mut shared = self.definition.map(|definition| runtime.constants[definition].lock());
        if let Some(&Some(value)) = shared.as_deref() {
            return Ok(value);
        }
        let mut value = self.code.lazy(m)?;
        if (value.is(Form::Range) || value.is(Form::Filter)) && m.estimate(value) <= LISTED_SIZE {
            value = m.attempt(|m| m.build(value))?.unwrap_or(value);
        }
        let value = runtime.heap.keep(value);
        if let Some(shared) = &mut shared {
            **shared = Some(value).filter(|&value| !has_closure(value));
        }
        Ok(value)
    }
}

/// A call that was inlined, and the calls around it.
pub struct Calls {
    pub span: Span,
    pub name: Arc<str>,
    pub outer: Option<Rc<Calls>>,
}

/// Where an expression stands.
#[derive(Clone)]
pub struct Site {
    pub span: Span,
    pub calls: Option<Rc<Calls>>,
}

impl Site {
    /// Places an error here, unless it arose further in.
    #[cold]
    pub fn locate(&self, mut error: Box<Error>) -> Box<Error> {
        if error.span.is_some() {
            return error;
        }
        error.span = Some(self.span);
        self.pass(error)
    }

    /// Adds the calls to an error from code that is shared among callers.
    #[cold]
    pub fn pass(&self, mut error: Box<Error>) -> Box<Error> {
        let calls = std::iter::successors(self.calls.as_deref(), |call| call.outer.as_deref());
        error.calls.extend(calls.map(|call| (call.span, call.name.clone())));
        error
    }

    #[inline(always)]
    pub fn code(self, run: impl Fn(&mut Machine) -> Result<Value> + 'static) -> Code {
        Code::new(move |m| run(m).map_err(|error| self.locate(error)))
    }

    #[inline(always)]
    pub fn test(self, run: impl Fn(&mut Machine) -> Result<bool> + 'static) -> Code {
        self.code(move |m| run(m).map(Value::bool))
    }

    #[inline(always)]
    pub fn action(self, run: impl Fn(&mut Machine) -> Result<bool> + 'static) -> Action {
        action(move |m| run(m).map_err(|error| self.locate(error)))
    }

    pub fn failure(self, message: impl Into<String>) -> Code {
        let message = message.into();
        self.code(move |_| crate::value::fail(message.clone()))
    }
}
