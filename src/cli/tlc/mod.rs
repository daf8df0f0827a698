//! `kripke tlc`: TLC's flags, output and exit codes.

mod flags;
mod replay;
mod survey;

pub use flags::with_suffix;

use super::process::{self, cancel_on_signals, keep};
use super::tlc_simulate;
use crate::engine::Engine;
use crate::engine::{Observer, Outcome, Phase, Statistics, Verdict};
use crate::explicit::{Explicit, Tuning};
use crate::ir::{Kind, Model, Node};
use crate::report::stream::Stream;
use crate::report::tlc::{self, Class, Console, OTHER_FAILURE, Style, sany};
use crate::source::{Severity, Sources};
use crate::tla::{self, Failure, Loaded};
use flags::Flags;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;
use std::sync::OnceLock;

/// What TLC exits with when it is called wrongly.
pub const WRONG_CALL: u8 = 1;

pub fn main(arguments: Vec<OsString>) -> ! {
    let tool = arguments.iter().any(|argument| argument == "-tool");
    let console = move || Console::new(Style { tool, ..Style::default() });
    let command = move || match Flags::parse(arguments) {
        Ok(flags) if flags.help => {
            Stream::Out.verbatim(&format!("{}\n\n  {}\n", flags::USAGE, flags::HELP));
            0
        }
        Ok(flags) => {
            let mut console = Console::new(flags.style.clone());
            let code = run(flags, &mut console).unwrap_or_else(|message| {
                console.error(&message);
                OTHER_FAILURE
            });
            console.finished();
            code
        }
        Err(message) => {
            console().say(1102, Class::Error, &format!("{message}\n{}", flags::USAGE));
            WRONG_CALL
        }
    };
    process::run(command, OTHER_FAILURE, move |outcome| {
        console().diagnostics(&outcome.diagnostics, &Sources::default())
    })
}

fn run(mut flags: Flags, console: &mut Console) -> Result<u8, String> {
    flags.limits.cancel = cancel_on_signals();
    let loaded = keep(tla::load(&flags.request));
    let workers = *flags.limits.workers.get_or_insert_with(|| match loaded {
        // TLC's default, which such a model may count on.
        Ok(Loaded { model, .. }) if depends_on_order(model) => 1,
        _ => std::thread::available_parallelism().map_or(1, usize::from),
    });
    match flags.simulation {
        Some(_) => tlc_simulate::greet(console, &flags.limits),
        None => console.greet(workers),
    }
    let Loaded { model, warnings } = match loaded {
        Ok(loaded) => loaded,
        Err(failure) => return Ok(refuse(failure, &flags.request.path, console)),
    };
    console.parsed(&sany::modules(&flags.request.path, &model.sources, &[]));
    console.diagnostics(&*warnings, &model.sources);
    flags.warnings.iter().for_each(|warning| console.warn(warning));

    let replayed = flags.replay.as_ref().map(|(format, path)| replay::confine(model, *format, path)).transpose()?;
    flags.trace_files.iter().try_for_each(|(_, path)| spare_sources(path, &model.sources))?;
    let dump = flags.dump.as_ref().map(|(_, path)| create(path, &model.sources)).transpose()?;
    if let Some(path) = &flags.user_file {
        console.print_to(create(path, &model.sources)?);
    }

    let listener = Listener { console, sources: &model.sources, first_violation: OnceLock::new() };
    let search =
        Explicit { tuning: (!flags.no_specialise).then(Tuning::default), profile: false, keep_going: flags.keep_going };
    let outcome = keep(match &flags.simulation {
        Some(simulation) => tlc_simulate::run(simulation, !flags.no_specialise, model, &flags.limits, console),
        None => search.check(model, &flags.limits, &listener),
    });
    // It stays if it holds a checkpoint.
    _ = flags.metadir.as_ref().map(fs::remove_dir);
    if outcome.verdict == Verdict::Ok && replayed.is_some_and(|states| outcome.statistics.distinct < states) {
        console.warn("Only a part of the loaded trace is a behavior of this model.");
    }
    listener.conclude(outcome);

    let written = write_traces(&flags, outcome, model, console)
        .and_then(|()| match (&flags.simulation, flags.coverage) {
            (Some(_), Some(_)) => {
                tlc_simulate::coverage(outcome, model, console);
                Ok(())
            }
            _ => survey::run(&flags, dump, outcome, model, console),
        })
        .and_then(|()| {
            console
                .user_file_failure()
                .zip(flags.user_file.as_ref())
                .map_or(Ok(()), |(error, path)| Err(unwritable(path, error)))
        });
    match flags.simulation {
        Some(_) => tlc_simulate::totals(console, &outcome.statistics),
        None => console.totals(outcome),
    }
    match written {
        Err(message) if outcome.verdict == Verdict::Ok => return Err(message),
        Err(message) => console.error(&message),
        Ok(()) => {}
    }
    Ok(tlc::exit_code(outcome))
}

fn refuse(failure: &Failure, root: &Path, console: &Console) -> u8 {
    if failure.verdict == Verdict::ParseError {
        console.parsed(&sany::modules(root, &failure.sources, &failure.diagnostics));
        console.say(3002, Class::Error, "Parsing or semantic analysis failed.");
    } else {
        console.parsed(&sany::modules(root, &failure.sources, &[]));
        console.diagnostics(&failure.diagnostics, &failure.sources);
    }
    failure.verdict.exit_code()
}

/// Whether the result may vary with the number of workers: with a view, or with registers.
fn depends_on_order(model: &Model) -> bool {
    fn sets_register(node: &Node, model: &Model) -> bool {
        let mut found = match &node.kind {
            Kind::Native(name, _) => &**name == "TLC!TLCSet",
            Kind::Call(def, _) => &*model.def(*def).name == "TLCSet",
            _ => false,
        };
        node.for_each_child(|child| found = found || sets_register(child, model));
        found
    }
    let mut own = model.defs.iter().filter(|def| !model.sources.file(def.span.file).built_in);
    model.view.is_some() || own.any(|def| sets_register(&def.body, model))
}

/// Passes a run's news to the console.
struct Listener<'a> {
    console: &'a Console,
    sources: &'a Sources,
    /// Under `-continue`. The final outcome may repeat it.
    first_violation: OnceLock<Outcome>,
}

impl Listener<'_> {
    fn conclude(&self, outcome: &Outcome) {
        let (console, sources) = (self.console, self.sources);
        let first_error = outcome.diagnostics.iter().position(|diagnostic| diagnostic.severity == Severity::Error);
        let others = outcome.diagnostics.iter().enumerate().filter(|(index, _)| Some(*index) != first_error);
        console.diagnostics(others.map(|(_, diagnostic)| diagnostic), sources);
        let shown = |first: &Outcome| first.verdict == outcome.verdict && first.trace == outcome.trace;
        match outcome.verdict {
            Verdict::Ok if outcome.statistics.sample.is_some() => tlc_simulate::success(console),
            Verdict::Ok => console.success(&outcome.statistics),
            _ if self.first_violation.get().is_some_and(shown) => {}
            _ => console.violation(outcome, sources),
        }
    }
}

impl Observer for Listener<'_> {
    fn progress(&self, statistics: &Statistics) {
        self.console.progress(statistics);
    }

    fn phase(&self, phase: Phase, statistics: &Statistics) {
        self.console.phase(phase, statistics);
    }

    fn notice(&self, message: &str) {
        self.console.notice(&message.replace("--resume", "-recover").replace("--state-dir", "-metadir"));
    }

    fn print(&self, line: &str) {
        self.console.print(line);
    }

    fn violation(&self, outcome: &Outcome) {
        self.first_violation.get_or_init(|| outcome.clone());
        self.console.violation(outcome, self.sources);
    }
}

fn write_traces(flags: &Flags, outcome: &Outcome, model: &Model, console: &Console) -> Result<(), String> {
    let Some(trace) = outcome.trace.as_ref().filter(|trace| !trace.steps.is_empty()) else { return Ok(()) };
    for (format, path) in &flags.trace_files {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let file = BufWriter::new(create(path, &model.sources)?);
        format.write(file, &name, trace, model).map_err(|error| unwritable(path, &error))?;
        console.line(&format!("\"CounterExample written: {}\"", path.display()));
    }
    Ok(())
}

pub fn spare_sources(path: &Path, sources: &Sources) -> Result<(), String> {
    let Ok(target) = fs::canonicalize(path) else { return Ok(()) };
    let mut inputs = sources.files().iter().filter(|file| !file.built_in);
    match inputs.any(|file| fs::canonicalize(&file.path).is_ok_and(|input| input == target)) {
        true => Err(format!("{} is part of the model, and will not be overwritten", path.display())),
        false => Ok(()),
    }
}

fn create(path: &Path, sources: &Sources) -> Result<File, String> {
    spare_sources(path, sources)?;
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| File::create(path))
        .map_err(|error| unwritable(path, &error))
}

pub fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
