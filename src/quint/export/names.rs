//! Names that TLA+ accepts. It has more keywords than Quint, no qualifiers, and no shadowing.

use super::HELPERS;
use crate::ir::{DefId, LocalId, Model};
use hashbrown::{HashMap, HashSet};

/// Of TLA+ and of TLC's configurations.
const KEYWORDS: &str = "ACTION ACTIONS ACTION_CONSTRAINT ACTION_CONSTRAINTS ALIAS ASSUME ASSUMPTION AXIOM BOOLEAN BY \
    CASE CHECK_DEADLOCK CHOOSE CONSTANT CONSTANTS CONSTRAINT CONSTRAINTS COROLLARY DEF DEFINE DEFS DOMAIN ELSE ENABLED \
    EXCEPT EXTENDS FALSE HAVE HIDE IF IN INIT INSTANCE INVARIANT INVARIANTS LAMBDA LEMMA LET LOCAL MODULE NEW NEXT \
    OBVIOUS OMITTED ONLY OTHER PICK POSTCONDITION POSTCONDITIONS PROOF PROPERTIES PROPERTY PROPOSITION PROVE QED \
    RECURSIVE SPECIFICATION STATE STRING SUBSET SUFFICES SYMMETRY TAKE TEMPORAL TEMPORALS THEN THEOREM TRUE UNCHANGED \
    UNION USE VARIABLE VARIABLES VIEW WITH WITNESS";

const STANDARD: &str = "Any Append Assert Cardinality FiniteSets Head Int Integers IsFiniteSet JavaTime Len Nat \
    Naturals Permutations Print PrintT RandomElement SelectSeq Seq Sequences SortSeq SubSeq TLC TLCEval TLCGet TLCSet \
    Tail ToString";

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !text.starts_with("WF_")
        && !text.starts_with("SF_")
        && KEYWORDS.split_whitespace().all(|keyword| keyword != text)
}

/// The nearest identifier.
pub fn spelling(text: &str) -> String {
    let plain = text.replace("::", "_").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match () {
        _ if plain == "_" => "ignored".into(),
        _ if is_identifier(&plain) => plain,
        _ => format!("q_{plain}"),
    }
}

pub struct Names {
    taken: HashSet<String>,
    /// The local names in scope, innermost last.
    open: Vec<String>,
    pub variables: Vec<String>,
    defs: HashMap<DefId, String>,
    locals: HashMap<LocalId, String>,
}

impl Names {
    pub fn of(model: &Model) -> Names {
        let taken = STANDARD.split_whitespace().chain(HELPERS.map(|(_, name, _)| name)).map(String::from).collect();
        let (open, variables, defs, locals) = Default::default();
        let mut names = Names { taken, open, variables, defs, locals };
        // Qualifiers that all variables share say nothing.
        let parts: Vec<Vec<&str>> =
            model.variables.iter().map(|variable| variable.name.split("::").collect()).collect();
        let is_shared = |&at: &usize| parts.iter().all(|own| at + 1 < own.len() && own[at] == parts[0][at]);
        let shared = (0..parts.first().map_or(0, Vec::len)).take_while(is_shared).count();
        names.variables = parts.iter().map(|own| names.reserve(&own[shared..].join("_"))).collect();
        // The user's definitions have the first choice, and of those the outermost.
        let mut globals: Vec<_> = (0..).map(DefId).zip(&model.defs).filter(|(_, def)| !def.nested).collect();
        globals.sort_by_key(|(_, def)| (model.sources.file(def.span.file).built_in, *def.module != *model.name));
        names.defs = globals.into_iter().map(|(id, def)| (id, names.reserve(&def.name))).collect();
        names
    }

    /// A name like this one that nothing in scope has.
    pub fn reserve(&mut self, wanted: &str) -> String {
        let (stem, mut number) = (spelling(wanted), 1);
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }

    /// As [`Names::reserve`], until the scope is closed.
    pub fn open(&mut self, wanted: &str) -> String {
        let name = self.reserve(wanted);
        self.open.push(name.clone());
        name
    }

    pub fn scope(&self) -> usize {
        self.open.len()
    }

    pub fn close(&mut self, scope: usize) {
        self.open.drain(scope..).for_each(|name| _ = self.taken.remove(&name));
    }

    pub fn bind(&mut self, id: LocalId, model: &Model) -> String {
        let name = self.open(&model.local(id).name);
        self.locals.insert(id, name.clone());
        name
    }

    pub fn bind_def(&mut self, id: DefId, model: &Model) {
        let name = self.open(&model.def(id).name);
        self.defs.insert(id, name);
    }

    pub fn def(&self, id: DefId) -> &str {
        &self.defs[&id]
    }

    /// Only the old value of an EXCEPT is never bound.
    pub fn local(&self, id: LocalId) -> &str {
        self.locals.get(&id).map_or("@", |name| name)
    }
}
