use super::notation::Notation;
use super::*;
use crate::tla::{self, Request};

fn checked(body: &str) -> (Checked, Definitions) {
    let text = format!("---- MODULE Test ---- EXTENDS Integers, Sequences, TLC, Apalache, Variants\n{body}\n====");
    let (definitions, _) = tla::load_definitions(&Request::from_text(&text, "")).unwrap();
    (check(&definitions), definitions)
}

/// The types of the declarations, or else each diagnostic with the text that it points at.
#[track_caller]
fn expect(body: &str, expected: &[&str]) {
    let (Checked { declarations, diagnostics }, definitions) = checked(body);
    let place = |found: &Diagnostic| found.span.map_or("", |span| definitions.model.sources.text(span));
    let shown: Vec<_> = match diagnostics.is_empty() {
        true => declarations.iter().map(|(name, found)| format!("{name}: {found}")).collect(),
        false => diagnostics.iter().map(|found| format!("{} @ {}", found.message, place(found))).collect(),
    };
    assert_eq!(shown, expected);
}

#[test]
fn types_print_as_they_are_written() {
    for text in [
        "Set(Seq(PROC)) -> (Int -> Bool)",
        "(a, (a) => b) => <<a, b>>",
        "{ x: Int, y: {}, a }",
        "None(UNIT) | Some(a) | b",
        "(Variant(a)) => Str",
    ] {
        assert_eq!(Notation::default().parse(text).unwrap().to_string(), text);
    }
    for text in ["", "Set(", "(Int, Int) -> Bool", "{ x: Int, x: Int }", "proc", "$missing", "Int Int", "é"] {
        assert!(Notation::default().parse(text).is_err(), "{text}");
    }
    assert!(Notation::default().parse(&"Set(".repeat(100_000)).unwrap_err().contains("deep"));
}

#[test]
fn annotations_are_read_from_any_comment() {
    let body = r#"
        CONSTANTS
          \* @type: Set({   // one to a line
          \*   id: $id });
          A,
          (*****************
           * @typeAlias: id = OLD;
           * @typeAlias: OLD = Str;
           * @type: ($id) => Int;
           *****************)
          F(_),
          (* @type("Bool") (* @type: Int; *) *) B
        \* @type: Int;
        VARIABLE x"#;
    for body in [body.to_owned(), body.replace('\n', "\r\n")] {
        expect(&body, &["A: Set({ id: Str })", "F: (Str) => Int", "B: Bool", "x: Int"]);
    }
}

#[test]
fn faulty_annotations_are_errors() {
    expect("\\* @type: Int\nA == 1", &["this annotation does not end with `;` @ @type:"]);
    expect("\\* @type: Int => Int;\nA(x, y) == 1", &["this type has 1 parameters, but needs 2 @ @type: Int => Int;"]);
    expect("\\* @typeAlias: t = Set($t);\nA == 1", &["the alias `$t` is defined by itself @ @typeAlias: t = Set($t);"]);
    expect("\\* @type: (Str, Str) => Int;\na ++ b == a", &["expected `Int`, found `Str` @ a"]);
    expect("\\* @type: a => a;\nA(x) == x + 1", &["the annotation is too general: `A` has type `(Int) => Int` @ A"]);
}

#[test]
fn unannotated_declarations_are_inferred() {
    let body = r#"
        CONSTANT N  VARIABLES queue, owner, pair
        Kind(m) == m.kind
        Init == queue = <<>> /\ owner = [i \in 1..N |-> "n_OF_NODE"] /\ pair = <<1, 2>>
        Next == queue' = Append(queue, [kind |-> "put"]) /\ Kind(Head(queue)) = "get" /\ pair' = <<1>>"#;
    expect(body, &["N: Int", "queue: Seq({ kind: Str })", "owner: Int -> NODE", "pair: Seq(Int)"]);
}

#[test]
fn errors_point_at_their_cause() {
    expect("A == {1, \"two\"}", &["expected `Int`, found `Str` @ \"two\""]);
    expect("A == LET unused == 1 + TRUE IN 0", &["expected `Int`, found `Bool` @ TRUE"]);
    expect("R == [a |-> 1]  A == R.b", &["`{ a: Int }` has no field `b` @ R.b"]);
    expect("A == <<1, TRUE>>[3]", &["`<<Int, Bool>>` has no item `3` @ <<1, TRUE>>[3]"]);
    expect("A == [[a |-> 1] EXCEPT !.a = {@}]", &["expected `Int`, found `Set(Int)` @ {@}"]);
    expect("A(x) == x \\in x", &["expected `Set(a)`, found `a`: the type would contain itself @ x"]);
    expect("ASSUME \"a_OF_A\" = \"a_OF_B\"", &["expected `A`, found `B` @ \"a_OF_B\""]);
    expect("A(r) == r.x", &["an annotation is needed: this could read a record or a function @ r.x"]);
    expect("A == <<1, 2>>", &["an annotation is needed: this could be a tuple or a sequence @ <<1, 2>>"]);
}

#[test]
fn only_the_older_records_may_differ_in_fields() {
    let mixed = "A == {[a |-> 1], [a |-> 1, b |-> 2]}";
    let message = "expected `{ a: Int }`, found `{ a: Int, b: Int }`: only one of them has `b` @ [a |-> 1, b |-> 2]";
    expect(mixed, &[message]);
    expect(&format!("\\* @type: Set([a: Int, b: Int]);\n{mixed}"), &[]);
}

#[test]
fn definitions_are_polymorphic_but_parameters_are_not() {
    expect("One(x) == {x}  A == LET Id(y) == y IN Id(One(1)) = {} /\\ Id(One(TRUE)) = {}", &[]);
    expect("A(x) == LET y == x IN y = 1 /\\ y = TRUE", &["expected `Int`, found `Bool` @ TRUE"]);
    let mutual = "RECURSIVE F(_), G(_)  F(x) == G(x)  G(x) == F(x + 1) > 0 \\/ TRUE";
    assert!(!checked(mutual).0.is_well_typed());
}

#[test]
fn variants_have_the_tags_of_their_type() {
    let declared = "\\* @type: A(Int) | B(Str);\nCONSTANT V\n";
    expect(&format!("{declared}X == VariantGetOrElse(\"A\", V, 0) + 1"), &["V: A(Int) | B(Str)"]);
    let message = "expected `A(Int) | B(Str)`, found `C(Int) | a`: only one of them has `C` @ Variant(\"C\", 1)";
    expect(&format!("{declared}X == V = Variant(\"C\", 1)"), &[message]);
}

#[test]
fn instances_are_checked_with_their_substitutions() {
    let inner = "---- MODULE Inner ---- CONSTANT N\n\\* @type: Int => Int;\nAdd(x) == x + N\n====\n";
    expect(&format!("{inner}I(n) == INSTANCE Inner WITH N <- n  A == I(1)!Add(2) > 0"), &[]);
    expect(&format!("{inner}I == INSTANCE Inner WITH N <- \"one\""), &["expected `Int`, found `Str` @ N"]);
}

#[test]
fn a_repeated_definition_annotates_the_one_that_it_hides() {
    let inner = "---- MODULE Inner ---- Pair == <<1, 2>>  First == Pair[1]\n====\n";
    assert!(!checked(&format!("{inner}INSTANCE Inner")).0.is_well_typed());
    expect(&format!("{inner}\\* @type: Seq(Int);\nPair == <<1, 2>>  INSTANCE Inner"), &[]);
}

#[test]
fn types_past_the_limits_are_refused() {
    let doubling: String = (1..40).map(|n| format!("D{n}(x) == D{0}(D{0}(x))\n", n - 1)).collect();
    let (checked, _) = checked(&format!("D0(x) == {{x}}\n{doubling}"));
    assert!(!checked.is_well_typed() && checked.diagnostics[0].message.contains("too large"));
}

#[test]
fn every_signature_is_well_formed_and_names_an_operator() {
    let mut module = "";
    for line in include_str!("signatures.txt").lines() {
        let Some((names, text)) = line.split_once(" :: ") else {
            module = line;
            continue;
        };
        let params = match Notation::default().parse(text).unwrap() {
            Type::Operator(params, _) => params.to_vec(),
            _ => Vec::new(),
        };
        let argument = |param: &Type| match param {
            Type::Operator(inner, _) => format!("LAMBDA {} : 0", ["x", "y"][..inner.len()].join(", ")),
            _ => "0".into(),
        };
        let args: Vec<_> = params.iter().map(argument).collect();
        for name in names.split_whitespace() {
            let used = if args.is_empty() { name.to_owned() } else { format!("{name}({})", args.join(", ")) };
            let text = format!("---- MODULE Test ---- M == INSTANCE {module}  A == M!{used} ====");
            assert!(tla::parse(&Request::from_text(&text, "")).is_ok(), "{module}!{used}");
        }
    }
}

#[test]
fn a_tlc_model_needs_no_annotation() {
    let module = r#"---- MODULE Test ---- EXTENDS Integers, Sequences, Apalache
        CONSTANTS Procs, Nil  VARIABLES msgs, log, last
        Init == msgs = {} /\ log = [i \in 1..2 |-> Nil] /\ LET any == Gen(3) IN last = any
        Next == \E p \in Procs :
            /\ msgs' = msgs \cup {[type |-> "a", n |-> 1], [type |-> "b", ok |-> TRUE]}
            /\ log' = Append(log, 1)
            /\ last' = {<<1, "x">>} ===="#;
    let model =
        tla::load(&Request::from_text(module, "INIT Init NEXT Next CONSTANTS Procs = {p} Nil = Nil")).unwrap().model;
    let typing = infer(&model);
    assert_eq!(typing.errors, []);
    assert_eq!(
        Type::texts(&typing.variables),
        ["Set({ n: Int, ok: Bool, type: Str, a })", "Seq(Int)", "Set(<<Int, Str>>)"]
    );
    let any = model.defs.iter().find(|def| &*def.name == "any").unwrap();
    assert_eq!(typing.generated(&any.body), Some(&typing.variables[2]));
}
