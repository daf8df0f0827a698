//! The predecessor log: about five bytes for each state, from which the way to it is found again.
//!
//! An entry names the parent and gives enough of the state's fingerprint to pick it among the parent's successors.

use super::{Blob, Id, Spool, varint};
use crate::explicit::space::Fingerprint;
use std::io;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Emitted by this share of the initial states.
    Initial {
        part: u32,
        parts: u32,
    },
    Successor {
        parent: Id,
    },
}

/// The low bits of a fingerprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Short(u32),
    Long(u64),
}

impl Hint {
    /// Enough to tell a state from `rivals` others, failing less than once in ten million.
    #[inline(always)]
    pub fn new(fingerprint: Fingerprint, rivals: usize) -> Hint {
        if rivals <= 256 { Hint::Short(fingerprint as u32) } else { Hint::Long(fingerprint as u64) }
    }

    pub fn matches(self, fingerprint: Fingerprint) -> bool {
        match self {
            Hint::Short(bits) => bits == fingerprint as u32,
            Hint::Long(bits) => bits == fingerprint as u64,
        }
    }
}

const LONG: u64 = 1;
const INITIAL: u64 = 2;

/// The entries of consecutive states.
pub struct LogChunk {
    pub first: Id,
    pub bytes: Blob,
}

/// One worker's open chunk.
#[derive(Default)]
pub struct LogWriter {
    bytes: Vec<u8>,
    /// Entries hold differences, which are small: the queue is first in, first out.
    previous: u64,
}

impl LogWriter {
    #[inline(always)]
    pub fn push(&mut self, origin: Origin, hint: Hint) {
        let (source, kind) = match origin {
            Origin::Initial { part, parts } => (u64::from(parts) << 24 | u64::from(part), INITIAL),
            Origin::Successor { parent } => (parent, 0),
        };
        let difference = source.wrapping_sub(std::mem::replace(&mut self.previous, source)) as i64;
        let header = ((difference << 1 ^ difference >> 63) as u64) << 2 | kind;
        match hint {
            Hint::Short(bits) => {
                varint::put(&mut self.bytes, header);
                self.bytes.extend_from_slice(&bits.to_le_bytes());
            }
            Hint::Long(bits) => {
                varint::put(&mut self.bytes, header | LONG);
                self.bytes.extend_from_slice(&bits.to_le_bytes());
            }
        }
    }

    /// Ends the chunk, whose first entry is about state `first`.
    pub fn seal(&mut self, first: Id, spool: &Spool) -> io::Result<Option<LogChunk>> {
        let chunk = if self.bytes.is_empty() { None } else { Some(LogChunk { first, bytes: spool.put(&self.bytes)? }) };
        self.bytes.clear();
        self.previous = 0;
        Ok(chunk)
    }
}

fn decode(mut bytes: &[u8], entries: &mut Vec<(Origin, Hint)>) -> Option<()> {
    let mut source = 0u64;
    while !bytes.is_empty() {
        let header = varint::take(&mut bytes)?;
        source = source.wrapping_add(header >> 3 ^ (header >> 2 & 1).wrapping_neg());
        let origin = match header & INITIAL {
            0 => Origin::Successor { parent: source },
            _ => Origin::Initial { part: source as u32 & 0xff_ffff, parts: (source >> 24) as u32 },
        };
        let hint = match header & LONG {
            0 => Hint::Short(u32::from_le_bytes(*bytes.split_off(..4)?.as_array()?)),
            _ => Hint::Long(u64::from_le_bytes(*bytes.split_off(..8)?.as_array()?)),
        };
        entries.push((origin, hint));
    }
    Some(())
}

#[derive(Default)]
pub struct Log {
    chunks: Vec<LogChunk>,
    sorted: usize,
    /// The chunk that was read last: a long path stays in one for many steps.
    decoded: Vec<(Origin, Hint)>,
    decoded_first: Id,
}

impl Log {
    pub fn add(&mut self, chunk: LogChunk) {
        self.chunks.push(chunk);
    }

    pub fn chunks(&self) -> &[LogChunk] {
        &self.chunks
    }

    pub fn get(&mut self, id: Id) -> io::Result<(Origin, Hint)> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "the predecessor log is damaged");
        if id.wrapping_sub(self.decoded_first) >= self.decoded.len() as u64 {
            if self.sorted < self.chunks.len() {
                self.chunks.sort_by_key(|chunk| chunk.first);
                self.sorted = self.chunks.len();
            }
            let earlier = &self.chunks[..self.chunks.partition_point(|chunk| chunk.first <= id)];
            let chunk = earlier.last().ok_or_else(damaged)?;
            self.decoded.clear();
            self.decoded_first = chunk.first;
            decode(chunk.bytes.view(&mut Vec::new())?, &mut self.decoded).ok_or_else(damaged)?;
        }
        self.decoded.get((id - self.decoded_first) as usize).copied().ok_or_else(damaged)
    }
}
