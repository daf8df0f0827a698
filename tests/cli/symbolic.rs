//! `check --engine symbolic`, and the commands built on it.

use super::solver::Z3;
use super::{BINARY, Project, Run};
use serde_json::json;
use std::process::Stdio;
use std::time::Duration;

/// Money moves between two accounts, in any amount.
const BANK: &str = r"CONSTANT Fee
VARIABLE balance
Init == balance \in [{1, 2} -> Nat] /\ balance[1] + balance[2] = 1000
Move(from, amount) == /\ balance[from] >= amount
                      /\ balance' = [balance EXCEPT ![from] = @ - amount - Fee, ![3 - from] = @ + amount + Fee]
Next == \E from \in {1, 2}, amount \in Nat : Move(from, amount)
Conserved == balance[1] + balance[2] = 1000
Solvent == \A account \in {1, 2} : balance[account] >= 0
Shape == balance \in [{1, 2} -> Int]
Strong == Shape /\ Conserved /\ Solvent
Free == Fee = 0
AnyFee == Fee \in Nat";

fn model(body: &str) -> Project {
    let text = format!("---- MODULE M ---- EXTENDS Integers, Sequences, FiniteSets, TLC, Option\n{body}\n====\n");
    Project::new().with("M.tla", text)
}

impl Project {
    fn symbolic(&self, options: &str) -> Run {
        self.run_with(&*Z3, &format!("check M.tla --engine symbolic {options}"))
    }

    fn without_solver(&self, line: &str) -> Run {
        self.run_with(self.path("absent"), line)
    }
}

fn states(run: &Run) -> usize {
    run.json()["trace"]["states"].as_array().unwrap().len()
}

#[test]
fn finite_models_need_no_smt_solver() {
    let project = Project::climb("");
    let check = |options: &str| project.without_solver(&format!("check Climb.tla --engine symbolic {options}"));
    check("").exits(0).says(&["ok: no error found in behaviours of up to 10 steps; longer ones were not checked"]);
    check("--inv Low").exits(12).says(&["2 states", "Up(2)", "x = 3", "false for limit = 3"]);
    assert_eq!(check("--inv Low --length 0 --json").exits(0).json()["checked_length"], 0);
    check("--property Rises").exits(13).says(&["Down"]);
    check("--inv Undefined").exits(75).complains(&["division by zero", "Climb.tla:14"]);
    assert!(check("--property Settles --json").exits(13).json()["trace"]["loop"].is_u64());
    check("--property []<>(x=0)").exits(0);
}

#[test]
fn fairness_decides_whether_a_behaviour_may_stutter() {
    let project = model(
        r"VARIABLES open, done
        Init == open = FALSE /\ done = FALSE
        Flap == open' = ~open /\ UNCHANGED done
        Pass == open /\ done' = TRUE /\ UNCHANGED open
        Unfair == Init /\ [][Flap \/ Pass]_<<open, done>>
        Weak == Unfair /\ WF_open(Flap) /\ WF_done(Pass)
        Strong == Weak /\ SF_done(Pass)",
    );
    assert_eq!(states(&project.symbolic("--spec Unfair --property <>done --json").exits(13)), 1);
    assert_eq!(states(&project.symbolic("--spec Weak --property <>done --json").exits(13)), 2);
    project.symbolic("--spec Strong --property <>done").exits(0);
}

#[test]
fn constants_and_amounts_may_be_any_integer() {
    let project = model(BANK);
    project.symbolic("--cinit Free --inv Conserved,Solvent --length 4").exits(0);
    let run = project.symbolic("--cinit AnyFee --inv Solvent --json").exits(12);
    assert_eq!((states(&run), &run.json()["trace"]["vars"]), (2, &json!(["Fee", "balance"])));
    project.symbolic("--inv Solvent").exits(151).complains(&["`Fee` has no value"]);
    project.run("check M.tla --cinit Free").exits(2).complains(&["--cinit needs --engine symbolic"]);
    project.symbolic("--cinit Free --resume").exits(2).complains(&["--resume needs --engine explicit"]);
}

#[test]
fn assumptions_under_an_instance_narrow_the_constants() {
    let project = model("CONSTANT N\nVARIABLE x\nINSTANCE Middle WITH K <- N + 1\nAnyN == N \\in 0..9")
        .with_module("Middle", "CONSTANT K\nVARIABLE x\nASSUME K < 8\nINSTANCE Inner WITH L <- 2 * K")
        .with_module("Inner", "CONSTANT L\nVARIABLE x\nASSUME L > 6\nInit == x = L\nNext == x' = x");
    project.symbolic("--cinit AnyN --inv N>2,N<7").exits(0);
    project.symbolic("--cinit AnyN --inv N#3").exits(12);
    project.symbolic("--cinit AnyN --inv N#6").exits(12);
}

#[test]
fn induction_says_which_of_its_parts_fails() {
    let project = model(BANK);
    project.symbolic("--cinit Free --inductive Strong --inv Solvent").exits(0).complains(&["every length"]);
    project
        .symbolic("--cinit AnyFee --inductive Strong")
        .exits(12)
        .says(&["2 states", "Move("])
        .complains(&["not inductive"]);
    project.symbolic("--cinit Free --inductive Shape --inv Solvent").exits(12).complains(&["too weak"]);
    project.symbolic("--cinit Free --inductive Shape/\\balance[1]=0").exits(12).complains(&["does not imply"]);
    project.symbolic("--cinit Free --inductive Conserved").exits(75).complains(&["giving each variable a set"]);
}

#[test]
fn a_deadlock_is_a_state_in_which_no_choice_works() {
    let over = |set: &str| {
        model(&format!("VARIABLE x\nInit == x = 0\nNext == \\E d \\in {set} : d > 0 /\\ x + d <= 5000 /\\ x' = x + d"))
    };
    for run in
        [over("Int").symbolic("--json"), over("0..100000").without_solver("check M.tla --engine symbolic --json")]
    {
        assert_eq!(run.exits(11).json()["trace"]["states"][1]["x"], json!({"#bigint": "5000"}));
    }
}

#[test]
fn large_sets_are_not_listed() {
    let project = model(
        r"VARIABLES team, rank
        Init == team = {} /\ rank \in [1..30 -> 1..30]
        Next == \E new \in SUBSET (1..60) : Cardinality(new) = 20 /\ team' = team \cup new /\ UNCHANGED rank
        Small == Cardinality(team) <= 39 \/ rank[7] # 30
        Covered == \A part \in SUBSET (1..60) : part \subseteq team => Cardinality(part) < 20",
    );
    let check =
        |options| project.without_solver(&format!("check M.tla --engine symbolic --no-deadlock --json {options}"));
    assert_eq!(states(&check("--inv Small").exits(12)), 3);
    assert_eq!(states(&check("--inv Covered").exits(12)), 2);
}

#[test]
fn gen_and_guess_give_any_value() {
    let project = model(
        r#"VARIABLES
          \* @type: Seq({ name: Str, size: Int });
          files,
          \* @type: Some(Int) | None(UNIT);
          choice
        Init == files = Gen(3) /\ choice = OptionGuess({1, 2, 3})
        Next == UNCHANGED <<files, choice>>
        Short == Len(files) <= 3 /\ IsSome(OptionMap(LAMBDA n : n + 1, choice))
        Plain == \A i \in DOMAIN files : i = 3 => files[i].name = "a" \/ files[i].size < 99
        Least == OptionGetOrElse(choice, 0) < 3"#,
    );
    project.symbolic("--inv Short").exits(0);
    project.symbolic("--inv Plain").exits(12);
    project.symbolic("--inv Least").exits(12).says(&["Some |-> 3"]);
}

#[test]
fn recursion_is_unrolled_as_far_as_it_can_go() {
    let with = |set: &str| {
        model(&format!(
            "VARIABLE n\nRECURSIVE Sum(_)\nSum(k) == IF k = 0 THEN 0 ELSE k + Sum(k - 1)
            Init == n \\in {set}\nNext == UNCHANGED n\nGauss == 2 * Sum(n) = n * (n + 1)"
        ))
    };
    with("0..12").symbolic("--inv Gauss --length 1").exits(0);
    with("Nat").symbolic("--inv Sum(n)>=0 --length 0").exits(152).complains(&["cannot encode a recursion", "M.tla:4"]);
}

#[test]
fn what_cannot_be_encoded_matters_only_if_it_is_reached() {
    let project = model(
        "VARIABLES n, s\nInit == n = 0 /\\ s = <<>>\nNext == n' = n + 1 /\\ IF n < 2 THEN s' = s ELSE s' \\in Seq({1})",
    );
    project.symbolic("--length 1").exits(0);
    project.symbolic("").exits(152).complains(&["cannot encode a choice from Seq(S)", "M.tla:4"]);
}

#[test]
fn a_range_without_bounds_is_listed_if_it_proves_short() {
    let project = model(
        r"VARIABLE n
        Init == n \in Nat
        Next == UNCHANGED n
        Evens(most) == n <= most => Cardinality({i \in 1..n : i % 2 = 0}) < 4",
    );
    project.symbolic("--inv Evens(7) --length 0").exits(0);
    project.symbolic("--inv Evens(8) --length 0").exits(12).says(&["n = 8"]);
    project.symbolic("--inv Evens(33) --length 0").exits(152).complains(&["more than 32 members", "M.tla:5"]);
}

#[test]
fn choose_follows_the_evaluators_order_on_any_integers() {
    let project = model(
        r"VARIABLES a, b, c, d
        Init == a \in Int /\ b \in Int /\ c \in Int /\ d \in Int /\ a < b /\ c < d
        Next == UNCHANGED <<a, b, c, d>>
        Leads(x, y) == (CHOOSE z \in {y, x} : TRUE) = x
        Sets == Leads({b, a}, {c, d}) <=> a < c \/ (a = c /\ b <= d)
        Sizes == Leads({d, d + 0}, {a, b})
        Functions == Leads(b :> 0 @@ a :> c, a :> d @@ b :> -1) /\ Leads(a :> d, b :> c)
        Wrong == Leads({a, b}, {c, d}) \/ a # c",
    );
    project.symbolic("--inv Sets,Sizes,Functions --length 0").exits(0);
    project.symbolic("--inv Wrong --length 0").exits(12);
}

#[test]
fn a_set_that_stays_small_keeps_all_its_members() {
    let project = model(
        r#"VARIABLES held, count, total
        Init == held = {} /\ count = 0 /\ total = 0
        Take(x) == count < 2 /\ x \notin held /\ held' = held \cup {x} /\ count' = count + 1 /\ total' = total + x
        Drop(x) == held' = held \ {x} /\ count' = count - 1 /\ total' = total - x
        Next == (\E x \in Int : Take(x)) \/ \E x \in held : Drop(x)
        Exact == Cardinality(held) = count /\ ApaFoldSet(+, 0, held) = total
        Late == TLCGet("level") = 5 => held # {7, -7}"#,
    );
    project.symbolic("--inv Exact --length 5").exits(0);
    assert_eq!(states(&project.symbolic("--inv Late --json").exits(12)), 5);
}

#[test]
fn a_subset_of_an_infinite_set_may_grow_while_nothing_depends_on_its_members() {
    let project = model(
        r"VARIABLES n, seen
        Init == n = 0 /\ seen = {}
        Next == n' = n + 1 /\ (seen' = seen \cup {n} \/ UNCHANGED seen)
        From(least) == n \in Int /\ n >= least /\ seen \subseteq Nat",
    );
    project.symbolic("--inductive From(0)").exits(0);
    project.symbolic("--inductive From(-1)").exits(12).says(&["n = -1", "seen"]).complains(&["not inductive"]);
    project.symbolic("--init From(0) --inv (-1)\\notin(seen) --length 2").exits(0);
    for claim in ["--inv 5\\notin(seen)", "--inv seen={}", "--inv seen\\subseteq(0..9)", "--property <>(n>0)"] {
        project.symbolic(&format!("--init From(0) --length 0 {claim}")).exits(152).complains(&["arbitrary subset"]);
    }
    project.symbolic("--init From(0) --inv Cardinality(seen)<9").exits(152);
}

#[test]
fn undefined_steps_are_errors() {
    let with =
        |next: &str| model(&format!("VARIABLES x, y\nInit == x \\in Nat /\\ y = <<5>>\nNext == {next}")).symbolic("");
    with("x' = y[x] /\\ y' = y").exits(75).complains(&["domain"]);
    with("x' = x /\\ y' = Tail(y)").exits(75).says(&["2 states"]).complains(&["Tail of the empty sequence"]);
    with("\\E d \\in Int : x' = 1 \\div (d - 77) /\\ y' = y").exits(75).complains(&["division by zero"]);
    with("x' = x /\\ (x # 9 => y' = y)").exits(75).complains(&["y"]);
    with("Assert(x # 12345, \"boom\") /\\ UNCHANGED <<x, y>>").exits(14).complains(&["boom"]);
}

#[test]
fn a_model_without_initial_states_is_called_vacuous() {
    model("VARIABLE x\nInit == x \\in 1..5 /\\ x > 7\nNext == x' = x")
        .symbolic("--inv x=0")
        .exits(0)
        .complains(&["vacuous"]);
}

#[test]
fn a_solver_that_fails_is_never_ok() {
    let project = model(BANK);
    let line = "check M.tla --engine symbolic --cinit Free --inv Solvent --length 2";
    project.without_solver(line).exits(153).complains(&["pip install z3-solver"]);
    let answering =
        |reply: &str| format!("while read -r line; do case $line in *check-sat*|*get-*) echo '{reply}';; esac; done");
    for (script, code, message) in [
        ("exit 3".into(), 153, "without an answer"),
        (answering("unknown"), 152, "could not decide"),
        (answering("(error \"out of memory\")"), 153, "out of memory"),
        (answering("sat"), 153, "it replied"),
    ] {
        project.run_with(project.fake_solver(&script), line).exits(code).complains(&[message]);
    }
    project.run_with(project.fake_solver("exec sleep 1000"), &format!("{line} --time-limit 0.3")).exits(152);
}

#[cfg(target_os = "linux")]
#[test]
fn a_solver_ends_when_the_checker_is_killed() {
    let project = model(BANK);
    let solver = project.fake_solver("echo $$ > pid.new && mv pid.new pid && exec sleep 1000");
    let mut command = project.command(BINARY, "check M.tla --engine symbolic --cinit Free --inv Solvent --workers 1");
    let mut checker = command.env("KRIPKE_Z3", solver).stdout(Stdio::null()).spawn().unwrap();
    let eventually = |holds: &dyn Fn() -> bool| {
        (0..6000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(10)), false).1)
    };
    assert!(eventually(&|| project.path("pid").exists()));
    checker.kill().unwrap();
    checker.wait().unwrap();
    let status = format!("/proc/{}/stat", project.read("pid").trim());
    assert!(eventually(&|| std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z"))));
}

#[test]
fn simulation_leaves_the_data_to_the_solver() {
    let project = model(
        "VARIABLE x\nInit == x = 0\nSet == \\E n \\in 1..1000000000 : x' = 3 * n\nClear == x' = 0\nNext == Set \\/ Clear",
    );
    let simulate =
        |options: &str| project.run_with(&*Z3, &format!("simulate M.tla --engine symbolic --seed 1 {options}"));
    simulate("--inv x#123456789 --workers 1").exits(12).says(&["Set", "x = 123456789"]);
    let result = simulate("--inv x>=0 --runs 3 --length 4 --workers 1 --json").exits(0).json();
    assert_eq!((&result["runs"], &result["steps"]), (&json!(3), &json!(12)));
    simulate("--inv x>=0 --runs 1000000000000 --workers 2").exits(0).complains(&["covers every run"]);
    simulate("--inv x#123456789 --runs 1000000000000 --workers 2").exits(12);
}

#[test]
fn an_exported_query_is_satisfiable_if_there_is_an_error() {
    let answer = |options: &str| {
        let project = model(BANK);
        let script = project
            .run_with(&*Z3, &format!("export M.tla --to smtlib --length 2 --inv Solvent {options}"))
            .exits(0)
            .out;
        let project = project.with("query.smt2", script);
        Run::from(project.command(&*Z3, "query.smt2").output().unwrap()).out
    };
    assert_eq!([answer("--cinit Free"), answer("--cinit AnyFee")], ["unsat\n", "sat\n"]);
}
