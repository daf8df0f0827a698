//! Loops over a bag of messages, and functions that change a few of its entries.

use crate::differential::tunings;
use crate::{PLAIN, essence, limits, run, seeds, tuned};
use fastrand::Rng;
use kripke::engine::Verdict;

/// Conditions on a message `m`. The last are undefined for some.
const TESTS: [&str; 14] = [
    r#"m.kind = "ask""#,
    r#"m.kind # "tell""#,
    "m.to = turn",
    "m.to > turn",
    "bag[m] = 1",
    "bag[m] > 0",
    "bag[m] < 2",
    r"bag[m] \in {0, turn}",
    "turn # 2",
    r"m \in {Ask(turn), Tell(1)}",
    "m = Ask(turn)",
    r"m.to + bag[m] = 2",
    "m.reply = 1",
    r"2 \div (3 - m.to) > bag[m]",
];

fn condition(rng: &mut Rng, depth: u32) -> String {
    let choices = if rng.u8(..8) == 0 { TESTS.len() } else { TESTS.len() - 2 };
    match rng.u8(..5) {
        _ if depth == 0 => TESTS[rng.usize(..choices)].into(),
        0 => format!("~({})", condition(rng, depth - 1)),
        1 | 2 => format!(r"({}) \/ ({})", condition(rng, depth - 1), condition(rng, depth - 1)),
        _ => format!(r"({}) /\ ({})", condition(rng, 0), condition(rng, depth - 1)),
    }
}

fn network(rng: &mut Rng) -> String {
    let [a, b, c, d, e] = [2, 2, 1, 2, 2].map(|depth| condition(rng, depth));
    format!(
        r#"VARIABLES bag, turn
        Ask(to) == [kind |-> "ask", to |-> to]
        Tell(to) == [kind |-> "tell", to |-> to, reply |-> to % 2]
        Sent(f, all) == [m \in DOMAIN f |-> IF m \in all THEN (f[m] + 1) % 3 ELSE f[m]] @@ [m \in all \ DOMAIN f |-> 1]
        Init == bag = (Ask(1) :> 1) /\ turn = 1
        Next == \/ bag' = Sent(bag, {{Ask(turn)}}) /\ turn' = 1 + (turn % 3)
                \/ \E m \in DOMAIN bag : ({a}) /\ bag' = Sent([bag EXCEPT ![m] = 0], {{Tell(m.to)}}) /\ UNCHANGED turn
                \/ bag' = [m \in DOMAIN bag |-> IF {b} THEN 0 ELSE IF {c} THEN bag[m] ELSE 2] /\ UNCHANGED turn
                \/ bag' = [m \in DOMAIN bag |-> IF {d} THEN 1 ELSE bag[m]] /\ UNCHANGED turn
                \/ turn' = 1 + (Cardinality({{m \in DOMAIN bag : {e}}}) % 3) /\ UNCHANGED bag"#
    )
}

#[test]
fn sifting_a_bag_changes_no_outcome() {
    let (config, limits, mut verdicts) = ("INIT Init NEXT Next", limits(1, Some(7)), Vec::new());
    for seed in seeds(12) {
        let rng = &mut Rng::with_seed(seed);
        let module = network(rng);
        let plain = run(&module, config, &PLAIN, &limits, &());
        for tuning in tunings(rng) {
            assert_eq!(essence(&run(&module, config, &tuned(tuning), &limits, &())), essence(&plain), "{module}");
        }
        verdicts.push(plain.verdict);
    }
    assert!(verdicts.contains(&Verdict::Ok) && verdicts.contains(&Verdict::EvalError), "{verdicts:?}");
}
