//! The models of `specs/` give what their page says. The counts are TLC's.

use crate::{BINARY, Run};
use std::process::Command;

fn check(line: &str) -> Run {
    let mut command = Command::new(BINARY);
    command.current_dir(env!("CARGO_MANIFEST_DIR")).env("NO_COLOR", "1").arg("check").args(line.split(' '));
    command.output().unwrap().into()
}

#[test]
fn sound_models_have_their_counts() {
    for (line, totals) in [
        ("specs/Cache.tla --const Leases=TRUE", "270 distinct states, 1,135 generated, depth 10"),
        ("specs/SpinLock.tla", "20 distinct states, 49 generated, depth 5"),
        ("specs/Election.tla", "125 distinct states, 333 generated, depth 8"),
        ("specs/Window.tla", "18,540 distinct states, 148,020 generated, depth 23"),
    ] {
        check(line).exits(0).says(&[totals]);
    }
}

#[test]
fn weak_fairness_lets_a_thread_starve() {
    check("specs/SpinLock.tla --spec WeakSpec").exits(13).says(&["Back to state", "NoStarvation is violated"]);
}

#[test]
fn the_readme_shows_the_real_counterexample() {
    let (_, shown) = include_str!("../../README.md").split_once("$ kripke check specs/Cache.tla\n").unwrap();
    let (before_totals, _) = shown.split_once("\ninvariant:").unwrap();
    check("specs/Cache.tla").exits(12).says(&[before_totals]);
}
