//! Builds sets. A member with few possible values becomes those values, each under its own condition: that is the
//! fixed encoding, in which equal members never need comparing.

use super::merge::grouped;
use super::{MOST_CASES, MOST_LISTED};
use crate::ir::Op;
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Guarded, Lazy, Set, Sort};
use crate::symbolic::encode::{Encoder, Halt};
use crate::value::{self, Value, set};
use std::rc::Rc;

/// A lazy set up to this size is listed to be filtered.
const FILTERED_AT_ONCE: f64 = 256.0;

/// Puts those with known keys first, in TLC's order if they have one. Tells whether they do.
pub(super) fn sort_known<T: Clone>(items: &mut Vec<T>, key: impl Fn(&T) -> Option<Value>) -> bool {
    let mut known: Vec<(Value, usize)> =
        items.iter().enumerate().filter_map(|(at, item)| Some((key(item)?, at))).collect();
    let original = known.clone();
    let is_ordered = value::sort_by_key(&mut known, |item| item.0).is_ok();
    let known = if is_ordered { known } else { original };
    if known.iter().enumerate().any(|(place, item)| place != item.1) {
        let others = items.iter().filter(|item| key(item).is_none());
        *items = known.iter().map(|item| &items[item.1]).chain(others).cloned().collect();
    }
    is_ordered
}

impl Encoder<'_> {
    pub fn set(&mut self, candidates: Vec<Guarded>) -> Cell {
        let mut spread = Vec::with_capacity(candidates.len());
        for (guard, member) in candidates.into_iter().filter(|member| member.0 != Lit::FALSE) {
            if member.known().is_some() || self.count(&member) > self.strategy.most_values {
                spread.push((member.identity(), (guard, member)));
                continue;
            }
            for (is_so, value) in self.values(&member) {
                spread.push((Cell::Known(value).identity(), (self.terms.and(guard, is_so), Cell::Known(value))));
            }
        }
        let join = |group: Vec<Guarded>| (self.terms.any(group.iter().map(|member| member.0)), group[0].1.clone());
        let mut members: Vec<Guarded> = grouped(spread).into_iter().map(join).collect();
        if !sort_known(&mut members, |member| member.1.known()) && members.iter().all(|member| member.0 == Lit::TRUE) {
            return self.fail();
        }
        self.ordered_set(members)
    }

    /// From members that are as a set's must be.
    pub fn ordered_set(&mut self, mut members: Vec<Guarded>) -> Cell {
        members.retain(|member| member.0 != Lit::FALSE && !member.1.is_undefined());
        let certain = members.iter().map(|(guard, member)| member.known().filter(|_| *guard == Lit::TRUE));
        if let Some(values) = certain.collect::<Option<Vec<Value>>>() {
            return self.keep(set::of_sorted(&values));
        }
        if members.len() > self.strategy.most_members {
            self.halt.get_or_insert(Halt::TooLarge(self.span));
        }
        Cell::Set(Rc::new(Set { members, index: Default::default() }))
    }

    pub fn range(&mut self, low: Cell, high: Cell) -> Cell {
        self.less_eq(&low, &high);
        let range = Cell::lazy(Lazy::Range(Some(low), Some(high)));
        if self.size(&range) <= MOST_CASES as f64 { self.listed(&range) } else { range }
    }

    /// Of the sets whose guards hold.
    pub fn union(&mut self, sets: Vec<Guarded>) -> Cell {
        let (mut members, mut parts) = (Vec::new(), Vec::new());
        for (outer, set) in sets {
            for (inner, set) in set.alternatives() {
                let guard = self.terms.and(outer, inner);
                match &set {
                    _ if set.sort() != Sort::Set => self.fail_if(guard),
                    Cell::Lazy(_) => parts.push((guard, set)),
                    _ => members.extend(self.members(&set).into_iter().map(|it| (self.terms.and(guard, it.0), it.1))),
                }
            }
        }
        let listed = self.set(members);
        parts.retain(|part| part.0 != Lit::FALSE);
        if parts.is_empty() {
            return listed;
        }
        parts.insert(0, (Lit::TRUE, listed));
        Cell::lazy(Lazy::Union(parts))
    }

    pub fn flatten(&mut self, sets: &Cell) -> Cell {
        match sets {
            Cell::Lazy(lazy) if let Lazy::Powerset(base) = &**lazy => base.clone(),
            _ => {
                let sets = self.members(sets);
                self.union(sets)
            }
        }
    }

    pub fn filter(&mut self, set: &Cell, test: impl Fn(&mut Encoder, &Cell) -> Lit + 'static) -> Cell {
        if !set.alternatives().iter().all(|case| !matches!(case.1, Cell::Lazy(_))) && self.size(set) > FILTERED_AT_ONCE
        {
            return Cell::lazy(Lazy::Filter(
                set.clone(),
                self.closure(move |it, _, member| Cell::bool(test(it, member))),
            ));
        }
        let members = self.members(set);
        let kept = |(guard, member): Guarded| (self.both(guard, |it| test(it, &member)), member);
        let members = members.into_iter().map(kept).collect();
        self.ordered_set(members)
    }

    /// The members of `set` that are in `other`, or that are not.
    pub fn restrict(&mut self, set: &Cell, other: Cell, is_inside: bool) -> Cell {
        if is_inside && matches!(set, Cell::Lazy(_)) && self.size(&other) < self.size(set) {
            return self.restrict(&other, set.clone(), true);
        }
        self.filter(set, move |it, member| it.contains(&other, member).is(is_inside))
    }

    /// Its members, with no two equal where their guards hold.
    pub fn distinct_members(&mut self, set: &Cell) -> Vec<Guarded> {
        let mut members = self.members(set);
        for at in members.partition_point(|member| member.1.known().is_some())..members.len() {
            let is_repeated = self.is_among(&members[..at], &members[at].1);
            members[at].0 = self.terms.and(members[at].0, !is_repeated);
        }
        members
    }

    /// As [`Encoder::distinct_members`], in TLC's order.
    pub fn ordered_members(&mut self, set: &Cell) -> Vec<Guarded> {
        let members = self.distinct_members(set);
        match members.iter().all(|member| member.1.known().is_some()) {
            true => members,
            false => self.sorted(&members, Self::precedes),
        }
    }

    pub fn cardinality(&mut self, set: &Cell) -> Cell {
        self.each(set, |it, set| match set {
            Cell::Lazy(lazy)
                if it.size(set) > MOST_CASES as f64
                    && let Some(count) = it.lazy_cardinality(lazy) =>
            {
                count
            }
            _ => {
                let members = it.distinct_members(set);
                it.tally(members.iter().map(|member| member.0))
            }
        })
    }

    fn lazy_cardinality(&mut self, lazy: &Lazy) -> Option<Cell> {
        let (op, left, right) = match lazy {
            Lazy::Range(Some(low), Some(high)) => {
                let (difference, is_inhabited) = (self.arithmetic(Op::Subtract, high, low), self.less_eq(low, high));
                let count = self.arithmetic(Op::Add, &difference, &Cell::index(1));
                return Some(self.either(is_inhabited, count, Cell::index(0)));
            }
            Lazy::Product(factors) => {
                return Some(factors.iter().fold(Cell::index(1), |product, (_, set)| {
                    let count = self.cardinality(set);
                    self.arithmetic(Op::Multiply, &product, &count)
                }));
            }
            Lazy::Powerset(base) => (Op::Power, Cell::index(2), self.cardinality(base)),
            Lazy::Functions(keys, images) if self.size(images) > 0.0 && images.known().is_some() => {
                (Op::Power, self.cardinality(images), self.cardinality(keys))
            }
            _ => return None,
        };
        Some(self.arithmetic(op, &left, &right))
    }

    pub fn is_finite(&mut self, set: &Cell) -> Lit {
        self.test(set, |it, set| match set {
            _ if set.sort() != Sort::Set => it.unsuitable(),
            Cell::Lazy(lazy) if it.size(set) > MOST_LISTED => match &**lazy {
                Lazy::Range(low, high) => Lit::of(low.is_some() && high.is_some()),
                Lazy::Strings => Lit::FALSE,
                Lazy::Powerset(base) => it.is_finite(base),
                _ => {
                    let refused = if it.size(set).is_finite() {
                        Cell::bool(Lit::TRUE)
                    } else {
                        it.refuse("IsFiniteSet of this set")
                    };
                    it.truth(&refused)
                }
            },
            _ => Lit::TRUE,
        })
    }
}
