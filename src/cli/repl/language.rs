//! All that the REPL knows of a language.

use super::tla;
use crate::ir::Expr;
use crate::quint::{self, entry};
use crate::tla::{Failure, Loaded, Request};

pub use entry::Form;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Tla,
    Quint,
}

const QUINT_DECLARATIONS: [&str; 8] = ["action", "const", "def", "run", "temporal", "type", "val", "var"];

impl Language {
    pub fn of(request: &Request) -> Language {
        if quint::is_quint(&request.path) { Language::Quint } else { Language::Tla }
    }

    pub fn form(self, text: &str) -> Form {
        match self {
            Language::Tla => tla::form(text),
            Language::Quint => entry::form(text),
        }
    }

    /// An expression in the scope of a module, if there is one, and of some definitions.
    pub fn load(self, request: Option<&Request>, definitions: &[&str], text: &str) -> Result<(Loaded, Expr), Failure> {
        match (self, request, definitions) {
            (Language::Quint, Some(request), _) => entry::load(request, definitions, text),
            (_, _, []) => crate::tla::load_expression(text, request),
            _ => crate::tla::load_expression(&format!("LET\n{}\nIN\n{text}", definitions.join("\n")), request),
        }
    }

    pub fn load_model(self, request: &Request) -> Result<Loaded, Failure> {
        match self {
            Language::Tla => crate::tla::load(request),
            Language::Quint => quint::load(request),
        }
    }

    /// An expression that does nothing, for loading definitions alone.
    pub fn nothing(self) -> &'static str {
        match self {
            Language::Tla => "TRUE",
            Language::Quint => "true",
        }
    }

    /// Offered for completion, beside the names of a module.
    pub fn standard_names(self) -> &'static str {
        match self {
            Language::Tla => {
                "Append Cardinality CASE CHOOSE DOMAIN ELSE ENABLED EXCEPT FALSE Head IsFiniteSet Len SelectSeq Seq \
                SubSeq SUBSET Tail THEN ToString TRUE UNCHANGED UNION"
            }
            Language::Quint => {
                "append concat contains exclude exists false filter flatten fold foldl forall intersect keys length \
                List Map map mapBy oneOf powerset Set setBy setOfMaps size subseteq true union"
            }
        }
    }

    /// What a file seems to define.
    pub fn names_in(self, text: &str) -> Vec<String> {
        match self {
            Language::Tla => text.lines().filter_map(tla::defined_name).chain(tla::constants(text)).collect(),
            Language::Quint => {
                let words: Vec<&str> = tla::words(text).collect();
                let declared = words.array_windows().filter(|[word, _]| QUINT_DECLARATIONS.contains(word));
                declared.map(|&[_, name]| name.into()).collect()
            }
        }
    }
}
