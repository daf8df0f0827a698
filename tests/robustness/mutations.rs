//! Small random changes to a text, of the kinds that slips of the hand make.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Pieces of TLA+, PlusCal and configurations.
const PIECES: &str = r#"( ) [ ] { } << >> ]_ >>_ (* *) \* " \ /\ \/ , ; : :: := :+ || . .. ! @ ' == = # <- -> |-> \in \A
    \E \EE \X \h \b2 - ~ [] <> ~> _ 0 1.5 99999999999999999999 ---- ==== <1> <2>a <+> <*> é ∈ ⟨ ℕ 😀 x self pc stack
    MODULE EXTENDS INSTANCE WITH LOCAL RECURSIVE LET IN IF THEN ELSE CASE OTHER CHOOSE LAMBDA EXCEPT ENABLED UNCHANGED
    WF_ SF_ CONSTANT VARIABLE ASSUME PROVE NEW THEOREM BY DEF QED PICK SUFFICES Init Next Spec Nat Len TRUE
    INIT NEXT SPECIFICATION INVARIANT PROPERTY SYMMETRY VIEW ALIAS POSTCONDITION CHECK_DEADLOCK
    --algorithm --fair begin end if then else elsif while do with either or goto call return await skip Done
    variable define macro procedure process fair BEGIN END TRANSLATION"#;

pub fn piece() -> impl Strategy<Value = &'static str> {
    select(PIECES.split_whitespace().chain(["\n", "\t", "\r", "\0", "\u{feff}"]).collect::<Vec<_>>())
}

#[derive(Clone, Debug)]
pub enum Change {
    Insert(&'static str),
    Replace(&'static str),
    /// Replace by the word that stands elsewhere in the text.
    Borrow(Index),
    Delete(usize),
    Repeat(usize),
    Truncate,
    Byte(u8),
}

pub fn mutations() -> impl Strategy<Value = Vec<(Index, Change)>> {
    mutations_with(piece)
}

/// `piece` gives what may be put in.
pub fn mutations_with<P: Strategy<Value = &'static str> + 'static>(
    piece: fn() -> P,
) -> impl Strategy<Value = Vec<(Index, Change)>> {
    let change = prop_oneof![
        3 => piece().prop_map(Change::Insert),
        3 => piece().prop_map(Change::Replace),
        6 => any::<Index>().prop_map(Change::Borrow),
        3 => (1..6_usize).prop_map(Change::Delete),
        2 => (1..30_usize).prop_map(Change::Repeat),
        1 => Just(Change::Truncate),
        1 => any::<u8>().prop_map(Change::Byte),
    ];
    vec((any::<Index>(), change), 1..3)
}

pub fn mutated(text: impl AsRef<[u8]>, mutations: &[(Index, Change)]) -> Vec<u8> {
    let same_word = |a: &u8, b: &u8| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() || *b == b' ';
    let mut words: Vec<Vec<u8>> = text.as_ref().chunk_by(same_word).map(Vec::from).collect();
    for (place, change) in mutations {
        words.push(Vec::new());
        let at = place.index(words.len());
        let range = |length: &usize| at..words.len().min(at + length);
        match change {
            Change::Insert(piece) => words.insert(at, format!(" {piece} ").into()),
            Change::Replace(piece) => words[at] = piece.as_bytes().into(),
            Change::Borrow(other) => words[at] = other.get(&words).clone(),
            Change::Delete(length) => drop(words.drain(range(length))),
            Change::Repeat(length) => words.insert(at, words[range(length)].concat()),
            Change::Truncate => words.truncate(at),
            Change::Byte(byte) => words.insert(at, vec![*byte]),
        }
    }
    words.concat()
}
