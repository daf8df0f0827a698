//! Reading a log: NDJSON line by line, or an ITF document state by state.

use super::entry::{Entry, LoopEnd, Schema};
use super::logged::Malformed;
use crate::source::decode;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::io::{self, BufRead, Cursor, Read};

/// Neither a line nor an ITF document may be larger.
const MOST_BYTES: u64 = 1 << 30;

/// So much of an entry is kept for messages.
const EXCERPT_BYTES: usize = 400;

/// Where an entry stands.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// From 1; 0 for the whole file.
    pub line: u64,
    pub excerpt: String,
}

#[derive(Debug)]
pub struct Unreadable {
    pub place: Place,
    pub message: String,
}

type Fields<'a> = HashMap<String, &'a RawValue>;

/// Takes an entry, and tells whether to go on.
pub type Sink<'a> = dyn FnMut(Place, Entry) -> bool + 'a;

impl Place {
    fn new(line: u64, text: &str) -> Place {
        let text = text.trim();
        let excerpt = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
        Place { line, excerpt: excerpt.lines().next().unwrap_or_default().into() }
    }

    fn malformed(&self, Malformed { field, problem }: Malformed) -> Unreadable {
        let message =
            field.strip_prefix('.').map_or(problem.clone(), |field| format!("in the field {field}: {problem}"));
        Unreadable { place: self.clone(), message }
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Unreadable { place: Place::default(), message: error.to_string() }
    }
}

/// `text` starts on line `first`.
fn not_json(error: &serde_json::Error, text: &str, first: u64) -> Unreadable {
    let offset = error.line().saturating_sub(1).min(text.trim_end().lines().count().saturating_sub(1));
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
    let place = Place::new(first + offset as u64, text.lines().nth(offset).unwrap_or_default());
    Unreadable { place, message: format!("this is not JSON: {cause}, at column {}", error.column()) }
}

fn take_up_to(input: &mut dyn BufRead, end: Option<u8>, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let mut input = input.take(MOST_BYTES + 1);
    let count = match end {
        Some(end) => input.read_until(end, bytes)?,
        None => input.read_to_end(bytes)?,
    };
    let too_large = || io::Error::other(format!("a line or an ITF document is larger than {} GiB", MOST_BYTES >> 30));
    if count as u64 > MOST_BYTES { Err(too_large()) } else { Ok(count) }
}

pub fn read(input: &mut dyn BufRead, schema: &Schema, sink: &mut Sink) -> Result<(), Unreadable> {
    let mut bytes = Vec::new();
    if matches!(input.fill_buf()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        take_up_to(input, None, &mut bytes)?;
        return read(&mut Cursor::new(decode(&bytes)), schema, sink);
    }
    let (mut line, mut is_first) = (0, true);
    loop {
        bytes.clear();
        if take_up_to(input, Some(b'\n'), &mut bytes)? == 0 {
            return Ok(());
        }
        line += 1;
        let text = decode(&bytes);
        if text.trim().is_empty() {
            continue;
        }
        if std::mem::take(&mut is_first) && opens_document(&text, schema) {
            take_up_to(input, None, &mut bytes)?;
            let text = decode(&bytes);
            return Document { text: &text, first: line, counted: (0, line), schema }.read(sink);
        }
        let (place, json) = (Place::new(line, &text), serde_json::from_str(&text));
        let entry = schema.entry(json.map_err(|error| not_json(&error, &text, line))?);
        let entry = entry.map_err(|error| place.malformed(error))?;
        if !sink(place, entry) {
            return Ok(());
        }
    }
}

/// It has the fields of a trace or of a result, or is cut short in a way that no entry would be.
fn opens_document(line: &str, schema: &Schema) -> bool {
    let mut marks = ["states", "vars", "verdict"].into_iter().filter(|name| schema.variable(name).is_none());
    match serde_json::from_str::<Fields>(line) {
        Ok(fields) => marks.any(|name| fields.contains_key(name)),
        Err(_) => {
            line.trim() == "{" || marks.chain(["#meta", "params"]).any(|name| line.contains(&format!("\"{name}\"")))
        }
    }
}

struct Document<'a> {
    text: &'a str,
    /// The number of its first line.
    first: u64,
    /// An offset, and the line that it lies in.
    counted: (usize, u64),
    schema: &'a Schema<'a>,
}

impl<'a> Document<'a> {
    fn place(&mut self, part: &RawValue) -> Place {
        let offset = part.get().as_ptr().addr() - self.text.as_ptr().addr();
        let (from, line) = if self.counted.0 <= offset { self.counted } else { (0, self.first) };
        self.counted = (offset, line + self.text[from..offset].matches('\n').count() as u64);
        Place::new(self.counted.1, part.get())
    }

    fn wrong(&mut self, part: &RawValue, field: &str, problem: &str) -> Unreadable {
        self.place(part).malformed(Malformed::new(problem).within(field))
    }

    fn entry(&mut self, state: &RawValue, index: usize) -> Result<(Place, Entry), Unreadable> {
        let place = self.place(state);
        let json = serde_json::from_str(state.get()).map_err(|error| not_json(&error, state.get(), place.line))?;
        let entry =
            self.schema.entry(json).map_err(|error| place.malformed(error.within(&format!("states[{index}]"))))?;
        Ok((place, entry))
    }

    fn read(mut self, sink: &mut Sink) -> Result<(), Unreadable> {
        let mut fields: Fields<'a> =
            serde_json::from_str(self.text).map_err(|error| not_json(&error, self.text, self.first))?;
        if let Some(&trace) = fields.get("trace") {
            fields = serde_json::from_str(trace.get()).map_err(|_| self.wrong(trace, "trace", "expected an object"))?;
        }
        let Some(&states) = fields.get("states") else {
            let problem = "an ITF trace needs it; in NDJSON, each entry is on one line";
            return Err(Place::new(self.first, self.text).malformed(Malformed::new(problem).within("states")));
        };
        let states: Vec<&RawValue> =
            serde_json::from_str(states.get()).map_err(|_| self.wrong(states, "states", "expected an array"))?;
        let loop_start = fields.get("loop").filter(|start| start.get() != "null").map(|&start| {
            let index = start.get().parse::<usize>().ok().filter(|&index| index < states.len());
            index.map(|index| (start, index)).ok_or_else(|| self.wrong(start, "loop", "expected the index of a state"))
        });
        let loop_start = loop_start.transpose()?;
        let has_view = self.schema.model.view.is_some();
        for (index, state) in states.iter().enumerate() {
            let (place, mut entry) = self.entry(state, index)?;
            entry.in_loop = loop_start.filter(|start| has_view && start.1 == index).map(|_| LoopEnd::Start);
            if !sink(place, entry) {
                return Ok(());
            }
        }
        if let Some((field, index)) = loop_start {
            let mut entry = Entry { state: self.entry(states[index], index)?.1.state, ..Entry::default() };
            if has_view {
                entry.state.fill_with(|| None);
                entry.in_loop = Some(LoopEnd::Return);
            }
            let meta = fields.get("#meta").and_then(|meta| serde_json::from_str(meta.get()).ok()).unwrap_or(Json::Null);
            let place = Place { excerpt: format!("\"loop\": {index}"), ..self.place(field) };
            entry
                .take_action(&meta, "loop_", self.schema.model)
                .map_err(|error| place.malformed(error.within("#meta")))?;
            sink(place, entry);
        }
        Ok(())
    }
}
