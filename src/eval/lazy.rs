//! Building and enumerating lazy values.

use super::Machine;
use super::machine::Sweeper;
use crate::layout;
use crate::value::set::{self, Items};
use crate::value::{Form, Result, SIZE_LIMIT, Value, fail, function, number};
use num_bigint::BigInt;

/// A constant set up to this size is listed once, and not enumerated again.
const KEPT_SIZE: f64 = 65_536.0;

/// What a loop does after a member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Stop,
    /// Go on; neither the member nor anything made for it is used again.
    Drop,
    /// Go on, keeping the temporaries.
    Keep,
}

impl Flow {
    #[inline(always)]
    pub fn go_on(goes_on: bool) -> Flow {
        if goes_on { Flow::Drop } else { Flow::Stop }
    }
}

pub fn is_set(value: Value) -> bool {
    match value.form() {
        Form::View | Form::Patch => layout::is_set(value),
        form => form == Form::Set || (Form::Range..=Form::Filter).contains(&form) || form == Form::Keys,
    }
}

/// Zero times infinity is zero.
fn product(factors: impl Iterator<Item = f64>) -> f64 {
    factors.fold(1.0, |a, b| {
        if a == 0.0 || b == 0.0 {
            0.0
        } else if a.max(b).is_infinite() {
            f64::INFINITY
        } else {
            (a * b).min(f64::MAX)
        }
    })
}

fn power(base: f64, exponent: f64) -> f64 {
    let result = base.powf(exponent);
    if base.is_finite() && exponent.is_finite() { result.min(f64::MAX) } else { result }
}

impl Machine<'_> {
    /// At least the size of a set, or of a lambda's domain. Infinite if it may be; 0 for what is part of the state.
    pub(super) fn estimate(&self, set: Value) -> f64 {
        let items = set.items();
        let of = |index: usize| self.estimate(items[index]);
        match set.form() {
            Form::Set => items.len() as f64,
            Form::Range => match number::subtract(items[1], items[0]).ok().and_then(Value::as_int) {
                Some(width) => (width + 1).max(0) as f64,
                None if number::compare(items[1], items[0]).is_ok_and(|order| order.is_lt()) => 0.0,
                None => f64::MAX,
            },
            Form::Nat | Form::Integers | Form::Strings | Form::Anything => f64::INFINITY,
            Form::Sequences if of(0) == 0.0 => 1.0,
            Form::Sequences => f64::INFINITY,
            Form::Powerset => power(2.0, of(0)),
            Form::FunctionSet => power(of(1), of(0)),
            Form::Product => {
                let size = |&factor: &Value| if is_set(factor) { self.estimate(factor) } else { 1.0 };
                product(function::results(items[0]).iter().map(size))
            }
            Form::Union => product([2.0, of(0).max(of(1))].into_iter()).min(of(0) + of(1)),
            Form::Intersection => of(0).min(of(1)),
            Form::Flatten if items[0].is(Form::Set) => items[0].items().iter().map(|&part| self.estimate(part)).sum(),
            Form::Difference | Form::Filter | Form::Lambda | Form::Override | Form::Flatten => of(0),
            _ => 0.0,
        }
    }

    /// The value with its members or entries listed. One that is infinite or too large stays lazy.
    #[inline(always)]
    pub fn build(&mut self, value: Value) -> Result<Value> {
        if value.is_lazy() { self.build_lazy(value) } else { Ok(value) }
    }

    fn build_lazy(&mut self, value: Value) -> Result<Value> {
        if layout::is_view(value) {
            return self.frame.build(value);
        }
        if let Some(&built) = value.is_permanent().then(|| self.built.get(&value)).flatten() {
            return Ok(built);
        }
        let size = self.estimate(value);
        let is_sparse = matches!(value.form(), Form::Filter | Form::Difference | Form::Intersection);
        if size > if is_sparse { 1e12 } else { SIZE_LIMIT as f64 } {
            return Ok(value);
        }
        if value.is(Form::Filter) || value.is(Form::Lambda) {
            return self.remembered(value, Value::NONE, |m| m.build_finite(value));
        }
        let built = self.build_finite(value)?;
        if value.is_permanent() && !self.is_tied {
            self.built.insert(value, self.runtime.heap.keep(built));
        }
        Ok(built)
    }

    fn build_finite(&mut self, value: Value) -> Result<Value> {
        let items = value.items();
        match value.form() {
            Form::Range => set::range(items[0].to_int()?, items[1].to_int()?),
            Form::Sequences => Ok(set::of_sorted(&[function::tuple(&[])])),
            Form::Union => set::union(self.listed(items[0])?, self.listed(items[1])?),
            Form::Flatten => {
                let mut members = Vec::new();
                for &part in self.members(items[0])? {
                    members.extend_from_slice(self.members(part)?);
                }
                set::of(&mut members)
            }
            Form::Lambda => {
                let domain = self.listed(items[0])?;
                function::try_on(domain, |index| {
                    let result = self.call(value, domain.items()[index])?;
                    self.build(result)
                })
            }
            _ => {
                let mut members = Items::new();
                self.stream(value, &mut |_, member| {
                    members.push(member);
                    set::check_size(members.len()).map(|()| Flow::Keep)
                })?;
                Ok(set::of_sorted(&members))
            }
        }
    }

    /// The set in its listed form.
    #[inline(always)]
    pub fn listed(&mut self, set: Value) -> Result<Value> {
        let built = self.build(set)?;
        if built.is(Form::Set) { Ok(built) } else { self.unlistable(built) }
    }

    #[cold]
    fn unlistable<T>(&self, value: Value) -> Result<T> {
        match value {
            _ if !is_set(value) => value.expected("a set"),
            _ if self.estimate(value).is_infinite() => {
                fail(format!("cannot enumerate the infinite set {}", value.brief()))
            }
            _ => fail(format!("cannot list {}: it has more than {SIZE_LIMIT} elements", value.brief())),
        }
    }

    #[inline(always)]
    pub fn members<'a>(&mut self, set: Value) -> Result<&'a [Value]> {
        Ok(self.listed(set)?.items())
    }

    /// Visits the members in order, building none before its turn. Tells whether the loop ran to its end.
    #[inline(always)]
    pub(super) fn each_member(
        &mut self,
        set: Value,
        mut visit: impl FnMut(&mut Self, Value) -> Result<Flow>,
    ) -> Result<bool> {
        if !set.is(Form::Set) {
            return self.each_lazy_member(set, &mut visit);
        }
        self.spend(set.items().len())?;
        let mut sweeper = Sweeper::new();
        for &member in set.items() {
            match visit(self, member)? {
                Flow::Stop => return Ok(false),
                flow => sweeper.end_round(self, flow == Flow::Keep),
            }
        }
        Ok(true)
    }

    fn each_lazy_member(
        &mut self,
        set: Value,
        visit: &mut dyn FnMut(&mut Self, Value) -> Result<Flow>,
    ) -> Result<bool> {
        let is_streamed = match set.form() {
            Form::Range => true,
            Form::Powerset | Form::FunctionSet | Form::Product => !set.is_permanent() || self.estimate(set) > KEPT_SIZE,
            Form::Filter | Form::Difference | Form::Intersection => self.estimate(set) > KEPT_SIZE,
            _ => false,
        };
        if is_streamed {
            return self.stream(set, visit);
        }
        let listed = self.listed(set)?;
        self.each_member(listed, visit)
    }

    fn stream(&mut self, set: Value, visit: &mut dyn FnMut(&mut Self, Value) -> Result<Flow>) -> Result<bool> {
        let items = set.items();
        let (domain, lists) = match set.form() {
            Form::Filter | Form::Difference | Form::Intersection => {
                let is_swapped = set.is(Form::Intersection) && self.estimate(items[1]) < self.estimate(items[0]);
                return self.each_member(items[usize::from(is_swapped)], |m, member| {
                    let is_member = match set.form() {
                        Form::Filter => m.call(set, member)?.to_bool()?,
                        form => m.contains(items[usize::from(!is_swapped)], member)? == (form == Form::Intersection),
                    };
                    if is_member { visit(m, member) } else { Ok(Flow::Drop) }
                });
            }
            Form::Range => (Value::NONE, Vec::new()),
            _ if self.estimate(set) == 0.0 => return Ok(true),
            Form::Powerset => (self.listed(items[0])?, Vec::new()),
            Form::FunctionSet => match self.listed(items[0])? {
                domain if domain.items().is_empty() => (domain, Vec::new()),
                domain => (domain, vec![self.members(items[1])?; domain.items().len()]),
            },
            _ => {
                let lists = function::results(items[0]).iter().map(|&factor| self.members(factor));
                (function::domain(items[0]), lists.collect::<Result<_>>()?)
            }
        };
        let mut sweeper = Sweeper::new();
        let mut round = |member: Value| {
            self.spend(1)?;
            let flow = visit(self, member)?;
            sweeper.end_round(self, flow != Flow::Drop);
            Ok(flow != Flow::Stop)
        };
        match set.form() {
            Form::Range => all(items[0].to_int()?..=items[1].to_int()?, |number| round(Value::int(number))),
            Form::Powerset => all(0..=domain.items().len(), |size| {
                set::each_subset(domain.items(), size, |subset| round(set::of_sorted(subset)))
            }),
            _ => set::each_choice(&lists, |results| round(function::on(domain, results))),
        }
    }

    pub fn cardinality(&mut self, set: Value) -> Result<Value> {
        let items = set.items();
        match set.form() {
            Form::Set => Ok(Value::index(items.len())),
            Form::Range => {
                let size = number::add(number::subtract(items[1], items[0])?, Value::index(1))?;
                Ok(if number::big(size)? < BigInt::ZERO { Value::index(0) } else { size })
            }
            _ if self.estimate(set).is_infinite() => self.unlistable(set),
            Form::Powerset => number::power(Value::index(2), self.cardinality(items[0])?),
            Form::FunctionSet | Form::Product if self.estimate(set) == 0.0 => Ok(Value::index(0)),
            Form::FunctionSet if self.estimate(set) > 1.0 => match self.cardinality(items[0])? {
                exponent if exponent == Value::index(0) => Ok(Value::index(1)),
                exponent => number::power(self.cardinality(items[1])?, exponent),
            },
            Form::Product => function::results(items[0])
                .iter()
                .try_fold(Value::index(1), |size, &factor| number::multiply(size, self.cardinality(factor)?)),
            _ => Ok(Value::index(self.members(set)?.len())),
        }
    }

    pub fn is_finite(&mut self, set: Value) -> Result<bool> {
        let items = set.items();
        match set.form() {
            _ if !is_set(set) => set.expected("a set"),
            _ if self.estimate(set).is_finite() => Ok(true),
            Form::Nat | Form::Integers | Form::Strings | Form::Anything => Ok(false),
            Form::Sequences if self.estimate(items[0]).is_finite() => {
                Ok(self.each_member(items[0], |_, _| Ok(Flow::Stop))?)
            }
            Form::Sequences | Form::Powerset => self.is_finite(items[0]),
            Form::Union | Form::FunctionSet => all(items, |&part| self.is_finite(part)),
            Form::Product => all(function::results(items[0]), |&factor| self.is_finite(factor)),
            Form::Flatten if items[0].is(Form::Set) => all(items[0].items(), |&part| self.is_finite(part)),
            Form::Difference if self.estimate(items[1]).is_finite() => self.is_finite(items[0]),
            _ => fail(format!("cannot tell whether {} is finite", set.brief())),
        }
    }
}

/// Stops at the first item that fails or is false.
#[inline(always)]
pub fn all<T>(items: impl IntoIterator<Item = T>, mut holds: impl FnMut(T) -> Result<bool>) -> Result<bool> {
    for item in items {
        if !holds(item)? {
            return Ok(false);
        }
    }
    Ok(true)
}
