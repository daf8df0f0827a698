use super::*;
use crate::tla::Request;

fn request(text: &str) -> Request {
    Request { path: "test.ta".into(), overlay: vec![("test.ta".into(), text.into())], ..Request::default() }
}

/// N processes start in `a`.
fn automaton(rules: &str, specification: &str) -> String {
    format!(
        "skel P {{ shared x, y; parameters N, T; assumptions {{ N > 3 * T; }} locations {{ a; b; c; d; }}
         inits {{ a == N; b + c + d + x + y == 0; }} rules {{ {rules} }} specifications {{ it: {specification}; }} }}"
    )
}

const COUNT_X: &str = "do { x' == x + 1; };";

#[test]
fn a_cancelled_check_is_incomplete() {
    let task = load(&request(&automaton("", "[](b == 0)"))).unwrap();
    let limits = Limits { time: Some(std::time::Duration::ZERO), ..Limits::default() };
    assert_eq!(check(&task, Program::Z3, &limits).outcome(&task).verdict, Verdict::Incomplete);
}

#[test]
fn replay_rejects_what_is_no_run() {
    let text = automaton(&format!("0: a -> b when (x < 2) {COUNT_X}"), "true");
    let automaton = load(&request(&text)).unwrap().automaton;
    let is_run = |n, t, a, count| {
        let run =
            Run { initial: vec![0, 0, n, t, a, 0, 0, 0], steps: vec![vec![Batch { rule: 0, count }]], cycle: None };
        run.shows(&automaton, &Formula::TRUE)
    };
    assert!(is_run(4, 1, 4, 2));
    assert_eq!([is_run(4, 1, 4, 3), is_run(1, 0, 1, 2), is_run(3, 1, 3, 1), is_run(4, 1, 3, 1)], [false; 4]);
}

#[test]
fn replay_rejects_a_cycle_that_cannot_go_on() {
    let is_run = |guard: &str, length: usize| {
        let text = automaton(&format!("0: a -> b when ({guard}) {COUNT_X} 1: b -> a when (true);"), "[]<>(b > 0)");
        let Task { automaton, chosen, .. } = load(&request(&text)).unwrap();
        let steps = (0..length).map(|rule| vec![Batch { rule, count: 1 }]).collect();
        Run { initial: vec![0, 0, 1, 0, 1, 0, 0, 0], steps, cycle: Some(0) }.shows(&automaton, &chosen[0].formula)
    };
    assert_eq!([is_run("true", 2), is_run("true", 1), is_run("x < 9", 2)], [true, false, false]);
}

#[test]
fn what_is_outside_the_fragment_is_refused() {
    for (rule, reason) in [
        ("when (true) do { x' == x - 1; }", "rule 7 decrements `x`"),
        ("when (true) do { x' == 0; }", "rule 7 resets `x`"),
        ("when (true) do { reset(x); }", "rule 7 resets"),
        ("when (true) do { x' == x + N; }", "rule 7 adds no number to `x`"),
        ("when (true) do { x' == x + 10001; }", "increments above"),
        ("when (x - y > 0)", "rule 7 subtracts one shared variable"),
        ("when (a > 0)", "rule 7 counts locations"),
        ("when (x * N > 1)", "rule 7: this is not linear"),
        ("when (x > 99999999999999999999)", "above 1000000000"),
        ("when ([] x > 0)", "only a specification may be temporal"),
        ("when (z > 0)", "`z` is no parameter"),
        ("when (x > 0 /* ", "never closed"),
    ] {
        let failure = load(&request(&automaton(&format!("7: a -> b {rule};"), "true"))).unwrap_err();
        let error = &failure.diagnostics[0];
        assert!(error.message.contains(reason), "{error:?}");
        assert_eq!((failure.verdict, failure.sources.start(error.span.unwrap()).line), (Verdict::ParseError, 2));
    }
}

#[test]
fn negation_binds_less_tightly_than_comparison() {
    let formula = |text| load(&request(&automaton("", text))).unwrap().chosen.remove(0).formula;
    assert_eq!(formula("! a == 0 && <> b > 0 -> 2 * (c + 1) > 3"), formula("a == 0 || [](b == 0) || c >= 1"));
}

#[test]
fn every_prefix_of_a_file_is_refused_without_a_panic() {
    let text = include_str!("../../specs/threshold/echo.ta").trim_end();
    assert!((0..text.len()).all(|length| load(&request(&text[..length])).is_err()));
    assert!(load(&request(&format!("\u{feff}{}", text.replace('\n', "\r\n")))).is_ok());
}
