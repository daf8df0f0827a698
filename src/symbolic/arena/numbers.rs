//! Integers: a table while the operands have few values, and terms beyond that.

use super::merge::grouped;
use crate::ir::Op;
use crate::solver::{Bounds, Int, Lit};
use crate::symbolic::cell::{Cell, Guarded, Sort};
use crate::symbolic::encode::Encoder;
use crate::value::{self, Value, number};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

/// The most cells of a table.
const MOST_PAIRS: usize = 512;
/// A term is compared with each value of an operand that has at most this many.
const FEW: usize = 8;
const MOST_EXPONENT: u32 = 256;

/// The number of its values, if all are known integers.
fn tabled(cell: &Cell) -> Option<usize> {
    let is_number = |cell: &Cell| cell.known().is_some() && cell.sort() == Sort::Int;
    match cell {
        Cell::Cases(cases) => cases.iter().all(|case| is_number(&case.1)).then_some(cases.len()),
        _ => is_number(cell).then_some(1),
    }
}

fn compute(op: Op, left: Value, right: Value) -> value::Result<Value> {
    match op {
        Op::Add => number::add(left, right),
        Op::Subtract => number::subtract(left, right),
        Op::Multiply => number::multiply(left, right),
        Op::Divide => number::divide(left, right),
        Op::Modulo => number::modulo(left, right),
        _ => number::power(left, right),
    }
}

impl Encoder<'_> {
    pub fn of_number(&self, number: &BigInt) -> Cell {
        self.keep(number::from_big(number))
    }

    pub fn of_int(&self, int: Int) -> Cell {
        self.terms.constant(int).map_or(Cell::Int(int), |number| self.of_number(number))
    }

    pub fn int(&mut self, cell: &Cell) -> Int {
        match cell {
            Cell::Int(int) => *int,
            Cell::Known(value) if let Ok(number) = number::big(*value) => self.terms.number(number),
            Cell::Cases(cases) => self.select_int(cases),
            _ => {
                self.fail();
                self.terms.number(0)
            }
        }
    }

    /// The integer whose guard holds, or the last.
    pub(super) fn select_int(&mut self, cases: &[Guarded]) -> Int {
        let mut result = None;
        for (guard, case) in cases.iter().rev() {
            let int = self.under(*guard, |it| it.int(case));
            result = Some(result.map_or(int, |rest| self.terms.either(*guard, int, rest)));
        }
        result.unwrap_or_else(|| self.terms.number(0))
    }

    /// Of those of its values that are integers.
    pub fn bounds(&self, cell: &Cell) -> Bounds {
        match cell {
            Cell::Int(int) => self.terms.bounds(*int).clone(),
            Cell::Known(value) if let Ok(number) = number::big(*value) => Bounds::between(number.clone(), number),
            Cell::Cases(cases) => (cases.iter().filter(|case| case.1.sort() == Sort::Int))
                .map(|case| self.bounds(&case.1))
                .reduce(|a, b| Bounds { low: a.low.min(b.low), high: a.high.zip(b.high).map(|(a, b)| a.max(b)) })
                .unwrap_or_else(|| Bounds::between(0, 0)),
            _ => Bounds::between(0, 0),
        }
    }

    pub fn arithmetic(&mut self, op: Op, left: &Cell, right: &Cell) -> Cell {
        let is_linear = matches!(op, Op::Add | Op::Subtract);
        match (left, right, tabled(left), tabled(right)) {
            (Cell::Known(left), Cell::Known(right), ..) => self.computed(compute(op, *left, *right)),
            (.., Some(0), _) | (.., Some(0)) => Cell::undefined(),
            (.., Some(rows), Some(columns))
                if (rows * columns <= MOST_PAIRS || !is_linear)
                    && let Some(table) = self.table(op, left, right) =>
            {
                table
            }
            // One product for each value of a factor keeps the arithmetic linear.
            (_, Cell::Cases(_), ..) if !is_linear => self.each(right, |it, right| it.arithmetic(op, left, right)),
            (Cell::Cases(_), ..) if op == Op::Multiply => self.each(left, |it, left| it.arithmetic(op, left, right)),
            (_, Cell::Int(_), ..)
                if !is_linear
                    && !matches!((op, left), (Op::Multiply, Cell::Known(_)))
                    && self.count(right).is_finite() =>
            {
                let values = self.values(right).into_iter().map(|(guard, value)| (guard, Cell::Known(value)));
                let right = self.cases(values.collect());
                self.arithmetic(op, left, &right)
            }
            _ => self.on_terms(op, left, right),
        }
    }

    /// `None` if there are too many results.
    fn table(&mut self, op: Op, left: &Cell, right: &Cell) -> Option<Cell> {
        let (rows, columns) = (self.values(left), self.values(right));
        let pairs = rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)));
        let result = |(row, column): (&(Lit, Value), &(Lit, Value))| {
            let result = compute(op, row.1, column.1).map(|result| self.runtime.heap.keep(result));
            (result.as_ref().ok().copied(), (result, row.0, column.0))
        };
        let (groups, most) = (grouped(pairs.map(result)), self.strategy.most_cases);
        let case = |mut group: Vec<(value::Result<Value>, Lit, Lit)>| {
            let ways: Vec<Lit> = group.iter().map(|&(_, row, column)| self.terms.and(row, column)).collect();
            let guard = self.terms.any(ways);
            (guard, self.under(guard, |it| it.computed(group.swap_remove(0).0)))
        };
        let cases = (groups.len() <= most).then(|| groups.into_iter().map(case).collect())?;
        Some(self.cases(cases))
    }

    fn on_terms(&mut self, op: Op, left: &Cell, right: &Cell) -> Cell {
        let (a, b, zero) = (self.int(left), self.int(right), self.terms.number(0));
        let result = match op {
            Op::Add => self.terms.add(a, b),
            Op::Subtract => self.terms.subtract(a, b),
            Op::Multiply => self.terms.multiply(a, b),
            Op::Divide => {
                let (is_zero, is_negative) = (self.terms.equal(b, zero), self.terms.less(b, zero));
                self.fail_if(is_zero);
                let [a, b] = [a, b].map(|int| {
                    let negated = self.terms.scale(int, -1);
                    self.terms.either(is_negative, negated, int)
                });
                self.terms.divide(a, b).0
            }
            Op::Modulo => {
                let is_undefined = self.terms.less_eq(b, zero);
                self.fail_if(is_undefined);
                self.terms.divide(a, b).1
            }
            _ => match self.terms.constant(b).map(|exponent| (exponent < &BigInt::ZERO, exponent.to_u32())) {
                Some((true, _)) => return self.fail(),
                Some((_, Some(exponent @ 0..=MOST_EXPONENT))) => {
                    let is_undefined = if exponent == 0 { self.terms.equal(a, zero) } else { Lit::FALSE };
                    self.fail_if(is_undefined);
                    (0..exponent).fold(self.terms.number(1), |power, _| self.terms.multiply(power, a))
                }
                _ => return self.power_by_cases(left, b),
            },
        };
        self.of_int(result)
    }

    /// For an exponent with many possible values, of which only the small ones are covered.
    fn power_by_cases(&mut self, base: &Cell, exponent: Int) -> Cell {
        let mut powers = Vec::new();
        for value in 0..=if base.known().is_some() { MOST_EXPONENT } else { 2 } {
            let number = self.terms.number(value);
            let guard = self.terms.equal(exponent, number);
            powers.push((guard, self.under(guard, |it| it.arithmetic(Op::Power, base, &Cell::index(value as usize)))));
        }
        let (is_covered, zero) = (self.terms.any(powers.iter().map(|power| power.0)), self.terms.number(0));
        let is_negative = self.terms.less(exponent, zero);
        self.fail_if(is_negative);
        self.under(!is_covered, |it| it.refuse("a power with so large an exponent"));
        self.merge(powers)
    }

    pub fn less_eq(&mut self, left: &Cell, right: &Cell) -> Lit {
        let is_spread =
            |own: Option<usize>, other: Option<usize>| own.is_none_or(|count| count <= FEW || other.is_some());
        match (left, right) {
            (Cell::Known(left), Cell::Known(right)) => {
                number::compare(*left, *right).map_or_else(|_| self.unsuitable(), |order| Lit::of(order.is_le()))
            }
            (Cell::Cases(_), _) if is_spread(tabled(left), tabled(right)) => {
                self.test(left, |it, left| it.less_eq(left, right))
            }
            (_, Cell::Cases(_)) if is_spread(tabled(right), tabled(left)) => {
                self.test(right, |it, right| it.less_eq(left, right))
            }
            _ => {
                let (left, right) = (self.int(left), self.int(right));
                self.terms.less_eq(left, right)
            }
        }
    }

    /// The sum of the cells whose guards hold.
    pub fn total(&mut self, parts: &[Guarded]) -> Cell {
        parts.iter().fold(Cell::index(0), |sum, (guard, part)| {
            let part = self.either(*guard, part.clone(), Cell::index(0));
            self.arithmetic(Op::Add, &sum, &part)
        })
    }

    /// How many of them hold.
    pub fn tally(&mut self, lits: impl IntoIterator<Item = Lit>) -> Cell {
        let bits: Vec<Int> = lits.into_iter().map(|lit| self.terms.bit(lit)).collect();
        let count = self.terms.sum(bits);
        self.of_int(count)
    }
}
