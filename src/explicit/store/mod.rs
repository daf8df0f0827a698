//! Where a search keeps its data: in memory while the budget lasts, then on disk. It knows no states.

mod archive;
mod array;
mod bucket;
mod budget;
mod candidates;
mod folder;
mod generation;
mod log;
mod pages;
mod spool;
mod table;
pub(super) mod varint;

pub use archive::{Archive, Scratch, Verdicts};
pub use array::Array;
pub use budget::{Account, Store, anonymous_bytes};
pub use candidates::{Candidates, Chunk};
pub use folder::Folder;
pub use generation::{Generation, decode, encode, entry_bytes};
pub use log::{Hint, Log, LogChunk, LogWriter, Origin};
pub use spool::{Blob, Spool};
pub use table::{Insertion, Rebuild, Table};

use super::space::Fingerprint;

/// Numbers a state in order of discovery. Some numbers go unused.
pub type Id = u64;

/// Fingerprints are split into this many shards, by bits that therefore need no storing.
pub const SHARDS: usize = 1 << SHARD_BITS;
const SHARD_BITS: u32 = 10;

/// The part of a fingerprint that is kept.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub shard: usize,
    /// Never 0, which marks an empty slot.
    pub word: u64,
}

impl From<Fingerprint> for Key {
    #[inline(always)]
    fn from(fingerprint: Fingerprint) -> Key {
        Key { shard: (fingerprint >> 64) as usize % SHARDS, word: (fingerprint as u64).max(1) }
    }
}

/// A key's word within a known shard, and the state that it belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub word: u64,
    pub id: Id,
}

/// The odds that any two of this many states have the same key.
pub fn collision_odds(states: u64) -> f64 {
    let pairs = states as f64 * states.saturating_sub(1) as f64 / 2.0;
    -(-pairs / 2f64.powi(64 + SHARD_BITS as i32)).exp_m1()
}

/// Maps words onto `0..range`, evenly and in order.
#[inline(always)]
fn scale(word: u64, range: usize) -> usize {
    ((u128::from(word) * range as u128) >> 64) as usize
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_billion_states_hardly_collide() {
        assert_eq!(super::collision_odds(1), 0.0);
        assert!((2.6e-5..2.7e-5).contains(&super::collision_odds(1_000_000_000)));
    }
}
