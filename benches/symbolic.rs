//! Times the symbolic engine on the example models. `cargo bench --bench symbolic -- NAME` picks cases by name.

use std::process::Command;
use std::time::Instant;

const REPEATS: usize = 3;

/// Those on Escrow need Z3.
const CASES: &[(&str, &str)] = &[
    ("induction", "Escrow.tla --cinit FeeUpFront --inductive Inductive --inv Covered"),
    ("integers", "Escrow.tla --cinit FeeUpFront --inv Covered --length 5"),
    ("records", "Cache.tla --const Leases=TRUE --const Readers=1..4 --const Keys=1..3 --length 8"),
    ("sequences", "Window.tla --length 12"),
    ("sets", "Election.tla --const MaxTerm=4 --length 10"),
    ("lassos", "SpinLock.tla --length 10"),
];

fn main() {
    // Cargo passes this flag to `cargo bench` only.
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let is_wanted = |name: &str| flags.contains(&"--bench".into()) && names.iter().all(|part| name.contains(part));
    for (name, arguments) in CASES.iter().filter(|case| is_wanted(case.0)) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kripke"));
        command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/specs"));
        command.args(["check", "--engine", "symbolic"]).args(arguments.split(' '));
        let mut times = [(); REPEATS].map(|()| {
            let (start, output) = (Instant::now(), command.output().expect("the binary starts"));
            assert!(output.status.success(), "{arguments}: {output:?}");
            start.elapsed()
        });
        times.sort();
        println!("{name:<10} median {:>10.2?}   fastest {:>10.2?}", times[REPEATS / 2], times[0]);
    }
}
