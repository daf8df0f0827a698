//! `-coverage` and `-dump`, which take a second walk over the graph and so cost the search nothing.

use super::flags::Flags;
use super::unwritable;
use crate::engine::{Limits, Outcome, Verdict};
use crate::explicit::{Sight, walk};
use crate::ir::Model;
use crate::report::tlc::Console;
use crate::report::tlc::coverage::Coverage;
use crate::report::tlc::dump::Dump;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

/// `file` is that of `-dump`.
pub fn run(
    flags: &Flags,
    file: Option<File>,
    outcome: &Outcome,
    model: &Model,
    console: &Console,
) -> Result<(), String> {
    if flags.coverage.is_none() && file.is_none() {
        return Ok(());
    }
    let limits = Limits {
        time: flags.coverage.filter(|time| file.is_none() && !time.is_zero()),
        // Past a violation the graph may well be infinite.
        length: (outcome.verdict != Verdict::Ok).then_some(outcome.statistics.depth as u32),
        ..flags.limits.clone()
    };
    let mut dump = flags.dump.as_ref().zip(file).map(|((format, _), file)| Dump::begin(BufWriter::new(file), *format));
    let (mut coverage, mut states) = (Coverage::default(), 0);
    let was_searched =
        outcome.statistics.generated > 0 && !matches!(outcome.verdict, Verdict::Incomplete | Verdict::SystemError);
    let is_whole = was_searched
        && walk(model, &limits, &mut |sight| {
            states += u64::from(matches!(sight, Sight::State { .. }));
            coverage.note(&sight);
            if let Some(Ok(open)) = &mut dump
                && let Err(error) = write(open, &sight)
            {
                dump = Some(Err(error));
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
    if flags.coverage.is_some() && was_searched {
        coverage.show(model, console);
    }
    let found = outcome.statistics.distinct;
    if (!is_whole || outcome.verdict == Verdict::Ok) && states < found {
        console.warn(&format!("Coverage and dumps hold only {states} of the {found} states found."));
    }
    match dump.zip(flags.dump.as_ref()) {
        Some((dump, (_, path))) => dump.and_then(Dump::end).map_err(|error| unwritable(path, &error)),
        None => Ok(()),
    }
}

fn write(dump: &mut Dump<impl Write>, sight: &Sight<'_>) -> io::Result<()> {
    match *sight {
        Sight::State { number, is_initial, variables } => dump.state(number, &variables(), is_initial),
        Sight::Step { from, label, to, .. } => dump.step(from, to, label),
        Sight::Init { .. } | Sight::Taken { .. } => Ok(()),
    }
}
