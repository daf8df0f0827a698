//! Bitwise, Combinatorics, DyadicRationals and Statistics.

use super::{Table, pure};
use crate::eval::Call;
use crate::value::{Result, Value, fail, function, number};
use num_bigint::BigInt;
use num_integer::Integer;
use std::ops::{BitAnd, BitOr, BitXor};

pub const NATIVES: Table = &[
    ("Bitwise!&", pure(|call| combine(call, i64::bitand, BigInt::bitand))),
    ("Bitwise!|", pure(|call| combine(call, i64::bitor, BigInt::bitor))),
    ("Bitwise!^^", pure(|call| combine(call, i64::bitxor, BigInt::bitxor))),
    ("Bitwise!Not", pure(complement)),
    ("Bitwise!shiftR", pure(shift_right)),
    ("Combinatorics!Factorial", pure(factorial)),
    ("Combinatorics!choose", pure(binomial)),
    ("DyadicRationals!GCD", pure(|call| combine(call, num_integer::gcd, num_integer::gcd))),
    ("Statistics!ChiSquare", pure(chi_square)),
    ("DifferentialEquations!Integrate", pure(|_| fail("real numbers cannot be evaluated"))),
];

/// The factorial of this has over a hundred thousand bits.
const MOST_FACTORS: u64 = 10_000;

fn combine(call: &mut Call, small: fn(i64, i64) -> i64, big: fn(BigInt, BigInt) -> BigInt) -> Result<Value> {
    let (left, right) = (call.value(0)?, call.value(1)?);
    match left.as_int().zip(right.as_int()) {
        Some((left, right)) => Ok(Value::int(small(left, right))),
        None => Ok(number::from_big(&big(number::big(left)?, number::big(right)?))),
    }
}

pub fn natural(call: &mut Call, index: usize) -> Result<u64> {
    let value = call.value(index)?;
    u64::try_from(value.to_int()?).or_else(|_| value.expected("a natural number"))
}

fn big_natural(call: &mut Call, index: usize) -> Result<BigInt> {
    let value = call.value(index)?;
    let number = number::big(value)?;
    if number < BigInt::ZERO { value.expected("a natural number") } else { Ok(number) }
}

fn complement(call: &mut Call) -> Result<Value> {
    let number = big_natural(call, 0)?;
    Ok(number::from_big(&((BigInt::from(1) << number.bits()) - 1 - number)))
}

fn shift_right(call: &mut Call) -> Result<Value> {
    let (number, places) = (big_natural(call, 0)?, natural(call, 1)?);
    Ok(number::from_big(&(number >> places)))
}

fn factors(count: u64) -> Result<impl Iterator<Item = u64>> {
    if count <= MOST_FACTORS { Ok(1..=count) } else { fail(format!("the result has over {MOST_FACTORS} factors")) }
}

fn factorial(call: &mut Call) -> Result<Value> {
    Ok(number::from_big(&factors(natural(call, 0)?)?.product()))
}

fn binomial(call: &mut Call) -> Result<Value> {
    let (n, k) = (natural(call, 0)?, natural(call, 1)?);
    let Some(left) = n.checked_sub(k) else { return Ok(Value::index(0)) };
    Ok(number::from_big(&factors(k.min(left))?.fold(BigInt::from(1), |result, i| result * (n + 1 - i) / i)))
}

fn chi_square(call: &mut Call) -> Result<Value> {
    let mut counts = |index| -> Result<Vec<f64>> {
        function::results(call.function(index)?).iter().map(|count| Ok(count.to_int()? as f64)).collect()
    };
    let (expected, observed) = (counts(0)?, counts(1)?);
    let alpha = call.value(2)?;
    let Some(alpha) = alpha.to_text()?.trim().parse().ok().filter(|&alpha: &f64| alpha > 0.0 && alpha <= 0.5) else {
        return alpha.expected("a string with a number above 0 and at most 0.5");
    };
    if expected.len() != observed.len() || expected.len() < 2 {
        return fail("there must be as many observed counts as expected ones, and at least two");
    }
    let scale = observed.iter().sum::<f64>() / expected.iter().sum::<f64>();
    if expected.iter().any(|&count| count <= 0.0) || observed.iter().any(|&count| count < 0.0) || scale == 0.0 {
        return fail("the expected counts must be positive, and the observed ones natural numbers that are not all 0");
    }
    let statistic = expected.iter().zip(&observed).map(|(e, o)| (o - scale * e).powi(2) / (scale * e)).sum();
    Ok(Value::bool(chi_square_tail(expected.len() - 1, statistic) >= alpha))
}

/// The chance of exceeding `statistic`, by the power series of the lower incomplete gamma function.
fn chi_square_tail(degrees: usize, statistic: f64) -> f64 {
    let (a, x) = (degrees as f64 / 2.0, statistic / 2.0);
    if x > 10.0 * a + 1000.0 {
        return 0.0;
    }
    let of_half = if degrees.is_odd() { std::f64::consts::PI.ln() / 2.0 } else { 0.0 };
    let log_gamma = of_half + (1..=degrees).rev().step_by(2).map(|twice| (twice as f64 / 2.0).ln()).sum::<f64>();
    let (mut log_term, mut lower, mut index) = (a * x.ln() - x - log_gamma, 0.0, a);
    while index < x || log_term > -50.0 {
        lower += log_term.exp();
        index += 1.0;
        log_term += (x / index).ln();
    }
    1.0 - lower
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chi_square_tail_matches_the_tables() {
        for (degrees, critical, tail) in
            [(1, 3.841, 0.05), (2, 9.210, 0.01), (5, 4.351, 0.5), (100, 124.342, 0.05), (3, 0.0, 1.0)]
        {
            assert!((super::chi_square_tail(degrees, critical) - tail).abs() < 1e-4, "{degrees} {critical}");
        }
    }
}
