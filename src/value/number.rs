//! Integers that never overflow.

use super::{Cause, Error, Form, Result, Value, fail};
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

/// No integer has more bits.
const BIT_LIMIT: u64 = 1 << 24;

pub fn from_big(number: &BigInt) -> Value {
    if let Some(small) = number.to_i64().filter(|small| small.checked_mul(2).is_some()) {
        return Value::int(small);
    }
    let digits = number.iter_u32_digits().map(|digit| Value::index(digit as usize));
    Value::object(Form::BigInt, &[Value::bool(number.is_negative())].into_iter().chain(digits).collect::<Vec<_>>())
}

pub fn big(value: Value) -> Result<BigInt> {
    if let Some(small) = value.as_int() {
        return Ok(small.into());
    }
    if !value.is(Form::BigInt) {
        return value.expected("an integer");
    }
    let sign = if value.items()[0] == Value::TRUE { Sign::Minus } else { Sign::Plus };
    let digits = value.items()[1..].iter().flat_map(|digit| digit.as_int()).map(|digit| digit as u32);
    Ok(BigInt::from_biguint(sign, BigUint::new(digits.collect())))
}

fn too_large<T>() -> Result<T> {
    Err(Error::new(Cause::Limit, format!("the integer has more than {BIT_LIMIT} bits")))
}

#[inline(always)]
fn binary(
    left: Value,
    right: Value,
    small: impl FnOnce(i64, i64) -> Option<i64>,
    large: fn(BigInt, BigInt) -> Result<BigInt>,
) -> Result<Value> {
    #[cold]
    fn slowly(left: Value, right: Value, large: fn(BigInt, BigInt) -> Result<BigInt>) -> Result<Value> {
        let result = large(big(left)?, big(right)?)?;
        if result.bits() > BIT_LIMIT { too_large() } else { Ok(from_big(&result)) }
    }
    match left.as_int().zip(right.as_int()).and_then(|(left, right)| small(left, right)) {
        Some(result) => Ok(Value::int(result)),
        None => slowly(left, right, large),
    }
}

#[inline(always)]
pub fn add(left: Value, right: Value) -> Result<Value> {
    binary(left, right, |a, b| Some(a + b), |a, b| Ok(a + b))
}

#[inline(always)]
pub fn subtract(left: Value, right: Value) -> Result<Value> {
    binary(left, right, |a, b| Some(a - b), |a, b| Ok(a - b))
}

#[inline(always)]
pub fn multiply(left: Value, right: Value) -> Result<Value> {
    binary(left, right, i64::checked_mul, |a, b| Ok(a * b))
}

/// Rounds down.
#[inline]
pub fn divide(left: Value, right: Value) -> Result<Value> {
    let large = |a: BigInt, b: BigInt| if b.is_zero() { fail("division by zero") } else { Ok(a.div_floor(&b)) };
    binary(left, right, |a, b| (b > 0).then(|| a.div_euclid(b)), large)
}

#[inline]
pub fn modulo(left: Value, right: Value) -> Result<Value> {
    let large = |a: BigInt, b: BigInt| match b.is_positive() {
        true => Ok(a.mod_floor(&b)),
        false => fail(format!("the right side of % must be positive, but is {b}")),
    };
    binary(left, right, |a, b| (b > 0).then(|| a.rem_euclid(b)), large)
}

pub fn power(base: Value, exponent: Value) -> Result<Value> {
    let large = |base: BigInt, exponent: BigInt| match exponent.to_u32() {
        _ if exponent.is_negative() => fail(format!("the exponent must be a natural number, but is {exponent}")),
        Some(0) if base.is_zero() => fail("0^0 is undefined"),
        Some(exponent) if base.bits().saturating_sub(1) * u64::from(exponent) <= BIT_LIMIT => Ok(base.pow(exponent)),
        None if base.bits() <= 1 => Ok(base.pow(if exponent.is_even() { 2 } else { 1 })),
        _ => too_large(),
    };
    binary(base, exponent, |a, b| a.checked_pow(b.try_into().ok()?).filter(|_| a != 0), large)
}

/// Fails unless both are integers.
#[inline(always)]
pub fn compare(left: Value, right: Value) -> Result<Ordering> {
    #[cold]
    fn slowly(left: Value, right: Value) -> Result<Ordering> {
        Ok(big(left)?.cmp(&big(right)?))
    }
    match (left.as_int(), right.as_int()) {
        (Some(left), Some(right)) => Ok(left.cmp(&right)),
        _ => slowly(left, right),
    }
}
