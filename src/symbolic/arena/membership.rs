//! Tests whether a value is in a set, without listing the set.

use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Guarded, Lazy, Sort};
use crate::symbolic::encode::Encoder;
use crate::value::{Value, set};

impl Encoder<'_> {
    pub(super) fn is_among(&mut self, members: &[Guarded], wanted: &Cell) -> Lit {
        self.some(members, |it, (guard, member)| it.both(*guard, |it| it.same(wanted, member)))
    }

    pub fn contains(&mut self, set: &Cell, wanted: &Cell) -> Lit {
        match (set, wanted) {
            (Cell::Cases(_), _) => self.test(set, |it, set| it.contains(set, wanted)),
            _ if set.sort() != Sort::Set => self.unsuitable(),
            (Cell::Known(set), Cell::Known(wanted)) => {
                set::contains(set.items(), *wanted).map_or_else(|_| self.unsuitable(), Lit::of)
            }
            (Cell::Lazy(lazy), Cell::Cases(_)) if !matches!(**lazy, Lazy::Filter(..)) => {
                self.test(wanted, |it, wanted| it.has_member(lazy, set, wanted))
            }
            (Cell::Lazy(lazy), _) => self.has_member(lazy, set, wanted),
            (Cell::Set(listed), Cell::Known(value)) => {
                let is_member = self.has_value(set, *value);
                self.check_sort(&listed.members, is_member, wanted)
            }
            _ => {
                let members = self.members(set);
                let is_member = match self.count(wanted) <= 4.0 * members.len() as f64 {
                    true => {
                        let values = self.values(wanted).into_iter();
                        let results = values.map(|(guard, value)| (guard, self.has_value(set, value))).collect();
                        self.holding(results)
                    }
                    false => self.is_among(&members, wanted),
                };
                self.check_sort(&members, is_member, wanted)
            }
        }
    }

    /// Notes the fault of looking for a value that cannot be compared with the members.
    fn check_sort(&mut self, members: &[Guarded], is_member: Lit, wanted: &Cell) -> Lit {
        if let Some((guard, last)) = members.last().filter(|_| !self.is_lenient && is_member != Lit::TRUE) {
            self.under(!is_member, |it| it.both(*guard, |it| it.equal(wanted, last)));
        }
        is_member
    }

    fn has_value(&mut self, set: &Cell, wanted: Value) -> Lit {
        let Cell::Set(set) = set else {
            return Lit::of(set.known().is_some_and(|set| set::contains(set.items(), wanted).unwrap_or(false)));
        };
        let known = || set.members.iter().map_while(|(guard, member)| Some((member.known()?, *guard))).collect();
        let index = set.index.get_or_init(known);
        let is_other = self.is_among(&set.members[index.len()..], &Cell::Known(wanted));
        self.terms.or(index.get(&wanted).copied().unwrap_or(Lit::FALSE), is_other)
    }

    fn has_member(&mut self, lazy: &Lazy, itself: &Cell, wanted: &Cell) -> Lit {
        let is_untyped =
            |value: Value| value.as_symbol().is_some_and(|it| it.is_model_value && it.model_type.is_none());
        match (lazy, wanted.sort()) {
            (Lazy::Union(parts), _) => {
                self.leniently(|it| it.some(parts, |it, (guard, part)| it.both(*guard, |it| it.contains(part, wanted))))
            }
            (Lazy::Subset(base), _) => {
                let is_candidate = self.contains(base, wanted);
                self.both(is_candidate, Self::refuse_opaque)
            }
            (Lazy::Filter(source, test), _) => {
                let is_candidate = self.contains(source, wanted);
                self.both(is_candidate, |it| {
                    let holds = it.call(test, itself, wanted);
                    it.truth(&holds)
                })
            }
            _ if wanted.known().is_some_and(is_untyped) => Lit::FALSE,
            (Lazy::Range(low, high), Sort::Int) => {
                let limits = low.iter().map(|low| (low, wanted)).chain(high.iter().map(|high| (wanted, high)));
                self.every(limits, |it, (small, large)| it.less_eq(small, large))
            }
            (Lazy::Strings, _) if wanted.known().is_some_and(|value| value.as_text().is_some()) => Lit::TRUE,
            (Lazy::Powerset(base), Sort::Set) => self.is_subset(wanted, base),
            (Lazy::Sequences(images), Sort::Function) => {
                let is_sequence = self.has_sequence_keys(wanted);
                self.both(is_sequence, |it| it.maps_into(wanted, images))
            }
            (Lazy::Functions(keys, images), Sort::Function) => {
                let domain = self.domain(wanted);
                let has_keys = self.same(&domain, keys);
                self.both(has_keys, |it| it.maps_into(wanted, images))
            }
            (Lazy::Product(factors), Sort::Function) => {
                let keys = self.ordered_set(factors.iter().map(|(key, _)| (Lit::TRUE, key.clone())).collect());
                let domain = self.domain(wanted);
                let has_keys = self.same(&domain, &keys);
                let fits = |it: &mut Self, (key, set): &(Cell, Cell)| {
                    let field = it.lookup(wanted, key).1;
                    it.contains(set, &field)
                };
                self.both(has_keys, |it| it.every(factors, fits))
            }
            _ => self.unsuitable(),
        }
    }

    fn maps_into(&mut self, function: &Cell, images: &Cell) -> Lit {
        let entries = self.entries(function);
        self.every(entries, |it, entry| !it.both(entry.is_present, |it| !it.contains(images, &entry.value)))
    }

    pub fn refuse_opaque(&mut self) -> Lit {
        self.refuse("what depends on the members of an arbitrary subset of an infinite set; use Gen");
        Lit::FALSE
    }

    pub fn is_subset(&mut self, small: &Cell, large: &Cell) -> Lit {
        match small {
            _ if small.identity() == large.identity() => Lit::TRUE,
            Cell::Cases(_) if !small.is_listed() => self.test(small, |it, small| it.is_subset(small, large)),
            Cell::Lazy(lazy) if let Lazy::Subset(base) = &**lazy => {
                let is_certain = self.is_subset(base, large);
                !self.both(!is_certain, |it| !it.refuse_opaque())
            }
            Cell::Lazy(lazy) if let (Lazy::Union(parts), true) = (&**lazy, small.is_opaque()) => {
                self.every(parts, |it, (guard, part)| !it.both(*guard, |it| !it.is_subset(part, large)))
            }
            Cell::Lazy(_) if self.size(small) > super::MOST_LISTED => {
                let size = self.terms.size();
                let (is_member, member) = self.pick(small);
                let is_outside = self.both(is_member, |it| !it.contains(large, &member));
                !self.terms.exists(size, is_outside)
            }
            _ => {
                let members = self.members(small);
                self.every(members, |it, (guard, member)| !it.both(guard, |it| !it.contains(large, &member)))
            }
        }
    }
}
