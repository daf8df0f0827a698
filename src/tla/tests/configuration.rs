use super::{lowered, refuses, request};
use crate::ir::{Behaviour, Named};
use crate::tla::{Request, load};

const SPEC: &str =
    r"VARIABLE x  Init == x = 0  Next == x' = x  Spec == Init /\ [][Next]_x  Inv == x = 0  Live == <>Inv";

fn names(formulas: &[Named]) -> Vec<&str> {
    formulas.iter().map(|formula| &*formula.name).collect()
}

#[test]
fn values_become_definitions() {
    let request = request("CONSTANT S, F(_)", r#"CONSTANTS S = {-1, {a, "b"}, TRUE}  F(1) = a  F(a) = 2"#, &[]);
    let wanted =
        r#"F(S); S == SetOf(-1, SetOf(a, "b"), TRUE); F(arg1) == Case(And(Equal(arg1, 1)), a, And(Equal(arg1, a)), 2)"#;
    assert_eq!(lowered("F(S)", Some(&request)), wanted);
    assert_eq!(load(&request).unwrap().model.model_values, ["a".into()]);
}

#[test]
fn overrides_reach_as_far_as_in_tlc() {
    let others = [("Lib", "LOCAL INSTANCE Naturals  Numbers == Nat"), ("M", "CONSTANT c  D == c")];
    let body = "EXTENDS Naturals, Lib  Few == {}  I == INSTANCE M WITH c <- 1";
    let reads = |config, text, wanted| assert_eq!(lowered(text, Some(&request(body, config, &others))), wanted);
    reads("CONSTANT Nat <- Few", "<<Nat, Numbers>>", "Tuple(Few, Numbers); Few == SetOf; Numbers == Nat");
    reads("CONSTANT Nat <- [Lib] Few", "Numbers", "Numbers; Numbers == Few; Few == SetOf");
    reads("CONSTANT D = [M] 5", "I!D", "D; D == 5");
    reads("CONSTANT I!D <- Few  Few <- FALSE", "I!D", "FALSE");
}

#[test]
fn a_cycle_through_an_override_is_marked_recursive() {
    let request = request("A(n) == n  B(n) == A(n)", "CONSTANT A <- B", &[]);
    assert_eq!(lowered("A(1)", Some(&request)), "B(1); RECURSIVE B(n) == B(n)");
}

#[test]
fn nothing_is_skipped() {
    let cases = [
        ("INIT Init NEXT Next; INVARIANT Inv", "1:20 this character means nothing"),
        ("INIT Init NEXT Next\u{a0}INVARIANT Inv", "U+00A0"),
        ("SPECIFICATION Spec (* INVARIANT Inv", "never closed"),
        ("SPECIFICATION Spec\n====\nINVARIANT Inv", "expected a keyword"),
        ("SPECIFICATION Spec\n---- MODULE M ---- ====\nINVARIANT Inv", "expected a keyword"),
        ("SPECIFICATION Spec invariant Inv", "did you mean `INVARIANT`?"),
        ("SPECIFICATION Spec INVARIANT Imv", "does not define `Imv`; did you mean `Inv`?"),
        ("SPECIFICATION Spec _POSSIBLE Inv", "experimental keyword"),
        ("SPECIFICATION Spec SPECIFICATION Spec", "given twice"),
        ("SPECIFICATION Spec INIT Init", "not both"),
        ("INIT Init", "no next-state action"),
        ("INVARIANT Inv", "no behaviour"),
        ("SPECIFICATION Spec INVARIANT Next", "`Next` is an action"),
        ("SPECIFICATION Spec CONSTANT Inv <- Live INVARIANT Inv", "`Inv` is a temporal formula"),
        ("SPECIFICATION Spec CONSTANT x = 1", "is a variable"),
        ("SPECIFICATION Spec CONSTANT Inv <- Init  Init <- Inv", "replaces this by itself"),
    ];
    for (config, wanted) in cases {
        refuses(&request(SPEC, config, &[]), wanted);
    }
    refuses(&request("CONSTANT N", "", &[]), "the constant `N` has no value");
    let loaded = load(&request(SPEC, "SPECIFICATION Spec CONSTANT a = a  Limit = 1", &[])).unwrap();
    assert_eq!(
        loaded.warnings.iter().map(|it| &it.message).collect::<Vec<_>>(),
        ["module Test does not define `Limit`, so this value is not used"]
    );
}

#[test]
fn options_add_to_the_configuration() {
    let base = request(SPEC, "SPECIFICATION Spec INVARIANT Inv CHECK_DEADLOCK FALSE", &[]);
    let model = load(&Request { invariants: vec![r"Next, x \in {1, 2}".into()], init: Some("x = 1".into()), ..base })
        .unwrap()
        .model;
    assert_eq!(names(&model.invariants), ["Inv", "Next", r"x \in {1, 2}"]);
    assert!(
        matches!(model.behaviour, Behaviour::InitNext(init, next) if (&*init.name, &*next.name) == ("x = 1", "Next"))
    );
    assert!(!model.check_deadlock);
}

#[test]
fn constants_may_be_given_as_expressions() {
    let constants = [("N", "1..2"), ("S", "{r1, N}"), ("Nil", "Nil")].map(|(name, value)| (name.into(), value.into()));
    let request = Request { constants: constants.into(), ..request("CONSTANT N, S, Nil", "CONSTANT N = 5", &[]) };
    assert_eq!(lowered("<<S, Nil>>", Some(&request)), "Tuple(S, Nil); S == SetOf(r1, N); Nil == Nil; N == Range(1, 2)");
}

#[test]
fn without_a_configuration_properties_use_spec() {
    let behaviour = |properties| load(&Request { properties, ..request(SPEC, "", &[]) }).unwrap().model.behaviour;
    assert!(matches!(behaviour(Vec::new()), Behaviour::InitNext(..)));
    assert!(matches!(behaviour(vec!["Live".into()]), Behaviour::Spec(_)));
}

#[test]
fn one_file_can_hold_a_whole_model() {
    let body = format!(
        "EXTENDS Base\n====\n---- CONFIG Test ----\nSPECIFICATION Spec INVARIANT Inv\n====\n---- MODULE Base ----\n{SPEC}"
    );
    let model = load(&Request { config: Some("Test.tla".into()), ..request(&body, "", &[]) }).unwrap().model;
    assert_eq!(names(&model.invariants), ["Inv"]);
}
