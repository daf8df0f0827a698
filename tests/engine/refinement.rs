//! Formulas on steps under a refinement mapping, in every form that the specialised search gives them.

use crate::{PLAIN, essence, hasty, limits, run, seeds, tuned};
use fastrand::Rng;
use kripke::engine::Verdict;
use kripke::explicit::{StepForm, Tuning};

/// Queues refine a set of waiting jobs and a count of those done. Each hole is filled soundly, or seldom not.
fn queues(rng: &mut Rng) -> String {
    let mut fill = |sound: &[&'static str], broken: &[&'static str]| {
        let choices = if rng.u8(..6) == 0 { broken } else { sound };
        choices[rng.usize(..choices.len())]
    };
    let waiting = fill(
        &[r"Range(near) \cup Range(far)", r"{j \in Jobs : \E q \in {near, far} : j \in Range(q)}", "Queued"],
        &[r"Range(near) \cup Range(SubSeq(far, 1, IF Len(far) > 2 THEN 2 ELSE Len(far)))"],
    );
    let done =
        fill(&["tally[1] + tally[2]", "LET t == tally IN t[2] + t[1]"], &["tally[1]", r"4 \div (2 - tally[2]) - 2"]);
    let guard =
        fill(&["TRUE", r"done \in Nat"], &[r"Cardinality(waiting) < 4", r"1 \div (4 - Cardinality(waiting)) >= 0"]);
    let fairness = fill(&[r"WF_vars(Serve) /\ WF_vars(Move)"], &["WF_vars(Serve)", "WF_vars(Move)"]);
    format!(
        r"VARIABLES near, far, tally
        ---- MODULE Pool ----
        VARIABLES waiting, done
        Add(j) == j \notin waiting /\ {guard} /\ waiting' = waiting \cup {{j}} /\ UNCHANGED done
        Finish(j) == j \in waiting /\ waiting' = waiting \ {{j}} /\ done' = (done + 1) % 3
        Step == \E j \in 1..4 : Add(j) \/ Finish(j)
        Safe == waiting = {{}} /\ done = 0 /\ [][Step]_<<waiting, done>>
        Live == \A j \in 1..2 : j \in waiting ~> j \notin waiting
        Busy == []<>(waiting = {{}}) \/ []<><<\E j \in 1..4 : Finish(j)>>_<<waiting, done>>
        ====
        Jobs == 1..4
        vars == <<near, far, tally>>
        Range(q) == {{q[i] : i \in DOMAIN q}}
        Queued == Range(near) \cup Range(far)
        Init == near = <<>> /\ far = <<>> /\ tally = <<0, 0>>
        Arrive == \E j \in Jobs \ Queued : far' = Append(far, j) /\ UNCHANGED <<near, tally>>
        Move == far # <<>> /\ near' = Append(near, Head(far)) /\ far' = Tail(far) /\ UNCHANGED tally
        Serve == /\ near # <<>> /\ near' = Tail(near) /\ UNCHANGED far
                 /\ IF tally[1] + tally[2] = 2 THEN tally' = <<0, 0>> ELSE \E k \in 1..2 : tally' = [tally EXCEPT ![k] = @ + 1]
        Spec == Init /\ [][Arrive \/ Move \/ Serve]_vars /\ {fairness}
        P == INSTANCE Pool WITH waiting <- {waiting}, done <- {done}
        Refines == P!Safe /\ P!Live /\ P!Busy"
    )
}

#[test]
fn every_form_of_a_step_formula_gives_the_plain_outcome() {
    let (config, mut verdicts) = ("SPECIFICATION Spec PROPERTY Refines", Vec::new());
    for seed in seeds(10) {
        let module = queues(&mut Rng::with_seed(seed));
        let plain = run(&module, config, &PLAIN, &limits(1, None), &());
        for first_form in [StepForm::Whole, StepForm::Split, StepForm::Direct] {
            let engine = tuned(Tuning { first_form, walk_steps: 30, ..hasty() });
            let specialised = run(&module, config, &engine, &limits(1, None), &());
            assert_eq!(essence(&specialised), essence(&plain), "{first_form:?}\n{module}");
        }
        verdicts.push(plain.verdict);
    }
    assert!(verdicts.contains(&Verdict::Ok) && verdicts.contains(&Verdict::Property), "{verdicts:?}");
}
