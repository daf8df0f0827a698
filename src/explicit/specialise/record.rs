//! A specialised state as bytes: a header, the code of each leaf, then an entry for each member of a collection.

use super::walk::Changes;
use crate::layout::{CELL_BITS, Cell, Code, Frame, Write};

/// After the generation: how many of the last entries are new, the mask of what changed, and the first sum.
const NEW_ENTRIES: usize = 1;
const MASK: usize = 2;
const SUM: usize = 10;
const LEAVES: usize = 26;

fn entry(write: Write) -> [u8; 4] {
    (write.cell | u32::from(write.code) << CELL_BITS).to_le_bytes()
}

#[inline(always)]
pub fn unpack(entry: [u8; 4]) -> Write {
    let word = u32::from_le_bytes(entry);
    Write { cell: word & ((1 << CELL_BITS) - 1), code: (word >> CELL_BITS) as Code }
}

fn field<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    *record[at..].first_chunk().expect("a record has a header")
}

/// The first sum.
#[inline(always)]
pub fn sum(record: &[u8]) -> u128 {
    u128::from_le_bytes(field(record, SUM))
}

pub struct Parts<'a> {
    record: &'a [u8],
    pub leaves: &'a [u8],
    pub entries: &'a [[u8; 4]],
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn of(record: &'a [u8], leaves: usize) -> Self {
        let (leaves, entries) = record[LEAVES..].split_at(2 * leaves);
        Parts { record, leaves, entries: entries.as_chunks().0 }
    }

    #[inline(always)]
    pub fn changed(&self) -> u64 {
        u64::from_le_bytes(field(self.record, MASK))
    }

    #[inline(always)]
    pub fn new_members(&self) -> impl Iterator<Item = Cell> {
        let count = self.record[NEW_ENTRIES];
        let old = if count == u8::MAX { 0 } else { self.entries.len() - usize::from(count) };
        self.entries[old..].iter().map(|&entry| unpack(entry).cell)
    }
}

/// Puts the state into the frame, whose dictionary must be up to date, and gives its first sum.
#[inline]
pub fn load(record: &[u8], frame: &mut Frame, changes: &mut Changes) -> u128 {
    let codes = frame.clear();
    let parts = Parts::of(record, codes.len());
    bytemuck::cast_slice_mut(codes).copy_from_slice(parts.leaves);
    frame.add_members(parts.entries.iter().map(|&entry| unpack(entry)));
    changes.mask = parts.changed();
    changes.new_members.clear();
    changes.new_members.extend(parts.new_members());
    sum(record)
}

/// Appends the frame's state, with nothing marked as changed.
pub fn save(frame: &Frame, (generation, sum): (u8, u128), out: &mut Vec<u8>) {
    out.push(generation);
    out.extend_from_slice(&[0; SUM - 1]);
    out.extend_from_slice(&sum.to_le_bytes());
    out.extend_from_slice(bytemuck::cast_slice(frame.leaf_codes()));
    for collection in 0..frame.dictionary.layout.collections.len() as u32 {
        out.extend(frame.members(collection).iter().flat_map(|&cell| entry(Write { cell, code: frame.code(cell) })));
    }
}

/// Appends the record of a successor.
#[inline]
pub fn write(parent: &[u8], leaves: usize, writes: &[Write], (mask, sum): (u64, u128), out: &mut Vec<u8>) {
    let start = out.len();
    let entries = start + LEAVES + 2 * leaves;
    out.extend_from_slice(parent);
    let mut added = 0usize;
    for &write in writes {
        if write.cell < leaves as Cell {
            out[start + LEAVES + 2 * write.cell as usize..][..2].copy_from_slice(&write.code.to_ne_bytes());
            continue;
        }
        match out[entries..]
            .as_chunks()
            .0
            .iter()
            .position(|&present| unpack(present).cell == write.cell)
            .map(|index| entries + 4 * index)
        {
            Some(at) if write.code == 0 => drop(out.drain(at..at + 4)),
            Some(at) => out[at..at + 4].copy_from_slice(&entry(write)),
            None if write.code == 0 => {}
            None => {
                out.extend_from_slice(&entry(write));
                added += 1;
            }
        }
    }
    out[start + NEW_ENTRIES] = added.min(u8::MAX.into()) as u8;
    out[start + MASK..start + SUM].copy_from_slice(&mask.to_le_bytes());
    out[start + SUM..start + LEAVES].copy_from_slice(&sum.to_le_bytes());
}
