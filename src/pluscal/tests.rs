use super::*;
use crate::source::{Severity, Sources};

fn module(algorithm: &str) -> String {
    format!("---- MODULE T ----\n(* --algorithm T {algorithm} *)\n====\n")
}

fn translated(text: &str) -> String {
    let Edit { range, text: lines } = translate(FileId(0), text).unwrap().unwrap();
    [&text[..range.start], &lines, &text[range.end..]].concat()
}

/// Asserts that the translation holds each piece, whatever its layout.
#[track_caller]
fn assert_holds(algorithm: &str, pieces: &[&str]) {
    let text = translated(&module(algorithm));
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    pieces.iter().for_each(|piece| assert!(flat.contains(piece), "no `{piece}` in\n{text}"));
}

#[track_caller]
fn assert_refused(algorithm: &str, at: &str, message: &str) {
    let text = module(algorithm);
    let error = translate(FileId(0), &text).unwrap_err();
    assert!(error.message.contains(message), "{}", error.message);
    assert!(text[error.span.unwrap().start as usize..].starts_with(at), "{error:?}");
}

fn prepared(text: &str) -> (Sources, Result<Prepared>) {
    let mut sources = Sources::default();
    let file = sources.add("T.tla".into(), text.to_owned(), false);
    let result = prepare(&mut sources, file);
    (sources, result)
}

const COUNTER: &str = "{ variables x = 0, y = 0;\n{ a: x := x + 1;\n  b: assert x = 1 } }";

#[test]
fn an_assigned_variable_is_primed_but_not_a_field_of_its_name() {
    let algorithm = "{ variables x = 0, y = 0, S = {}; { a: x := 1; S := {}; y := [x |-> x, z |-> {1}\\S].x } }";
    assert_holds(algorithm, &["y' = [x |-> x', z |-> {1}\\S'].x"]);
}

#[test]
fn every_branch_gives_values_to_the_same_variables() {
    assert_holds(
        "variables x = 0, y = 0, z = 0; begin a: if x = 0 then x := 1 else y := 1 end if end algorithm",
        &["THEN /\\ x' = 1 /\\ UNCHANGED y ELSE /\\ y' = 1 /\\ UNCHANGED x /\\ pc' = \"Done\" /\\ UNCHANGED z"],
    );
}

#[test]
fn bullets_stay_aligned_when_names_grow() {
    let text = translated(&module(
        "{ process (P \\in {1}) variable v = 0; {\na: await v = 0 /\\ \\/ v = 1\n\t\t  \\/ v = 2\n   } }",
    ));
    let translation = text.split_once("TRANSLATION").unwrap().1;
    let columns: Vec<_> = translation.lines().filter_map(|line| line.find("\\/ v[self]")).collect();
    assert!(matches!(columns[..], [first, second] if first == second), "{text}");
}

#[test]
fn a_macro_argument_is_one_operand_and_can_be_assigned() {
    let algorithm = "{ variable f = <<>>; macro m(a, b) { a.n := 2 * b } macro n(c) { m(f[c], c + 1) } { n(3 - 2) } }";
    assert_holds(algorithm, &["f' = [f EXCEPT ![(3 - 2)].n = 2 * ((3 - 2) + 1)]"]);
}

#[test]
fn labels_are_added_only_where_needed() {
    assert_holds(
        "{ variable x = 0; { x := 1; with (i \\in {1}) { x := i }; x := 3; while (x > 0) { x := x - 1 }; skip } }",
        &["Next == \\/ Lbl_1 \\/ Lbl_2 \\/ Lbl_3 \\/ Lbl_4 \\/ Terminating"],
    );
}

#[test]
fn clashing_names_get_suffixes() {
    let process = |name, id| format!("process ({name} = {id}) variable v = 0; {{ a: v := 1; goto a }}");
    assert_holds(
        &format!("{{ {} {} {} }}", process("P", 1), process("Q", 2), process("R", 3)),
        &["VARIABLES pc, v_, v_Q, v ", "a_Q == /\\ pc[2] = \"a_Q\" /\\ v_Q' = 1 /\\ pc' = [pc EXCEPT ![2] = \"a_Q\"]"],
    );
}

#[test]
fn a_call_returns_to_its_own_renamed_label() {
    let algorithm =
        "{ procedure F() { f: return } process (P = 1) { a: call F(); goto a } process (Q = 2) { a: skip } }";
    assert_holds(algorithm, &["pc |-> \"a_\""]);
}

#[test]
fn endless_single_steps_need_no_pc() {
    let text = translated(&module("{ variable x = 0; { a: while (TRUE) { x := 1 - x } } }"));
    assert!(text.contains("Next == /\\ x' = 1 - x\n") && !text.contains("pc") && !text.contains("Terminat"), "{text}");
}

#[test]
fn fairness_covers_marked_labels_and_procedures_called_by_macros() {
    assert_holds(
        "{ macro m() { call F() } procedure F() { f:+ return } fair process (P \\in {1}) { a:- m(); b: skip } }",
        &["WF_vars((pc[self] # \"a\") /\\ P(self)) /\\ WF_vars(F(self)) /\\ SF_vars(f(self))"],
    );
}

#[test]
fn options_choose_fairness_and_labels() {
    let algorithm = "{ process (P = 1) { skip } } \\* PlusCal options (-sf, label, labelRoot L, noDoneDisjunct)\n";
    assert_holds(algorithm, &["SF_vars(P)", "P == L1 Next == P Spec"]);
    assert_refused("{ { skip } } PlusCal options (fast)", "fast", "unknown PlusCal option");
}

#[test]
fn self_in_a_single_process_is_its_identifier_unless_bound() {
    assert_holds(
        "{ process (P = 1 + 1) variable v = self; { a: v := 2 * self; await \\A i \\in {1}, self \\in {2}: self > i } }",
        &["v = (1 + 1)", "v' = 2 * (1 + 1)", "self \\in {2}: self > i"],
    );
}

#[test]
fn a_tail_call_restores_parameters_only_for_a_waiting_call() {
    let algorithm = |first| {
        format!(
            "{{ procedure G() {{ g: return }} procedure F(n) {{ {first} f: call G(); return }} {{ m: call F(1) }} }}"
        )
    };
    assert!(!translated(&module(&algorithm(""))).contains("Head(stack).n"));
    assert_holds(&algorithm("e: call F(0);"), &["n' = Head(stack).n"]);
}

#[test]
fn errors_point_at_their_cause() {
    assert_refused("{ variable x; { a: x := 1; x := 2 } }", "x := 2", "needs a label");
    assert_refused("{ variable x; { a: x := 1 b: skip } }", "b:", "expected `;`");
    assert_refused("{ variable x; { a: x := (1; } }", "; }", "expected `)`");
    assert_refused("{ variable x; { a: x := \"one; } }", "\"one", "closing quote");
    assert_refused("{ variable x; { a: y := 1 } }", "y :=", "no such variable");
    assert_refused("{ variable x; { a: x := 1 || x[1] := 2 } }", "x := 1", "assigned twice");
    assert_refused("{ variable x; { a: with (i = 1) { b: skip } } }", "b:", "cannot contain a label");
    assert_refused("{ variable x; { a: skip; a: goto b } }", "a: goto", "declared twice");
    assert_refused("{ variable x; { a: goto b } }", "b }", "no label `b`");
    assert_refused("{ variable x; { a: return } }", "return", "only in a procedure");
    assert_refused("{ { skip\n\\* BEGIN TRANSLATION\n; skip\n\\* END TRANSLATION\n} }", "; skip", "the end of");
    assert_refused("{ macro m(v) { v := 1 } { m(1 + 2) } }", "1 + 2", "must be a variable");
    assert_refused("{ macro m() { m() } { m() } }", "m() } {", "no macro `m`");
    assert_refused("{ procedure F(n) { return } { call F() } }", "F()", "takes 1 argument, not 0");
}

#[test]
fn limits_are_enforced() {
    let nested = |depth| format!("{{ {{ {} skip }} }}", "if (TRUE) ".repeat(depth));
    assert_holds(&nested(syntax::MAX_NESTING - 1), &["Lbl_1"]);
    assert_refused(&nested(100_000), "if", "levels deep");
    assert_refused(&format!("{{ {{ {}: skip }} }}", "a".repeat(256)), "aa", "longer than");
    let doubling: String = (1..40).map(|n| format!("macro m{n}(a) {{ m{}(a + a) }}", n - 1)).collect();
    assert_refused(&format!("{{ macro m0(a) {{ print a }} {doubling} {{ m39(1) }} }}"), "m", "larger than");
}

#[test]
fn translating_twice_changes_nothing() {
    let below = "---- MODULE T ----\n\\* BEGIN TRANSLATION\n\\* END TRANSLATION\n====\n--algorithm T ";
    let old_options = "\\* BEGIN TRANSLATION\n\\* PlusCal options (wf)\n\\* END TRANSLATION\n====";
    for text in [module(COUNTER), module(COUNTER).replace("====", old_options), format!("{below}{COUNTER}")] {
        let once = translated(&text);
        assert_eq!(translated(&once), once);
    }
}

#[test]
fn prose_is_neither_a_marker_nor_an_algorithm() {
    let prose = "\\* The --algorithm below goes after BEGIN TRANSLATION,\nKeep == 1\n\\* up to END TRANSLATION.\n";
    let text = module(COUNTER).replacen('\n', &format!("\n{prose}"), 1);
    assert!(translated(&text).contains(prose));
    assert!(matches!(prepared(prose).1, Ok(Prepared { file: FileId(0), notice: None })));
}

#[test]
fn stale_checksums_are_dropped() {
    let markers =
        "\\* BEGIN TRANSLATION (chksum(pcal) = \"1\" /\\ chksum(tla) = \"2\")\nold\n\\* END TRANSLATION\n====";
    let text = translated(&module(COUNTER).replace("====", markers));
    assert!(text.contains("\\* BEGIN TRANSLATION\n") && !text.contains("old"), "{text}");
}

#[test]
fn places_in_a_translation_in_memory_lead_back() {
    let (sources, result) = prepared(&module(COUNTER).replace("====", "Last == 1\n===="));
    let file = result.unwrap().file;
    let original = |piece: &str| {
        let start = sources.file(file).text.rfind(piece).unwrap() as u32;
        let span = Span { file, start, end: start + piece.len() as u32 };
        (sources.start(span).line, sources.text(sources.original(span)))
    };
    assert_eq!(original("MODULE"), (1, "MODULE"));
    assert_eq!(original("x + 1"), (3, "x + 1"));
    assert_eq!(original("Assert(x = 1"), (4, "assert x = 1"));
    assert_eq!(original("Last"), (5, "Last"));
}

#[test]
fn a_module_with_its_own_behaviour_is_left_alone() {
    let text = module(COUNTER).replace("====", "VARIABLE z\n====");
    assert!(matches!(prepared(&text).1, Ok(Prepared { file: FileId(0), notice: None })));
}

#[test]
fn our_translation_goes_stale_with_its_algorithm() {
    let text = translated(&module(COUNTER));
    let remarked = text.replacen("{ a:", "\\* A remark.\n{ a:", 1);
    assert!(matches!(prepared(&remarked).1, Ok(Prepared { notice: None, .. })));
    for edited in [text.replacen("x + 1", "x + 2", 1), text.clone() + "PlusCal options (wf)"] {
        assert!(prepared(&edited).1.unwrap_err().message.contains("run `kripke translate`"));
    }
}

#[test]
fn another_translation_stands_with_a_notice_where_it_differs() {
    let ours = translated(&module(COUNTER));
    let foreign =
        ours.replace("Written by", "Not by").replace("x' = x + 1", "x' = (x + 1)").replace("UNCHANGED y", "y' = y");
    assert!(matches!(prepared(&foreign).1, Ok(Prepared { notice: None, .. })));
    for edited in [foreign.replacen("x + 1", "x + 2", 1), ours.replace("x' = x + 1", "x' = x + 2")] {
        let (sources, result) = prepared(&edited);
        let notice = result.unwrap().notice.unwrap();
        assert_eq!(notice.severity, Severity::Note);
        assert!(edited.lines().nth(sources.start(notice.span.unwrap()).line as usize - 1).unwrap().contains("x' = "));
    }
}
