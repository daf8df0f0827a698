//! Diagnostics with the source lines that they are about.

use super::{place, printable};
use crate::source::{Diagnostic, Severity, Sources, Span};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

/// Of a longer call stack, the innermost and outermost frames are shown.
const NOTES_AT_EACH_END: usize = 6;

pub fn render(diagnostic: &Diagnostic, sources: &Sources, width: usize) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let place = place(diagnostic, sources);
    let mut first = Group::with_title(level.secondary_title(printable(&diagnostic.message)));
    if let Some(span) = place {
        first = first.element(snippet(span, sources, AnnotationKind::Primary, None));
    }
    let mut notes: Vec<_> = diagnostic.notes.iter().map(|(span, note)| (*span, printable(note))).collect();
    if notes.len() > 2 * NOTES_AT_EACH_END + 1 {
        let hidden = NOTES_AT_EACH_END..notes.len() - NOTES_AT_EACH_END;
        notes.splice(hidden.clone(), [(None, format!("{} more are left out", hidden.len()))]);
    }
    for (span, note) in notes {
        first = match span.filter(|&span| Some(span) != place && !sources.file(span.file).built_in) {
            Some(span) => first.element(snippet(span, sources, AnnotationKind::Context, Some(note))),
            None => first.element(Level::NOTE.message(note)),
        };
    }
    draw(first, width)
}

/// An error that is explained by labelled places, the last being its cause.
pub fn render_labelled(title: &str, places: Vec<(Span, String)>, sources: &Sources, width: usize) -> String {
    let last = places.len().saturating_sub(1);
    let snippets = places.into_iter().enumerate().map(|(index, (span, label))| {
        let kind = if index == last { AnnotationKind::Primary } else { AnnotationKind::Context };
        snippet(span, sources, kind, Some(printable(&label)))
    });
    draw(Level::ERROR.primary_title(title).elements(snippets), width)
}

fn draw(group: Group<'_>, width: usize) -> String {
    Renderer::styled().term_width(width).render(&[group]) + "\n\n"
}

/// Holds only the lines of `span`, so that many diagnostics in a big file stay cheap.
fn snippet(span: Span, sources: &Sources, kind: AnnotationKind, label: Option<String>) -> Snippet<'_, Annotation<'_>> {
    let span = sources.original(span);
    let file = sources.file(span.file);
    let start = file.text.floor_char_boundary(span.start as usize);
    let end = file.text.ceil_char_boundary(span.end as usize).max(start);
    let from = file.text[..start].rfind('\n').map_or(0, |at| at + 1);
    let to = file.text[end..].find('\n').map_or(file.text.len(), |at| end + at + 1);
    Snippet::source(&file.text[from..to])
        .line_start(file.position(start as u32).line as usize)
        .path(file.path.to_string_lossy())
        .annotation(kind.span(start - from..end - from).label(label))
}
