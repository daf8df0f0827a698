//! Terms and formulas. Tightest first: `*`, `+ -`, comparisons, `! [] <> X`, `&&`, `||`, `->`.

use super::Parser;
use super::lexer::{Parsing, fail};
use crate::source::Span;
use crate::threshold::formula::{Formula, Linear};

/// No number, and no factor of a term, may be larger.
pub const MAX_NUMBER: i64 = 1_000_000_000;
const MAX_NESTING: u32 = 10_000;
/// Of all the parts that the uses of `define` stand for.
const MAX_EXPANSION: usize = 1_000_000;

#[derive(Clone)]
pub enum Value {
    Number(Linear),
    Truth(Formula),
}

pub struct Operand(pub Value, pub Span);

impl Operand {
    pub fn number(self) -> Parsing<Linear> {
        match self.0 {
            Value::Number(linear) => Ok(linear),
            Value::Truth(_) => fail(self.1, "expected a number, found a condition"),
        }
    }

    pub fn truth(self) -> Parsing<Formula> {
        match self.0 {
            Value::Truth(formula) => Ok(formula),
            Value::Number(linear) if linear == Linear::number(1) => Ok(Formula::TRUE),
            Value::Number(linear) if linear == Linear::number(0) => Ok(Formula::FALSE),
            Value::Number(_) => fail(self.1, "expected a condition, found a number"),
        }
    }
}

impl Parser<'_> {
    fn operand(&self, first: Span, value: Value) -> Parsing<Operand> {
        let span = first.to(self.cursor.previous);
        if let Value::Number(linear) = &value
            && linear.parts.iter().map(|part| part.1).chain([linear.constant]).any(|number| number.abs() > MAX_NUMBER)
        {
            return fail(span, format!("numbers and factors above {MAX_NUMBER} are not supported"));
        }
        Ok(Operand(value, span))
    }

    fn nested(&mut self, grammar: fn(&mut Self) -> Parsing<Operand>) -> Parsing<Operand> {
        if self.nesting == MAX_NESTING {
            return fail(self.cursor.span, format!("this is nested more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        grammar(self).inspect(|_| self.nesting -= 1)
    }

    pub(super) fn expression(&mut self) -> Parsing<Operand> {
        let premise = self.chain("||", |this| this.chain("&&", Self::unary, Formula::all), Formula::any)?;
        if !self.cursor.eat("->")? && !self.cursor.eat("=>")? {
            return Ok(premise);
        }
        let first = premise.1;
        let parts = [premise.truth()?.negated(), self.nested(Self::expression)?.truth()?];
        self.operand(first, Value::Truth(Formula::any(parts)))
    }

    fn chain(
        &mut self,
        mark: &str,
        part: fn(&mut Self) -> Parsing<Operand>,
        join: fn(Vec<Formula>) -> Formula,
    ) -> Parsing<Operand> {
        let first = part(self)?;
        if self.cursor.peek() != mark {
            return Ok(first);
        }
        let (span, mut parts) = (first.1, vec![first.truth()?]);
        while self.cursor.eat(mark)? {
            parts.push(part(self)?.truth()?);
        }
        self.operand(span, Value::Truth(join(parts)))
    }

    fn unary(&mut self) -> Parsing<Operand> {
        let first = self.cursor.span;
        let operator: fn(Formula) -> Formula = match self.cursor.peek() {
            "!" => |body| body.negated(),
            "[]" => |body| Formula::Always(body.into()),
            "<>" => |body| Formula::Eventually(body.into()),
            "X" if self.automaton.phase.is_some() && !self.names.contains_key("X") => |body| Formula::Next(body.into()),
            _ => return self.comparison(),
        };
        self.cursor.advance()?;
        let body = self.nested(Self::unary)?.truth()?;
        self.operand(first, Value::Truth(operator(body)))
    }

    fn comparison(&mut self) -> Parsing<Operand> {
        let left = self.sum()?;
        let relation: fn(Linear) -> Formula = match self.cursor.peek() {
            ">=" => Formula::not_negative,
            "<" => |difference| Formula::not_negative(difference).negated(),
            "<=" => |difference| Formula::not_negative(difference.times(-1)),
            ">" => |difference| Formula::not_negative(difference.times(-1)).negated(),
            "==" => Formula::zero,
            "!=" => |difference| Formula::zero(difference).negated(),
            _ => return Ok(left),
        };
        self.cursor.advance()?;
        let first = left.1;
        let difference = left.number()?.plus(&self.sum()?.number()?.times(-1));
        self.operand(first, Value::Truth(relation(difference)))
    }

    pub(super) fn sum(&mut self) -> Parsing<Operand> {
        let mut left = self.product()?;
        while let mark @ ("+" | "-") = self.cursor.peek() {
            self.cursor.advance()?;
            let (first, right) = (left.1, self.product()?.number()?.times(if mark == "+" { 1 } else { -1 }));
            left = self.operand(first, Value::Number(left.number()?.plus(&right)))?;
        }
        Ok(left)
    }

    fn product(&mut self) -> Parsing<Operand> {
        let mut left = self.atom()?;
        while self.cursor.eat("*")? {
            let first = left.1;
            let product = match (left.number()?, self.atom()?.number()?) {
                (factor, other) | (other, factor) if factor.parts.is_empty() => other.times(factor.constant),
                _ => return fail(first.to(self.cursor.previous), "this is not linear: one factor must be a number"),
            };
            left = self.operand(first, Value::Number(product))?;
        }
        match self.cursor.peek() {
            "/" | "%" => fail(self.cursor.span, "division is not supported: multiply the other side instead"),
            _ => Ok(left),
        }
    }

    fn atom(&mut self) -> Parsing<Operand> {
        let first = self.cursor.span;
        let value = if self.cursor.eat("(")? {
            let inner = self.nested(Self::expression)?;
            self.cursor.expect(")")?;
            inner.0
        } else if self.cursor.eat("-")? {
            Value::Number(self.nested(Self::atom)?.number()?.times(-1))
        } else if self.cursor.is_at_number() {
            let digits = self.cursor.advance()?;
            if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                return fail(first, format!("`{digits}` is no number"));
            }
            Value::Number(Linear::number(digits.parse().unwrap_or(i64::MAX)))
        } else {
            let name = self.cursor.word("a term")?;
            self.named(name, first)?
        };
        self.operand(first, value)
    }

    fn named(&mut self, name: &str, span: Span) -> Parsing<Value> {
        match (self.names.get(name), name) {
            (Some(value), _) => {
                if let Value::Truth(formula) = value {
                    self.expanded += formula.descendants().count();
                }
                match self.expanded > MAX_EXPANSION {
                    true => fail(span, format!("the definitions expand to more than {MAX_EXPANSION} parts")),
                    false => Ok(value.clone()),
                }
            }
            (None, "true" | "TRUE") => Ok(Value::Truth(Formula::TRUE)),
            (None, "false" | "FALSE") => Ok(Value::Truth(Formula::FALSE)),
            (None, "X") => fail(span, "`X` is not declared; as \"in the next round\" it needs a synchronous automaton"),
            (None, _) => fail(span, format!("`{name}` is no parameter, shared variable, location or definition")),
        }
    }
}
