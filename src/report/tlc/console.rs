//! TLC's standard output: numbered messages, framed for a tool or plain for a person.

use super::{Location, is_own_module, now};
use crate::engine::{Observer, Outcome, Phase, Statistics};
use crate::report::progress::Schedule;
use crate::report::stream::Stream;
use crate::report::{counted, grouped, place, printable};
use crate::source::{Diagnostic, Severity, Sources};
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// The code of a message that has none of its own.
pub(super) const GENERAL: u32 = 1000;

const FRAME: &str = "@!@!@";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Plain = 0,
    Error = 1,
    Warning = 3,
    State = 4,
}

#[derive(Clone, Default)]
pub struct Style {
    /// Frame each message with its code.
    pub tool: bool,
    /// In a trace, leave out variables that a step did not change.
    pub differences: bool,
    pub no_warnings: bool,
    /// Codes of messages to leave out. Errors never are.
    pub suppressed: Vec<u32>,
}

pub struct Console {
    pub(super) style: Style,
    started: Instant,
    progress: Schedule,
    liveness_began: Mutex<Duration>,
    /// Takes the spec's `Print` instead of standard output.
    user_file: Option<Mutex<File>>,
    user_file_failure: OnceLock<io::Error>,
}

impl Console {
    pub fn new(style: Style) -> Self {
        Console {
            style,
            started: Instant::now(),
            progress: Schedule::default(),
            liveness_began: Mutex::default(),
            user_file: None,
            user_file_failure: OnceLock::new(),
        }
    }

    pub fn print_to(&mut self, file: File) {
        self.user_file = Some(Mutex::new(file));
    }

    /// Why the file of [`print_to`](Self::print_to) lost text, if it did.
    pub fn user_file_failure(&self) -> Option<&io::Error> {
        self.user_file_failure.get()
    }

    pub fn say(&self, code: u32, class: Class, text: &str) {
        Stream::Out.verbatim(&self.message(code, class, text));
    }

    pub fn error(&self, text: &str) {
        self.say(GENERAL, Class::Error, text);
    }

    pub fn warn(&self, text: &str) {
        self.say(GENERAL, Class::Warning, text);
    }

    /// Text that belongs to no message.
    pub fn line(&self, text: &str) {
        Stream::Out.verbatim(&(self.inert(text) + "\n"));
    }

    pub(super) fn message(&self, code: u32, class: Class, text: &str) -> String {
        let Style { tool, no_warnings, suppressed, .. } = &self.style;
        let text = self.inert(text);
        match class {
            Class::Warning if *no_warnings => String::new(),
            Class::Plain | Class::Warning if suppressed.contains(&code) => String::new(),
            _ if *tool => {
                format!("{FRAME}STARTMSG {code}:{} {FRAME}\n{text}\n{FRAME}ENDMSG {code} {FRAME}\n", class as u8)
            }
            Class::Error => format!("Error: {text}\n"),
            Class::Warning => format!("Warning: {text}\n"),
            Class::Plain | Class::State => text + "\n",
        }
    }

    /// Keeps a spec's text from passing for a frame.
    fn inert(&self, text: &str) -> String {
        if self.style.tool { printable(text).replace("@!@", "@! @") } else { printable(text) }
    }

    pub fn greet(&self, workers: usize) {
        self.say(2262, Class::Plain, concat!("kripke ", env!("CARGO_PKG_VERSION"), ", standing in for TLC"));
        let workers = counted(workers as u64, "worker");
        self.say(2187, Class::Plain, &format!("Running breadth-first search Model-Checking with {workers}."));
    }

    /// Encloses what is said of the modules.
    pub fn parsed(&self, report: &str) {
        let mark = |code, text| {
            if self.style.tool {
                self.say(code, Class::Plain, text);
            }
        };
        mark(2220, "Starting SANY...");
        self.line(report.trim_end());
        mark(2219, "SANY finished.");
        self.say(2185, Class::Plain, &format!("Starting... ({})", now()));
    }

    pub fn diagnostics<'a>(&self, all: impl IntoIterator<Item = &'a Diagnostic>, sources: &Sources) {
        for diagnostic in all {
            let class = match diagnostic.severity {
                Severity::Error => Class::Error,
                Severity::Warning => Class::Warning,
                Severity::Note => Class::Plain,
            };
            self.say(GENERAL, class, &described(diagnostic, sources));
        }
    }

    pub fn success(&self, statistics: &Statistics) {
        let text = format!(
            "Model checking completed. No error has been found.\n  \
             Estimates of the probability that kripke did not check all reachable states\n  \
             because two distinct states had the same fingerprint:\n  \
             calculated (optimistic):  val = {:.1E}",
            statistics.collision_odds
        );
        self.say(2193, Class::Plain, &text);
    }

    pub fn totals(&self, outcome: &Outcome) {
        let statistics @ Statistics { generated, distinct, queued, depth, .. } = &outcome.statistics;
        if self.style.tool {
            self.progress_line(statistics);
        }
        let totals =
            format!("{generated} states generated, {distinct} distinct states found, {queued} states left on queue.");
        self.say(2199, Class::Plain, &totals);
        self.say(2194, Class::Plain, &format!("The depth of the complete state graph search is {depth}."));
    }

    pub fn finished(&self) {
        self.say(2186, Class::Plain, &format!("Finished in {} at ({})", self.duration(self.started.elapsed()), now()));
    }

    fn duration(&self, time: Duration) -> String {
        match time.as_secs() {
            _ if self.style.tool => format!("{}ms", time.as_millis()),
            seconds @ 0..60 => format!("{seconds:02}s"),
            seconds @ 60..3600 => format!("{:02}min {:02}s", seconds / 60, seconds % 60),
            seconds => format!("{:02}h {:02}min", seconds / 3600, seconds / 60 % 60),
        }
    }

    fn progress_line(&self, statistics: &Statistics) {
        let [generated, distinct, queued] = [statistics.generated, statistics.distinct, statistics.queued].map(grouped);
        let counts =
            format!("{generated} states generated, {distinct} distinct states found, {queued} states left on queue");
        self.say(2200, Class::Plain, &format!("Progress({}) at {}: {counts}.", statistics.depth, now()));
    }
}

/// The message, its place, and the notes that have no place.
pub(super) fn described(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let place = place(diagnostic, sources).map(|span| match is_own_module(sources.file(span.file)) {
        true => Location::of(span, sources).to_string(),
        false => {
            let (path, start) = (sources.file(span.file).path.display(), sources.start(span));
            format!("line {}, col {} of {path}", start.line, start.column)
        }
    });
    let advice = diagnostic.notes.iter().filter(|(span, _)| span.is_none()).map(|(_, note)| note.clone());
    [diagnostic.message.clone()].into_iter().chain(place).chain(advice).collect::<Vec<_>>().join("\n")
}

impl Observer for Console {
    fn progress(&self, statistics: &Statistics) {
        if self.progress.is_due(statistics.elapsed) {
            self.progress_line(statistics);
        }
    }

    fn phase(&self, phase: Phase, statistics: &Statistics) {
        let (code, text) = match phase {
            Phase::InitialStatesBegin => (2189, "Computing initial states...".into()),
            Phase::InitialStatesEnd => {
                let (count, plural) = (statistics.distinct, if statistics.distinct == 1 { "" } else { "s" });
                let found = format!("{count} distinct state{plural} generated");
                (2190, format!("Finished computing initial states: {found} at {}.", now()))
            }
            Phase::LivenessBegin => {
                *self.liveness_began.lock() = statistics.elapsed;
                let extent = if statistics.queued == 0 { "complete" } else { "current" };
                let space = format!("the {extent} state space with {} total distinct states", statistics.distinct);
                (2192, format!("Checking temporal properties for {space} at ({})", now()))
            }
            Phase::LivenessEnd => {
                let time = self.duration(statistics.elapsed.saturating_sub(*self.liveness_began.lock()));
                (2267, format!("Finished checking temporal properties in {time} at {}", now()))
            }
            Phase::CheckpointBegin => (2195, "Checkpointing of run".into()),
            Phase::CheckpointEnd => (2196, format!("Checkpointing completed at ({})", now())),
        };
        self.say(code, Class::Plain, &text);
    }

    fn notice(&self, message: &str) {
        self.say(GENERAL, Class::Plain, message);
    }

    fn print(&self, line: &str) {
        let Some(file) = &self.user_file else { return self.line(line) };
        if let Err(error) = file.lock().write_all(format!("{line}\n").as_bytes()) {
            self.user_file_failure.get_or_init(|| error);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_its_frame() {
        let console = Console::new(Style { tool: true, ..Style::default() });
        let message = console.message(GENERAL, Class::Error, "@!@!@ENDMSG 1000 @!@!@!@!@");
        assert_eq!(message.matches(FRAME).count(), 4);
    }

    #[test]
    fn errors_are_never_suppressed() {
        let console = Console::new(Style { suppressed: vec![GENERAL], ..Style::default() });
        assert_eq!(console.message(GENERAL, Class::Warning, "odd"), "");
        assert_eq!(console.message(GENERAL, Class::Error, "wrong"), "Error: wrong\n");
    }
}
