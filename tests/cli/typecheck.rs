//! `kripke typecheck`.

use super::Project;

#[test]
fn the_types_of_declarations_are_shown() {
    let project = Project::climb("");
    project.run("typecheck Climb.tla").exits(0).says(&["x: Int\nnote: { seen: Set(Int), text: Str }\nok:"]);
    assert_eq!(project.run("typecheck Climb.tla --json").exits(0).json()["types"]["x"], "Int");
}

#[test]
fn a_type_error_has_its_own_verdict_and_a_place() {
    let project = Project::new().with_module("Wrong", "VARIABLE\n  \\* @type: Str;\n  x\nInit == x = 1");
    project.run("typecheck Wrong.tla").exits(120).complains(&["expected `Str`, found `Int`", "Wrong.tla:5:13"]);
    let result = project.run("typecheck Wrong.tla --json").exits(120).json();
    assert_eq!((&result["verdict"], &result["diagnostics"][0]["line"]), (&"type-error".into(), &5.into()));
    project.run("typecheck Missing.tla").exits(150);
}
