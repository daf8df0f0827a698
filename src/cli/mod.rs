//! The command line: reads the arguments, runs a command, and ends the process with its verdict.

mod check;
mod compare;
mod eval;
mod export;
mod generate;
mod java;
mod options;
mod output;
mod parse;
mod process;
mod repl;
mod show;
mod simulate;
mod subject;
mod symbolic;
mod test;
mod threshold;
mod tlc;
mod tlc_simulate;
mod translate;
mod typecheck;
mod validate;

use crate::engine::Verdict;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use output::Output;
use std::ffi::OsString;
use std::path::Path;

#[derive(Parser)]
#[command(name = "kripke", version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output; progress and Print go to standard error
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Check a model: its assumptions, invariants, properties and freedom from deadlock
    Check(Box<check::Check>),
    /// Check random behaviours of a model: sampling, not proof
    Simulate(Box<simulate::Simulate>),
    /// Check a model with both engines, and say whether they agree
    Compare(Box<compare::Compare>),
    /// Write a model in another tool's format
    Export(Box<export::Export>),
    /// Check that a log of a real system is a behaviour of a spec
    Validate(Box<validate::Validate>),
    /// Write behaviours that cover a model, to test an implementation with
    Generate(Box<generate::Generate>),
    /// Evaluate expressions, and step through a model by hand
    Repl(Box<repl::Repl>),
    /// Report the errors of syntax, names and levels in a module
    Parse(parse::Parse),
    /// Infer and check the types of a module, with its @type comments
    Typecheck(typecheck::Typecheck),
    /// Evaluate a constant expression
    Eval(Box<eval::Eval>),
    /// Execute the runs of a Quint module as tests
    Test(Box<test::Test>),
    /// Translate the PlusCal algorithm in a module to TLA+, in place
    Translate(translate::Translate),
    /// Check a model with TLC's flags, output and exit codes (see `kripke tlc -help`)
    Tlc(Foreign),
    /// Stand in for `java`, for an editor that launches TLC through it
    Java(Foreign),
}

/// The arguments of another program, which are not ours to interpret.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Foreign {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn main() -> ! {
    let mut words = std::env::args_os();
    let program = words.next().unwrap_or_default();
    let Arguments { command, json } = match Path::new(&program).file_stem().and_then(|name| name.to_str()) {
        Some("tlc") => tlc::main(words.collect()),
        Some("java") => java::main(words.collect()),
        _ => Arguments::parse(),
    };
    let output = Output { json };
    match command {
        Command::Check(check) => run(output, move || check.run(output)),
        Command::Simulate(simulate) => run(output, move || simulate.run(output)),
        Command::Compare(compare) => run(output, move || compare.run(output)),
        Command::Export(export) => run(output, move || export.run(output)),
        Command::Validate(validate) => run(output, move || validate.run(output)),
        Command::Generate(generate) => run(output, move || generate.run(output)),
        Command::Repl(_) if json => {
            Arguments::command().error(ErrorKind::ArgumentConflict, "the REPL has no --json form").exit()
        }
        Command::Repl(repl) => run(output, move || repl.run(output)),
        Command::Parse(parse) => run(output, move || parse.run(output)),
        Command::Typecheck(typecheck) => run(output, move || typecheck.run(output)),
        Command::Eval(eval) => run(output, move || eval.run(output)),
        Command::Test(test) => run(output, move || test.run(output)),
        Command::Translate(translate) => run(output, move || translate.run(output)),
        Command::Tlc(_) | Command::Java(_) if json => {
            Arguments::command().error(ErrorKind::ArgumentConflict, "TLC's output has no --json form").exit()
        }
        Command::Tlc(foreign) => tlc::main(foreign.arguments),
        Command::Java(foreign) => java::main(foreign.arguments),
    }
}

fn run(output: Output, command: impl FnOnce() -> Verdict + Send + 'static) -> ! {
    process::run(
        move || command().exit_code(),
        Verdict::SystemError.exit_code(),
        move |outcome| {
            output.plain(outcome, &Default::default());
        },
    )
}
