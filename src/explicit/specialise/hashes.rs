//! What each code in each cell adds to the sums of a fingerprint.

use super::learn::bit;
use crate::explicit::fingerprint::{Fingerprinter, under};
use crate::layout::{Cell, Code, Dictionary, Frame, Path, Shape, Source, Write};
use crate::value::digest::{Place, Renaming};
use crate::value::{Value, function, set};

pub struct Hashes {
    pub lanes: usize,
    /// The sums of a state with no leaves and empty collections.
    pub base: Vec<u128>,
    cells: Vec<Terms>,
    /// How many of the dictionary's arrivals have their row.
    arrivals: usize,
}

struct Terms {
    /// By code, then lane.
    rows: Vec<u128>,
    /// The cell's bit in masks.
    bit: u64,
}

fn place_of(root: Place, path: &Path, names: &impl Renaming) -> Place {
    path.keys.iter().fold(root, |place, &key| place.at(names.digest(key)))
}

fn skeleton(place: Place, shape: &Shape, names: &impl Renaming) -> u128 {
    let empty_function = place.hash(function::tuple(&[]), names);
    match shape {
        Shape::Leaf => 0,
        Shape::Set => place.hash(set::of_sorted(&[]), names),
        Shape::Map => empty_function,
        Shape::Fixed(domain, parts) => (domain.items().iter().zip(parts)).fold(empty_function, |sum, (&key, part)| {
            sum.wrapping_add(skeleton(place.at(names.digest(key)), part, names))
        }),
    }
}

fn term(
    dictionary: &Dictionary,
    places: &[Option<Place>],
    (cell, code): (Cell, Code),
    names: &impl Renaming,
) -> Option<u128> {
    let (layout, info) = (&dictionary.layout, &dictionary.cells[cell as usize]);
    let value: Value = info.values[code as usize];
    let collection = info.collection.map(|collection| &layout.collections[collection as usize]);
    let path = collection.map_or_else(|| &layout.leaves[cell as usize], |collection| &collection.path);
    let place = place_of(places[path.variable]?, path, names);
    Some(match collection {
        Some(collection) if collection.is_set => place.member(names.digest(info.key)),
        Some(_) => place.at(names.digest(info.key)).hash(value, names),
        None => place.hash(value, names),
    })
}

impl Hashes {
    pub fn new(dictionary: &Dictionary, fingerprinter: &Fingerprinter) -> Hashes {
        let shown = || {
            fingerprinter
                .places
                .iter()
                .zip(&dictionary.layout.shapes)
                .filter_map(|(place, shape)| Some(((*place)?, shape)))
        };
        let base = |lane: usize| {
            under!(fingerprinter, lane, |names| shown()
                .fold(0u128, |sum, (place, shape)| sum.wrapping_add(skeleton(place, shape, names))))
        };
        let lanes = fingerprinter.lanes();
        Hashes { lanes, base: (0..lanes).map(base).collect(), cells: Vec::new(), arrivals: 0 }
    }

    /// Makes sure that every cell and code that any thread has numbered is known here.
    #[inline]
    pub fn catch_up(&mut self, frame: &mut Frame, fingerprinter: &Fingerprinter) {
        frame.dictionary.catch_up();
        if self.arrivals < frame.dictionary.arrivals.len() || self.cells.len() < frame.dictionary.cells.len() {
            self.extend(frame, fingerprinter);
        }
    }

    #[cold]
    fn extend(&mut self, frame: &Frame, fingerprinter: &Fingerprinter) {
        let dictionary = &frame.dictionary;
        let absent =
            |cell: usize| Terms { rows: vec![0; self.lanes.max(1)], bit: bit(frame, Source::Cell(cell as Cell)) };
        self.cells.extend((self.cells.len()..dictionary.cells.len()).map(absent));
        for &arrival in &dictionary.arrivals[self.arrivals..] {
            let term = |lane: usize| {
                under!(fingerprinter, lane, |names| term(dictionary, &fingerprinter.places, arrival, names)
                    .unwrap_or(0))
            };
            let rows = &mut self.cells[arrival.0 as usize].rows;
            rows.extend((0..self.lanes).map(term).chain((self.lanes == 0).then_some(0)));
        }
        self.arrivals = dictionary.arrivals.len();
    }

    #[inline(always)]
    fn row(&self, cell: Cell, code: Code) -> &[u128] {
        &self.cells[cell as usize].rows[code as usize * self.lanes..][..self.lanes]
    }

    /// The mask of what some writes change, and what they add to the sum. The latter has a meaning only with one lane.
    #[inline(always)]
    pub fn effect(&self, codes: &[Code], writes: &[Write]) -> (u64, u128) {
        writes.iter().fold((0, 0), |(changed, change): (u64, u128), &write| {
            let effect = self.effect_of(write, codes.get(write.cell as usize).copied().unwrap_or(0));
            (changed | effect.0, change.wrapping_add(effect.1))
        })
    }

    #[inline(always)]
    pub fn effect_of(&self, Write { cell, code }: Write, old: Code) -> (u64, u128) {
        let terms = &self.cells[cell as usize];
        (if old == code { 0 } else { terms.bit }, terms.rows[code as usize].wrapping_sub(terms.rows[old as usize]))
    }

    #[inline(always)]
    pub fn update(&self, sums: &mut [u128], cell: Cell, old: Code, new: Code) {
        for ((sum, old), new) in sums.iter_mut().zip(self.row(cell, old)).zip(self.row(cell, new)) {
            *sum = sum.wrapping_add(new.wrapping_sub(*old));
        }
    }

    pub fn sums(&self, frame: &Frame, sums: &mut Vec<u128>) {
        sums.clone_from(&self.base);
        let members =
            (0..frame.dictionary.layout.collections.len() as u32).flat_map(|collection| frame.members(collection));
        for cell in (0..frame.leaf_codes().len() as Cell).chain(members.copied()) {
            sums.iter_mut()
                .zip(self.row(cell, frame.code(cell)))
                .for_each(|(sum, term)| *sum = sum.wrapping_add(*term));
        }
    }
}
