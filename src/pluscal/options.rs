//! The `PlusCal options (…)` statement, which may stand anywhere in the file.

use super::Result;
use super::cursor::MAX_NAME_LENGTH;
use super::syntax::Fairness;
use super::token::is_word_character;
use crate::source::{Diagnostic, FileId, Span};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FairnessOption {
    /// `wf` or `sf`: for every process that does not state its own.
    Processes(Fairness),
    /// `wfNext`.
    Next,
    /// `nof`: none at all, whatever the processes state.
    Off,
}

#[derive(Debug)]
pub struct Options<'a> {
    pub fairness: Option<FairnessOption>,
    pub add_labels: bool,
    pub label_root: &'a str,
    pub done_disjunct: bool,
    /// Before version 1.5, `pc` and `Terminating` were written even where nothing needs them.
    pub before_1_5: bool,
    pub line_width: usize,
    /// The words between the parentheses.
    pub words: Vec<&'a str>,
}

/// What follows the opening parenthesis.
fn find(text: &str) -> Option<&str> {
    text.match_indices("PlusCal").find_map(|(at, word)| {
        text[at + word.len()..].trim_start().strip_prefix("options")?.trim_start().strip_prefix('(')
    })
}

impl<'a> Options<'a> {
    pub fn read(file: FileId, text: &'a str, skipped: Range<usize>) -> Result<Self> {
        let error = |part: &str, message: String| {
            let start = (part.as_ptr().addr() - text.as_ptr().addr()) as u32;
            Diagnostic::error(Span { file, start, end: start + part.len() as u32 }, message)
        };
        let list = match find(&text[..skipped.start]).or_else(|| find(&text[skipped.end..])) {
            Some(rest) => rest.split_once(')').ok_or_else(|| error(&rest[..0], "the options have no `)`".into()))?.0,
            None => "",
        };
        let mut words = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let mut options = Options {
            fairness: None,
            add_labels: false,
            label_root: "Lbl_",
            done_disjunct: true,
            before_1_5: false,
            line_width: 78,
            words: words.clone().collect(),
        };
        let mut termination = false;
        while let Some(word) = words.next() {
            let needs = |what: &str| error(word, format!("the option `{word}` must be followed by {what}"));
            let mut set_fairness = |fairness| match options.fairness.replace(fairness) {
                Some(_) => Err(error(word, "only one of `wf`, `sf`, `wfNext` and `nof` may be given".into())),
                None => Ok(()),
            };
            match word.strip_prefix('-').unwrap_or(word) {
                "wf" => set_fairness(FairnessOption::Processes(Fairness::Weak))?,
                "sf" => set_fairness(FairnessOption::Processes(Fairness::Strong))?,
                "wfNext" => set_fairness(FairnessOption::Next)?,
                "nof" => set_fairness(FairnessOption::Off)?,
                "termination" => termination = true,
                "label" => options.add_labels = true,
                "noDoneDisjunct" => options.done_disjunct = false,
                "labelRoot" => {
                    let is_name = |root: &&str| {
                        root.len() <= MAX_NAME_LENGTH
                            && root.starts_with(char::is_alphabetic)
                            && root.chars().all(is_word_character)
                    };
                    options.label_root = words.next().filter(is_name).ok_or_else(|| needs("a name"))?;
                }
                "version" => {
                    let version = words.next().and_then(|number| number.parse::<f64>().ok());
                    options.before_1_5 = version.ok_or_else(|| needs("a number such as 1.5"))? < 1.5;
                }
                "lineWidth" => {
                    let width = words.next().and_then(|number| number.parse().ok()).filter(|&width| width >= 60);
                    options.line_width = width.ok_or_else(|| needs("a number of at least 60"))?;
                }
                // These turn off files that we never write.
                "nocfg" | "noold" => {}
                _ => return Err(error(word, format!("unknown PlusCal option `{word}`"))),
            }
        }
        if termination {
            options.fairness.get_or_insert(FairnessOption::Processes(Fairness::Weak));
        }
        Ok(options)
    }
}
