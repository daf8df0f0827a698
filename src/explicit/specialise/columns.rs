//! Neighbouring states turned sideways: for each code of each cell, a mask of the states that have it.

use super::learn::{Gap, Solution, member_key};
use super::record;
use super::tries::{Link, Words};
use super::walk::States;
use crate::layout::{Cell, Cells, Code, Frame, Source, Write};
use smallvec::SmallVec;

/// A bit for each state.
pub type Mask = u128;
pub const WIDTH: usize = Mask::BITS as usize;
pub const ALL: Mask = Mask::MAX;

/// The key of a class with more entries is worked out for all states at once.
const FEW_ENTRIES: usize = 24;

/// Rows are compared so many codes at a time.
const CHUNK: usize = 16;

#[inline(always)]
pub fn each_state(mask: Mask, mut visit: impl FnMut(usize)) {
    for first in (0..WIDTH).step_by(64) {
        let mut bits = (mask >> first) as u64;
        while bits != 0 {
            visit(first + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

#[inline(always)]
pub fn all_if(condition: bool) -> Mask {
    Mask::from(condition).wrapping_neg()
}

#[derive(Clone, Default)]
struct Column {
    /// By code.
    masks: Vec<Mask>,
    /// The codes in use, but 0.
    codes: SmallVec<Code, 7>,
    /// Of a member: the states that have it, and those in which it is new.
    present: Mask,
    gained: Mask,
    /// What the step that is laid over all the states writes here.
    written: Option<Code>,
}

impl Column {
    #[inline(always)]
    fn mask(&self, code: Code) -> Mask {
        self.written.map_or_else(|| self.masks[code as usize], |written| all_if(written == code))
    }
}

/// The members of a class among the first `seen` entries of its collection, with their tokens.
#[derive(Clone, Default)]
struct Class {
    seen: usize,
    entries: Vec<(Write, u128)>,
    /// If it has many entries: the key in each state, and the states in which that is not as in the one before.
    keys: Vec<u128>,
    edges: Mask,
}

impl Class {
    fn tabulate(&mut self, columns: &[Column]) {
        self.keys.resize(WIDTH, 0);
        self.edges = 0;
        for &(entry, token) in &self.entries {
            let mask = columns[entry.cell as usize].mask(entry.code);
            each_state(mask & !(mask << 1), |state| self.keys[state] = self.keys[state].wrapping_add(token));
            each_state(!mask & mask << 1, |state| self.keys[state] = self.keys[state].wrapping_sub(token));
            self.edges |= mask ^ mask << 1;
        }
        (1..WIDTH).for_each(|state| self.keys[state] = self.keys[state].wrapping_add(self.keys[state - 1]));
    }
}

#[derive(Default)]
pub struct Columns {
    columns: Vec<Column>,
    /// The codes of the leaves: a row of zeros, then one for each state.
    rows: Vec<[Code; CHUNK]>,
    leaves: usize,
    row_chunks: usize,
    /// For each collection: its members in order, and each with each of its codes.
    members: Vec<Vec<Cell>>,
    entries: Vec<Vec<Write>>,
    classes: Vec<Class>,
    /// For each bit of the masks of changes, the states that have it.
    changed: Vec<Mask>,
    any_changed: u64,
    /// The mask of the step that is laid over the states.
    step_changed: Option<u64>,
}

impl Columns {
    /// A state without a record counts as the one before. `note` is told of each code that comes (true) or goes.
    #[inline]
    pub fn load<'a>(
        &mut self,
        frame: &Frame,
        records: impl Iterator<Item = Option<&'a [u8]>>,
        mut note: impl FnMut(usize, Write, bool),
    ) {
        self.clear(frame);
        let mut old_entries: &[[u8; 4]] = &[];
        for (state, record) in records.enumerate() {
            let (old, new) = (state * self.row_chunks, (state + 1) * self.row_chunks);
            let Some(record) = record else {
                self.rows.copy_within(old..new, new);
                continue;
            };
            let parts = record::Parts::of(record, self.leaves);
            bytemuck::cast_slice_mut(&mut self.rows[new..])[..parts.leaves.len()].copy_from_slice(parts.leaves);
            let onward = ALL << state;
            for chunk in 0..self.row_chunks {
                let (old, new) = (self.rows[old + chunk], self.rows[new + chunk]);
                let mut differing = (0..CHUNK).fold(0u16, |bits, at| bits | u16::from(old[at] != new[at]) << at);
                while differing != 0 {
                    let at = differing.trailing_zeros() as usize % CHUNK;
                    for (code, comes) in [(old[at], false), (new[at], true)] {
                        let write = Write { cell: (chunk * CHUNK + at) as Cell, code };
                        if code != 0 {
                            self.toggle(frame, write, onward);
                            note(state, write, comes);
                        }
                    }
                    differing &= differing - 1;
                }
            }
            for at in 0..old_entries.len().max(parts.entries.len()) {
                let (old, new) = (old_entries.get(at), parts.entries.get(at));
                for (entry, comes) in [(old, false), (new, true)] {
                    if let Some(write) = entry.filter(|_| old != new).map(|&entry| record::unpack(entry)) {
                        self.toggle(frame, write, onward);
                        note(state, write, comes);
                    }
                }
            }
            old_entries = parts.entries;
            parts.new_members().for_each(|member| self.columns[member as usize].gained |= 1 << state);
            // Any step changes the level, and a task that asks for that has every bit in its mask.
            let changed = parts.changed().max(1);
            each_state(changed.into(), |bit| self.changed[bit] |= 1 << state);
            self.any_changed |= changed;
        }
        self.members.iter_mut().for_each(|members| members.sort_unstable_by_key(|&member| frame.rank(member)));
    }

    fn clear(&mut self, frame: &Frame) {
        (self.leaves, self.any_changed) = (frame.leaf_codes().len(), 0);
        self.row_chunks = self.leaves.div_ceil(CHUNK);
        self.rows.resize((WIDTH + 1) * self.row_chunks, [0; CHUNK]);
        self.columns.resize_with(frame.dictionary.cells.len(), Column::default);
        let collections = frame.dictionary.layout.collections.len();
        self.members.resize(collections, Vec::new());
        self.entries.resize(collections, Vec::new());
        for cell in (0..self.leaves as Cell).chain(self.members.iter_mut().flat_map(|members| members.drain(..))) {
            let column = &mut self.columns[cell as usize];
            column.codes.drain(..).for_each(|code| column.masks[code as usize] = 0);
            (column.present, column.gained) = (0, 0);
        }
        self.entries.iter_mut().for_each(Vec::clear);
        for class in &mut self.classes {
            class.seen = 0;
            class.entries.clear();
            class.keys.clear();
        }
        self.changed.clear();
        self.changed.resize(64, 0);
    }

    /// A code comes or goes, in these states. Its mask never returns to 0, as it has been in some earlier one.
    #[inline(always)]
    fn toggle(&mut self, frame: &Frame, write: Write, states: Mask) {
        if self.columns[write.cell as usize].masks.get(write.code as usize).is_none_or(|&mask| mask == 0) {
            self.list(frame, write);
        }
        let column = &mut self.columns[write.cell as usize];
        column.masks[write.code as usize] ^= states;
        column.present ^= states;
    }

    fn list(&mut self, frame: &Frame, write: Write) {
        let column = &mut self.columns[write.cell as usize];
        if column.masks.len() <= write.code as usize {
            column.masks.resize(write.code as usize + 1, 0);
        }
        if let Some(collection) = frame.dictionary.cells[write.cell as usize].collection {
            if column.codes.contains(&write.code) {
                return;
            }
            self.members[collection as usize].extend(column.codes.is_empty().then_some(write.cell));
            self.entries[collection as usize].push(write);
        }
        column.codes.push(write.code);
    }

    /// Makes every state the one that these writes lead to, until [`Columns::withdraw`].
    pub fn lay_over(&mut self, frame: &Frame, writes: &[Write], changed: u64) {
        if self.columns.len() < frame.dictionary.cells.len() {
            self.columns.resize_with(frame.dictionary.cells.len(), Column::default);
        }
        for &write in writes {
            let collection = frame.dictionary.cells[write.cell as usize].collection.filter(|_| write.code != 0);
            if let Some(collection) = collection {
                let is_new = self.columns[write.cell as usize].codes.is_empty();
                self.list(frame, write);
                if is_new {
                    let members = &mut self.members[collection as usize];
                    let at = members[..members.len() - 1]
                        .partition_point(|&member| frame.rank(member) < frame.rank(write.cell));
                    members[at..].rotate_right(1);
                }
            }
            self.columns[write.cell as usize].written = Some(write.code);
        }
        self.step_changed = Some(changed.max(1));
    }

    pub fn withdraw(&mut self, writes: &[Write]) {
        writes.iter().for_each(|write| self.columns[write.cell as usize].written = None);
        self.step_changed = None;
    }

    /// The code in the first of `among`, and the states that share it.
    #[inline(always)]
    pub fn code(&self, cell: Cell, among: Mask) -> (Code, Mask) {
        let Some(column) = self.columns.get(cell as usize) else { return (0, ALL) };
        if let Some(written) = column.written {
            return (written, ALL);
        }
        if (cell as usize) < self.leaves {
            let code = self.rows.as_flattened()
                [(among.trailing_zeros() as usize + 1) * self.row_chunks * CHUNK + cell as usize];
            return (code, column.masks[code as usize]);
        }
        let first = among.isolate_lowest_one();
        let mut groups = column.codes.iter().map(|&code| (code, column.masks[code as usize]));
        groups.find(|group| group.1 & first != 0).unwrap_or((0, !column.present))
    }

    fn class_key(&mut self, frame: &mut Frame, number: u32, among: Mask) -> (u128, Mask) {
        if self.classes.len() <= number as usize {
            frame.dictionary.catch_up();
            self.classes.resize(number as usize + 1, Class::default());
        }
        let class = &mut self.classes[number as usize];
        let entries = &self.entries[frame.class_collection(number).expect("a trie names it") as usize];
        for &entry in &entries[std::mem::replace(&mut class.seen, entries.len())..] {
            let token = frame.token(number, entry.cell, entry.code);
            class.entries.extend((token != 0).then_some((entry, token)));
        }
        let first = among.isolate_lowest_one();
        if class.entries.len() > FEW_ENTRIES && self.step_changed.is_none() {
            if class.keys.is_empty() {
                class.tabulate(&self.columns);
            }
            let later_edges = class.edges & !(first | (first - 1));
            return (class.keys[first.trailing_zeros() as usize], !later_edges & later_edges.wrapping_sub(1));
        }
        class.entries.iter().fold((0, ALL), |(key, same), &(entry, token)| {
            let mask = self.columns[entry.cell as usize].mask(entry.code);
            let is_there = mask & first != 0;
            (key.wrapping_add(std::hint::select_unpredictable(is_there, token, 0)), same & (mask ^ all_if(!is_there)))
        })
    }
}

/// Columns on their way down the tries. Nothing is evaluated: where the tries do not know, the state is left open.
pub struct Together<'a, 'r> {
    pub columns: &'a mut Columns,
    pub frame: &'a mut Frame<'r>,
    pub words: Words<'a>,
    /// Then tries are always used.
    pub has_symmetry: bool,
    pub open: Mask,
    pub solutions: &'a mut Vec<(Solution, Mask)>,
}

impl States for Together<'_, '_> {
    type Set = Mask;

    #[inline(always)]
    fn code(&self, cell: Cell, among: Mask) -> (Code, Mask) {
        self.columns.code(cell, among)
    }

    fn key(&mut self, source: Source, among: Mask) -> (u128, Mask) {
        match source {
            Source::Class(class) => self.columns.class_key(self.frame, class, among),
            Source::Cell(cell) => {
                let (code, same) = self.code(cell, among);
                (code.into(), same)
            }
            Source::Effect | Source::Tie => unreachable!("a trie tests only the state"),
        }
    }

    fn members(&self, collection: u32, _: bool) -> Cells {
        Cells::from(&self.columns.members[collection as usize][..])
    }

    #[inline(always)]
    fn member_key(&self, member: Cell) -> u128 {
        member_key(self.frame, member)
    }

    #[inline(always)]
    fn having(&self, member: Cell) -> Mask {
        let column = &self.columns.columns[member as usize];
        column.written.map_or(column.present, |written| all_if(written != 0))
    }

    #[inline(always)]
    fn gaining(&self, member: Cell) -> Mask {
        let column = &self.columns.columns[member as usize];
        if self.columns.step_changed.is_some() { !column.present } else { column.gained }
    }

    #[inline(always)]
    fn touching(&self, mask: u64) -> Mask {
        if let Some(changed) = self.columns.step_changed {
            return all_if(changed & mask != 0);
        }
        let (mut bits, mut states) = (mask & self.columns.any_changed, 0);
        while bits != 0 {
            states |= self.columns.changed[bits.trailing_zeros() as usize];
            bits &= bits - 1;
        }
        states
    }

    #[inline(always)]
    fn found(&mut self, solution: Solution, among: Mask) {
        self.solutions.push((solution, among));
    }

    fn stop(&mut self, _: Gap, _: Link, among: Mask) -> Mask {
        self.open |= among;
        among
    }
}
