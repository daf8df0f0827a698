use super::spaces::{Dials, Edges, Random};
use super::*;
use kripke::ir::temporal::{Formula, Problem};

const PROGRESS: Formula = Formula::Fair { strong: false, enabled: 1, taken: 0 };

pub fn labelled<R>(rules: R) -> Synthetic<R> {
    Synthetic { labelled: true, ..Synthetic::new(rules) }
}

/// While it can move it does, and so it reaches the goal.
pub fn reaches_goal() -> Problem {
    Problem { assumptions: vec![PROGRESS], properties: vec![Formula::State(0).eventually()] }
}

fn check<R: Rules>(space: &Synthetic<R>, problem: &Problem, limits: &Limits) -> Report {
    search::run(space, &Options { problem: Some(problem), ..Options::new(limits) }, &())
}

pub fn assert_avoids_goal<R: Rules>(space: &Synthetic<R>, ending: &Ending) {
    let Ending::Lasso { property: 0, path, loop_start, .. } = ending else { panic!("{ending:?}") };
    let states = behaviour(space, path);
    assert!(is_step(&space.rules, states[states.len() - 1], states[*loop_start]));
    assert!(!states.iter().any(|&state| space.rules.is_goal(state)));
}

#[test]
fn a_property_that_holds_leaves_the_counts_alone() {
    let (space, expected) = (labelled(Dials(7)), reference(&Dials(7)));
    in_every_setting(|limits| {
        let report = check(&space, &reaches_goal(), &limits);
        assert_eq!((&report.ending, counts(&report)), (&COMPLETE, expected.counts));
    });
}

#[test]
fn a_lasso_is_a_behaviour() {
    for seed in 0..3 {
        let space = labelled(Random { goal_rarity: 3, initial: 20, ..Random::new(seed, 50_000) });
        let mut distinct = None;
        in_every_setting(|limits| {
            let report = check(&space, &reaches_goal(), &limits);
            assert_avoids_goal(&space, &report.ending);
            assert_eq!(*distinct.get_or_insert(report.statistics.distinct), report.statistics.distinct);
        });
    }
}

/// The only cycle closes on the last step, long after its start has left the table.
#[test]
fn an_edge_to_a_state_on_disk_closes_a_cycle() {
    struct Ring;
    impl Rules for Ring {
        fn successors(&self, state: u64, mut emit: impl FnMut(u64)) {
            match state {
                ..40 => {
                    (0..1000).for_each(|leaf| emit(if leaf == 0 { (state + 1) % 40 } else { 1000 * state + 40 + leaf }))
                }
                _ => emit(state),
            }
        }

        fn is_goal(&self, state: u64) -> bool {
            state >= 40
        }
    }
    let space = labelled(Ring);
    in_every_setting(|limits| assert_avoids_goal(&space, &check(&space, &reaches_goal(), &limits).ending));
}

#[test]
fn a_lasso_is_found_in_an_endless_graph() {
    let space = labelled(Edges(|state: u64| vec![state + 1, if state == 100 { 50 } else { state }]));
    assert_avoids_goal(&space, &check(&space, &reaches_goal(), &Limits::default()).ending);
}

#[test]
fn assumptions_that_nothing_satisfies_are_reported() {
    let problem = Problem { assumptions: vec![PROGRESS, (!Formula::State(0)).always()], ..reaches_goal() };
    assert_eq!(check(&labelled(Dials(3)), &problem, &Limits::default()).ending, Ending::Complete { vacuous: true });
}
