//! The fingerprint set in memory: open addressing over buckets, which threads probe and fill without locks.
//!
//! Each shard is a stretch of buckets in the order of their keys. So a rebuild reads and writes memory in sequence,
//! and threads share it out by shard.

pub use super::bucket::Insertion;
use super::bucket::{self, number_place, slots, stored_number};
use super::pages::{Line, Lines};
use super::{Entry, Id, Key, SHARDS, scale};
use crate::explicit::prefetch::prefetch;
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// The size of a table with one bucket in each shard.
const STEP_BYTES: usize = SHARDS * size_of::<Line>();

pub struct Table {
    lines: Lines,
    /// Buckets in each shard.
    width: usize,
    /// It maps keys to numbers below `u32::MAX`. The `NUMBERED` of its methods must agree.
    numbered: bool,
}

impl Table {
    pub const LEAST_BYTES: usize = 2 * STEP_BYTES;

    pub fn new(bytes: usize, numbered: bool) -> io::Result<Table> {
        let width = bytes.max(Table::LEAST_BYTES) / STEP_BYTES;
        Ok(Table { lines: Lines::new(width * SHARDS)?, width, numbered })
    }

    pub fn bytes(&self) -> usize {
        self.width * STEP_BYTES
    }

    /// The size to grow to. Large tables grow by half, and so never take more than 16 bytes for a plain key.
    pub fn next_size(bytes: usize) -> usize {
        const MIB: usize = 1 << 20;
        match bytes / MIB {
            ..2 => 2 * MIB,
            2..8 => bytes * 4,
            8..128 => bytes * 2,
            _ => bytes + bytes / 2,
        }
    }

    /// How many keys a table should hold at most. Small ones stay sparse: that is cheap, and their shards fill unevenly.
    pub fn capacity_of(bytes: usize, numbered: bool) -> u64 {
        let quarters = match bytes / STEP_BYTES {
            ..32 => 1,
            32..128 => 2,
            _ => 3,
        };
        (bytes / size_of::<Line>() * slots(numbered) * quarters / 4) as u64
    }

    pub fn capacity(&self) -> u64 {
        Table::capacity_of(self.bytes(), self.numbered)
    }

    #[inline(always)]
    fn home(&self, key: Key) -> usize {
        key.shard * self.width + scale(key.word, self.width)
    }

    #[inline(always)]
    fn shard(&self, shard: usize) -> &[Line] {
        &self.lines.all()[shard * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.lines.all(), self.home(key));
    }

    /// Looks only where the key most likely is: one more than its number, or 0 if only [`Table::insert`] can tell.
    #[inline(always)]
    pub fn glance<const NUMBERED: bool>(&self, key: Key) -> u32 {
        bucket::find::<NUMBERED, _>(&self.lines.all()[self.home(key)], key.word)
    }

    /// Fetches the bucket that a key overflows into, if its own is full.
    #[inline(always)]
    pub fn prefetch_overflow<const NUMBERED: bool>(&self, key: Key) {
        let home = self.home(key);
        let full = self.lines.all()[home][slots(NUMBERED) - 1].load(Relaxed) != 0;
        prefetch(self.lines.all(), home + usize::from(full));
    }

    /// `Full` means that the key's shard is.
    #[inline(always)]
    pub fn insert<const NUMBERED: bool>(&self, key: Key, number: u32) -> Insertion {
        debug_assert_eq!(NUMBERED, self.numbered);
        let (shard, home) = (self.shard(key.shard), scale(key.word, self.width));
        let mut index = home;
        loop {
            let insertion = bucket::insert::<NUMBERED, _>(&shard[index], key.word, number);
            if insertion != Insertion::Full {
                return insertion;
            }
            index = self.after(index);
            if index == home {
                return Insertion::Full;
            }
        }
    }

    #[inline(always)]
    fn after(&self, index: usize) -> usize {
        if index + 1 == self.width { 0 } else { index + 1 }
    }

    // What follows needs its shard to itself.

    #[inline(always)]
    fn entries<'a>(&self, bucket: &'a Line) -> impl Iterator<Item = Entry> + use<'a> {
        let numbered = self.numbered;
        (0..slots(numbered)).map_while(move |slot| {
            let word = bucket[slot].load(Relaxed);
            (word != 0)
                .then(|| Entry { word, id: if numbered { Id::from(stored_number(bucket, slot) - 1) } else { 0 } })
        })
    }

    #[inline(always)]
    fn set(&self, bucket: &Line, slot: usize, entry: Entry) {
        bucket[slot].store(entry.word, Relaxed);
        if self.numbered {
            let (word, shift) = number_place(slot);
            let other = bucket[word].load(Relaxed) & !(u64::from(u32::MAX) << shift);
            bucket[word].store(other | (entry.id + 1) << shift, Relaxed);
        }
    }

    /// Nearly in order.
    pub fn shard_entries(&self, shard: usize) -> impl Iterator<Item = Entry> {
        self.shard(shard).iter().flat_map(|bucket| self.entries(bucket))
    }

    /// Fills an empty shard with different keys, which must fit.
    pub fn fill(&self, shard: usize, entries: impl Iterator<Item = Entry>) {
        let buckets = self.shard(shard);
        let mut taken = vec![0u8; self.width];
        let mut free = Table::shard_slots(self.bytes(), self.numbered);
        entries.for_each(|entry| {
            free = free.checked_sub(1).expect("the shard has room");
            let mut index = scale(entry.word, self.width);
            while usize::from(taken[index]) == slots(self.numbered) {
                index = self.after(index);
            }
            self.set(&buckets[index], taken[index].into(), entry);
            taken[index] += 1;
        });
    }

    pub fn shard_slots(bytes: usize, numbered: bool) -> usize {
        bytes / STEP_BYTES * slots(numbered)
    }

    /// Changes a key's number, if it is here.
    pub fn renumber(&self, shard: usize, entry: Entry) {
        let (buckets, mut index) = (self.shard(shard), scale(entry.word, self.width));
        for _ in 0..self.width {
            let bucket = &buckets[index];
            match (0..slots(true)).find(|&slot| [0, entry.word].contains(&bucket[slot].load(Relaxed))) {
                Some(slot) if bucket[slot].load(Relaxed) == 0 => return,
                Some(slot) => return self.set(bucket, slot, entry),
                None => index = self.after(index),
            }
        }
    }

    /// Forgets all but the newest few keys of each bucket, and says how many remain.
    pub fn thin(&self, shard: usize) -> u64 {
        let keep = if self.width < 256 { 0 } else { slots(self.numbered) / 4 };
        let mut remaining = 0;
        for (index, bucket) in self.shard(shard).iter().enumerate() {
            let (mut residents, mut count) = ([Entry::default(); 8], 0);
            for entry in self.entries(bucket) {
                residents[count] = entry;
                // A key that overflowed could not be found once its own bucket has room.
                count += usize::from(scale(entry.word, self.width) == index);
            }
            bucket.iter().for_each(|word| word.store(0, Relaxed));
            for (slot, &entry) in residents[count.saturating_sub(keep)..count].iter().enumerate() {
                self.set(bucket, slot, entry);
                remaining += 1;
            }
        }
        remaining
    }
}

/// Moves a table's keys to a larger one, in pieces that threads share out. The old memory is released piece by piece.
pub struct Rebuild<'a> {
    old: &'a Table,
    new: Table,
    shards_per_piece: usize,
}

impl<'a> Rebuild<'a> {
    pub fn new(old: &'a Table, bytes: usize) -> io::Result<Self> {
        // A few huge pages: threads that fault on the same one wait for each other.
        const PIECE_BYTES: usize = 4 << 20;
        let shards_per_piece = (PIECE_BYTES / (old.bytes() / SHARDS)).clamp(1, SHARDS / 2);
        Ok(Rebuild { old, new: Table::new(bytes, old.numbered)?, shards_per_piece })
    }

    pub fn pieces(&self) -> usize {
        SHARDS.div_ceil(self.shards_per_piece)
    }

    pub fn move_piece(&self, piece: usize) {
        let shards: Range<usize> = piece * self.shards_per_piece..SHARDS.min((piece + 1) * self.shards_per_piece);
        for shard in shards.clone() {
            self.new.fill(shard, self.old.shard_entries(shard));
        }
        self.old.lines.release(shards.start * self.old.width..shards.end * self.old.width);
    }

    pub fn finish(self) -> Table {
        self.new
    }
}
