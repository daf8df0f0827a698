//! One thread's share of a search: the inner loop.
//!
//! It expands a batch of states, fetching each successor's bucket as it goes. By the end of the batch the buckets
//! are in the cache. Group by group, a pass without branches then drops the successors that are known, and a second
//! adds the rest.

use super::frontier::{BLOCK_BYTES, Block, BlockReader, BlockWriter};
use super::output::Output;
use super::shared::Shared;
use crate::explicit::liveness::{Node, Segment};
use crate::explicit::space::{Atoms, Batch, Expander, Fault, Fingerprint, PREVIEW_STATES, Space};
use crate::explicit::store::{Id, Origin, Scratch};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::io;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// A batch ends at either of these. Its buckets should fit in the first-level cache.
const BATCH_STATES: usize = 64;
const BATCH_SUCCESSORS: usize = 256;

/// Successors are sifted this many at a time, so that most repeats within a batch are found by a glance.
const GROUP: usize = 32;

/// A part of the behaviour graph is handed over at this size, while it is still in the cache.
const SEGMENT_BYTES: usize = 128 << 10;

pub struct Worker<'a> {
    pub expander: Box<dyn Expander + 'a>,
    pub scratch: Scratch,
    index: usize,
    atoms: Atoms,
    level: Option<u32>,
    /// This worker's share of the initial states, each record after its fingerprint.
    initial: VecDeque<Block>,
    input: BlockReader,
    /// The indices of the next states of the input, in the expander's preview.
    previewed: Range<usize>,
    batch: Batch,
    parents: Vec<Parent>,
    /// So many of the batch's successors have been glanced at. Of the last group, these bits may be new.
    sifted: usize,
    unknown: u64,
    /// For each successor, its parent's index and its own number.
    parent_indices: Vec<u32>,
    targets: Vec<Node>,
    /// Not yet added to the shared counts.
    generated: u64,
    expanded: u64,
    output: Output,
    segment: Segment,
}

struct Parent {
    id: Id,
    record: Range<usize>,
    successors: Range<usize>,
}

impl<'a> Worker<'a> {
    pub fn new(space: &'a dyn Space, index: usize) -> Self {
        Worker {
            expander: space.expander(index),
            scratch: Scratch::default(),
            index,
            atoms: space.atoms(),
            level: None,
            initial: VecDeque::new(),
            input: BlockReader::default(),
            previewed: 0..0,
            batch: Batch::default(),
            parents: Vec::new(),
            sifted: 0,
            unknown: 0,
            parent_indices: Vec::new(),
            targets: Vec::new(),
            generated: 0,
            expanded: 0,
            output: Output::default(),
            segment: Segment::new(space.atoms()),
        }
    }

    /// Computes this worker's share of the initial states, and sets them aside: Init cannot pause for the table.
    pub fn enumerate_initial(&mut self, shared: &Shared) -> io::Result<()> {
        let (mut writer, mut emitted, mut failure) = (BlockWriter::default(), 0, None);
        let counted = self.expander.initial(self.index, shared.plan.workers, &mut |fingerprint, record| {
            writer.push(|out| {
                out.extend_from_slice(&fingerprint.to_ne_bytes());
                out.extend_from_slice(record);
            });
            if writer.bytes.len() >= BLOCK_BYTES {
                match writer.seal(0, &shared.queue_spool) {
                    Ok(block) => self.initial.push_back(block),
                    Err(error) => failure = Some(error),
                }
            }
            emitted += 1;
            if failure.is_some() || emitted > shared.state_limit {
                shared.gauges.set_paused(true);
            }
            if shared.gauges.is_paused() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        failure.map_or(Ok(()), Err)?;
        self.initial.push_back(writer.seal(0, &shared.queue_spool)?);
        match counted {
            Ok(generated) => self.generated += generated,
            Err(fault) => shared.report(fault, 0),
        }
        Ok(())
    }

    /// Works on the level until it is done, or the search pauses.
    pub fn work(&mut self, shared: &Shared) -> io::Result<()> {
        let start = Instant::now();
        if self.level.replace(shared.plan.level) != Some(shared.plan.level) {
            self.output.begin_level(shared);
        }
        let done = match (shared.plan.level, shared.graph.is_some()) {
            (0, false) => self.queue_initial::<false>(shared),
            (0, true) => self.queue_initial::<true>(shared),
            (_, false) => self.expand_level::<false>(shared),
            (_, true) => self.expand_level::<true>(shared),
        };
        self.publish_counts(shared);
        let result = done.and_then(|done| if done { self.output.seal_block(shared) } else { Ok(()) });
        let counts = &shared.gauges.counts;
        counts.busy_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result.inspect_err(|_| shared.gauges.set_paused(true))
    }

    /// Checks the states of the level, and leaves them in the queue.
    pub fn screen(&mut self, shared: &Shared, next_block: &AtomicUsize) -> io::Result<()> {
        loop {
            let block = shared.current.lock().get(next_block.fetch_add(1, Relaxed)).map(BlockReader::copy_of);
            let Some(mut input) = block.transpose()? else { return Ok(()) };
            while !input.is_done() {
                if shared.gauges.interruption().is_some() {
                    return Ok(());
                }
                check_batch(&mut *self.expander, &mut input, shared);
            }
        }
    }

    /// Hands over all that it has found.
    pub fn close(&mut self, shared: &Shared) -> io::Result<()> {
        self.append_segment(shared)?;
        self.output.close(shared)
    }

    /// Puts the states that it has taken but not expanded back at the head of the queue.
    pub fn return_input(&mut self, shared: &Shared) -> io::Result<()> {
        self.previewed = 0..0;
        if !self.input.is_done() {
            let rest = std::mem::take(&mut self.input).into_rest(&shared.queue_spool)?;
            shared.current.lock().push_front(rest);
        }
        Ok(())
    }

    fn publish_counts(&mut self, shared: &Shared) {
        if self.generated | self.expanded != 0 {
            shared.gauges.counts.generated.fetch_add(std::mem::take(&mut self.generated), Relaxed);
            shared.gauges.counts.expanded.fetch_add(std::mem::take(&mut self.expanded), Relaxed);
        }
    }

    /// Says whether it finished.
    fn queue_initial<const NUMBERED: bool>(&mut self, shared: &Shared) -> io::Result<bool> {
        fn split(entry: &[u8]) -> (Fingerprint, &[u8]) {
            let (fingerprint, record) = entry.split_first_chunk().expect("a fingerprint before the record");
            (Fingerprint::from_ne_bytes(*fingerprint), record)
        }
        let origin = (Origin::Initial { part: self.index as u32, parts: shared.plan.workers as u32 }, usize::MAX);
        while !shared.gauges.is_paused() {
            if self.input.is_done() {
                let Some(block) = self.initial.pop_front() else { return Ok(true) };
                self.input.open(block)?;
            }
            let start = self.input.place;
            let mut count = 0;
            while count < BATCH_SUCCESSORS
                && let Some((_, entry)) = self.input.next()
            {
                shared.seen.table.prefetch(split(&self.input.bytes[entry]).0.into());
                count += 1;
            }
            self.input.place = start;
            for _ in 0..count {
                let place = self.input.place;
                let Some((_, entry)) = self.input.next() else { break };
                let (fingerprint, record) = split(&self.input.bytes[entry]);
                let write = |out: &mut Vec<u8>| out.extend_from_slice(record);
                if self.output.offer::<NUMBERED>(shared, fingerprint, origin, write)?.is_none() {
                    self.input.place = place;
                    break;
                }
            }
        }
        Ok(false)
    }

    /// Says whether it finished.
    fn expand_level<const NUMBERED: bool>(&mut self, shared: &Shared) -> io::Result<bool> {
        while self.settle::<NUMBERED>(shared)? && !shared.gauges.is_paused() {
            if self.input.is_done() {
                self.publish_counts(shared);
                let Some(block) = shared.current.lock().pop_front() else { return Ok(true) };
                self.input.open(block)?;
            }
            if shared.plan.check_only {
                check_batch(&mut *self.expander, &mut self.input, shared);
            } else {
                self.expand_batch(shared);
            }
        }
        Ok(false)
    }

    fn expand_batch(&mut self, shared: &Shared) {
        let Worker { expander, input, previewed, batch, parents, .. } = self;
        let table = &shared.seen.table;
        expander.begin_batch();
        if Range::is_empty(previewed) {
            let (start, mut ranges) = (input.place, SmallVec::<_, PREVIEW_STATES>::new());
            ranges.extend(std::iter::from_fn(|| input.next()).take(PREVIEW_STATES).map(|(_, record)| record));
            let records: SmallVec<_, PREVIEW_STATES> = ranges.into_iter().map(|range| &input.bytes[range]).collect();
            expander.preview(&records, shared.plan.level);
            *previewed = 0..records.len();
            drop(records);
            // With no state to come back to, what is left of the block stays skipped.
            input.place = if previewed.end > 0 { start } else { input.place };
        }
        for _ in 0..BATCH_STATES {
            let Some(index) = previewed.next() else { break };
            let (place, generated) = (input.place, batch.generated);
            let Some((id, record)) = input.next() else { break };
            let (first, labels) = (batch.successors.len(), batch.state_labels.len());
            let result = expander.expand_previewed(index, &input.bytes[record.clone()], shared.plan.level, batch);
            if let Err(fault) = result {
                shared.report(fault, id);
                if fault == Fault::Abandon {
                    // The state stays in the queue, for a checkpoint.
                    (input.place, batch.generated, *previewed) = (place, generated, 0..0);
                    batch.successors.truncate(first);
                    break;
                }
            }
            self.expanded += 1;
            let successors = first..batch.successors.len();
            self.parent_indices.extend(batch.successors[first..].iter().map(|successor| {
                table.prefetch(successor.fingerprint.into());
                parents.len() as u32
            }));
            // A faulty state is in the graph only if the space went on to expand it.
            if result.is_ok() || !successors.is_empty() || batch.state_labels.len() > labels {
                parents.push(Parent { id, record, successors });
            }
            if batch.successors.len() >= BATCH_SUCCESSORS || shared.gauges.is_paused() {
                break;
            }
        }
        self.generated += std::mem::take(&mut batch.generated);
    }

    /// Queues the batch's new states, and says whether it could. If not, it goes on from there next time.
    #[inline(never)]
    fn settle<const NUMBERED: bool>(&mut self, shared: &Shared) -> io::Result<bool> {
        let Worker { expander, input, batch, parents, parent_indices, targets, output, .. } = self;
        let (table, successors) = (&shared.seen.table, &batch.successors[..]);
        if NUMBERED {
            targets.resize(successors.len(), 0);
        }
        let (mut sifted, mut unknown) = (self.sifted, self.unknown);
        loop {
            while unknown != 0 {
                let index = sifted - 1 - unknown.ilog2() as usize;
                let (successor, parent) = (successors[index], &parents[parent_indices[index] as usize]);
                let origin = (Origin::Successor { parent: parent.id }, parent.successors.len());
                let write =
                    |out: &mut Vec<u8>| expander.write(&input.bytes[parent.record.clone()], successor.step, out);
                let Some(node) = output.offer::<NUMBERED>(shared, successor.fingerprint, origin, write)? else {
                    (self.sifted, self.unknown) = (sifted, unknown);
                    return Ok(false);
                };
                if NUMBERED {
                    targets[index] = node;
                }
                unknown ^= 1 << unknown.ilog2();
            }
            if sifted == successors.len() {
                break;
            }
            for successor in successors[sifted..].iter().take(GROUP) {
                let found = table.glance::<NUMBERED>(successor.fingerprint.into());
                if NUMBERED {
                    targets[sifted] = found.wrapping_sub(1);
                }
                unknown = unknown << 1 | u64::from(found == 0);
                sifted += 1;
            }
            let mut bits = unknown;
            while bits != 0 {
                let successor = &successors[sifted - 1 - bits.trailing_zeros() as usize];
                table.prefetch_overflow::<NUMBERED>(successor.fingerprint.into());
                bits &= bits - 1;
            }
        }
        if NUMBERED {
            self.record_edges(shared)?;
        }
        (self.sifted, self.unknown) = (0, 0);
        self.parents.clear();
        self.parent_indices.clear();
        self.batch.successors.clear();
        self.batch.state_labels.clear();
        self.batch.step_labels.clear();
        Ok(true)
    }

    fn record_edges(&mut self, shared: &Shared) -> io::Result<()> {
        let step_words = self.atoms.step_words();
        let state_words = self.atoms.state_words() + step_words;
        for (index, Parent { id, successors, .. }) in self.parents.iter().enumerate() {
            self.segment.push(
                *id as Node,
                &self.batch.state_labels[index * state_words..][..state_words],
                &self.targets[successors.clone()],
                &self.batch.step_labels[successors.start * step_words..successors.end * step_words],
            );
        }
        if self.segment.bytes() >= SEGMENT_BYTES { self.append_segment(shared) } else { Ok(()) }
    }

    fn append_segment(&mut self, shared: &Shared) -> io::Result<()> {
        if let Some(graph) = &shared.graph {
            graph.lock().append(&mut self.segment);
        }
        shared.store.check()
    }
}

fn check_batch(expander: &mut dyn Expander, input: &mut BlockReader, shared: &Shared) {
    expander.begin_batch();
    for _ in 0..BATCH_STATES {
        let Some((id, record)) = input.next() else { break };
        if let Err(fault) = expander.check(&input.bytes[record], shared.plan.level) {
            shared.report(fault, id);
        }
    }
}
