//! Standard output and standard error. A reader that went away is no fault; any other lost output is.

use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

static FAILURE: OnceLock<io::Error> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    /// Writes text that may hold colours, which are dropped unless a terminal wants them.
    pub fn styled(self, text: &str) {
        match self {
            Stream::Out => self.send(anstream::stdout().lock(), text),
            Stream::Err => self.send(anstream::stderr().lock(), text),
        }
    }

    /// Writes text exactly.
    pub fn verbatim(self, text: &str) {
        match self {
            Stream::Out => self.send(io::stdout().lock(), text),
            Stream::Err => self.send(io::stderr().lock(), text),
        }
    }

    /// In columns. A file or a pipe counts as 100 wide.
    pub fn width(self) -> usize {
        let terminal = if self == Stream::Out { console::Term::stdout() } else { console::Term::stderr() };
        terminal.size_checked().map_or(100, |(_, columns)| usize::from(columns).max(40))
    }

    fn send(self, mut sink: impl Write, text: &str) {
        if let Err(error) = sink.write_all(text.as_bytes()).and_then(|()| sink.flush())
            && error.kind() != ErrorKind::BrokenPipe
            && self == Stream::Out
        {
            FAILURE.get_or_init(|| error);
        }
    }
}

/// Why standard output lost text, if it did.
pub fn failure() -> Option<&'static io::Error> {
    FAILURE.get()
}
