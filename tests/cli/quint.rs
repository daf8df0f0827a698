//! Quint through each command.

use crate::Project;
use serde_json::json;

const POST: &str = r#"module post {
  const Senders: Set[str]
  type Box = Empty | Full({ sender: str, stamps: List[int] })
  var box: Box
  var sent: str -> (int, bool)
  action init = {
    nondet start = Set(7).oneOf()
    all { box' = Empty, sent' = Senders.mapBy(_ => (start, false)) }
  }
  action drop(sender: str, stamp: int): bool = all {
    box == Empty,
    box' = Full({ sender: sender, stamps: [stamp] }),
    sent' = sent.set(sender, (stamp, true)),
  }
  action send = {
    nondet sender = Senders.oneOf()
    nondet stamp = 1.to(2).oneOf()
    drop(sender, stamp)
  }
  action collect = all { box != Empty, box' = Empty, sent' = sent }
  action step = any { send, collect }
  val cheap = Senders.forall(sender => sent.get(sender) != (2, true))
  run luckyTest = init.then(send).expect(cheap)
  run emptyTest = init.expect(box == Empty)
  val numberTest = 1
}
module office {
  import post(Senders = Set("ann")).*
}
"#;

fn office() -> Project {
    Project::new().with("office.qnt", POST)
}

#[test]
fn a_counterexample_is_written_in_quint() {
    office().run("check office.qnt --inv cheap").exits(12).says(&[
        "office::post::sent = Map(\"ann\" -> (7, false))",
        "drop(\"ann\", 2)  office.qnt:10",
        "box = Full({ sender: \"ann\", stamps: [2] })  (was Empty)",
        "sent.get(\"ann\")._2 = true  (was false)",
        "office.qnt:22:",
        "false for sender = \"ann\"",
    ]);
}

#[test]
fn itf_has_quints_forms_and_the_choices_made() {
    let (unit, number) = (json!({"#tup": []}), |digits: &str| json!({"#bigint": digits}));
    let (some, none) = (|value| json!({"tag": "Some", "value": value}), json!({"tag": "None", "value": unit}));
    for command in ["check", "simulate --seed 1", "check --engine symbolic", "compare"] {
        let result = office().run(&format!("{command} office.qnt --inv cheap --json")).exits(12).json();
        let (trace, states) = (&result["trace"], result["trace"]["states"].as_array().unwrap());
        let (first, last) = (&states[0], &states[states.len() - 1]);
        assert_eq!(trace["#meta"]["varTypes"]["office::post::sent"], "Str -> <<Int, Bool>>");
        assert_eq!(first["office::post::box"], json!({"tag": "Empty", "value": unit}));
        assert_eq!(last["office::post::sent"], json!({"#map": [["ann", {"#tup": [number("2"), true]}]]}));
        assert_eq!([&first["mbt::actionTaken"], &last["mbt::actionTaken"]], ["init", "send"]);
        assert_eq!(first["mbt::nondetPicks"], json!({"sender": none, "stamp": none, "start": some(number("7"))}));
        assert_eq!(
            last["mbt::nondetPicks"],
            json!({"sender": some(json!("ann")), "stamp": some(number("2")), "start": none})
        );
    }
}

#[test]
fn the_printed_command_repeats_a_failed_test() {
    let project = office();
    let run = project
        .run("test office.qnt")
        .exits(14)
        .says(&["failed  luckyTest", "assertion: 1 passed, 1 failed, 1 ignored"]);
    let command = run.out.lines().find_map(|line| line.strip_prefix("To repeat it: kripke ")).unwrap();
    project.run(&command.replace('\'', "")).exits(14).says(&["stamps: [2]", "assertion: 1 failed"]);
    project.run("test office.qnt --match empty").exits(0).says(&["ok: 1 passed"]);
    project.run("test office.qnt --match nothing").exits(151).complains(&["no Boolean definition matches"]);
}

#[test]
fn a_test_that_is_cut_short_is_not_ok() {
    let project = Project::new().with("long.qnt", "module long { run aTest = (10 ^ 12).reps(_ => true) }");
    project.run("test long.qnt --time-limit 0.1").exits(152).says(&["stopped  aTest"]);
}

#[test]
fn imports_are_relative_to_their_file() {
    let project = office()
        .with("deep/a.qnt", "module a { import b.* from \"../b\" val three = two + 1 }")
        .with("b.qnt", "module b { import office as O from \"./office\" pure val two = 2 }");
    project.run("typecheck deep/a.qnt").exits(0).says(&["three: int"]);
    project.run("eval Map(three->[true]) deep/a.qnt").exits(0).says(&["Map(3 -> [true])"]);
    project.with("b.qnt", "module b {\n val two = tow }").run("parse deep/a.qnt").exits(150).complains(&["b.qnt:2:12"]);
}

#[test]
fn the_export_is_checked_with_the_same_counts() {
    let project = Project::new().with("window.qnt", include_str!("../../specs/window.qnt"));
    let module =
        project.run("export window.qnt --to tla").exits(0).says(&["\\* The frames that may be in flight."]).out;
    let project = project.with("window.tla", module);
    for line in ["check window.qnt", "check window.tla --config window.tla"] {
        project.run(line).exits(0).says(&["18,540 distinct states, 148,020 generated, depth 23"]);
    }
}

#[test]
fn what_cannot_be_exported_is_refused() {
    let text =
        "module any_ { var x: int\n action init = { nondet n = apalache::generate(1) x' = n } action step = init }";
    let project = Project::climb("").with("any_.qnt", text);
    project.run("export any_.qnt --to tla").exits(151).omits("MODULE").complains(&["cannot be written", "any_.qnt:2"]);
    project.run("export Climb.tla --to tla").exits(2).complains(&["needs a .qnt file"]);
}

/// The leading choices are solved a member at a time, and a small powerset inside a wide one is drawn from.
#[test]
fn a_simulation_reaches_every_combination_of_choices() {
    let text = "module dice { var seen: Set[(int, int)] var left: Set[int]
        action init = all { seen' = Set(), left' = Set() }
        action step = { nondet a = 1.to(4).oneOf() any {
            nondet b = 1.to(5).filter(b => not(seen.contains((a, b)))).oneOf()
            all { seen' = seen.union(Set((a, b))), left' = left },
            nondet wide = 1.to(9).powerset().oneOf()
            nondet narrow = 1.to(3).powerset().oneOf()
            all { seen.size() == 20, narrow == Set(1, 3), left' = narrow, seen' = seen },
        } } }";
    let project = Project::new().with("dice.qnt", text);
    let sample = |options: &str| project.run(&format!("simulate dice.qnt --seed 1 --runs 200 --json {options}"));
    let steps = |options| sample(options).exits(0).json()["steps"].clone();
    assert_eq!(steps("--length 20"), 200 * 20);
    assert_eq!(steps("--length 30"), steps("--length 30 --no-specialise"));
    assert_eq!(sample("--inv left==Set()").exits(12).json()["trace"]["states"].as_array().unwrap().len(), 22);
}
