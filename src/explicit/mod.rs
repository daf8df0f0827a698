//! The explicit engine: it visits every reachable state.

pub mod liveness;
pub mod space;
