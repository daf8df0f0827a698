use super::spaces::{Dials, Edges, Random};
use super::*;
use kripke::engine::{Observer, Phase, Statistics};
use kripke::explicit::search::Cut;
use parking_lot::Mutex;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

fn agrees_with_reference(rules: impl Rules) {
    let expected = reference(&rules);
    let space = Synthetic::new(rules);
    in_every_setting(|limits| {
        let report = run(&space, &limits);
        assert_eq!(counts(&report), expected.counts, "{:?}", report.ending);
        match (report.ending, &expected.fault) {
            (Ending::Fault { fault, path }, Some((least, shortest))) => {
                let states = behaviour(&space, &path);
                assert_eq!((fault, states.len()), (*least, shortest.len()));
                assert_eq!(space.rules.fault(states[states.len() - 1]), Some(fault));
                assert!(limits.workers != Some(1) || states == *shortest, "one worker is first in, first out");
            }
            (ending, fault) => assert_eq!((ending, fault, report.statistics.queued), (COMPLETE, &None, 0)),
        }
    });
}

#[test]
fn counts_are_exact() {
    agrees_with_reference(Dials(7));
    for (seed, states) in [1, 300, 6_000, 60_000].into_iter().enumerate() {
        agrees_with_reference(Random::new(seed as u64, states));
    }
}

#[test]
fn the_least_fault_comes_with_a_shortest_path() {
    for (seed, fault_rarity) in [2, 50, 3_000, 20_000].into_iter().enumerate() {
        let rules = Random { fault_rarity, ..Random::new(seed as u64, 80_000) };
        assert!(reference(&rules).fault.is_some());
        agrees_with_reference(rules);
    }
}

#[test]
fn initial_states_may_be_many_and_repeat() {
    agrees_with_reference(Random { initial: 70_000, fault_rarity: 9_000, ..Random::new(5, 40_000) });
}

#[test]
fn there_may_be_no_initial_state() {
    agrees_with_reference(Random { initial: 0, ..Random::new(0, 10) });
}

#[test]
fn one_state_may_have_more_successors_than_the_table_has_room() {
    agrees_with_reference(Edges(|state| if state < 2 { (1..50_000).collect() } else { vec![] }));
}

#[test]
fn levels_may_be_many_and_tiny() {
    agrees_with_reference(Edges(|state| vec![(state + 1) % 4_500, state / 2]));
}

struct Faulty(Vec<u64>, Fault);

impl Rules for Faulty {
    fn initial(&self) -> Vec<u64> {
        self.0.clone()
    }

    fn successors(&self, state: u64, mut emit: impl FnMut(u64)) {
        emit(state + 1);
    }

    fn fault(&self, state: u64) -> Option<Fault> {
        (state == 9).then_some(self.1)
    }
}

#[test]
fn a_fault_in_init_has_no_path() {
    let space = Synthetic::new(Faulty(vec![1, u64::MAX], Fault::Deadlock));
    in_every_setting(|limits| {
        assert_eq!(run(&space, &limits).ending, Ending::Fault { fault: Fault::Next, path: vec![] })
    });
}

#[test]
fn the_space_can_abandon_the_search() {
    let space = Synthetic::new(Faulty(vec![0], Fault::Abandon));
    in_every_setting(|limits| assert_eq!(run(&space, &limits).ending, Ending::Abandoned));
}

#[test]
fn the_last_level_within_the_length_is_checked() {
    let space = Synthetic::new(Faulty(vec![0], Fault::State(0)));
    let short = run(&space, &Limits { length: Some(8), ..Limits::default() });
    assert_eq!((&short.ending, counts(&short)), (&Ending::CutShort(Cut::Length), [9, 9, 1, 9]));
    let enough = run(&space, &Limits { length: Some(9), ..Limits::default() });
    assert!(matches!(enough.ending, Ending::Fault { path, .. } if path.len() == 10));
}

#[test]
fn keeping_going_reports_every_fault() {
    let healthy = Random::new(7, 20_000);
    let space = Synthetic { keep_going: true, ..Synthetic::new(Random { fault_rarity: 500, ..healthy.clone() }) };
    let mut lengths = None;
    in_every_setting(|limits| {
        let found = Mutex::new(Vec::new());
        let handler = |fault, path: &[Record]| {
            found.lock().push((behaviour(&space, path).pop().unwrap(), fault, path.len()));
            ControlFlow::Continue(())
        };
        let report = search::run(&space, &Options { keep_going: Some(&handler), ..Options::new(&limits) }, &());
        assert_eq!((&report.ending, counts(&report)), (&COMPLETE, reference(&healthy).counts));
        let mut found = found.into_inner();
        found.sort();
        assert!(found.len() > 20 && found.iter().all(|&(state, fault, _)| space.rules.fault(state) == Some(fault)));
        assert_eq!(*lengths.get_or_insert(found.clone()), found);
    });
}

#[test]
fn an_endless_search_stops_at_each_limit() {
    let space = Synthetic::new(Edges(|state: u64| vec![2 * state + 1, 2 * state + 2]));
    in_every_setting(|limits| {
        let report = search::run(&space, &Options { state_limit: Some(1000), ..Options::new(&limits) }, &());
        assert_eq!(report.ending, Ending::CutShort(Cut::StateLimit));
        assert!((1000..1100).contains(&report.statistics.distinct));
        let timed = Limits { time: Some(Duration::from_millis(30)), ..limits };
        assert_eq!(run(&space, &timed).ending, Ending::CutShort(Cut::Time));
    });
}

#[test]
fn the_observer_hears_of_progress_and_can_cancel() {
    struct Canceller<'a>(&'a Limits, Mutex<Vec<Phase>>);
    impl Observer for Canceller<'_> {
        fn progress(&self, statistics: &Statistics) {
            self.0.cancel.store(statistics.queued > 0, Relaxed);
        }

        fn phase(&self, phase: Phase, _: &Statistics) {
            self.1.lock().push(phase);
        }
    }
    let limits = Limits::default();
    let observer = Canceller(&limits, Mutex::default());
    let report = search::run(&Synthetic::new(Dials(20)), &Options::new(&limits), &observer);
    assert_eq!(report.ending, Ending::CutShort(Cut::Cancelled));
    assert_eq!(observer.1.into_inner(), [Phase::InitialStatesBegin, Phase::InitialStatesEnd]);
}

#[test]
#[should_panic(expected = "a bug in the space")]
fn a_panic_in_any_worker_reaches_the_caller() {
    let space = Synthetic::new(Edges(|state| {
        assert_ne!(state, 30_000, "a bug in the space");
        if state == 0 { (1..50_000).collect() } else { vec![] }
    }));
    run(&space, &Limits { workers: Some(4), ..Limits::default() });
}
