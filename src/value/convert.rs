//! Values as Rust data and as text, and errors for a value of the wrong kind.

use super::{Datum, Form, Heap, Result, Value, fail, function, number, set};
use std::fmt;

impl Value {
    #[cold]
    pub fn expected<T>(self, what: &str) -> Result<T> {
        fail(format!("expected {what}, but found {}", self.described()))
    }

    #[inline(always)]
    pub fn to_bool(self) -> Result<bool> {
        match self {
            Value::TRUE => Ok(true),
            Value::FALSE => Ok(false),
            _ => self.expected("a Boolean"),
        }
    }

    #[inline(always)]
    pub fn to_int(self) -> Result<i64> {
        match self.as_int() {
            Some(number) => Ok(number),
            None => self.expected(if self.is(Form::BigInt) { "an integer of at most 62 bits" } else { "an integer" }),
        }
    }

    pub fn as_text<'a>(self) -> Option<&'a str> {
        self.as_symbol().filter(|symbol| !symbol.is_model_value).map(|symbol| &*symbol.text)
    }

    pub fn to_text<'a>(self) -> Result<&'a str> {
        self.as_text().map_or_else(|| self.expected("a string"), Ok)
    }

    #[inline]
    pub fn to_sequence<'a>(self) -> Result<&'a [Value]> {
        if self.is(Form::Tuple) { Ok(self.items()) } else { self.expected("a sequence") }
    }

    /// Is nothing in it lazy? Only such a value can be part of a state.
    pub fn is_built(self) -> bool {
        !self.is_lazy() && (self.has_digest() || self.items().iter().all(|item| !item.is_object() || item.is_built()))
    }

    /// Its text, shortened for a message.
    pub fn brief(self) -> String {
        let text = self.to_string();
        if text.len() > 400 { format!("{} …", &text[..text.floor_char_boundary(400)]) } else { text }
    }

    /// As "the set {1}".
    pub fn described(self) -> String {
        let kind = match self.form() {
            Form::Bool => "Boolean",
            Form::Int | Form::BigInt => "integer",
            Form::String => "string",
            Form::ModelValue => "model value",
            Form::Tuple => "sequence",
            Form::Function if self.is_record() => "record",
            Form::Function | Form::Lambda | Form::Override => "function",
            _ => "set",
        };
        format!("the {kind} {}", self.brief())
    }

    pub fn is_record(self) -> bool {
        self.is(Form::Function) && self.items()[0].items().iter().all(|key| key.as_text().is_some())
    }

    pub fn to_datum(self) -> Datum {
        let items = self.items();
        let data = || items.iter().map(|item| item.to_datum()).collect();
        let infix = |operator: &str| format!("({} {operator} {})", items[0], items[1]);
        let text = || self.as_symbol().map(|symbol| symbol.text.to_string()).unwrap_or_default();
        Datum::Symbolic(match self.form() {
            Form::Bool => return Datum::Bool(self == Value::TRUE),
            Form::Int | Form::BigInt => return Datum::Int(number::big(self).unwrap_or_default()),
            Form::String => return Datum::String(text()),
            Form::ModelValue => return Datum::ModelValue(text()),
            Form::Set => return Datum::Set(data()),
            Form::Tuple => return Datum::Tuple(data()),
            Form::Function if self.is_record() => {
                let field = |(key, value): (Value, Value)| (key.as_text().unwrap_or("").to_owned(), value.to_datum());
                return Datum::Record(function::entries(self).map(field).collect());
            }
            Form::Function => {
                let entries = function::entries(self).map(|(key, value)| (key.to_datum(), value.to_datum()));
                return Datum::Function(entries.collect());
            }
            Form::Range => format!("{}..{}", items[0], items[1]),
            Form::Nat => "Nat".into(),
            Form::Integers => "Int".into(),
            Form::Anything => "ANY".into(),
            Form::Strings => "STRING".into(),
            Form::Sequences => format!("Seq({})", items[0]),
            Form::Powerset => format!("SUBSET {}", items[0]),
            Form::Flatten => format!("UNION {}", items[0]),
            Form::FunctionSet => format!("[{} -> {}]", items[0], items[1]),
            Form::Product if items[0].is(Form::Tuple) => {
                format!("({})", items[0].items().iter().map(Value::to_string).collect::<Vec<_>>().join(" \\X "))
            }
            Form::Product => {
                let field = |(key, set): (Value, Value)| format!("{}: {set}", key.as_text().unwrap_or("?"));
                format!("[{}]", function::entries(items[0]).map(field).collect::<Vec<_>>().join(", "))
            }
            Form::Union => infix("\\cup"),
            Form::Intersection => infix("\\cap"),
            Form::Difference => infix("\\"),
            Form::Filter => format!("{{x \\in {} : …}}", items[0]),
            Form::Lambda | Form::Override => format!("[x \\in {} |-> …]", items[0]),
            Form::Thunk | Form::View | Form::Patch | Form::Keys => "…".into(),
        })
    }

    pub fn from_datum(datum: &Datum, heap: &Heap) -> Result<Value> {
        let value = |datum| Value::from_datum(datum, heap);
        match datum {
            Datum::Bool(truth) => Ok(Value::bool(*truth)),
            Datum::Int(number) => Ok(number::from_big(number)),
            Datum::String(text) => Ok(heap.string(text)),
            Datum::ModelValue(name) => Ok(heap.model_value(name)),
            Datum::Set(members) => set::of(&mut members.iter().map(value).collect::<Result<Vec<_>>>()?),
            Datum::Tuple(items) => Ok(function::tuple(&items.iter().map(value).collect::<Result<Vec<_>>>()?)),
            Datum::Record(fields) => {
                let entries = fields.iter().map(|(name, field)| Ok((heap.string(name), value(field)?)));
                function::of(&mut entries.collect::<Result<Vec<_>>>()?)
            }
            Datum::Function(entries) => {
                let entries = entries.iter().map(|(key, result)| Ok((value(key)?, value(result)?)));
                function::of(&mut entries.collect::<Result<Vec<_>>>()?)
            }
            Datum::Symbolic(_) | Datum::Quint(_) => fail(format!("{datum} cannot be evaluated")),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_datum().fmt(f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
