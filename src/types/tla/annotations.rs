//! Finds `@type` and `@typeAlias` in comments.

use super::notation::{Notation, is_word_character};
use crate::source::{Diagnostic, FileId, Sources, Span};
use crate::tla;
use crate::types::Type;
use hashbrown::HashMap;

#[derive(Clone)]
pub struct Annotation {
    pub span: Span,
    /// Or why it cannot be read.
    pub declared: Result<Type, String>,
}

pub struct Annotations {
    /// By where the annotated name starts.
    by_name: HashMap<(FileId, u32), Annotation>,
    pub has_old_records: bool,
}

impl Annotations {
    /// Faulty aliases are reported here, and faulty types by who asks for them.
    pub fn read(sources: &Sources, errors: &mut Vec<Diagnostic>) -> Annotations {
        let (mut notation, mut aliases, mut types) = (Notation::default(), Vec::new(), Vec::new());
        for comment in tla::comments_with(sources, "@type") {
            for Mention { keyword, span, text } in mentions(sources, comment.span) {
                match keyword {
                    "typeAlias" => aliases.push((span, text.and_then(|text| notation.declare(&text)))),
                    _ => types.push((span, text, comment.names.clone())),
                }
            }
        }
        for (span, name) in aliases {
            errors.extend(name.and_then(|name| notation.parse(&name)).err().map(|why| Diagnostic::error(span, why)));
        }
        let mut by_name = HashMap::new();
        for (span, text, names) in types {
            let annotation = Annotation { span, declared: text.and_then(|text| notation.parse(&text)) };
            by_name.extend(names.into_iter().map(|start| ((span.file, start), annotation.clone())));
        }
        Annotations { by_name, has_old_records: notation.has_old_records }
    }

    pub fn of(&self, name: Span) -> Option<&Annotation> {
        self.by_name.get(&(name.file, name.start))
    }
}

struct Mention {
    keyword: &'static str,
    span: Span,
    text: Result<String, String>,
}

/// A run of comments with blanks for their marks, and for comments within comments. Offsets stay the same.
fn uncommented(comments: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(comments.len()), comments);
    let (mut depth, mut in_line) = (0usize, false);
    while let Some(character) = rest.chars().next() {
        let mut is_mark = true;
        match rest.get(..2) {
            Some("\\*") => in_line = true,
            Some("(*") if !in_line || depth > 0 => depth += 1,
            Some("*)") if depth > 0 => (depth, in_line) = (depth - 1, false),
            _ => is_mark = false,
        }
        in_line &= character != '\n';
        let length = if is_mark { 2 } else { character.len_utf8() };
        // No type has a star, but comments are often framed with them.
        match is_mark || character == '*' || depth + usize::from(in_line) > 1 {
            true => text.extend(std::iter::repeat_n(' ', length)),
            false => text.push(character),
        }
        rest = &rest[length..];
    }
    text
}

/// Each `@keyword: text;` and `@keyword("text")` in a run of comments.
fn mentions(sources: &Sources, comments: Span) -> Vec<Mention> {
    let text = uncommented(sources.text(comments));
    let mut found = Vec::new();
    for (at, _) in text.match_indices('@').filter(|&(at, _)| text[..at].ends_with(char::is_whitespace)) {
        let rest = text[at + 1..].trim_start_matches(is_word_character);
        let word = &text[at + 1..text.len() - rest.len()];
        let Some(keyword) = ["type", "typeAlias"].into_iter().find(|&keyword| keyword == word) else { continue };
        let (inner, close) = match (rest.strip_prefix(':'), rest.strip_prefix('(').map(str::trim_start)) {
            (Some(inner), _) => (inner, ';'),
            (_, Some(quoted)) if quoted.starts_with('"') => (&quoted[1..], '"'),
            _ => continue,
        };
        let body = inner.split_once(close).map(|(body, _)| body);
        let end = text.len() - inner.len() + body.map_or(0, |body| body.len() + 1);
        let span = Span { start: comments.start + at as u32, end: comments.start + end as u32, ..comments };
        let text = body.map(str::to_owned).ok_or_else(|| format!("this annotation does not end with `{close}`"));
        found.push(Mention { keyword, span, text });
    }
    found
}
