//! One hash for a whole orbit, under a group that permutes each of its sets freely, without trying every permutation.
//!
//! This is colour refinement with individualisation (McKay, "Practical graph isomorphism", 1981). A value's colour is
//! the hash of the state as seen from it. Once all colours differ they are canonical names. Only ties are tried in turn,
//! and of tied values that can be swapped without changing the state, only one.

use super::fingerprint::total;
use crate::value::Value;
use crate::value::digest::{Place, Renaming, digest, mix, pair};
use crate::value::group::Group;

struct Coloured<'a> {
    group: &'a Group,
    colours: &'a [u128],
}

impl Renaming for Coloured<'_> {
    fn symbol(&self, symbol: Value) -> u128 {
        self.group.point(symbol).map_or_else(|| digest(symbol), |point| self.colours[point])
    }
}

struct State<'a> {
    group: &'a Group,
    parts: &'a [(Place, Value)],
}

pub fn hash(group: &Group, parts: &[(Place, Value)]) -> u128 {
    let mut colours = vec![0; group.points().len()];
    for (number, orbit) in (0..).zip(group.orbits()) {
        orbit.iter().for_each(|&point| colours[point as usize] = mix(number));
    }
    State { group, parts }.least(colours)
}

fn is_tied(colours: &[u128], point: usize) -> bool {
    colours.iter().filter(|&&colour| colour == colours[point]).count() > 1
}

impl State<'_> {
    fn hash(&self, colours: &[u128]) -> u128 {
        total(self.parts.iter().copied(), &Coloured { group: self.group, colours })
    }

    fn refine(&self, colours: &mut [u128]) {
        let mut marked = colours.to_vec();
        let tied: Vec<usize> = (0..colours.len()).filter(|&point| is_tied(colours, point)).collect();
        for point in tied {
            let colour = marked[point];
            marked[point] = mix(colour);
            colours[point] = pair(colour, self.hash(&marked));
            marked[point] = colour;
        }
    }

    /// Splits points into sets whose members can be swapped.
    fn twins(&self, points: &[usize]) -> Vec<Vec<usize>> {
        let mut names: Vec<u128> = self.group.points().iter().map(|&point| digest(point)).collect();
        let (unswapped, mut sets) = (self.hash(&names), Vec::<Vec<usize>>::new());
        for &point in points {
            let is_twin = |set: &&mut Vec<usize>| {
                names.swap(point, set[0]);
                let swapped = self.hash(&names);
                names.swap(point, set[0]);
                swapped == unswapped
            };
            match sets.iter_mut().find(is_twin) {
                Some(set) => set.push(point),
                None => sets.push(vec![point]),
            }
        }
        sets
    }

    fn least(&self, mut colours: Vec<u128>) -> u128 {
        self.refine(&mut colours);
        loop {
            let tie = (0..colours.len()).filter(|&point| is_tied(&colours, point)).map(|point| colours[point]).min();
            let Some(tie) = tie else { return self.hash(&colours) };
            let sets = self.twins(&(0..colours.len()).filter(|&point| colours[point] == tie).collect::<Vec<_>>());
            let singled_out = |set: &Vec<usize>| {
                let mut colours = colours.clone();
                (0..).zip(set).for_each(|(number, &point)| colours[point] = pair(tie, number));
                colours
            };
            match &sets[..] {
                [only] => colours = singled_out(only),
                _ => return sets.iter().map(|set| self.least(singled_out(set))).min().unwrap_or_default(),
            }
        }
    }
}
