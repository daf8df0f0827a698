//! Files with a line for each record. Values are written in the syntax of TLA+, so strings are quoted and escaped.

use super::{READS, Table, WRITES, files, template, with};
use crate::eval::Call;
use crate::value::{Result, Value, fail, function};
use std::io::ErrorKind;

pub const NATIVES: Table = &[
    ("CSV!CSVWrite", with(WRITES, write)),
    ("CSV!CSVWriteRecord", with(WRITES, write_record)),
    ("CSV!CSVRead", with(READS, read)),
    ("CSV!CSVRecords", with(READS, |call| Ok(Value::index(text(call, 0)?.lines().count())))),
];

fn write(call: &mut Call) -> Result<Value> {
    let texts: Vec<_> = call.sequence(1)?.iter().map(Value::to_string).collect();
    let (line, path) = (template::fill(call.text(0)?, &texts)? + "\n", call.text(2)?);
    files::append(call, path, line.as_bytes()).map(|()| Value::TRUE)
}

fn write_record(call: &mut Call) -> Result<Value> {
    let (record, delimiter, path) = (call.function(0)?, call.text(1)?, call.text(3)?);
    let names = function::entries(record).map(|(name, _)| name.to_text()).collect::<Result<Vec<_>>>()?;
    let header = if call.bool(2)? { names.join(delimiter) + "\n" } else { String::new() };
    let texts: Vec<_> = function::results(record).iter().map(Value::to_string).collect();
    files::append(call, path, (header + &texts.join(delimiter) + "\n").as_bytes()).map(|()| Value::TRUE)
}

fn text(call: &mut Call, index: usize) -> Result<String> {
    let path = call.text(index)?;
    match files::read_text(call, path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        result => files::explain("read", path, result),
    }
}

/// TLC takes the delimiter for a regular expression, so specs write `\|` for a bar.
fn plain(delimiter: &str) -> &str {
    match delimiter.strip_prefix('\\') {
        Some("t") => "\t",
        Some(escaped) if escaped.len() == 1 => escaped,
        _ => delimiter,
    }
}

fn read(call: &mut Call) -> Result<Value> {
    let (columns, delimiter) = (call.sequence(0)?, plain(call.text(1)?));
    let mut records = Vec::new();
    for (number, line) in (1..).zip(text(call, 2)?.lines()) {
        let mut entries: Vec<_> =
            columns.iter().copied().zip(line.split(delimiter).map(|it| call.string(it))).collect();
        if entries.len() < columns.len() {
            return fail(format!("line {number} of {} has fewer than {} fields", call.text(2)?, columns.len()));
        }
        records.push(function::of(&mut entries)?);
    }
    Ok(function::tuple(&records))
}
