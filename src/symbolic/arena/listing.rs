//! The members of a set: all of them, or any one.

use super::sets::sort_known;
use super::{MOST_CASES, MOST_LISTED};
use crate::ir::Op;
use crate::solver::{Bounds, Lit};
use crate::symbolic::cell::{Cell, Entry, Guarded, Lazy, Sort};
use crate::symbolic::encode::Encoder;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

const PRESUMED_LENGTH: usize = 32;

impl Encoder<'_> {
    fn hull(&self, low: &Option<Cell>, high: &Option<Cell>) -> Bounds {
        let (low, high) = (low.as_ref().map(|low| self.bounds(low)), high.as_ref().map(|high| self.bounds(high)));
        Bounds { low: low.and_then(|bounds| bounds.low), high: high.and_then(|bounds| bounds.high) }
    }

    /// Where the listing of a range starts, and its length.
    fn span_of(&mut self, low: &Option<Cell>, high: &Option<Cell>) -> Option<(Cell, f64)> {
        let length = |difference: BigInt| (difference + 1u8).to_f64().map(|length| length.max(0.0));
        let fixed =
            self.hull(low, high).both().and_then(|(low, high)| Some((self.of_number(low), length(high - low)?)));
        let (Some(low), Some(high), false) = (low, high, fixed.as_ref().is_some_and(|it| it.1 <= 4096.0)) else {
            return fixed;
        };
        let [first, last] = [low, high].map(|end| self.leniently(|it| it.int(end)));
        let difference = self.terms.subtract(last, first);
        self.terms.bounds(difference).high.clone().and_then(length).map(|length| (low.clone(), length))
    }

    /// How many members a listing would have, at most.
    pub fn size(&mut self, set: &Cell) -> f64 {
        let lazy = match set {
            Cell::Known(value) => return value.items().len() as f64,
            Cell::Set(set) => return set.members.len() as f64,
            Cell::Cases(cases) => return cases.iter().map(|case| self.size(&case.1)).sum(),
            Cell::Lazy(lazy) => &**lazy,
            _ => return 0.0,
        };
        match lazy {
            Lazy::Range(low, high) => self.span_of(low, high).map_or(f64::INFINITY, |span| span.1),
            Lazy::Strings | Lazy::Sequences(_) | Lazy::Subset(_) => f64::INFINITY,
            Lazy::Powerset(base) => self.size(base).exp2(),
            Lazy::Functions(keys, images) => {
                (self.size(images) + f64::from(keys.known().is_none())).powf(self.size(keys))
            }
            Lazy::Product(factors) => {
                let sizes: Vec<f64> = factors.iter().map(|factor| self.size(&factor.1)).collect();
                if sizes.contains(&0.0) { 0.0 } else { sizes.into_iter().product() }
            }
            Lazy::Union(parts) => parts.iter().map(|part| self.size(&part.1)).sum(),
            Lazy::Filter(source, _) | Lazy::Function(source, _) => self.size(source),
        }
    }

    /// The same value, with nothing lazy in it but what is [opaque](Cell::is_opaque).
    pub fn listed(&mut self, cell: &Cell) -> Cell {
        if cell.is_listed() {
            return cell.clone();
        }
        self.each(cell, |it, cell| match cell.sort() {
            Sort::Set if cell.is_opaque() => match cell {
                Cell::Lazy(lazy) if let Lazy::Union(parts) = &**lazy => {
                    let listed = |(guard, part): &Guarded| (*guard, it.under(*guard, |it| it.listed(part)));
                    Cell::lazy(Lazy::Union(parts.iter().map(listed).collect()))
                }
                _ => cell.clone(),
            },
            Sort::Set => {
                let members = it.members(cell);
                let listed = |(guard, member): Guarded| (guard, it.under(guard, |it| it.listed(&member)));
                let members = members.into_iter().map(listed).collect();
                it.set(members)
            }
            Sort::Function => {
                let mut entries = it.entries(cell);
                for Entry { is_present, key, value } in &mut entries {
                    (*key, *value) = it.under(*is_present, |it| (it.listed(key), it.listed(value)));
                }
                it.map(entries, cell.is_sequence())
            }
            _ => cell.clone(),
        })
    }

    /// In the order that a set's members have.
    pub fn members(&mut self, set: &Cell) -> Vec<Guarded> {
        let listed = match set {
            Cell::Set(set) => return set.members.clone(),
            Cell::Known(value) if set.sort() == Sort::Set => {
                return value.items().iter().map(|&member| (Lit::TRUE, Cell::Known(member))).collect();
            }
            Cell::Cases(cases) if !cases.is_empty() => self.each(set, |it, set| {
                let members = it.members(set);
                it.ordered_set(members)
            }),
            Cell::Lazy(lazy) if set.sort() == Sort::Set && self.is_unlistable(lazy, set) => {
                let kind =
                    if self.size(set).is_finite() { "with so many members" } else { "whose size has no known bound" };
                self.refuse(format!("going through a set {kind}"))
            }
            Cell::Lazy(lazy) if set.sort() == Sort::Set => {
                let members = self.list(lazy, set);
                self.set(members)
            }
            _ => self.reject(set),
        };
        if listed.is_undefined() { Vec::new() } else { self.members(&listed) }
    }

    fn is_unlistable(&mut self, lazy: &Lazy, itself: &Cell) -> bool {
        match lazy {
            Lazy::Range(Some(low), Some(high)) if low.known().and(high.known()).is_none() => false,
            // Their parts decide.
            Lazy::Filter(..) | Lazy::Union(_) => false,
            _ => self.size(itself) > MOST_LISTED,
        }
    }

    /// For a range that may be too long to list. That it is short is left for the solver to prove.
    fn presumed_span(&mut self, low: &Cell, high: &Cell) -> (Cell, f64) {
        let beyond = self.arithmetic(Op::Add, low, &Cell::index(PRESUMED_LENGTH));
        let is_longer = self.less_eq(&beyond, high);
        self.under(is_longer, |it| {
            it.refuse(format!("going through a range that has no known bound, and more than {PRESUMED_LENGTH} members"))
        });
        (low.clone(), PRESUMED_LENGTH as f64)
    }

    fn list(&mut self, lazy: &Lazy, itself: &Cell) -> Vec<Guarded> {
        match lazy {
            Lazy::Range(low, high) => {
                let (first, length) = match (self.span_of(low, high), low, high) {
                    (Some(span), ..) if span.1 <= MOST_LISTED => span,
                    (_, Some(low), Some(high)) => self.presumed_span(low, high),
                    _ => unreachable!("it is no finite set"),
                };
                let member = |offset| {
                    let number = self.arithmetic(Op::Add, &first, &Cell::index(offset));
                    (self.contains(itself, &number), number)
                };
                (0..length as usize).map(member).collect()
            }
            Lazy::Powerset(base) => {
                let options = |(guard, member)| vec![(Lit::TRUE, None), (guard, Some((Lit::TRUE, member)))];
                let lists = self.members(base).into_iter().map(options).collect();
                self.combinations(lists)
                    .into_iter()
                    .map(|(guard, members)| (guard, self.ordered_set(members)))
                    .collect()
            }
            Lazy::Functions(..) | Lazy::Product(_) => {
                let mut lists = Vec::new();
                for factor in self.factors(lazy) {
                    let images = self.under(factor.is_present, |it| it.members(&factor.value));
                    let pairs = images.into_iter().map(|(guard, image)| (guard, (factor.key.clone(), image))).collect();
                    lists.push(self.optional(factor.is_present, pairs));
                }
                self.combinations(lists).into_iter().map(|(guard, pairs)| (guard, self.record(pairs))).collect()
            }
            Lazy::Union(parts) => {
                let mut all = Vec::new();
                for (outer, part) in parts {
                    let members = self.under(*outer, |it| it.members(part));
                    all.extend(members.into_iter().map(|(guard, member)| (self.terms.and(*outer, guard), member)));
                }
                all
            }
            Lazy::Filter(source, test) => {
                let members = self.members(source);
                let kept = |(guard, member): Guarded| {
                    let holds = self.under(guard, |it| it.call(test, itself, &member));
                    (self.both(guard, |it| it.truth(&holds)), member)
                };
                members.into_iter().map(kept).collect()
            }
            Lazy::Strings | Lazy::Sequences(_) | Lazy::Subset(_) | Lazy::Function(..) => {
                unreachable!("it is no finite set")
            }
        }
    }

    /// The keys of the members of a set of functions, each with the set of its images.
    fn factors(&mut self, lazy: &Lazy) -> Vec<Entry> {
        match lazy {
            Lazy::Functions(keys, images) => (self.distinct_members(keys).into_iter())
                .map(|(is_present, key)| Entry { is_present, key, value: images.clone() })
                .collect(),
            Lazy::Product(factors) => {
                (factors.iter().cloned()).map(|(key, value)| Entry { is_present: Lit::TRUE, key, value }).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn product(&mut self, mut factors: Vec<(Cell, Cell)>) -> Cell {
        sort_known(&mut factors, |factor| factor.0.known());
        Cell::lazy(Lazy::Product(factors))
    }

    /// Any one of the cells whose guards hold, and the condition that the choice is such.
    pub fn pick_among(&mut self, options: Vec<Guarded>) -> Guarded {
        let options: Vec<Guarded> = options.into_iter().filter(|option| option.0 != Lit::FALSE).collect();
        let chosen = self.terms.choice(options.len());
        let is_allowed = self.allowed(&chosen, options.iter().map(|option| option.0));
        (is_allowed, self.merge(chosen.into_iter().zip(options).map(|(guard, option)| (guard, option.1)).collect()))
    }

    /// Does the condition of the option that is chosen hold?
    pub fn allowed(&mut self, chosen: &[Lit], conditions: impl Iterator<Item = Lit>) -> Lit {
        let rules: Vec<Lit> =
            chosen.iter().zip(conditions).map(|(&guard, holds)| self.terms.implies(guard, holds)).collect();
        if rules.is_empty() { Lit::FALSE } else { self.terms.all(rules) }
    }

    fn pick_from_parts(&mut self, parts: &[Guarded]) -> Guarded {
        let option = |(guard, part): &Guarded| {
            let (is_member, member) = self.under(*guard, |it| it.pick(part));
            (self.terms.and(*guard, is_member), member)
        };
        let options = parts.iter().map(option).collect();
        self.pick_among(options)
    }

    /// A cell of new variables that can be any member, and the condition that it is one.
    pub fn pick(&mut self, set: &Cell) -> Guarded {
        let lazy = match set {
            Cell::Cases(cases) => return self.pick_from_parts(cases),
            Cell::Lazy(lazy) => &**lazy,
            _ => {
                let members = self.members(set);
                return self.pick_among(members);
            }
        };
        match lazy {
            Lazy::Range(low, high) => {
                let hull = self.hull(low, high);
                let member = match hull.both() {
                    Some((low, high)) if high - low < MOST_CASES.into() => {
                        let members = self.members(set);
                        return self.pick_among(members);
                    }
                    _ => Cell::Int(self.terms.unknown(hull)),
                };
                (self.contains(set, &member), member)
            }
            Lazy::Powerset(base @ Cell::Lazy(lazy))
                if self.size(base).is_infinite() && !matches!(**lazy, Lazy::Range(Some(_), Some(_))) =>
            {
                (Lit::TRUE, Cell::lazy(Lazy::Subset(base.clone())))
            }
            Lazy::Subset(_) => (self.refuse_opaque(), Cell::undefined()),
            Lazy::Powerset(base) => {
                let mut members = self.members(base);
                for (guard, _) in &mut members {
                    let is_taken = self.terms.flag();
                    *guard = self.terms.and(*guard, is_taken);
                }
                (Lit::TRUE, self.ordered_set(members))
            }
            Lazy::Functions(..) | Lazy::Product(_) => {
                let (mut entries, mut rules) = (self.factors(lazy), Vec::new());
                for entry in &mut entries {
                    let (is_member, image) = self.under(entry.is_present, |it| it.pick(&entry.value));
                    rules.push(self.terms.implies(entry.is_present, is_member));
                    // From an empty set there is none, but the key must stay.
                    entry.value = if image.is_undefined() { Cell::index(0) } else { image };
                }
                (self.terms.all(rules), self.map(entries, false))
            }
            Lazy::Union(parts) => self.pick_from_parts(parts),
            Lazy::Filter(source, test) => {
                let (is_candidate, member) = self.pick(source);
                let holds = self.under(is_candidate, |it| it.call(test, set, &member));
                (self.both(is_candidate, |it| it.truth(&holds)), member)
            }
            Lazy::Strings => (Lit::FALSE, self.refuse("a choice from STRING")),
            Lazy::Sequences(_) => {
                (Lit::FALSE, self.refuse("a choice from Seq(S), whose lengths have no bound; use BoundedSeq or Gen"))
            }
            Lazy::Function(..) => (Lit::FALSE, self.fail()),
        }
    }
}
