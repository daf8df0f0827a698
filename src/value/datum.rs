//! Values that own their contents: what traces and reports hold once a search is over.

use num_bigint::BigInt;
use std::fmt;

/// Members and keys are in TLC's order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    Bool(bool),
    Int(BigInt),
    String(String),
    ModelValue(String),
    Set(Vec<Datum>),
    /// A function on `1..n`, the empty function included.
    Tuple(Vec<Datum>),
    /// A function on a non-empty set of strings.
    Record(Vec<(String, Datum)>),
    /// Any other function.
    Function(Vec<(Datum, Datum)>),
    /// What cannot be listed, such as `Nat`, as TLA+ text.
    Symbolic(String),
    /// A value of a Quint model, on its way to being shown.
    Quint(super::Quint),
}

pub(super) fn list<T>(
    f: &mut fmt::Formatter<'_>,
    [open, between, close]: [&str; 3],
    items: &[T],
    show: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { between })?;
        show(f, item)?;
    }
    f.write_str(close)
}

fn quote(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_str("\"")?;
    for character in text.chars() {
        match character {
            '"' | '\\' => write!(f, "\\{character}")?,
            '\n' => f.write_str("\\n")?,
            '\t' => f.write_str("\\t")?,
            '\r' => f.write_str("\\r")?,
            '\u{c}' => f.write_str("\\f")?,
            _ => write!(f, "{character}")?,
        }
    }
    f.write_str("\"")
}

fn is_field_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && text.chars().any(|c| c.is_ascii_alphabetic())
}

/// TLA+ on one line, as TLC's `ToString` gives it.
impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Bool(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Datum::Int(number) => number.fmt(f),
            Datum::String(text) => quote(f, text),
            Datum::ModelValue(text) | Datum::Symbolic(text) => f.write_str(text),
            Datum::Quint(value) => value.fmt(f),
            Datum::Set(members) => list(f, ["{", ", ", "}"], members, |f, member| member.fmt(f)),
            Datum::Tuple(items) => list(f, ["<<", ", ", ">>"], items, |f, item| item.fmt(f)),
            Datum::Record(fields) if fields.iter().all(|(name, _)| is_field_name(name)) => {
                list(f, ["[", ", ", "]"], fields, |f, (name, value)| write!(f, "{name} |-> {value}"))
            }
            Datum::Record(fields) => list(f, ["(", " @@ ", ")"], fields, |f, (name, value)| {
                quote(f, name)?;
                write!(f, " :> {value}")
            }),
            Datum::Function(pairs) => {
                list(f, ["(", " @@ ", ")"], pairs, |f, (key, value)| write!(f, "{key} :> {value}"))
            }
        }
    }
}
