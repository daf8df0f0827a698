//! Following the tries, for one state or for many at once.
//!
//! A set of states goes down a trie together, and splits where they differ in what is tested. So a node is visited
//! once, however many of the states pass through it.

use super::learn::{Gap, Solution, collection_bit};
use super::tries::*;
use crate::layout::{Cell, Cells, Code, Source};
use std::ops::{BitAnd, BitOr, Not};

/// How a state differs from one in which the check at hand is known to hold.
#[derive(Default)]
pub struct Changes {
    pub mask: u64,
    pub new_members: Vec<Cell>,
}

/// Some of the states: a bit for each.
pub trait Subset: Copy + Default + Eq + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    #[inline(always)]
    fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl<T: Copy + Default + Eq + BitAnd<Output = T> + BitOr<Output = T> + Not<Output = T>> Subset for T {}

/// The states that are walked, and what becomes of the results.
pub trait States {
    type Set: Subset;

    /// The code in one of `among`, and the states that share it.
    fn code(&self, cell: Cell, among: Self::Set) -> (Code, Self::Set);

    /// As [`States::code`], for any source.
    fn key(&mut self, source: Source, among: Self::Set) -> (u128, Self::Set);

    /// Those that any state has. They are in order if `is_ordered`.
    fn members(&self, collection: u32, is_ordered: bool) -> Cells;

    fn member_key(&self, member: Cell) -> u128;

    fn having(&self, member: Cell) -> Self::Set;

    /// The states in which this member is new.
    fn gaining(&self, member: Cell) -> Self::Set;

    /// The states whose changes meet this mask.
    fn touching(&self, mask: u64) -> Self::Set;

    #[inline(always)]
    fn visit(&mut self, _task: Address) {}

    /// An action's way depends on what has this mask.
    #[inline(always)]
    fn read(&mut self, _mask: u64) {}

    fn found(&mut self, solution: Solution, among: Self::Set);

    /// The tries do not know: `link` is `UNKNOWN` or `DIRECT`. Gives the states that fail.
    fn stop(&mut self, gap: Gap, link: Link, among: Self::Set) -> Self::Set;
}

/// Runs a task in the order of the evaluator, and gives the states in which it fails. A state that is not `dirty` has
/// come the same way as one that passed, so a check skips the tasks that its changes do not touch.
#[inline(always)]
pub fn run<const CHECK: bool, S: States>(
    words: Words,
    states: &mut S,
    task: Address,
    mut among: S::Set,
    dirty: S::Set,
) -> S::Set {
    if CHECK && !(among & !dirty).is_empty() {
        among = among & (dirty | states.touching(words.double(task + MASK)));
    }
    let link = words.link(task);
    if among.is_empty() || link == Link::DONE {
        return S::Set::default();
    }
    states.visit(task);
    follow::<CHECK, S>(words, states, (task, link), among, dirty)
}

/// The states have come to a table of this shape. Gives those that are dirty beyond it.
#[inline(always)]
fn note_test<const CHECK: bool, S: States>(states: &mut S, shape: u32, among: S::Set, dirty: S::Set) -> S::Set {
    let mask = 1 << mask_bit(shape);
    if !CHECK {
        states.read(mask);
    }
    if CHECK && !(among & !dirty).is_empty() { dirty | states.touching(mask) } else { dirty }
}

#[inline(always)]
fn follow<const CHECK: bool, S: States>(
    words: Words,
    states: &mut S,
    (task, mut link): (Address, Link),
    mut among: S::Set,
    mut dirty: S::Set,
) -> S::Set {
    let mut failing = S::Set::default();
    while link.kind() == TABLE {
        let (at, shape) = (link.address(), words.word(link.address() + 1));
        dirty = note_test::<CHECK, S>(states, shape, among, dirty);
        loop {
            let (code, same) = states.code(words.word(at), among);
            link = words.link(at + 2 + u32::from(code).min(table_size(shape)) as usize);
            if (among & !same).is_empty() {
                break;
            }
            if link != Link::DONE {
                failing = failing | follow_apart::<CHECK, S>(words, states, (task, link), among & same, dirty);
            }
            among = among & !same;
        }
    }
    match link {
        Link::DONE => failing,
        _ if !CHECK && link.kind() == STEP => {
            states.found(Solution::learned(link, 1), among);
            failing
        }
        _ => failing | open::<CHECK, S>(words, states, (task, link), among, dirty),
    }
}

#[inline(never)]
fn follow_apart<const CHECK: bool, S: States>(
    words: Words,
    states: &mut S,
    place: (Address, Link),
    among: S::Set,
    dirty: S::Set,
) -> S::Set {
    follow::<CHECK, S>(words, states, place, among, dirty)
}

#[inline(never)]
fn open<const CHECK: bool, S: States>(
    words: Words,
    states: &mut S,
    (task, link): (Address, Link),
    mut among: S::Set,
    mut dirty: S::Set,
) -> S::Set {
    let (at, mut failing) = (link.address(), S::Set::default());
    match link.kind() {
        FORK => {
            // A state leaves a fork once a branch has settled the matter.
            let ((branches, is_either), mut unsettled) = (words.branches(link), among);
            for branch in branches {
                let fails = run::<CHECK, S>(words, states, branch, unsettled, if is_either { among } else { dirty });
                unsettled = if is_either { fails } else { unsettled & !fails };
                if unsettled.is_empty() {
                    break;
                }
            }
            failing = if is_either { unsettled } else { among & !unsettled };
        }
        HASHED => {
            dirty = note_test::<CHECK, S>(states, words.word(at + 1), among, dirty);
            while !among.is_empty() {
                let (key, same) = states.key(word_source(words.word(at)), among);
                let place = (task, words.get(link, key));
                failing = failing | follow_apart::<CHECK, S>(words, states, place, among & same, dirty);
                among = among & !same;
            }
        }
        MEMBERS => {
            if !CHECK {
                states.read(collection_bit(words.word(at)));
            }
            for member in states.members(words.word(at), CHECK) {
                // Learning one member may have replaced the table.
                let link = words.get(words.link(at + 1), states.member_key(member));
                let having = among & !failing & states.having(member);
                if link == Link::DONE || having.is_empty() {
                    continue;
                }
                let dirty = if CHECK { dirty | states.gaining(member) } else { dirty };
                failing = failing
                    | match link {
                        Link::UNKNOWN => states.stop(Gap::Member { node: at, owner: task, member }, link, having),
                        _ => run::<CHECK, S>(words, states, link.address(), having, dirty),
                    };
            }
        }
        STEPS => {
            for entry in (0..words.word(at) as usize).map(|index| at + 1 + 3 * index) {
                states.found(Solution::learned(Link(words.word(entry)), words.double(entry + 1)), among);
            }
        }
        _ if link == Link::FALSE => failing = among,
        _ => failing = states.stop(Gap::Task(task), link, among),
    }
    failing
}
