//! Lays out TLA+ text, and records where in the algorithm each piece of it came from.

use super::token::Token;
use crate::source::{Origin, Span};
use std::borrow::Cow;

#[derive(Clone)]
pub enum Doc<'a> {
    /// Without line breaks.
    Text(Cow<'a, str>),
    /// Each part goes on where the one before it ended.
    Row(Vec<Doc<'a>>),
    /// Each part starts a line, in the column of the first.
    Lines(Vec<Doc<'a>>),
    /// Words with a separator between them, broken into lines of limited width.
    Fill(Vec<Doc<'a>>, &'static str),
    /// Written for this place in the algorithm.
    From(Span, Box<Doc<'a>>),
    /// The user's tokens in the user's layout, some with other text in their place.
    Source(Vec<(Token<'a>, Option<Doc<'a>>)>),
}

impl<'a> From<&'a str> for Doc<'a> {
    fn from(text: &'a str) -> Self {
        Doc::Text(text.into())
    }
}

impl From<String> for Doc<'_> {
    fn from(text: String) -> Self {
        Doc::Text(text.into())
    }
}

macro_rules! row {
    ($($part:expr),* $(,)?) => { Doc::Row(vec![$(Doc::from($part)),*]) };
}
pub(super) use row;

impl<'a> Doc<'a> {
    pub fn at(self, span: Span) -> Self {
        Doc::From(span, Box::new(self))
    }

    fn word_width(&self) -> usize {
        match self {
            Doc::Text(text) => text.len(),
            Doc::From(_, word) => word.word_width(),
            _ => 0,
        }
    }

    pub fn bullets(bullet: &'a str, items: impl IntoIterator<Item = Doc<'a>>) -> Self {
        Doc::Lines(items.into_iter().map(|item| row![bullet, item]).collect())
    }

    pub fn conjunction(items: impl IntoIterator<Item = Doc<'a>>) -> Self {
        Doc::bullets("/\\ ", items)
    }

    pub fn joined(items: impl IntoIterator<Item = Doc<'a>>, separator: &'a str) -> Self {
        Doc::Row(items.into_iter().flat_map(|item| [separator.into(), item]).skip(1).collect())
    }
}

/// Text, each of whose lines ends with a line feed.
#[derive(Debug, Default)]
pub struct Rendered {
    pub text: String,
    pub origins: Vec<Origin>,
}

/// Renders a document written for `origin`, unless that takes more than `limit` bytes.
pub fn render(doc: &Doc, origin: Span, width: usize, limit: usize) -> Option<Rendered> {
    let mut writer = Writer { output: Rendered::default(), column: 0, indent: 0, width, limit };
    writer.doc(doc, origin);
    writer.break_line(0);
    (writer.output.text.len() <= limit).then_some(writer.output)
}

struct Writer {
    output: Rendered,
    column: usize,
    /// Spaces that are written only if text follows them.
    indent: usize,
    width: usize,
    limit: usize,
}

impl Writer {
    fn text(&mut self, text: &str, span: Span) {
        let Rendered { text: output, origins } = &mut self.output;
        if text.is_empty() || output.len() > self.limit {
            return;
        }
        output.extend(std::iter::repeat_n(' ', std::mem::take(&mut self.indent)));
        if origins.last().is_none_or(|last| last.span != span) {
            origins.push(Origin { offset: output.len() as u32, span, verbatim: false });
        }
        output.push_str(text);
        self.column += text.chars().count();
    }

    fn spaces(&mut self, count: usize) {
        self.indent += count;
        self.column += count;
    }

    fn break_line(&mut self, column: usize) {
        self.output.text.push('\n');
        (self.column, self.indent) = (column, column);
    }

    fn doc(&mut self, doc: &Doc, origin: Span) {
        let start = self.column;
        match doc {
            Doc::Text(text) => self.text(text, origin),
            Doc::Row(parts) => parts.iter().for_each(|part| self.doc(part, origin)),
            Doc::From(span, inner) => self.doc(inner, *span),
            Doc::Source(tokens) => self.source(tokens),
            Doc::Lines(lines) => {
                for (index, line) in lines.iter().enumerate() {
                    if index > 0 {
                        self.break_line(start);
                    }
                    self.doc(line, origin);
                }
            }
            Doc::Fill(words, separator) => {
                for (index, word) in words.iter().enumerate() {
                    if index > 0 && self.column + separator.len() + word.word_width() > self.width {
                        self.text(separator.trim_end(), origin);
                        self.break_line(start);
                    } else if index > 0 {
                        self.text(separator, origin);
                    }
                    self.doc(word, origin);
                }
            }
        }
    }

    /// Alignment gives bulleted lists their meaning, and replacements change widths. So each line is placed relative
    /// to the nearest token above it that was not to its right: what was aligned stays so, and no order changes.
    fn source(&mut self, tokens: &[(Token, Option<Doc>)]) {
        let leftmost = tokens.iter().map(|(token, _)| token.column).min().unwrap_or(0);
        // Columns in the source and in the output, both ascending.
        let mut anchors = vec![(leftmost, self.column)];
        for (index, (token, replacement)) in tokens.iter().enumerate() {
            if index == 0 {
                self.spaces((token.column - leftmost) as usize);
            } else if token.breaks == 0 {
                self.spaces(token.gap as usize);
            } else {
                anchors.truncate(anchors.partition_point(|&(column, _)| column <= token.column));
                let (source, output) = anchors[anchors.len() - 1];
                for _ in 0..token.breaks.min(2) {
                    self.break_line(output + (token.column - source) as usize);
                }
            }
            anchors.push((token.column, self.column));
            match replacement {
                Some(doc) => self.doc(doc, token.span),
                None => self.text(token.text, token.span),
            }
        }
    }
}
