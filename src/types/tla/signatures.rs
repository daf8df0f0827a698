//! The types of built-in operators, in the notation of annotations.

use crate::ir::Op;
use hashbrown::HashMap;
use std::sync::LazyLock;

/// Apalache has its own version of these, so a user's copy need not be annotated.
pub const LIBRARIES: [&str; 10] = [
    "Apalache",
    "Variants",
    "Bags",
    "BagsExt",
    "FiniteSetsExt",
    "Folds",
    "Functions",
    "Sequences",
    "SequencesExt",
    "TLC",
];

/// For an operator of a built-in module that is native, or whose definition has another type than users expect.
pub fn of_library(module: &str, name: &str) -> Option<&'static str> {
    static TABLE: LazyLock<HashMap<(&str, &str), &str>> = LazyLock::new(|| {
        let (mut table, mut module) = (HashMap::new(), "");
        for line in include_str!("signatures.txt").lines() {
            match line.split_once(" :: ") {
                Some((names, text)) => table.extend(names.split_whitespace().map(|name| ((module, name), text))),
                None => module = line,
            }
        }
        table
    });
    TABLE.get(&(module, name)).copied()
}

/// None for an operation with any number of operands, or with several types.
pub fn of_operation(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        Not | Always | Eventually => "Bool => Bool",
        Implies | Equivalent | Compose | LeadsTo | WhilePlus => "(Bool, Bool) => Bool",
        If => "(Bool, a, a) => a",
        Equal | NotEqual => "(a, a) => Bool",
        In | NotIn => "(a, Set(a)) => Bool",
        SubsetEq => "(Set(a), Set(a)) => Bool",
        Union | Intersection | Difference => "(Set(a), Set(a)) => Set(a)",
        Powerset => "Set(a) => Set(Set(a))",
        Flatten => "Set(Set(a)) => Set(a)",
        FunctionSet => "(Set(a), Set(b)) => Set(a -> b)",
        Strings => "Set(Str)",
        Prime => "a => a",
        Nat | Int => "Set(Int)",
        Add | Subtract | Multiply | Divide | Modulo | Power => "(Int, Int) => Int",
        Negate => "Int => Int",
        Less | LessEq | Greater | GreaterEq => "(Int, Int) => Bool",
        Range => "(Int, Int) => Set(Int)",
        Seq => "Set(a) => Set(Seq(a))",
        Len => "Seq(a) => Int",
        Concat => "(Seq(a), Seq(a)) => Seq(a)",
        Append => "(Seq(a), a) => Seq(a)",
        Head => "Seq(a) => a",
        Tail => "Seq(a) => Seq(a)",
        SubSeq => "(Seq(a), Int, Int) => Seq(a)",
        Cardinality => "Set(a) => Int",
        IsFiniteSet => "Set(a) => Bool",
        Singleton => "(a, b) => a -> b",
        Merge => "(a -> b, a -> b) => a -> b",
        _ => return None,
    })
}
