//! Checkpoints of real models.

use super::{TINY, limits};
use kripke::engine::{Engine, Limits, Observer, Outcome, Verdict};
use kripke::explicit::Explicit;
use kripke::tla::{self, Request};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Its states hold most kinds of value, and every step can be undone. `Tick` prints once for each state.
const SPEC: &str = r#"---- MODULE Shop ----
EXTENDS Integers, Sequences, TLC
CONSTANTS Clerks, Size
VARIABLES queue, desk, served
vars == <<queue, desk, served>>
Init == queue = <<>> /\ desk = [c \in Clerks |-> [open |-> FALSE, note |-> "shut"]] /\ served = {}
Join == Len(queue) < Size /\ \E n \in {-1, 10^30} : queue' = Append(queue, n) /\ UNCHANGED <<desk, served>>
Serve == queue # <<>> /\ queue' = Tail(queue) /\ served' = served \cup {Head(queue)} /\ UNCHANGED desk
Forget == served' = {} /\ UNCHANGED <<queue, desk>>
Flip(c) == desk' = [desk EXCEPT ![c] = [open |-> ~@.open, note |-> ToString(@.open)]] /\ UNCHANGED <<queue, served>>
Next == Join \/ Serve \/ Forget \/ \E c \in Clerks : Flip(c)
Spec == Init /\ [][Next]_vars /\ WF_vars(Serve)
Tick == PrintT(0)
Serves == queue # <<>> ~> served # {}
Alike == Permutations(Clerks)
====
"#;

const CONFIG: &str = "SPECIFICATION Spec CONSTANTS Clerks = {a, b} Size = 3 INVARIANT Tick PROPERTY Serves";

/// Cancels the run after so many lines.
struct Fuse<'a>(&'a Limits, AtomicU64);

impl Observer for Fuse<'_> {
    fn print(&self, _: &str) {
        self.0.cancel.fetch_or(self.1.fetch_sub(1, Relaxed) == 1, Relaxed);
    }
}

fn check(spec: &str, config: &str, limits: &Limits, ticks: u64) -> Outcome {
    let model = tla::load(&Request::from_text(spec, config)).expect("it loads").model;
    Explicit::default().check(&model, limits, &Fuse(limits, ticks.into()))
}

fn fresh(folder: &Path) -> Limits {
    limits(folder, (1, None))
}

fn resumed(folder: &Path) -> Limits {
    Limits { resume: true, ..limits(folder, (2, TINY)) }
}

fn result(outcome: &Outcome) -> (Verdict, [u64; 3]) {
    (outcome.verdict, [outcome.statistics.distinct, outcome.statistics.generated, outcome.statistics.depth])
}

fn unbroken(config: &str) -> (Verdict, [u64; 3]) {
    let outcome = check(SPEC, config, &fresh(tempfile::tempdir().unwrap().path()), u64::MAX);
    assert_eq!(outcome.verdict, Verdict::Ok, "{:?}", outcome.diagnostics);
    result(&outcome)
}

#[test]
fn a_changed_model_is_refused_and_a_changed_comment_is_not() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(check(SPEC, CONFIG, &fresh(folder.path()), 200).verdict, Verdict::Incomplete);
    let changed = [
        (SPEC.replace("< Size", "<= Size"), CONFIG.to_owned()),
        (SPEC.replace("WF_", "SF_"), CONFIG.to_owned()),
        (SPEC.replace("shut", "closed"), CONFIG.to_owned()),
        (SPEC.to_owned(), CONFIG.replace("Size = 3", "Size = 4")),
        (SPEC.to_owned(), CONFIG.replace("INVARIANT Tick", "")),
        (SPEC.to_owned(), format!("{CONFIG} CHECK_DEADLOCK FALSE")),
    ];
    for (spec, config) in changed {
        let outcome = check(&spec, &config, &resumed(folder.path()), u64::MAX);
        assert_eq!(outcome.verdict, Verdict::SystemError);
        assert!(outcome.diagnostics[0].message.contains("belongs to another model"));
    }
    let spec = SPEC.replace("Init ==", "\\* served \"first\"\n(* note *)\n\nInit   ==").replace('\n', "\r\n");
    let outcome = check(&spec, &format!("\\* b, a\n{CONFIG}"), &resumed(folder.path()), u64::MAX);
    assert_eq!(result(&outcome), unbroken(CONFIG));
}

/// Liveness with a symmetry takes a reduced search and then a full one.
#[test]
fn either_of_two_searches_resumes() {
    // The second search checks no invariant.
    let config = format!("{CONFIG} SYMMETRY Alike").replace("INVARIANT", "CONSTRAINT");
    let expected = unbroken(&config);
    for ticks in [100, expected.1[1] + 100] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(check(SPEC, &config, &fresh(folder.path()), ticks).verdict, Verdict::Incomplete);
        assert_eq!(result(&check(SPEC, &config, &resumed(folder.path()), u64::MAX)), expected);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/search/format-1-shop.checkpoint");

/// Fails when fingerprints, exported states or the hash of a model change: each of those makes a new format.
#[test]
fn format_1_still_resumes() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(FIXTURE, folder.path().join("kripke.checkpoint")).unwrap();
    assert_eq!(result(&check(SPEC, CONFIG, &resumed(folder.path()), u64::MAX)), unbroken(CONFIG));
}

#[test]
#[ignore = "it rewrites the fixture: cargo test --test search -- --ignored write_fixture"]
fn write_fixture() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(check(SPEC, CONFIG, &fresh(folder.path()), 200).verdict, Verdict::Incomplete);
    fs::copy(folder.path().join("kripke.checkpoint"), FIXTURE).unwrap();
}
