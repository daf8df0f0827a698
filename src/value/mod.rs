//! Values, their order, hash and operations. Nothing here evaluates an expression.

pub mod codec;
mod convert;
mod datum;
pub mod digest;
mod error;
pub mod function;
pub mod group;
mod heap;
pub mod number;
mod order;
mod quint;
pub mod set;
mod word;

pub use datum::Datum;
pub use error::{Cause, Error, Result, fail};
pub use heap::Heap;
pub use order::{compare, equal, search, sort_by_key};
pub use quint::Quint;
pub use word::{Form, Symbol, Value, scratch};

/// No set or function with more elements is built.
pub const SIZE_LIMIT: usize = 1 << 24;
