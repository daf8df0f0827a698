//! Liveness checking on a labelled graph. It knows no expressions.

mod graph;
mod semantics;

pub use graph::{Graph, Node, Segment};
pub use semantics::{Position, holds};
