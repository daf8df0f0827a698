//! The explicit engine: it visits every reachable state.

pub mod checkpoint;
pub mod liveness;
mod prefetch;
pub mod search;
pub mod space;
pub mod store;
