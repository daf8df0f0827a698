//! The explicit engine: it visits every reachable state.

mod canonical;
pub mod checkpoint;
mod continuity;
mod engine;
mod expander;
mod fingerprint;
pub mod liveness;
mod plain;
mod prefetch;
mod replay;
pub mod search;
pub mod space;
mod specialise;
pub mod store;
mod walk;

pub use engine::Explicit;
pub use specialise::Tuning;
pub use walk::{Sight, walk};
