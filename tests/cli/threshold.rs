//! Threshold automata, from the command line.

use super::solver::Z3;
use super::{Project, Run};
use serde_json::{Value, json};

impl Project {
    /// Checks `it.ta`.
    pub fn decide(&self, options: &str) -> Run {
        self.run_with(&*Z3, &format!("check it.ta {options}"))
    }
}

fn example(name: &str) -> Project {
    let text = std::fs::read(format!("{}/specs/threshold/{name}.ta", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Project::new().with("it.ta", text)
}

#[test]
fn every_specification_has_a_row() {
    let run = example("echo").decide("").exits(0);
    run.says(&["unforgeability  safety", "holds", "correctness", "relay", "liveness", "ok:", "for all N, T, F"]);
}

#[test]
fn a_counterexample_gives_the_parameters_and_a_run() {
    let project = example("echo-broken");
    let parts = ["Counterexample to relay for N = ", "× rule 1: informed -> echoed", "for ever", "violated: relay"];
    project.decide("").exits(13).says(&parts);
    let result = project.decide("--property relay --const T=2 --json").exits(13).json();
    assert_eq!(result["parameters"], json!({"N": 6, "T": 2, "F": 2}));
    assert_eq!(result["trace"]["loop"], result["trace"]["states"].as_array().unwrap().len() - 1);
    project.decide("--property unforgeability").exits(0).omits("relay");
}

#[test]
fn synchronous_examples_have_their_diameters_and_their_variants_fail() {
    for (name, diameter, violated) in [
        ("broadcast", 2, "unforgeability"),
        ("floodmin", 2, "agreement"),
        ("floodset", 2, "agreement"),
        ("phase-queen", 3, "validity0"),
        ("phase-king", 4, "agreement"),
    ] {
        assert_eq!(example(name).decide("--json").exits(0).json()["diameter"], diameter, "{name}");
        example(&format!("{name}-broken")).decide(&format!("--property {violated} --no-deadlock")).exits(12);
    }
}

#[test]
fn other_faults_give_other_diameters() {
    for (name, diameter) in
        [("floodmin-omissions", 1), ("broadcast-omissions", 2), ("broadcast-hybrid", 2), ("faircons", 2)]
    {
        assert_eq!(example(name).decide("--json").exits(0).json()["diameter"], diameter, "{name}");
    }
}

#[test]
fn a_process_that_cannot_move_is_a_deadlock() {
    let project = example("broadcast");
    let text = project.read("it.ta").replace("8: accepted -> accepted when (true);", "");
    let project = project.with("it.ta", text);
    project.decide("--property unforgeability").exits(11).says(&["no process gets stuck"]);
    project.decide("--property unforgeability --no-deadlock").exits(0);
}

#[test]
fn an_instance_goes_to_the_other_engines() {
    let (project, size) = (example("echo-broken"), "--const T=1 --const F=1 --engine explicit");
    project.decide(&format!("--const N=4 {size}")).exits(0).says(&["distinct states"]);
    project.decide(&format!("--const N=3 {size}")).exits(13).says(&["rule 1", "relay is violated"]);
    project.decide(&format!("--const N=2 {size}")).exits(10).complains(&["do not meet"]);
    project.decide(size).exits(151).complains(&["--const N="]);
    for (constants, code) in [("N=4 --property unforgeability", 0), ("N=3 --property relay", 13)] {
        let line = format!("compare it.ta --json --length 5 --const T=1 --const F=1 --const {constants}");
        assert_eq!(project.run_with(&*Z3, &line).exits(code).json()["agree"], true);
    }
}

#[test]
fn a_synchronous_instance_goes_to_both_engines() {
    for (name, code) in [("floodmin", 0), ("floodmin-broken", 12)] {
        let line = "compare it.ta --json --length 2 --const N=2 --const F=1";
        assert_eq!(example(name).run_with(&*Z3, line).exits(code).json()["agree"], true);
    }
}

#[test]
fn the_manual_shows_the_real_counterexample() {
    let manual = include_str!("../../docs/threshold-automata.md").replace("specs/threshold/echo-broken.ta", "it.ta");
    let shown = manual.split_once("$ kripke check it.ta\n").unwrap().1.split_once("```").unwrap().0;
    example("echo-broken").decide("").exits(13).says(&[shown]);
}

#[test]
fn wrong_choices_are_refused() {
    let project = example("echo").with_module("Plain", "");
    project.decide("--property typo").exits(151).complains(&["`typo`", "unforgeability, correctness, relay"]);
    project.decide("--const M=1").exits(151).complains(&["`M` is no parameter"]);
    project.decide("--length 3").exits(2);
    project.decide("--resume").exits(2);
    project.run("check Plain.tla --engine parameterized").exits(2);
    project.run("simulate it.ta --engine parameterized").exits(2);
    project.run("parse it.ta").exits(0);
    project.run("typecheck it.ta").exits(0);
}

#[test]
fn a_missing_solver_is_a_system_error() {
    let project = example("echo");
    project.run_with(project.path("absent"), "check it.ta").exits(153).complains(&["install"]);
}

#[test]
fn the_drawing_keeps_a_guard_as_text() {
    let project = example("echo");
    let text = project.read("it.ta").replace("(echoes + F >= N - T)", r#"(echoes /* "\ */ >= N)"#);
    let edge = r#""echoed" -> "accepted" [label="3: (echoes /* \"\\ */ >= N)"];"#;
    let project = project.with("it.ta", &text);
    project.decide("--dot it.dot --property unforgeability").exits(0);
    super::assert_in_order(&project.read("it.dot"), &["digraph", "peripheries=2", edge]);
    project.decide("--dot it.ta").exits(153).complains(&["will not be overwritten"]);
    assert_eq!(project.read("it.ta"), text);
}

/// The result for an automaton whose N processes start in `a`.
fn result(rules: &str, specification: &str) -> Value {
    let text = format!(
        "skel P {{ shared x, y; parameters N, T; assumptions {{ N > 3 * T; }} locations {{ a; b; c; d; }}
         inits {{ a == N; b + c + d + x + y == 0; }} rules {{ {rules} }} specifications {{ it: {specification}; }} }}"
    );
    Project::new().with("it.ta", text).decide("--json").json()
}

#[track_caller]
fn expect(rules: &str, specification: &str, verdict: &str) {
    let result = result(rules, specification);
    assert_eq!(result["verdict"], verdict, "{result}");
}

const COUNT_X: &str = "do { x' == x + 1; };";

#[test]
fn a_violation_may_need_many_processes() {
    let rules = format!("0: a -> b when (true) {COUNT_X} 1: b -> c when (x >= 500 && x < N - 2 * T);");
    let result = result(&rules, "[](c == 0)");
    assert_eq!(result["trace"]["states"].as_array().unwrap().len(), 3);
    assert!(result["parameters"]["N"].as_u64() > Some(500));
}

#[test]
fn a_falling_guard_holds_before_each_firing() {
    let rules = format!("0: a -> b when (x < T) {COUNT_X}");
    expect(&rules, "[](b <= T)", "ok");
    expect(&rules, "[](b < T || T == 0)", "invariant");
}

#[test]
fn thresholds_cannot_justify_each_other() {
    let rules = format!("0: a -> b when (y >= 1) {COUNT_X} 1: a -> c when (x >= 1) do {{ y' == y + 1; }};");
    expect(&rules, "[](b + c == 0)", "ok");
}

#[test]
fn no_flow_circles_where_no_process_is() {
    let circle = format!("0: a -> b when (T >= 1); 1: b -> c when (true) {COUNT_X} 2: c -> b when (true);");
    expect(&circle, "[](a < N || x == 0)", "ok");
    expect(&circle, "[](b + c > 1 || x < 20)", "invariant");
    expect(&format!("0: a -> b when (true); 1: b -> b when (true) {COUNT_X}"), "[](a < N || x == 0)", "ok");
}

#[test]
fn a_set_stays_occupied_only_if_it_is_handed_over() {
    let (line, left) = ("0: a -> b when (true); 1: b -> c when (true);", "<>[](a + b == 0) -> <>(a + c == 0)");
    expect(line, &format!("N == 1 -> ({left})"), "ok");
    expect(line, &format!("N == 2 -> ({left})"), "property");
}

#[test]
fn a_run_that_never_rests_is_not_overlooked() {
    let settles = "N == 1 -> (<>[](a == 0) || <>[](b == 0))";
    expect("0: a -> b when (true);", settles, "ok");
    let circle = |guard, update| format!("0: a -> b when ({guard}) {update} 1: b -> a when (true);");
    expect(&circle("x < 9", COUNT_X), settles, "ok");
    expect(&circle("T > 0", ";"), settles, "ok");
    expect(&circle("true", COUNT_X), &format!("[](x < 9) -> ({settles})"), "ok");
    expect(&circle("true", COUNT_X), settles, "property");
    let trace = &result(&circle("true", ";"), settles)["trace"];
    let cycle = &trace["states"].as_array().unwrap()[trace["loop"].as_u64().unwrap() as usize..];
    assert!(["a", "b"].iter().all(|location| cycle.iter().any(|state| state[location]["#bigint"] == "1")), "{trace}");
    assert!(trace["#meta"]["loop_action"].is_string());
}

#[test]
fn a_run_too_long_to_replay_is_not_shown() {
    expect(&format!("0: a -> b when (true) {COUNT_X}"), "[](x < 1000000000)", "incomplete");
}
