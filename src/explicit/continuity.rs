//! Which of a run's searches write checkpoints, and which one resumes. With a symmetry there may be two in a row.

use super::checkpoint;
use super::search::{Identity, Options};
use crate::engine::Limits;
use crate::ir::{Meaning, Model};
use crate::source::Diagnostic;

pub struct Continuity {
    model: u128,
    /// If the run resumes: whether it is the reduced search that does.
    resumes_reduced: Option<bool>,
    pub warning: Option<Diagnostic>,
}

impl Continuity {
    /// The error says why there is nothing to resume.
    pub fn new(model: &Model, limits: &Limits) -> Result<Continuity, String> {
        let meaning = Meaning::of(model);
        let model = meaning.hash ^ u128::from(limits.seed);
        let resumes_reduced = limits.resume.then(|| checkpoint::is_reduced(limits, model)).transpose()?;
        let warning = (limits.resume && meaning.sets_registers).then(|| {
            Diagnostic::warning(None, "a checkpoint holds no registers: what TLCSet wrote during the search is lost")
        });
        Ok(Continuity { model, resumes_reduced, warning })
    }

    pub fn options<'a>(&self, limits: &'a Limits, is_reduced: bool) -> Options<'a> {
        // A reduced search that had finished is run again for its counts, and leaves the other's checkpoint alone.
        let is_repeat = is_reduced && self.resumes_reduced == Some(false);
        Options {
            identity: (!is_repeat).then_some(Identity { model: self.model, is_reduced }),
            resume: self.resumes_reduced == Some(is_reduced),
            ..Options::new(limits)
        }
    }
}
