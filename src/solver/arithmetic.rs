//! Builds integer terms, each with bounds that hold by its construction.

use super::Terms;
use super::graph::{Bounds, Int, Lit, Node, Sum};
use hashbrown::HashMap;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use std::collections::BTreeSet;

/// A larger bound is forgotten, since repeated squaring would double its length each time.
const MOST_BOUND_BITS: u64 = 4096;

/// A count of Booleans is compared in unary while that takes about this many gates.
const MOST_TALLY_GATES: usize = 1 << 16;
const MOST_TABLE_NODES: usize = 1024;

fn combined(a: &Option<BigInt>, b: &Option<BigInt>, op: impl Fn(&BigInt, &BigInt) -> BigInt) -> Option<BigInt> {
    Some(op(a.as_ref()?, b.as_ref()?)).filter(|bound| bound.bits() <= MOST_BOUND_BITS)
}

/// For an operation that is monotone in each operand while the other stays.
fn corners(a: &Bounds, b: &Bounds, op: impl Fn(&BigInt, &BigInt) -> BigInt + Copy) -> Option<Bounds> {
    let pairs = [(&a.low, &b.low), (&a.low, &b.high), (&a.high, &b.low), (&a.high, &b.high)];
    let values = pairs.into_iter().map(|(a, b)| combined(a, b, op)).collect::<Option<Vec<_>>>()?;
    Some(Bounds { low: values.iter().min().cloned(), high: values.into_iter().max() })
}

impl Terms {
    pub fn bounds(&self, int: Int) -> &Bounds {
        self.graph.bounds(int.0).expect("an integer has bounds")
    }

    pub fn constant(&self, int: Int) -> Option<&BigInt> {
        self.bounds(int).both().filter(|(low, high)| low == high).map(|(low, _)| low)
    }

    fn infer_bounds(&self, node: &Node) -> Bounds {
        let is_natural = |int| self.bounds(int).low.as_ref().is_some_and(|low| !low.is_negative());
        let at_least_zero = |holds: bool| Bounds { low: holds.then(BigInt::zero), high: None };
        match *node {
            Node::Sum(ref sum) => {
                let start = Bounds::between(sum.constant.clone(), sum.constant.clone());
                sum.parts.iter().fold(start, |total, (int, factor)| {
                    let (Bounds { low, high }, add) = (self.bounds(*int), |a: &BigInt, b: &BigInt| a + b * factor);
                    let (low, high) = if factor.is_negative() { (high, low) } else { (low, high) };
                    Bounds { low: combined(&total.low, low, add), high: combined(&total.high, high, add) }
                })
            }
            Node::Select(_, a, b) => Bounds {
                low: combined(&self.bounds(a).low, &self.bounds(b).low, |a, b| a.min(b).clone()),
                high: combined(&self.bounds(a).high, &self.bounds(b).high, |a, b| a.max(b).clone()),
            },
            Node::Product(a, b) => corners(self.bounds(a), self.bounds(b), |a, b| a * b)
                .unwrap_or_else(|| at_least_zero(a == b || is_natural(a) && is_natural(b))),
            Node::Quotient(a, b) => {
                let divisor =
                    Bounds { low: self.bounds(b).low.clone().max(Some(BigInt::one())), ..self.bounds(b).clone() };
                corners(self.bounds(a), &divisor, BigInt::div_floor).unwrap_or_else(|| at_least_zero(is_natural(a)))
            }
            Node::Remainder(_, b) => {
                Bounds { high: self.bounds(b).high.as_ref().map(|high| high - 1), ..at_least_zero(true) }
            }
            _ => Bounds::between(0, 1),
        }
    }

    fn integer(&mut self, node: Node) -> Int {
        Int(self.intern(node, |terms, node| Some(terms.infer_bounds(node))))
    }

    pub fn number(&mut self, number: impl Into<BigInt>) -> Int {
        self.of_sum(Sum { constant: number.into(), parts: Vec::new() })
    }

    fn of_sum(&mut self, sum: Sum) -> Int {
        match &sum.parts[..] {
            [(only, factor)] if factor.is_one() && sum.constant.is_zero() => *only,
            _ => self.integer(Node::Sum(Box::new(sum))),
        }
    }

    fn gather(&self, parts: impl IntoIterator<Item = (Int, BigInt)>) -> Sum {
        let mut total = Sum::default();
        for (int, factor) in parts {
            match (self.constant(int), self.graph.node(int.0)) {
                (Some(constant), _) => total.constant += constant * factor,
                (_, Node::Sum(sum)) => {
                    total.constant += &sum.constant * &factor;
                    total.parts.extend(sum.parts.iter().map(|(int, inner)| (*int, inner * &factor)));
                }
                _ => total.parts.push((int, factor)),
            }
        }
        total.parts.sort_by_key(|part| part.0);
        total.parts.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 += &later.1;
            }
            is_same
        });
        total.parts.retain(|part| !part.1.is_zero());
        total
    }

    /// The sum of these terms, each times its factor.
    pub fn linear(&mut self, parts: impl IntoIterator<Item = (Int, BigInt)>) -> Int {
        let sum = self.gather(parts);
        self.of_sum(sum)
    }

    pub fn sum(&mut self, ints: impl IntoIterator<Item = Int>) -> Int {
        self.linear(ints.into_iter().map(|int| (int, BigInt::one())))
    }

    pub fn add(&mut self, a: Int, b: Int) -> Int {
        self.sum([a, b])
    }

    pub fn subtract(&mut self, a: Int, b: Int) -> Int {
        self.linear([(a, 1.into()), (b, (-1).into())])
    }

    pub fn scale(&mut self, int: Int, factor: impl Into<BigInt>) -> Int {
        self.linear([(int, factor.into())])
    }

    pub fn multiply(&mut self, a: Int, b: Int) -> Int {
        match (self.constant(a), self.constant(b)) {
            (Some(factor), _) => self.scale(b, factor.clone()),
            (_, Some(factor)) => self.scale(a, factor.clone()),
            _ => self.integer(Node::Product(a.min(b), a.max(b))),
        }
    }

    /// The quotient, rounded down, and the remainder. A divisor below 1 counts as 1.
    pub fn divide(&mut self, dividend: Int, divisor: Int) -> (Int, Int) {
        let one = self.number(1);
        let is_positive = self.less_eq(one, divisor);
        // No common part is taken out here, so the upper bound stays positive.
        let divisor = match is_positive.constant() {
            Some(truth) => {
                if truth {
                    divisor
                } else {
                    one
                }
            }
            None => self.integer(Node::Select(is_positive, divisor, one)),
        };
        let quotient = self.integer(Node::Quotient(dividend, divisor));
        let remainder = match self.constant(quotient).cloned() {
            Some(times) => self.linear([(dividend, 1.into()), (divisor, -times)]),
            None => self.integer(Node::Remainder(dividend, divisor)),
        };
        (quotient, remainder)
    }

    /// 1 if it is true, and else 0.
    pub fn bit(&mut self, lit: Lit) -> Int {
        match lit.constant() {
            Some(truth) => self.number(u8::from(truth)),
            None => self.integer(Node::Bit(lit)),
        }
    }

    /// If, then, else. What both sides add is added outside, where it may cancel.
    pub fn either(&mut self, condition: Lit, then: Int, otherwise: Int) -> Int {
        if condition == Lit::TRUE || then == otherwise {
            return then;
        }
        if condition == Lit::FALSE {
            return otherwise;
        }
        let [mut a, mut b] = [then, otherwise].map(|int| self.gather([(int, BigInt::one())]));
        if a.parts == b.parts {
            let bit = self.bit(condition);
            return self.linear([(otherwise, BigInt::one()), (bit, a.constant - b.constant)]);
        }
        let mut common: Vec<_> = a.parts.extract_if(.., |part| b.parts.contains(part)).collect();
        b.parts.retain(|part| !common.contains(part));
        let (a, b) = (self.of_sum(a), self.of_sum(b));
        let rest = if condition.is_negated() { Node::Select(!condition, b, a) } else { Node::Select(condition, a, b) };
        common.push((self.integer(rest), BigInt::one()));
        self.linear(common)
    }

    /// Is the sum at most zero? `None` unless it just counts Booleans.
    fn count_not_positive(&mut self, sum: &Sum) -> Option<Lit> {
        let (mut lits, mut most) = (Vec::new(), -&sum.constant);
        for (int, factor) in &sum.parts {
            let Node::Bit(lit) = *self.graph.node(int.0) else { return None };
            lits.push(lit.is(factor.magnitude().is_one().then(|| factor.is_positive())?));
            most += u8::from(factor.is_negative());
        }
        let Some(most) = most.to_usize().filter(|&most| most < lits.len()) else {
            return Some(Lit::of(!most.is_negative()));
        };
        (lits.len() * most.min(lits.len() - most) <= MOST_TALLY_GATES).then(|| !self.at_least(&lits, most + 1))
    }

    /// The nodes of a choice among variables and numbers, in order. `None` if it is anything else, or too large.
    fn table(&self, root: Int) -> Option<BTreeSet<Int>> {
        let (mut pending, mut nodes) = (vec![root], BTreeSet::new());
        while let Some(int) = pending.pop() {
            match *self.graph.node(int.0) {
                _ if !nodes.insert(int) => {}
                Node::Select(_, a, b) if nodes.len() < MOST_TABLE_NODES => pending.extend([a, b]),
                Node::Unknown => {}
                _ => _ = self.constant(int)?,
            }
        }
        Some(nodes)
    }

    /// Is the sum at most zero? `None` unless it is of variables and one unbounded entry of a table. Each possible
    /// entry is then compared by itself, so all look-ups share their comparisons, and the rest is propositional.
    fn entry_not_positive(&mut self, sum: &Sum) -> Option<Lit> {
        let mut others = sum.parts.clone();
        let compound: Vec<_> = others.extract_if(.., |part| *self.graph.node(part.0.0) != Node::Unknown).collect();
        let [(root, factor)] = &compound[..] else { return None };
        if self.bounds(*root).both().is_some() {
            return None;
        }
        let (nodes, mut results) = (self.table(*root)?, HashMap::new());
        let most = self.number(-&sum.constant);
        for int in nodes {
            let holds = match *self.graph.node(int.0) {
                Node::Select(condition, a, b) => self.branch(condition, results[&a], results[&b]),
                _ => {
                    let total = self.linear(others.iter().cloned().chain([(int, factor.clone())]));
                    self.less_eq(total, most)
                }
            };
            results.insert(int, holds);
        }
        Some(results[root])
    }

    pub fn less_eq(&mut self, a: Int, b: Int) -> Lit {
        let mut sum = self.gather([(a, 1.into()), (b, (-1).into())]);
        let Some(first) = sum.parts.first() else { return Lit::of(!sum.constant.is_positive()) };
        // So that `a <= b` and `b < a` are one node.
        let is_flipped = first.1.is_negative();
        if is_flipped {
            sum.constant = 1 - sum.constant;
            sum.parts.iter_mut().for_each(|part| part.1 = -&part.1);
        }
        let divisor = sum.parts.iter().fold(BigInt::zero(), |divisor, part| divisor.gcd(&part.1));
        sum.constant = sum.constant.div_ceil(&divisor);
        sum.parts.iter_mut().for_each(|part| part.1 /= &divisor);
        let holds = self.count_not_positive(&sum).or_else(|| self.entry_not_positive(&sum)).unwrap_or_else(|| {
            let most = -std::mem::take(&mut sum.constant);
            let int = self.of_sum(sum);
            match self.bounds(int) {
                Bounds { low: Some(low), .. } if *low > most => Lit::FALSE,
                Bounds { high: Some(high), .. } if *high <= most => Lit::TRUE,
                _ => {
                    let most = self.number(most);
                    self.boolean(Node::AtMost(int, most))
                }
            }
        });
        holds.is(!is_flipped)
    }

    pub fn less(&mut self, a: Int, b: Int) -> Lit {
        !self.less_eq(b, a)
    }

    pub fn equal(&mut self, a: Int, b: Int) -> Lit {
        let (below, above) = (self.less_eq(a, b), self.less_eq(b, a));
        match (self.graph.node(below.node()), self.graph.node(above.node())) {
            // One of them is negated, and says that the sum is above the number before.
            (&Node::AtMost(sum, first), &Node::AtMost(same, second))
                if sum == same
                    && below.is_negated() != above.is_negated()
                    && let (most, before) = if above.is_negated() { (first, second) } else { (second, first) }
                    && self.constant(most).zip(self.constant(before)).is_some_and(|(a, b)| (a - b).is_one()) =>
            {
                self.boolean(Node::Equal(sum, most))
            }
            _ => self.and(below, above),
        }
    }
}
