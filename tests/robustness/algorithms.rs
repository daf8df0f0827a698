//! Random PlusCal algorithms, each written in both syntaxes.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// The same construct in the two syntaxes.
#[derive(Clone, Debug, Default)]
pub struct Pair {
    pub p_syntax: String,
    pub c_syntax: String,
}

fn pair(p_syntax: String, c_syntax: String) -> Pair {
    Pair { p_syntax, c_syntax }
}

/// Every body has a variable `v`. A `@` becomes a fresh number.
const SIMPLE: [&str; 16] = [
    "skip",
    "x := 1 - x",
    "y := x",
    "v := (v + y) % 2",
    "x := y || y := x",
    "f[x] := v",
    "f[0] := f[1] || f[1] := x",
    "r.x := r.v",
    "r := [x |-> v, v |-> x]",
    "await x = v \\/ y = 0",
    "flip(y)",
    "flip(f[v])",
    "both(v, x)",
    "goto start",
    "goto Done",
    "l@: skip",
];

const CALLS: [&str; 4] = ["call P(x)", "call Q()", "call P(1 - v)", "call Q(); goto Done"];
const RETURNS: [&str; 3] = ["return", "call P(y); return", "call Q(); return"];

fn block(simple: Vec<&'static str>) -> impl Strategy<Value = Pair> {
    let sequence = |statement| {
        vec(statement, 1..4).prop_map(|statements: Vec<Pair>| {
            let (p, c): (Vec<_>, Vec<_>) = statements.into_iter().map(|each| (each.p_syntax, each.c_syntax)).unzip();
            pair(p.join(";\n"), format!("{{{}}}", c.join(";\n")))
        })
    };
    let simple = select(simple).prop_map(|text| pair(text.into(), text.into()));
    let statement = simple.prop_recursive(3, 12, 3, move |statement| {
        (0..9, sequence(statement.clone()), sequence(statement)).prop_map(|(form, first, second)| {
            let (Pair { p_syntax: p, c_syntax: c }, Pair { p_syntax: p2, c_syntax: c2 }) = (first, second);
            match form {
                0 => pair(format!("if x = v then {p} end if"), format!("if (x = v) {c}")),
                1 => pair(format!("l@:+ if y = 0 then {p} else {p2} end if"), format!("l@:+ if (y = 0) {c} else {c2}")),
                2 | 3 => pair(
                    format!("if f[x] = 0 then {p} elsif y = 1 then {p2} end if"),
                    format!("if (f[x] = 0) {c} else if (y = 1) {c2}"),
                ),
                4 | 5 => pair(format!("either {p} or {p2} end either"), format!("either {c} or {c2}")),
                6 => pair(format!("while x # y do {p} end while"), format!("while (x # y) {c}")),
                7 => pair(format!("l@:- while TRUE do {p} end while"), format!("l@:- while (TRUE) {c}")),
                _ => pair(
                    "with w@ \\in {x, y}, u@ = v do flip(x) end with".into(),
                    "with (w@ \\in {x, y}, u@ = v) flip(x)".into(),
                ),
            }
        })
    });
    sequence(statement.boxed())
}

fn routine(keyword: &str, heading: &str, body: &Pair) -> Pair {
    let c_heading = if keyword.ends_with("process") { format!("({heading})") } else { heading.into() };
    let end = keyword.rsplit(' ').next().unwrap_or(keyword);
    pair(
        format!("{keyword} {heading} variable v = 0; begin start: skip;\n{} end {end};\n", body.p_syntax),
        format!("{keyword} {c_heading} variable v = 0; {{ start: skip;\n{} }}\n", body.c_syntax),
    )
}

fn module(algorithm: &str) -> String {
    let numbered: String = algorithm.split('@').enumerate().map(|(number, part)| format!("{part}{number}")).collect();
    let algorithm = numbered.trim_end_matches(|c: char| c.is_ascii_digit());
    format!(
        "---- MODULE Test ----\nEXTENDS Integers, Sequences\n\\* PlusCal options (label)\n\
         (* --algorithm Test {algorithm} *)\n====\n"
    )
}

/// Modules whose algorithms have finitely many states, as long as `stack` is bounded.
pub fn modules() -> impl Strategy<Value = Pair> {
    let in_procedure = || block([&SIMPLE[..], &CALLS, &RETURNS].concat());
    let in_process = || block([&SIMPLE[..], &CALLS].concat());
    (in_procedure(), in_procedure(), in_process(), proptest::option::of(in_process())).prop_map(|(p, q, a, b)| {
        let globals = "variables x \\in 0..1, y = 0, f = [i \\in 0..1 |-> i], r = [x |-> 0, v |-> 1];\n";
        let mut parts = vec![
            pair(globals.into(), format!("{{ {globals}")),
            pair(
                "macro flip(b) begin b := 1 - b end macro;\nmacro both(b, c) begin flip(b); flip(c) end macro;\n"
                    .into(),
                "macro flip(b) { b := 1 - b }\nmacro both(b, c) { flip(b); flip(c) }\n".into(),
            ),
            routine("procedure", "P(n = 0)", &p),
            routine("procedure", "Q()", &q),
            routine("fair process", "A \\in {1}", &a),
        ];
        parts.extend(b.map(|b| routine("fair+ process", "B = 2", &b)));
        parts.push(pair("end algorithm".into(), "}".into()));
        let (p, c): (String, String) = parts.into_iter().map(|part| (part.p_syntax, part.c_syntax)).unzip();
        pair(module(&p), module(&c))
    })
}
