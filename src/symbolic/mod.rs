//! The symbolic engine: bounded model checking, with arenas of cells as in Apalache (Konnov, Kukovec and Tran, 2019).
//!
//! [`encode`] turns expressions into [`cell`]s by the operations of [`arena`]. [`unroll`] makes of them the questions
//! about each state of a behaviour, [`schedule`] has them answered, and [`replay`] checks what is found.

mod arena;
mod audit;
mod cell;
mod encode;
mod engine;
mod export;
mod fault;
mod finding;
mod induction;
mod lasso;
mod prune;
mod replay;
mod rewrite;
mod sample;
mod schedule;
mod task;
mod unroll;

pub use audit::Mismatch;
pub use engine::{DEFAULT_LENGTH, Symbolic};
pub use induction::Induction;
pub use sample::Sampling;
