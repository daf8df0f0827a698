//! The built-in modules: their values, their errors, and what a spec may do to the machine.

mod searches;

use kripke::engine::Limits;
use kripke::eval::{self, modules};
use kripke::tla::{self, Request};
use std::fs;
use std::path::Path;

/// Every assumption of a module in this folder holds.
fn assumptions_hold(module: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/modules").join(module);
    let model = tla::load(&Request { path, ..Request::default() }).expect("it loads").model;
    assert!(!model.assumptions.is_empty());
    for assumption in &model.assumptions {
        let value = eval::evaluate(&model, &assumption.expr, &Limits::default(), &());
        let shown = value.map_or_else(|error| error.message, |value| value.to_string());
        assert_eq!(shown, "TRUE", "{}", model.sources.text(assumption.expr.span));
    }
}

#[test]
fn collections() {
    assumptions_hold("Collections.tla");
}

#[test]
fn graphs_relations_and_clocks() {
    assumptions_hold("Structures.tla");
}

#[test]
fn numbers_and_randomness() {
    assumptions_hold("Numbers.tla");
}

#[test]
fn text_and_registers() {
    assumptions_hold("Text.tla");
}

#[test]
fn every_native_definition_has_an_implementation() {
    let mut count = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tla/modules")).unwrap() {
        let path = entry.unwrap().path();
        let (module, text) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        if ["Naturals", "Integers", "Reals"].contains(&module) {
            continue;
        }
        for head in text.lines().filter_map(|line| line.trim_start_matches("LOCAL ").strip_suffix(" == NATIVE")) {
            let operator = if head.ends_with(')') { head.split('(').next() } else { head.split(' ').take(2).last() };
            let name = format!("{module}!{}", operator.unwrap());
            assert!(modules::find(&name).is_some() || kripke::ir::Op::of_native(&name).is_some(), "{name}");
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}

/// A spec in a folder of its own, beside another that it must not touch. `Here` and `There` are their paths.
struct Spec {
    root: tempfile::TempDir,
    limits: Limits,
}

impl Spec {
    fn new() -> Spec {
        let root = tempfile::tempdir().unwrap();
        ["here", "there"].iter().for_each(|name| fs::create_dir(root.path().join(name)).unwrap());
        Spec { root, limits: Limits::default() }
    }

    fn trusted() -> Spec {
        Spec { limits: Limits { allow_exec: true, ..Limits::default() }, ..Spec::new() }
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.root.path().join(path), contents).unwrap();
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.path().join(path)).ok()
    }

    /// The value, or the error.
    fn evaluate(&self, expression: &str) -> String {
        let [here, there] = ["here/", "there/"].map(|name| self.root.path().join(name));
        let extended = "Integers, TLCExt, SequencesExt, BagsExt, Json, CSV, IOUtils, SVG, GraphViz, Apalache, Variants";
        self.write(
            "here/Test.tla",
            format!("---- MODULE Test ---- EXTENDS {extended} Here == {here:?} There == {there:?} ===="),
        );
        let request = Request { path: here.join("Test.tla"), ..Request::default() };
        let (loaded, expr) = tla::load_expression(expression, Some(&request)).expect(expression);
        eval::evaluate(&loaded.model, &expr, &self.limits, &()).map_or_else(|error| error.message, |it| it.to_string())
    }

    fn gives(&self, expression: &str, expected: &str) {
        assert_eq!(self.evaluate(expression), expected, "{expression}");
    }

    fn fails(&self, expression: &str, cause: &str) {
        let message = self.evaluate(expression);
        assert!(message.contains(cause), "{expression}: {message}");
    }
}

#[test]
fn apalache_and_variants() {
    let spec = Spec::new();
    spec.gives("ApaFoldSet(LAMBDA sum, n : 10 * sum + n, 0, {2, 1})", "12");
    spec.gives("Repeat(LAMBDA s, i : Append(s, i), 2, FunAsSeq(MkSeq(3, LAMBDA i : -i), 1, 3))", "<<-1, 1, 2>>");
    spec.gives("SetAsFun({<<2, 7>>, <<1, 9>>, <<1, 8>>}) \\o <<Guess({4, 3})>>", "<<8, 7, 3>>");
    spec.gives(r#"VariantFilter("A", {Variant("A", 1), Variant("B", UNIT)})"#, "{1}");
    spec.gives(r#"<<VariantTag(Variant("A", 1)), VariantGetOrElse("B", Variant("A", 1), 2)>>"#, r#"<<"A", 2>>"#);
}

#[test]
fn misuse_is_explained() {
    let spec = Spec::new();
    for (expression, cause) in [
        ("Max({})", "empty"),
        (r#"Min({"a"})"#, "expected an integer"),
        ("FoldLeft(+, 0, {1})", "expected a sequence"),
        ("FoldSet(+, 0, Nat)", "infinite"),
        ("FoldBag(+, 0, <<-1>>)", "expected a bag"),
        ("ChooseUnique(1..4, LAMBDA n : n > 2)", "{3, 4}"),
        ("SelectInSubSeq(<<1>>, 1, 2, LAMBDA n : TRUE)", "1..2 is not within"),
        ("SetToSeqs(1..20)", "more than"),
        (r#"atoi("1_0")"#, "digits"),
        ("ToJson(Nat)", "cannot be written"),
        ("TLCGet(1)", "has not been set"),
        (r#"TLCEvalDefinition("Nothing")"#, "the name of a definition"),
        ("\\E r \\in [a : 1] : TRUE", "expected a set"),
        ("[a |-> 1] \\in [a : 1]", "expected a set"),
        ("Gen(3)", "cannot enumerate"),
    ] {
        spec.fails(expression, cause);
    }
    spec.gives(r#"AssertError("", Max({})) /\ 1 \in Any /\ TLCEvalDefinition("He" \o "re") = Here"#, "TRUE");
}

#[test]
fn text_stays_text_in_pictures() {
    let spec = Spec::new();
    let element = r#"SVGElemToString(SVGElem("a", [id |-> "'><b>"], <<>>, "<b> & &#9733;"))"#;
    spec.gives(element, r#""<a id='&apos;>&lt;b>'>&lt;b> &amp; &#9733;</a>""#);
    let graph = r#"DotDiGraph([node |-> 1..2, edge |-> {<<2, 1>>}], LAMBDA n : "\"]", LAMBDA e : e)"#;
    let dot = r#"digraph MyGraph {0[label="\"]"];1[label="\"]"];1->0[label="<<2, 1>>"];}"#;
    spec.gives(graph, &format!("{dot:?}"));
    let points = "NodesOfDirectedMultiGraph(1..3, {<<3, 1>>, <<3, 2>>}, [view_width |-> 8, view_height |-> 4])";
    spec.gives(&format!("{points} = <<[x |-> 2, y |-> 3], [x |-> 6, y |-> 3], [x |-> 4, y |-> 1]>>"), "TRUE");
}

#[test]
fn files_give_back_what_was_written() {
    let spec = Spec::new();
    let file = r#"Here \o "new/file""#;
    spec.gives(
        &format!("JsonSerialize({file}, <<2^70, {{1}}>>) /\\ JsonDeserialize({file}) = <<2^70, <<1>> >>"),
        "TRUE",
    );
    spec.gives(&format!("ndJsonSerialize({file}, <<1, [k |-> 2]>>) /\\ ndJsonDeserialize({file})[2].k = 2"), "TRUE");
    assert_eq!(spec.read("here/new/file").unwrap(), "1\n{\"k\":2}\n");
    spec.fails(&format!("IODeserialize({file}, FALSE)"), "was not written by");
    let value = r#"<<{1..2}, 0 :> "a", TLCModelValue("m")>>"#;
    spec.gives(&format!("IOSerialize({value}, {file}, TRUE) /\\ IODeserialize({file}, TRUE) = {value}"), "TRUE");

    let options = |names| format!(r#"[format |-> "TXT", charset |-> "UTF-8", openOptions |-> <<{names}>>]"#);
    for (names, status) in [("", "0"), (r#""APPEND""#, "0"), (r#""CREATE_NEW""#, "1")] {
        spec.gives(&format!(r#"Serialize("ab", {file}, {}).exitValue"#, options(names)), status);
    }
    spec.gives(&format!("Deserialize({file}, {}).stdout", options("")), r#""abab""#);

    let row = r#"\A n \in 1..2 : CSVWriteRecord([k |-> n], ",", CSVRecords(Here \o "t") = 0, Here \o "t")"#;
    spec.gives(&format!(r#"({row}) /\ CSVWrite("%2$s,%1$s", <<"a\n", 3>>, Here \o "t")"#), "TRUE");
    assert_eq!(spec.read("here/t").unwrap(), "k\n1\n2\n3,\"a\\n\"\n");
}

#[test]
fn files_are_read_as_people_save_them() {
    let spec = Spec::new();
    spec.write("here/a.ndjson", "\u{feff}[1]\r\n\r\n[2.0]\r\n");
    spec.gives(r#"ndJsonDeserialize("a.ndjson")"#, "<<<<1>>, <<2>>>>");
    spec.write("here/a.csv", "\u{feff}1|\r\n");
    spec.gives(r#"CSVRead(<<"p", "q">>, "\\|", "a.csv") = <<[p |-> "1", q |-> ""]>>"#, "TRUE");
    spec.fails(r#"CSVRead(<<"p", "q">>, ";", "a.csv")"#, "line 1 of a.csv");
    spec.write("here/bad.json", "[1,\n2,,]");
    spec.fails(r#"JsonDeserialize("bad.json")"#, "line 2");
    spec.fails(r#"JsonDeserialize("none.json")"#, "cannot read none.json");
}

#[test]
fn writing_elsewhere_needs_permission() {
    let text = r#"[format |-> "TXT", charset |-> "UTF-8", openOptions |-> <<>>]"#;
    for writing in [
        "JsonSerialize(file, <<>>)",
        "ndJsonSerialize(file, <<>>)",
        "IOSerialize(1, file, FALSE)",
        r#"CSVWrite("", <<>>, file)"#,
        r#"CSVWriteRecord([k |-> 1], ",", TRUE, file)"#,
        &format!(r#"Serialize("", file, {text})"#),
        r#"AssertError("", JsonSerialize(file, <<>>))"#,
    ] {
        let expression = format!(r#"LET file == Here \o "../there/new/file" IN {writing}"#);
        let (untrusted, trusted) = (Spec::new(), Spec::trusted());
        untrusted.fails(&expression, "--allow-exec");
        assert!(!untrusted.root.path().join("there/new").exists(), "{writing}");
        trusted.evaluate(&expression);
        assert!(trusted.root.path().join("there/new/file").exists(), "{writing}");
    }
}

#[cfg(unix)]
#[test]
fn commands_need_permission_and_keep_their_words_apart() {
    let spec = Spec::new();
    spec.fails(r#"IOExec(<<"touch", Here \o "made">>)"#, "--allow-exec");
    spec.fails(r#"IOExecTemplate(<<"touch", "%smade">>, <<Here>>)"#, "--allow-exec");
    assert_eq!(spec.read("here/made"), None);

    let mut spec = Spec::trusted();
    spec.gives(r#"IOExecTemplate(<<"echo", "<%s>">>, <<"a; echo $b">>).stdout"#, r#""<a; echo $b>\n""#);
    let result = r#"IOEnvExec([N |-> 3], <<"sh", "-c", "echo no >&2; exit $N">>)"#;
    spec.gives(&format!(r#"{result} = [exitValue |-> 3, stdout |-> "", stderr |-> "no\n"]"#), "TRUE");
    spec.fails(r#"IOExec(<<Here \o "missing">>)"#, "cannot run");
    spec.limits.time = Some(std::time::Duration::from_millis(50));
    spec.fails(r#"IOExec(<<"sleep", "600">>)"#, "stopped");
}
