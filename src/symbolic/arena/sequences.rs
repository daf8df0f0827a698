//! Sequences: a place for each item that there may be, and whether it is filled.

use crate::ir::Op;
use crate::solver::Lit;
use crate::symbolic::cell::{Cell, Entry, Guarded};
use crate::symbolic::encode::Encoder;
use crate::value::Value;

impl Encoder<'_> {
    /// No item may be present without the one before.
    pub fn sequence(&mut self, items: impl IntoIterator<Item = Guarded>) -> Cell {
        let entry = |(index, (is_present, value))| Entry { is_present, key: Cell::index(index), value };
        self.map((1..).zip(items).map(entry).collect(), true)
    }

    /// The images of 1, 2, … for as many keys as the function may have.
    fn places(&mut self, function: &Cell) -> Vec<Guarded> {
        let entries = self.entries(function);
        match function.is_sequence() {
            true => entries.into_iter().map(|entry| (entry.is_present, entry.value)).collect(),
            false => (1..=entries.len()).map(|index| self.lookup(function, &Cell::index(index))).collect(),
        }
    }

    /// Is its domain `1..n`?
    pub fn has_sequence_keys(&mut self, function: &Cell) -> Lit {
        if function.is_sequence() {
            return Lit::TRUE;
        }
        let (entries, places) = (self.entries(function), self.places(function));
        let indices = Cell::Known(
            self.runtime.heap.keep(Value::build(crate::value::Form::Set, places.len(), |at| Value::index(at + 1))),
        );
        let has_no_gap = self.every(places.windows(2), |it, pair| it.terms.implies(pair[1].0, pair[0].0));
        let is_index =
            |it: &mut Self, entry: Entry| !it.both(entry.is_present, |it| !it.contains(&indices, &entry.key));
        self.both(has_no_gap, |it| it.leniently(|it| it.every(entries, is_index)))
    }

    pub fn items(&mut self, sequence: &Cell) -> Vec<Guarded> {
        let is_sequence = self.has_sequence_keys(sequence);
        self.fail_if(!is_sequence);
        let mut items = self.places(sequence);
        items.truncate(items.iter().position(|item| item.0 == Lit::FALSE).unwrap_or(items.len()));
        items
    }

    /// The lengths that there may be, given which places are filled.
    pub fn lengths(&mut self, filled: &[Lit]) -> Vec<(Lit, usize)> {
        let reaches =
            |length: usize| if length == 0 { Lit::TRUE } else { filled.get(length - 1).copied().unwrap_or(Lit::FALSE) };
        let lengths = (0..=filled.len()).map(|length| (self.terms.and(reaches(length), !reaches(length + 1)), length));
        lengths.filter(|length| length.0 != Lit::FALSE).collect()
    }

    fn lengths_of(&mut self, items: &[Guarded]) -> Vec<(Lit, usize)> {
        self.lengths(&items.iter().map(|item| item.0).collect::<Vec<_>>())
    }

    pub fn length(&mut self, sequence: &Cell) -> Cell {
        let items = self.items(sequence);
        let lengths =
            self.lengths_of(&items).into_iter().map(|(guard, length)| (guard, Cell::index(length))).collect::<Vec<_>>();
        if lengths.len() <= super::MOST_CASES { self.cases(lengths) } else { self.merge(lengths) }
    }

    /// Appends the cell if its guard holds.
    pub fn push(&mut self, items: &mut Vec<Guarded>, (guard, last): Guarded) {
        let mut follows = guard;
        items.push((Lit::FALSE, Cell::undefined()));
        for (is_present, item) in items.iter_mut() {
            *item = self.either(*is_present, item.clone(), last.clone());
            let is_filled = self.terms.or(*is_present, follows);
            follows = self.terms.and(guard, std::mem::replace(is_present, is_filled));
        }
    }

    pub fn append(&mut self, sequence: &Cell, last: Cell) -> Cell {
        let (items, mut follows) = (self.items(sequence), Lit::TRUE);
        let item = |(is_present, item): Guarded| {
            (std::mem::replace(&mut follows, is_present), self.either(is_present, item, last.clone()))
        };
        let items: Vec<Guarded> = items.into_iter().chain([(Lit::FALSE, Cell::undefined())]).map(item).collect();
        self.sequence(items)
    }

    pub fn concatenate(&mut self, left: &Cell, right: &Cell) -> Cell {
        let (left, right) = (self.items(left), self.items(right));
        let lengths = self.lengths_of(&left);
        let joined = |(guard, length): (Lit, usize)| {
            let start = left[..length].iter().map(|item| (Lit::TRUE, item.1.clone()));
            (guard, self.sequence(start.chain(right.iter().cloned())))
        };
        let cases = lengths.into_iter().map(joined).collect();
        self.merge(cases)
    }

    pub fn head(&mut self, sequence: &Cell) -> Cell {
        let (is_present, head) = self.items(sequence).into_iter().next().unwrap_or((Lit::FALSE, Cell::undefined()));
        self.fail_if(!is_present);
        head
    }

    pub fn tail(&mut self, sequence: &Cell) -> Cell {
        let items = self.items(sequence);
        self.fail_if(items.first().map_or(Lit::TRUE, |head| !head.0));
        self.sequence(items.into_iter().skip(1))
    }

    /// `SubSeq`
    pub fn slice(&mut self, sequence: &Cell, first: &Cell, last: &Cell) -> Cell {
        let (items, length) = (self.items(sequence), self.length(sequence));
        let is_inhabited = self.less_eq(first, last);
        let is_inside =
            self.every([(&Cell::index(1), first), (last, &length)], |it, (small, large)| it.less_eq(small, large));
        self.under(is_inhabited, |it| it.fail_if(!is_inside));
        let reached: Vec<Guarded> =
            (1..).zip(items).map(|(index, item)| (self.less_eq(&Cell::index(index), last), item.1)).collect();
        let mut cases = Vec::new();
        for start in 0..reached.len() {
            let guard = self.leniently(|it| it.equal(first, &Cell::index(start + 1)));
            cases.extend((guard != Lit::FALSE).then(|| (guard, self.sequence(reached[start..].iter().cloned()))));
        }
        cases.push((!self.terms.any(cases.iter().map(|case| case.0)), self.sequence([])));
        self.merge(cases)
    }

    /// The items whose guards hold, in their order.
    pub fn compact(&mut self, candidates: Vec<Guarded>) -> Cell {
        let mut items = Vec::new();
        candidates.into_iter().filter(|it| it.0 != Lit::FALSE).for_each(|candidate| self.push(&mut items, candidate));
        self.sequence(items)
    }

    pub fn is_prefix(&mut self, short: &Cell, long: &Cell) -> Lit {
        let (short, long) = (self.items(short), self.items(long));
        self.every(short.iter().enumerate(), |it, (at, (is_present, item))| {
            let matches = |it: &mut Self| {
                long.get(at).map_or(Lit::FALSE, |other| it.both(other.0, |it| it.equal(item, &other.1)))
            };
            !it.both(*is_present, |it| !matches(it))
        })
    }

    pub fn is_suffix(&mut self, short: &Cell, long: &Cell) -> Lit {
        let (size, last) = (self.length(short), self.length(long));
        let fits = self.less_eq(&size, &last);
        self.both(fits, |it| {
            let skipped = it.arithmetic(Op::Subtract, &last, &size);
            let first = it.arithmetic(Op::Add, &skipped, &Cell::index(1));
            let end = it.slice(long, &first, &last);
            it.equal(short, &end)
        })
    }
}
