//! What actions and configurations mean.

use crate::check;
use kripke::engine::Verdict;

/// `expected` is the verdict, then the distinct and generated states if all is well, or else the length of the trace.
#[track_caller]
fn expect(module: &str, config: &str, expected: &str) {
    let outcome = check(&format!("VARIABLES x, y\nvars == <<x, y>>\n{module}"), config);
    let found = match &outcome.trace {
        Some(trace) => format!("{:?} after {}", outcome.verdict, trace.steps.len()),
        None => format!("{:?} {}/{}", outcome.verdict, outcome.statistics.distinct, outcome.statistics.generated),
    };
    assert_eq!(found, expected, "{module}: {:?}", outcome.diagnostics);
}

/// The steps from x = y = 0, which is the only state to have any.
#[track_caller]
fn steps(action: &str, expected: &str) {
    expect(&format!("Init == x = 0 /\\ y = 0\nNext == x = 0 /\\ y = 0 /\\ ({action})"), NO_DEADLOCK, expected);
}

/// x counts from 0 to 3, and stops.
#[track_caller]
fn counting(definitions: &str, config: &str, expected: &str) {
    let counter = r"Init == x = 0 /\ y = 0  Next == x < 3 /\ x' = x + 1 /\ y' = y  Safe == Init /\ [][Next]_vars";
    expect(&format!("{counter}\n{definitions}"), &format!("{config} {NO_DEADLOCK}"), expected);
}

const NO_DEADLOCK: &str = "CHECK_DEADLOCK FALSE";

#[test]
fn a_primed_variable_is_assigned_once_and_then_tested() {
    steps(r"x' \in 1..3 /\ x' # 2 /\ y' = x'", "Ok 3/3");
    steps(r"x' \in 1..3 /\ x' = 2 /\ UNCHANGED y", "Ok 2/2");
    steps(r"x' = 1 /\ y' \subseteq {1, 2}", "Ok 5/5");
    steps(r"x' \in 0..2 /\ UNCHANGED vars", "Ok 1/2");
    steps(r"x' \in 0..2 /\ y' = 0 /\ UNCHANGED (x % 2)", "Ok 2/3");
    steps(r"1 = x' /\ y' = 0", "EvalError after 1");
    steps(r"y' = x' /\ x' = 1", "EvalError after 1");
    steps("x' = 1", "EvalError after 1");
}

#[test]
fn disjunctions_branch_until_every_variable_has_a_value() {
    steps(r"(x = 0 \/ y = 0) /\ x' = 1 /\ y' = 1", "Ok 2/3");
    steps(r"(\E i \in 1..4 : i > x) /\ x' = 1 /\ y' = 1", "Ok 2/5");
    steps(r"(x = 0 \/ 1 \div x = 1) /\ x' = 1 /\ y' = 1", "EvalError after 1");
    steps(r"x' = 1 /\ y' = 1 /\ (x = 0 \/ 1 \div x = 1)", "Ok 2/2");
    steps(r"(\A i \in 1..2 : x = 0 \/ y = 0) /\ x' = 1 /\ y' = 1", "Ok 2/5");
    steps(r"(\A i \in 1..2 : x' \in i..3) /\ y' = 1", "Ok 3/3");
}

#[test]
fn conditions_lead_into_actions() {
    steps(r"(x = 0 \/ y = 0 => x' \in 1..2) /\ y' = 1", "Ok 3/3");
    steps(r"y' = 1 /\ IF y' = 1 THEN x' \in 1..2 ELSE x' = 9", "Ok 3/3");
    steps(r"y' = 1 /\ CASE x = 0 -> x' = 1 [] y = 0 -> x' = 2", "Ok 2/2");
    steps(r"y' = 1 /\ CASE x = 1 -> x' = 1", "EvalError after 1");
}

#[test]
fn arguments_are_passed_by_name() {
    steps(r"LET Set(v, e) == v' = e IN Set(x, 1) /\ Set(y, x')", "Ok 2/2");
    steps(r"LET Either(A, B) == A \/ B IN Either(x' = 1, x' = 2) /\ y' = 0", "Ok 3/3");
    steps(r"LET twice == 2 * x' IN x' \in 1..3 /\ twice > 2 /\ y' = twice", "Ok 3/3");
    steps(r"LET sum == x + y IN x' \in 0..2 /\ y' = 1 /\ sum' = sum + 2", "Ok 2/2");
}

#[test]
fn enabled_has_a_next_state_of_its_own() {
    steps(r"x' = 1 /\ ENABLED (x' = 2) /\ y' = x'", "Ok 2/2");
    steps(r"ENABLED (\E i \in {1, 2} : x' = 1 \div (2 - i)) /\ x' = 1 /\ y' = 1", "Ok 2/2");
    counting("Inv == ENABLED Next", "INVARIANT Inv", "Invariant after 4");
    counting("Inv == ~ENABLED <<UNCHANGED vars>>_vars", "INVARIANT Inv", "Ok 4/4");
    let inner = "---- MODULE Inner ----\nVARIABLE v\nCan == ENABLED (v' = v + 1)\n====";
    counting(&format!("{inner}\nI == INSTANCE Inner WITH v <- 2 * x\nInv == I!Can"), "INVARIANT Inv", "Ok 4/4");
}

#[test]
fn a_variable_may_change_its_kind() {
    let next = r#"Next == x < 5 /\ x' = x + 1 /\ y' = <<"a", {}, <<>>, [a |-> {}], {<<>>}>>[x']"#;
    expect(&format!("Init == x = 0 /\\ y = 0\n{next}"), NO_DEADLOCK, "Ok 6/6");
}

#[test]
fn values_that_look_alike_are_different_states() {
    let values =
        r#"<<{}, <<>>, {{}}, <<{}>>, <<<<>>>>, {<<>>}, 0, FALSE, "", <<0>>, {0}, 0 :> 1, [a |-> {}], [b |-> {}]>>"#;
    expect(&format!("Init == y = 0 /\\ \\E i \\in 1..14 : x = {values}[i]\nNext == FALSE"), NO_DEADLOCK, "Ok 14/14");
}

#[test]
fn a_state_beyond_a_constraint_is_checked_but_not_kept() {
    counting("Bound == x < 2", "CONSTRAINT Bound", "Ok 2/3");
    counting("Bound == x' < 2", "ACTION_CONSTRAINT Bound", "Ok 2/3");
    counting("Bound == x < 2  Inv == x # 2", "CONSTRAINT Bound INVARIANT Inv", "Invariant after 3");
    counting("Bound == x < 2  Inv == x # 3", "CONSTRAINT Bound INVARIANT Inv", "Ok 2/3");
    counting("Bound == x > 0  Inv == x # 0", "CONSTRAINT Bound INVARIANT Inv", "Invariant after 1");
    counting("Bound == x < 2  Steps == [][x' # 2]_x", "CONSTRAINT Bound PROPERTY Steps", "Property after 3");
    counting(r#"Bound == TLCGet("level") < 3"#, "CONSTRAINT Bound", "Ok 2/3");
}

#[test]
fn deadlock_is_having_no_successor_at_all() {
    let init = r"Init == x = 0 /\ y = 0  Bound == x < 1";
    expect(&format!(r"{init}  Next == x < 2 /\ x' = x + 1 /\ y' = y"), "", "Deadlock after 3");
    expect(&format!(r"{init}  Next == x' = x + 1 /\ y' = y"), "CONSTRAINT Bound", "Ok 1/2");
    expect(&format!("{init}  Next == UNCHANGED vars"), "", "Ok 1/2");
    expect(&format!(r"{init}  Spec == Init /\ [][FALSE]_vars"), "SPECIFICATION Spec", "Deadlock after 1");
}

#[test]
fn a_view_keeps_the_first_state_only() {
    counting("View == x % 2  Inv == x < 2", "VIEW View INVARIANT Inv", "Ok 2/3");
    counting("View == x % 2  Steps == [][x' < 2]_x", "VIEW View PROPERTY Steps", "Property after 3");
}

#[test]
fn a_property_is_split_by_the_level_of_its_parts() {
    let property = |formula: &str, fairness: &str, expected| {
        let definitions = format!("Spec == Safe {fairness}\nWanted == {formula}");
        counting(&definitions, "SPECIFICATION Spec PROPERTY Wanted", expected);
    };
    property("x = 0", "", "Ok 4/4");
    property("x = 1", "", "Property after 1");
    property(r"x = 0 /\ \A i \in 2..3 : [](x # i)", "", "Invariant after 3");
    property("[][x' > x]_x", "", "Ok 4/4");
    property("<>(x = 3)", "", "Property after 1");
    property("<>(x = 3)", r"/\ WF_vars(Next)", "Ok 4/4");
    property("<>(x = 3)", r"/\ WF_y(Next)", "Property after 1");
    property("<>(x = 3)", r"/\ WF_x(x < 2 /\ x' = x + 1)", "Property after 3");
}

#[test]
fn a_stuttering_step_raises_the_level() {
    let module = r#"Init == x = 0 /\ y = 0  Next == UNCHANGED vars  Level == TLCGet("level")
        View == <<vars, Level>>  Short == Level < 30  Inv == Level # 20"#;
    expect(module, "VIEW View CONSTRAINT Short INVARIANT Inv", "Invariant after 20");
}

#[test]
fn a_lasso_may_be_longer_than_a_constraint_on_the_level() {
    let module = r#"Next == x' = (x + 1) % 5 /\ y' = y  Spec == x \in 0..4 /\ y = 0 /\ [][Next]_vars /\ WF_x(Next)
        Short == TLCGet("level") < 3  Settles == <>[](x = 0)"#;
    expect(module, "SPECIFICATION Spec CONSTRAINT Short PROPERTY Settles", "Property after 5");
}

#[test]
fn effects_happen_only_where_evaluation_reaches_them() {
    counting(r#"Inv == x > 3 => Assert(FALSE, "reached")"#, "INVARIANT Inv", "Ok 4/4");
    counting(r#"Inv == x > 2 => Assert(FALSE, "reached")"#, "INVARIANT Inv", "Assertion after 4");
    counting(r#"Inv == TLCGet("level") = x + 1"#, "INVARIANT Inv", "Ok 4/4");
    counting("ASSUME TLCSet(1, 0)\nInv == TLCGet(1) = x /\\ TLCSet(1, x + 1)", "INVARIANT Inv", "Ok 4/4");
    counting("Inv == TLCGet(1) = 0", "INVARIANT Inv", "EvalError after 1");
}

#[test]
fn a_wide_level_is_checked_before_it_is_expanded() {
    let outcome = check(r"VARIABLE x Init == x = 0 Next == x' \in 1..2000 Inv == x # 1500", "INVARIANT Inv");
    assert_eq!((outcome.verdict, outcome.statistics.generated), (Verdict::Invariant, 2001));
}

#[test]
fn a_primed_definition_follows_the_variables_that_it_mentions() {
    let module = r"Double == 2 * x Below == {n \in 0..9 : n < Double} Sum == Double + y
        Init == x = 0 /\ y = 0 Next == x' \in 0..3 /\ y' \in 0..9 /\ y' \in Below' /\ Sum' # 5";
    expect(module, "", "Ok 12/133");
}
