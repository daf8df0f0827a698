//! `kripke translate`, and PlusCal in `kripke check`.

use super::Project;
use std::fs;

/// Two unprotected increments: 13 states, in some of which one is lost.
const RACE: &str = r#"---- MODULE Race ----
EXTENDS Integers, Sequences, TLC \* café
(* --algorithm Race {
  variable total = 0;
  fair process (Adder \in {1, 2}) variable seen; {
    Read: seen := total;
    Write: total := seen + 1
  }
} *)
Exact == (\A p \in {1, 2} : pc[p] = "Done") => total = 2
====
"#;

fn project(module: impl AsRef<[u8]>) -> Project {
    Project::new().with("Race.tla", module)
}

fn algorithm(text: &str) -> Project {
    project(format!("---- MODULE Race ---- EXTENDS Integers, Sequences, TLC\n(* --algorithm A {text} *)\n====\n"))
}

#[track_caller]
fn assert_states(project: &Project, count: u64) {
    let result = project.run("check Race.tla --json").exits(0).json();
    assert_eq!((result["distinct"].as_u64(), &result["diagnostics"]), (Some(count), &serde_json::json!([])));
}

#[test]
fn check_needs_no_translation_and_writes_none() {
    let project = project(RACE);
    assert_states(&project, 13);
    project.run("check Race.tla --spec Spec --property Termination").exits(0);
    project.run("check Race.tla --inv Exact").exits(12);
    assert_eq!(project.read("Race.tla"), RACE);
    project.with("Outer.tla", "---- MODULE Outer ---- EXTENDS Race ====").run("check Outer.tla --inv Exact").exits(12);
}

#[test]
fn later_errors_are_shown_in_the_algorithm() {
    let cases = [
        ("seen + 1", "seen + unknown", 150, 7),
        ("seen + 1", "seen + * 1", 150, 7),
        ("seen + 1", "1 \\div seen", 75, 7),
        ("seen := total", "assert total = 1", 14, 6),
        ("seen", "Len", 150, 5),
        ("total = 2", "total = unknown", 150, 10),
    ];
    for (old, new, code, line) in cases {
        let result = project(RACE.replace(old, new)).run("check Race.tla --json").exits(code).json();
        assert_eq!(result["diagnostics"][0]["line"], line, "{result}");
    }
}

#[test]
fn an_edited_algorithm_must_be_translated_again() {
    let project = project(RACE);
    project.run("translate Race.tla").exits(0);
    assert_states(&project, 13);
    let edited = project.read("Race.tla").replacen("seen + 1", "1", 1);
    let project = project.with("Race.tla", edited);
    project.run("check Race.tla").exits(150).complains(&["edited", "kripke translate"]);
    project.run("translate Race.tla").exits(0).says(&["wrote"]);
    project.run("translate Race.tla").exits(0).says(&["up to date"]);
    project.run("check Race.tla").exits(0);
}

#[test]
fn a_file_keeps_its_encoding_and_line_endings() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.chars().map(|c| c as u8).collect(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let clean = project(RACE);
    clean.run("translate Race.tla").exits(0);
    for encode in encodings {
        let saved = project(encode(RACE));
        assert_states(&saved, 13);
        saved.run("translate Race.tla").exits(0);
        assert_eq!(fs::read(saved.path("Race.tla")).unwrap(), encode(&clean.read("Race.tla")));
        assert_states(&saved, 13);
    }
}

#[test]
fn the_input_is_left_alone_with_output_or_after_an_error() {
    let project = project(RACE).with("Bad.tla", RACE.replace("Read:", "")).with_module("Plain", "");
    project.run("translate Race.tla --output Out.tla").exits(0);
    assert!(project.read("Out.tla").contains("Write(self) =="));
    project.run("translate Race.tla --output missing/Out.tla").exits(153).complains(&["cannot write"]);
    project.run("translate Bad.tla").exits(150).complains(&["needs a label", "Bad.tla:6:"]);
    project.run("translate Plain.tla").exits(150).complains(&["no PlusCal algorithm"]);
    assert_eq!([project.read("Race.tla"), project.read("Bad.tla")], [RACE.to_owned(), RACE.replace("Read:", "")]);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 4);
}

#[cfg(unix)]
#[test]
fn permissions_and_links_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = project(RACE);
    fs::set_permissions(project.path("Race.tla"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("Race.tla", project.path("Link.tla")).unwrap();
    project.run("translate Link.tla").exits(0);
    assert!(project.path("Link.tla").is_symlink() && project.read("Race.tla").contains("END TRANSLATION"));
    assert_eq!(fs::metadata(project.path("Race.tla")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_waiting_call_keeps_its_parameters_across_a_tail_call() {
    let text = "{ variable sum = 0;
        procedure Leaf() { l: return }
        procedure Add(n) { a: if (n = 0) { call Leaf(); return }; b: call Add(n - 1); c: sum := sum + n; return }
        { m: call Add(3); done: assert sum = 6 } }";
    assert_states(&algorithm(text), 14);
}

#[test]
fn each_process_chooses_from_its_own_set() {
    let text = "{ process (P \\in 1..3) variables top = self, v \\in 1..top; { a: assert v <= self } }";
    assert_states(&algorithm(text), 6 * 8);
}
