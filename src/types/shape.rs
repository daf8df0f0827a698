//! A type as a tree: what an annotation says, and what inference found.

use std::fmt::{self, Write};
use std::sync::Arc;

/// A field of a record, a tag of a variant, or a position of a tuple in decimal, from 1.
pub type Label = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Any type. Equal numbers stand for the same one.
    Variable(u32),
    Bool,
    Int,
    Str,
    /// An uninterpreted type, whose values can only be compared.
    Named(Arc<str>),
    Set(Arc<Type>),
    Seq(Arc<Type>),
    Function(Arc<Type>, Arc<Type>),
    Tuple(Row),
    Record(Row),
    Variant(Row),
    Operator(Arc<[Type]>, Arc<Type>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    /// None twice. Positions are in their order, and other labels in that of their text.
    pub fields: Arc<[(Label, Type)]>,
    /// The variable that stands for any further fields.
    pub rest: Option<u32>,
}

impl Row {
    pub fn named(mut fields: Vec<(Label, Type)>, rest: Option<u32>) -> Row {
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Row { fields: fields.into(), rest }
    }

    pub fn positional(items: impl IntoIterator<Item = Type>) -> Row {
        Row { fields: positions(items).collect(), rest: None }
    }

    pub fn get(&self, label: &str) -> Option<&Type> {
        self.fields.iter().find(|(known, _)| **known == *label).map(|(_, field)| field)
    }
}

pub(super) fn positions<T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Label, T)> {
    (1..).zip(items).map(|(position, item): (u32, T)| (position.to_string().into(), item))
}

/// Writes types in the notation of `@type` comments, and calls their variables `a`, `b`, … as they come.
#[derive(Default)]
struct Printer {
    text: String,
    variables: Vec<u32>,
}

impl Printer {
    /// Types share their parts, so the text of one can be exponentially long.
    const MAX_BYTES: usize = 2000;

    fn variable(&mut self, number: u32) {
        let index = self.variables.iter().position(|&known| known == number).unwrap_or_else(|| {
            self.variables.push(number);
            self.variables.len() - 1
        });
        self.text.push(char::from(b'a' + (index % 26) as u8));
        if index >= 26 {
            let _ = write!(self.text, "{}", index / 26);
        }
    }

    fn between(&mut self, open: &str, inner: &Type, close: &str) {
        self.text += open;
        self.print(inner);
        self.text += close;
    }

    fn operand(&mut self, inner: &Type) {
        match inner {
            Type::Function(..) | Type::Operator(..) | Type::Variant(_) => self.between("(", inner, ")"),
            _ => self.print(inner),
        }
    }

    fn row(&mut self, row: &Row, separator: &str, field: impl Fn(&mut Self, &str, &Type)) {
        for (index, (label, value)) in row.fields.iter().enumerate() {
            self.text += if index > 0 { separator } else { "" };
            field(self, label, value);
        }
        if let Some(rest) = row.rest {
            self.text += if row.fields.is_empty() { "" } else { separator };
            self.variable(rest);
        }
    }

    fn print(&mut self, shown: &Type) {
        match shown {
            _ if self.text.len() > Self::MAX_BYTES => self.text.push('…'),
            Type::Variable(number) => self.variable(*number),
            Type::Bool => self.text += "Bool",
            Type::Int => self.text += "Int",
            Type::Str => self.text += "Str",
            Type::Named(name) => self.text += name,
            Type::Set(member) => self.between("Set(", member, ")"),
            Type::Seq(item) => self.between("Seq(", item, ")"),
            Type::Function(key, value) => {
                self.operand(key);
                self.text += " -> ";
                self.operand(value);
            }
            Type::Tuple(row) => {
                self.text += "<<";
                self.row(row, ", ", |printer, position, item| match row.rest {
                    Some(_) => printer.between(&format!("{position}: "), item, ""),
                    None => printer.print(item),
                });
                self.text += ">>";
            }
            Type::Record(row) if row.fields.is_empty() && row.rest.is_none() => self.text += "{}",
            Type::Record(row) => {
                self.text += "{ ";
                self.row(row, ", ", |printer, name, value| printer.between(&format!("{name}: "), value, ""));
                self.text += " }";
            }
            Type::Variant(row) if row.fields.is_empty() => {
                self.text += "Variant(";
                self.row(row, "", |_, _, _| ());
                self.text += ")";
            }
            Type::Variant(row) => {
                self.row(row, " | ", |printer, tag, value| printer.between(&format!("{tag}("), value, ")"))
            }
            Type::Operator(params, result) => {
                self.text += "(";
                for (index, param) in params.iter().enumerate() {
                    self.between(if index > 0 { ", " } else { "" }, param, "");
                }
                self.between(") => ", result, "");
            }
        }
    }
}

impl Type {
    /// The texts of types that stand in one message, so that a variable has one name in all of them.
    pub fn texts<'a>(types: impl IntoIterator<Item = &'a Type>) -> Vec<String> {
        let mut printer = Printer::default();
        let text = |shown| {
            printer.print(shown);
            std::mem::take(&mut printer.text)
        };
        types.into_iter().map(text).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Type::texts([self])[0])
    }
}
