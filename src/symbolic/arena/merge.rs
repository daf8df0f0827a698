//! One cell for "whichever of these applies". What the cells share is kept once, so a state does not grow with each step.

use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Entry, Guarded, Identity, Sort};
use crate::symbolic::encode::Encoder;
use crate::value::{Value, function};
use hashbrown::HashMap;
use std::hash::Hash;

/// Records stay apart by their fields while there are at most this many sets of fields.
const MOST_SHAPES: usize = 12;

/// Alternatives of one class are merged into one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Single(Identity),
    Bool,
    Int,
    Set,
    Record(u64),
    Function,
}

/// In the order of their first appearance.
pub fn grouped<K: Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<T>>::new());
    for (key, item) in items {
        let place = *places.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// Tells apart the sets of fields of records.
fn shape(cell: &Cell) -> Option<u64> {
    let add = |hash: u64, key: Value| {
        key.as_text().map(|_| (hash.rotate_left(17) ^ key.bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    };
    match cell {
        Cell::Known(value) if value.is_record() => function::domain(*value).items().iter().copied().try_fold(0, add),
        Cell::Map(map) if !map.entries.is_empty() => {
            let fields = |hash, entry: &Entry| add(hash, entry.key.known().filter(|_| entry.is_present == Lit::TRUE)?);
            map.entries.iter().try_fold(0, fields)
        }
        _ => None,
    }
}

fn classes(alternatives: &[&Cell], most_cases: usize) -> Vec<Class> {
    let class = |cell: &&Cell| match (cell, cell.sort()) {
        (Cell::Lazy(_), _) => Class::Single(cell.identity()),
        (Cell::Int(_), _) => Class::Int,
        (_, Sort::Bool) => Class::Bool,
        (_, Sort::Set) => Class::Set,
        (_, Sort::Function) => shape(cell).map_or(Class::Function, Class::Record),
        _ => Class::Single(cell.identity()),
    };
    let mut classes: Vec<Class> = alternatives.iter().map(class).collect();
    for (sort, merged, most) in [(Sort::Int, Class::Int, most_cases), (Sort::Function, Class::Function, MOST_SHAPES)] {
        let is_candidate = |at: &usize| alternatives[*at].sort() == sort && !matches!(alternatives[*at], Cell::Lazy(_));
        let candidates: Vec<usize> = (0..classes.len()).filter(is_candidate).collect();
        let are_many = candidates.len() > most && grouped(candidates.iter().map(|&at| (classes[at], ()))).len() > most;
        if are_many || classes.contains(&merged) {
            candidates.into_iter().for_each(|at| classes[at] = merged);
        }
    }
    classes
}

/// Lines up the members of sets, or the keys of functions: each slot lists places as (collection, index). A key that
/// is symbolic, and in one collection only, shares its slot with such keys of the others.
fn slots<'a>(collections: impl Iterator<Item = impl Iterator<Item = &'a Cell>>) -> Vec<Vec<(usize, usize)>> {
    let mut places = Vec::new();
    for (collection, keys) in collections.enumerate() {
        places.extend(
            keys.enumerate().map(|(index, key)| (key.identity(), (key.known().is_some(), (collection, index)))),
        );
    }
    let (mut slots, mut loose, mut taken) = (Vec::new(), Vec::new(), HashMap::<usize, usize>::new());
    for group in grouped(places) {
        match group[..] {
            [(false, place)] => loose.push((*taken.entry(place.0).and_modify(|count| *count += 1).or_default(), place)),
            _ => slots.push(group.into_iter().map(|(_, place)| place).collect()),
        }
    }
    slots.extend(grouped(loose));
    slots
}

impl Encoder<'_> {
    pub fn either(&mut self, condition: Lit, then: Cell, otherwise: Cell) -> Cell {
        self.merge(vec![(condition, then), (!condition, otherwise)])
    }

    /// At most one guard holds. If none does, the result is any of the cells.
    pub fn merge(&mut self, mut cases: Vec<Guarded>) -> Cell {
        cases.retain(|(guard, cell)| *guard != Lit::FALSE && !cell.is_undefined());
        let Some(last) = cases.last() else { return Cell::undefined() };
        if cases.iter().all(|case| case.1.identity() == last.1.identity()) {
            return last.1.clone();
        }
        // The most frequent comes last, and needs no guard: in a step it is the value that stays.
        let mut groups = grouped(cases.into_iter().map(|case| (case.1.identity(), case)));
        let usual = (0..groups.len()).max_by_key(|&at| groups[at].len()).expect("there are cases");
        let usual = groups.remove(usual).swap_remove(0).1;
        let (mut guards, mut cells): (Vec<Lit>, Vec<Cell>) =
            groups.iter().map(|group| (self.terms.any(group.iter().map(|case| case.0)), group[0].1.clone())).unzip();
        guards.push(!self.terms.any(guards.iter().copied()));
        cells.push(usual);
        self.merge_distinct(&guards, &cells)
    }

    fn merge_distinct(&mut self, guards: &[Lit], cells: &[Cell]) -> Cell {
        let alternatives: Vec<_> = cells.iter().map(Cell::alternatives).collect();
        let all: Vec<(usize, &Guarded)> =
            alternatives.iter().enumerate().flat_map(|(at, cases)| cases.iter().map(move |case| (at, case))).collect();
        let classes = classes(&all.iter().map(|(_, case)| &case.1).collect::<Vec<_>>(), self.strategy.most_cases);
        let groups = grouped(classes.iter().zip(&all).map(|(class, &(at, case))| (class, (*class, at, case))));
        let mut merged = Vec::new();
        for group in &groups {
            let guard = match groups.len() {
                1 => Lit::TRUE,
                _ => self.chosen(guards, group.iter().map(|(_, at, case)| (*at, case.0))),
            };
            let cell = match group[0].0 {
                class if matches!(class, Class::Single(_)) || group.len() == 1 => group[0].2.1.clone(),
                class => {
                    let part =
                        |&(_, at, case): &(_, usize, &Guarded)| (self.terms.and(guards[at], case.0), case.1.clone());
                    let parts: Vec<Guarded> = group.iter().map(part).collect();
                    self.merge_class(class, &parts)
                }
            };
            merged.push((guard, cell));
        }
        self.cases(merged)
    }

    /// From alternatives of different classes.
    pub fn cases(&mut self, mut cases: Vec<Guarded>) -> Cell {
        cases.retain(|(guard, cell)| *guard != Lit::FALSE && !cell.is_undefined());
        match cases.iter().position(|case| case.0 == Lit::TRUE || cases.len() == 1) {
            Some(at) => cases.swap_remove(at).1,
            None => Cell::Cases(cases.into()),
        }
    }

    /// The term that belongs to the guard that holds, or to the last. They are given by ascending number of the guard;
    /// where there is none it is false, and several are alternatives.
    fn chosen(&mut self, guards: &[Lit], lits: impl Iterator<Item = (usize, Lit)>) -> Lit {
        let mut given: Vec<(usize, Lit)> = Vec::new();
        for (at, lit) in lits {
            match given.last_mut() {
                Some(last) if last.0 == at => last.1 = self.terms.or(last.1, lit),
                _ => given.push((at, lit)),
            }
        }
        let usual = given.pop_if(|last| last.0 + 1 == guards.len()).map_or(Lit::FALSE, |last| last.1);
        let cases: Vec<_> = match usual {
            Lit::FALSE => given.iter().map(|&(at, lit)| (guards[at], lit)).collect(),
            _ => {
                let mut cases: Vec<_> = guards[..guards.len() - 1].iter().map(|&guard| (guard, Lit::FALSE)).collect();
                given.iter().for_each(|&(at, lit)| cases[at].1 = lit);
                cases
            }
        };
        self.terms.select(&cases, usual)
    }

    fn merge_class(&mut self, class: Class, parts: &[Guarded]) -> Cell {
        let guards: Vec<Lit> = parts.iter().map(|part| part.0).collect();
        match class {
            Class::Bool => {
                let lits: Vec<Lit> = parts.iter().map(|part| self.truth(&part.1)).collect();
                Cell::bool(self.chosen(&guards, lits.into_iter().enumerate()))
            }
            Class::Int => {
                let int = self.select_int(parts);
                self.of_int(int)
            }
            Class::Set => {
                let sets: Vec<Vec<Guarded>> = parts.iter().map(|part| self.members(&part.1)).collect();
                let member = |slot: Vec<(usize, usize)>| {
                    let is_member = self.chosen(&guards, slot.iter().map(|&(set, at)| (set, sets[set][at].0)));
                    (
                        is_member,
                        self.merge(slot.iter().map(|&(set, at)| (guards[set], sets[set][at].1.clone())).collect()),
                    )
                };
                let slots = slots(sets.iter().map(|set| set.iter().map(|member| &member.1)));
                let members = slots.into_iter().map(member).collect();
                self.set(members)
            }
            _ => {
                let maps: Vec<Vec<Entry>> = parts.iter().map(|part| self.entries(&part.1)).collect();
                let entry = |slot: Vec<(usize, usize)>| {
                    let of = |part: fn(&Entry) -> &Cell| {
                        slot.iter().map(|&(map, at)| (guards[map], part(&maps[map][at]).clone())).collect()
                    };
                    Entry {
                        is_present: self.chosen(&guards, slot.iter().map(|&(map, at)| (map, maps[map][at].is_present))),
                        key: self.merge(of(|entry| &entry.key)),
                        value: self.merge(of(|entry| &entry.value)),
                    }
                };
                let slots = slots(maps.iter().map(|map| map.iter().map(|entry| &entry.key)));
                let entries = slots.into_iter().map(entry).collect();
                self.map(entries, parts.iter().all(|part| part.1.is_sequence()))
            }
        }
    }

    /// Applies an operation to each alternative.
    pub fn each(&mut self, cell: &Cell, mut work: impl FnMut(&mut Self, &Cell) -> Cell) -> Cell {
        let Cell::Cases(cases) = cell else { return work(self, cell) };
        let results = cases.iter().map(|(guard, case)| (*guard, self.under(*guard, |it| work(it, case)))).collect();
        self.merge(results)
    }

    /// Applies a test to each alternative.
    pub fn test(&mut self, cell: &Cell, mut work: impl FnMut(&mut Self, &Cell) -> Lit) -> Lit {
        let Cell::Cases(cases) = cell else { return work(self, cell) };
        let results: Vec<_> =
            cases.iter().map(|(guard, case)| (*guard, self.under(*guard, |it| work(it, case)))).collect();
        self.holding(results)
    }

    /// The term beside the one guard that holds.
    pub fn holding(&mut self, results: Vec<(Lit, Lit)>) -> Lit {
        if results.iter().all(|result| result.1 == results[0].1) {
            return results.first().map_or(Lit::FALSE, |result| result.1);
        }
        // Excluding the few says as much as listing the many.
        let is_usual = results.iter().filter(|result| result.1 == Lit::TRUE).count() * 2 > results.len();
        let ways: Vec<Lit> =
            results.into_iter().map(|(guard, holds)| self.terms.and(guard, holds.is(!is_usual))).collect();
        self.terms.any(ways).is(!is_usual)
    }

    pub fn truth(&mut self, cell: &Cell) -> Lit {
        self.test(cell, |it, cell| match cell {
            Cell::Bool(lit) => *lit,
            Cell::Known(Value::TRUE) => Lit::TRUE,
            Cell::Known(Value::FALSE) => Lit::FALSE,
            _ => it.unsuitable(),
        })
    }

    /// The result of a test on an operand of the wrong sort.
    pub fn unsuitable(&mut self) -> Lit {
        self.fail();
        Lit::FALSE
    }
}
