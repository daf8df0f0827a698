//! `kripke check`.

use super::options::{self, Allowance, Scope};
use super::output::{Output, page, print_diagnostics, print_json};
use super::process::keep;
use crate::engine::Engine;
use crate::engine::{Limits, Verdict};
use crate::explicit::{Explicit, Tuning};
use crate::report::json;
use crate::report::stream::Stream;
use crate::report::text::{self, Page};
use crate::tla::{self, Loaded, Request};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Check {
    /// The root module, a .tla file
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// The initial predicate [default: Init]
    #[arg(long, value_name = "NAME")]
    init: Option<String>,
    /// The next-state action [default: Next]
    #[arg(long, value_name = "NAME")]
    next: Option<String>,
    /// The temporal formula of the behaviour, instead of --init and --next
    #[arg(long, value_name = "NAME", conflicts_with_all = ["init", "next"])]
    spec: Option<String>,
    /// An invariant to check: a name or an expression (repeatable, or comma-separated)
    #[arg(long = "inv", value_name = "FORMULA")]
    invariants: Vec<String>,
    /// A temporal property to check (repeatable, or comma-separated)
    #[arg(long = "property", value_name = "FORMULA")]
    properties: Vec<String>,
    /// Do not report states without a successor
    #[arg(long)]
    no_deadlock: bool,

    #[command(flatten)]
    allowance: Allowance,
    /// Take at most this many steps from an initial state
    #[arg(long, value_name = "STEPS")]
    length: Option<u32>,
    /// Threads to search with [default: every core]
    #[arg(long, value_name = "N", value_parser = options::workers)]
    workers: Option<usize>,
    /// The memory budget, such as 512M or 8G [default: from the machine and the cgroup]
    #[arg(long, value_name = "SIZE", value_parser = options::size)]
    memory: Option<u64>,
    /// Where spill files and checkpoints go [default: a private folder]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// The time between checkpoints; 0 turns them off [default: a few minutes]
    #[arg(long, value_name = "SECONDS", value_parser = options::seconds)]
    checkpoint_every: Option<Duration>,
    /// Continue from the checkpoint of an earlier run
    #[arg(long)]
    resume: bool,

    /// How to check
    #[arg(long, value_parser = ["explicit"], default_value = "explicit", help_heading = "Engine")]
    engine: String,
    /// Use only the plain evaluator, which is slower
    #[arg(long, help_heading = "Engine")]
    no_specialise: bool,

    /// Show where the time went, by action and invariant
    #[arg(long, help_heading = "Output")]
    stats: bool,
    /// Show every variable in every state of a counterexample, not only what changed
    #[arg(long, help_heading = "Output")]
    full_states: bool,
}

impl Check {
    pub fn run(self, output: Output) -> Verdict {
        let limits = Limits {
            workers: self.workers,
            length: self.length,
            memory: self.memory,
            state_dir: self.state_dir,
            checkpoint_every: self.checkpoint_every,
            resume: self.resume,
            ..self.allowance.limits()
        };
        let request = Request {
            init: self.init,
            next: self.next,
            spec: self.spec,
            invariants: self.invariants,
            properties: self.properties,
            no_deadlock: self.no_deadlock,
            ..self.scope.request(self.file)
        };
        let Loaded { model, warnings } = match tla::load(&request) {
            Ok(loaded) => keep(loaded),
            Err(failure) => return output.failure(failure),
        };
        if !output.json {
            print_diagnostics(warnings, &model.sources);
        }

        let engine =
            Explicit { tuning: (!self.no_specialise).then(Tuning::default), profile: self.stats, keep_going: false };
        let outcome = keep(engine.check(model, &limits, &output.progress()));

        if output.json {
            outcome.diagnostics.splice(..0, warnings.drain(..));
            print_json(&json::search_result(outcome, &model.sources));
        } else {
            let page = Page { full_states: self.full_states, ..page(Stream::Out, &model.sources) };
            Stream::Out.styled(&(page.profile(&outcome.profile) + &page.violation(outcome)));
            print_diagnostics(&outcome.diagnostics, &model.sources);
            Stream::Out.styled(&text::summary(outcome));
        }
        outcome.verdict
    }
}
