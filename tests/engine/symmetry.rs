//! Symmetry, against the search without it.

use crate::differential::tunings;
use crate::generator::{Bias, Spec};
use crate::trial::Trial;
use crate::{PLAIN, Printed, seeds, tuned};
use fastrand::Rng;
use kripke::engine::{Outcome, Verdict};
use kripke::explicit::Explicit;
use petgraph::graphmap::UnGraphMap;

/// The number of processes, the symmetry set, and permutations that generate the same group.
const GROUPS: [(usize, Bias, &str, &str); 7] = [
    (3, Bias::None, "Permutations(Processes)", "{After, Swap}"),
    (6, Bias::None, "Permutations(Processes)", "{After, Swap}"),
    (2, Bias::None, "Permutations(Processes) \\cup Permutations(Colours)", "{Swap, Flip}"),
    (5, Bias::None, "Permutations(Processes) \\cup Permutations(Colours)", "{After, Swap, Flip}"),
    (4, Bias::Ring, "{After}", "{After}"),
    (4, Bias::Ring, "{After @@ Flip}", "{After @@ Flip}"),
    (3, Bias::None, "Permutations({p1, p2})", "{Swap}"),
];

fn reduced(trial: &Trial, symmetry: &str) -> Trial {
    trial.with(&format!("Symmetry == {symmetry}"), "SYMMETRY Symmetry")
}

const PERMUTATIONS: &str = "Swap == p1 :> p2 @@ p2 :> p1\nFlip == c1 :> c2 @@ c2 :> c1";

/// Visits every state, joins it to its images, and counts the components.
fn count_orbits(trial: &Trial, generators: &str) -> u64 {
    let hidden = if trial.spec.config.iter().any(|line| line.starts_with("VIEW")) { "0" } else { "ghost" };
    let images = format!("\\A g \\in {generators} : PrintT(<<Shown, {hidden}>>) /\\ PrintT(<<Renamed(g), {hidden}>>)");
    let printing = trial.bare().without(&["SPECIFICATION"]).with(&format!("Visit == ({images}) /\\ Next"), "INIT Init NEXT Visit");
    let printed = Printed::default();
    printing.longer().observe(&PLAIN, 1, &printed);
    let lines = printed.0.into_inner();
    let graph = UnGraphMap::<&str, ()>::from_edges(lines.chunks(2).map(|pair| (&*pair[0], &*pair[1])));
    petgraph::algo::connected_components(&graph) as u64
}

fn engines(rng: &mut Rng) -> [Explicit; 3] {
    let [hasty, patient, cramped] = tunings(rng);
    [PLAIN, tuned(hasty), tuned(if rng.bool() { patient } else { cramped })]
}

fn is_refuted(outcome: &Outcome) -> bool {
    outcome.diagnostics.iter().any(|diagnostic| diagnostic.message.contains("not symmetric"))
}

fn is_clear(outcome: &Outcome) -> bool {
    matches!(outcome.verdict, Verdict::Ok | Verdict::Incomplete)
}

#[test]
fn a_true_symmetry_leaves_one_state_of_each_orbit() {
    for seed in seeds(GROUPS.len() as u64) {
        let (processes, bias, symmetry, generators) = GROUPS[seed as usize % GROUPS.len()];
        let trial = Trial::sized(seed, 100 * processes as u64, |seed| Spec::random(seed, bias, processes)).with(PERMUTATIONS, "");
        let mut rng = Rng::with_seed(seed);
        for (trial, full) in trial.mendings() {
            let (reduced, orbits) = (reduced(&trial, symmetry), is_clear(&full).then(|| count_orbits(&trial, generators)));
            for engine in engines(&mut rng) {
                let outcome = reduced.check(&engine, rng.usize(1..3));
                assert!(!is_refuted(&outcome), "{reduced}, {engine:?}");
                assert_eq!(is_clear(&outcome), is_clear(&full), "{reduced}, {engine:?}: {:?}", outcome.diagnostics);
                assert_ne!(outcome.verdict, Verdict::SystemError, "{reduced}, {engine:?}");
                assert!(orbits.is_none_or(|orbits| orbits == outcome.statistics.distinct), "{reduced}, {engine:?}: {orbits:?} {:?}", outcome.statistics);
                reduced.assert_behaviour(&outcome);
            }
        }
    }
}

#[test]
fn a_false_symmetry_hides_no_fault() {
    let mut refuted = 0;
    for seed in seeds(8) {
        let (processes, _, symmetry, _) = GROUPS[seed as usize % GROUPS.len()];
        let trial = Trial::sized(seed, 200, |seed| Spec::random(seed, Bias::Any, processes)).with(PERMUTATIONS, "");
        let mut rng = Rng::with_seed(seed);
        for (trial, full) in trial.mendings() {
            // The last level is not expanded, so its ties are not looked into.
            let reduced = reduced(&if is_clear(&full) { trial } else { trial.longer() }, symmetry);
            for engine in engines(&mut rng) {
                let outcome = reduced.check(&engine, rng.usize(1..3));
                assert_eq!(is_clear(&outcome), is_clear(&full), "{reduced}, {engine:?}: {:?}", outcome.diagnostics);
                assert_ne!(outcome.verdict, Verdict::SystemError, "{reduced}, {engine:?}");
                reduced.assert_behaviour(&outcome);
                refuted += u32::from(is_refuted(&outcome));
            }
        }
    }
    assert!(refuted > 0);
}
