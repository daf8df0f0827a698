//! Seeded random automata with few parameter values. The verdict for all of them must be that of the explicit engine on
//! each instance.

use super::Project;
use kripke::engine::{Engine, Limits, Verdict};
use kripke::explicit::Explicit;
use kripke::threshold::load_instance;
use kripke::tla::Request;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

type Words = &'static [&'static str];

const COMMON: &str = "parameters N, T; assumptions { N >= 1; N <= 3; 3 * T <= N; N < 3 * T + 3; }
    locations { l0; l1; l2; l3; } inits { l0 + l1 == N; l2 + l3 == 0; }";
const INSTANCES: [(u32, u32); 3] = [(1, 0), (2, 0), (3, 1)];
const GUARDS: Words = &["true", "x >= 1", "x >= T + 1", "x + y >= N - T", "x < T + 1", "y < 1", "2 * y > N", "x == 1"];
const UPDATES: Words = &["", "x' == x + 1;", "x' == x + 1;", "y' == y + 1;", "x' == x + 2; y' == y + 1;"];
const CONDITIONS: Words =
    &["l3 == 0", "l2 == 0", "l1 == 0", "l3 > 0", "l2 > 0", "l0 + l1 == 0", "l0 + l2 == 0", "l1 + l3 == 0"];
const SHAPES: Words = &[
    "[](l3 < 2 || P)",
    "Q -> [](l3 == 0 || x > y || P)",
    "[](l2 > 0 -> [](l3 < N || P))",
    "[]P || []Q",
    "<>[](l0 == 0 && P) -> <>Q",
    "<>[](l0 + l1 == 0) -> [](P -> <>Q)",
    "[]<>(l0 == 0 && (x < 1 || P)) && R -> <>(x >= 1 && Q)",
    "[]<>P && []<>!P -> <>[]Q",
];
const ROUND_GUARDS: Words = &["true", "l1 >= T + 1", "l1 + l2 < N - T", "l0 == 0", "l2 > l1", "l3 < 1"];
const ROUND_SHAPES: Words =
    &["[](l3 < N || P)", "Q -> [](l3 < 2 || P)", "[](l2 > 0 && P -> X [](l3 < 2 || Q))", "P -> X (Q -> X R)"];

fn rules(guards: Words, updates: Words) -> impl Strategy<Value = String> {
    let rule = (0..3usize, 1..4usize, select(guards), select(&["&&", "||"][..]), select(guards), select(updates));
    prop::collection::vec(rule, 4..9).prop_map(|rules| {
        let may_circle = rules.iter().any(|rule| rule.0 >= rule.1 && !rule.5.is_empty() || rule.0 > rule.1);
        let text = |(from, to, one, join, other, update): (_, _, _, _, _, &str)| {
            // Each instance must be finite.
            let cap = if may_circle && !update.is_empty() { "&& x + y < 5" } else { "" };
            format!("0: l{from} -> l{to} when (({one} {join} {other}) {cap}) do {{ {update} }};\n")
        };
        rules.into_iter().map(text).collect()
    })
}

fn specifications(shapes: Words) -> impl Strategy<Value = String> {
    let condition = || select(CONDITIONS).prop_map(|text| format!("({text})"));
    let formula = (select(shapes), condition(), condition(), condition())
        .prop_map(|(shape, p, q, r)| shape.replace('P', &p).replace('Q', &q).replace('R', &r));
    prop::collection::vec(formula, 4)
        .prop_map(|formulas| formulas.iter().enumerate().map(|(at, formula)| format!("s{at}: {formula};\n")).collect())
}

fn is_violated(project: &Project, name: &str, (n, t): (u32, u32)) -> bool {
    let request = Request {
        path: project.path("it.ta"),
        properties: vec![name.into()],
        constants: vec![("N".into(), n.to_string()), ("T".into(), t.to_string())],
        no_deadlock: true,
        ..Request::default()
    };
    let limits = Limits { workers: Some(1), memory: Some(64 << 20), ..Limits::default() };
    let outcome = Explicit::default().check(&load_instance(&request).unwrap().model, &limits, &());
    assert!(matches!(outcome.verdict, Verdict::Ok | Verdict::Invariant | Verdict::Property), "{outcome:?}");
    outcome.verdict != Verdict::Ok
}

fn agrees_with_instances(text: String) -> Result<(), TestCaseError> {
    let project = Project::new().with("it.ta", text);
    for row in project.decide("--json --no-deadlock").json()["specifications"].as_array().unwrap() {
        let fails = INSTANCES.into_iter().any(|size| is_violated(&project, row["name"].as_str().unwrap(), size));
        prop_assert!(if fails { row["trace"].is_object() } else { row["verdict"] == "ok" }, "{row}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: 10, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 30, ..Config::default()
    })]

    #[test]
    fn asynchronous_automata(rules in rules(GUARDS, UPDATES), specifications in specifications(SHAPES)) {
        let shared = "shared x, y; inits { x + y == 0; }";
        agrees_with_instances(format!(
            "skel P {{ {COMMON} {shared} rules {{ {rules} }} specifications {{ {specifications} }} }}"
        ))?;
    }

    #[test]
    fn synchronous_automata(rules in rules(ROUND_GUARDS, &[""]), specifications in specifications(ROUND_SHAPES)) {
        let rest = "0: l3 -> l3 when (true);";
        agrees_with_instances(format!(
            "synchronous P {{ {COMMON} rules {{ {rules} {rest} }} specifications {{ {specifications} }} }}"
        ))?;
    }
}
