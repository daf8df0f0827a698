//! `kripke simulate`, and `kripke tlc -simulate`.

use super::Project;
use serde_json::{Value, json};

/// Clients take tickets from a set of messages, and a number that has no bound keeps the dictionaries growing.
const DESK: &str = r#", FiniteSets
VARIABLES at, mail, served
Clients == 1..3
Init == at = [c \in Clients |-> "idle"] /\ mail = {} /\ served \in 0..2
Ask(c) == at[c] = "idle" /\ at' = [at EXCEPT ![c] = "waiting"]
          /\ \E n \in 1..500 : mail' = mail \cup {[from |-> c, size |-> n % 7]} /\ UNCHANGED served
Serve == \E m \in mail : mail' = mail \ {m} /\ served' = served + m.size /\ at' = [at EXCEPT ![m.from] = "done"]
Leave(c) == at[c] = "done" /\ at' = [at EXCEPT ![c] = "idle"] /\ UNCHANGED <<mail, served>>
Crash == mail' = {} /\ at' = [c \in Clients |-> "idle"] /\ UNCHANGED served
Next == (\E c \in Clients : Ask(c) \/ Leave(c)) \/ Serve \/ Crash
Few == Cardinality(mail) < 3"#;

pub fn desk() -> Project {
    Project::new().with_module("Desk", DESK)
}

fn simulate(body: &str, options: &str) -> Value {
    Project::new().with_module("M", body).run(&format!("simulate M.tla --seed 1 --json {options}")).json()
}

fn timeless(mut result: Value) -> Value {
    result["seconds"].take();
    result
}

fn steps_of(result: &Value, name: &str) -> u64 {
    result["actions"].as_array().unwrap().iter().find(|action| action["name"] == name).unwrap()["steps"]
        .as_u64()
        .unwrap()
}

fn length(result: &Value) -> usize {
    result["trace"]["states"].as_array().unwrap().len()
}

#[test]
fn a_seed_gives_one_result_whatever_the_workers_and_the_evaluator() {
    let project = desk().with("Some.cfg", "INIT Init NEXT Next CONSTRAINT Few");
    for (options, verdict) in [
        ("", "ok"),
        ("--config Some.cfg --property [][served'>=served]_served", "ok"),
        ("--favour-rare --weight Crash=0.2 --from-reachable 50", "ok"),
        ("--inv served<40", "invariant"),
    ] {
        let run = |more: &str| {
            timeless(project.run(&format!("simulate Desk.tla --runs 300 --length 40 --json {options} {more}")).json())
        };
        let expected = run("--seed 7 --workers 1 --no-specialise");
        assert_eq!(expected["verdict"], verdict, "{options}");
        assert!(expected["runs"].as_u64().unwrap() > 20, "{expected}");
        assert_eq!(run("--seed 7 --workers 1"), expected, "{options}");
        assert_eq!(run("--seed 7 --workers 3"), expected, "{options}");
        assert_ne!(run("--seed 8")["actions"], expected["actions"], "{options}");
    }
}

#[test]
fn the_output_says_that_it_is_sampling() {
    let run = Project::climb("").run("simulate Climb.tla --runs 5 --length 4 --seed 3").exits(0);
    run.says(&["Never fired: Never", "ok:", "5 complete runs, 20 steps", "sampling, not proof", "--seed 3"]);
}

#[test]
fn a_time_limit_is_not_ok() {
    Project::climb("").run("simulate Climb.tla --time-limit 0.1").exits(152).says(&["incomplete"]);
    Project::climb("").run("simulate Climb.tla --time-limit 0.1 --runs 1 --length 2000000000").exits(152);
}

#[test]
fn each_kind_of_failure_is_found_and_shrunk() {
    let counters = "VARIABLES x, y\nInit == x = 0 /\\ y = 0\nUp == x < 6 /\\ x' = x + 1 /\\ y' = y\n\
        Down == x \\in 1..5 /\\ x' = x - 1 /\\ y' = y\nNoise == x < 6 /\\ y' = y + 1 /\\ x' = x\nNext == Up \\/ Down \\/ Noise\n\
        Risky == Next /\\ 6 \\div (4 - x) > -9\nWary == Next /\\ Assert(x < 2, \"high\")";
    for (options, verdict, states) in [
        ("--inv x<5", "invariant", 6),
        ("--property [][x'<4]_x", "property", 5),
        ("", "deadlock", 7),
        ("--next Risky", "eval-error", 5),
        ("--next Wary", "assertion", 3),
    ] {
        let result = simulate(counters, options);
        assert_eq!((&result["verdict"], length(&result)), (&json!(verdict), states), "{options}");
    }
    assert!(length(&simulate(counters, "--inv x<5 --no-shrink")) > 6);
}

#[test]
fn only_fair_lassos_refute_a_property() {
    let project = Project::climb("").with("Weak.cfg", "INIT Init NEXT Next");
    let result = project.run("simulate Climb.tla --property Settles --seed 1 --json").exits(13).json();
    assert_eq!(result["trace"]["loop"], length(&result) - 2, "the shortest loop has two states");
    project.run("simulate Climb.tla --property []<>(x=0) --runs 300 --length 20").exits(0);
    project.run("simulate Climb.tla --property []<>(x=0) --config Weak.cfg").exits(13).says(&["stutters"]);
}

#[test]
fn wide_sets_are_sampled_unbuilt() {
    let wide = "VARIABLES grid, n, s\nInit == grid \\in [1..3 -> [1..30 -> BOOLEAN]] /\\ n \\in Nat /\\ s = {}\n\
        Next == \\E k \\in 0..10^70, t \\in SUBSET (1..200) : k < 1000 /\\ n' = k /\\ s' = t /\\ UNCHANGED grid";
    let result = simulate(wide, "--runs 20 --length 5 --inv DOMAIN(grid[2])=1..30");
    assert_eq!(result["verdict"], "ok");
    assert!(result["steps"].as_u64().unwrap() > 50, "a small amount is found among 10^70: {result}");
    assert_eq!(simulate(wide, "--inv ~({7,8,9}\\subseteq(s))")["verdict"], "invariant");
}

#[test]
fn a_sample_that_misses_the_only_step_is_no_deadlock() {
    let needle =
        |set: &str| format!("VARIABLE x\nInit == x = 0\nNext == \\E k \\in {set} : k = 4321 + x /\\ x' = 1 - x");
    assert_eq!(simulate(&needle("1..9000"), "--runs 5")["verdict"], "ok");
    assert_eq!(simulate(&needle("Int"), "--runs 5")["verdict"], "ok");
    assert_eq!(simulate(&needle("1..4321"), "--runs 500")["verdict"], "deadlock");
}

#[test]
fn an_initial_predicate_that_is_never_met_is_not_ok() {
    let result = simulate("VARIABLE x\nInit == x \\in Int /\\ x * x = 2\nNext == x' = x", "");
    assert_eq!(result["verdict"], "incomplete");
}

#[test]
fn a_candidate_that_is_not_inductive_is_refuted_from_random_states() {
    let body = ", Randomization\nVARIABLES f, n\nInv == n \\in 0..40 /\\ \\A i \\in 1..n : f[i] > 0\n\
        Init == f \\in RandomSubset(50, [1..40 -> 0..9]) /\\ n \\in 0..40 /\\ Inv\n\
        Next == n < 40 /\\ n' = n + 1 /\\ f' = f\nCareful == Next /\\ f[n + 1] > 0";
    assert_eq!(length(&simulate(body, "--inv Inv --length 1 --no-deadlock")), 2);
    assert_eq!(simulate(body, "--inv Inv --length 1 --no-deadlock --next Careful --runs 500")["verdict"], "ok");
}

#[test]
fn weights_and_rarity_shift_the_chances() {
    let body = "VARIABLE x\nInit == x = 0\nWork == x' = (x + 1) % 8\nRest == x' = x\nRare == x = 7 /\\ x' = 0\n\
        Next == Work \\/ Rest \\/ Rare";
    let share =
        |options: &str, name: &str| steps_of(&simulate(body, &format!("--runs 200 {options}")), name) as f64 / 20_000.0;
    assert!((0.42..0.52).contains(&share("", "Rest")));
    assert!((0.005..0.015).contains(&share("--weight Rest=0.01", "Rest")));
    assert!(share("--favour-rare", "Rare") > 1.3 * share("", "Rare"));
    let refused = Project::new().with_module("M", body).run("simulate M.tla --weight Rust=2");
    refused.exits(151).complains(&["Rust", "Work, Rest, Rare"]);
}

#[test]
fn runs_from_reachable_states_go_deeper_and_show_the_whole_way() {
    let body = "VARIABLE x\nInit == x = 0\nNext == x' = x + 1 \\/ x' = 0";
    assert_eq!(simulate(body, "--inv x<43 --length 5 --runs 2000")["verdict"], "ok");
    assert_eq!(length(&simulate(body, "--inv x<43 --length 5 --runs 2000 --from-reachable 41")), 44);
}

#[test]
fn tlc_simulates_with_its_own_flags_and_messages() {
    let run = Project::climb("").run("tlc -simulate num=3 -depth 4 -seed 9 -workers 1 Climb").exits(0);
    run.says(&["Running Random Simulation with seed 9", "not proof", "The number of states generated: 15", "Finished"]);
    Project::climb("INVARIANT Low")
        .run("tlc Climb -simulate")
        .exits(12)
        .says(&["Invariant Low is violated", "State 2"]);
    Project::climb("").run("tlc -simulate -continue Climb").exits(1);
    Project::climb("").run("tlc -simulate num=3 -depth 4 -workers 2 Climb").says(&["states generated: 30"]);
}

#[test]
fn a_smoke_test_starts_anywhere_and_ends_itself() {
    let body = "VARIABLE x\nInit == x \\in 0..5\nNext == x' = x + 1\nCounts == x = 0 /\\ [][x' > x]_x\n\
        Enough == TLCSet(\"exit\", TLCGet(\"diameter\") > 7)";
    let project =
        Project::new().with_module("M", body).with("M.cfg", "INIT Init NEXT Next PROPERTY Counts CONSTRAINT Enough");
    project.run("tlc -simulate M").exits(0).says(&["does not check what Counts says", "Progress(7)"]);
    project.run("tlc -simulate num=50 M").exits(255);
    project.run("simulate M.tla").exits(13);
}
