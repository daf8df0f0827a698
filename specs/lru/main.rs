//! Tests a cache against `Lru.tla`. See docs/conformance.md.

mod harness;

use std::error::Error;
use std::io::{self, BufWriter, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    let has_bug = words.extract_if(.., |word| word == "--bug").count() > 0;
    let mut out = BufWriter::new(io::stdout().lock());
    match &words[..] {
        [command, calls] if command == "log" => {
            harness::log(calls.parse()?, has_bug).try_for_each(|entry| writeln!(out, "{entry}"))?;
        }
        [command, files @ ..] if command == "replay" && !files.is_empty() => {
            for file in files {
                let trace = serde_json::from_slice(&std::fs::read(file)?)?;
                harness::replay(&trace, has_bug).map_err(|difference| format!("{file}: {difference}"))?;
            }
            writeln!(out, "the cache agrees with all {} traces", files.len())?;
        }
        _ => return Err("usage: lru [--bug] log CALLS | lru [--bug] replay TRACE...".into()),
    }
    Ok(out.flush()?)
}
