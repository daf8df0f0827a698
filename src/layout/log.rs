//! What an evaluation read, and where it forked.

use super::Cell;
use crate::value::Value;

/// An evaluation that logs more than this is not worth learning from.
const MOST_EVENTS: usize = 1 << 18;

/// Something that a result depended on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Cell(Cell),
    /// Which members of a class are present.
    Class(u32),
    /// Something outside the state.
    Effect,
    /// The order or the names of symmetric values.
    Tie,
}

/// The number of a branch, or the cell of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Read(Source),
    /// So many branches follow, unless one settles the matter: a false one, or a true one if it says so.
    Fork(u32, bool),
    /// A branch follows for each member of this collection.
    ForkMembers(u32),
    Branch(Choice),
    Join,
    /// The branch, or the whole evaluation, gave false.
    False,
    /// The evaluation gave its result with this number.
    Result(u32),
}

/// The sources of a cached value.
#[derive(Clone, Copy, Default)]
pub struct Reads {
    start: u32,
    len: u32,
}

impl Reads {
    #[inline(always)]
    pub fn to_value(self) -> Value {
        Value::index((self.start as usize) << 24 | self.len as usize)
    }

    #[inline(always)]
    pub fn from_value(value: Value) -> Reads {
        Reads { start: (value.bits() >> 25) as u32, len: (value.bits() >> 1) as u32 & 0xff_ffff }
    }
}

#[derive(Default)]
pub struct Log {
    is_recording: bool,
    is_forking: bool,
    /// Whether forks beyond the replayed choices are recorded.
    will_fork: bool,
    /// The choices still to be replayed, the next one last.
    path: Vec<Choice>,
    events: Vec<Event>,
    /// The events before this one led to the replayed task.
    start: usize,
    cached: Vec<Source>,
    sorted: Vec<Source>,
}

impl Log {
    /// Starts an evaluation that takes the given choices, the first one last.
    pub fn begin(&mut self, path: &[Choice], is_recording: bool, will_fork: bool) {
        self.events.clear();
        self.path.clear();
        self.path.extend_from_slice(path);
        (self.start, self.is_recording, self.will_fork) = (0, is_recording, will_fork);
        self.is_forking = will_fork || !path.is_empty();
    }

    /// Ends the evaluation, and tells whether all of it was recorded.
    pub fn end(&mut self) -> bool {
        self.is_forking = false;
        std::mem::take(&mut self.is_recording)
    }

    /// The events up to the last replayed choice, and those after it.
    pub fn events(&self) -> (&[Event], &[Event]) {
        self.events.split_at(self.start)
    }

    /// No cached value is used any more.
    pub fn forget(&mut self) {
        self.cached.clear();
    }

    #[inline(always)]
    pub fn is_forking(&self) -> bool {
        self.is_forking
    }

    pub fn set_forking(&mut self, is_forking: bool) -> bool {
        std::mem::replace(&mut self.is_forking, is_forking)
    }

    pub fn is_recording(&self) -> bool {
        self.is_recording
    }

    pub fn set_recording(&mut self, is_recording: bool) -> bool {
        std::mem::replace(&mut self.is_recording, is_recording)
    }

    /// Drops the events since a position.
    pub fn rewind(&mut self, position: usize, is_recording: bool) {
        self.events.truncate(position);
        self.is_recording = is_recording;
    }

    pub fn sources(&self, reads: Reads) -> &[Source] {
        &self.cached[reads.start as usize..][..reads.len as usize]
    }

    pub fn next_choice(&mut self) -> Option<Choice> {
        let choice = self.path.pop()?;
        self.start = self.events.len();
        self.is_forking = self.will_fork || !self.path.is_empty();
        Some(choice)
    }

    #[inline(always)]
    pub fn push(&mut self, event: Event) {
        if self.is_recording {
            self.events.push(event);
            self.is_recording = self.events.len() < MOST_EVENTS;
        }
    }

    #[inline(always)]
    pub fn read(&mut self, source: Source) {
        self.push(Event::Read(source));
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.events.len()
    }

    /// What was read since a position, to be repeated whenever the value that came of it is used again.
    #[inline(always)]
    pub fn reads_since(&mut self, position: usize) -> Reads {
        if self.is_recording && position < self.events.len() { self.gather(position) } else { Reads::default() }
    }

    fn gather(&mut self, position: usize) -> Reads {
        let start = self.cached.len();
        let sources = self.events[position..]
            .iter()
            .filter_map(|event| if let Event::Read(source) = event { Some(*source) } else { None });
        if self.events.len() - position <= 32 {
            for source in sources {
                if !self.cached[start..].contains(&source) {
                    self.cached.push(source);
                }
            }
        } else {
            // The first read of each source keeps its place: later reads may have depended on it.
            self.sorted.clear();
            for source in sources {
                if let Err(at) = self.sorted.binary_search(&source) {
                    self.sorted.insert(at, source);
                    self.cached.push(source);
                }
            }
        }
        self.is_recording = self.cached.len() < 16 * MOST_EVENTS;
        Reads { start: start as u32, len: (self.cached.len() - start) as u32 }
    }

    #[inline(always)]
    pub fn repeat(&mut self, reads: Reads) {
        if reads.len > 0 {
            for at in reads.start..reads.start + reads.len {
                self.read(self.cached[at as usize]);
            }
        }
    }
}
