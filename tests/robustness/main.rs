//! The parsers on mutated, generated and extreme inputs: they answer, and never panic.

mod algorithms;
mod exercise;
mod mutations;
mod quint;

use exercise::{front_end, translated};
use kripke::explicit::space::STACK_BYTES;
use kripke::tla;
use mutations::{mutated, mutations, piece};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const MODULE: &str = include_str!("Seed.tla");
const CONFIG: &str = include_str!("Seed.cfg");

/// Runs on as deep a stack as the command line gives the parsers.
fn on_full_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        drop(std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, test).unwrap())
    });
}

fn for_all<S: Strategy>(cases: u32, inputs: fn() -> S, test: fn(S::Value)) {
    on_full_stack(|| {
        let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let result = TestRunner::new(config).run(&inputs(), |input| {
            test(input);
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{failure}"));
    });
}

#[track_caller]
fn assert_loads(module: &str, config: &str) {
    if let Err(failure) = tla::load(&tla::Request::from_text(module, config)) {
        panic!("{:?} in\n{module}", failure.diagnostics);
    }
}

#[test]
fn the_seed_is_a_valid_model() {
    on_full_stack(|| assert_loads(MODULE, CONFIG));
}

#[test]
fn mutated_modules() {
    for_all(500, mutations, |changes| front_end(&mutated(MODULE, &changes), CONFIG.as_bytes()));
}

#[test]
fn mutated_configurations() {
    for_all(200, mutations, |changes| front_end(MODULE.as_bytes(), &mutated(CONFIG, &changes)));
}

#[test]
fn mutated_algorithms() {
    let inputs = || (algorithms::modules(), any::<bool>(), mutations());
    for_all(200, inputs, |(pair, braces, changes)| {
        front_end(&mutated(if braces { &pair.c_syntax } else { &pair.p_syntax }, &changes), b"");
    });
}

#[test]
fn random_tokens() {
    for_all(
        300,
        || vec(piece(), 0..12).prop_map(|pieces| pieces.join(" ")),
        |tokens| {
            for (before, after) in [("", ""), ("A == ", ""), ("(* --algorithm A { variable x; { ", " } } *)")] {
                front_end(format!("---- MODULE M ----\n{before}{tokens}{after}\n====").as_bytes(), b"");
            }
            front_end(b"---- MODULE M ----\nCONSTANT x\n====", tokens.as_bytes());
        },
    );
}

#[test]
fn both_syntaxes_give_the_same_valid_translation() {
    for_all(40, algorithms::modules, |pair| {
        let [p, c] = [&pair.p_syntax, &pair.c_syntax].map(|module| translated(module).unwrap());
        let after_stamp = |module: &str| module[module.find("\\* The ").unwrap()..].to_owned();
        assert_eq!(after_stamp(&p), after_stamp(&c));
        assert_loads(&c, "SPECIFICATION Spec");
    });
}

/// Each is refused, or accepted, without running out of stack or taking quadratic time.
#[test]
fn extreme_nesting_and_length() {
    let expressions = [
        ("(", ")"),
        ("{", "}"),
        ("<<", ">>"),
        ("[a |-> ", "]"),
        ("~", ""),
        ("IF 1 THEN 1 ELSE ", ""),
        ("LET b == ", " IN 1"),
        ("/\\ ", ""),
        ("", " + 1"),
        ("", "[1]"),
        ("", ".a"),
        ("(*", "*)"),
    ];
    let statements = [("{", "}"), ("either ", " or skip"), ("with (a = 1) ", ""), ("if (1) skip else ", "")];
    let nest =
        |(open, close): (&str, &str), middle: &str| [&open.repeat(20_000), middle, &close.repeat(20_000)].concat();
    let module = |body: String| format!("---- MODULE M ---- EXTENDS Integers CONSTANT C\n{body}\n====").into_bytes();
    on_full_stack(|| {
        for form in expressions {
            front_end(&module(format!("ASSUME {}", nest(form, "1"))), b"CONSTANT C = 1");
        }
        for form in statements {
            front_end(&module(format!("(* --algorithm A {{ {{ {} }} }} *)", nest(form, "skip"))), b"");
        }
        front_end(&module(nest(("---- MODULE N ----\n", "====\n"), "")), b"");
        front_end(&module(String::new()), format!("CONSTANT C = {}", nest(("{", "}"), "1")).as_bytes());
    });
}
