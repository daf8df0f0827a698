//! Liveness checking on a labelled graph. It knows no expressions.

mod case;
mod checker;
mod components;
mod graph;
mod lasso;
mod ltl;
mod marks;
mod product;
mod semantics;
mod tableau;
#[cfg(test)]
mod tests;
mod witness;

pub use checker::{Checker, Finding};
pub use graph::{Graph, Node, Segment};
pub use lasso::Lasso;
pub use semantics::{Position, holds};

/// Tells whether to give up. It is asked often, from any thread.
pub type Cancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// Why a search ended without an answer.
#[derive(Clone, Copy, Debug)]
enum Halt {
    Cancelled,
    TooLarge(&'static str),
}

/// Asks now and then whether to give up.
#[derive(Clone, Copy)]
struct Poll<'a> {
    cancelled: Cancelled<'a>,
    ticks: u32,
}

impl<'a> Poll<'a> {
    fn new(cancelled: Cancelled<'a>) -> Self {
        Poll { cancelled, ticks: 0 }
    }

    #[inline]
    fn tick(&mut self) -> Result<(), Halt> {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(4096) && (self.cancelled)() { Err(Halt::Cancelled) } else { Ok(()) }
    }
}
