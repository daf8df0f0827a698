//! The operations of TLA+ on cells. Nothing here sees an expression.

mod comparison;
mod concrete;
mod functions;
mod listing;
mod membership;
mod merge;
mod numbers;
mod sequences;
mod sets;

pub use merge::grouped;

/// An integer with more possible values is never taken case by case.
pub const MOST_CASES: usize = 64;

/// No lazy set with more members is listed.
pub const MOST_LISTED: f64 = 100_000.0;
