//! Streett pairs as bits: which pairs a state or a step requests, and which it grants.

use super::case::Pair;
use super::graph::{Graph, Label};
use super::ltl::Condition;
use super::semantics::Position;
use std::ops::{BitOr, BitOrAssign};

/// A set of pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bits<const W: usize>([u64; W]);

impl<const W: usize> Bits<W> {
    pub const NONE: Self = Bits([0; W]);

    fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    #[inline(always)]
    pub fn without(mut self, other: Self) -> Self {
        for word in 0..W {
            self.0[word] &= !other.0[word];
        }
        self
    }

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        (0..W).any(|word| self.0[word] & other.0[word] != 0)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        !self.meets(self)
    }
}

impl<const W: usize> BitOr for Bits<W> {
    type Output = Self;

    #[inline(always)]
    fn bitor(mut self, other: Self) -> Self {
        for word in 0..W {
            self.0[word] |= other.0[word];
        }
        self
    }
}

#[derive(Clone, Copy)]
pub(super) struct Marks<const W: usize> {
    pub requests: Bits<W>,
    pub grants: Bits<W>,
}

impl<const W: usize> Marks<W> {
    pub const NONE: Self = Marks { requests: Bits::NONE, grants: Bits::NONE };

    /// A loop is fair when this is empty for the union of its marks.
    #[inline(always)]
    pub fn owed(self) -> Bits<W> {
        self.requests.without(self.grants)
    }

    #[inline(always)]
    fn insert(&mut self, mark: Mark) {
        if mark.is_grant { self.grants.insert(mark.pair) } else { self.requests.insert(mark.pair) }
    }
}

impl<const W: usize> BitOrAssign for Marks<W> {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = Marks { requests: self.requests | other.requests, grants: self.grants | other.grants };
    }
}

#[derive(Clone, Copy)]
struct Mark {
    pair: usize,
    is_grant: bool,
}

/// Beyond this many words, tables by byte would not fit in a cache.
const WIDEST_TABULATED: usize = 2;

/// Marks states and steps. Each condition is a disjunction, and each disjunct is looked up the cheapest way it can be.
pub(super) struct Marker<'a, const W: usize> {
    pub graph: &'a Graph,
    /// A pair that is never granted, and requested wherever the query's `stay` is false.
    pub leaving: Bits<W>,
    /// What every state has.
    pub everywhere: Marks<W>,
    /// For a byte of the state's predicates: the marks for each of its values.
    by_byte: Vec<(usize, Box<[Marks<W>; 256]>)>,
    by_state: Vec<(Condition, Mark)>,
    by_label: Vec<Marks<W>>,
    by_both: Vec<(Condition, Mark)>,
}

impl<'a, const W: usize> Marker<'a, W> {
    /// There must be fewer than `64 * W` pairs.
    pub fn new<'p>(graph: &'a Graph, stay: &Condition, pairs: impl Iterator<Item = &'p Pair>) -> Self {
        let mut marker = Marker {
            graph,
            leaving: Bits::NONE,
            everywhere: Marks::NONE,
            by_byte: Vec::new(),
            by_state: Vec::new(),
            by_label: vec![Marks::NONE; graph.label_count()],
            by_both: Vec::new(),
        };
        marker.leaving.insert(0);
        marker.add(&stay.negated(), Mark { pair: 0, is_grant: false });
        for (pair, Pair { request, grant }) in (1..).zip(pairs) {
            marker.add(request, Mark { pair, is_grant: false });
            marker.add(grant, Mark { pair, is_grant: true });
        }
        marker
    }

    fn add(&mut self, condition: &Condition, mark: Mark) {
        for part in condition.disjuncts() {
            match (part, part.reads_state(), part.reads_step()) {
                (_, false, false) if part.holds_in(&[]) => self.everywhere.insert(mark),
                (&Condition::State(atom, value), ..) if W <= WIDEST_TABULATED => {
                    let table = self.table(atom as usize / 8).iter_mut().enumerate();
                    table
                        .filter(|(byte, _)| (byte >> (atom % 8) & 1 == 1) == value)
                        .for_each(|(_, to)| to.insert(mark));
                }
                (_, _, false) => self.by_state.push((part.clone(), mark)),
                (_, false, true) => {
                    for (label, marks) in (0..).zip(&mut self.by_label) {
                        if part.holds(Position { state: &[], step: self.graph.step(label) }) {
                            marks.insert(mark);
                        }
                    }
                }
                (_, true, true) => self.by_both.push((part.clone(), mark)),
            }
        }
    }

    fn table(&mut self, byte: usize) -> &mut [Marks<W>] {
        let index = self.by_byte.iter().position(|(known, _)| *known == byte).unwrap_or_else(|| {
            self.by_byte.push((byte, Box::new([Marks::NONE; 256])));
            self.by_byte.len() - 1
        });
        &mut *self.by_byte[index].1
    }

    /// The marks of a position that do not depend on its step.
    #[inline(always)]
    pub fn state(&self, state: &[u64]) -> Marks<W> {
        let mut marks = self.everywhere;
        for (byte, table) in &self.by_byte {
            marks |= table[usize::from((state[byte / 8] >> (byte % 8 * 8)) as u8)];
        }
        for (condition, mark) in &self.by_state {
            if condition.holds_in(state) {
                marks.insert(*mark);
            }
        }
        marks
    }

    /// The other marks of a position.
    #[inline(always)]
    pub fn step(&self, state: &[u64], label: Label) -> Marks<W> {
        let mut marks = self.by_label[label as usize];
        for (condition, mark) in &self.by_both {
            if condition.holds(Position { state, step: self.graph.step(label) }) {
                marks.insert(*mark);
            }
        }
        marks
    }

    pub fn position(&self, state: &[u64], label: Label) -> Marks<W> {
        let mut marks = self.state(state);
        marks |= self.step(state, label);
        marks
    }
}
