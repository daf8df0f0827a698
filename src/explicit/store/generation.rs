//! Keys on disk. A generation is written once, and has a run for each shard, sorted by the keys' leading bits.
//!
//! Most keys that are looked up are absent. So a run comes with a filter, a third of its size and in a file of its
//! own, that says so without reading the keys: they are divided into groups of eight on average, by their leading
//! bits, and the filter holds where each group starts and the next 16 bits of every key.

use super::{Account, Blob, Entry, Id, SHARDS, Spool, Store};
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

const MEAN_GROUP: usize = 8;

/// Tags are compared this many at a time, which covers nearly every group.
const WINDOW: usize = 16;

/// Reading this much in sequence costs as much as one read at a random place.
const SEEK_BYTES: usize = 16 << 10;

/// A generation with fewer keys stays in memory if it can, so that a long series of small levels makes no files.
const SMALL: u64 = 1 << 16;

pub struct Generation {
    runs: Vec<OnceLock<Run>>,
    /// Until it is finished: for the filters, and for the keys.
    spools: Option<[Spool; 2]>,
    numbered: bool,
    small: bool,
}

pub struct Run {
    count: usize,
    /// A `u32` for the start of each group and the end of the last; then a `u16` for each key, and a window of padding.
    filter: Blob,
    /// For each key its word, and in a numbered run a `u32`.
    entries: Blob,
    entry_bytes: usize,
}

impl Generation {
    pub fn new(store: &Arc<Store>, numbered: bool, expected_keys: u64) -> Generation {
        Generation {
            runs: (0..SHARDS).map(|_| OnceLock::new()).collect(),
            spools: Some([(); 2].map(|()| Spool::new(store, Account::Queue))),
            numbered,
            small: expected_keys < SMALL,
        }
    }

    /// Writes a shard's run, from any thread. The entries' words differ.
    pub fn write(&self, shard: usize, entries: &[Entry], buffer: &mut Vec<u8>) -> io::Result<()> {
        let [filters, keys] = self.spools.as_ref().expect("an unfinished generation");
        if entries.is_empty() {
            return Ok(());
        }
        let put = if self.small { Spool::put } else { Spool::put_on_disk };
        let groups = group_count(entries.len());
        let mut starts = vec![0u32; groups + 2];
        entries.iter().for_each(|entry| starts[locate(entry.word, groups).0 + 2] += 1);
        (0..groups).for_each(|group| starts[group + 2] += starts[group + 1]);
        let (entry_bytes, starts_bytes) = (entry_bytes(self.numbered), 4 * (groups + 1));
        let filter_bytes = starts_bytes + 2 * (entries.len() + WINDOW);
        buffer.resize(filter_bytes + entries.len() * entry_bytes, 0);
        let (filter, encoded) = buffer.split_at_mut(filter_bytes);
        for entry in entries {
            // Each of these moves on to the end of its group, which is the start of the next.
            let (group, tag) = locate(entry.word, groups);
            let position = starts[group + 1] as usize;
            starts[group + 1] += 1;
            filter[starts_bytes + 2 * position..][..2].copy_from_slice(&tag);
            encode_one(entry, &mut encoded[position * entry_bytes..][..entry_bytes]);
        }
        filter[..starts_bytes].copy_from_slice(bytemuck::cast_slice(&starts[..=groups]));
        let run =
            Run { count: entries.len(), filter: put(filters, filter)?, entries: put(keys, encoded)?, entry_bytes };
        self.runs[shard].get_or_init(|| run);
        Ok(())
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.spools.take().into_iter().flatten().try_for_each(Spool::map)
    }

    pub fn run(&self, shard: usize) -> Option<&Run> {
        self.runs[shard].get()
    }

    pub fn count(&self) -> u64 {
        self.runs.iter().filter_map(OnceLock::get).map(|run| run.count as u64).sum()
    }
}

fn group_count(keys: usize) -> usize {
    keys.div_ceil(MEAN_GROUP)
}

/// A word's group and tag.
#[inline(always)]
fn locate(word: u64, groups: usize) -> (usize, [u8; 2]) {
    let product = u128::from(word) * groups as u128;
    ((product >> 64) as usize, ((product >> 48) as u16).to_ne_bytes())
}

pub fn entry_bytes(numbered: bool) -> usize {
    if numbered { 12 } else { 8 }
}

/// Replaces the content of `out`.
pub fn encode(entries: &[Entry], numbered: bool, out: &mut Vec<u8>) {
    out.resize(entries.len() * entry_bytes(numbered), 0);
    entries.iter().zip(out.chunks_exact_mut(entry_bytes(numbered))).for_each(|(entry, out)| encode_one(entry, out));
}

#[inline(always)]
fn encode_one(entry: &Entry, out: &mut [u8]) {
    let (word, number) = out.split_first_chunk_mut().expect("room for an entry");
    *word = entry.word.to_le_bytes();
    if let Some(number) = number.as_mut_array() {
        *number = (entry.id as u32).to_le_bytes();
    }
}

#[inline(always)]
fn decode_one(bytes: &[u8]) -> Entry {
    let (word, number) = bytes.split_first_chunk().expect("a whole entry");
    Entry { word: u64::from_le_bytes(*word), id: number.as_array().map_or(0, |&id| Id::from(u32::from_le_bytes(id))) }
}

pub fn decode(bytes: &[u8], numbered: bool) -> impl ExactSizeIterator<Item = Entry> {
    bytes.chunks_exact(entry_bytes(numbered)).map(decode_one)
}

/// A blob that is read whole if it will be used often enough, and else piece by piece.
struct Source<'a> {
    blob: &'a Blob,
    whole: Result<&'a [u8], &'a mut Vec<u8>>,
}

impl<'a> Source<'a> {
    fn new(blob: &'a Blob, uses: usize, buffer: &'a mut Vec<u8>) -> io::Result<Self> {
        Ok(Source { blob, whole: if uses * SEEK_BYTES >= blob.size() { Ok(blob.view(buffer)?) } else { Err(buffer) } })
    }

    #[inline(always)]
    fn get(&mut self, range: Range<usize>) -> io::Result<&[u8]> {
        match &mut self.whole {
            Ok(bytes) => Ok(&bytes[range]),
            Err(buffer) => self.blob.read(range, buffer),
        }
    }
}

impl Run {
    /// Appends its entries.
    pub fn read(&self, buffer: &mut Vec<u8>, entries: &mut Vec<Entry>) -> io::Result<()> {
        entries.extend(self.entries.view(buffer)?.chunks_exact(self.entry_bytes).map(decode_one));
        Ok(())
    }

    /// Calls `found` with the index of each of `wanted` that is here, and the number that it has here.
    pub(super) fn find(
        &self,
        wanted: &[Entry],
        buffer: &mut Vec<u8>,
        mut found: impl FnMut(usize, Id),
    ) -> io::Result<()> {
        let suspects = self.suspects(wanted, buffer)?;
        let mut entries = Source::new(&self.entries, suspects.len(), buffer)?;
        for (index, position) in suspects {
            let start = position as usize * self.entry_bytes;
            let entry = decode_one(entries.get(start..start + self.entry_bytes)?);
            if entry.word == wanted[index as usize].word {
                found(index as usize, entry.id);
            }
        }
        Ok(())
    }

    /// Pairs of an index into `wanted` and a position here that the filter cannot tell apart.
    fn suspects(&self, wanted: &[Entry], buffer: &mut Vec<u8>) -> io::Result<Vec<(u32, u32)>> {
        let groups = group_count(self.count);
        let mut filter = Source::new(&self.filter, 2 * wanted.len(), buffer)?;
        let mut suspects = Vec::new();
        for (index, entry) in wanted.iter().enumerate() {
            let (group, tag) = locate(entry.word, groups);
            let [start, end]: [u32; 2] = bytemuck::pod_read_unaligned(filter.get(4 * group..4 * group + 8)?);
            let (offset, size) = (4 * (groups + 1) + 2 * start as usize, (end - start) as usize);
            let tags = filter.get(offset..offset + 2 * size.max(WINDOW))?;
            let window: [u16; WINDOW] = bytemuck::pod_read_unaligned(&tags[..2 * WINDOW]);
            if window.iter().fold(size > WINDOW, |hit, &other| hit | (other == u16::from_ne_bytes(tag))) {
                let matching = (start..end).zip(tags.as_chunks().0).filter(|&(_, other)| *other == tag);
                suspects.extend(matching.map(|(position, _)| (index as u32, position)));
            }
        }
        Ok(suspects)
    }
}
