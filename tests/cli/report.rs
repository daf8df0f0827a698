//! Coverage, `--dot` and `--report`.

use super::{Project, assert_in_order};
use serde_json::json;
use std::path::PathBuf;

const HOSTILE: &str = r#"VARIABLE s
Init == s = "</script></pre><img src=x onerror='document.title=1'>"
Say(text) == s' = text
Next == Say("<b id=\"bold\">&amp;")  \* <script>document.title = 2</script>
Polite == s # "<b id=\"bold\">&amp;""#;

#[test]
fn an_action_that_never_fired_is_named_after_ok() {
    for options in ["", "--no-specialise"] {
        Project::climb("")
            .run(&format!("check Climb.tla {options}"))
            .exits(0)
            .says(&["Never fired: Never", "Climb.tla:7", "ok:"])
            .omits("Down");
    }
    Project::climb("INVARIANT Low").run("check Climb.tla").omits("Never fired");
}

#[test]
fn coverage_is_the_same_once_the_model_is_specialised() {
    let body = "VARIABLES x, y\nInit == x = 0 /\\ y = 0\n\
        Step == x' = (x + 1) % 50 /\\ y' = IF x > 60 THEN -1 ELSE y\n\
        Late == x = 49 /\\ y = 39 /\\ x' = 0 /\\ y' = 0\n\
        Dead == x > 3 /\\ y < 0 /\\ UNCHANGED <<x, y>>\n\
        Next == Step \\/ (y' = (y + 1) % 40 /\\ x' = x) \\/ Late \\/ Dead";
    let project = Project::new().with_module("M", body);
    for options in ["", "--no-specialise"] {
        let result = project.run(&format!("check M.tla --coverage --json {options}")).exits(0).json();
        let column = |list: &str, fields: [&str; 2]| {
            json!(Vec::from_iter(result[list].as_array().unwrap().iter().map(|row| fields.map(|field| &row[field]))))
        };
        assert_eq!(
            column("actions", ["name", "steps"]),
            json!([["Step", 2000], ["Next", 2000], ["Late", 1], ["Dead", null]])
        );
        let expected = json!([["-1", false], ["y < 0", true], ["UNCHANGED <<x, y>>", false], ["Dead", true]]);
        assert_eq!(column("uncovered", ["formula", "reached"]), expected);
    }
    project.run("check M.tla --coverage").says(&[
        "2,000  Step",
        "never  Dead",
        "never reached  -1",
        "never true  y < 0",
    ]);
}

#[test]
fn dot_has_the_graph_of_a_search_and_the_trace_of_a_simulation() {
    let project = Project::climb("");
    project.run("check Climb.tla --dot g.dot").exits(0);
    assert_eq!(project.read("g.dot").matches(" -> ").count(), 6);
    project.run("check Climb.tla --property Settles --dot g.dot").exits(13);
    assert_eq!(project.read("g.dot").matches(" -> ").count(), 6);
    project.run("simulate Climb.tla --inv x<2 --seed 1 --dot g.dot").exits(12);
    assert_eq!(project.read("g.dot").matches(" -> ").count(), 1);
}

#[test]
fn no_file_replaces_the_model_and_a_bad_path_fails_first() {
    let project = Project::climb("");
    project.run("check Climb.tla --report Climb.cfg").exits(153).complains(&["part of the model"]);
    project.run("check Climb.tla --dot gone/g.dot").exits(153).complains(&["cannot write"]).omits("states");
}

#[test]
fn the_report_has_every_part() {
    let project = Project::climb("");
    project.run("check Climb.tla --property Settles --report r.html").exits(13);
    let parts = [
        "Settles is violated",
        "class=\"looped\"",
        "for ever",
        "<ins>",
        "level 1: 2 states",
        "level 2: 2 states",
        "data-state=\"3\"",
        "class=\"never-true\">x &#62; 9",
    ];
    assert_in_order(&project.read("r.html"), &parts);
    project.run("simulate Climb.tla --runs 9 --report r.html").exits(0);
    assert_in_order(&project.read("r.html"), &["sampling, not proof", "Never fired: Never", "Coverage"]);
}

#[test]
fn the_report_of_a_comparison_has_both_engines() {
    let project = Project::new().with_module("M", "VARIABLE x\nInit == x = 0\nNext == x' = x + 1");
    project.run("compare M.tla --inv x<2 --report r.html").exits(12);
    let parts = ["comparison", "explicit engine", "symbolic engine", "Behaviour · explicit", "Behaviour · symbolic"];
    assert_in_order(&project.read("r.html"), &parts);
    project.run("compare M.tla --dot g.dot").exits(0);
    assert_eq!(project.read("g.dot").matches(" -> ").count(), 10);
}

fn hostile_report() -> Project {
    let project = Project::new().with_module("M", HOSTILE);
    project.run("check M.tla --inv Polite --report r.html").exits(12);
    project
}

#[test]
fn strings_from_a_spec_stay_text() {
    let page = hostile_report().read("r.html");
    assert_eq!(
        ["<script", "</script", "<img", "<b id", "&amp;", "http://", "https://"].map(|part| page.matches(part).count()),
        [1, 1, 0, 0, 0, 0, 0]
    );
}

/// Clicks through the page, and writes down what it shows.
const DRIVER: &str = r#"<script>
const shown = () => document.querySelector("article:not([hidden])");
const seen = [document.title, document.querySelectorAll("img, #bold").length, shown().querySelector(".changed td").textContent];
document.querySelector("[data-by='-1']").click();
seen.push(shown().querySelector("h3").textContent, document.querySelectorAll("article:not([hidden])").length);
document.querySelector(".node").dispatchEvent(new Event("click"));
seen.push(document.querySelector(".graph pre").textContent.split("\n").pop());
document.body.textContent = encodeURIComponent(seen.join("|")).replace(/%(20|7C|C2%B7|E2%86%92)/g, decodeURIComponent);
</script>"#;

#[test]
#[ignore = "needs Chromium"]
fn the_page_works_in_a_browser() {
    let project = hostile_report();
    let page = project.read("r.html").replace("</body>", &format!("{DRIVER}</body>"));
    let project = project.with("driven.html", page);
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile --dump-dom";
    let mut browser = project.command(std::env::var_os("CHROMIUM").map_or("chromium".into(), PathBuf::from), flags);
    // Chromium does not start as root with its sandbox.
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let shown = String::from_utf8(browser.arg(project.path("driven.html")).output().unwrap().stdout).unwrap();
    let text = "%22%3Cb id%3D%5C%22bold%5C%22%3E%26amp%3B%22";
    assert_in_order(&shown, &[&format!("<body>M · kripke|0|{text}|State 1|1|Say({text}) → 2")]);
}
