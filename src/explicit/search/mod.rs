//! Breadth-first search of a [`Space`], level by level, on every core.
//!
//! Workers share nothing for each state but the fingerprint table. Whatever needs that table to itself (growing it,
//! spilling it, a checkpoint) happens in a pause, and is then shared out among the same workers.

mod checkpoints;
mod coordinator;
mod frontier;
mod output;
mod path;
mod pool;
mod seen;
mod shared;
mod temporal;
mod worker;

use super::space::{Fault, STACK_BYTES, Space};
use super::store::{Folder, Store};
use crate::engine::{Limits, Observer, Statistics};
use crate::ir::temporal::Problem;
use coordinator::Search;
use crossbeam::channel::{RecvTimeoutError, bounded};
use shared::Gauges;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{io, thread};

/// A state, as its [`Space`] writes it.
pub type Record = Vec<u8>;

/// Hears of a fault and the path to it. `Break` ends the search with that fault.
pub type FaultHandler<'a> = &'a (dyn Fn(Fault, &[Record]) -> ControlFlow<()> + Sync);

#[derive(Clone)]
pub struct Options<'a> {
    pub limits: &'a Limits,
    /// The time limit counts from here.
    pub start: Instant,
    /// Stop soon after finding this many states.
    pub state_limit: Option<u64>,
    /// Hears of every fault outside Init, at the end of its level, in place of the search ending.
    pub keep_going: Option<FaultHandler<'a>>,
    /// Liveness, over the space's atoms.
    pub problem: Option<&'a Problem>,
    /// Without one there are no checkpoints.
    pub identity: Option<Identity>,
    /// Continue from the identity's checkpoint. A run of several searches does so in one of them only.
    pub resume: bool,
}

/// What a checkpoint belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// A hash of the model's meaning.
    pub model: u128,
    /// States stand for their orbits under a symmetry.
    pub is_reduced: bool,
}

impl<'a> Options<'a> {
    pub fn new(limits: &'a Limits) -> Self {
        Options {
            limits,
            start: Instant::now(),
            state_limit: None,
            keep_going: None,
            problem: None,
            identity: None,
            resume: limits.resume,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub statistics: Statistics,
    pub ending: Ending,
    /// The part of the elapsed time in which workers shared the work. The liveness check does not count.
    pub shared_time: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete {
        /// No behaviour satisfies the problem's assumptions.
        vacuous: bool,
    },
    /// The least fault of the first level that has any.
    Fault {
        fault: Fault,
        /// From an initial state to the faulty one. Empty for a fault in Init.
        path: Vec<Record>,
    },
    Lasso {
        property: usize,
        path: Vec<Record>,
        /// The state that follows the last one.
        loop_start: usize,
        /// So many first states refute the property, whatever follows them.
        refuting_prefix: Option<usize>,
    },
    CutShort(Cut),
    /// The space asked for it, by [`Fault::Abandon`]. Once time is up or the run is cancelled, that gives `CutShort`.
    Abandoned,
    SystemError(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Time,
    Cancelled,
    /// States at the greatest length were checked, but not expanded.
    Length,
    StateLimit,
}

/// Why a search goes no further.
enum Stop {
    Ended(Ending),
    Failed(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Failed(error)
    }
}

impl From<Ending> for Stop {
    fn from(ending: Ending) -> Stop {
        Stop::Ended(ending)
    }
}

/// Searches on threads of its own, while this one keeps the time and reports progress.
pub fn run(space: &dyn Space, options: &Options, observer: &dyn Observer) -> Report {
    let limits = options.limits;
    let store = Store::new(limits.memory, options.problem.is_some(), Folder::new(limits.state_dir.as_deref()));
    let gauges = Gauges::new(options);
    let stop = thread::scope(|scope| {
        let (sender, finished) = bounded::<()>(0);
        let search = worker_thread(0).spawn_scoped(scope, || {
            let _finishes_on_drop = sender;
            Search::run(space, options, observer, &store, &gauges)
        });
        let search = match search {
            Ok(search) => search,
            Err(error) => return Stop::Failed(pool::no_thread(&error)),
        };
        for tick in 1u64.. {
            if finished.recv_timeout(Duration::from_millis(20)) != Err(RecvTimeoutError::Timeout) {
                break;
            }
            gauges.ring_if_due();
            store.review(space.bytes_used());
            if tick % 5 == 0 {
                store.folder.take_notices().iter().for_each(|notice| observer.notice(notice));
                observer.progress(&gauges.statistics());
            }
        }
        search.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    store.folder.take_notices().iter().for_each(|notice| observer.notice(notice));
    let ending = match stop {
        Stop::Ended(ending) => ending,
        Stop::Failed(error) => Ending::SystemError(store.folder.describe(&error)),
    };
    let shared_time = Duration::from_nanos(gauges.counts.shared_nanos.load(Relaxed));
    Report { statistics: gauges.statistics(), ending, shared_time }
}

fn worker_thread(index: usize) -> thread::Builder {
    thread::Builder::new().name(format!("worker {index}")).stack_size(STACK_BYTES)
}
