//! The explicit engine, from the text of a model to its outcome.
//!
//! `KRIPKE_SEEDS=100..5000` runs the random tests on other seeds than their own few.

mod bags;
mod differential;
mod expressions;
mod generator;
mod refinement;
mod searches;
mod symmetry;
mod trial;

use kripke::engine::{Engine, Limits, Observer, Outcome, Stage};
use kripke::explicit::{Explicit, Tuning};
use kripke::source::Severity;
use kripke::tla::{self, Request};
use parking_lot::Mutex;
use std::time::Duration;

const PLAIN: Explicit = Explicit { tuning: None, profile: false, keep_going: false };

fn tuned(tuning: Tuning) -> Explicit {
    Explicit { tuning: Some(tuning), ..PLAIN }
}

/// It specialises at once, knowing only the first state.
fn hasty() -> Tuning {
    Tuning { patience: 0, walk_steps: 0, trie_bytes: 1 << 20, ..Tuning::default() }
}

/// Each is printed, so that a failure tells its seed.
fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let range = std::env::var("KRIPKE_SEEDS").unwrap_or(format!("0..{count}"));
    let (first, end) = range.split_once("..").expect("KRIPKE_SEEDS is a range, such as 0..1000");
    (first.parse().unwrap()..end.parse().unwrap()).inspect(|seed| println!("seed {seed}"))
}

fn limits(workers: usize, length: Option<u32>) -> Limits {
    Limits { workers: Some(workers), length, ..Limits::default() }
}

fn whole_module(name: &str, body: &str) -> String {
    format!("---- MODULE {name} ---- EXTENDS Integers, Sequences, FiniteSets, TLC\n{body}\n====\n")
}

/// Keeps what a spec prints.
#[derive(Default)]
struct Printed(Mutex<Vec<String>>);

impl Observer for Printed {
    fn print(&self, line: &str) {
        self.0.lock().push(line.into());
    }
}

/// `module` is the text between the first and the last line.
fn run(module: &str, config: &str, engine: &Explicit, limits: &Limits, observer: &dyn Observer) -> Outcome {
    let module = whole_module("Test", module);
    match tla::load(&Request::from_text(&module, config)) {
        Ok(loaded) => engine.check(&loaded.model, limits, observer),
        Err(failure) => panic!("{module}\n{config}\n{:?}", failure.diagnostics),
    }
}

/// What no tuning may change.
fn essence(outcome: &Outcome) -> String {
    let Outcome { verdict, stage, violated, statistics, .. } = outcome;
    let errors = outcome.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let places: Vec<_> = errors.map(|error| error.span).collect();
    // A lasso is greedy, so its length depends on the order in which states were found.
    let length =
        outcome.trace.as_ref().map(|trace| (*stage != Some(Stage::TemporalProperty)).then_some(trace.steps.len()));
    let counts = (statistics.distinct, statistics.generated, statistics.depth);
    format!("{verdict:?} {stage:?} {violated:?} {counts:?} {length:?} {places:?}")
}

/// The outcome, on which the plain and the specialised search must agree. `Init` and `Next` are the default behaviour.
fn check(module: &str, config: &str) -> Outcome {
    let config = if config.contains("SPECIFICATION") { config.into() } else { format!("INIT Init NEXT Next {config}") };
    let limits = Limits { time: Some(Duration::from_secs(120)), ..limits(1, None) };
    let [plain, specialised] = [PLAIN, tuned(hasty())].map(|engine| run(module, &config, &engine, &limits, &()));
    assert_eq!(essence(&specialised), essence(&plain), "{module}");
    plain
}
