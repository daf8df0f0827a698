//! What expressions mean.

use crate::{PLAIN, limits, run};
use kripke::engine::{Outcome, Verdict};

fn assume(formula: &str) -> Outcome {
    let constants = "CONSTANTS m = m n = n A_1 = A_1 A_2 = A_2 B_1 = B_1";
    run(&format!("CONSTANTS m, n, A_1, A_2, B_1\nASSUME {formula}"), constants, &PLAIN, &limits(1, None), &())
}

/// One formula to a line.
fn all_give(verdict: Verdict, formulas: &str) {
    for formula in formulas.lines() {
        let outcome = assume(formula);
        assert_eq!(outcome.verdict, verdict, "{formula}: {:?}", outcome.diagnostics);
    }
}

fn hold(formulas: &str) {
    all_give(Verdict::Ok, formulas);
}

fn are_undefined(formulas: &str) {
    all_give(Verdict::EvalError, formulas);
}

#[test]
fn a_false_assumption_is_reported() {
    all_give(Verdict::Assumption, "1 = 2");
}

#[test]
fn choose_takes_the_least() {
    hold(
        r#"(CHOOSE x \in {3, -1, 2} : TRUE) = -1
        (CHOOSE x \in BOOLEAN : TRUE) = FALSE
        (CHOOSE S \in {{0, 1}, {7}} : TRUE) = {7}
        (CHOOSE S \in SUBSET (0..7) : S = {0, 1} \/ S = {7}) = {7}
        (CHOOSE s \in {<<0, 0>>, <<5>>} : TRUE) = <<5>>
        (CHOOSE f \in {2 :> 0, 1 :> 5} : TRUE) = <<5>>
        (CHOOSE f \in [1..2 -> 0..2] : f[1] + f[2] = 2) = <<0, 2>>
        (CHOOSE s \in {"zebra", "ant"} : TRUE) = "zebra"
        LET ant == 0 IN (CHOOSE s \in {"zebra", "ant"} : TRUE) = "ant"
        (CHOOSE x \in {n, m} : TRUE) = m
        (CHOOSE x \in {0, n} : TRUE) = n"#,
    );
    are_undefined(r"(CHOOSE x \in 1..3 : x > 3) = 1");
}

#[test]
fn equal_values_are_equal_however_they_were_made() {
    hold(
        r#"<<4, 5>> = [i \in 1..2 |-> i + 3] /\ <<4, 5>> = (2 :> 5 @@ 1 :> 4)
        [a |-> 1] = ("a" :> 1) /\ <<>> = [i \in {} |-> 0]
        1..3 = {3, 2, 1} /\ 2..1 = {} /\ SUBSET {1} = {{}, {1}}
        {1} \X {2} = [{1, 2} -> {1, 2}] \cap {<<1, 2>>} /\ [a : {1}] = [{"a"} -> {1}]
        Cardinality({1..2, {2, 1}, {i \in 0..2 : i > 0}}) = 1"#,
    );
}

#[test]
fn only_like_values_can_be_compared() {
    hold(
        r#"{1} # {"a", "b"} /\ <<1>> # <<"a", "b">>
        m # 1 /\ m # "m" /\ m # {} /\ m # A_1 /\ A_1 # A_2 /\ m \notin Nat"#,
    );
    are_undefined(
        r#"1 # "a"
        {1, "a"} # {}
        <<1>> # [a |-> 1]
        A_1 # B_1
        A_1 # 1"#,
    );
}

#[test]
fn functions_are_changed_clause_by_clause() {
    hold(
        r#"[<<1, 2>> EXCEPT ![1] = @ + 1, ![1] = @ * 10] = <<20, 2>>
        [<<1>> EXCEPT ![2] = 5] = <<1>>
        [[a |-> <<1, 2>>] EXCEPT !.a[2] = @ + 1] = [a |-> <<1, 3>>]
        [[i \in Nat |-> i] EXCEPT ![3] = 0][3] = 0
        (1 :> 2 @@ 1 :> 3) = <<2>>"#,
    );
    are_undefined(
        r"<<1>>[2] = 1
        [a |-> 1].b = 1
        [i \in 1..2 |-> i][0] = 0
        Head(<<>>) = 1",
    );
}

#[test]
fn strings_are_sequences() {
    hold(r#"Len("abc") = 3 /\ "a" \o "bc" = "abc" /\ SubSeq("abc", 2, 3) = "bc" /\ Tail("abc") = "bc""#);
}

#[test]
fn membership_needs_no_enumeration() {
    hold(
        r#"-1 \in Int \ Nat /\ "a" \in STRING /\ 5 \in 1..2000000000
        <<<<1>>, <<>>>> \in Seq(Seq(Nat)) /\ <<-1>> \notin Seq(Nat)
        {1, 99} \in SUBSET Nat /\ [i \in 1..50 |-> i] \in [1..50 -> Nat]
        [a |-> 1, b |-> <<2, "c">>] \in [a : Nat, b : Int \X STRING]
        4 \in {i \in Nat : i % 2 = 0} \cap Int /\ -3 \in Nat \cup {-3}"#,
    );
    are_undefined(
        r"\E i \in Nat : i < 0
        {i + 1 : i \in Nat} # {}
        Cardinality({S \cup {0} : S \in SUBSET Nat}) > 0",
    );
}

#[test]
fn only_what_is_needed_is_evaluated() {
    hold(
        r"TRUE \/ 1 \div 0 = 1
        FALSE => 1 \div 0 = 1
        LET unused == 1 \div 0 IN TRUE
        LET First(a, b) == a IN First(TRUE, 1 \div 0)
        LET RECURSIVE F(_, _) F(i, b) == IF i = 0 THEN TRUE ELSE F(i - 1, 1 \div 0) IN F(3, 0)
        LET f[i \in Nat] == IF i < 2 THEN i ELSE f[i - 1] + f[i - 2] IN f[40] = 102334155
        LET f == [i \in 0..2 |-> 2 \div i] IN f[1] = 2
        CASE FALSE -> 1 \div 0 = 1 [] TRUE -> TRUE [] TRUE -> FALSE",
    );
    are_undefined(
        r"1 \div 0 = 1 \/ TRUE
        CASE FALSE -> TRUE",
    );
}

#[test]
fn division_rounds_down() {
    hold(
        r"(-7) \div 2 = -4 /\ 7 \div (-2) = -4 /\ -7 \div 2 = -3 /\ -7 % 2 = 1
        2^70 \div 2^69 = 2 /\ 2147483647 + 1 > 0",
    );
    are_undefined(
        r"7 % 0 = 0
        7 % (-2) = 0
        0^0 = 1",
    );
}

#[test]
fn recursion_goes_deep_but_not_forever() {
    hold(r"LET RECURSIVE Sum(_) Sum(i) == IF i = 0 THEN 0 ELSE i + Sum(i - 1) IN Sum(10000) = 50005000");
    are_undefined(r"LET RECURSIVE Up(_) Up(i) == 1 + Up(i + 1) IN Up(0) = 0");
}
