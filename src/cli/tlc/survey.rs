//! `-coverage` and `-dump`.

use super::flags::Flags;
use crate::engine::Outcome;
use crate::ir::Model;
use crate::report::tlc::Console;
use std::fs::File;

pub fn run(flags: &Flags, dump: Option<File>, _: &Outcome, _: &Model, console: &Console) -> Result<(), String> {
    if flags.coverage.is_some() {
        console.warn("-coverage is not built yet");
    }
    dump.map_or(Ok(()), |_| Err("-dump is not built yet".into()))
}
