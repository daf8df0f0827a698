//! Steps a second in simulation, on one worker, and beside TLC if the variable TLC names a command that runs it.
//!
//! `cargo bench --bench simulate -- MODULE.tla,CONFIG.cfg…` takes other models than the examples.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// How long each tool is meant to run. TLC needs some seconds to reach its speed.
const TIMES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(8)];

const EXAMPLES: [&str; 2] = ["specs/Window.tla,specs/Window.cfg", "specs/Election.tla,specs/Election.cfg"];

fn timed(command: &mut Command) -> (String, f64) {
    let start = Instant::now();
    let output = command.output().expect("the command can be run");
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{text}");
    (text, start.elapsed().as_secs_f64())
}

/// The whole process counts, with loading the model.
fn kripke(module: &str, config: &str) -> f64 {
    let run = |runs: u64| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kripke"));
        command.args(["simulate", module, "--config", config, "--runs", &runs.to_string()]);
        let (text, seconds) = timed(command.args("--length 100 --seed 1 --workers 1 --no-deadlock --json".split(' ')));
        let result: serde_json::Value = serde_json::from_str(&text).expect("the result is JSON");
        (result["steps"].as_f64().expect("it counts the steps"), seconds)
    };
    let (steps, seconds) = run((10_000.0 * TIMES[0].as_secs_f64() / run(10_000).1) as u64 + 1);
    steps / seconds
}

/// The time of a run with one behaviour is taken off. TLC's own count of states has successors that it did not take,
/// so its steps come from the number and the mean length of its behaviours.
fn tlc(program: &str, module: &str, config: &str) -> f64 {
    let scratch = tempfile::tempdir().expect("there is a folder for temporary files");
    let absolute = |path: &str| std::path::absolute(path).expect("the path is not empty");
    let run = |runs: u64| {
        let mut command = Command::new(program);
        command.args(["-simulate", &format!("num={runs}"), "-config"]).args([absolute(config), absolute(module)]);
        timed(command.args("-depth 100 -seed 1 -workers 1 -deadlock".split(' ')).current_dir(scratch.path()))
    };
    let start_up = run(1).1;
    let runs = (1000.0 * TIMES[1].as_secs_f64() / (run(1000).1 - start_up).max(0.25)) as u64 + 1;
    let (text, seconds) = run(runs);
    let mean = text.rsplit_once("mean=").and_then(|(_, rest)| rest.split(',').next()?.parse::<f64>().ok());
    runs as f64 * mean.expect("TLC reports the mean length") / (seconds - start_up)
}

fn main() {
    let given: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let models = if given.is_empty() { EXAMPLES.map(String::from).into() } else { given };
    for model in &models {
        let (module, config) = model.split_once(',').expect("a model is a module and a configuration");
        let (name, ours) =
            (Path::new(config).file_stem().unwrap_or_default().to_string_lossy(), kripke(module, config));
        match std::env::var("TLC").map(|program| tlc(&program, module, config)) {
            Ok(theirs) => println!("{name:32} {ours:>12.0} steps/s   TLC {theirs:>9.0}   {:>5.0}x", ours / theirs),
            Err(_) => println!("{name:32} {ours:>12.0} steps/s"),
        }
    }
}
