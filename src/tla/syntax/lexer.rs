//! Text to tokens, for modules and configurations alike.

use super::operators::{OPERATORS, Operator};
use crate::source::{FileId, Span};
use crate::tla::names::{Name, Names};
use hashbrown::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tok {
    Word(Name),
    Number,
    Decimal,
    Text(Name),
    /// The number of a proof step, such as `<1>a.`
    Step,
    /// A keyword or punctuation, in its canonical spelling.
    Mark(&'static str),
    Symbol(&'static Operator),
    /// What cannot be read, and why.
    Bad(&'static str),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Tok,
    pub span: Span,
    /// From 1, with tabs expanded: what aligns the bullets of a list.
    pub column: u32,
}

pub const MODULE_START: &str = "---- MODULE";
pub const MODULE_END: &str = "====";
const TAB_STOP: u32 = 8;

/// Synonyms are joined by `¦`, the canonical spelling first.
const MARKS: &str = r"ACTION¦ACTIONS ASSUME ASSUMPTION AXIOM BY CASE CHOOSE CONSTANT¦CONSTANTS DEF¦DEFS DEFINE ELSE
    EXCEPT EXTENDS HAVE HIDE IF IN INSTANCE LAMBDA LET LOCAL MODULE NEW OBVIOUS OMITTED ONLY OTHER PICK PROOF PROVE QED
    RECURSIVE STATE SUFFICES TAKE TEMPORAL¦TEMPORALS THEN THEOREM¦PROPOSITION¦LEMMA¦COROLLARY USE VARIABLE¦VARIABLES
    WITH WITNESS \A¦\forall¦∀ \E¦\exists¦∃ \AA \EE , : ::¦∷ . ==¦≜ ( ) [ ] ]_ { } <<¦⟨ >>¦⟩ >>_¦⟩_ ! @ ->¦→ <-¦← |->¦↦";

static SPELLINGS: LazyLock<HashMap<&'static str, Tok>> = LazyLock::new(|| {
    let mut table = HashMap::with_capacity(300);
    for synonyms in MARKS.split_ascii_whitespace() {
        let canonical = synonyms.split('¦').next().unwrap_or(synonyms);
        table.extend(synonyms.split('¦').map(|spelling| (spelling, Tok::Mark(canonical))));
    }
    for operator in OPERATORS {
        table.extend(operator.synonyms.iter().chain([&operator.name]).map(|&it| (it, Tok::Symbol(operator))));
    }
    table
});

fn run(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| belongs(byte)).count()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The length of `---- KEYWORD`, if `text` starts with that.
fn banner(text: &str, keyword: &str) -> Option<usize> {
    let dashes = run(text, |byte| byte == b'-');
    let lead = dashes + run(&text[dashes..], |byte| matches!(byte, b' ' | b'\t'));
    (dashes >= 4 && text[lead..].starts_with(keyword)).then_some(lead + keyword.len())
}

/// Each `---- KEYWORD Name ----` in `text` from an offset on, with its name.
pub fn banners<'a>(text: &'a str, from: usize, keyword: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let mut at = from;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find("----")?;
            let Some(length) = banner(&text[start..], keyword) else {
                at = start + run(&text[start..], |byte| byte == b'-');
                continue;
            };
            let rest = text[start + length..].trim_start();
            let (name, rest) = rest.split_at(run(rest, is_word_byte));
            at = text.len() - rest.trim_start_matches([' ', '\t']).trim_start_matches('-').len();
            return Some((start..at, name));
        }
    })
}

/// The tokens of a range, ending with `End`. If it starts with a module, they stop where that module does.
pub fn tokenize(file: FileId, text: &str, range: Range<usize>, names: &mut Names) -> Vec<Token> {
    let text = &text[..range.end];
    let mut tokens = Vec::with_capacity(range.len().min(1 << 16) / 8);
    let (mut at, mut open_modules) = (range.start, 0);
    let (mut counted, mut column) = (text[..at].rfind('\n').map_or(0, |line_end| line_end + 1), 0);
    let span = |start: usize, end: usize| Span { file, start: start as u32, end: end as u32 };
    loop {
        at += blank(&text[at..]);
        if at == text.len() {
            break;
        }
        column = advance(column, &text[counted..at]);
        counted = at;
        let (kind, length) = token(&text[at..], names);
        tokens.push(Token { kind, span: span(at, at + length), column: column + 1 });
        at += length;
        match kind {
            Tok::Mark(MODULE_START) => open_modules += 1,
            Tok::Mark(MODULE_END) if open_modules == 1 => break,
            Tok::Mark(MODULE_END) => open_modules -= 1,
            _ => {}
        }
    }
    let end = tokens.last().map_or(range.start, |last| last.span.end as usize);
    tokens.push(Token { kind: Tok::End, span: span(end, end), column: 0 });
    tokens
}

fn advance(column: u32, passed: &str) -> u32 {
    let (column, passed) = passed.rfind('\n').map_or((column, passed), |line_end| (0, &passed[line_end + 1..]));
    passed.chars().fold(column, |column, c| if c == '\t' { column + TAB_STOP - column % TAB_STOP } else { column + 1 })
}

/// The length of the white space and whole comments that `text` starts with.
fn blank(text: &str) -> usize {
    let mut at = 0;
    loop {
        at += match text.as_bytes()[at..] {
            [b' ' | b'\t' | b'\n' | b'\r' | b'\x0c', ..] => 1,
            [b'\\', b'*', ..] => text[at..].find('\n').unwrap_or(text.len() - at),
            [b'(', b'*', ..] => match comment(&text.as_bytes()[at..]) {
                Some(length) => length,
                None => return at,
            },
            _ => return at,
        };
    }
}

fn comment(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match (*bytes.get(at)?, *bytes.get(at + 1)?) {
            (b'(', b'*') => (at, depth) = (at + 2, depth + 1),
            (b'*', b')') => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

fn token(text: &str, names: &mut Names) -> (Tok, usize) {
    match *text.as_bytes() {
        [b'W', b'F', b'_', ..] => (Tok::Mark("WF_"), 3),
        [b'S', b'F', b'_', ..] => (Tok::Mark("SF_"), 3),
        [first, ..] if is_word_byte(first) => word(text, names),
        [b'"', ..] => string(text, names),
        [b'(', b'*', ..] => (Tok::Bad("this comment is never closed"), text.len()),
        [b'=', b'=', b'=', b'=', ..] => (Tok::Mark(MODULE_END), run(text, |byte| byte == b'=')),
        [b'-', b'-', b'-', b'-', ..] => match banner(text, "MODULE") {
            Some(length) => (Tok::Mark(MODULE_START), length),
            None => (Tok::Mark("----"), run(text, |byte| byte == b'-')),
        },
        [b'[', b']', ..] if text[2..].starts_with("ASSUME") => (Tok::Mark("ASSUME"), 8),
        [b'[', b']', ..] if text[2..].starts_with("PROVE") => (Tok::Mark("PROVE"), 7),
        [b'<', ..] => step(text).unwrap_or_else(|| symbol(text, names)),
        [b'\\', letter, digit, ..] => match radix(letter) {
            Some(radix) if char::from(digit).is_digit(radix) => {
                (Tok::Number, 2 + run(&text[2..], |byte| char::from(byte).is_digit(radix)))
            }
            _ => symbol(text, names),
        },
        _ => symbol(text, names),
    }
}

fn radix(letter: u8) -> Option<u32> {
    match letter.to_ascii_lowercase() {
        b'b' => Some(2),
        b'o' => Some(8),
        b'h' => Some(16),
        _ => None,
    }
}

/// The digits and radix of a `Number`.
pub fn digits(text: &str) -> (&[u8], u32) {
    match text.as_bytes() {
        [b'\\', letter, digits @ ..] => (digits, radix(*letter).unwrap_or(10)),
        digits => (digits, 10),
    }
}

fn word(text: &str, names: &mut Names) -> (Tok, usize) {
    let word = &text[..run(text, is_word_byte)];
    if word.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        let keyword = word.as_bytes()[0].is_ascii_uppercase().then(|| SPELLINGS.get(word)).flatten();
        return (keyword.copied().unwrap_or_else(|| Tok::Word(names.intern(word))), word.len());
    }
    let whole = run(text, |byte| byte.is_ascii_digit());
    let fraction = text[whole..].strip_prefix('.').map_or(0, |rest| run(rest, |byte| byte.is_ascii_digit()));
    match (word, fraction) {
        ("_", _) => (Tok::Mark("_"), 1),
        _ if whole < word.len() => (Tok::Bad("a name needs at least one letter"), word.len()),
        (_, 0) => (Tok::Number, whole),
        _ => (Tok::Decimal, whole + 1 + fraction),
    }
}

fn string(text: &str, names: &mut Names) -> (Tok, usize) {
    let (mut contents, mut fault) = (String::new(), None);
    let line = text.char_indices().take_while(|&(_, c)| c != '\n');
    let (mut characters, mut length) = (line.skip(1), 1);
    while let Some((at, character)) = characters.next() {
        length = at + character.len_utf8();
        contents.push(match character {
            '"' => return (fault.map_or_else(|| Tok::Text(names.intern(&contents)), Tok::Bad), length),
            '\\' => match characters.next().map(|(_, escaped)| escaped) {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                Some('f') => '\x0c',
                Some(escaped @ ('"' | '\\')) => escaped,
                _ => {
                    fault = Some(r#"a string may hold only the escapes \", \\, \n, \t, \r and \f"#);
                    continue;
                }
            },
            _ => character,
        });
    }
    (Tok::Bad("this string is not closed on its line"), length)
}

fn step(text: &str) -> Option<(Tok, usize)> {
    let level = if text[1..].starts_with(['+', '*']) { 1 } else { run(&text[1..], |byte| byte.is_ascii_digit()) };
    let rest = text[1 + level..].strip_prefix('>').filter(|rest| level > 0 && !rest.starts_with('>'))?;
    let label = if rest.starts_with(['*', '-']) { 1 } else { run(rest, is_word_byte) };
    Some((Tok::Step, level + 2 + label + run(&rest[label..], |byte| byte == b'.')))
}

fn symbol(text: &str, names: &mut Names) -> (Tok, usize) {
    let longest = match text.as_bytes()[0] {
        b',' | b')' | b'{' | b'}' | b'\'' => 1,
        b'\\' => 1 + run(&text[1..], |byte| byte.is_ascii_alphabetic()).clamp(1, "sqsubseteq".len()),
        _ => 4,
    };
    let known = (1..=longest).rev().find_map(|length| Some((*SPELLINGS.get(text.get(..length)?)?, length)));
    known.unwrap_or_else(|| {
        let character = text.chars().next().unwrap_or_default();
        let kind = match character {
            'ℕ' => Tok::Word(names.intern("Nat")),
            'ℤ' => Tok::Word(names.intern("Int")),
            'ℝ' => Tok::Word(names.intern("Real")),
            _ if character.is_whitespace() => Tok::Bad("this looks like a space, but is not one; use a plain space"),
            _ => Tok::Bad("this character means nothing in TLA+"),
        };
        (kind, character.len_utf8())
    })
}
