//! When a search writes a checkpoint, and how it saves and restores itself. Both are shared out among the workers.

use super::coordinator::Search;
use super::frontier::{Block, BlockReader, BlockWriter};
use super::shared::Shared;
use super::worker::Worker;
use super::{Cut, Ending, Identity, Options, Stop};
use crate::engine::Phase;
use crate::explicit::checkpoint::{Extent, Home, Manifest, Piece, Reader, Writer};
use crate::explicit::store::{self, Folder, LogChunk, SHARDS};
use parking_lot::Mutex;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

const DEFAULT_PERIOD: Duration = Duration::from_secs(120);

/// By default the search runs at least this many times as long as the last checkpoint held it up.
const DEFAULT_RATIO: u32 = 50;

pub struct Checkpoints<'scope, 'a> {
    /// `None` if none are to be written.
    identity: Option<&'a Identity>,
    period: Option<Duration>,
    /// Since the start.
    pub due: Duration,
    home: Option<Home>,
    /// The one in `home` is this run's, or the one that it continues.
    owned: bool,
    /// Waits for the disk while the search goes on.
    commit: Option<ScopedJoinHandle<'scope, io::Result<()>>>,
}

impl<'a> Checkpoints<'_, 'a> {
    /// Locks a folder that the user named at once, so that a conflict does not wait for the first checkpoint.
    pub fn new(options: &'a Options, folder: &Folder) -> io::Result<Self> {
        let period = options.limits.checkpoint_every;
        let identity = options.identity.as_ref().filter(|_| period != Some(Duration::ZERO));
        let (home, owned) = match &options.identity {
            Some(identity) if options.resume => (Some(Home::resume(folder, identity.model)?), true),
            _ if folder.is_default() => (None, false),
            _ => (Some(Home::claim(folder, identity.map_or(0, |it| it.model), identity.is_some())?), false),
        };
        let due = identity.map_or(Duration::MAX, |_| period.unwrap_or(DEFAULT_PERIOD));
        Ok(Checkpoints { identity, period, due, home, owned, commit: None })
    }

    /// Waits until the last checkpoint is on the disk.
    fn join(&mut self) -> io::Result<()> {
        let Some(commit) = self.commit.take() else { return Ok(()) };
        commit.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).inspect(|()| self.owned = true)
    }

    /// Learns how the last checkpoint fared, if that takes no waiting.
    pub fn poll(&mut self) -> io::Result<()> {
        if self.commit.as_ref().is_some_and(ScopedJoinHandle::is_finished) { self.join() } else { Ok(()) }
    }

    /// The checkpoint to start from.
    pub fn open(&self) -> io::Result<Option<(Reader, Manifest)>> {
        self.home.as_ref().filter(|_| self.owned).map(Home::open).transpose()
    }
}

impl<'scope, 'a: 'scope> Search<'scope, '_, 'a> {
    /// Leaves a checkpoint behind if there is more to do, and none if there is not.
    pub(super) fn settle_checkpoint(&mut self, stop: &Stop) -> io::Result<()> {
        let committed = self.checkpoints.join();
        let Stop::Ended(ending) = stop else { return Ok(()) };
        let finished = match ending {
            Ending::Complete { .. } | Ending::Fault { .. } | Ending::Lasso { .. } => true,
            Ending::CutShort(Cut::Time | Cut::Cancelled) => {
                committed?;
                self.write_checkpoint()?;
                self.checkpoints.join().map(|()| false)?
            }
            // The caller may start again, and must not find this run's checkpoint in the way.
            Ending::Abandoned => true,
            Ending::CutShort(Cut::Length | Cut::StateLimit) | Ending::SystemError(_) => false,
        };
        match self.checkpoints.home.as_ref().filter(|_| self.checkpoints.owned) {
            // A file that cannot be removed is no reason to withhold the result.
            Some(home) if finished => home.discard().unwrap_or_else(|error| {
                self.shared.store.folder.notify(format!("cannot remove {}: {error}", home.file().display()));
            }),
            Some(home) => self.shared.store.folder.notify(format!("--resume continues from {}", home.file().display())),
            None => {}
        }
        Ok(())
    }

    /// No worker may be in the middle of a batch.
    pub(super) fn write_checkpoint(&mut self) -> io::Result<()> {
        let (gauges, plan) = (self.shared.gauges, self.shared.plan);
        // Init cannot be continued, and states that were only checked are no longer in the queue.
        let Some(identity) = self.checkpoints.identity.filter(|_| plan.level > 0 && !plan.check_only) else {
            return Ok(());
        };
        let start = gauges.elapsed();
        self.checkpoints.join()?;
        let folder = &self.shared.store.folder;
        let writer = match &mut self.checkpoints.home {
            Some(home) => home.create()?,
            none => match Home::claim(folder, identity.model, true) {
                Ok(home) => none.insert(home).create()?,
                // Nobody asked for checkpoints, so a home folder that is read-only must not end the run.
                Err(error) if self.checkpoints.period.is_none() => {
                    folder.notify(format!("there will be no checkpoints: {}", folder.describe(&error)));
                    (self.checkpoints.identity, self.checkpoints.due) = (None, Duration::MAX);
                    return Ok(());
                }
                Err(error) => return Err(error),
            },
        };
        self.announce(Phase::CheckpointBegin);
        self.close()?;
        self.judge_candidates()?;
        let shared = &self.shared;
        self.pool.run(plan.workers, &|worker| worker.return_input(shared))?;
        let manifest = self.save(identity, &writer)?;
        let observer = self.observer;
        let commit =
            move || writer.commit(&manifest).map(|()| observer.phase(Phase::CheckpointEnd, &gauges.statistics()));
        self.checkpoints.commit = Some(thread::Builder::new().spawn_scoped(self.pool.scope, commit)?);
        let now = gauges.elapsed();
        let period = self.checkpoints.period.unwrap_or(DEFAULT_PERIOD.max((now - start) * DEFAULT_RATIO));
        self.checkpoints.due = now.saturating_add(period);
        Ok(())
    }

    fn save(&mut self, identity: &Identity, writer: &Writer) -> io::Result<Manifest> {
        let (counts, numbered) = (self.shared.gauges.counts.save(), self.is_numbered());
        let keys = Mutex::new(vec![Extent::default(); SHARDS]);
        self.for_each_shard(counts.distinct, &|shared, shard, scratch| {
            shared.seen.read(shard, scratch)?;
            store::encode(&scratch.entries, numbered, &mut scratch.bytes);
            let extent = writer.put(&scratch.bytes)?;
            keys.lock()[shard] = extent;
            Ok(())
        })?;
        let export = |worker: &mut Worker, block: &Block| {
            let exported = BlockReader::copy_of(block)?.convert(|record, out| {
                worker.expander.export(record, out);
                Some(())
            });
            Ok(Piece { first: block.first, extent: writer.put(&exported.expect("exports succeed").bytes)? })
        };
        let Shared { current, next, log, .. } = &mut self.shared;
        let current = self.pool.map(current.get_mut().make_contiguous(), &export)?;
        let next = self.pool.map(next.get_mut().make_contiguous(), &export)?;
        let log = self.pool.map(log.get_mut().chunks(), &|_, chunk| {
            Ok(Piece { first: chunk.first, extent: writer.put(chunk.bytes.view(&mut Vec::new())?)? })
        })?;
        Ok(Manifest {
            model: identity.model,
            is_reduced: identity.is_reduced,
            counts,
            next_id: self.shared.next_id.load(Relaxed),
            keys: keys.into_inner(),
            current,
            next,
            log,
            faults: [&self.reported[..], self.shared.faults.get_mut()].concat(),
            graph: self.save_graph(writer)?,
        })
    }

    pub(super) fn restore(&mut self, reader: &Reader, manifest: Manifest) -> io::Result<()> {
        if self.options.identity.is_some_and(|identity| identity.is_reduced != manifest.is_reduced) {
            return Err(reader.foreign());
        }
        self.restore_graph(reader, manifest.graph)?;
        self.shared.next_id.store(manifest.next_id, Relaxed);
        self.restore_seen(reader, &manifest.keys)?;
        let shared = &self.shared;
        let import = |worker: &mut Worker, piece: &Piece| {
            let mut exported = BlockReader::default();
            reader.read(piece.extent, &mut exported.bytes)?;
            let imported = exported.convert(|exported, out| worker.expander.import(exported, out));
            let mut imported: BlockWriter = imported.ok_or_else(|| reader.foreign())?;
            imported.seal(piece.first, &shared.queue_spool)
        };
        let current = self.pool.map(&manifest.current, &import)?;
        let next = self.pool.map(&manifest.next, &import)?;
        let log = self.pool.map(&manifest.log, &|_, piece| {
            let mut bytes = Vec::new();
            reader.read(piece.extent, &mut bytes)?;
            Ok(LogChunk { first: piece.first, bytes: shared.log_spool.put(&bytes)? })
        })?;
        self.shared.current.get_mut().extend(current);
        self.shared.next.get_mut().extend(next);
        log.into_iter().for_each(|chunk| self.shared.log.get_mut().add(chunk));
        // Earlier faults are reported again: this run's verdict must know of them.
        *self.shared.faults.get_mut() = manifest.faults;
        let counts = manifest.counts;
        self.shared.gauges.counts.restore(counts);
        self.shared.store.review(self.space.bytes_used());
        self.begin_level(counts.level, counts.through_level.saturating_sub(counts.expanded));
        Ok(())
    }
}
