//! Symmetry, against the search without it.

use crate::differential::tunings;
use crate::generator::{Bias, Spec};
use crate::trial::Trial;
use crate::{PLAIN, Printed, check, limits, run, seeds, tuned};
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
    let printing =
        trial.bare().without(&["SPECIFICATION"]).with(&format!("Visit == ({images}) /\\ Next"), "INIT Init NEXT Visit");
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
        let trial = Trial::sized(seed, 30 * processes as u64, |seed| Spec::random(seed, bias, processes))
            .with(PERMUTATIONS, "");
        let mut rng = Rng::with_seed(seed);
        for (trial, full) in trial.mendings() {
            let (reduced, orbits) =
                (reduced(&trial, symmetry), is_clear(&full).then(|| count_orbits(&trial, generators)));
            for engine in engines(&mut rng) {
                let outcome = reduced.check(&engine, rng.usize(1..3));
                assert!(!is_refuted(&outcome), "{reduced}, {engine:?}");
                assert_eq!(is_clear(&outcome), is_clear(&full), "{reduced}, {engine:?}: {:?}", outcome.diagnostics);
                assert_ne!(outcome.verdict, Verdict::SystemError, "{reduced}, {engine:?}");
                assert!(
                    orbits.is_none_or(|orbits| orbits == outcome.statistics.distinct),
                    "{reduced}, {engine:?}: {orbits:?} {:?}",
                    outcome.statistics
                );
                reduced.assert_behaviour(&outcome);
            }
        }
    }
}

#[test]
fn a_false_symmetry_hides_no_fault() {
    let mut refuted = 0;
    for seed in seeds(6) {
        // Under a large group, each tie costs a look at a whole orbit.
        let (processes, _, symmetry, _) = GROUPS[[0, 2, 4, 5, 6][seed as usize % 5]];
        let trial = Trial::sized(seed, 100, |seed| Spec::random(seed, Bias::Any, processes)).with(PERMUTATIONS, "");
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

/// From no edge, any may be added.
const GRAPHS: &str = "CONSTANT Nodes VARIABLE edges Symmetry == Permutations(Nodes) Init == edges = {}";

#[test]
fn structures_with_many_automorphisms_have_their_known_counts() {
    let orbits = |nodes: &str, next: &str| {
        let config = format!("CONSTANT Nodes = {{{nodes}}} SYMMETRY Symmetry CHECK_DEADLOCK FALSE");
        check(&format!("{GRAPHS} Next == {next}"), &config).statistics.distinct
    };
    // Graphs, partial functions and matchings, up to isomorphism.
    assert_eq!(orbits("a, b, c, d, e, f", r"\E x, y \in Nodes : x # y /\ edges' = edges \cup {{x, y}}"), 156);
    let functions = r"\E x \in Nodes \ {edge[1] : edge \in edges}, y \in Nodes : edges' = edges \cup {<<x, y>>}";
    assert_eq!(orbits("a, b, c, d", functions), 45);
    assert_eq!(orbits("a, b, c, d, e, f", functions), 338);
    let matchings = r"\E x, y \in Nodes \ UNION edges : x # y /\ edges' = edges \cup {{x, y}}";
    assert_eq!(orbits("a, b, c, d, e, f, g", matchings), 4);
}

#[test]
fn temporal_properties_are_checked_up_to_a_length() {
    let module = format!(r"{GRAPHS} Next == \E x \in Nodes : edges' = edges \cup {{x}} Fills == <>(edges = Nodes)");
    let config = "CONSTANT Nodes = {a, b, c} INIT Init NEXT Next SYMMETRY Symmetry PROPERTY Fills";
    assert_eq!(run(&module, config, &PLAIN, &limits(1, Some(1)), &()).verdict, Verdict::Property);
}

/// Each step raises one counter, up to 2.
fn counters(definitions: &str) -> Outcome {
    let module = format!(
        r"CONSTANTS Nodes, Leaders, a, b, c
          VARIABLE n
          Folds == INSTANCE FiniteSetsExt
          Lists == INSTANCE SequencesExt
          Symmetry == Permutations(Nodes)
          Init == n = [x \in Nodes |-> 0]
          Next == \E x \in Nodes : n[x] < 2 /\ n' = [n EXCEPT ![x] = @ + 1]
          Busy == {{x \in Nodes : n[x] > 0}}
          {definitions}"
    );
    let constants = "CONSTANTS Nodes = {a, b, c} Leaders = {c} a = a b = b c = c";
    check(&module, &format!("{constants} SYMMETRY Symmetry INVARIANT Inv CHECK_DEADLOCK FALSE"))
}

#[test]
fn telling_values_apart_is_noticed() {
    // Each holds wherever the counters fall from first to last, as they do in the states that are found first.
    for definitions in [
        "Inv == n[a] >= n[c]",
        "Inv == Busy # Leaders",
        r"Inv == Busy # {} => n[CHOOSE x \in Nodes : TRUE] > 0",
        r"First == CHOOSE x \in Nodes : TRUE Inv == Busy # {} => First \in Busy",
        r"Inv == Busy # {} => n[CHOOSE x \in Busy : TRUE] = Folds!Max({n[x] : x \in Busy})",
        r#"Inv == ToString(Busy) # "{c}""#,
        r"Inv == n[Lists!SetToSeq(Nodes)[1]] >= n[Lists!SetToSeq(Nodes)[3]]",
        r"Inv == Folds!FoldSet(LAMBDA x, digits : 10 * digits + n[x], 0, Nodes) # 1",
        r"Named == [i \in Nat |-> {c}] Inv == Busy # Named[Cardinality(Busy)]",
        r"Has[S \in SUBSET Nodes] == S # {} /\ (S = {c} \/ Has[{}]) Inv == ~Has[Busy]",
    ] {
        assert_eq!(counters(definitions).verdict, Verdict::Invariant, "{definitions}");
    }
    let outcome = counters(r"Inv == n[a] <= 2 /\ (n[a] = 0 \/ a \in Busy)");
    assert_eq!((outcome.verdict, outcome.statistics.distinct), (Verdict::Ok, 10));
}

#[test]
fn harmless_ties_keep_the_reduction() {
    for definitions in [
        r"Inv == n[CHOOSE x \in Nodes : \A y \in Nodes : n[x] >= n[y]] <= 2",
        r"Inv == Folds!FoldSet(LAMBDA x, sum : sum + n[x], 0, Nodes) <= 6",
        r"RECURSIVE Sum(_) Sum(S) == IF S = {} THEN 0 ELSE LET x == CHOOSE y \in S : TRUE IN n[x] + Sum(S \ {x})
          Inv == Sum(Busy) <= 6",
        r"Inv == Len(Lists!SetToSeq(Busy)) <= 3",
    ] {
        let outcome = counters(definitions);
        assert_eq!((outcome.verdict, outcome.statistics.distinct), (Verdict::Ok, 10), "{definitions}");
    }
}
