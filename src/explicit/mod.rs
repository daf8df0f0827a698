//! The explicit engine: it visits every reachable state.

pub(crate) mod actions;
mod canonical;
pub mod checkpoint;
mod continuity;
pub(crate) mod engine;
pub(crate) mod expander;
mod fingerprint;
pub(crate) mod ground;
pub mod liveness;
pub(crate) mod plain;
mod prefetch;
pub(crate) mod replay;
pub mod search;
pub mod space;
pub(crate) mod specialise;
pub mod store;
mod walk;

pub use engine::Explicit;
pub use specialise::{StepForm, Tuning};
pub use walk::{Sight, walk};
