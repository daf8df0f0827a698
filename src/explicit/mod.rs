//! The explicit engine: it visits every reachable state.

pub mod liveness;
pub mod search;
mod prefetch;
pub mod space;
pub mod store;
