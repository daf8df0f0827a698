//! Whether cohorts pay, judged by the clock. They do not where neighbouring states have little in common.

use std::time::Instant;

/// So many cohorts are timed each way. Their medians are compared, as some span the end of a level.
const TIMED: usize = 7;

/// The number of cohorts between comparisons doubles from the first to the second, while the result stays the same.
const SPELLS: (usize, usize) = (128, 1 << 14);

pub struct Pace {
    is_together: bool,
    spell: usize,
    position: usize,
    /// When the last cohort began, and its size.
    last: Option<(Instant, usize)>,
    /// Nanoseconds a state: the usual way, then the other.
    times: Vec<u128>,
}

impl Default for Pace {
    fn default() -> Pace {
        Pace { is_together: true, spell: SPELLS.0, position: 0, last: None, times: Vec::new() }
    }
}

impl Pace {
    /// Tells whether the next states are to be expanded together.
    pub fn begin(&mut self, states: usize) -> bool {
        self.times.extend(self.last.take().map(|(start, states)| start.elapsed().as_nanos() / states as u128));
        if self.times.len() == 2 * TIMED {
            let (usual, other) = self.times.split_at_mut(TIMED);
            let [usual, other] = [usual, other].map(|times| *times.select_nth_unstable(TIMED / 2).1);
            let changes = other * 9 < usual * 8;
            self.spell = if changes { SPELLS.0 } else { (2 * self.spell).min(SPELLS.1) };
            (self.is_together, self.position) = (self.is_together != changes, 0);
            self.times.clear();
        }
        self.position += 1;
        self.last = (self.position > self.spell).then(|| (Instant::now(), states));
        self.is_together == (self.times.len() < TIMED)
    }
}
