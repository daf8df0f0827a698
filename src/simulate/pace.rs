//! Whether specialising pays, judged by the clock. Where states hardly ever share their parts, it does not.
//! Either way a run takes the same steps.

use std::time::{Duration, Instant};

/// The first trial of the specialised model. Each later one is twice as long, as its tries may need time to fill.
const FIRST_TRIAL: Duration = Duration::from_millis(12);

/// A trial that loses by a factor of two is followed by plain steps for this many times as long.
const PENALTY: f64 = 12.0;

#[derive(Clone, Copy, Default)]
struct Stretch {
    states: u64,
    time: Duration,
}

impl Stretch {
    fn cost(self) -> f64 {
        self.time.as_secs_f64() / self.states.max(1) as f64
    }
}

pub struct Pace {
    since: Instant,
    plain: Stretch,
    trial: Stretch,
    trial_time: Duration,
    /// Until the next trial.
    plain_time: Duration,
}

impl Pace {
    pub fn new() -> Pace {
        let (plain, trial) = Default::default();
        Pace { since: Instant::now(), plain, trial, trial_time: FIRST_TRIAL, plain_time: Duration::ZERO }
    }

    #[inline]
    pub fn is_specialised(&self) -> bool {
        self.plain_time.is_zero()
    }

    /// So many states have passed since the clock was resumed. Without a generation, they all were plain.
    pub fn note(&mut self, states: u64, has_generation: bool) {
        let time = self.since.elapsed();
        let stretch = if has_generation && self.is_specialised() { &mut self.trial } else { &mut self.plain };
        *stretch = Stretch { states: stretch.states + states, time: stretch.time + time };
        self.plain_time = self.plain_time.saturating_sub(time);
        if self.trial.time >= self.trial_time {
            let trial = std::mem::take(&mut self.trial);
            if self.plain.states < trial.states / 64 {
                // The first plain steps were cold, so their cost is measured again now and then.
                self.plain_time = trial.time / 64;
            } else if trial.cost() > self.plain.cost() {
                self.plain_time = trial.time.mul_f64(PENALTY * (trial.cost() / self.plain.cost() - 1.0).min(1.0));
            }
            self.trial_time = (2 * self.trial_time).min(Duration::from_secs(2));
        }
    }

    pub fn resume(&mut self) {
        self.since = Instant::now();
    }
}
