//! Wrong specifications, and what is said of them.

use super::*;

/// The verdict, then the line and the message of each error.
fn refusal(request: &Request) -> (Verdict, Vec<String>) {
    let Failure { verdict, sources, diagnostics } = load(request).expect_err("it is accepted");
    let line = |diagnostic: &Diagnostic| diagnostic.span.map_or(0, |span| sources.start(span).line);
    (verdict, diagnostics.iter().map(|diagnostic| format!("{}: {}", line(diagnostic), diagnostic.message)).collect())
}

#[track_caller]
fn assert_refused(verdict: Verdict, cases: &[(&str, &str)]) {
    for (declarations, message) in cases {
        let text =
            format!("var x: int var y: int action init = all {{ x' = 0, y' = 0 }} action step = init\n{declarations}");
        assert_eq!(refusal(&request(&text)), (verdict, vec![format!("2: {message}")]), "{declarations}");
    }
}

#[test]
fn syntax_and_names() {
    assert_refused(
        Verdict::ParseError,
        &[
            ("val a = x = 1", "to compare, write `==`; to assign, `name' = …`"),
            ("val a = 007", "`007` is not a number"),
            ("val a = { b: 1, b: 2 }", "the field `b` is given twice"),
            ("val type = 1", "expected a name, but found the keyword `type`"),
            ("var z: Map[int, int]", "the type of a map is written `key -> value`"),
            ("type T = Set[a]", "the type variable `a` must be a parameter: T[a]"),
            ("val a = b", "`b` is not defined"),
            ("val a = b val b = a", "`a` is defined in terms of itself"),
            ("val a = def f(n) = f(n) 1", "`f` is defined in terms of itself"),
            ("def f(size) = 1", "`size` is built in, and cannot be redefined"),
            ("val x = 1", "`x` is already defined"),
            ("import M.* from \"./absent\"", "cannot read absent.qnt: entity not found"),
        ],
    );
}

#[test]
fn types() {
    assert_refused(
        Verdict::TypeError,
        &[
            ("val a = Set(1, \"b\")", "expected `int`, but this is `str`"),
            ("val a = { b: 1 }.c", "`{ b: int }` has no field `c`"),
            ("val a = (1, 2)._3", "`(int, int)` has no item 3"),
            ("type T = A | B(int) val a = match A { A => 1 }", "this `match` has no case for `B`"),
            ("def f(a: t): t = a + 1", "the type of `f` is too general: `t` can only be `int`"),
            ("def f(g) = (g(1), g(true))", "expected `int`, but this is `bool`"),
            ("def f(a) = a val b = f(1, 2)", "`f` takes 1 argument, but is given 2"),
            ("invariant a = x", "expected `bool`, but this is `int`"),
        ],
    );
}

#[test]
fn effects_name_the_variable() {
    assert_refused(
        Verdict::TypeError,
        &[
            ("action a = any { init, x' = 1 }", "this does not update `y`, but another arm of the `any` does"),
            (
                "action a = if (x > 0) y' = 1 else init",
                "this does not update `x`, but the other branch of the `if` does",
            ),
            ("action a = all { init, y' = 1 }", "this updates `y` a second time in one step"),
            ("action f(p) = all { p, x' = 1 } action a = f(init)", "this updates `x` a second time in one step"),
            (
                "action f(p) = any { p, init } action a = f(x' = 1)",
                "this does not update `y`, but another arm of the `any` does",
            ),
            ("def f(n) = n + y pure val a = f(1)", "the pure val `a` reads the variable `y`; remove `pure`"),
            ("val a = y' = 1", "the val `a` updates `y`; declare it an `action`"),
            ("val a = always(y > 0)", "the val `a` is a temporal formula over `y`; declare it `temporal`"),
            (
                "action a = init or init",
                "`or` is given an action where it needs a value; for a choice of actions, use `any { … }`",
            ),
            ("val a = Set(1).oneOf()", "`oneOf` can stand only as the value of a `nondet`"),
        ],
    );
}

#[test]
fn one_run_finds_several_errors() {
    let lines = |text: &str| refusal(&request(text)).1.iter().map(|error| error[..1].to_owned()).collect::<String>();
    assert_eq!(lines("\n  val a = (1 + )\n  val b = 2\n  var c int\n  val d = 3\n  val e = [1,, 2]"), "246");
    assert_eq!(
        lines("\n  val a = 1 + true\n  val b = a\n  val c = not(1)\n  action init = true\n  action step = true"),
        "24"
    );
}

#[test]
fn options() {
    let text = "const N: int var x: int action init = x' = N action step = x' = x";
    let given = |name: &str, value: &str| Request { constants: vec![(name.into(), value.into())], ..request(text) };
    for (request, message) in [
        (request(text), "1: the constant `N` has no value"),
        (request("var x: int"), "1: the module `language` has no action `init`"),
        (given("x", "1"), "0: `x` is not a constant of `language`"),
        (given("N", "true"), "1: expected `int`, but this is `bool`"),
        (given("N", "x"), "1: the value of the constant `N` reads the variable `x`"),
        (given("N", "N + 1"), "1: the value of `N` depends on itself"),
        (Request { main: Some("other".into()), ..request(text) }, "0: there is no module `other`"),
        (Request { invariants: vec!["z".into()], ..given("N", "1") }, "1: `z` is not defined"),
        (
            Request { next: Some("step.then(step)".into()), ..given("N", "1") },
            "1: `then` belongs in a run; `kripke test` executes those",
        ),
    ] {
        assert_eq!(refusal(&request), (Verdict::ConfigError, vec![message.into()]));
    }
}
