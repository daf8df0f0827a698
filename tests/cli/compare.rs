//! `kripke compare`: that the engines agree, and that it would notice if they did not.

use super::Project;
use super::random_specs::random_spec;
use super::solver::Z3;
use kripke::compare::compare;
use kripke::engine::{Engine, Limits, Observer, Outcome, Verdict};
use kripke::explicit::Explicit;
use kripke::ir::Model;
use kripke::symbolic::Symbolic;
use kripke::tla::{self, Request};
use serde_json::json;

#[test]
fn it_shows_both_engines() {
    let project = Project::climb("");
    let run = |line| project.run_with(project.path("absent"), line);
    run("compare Climb.tla").exits(0).says(&[
        "explicit",
        "symbolic",
        "the same 4 states",
        "agree on behaviours of up to 10 steps",
    ]);
    run("compare Climb.tla --inv Low").exits(12).says(&["2 states", "2 states", "confirmed", "confirmed", "agree"]);
    assert_eq!(run("compare Climb.tla --property Settles --json").exits(13).json()["agree"], true);
}

#[test]
fn what_one_engine_cannot_check_is_no_agreement() {
    let project = Project::new().with_module("M", "VARIABLE x\nInit == x = 0\nNext == x' = RandomElement(1..9)");
    let result = project.run("compare M.tla --json").exits(152).json();
    assert_eq!((&result["agree"], &result["diagnostics"][0]["line"]), (&json!(null), &json!(4)));
}

#[test]
fn a_solver_that_lies_is_found_out() {
    // The numbers are too wide for the embedded solver.
    let body =
        "VARIABLE x\nInit == x \\in {k * 2^2000 + k : k \\in 1..99}\nNext == x' = x + 1\nOdd == x # 70 * 2^2000 + 71";
    let project = Project::new().with_module("M", body);
    assert_eq!(project.run_with(&*Z3, "compare M.tla --inv Odd --length 2 --json").exits(12).json()["agree"], true);
    let liar = project.fake_solver("while read -r line; do case $line in *check-sat*) echo unsat;; esac; done");
    let result = project.run_with(&liar, "compare M.tla --inv Odd --length 2 --json").exits(15).json();
    assert_eq!((&result["agree"], result["trace"]["states"].as_array().map(Vec::len)), (&json!(false), Some(2)));
    project
        .run_with(&liar, "compare M.tla --length 1")
        .exits(15)
        .complains(&["only the explicit engine reaches this state"]);
}

/// An engine that checks another model than it is given.
struct Faulty(Model);

impl Engine for Faulty {
    fn check(&self, _: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome {
        Explicit::default().check(&self.0, limits, observer)
    }
}

#[test]
fn a_faulty_explicit_engine_is_found_out() {
    let counter = |steps: &str| {
        let text = format!("VARIABLE x\nInit == x = 0\nNext == \\E d \\in {steps} : x' = (x + d) % 8\nSafe == x # 4");
        tla::load(&Request::from_text(&text, "INIT Init NEXT Next INVARIANT Safe")).unwrap().model
    };
    for (right, wrong, complaint) in [
        ("{1}", "{0}", "only the symbolic engine finds"),
        ("{0}", "{1}", "does not confirm"),
        ("{1, 2}", "{1}", "misses this shorter counterexample"),
    ] {
        let result = compare(&counter(right), &Limits::default(), &(), &Faulty(counter(wrong)), Symbolic::default());
        assert_eq!((result.outcome.verdict, result.agree), (Verdict::Disagreement, Some(false)));
        assert!(
            result.outcome.diagnostics[0].message.contains(complaint) && result.outcome.trace.is_some(),
            "{result:?}"
        );
    }
}

/// `KRIPKE_RANDOM_SPECS=1000..3000` tries other seeds.
#[test]
fn the_engines_agree_on_random_specs() {
    let seeds = std::env::var("KRIPKE_RANDOM_SPECS").unwrap_or("0..100".into());
    let (first, end) = seeds.split_once("..").expect("a range of seeds");
    let mut verdicts = std::collections::BTreeMap::<String, u32>::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let (module, config) = random_spec(seed);
        let project = Project::new().with("R.tla", &module).with("R.cfg", &config);
        let result = project.run_with(&*Z3, "compare R.tla --length 3 --workers 1 --json").json();
        assert_eq!(result["agree"], true, "seed {seed}: {}\n{module}\n{config}", result["diagnostics"]);
        *verdicts.entry(result["verdict"].to_string()).or_default() += 1;
    }
    assert!(verdicts.len() >= 5, "the specs are too much alike: {verdicts:?}");
}
