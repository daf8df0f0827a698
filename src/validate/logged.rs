//! Values as a log gives them. JSON cannot tell a model value from a string, nor a set from a sequence, so they are
//! compared with the spec's values as they are, not converted.

use crate::ir::Model;
use crate::value::{Datum, Form, Heap, Value, function, number, set};
use num_bigint::BigInt;
use serde_json::Value as Json;

#[derive(Debug)]
pub enum Logged {
    Bool(bool),
    Int(i64),
    Big(BigInt),
    /// A string or a model value.
    Text(String),
    /// A sequence or a set.
    Array(Vec<Logged>),
    Set(Vec<Logged>),
    /// A function whose keys are written as text.
    Object(Vec<(String, Logged)>),
    Map(Vec<(Logged, Logged)>),
    /// An object of `tag`, and perhaps `value`, where the language has sum types. It may still be a record.
    Variant(String, Box<Logged>),
    /// As kripke prints it.
    Unserializable(String),
}

/// What is wrong with a part of an entry.
#[derive(Debug)]
pub struct Malformed {
    /// Such as `.inbox[2]`.
    pub field: String,
    pub problem: String,
}

impl Malformed {
    pub fn new(problem: impl Into<String>) -> Malformed {
        Malformed { field: String::new(), problem: problem.into() }
    }

    pub fn within(self, name: &str) -> Malformed {
        Malformed { field: format!(".{name}{}", self.field), ..self }
    }
}

fn each<T>(items: Json, read: impl Fn(Json) -> Result<T, Malformed>) -> Result<Vec<T>, Malformed> {
    let Json::Array(items) = items else { return Err(Malformed::new("expected an array")) };
    let at = |index: usize, error: Malformed| Malformed { field: format!("[{index}]{}", error.field), ..error };
    items.into_iter().enumerate().map(|(index, item)| read(item).map_err(|error| at(index, error))).collect()
}

fn integer(digits: &str) -> Result<Logged, Malformed> {
    let is_plain = digits.strip_prefix('-').unwrap_or(digits).bytes().all(|byte| byte.is_ascii_digit());
    match digits.parse::<i64>() {
        Ok(small) if small.unsigned_abs() < 1 << 60 => Some(Logged::Int(small)),
        _ => digits.parse().ok().filter(|_| is_plain).map(Logged::Big),
    }
    .ok_or_else(|| Malformed::new(format!("expected an integer, but found {digits}")))
}

fn pair(json: Json, model: &Model) -> Result<(Logged, Logged), Malformed> {
    let [key, value] =
        Logged::list(json, model)?.try_into().map_err(|_| Malformed::new("expected a key and a value"))?;
    Ok((key, value))
}

/// Pairs each item with a different one of `count` others. Lists in the same order take one pass.
fn pair_off<T>(items: &[T], count: usize, fits: impl Fn(&T, usize) -> bool) -> bool {
    let mut free: smallvec::SmallVec<usize, 16> = (0..count).rev().collect();
    let mut take = |item| free.iter().rposition(|&other| fits(item, other)).map(|at| free.remove(at)).is_some();
    items.len() == count && items.iter().all(&mut take)
}

fn is_spelled(key: Value, text: &str) -> bool {
    match (key.as_symbol(), key.as_int()) {
        (Some(symbol), _) => *symbol.text == *text,
        (_, Some(number)) => text.parse() == Ok(number),
        _ => key.to_string() == text,
    }
}

fn entry(function: Value, index: usize) -> (Value, Value) {
    let key = if function.is(Form::Tuple) { Value::index(index + 1) } else { function.items()[0].items()[index] };
    (key, function::results(function)[index])
}

impl Logged {
    /// Plain JSON, or ITF.
    pub fn read(json: Json, model: &Model) -> Result<Logged, Malformed> {
        let mut fields = match json {
            Json::Null => return Err(Malformed::new("null is no value; leave out what is not known")),
            Json::Bool(truth) => return Ok(Logged::Bool(truth)),
            Json::Number(number) => return integer(number.as_str()),
            Json::String(text) => return Ok(Logged::Text(text)),
            Json::Array(_) => return Logged::list(json, model).map(Logged::Array),
            Json::Object(fields) => fields.into_iter().peekable(),
        };
        let is_alone = fields.len() == 1;
        let Some((tag, content)) = fields.next_if(|(name, _)| is_alone && name.starts_with('#')) else {
            let field = |(name, value): (String, Json)| match Logged::read(value, model) {
                Ok(value) => Ok((name, value)),
                Err(error) => Err(error.within(&name)),
            };
            return fields.map(field).collect::<Result<_, _>>().map(|fields| Logged::object(fields, model));
        };
        match (&*tag, content) {
            ("#bigint", Json::String(digits)) => integer(&digits),
            ("#unserializable", Json::String(text)) => Ok(Logged::Unserializable(text)),
            ("#bigint" | "#unserializable", _) => Err(Malformed::new("expected a string")),
            ("#tup", items) => Logged::list(items, model).map(Logged::Array),
            ("#set", members) => Logged::list(members, model).map(Logged::Set),
            ("#map", pairs) => each(pairs, |json| pair(json, model)).map(Logged::Map),
            _ => Err(Malformed::new("expected #bigint, #set, #tup or #map")),
        }
        .map_err(|error| error.within(&tag))
    }

    pub fn list(json: Json, model: &Model) -> Result<Vec<Logged>, Malformed> {
        each(json, |item| Logged::read(item, model))
    }

    fn object(mut fields: Vec<(String, Logged)>, model: &Model) -> Logged {
        match &mut fields[..] {
            [(first, Logged::Text(tag)), (second, payload)] | [(second, payload), (first, Logged::Text(tag))]
                if model.notation.is_some() && first == "tag" && second == "value" =>
            {
                Logged::Variant(std::mem::take(tag), Box::new(std::mem::replace(payload, Logged::Bool(false))))
            }
            [(name, Logged::Text(tag))] if model.notation.is_some() && name == "tag" => {
                Logged::Variant(std::mem::take(tag), Box::new(Logged::Array(Vec::new())))
            }
            _ => Logged::Object(fields),
        }
    }

    fn is_unit(&self) -> bool {
        matches!(self, Logged::Array(items) if items.is_empty())
            || matches!(self, Logged::Object(fields) if fields.is_empty())
    }

    pub fn matches(&self, value: Value) -> bool {
        let size = || function::results(value).len();
        match (self, value.form()) {
            (Logged::Bool(truth), _) => value == Value::bool(*truth),
            (Logged::Int(number), _) => value.as_int() == Some(*number),
            (Logged::Big(big), Form::Int | Form::BigInt) => number::big(value).is_ok_and(|own| own == *big),
            (Logged::Text(text), _) => value.as_symbol().is_some_and(|symbol| *symbol.text == **text),
            (Logged::Array(items), Form::Tuple) => {
                items.len() == size() && items.iter().zip(value.items()).all(|(item, &own)| item.matches(own))
            }
            (Logged::Array(members) | Logged::Set(members), Form::Set) => {
                pair_off(members, value.items().len(), |member, at| member.matches(value.items()[at]))
            }
            (Logged::Object(fields), Form::Tuple | Form::Function) => pair_off(fields, size(), |(name, field), at| {
                let (key, result) = entry(value, at);
                is_spelled(key, name) && field.matches(result)
            }),
            (Logged::Map(pairs), Form::Tuple | Form::Function) => pair_off(pairs, size(), |pair, at| {
                let (key, result) = entry(value, at);
                pair.0.matches(key) && pair.1.matches(result)
            }),
            // The evaluator has a tag alone, or a record with the tag as its only field.
            (Logged::Variant(tag, payload), Form::Function) => {
                function::entries(value).all(|(key, field)| match (size(), key.as_text()) {
                    (1, Some(name)) if name == tag => payload.matches(field),
                    (1, Some("tag")) => field.as_text() == Some(tag) && payload.is_unit(),
                    (2, Some("tag")) => field.as_text() == Some(tag),
                    (2, Some("value")) => payload.matches(field),
                    _ => false,
                })
            }
            (Logged::Variant(tag, payload), _) => value.as_text() == Some(tag) && payload.is_unit(),
            (Logged::Unserializable(text), _) => value.to_string() == *text,
            _ => false,
        }
    }

    /// Appends each of the smallest parts in which the value is not the logged one: its path, and both sides.
    pub fn differences<'a>(&'a self, value: Value, path: String, found: &mut Vec<(String, Value, &'a Logged)>) {
        if self.matches(value) {
            return;
        }
        let part = |(index, (key, _)): (usize, (Value, Value))| match self {
            Logged::Array(items) if value.is(Form::Tuple) && items.len() == value.items().len() => items.get(index),
            Logged::Object(fields) if fields.len() == function::results(value).len() => {
                fields.iter().find(|field| is_spelled(key, &field.0)).map(|field| &field.1)
            }
            Logged::Map(pairs) if pairs.len() == function::results(value).len() => {
                pairs.iter().find(|pair| pair.0.matches(key)).map(|pair| &pair.1)
            }
            _ => None,
        };
        let is_function = matches!(value.form(), Form::Tuple | Form::Function) && !function::results(value).is_empty();
        match is_function.then(|| function::entries(value).enumerate().map(part).collect::<Option<Vec<_>>>()).flatten()
        {
            Some(parts) => function::entries(value).zip(parts).for_each(|((key, result), part)| {
                let path = key.as_text().map_or_else(|| format!("{path}[{key}]"), |name| format!("{path}.{name}"));
                part.differences(result, path, found);
            }),
            None => found.push((path, value, self)),
        }
    }

    /// The likeliest meaning.
    pub fn guess(&self, model: &Model) -> Datum {
        let all = |items: &[Logged]| items.iter().map(|item| item.guess(model)).collect();
        let named = |text: &String| match model.model_values.iter().any(|name| **name == **text) {
            true => Datum::ModelValue(text.clone()),
            false => Datum::String(text.clone()),
        };
        match self {
            Logged::Bool(truth) => Datum::Bool(*truth),
            Logged::Int(number) => Datum::Int((*number).into()),
            Logged::Big(number) => Datum::Int(number.clone()),
            Logged::Text(text) => named(text),
            Logged::Array(items) => Datum::Tuple(all(items)),
            Logged::Set(members) => Datum::Set(all(members)),
            Logged::Object(fields) => {
                let key = |name: &String| name.parse().map_or_else(|_| named(name), Datum::Int);
                Datum::Function(fields.iter().map(|(name, field)| (key(name), field.guess(model))).collect())
            }
            Logged::Map(pairs) => {
                Datum::Function(pairs.iter().map(|pair| (pair.0.guess(model), pair.1.guess(model))).collect())
            }
            Logged::Variant(tag, payload) if payload.is_unit() => Datum::String(tag.clone()),
            Logged::Variant(tag, payload) => Datum::Record(vec![(tag.clone(), payload.guess(model))]),
            Logged::Unserializable(text) => Datum::Symbolic(text.clone()),
        }
    }

    /// Values that it may stand for.
    pub fn meanings(&self, model: &Model, heap: &Heap) -> impl Iterator<Item = Value> {
        let value = Value::from_datum(&self.guess(model), heap).ok();
        let other = match (self, value) {
            (Logged::Array(_), Some(tuple)) => set::of(&mut tuple.items().to_vec()).ok(),
            (Logged::Text(text), _) => Some(heap.string(text)),
            _ => None,
        };
        value.into_iter().chain(other)
    }

    /// For a message.
    pub fn brief(&self, model: &Model, heap: &Heap) -> String {
        self.meanings(model, heap).next().map_or_else(|| self.guess(model).to_string(), Value::brief)
    }
}
