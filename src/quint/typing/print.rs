//! Types in Quint's syntax.

use crate::types::{Row, Type};

/// Types share their parts, so the text of one can be exponentially long.
const MAX_PARTS: usize = 200;

pub fn text(shown: &Type) -> String {
    Printer::default().text(shown)
}

/// Gives a variable the same name in all the types that it prints.
#[derive(Default)]
pub struct Printer {
    variables: Vec<u32>,
    parts: usize,
}

impl Printer {
    pub fn text(&mut self, shown: &Type) -> String {
        self.parts = 0;
        self.part(shown)
    }

    fn variable(&mut self, number: u32) -> String {
        if !self.variables.contains(&number) {
            self.variables.push(number);
        }
        match self.variables.iter().take_while(|&&known| known != number).count() {
            index @ 0..26 => char::from(b'a' + index as u8).into(),
            index => format!("t{index}"),
        }
    }

    fn row(&mut self, row: &Row, separator: &str, entry: fn(&str, String) -> String) -> String {
        let entries: Vec<_> = row.fields.iter().map(|(label, part)| entry(label, self.part(part))).collect();
        entries.join(separator) + &row.rest.map_or(String::new(), |rest| format!(" | {}", self.variable(rest)))
    }

    fn part(&mut self, shown: &Type) -> String {
        self.parts += 1;
        match shown {
            _ if self.parts > MAX_PARTS => "…".into(),
            Type::Variable(number) => self.variable(*number),
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Str => "str".into(),
            Type::Named(name) => name.to_string(),
            Type::Set(member) => format!("Set[{}]", self.part(member)),
            Type::Seq(item) => format!("List[{}]", self.part(item)),
            Type::Function(key, value) if matches!(**key, Type::Function(..) | Type::Variant(_)) => {
                format!("({}) -> {}", self.part(key), self.part(value))
            }
            Type::Function(key, value) => format!("{} -> {}", self.part(key), self.part(value)),
            Type::Tuple(row) if row.rest.is_some() => {
                format!("({})", self.row(row, ", ", |at, item| format!("_{at}: {item}")))
            }
            Type::Tuple(row) => format!("({})", self.row(row, ", ", |_, item| item)),
            Type::Record(row) => format!("{{ {} }}", self.row(row, ", ", |name, value| format!("{name}: {value}"))),
            Type::Variant(row) => self
                .row(row, " | ", |tag, payload| if payload == "()" { tag.into() } else { format!("{tag}({payload})") }),
            Type::Operator(params, result) => {
                let params: Vec<_> = params.iter().map(|param| self.part(param)).collect();
                format!("({}) => {}", params.join(", "), self.part(result))
            }
        }
    }
}
