//! Text to syntax trees. Nothing here looks a name up.

pub mod ast;
mod expr;
pub mod lexer;
pub mod operators;
mod parser;
mod proof;
mod unit;

pub use parser::{MAX_DEPTH, Parser, Parsing, fail};
pub use unit::Dependency;
