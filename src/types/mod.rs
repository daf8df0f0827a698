//! Types, and the unifier that infers them. Nothing here sees a syntax tree.

mod shape;
#[cfg(test)]
mod tests;
mod tla;
mod unifier;

pub use shape::{Label, Row, Type};
pub use tla::{Checked, Typing, check, infer};
pub use unifier::{Head, Mismatch, Scheme, Term, Unifier};
