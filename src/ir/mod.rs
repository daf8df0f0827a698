//! The one resolved expression language, and the model made of it. Nothing here knows a syntax tree.

mod expr;
mod meaning;
mod model;
mod notation;
pub mod temporal;

pub use expr::*;
pub use meaning::Meaning;
pub use model::*;
pub use notation::Notation;
