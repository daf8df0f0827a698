//! The command line: reads the arguments, runs a command, and ends the process with its verdict.

mod check;
mod eval;
mod options;
mod output;
mod parse;
mod process;

use clap::{Parser, Subcommand};
use output::Output;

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
    /// Report the errors of syntax, names and levels in a module
    Parse(parse::Parse),
    /// Evaluate a constant expression
    Eval(Box<eval::Eval>),
}

pub fn main() -> ! {
    let Arguments { command, json } = Arguments::parse();
    let output = Output { json };
    process::run(
        move || {
            let verdict = match command {
                Command::Check(check) => check.run(output),
                Command::Parse(parse) => parse.run(output),
                Command::Eval(eval) => eval.run(output),
            };
            verdict.exit_code()
        },
        move |outcome| {
            output.plain(outcome, &Default::default());
        },
    )
}
