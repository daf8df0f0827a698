//! Values to JSON and back.

use super::{READS, Table, WRITES, files, pure, with};
use crate::eval::Call;
use crate::value::{Datum, Form, Result, Value, fail, function, number};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use serde_json::Value as Json;

pub const NATIVES: Table = &[
    ("Json!ToJson", pure(|call| to_text(call, "a value", |_| true))),
    (
        "Json!ToJsonArray",
        pure(|call| to_text(call, "a set or function", |value| function::is_function(value) || value.is(Form::Set))),
    ),
    ("Json!ToJsonObject", pure(|call| to_text(call, "a function", function::is_function))),
    ("Json!JsonSerialize", with(WRITES, write)),
    ("Json!ndJsonSerialize", with(WRITES, write_lines)),
    ("Json!JsonDeserialize", with(READS, read)),
    ("Json!ndJsonDeserialize", with(READS, read_lines)),
];

fn to_json(datum: Datum) -> Result<Json> {
    let key = |key| if let Datum::String(text) = key { text } else { key.to_string() };
    match datum {
        Datum::Bool(truth) => Ok(truth.into()),
        Datum::Int(number) => Ok(Json::Number(number.to_string().parse().expect("an integer is a JSON number"))),
        Datum::String(text) | Datum::ModelValue(text) => Ok(text.into()),
        Datum::Set(items) | Datum::Tuple(items) => items.into_iter().map(to_json).collect(),
        Datum::Record(fields) => fields.into_iter().map(|(name, field)| Ok((name, to_json(field)?))).collect(),
        Datum::Function(pairs) => pairs.into_iter().map(|(from, to)| Ok((key(from), to_json(to)?))).collect(),
        Datum::Symbolic(_) | Datum::Quint(_) => fail(format!("{datum} cannot be written as JSON")),
    }
}

fn from_json(call: &Call, json: &Json) -> Result<Value> {
    match json {
        Json::Null => fail("JSON's null stands for no value of TLA+"),
        Json::Bool(truth) => Ok(Value::bool(*truth)),
        Json::Number(number) => integer(call, number),
        Json::String(text) => Ok(call.string(text)),
        Json::Array(items) => {
            Ok(function::tuple(&items.iter().map(|it| from_json(call, it)).collect::<Result<Vec<_>>>()?))
        }
        Json::Object(fields) => {
            let entries = fields.iter().map(|(name, field)| Ok((call.string(name), from_json(call, field)?)));
            function::of(&mut entries.collect::<Result<Vec<_>>>()?)
        }
    }
}

/// A fraction is cut off, as in TLC.
fn integer(call: &Call, number: &serde_json::Number) -> Result<Value> {
    if let Ok(exact) = number.as_str().parse::<BigInt>() {
        return Ok(number::from_big(&exact));
    }
    let Some((real, whole)) = number.as_f64().and_then(|real| Some((real, BigInt::from_f64(real)?))) else {
        return fail(format!("the number {number} is out of range"));
    };
    if real.fract() != 0.0 {
        call.warn(format!("JSON numbers are read as integers: {number} becomes {whole}"));
    }
    Ok(number::from_big(&whole))
}

fn to_text(call: &mut Call, wanted: &str, fits: fn(Value) -> bool) -> Result<Value> {
    let value = call.value(0)?;
    if !fits(value) {
        return value.expected(wanted);
    }
    let json = to_json(call.machine.renamed(value)?.to_datum())?;
    Ok(call.string(&json.to_string()))
}

fn write(call: &mut Call) -> Result<Value> {
    let (path, value) = (call.text(0)?, call.value(1)?);
    if value.to_sequence().is_err() && !value.is_record() {
        return value.expected("a sequence or record");
    }
    files::replace(call, path, to_json(value.to_datum())?.to_string().as_bytes()).map(|()| Value::TRUE)
}

/// A line for each item.
pub fn lines(items: &[Value]) -> Result<String> {
    items.iter().map(|item| Ok(to_json(item.to_datum())?.to_string() + "\n")).collect()
}

fn write_lines(call: &mut Call) -> Result<Value> {
    let (path, items) = (call.text(0)?, call.sequence(1)?);
    files::replace(call, path, lines(items)?.as_bytes()).map(|()| Value::TRUE)
}

fn read(call: &mut Call) -> Result<Value> {
    let path = call.text(0)?;
    let text = files::explain("read", path, files::read_text(call, path))?;
    from_json(call, &serde_json::from_str(&text).or_else(|error| fail(format!("{path} is not JSON: {error}")))?)
}

fn read_lines(call: &mut Call) -> Result<Value> {
    let path = call.text(0)?;
    let text = files::explain("read", path, files::read_text(call, path))?;
    let mut items = Vec::new();
    for json in serde_json::Deserializer::from_str(&text).into_iter() {
        items.push(from_json(call, &json.or_else(|error| fail(format!("{path} is not JSON: {error}")))?)?);
        call.machine.spend(1)?;
    }
    Ok(function::tuple(&items))
}
