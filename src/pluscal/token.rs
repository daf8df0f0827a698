//! Splits text into tokens. TLA+ expressions pass through the translator unparsed, with their spacing, so only the
//! symbols that delimit something need to be told apart.

use super::MAX_TOKENS;
use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Literal,
    Symbol,
    /// A string that its line does not close.
    OpenString,
    /// The end of the text, or of the comment that holds it.
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Unicode symbols that matter here are given in their ASCII spelling.
    pub text: &'a str,
    pub span: Span,
    /// From 1.
    pub line: u32,
    /// From 0, with tabs expanded.
    pub column: u32,
    /// Line breaks since the previous token.
    pub breaks: u32,
    /// Columns since the end of the previous token, if that is on the same line.
    pub gap: u32,
}

const TAB_WIDTH: u32 = 8;

/// Each comes before its own prefixes.
const SYMBOLS: [&str; 20] = [
    "::=", "|->", "...", ":=", "::", ":>", "<:", "||", "<<", ">>", "..", "==", "=>", "<=", ">=", "/\\", "\\/", "->",
    "[]", "!!",
];

const BACKSLASH_WORDS: &str = "A AA E EE X approx asymp bigcirc bullet cap cdot circ cong cup div doteq equiv geq gg \
    in intersect land leq ll lnot lor neg notin o odot ominus oplus oslash otimes prec preceq propto sim simeq sqcap \
    sqcup sqsubset sqsubseteq sqsupset sqsupseteq star subset subseteq succ succeq supset supseteq times union uplus \
    wr forall exists setminus";

fn ascii_spelling(symbol: &str) -> &str {
    match symbol {
        "∈" => "\\in",
        "≔" => ":=",
        "‖" => "||",
        "↦" => "|->",
        "⟨" => "<<",
        "⟩" => ">>",
        "≜" => "==",
        _ => symbol,
    }
}

pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Token<'_> {
    pub fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{" | "<<")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}" | ">>")
    }

    /// Followed by bound names and then a colon.
    pub fn is_quantifier(&self) -> bool {
        matches!(self.text, "\\A" | "\\E" | "\\AA" | "\\EE" | "\\forall" | "\\exists" | "∀" | "∃" | "CHOOSE")
    }

    /// A word that is not one of the keywords of TLA+ expressions.
    pub fn is_name(&self) -> bool {
        const KEYWORDS: [&str; 17] = [
            "IF",
            "THEN",
            "ELSE",
            "CASE",
            "OTHER",
            "LET",
            "IN",
            "CHOOSE",
            "DOMAIN",
            "SUBSET",
            "UNION",
            "ENABLED",
            "UNCHANGED",
            "EXCEPT",
            "LAMBDA",
            "INSTANCE",
            "WITH",
        ];
        self.kind == Kind::Word && !KEYWORDS.contains(&self.text)
    }

    pub fn ends_operand(&self) -> bool {
        self.is_name() || self.kind == Kind::Literal || self.closes()
    }
}

/// The length of the comment whose text begins `text`, with the `*)` that closes it.
pub fn rest_of_comment(text: &str) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 1);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"(*" => (depth, at) = (depth + 1, at + 2),
            b"*)" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The length of the string that begins `text`, or else of its line.
pub fn string_length(text: &str) -> Result<usize, usize> {
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' => return Err(at),
            b'"' if !escaped => return Ok(at + 1),
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    Err(text.len())
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// In `S\T` the backslash stands alone, and `T` is a name.
fn backslash_token(after: &str) -> (Kind, usize) {
    if let Some(digits) = after.strip_prefix(['h', 'H']).map(|rest| run_length(rest, |c| c.is_ascii_hexdigit()))
        && digits > 0
    {
        return (Kind::Literal, digits + 2);
    }
    let words = BACKSLASH_WORDS.split(' ').filter(|word| after.starts_with(word));
    (Kind::Symbol, 1 + words.map(str::len).max().unwrap_or(0))
}

fn classify(rest: &str) -> (Kind, usize) {
    let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("*)")) else {
        return (Kind::End, 0);
    };
    if is_word_character(first) {
        let length = run_length(rest, is_word_character);
        let is_number = rest[..length].bytes().all(|byte| byte.is_ascii_digit());
        (if is_number { Kind::Literal } else { Kind::Word }, length)
    } else if first == '"' {
        string_length(rest).map_or_else(|length| (Kind::OpenString, length), |length| (Kind::Literal, length))
    } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        (Kind::Symbol, symbol.len())
    } else if first == '\\' {
        backslash_token(&rest[1..])
    } else {
        (Kind::Symbol, first.len_utf8())
    }
}

struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    column: u32,
}

impl Cursor<'_> {
    fn advance(&mut self, length: usize) {
        for c in self.text[self.offset..self.offset + length].chars() {
            match c {
                '\n' => (self.line, self.column) = (self.line + 1, 0),
                '\t' => self.column += TAB_WIDTH - self.column % TAB_WIDTH,
                '\u{feff}' => {}
                _ => self.column += 1,
            }
        }
        self.offset += length;
    }

    fn skip_spaces_and_comments(&mut self) {
        loop {
            let rest = &self.text[self.offset..];
            let length = if let Some(comment) = rest.strip_prefix("(*") {
                rest_of_comment(comment).map_or(rest.len(), |length| length + 2)
            } else if rest.starts_with("\\*") {
                run_length(rest, |c| c != '\n')
            } else {
                run_length(rest, char::is_whitespace)
            };
            if length == 0 {
                return;
            }
            self.advance(length);
        }
    }
}

/// The tokens of `text` from `start` on. The last one is of kind [`Kind::End`], and comes early if there are more
/// than [`MAX_TOKENS`].
pub fn tokenize(file: FileId, text: &str, start: usize) -> Vec<Token<'_>> {
    let mut cursor = Cursor { text, offset: 0, line: 1, column: 0 };
    cursor.advance(start);
    let mut tokens = Vec::new();
    loop {
        let (previous_line, previous_column) = (cursor.line, cursor.column);
        cursor.skip_spaces_and_comments();
        let Cursor { offset, line, column, .. } = cursor;
        let (kind, length) = if tokens.len() < MAX_TOKENS { classify(&text[offset..]) } else { (Kind::End, 0) };
        cursor.advance(length);
        tokens.push(Token {
            kind,
            text: ascii_spelling(&text[offset..offset + length]),
            span: Span { file, start: offset as u32, end: cursor.offset as u32 },
            line,
            column,
            breaks: line - previous_line,
            gap: column.saturating_sub(previous_column),
        });
        if kind == Kind::End {
            return tokens;
        }
    }
}
