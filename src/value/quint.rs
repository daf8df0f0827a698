//! Values in the forms that Quint tells apart. They exist only to be shown.

use super::Datum;
use super::datum::list;
use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Quint {
    Bool(bool),
    String(String),
    Set(Vec<Datum>),
    List(Vec<Datum>),
    Tuple(Vec<Datum>),
    Record(Vec<(String, Datum)>),
    Map(Vec<(Datum, Datum)>),
    /// A tag, and its payload.
    Variant(String, Box<Datum>),
}

impl Display for Quint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Quint::Bool(truth) => truth.fmt(f),
            Quint::String(text) => write!(f, "\"{text}\""),
            Quint::Set(members) => list(f, ["Set(", ", ", ")"], members, |f, member| member.fmt(f)),
            Quint::List(items) => list(f, ["[", ", ", "]"], items, |f, item| item.fmt(f)),
            Quint::Tuple(items) => {
                list(f, [if items.len() == 1 { "Tup(" } else { "(" }, ", ", ")"], items, |f, item| item.fmt(f))
            }
            Quint::Record(fields) if fields.is_empty() => f.write_str("Rec()"),
            Quint::Record(fields) => {
                list(f, ["{ ", ", ", " }"], fields, |f, (name, value)| write!(f, "{name}: {value}"))
            }
            Quint::Map(pairs) => list(f, ["Map(", ", ", ")"], pairs, |f, (key, value)| write!(f, "{key} -> {value}")),
            Quint::Variant(tag, payload) if **payload == Datum::Quint(Quint::Tuple(Vec::new())) => f.write_str(tag),
            Quint::Variant(tag, payload) => write!(f, "{tag}({payload})"),
        }
    }
}
