//! States that wait to be expanded, in blocks. A block holds states with consecutive numbers, each after its length.

use crate::explicit::store::{Blob, Id, Spool, Verdicts, varint};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// A block ends once it has this many bytes.
pub const BLOCK_BYTES: usize = 64 << 10;

pub struct Block {
    pub first: Id,
    pub count: usize,
    pub bytes: Blob,
    /// If its states were candidates: which of them to skip.
    pub verdicts: Option<Arc<Verdicts>>,
}

impl Block {
    /// Of the states that are not skipped.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        let is_new = |&id: &Id| self.verdicts.as_ref().is_none_or(|verdicts| !verdicts.is_duplicate(id));
        (self.first..self.first + self.count as Id).filter(is_new)
    }
}

#[derive(Default)]
pub struct BlockWriter {
    pub bytes: Vec<u8>,
    pub count: usize,
}

impl BlockWriter {
    /// Adds the record that `write` appends.
    #[inline(always)]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let header = self.bytes.len();
        self.bytes.push(0);
        write(&mut self.bytes);
        match self.bytes.len() - header - 1 {
            length @ ..0x80 => self.bytes[header] = length as u8,
            length => self.widen(header, length),
        }
        self.count += 1;
    }

    fn widen(&mut self, header: usize, length: usize) {
        let end = self.bytes.len();
        varint::put(&mut self.bytes, length as u64);
        let (mut prefix, width) = ([0; 10], self.bytes.len() - end);
        prefix[..width].copy_from_slice(&self.bytes[end..]);
        self.bytes.copy_within(header + 1..end, header + width);
        self.bytes[header..header + width].copy_from_slice(&prefix[..width]);
        self.bytes.pop();
    }

    pub fn seal(&mut self, first: Id, spool: &Spool) -> io::Result<Block> {
        let block = Block { first, count: self.count, bytes: spool.put(&self.bytes)?, verdicts: None };
        self.bytes.clear();
        self.count = 0;
        Ok(block)
    }
}

#[derive(Default)]
pub struct BlockReader {
    pub bytes: Vec<u8>,
    pub place: Place,
    verdicts: Option<Arc<Verdicts>>,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    offset: usize,
    id: Id,
}

impl BlockReader {
    pub fn open(&mut self, block: Block) -> io::Result<()> {
        self.place = Place { offset: 0, id: block.first };
        self.verdicts = block.verdicts;
        block.bytes.move_to(&mut self.bytes)
    }

    pub fn is_done(&self) -> bool {
        self.place.offset >= self.bytes.len()
    }

    /// The next state's number, and where in `bytes` its record is.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(Id, Range<usize>)> {
        loop {
            let mut rest = self.bytes.get(self.place.offset..)?;
            let length = varint::take(&mut rest)? as usize;
            let (id, start) = (self.place.id, self.bytes.len() - rest.len());
            self.place = Place { offset: start + length, id: id + 1 };
            if self.verdicts.as_ref().is_none_or(|verdicts| !verdicts.is_duplicate(id)) {
                return Some((id, start..start + length));
            }
        }
    }
}
