use super::{describe, lowered, refuses, request};
use crate::tla::{load, modules, parse};

#[test]
fn wrong_names_get_advice() {
    let request = request("VARIABLE counter\nA == countre\nB == Cardinality({})\nC(x) == A(x)\nA == 1", "", &[]);
    refuses(&request, "2:6 `countre` is not defined; did you mean `counter`?");
    refuses(&request, "3:6 `Cardinality` is not defined; it is defined in FiniteSets; add that to EXTENDS");
    refuses(&request, "4:9 `A` takes no arguments, but is given 1");
    refuses(&request, "5:1 `A` is already defined");
}

#[test]
fn a_missing_module_is_the_only_error() {
    let failure = parse(&request("EXTENDS Naturels\nA == 1 + 1", "", &[])).unwrap_err();
    assert_eq!(describe(failure), "1:31 cannot find module `Naturels`; did you mean `Naturals`?");
    refuses(&request("EXTENDS A", "", &[("A", "INSTANCE Test")]), "Test -> A -> Test");
}

#[test]
fn levels_are_checked_through_parameters() {
    let cases = [
        ("A == (x')'", "it would be primed"),
        ("P(a) == a'  A == P(x')", "it would be primed"),
        ("Ap(F(_), a) == F(a)  A == Ap(LAMBDA b : b', x')", "would be applied to an action"),
        ("A == [](x' = x)", "must have the form `[A]_v`"),
        (r"A == x' /\ []x", "cannot be combined"),
        ("RECURSIVE R, S  R == S'  S == R", "it would be primed"),
        ("ASSUME x", "an assumption must be constant"),
        ("I == INSTANCE M WITH c <- x", "`c` cannot be replaced by a state expression"),
    ];
    for (body, wanted) in cases {
        refuses(&request(&format!("VARIABLE x {body}"), "", &[("M", "CONSTANT c VARIABLE x")]), wanted);
    }
    let fine = "VARIABLE x  K(a) == 1  A == K(x')'  B == (ENABLED x')'  I == INSTANCE M WITH c <- x";
    assert!(parse(&request(fine, "", &[("M", "CONSTANT c")])).is_ok());
}

#[test]
fn operators_are_passed_as_definitions() {
    let request = request("EXTENDS Integers  Ap(F(_, _)) == F(1, 2)  G(a, b) == a", "", &[]);
    let reads = |text, wanted: &str| assert_eq!(lowered(text, Some(&request)).split(';').next(), Some(wanted));
    reads("Ap(G)", "Ap(&G)");
    reads("Ap(LAMBDA a, b : b)", "Ap(Let(LAMBDA(a, b) == b)(&LAMBDA))");
    reads("Ap(%)", "Ap(Let(LAMBDA(arg1, arg2) == Modulo(arg1, arg2))(&LAMBDA))");
}

#[test]
fn a_function_is_recursive_only_if_it_uses_itself() {
    let request = request(r"f[n \in 1] == f[n]  g[n \in 1] == n", "", &[]);
    assert_eq!(lowered("f", Some(&request)), "f; f == RecursiveFunction(n)(1, Apply(f, n))");
    assert_eq!(lowered("g", Some(&request)), "g; g == Function(n)(1, n)");
}

#[test]
fn subexpressions_become_definitions() {
    let request = request(r"A(p) == \A x \in {p} : LET d == <<x>> IN 1 /\ 2 /\ here(x) :: d", "", &[]);
    let reads = |text, wanted| assert_eq!(lowered(text, Some(&request)), wanted);
    reads("A(7)!1", "A(7); A(p) == SetOf(p)");
    reads("A(7)!(8)!1!<<", "A(7, 8); A(p, x) == And(1, 2)");
    reads("A(7)!here(8)", "A(7, 8); A(p, x) == Let(d == Tuple(x))(d)");
    reads("A(7)!(8)!d!1", "A(7, 8); A(p, x) == Let(d == x)(d)");
    reads("A(7)!2", "1:6 there is no such operand: the expression has 1");
}

#[test]
fn every_built_in_module_loads() {
    for name in modules::names() {
        let parsed = parse(&request(&format!("EXTENDS {name}"), "", &[])).map_err(describe);
        assert_eq!(parsed.map(|parsed| parsed.warnings), Ok(Vec::new()), "{name}");
    }
}

#[test]
fn own_modules_win_but_standard_ones_stay_native() {
    let others = [("Sequences", "Len(s) == 0  Mine == 1"), ("RealTime", "now == 2")];
    let request = request("EXTENDS Sequences, RealTime", "", &others);
    assert_eq!(lowered("<<Len(Mine), now>>", Some(&request)), "Tuple(Len(Mine), now); Mine == 1; now == 2");
}

#[test]
fn symbols_take_the_order_of_tlc() {
    let body = r#"EXTENDS Base CONSTANT C  A == <<"plain", "late", "b", "shared", "a", "+", "1">>  late == 1"#;
    let request = request(body, r#"CONSTANT C = {m2, "s", m1}"#, &[("Base", r#"EXTENDS Naturals  B == "shared""#)]);
    let wanted = ["m2", "s", "m1", "+", "late", "1", "a", "b", "shared", "plain"];
    let symbols = load(&request).unwrap().model.symbols;
    assert_eq!(symbols.iter().map(|it| &**it).filter(|it| wanted.contains(it)).collect::<Vec<_>>(), wanted);
}
