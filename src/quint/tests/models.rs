//! Searches of Quint models, and of their exports to TLA+.

use super::*;
use crate::engine::{Choices, Engine, Outcome};
use crate::explicit::Explicit;

fn search(model: &Model) -> Outcome {
    let limits = Limits { workers: Some(1), checkpoint_every: Some(Duration::ZERO), ..Limits::default() };
    Explicit { tuning: None, profile: false, keep_going: false }.check(model, &limits, &())
}

/// The verdict and the distinct states, which the export must give too.
fn checked(request: &Request) -> (Verdict, u64) {
    let model = load(request).unwrap().model;
    let export::Export { module, config, diagnostics, .. } = export::to_tla(&model, "Test");
    assert_eq!(diagnostics, []);
    let exported = crate::tla::load(&Request::from_text(&module, &config))
        .unwrap_or_else(|failure| panic!("{:?} in\n{module}", failure.diagnostics));
    let [own, other] =
        [&model, &exported.model].map(search).map(|outcome| (outcome.verdict, outcome.statistics.distinct));
    assert_eq!(own, other, "{module}");
    own
}

#[test]
fn instances_variants_and_lazy_guards() {
    // Two counters in step make 6 states, the light 3. Each light is unseen, or seen in one of 3 ways.
    let states = 6 * (1 + 3 + 3 * 3 + 3 * 27);
    assert_eq!(checked(&request(LANGUAGE)), (Verdict::Ok, states));
}

#[test]
fn every_operator_is_exported() {
    let tests = "arithmeticTest, listsTest, mapsTest, recordsTest, variantsTest, operatorsTest";
    let (init, next) = (Some("light' = Red".into()), Some("light' = light.after()".into()));
    assert_eq!(checked(&Request { init, next, invariants: vec![tests.into()], ..request(LANGUAGE) }), (Verdict::Ok, 3));
}

#[test]
fn names_that_tla_reserves_are_changed() {
    let text = "type T = IF(int) | Len
        var UNION: { THEN: T, _1a: str }
        pure def Head(WF_a) = Set(WF_a).map(WF_a => WF_a + 1).getOnlyElement()
        action init = UNION' = { THEN: Len, _1a: \"\\\" }
        action step = UNION' = { ...UNION, THEN: match UNION.THEN { Len => IF(0) | IF(n) => IF(Head(n) % 3) } }";
    assert_eq!(checked(&request(text)), (Verdict::Ok, 4));
}

#[test]
fn temporal_properties() {
    let text = "var x: int action init = x' = 0 action step = x' = (x + 1) % 3 temporal moves = step.mustChange(x)";
    for (property, verdict) in [
        ("eventually(x == 2)", Verdict::Property),
        ("step.weakFair(x) implies (x == 1 leadsTo x == 0)", Verdict::Ok),
        ("step.strongFair(Set(x)) implies always(eventually(moves))", Verdict::Ok),
        ("always((next(x) > x).orKeep(x))", Verdict::Property),
        ("always(next(x) != x + 2 and step.enabled())", Verdict::Ok),
    ] {
        assert_eq!(checked(&Request { properties: vec![property.into()], ..request(text) }).0, verdict, "{property}");
    }
}

#[test]
fn a_predicate_can_describe_the_initial_states() {
    let text = "var x: int val init = x.in(1.to(4)) action step = x' = x";
    assert_eq!(checked(&request(text)), (Verdict::Ok, 4));
}

#[test]
fn the_initial_action_cannot_read_a_variable() {
    let text = "var x: int var y: int action init = all { x' = 0, y' = x } action step = init";
    assert_eq!(search(&load(&request(text)).unwrap().model).verdict, Verdict::EvalError);
}

#[test]
fn a_false_assumption_and_a_forgotten_variable_are_warned_of() {
    let text = "var x: int var y: int assume _ = 1 > 2 action init = all { x' = 0, y' = 0 } action step = x' = 1 - x";
    let warnings: Vec<_> = load(&request(text)).unwrap().warnings.into_iter().map(|warning| warning.message).collect();
    assert_eq!(warnings, ["`step` does not update `y`, so it keeps its value", "this assumption does not hold"]);
    assert_eq!(checked(&request(text)), (Verdict::Ok, 2));
}

/// Each step's action, and the picks that it made.
fn retraced(text: &str, engine: &dyn Engine) -> Vec<String> {
    let (model, limits) = (load(&request(text)).unwrap().model, Limits { workers: Some(1), ..Limits::default() });
    let mut trace = engine.check(&model, &limits, &()).trace.unwrap();
    trace.annotate(&model);
    let describe = |Choices { action, picks }| {
        let made = picks.into_iter().map(|(name, value)| format!(" {name}={value}"));
        made.filter(|pick| !pick.ends_with("=None")).fold(action, |text, pick| text + &pick)
    };
    trace.annotation.unwrap().choices.into_iter().map(|choices| choices.map_or("?".into(), describe)).collect()
}

#[test]
fn the_action_taken_is_the_first_after_the_last_arm() {
    let text = "var x: int var y: int invariant low = x < 3
        action init = all { x' = 0, y' = 0 }
        action add(n) = x' = x + n
        action jump = { nondet n = Set(-1, 1).oneOf() add(n) }
        action step = { nondet side = Bool.oneOf() all {
            y' = if (side) 0 else 1, side,
            any { all { x == 0, x' = 1 }, if (x == 1) jump else all { x == 2, add(1) } },
        } }";
    let expected = ["init", " side=Some(true)", "jump n=Some(1) side=Some(true)", "add side=Some(true)"];
    assert_eq!(retraced(text, &Explicit::default()), expected);
}

#[test]
fn of_two_steps_to_one_state_the_labelled_one_is_retraced() {
    let text = "var x: int action init = x' = 0
        action early = x' = 1
        action late(n) = x' = 1
        action step = any { early, nondet n = 1.to(3).oneOf() late(n) }
        invariant low = x < 1";
    let model = load(&request(text)).unwrap().model;
    let mut trace = search(&model).trace.unwrap();
    let late = model.defs.iter().find(|def| &*def.name == "late").unwrap();
    let label = trace.steps[1].action.as_mut().unwrap();
    (label.name, label.span, label.arguments) = ("late".into(), late.body.span, vec![Datum::Int(3.into())]);
    trace.annotate(&model);
    let Choices { action, picks } = trace.annotation.unwrap().choices.remove(1).unwrap();
    assert_eq!((&*action, &*picks[0].1.to_string()), ("late", "Some(3)"));
}

#[test]
fn a_pick_from_a_wide_set_is_found_by_what_it_changed() {
    let text = "var x: int action init = x' = 2 ^ 90 invariant same = x == 2 ^ 90
        action step = { nondet n = (2 ^ 70).to(2 ^ 80).oneOf() x' = x - n }";
    let (simulation, some) = (crate::simulate::Simulation::default(), "step n=Some(");
    assert!(retraced(text, &simulation)[1].starts_with(some));
    // No value is made up where the state does not give it away.
    assert_eq!(retraced(&text.replace("x - n", "x - 3 * n"), &simulation), ["init", "?"]);
}
