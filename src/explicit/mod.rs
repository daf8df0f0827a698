//! The explicit engine: it visits every reachable state.

pub mod liveness;
pub mod search;
pub mod space;
pub mod store;
