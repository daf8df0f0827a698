//! Dealing out runs to threads. The result is that of making the runs in order, and stopping at the first that fails.

use super::order::Order;
use super::tracker::{Flaw, Path};
use super::walker::Walker;
use crate::engine::Statistics;
use crate::eval::Runtime;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const REPORT_PERIOD: Duration = Duration::from_millis(100);

/// A run that did not end well.
pub struct Failure {
    pub run: u64,
    pub flaw: Flaw,
    /// If the walker left a trail.
    pub path: Option<Path>,
    /// As it was at the start of the run.
    pub order: Order,
}

/// What some runs in a row gave.
#[derive(Default)]
pub struct Tally {
    pub runs: u64,
    /// The steps of each branch.
    pub taken: Vec<u64>,
    pub failure: Option<Failure>,
}

#[derive(Default)]
struct Ledger {
    /// Of all runs up to the first that is missing or has failed.
    total: Tally,
    /// Those beyond, by their first run.
    waiting: BTreeMap<u64, Tally>,
    reported: Duration,
}

pub struct Crew {
    /// A thread takes so many runs at a time.
    shift: u64,
    next: AtomicU64,
    /// No run from this one on is needed.
    end: AtomicU64,
    ledger: Mutex<Ledger>,
}

impl Crew {
    pub fn new(runs: u64, shift: u64) -> Crew {
        Crew { shift, next: AtomicU64::new(0), end: AtomicU64::new(runs), ledger: Mutex::default() }
    }

    pub fn work(&self, walker: &mut Walker) {
        loop {
            let (first, mut tally) = (self.next.fetch_add(self.shift, Relaxed), Tally::default());
            walker.order().reset();
            for run in (first..first + self.shift).take_while(|&run| run < self.end.load(Relaxed)) {
                if let Err(flaw) = walker.run(run) {
                    let path = walker.tracker.plain.trail.is_some().then(|| walker.tracker.path());
                    tally.failure = Some(Failure { run, flaw, path, order: walker.order().clone() });
                    self.end.fetch_min(run, Relaxed);
                    break;
                }
                walker.order().learn();
                tally.runs += 1;
            }
            if tally.runs == 0 && tally.failure.is_none() {
                return;
            }
            tally.taken = walker.taken.iter_mut().map(std::mem::take).collect();
            self.enter(first, tally, walker.tracker.context.m.runtime);
        }
    }

    fn enter(&self, first: u64, tally: Tally, runtime: &Runtime) {
        let Ledger { total, waiting, reported } = &mut *self.ledger.lock();
        waiting.insert(first, tally);
        while total.failure.is_none()
            && let Some(next) = waiting.remove(&total.runs)
        {
            total.taken.resize(next.taken.len(), 0);
            total.taken.iter_mut().zip(next.taken).for_each(|(sum, more)| *sum += more);
            (total.runs, total.failure) = (total.runs + next.runs, next.failure);
        }
        let statistics = total.statistics(runtime);
        if statistics.elapsed >= *reported + REPORT_PERIOD {
            *reported = statistics.elapsed;
            runtime.observer.progress(&statistics);
        }
        *runtime.statistics.lock() = statistics;
    }

    /// A violation in a later run counts if an earlier one was merely stopped.
    pub fn into_tally(self) -> Tally {
        let Ledger { mut total, waiting, .. } = self.ledger.into_inner();
        let violation = waiting.into_values().filter_map(|tally| tally.failure).find(|failure| !failure.flaw.is_stop());
        if total.failure.as_ref().is_some_and(|failure| failure.flaw.is_stop()) && violation.is_some() {
            total.failure = violation;
        }
        total
    }
}

impl Tally {
    pub fn statistics(&self, runtime: &Runtime) -> Statistics {
        let steps = self.taken.iter().sum();
        let sample = crate::engine::Sample { runs: self.runs, steps, seed: runtime.limits.seed };
        Statistics {
            generated: steps + self.runs,
            sample: Some(sample),
            elapsed: runtime.start.elapsed(),
            ..Statistics::default()
        }
    }
}
