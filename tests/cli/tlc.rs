//! `kripke tlc`. The expected lines are those that TLC prints.

use crate::{CLIMB, Project, assert_in_order};
use serde_json::{Value, json};

const SUCCESS: &str = "Model checking completed. No error has been found.\n";
const TOTALS: &str = "\n8 states generated, 4 distinct states found, 0 states left on queue.\n";

#[test]
fn success_has_the_lines_that_scripts_match() {
    Project::climb("").run("tlc -workers auto -fp 3 -cleanup Climb").exits(0).says(&[
        "Finished computing initial states: 2 distinct states generated at ",
        SUCCESS,
        TOTALS,
        "The depth of the complete state graph search is 2.\nFinished in ",
    ]);
}

#[test]
fn a_violation_has_its_behaviour() {
    let project = Project::climb("INVARIANT Low");
    let step = "State 2: <Up(2) line 5, col 11 to line 5, col 48 of module Climb>\n/\\ x = 3\n";
    project.run("tlc Climb.tla").exits(12).omits(SUCCESS).says(&[
        "Error: Invariant Low is violated.\nError: The behavior up to this point is:\nState 1: <Initial predicate>\n",
        &format!("{step}/\\ note = "),
    ]);
    project.run("tlc Climb.tla -difftrace").exits(12).says(&[&format!("{step}\n")]);
}

#[test]
fn each_failure_has_its_message_and_exit_code() {
    for (config, flags, code, message) in [
        ("", "-inv x>0", 12, " is violated by the initial state:\n/\\ x = 0\n"),
        ("", "-invlevel 2", 12, "State 2: <Up("),
        ("PROPERTY Rises", "", 13, "Error: Action property Rises is violated.\n"),
        ("PROPERTY Settles", "", 13, "Error: Temporal property Settles was violated.\n"),
        ("PROPERTY Settles", "", 13, "\nBack to state "),
        ("INVARIANT Undefined", "", 76, "Error: Evaluating invariant Undefined failed.\n"),
        ("INVARIANT Undefined", "", 76, "\n1. Line 14, column 13 to line 14, column 20 in Climb\n"),
        ("", "-inv Assert(x<3,x)", 14, "FALSE; the second argument was:\n3\n"),
        ("INVARIANT Absent", "", 151, "Absent"),
        ("", "-config Absent", 151, "Absent.cfg"),
        ("", "-fast", 1, "unrecognized option: -fast"),
        ("", "-dfid", 1, "-dfid"),
    ] {
        Project::climb(config).run(&format!("tlc Climb {flags}")).exits(code).says(&[message]).omits(SUCCESS);
    }
}

#[test]
fn the_configuration_must_exist() {
    Project::new().with("Climb.tla", CLIMB).run("tlc Climb").exits(151).says(&["Climb.cfg"]);
}

#[test]
fn deadlock_turns_the_check_off() {
    let body = "VARIABLE n\nInit == n = 0\nNext == n < 1 /\\ n' = 1\nAfter == PrintT(\"over\") /\\ FALSE";
    let project = Project::new().with_module("M", body).with("M.cfg", "INIT Init NEXT Next");
    project.run("tlc M").exits(11).says(&["Error: Deadlock reached.\n", "<Initial predicate>\nn = 0\n"]);
    project.run("tlc M -deadlock").exits(0);
    project.run("tlc M -deadlock -postCondition M!After -userFile log").exits(10).omits("over");
    assert_eq!(project.read("log"), "\"over\"\n");
}

#[test]
fn continue_shows_each_violation_once_and_fails() {
    let run = Project::climb("").run("tlc Climb -continue -inv x<2").exits(12).says(&[TOTALS]).omits(SUCCESS);
    assert_eq!(run.out.matches(" is violated.\n").count(), 2, "{}", run.out);
}

#[test]
fn tool_messages_are_framed_in_order() {
    let run = Project::climb("").run("tlc Climb -tool").exits(0);
    let codes = |mark| run.out.lines().filter_map(move |line| line.strip_prefix(mark)?.get(..4)).collect::<Vec<_>>();
    let (mut opened, closed) = (codes("@!@!@STARTMSG "), codes("@!@!@ENDMSG "));
    assert_eq!(opened, closed);
    opened.retain(|&code| code != "2200");
    assert_eq!(opened, ["2262", "2187", "2220", "2219", "2185", "2189", "2190", "2193", "2199", "2194", "2186"]);
    Project::climb("PROPERTY Settles").run("tlc Climb -tool").exits(13).says(&[
        "STARTMSG 2116:1",
        "STARTMSG 2217:4 @!@!@\n1: <Initial predicate>\n",
        "STARTMSG 2122:4",
        ": Back to state: <",
    ]);
}

#[test]
fn coverage_counts_each_action_even_if_never_taken() {
    Project::climb("").run("tlc Climb -coverage 1").exits(0).says(&[
        "<Init line 4, col 1 to line 4, col 4 of module Climb>: 2:2\n",
        "<Up line 5, col 1 to ",
        ">: 2:4\n<Down line 6, col 1 to line 6, col 4 of module Climb>: 0:2\n",
        "<Never line 7, col 1 to line 7, col 5 of module Climb>: 0:0\n",
    ]);
}

#[test]
fn dump_writes_the_whole_graph() {
    let project = Project::climb("");
    project.run("tlc Climb -dump all").exits(0);
    assert_in_order(&project.read("all.dump"), &["State 1:\n/\\ x = 0\n", "State 4:\n/\\ x = 3\n"]);
    project.run("tlc Climb -dump dot,actionlabels,colorize graph").exits(0);
    let graph = project.read("graph.dot");
    assert_eq!(
        [" -> ", "[label=\"/\\\\ x", "style = filled", "\"Up(2)\""].map(|part| graph.matches(part).count()),
        [6, 4, 2, 2]
    );
}

#[test]
fn coverage_counts_steps_that_a_constraint_refuses() {
    let body = "VARIABLE n\nInit == n = 0\nStep == n' = n + 1\nLeap == n' = 9\nNext == Step \\/ Leap\nSmall == n < 3";
    let project = Project::new().with_module("M", body).with("M.cfg", "INIT Init NEXT Next CONSTRAINT Small");
    project.run("tlc M -coverage 0").exits(0).says(&["<Step ", ">: 2:3\n<Leap ", ">: 0:3\n"]).omits("Warning");
}

#[test]
fn a_dump_of_an_infinite_model_ends_after_a_violation() {
    let project = Project::new().with_module("M", "VARIABLE n\nInit == n = 0\nNext == n' = n + 1");
    let project = project.with("M.cfg", "INIT Init NEXT Next");
    project.run("tlc M -inv n<3 -dump all").exits(12);
    assert_in_order(&project.read("all.dump"), &["State 4:\nn = 3\n"]);
}

#[test]
fn recovering_needs_a_checkpoint() {
    Project::climb("").run("tlc Climb -recover absent").exits(255).says(&["absent"]).omits(SUCCESS);
}

#[test]
fn a_saved_trace_replays() {
    let project = Project::climb("INVARIANT Low").with("Free.cfg", "SPECIFICATION Spec");
    project
        .run("tlc Climb -dumpTrace json t.json -dumptrace tlc t.tlc")
        .exits(12)
        .says(&["written: t.json", "written: t.tlc"]);
    let saved: Value = serde_json::from_str(&project.read("t.json")).unwrap();
    assert_eq!(saved["counterexample"]["state"][1], json!([2, {"x": 3, "note": {"text": "say \"hi\"", "seen": [1]}}]));
    assert_eq!(saved["counterexample"]["action"][0][1]["context"], json!({"by": 2}));
    for trace in ["json t.json", "tlc t.tlc"] {
        project.run(&format!("tlc Climb -loadTrace {trace}")).exits(12).says(&["x = 1", "x = 3"]);
        project.run(&format!("tlc Climb -config Free -loadTrace {trace}")).exits(0).says(&[" 2 distinct states found"]);
    }
    project.run("tlc Climb -loadTrace json Climb.cfg").exits(255).says(&["cannot load the trace Climb.cfg"]);
}

#[test]
fn a_trace_saved_as_a_module_can_be_read() {
    let project = Project::climb("INVARIANT Low");
    project.run("tlc Climb -dumpTrace tla A.tla -dumpTrace tlcplain B.tla -dumpTrace tlcaction C.tla").exits(12);
    assert_eq!(project.run("eval {s[2].x:s\\in(CounterExample.state)} A.tla").exits(0).out, "{1, 3}\n");
    assert_eq!(project.run("eval Trace[2].x B.tla").exits(0).out, "3\n");
    project.run("parse C.tla").exits(0);
}

#[test]
fn no_output_replaces_the_model() {
    let project = Project::climb("INVARIANT Low");
    for flags in ["-dumpTrace tla ./Climb.tla", "-userFile Climb.tla", "-userFile Climb.cfg"] {
        project.run(&format!("tlc Climb {flags}")).exits(255).says(&["will not be overwritten"]);
    }
    assert_eq!(project.read("Climb.tla"), CLIMB);
}
