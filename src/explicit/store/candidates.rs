//! Keys that are new to the table, but may be in the archive. They wait here, grouped by shard.

use super::{Blob, Entry, Id, Key, SHARD_BITS, SHARDS, Spool};
use std::io;

/// A key's word, then its state's number and its shard.
type Packed = [u64; 2];

fn shard_of(packed: &Packed) -> usize {
    packed[1] as usize % SHARDS
}

/// One worker's open chunk.
#[derive(Default)]
pub struct Candidates {
    packed: Vec<Packed>,
    grouped: Vec<Packed>,
}

impl Candidates {
    /// What each takes of the worker's memory.
    pub const BYTES_EACH: usize = 2 * size_of::<Packed>();

    #[inline(always)]
    pub fn push(&mut self, key: Key, id: Id) {
        self.packed.push([key.word, id << SHARD_BITS | key.shard as u64]);
    }

    pub fn count(&self) -> usize {
        self.packed.len()
    }

    pub fn seal(&mut self, spool: &Spool) -> io::Result<Chunk> {
        let mut ends = vec![0u32; SHARDS];
        self.packed.iter().for_each(|packed| ends[shard_of(packed)] += 1);
        let mut start = 0;
        ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        self.grouped.resize(self.packed.len(), [0; 2]);
        for packed in self.packed.drain(..) {
            let end = &mut ends[shard_of(&packed)];
            self.grouped[*end as usize] = packed;
            *end += 1;
        }
        Ok(Chunk { bytes: spool.put(bytemuck::cast_slice(&self.grouped))?, ends })
    }

    /// Frees the buffers, which must be sealed.
    pub fn release(&mut self) {
        *self = Candidates::default();
    }
}

pub struct Chunk {
    bytes: Blob,
    /// Where each shard's candidates end.
    ends: Vec<u32>,
}

impl Chunk {
    pub(super) fn read(&self, shard: usize, buffer: &mut Vec<u8>, entries: &mut Vec<Entry>) -> io::Result<()> {
        let offset = |end: u32| end as usize * size_of::<Packed>();
        let range = shard.checked_sub(1).map_or(0, |before| offset(self.ends[before]))..offset(self.ends[shard]);
        let bytes = self.bytes.read(range, buffer)?;
        entries.extend(bytes.as_chunks::<{ size_of::<Packed>() }>().0.iter().map(|bytes| {
            let [word, rest]: Packed = bytemuck::pod_read_unaligned(bytes);
            Entry { word, id: rest >> SHARD_BITS }
        }));
        Ok(())
    }
}
