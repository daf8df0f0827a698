//! `check`, `parse` and `eval`.

use crate::{BINARY, CLIMB, Project, Run};
use serde_json::json;

const ENDLESS: &str = "VARIABLE n\nInit == n = 0\nNext == n' = n + 1 /\\ (n = 0 => PrintT(\"under way\"))";

#[test]
fn a_sound_model_gets_its_counts() {
    let project = Project::climb("");
    project.run("check Climb.tla").exits(0).says(&["ok:", "4 distinct states, 8 generated, depth 2", "collision"]);
    for options in ["", "--workers 1", "--workers 5", "--no-specialise", "--memory 64M"] {
        let result = project.run(&format!("check Climb.tla --json {options}")).exits(0).json();
        assert_eq!(
            json!([result["verdict"], result["distinct"], result["generated"], result["depth"]]),
            json!(["ok", 4, 8, 2])
        );
    }
}

#[test]
fn a_counterexample_names_actions_changes_and_the_false_part() {
    Project::climb("INVARIANT Low").run("check Climb.tla").exits(12).says(&[
        "Counterexample, 2 states",
        "x = 1",
        "Up(2)  Climb.tla:5",
        "* x = 3  (was 1)\nState 2 in full",
        "invariant Low is violated",
        "Climb.tla:11:",
        "x < limit",
        "false for limit = 3",
    ]);
}

#[test]
fn a_trace_is_in_itf() {
    let result = Project::climb("").run("check Climb.tla --inv Low --json").exits(12).json();
    let (trace, last) = (&result["trace"], &result["trace"]["states"][1]);
    assert_eq!((&result["violated"], &trace["vars"], trace.get("loop")), (&json!("Low"), &json!(["x", "note"]), None));
    assert_eq!(last["x"], json!({"#bigint": "3"}));
    assert_eq!(last["note"], json!({"text": "say \"hi\"", "seen": {"#set": [{"#bigint": "1"}]}}));
    assert_eq!(last["#meta"]["arguments"], json!([{"#bigint": "2"}]).to_string());
}

#[test]
fn a_lasso_shows_its_loop() {
    let project = Project::climb("PROPERTY Settles");
    project.run("check Climb.tla").exits(13).says(&["The loop begins", "Back to state", "Settles is violated"]);
    assert!(project.run("check Climb.tla --json").exits(13).json()["trace"]["loop"].is_u64());
}

#[test]
fn an_evaluation_error_has_its_line_its_callers_and_its_behaviour() {
    let run = Project::climb("INVARIANT Undefined").run("check Climb.tla").exits(75);
    run.says(&["led to the error", "x = 3"]).complains(&["Climb.tla:14:", "6 \\div n", "Share(3 - x)"]);
}

#[test]
fn each_verdict_has_its_exit_code() {
    for (next, more, verdict, code) in [
        ("UNCHANGED n", "ASSUME 1 > 2", "assumption", 10),
        ("n < 2 /\\ n' = n + 1", "", "deadlock", 11),
        ("Assert(n < 2, \"high\") /\\ n' = n + 1", "", "assertion", 14),
        ("n' = <<>>[1]", "", "eval-error", 75),
        ("n' = m", "", "parse-error", 150),
        ("n' = K", "", "config-error", 151),
    ] {
        let constant = if next.contains('K') { "CONSTANT K" } else { "" };
        let body = format!("{constant} VARIABLE n\nInit == n = 0\nNext == {next}\n{more}");
        assert_eq!(
            Project::new().with_module("M", &body).run("check M.tla --json").exits(code).json()["verdict"],
            verdict
        );
    }
}

#[test]
fn flags_replace_a_configuration() {
    let body = "CONSTANT N VARIABLE n\nStart == n = 0\nStep == n < N /\\ n' = n + 1";
    let project = Project::new().with_module("M", body);
    let model = "check M.tla --init Start --next Step --const N=2+3 --no-deadlock";
    project.run(model).exits(0).says(&["6 distinct states"]);
    project.run(&format!("{model} --inv n>=0,n<4")).exits(12).says(&["5 states"]);
}

#[test]
fn print_stays_out_of_the_json() {
    let project = Project::new().with_module("M", "ASSUME PrintT(42)\nVARIABLE n\nInit == n = 0\nNext == n' = n");
    project.run("check M.tla").exits(0).says(&["42\n", "ok:"]);
    assert_eq!(project.run("check M.tla --json").exits(0).complains(&["42\n"]).json()["verdict"], "ok");
}

#[test]
fn stats_name_each_formula_with_its_line() {
    let run = Project::climb("").run("check Climb.tla --stats").exits(0);
    run.says(&["evaluated", "Up", "Climb.tla:5"]).says(&["Down", "Climb.tla:6"]);
}

#[test]
fn a_time_limit_is_never_ok() {
    let run = Project::new().with_module("M", ENDLESS).run("check M.tla --time-limit 0.1 --json");
    assert_eq!(run.exits(152).json()["verdict"], "incomplete");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_search_with_its_counts() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};
    for signal in ["INT", "TERM"] {
        let project = Project::new().with_module("M", ENDLESS);
        let mut command = project.command(BINARY, "check M.tla --json --time-limit 600");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("under way")));
        assert!(
            Command::new("sh").args(["-c", &format!("kill -s {signal} {}", child.id())]).status().unwrap().success()
        );
        let result = Run::from(child.wait_with_output().unwrap()).exits(152).json();
        assert!(result["distinct"].as_u64().unwrap() > 0 && result["seconds"].as_f64().unwrap() < 600.0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_lost_result_is_a_system_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let project = Project::climb("");
    let run = Run::from(project.command(BINARY, "check Climb.tla").stdout(full).output().unwrap());
    run.exits(153).complains(&["cannot write to standard output"]);
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let project =
        Project::new().with("Climb.tla", saved(CLIMB)).with("Climb.cfg", saved("SPECIFICATION Spec\nINVARIANT Low\n"));
    let (found, clean) = (project.run("check Climb.tla"), Project::climb("INVARIANT Low").run("check Climb.tla"));
    assert_eq!(found.exits(12).out.split("\ninvariant:").next(), clean.out.split("\ninvariant:").next());
}

#[test]
fn a_wrong_call_is_refused() {
    let project = Project::climb("");
    for option in
        ["--workers 0", "--memory lots", "--const N", "--time-limit soon", "--spec Spec --init Init", "--fast"]
    {
        project.run(&format!("check Climb.tla {option}")).exits(2).complains(&["error:"]);
    }
    project.run("check Absent.tla").exits(150).complains(&["Absent.tla"]);
    project.run("check Climb.tla --config Absent.cfg").exits(151).complains(&["Absent.cfg"]);
}

#[test]
fn parse_points_at_a_misspelt_name() {
    let project = Project::new().with_module("M", "Limit == 3\nTwice == 2 * Limt");
    project.run("parse M.tla --syntax-only").exits(0);
    project.run("parse M.tla").exits(150).complains(&["M.tla:3:14", "Twice == 2 * Limt"]).complains(&["Limit"]);
    let error = &project.run("parse M.tla --json").exits(150).json()["diagnostics"][0];
    assert_eq!(
        json!([error["severity"], error["file"], error["line"], error["column"]]),
        json!(["error", "M.tla", 3, 14])
    );
}

#[test]
fn eval_gives_a_value() {
    let project = Project::new().with_module("M", "CONSTANT N\nSquare == N * N");
    assert_eq!(project.run("eval 2^70").exits(0).out, "1180591620717411303424\n");
    assert_eq!(project.run("eval -1..1 --json").exits(0).json()["value"]["#set"][0], json!({"#bigint": "-1"}));
    assert_eq!(project.run("eval Square+1 M.tla --const N=7").exits(0).out, "50\n");
    project.run("eval Head(<<>>)").exits(75).complains(&["Head(<<>>)"]);
}
