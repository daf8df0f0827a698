//! Text that was made from another file, and the way back from it to what the user wrote.

use super::{FileId, SourceFile, Sources, Span};

/// Where the generated text from `offset` up to the next origin came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub offset: u32,
    pub span: Span,
    /// The text is a copy of that at `span`. Otherwise all of it stands for all of `span`.
    pub verbatim: bool,
}

impl SourceFile {
    pub fn is_generated(&self) -> bool {
        !self.origins.is_empty()
    }
}

impl Sources {
    /// Adds text under the path of the file that it was made from. The origins ascend.
    pub fn add_generated(&mut self, from: FileId, text: String, origins: Vec<Origin>) -> FileId {
        let (path, built_in) = (self.file(from).path.clone(), self.file(from).built_in);
        let id = self.add(path, text, built_in);
        self.files[id.0 as usize].origins = origins;
        id
    }

    /// The place to show the user for `span`: itself, unless it is in generated text.
    pub fn original(&self, span: Span) -> Span {
        let origins = &self.file(span.file).origins;
        let trace = |offset: u32| {
            let origin = origins[..origins.partition_point(|origin| origin.offset <= offset)].last()?;
            let copied = (origin.span.start + (offset - origin.offset)).min(origin.span.end);
            Some(if origin.verbatim { Span { start: copied, end: copied + 1, ..origin.span } } else { origin.span })
        };
        let Some(first) = trace(span.start) else { return span };
        let end = trace(span.end.saturating_sub(1)).map_or(first.end, |last| last.end.max(first.end));
        Span { end: end.min(self.file(first.file).text.len() as u32), ..first }
    }
}
