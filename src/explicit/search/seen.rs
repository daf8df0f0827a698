//! The set of states seen so far: a table that grows up to its share of the budget, and then overflows to disk.
//! All the work here is shared out by shard.

use super::coordinator::Search;
use super::shared::Shared;
use crate::explicit::checkpoint::{Extent, Reader};
use crate::explicit::store::{
    self, Account, Archive, Candidates, Chunk, Generation, Id, Rebuild, SHARDS, Scratch, Spool, Table, Verdicts,
};
use crossbeam::utils::CachePadded;
use parking_lot::Mutex;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Seen {
    pub table: Table,
    in_table: CachePadded<AtomicU64>,
    /// Once there is one, the table holds recent keys only.
    pub overflow: Option<Overflow>,
}

pub struct Overflow {
    pub archive: Archive,
    /// States from this number on are candidates.
    first: Id,
    pending: CachePadded<AtomicU64>,
    /// Candidates are judged when there are this many, or else at the end of the level.
    most_pending: u64,
    /// A worker hands its candidates over when it has this many.
    pub chunk_size: usize,
    chunks: Mutex<Vec<Chunk>>,
    spool: Spool,
}

impl Overflow {
    pub fn accept(&self, candidates: &mut Candidates) -> io::Result<()> {
        if candidates.count() > 0 {
            let chunk = candidates.seal(&self.spool)?;
            self.chunks.lock().push(chunk);
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.pending.load(Relaxed) >= self.most_pending
    }
}

impl Seen {
    pub fn new(table: Table, keys: u64) -> Seen {
        Seen { table, in_table: AtomicU64::new(keys).into(), overflow: None }
    }

    /// Counts states that were new to the table, and pauses the search if that calls for it.
    pub fn count(&self, states: u64, shared: &Shared) {
        let add = |counter: &AtomicU64| counter.fetch_add(states, Relaxed) + states;
        let at_limit = match &self.overflow {
            Some(overflow) => add(&overflow.pending) >= overflow.most_pending,
            None => add(&shared.gauges.counts.distinct) >= shared.state_limit,
        };
        if add(&self.in_table) > self.table.capacity() || at_limit {
            shared.gauges.set_paused(true);
        }
    }

    /// Leaves all of a shard's entries in `scratch`, in no order. There must be no candidates.
    pub fn read(&self, shard: usize, scratch: &mut Scratch) -> io::Result<()> {
        scratch.entries.clear();
        match &self.overflow {
            Some(overflow) => return overflow.archive.read(shard, scratch),
            None => self.table.shard_entries(shard).for_each(|entry| scratch.entries.push(entry)),
        }
        Ok(())
    }

    pub fn is_crowded(&self) -> bool {
        self.in_table.load(Relaxed) > self.table.capacity()
    }
}

impl Search<'_, '_, '_> {
    /// The model's own memory has grown so much that the table must give way.
    pub(super) fn table_is_over_budget(&self) -> bool {
        let bytes = self.shared.seen.table.bytes();
        bytes > Table::LEAST_BYTES && self.shared.store.grant(Account::Table, bytes) < bytes / 8 * 7
    }

    pub(super) fn make_room(&mut self) -> io::Result<()> {
        let bytes = self.shared.seen.table.bytes();
        if self.shared.seen.overflow.is_none() {
            let granted = self.shared.store.grant(Account::Table, Table::next_size(bytes));
            if granted >= bytes + (bytes / 8).max(Table::LEAST_BYTES) {
                return self.grow_table(granted);
            }
            self.archive_table()?;
        }
        if self.table_is_over_budget() {
            let table = Table::new(self.shared.store.allowance(Account::Table), self.is_numbered())?;
            self.shared.store.set_table_bytes(table.bytes());
            self.shared.seen = Seen { overflow: self.shared.seen.overflow.take(), ..Seen::new(table, 0) };
            return Ok(());
        }
        let Seen { table, in_table, .. } = &self.shared.seen;
        in_table.store(0, Relaxed);
        self.pool.share(workers_for(table.capacity()), SHARDS, &|_, shard| {
            in_table.fetch_add(table.thin(shard), Relaxed);
            Ok(())
        })
    }

    fn grow_table(&mut self, bytes: usize) -> io::Result<()> {
        let table = &self.shared.seen.table;
        self.shared.store.set_table_bytes(bytes);
        let rebuild = Rebuild::new(table, bytes)?;
        self.pool.share(workers_for(table.capacity()), rebuild.pieces(), &|_, piece| {
            rebuild.move_piece(piece);
            Ok(())
        })?;
        self.shared.seen.table = rebuild.finish();
        Ok(())
    }

    /// Writes the table out as the first generation.
    fn archive_table(&mut self) -> io::Result<()> {
        self.close()?;
        let keys = self.shared.seen.in_table.load(Relaxed);
        let generation = self.write_generation(keys, &|shared, shard, scratch| shared.seen.read(shard, scratch))?;
        self.begin_overflow(generation)
    }

    /// Into a table if the budget allows, whatever the budget was when they were saved.
    pub(super) fn restore_seen(&mut self, reader: &Reader, shards: &[Extent]) -> io::Result<()> {
        let numbered = self.is_numbered();
        let counts = shards.iter().map(|extent| extent.size / store::entry_bytes(numbered) as u64);
        let (keys, fullest) = (counts.clone().sum(), counts.max().unwrap_or(0));
        let fits =
            |bytes| Table::capacity_of(bytes, numbered) > keys && Table::shard_slots(bytes, numbered) as u64 >= fullest;
        let mut bytes = Table::LEAST_BYTES;
        while !fits(bytes) {
            bytes = Table::next_size(bytes);
        }
        let bytes = self.shared.store.grant(Account::Table, bytes).max(Table::LEAST_BYTES);
        self.shared.store.set_table_bytes(bytes);
        self.shared.seen = Seen::new(Table::new(bytes, numbered)?, if fits(bytes) { keys } else { 0 });
        if fits(bytes) {
            return self.for_each_shard(keys, &|shared, shard, scratch| {
                reader.read(shards[shard], &mut scratch.bytes)?;
                shared.seen.table.fill(shard, store::decode(&scratch.bytes, numbered));
                Ok(())
            });
        }
        let generation = self.write_generation(keys, &|_, shard, scratch| {
            reader.read(shards[shard], &mut scratch.bytes)?;
            scratch.entries.clear();
            scratch.entries.extend(store::decode(&scratch.bytes, numbered));
            Ok(())
        })?;
        self.begin_overflow(generation)
    }

    fn begin_overflow(&mut self, generation: Generation) -> io::Result<()> {
        self.shared.store.folder.notify(format!(
            "the states no longer fit in the memory budget of {} MiB; going on with files in {}",
            self.shared.store.budget() >> 20,
            self.shared.store.folder.path().display()
        ));
        let mut archive = Archive::default();
        archive.add(generation)?;
        let scratch = self.shared.store.allowance(Account::Scratch);
        // There are verdicts for two levels at a time.
        let most_verdicts = Verdicts::capacity(scratch / 2, self.is_numbered());
        self.shared.seen.overflow = Some(Overflow {
            archive,
            first: self.shared.next_id.load(Relaxed),
            pending: CachePadded::default(),
            most_pending: most_verdicts.min((scratch / Scratch::BYTES_EACH * SHARDS) as u64).max(1 << 12),
            chunk_size: (scratch / self.pool.size() / Candidates::BYTES_EACH).clamp(1 << 13, 1 << 21),
            chunks: Mutex::default(),
            spool: Spool::new(self.shared.store, Account::Queue),
        });
        Ok(())
    }

    /// Finds out which candidates are new. No worker may be in the middle of a batch.
    pub(super) fn judge_candidates(&mut self) -> io::Result<()> {
        if self.shared.seen.overflow.is_none() {
            return Ok(());
        }
        self.close()?;
        let (numbered, end) = (self.is_numbered(), self.shared.next_id.load(Relaxed));
        let overflow = self.overflow();
        let (first, pending) = (std::mem::replace(&mut overflow.first, end), overflow.pending.swap(0, Relaxed));
        let chunks = std::mem::take(overflow.chunks.get_mut());
        overflow.spool.rotate();
        if pending == 0 {
            return Ok(());
        }
        let verdicts = Arc::new(Verdicts::new(first..end, numbered));
        let generation = self.write_generation(pending, &|shared, shard, scratch| {
            let Seen { table, overflow, .. } = &shared.seen;
            overflow.as_ref().expect("checked above").archive.judge(shard, &chunks, &verdicts, table, scratch)
        })?;
        drop(chunks);
        self.shared.gauges.counts.distinct.fetch_add(generation.count(), Relaxed);
        self.overflow().archive.add(generation)?;
        for block in self.shared.next.get_mut().iter_mut().filter(|block| block.first >= first) {
            block.verdicts = Some(Arc::clone(&verdicts));
        }
        self.redirect_edges(&verdicts);
        if let Some(newest) = self.overflow().archive.take_mergeable() {
            let merged = self.write_generation(newest.count(), &|_, shard, scratch| newest.read(shard, scratch))?;
            self.overflow().archive.add(merged)?;
        }
        Ok(())
    }

    fn overflow(&mut self) -> &mut Overflow {
        self.shared.seen.overflow.as_mut().expect("the table has overflowed")
    }

    /// `gather` leaves a shard's entries in the scratch space. There are at most about `keys` in all.
    fn write_generation(&mut self, keys: u64, gather: Gather) -> io::Result<Generation> {
        let generation = Generation::new(self.shared.store, self.is_numbered(), keys);
        self.for_each_shard(keys, &|shared, shard, scratch| {
            gather(shared, shard, scratch)?;
            generation.write(shard, &scratch.entries, &mut scratch.bytes)
        })?;
        Ok(generation)
    }

    /// On as many workers as there is scratch space for, given `keys` keys in all.
    pub(super) fn for_each_shard(&mut self, keys: u64, job: Gather) -> io::Result<()> {
        let bytes_each = (keys as usize / SHARDS + 1) * Scratch::BYTES_EACH;
        let workers = workers_for(keys).min(2 * self.shared.store.allowance(Account::Scratch) / bytes_each);
        let shared = &self.shared;
        self.pool.share(workers, SHARDS, &|worker, shard| job(shared, shard, &mut worker.scratch))?;
        self.pool.run(workers, &|worker| {
            worker.scratch = Scratch::default();
            Ok(())
        })
    }
}

type Gather<'a> = &'a (dyn Fn(&Shared, usize, &mut Scratch) -> io::Result<()> + Sync);

/// How many workers a pass over this many keys is worth waking.
fn workers_for(keys: u64) -> usize {
    (keys >> 13) as usize
}
