//! Functions, and so records, tuples and variants.

use super::sets::sort_known;
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Entry, Guarded, Lazy, Map, Sort};
use crate::symbolic::encode::Encoder;
use crate::value::{Form, Value, function};
use std::rc::Rc;

impl Cell {
    /// By its construction. Another function may turn out to be one too.
    pub fn is_sequence(&self) -> bool {
        match self {
            Cell::Known(value) => value.is(Form::Tuple),
            Cell::Map(map) => map.is_sequence,
            _ => false,
        }
    }
}

impl Encoder<'_> {
    /// Those that are present must have different keys, and no known key may be there twice.
    pub fn map(&mut self, mut entries: Vec<Entry>, is_sequence: bool) -> Cell {
        let is_void =
            |entry: &Entry| entry.is_present == Lit::FALSE || entry.key.is_undefined() || entry.value.is_undefined();
        if entries.iter().any(|entry| entry.is_present == Lit::TRUE && is_void(entry)) {
            return Cell::undefined();
        }
        sort_known(&mut entries, |entry| entry.key.known());
        match entries.iter().position(is_void) {
            Some(end) if is_sequence => entries.truncate(end),
            _ => entries.retain(|entry| !is_void(entry)),
        }
        let is_certain = entries.iter().all(|entry| entry.is_present == Lit::TRUE);
        let known = entries.iter().map(|entry| entry.key.known().zip(entry.value.known()).filter(|_| is_certain));
        if let Some(mut pairs) = known.collect::<Option<Vec<_>>>() {
            return self.computed(function::of(&mut pairs));
        }
        let is_tuple =
            is_certain && (1..).zip(&entries).all(|(index, entry)| entry.key.known() == Some(Value::index(index)));
        Cell::Map(Rc::new(Map { entries, is_sequence: is_sequence || is_tuple }))
    }

    /// The function with these keys, which differ, and images.
    pub fn record(&mut self, pairs: Vec<(Cell, Cell)>) -> Cell {
        self.map(pairs.into_iter().map(|(key, value)| Entry { is_present: Lit::TRUE, key, value }).collect(), false)
    }

    pub fn function_on(&mut self, domain: &Cell, mut image: impl FnMut(&mut Self, &Cell) -> Cell) -> Cell {
        let keys = self.distinct_members(domain);
        let entry =
            |(is_present, key): Guarded| Entry { is_present, value: self.under(is_present, |it| image(it, &key)), key };
        let entries = keys.into_iter().filter(|key| key.0 != Lit::FALSE).map(entry).collect();
        self.map(entries, false)
    }

    pub fn entries(&mut self, function: &Cell) -> Vec<Entry> {
        let listed = match function {
            Cell::Map(map) => return map.entries.clone(),
            Cell::Known(value) if function.sort() == Sort::Function => {
                let entry =
                    |(key, value)| Entry { is_present: Lit::TRUE, key: Cell::Known(key), value: Cell::Known(value) };
                return function::entries(*value).map(entry).collect();
            }
            Cell::Lazy(lazy) if let Lazy::Function(domain, rule) = &**lazy => {
                self.function_on(domain, |it, key| it.call(rule, function, key))
            }
            Cell::Cases(cases) if !cases.is_empty() => {
                let domain = self.domain(function);
                self.function_on(&domain, |it, key| it.lookup(function, key).1)
            }
            _ => self.reject(function),
        };
        if listed.is_undefined() { Vec::new() } else { self.entries(&listed) }
    }

    pub fn domain(&mut self, function: &Cell) -> Cell {
        self.each(function, |it, function| match function {
            Cell::Lazy(lazy) if let Lazy::Function(domain, _) = &**lazy => domain.clone(),
            Cell::Known(value) if function.sort() == Sort::Function => it.keep(function::domain(*value)),
            Cell::Map(map) => {
                it.ordered_set(map.entries.iter().map(|entry| (entry.is_present, entry.key.clone())).collect())
            }
            _ => it.fail(),
        })
    }

    /// Whether the key is in the domain, and if so its image.
    pub fn lookup(&mut self, function: &Cell, key: &Cell) -> Guarded {
        let found: Vec<(Lit, Guarded)> = match (function, key) {
            (Cell::Cases(cases), _) => {
                cases.iter().map(|(guard, case)| (*guard, self.under(*guard, |it| it.lookup(case, key)))).collect()
            }
            _ if function.sort() != Sort::Function => return (Lit::FALSE, self.fail()),
            (Cell::Known(function), Cell::Known(key)) => {
                let image = function::get(*function, *key).ok().flatten();
                return image.map_or((Lit::FALSE, Cell::undefined()), |image| (Lit::TRUE, Cell::Known(image)));
            }
            (Cell::Lazy(lazy), _)
                if let Lazy::Function(domain, rule) = &**lazy
                    && !self.is_spread(key, 4096.0) =>
            {
                let is_present = self.contains(domain, key);
                let image = |it: &mut Self| {
                    if is_present == Lit::FALSE { Cell::undefined() } else { it.call(rule, function, key) }
                };
                return (is_present, self.under(is_present, image));
            }
            (Cell::Map(map), Cell::Known(wanted))
                if map.entries.last().is_none_or(|last| last.key.known().is_some()) =>
            {
                let entry = map.entries.iter().find(|entry| entry.key.known() == Some(*wanted));
                return entry.map_or((Lit::FALSE, Cell::undefined()), |entry| (entry.is_present, entry.value.clone()));
            }
            _ if self.is_spread(key, if matches!(function, Cell::Lazy(_)) { 4096.0 } else { 256.0 }) => {
                let keys = self.values(key);
                let at = |(guard, key)| (guard, self.under(guard, |it| it.lookup(function, &Cell::Known(key))));
                keys.into_iter().filter(|key| key.0 != Lit::FALSE).map(at).collect()
            }
            _ => {
                let entries = self.entries(function);
                let hit = |entry: Entry| (self.both(entry.is_present, |it| it.same(&entry.key, key)), entry.value);
                let hits: Vec<Guarded> = entries.into_iter().map(hit).collect();
                return (self.terms.any(hits.iter().map(|hit| hit.0)), self.merge(hits));
            }
        };
        let is_present = self.holding(found.iter().map(|(guard, found)| (*guard, found.0)).collect());
        (is_present, self.merge(found.into_iter().map(|(guard, found)| (guard, found.1)).collect()))
    }

    /// Is it better to try each value that the key may have?
    fn is_spread(&self, key: &Cell, most: f64) -> bool {
        key.known().is_none() && self.count(key) <= most
    }

    pub fn apply(&mut self, function: &Cell, key: &Cell) -> Cell {
        if function.is_undefined() || key.is_undefined() {
            return Cell::undefined();
        }
        let key = self.listed(key);
        let (is_present, image) = self.lookup(function, &key);
        self.fail_if(!is_present);
        image
    }

    /// EXCEPT, which changes nothing outside the domain.
    pub fn update(&mut self, function: &Cell, path: &[Cell], change: &mut dyn FnMut(&mut Self, &Cell) -> Cell) -> Cell {
        let [key, rest @ ..] = path else { return change(self, function) };
        self.each(function, |it, function| {
            if function.sort() != Sort::Function {
                return it.fail();
            }
            let mut entries = it.entries(function);
            let hits: Vec<Lit> = entries.iter().map(|entry| it.same(&entry.key, key)).collect();
            let hit = |(&is_hit, entry): (&Lit, &Entry)| (it.terms.and(is_hit, entry.is_present), entry.value.clone());
            let olds: Vec<Guarded> = hits.iter().zip(&entries).map(hit).collect();
            let is_inside = it.terms.any(olds.iter().map(|old| old.0));
            // Entry by entry keeps `@ \cup {x}` from mixing the members of different entries.
            let is_separate = olds.iter().filter(|old| old.0 != Lit::FALSE).count() <= 16 && !it.has_draws;
            let shared = (!is_separate).then(|| {
                let old = it.merge(olds.clone());
                it.under(is_inside, |it| it.update(&old, rest, change))
            });
            for ((entry, is_hit), (is_reached, old)) in entries.iter_mut().zip(hits).zip(olds) {
                if is_reached != Lit::FALSE {
                    let new =
                        shared.clone().unwrap_or_else(|| it.under(is_reached, |it| it.update(&old, rest, change)));
                    entry.value = it.either(is_hit, new, old);
                }
            }
            it.map(entries, function.is_sequence())
        })
    }

    /// `left @@ right`
    pub fn override_with(&mut self, left: &Cell, right: &Cell) -> Cell {
        let domains = [left, right].map(|function| (Lit::TRUE, self.domain(function)));
        let domain = self.union(domains.into());
        self.function_on(&domain, |it, key| {
            let ((is_left, first), second) = (it.lookup(left, key), it.lookup(right, key).1);
            it.either(is_left, first, second)
        })
    }
}
