//! What a model's properties add to the time for its invariants: `cargo bench --bench properties -- A.tla A.cfg …`.
//!
//! The cycle search is the liveness check itself. The rest is evaluating the properties' formulas, and storing edges.

use kripke::engine::{Engine, Limits, Observer, Phase, Statistics, Verdict};
use kripke::explicit::Explicit;
use kripke::ir::Model;
use kripke::tla::{self, Request};
use parking_lot::Mutex;
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 5;

/// When the last cycle search began, and how long all have taken.
#[derive(Default)]
struct CycleSearch(Mutex<(Duration, Duration)>);

impl Observer for CycleSearch {
    fn phase(&self, phase: Phase, statistics: &Statistics) {
        let (begun, taken) = &mut *self.0.lock();
        match phase {
            Phase::LivenessBegin => *begun = statistics.elapsed,
            Phase::LivenessEnd => *taken += statistics.elapsed - *begun,
            _ => {}
        }
    }
}

/// Seconds for the median run, and for its cycle searches.
fn time(model: &Model) -> (f64, f64) {
    let mut runs: [_; RUNS] = std::array::from_fn(|_| {
        let search = CycleSearch::default();
        let outcome = Explicit::default().check(model, &Limits::default(), &search);
        assert_eq!(outcome.verdict, Verdict::Ok);
        (outcome.statistics.elapsed, search.0.into_inner().1)
    });
    runs.sort();
    (runs[RUNS / 2].0.as_secs_f64(), runs[RUNS / 2].1.as_secs_f64())
}

fn main() {
    let paths: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let given = paths.as_chunks().0.iter();
    let mut requests: Vec<_> = given
        .map(|[spec, config]| Request { path: spec.into(), config: Some(config.into()), ..Request::default() })
        .collect();
    if requests.is_empty() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/specs/SpinLock.tla").into();
        requests.push(Request { path, constants: vec![("Threads".into(), "1..12".into())], ..Request::default() });
    }
    println!("{:<32} {:>9} {:>9} {:>13} {:>9}", "model", "safety s", "whole s", "cycle search", "in all");
    for request in requests {
        let mut model = tla::load(&request).unwrap_or_else(|failure| panic!("{:?}", failure.diagnostics)).model;
        let (whole, cycles) = time(&model);
        model.properties.clear();
        let (safety, name) = (time(&model).0, request.path.file_name().unwrap_or_default().display());
        let [cycles, added] = [cycles, whole - safety].map(|seconds| 100.0 * seconds / safety);
        println!("{:<32} {safety:>9.3} {whole:>9.3} {cycles:>+12.0}% {added:>+8.0}%", name.to_string());
    }
}
