//! Times whole runs of the binary on the example models. `cargo bench -- NAME` picks cases by name.

use std::process::Command;
use std::time::{Duration, Instant};

/// Each case is repeated at least this often, and for at least this long.
const LEAST: (usize, Duration) = (3, Duration::from_secs(2));

const CASES: &[(&str, &str)] = &[
    ("start-up", "Cache.tla --const Leases=TRUE"),
    ("records", "Cache.tla --const Leases=TRUE --const MaxVersion=4 --const Readers=1..5 --const Keys=1..3"),
    ("sequences", "Window.tla --const Frames=12 --const Width=4 --const Capacity=4"),
    ("quint", "window.qnt --main goBackN --const Frames=12 --const Width=4 --const Capacity=4"),
    ("symmetry", "Election.tla --const MaxTerm=5"),
    ("liveness", "SpinLock.tla --const Threads=1..12"),
    // Those on Escrow need Z3.
    ("symbolic induction", "--engine symbolic Escrow.tla --cinit FeeUpFront --inductive Inductive --inv Covered"),
    ("symbolic integers", "--engine symbolic Escrow.tla --cinit FeeUpFront --inv Covered --length 5"),
    (
        "symbolic records",
        "--engine symbolic Cache.tla --const Leases=TRUE --const Readers=1..4 --const Keys=1..3 --length 8",
    ),
    ("symbolic sequences", "--engine symbolic Window.tla --length 12"),
    ("symbolic sets", "--engine symbolic Election.tla --const MaxTerm=4 --length 10"),
    ("symbolic lassos", "--engine symbolic SpinLock.tla --length 10"),
];

/// The time taken, and the distinct states unless the engine is symbolic.
fn check(arguments: &str) -> (Duration, Option<u64>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kripke"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/specs"));
    command.args(["check", "--json"]).args(arguments.split(' '));
    let start = Instant::now();
    let output = command.output().expect("the binary starts");
    let time = start.elapsed();
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).expect("the result is JSON");
    assert_eq!(result["verdict"], "ok", "{arguments}: {result}");
    assert!(output.status.success(), "{arguments}: {output:?}");
    let is_explicit = !arguments.starts_with("--engine symbolic");
    (time, is_explicit.then(|| result["distinct"].as_u64().expect("a search counts its states")))
}

fn main() {
    // Cargo passes this flag to `cargo bench` only; `cargo test --all-targets` is to time nothing.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("{:<18} {:>12} {:>5} {:>12} {:>12} {:>12}", "case", "states", "runs", "median", "fastest", "states/s");
    for (name, arguments) in CASES.iter().filter(|(name, _)| name.contains(&filter)) {
        let (start, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < LEAST.0 || start.elapsed() < LEAST.1 {
            runs.push(check(arguments));
        }
        runs.sort();
        let ((median, states), (fastest, _)) = (runs[runs.len() / 2], runs[0]);
        assert!(runs.iter().all(|run| run.1 == states), "{name}: the count varies between runs");
        let counted = |count: u64| [count.to_string(), format!("{:.0}", count as f64 / median.as_secs_f64())];
        let [states, rate] = states.map(counted).unwrap_or_default();
        println!("{name:<18} {states:>12} {:>5} {median:>12.2?} {fastest:>12.2?} {rate:>12}", runs.len());
    }
}
