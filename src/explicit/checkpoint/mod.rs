//! Checkpoints: their format, and where they are kept. A checkpoint is one file, which replaces the last one whole.

mod file;
mod home;
mod manifest;

pub use file::{Reader, Writer};
pub use home::Home;
pub use manifest::{Counts, Extent, GraphImage, Manifest, Piece};

use super::store::Folder;
use crate::engine::Limits;

/// Whether the search to be resumed uses symmetry, or a sentence on why there is nothing to resume.
pub fn is_reduced(limits: &Limits, model: u128) -> Result<bool, String> {
    let folder = Folder::new(limits.state_dir.as_deref());
    let opened = Home::resume(&folder, model).and_then(|home| home.open());
    opened.map(|(_, manifest)| manifest.is_reduced).map_err(|error| folder.describe(&error))
}
