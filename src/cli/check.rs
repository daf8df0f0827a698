//! `kripke check`.

use super::options::{self, Allowance};
use super::output::Output;
use super::show::Show;
use super::subject::{Subject, load};
use super::symbolic::{EngineName, SymbolicOptions, conflict};
use crate::engine::{Engine, Limits, Verdict};
use crate::explicit::{Explicit, Tuning};
use crate::symbolic::Induction;
use crate::threshold::is_automaton;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    allowance: Allowance,
    /// Take at most this many steps from an initial state [default: no limit; symbolic: 10]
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

    /// How to check [default: explicit; for a .ta file, parameterized]
    #[arg(long, help_heading = "Engine")]
    engine: Option<EngineName>,
    /// Use only the plain evaluator, which is slower
    #[arg(long, help_heading = "Engine")]
    no_specialise: bool,

    #[command(flatten)]
    symbolic: SymbolicOptions,
    /// Prove this invariant by induction, and the others from it, for behaviours of every length
    #[arg(long, value_name = "FORMULA", conflicts_with = "length")]
    inductive: Option<String>,

    /// Show where the time went, by action and invariant
    #[arg(long, help_heading = "Output")]
    stats: bool,
    #[command(flatten)]
    show: Show,
}

impl Check {
    pub fn run(self, output: Output) -> Verdict {
        let mut request = self.symbolic.request(self.subject);
        let name = self.engine.unwrap_or(match self.inductive {
            Some(_) => EngineName::Symbolic,
            None if is_automaton(&request.path) => EngineName::Parameterized,
            None => EngineName::Explicit,
        });
        let explicit_only = [
            ("--state-dir", self.state_dir.is_some()),
            ("--checkpoint-every", self.checkpoint_every.is_some()),
            ("--resume", self.resume),
            ("--no-specialise", self.no_specialise),
            ("--stats", self.stats),
        ];
        self.symbolic.refuse_misfits(name, &explicit_only);
        if self.inductive.is_some() && name != EngineName::Symbolic {
            conflict("--inductive needs --engine symbolic");
        }
        let limits = Limits {
            workers: self.workers,
            length: self.length,
            memory: self.memory,
            state_dir: self.state_dir,
            checkpoint_every: self.checkpoint_every,
            resume: self.resume,
            ..self.allowance.limits()
        };
        if name == EngineName::Parameterized {
            return super::threshold::check(&request, self.symbolic.engine().program, &limits, &self.show, output);
        }
        request.invariants.extend(self.inductive.clone());
        let loaded = match load(&request, output) {
            Ok(loaded) => loaded,
            Err(verdict) => return verdict,
        };

        let (symbolic, invariants) = (self.symbolic.engine(), &loaded.model.invariants);
        let engine: &dyn Engine = match (name, &self.inductive) {
            (_, Some(text)) if invariants.last().is_none_or(|last| *last.name != *text.trim()) => {
                conflict("--inductive takes one formula")
            }
            (_, Some(_)) => &Induction { symbolic, number: invariants.len() - 1 },
            (EngineName::Symbolic, _) => &symbolic,
            _ => &Explicit {
                tuning: (!self.no_specialise).then(Tuning::default),
                profile: self.stats,
                keep_going: false,
            },
        };
        let title = if name == EngineName::Symbolic { "symbolic engine" } else { "explicit engine" };
        self.show.run((title, engine), loaded, limits, output)
    }
}
