//! The order of things: levels, and what happens in the pauses. It runs on the first worker's thread.

use super::checkpoints::Checkpoints;
use super::pool::Pool;
use super::seen::Seen;
use super::shared::{Gauges, Plan, Shared};
use super::temporal::Temporal;
use super::worker::Worker;
use super::{Cut, Ending, Options, Stop};
use crate::engine::{Observer, Phase};
use crate::explicit::liveness::Graph;
use crate::explicit::space::{Fault, Space};
use crate::explicit::store::{Account, Id, Spool, Store, Table};
use parking_lot::Mutex;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How often a long level pauses to see whether the model has outgrown its memory.
const BUDGET_REVIEW: Duration = Duration::from_secs(1);

/// What a state is taken to cost until one has been timed.
const FIRST_GUESS_NANOS: u64 = 1000;

/// With so many successors a state, each level is checked before it is expanded.
const WIDE_FAN_OUT: u64 = 1000;

pub struct Search<'scope, 'env, 'a> {
    pub(super) space: &'a dyn Space,
    pub(super) options: &'a Options<'a>,
    pub(super) observer: &'a dyn Observer,
    pub(super) pool: Pool<'scope, 'env, Worker<'a>>,
    pub(super) shared: Shared<'a>,
    pub(super) temporal: Option<Temporal>,
    pub(super) checkpoints: Checkpoints<'scope, 'a>,
    /// The faults that the search has kept going after.
    pub(super) reported: Vec<(Fault, Id)>,
    /// So many workers may hold something that they have not handed over.
    engaged: usize,
    /// What a state took in the last level.
    nanos_each: u64,
}

impl<'scope, 'a: 'scope> Search<'scope, '_, 'a> {
    pub(super) fn run(
        space: &'a dyn Space,
        options: &'a Options<'a>,
        observer: &'a dyn Observer,
        store: &'a Arc<Store>,
        gauges: &'a Gauges,
    ) -> Stop {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let workers = options.limits.workers.unwrap_or_else(cores).max(1);
        let make = |index| Worker::new(space, index);
        let result = std::thread::scope(|scope| {
            let checkpoints = Checkpoints::new(options, &store.folder)?;
            let shared = Shared {
                gauges,
                store,
                plan: Plan { workers, ..Plan::new(0, 0, FIRST_GUESS_NANOS, workers) },
                seen: Seen::new(Table::new(Table::LEAST_BYTES, options.problem.is_some())?, 0),
                next_id: Default::default(),
                current: Default::default(),
                next: Default::default(),
                queue_spool: Spool::new(store, Account::Queue),
                log: Default::default(),
                log_spool: Spool::new(store, Account::Log),
                graph: options
                    .problem
                    .map(|_| Mutex::new(Graph::within(space.atoms(), Some(Arc::clone(store)))).into()),
                faults: Mutex::default(),
                keep_going: options.keep_going.is_some(),
                state_limit: options.state_limit.unwrap_or(u64::MAX),
            };
            let (pool, temporal) = (Pool::new(scope, workers, &make), options.problem.map(Temporal::new));
            let (reported, engaged, nanos_each) = (Vec::new(), 0, FIRST_GUESS_NANOS);
            let mut search =
                Search { space, options, observer, pool, shared, temporal, checkpoints, reported, engaged, nanos_each };
            let stop = search.search().map_or_else(|stop| stop, Stop::Ended);
            let settled = search.settle_checkpoint(&stop);
            gauges.counts.shared_nanos.store(search.pool.shared_time.as_nanos() as u64, Relaxed);
            settled.map(|()| stop)
        });
        result.unwrap_or_else(Stop::Failed)
    }

    fn search(&mut self) -> Result<Ending, Stop> {
        self.shared.store.review(self.space.bytes_used());
        let mut has_level = match self.checkpoints.open()? {
            Some((reader, manifest)) => self.restore(&reader, manifest).map(|()| true)?,
            None => self.initial_states().and_then(|()| self.next_level())?,
        };
        self.set_alarm();
        while has_level {
            self.screen_level()?;
            self.finish_level()?;
            self.report_faults()?;
            if self.shared.plan.check_only {
                self.check_liveness()?;
                return Ok(Ending::CutShort(Cut::Length));
            }
            self.check_liveness_if_due()?;
            has_level = self.next_level()?;
        }
        self.check_liveness()?;
        Ok(Ending::Complete { vacuous: self.is_vacuous()? })
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.shared.graph.is_some()
    }

    pub(super) fn announce(&self, phase: Phase) {
        self.observer.phase(phase, &self.shared.gauges.statistics());
    }

    fn initial_states(&mut self) -> Result<(), Stop> {
        let gauges = self.shared.gauges;
        self.announce(Phase::InitialStatesBegin);
        self.space.level_begins(&gauges.statistics());
        let shared = &self.shared;
        self.pool.run(shared.plan.workers, &|worker| worker.enumerate_initial(shared))?;
        if gauges.is_paused() {
            let otherwise = if gauges.is_abandoned() { Ending::Abandoned } else { Ending::CutShort(Cut::StateLimit) };
            return Err(gauges.interruption().map_or(otherwise, Ending::CutShort).into());
        }
        if let Some(&(fault, _)) = self.shared.faults.get_mut().iter().min() {
            return Err(Ending::Fault { fault, path: Vec::new() }.into());
        }
        self.finish_level()?;
        gauges.counts.initial.store(gauges.counts.distinct.load(Relaxed), Relaxed);
        self.mark_initial_nodes()?;
        self.announce(Phase::InitialStatesEnd);
        Ok(())
    }

    /// Says whether there is one.
    fn next_level(&mut self) -> Result<bool, Stop> {
        let counts = &self.shared.gauges.counts;
        let distinct = counts.distinct.load(Relaxed);
        let states = distinct - counts.through_level.load(Relaxed);
        if states == 0 {
            return Ok(false);
        }
        let level = self.shared.plan.level.checked_add(1);
        let level = level.ok_or_else(|| io::Error::other("a search is limited to about four billion levels"))?;
        counts.through_level.store(distinct, Relaxed);
        counts.level.store(level.into(), Relaxed);
        std::mem::swap(self.shared.current.get_mut(), self.shared.next.get_mut());
        self.shared.queue_spool.rotate();
        self.begin_level(level, states);
        Ok(true)
    }

    pub(super) fn begin_level(&mut self, level: u32, states: u64) {
        self.shared.plan = Plan {
            check_only: self.options.limits.length.is_some_and(|length| level > length),
            ..Plan::new(level, states, self.nanos_each, self.pool.size())
        };
        if let Some(limit) = self.options.state_limit {
            // States are counted by the block.
            let (least, most) = self.shared.plan.block_states;
            let cap = usize::try_from(limit / 8).unwrap_or(usize::MAX).max(1);
            self.shared.plan.block_states = (least.min(cap), most.min(cap));
        }
        self.space.level_begins(&self.shared.gauges.statistics());
    }

    /// A state is checked when it is expanded. Where each has very many successors, checking the whole level first
    /// costs next to nothing, and spares expanding it if there is a fault.
    fn screen_level(&mut self) -> Result<(), Stop> {
        let (shared, counts) = (&self.shared, &self.shared.gauges.counts);
        let steps = counts.generated.load(Relaxed).saturating_sub(counts.initial.load(Relaxed));
        let is_wide = steps.checked_div(counts.expanded.load(Relaxed)).is_some_and(|each| each >= WIDE_FAN_OUT);
        if !is_wide || shared.plan.check_only || shared.keep_going || !self.space.has_pure_checks() {
            return Ok(());
        }
        let next_block = AtomicUsize::new(0);
        self.pool.run(shared.plan.workers, &|worker| worker.screen(shared, &next_block))?;
        self.report_faults()
    }

    fn finish_level(&mut self) -> Result<(), Stop> {
        let gauges = self.shared.gauges;
        let expanded = gauges.counts.expanded.load(Relaxed);
        loop {
            if gauges.is_paused() {
                self.attend()?;
            }
            self.work()?;
            if !gauges.is_paused() {
                break;
            }
        }
        let busy = gauges.counts.busy_nanos.swap(0, Relaxed);
        self.nanos_each = busy.checked_div(gauges.counts.expanded.load(Relaxed) - expanded).unwrap_or(self.nanos_each);
        Ok(self.judge_candidates()?)
    }

    fn work(&mut self) -> io::Result<()> {
        let shared = &self.shared;
        self.engaged = self.engaged.max(shared.plan.workers);
        self.pool.run(shared.plan.workers, &|worker| worker.work(shared))
    }

    /// Has the workers hand over all that they have found.
    pub(super) fn close(&mut self) -> io::Result<()> {
        let shared = &self.shared;
        self.pool.run(std::mem::take(&mut self.engaged), &|worker| worker.close(shared))
    }

    /// Deals with whatever made the workers pause.
    fn attend(&mut self) -> Result<(), Stop> {
        let gauges = self.shared.gauges;
        while gauges.stuck.swap(false, Relaxed) {
            self.make_room()?;
            // Still paused, they only finish their batches.
            self.work()?;
        }
        if let Some(cut) = gauges.interruption() {
            self.close()?;
            self.judge_candidates()?;
            self.report_faults()?;
            return Err(Ending::CutShort(cut).into());
        }
        if gauges.is_abandoned() {
            return Err(Ending::Abandoned.into());
        }
        if gauges.counts.distinct.load(Relaxed) >= self.shared.state_limit {
            return Err(Ending::CutShort(Cut::StateLimit).into());
        }
        if self.shared.seen.overflow.as_ref().is_some_and(|overflow| overflow.is_full()) {
            self.judge_candidates()?;
        }
        if self.shared.seen.is_crowded() || self.table_is_over_budget() {
            self.make_room()?;
        }
        self.checkpoints.poll()?;
        if gauges.elapsed() >= self.checkpoints.due {
            self.write_checkpoint()?;
        }
        self.set_alarm();
        gauges.set_paused(false);
        Ok(())
    }

    fn set_alarm(&self) {
        let (gauges, due) = (self.shared.gauges, self.checkpoints.due);
        let (now, review) = (gauges.elapsed(), gauges.elapsed() + BUDGET_REVIEW);
        gauges.set_alarm(if self.shared.plan.check_only && due <= now { review } else { review.min(due) });
    }

    /// Ends the search with the level's least fault, if there is one and the search does not keep going.
    fn report_faults(&mut self) -> Result<(), Stop> {
        let mut faults = std::mem::take(self.shared.faults.get_mut());
        faults.sort_unstable();
        self.reported.extend(&faults);
        for (fault, id) in faults {
            let path = self.path_to(id)?;
            if self.options.keep_going.is_none_or(|handler| handler(fault, &path).is_break()) {
                return Err(Ending::Fault { fault, path }.into());
            }
            if let Some(cut) = self.shared.gauges.interruption() {
                return Err(Ending::CutShort(cut).into());
            }
        }
        Ok(())
    }
}
