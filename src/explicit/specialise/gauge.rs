//! Whether a formula's tries pay, judged by the clock.
//!
//! A formula that often misses is timed with its tries and without. If it is faster without, it stays so for a while,
//! and then the tries get a longer chance. A costly formula on steps that goes on missing is tried once more, split
//! into its disjuncts. Every way gives the same results.

use std::time::{Duration, Instant};

const FIRST_TRIAL: u32 = 1024;
const MOST_DOUBLINGS: u32 = 8;
const PROBE_RUNS: u32 = 64;

/// After a trial in which every run missed, the tries rest for so many times its length.
const LONGEST_REST: u64 = 40;

/// A formula is split once its trial has doubled so often, if evaluating it takes at least this long.
const SPLIT_DOUBLINGS: u32 = 2;
const SPLIT_TIME: Duration = Duration::from_nanos(600);

/// One run in so many is timed.
const TIMING_PERIOD: u32 = 7;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Trial,
    Probe,
    Direct,
}

/// How a formula on steps is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepForm {
    Whole,
    Split,
    /// Without tries.
    Direct,
}

/// Calls, of which a sample is timed.
#[derive(Clone, Copy, Default)]
struct Clock {
    calls: u32,
    timed: u32,
    time: Duration,
}

impl Clock {
    #[inline(always)]
    fn count(&mut self, start: Option<Instant>) {
        self.calls += 1;
        if let Some(start) = start {
            // A thread that was put aside must not decide the matter.
            let limit = if self.timed > 8 { 16 * self.time / self.timed } else { Duration::MAX };
            (self.timed, self.time) = (self.timed + 1, self.time + start.elapsed().min(limit));
        }
    }

    fn total(self) -> Duration {
        self.time / self.timed.max(1) * self.calls
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    runs: u32,
    evaluations: u64,
    /// For single states, and for cohorts.
    clocks: [Clock; 2],
}

impl Tally {
    #[inline(always)]
    fn is_missing(&self) -> bool {
        4 * self.evaluations > self.runs.into()
    }

    fn time_of_run(&self) -> Duration {
        (self.clocks[0].total() + self.clocks[1].total()) / self.runs
    }
}

#[derive(Clone)]
pub struct Gauge {
    /// Whether the formula is split; `None` if it is not to be.
    pub is_split: Option<bool>,
    phase: Phase,
    /// The phase ends after so many runs.
    length: u32,
    /// How often the trial's length has doubled.
    doublings: u32,
    tally: Tally,
    last_trial: Tally,
}

impl Default for Gauge {
    fn default() -> Gauge {
        let (tally, last_trial) = Default::default();
        Gauge { is_split: None, phase: Phase::Trial, length: FIRST_TRIAL, doublings: 0, tally, last_trial }
    }
}

impl Gauge {
    pub fn of_step_formula(form: StepForm) -> Gauge {
        let phase = if form == StepForm::Direct { Phase::Direct } else { Phase::Trial };
        Gauge { is_split: Some(form == StepForm::Split), phase, ..Gauge::default() }
    }

    /// Each formula has two tasks in a step: one for the whole, and one for when it is split.
    #[inline(always)]
    pub fn step_task(&self, formula: usize) -> usize {
        2 * formula + usize::from(self.is_split == Some(true))
    }

    #[inline(always)]
    pub fn uses_tries(&self) -> bool {
        self.phase == Phase::Trial
    }

    #[inline(always)]
    fn is_in_doubt(&self) -> bool {
        self.uses_tries() && (self.tally.is_missing() || self.is_split == Some(true))
    }

    #[inline(always)]
    pub fn begin(&self, is_cohort: bool) -> Option<Instant> {
        let is_due = self.tally.clocks[usize::from(is_cohort)].calls.is_multiple_of(TIMING_PERIOD);
        (self.phase == Phase::Probe || is_due && self.is_in_doubt()).then(Instant::now)
    }

    #[inline(always)]
    pub fn end(&mut self, (is_cohort, start): (bool, Option<Instant>), runs: u32, evaluations: u64) {
        let tally = &mut self.tally;
        (tally.runs, tally.evaluations) = (tally.runs + runs, tally.evaluations + evaluations);
        tally.clocks[usize::from(is_cohort)].count(start);
        if tally.runs >= self.length {
            self.advance();
        }
    }

    #[cold]
    fn advance(&mut self) {
        let (is_in_doubt, tally, trial) = (self.is_in_doubt(), std::mem::take(&mut self.tally), self.last_trial);
        match self.phase {
            Phase::Trial if is_in_doubt => {
                (self.phase, self.length, self.last_trial) = (Phase::Probe, PROBE_RUNS, tally);
                return;
            }
            Phase::Probe => {
                let (time, is_ripe) = (tally.time_of_run(), self.doublings >= SPLIT_DOUBLINGS);
                if self.is_split == Some(false) && is_ripe && time >= SPLIT_TIME {
                    self.is_split = Some(true);
                } else if time * 5 < trial.time_of_run() * 4 && (self.is_split != Some(true) || !trial.is_missing()) {
                    self.is_split = self.is_split.filter(|is_split| !is_split);
                    let misses = trial.evaluations.clamp(trial.runs as u64 / 4, trial.runs.into());
                    let rest = LONGEST_REST * misses * misses / u64::from(trial.runs);
                    (self.phase, self.length) = (Phase::Direct, rest as u32);
                    return;
                } else if self.doublings == MOST_DOUBLINGS && time < trial.time_of_run() {
                    self.is_split = None;
                }
            }
            _ => {}
        }
        self.doublings = (self.doublings + 1).min(MOST_DOUBLINGS);
        (self.phase, self.length) = (Phase::Trial, FIRST_TRIAL << self.doublings);
    }
}
