//! The fingerprint set beyond memory, by delayed duplicate detection (Stern and Dill, 1998).
//!
//! The table then only remembers recent keys. A key that it does not know makes its state a candidate, which is
//! queued like any other. Before the queue is read, each shard's candidates are sorted and looked up in one pass
//! over each generation: those that are found are struck from the queue, and the rest become a new generation.

use super::{Chunk, Entry, Generation, Id, Table, scale};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// Oldest first. No key is in two of them.
#[derive(Default)]
pub struct Archive {
    generations: Vec<(Generation, u64)>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    pub entries: Vec<Entry>,
    pub bytes: Vec<u8>,
    spare: Vec<Entry>,
    cells: Vec<u32>,
}

impl Scratch {
    /// What it takes for each entry, at most.
    pub const BYTES_EACH: usize = 64;

    /// Keeps the least number of each word, nearly in order of words. Gives each other entry with one that had the
    /// same word and a lesser number.
    fn remove_repeats(&mut self) -> Vec<(Entry, Id)> {
        let Scratch { entries, spare, cells, .. } = self;
        // A sparse table of indices plus one, whose order is that of the words: few branches are mispredicted.
        let width = 3 * entries.len();
        cells.clear();
        cells.resize(width + entries.len(), 0);
        let mut repeats = Vec::new();
        for (index, entry) in (1..).zip(entries.iter()) {
            for cell in &mut cells[scale(entry.word, width)..] {
                let Some(other) = cell.checked_sub(1).map(|other| entries[other as usize]) else {
                    *cell = index;
                    break;
                };
                if other.word == entry.word {
                    repeats.push((other.max(*entry), other.id.min(entry.id)));
                    *cell = if entry.id < other.id { index } else { *cell };
                    break;
                }
            }
        }
        let mut kept = 0;
        for index in 0..cells.len() {
            let cell = cells[index];
            cells[kept] = cell;
            kept += usize::from(cell != 0);
        }
        spare.clear();
        spare.extend(cells[..kept].iter().map(|&cell| entries[cell as usize - 1]));
        std::mem::swap(entries, spare);
        repeats
    }
}

/// Which of the candidates with some range of numbers are duplicates.
pub struct Verdicts {
    first: Id,
    duplicates: Box<[AtomicU64]>,
    /// If numbered: for each duplicate, one more than the number of its original.
    originals: Box<[AtomicU32]>,
}

impl Verdicts {
    pub fn new(ids: Range<Id>, numbered: bool) -> Verdicts {
        let count = (ids.end - ids.start) as usize;
        Verdicts {
            first: ids.start,
            duplicates: (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            originals: (0..if numbered { count } else { 0 }).map(|_| AtomicU32::new(0)).collect(),
        }
    }

    /// How many candidates there can be verdicts on in this many bytes.
    pub fn capacity(bytes: usize, numbered: bool) -> u64 {
        if numbered { bytes as u64 / 5 } else { bytes as u64 * 8 }
    }

    fn condemn(&self, id: Id, original: Id) {
        let index = (id - self.first) as usize;
        self.duplicates[index / 64].fetch_or(1 << (index % 64), Relaxed);
        if let Some(slot) = self.originals.get(index) {
            slot.store(original as u32 + 1, Relaxed);
        }
    }

    pub fn is_duplicate(&self, id: Id) -> bool {
        let index = (id - self.first) as usize;
        self.duplicates[index / 64].load(Relaxed) >> (index % 64) & 1 == 1
    }

    /// The number under which the state is known from now on.
    #[inline]
    pub fn original(&self, number: u32) -> u32 {
        let slot = self.originals.get(Id::from(number).wrapping_sub(self.first) as usize);
        slot.and_then(|slot| slot.load(Relaxed).checked_sub(1)).unwrap_or(number)
    }
}

impl Archive {
    pub fn add(&mut self, mut generation: Generation) -> io::Result<()> {
        generation.finish()?;
        let count = generation.count();
        if count > 0 {
            self.generations.push((generation, count));
        }
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.generations.iter().map(|(_, count)| count).sum()
    }

    /// Judges one shard's candidates, and leaves the new ones in `scratch`. Of equal ones the first is new.
    pub fn judge(
        &self,
        shard: usize,
        chunks: &[Chunk],
        verdicts: &Verdicts,
        table: &Table,
        scratch: &mut Scratch,
    ) -> io::Result<()> {
        scratch.entries.clear();
        chunks.iter().try_for_each(|chunk| chunk.read(shard, &mut scratch.bytes, &mut scratch.entries))?;
        let repeats = scratch.remove_repeats();
        let Scratch { entries, bytes, .. } = scratch;
        let condemn = |duplicate: Entry, original: Id| {
            verdicts.condemn(duplicate.id, original);
            if !verdicts.originals.is_empty() {
                table.renumber(shard, Entry { word: duplicate.word, id: original });
            }
        };
        // Most duplicates are recent.
        for run in self.generations.iter().rev().filter_map(|(generation, _)| generation.run(shard)) {
            let mut found = Vec::new();
            run.find(entries, bytes, |index, original| found.push((index, original)))?;
            for &(index, original) in &found {
                condemn(entries[index], original);
                entries[index].word = 0;
            }
            if !found.is_empty() {
                entries.retain(|entry| entry.word != 0);
            }
        }
        // Backwards, so that the verdict on the lesser number is already in.
        for &(repeat, lesser) in repeats.iter().rev() {
            condemn(repeat, verdicts.original(lesser as u32).into());
        }
        Ok(())
    }

    /// Takes out the newest generations if they are due to be merged, which they are when each is a small part of
    /// their sum. So there are logarithmically many, and each key is rewritten logarithmically often.
    pub fn take_mergeable(&mut self) -> Option<Archive> {
        let (mut newer, mut oldest) = (0, None);
        for (index, &(_, count)) in self.generations.iter().enumerate().rev() {
            if 4 * count <= newer {
                oldest = Some(index);
            }
            newer += count;
        }
        Some(Archive { generations: self.generations.split_off(oldest?) })
    }

    /// Leaves all of a shard's entries in `scratch`, in no order.
    pub fn read(&self, shard: usize, scratch: &mut Scratch) -> io::Result<()> {
        scratch.entries.clear();
        let mut runs = self.generations.iter().filter_map(|(generation, _)| generation.run(shard));
        runs.try_for_each(|run| run.read(&mut scratch.bytes, &mut scratch.entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explicit::store::{Account, Candidates, Folder, Key, Spool, Store};

    /// Candidates reach the archive in any order, since each worker has numbers of its own.
    #[test]
    fn every_duplicate_is_sent_to_the_original() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(Some(1 << 20), true, Folder::new(Some(folder.path())));
        let (old, generation) = (u64::MAX - 1, Generation::new(&store, true, u64::MAX));
        generation.write(0, &[Entry { word: old, id: 1 }], &mut Vec::new()).unwrap();
        let mut archive = Archive::default();
        archive.add(generation).unwrap();

        let mut candidates = Candidates::default();
        let words = [(u64::MAX, [13, 14, 11, 12, 10]), (old, [18, 19, 16, 17, 15])];
        words.iter().for_each(|&(word, ids)| ids.iter().for_each(|&id| candidates.push(Key { shard: 0, word }, id)));
        let chunks = [candidates.seal(&Spool::new(&store, Account::Queue)).unwrap()];
        let (verdicts, mut scratch) = (Verdicts::new(10..20, true), Scratch::default());
        archive.judge(0, &chunks, &verdicts, &Table::new(0, true).unwrap(), &mut scratch).unwrap();

        assert_eq!(scratch.entries, [Entry { word: u64::MAX, id: 10 }]);
        assert!((10..20).map(|id| verdicts.original(id)).eq([10, 10, 10, 10, 10, 1, 1, 1, 1, 1]));
        assert!((10..20).all(|id| verdicts.is_duplicate(id) == (id != 10)));
    }
}
