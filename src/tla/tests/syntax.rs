use super::{lowered, refuses, request};
use crate::tla::{MAX_DEPTH, load, load_expression, parse};

#[track_caller]
fn reads(text: &str, wanted: &str) {
    assert_eq!(lowered(text, None), wanted);
}

#[test]
fn operators_follow_their_precedence() {
    reads("1 + 2 * 3 - 4", "Add(1, Subtract(Multiply(2, 3), 4))");
    reads("1 - 2 - 3", "Subtract(Subtract(1, 2), 3)");
    reads(r"-7 \div 2", "Negate(Divide(7, 2))");
    reads(r"~1 = 2 /\ 3 /\ 4 => 5", "Implies(And(Not(Equal(1, 2)), 3, 4), 5)");
    reads(r"1 \X 2 \X (3 \X 4)", "Product(1, 2, Product(3, 4))");
    reads(r"DOMAIN 1[2, 3].a \cup 4", r#"Union(Domain(Apply(Apply(1, Tuple(2, 3)), "a")), 4)"#);
    reads(r"1 /\ 2 \/ 3", r"1:8 `/\` and `\/` need parentheses to say which applies first");
    reads("1 = 2 = 3", "1:7 `=` and `=` need parentheses to say which applies first");
}

#[test]
fn unicode_and_synonyms_mean_the_same() {
    assert_eq!(lowered("∀ x ∈ ℕ : ⟨x⟩ ≠ 1 ∧ ¬(x ≤ 2)", None), lowered(r"\A x \in Nat : <<x>> # 1 /\ ~(x =< 2)", None));
    reads(r"<<\b101, \o17, \hFF, 12345678901234567890123>>", "Tuple(5, 15, 255, 12345678901234567890123)");
}

#[test]
fn bullets_group_by_column() {
    reads("/\\ \\/ 1\n   \\/ 2\n/\\ 3", "And(Or(1, 2), 3)");
    reads("/\\ \\E x : 1\n/\\ 2\n=> 3", "Implies(And(Exists(x)(1), 2), 3)");
    reads("\\/ 1 =>\t/\\ 2\n        /\\ 3\n\\/ 4", "Or(Implies(1, And(2, 3)), 4)");
    reads(
        "/\\ (1\n)",
        "2:1 expected `)`, but the list item ends, as `)` is not indented past its bullet; to go with this `(`",
    );
    reads("(* é *) /\\ 1 => 2\n        /\\ 3", "And(Implies(1, 2), 3)");
}

#[test]
fn braces_and_brackets_are_told_apart() {
    reads(r"{x \in 1 : x}", "Filter(x)(1, x)");
    reads(r"{(x \in 1) : x, y \in 2}", "Map(x, y)(2, 2, In(x, 1))");
    reads(r"{<<x, y>> \in 1 : 2}", "Filter((x, y))(1, 2)");
    reads(r"[x \in 1, y \in 2 |-> x]", "Function(x, y)(1, 2, x)");
    reads("[a : [1 -> 2], IF : [b |-> 3]]", "RecordSet(a, IF)(FunctionSet(1, 2), Record(b)(3))");
    reads("[1 EXCEPT ![2].a = @]", r#"Except(1, 2, "a", @)"#);
    reads(
        r"\E v : WF_v([v \in 1]_v) /\ SF_<<v>>(<<2>>_v)",
        "Exists(v)(And(WF(v, BoxAction(In(v, 1), v)), SF(Tuple(v), AngleAction(2, v))))",
    );
}

#[test]
fn text_around_the_module_is_ignored() {
    let mut request = request("", "", &[]);
    request.overlay[0].1 =
        "\u{feff}prose \" (*\r\n---- MODULE Test ----\r\nA == 1 (* (* ; *) *)\r\n====\r\n; (*".into();
    assert_eq!(lowered("A", Some(&request)), "A; A == 1");
}

#[test]
fn one_run_reports_several_syntax_errors() {
    let request = request("\nA == (1 + 2\nB == 1\nC == \"open\nD == 1 ;", "", &[]);
    refuses(
        &request,
        "3:1 expected `)`, found `B`; to go with this `(`\n4:6 this string is not closed on its line\n5:8 this character",
    );
}

#[test]
fn depth_is_limited_but_length_is_not() {
    let most = MAX_DEPTH as usize - 10;
    let shapes = [
        ("(", ")"),
        ("{", "}"),
        ("~", ""),
        ("", "+1"),
        ("", "[1]"),
        ("Len(", ")"),
        ("LET a == ", " IN a"),
        ("[1 EXCEPT ![1] = ", "]"),
    ];
    for (open, close) in shapes {
        let nest = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        // Dropping the result recurses, on a test's small stack.
        assert!(load_expression(&nest(most), None).map(std::mem::forget).is_ok(), "{open}{close}");
        assert!(lowered(&nest(3 * most), None).contains("nested more than"), "{open}{close}");
    }
    let long = format!("ASSUME TRUE{}", r" /\ TRUE".repeat(3 * most));
    assert_eq!(load(&request(&long, "", &[])).unwrap().model.assumptions.len(), 1);
}

#[test]
fn proofs_are_resolved() {
    let proof = |cited: &str| {
        format!(
            r"EXTENDS TLAPS, NaturalsInduction
              THEOREM T == ASSUME NEW n \in Nat PROVE n = n
              <1> DEFINE D(x) == x
              <1>1. SUFFICES ASSUME NEW m PROVE D(m) OBVIOUS
              <1>2. ASSUME NEW hidden PROVE m = n
                <2>a. PICK p \in Nat : p = hidden BY <1>2, NatInduction
                <2> QED BY <2>a, p, Z3T(5) DEF D
              <1> QED BY <1>1, {cited}"
        )
    };
    assert!(parse(&request(&proof("<1>2"), "", &[])).is_ok());
    refuses(&request(&proof("<2>a"), "", &[]), "`<2>a` is not defined");
    refuses(&request(&proof("hidden"), "", &[]), "`hidden` is not defined");
}
