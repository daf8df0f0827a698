//! Puts a translation into its module, and judges one that is already there.

use super::compare::first_difference;
use super::module::{self, Markers};
use super::{Result, Translation};
use crate::source::{Diagnostic, FileId, Origin, Severity, Sources, Span};
use std::ops::Range;

/// The first line of our translations, before the algorithm's digest. It stands between the markers, so another
/// translator removes it along with the rest.
const STAMP: &str = "\\* Written by `kripke translate` from algorithm ";

const RUN_TRANSLATE: &str = "run `kripke translate` on this file";

/// A replacement of whole lines of a module.
#[derive(Debug)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// A module that may hold an algorithm.
struct Host<'a> {
    file: FileId,
    text: &'a str,
    markers: Option<Markers>,
}

/// Where a translation goes, and the marker lines to write around it.
struct Slot {
    range: Range<usize>,
    before: String,
    after: &'static str,
}

/// If a marker line has checksums of the translation that we replace: the rest of it.
fn without_checksums(line: &str) -> Option<String> {
    let (before, checksums) = line.split_once("(chksum(")?;
    Some(before.trim_end().to_owned() + checksums.split_once("\")")?.1)
}

impl<'a> Host<'a> {
    fn new(file: FileId, text: &'a str) -> Self {
        Host { file, text, markers: Markers::find(text) }
    }

    fn span(&self, range: Range<usize>) -> Span {
        let length = self.text[range.clone()].trim_end().len();
        Span { file: self.file, start: range.start as u32, end: (range.start + length) as u32 }
    }

    /// The lines between the markers.
    fn existing(&self) -> Option<Range<usize>> {
        self.markers.as_ref()?.between()
    }

    /// The first algorithm. With `certain`, anything that could be prose is passed over; else it is the last resort.
    fn algorithm(&self, certain: bool) -> Option<usize> {
        let starts = module::algorithm_starts(self.text, self.existing().unwrap_or(0..0));
        let found = starts.iter().find(|(_, is_plausible)| *is_plausible).or(starts.first().filter(|_| !certain));
        found.map(|&(start, _)| start)
    }

    fn translation(&self, start: usize) -> Result<Translation> {
        super::translation(self.file, self.text, start, self.existing().unwrap_or(0..0))
    }

    fn slot(&self, start: usize, heading: Span) -> Result<Slot> {
        if let Some(Markers { begin, end }) = &self.markers {
            let Some(end) = end else {
                return Err(Diagnostic::error(self.span(begin.clone()), "no line `\\* END TRANSLATION` follows this"));
            };
            return Ok(match without_checksums(&self.text[begin.clone()]) {
                Some(before) => Slot { range: begin.start..end.start, before, after: "" },
                None => Slot { range: begin.end..end.start, before: String::new(), after: "" },
            });
        }
        let no_place = |cause: &str| {
            let advice = "or show the place with the lines `\\* BEGIN TRANSLATION` and `\\* END TRANSLATION`";
            Diagnostic::error(heading, format!("there is no place for the translation: {cause}, {advice}"))
        };
        let comment_end = module::enclosing_comment_end(self.text, start)
            .ok_or_else(|| no_place("put the algorithm in a `(* … *)` comment inside the module"))?;
        let line_end = module::line_end(self.text, comment_end);
        let rest = &self.text[comment_end..line_end];
        if !rest.ends_with('\n') || !(rest.trim().is_empty() || rest.trim_start().starts_with("\\*")) {
            return Err(no_place("end the line after the comment that holds the algorithm"));
        }
        Ok(Slot { range: line_end..line_end, before: "\\* BEGIN TRANSLATION\n".into(), after: "\\* END TRANSLATION\n" })
    }

    /// The module with a translation in it, and the origin of each of its parts.
    fn translated(&self, start: usize) -> Result<(String, Vec<Origin>)> {
        let Translation { body, heading, .. } = self.translation(start)?;
        let Slot { range, before, after } = self.slot(start, heading)?;
        let copied = |offset: usize, range| Origin { offset: offset as u32, span: self.span(range), verbatim: true };
        let mut text = self.text[..range.start].to_owned() + &before;
        let mut origins = vec![copied(0, 0..range.start)];
        let shift = text.len() as u32;
        origins.extend(body.origins.iter().map(|origin| Origin { offset: origin.offset + shift, ..*origin }));
        text.extend([&body.text, after]);
        origins.push(copied(text.len(), range.end..self.text.len()));
        Ok((text + &self.text[range.end..], origins))
    }

    /// Refuses a translation of ours whose algorithm has changed, and remarks on any other that differs.
    fn review(&self, existing: Range<usize>) -> Result<Option<Diagnostic>> {
        let stamp_line = existing.start..module::line_end(self.text, existing.start);
        let stamp = self.text[stamp_line.clone()].strip_prefix(STAMP).map(str::trim_end);
        let Some(start) = self.algorithm(stamp.is_none()) else { return Ok(None) };
        let notice = |span, message: &str| Diagnostic::new(Severity::Note, span, message);
        let fresh = match self.translation(start) {
            Ok(fresh) => fresh,
            Err(error) if stamp.is_some() => return Err(error),
            Err(Diagnostic { span, message, .. }) => {
                let message =
                    format!("the translation is used as it stands, but the algorithm has an error: {message}");
                return Ok(Some(notice(span, &message)));
            }
        };
        // Moving the algorithm's text about changes its digest, but often not the translation.
        let is_same = || self.text[stamp_line.end..existing.end].lines().eq(fresh.body.text.lines());
        if stamp.is_some_and(|digest| digest != format!("{:016x}", fresh.digest)) && !is_same() {
            let message = format!("the algorithm was edited after it was translated: {RUN_TRANSLATE}");
            return Err(Diagnostic::error(self.span(stamp_line), message));
        }
        Ok(first_difference(self.file, self.text, existing, &fresh.body.text).map(|(span, offset)| {
            let origin = fresh.body.origins.iter().rfind(|origin| origin.offset <= offset).map(|origin| origin.span);
            notice(Some(span), "the translation is used as it stands, but a fresh one would differ here")
                .with_note(origin, format!("to use what the algorithm says, {RUN_TRANSLATE}"))
        }))
    }
}

/// How to change a module so that it holds a stamped translation of its algorithm, if it has one.
pub fn translate(file: FileId, text: &str) -> Result<Option<Edit>> {
    let host = Host::new(file, text);
    let Some(start) = host.algorithm(false) else { return Ok(None) };
    let Translation { body, digest, heading } = host.translation(start)?;
    let Slot { range, before, after } = host.slot(start, heading)?;
    Ok(Some(Edit { range, text: format!("{before}{STAMP}{digest:016x}\n{}{after}", body.text) }))
}

/// A module that is ready to be parsed as TLA+.
#[derive(Debug)]
pub struct Prepared {
    /// The given file, or a copy of it with a translation whose places lead back to the algorithm.
    pub file: FileId,
    pub notice: Option<Diagnostic>,
}

/// Translates a module's algorithm in memory if it has no translation, and reviews the translation if it has one.
pub fn prepare(sources: &mut Sources, file: FileId) -> Result<Prepared> {
    let text = sources.file(file).text.as_str();
    let unchanged = |notice| Ok(Prepared { file, notice });
    if !text.contains("--algorithm") && !text.contains("--fair") {
        return unchanged(None);
    }
    let host = Host::new(file, text);
    let existing = host.existing();
    if let Some(existing) = existing.clone().filter(|existing| module::has_code(&text[existing.clone()])) {
        return unchanged(host.review(existing)?);
    }
    let Some(start) = host.algorithm(true) else { return unchanged(None) };
    let is_outside = existing.is_none() && module::enclosing_comment_end(text, start).is_none();
    if is_outside || module::has_own_behaviour(text, existing.is_some()) {
        return unchanged(None);
    }
    let (text, origins) = host.translated(start)?;
    Ok(Prepared { file: sources.add_generated(file, text, origins), notice: None })
}
