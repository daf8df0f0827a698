mod errors;
mod models;

use super::testing::{self, Status};
use super::*;

const LANGUAGE: &str = include_str!("language.qnt");

/// Text that declares no module is the body of one, and starts on its first line.
fn request(text: &str) -> Request {
    let text = if text.contains("module ") { text.into() } else { format!("module language {{ {text}\n}}") };
    Request {
        path: "language.qnt".into(),
        overlay: vec![("language.qnt".into(), text)],
        sealed: true,
        ..Request::default()
    }
}

/// Each test's name, and its error if it failed.
fn tested(text: &str) -> Vec<(String, Option<String>)> {
    let (tests, parsed) = testing::load(&request(text), &|name| name.ends_with("Test")).unwrap();
    let result =
        |test: testing::Test| match (test.name.clone(), test.execute(&parsed.sources, 20, &Limits::default(), &())) {
            (name, Status::Passed(_)) => (name, None),
            (name, Status::Failed(refutation)) => (name, Some(refutation.error.message)),
            (name, _) => panic!("{name} did not run"),
        };
    tests.into_iter().map(result).collect()
}

fn value(expression: &str) -> String {
    let (Loaded { model, .. }, expr) =
        entry::load(&request(LANGUAGE), &[], expression).map_err(|failure| failure.diagnostics).unwrap();
    model.written(expr.span, &crate::eval::evaluate(&model, &expr, &Limits::default(), &()).unwrap()).to_string()
}

#[test]
fn the_language_means_what_it_does_in_quint() {
    for text in [LANGUAGE.to_owned(), format!("\u{feff}{}", LANGUAGE.replace('\n', "\r\n"))] {
        let results = tested(&text);
        assert_eq!(results.len(), LANGUAGE.matches("Test =").count());
        assert_eq!(results.iter().find(|(_, error)| error.is_some()), None);
    }
}

#[test]
fn what_is_undefined_fails() {
    for (expression, message) in [
        ("1 / 0", "in idiv: division by zero"),
        ("1 % 0", "in imod: division by zero"),
        ("[1][1]", "the list has no index 1"),
        ("[1].replaceAt(-1, 0)[0]", "the list has no index -1"),
        ("[1].slice(1, 0).length()", "in slice: a list of length 1 has no slice from 1 to 0"),
        ("Map([true] -> 1).get([false])", "the map has no key [false]"),
        ("Map(1 -> 1).set(2, 0).get(1)", "the map has no key 2"),
        ("Nat.mapBy(n => n).setBy(-1, n => n).get(1)", "the map has no key -1"),
        ("[1].tail().head()", "an empty list has no head"),
        ("1.to(0).chooseSome()", "`chooseSome` needs a set that can be listed, and is not empty"),
        ("Set(1, 2).getOnlyElement()", "in getOnlyElement: the set has 2 elements, not one"),
    ] {
        assert_eq!(tested(&format!("run aTest = {expression} == 0"))[0].1.as_deref(), Some(message));
    }
}

#[test]
fn a_run_fails_where_it_cannot_go_on() {
    for (run, message) in [
        ("init.then(down)", "aTest is false"),
        ("init.then(down).then(init).fail()", "the run cannot go on, as this is false"),
        ("init.then(2.reps(_ => down))", "the run cannot go on, as this is false"),
        ("init.expect(x == 1)", "the assertion failed"),
        ("down", "x is read before it has a value"),
        ("init.then(any { x' = 1, x' = 2 }).expect(x == 1)", "the assertion failed"),
    ] {
        let text =
            format!("var x: int action init = x' = 0 action down = all {{ x > 0, x' = x - 1 }} run aTest = {run}");
        assert_eq!(tested(&text)[0].1.as_deref(), Some(message), "{run}");
    }
}

#[test]
fn values_are_written_as_they_are_read() {
    for text in [
        "(true, \"a\\b\", -1, ())",
        "([], Map(), Set(), [1], Map(1 -> 2), Map(\"a\" -> 1), { a: 1 })",
        "Set(Amber, Red)",
        "Map(Red -> [None, Some((1, Some(Green)))])",
    ] {
        assert_eq!(value(text), text);
    }
}

#[test]
fn built_in_operators_can_be_passed_by_name() {
    assert_eq!(
        value("([1, 2, 3].foldl(0, iadd), Set(Set(1)).map(size), Set(1).map(Some))"),
        "(6, Set(1), Set(Some(1)))"
    );
}

#[test]
fn a_local_definition_ends_where_a_body_is_needed() {
    for (text, expected) in [
        ("val a = 1\n-a", "-1"),
        ("val a = 3\n- 1\na", "2"),
        ("val a = 1 val b = a (a, b)", "(1, 1)"),
        ("val a = [5]\n[a]", "[[5]]"),
        ("val a = [5]\n  [0]\na", "5"),
        ("val a = true or { a, false }", "true"),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}
