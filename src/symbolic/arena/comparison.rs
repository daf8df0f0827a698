//! Equality, and TLC's order, on which CHOOSE and folds depend.

use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Entry, Guarded, Lazy, Sort};
use crate::symbolic::encode::Encoder;
use crate::value::{self, Value};

fn model_value(cell: &Cell) -> Option<bool> {
    cell.known()?.as_symbol().filter(|symbol| symbol.is_model_value).map(|symbol| symbol.model_type.is_none())
}

fn is_untyped(cell: &Cell) -> bool {
    model_value(cell) == Some(true)
}

/// The entries of two functions by their keys, in order. `None` unless all keys are known and comparable.
fn paired<'a>(left: &'a [Entry], right: &'a [Entry]) -> Option<Vec<[Option<&'a Entry>; 2]>> {
    let (mut left, mut right, mut pairs) = (left.iter().peekable(), right.iter().peekable(), Vec::new());
    loop {
        let key = |entry: Option<&&Entry>| entry.map_or(Some(None), |entry| entry.key.known().map(Some));
        let order = match (key(left.peek())?, key(right.peek())?) {
            (None, None) => return Some(pairs),
            (Some(a), Some(b)) => value::compare(a, b).ok()?,
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        pairs.push([left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge())]);
    }
}

fn presence(entry: Option<&Entry>) -> Lit {
    entry.map_or(Lit::FALSE, |entry| entry.is_present)
}

impl Encoder<'_> {
    /// As in the evaluator, it is a fault to compare values of different sorts.
    pub fn equal(&mut self, left: &Cell, right: &Cell) -> Lit {
        match (left, right) {
            _ if left.identity() == right.identity() => Lit::TRUE,
            (Cell::Known(a), Cell::Known(b)) => value::equal(*a, *b).map_or_else(|_| self.unsuitable(), Lit::of),
            (Cell::Cases(_), _) => self.test(left, |it, left| it.equal(left, right)),
            (_, Cell::Cases(_)) => self.test(right, |it, right| it.equal(left, right)),
            _ if is_untyped(left) || is_untyped(right) => Lit::FALSE,
            _ if left.sort() != right.sort() => self.unsuitable(),
            _ => match left.sort() {
                Sort::Bool => {
                    let (a, b) = (self.truth(left), self.truth(right));
                    self.terms.iff(a, b)
                }
                Sort::Int => {
                    let (a, b) = (self.int(left), self.int(right));
                    self.terms.equal(a, b)
                }
                Sort::Set => self.equal_sets(left, right),
                _ => self.equal_functions(left, right),
            },
        }
    }

    /// Equality, where values of different sorts just differ.
    pub fn same(&mut self, left: &Cell, right: &Cell) -> Lit {
        self.leniently(|it| it.equal(left, right))
    }

    fn equal_sets(&mut self, left: &Cell, right: &Cell) -> Lit {
        let is_infinite =
            |cell: &Cell| matches!(cell, Cell::Lazy(lazy) if matches!(**lazy, Lazy::Strings | Lazy::Range(_, None)));
        if is_infinite(left) != is_infinite(right) && (left.is_listed() || right.is_listed()) {
            return Lit::FALSE;
        }
        self.leniently(|it| it.every([(left, right), (right, left)], |it, (small, large)| it.is_subset(small, large)))
    }

    fn equal_functions(&mut self, left: &Cell, right: &Cell) -> Lit {
        let (a, b) = (self.entries(left), self.entries(right));
        let Some(pairs) = paired(&a, &b) else {
            let (keys, other_keys) = (self.domain(left), self.domain(right));
            let has_same_keys = self.equal(&keys, &other_keys);
            return self.both(has_same_keys, |it| {
                it.every(&a, |it, entry| {
                    !it.both(entry.is_present, |it| {
                        let other = it.lookup(right, &entry.key).1;
                        !it.same(&entry.value, &other)
                    })
                })
            });
        };
        let has_same_keys = self.every(&pairs, |it, &[a, b]| it.terms.iff(presence(a), presence(b)));
        let shared = pairs.iter().filter_map(|&[a, b]| a.zip(b));
        self.both(has_same_keys, |it| {
            it.every(shared, |it, (a, b)| !it.both(a.is_present, |it| !it.equal(&a.value, &b.value)))
        })
    }

    /// Does `left` come before `right`?
    pub fn precedes(&mut self, left: &Cell, right: &Cell) -> Lit {
        match (left, right) {
            _ if left.identity() == right.identity() => Lit::FALSE,
            (Cell::Known(a), Cell::Known(b)) => Lit::of(value::compare(*a, *b).is_ok_and(|order| order.is_lt())),
            (Cell::Cases(_), _) => self.test(left, |it, left| it.precedes(left, right)),
            (_, Cell::Cases(_)) => self.test(right, |it, right| it.precedes(left, right)),
            _ if left.sort() != right.sort() => Lit::of(is_untyped(left)),
            _ => match left.sort() {
                Sort::Bool => {
                    let (a, b) = (self.truth(left), self.truth(right));
                    self.terms.and(!a, b)
                }
                Sort::Int => !self.less_eq(right, left),
                sort => {
                    let [a, b] = [left, right].map(|cell| match sort {
                        Sort::Set => self.constant_entries(cell),
                        _ => self.entries(cell),
                    });
                    self.precedes_entries(&a, &b)
                }
            },
        }
    }

    fn constant_entries(&mut self, set: &Cell) -> Vec<Entry> {
        let entry = |(is_present, key)| Entry { is_present, key, value: Cell::Known(Value::TRUE) };
        self.distinct_members(set).into_iter().map(entry).collect()
    }

    /// The keys of `a` that `b` lacks, and those for which it has the earlier result.
    fn advantages(&mut self, a: &[Entry], b: &[Entry]) -> [Vec<Guarded>; 2] {
        let (mut own, mut lower) = (Vec::new(), Vec::new());
        for Entry { is_present, key, value } in a {
            let matching = |other: &Entry| {
                let are_present = self.terms.and(*is_present, other.is_present);
                let is_same = self.both(are_present, |it| it.same(key, &other.key));
                (is_same, self.both(is_same, |it| it.precedes(value, &other.value)))
            };
            let (are_same, are_lower): (Vec<Lit>, Vec<Lit>) = b.iter().map(matching).unzip();
            let is_shared = self.terms.any(are_same);
            own.push((self.terms.and(*is_present, !is_shared), key.clone()));
            lower.push((self.terms.any(are_lower), key.clone()));
        }
        [own, lower]
    }

    /// Does one of `mine` come before all of `theirs`? Only those count whose guards hold.
    fn has_first(&mut self, mine: &[Guarded], theirs: &[Guarded]) -> Lit {
        self.some(mine, |it, (guard, key)| {
            it.both(*guard, |it| it.every(theirs, |it, other| !it.both(other.0, |it| !it.precedes(key, &other.1))))
        })
    }

    /// By size, then by the first key that only one has, then by the first result that differs.
    fn precedes_entries(&mut self, a: &[Entry], b: &[Entry]) -> Lit {
        let [size, other_size] = [a, b].map(|entries| self.tally(entries.iter().map(|entry| entry.is_present)));
        let mut tests = vec![(!self.less_eq(&other_size, &size), !self.less_eq(&size, &other_size))];
        if let Some(pairs) = paired(a, b) {
            for &[a, b] in &pairs {
                tests.push((self.terms.and(presence(a), !presence(b)), self.terms.and(!presence(a), presence(b))));
            }
            for (a, b) in pairs.iter().filter_map(|&[a, b]| a.zip(b)) {
                let is_before = self.both(a.is_present, |it| it.precedes(&a.value, &b.value));
                tests.push((is_before, self.both(a.is_present, |it| it.precedes(&b.value, &a.value))));
            }
        } else {
            let ([own, lower], [other_own, higher]) = (self.advantages(a, b), self.advantages(b, a));
            for (mine, theirs) in [(own, other_own), (lower, higher)] {
                tests.push((self.has_first(&mine, &theirs), self.has_first(&theirs, &mine)));
            }
        }
        tests.into_iter().rev().fold(Lit::FALSE, |rest, (is_before, is_after)| {
            let later = self.terms.and(!is_after, rest);
            self.terms.or(is_before, later)
        })
    }

    /// The first, in TLC's order, of the cells whose guards hold. They are in the order of a set's members.
    pub fn least(&mut self, candidates: &[Guarded]) -> Cell {
        let known = candidates.partition_point(|candidate| candidate.1.known().is_some());
        let (mut is_found, mut firsts) = (Lit::FALSE, Vec::new());
        for (guard, cell) in &candidates[..known] {
            firsts.push((self.terms.and(!is_found, *guard), cell.clone()));
            is_found = self.terms.or(is_found, *guard);
        }
        let mut least = self.merge(firsts);
        for (guard, cell) in &candidates[known..] {
            let is_less = self.both(*guard, |it| !it.both(is_found, |it| !it.precedes(cell, &least)));
            least = self.either(is_less, cell.clone(), least);
            is_found = self.terms.or(is_found, *guard);
        }
        self.fail_if(!is_found);
        least
    }

    /// The cells whose guards hold, as the items of a sequence in this order. Equals keep their places.
    pub fn sorted(
        &mut self,
        cells: &[Guarded],
        mut precedes: impl FnMut(&mut Self, &Cell, &Cell) -> Lit,
    ) -> Vec<Guarded> {
        let mut ranks = Vec::new();
        for (at, (guard, cell)) in cells.iter().enumerate() {
            let is_before = |(other_at, (other_guard, other)): (usize, &Guarded)| {
                let are_present = self.terms.and(*guard, *other_guard);
                self.both(are_present, |it| {
                    if other_at < at { !precedes(it, cell, other) } else { precedes(it, other, cell) }
                })
            };
            let earlier: Vec<Lit> = cells.iter().enumerate().filter(|other| other.0 != at).map(is_before).collect();
            ranks.push(self.tally(earlier));
        }
        let guards: Vec<Lit> = cells.iter().map(|cell| cell.0).collect();
        let item = |place: usize| {
            let is_here = |((guard, cell), rank): (&Guarded, &Cell)| {
                (self.both(*guard, |it| it.equal(rank, &Cell::index(place))), cell.clone())
            };
            let cases = cells.iter().zip(&ranks).map(is_here).collect();
            (self.terms.at_least(&guards, place + 1), self.merge(cases))
        };
        (0..cells.len()).map(item).collect()
    }
}
