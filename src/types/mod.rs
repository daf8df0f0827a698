//! Types, and the unifier that infers them. Nothing here sees a syntax tree.

mod shape;
#[cfg(test)]
mod tests;
mod unifier;

pub use shape::{Label, Row, Type};
pub use unifier::{Head, Mismatch, Scheme, Term, Unifier};
