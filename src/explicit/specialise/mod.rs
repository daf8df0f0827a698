//! The specialised search: states in a layout, and what was evaluated once kept as tries over the cells that it read.
//!
//! A run starts plain. If it lasts, some states are sampled and a *generation* is made: a layout with its tries. When
//! the layout proves a bad guess, a new generation follows. Fingerprints do not depend on the layout and each record
//! names its generation, so nothing is lost or done twice. Any trouble in a state, be it a value that does not fit, a
//! false check or an error, hands that state to the plain evaluator.

mod columns;
mod gauge;
mod generation;
mod hashes;
mod initial;
mod labels;
mod learn;
mod pace;
mod record;
mod shape;
mod step;
mod task;
mod thread;
mod tries;
mod walk;

pub use columns::WIDTH;
pub use gauge::StepForm;
pub use generation::{Generations, Tuning};
pub use step::stroll::Stroller;
pub use thread::Specialised;
