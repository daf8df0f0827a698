//! Where a worker puts the new states that it finds. It keeps them to itself until it has a block of them.

use super::frontier::{BLOCK_BYTES, BlockWriter};
use super::shared::Shared;
use crate::explicit::liveness::Node;
use crate::explicit::space::Fingerprint;
use crate::explicit::store::{Candidates, Hint, Id, Insertion, Key, LogWriter, Origin};
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct Output {
    /// Reserved, and not yet used.
    ids: Range<Id>,
    block: BlockWriter,
    block_states: usize,
    /// States in the blocks sealed during this level.
    sealed: usize,
    log: LogWriter,
    log_first: Id,
    candidates: Candidates,
}

impl Output {
    /// Queues a state unless the table knows it, and gives its number (in a numbered search). `None` means that the
    /// table has no room, and nothing was done.
    #[inline(always)]
    pub fn offer<const NUMBERED: bool>(
        &mut self,
        shared: &Shared,
        fingerprint: Fingerprint,
        (origin, rivals): (Origin, usize),
        write: impl FnOnce(&mut Vec<u8>),
    ) -> io::Result<Option<Node>> {
        if self.ids.is_empty() {
            self.reserve(shared)?;
        }
        let (key, id) = (Key::from(fingerprint), self.ids.start);
        match shared.seen.table.insert::<NUMBERED>(key, id as Node) {
            Insertion::New => {}
            Insertion::Present(node) => return Ok(Some(node)),
            Insertion::Full => {
                shared.gauges.stuck.store(true, Relaxed);
                shared.gauges.set_paused(true);
                return Ok(None);
            }
        }
        self.ids.start += 1;
        self.block.push(write);
        self.log.push(origin, Hint::new(fingerprint, rivals));
        if shared.seen.overflow.is_some() {
            self.candidates.push(key, id);
        }
        if self.block.count >= self.block_states || self.block.bytes.len() >= BLOCK_BYTES {
            self.seal_block(shared)?;
        }
        Ok(Some(id as Node))
    }

    #[cold]
    fn reserve(&mut self, shared: &Shared) -> io::Result<()> {
        self.seal_block(shared)?;
        self.seal_log(shared)?;
        let first = shared.next_id.fetch_add(shared.plan.id_range, Relaxed);
        self.ids = first..first + shared.plan.id_range;
        self.log_first = first;
        if shared.graph.is_some() && self.ids.end >= Id::from(Node::MAX) {
            return Err(io::Error::other("liveness checking is limited to about four billion states"));
        }
        Ok(())
    }

    pub fn begin_level(&mut self, shared: &Shared) {
        self.sealed = 0;
        self.block_states = shared.plan.block_states.0;
    }

    #[cold]
    pub fn seal_block(&mut self, shared: &Shared) -> io::Result<()> {
        let count = self.block.count;
        if count == 0 {
            return Ok(());
        }
        let block = self.block.seal(self.ids.start - count as Id, &shared.queue_spool)?;
        shared.next.lock().push_back(block);
        // A level may prove far larger than the one before it.
        self.sealed += count;
        self.block_states = (self.sealed / 16).clamp(shared.plan.block_states.0, shared.plan.block_states.1);
        shared.seen.count(count as u64, shared);
        match &shared.seen.overflow {
            Some(overflow) if self.candidates.count() + shared.plan.block_states.1 > overflow.chunk_size => {
                overflow.accept(&mut self.candidates)
            }
            _ => Ok(()),
        }
    }

    fn seal_log(&mut self, shared: &Shared) -> io::Result<()> {
        if let Some(chunk) = self.log.seal(self.log_first, &shared.log_spool)? {
            shared.log.lock().add(chunk);
        }
        Ok(())
    }

    /// Hands over everything, and gives up the numbers that are left.
    pub fn close(&mut self, shared: &Shared) -> io::Result<()> {
        self.seal_block(shared)?;
        self.seal_log(shared)?;
        let unused = std::mem::take(&mut self.ids);
        // They are reused unless later ones have been reserved.
        let _ = shared.next_id.compare_exchange(unused.end, unused.start, Relaxed, Relaxed);
        if let Some(overflow) = &shared.seen.overflow {
            overflow.accept(&mut self.candidates)?;
            self.candidates.release();
        }
        Ok(())
    }
}
