//! News of a running check, on standard error: one live line on a terminal, and an occasional plain one in a log.

use super::stream::Stream;
use super::text::{duration, totals};
use super::{grouped, printable};
use crate::engine::{Observer, Phase, Statistics};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::time::Duration;

/// A shorter run shows no progress, and pays nothing for it.
const QUIET: Duration = Duration::from_millis(200);

/// When a log is due its next line: soon at first, then once a minute.
#[derive(Default)]
pub struct Schedule {
    last: Mutex<Duration>,
}

impl Schedule {
    pub fn is_due(&self, elapsed: Duration) -> bool {
        let mut last = self.last.lock();
        let due = elapsed >= *last + (*last).clamp(Duration::from_secs(3), Duration::from_secs(60));
        if due {
            *last = elapsed;
        }
        due
    }
}

pub struct Progress {
    prints: Stream,
    bar: OnceLock<ProgressBar>,
    log: Schedule,
    activity: Mutex<&'static str>,
}

impl Progress {
    /// The spec's `Print` goes to `prints`.
    pub fn new(prints: Stream) -> Self {
        Progress { prints, bar: OnceLock::new(), log: Schedule::default(), activity: Mutex::new("searching") }
    }

    /// Writes above the live line.
    fn line(&self, stream: Stream, text: &str) {
        let write = || stream.verbatim(&(printable(text) + "\n"));
        self.bar.get().map_or_else(write, |bar| bar.suspend(write));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

impl Observer for Progress {
    fn progress(&self, statistics: &Statistics) {
        let elapsed = statistics.elapsed;
        if elapsed < QUIET {
            return;
        }
        let states = if statistics.sample.is_some() { statistics.generated } else { statistics.distinct };
        let rate = grouped((states as f64 / elapsed.as_secs_f64()) as u64);
        let rate = if states > 0 { format!(", {rate} states/s") } else { String::new() };
        let line = format!("{}, {}: {}{rate}", duration(elapsed), self.activity.lock(), totals(statistics));
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
            ProgressBar::new_spinner().with_style(style)
        });
        if !bar.is_hidden() {
            bar.set_message(line);
            bar.tick();
        } else if self.log.is_due(elapsed) {
            Stream::Err.verbatim(&(line + "\n"));
        }
    }

    fn phase(&self, phase: Phase, statistics: &Statistics) {
        *self.activity.lock() = match phase {
            Phase::InitialStatesBegin => "initial states",
            Phase::LivenessBegin => "checking liveness",
            Phase::CheckpointBegin => "writing a checkpoint",
            Phase::InitialStatesEnd | Phase::LivenessEnd | Phase::CheckpointEnd => "searching",
        };
        self.progress(statistics);
    }

    fn notice(&self, message: &str) {
        self.line(Stream::Err, &format!("note: {message}"));
    }

    fn print(&self, line: &str) {
        self.line(self.prints, line);
    }
}
