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
    counts: Vec<u32>,
}

impl Scratch {
    /// What it takes for each entry, at most.
    pub const BYTES_EACH: usize = 64;

    /// Sorts the entries in linear time, since their words are spread evenly.
    pub fn sort(&mut self) {
        let Scratch { entries, spare, counts, .. } = self;
        let cells = entries.len();
        counts.clear();
        counts.resize(cells, 0);
        entries.iter().for_each(|entry| counts[scale(entry.word, cells)] += 1);
        if counts.iter().any(|&count| count > 64) {
            return entries.sort_unstable();
        }
        let mut start = 0;
        counts.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        spare.resize(cells, Entry::default());
        for entry in entries.iter() {
            let next = &mut counts[scale(entry.word, cells)];
            spare[*next as usize] = *entry;
            *next += 1;
        }
        std::mem::swap(entries, spare);
        for index in 1..cells {
            let (entry, mut place) = (entries[index], index);
            while place > 0 && entries[place - 1] > entry {
                entries[place] = entries[place - 1];
                place -= 1;
            }
            entries[place] = entry;
        }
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

    /// Judges one shard's candidates, and leaves the new ones in `scratch`, sorted. Of equal ones the first is new.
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
        scratch.sort();
        let Scratch { entries, bytes, spare: repeats, .. } = scratch;
        let condemn = |duplicate: Entry, original: Id| {
            verdicts.condemn(duplicate.id, original);
            if !verdicts.originals.is_empty() {
                table.renumber(shard, Entry { word: duplicate.word, id: original });
            }
        };
        // Each repeat is followed by the candidate that it repeats, whose own verdict is not yet known.
        repeats.clear();
        entries.dedup_by(|later, first| {
            let same = later.word == first.word;
            if same {
                repeats.extend([*later, *first]);
            }
            same
        });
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
        for &[repeat, first] in repeats.as_chunks().0 {
            condemn(repeat, verdicts.original(first.id as u32).into());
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
