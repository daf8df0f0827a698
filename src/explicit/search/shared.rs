//! What all workers see. They write to it once a block, not once a state.

use super::frontier::Block;
use super::seen::Seen;
use super::{Cut, Options};
use crate::engine::Statistics;
use crate::explicit::checkpoint;
use crate::explicit::liveness::Graph;
use crate::explicit::space::Fault;
use crate::explicit::store::{Id, Log, Spool, Store, collision_odds};
use crossbeam::utils::CachePadded;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub struct Shared<'a> {
    pub gauges: &'a Gauges,
    pub store: &'a Arc<Store>,
    pub plan: Plan,
    pub seen: Seen,
    /// Numbers from here on are free.
    pub next_id: CachePadded<AtomicU64>,
    pub current: CachePadded<Mutex<VecDeque<Block>>>,
    pub next: CachePadded<Mutex<VecDeque<Block>>>,
    pub queue_spool: Spool,
    pub log: CachePadded<Mutex<Log>>,
    pub log_spool: Spool,
    pub graph: Option<CachePadded<Mutex<Graph>>>,
    /// This level's: all of them if the search keeps going, else the least.
    pub faults: Mutex<Vec<(Fault, Id)>>,
    pub keep_going: bool,
    pub state_limit: u64,
}

/// How to work on one level.
#[derive(Clone, Copy)]
pub struct Plan {
    /// From 1; 0 while the initial states are queued.
    pub level: u32,
    /// The level is at the length limit.
    pub check_only: bool,
    pub workers: usize,
    /// The least and the most states in a block of the next level.
    pub block_states: (usize, usize),
    /// How many numbers a worker reserves at a time.
    pub id_range: u64,
}

impl Plan {
    /// For a level of `states` states that take about `nanos_each`, with `workers` at hand.
    pub fn new(level: u32, states: u64, nanos_each: u64, workers: usize) -> Plan {
        /// Less work than this is not worth waking a thread for.
        const WORTH_A_THREAD: u64 = 30_000;
        const LEAST_BLOCK_NANOS: u64 = 20_000;
        const MOST_BLOCK_NANOS: u64 = 2_000_000;
        let nanos_each = nanos_each.max(1);
        // Many blocks for each worker, so that all finish at about the same time.
        let share = states / (16 * workers as u64);
        let most = (MOST_BLOCK_NANOS / nanos_each).clamp(16, 4096);
        let least = if workers == 1 { most } else { share.max(LEAST_BLOCK_NANOS / nanos_each).clamp(1, most) };
        Plan {
            level,
            check_only: false,
            workers: (states.saturating_mul(nanos_each) / WORTH_A_THREAD).min(states).clamp(1, workers as u64) as usize,
            block_states: (least as usize, most as usize),
            id_range: share.clamp(256, 32 << 10),
        }
    }
}

impl Shared<'_> {
    pub fn report(&self, fault: Fault, id: Id) {
        if fault == Fault::Abandon {
            return self.gauges.abandon();
        }
        let mut faults = self.faults.lock();
        match faults.first_mut() {
            Some(least) if !self.keep_going => *least = (fault, id).min(*least),
            _ => faults.push((fault, id)),
        }
    }
}

#[derive(Default)]
pub struct Counts {
    pub distinct: AtomicU64,
    pub generated: AtomicU64,
    pub expanded: AtomicU64,
    pub initial: AtomicU64,
    /// The level being expanded, and how many states it and those before it have.
    pub level: AtomicU64,
    pub through_level: AtomicU64,
    /// Spent by workers on this level.
    pub busy_nanos: AtomicU64,
    pub shared_nanos: AtomicU64,
}

impl Counts {
    pub fn save(&self) -> checkpoint::Counts {
        checkpoint::Counts {
            distinct: self.distinct.load(Relaxed),
            generated: self.generated.load(Relaxed),
            expanded: self.expanded.load(Relaxed),
            initial: self.initial.load(Relaxed),
            level: self.level.load(Relaxed) as u32,
            through_level: self.through_level.load(Relaxed),
        }
    }

    pub fn restore(&self, saved: checkpoint::Counts) {
        self.distinct.store(saved.distinct, Relaxed);
        self.generated.store(saved.generated, Relaxed);
        self.expanded.store(saved.expanded, Relaxed);
        self.initial.store(saved.initial, Relaxed);
        self.level.store(saved.level.into(), Relaxed);
        self.through_level.store(saved.through_level, Relaxed);
    }
}

/// The counts and signals, which the thread that keeps the time sees too.
pub struct Gauges {
    pub counts: CachePadded<Counts>,
    /// Workers are to return to the coordinator.
    pause: AtomicBool,
    /// A worker cannot finish its batch until the table has more room.
    pub stuck: AtomicBool,
    abandoned: AtomicBool,
    cancel: Arc<AtomicBool>,
    start: Instant,
    time_limit: Duration,
    /// When to pause next, in milliseconds since the start.
    alarm: AtomicU64,
}

impl Gauges {
    pub fn new(options: &Options) -> Gauges {
        Gauges {
            counts: CachePadded::default(),
            pause: AtomicBool::new(false),
            stuck: AtomicBool::new(false),
            abandoned: AtomicBool::new(false),
            cancel: Arc::clone(&options.limits.cancel),
            start: options.start,
            time_limit: options.limits.time.unwrap_or(Duration::MAX),
            alarm: AtomicU64::new(u64::MAX),
        }
    }

    #[inline(always)]
    pub fn is_paused(&self) -> bool {
        // Only the coordinator may end a pause, or it would take a level that was left for one that is done.
        if self.cancel.load(Relaxed) {
            self.set_paused(true);
        }
        self.pause.load(Relaxed)
    }

    pub fn set_paused(&self, paused: bool) {
        self.pause.store(paused, Relaxed);
    }

    fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
        self.set_paused(true);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Relaxed)
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn set_alarm(&self, elapsed: Duration) {
        self.alarm.store(u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX), Relaxed);
    }

    pub fn ring_if_due(&self) {
        let elapsed = self.elapsed();
        if elapsed >= self.time_limit || elapsed.as_millis() > u128::from(self.alarm.load(Relaxed)) {
            self.set_paused(true);
        }
    }

    /// Why the user wants the search to stop, if so.
    pub fn interruption(&self) -> Option<Cut> {
        if self.cancel.load(Relaxed) {
            return Some(Cut::Cancelled);
        }
        (self.time_limit != Duration::MAX && self.elapsed() >= self.time_limit).then_some(Cut::Time)
    }

    pub fn statistics(&self) -> Statistics {
        let checkpoint::Counts { distinct, generated, expanded, initial, level, through_level } = self.counts.save();
        Statistics {
            distinct,
            generated,
            queued: distinct.saturating_sub(expanded),
            initial,
            depth: u64::from(level) + u64::from(distinct > through_level),
            collision_odds: collision_odds(distinct),
            elapsed: self.elapsed(),
            ..Statistics::default()
        }
    }
}
