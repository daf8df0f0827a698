//! `kripke simulate`.

use super::options::{self, Allowance};
use super::output::Output;
use super::show::Show;
use super::subject::{Subject, load};
use super::symbolic::{EngineName, SymbolicOptions, conflict};
use crate::engine::{Engine, Limits, Verdict};
use crate::explicit::Tuning;
use crate::simulate::Simulation;
use crate::symbolic::Sampling;
use clap::builder::RangedU64ValueParser;

#[derive(clap::Args)]
pub struct Simulate {
    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    allowance: Allowance,
    /// How many behaviours to sample [default: 10000, or as many as --time-limit allows; symbolic: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 62))]
    runs: Option<u64>,
    /// The steps of each behaviour [default: 100; symbolic: 10]
    #[arg(long, value_name = "STEPS", value_parser = clap::value_parser!(u32).range(..1 << 31))]
    length: Option<u32>,
    /// Threads to sample with; the explicit result does not depend on it [default: every core]
    #[arg(long, value_name = "N", value_parser = options::workers)]
    workers: Option<usize>,

    /// Make an action more or less likely than the others, as in Crash=0.01 (repeatable)
    #[arg(long = "weight", value_name = "ACTION=FACTOR", value_parser = weight, help_heading = "Sampling")]
    weights: Vec<(String, f64)>,
    /// Prefer the actions that have rarely followed the last one
    #[arg(long, help_heading = "Sampling")]
    favour_rare: bool,
    /// Begin each behaviour in a random one of the first N reachable states
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000_000), help_heading = "Sampling")]
    from_reachable: Option<usize>,
    /// Show a counterexample as it was found
    #[arg(long, help_heading = "Sampling")]
    no_shrink: bool,

    /// How to simulate
    #[arg(long, default_value = "explicit", help_heading = "Engine")]
    engine: EngineName,
    /// Use only the plain evaluator, which is slower
    #[arg(long, help_heading = "Engine")]
    no_specialise: bool,

    #[command(flatten)]
    symbolic: SymbolicOptions,

    #[command(flatten)]
    show: Show,
}

fn weight(text: &str) -> Result<(String, f64), String> {
    match text.rsplit_once('=').map(|(name, factor)| (name.trim(), factor.trim().parse())) {
        Some((name, Ok(factor @ 1e-9..=1e9))) if !name.is_empty() => Ok((name.into(), factor)),
        _ => Err("expected an action and a factor from 1e-9 to 1e9, as in Crash=0.01".into()),
    }
}

impl Simulate {
    pub fn run(self, output: Output) -> Verdict {
        let explicit_only = [
            ("--weight", !self.weights.is_empty()),
            ("--favour-rare", self.favour_rare),
            ("--from-reachable", self.from_reachable.is_some()),
            ("--no-specialise", self.no_specialise),
        ];
        if self.engine == EngineName::Parameterized {
            conflict("the parameterized engine does not simulate");
        }
        self.symbolic.refuse_misfits(self.engine, &explicit_only);
        let limits = Limits { workers: self.workers, length: self.length, ..self.allowance.sampling_limits() };
        let loaded = match load(&self.symbolic.request(self.subject), output) {
            Ok(loaded) => loaded,
            Err(verdict) => return verdict,
        };
        let symbolic = Sampling { symbolic: self.symbolic.engine(), runs: self.runs.unwrap_or(Sampling::DEFAULT_RUNS) };
        let explicit = Simulation {
            runs: self.runs.or(Simulation::default().runs.filter(|_| limits.time.is_none())),
            weights: self.weights,
            favours_rare: self.favour_rare,
            reachable_starts: self.from_reachable,
            shrinks: !self.no_shrink,
            tuning: (!self.no_specialise).then(Tuning::default),
        };
        let engine: &dyn Engine = if self.engine == EngineName::Symbolic { &symbolic } else { &explicit };
        self.show.run(("simulation", engine), loaded, limits, output)
    }
}
