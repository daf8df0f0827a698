//! What every way of checking a model has in common: a model and limits in, an outcome out.

mod outcome;
mod restate;

pub use outcome::*;

use crate::ir::Model;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub trait Engine {
    fn check(&self, model: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome;
}

#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// Default: every core that the process may use.
    pub workers: Option<usize>,
    pub time: Option<Duration>,
    /// At most this many steps from an initial state.
    pub length: Option<u32>,
    /// In bytes. Default: taken from the machine and the cgroup.
    pub memory: Option<u64>,
    /// Where spill files and checkpoints go.
    pub state_dir: Option<PathBuf>,
    /// Zero means never. Default: every few minutes, and more rarely where that would cost much.
    pub checkpoint_every: Option<Duration>,
    /// Continue from the checkpoint.
    pub resume: bool,
    /// For the spec's random choices.
    pub seed: u64,
    /// Set it to stop the run, which then is `Incomplete`.
    pub cancel: Arc<AtomicBool>,
    /// The spec may run commands, and write outside its folder and the working directory.
    pub allow_exec: bool,
    /// Note which subexpressions are reached.
    pub tracks_coverage: bool,
    /// Leave out what a property says of the first state alone, as TLC's simulator does.
    pub skips_initial_properties: bool,
}

/// Hears of a run while it lasts, from any thread.
pub trait Observer: Sync {
    /// Called several times a second.
    fn progress(&self, _statistics: &Statistics) {}
    fn phase(&self, _phase: Phase, _statistics: &Statistics) {}
    /// A search has found all states up to this depth.
    fn level(&self, _statistics: &Statistics) {}
    /// Something that the user should know about the run's files.
    fn notice(&self, _message: &str) {}
    /// A line from the spec's `Print`.
    fn print(&self, _line: &str) {}
    /// A violation that does not end the run, because the engine was told to continue.
    fn violation(&self, _outcome: &Outcome) {}
}

impl Observer for () {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    InitialStatesBegin,
    InitialStatesEnd,
    LivenessBegin,
    LivenessEnd,
    CheckpointBegin,
    CheckpointEnd,
}
