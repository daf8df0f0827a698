//! `kripke repl`, fed from a file.

use super::{BINARY, Project, Run};

fn repl(project: &Project, arguments: &str, script: &str) -> Run {
    std::fs::write(project.path("script"), script).unwrap();
    let input = std::fs::File::open(project.path("script")).unwrap();
    project.command(BINARY, &format!("repl {arguments}")).stdin(input).output().unwrap().into()
}

#[test]
fn definitions_build_on_each_other_and_can_be_replaced() {
    let script = "\u{feff}N == 3\r\nTwice(n) ==\n  2 * n \\* (\nTwice(N)\nN == 4\nN == Oops\nTwice(N)\na ++ b == {a,\n b}\n1 ++ 2\n\
        LET k == 5 IN k\n\"(==\"\nRECURSIVE F(_) F(n) == IF n = 0 THEN 1 ELSE n * F(n - 1)\nF(N)\n:quit\n99\n";
    let run = repl(&Project::new(), "", script).exits(150).complains(&["Oops"]);
    assert_eq!(run.out, "6\n8\n{1, 2}\n5\n\"(==\"\n24\n");
}

#[test]
fn a_model_is_stepped_through_and_back() {
    let project = Project::climb("INVARIANT Low");
    let script = ":load Climb.tla\n:actions\n:step 2\n:actions\n:step 1\nx + 40\n:back\nx + 40\nUp(2)\nDown\n:trace\n:save t.json\n";
    let run = repl(&project, "", script).exits(12);
    run.says(&[
        "2  initial state",
        "1  Up(1)",
        "x = 2",
        "2  Up(2)",
        "42",
        "41",
        "Up(2)",
        "Low is violated",
        "3  Down",
        "Up(2)",
        "Down",
    ]);
    project.run("validate Climb.tla --trace t.json").exits(0).says(&["3 entries"]);
}

#[test]
fn a_wrong_entry_is_explained_and_the_session_goes_on() {
    let script =
        "x\n:back\n:state\n:step 9\n:step\nNever\n:jump\n1 \\div 0\n:save Climb.tla\n:load Gone.tla\nShare(2)\n";
    let run = repl(&Project::climb(""), "Climb.tla", script).exits(75).says(&["initial state", "3\n"]);
    run.complains(&[
        "none yet",
        "up to 0",
        "no state yet",
        "from 1 to 2",
        "no such step",
        "no command",
        "div",
        "cannot write",
        "Gone.tla",
    ]);
}

#[test]
fn quint_is_evaluated_and_stepped_through() {
    let script = "pure def twice(n) =\n  2 * n\nSet(1, 2).map(twice)\nvar x: int\nx' = 4\nx' = twice(x)\n[x]\n";
    repl(&Project::new(), "--quint", script).exits(0).says(&["Set(2, 4)", "x = 4", "x = 8", "[8]"]);

    let project = Project::new().with("door.qnt", super::validate::DOOR);
    let script = "init\n:actions\nopen(\"b\")\n:step open(\"a\")\n:step\n:back\nstate\nshut\n:save t.json\n";
    let run = repl(&project, "door.qnt", script).exits(75).complains(&["no such step"]);
    run.says(&[
        "state = Shut",
        "open(\"a\")",
        "true",
        "by: \"b\"",
        "false",
        "3  shut",
        "Open({ by: \"b\", turns: [0] })\n",
    ]);
    project.run("validate door.qnt --trace t.json").exits(0).says(&["3 entries"]);
}
