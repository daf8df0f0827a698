//! The Quint front end on mutated and extreme inputs.

use crate::exercise::quint_front_end;
use crate::mutations::{mutated, mutations_with};
use crate::{for_all, on_full_stack};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

const SEED: &str = include_str!("../../src/quint/tests/language.qnt");

const PIECES: &str = r#"( ) [ ] { } /* */ // " , ; : :: . ... .* ' = == => -> | - ^ _ ._1 () 0 0x 99999999999999999999 é 😀
    module import export from as const var assume type pure val def action run temporal nondet invariant if else match
    all any and or implies int Set List Map Tup Rec tuples item field with variant matchVariant assign oneOf then reps
    next enabled weakFair q::debug light init step twice Some None Red A B"#;

fn piece() -> impl Strategy<Value = &'static str> {
    select(PIECES.split_whitespace().chain(["\n", "\r", "\0"]).collect::<Vec<_>>())
}

#[test]
fn mutated_modules() {
    for_all(300, || mutations_with(piece), |changes| quint_front_end(&mutated(SEED, &changes)));
}

#[test]
fn random_tokens() {
    for_all(
        150,
        || vec(piece(), 0..10).prop_map(|pieces| pieces.join(" ")),
        |tokens| {
            for before in ["", "var light: int action init = light' = 0 action step = "] {
                quint_front_end(format!("module language {{ {before}{tokens} }}").as_bytes());
            }
        },
    );
}

/// Each is refused, or accepted, without running out of stack or taking exponential time.
#[test]
fn extreme_nesting_and_length() {
    let forms = [("(", ")"), ("[", "]"), ("-", ""), ("val a = 1 ", ""), ("val a = b(", ")"), ("", " + 1"), ("", ".a")];
    let nested = forms.map(|(open, close)| format!("val v = {}1{}", open.repeat(11_000), close.repeat(11_000)));
    let chain = |count: usize, link: fn(usize) -> String| (1..count).map(link).collect::<String>();
    let chains = [
        format!("var v: {}int{}", "Set[".repeat(11_000), "]".repeat(11_000)),
        "val v0 = 1 ".to_owned() + &chain(11_000, |n| format!("val v{n} = v{} ", n - 1)),
        "def f0(a) = (a, a) ".to_owned() + &chain(40, |n| format!("def f{n}(a) = f{0}(f{0}(a)) ", n - 1)),
        "type T0[r] = { | r } ".to_owned() + &chain(40, |n| format!("type T{n}[r] = (T{0}[{{}}], T{0}[{{}}]) ", n - 1)),
    ];
    on_full_stack(|| {
        for body in nested.iter().chain(&chains) {
            quint_front_end(format!("module language {{ action init = true action step = true {body} }}").as_bytes());
        }
    });
}
