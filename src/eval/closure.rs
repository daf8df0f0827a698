//! Code that runs apart from where it is written: lazy functions, filters, and arguments of procedures.
//!
//! As a value, a closure holds its domain, the number of its body, where its caches lie, and the bound values that it
//! uses. Those are put back into their slots while the body runs.

use super::Machine;
use super::code::{Code, Slot};
use super::compile::Target;
use super::scope::{CACHE_SLOTS, FreeSlots};
use crate::layout::{Reads, Source};
use crate::value::digest::digest;
use crate::value::{Form, Result, Value};
use hashbrown::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const BODY: usize = 1;
const CACHE_AGE: usize = 2;
const CACHE_START: usize = 3;
const CAPTURED: usize = 4;

/// Results of constant closures are remembered up to this number.
const CONSTANT_RESULTS: usize = 1 << 18;

pub struct Body {
    pub code: Code,
    pub target: Option<Target>,
    /// Where a recursive function finds itself.
    pub itself: Option<Slot>,
    pub own: Range<Slot>,
    pub free: FreeSlots,
    pub is_remembered: bool,
}

pub struct Closures {
    /// Makes body numbers differ between machines, so that their closures never count as equal.
    first_body: usize,
    bodies: Vec<Rc<Body>>,
    caches: Vec<Value>,
    /// How often `caches` has been emptied.
    age: usize,
    results: HashMap<(Value, u128), (Value, Reads)>,
    constant_results: HashMap<(Value, u128), Value>,
}

impl Closures {
    pub fn new() -> Closures {
        static MACHINES: AtomicUsize = AtomicUsize::new(0);
        Closures {
            first_body: MACHINES.fetch_add(1, Relaxed) << 32,
            bodies: Vec::new(),
            caches: Vec::new(),
            age: 0,
            results: HashMap::new(),
            constant_results: HashMap::new(),
        }
    }

    pub fn add(&mut self, body: Body) -> usize {
        self.bodies.push(Rc::new(body));
        self.bodies.len() - 1
    }

    pub fn body(&self, number: usize) -> Rc<Body> {
        self.bodies[number].clone()
    }

    #[inline]
    pub fn forget(&mut self) {
        self.age += 1;
        self.caches.clear();
        if !self.results.is_empty() {
            self.results.clear();
            self.results.shrink_to(1 << 10);
        }
    }
}

fn number(closure: Value, item: usize) -> usize {
    closure.items()[item].as_int().unwrap_or(0) as usize
}

impl Machine<'_> {
    pub(super) fn close(&mut self, form: Form, domain: Value, number: usize) -> Value {
        let Closures { first_body, bodies, caches, age, .. } = &mut self.closures;
        let free = &bodies[number].free;
        let head = [domain, Value::index(*first_body + number), Value::index(*age), Value::index(caches.len())];
        free.caches.iter().for_each(|&cache| caches.extend_from_slice(&self.slots[cache..][..CACHE_SLOTS]));
        let item = |at: usize| if at < CAPTURED { head[at] } else { self.slots[free.values[at - CAPTURED]] };
        Value::build(form, CAPTURED + free.values.len(), item)
    }

    /// What the body gives for `argument`, which must be in the domain. The result may be lazy.
    pub(super) fn call(&mut self, closure: Value, argument: Value) -> Result<Value> {
        let body = self.closures.body(number(closure, BODY) - self.closures.first_body);
        match body.is_remembered {
            true => self.remembered(closure, argument, |m| m.run(&body, closure, argument)),
            false => self.run(&body, closure, argument),
        }
    }

    /// Computes something of a lazy value and an argument at most once in a state.
    pub(super) fn remembered(
        &mut self,
        lazy: Value,
        argument: Value,
        compute: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let key = (lazy, digest(argument));
        if lazy.is_permanent()
            && let Some(&result) = self.closures.constant_results.get(&key)
        {
            return Ok(result);
        }
        if let Some(&(result, reads)) = self.closures.results.get(&key) {
            self.frame.log.repeat(reads);
            // A constant's result is here, and not among the lasting ones, if it may have met a tie that went unlogged.
            if lazy.is_permanent() && self.is_tied {
                self.frame.log.read(Source::Tie);
            }
            return Ok(result);
        }
        let start = self.frame.log.position();
        let result = compute(self)?;
        if lazy.is_permanent() && !self.is_tied && self.closures.constant_results.len() < CONSTANT_RESULTS {
            self.closures.constant_results.insert(key, self.runtime.heap.keep(result));
        } else {
            self.closures.results.insert(key, (result, self.frame.log.reads_since(start)));
        }
        Ok(result)
    }

    fn run(&mut self, body: &Body, closure: Value, argument: Value) -> Result<Value> {
        self.descend()?;
        let age = self.closures.age;
        if number(closure, CACHE_AGE) != age && !body.free.caches.is_empty() {
            let start = self.closures.caches.len();
            self.closures.caches.resize(start + body.free.caches.len() * CACHE_SLOTS, Value::NONE);
            closure.overwrite(CACHE_AGE, Value::index(age));
            closure.overwrite(CACHE_START, Value::index(start));
        }
        let places = || {
            let slots = body.free.caches.iter().flat_map(|&cache| cache..cache + CACHE_SLOTS);
            slots.zip(number(closure, CACHE_START)..)
        };
        let base = self.saved.len();
        self.saved.extend_from_slice(&self.slots[body.own.clone()]);
        for (&slot, &value) in body.free.values.iter().zip(&closure.items()[CAPTURED..]) {
            self.saved.push(std::mem::replace(&mut self.slots[slot], value));
        }
        for (slot, place) in places() {
            self.saved.push(std::mem::replace(&mut self.slots[slot], self.closures.caches[place]));
        }
        if let Some(slot) = body.itself {
            self.slots[slot] = closure;
        }
        let bound = body.target.as_ref().map_or(Ok(()), |target| target.bind(self, argument));
        let result = bound.and_then(|()| body.code.lazy(self));

        let (own, rest) = self.saved[base..].split_at(body.own.len());
        let (values, caches) = rest.split_at(body.free.values.len());
        for ((slot, place), &outer) in places().zip(caches) {
            let cached = std::mem::replace(&mut self.slots[slot], outer);
            if self.closures.age == age {
                self.closures.caches[place] = cached;
            }
        }
        body.free.values.iter().zip(values).for_each(|(&slot, &outer)| self.slots[slot] = outer);
        self.slots[body.own.clone()].copy_from_slice(own);
        self.saved.truncate(base);
        result
    }
}
