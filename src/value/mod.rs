//! Values, their order, hash and operations.

mod datum;

pub use datum::Datum;
