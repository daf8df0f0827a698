//! What a checkpoint holds. Any change here, or in how a piece is encoded, is a new format.

use crate::explicit::space::Fault;
use bincode::config::{Config, standard};
use bincode::{Decode, Encode};

pub const FORMAT: u32 = 1;

/// A search in the middle of a level.
#[derive(Encode, Decode)]
pub struct Manifest {
    pub model: u128,
    pub is_reduced: bool,
    pub counts: Counts,
    /// No state has this number, or a greater one.
    pub next_id: u64,
    /// For each shard: its keys in any order, with their numbers if there is a graph.
    pub keys: Vec<Extent>,
    /// Blocks of exported states: the rest of this level, and the next one so far.
    pub current: Vec<Piece>,
    pub next: Vec<Piece>,
    pub log: Vec<Piece>,
    /// Those of this level, and all that the search has kept going after.
    pub faults: Vec<(Fault, u64)>,
    pub graph: Option<GraphImage>,
}

#[derive(Clone, Copy, Encode, Decode)]
pub struct Counts {
    pub distinct: u64,
    pub generated: u64,
    pub expanded: u64,
    pub initial: u64,
    pub level: u32,
    /// The states of this level and those before it.
    pub through_level: u64,
}

#[derive(Encode, Decode)]
pub struct GraphImage {
    /// The numbers of state and of step predicates.
    pub atoms: (u64, u64),
    pub edges: u64,
    pub labels: u64,
    /// The graph's arrays, each in pieces.
    pub sections: [Vec<Extent>; 4],
    /// When to look for a lasso next.
    pub schedule: (u64, u64),
}

/// Some bytes of the file.
#[derive(Clone, Copy, Default, Encode, Decode)]
pub struct Extent {
    pub offset: u64,
    pub size: u64,
    pub checksum: u64,
}

/// About states with consecutive numbers.
#[derive(Clone, Copy, Encode, Decode)]
pub struct Piece {
    pub first: u64,
    pub extent: Extent,
}

fn encoding() -> impl Config {
    standard().with_limit::<{ i32::MAX as usize }>()
}

impl Manifest {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        bincode::encode_to_vec(self, encoding()).expect("plain data can be encoded")
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Manifest> {
        let (manifest, used) = bincode::decode_from_slice(bytes, encoding()).ok()?;
        (used == bytes.len()).then_some(manifest)
    }
}

/// By numbers of their own, so that the order of the variants may change.
impl Encode for Fault {
    fn encode<E: bincode::enc::Encoder>(&self, encoder: &mut E) -> Result<(), bincode::error::EncodeError> {
        let pair: (u8, u32) = match *self {
            Fault::Abandon => (0, 0),
            Fault::State(index) => (1, index),
            Fault::Deadlock => (2, 0),
            Fault::Next => (3, 0),
            Fault::Step(index) => (4, index),
        };
        pair.encode(encoder)
    }
}

impl<C> Decode<C> for Fault {
    fn decode<D: bincode::de::Decoder<Context = C>>(decoder: &mut D) -> Result<Fault, bincode::error::DecodeError> {
        match <(u8, u32)>::decode(decoder)? {
            (0, _) => Ok(Fault::Abandon),
            (1, index) => Ok(Fault::State(index)),
            (2, _) => Ok(Fault::Deadlock),
            (3, _) => Ok(Fault::Next),
            (4, index) => Ok(Fault::Step(index)),
            _ => Err(bincode::error::DecodeError::Other("an unknown fault")),
        }
    }
}

bincode::impl_borrow_decode!(Fault);
