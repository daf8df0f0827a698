//! An automaton for a formula, built only as far as the graph exercises it.
//!
//! A state is a set of obligations. Reading a position rewrites them into the possible obligations on the next position;
//! since the position is known, most choices vanish at once. A run is accepting if it postpones no `<>` for ever
//! (Couvreur's translation, with acceptance on transitions).

use super::graph::Dictionary;
use super::ltl::{Condition, Ltl};
use super::semantics::{Position, bit};
use super::{Halt, Poll};
use hashbrown::HashMap;
use std::hash::Hash;

const MOST_CHOICES: usize = 1 << 12;
const TOO_MANY_CHOICES: Halt = Halt::TooLarge("a temporal formula can be satisfied in over 4096 ways on a single step");

/// Numbers things in order of arrival.
struct Numbering<T> {
    items: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn new() -> Self {
        Numbering { items: Vec::new(), numbers: HashMap::new() }
    }

    fn number(&mut self, item: &T) -> u32 {
        self.numbers.get(item).copied().unwrap_or_else(|| {
            let number = self.items.len() as u32;
            self.items.push(item.clone());
            self.numbers.insert(item.clone(), number);
            number
        })
    }
}

/// A subformula, whose parts are numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Now(u32),
    And(Vec<u32>),
    Or(Vec<u32>),
    Always(u32),
    Eventually(u32),
}

/// One way to meet obligations at a position. Both lists are sorted terms.
#[derive(Clone, Default)]
struct Choice {
    next: Vec<u32>,
    postponed: Vec<u32>,
}

impl Choice {
    fn and(&self, other: &Choice) -> Choice {
        let union = |left: &[u32], right: &[u32]| {
            let mut terms = [left, right].concat();
            terms.sort_unstable();
            terms.dedup();
            terms
        };
        Choice { next: union(&self.next, &other.next), postponed: union(&self.postponed, &other.postponed) }
    }

    fn asks_no_more_than(&self, other: &Choice) -> bool {
        let subset = |small: &[u32], large: &[u32]| small.iter().all(|term| large.binary_search(term).is_ok());
        subset(&self.next, &other.next) && subset(&self.postponed, &other.postponed)
    }

    fn add_to(self, choices: &mut Vec<Choice>, poll: &mut Poll) -> Result<(), Halt> {
        poll.tick()?;
        if !choices.iter().any(|known| known.asks_no_more_than(&self)) {
            choices.retain(|known| !self.asks_no_more_than(known));
            choices.push(self);
        }
        if choices.len() > MOST_CHOICES { Err(TOO_MANY_CHOICES) } else { Ok(()) }
    }
}

pub(super) struct Transition {
    pub target: u32,
    /// The eventualities that are put off, by their index.
    pub postponed: Vec<u32>,
}

pub(super) struct Tableau {
    conditions: Numbering<Condition>,
    terms: Numbering<Term>,
    /// The terms that are `<>`, sorted.
    eventualities: Vec<u32>,
    states: Numbering<Vec<u32>>,
    /// A state, followed by the values of the conditions.
    keys: Dictionary,
    /// For each key.
    transitions: Vec<Vec<Transition>>,
    key: Vec<u64>,
}

impl Tableau {
    pub const START: u32 = 0;

    pub fn new(formula: &Ltl) -> Tableau {
        let mut tableau = Tableau {
            conditions: Numbering::new(),
            terms: Numbering::new(),
            eventualities: Vec::new(),
            states: Numbering::new(),
            keys: Dictionary::new(0),
            transitions: Vec::new(),
            key: Vec::new(),
        };
        let whole = tableau.term(formula);
        tableau.keys = Dictionary::new(1 + tableau.conditions.items.len().div_ceil(64));
        tableau.states.number(&vec![whole]);
        let terms = (0..).zip(&tableau.terms.items);
        tableau.eventualities =
            terms.filter(|(_, term)| matches!(term, Term::Eventually(_))).map(|(id, _)| id).collect();
        tableau
    }

    fn term(&mut self, formula: &Ltl) -> u32 {
        let term = match formula {
            Ltl::Now(condition) => Term::Now(self.conditions.number(condition)),
            Ltl::And(parts) => Term::And(parts.iter().map(|part| self.term(part)).collect()),
            Ltl::Or(parts) => Term::Or(parts.iter().map(|part| self.term(part)).collect()),
            Ltl::Always(inner) => Term::Always(self.term(inner)),
            Ltl::Eventually(inner) => Term::Eventually(self.term(inner)),
        };
        self.terms.number(&term)
    }

    pub fn eventuality_count(&self) -> usize {
        self.eventualities.len()
    }

    pub fn reads_steps(&self) -> bool {
        self.conditions.items.iter().any(Condition::reads_step)
    }

    /// Names the transitions from `state` at a position.
    pub fn read(&mut self, state: u32, at: Position, poll: &mut Poll) -> Result<usize, Halt> {
        self.key.clear();
        self.key.push(state.into());
        for chunk in self.conditions.items.chunks(64) {
            self.key.push(chunk.iter().rev().fold(0, |word, condition| word << 1 | u64::from(condition.holds(at))));
        }
        let key = self.keys.intern(&self.key) as usize;
        if key == self.transitions.len() {
            let choices = self.meet_all(&self.states.items[state as usize], poll)?;
            let index = |term| self.eventualities.binary_search(term).expect("only `<>` is postponed") as u32;
            let transitions = choices.iter().map(|choice| Transition {
                target: self.states.number(&choice.next),
                postponed: choice.postponed.iter().map(index).collect(),
            });
            self.transitions.push(transitions.collect());
        }
        Ok(key)
    }

    pub fn transitions(&self, reading: usize) -> &[Transition] {
        &self.transitions[reading]
    }

    fn meet_all(&self, terms: &[u32], poll: &mut Poll) -> Result<Vec<Choice>, Halt> {
        let mut choices = vec![Choice::default()];
        for &term in terms {
            let (so_far, more) = (std::mem::take(&mut choices), self.meet(term, poll)?);
            for (left, right) in so_far.iter().flat_map(|left| more.iter().map(move |right| (left, right))) {
                left.and(right).add_to(&mut choices, poll)?;
            }
        }
        Ok(choices)
    }

    fn meet(&self, term: u32, poll: &mut Poll) -> Result<Vec<Choice>, Halt> {
        let mut choices = Vec::new();
        match &self.terms.items[term as usize] {
            Term::Now(condition) => choices.extend(bit(&self.key[1..], *condition).then(Choice::default)),
            Term::And(parts) => choices = self.meet_all(parts, poll)?,
            Term::Or(parts) => {
                for &part in parts {
                    self.meet(part, poll)?.into_iter().try_for_each(|choice| choice.add_to(&mut choices, poll))?;
                }
            }
            Term::Always(inner) => {
                for mut choice in self.meet(*inner, poll)? {
                    // `[]f` asks for `f` next time anyway.
                    choice.next.retain(|next| next != inner);
                    choices.push(choice.and(&Choice { next: vec![term], postponed: Vec::new() }));
                }
            }
            Term::Eventually(inner) => {
                choices = self.meet(*inner, poll)?;
                Choice { next: vec![term], postponed: vec![term] }.add_to(&mut choices, poll)?;
            }
        }
        Ok(choices)
    }
}
