//! Values as TLA+ text, broken into lines where they are too wide.

use crate::value::{Datum, Quint};
use std::fmt::{self, Write};

/// `value` on one line, if that takes at most `room` columns. Costs no more than `room`, however big the value is.
pub fn within(value: &Datum, room: usize) -> Option<String> {
    struct Line(String, usize);
    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.1 = self.1.checked_sub(text.chars().count()).ok_or(fmt::Error)?;
            self.0.write_str(text)
        }
    }
    let mut line = Line(String::new(), room);
    write!(line, "{value}").ok().map(|()| line.0)
}

pub fn is_field_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && text.chars().any(|c| c.is_ascii_alphabetic())
}

/// `lead`, then `value`. Further lines are indented past `indent`.
pub fn wrapped(lead: &str, value: &Datum, indent: usize, width: usize) -> String {
    let mut page = Page { text: String::new(), column: 0, width };
    page.put(lead);
    page.value(value, indent);
    page.text
}

struct Page {
    text: String,
    column: usize,
    width: usize,
}

impl Page {
    fn put(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn break_line(&mut self, indent: usize) {
        self.text.push('\n');
        self.column = 0;
        self.put(&" ".repeat(indent));
    }

    /// Leaves space for the separator that may follow.
    fn room(&self) -> usize {
        self.width.saturating_sub(self.column + " @@".len())
    }

    fn value(&mut self, value: &Datum, indent: usize) {
        if let Some(line) = within(value, self.room()) {
            return self.put(&line);
        }
        match value {
            // Deeper indentation would leave no room, and make the text quadratic in the nesting.
            _ if indent > self.width / 2 => self.put(&value.to_string()),
            Datum::Set(members) => self.list(["{", ",", "}"], members.iter().map(|m| (String::new(), m)), indent),
            Datum::Tuple(items) => self.list(["<<", ",", ">>"], items.iter().map(|m| (String::new(), m)), indent),
            Datum::Record(fields) if fields.iter().all(|(name, _)| is_field_name(name)) => {
                self.list(["[", ",", "]"], fields.iter().map(|(name, value)| (format!("{name} |-> "), value)), indent)
            }
            Datum::Record(fields) => {
                let pairs = fields.iter().map(|(key, value)| (format!("{} :> ", Datum::String(key.clone())), value));
                self.list(["(", " @@", ")"], pairs, indent)
            }
            Datum::Function(pairs) => {
                self.list(["(", " @@", ")"], pairs.iter().map(|(key, value)| (format!("{key} :> "), value)), indent)
            }
            Datum::Quint(value) => self.quint(value, indent),
            _ => self.put(&value.to_string()),
        }
    }

    fn quint(&mut self, value: &Quint, indent: usize) {
        let unkeyed = |item| (String::new(), item);
        match value {
            Quint::Set(members) => self.list(["Set(", ",", ")"], members.iter().map(unkeyed), indent),
            Quint::List(items) => self.list(["[", ",", "]"], items.iter().map(unkeyed), indent),
            Quint::Tuple(items) if items.len() > 1 => self.list(["(", ",", ")"], items.iter().map(unkeyed), indent),
            Quint::Record(fields) if !fields.is_empty() => {
                self.list(["{", ",", "}"], fields.iter().map(|(name, value)| (format!("{name}: "), value)), indent)
            }
            Quint::Map(pairs) => {
                self.list(["Map(", ",", ")"], pairs.iter().map(|(key, value)| (format!("{key} -> "), value)), indent)
            }
            Quint::Variant(tag, payload) if within(payload, "()".len()).is_none() => {
                self.put(&format!("{tag}("));
                self.value(payload, indent);
                self.put(")");
            }
            _ => self.put(&value.to_string()),
        }
    }

    /// Short unkeyed items share lines; others get one each.
    fn list<'a>(&mut self, marks: [&str; 3], items: impl Iterator<Item = (String, &'a Datum)>, indent: usize) {
        const SHORT: usize = 16;
        let [open, separator, close] = marks;
        self.put(open);
        let mut after_short = false;
        for (index, (key, item)) in items.enumerate() {
            self.put(if index == 0 { "" } else { separator });
            let short = within(item, SHORT).filter(|_| key.is_empty());
            match &short {
                Some(text) if after_short && text.chars().count() < self.room() => self.put(" "),
                _ => self.break_line(indent + 2),
            }
            self.put(&key);
            self.value(item, indent + 2);
            after_short = short.is_some();
        }
        self.break_line(indent);
        self.put(close);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(count: i32) -> Datum {
        Datum::Set((1..=count).map(|n| Datum::Int(n.into())).collect())
    }

    #[test]
    fn only_what_is_too_wide_is_broken() {
        let record = Datum::Record(vec![("few".into(), numbers(2)), ("many".into(), numbers(10))]);
        let expected = "r = [\n  few |-> {1, 2},\n  many |-> {\n    1, 2, 3, 4, 5, 6, 7,\n    8, 9, 10\n  }\n]";
        assert_eq!(wrapped("r = ", &record, 0, 28), expected);
        assert_eq!(wrapped("r = ", &record, 0, 100), format!("r = {record}"));
    }

    #[test]
    fn deep_nesting_gives_linear_text() {
        let deep = (0..500).fold(numbers(1), |inner, _| Datum::Set(vec![inner]));
        assert!(wrapped("", &deep, 0, 80).len() < 3000);
    }
}
