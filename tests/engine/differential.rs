//! The specialised search must agree with the plain evaluator, however badly it is tuned.

use crate::generator::{Bias, Spec};
use crate::trial::Trial;
use crate::{PLAIN, essence, hasty, seeds, tuned};
use fastrand::Rng;
use kripke::engine::{Outcome, Stage};
use kripke::explicit::{Explicit, StepForm, Tuning};

/// A fault among fewer states comes too early to test anything.
const FEW_STATES: u64 = 20;

pub fn tunings(rng: &mut Rng) -> [Tuning; 3] {
    let first_form = [StepForm::Whole, StepForm::Split, StepForm::Direct][rng.usize(..3)];
    let patient = Tuning { first_form, patience: rng.u64(..=20), walk_steps: 50, ..hasty() };
    let cramped = match rng.u8(..4) {
        0 => Tuning { trie_bytes: rng.usize(..6000), ..patient.clone() },
        1 => Tuning { dictionary_entries: rng.usize(2..30), ..patient.clone() },
        2 => Tuning { dictionary_entries: rng.usize(2..12), trie_bytes: rng.usize(..40_000), ..hasty() },
        _ => Tuning::default(),
    };
    [Tuning { patience: rng.u64(..4), ..hasty() }, patient, cramped]
}

/// Compares the searches on each fault of a spec in turn, and then without any. Gives the outcomes compared.
fn compare(trial: Trial) -> Vec<Outcome> {
    let mut rng = Rng::with_seed(trial.seed);
    let mut compared = Vec::new();
    for (trial, plain) in trial.mendings().filter(|(_, plain)| plain.statistics.distinct >= FEW_STATES) {
        for tuning in tunings(&mut rng) {
            let workers = if rng.u8(..3) == 0 { 3 } else { 1 };
            let specialised = trial.check(&tuned(tuning.clone()), workers);
            assert_eq!(essence(&specialised), essence(&plain), "{trial}, {workers} workers, {tuning:?}");
            trial.assert_behaviour(&specialised);
        }
        compared.push(plain);
    }
    compared
}

#[test]
fn specialising_changes_no_outcome() {
    let trial = |seed| Trial::sized(seed, 250, |seed| Spec::random(seed, Bias::Any, 2 + seed as usize % 2));
    let outcomes: Vec<_> = seeds(7).map(trial).flat_map(compare).collect();
    for stage in [None, Some(Stage::Invariant)] {
        assert!(outcomes.iter().any(|outcome| outcome.stage == stage), "no spec ended at {stage:?}");
    }
}

#[test]
fn specialising_changes_no_initial_state() {
    let outcomes: Vec<_> = seeds(2).map(Trial::wide).flat_map(compare).collect();
    assert!(outcomes.iter().any(|outcome| outcome.statistics.depth > 1), "no spec took a step");
}

#[test]
fn most_results_are_looked_up() {
    let trials = [0, 1].map(|seed| Trial::sized(seed, 250, |seed| Spec::random(seed, Bias::Any, 3)).bare());
    let work = |engine: Explicit| {
        let profiles =
            trials.iter().flat_map(|trial| trial.check(&Explicit { profile: true, ..engine.clone() }, 1).profile);
        profiles.map(|cost| cost.evaluations).sum::<u64>()
    };
    let (plain, specialised) = (work(PLAIN), work(tuned(hasty())));
    assert!(0 < specialised && 2 * specialised < plain, "{specialised} evaluations, against {plain}");
}
