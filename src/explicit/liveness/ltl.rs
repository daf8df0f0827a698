//! Formulas in negation normal form, simplified so that their common shapes can be recognised.

use super::semantics::{Position, bit};
use crate::ir::temporal::Formula;

/// True or false of one position: a state and the step taken from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Condition {
    State(u32, bool),
    Step(u32, bool),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub const TRUE: Condition = Condition::All(Vec::new());
    pub const FALSE: Condition = Condition::Any(Vec::new());

    pub fn all(parts: impl IntoIterator<Item = Condition>) -> Condition {
        Condition::join(true, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Condition>) -> Condition {
        Condition::join(false, parts)
    }

    fn join(conjunction: bool, parts: impl IntoIterator<Item = Condition>) -> Condition {
        let mut flat = Vec::new();
        for part in parts {
            match (part, conjunction) {
                (Condition::All(inner), true) | (Condition::Any(inner), false) => flat.extend(inner),
                (deciding, _) if deciding == Condition::TRUE || deciding == Condition::FALSE => return deciding,
                (other, _) => flat.push(other),
            }
        }
        match flat.len() {
            1 => flat.remove(0),
            _ if conjunction => Condition::All(flat),
            _ => Condition::Any(flat),
        }
    }

    pub fn negated(&self) -> Condition {
        match self {
            Condition::State(atom, value) => Condition::State(*atom, !value),
            Condition::Step(atom, value) => Condition::Step(*atom, !value),
            Condition::All(parts) => Condition::Any(parts.iter().map(Condition::negated).collect()),
            Condition::Any(parts) => Condition::All(parts.iter().map(Condition::negated).collect()),
        }
    }

    #[inline(always)]
    pub fn holds(&self, at: Position) -> bool {
        // Apart, so that the literals are inlined.
        fn some_part_is(value: bool, parts: &[Condition], at: Position) -> bool {
            parts.iter().any(|part| part.holds(at) == value)
        }
        match self {
            Condition::State(atom, value) => bit(at.state, *atom) == *value,
            Condition::Step(atom, value) => bit(at.step, *atom) == *value,
            Condition::All(parts) => parts.is_empty() || !some_part_is(false, parts, at),
            Condition::Any(parts) => some_part_is(true, parts, at),
        }
    }

    /// For a condition that does not read the step.
    #[inline]
    pub fn holds_in(&self, state: &[u64]) -> bool {
        self.holds(Position { state, step: &[] })
    }

    /// False only if it is false in this state on every step.
    pub fn may_hold_in(&self, state: &[u64]) -> bool {
        match self {
            Condition::State(..) => self.holds_in(state),
            Condition::Step(..) => true,
            Condition::All(parts) => parts.iter().all(|part| part.may_hold_in(state)),
            Condition::Any(parts) => parts.iter().any(|part| part.may_hold_in(state)),
        }
    }

    pub fn reads_state(&self) -> bool {
        self.has_literal(&|literal| matches!(literal, Condition::State(..)))
    }

    pub fn reads_step(&self) -> bool {
        self.has_literal(&|literal| matches!(literal, Condition::Step(..)))
    }

    fn has_literal(&self, test: &impl Fn(&Condition) -> bool) -> bool {
        match self {
            Condition::All(parts) | Condition::Any(parts) => parts.iter().any(|part| part.has_literal(test)),
            literal => test(literal),
        }
    }

    pub fn disjuncts(&self) -> &[Condition] {
        match self {
            Condition::Any(parts) => parts,
            single => std::slice::from_ref(single),
        }
    }
}

/// A junction has at least two parts, of which at most one is `Now` and none is a junction of the same kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ltl {
    Now(Condition),
    And(Vec<Ltl>),
    Or(Vec<Ltl>),
    Always(Box<Ltl>),
    Eventually(Box<Ltl>),
}

impl Ltl {
    /// Says that `formula` has the truth value `value`.
    pub fn new(formula: &Formula, value: bool) -> Ltl {
        match formula {
            Formula::True | Formula::False => Ltl::join(value == (*formula == Formula::True), []),
            Formula::State(atom) => Ltl::Now(Condition::State(*atom, value)),
            Formula::Step(atom) => Ltl::Now(Condition::Step(*atom, value)),
            Formula::Not(inner) => Ltl::new(inner, !value),
            Formula::And(parts) => Ltl::join(value, parts.iter().map(|part| Ltl::new(part, value))),
            Formula::Or(parts) => Ltl::join(!value, parts.iter().map(|part| Ltl::new(part, value))),
            Formula::Always(inner) => Ltl::new(inner, value).under(value),
            Formula::Eventually(inner) => Ltl::new(inner, value).under(!value),
            Formula::Fair { strong, enabled, taken } => {
                let (disabled, taken) = (!Formula::State(*enabled), Formula::Step(*taken));
                let meaning = if *strong {
                    Formula::Or(vec![disabled.always().eventually(), taken.eventually().always()])
                } else {
                    Formula::Or(vec![disabled, taken]).eventually().always()
                };
                Ltl::new(&meaning, value)
            }
        }
    }

    pub fn and(parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        Ltl::join(true, parts)
    }

    fn join(conjunction: bool, parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        let (mut now, mut temporal) = (Vec::new(), Vec::new());
        for part in parts.into_iter().flat_map(|part| part.into_parts(conjunction)) {
            match part {
                Ltl::Now(condition) => now.push(condition),
                other => temporal.push(other),
            }
        }
        let now = Condition::join(conjunction, now);
        if temporal.is_empty() || now == Condition::join(!conjunction, []) {
            return Ltl::Now(now);
        }
        if now != Condition::join(conjunction, []) {
            temporal.push(Ltl::Now(now));
        }
        match temporal.len() {
            1 => temporal.remove(0),
            _ if conjunction => Ltl::And(temporal),
            _ => Ltl::Or(temporal),
        }
    }

    /// The conjuncts, or else the disjuncts.
    pub fn into_parts(self, conjuncts: bool) -> Vec<Ltl> {
        match (self, conjuncts) {
            (Ltl::And(parts), true) | (Ltl::Or(parts), false) => parts,
            (single, _) => vec![single],
        }
    }

    /// `[]self`, or else `<>self`, with the operator pushed as far in as it goes.
    fn under(self, always: bool) -> Ltl {
        match (self, always) {
            (same, _) if same.ignores_prefix() => same,
            (same @ Ltl::Always(_), true) | (same @ Ltl::Eventually(_), false) => same,
            (Ltl::And(parts), true) | (Ltl::Or(parts), false) => {
                Ltl::join(always, parts.into_iter().map(|part| part.under(always)))
            }
            (Ltl::And(parts) | Ltl::Or(parts), _) if parts.iter().any(Ltl::ignores_prefix) => {
                let (mut outside, inside): (Vec<_>, Vec<_>) = parts.into_iter().partition(Ltl::ignores_prefix);
                outside.push(Ltl::join(!always, inside).under(always));
                Ltl::join(!always, outside)
            }
            (inner, true) => Ltl::Always(Box::new(inner)),
            (inner, false) => Ltl::Eventually(Box::new(inner)),
        }
    }

    /// Has it the same value at every position of a behaviour?
    fn ignores_prefix(&self) -> bool {
        match self {
            Ltl::Now(condition) => *condition == Condition::TRUE || *condition == Condition::FALSE,
            Ltl::And(parts) | Ltl::Or(parts) => parts.iter().all(Ltl::ignores_prefix),
            Ltl::Always(inner) => matches!(**inner, Ltl::Eventually(_)),
            Ltl::Eventually(inner) => matches!(**inner, Ltl::Always(_)),
        }
    }

    pub fn as_now(&self) -> Option<&Condition> {
        if let Ltl::Now(condition) = self { Some(condition) } else { None }
    }

    pub fn as_always(&self) -> Option<&Ltl> {
        if let Ltl::Always(inner) = self { Some(inner) } else { None }
    }

    pub fn as_eventually(&self) -> Option<&Ltl> {
        if let Ltl::Eventually(inner) = self { Some(inner) } else { None }
    }

    /// Something that holds for ever from some point on, in each behaviour that satisfies the formula.
    pub fn settles_to(&self) -> Condition {
        match self {
            Ltl::Now(_) => Condition::TRUE,
            Ltl::And(parts) => Condition::all(parts.iter().map(Ltl::settles_to)),
            Ltl::Or(parts) => Condition::any(parts.iter().map(Ltl::settles_to)),
            Ltl::Always(inner) => inner.as_now().cloned().unwrap_or_else(|| inner.settles_to()),
            Ltl::Eventually(inner) => inner.settles_to(),
        }
    }

    /// For each position: how many states, counted from the very first, show the formula to hold there whatever follows.
    pub fn witnessed_by(&self, positions: &[Position]) -> Vec<Option<usize>> {
        let combine = |parts: &[Ltl], pick: fn(Option<usize>, Option<usize>) -> Option<usize>| {
            let each = parts.iter().map(|part| part.witnessed_by(positions));
            each.reduce(|left, right| left.into_iter().zip(right).map(|(a, b)| pick(a, b)).collect())
        };
        fn sooner(a: Option<usize>, b: Option<usize>) -> Option<usize> {
            a.into_iter().chain(b).min()
        }
        match self {
            Ltl::Now(condition) => {
                let states = 1 + usize::from(condition.reads_step());
                positions.iter().enumerate().map(|(index, &at)| condition.holds(at).then_some(index + states)).collect()
            }
            Ltl::And(parts) => combine(parts, |a, b| Some(a?.max(b?))).expect("a junction has parts"),
            Ltl::Or(parts) => combine(parts, sooner).expect("a junction has parts"),
            Ltl::Always(_) => vec![None; positions.len()],
            Ltl::Eventually(inner) => {
                let mut lengths = inner.witnessed_by(positions);
                for index in (1..lengths.len()).rev() {
                    lengths[index - 1] = sooner(lengths[index - 1], lengths[index]);
                }
                lengths
            }
        }
    }
}
