//! Whether a formula's tries pay, judged by the clock.
//!
//! A formula that often misses is timed with its tries and without. If it is faster without, it stays so for a while,
//! and then the tries get a longer chance. Either way gives the same results.

use std::time::{Duration, Instant};

const FIRST_TRIAL: u32 = 1024;
const PROBE_RUNS: u32 = 64;

/// One run in so many is timed.
const TIMING_PERIOD: u32 = 7;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Trial,
    Probe,
    Direct,
}

#[derive(Clone, Default)]
pub struct Gauge {
    phase: Phase,
    runs: u32,
    /// How often the trial's length has doubled.
    doublings: u32,
    evaluations: u64,
    timed: u32,
    time: Duration,
    /// Of one run in the last trial.
    trial_time: Duration,
}

impl Gauge {
    #[inline(always)]
    pub fn uses_tries(&self) -> bool {
        self.phase == Phase::Trial
    }

    #[inline(always)]
    pub fn begin(&self) -> Option<Instant> {
        let is_of_interest = self.phase == Phase::Probe || self.uses_tries() && 4 * self.evaluations > self.runs.into();
        (is_of_interest && (self.phase == Phase::Probe || self.runs.is_multiple_of(TIMING_PERIOD))).then(Instant::now)
    }

    #[inline(always)]
    pub fn end(&mut self, start: Option<Instant>, evaluations: u64) {
        (self.runs, self.evaluations) = (self.runs + 1, self.evaluations + evaluations);
        if let Some(start) = start {
            // A thread that was put aside must not decide the matter.
            let limit = if self.timed > 8 { 16 * self.time / self.timed } else { Duration::MAX };
            (self.timed, self.time) = (self.timed + 1, self.time + start.elapsed().min(limit));
        }
        let trial = FIRST_TRIAL << self.doublings;
        if self.runs
            >= match self.phase {
                Phase::Trial => trial,
                Phase::Probe => PROBE_RUNS,
                Phase::Direct => 12 * trial,
            }
        {
            self.advance();
        }
    }

    #[cold]
    fn advance(&mut self) {
        let time = self.time / self.timed.max(1);
        let phase = match self.phase {
            Phase::Trial if 4 * self.evaluations > self.runs.into() && self.timed > 0 => Phase::Probe,
            Phase::Probe if time * 3 < self.trial_time * 2 => Phase::Direct,
            _ => Phase::Trial,
        };
        let doublings = (self.doublings + u32::from(phase == Phase::Trial)).min(8);
        *self = Gauge { phase, doublings, trial_time: time, ..Gauge::default() };
    }
}
