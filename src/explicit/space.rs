//! The seam between a search and a model. A search sees states only as opaque records and fingerprints.

pub use super::specialise::WIDTH as PREVIEW_STATES;
pub use crate::eval::STACK_BYTES;
use std::ops::ControlFlow;

/// Identifies a state (or its view, or its orbit). All 128 bits are well mixed.
pub type Fingerprint = u128;

/// Something is wrong in a state or on a step from it; replaying the way there tells what.
/// Of several in one level, the least is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fault {
    /// The search is to be dropped at once, without a trace: the space knows why.
    Abandon,
    /// The state check with this index is false or undefined.
    State(u32),
    Deadlock,
    /// The successors are undefined.
    Next,
    /// The step check with this index is false or undefined on a step from this state.
    Step(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Successor {
    pub fingerprint: Fingerprint,
    /// Names the step to [`Expander::write`].
    pub step: u64,
}

/// What expanding some states gave. `expand` appends.
#[derive(Debug, Default)]
pub struct Batch {
    /// Those within the constraints. Several may be the same state. The expanded one may be left out.
    pub successors: Vec<Successor>,
    /// TLC's count of states generated.
    pub generated: u64,
    /// For each expanded state: [`Atoms::state_words`] words of its predicates, then [`Atoms::step_words`] words of
    /// the action predicates on its stuttering step.
    pub state_labels: Vec<u64>,
    /// For each successor: [`Atoms::step_words`] words. An edge that is listed twice has the same label twice.
    pub step_labels: Vec<u64>,
}

/// How many predicates liveness checking needs: atom `i` is bit `i % 64` of word `i / 64`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Atoms {
    pub state: usize,
    pub step: usize,
}

impl Atoms {
    pub fn state_words(self) -> usize {
        self.state.div_ceil(64)
    }

    pub fn step_words(self) -> usize {
        self.step.div_ceil(64)
    }
}

/// A state graph, shared by all workers.
pub trait Space: Sync {
    /// An expander stays on the thread that made it, which needs a stack of [`STACK_BYTES`].
    /// Expanders of one thread must not have batches open at the same time.
    fn expander(&self, worker: usize) -> Box<dyn Expander + '_>;

    fn atoms(&self) -> Atoms {
        Atoms::default()
    }

    /// Checking a state twice does no harm.
    fn has_pure_checks(&self) -> bool {
        true
    }

    /// Memory in dictionaries and caches.
    fn bytes_used(&self) -> usize {
        0
    }

    /// Called between levels, while no expander is at work, and before the first.
    fn level_begins(&self, _statistics: &crate::engine::Statistics) {}
}

pub trait Expander {
    /// Emits one of `parts` shares of the initial states, and gives TLC's count of states generated in it.
    /// A fault here has no state that the search knows of.
    fn initial(
        &mut self,
        part: usize,
        parts: usize,
        emit: &mut dyn FnMut(Fingerprint, &[u8]) -> ControlFlow<()>,
    ) -> Result<u64, Fault>;

    /// Opens a batch: the steps of the previous one become invalid. A batch should span a few dozen states.
    fn begin_batch(&mut self);

    /// Checks a state of level `level` (from 1) and appends its successors. On a fault it appends nothing,
    /// unless the search is to keep going through this state: then it appends everything as usual.
    fn expand(&mut self, record: &[u8], level: u32, batch: &mut Batch) -> Result<(), Fault>;

    /// Announces up to [`PREVIEW_STATES`] states that are about to be expanded, so that they can be worked on together.
    /// A batch must be open, and empty.
    fn preview(&mut self, _records: &[&[u8]], _level: u32) {}

    /// As `expand`, for the record with this index in the last preview.
    fn expand_previewed(&mut self, _index: usize, record: &[u8], level: u32, batch: &mut Batch) -> Result<(), Fault> {
        self.expand(record, level, batch)
    }

    /// The state checks of `expand` alone.
    fn check(&mut self, record: &[u8], level: u32) -> Result<(), Fault>;

    /// Appends the record of the state that `step`, from the open batch, leads to from `parent`.
    fn write(&mut self, parent: &[u8], step: u64, out: &mut Vec<u8>);

    /// Appends a form of `record` that another process can import.
    fn export(&mut self, record: &[u8], out: &mut Vec<u8>);

    /// Appends the record of an exported state; `None` if the bytes are not one.
    fn import(&mut self, exported: &[u8], out: &mut Vec<u8>) -> Option<()>;
}
