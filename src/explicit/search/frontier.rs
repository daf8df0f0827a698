//! States that wait to be expanded, in blocks. A block holds records with consecutive numbers.
//! Each comes after its length plus one; a lone 0 stands for a number that has no state.

use crate::explicit::store::{Blob, Id, Spool, Verdicts, varint};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// A block ends once it has this many bytes.
pub const BLOCK_BYTES: usize = 64 << 10;

pub struct Block {
    pub first: Id,
    pub bytes: Blob,
    /// If its states were candidates: which of them to skip.
    pub verdicts: Option<Arc<Verdicts>>,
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
        match self.bytes.len() - header {
            prefix @ ..0x80 => self.bytes[header] = prefix as u8,
            prefix => self.widen(header, prefix),
        }
        self.count += 1;
    }

    fn widen(&mut self, header: usize, value: usize) {
        let end = self.bytes.len();
        varint::put(&mut self.bytes, value as u64);
        let (mut prefix, width) = ([0; 10], self.bytes.len() - end);
        prefix[..width].copy_from_slice(&self.bytes[end..]);
        self.bytes.copy_within(header + 1..end, header + width);
        self.bytes[header..header + width].copy_from_slice(&prefix[..width]);
        self.bytes.pop();
    }

    pub fn seal(&mut self, first: Id, spool: &Spool) -> io::Result<Block> {
        let block = Block { first, bytes: spool.put(&self.bytes)?, verdicts: None };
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

    pub fn copy_of(block: &Block) -> io::Result<BlockReader> {
        let bytes = block.bytes.view(&mut Vec::new())?.to_vec();
        Ok(BlockReader { bytes, place: Place { offset: 0, id: block.first }, verdicts: block.verdicts.clone() })
    }

    /// What is left to read, as a block.
    pub fn into_rest(self, spool: &Spool) -> io::Result<Block> {
        Ok(Block { first: self.place.id, bytes: spool.put(&self.bytes[self.place.offset..])?, verdicts: self.verdicts })
    }

    /// The same states under the same numbers, each as `rewrite` appends it.
    pub fn convert(mut self, mut rewrite: impl FnMut(&[u8], &mut Vec<u8>) -> Option<()>) -> Option<BlockWriter> {
        let (mut writer, mut expected) = (BlockWriter::default(), self.place.id);
        while let Some((id, record)) = self.next() {
            writer.bytes.extend((expected..id).map(|_| 0));
            expected = id + 1;
            let mut result = None;
            writer.push(|out| result = self.bytes.get(record).and_then(|record| rewrite(record, out)));
            result?;
        }
        Some(writer)
    }

    pub fn is_done(&self) -> bool {
        self.place.offset >= self.bytes.len()
    }

    /// The next state's number, and where in `bytes` its record is.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(Id, Range<usize>)> {
        loop {
            let mut rest = self.bytes.get(self.place.offset..)?;
            let prefix = varint::take(&mut rest)? as usize;
            let length = prefix.saturating_sub(1);
            let (id, start) = (self.place.id, self.bytes.len() - rest.len());
            self.place = Place { offset: start + length, id: id + 1 };
            if prefix != 0 && self.verdicts.as_ref().is_none_or(|verdicts| !verdicts.is_duplicate(id)) {
                return Some((id, start..start + length));
            }
        }
    }
}
