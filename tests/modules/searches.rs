//! The built-in modules during a search.

use kripke::engine::{Engine, Limits, Observer, Outcome, Verdict};
use kripke::explicit::{Explicit, Tuning};
use kripke::tla::{self, Request};
use std::sync::Mutex;

#[derive(Default)]
struct Printed(Mutex<Vec<String>>);

impl Observer for Printed {
    fn print(&self, line: &str) {
        self.0.lock().unwrap().push(line.into());
    }
}

fn check_with(engine: Explicit, text: &str, config: &str) -> (Outcome, Vec<String>) {
    let module = format!("---- MODULE Test ---- EXTENDS Integers, SequencesExt, TLCExt\nVARIABLE x\n{text}\n====");
    let model = tla::load(&Request::from_text(&module, &format!("INIT Init NEXT Next {config}"))).expect(text).model;
    let printed = Printed::default();
    let outcome = engine.check(&model, &Limits { workers: Some(2), ..Limits::default() }, &printed);
    (outcome, printed.0.into_inner().unwrap())
}

fn check(text: &str, config: &str) -> (Outcome, Vec<String>) {
    check_with(Explicit::default(), text, config)
}

#[test]
fn a_patched_bag_is_the_same_as_a_rebuilt_one() {
    // Subtraction drops an entry of 0 whichever element it takes away, and `Spoil` makes one appear late.
    let bags = "Init == x = EmptyBag
        Add == IsABag(x) /\\ BagCardinality(x) < 7 /\\ \\E n \\in 1..5 : x' = SetToBag({n}) (+) x
        Take == \\E n \\in 1..5 : x' = x (-) (n :> 2)
        Spoil == CopiesIn(1, x) = 4 /\\ x' = x @@ (9 :> 0)
        Next == Add \\/ Take \\/ Spoil";
    for tuning in [None, Some(Tuning { patience: 0, ..Tuning::default() }), Some(Tuning::default())] {
        let (outcome, _) = check_with(Explicit { tuning, ..Explicit::default() }, bags, "");
        // Bags of up to 7 among 5 elements, and spoilt ones with up to 3 among the other 4.
        assert_eq!((outcome.verdict, outcome.statistics.distinct), (Verdict::Ok, 792 + 35));
    }
}

#[test]
fn workers_count_in_their_own_registers() {
    let counting = r#"ASSUME TLCSet(0, <<>>)
        Init == x = 0
        Next == TLCSet(0, Append(TLCGet(0), x)) /\ x' \in {(2 * x) % 1000, (2 * x + 1) % 1000}
        Post == PrintT(<<Len(TLCGet("all")[0]), Len(FlattenSeq(TLCGet("all")[0])), TLCGet("stats").distinct>>)"#;
    assert_eq!(check(counting, "POSTCONDITION Post").1, ["<<2, 1000, 1000>>"]);
}

#[test]
fn the_trace_is_known_again_when_a_deadlock_is_retraced() {
    let text = "Init == x = 1  Next == x < 4 /\\ x' = x + 1  Known == Trace = [i \\in 1..x |-> [x |-> i]]";
    let (outcome, _) = check(text, "INVARIANT Known CONSTRAINT Known");
    assert_eq!((outcome.verdict, outcome.trace.map(|trace| trace.steps.len())), (Verdict::Deadlock, Some(4)));
}

#[test]
fn a_postcondition_sees_the_counterexample_and_the_spec() {
    let text = r#"Init == x = 0
Up(by) == x' = x + by
Next == \E n \in {2} : Up(n)
Small == x < 2
Post == LET place == [beginLine |-> 4, beginColumn |-> 11, endLine |-> 4, endColumn |-> 21, module |-> "Test"]
            up == [name |-> "Up", location |-> place]
            step == up @@ [context |-> [by |-> 2], parameters |-> <<"by">>]
        IN  PrintT(<<CounterExample.action = {<< <<1, [x |-> 0]>>, step, <<2, [x |-> 2]>> >>}, ToTrace(CounterExample),
                     TLCGet("spec").actions = {up}, {it.name : it \in TLCGet("spec").invariants}>>)"#;
    let (outcome, printed) = check(text, "INVARIANT Small POSTCONDITION Post");
    assert_eq!(outcome.verdict, Verdict::Invariant);
    assert_eq!(printed, [r#"<<TRUE, <<[x |-> 0], [x |-> 2]>>, TRUE, {"Small"}>>"#]);
}

#[test]
fn an_order_among_symmetric_values_hides_no_violation() {
    for last in [
        "Last(SetToSeq(S))",
        "FoldSet(LAMBDA member, before : member, 0, S)",
        "FoldFunction(LAMBDA member, before : member, 0, [m \\in S |-> m])",
        "AntiFunction([m \\in S |-> 0])[0]",
    ] {
        for test in ["=", "#"] {
            let text = format!(
                "CONSTANT S  Init == x = {{}}  Next == \\E s \\in S : x' = {{s}}
                 Swaps == Permutations(S)  Inv == \\A s \\in x : s {test} {last}"
            );
            let (outcome, _) = check(&text, "CONSTANT S = {a, b} SYMMETRY Swaps INVARIANT Inv");
            assert_eq!(outcome.verdict, Verdict::Invariant, "{test} {last}");
        }
    }
}
