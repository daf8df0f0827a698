//! The binary under the names `java` and `tlc`.
#![cfg(unix)]

use crate::{BINARY, Project, Run};
use std::fs;
use std::os::unix::fs::symlink;

/// Runs the binary through a link of that name. Only the project's own folders are on the search path.
fn launch(project: &Project, name: &str, line: &str) -> Run {
    let link = project.path("bin").join(name);
    if !link.exists() {
        fs::create_dir_all(project.path("bin")).unwrap();
        symlink(BINARY, &link).unwrap();
    }
    let search_path = std::env::join_paths([project.path("bin"), project.path("jdk")]).unwrap();
    project.command(link, line).env("PATH", search_path).output().unwrap().into()
}

#[test]
fn the_version_is_on_standard_error() {
    launch(&Project::new(), "java", "-version").exits(0).complains(&["version \"21\""]);
}

#[test]
fn each_way_to_start_tlc_checks_the_model() {
    let project = Project::climb("INVARIANT Low");
    let editor = "-cp a.jar:b.jar -XX:+UseParallelGC -DTLA-Library= tlc2.TLC Climb.tla -tool -modelcheck \
                  -config Climb.cfg -fp 7 -dumptrace tlc t.tlc -workers 1 -coverage 1";
    for (name, line) in [("tlc", "Climb"), ("java", "-Xmx1g -jar tools/tla2tools.jar Climb"), ("java", editor)] {
        launch(&project, name, line).exits(12).says(&["Invariant Low is violated."]);
    }
}

#[test]
fn sany_marks_an_error_in_a_library() {
    let project = Project::new()
        .with("M.tla", "---- MODULE M ----\nEXTENDS Lib\n====")
        .with("lib/Lib.tla", "---- MODULE Lib ----\nOne == Unknown\n====");
    for search in ["-DTLA-Library=lib", "-cp a.jar:lib"] {
        launch(&project, "java", &format!("{search} tla2sany.SANY M.tla")).exits(255).says(&[
            "Parsing file /",
            "/lib/Lib.tla\nSemantic processing of module Lib\n\n*** Errors: 1\n",
            "\nline 2, col 8 to line 2, col 14 of module Lib\n",
        ]);
    }
}

#[test]
fn pluscal_is_translated_in_place() {
    let algorithm = |body| format!("(* --algorithm A variable n = 0; begin\n{body}\nend algorithm *)");
    let project =
        Project::climb("").with_module("Good", &algorithm("n := 1;")).with_module("Bad", &algorithm("n := ;"));
    launch(&project, "java", "pcal.trans -nocfg Good.tla").exits(0);
    project.run("check Good.tla --inv n=0").exits(12);
    assert!(project.read("Good.tla").contains("BEGIN TRANSLATION"));
    launch(&project, "java", "pcal.trans -nocfg Bad.tla").exits(255).says(&["error:\n -- ", " at line 3, column "]);
    launch(&project, "java", "pcal.trans Climb.tla").exits(255).says(&["--algorithm not found"]);
    launch(&project, "java", "pcal.trans -wf Good.tla").exits(1).complains(&["-wf"]);
}

#[test]
fn other_tools_go_to_a_real_java() {
    let project = Project::new();
    launch(&project, "java", "tla2tex.TLA M.tla").exits(1).complains(&["tla2tex.TLA", "no Java"]);
    fs::create_dir(project.path("jdk")).unwrap();
    symlink("/bin/sh", project.path("jdk/java")).unwrap();
    launch(&project.with("script", "echo \"real $1\"; exit 7"), "java", "script M.tla").exits(7).says(&["real M.tla"]);
}
