//! `kripke validate` and `kripke generate`.

#[path = "../../specs/lru/harness.rs"]
mod harness;

use super::simulate::desk;
use super::{Project, Run};
use serde_json::{Value, json};

fn lru() -> Project {
    Project::new()
        .with("Lru.tla", include_str!("../../specs/lru/Lru.tla"))
        .with("Lru.cfg", include_str!("../../specs/lru/Lru.cfg"))
}

fn validate(log: impl AsRef<[u8]>, options: &str) -> Run {
    Project::climb("").with("log", log).run(&format!("validate Climb.tla --trace log {options}"))
}

fn generated(project: &Project, line: &str) -> Vec<Value> {
    let result = project.run(&format!("generate {line} --output out --replace --json")).exits(0).json();
    let read = |file: &Value| serde_json::from_str(&project.read(file.as_str().unwrap())).unwrap();
    result["files"].as_array().unwrap().iter().map(read).collect()
}

/// The `itf` crate reads it, `validate` accepts it, and with any one state spoilt it is rejected at that state.
#[track_caller]
fn assert_round_trip(project: &Project, model: &str, trace: &Value, variable: &str) {
    let states = trace["states"].as_array().unwrap().len();
    assert_eq!(serde_json::from_str::<itf::Trace<itf::Value>>(&trace.to_string()).unwrap().states.len(), states);
    let validate = |trace: &Value| {
        std::fs::write(project.path("t.json"), format!("{trace:#}")).unwrap();
        project.run(&format!("validate {model} --trace t.json --json"))
    };
    assert_eq!(validate(trace).exits(0).json()["entries"], states + usize::from(trace.get("loop").is_some()));
    for index in 0..states {
        let mut spoilt = trace.clone();
        spoilt["states"][index][variable] = json!({"#bigint": "-77"});
        let result = validate(&spoilt).exits(13).json();
        let line = project
            .read("t.json")
            .lines()
            .nth(result["line"].as_u64().unwrap() as usize + 1)
            .unwrap()
            .trim()
            .to_owned();
        assert_eq!((&result["entries"], line.trim_end_matches(',')), (&json!(index), &*format!("\"index\": {index}")));
    }
}

#[test]
fn every_trace_that_is_written_is_accepted_and_no_spoilt_one() {
    let climb = Project::climb("");
    for line in [
        "check --inv Low",
        "check --property Settles",
        "check --property Rises",
        "simulate --property Settles",
        "simulate --inv Low --no-shrink",
    ] {
        let trace = climb.run(&format!("{line} Climb.tla --seed 2 --json")).json()["trace"].take();
        assert_round_trip(&climb, "Climb.tla", &trace, "x");
    }
    climb.run("tlc Climb -inv Low -dumpTrace itf dump.json").exits(12);
    assert_round_trip(&climb, "Climb.tla", &serde_json::from_str(&climb.read("dump.json")).unwrap(), "note");
    generated(&climb, "Climb.tla --cover transitions")
        .iter()
        .for_each(|trace| assert_round_trip(&climb, "Climb.tla", trace, "x"));

    let desk = desk();
    let trace = desk.run("simulate Desk.tla --inv served<15 --seed 1 --json").exits(12).json()["trace"].take();
    assert_round_trip(&desk, "Desk.tla", &trace, "mail");
    let cache = Project::new()
        .with("Cache.tla", include_str!("../../specs/Cache.tla"))
        .with("Cache.cfg", include_str!("../../specs/Cache.cfg"));
    assert_round_trip(&cache, "Cache.tla", &cache.run("check Cache.tla --json").json()["trace"], "fetched");
}

#[test]
fn a_trace_under_an_alias_still_has_its_states() {
    let body = "VARIABLES x, y, z\nInit == x = 0 /\\ y = 0 /\\ z = 0\nNext == x' = x + 1 /\\ y' \\in 0..1 /\\ z' = y\n\
        Shown == [x |-> x, y |-> y + 10, sum |-> x + y]";
    let project = Project::new().with_module("M", body).with("M.cfg", "INIT Init NEXT Next ALIAS Shown");
    let trace = project.run("check M.tla --inv z=0 --json").exits(12).json()["trace"].take();
    assert_round_trip(&project, "M.tla", &trace, "x");
    // The ALIAS excuses no field of any other log.
    project.with("log", r#"{"states": [{"sum": 0}]}"#).run("validate M.tla --trace log").exits(150);
}

#[test]
fn under_a_view_a_loop_returns_to_the_same_view() {
    let body =
        "VARIABLE x\nInit == x = 0\nNext == x' = x + 1\nSpec == Init /\\ [][Next]_x /\\ WF_x(Next)\nPhase == x % 3";
    let project = Project::new().with_module("M", body).with("M.cfg", "SPECIFICATION Spec VIEW Phase");
    let mut trace = project.run("check M.tla --property <>[](Phase=0) --json").exits(13).json()["trace"].take();
    assert_round_trip(&project, "M.tla", &trace, "x");
    trace["loop"] = (trace["loop"].as_u64().unwrap() + 1).into();
    project.with("t.json", trace.to_string()).run("validate M.tla --trace t.json").exits(13).complains(&["the view"]);
}

pub const DOOR: &str = r#"module door {
  type State = Shut | Open({ by: str, turns: List[int] })
  var state: State
  var label: { tag: str, value: int }
  var visits: str -> Set[(int, bool)]
  action init = all { state' = Shut, label' = { tag: "Shut", value: 0 }, visits' = Map("a" -> Set(), "b" -> Set()) }
  action open(who) = all {
    state == Shut, state' = Open({ by: who, turns: [label.value] }), label' = label,
    visits' = visits.setBy(who, seen => seen.union(Set((label.value, true)))),
  }
  action shut = all { state != Shut, state' = Shut, label' = { ...label, value: label.value + 1 }, visits' = visits }
  action step = { nondet who = Set("a", "b").oneOf()  any { open(who), shut } }
  val fresh = label.value < 2
}"#;

#[test]
fn quint_values_are_matched_and_shown_as_quint_has_them() {
    let project = Project::new().with("door.qnt", DOOR);
    let trace = project.run("check door.qnt --inv fresh --json").exits(12).json()["trace"].take();
    assert_round_trip(&project, "door.qnt", &trace, "state");
    assert_round_trip(&project, "door.qnt", &generated(&project, "door.qnt")[0], "label");
    let log = r##"{"mbt::actionTaken": "init", "state": {"tag": "Shut", "value": {"#tup": []}}}
        {"action": "open", "args": ["b"], "state": {"value": {"by": "b", "turns": [1]}, "tag": "Open"}}"##;
    let run = project.with("log", log).run("validate door.qnt --trace log").exits(13);
    run.complains(&[
        r#"open("b") gives state = Open({ by: "b", turns: [0] }), but the log has Open({ by: "b", turns: [1] })"#,
    ]);
}

#[test]
fn quint_names_an_action_at_any_depth() {
    let spec = "module m { var x: int  action init = x' = 0  action go(n) = x' = n  action up = go(x + 1)
        action reset = go(0)  action step = any { up, if (x > 1) all { x < 9, reset } else go(7) } }";
    for (names, code) in [(["up", "m::up", "reset"], 0), (["up", "", "go"], 0), (["up", "up", "up"], 13)] {
        let entry = |(name, x)| format!("{}\n", json!({"mbt::actionTaken": name, "x": x}));
        let log: String = ["init"].iter().chain(&names).zip([0, 1, 2, 0]).map(entry).collect();
        Project::new().with("m.qnt", spec).with("log", log).run("validate m.qnt --trace log").exits(code);
    }
}

#[test]
fn choices_too_wide_to_go_through_are_read_off_the_log() {
    let body = "VARIABLES grid, sum, die\nInit == grid \\in [1..40 -> BOOLEAN] /\\ sum = 5 /\\ die = 1\n\
        Next == \\E k \\in 0..10^40 : sum' = sum + k /\\ die' = RandomElement(1..6) /\\ UNCHANGED grid";
    let project = Project::new().with_module("M", body);
    let result = project.run("simulate M.tla --inv sum<10^40 --seed 1 --json").exits(12);
    let project = project.with("result.json", &result.out);
    project.run("validate M.tla --trace result.json").exits(0);
    // Not having found a step is no proof that there is none.
    let mut trace = result.json()["trace"].take();
    trace["states"][1]["sum"] = json!(-1);
    project.with("t.json", trace.to_string()).run("validate M.tla --trace t.json").exits(152);
}

#[test]
fn a_simulation_notes_the_draws_that_its_states_do_not_show() {
    let body = "VARIABLES x, n\nInit == \\E a \\in 1..10^30 : x = 3 * a /\\ n = 0\n\
        Next == \\E a, b \\in 1..10^30 : x' = a * b /\\ n' = n + 1";
    let project = Project::new().with_module("M", body);
    let result = project.run("simulate M.tla --inv n<2 --seed 1 --json").exits(12);
    project.with("t.json", &result.out).run("validate M.tla --trace t.json").exits(0).says(&["3 entries"]);
}

#[test]
fn only_a_step_that_draws_leaves_a_rejection_in_doubt() {
    let body = "VARIABLE x\nInit == x = RandomElement(1..6)\nRoll == x' = RandomElement(1..6)\nKeep == x' = x\nNext == Roll \\/ Keep";
    for (action, x, code) in [("Roll", 5, 0), ("Keep", 5, 13), ("Roll", 7, 152)] {
        let log = format!("{}\n{}", json!({"x": 2}), json!({"action": action, "x": x}));
        Project::new().with_module("M", body).with("log", log).run("validate M.tla --trace log").exits(code);
    }
}

#[test]
fn entries_may_say_little_and_cover_any_number_of_steps() {
    for (log, options, entries) in [
        (r#"{"x": 0}|{"x": 0}|{"x": 2}|{}|{"state": {"x": 1}}"#, "", None),
        (r#"{"action": "Up", "args": [2]}|{"action": "Down"}|{"action": "Up", "x": 1}"#, "", None),
        (r#"{"action": "Up", "args": [2]}|{"action": "Up"}"#, "", Some(1)),
        (r#"{"action": "Up", "args": [3]}"#, "", Some(0)),
        (r#"{"action": "Init", "x": 1}|{"action": "Next", "x": 3}|{"action": "Never"}"#, "", Some(2)),
        (r#"{"x": 2}"#, "", Some(0)),
        (r#"{"x": 2, "steps": 1}"#, "", None),
        (r#"{"x": 0}|{"x": 3}"#, "", Some(1)),
        (r#"{"x": 0}|{"x": 3}|{"action": "Up", "x": 2}"#, "--max-steps 2", None),
        (r#"{"x": 0}|{"x": 3, "steps": 2}|{"x": 3, "steps": [0, 1]}|{"x": 3, "steps": [1, 2]}"#, "", Some(3)),
        (r#"{"x": 0}|{"x": 1, "steps": 0}"#, "", Some(1)),
        (r#"{"note": {"seen": [1], "text": "say \"hi\""}, "at": 0.5}"#, "--ignore at", None),
        (r#"{"note": {"seen": [1, 2], "text": "say \"hi\""}}"#, "", Some(0)),
    ] {
        let result = validate(log.replace('|', "\n"), &format!("{options} --json"))
            .exits(if entries.is_some() { 13 } else { 0 })
            .json();
        assert_eq!(result["entries"], entries.unwrap_or(log.split('|').count()), "{log}");
    }
}

#[test]
fn a_rejection_shows_the_prefix_the_line_and_each_action() {
    let run = validate("{\"x\": 0}\n{\"x\": 1}\n\n{\"x\": 7}\n", "").exits(13);
    let run = run.says(&["longest accepted prefix", "2 states", "Up(1)", "property: entry 3 of the log, on line 4"]);
    run.complains(&[
        "log:4:1",
        "{\"x\": 7}",
        "Up(1) gives x = 2, but the log has 7",
        "Down is not enabled",
        "x >= 2",
        "Never is not",
    ]);
    validate(r#"{"action": "Jump"}"#, "").exits(13).complains(&["no action Jump"]);
}

#[test]
fn a_long_log_keeps_only_the_end_of_its_prefix() {
    let log = "{\"x\": 0}\n{\"x\": 2}\n".repeat(1600) + "{\"x\": 3}\n";
    let result = validate(&log, "--json").exits(13).json();
    assert_eq!([&result["entries"], &result["omitted"], &result["line"]], [3200, 2200, 3201]);
    validate(&log, "").says(&["3,200 states", "3189  Down", "State 3200 in full"]);
}

#[test]
fn a_malformed_log_names_its_line_and_field() {
    for (entry, complaint) in [
        (r#"{"x": 1"#, "not JSON"),
        (r#"[1]"#, "expected an object"),
        (r#"{"y": 1}"#, "field y: the spec has no such variable"),
        (r#"{"x": 1.5}"#, "field x: expected an integer"),
        (r##"{"state": {"note": {"seen": {"#set": [1, null]}}}}"##, "field state.note.seen.#set[1]: null"),
        (r##"{"x": {"#bigint": "1_0"}}"##, "field x.#bigint"),
        (r#"{"action": 3}"#, "field action"),
        (r#"{"args": [1]}"#, "field args"),
        (r#"{"steps": [2, 1]}"#, "field steps"),
        (r#"{"x": 1, "state": {"x": 1}}"#, "given twice"),
    ] {
        let result = validate(format!("{{}}\n\n{entry}\n"), "--json").exits(150).json();
        assert_eq!((&result["diagnostics"][0]["file"], &result["diagnostics"][0]["line"]), (&json!("log"), &json!(3)));
        assert!(result["diagnostics"][0]["message"].as_str().unwrap().contains(complaint), "{result}");
    }
    validate("{\"vars\": [],\n\"states\": [{},\n{\"x\": null}]}", "").exits(150).complains(&["states[1].x", "log:3"]);
    validate("{\"states\": [{}],\n\"loop\": 1}", "").exits(150).complains(&["field loop", "log:2"]);
    validate("{\"x\": 0\n{\"x\": 1}\n", "").exits(150).complains(&["not JSON", "log:1"]);
    validate("\n", "").exits(150).complains(&["no entries"]);
    Project::climb("").run("validate Climb.tla --trace gone").exits(150).complains(&["cannot read gone"]);
}

#[test]
fn blank_lines_a_bom_and_crlf_change_nothing() {
    for log in ["{\"x\": 0}\n{\"x\": 2}\n{\"x\": 3}", "{\"states\": [\n{\"x\": 0},\n{\"x\": 2},\n{\"x\": 3}]}"] {
        let windows = format!("\u{feff}\r\n{}\r\n\r\n", log.replace('\n', "\r\n \r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [log.as_bytes(), windows.as_bytes(), &utf16] {
            assert_eq!(validate(bytes, "--json").exits(13).json()["entries"], 2);
        }
    }
}

#[test]
fn generated_traces_cover_what_was_asked() {
    let project = Project::climb("");
    let steps = |line: &str| {
        let traces = generated(&project, line);
        let pairs = traces.iter().flat_map(|trace| trace["states"].as_array().unwrap().windows(2));
        let x = |state: &Value| state["x"]["#bigint"].as_str().unwrap().to_owned();
        let steps =
            pairs.map(|pair| format!("{}{}{}", x(&pair[0]), pair[1]["#meta"]["action"].as_str().unwrap(), x(&pair[1])));
        Vec::from_iter(steps.collect::<std::collections::BTreeSet<_>>())
    };
    assert_eq!(steps("Climb.tla --cover transitions"), ["0Up1", "0Up2", "1Up2", "1Up3", "2Down0", "3Down0"]);
    assert_eq!(steps("Climb.tla"), ["0Up2", "2Down0"]);
    assert_eq!(steps("Climb.tla --reach x=3"), ["1Up3"]);
    project.run("generate Climb.tla --output out").exits(153).complains(&["--replace"]);
    project.run("generate Climb.tla --output out --replace --reach x=4").exits(13);
    assert!(project.path("out/trace-0001.itf.json").exists());
    project.run("generate Climb.tla --output all").exits(0).says(&["Never fired: Never", "wrote 1 trace"]);
    project.run("generate Climb.tla --output part --cover transitions --max-states 3").exits(152);
}

#[test]
fn the_worked_example_finds_its_planted_bug_both_ways() {
    let traces = generated(&lru(), "Lru.tla --cover transitions");
    assert_eq!(traces.iter().try_for_each(|trace| harness::replay(trace, false)), Ok(()));
    assert!(
        traces.iter().any(|trace| harness::replay(trace, true).is_err_and(|difference| difference.contains("Put")))
    );
    for (has_bug, code) in [(false, 0), (true, 13)] {
        let log: String = harness::log(300, has_bug).map(|entry| format!("{entry}\n")).collect();
        lru().with("log", log).run("validate Lru.tla --trace log").exits(code);
    }
}
