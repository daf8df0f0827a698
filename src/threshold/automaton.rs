//! A threshold automaton, as its file gives it.

use super::formula::{Formula, Linear, Symbol};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parameter,
    Shared,
    /// Its value is the number of processes there.
    Location,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub role: Role,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// As written; several rules may have the same.
    pub number: String,
    pub span: Span,
    pub from: Symbol,
    pub to: Symbol,
    pub guard: Formula,
    pub guard_span: Span,
    /// Sorted, and all positive.
    pub increments: Vec<(Symbol, i64)>,
}

impl Rule {
    /// Taking it changes nothing.
    pub fn is_idle(&self) -> bool {
        self.from == self.to && self.increments.is_empty()
    }

    /// What each firing adds to a configuration.
    pub fn effect(&self) -> impl Iterator<Item = (Symbol, i64)> {
        let moved = (self.from != self.to).then_some([(self.from, -1), (self.to, 1)]);
        moved.into_iter().flatten().chain(self.increments.iter().copied())
    }

    /// What each firing adds to a linear term.
    pub fn effect_on(&self, linear: &Linear) -> i64 {
        self.effect().map(|(symbol, amount)| linear.factor(symbol) * amount).sum()
    }

    pub fn apply(&self, times: i64, values: &mut [i64]) {
        self.effect().for_each(|(symbol, amount)| values[symbol] += amount * times);
    }
}

#[derive(Clone, Debug)]
pub struct Specification {
    pub name: String,
    pub span: Span,
    pub formula: Formula,
}

#[derive(Clone, Debug)]
pub struct Automaton {
    pub name: String,
    pub span: Span,
    pub symbols: Vec<Declaration>,
    /// The resilience condition.
    pub assumptions: Formula,
    pub inits: Formula,
    pub rules: Vec<Rule>,
    pub specifications: Vec<Specification>,
    /// The number of rounds in a phase, if the automaton is synchronous.
    pub phase: Option<usize>,
    /// Holds in every configuration of a synchronous automaton.
    pub environment: Formula,
}

impl Automaton {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = Symbol> {
        (0..self.symbols.len()).filter(move |&symbol| self.symbols[symbol].role == role)
    }

    pub fn mentions(&self, linear: &Linear, role: Role) -> bool {
        linear.parts.iter().any(|&(symbol, _)| self.symbols[symbol].role == role)
    }

    /// For each symbol, whether `inits` or a further condition plainly makes it 0 at the start.
    pub fn starts_at_zero(&self, condition: &Formula) -> Vec<bool> {
        let mut is_zero = vec![false; self.symbols.len()];
        let empty = self.inits.conjuncts().chain(condition.conjuncts()).filter(|linear| linear.says_empty());
        empty.flat_map(|linear| &linear.parts).for_each(|&(symbol, _)| is_zero[symbol] = true);
        is_zero
    }

    /// A constraint on shared variables and parameters as one that can only become true, and whether it is that one
    /// or its negation. None if it may change in both ways.
    pub fn as_rising(&self, linear: &Linear) -> Option<(Linear, bool)> {
        let shared = || linear.parts.iter().filter(|&&(symbol, _)| self.symbols[symbol].role == Role::Shared);
        let is_rising = shared().chain(&linear.parts).next()?.1 > 0;
        let is_monotone = shared().all(|part| (part.1 > 0) == is_rising) && !self.mentions(linear, Role::Location);
        is_monotone.then(|| (if is_rising { linear.clone() } else { linear.complement() }, is_rising))
    }
}
