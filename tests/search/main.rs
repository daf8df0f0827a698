//! The search and its storage, on synthetic state graphs.

mod checkpoints;
mod crashes;
mod liveness;
mod models;
mod safety;
mod spaces;

use kripke::engine::Limits;
use kripke::explicit::search::{self, Ending, Identity, Options, Record, Report};
use kripke::explicit::space::Fault;
use spaces::{Rules, Synthetic};
use std::collections::HashMap;
use std::path::Path;

const COMPLETE: Ending = Ending::Complete { vacuous: false };

/// Everything spills under this budget.
const TINY: Option<u64> = Some(1 << 20);

/// Workers and budgets. None of them may change a result.
const SETTINGS: [(usize, Option<u64>); 6] =
    [(1, None), (2, None), (64, None), (1, TINY), (3, TINY), (64, Some(20 << 20))];

fn limits(folder: &Path, (workers, memory): (usize, Option<u64>)) -> Limits {
    Limits { workers: Some(workers), memory, state_dir: Some(folder.to_owned()), ..Limits::default() }
}

fn run<R: Rules>(space: &Synthetic<R>, limits: &Limits) -> Report {
    search::run(space, &Options::new(limits), &())
}

const MODEL: u128 = 42;

/// With checkpoints.
fn identified(limits: &Limits) -> Options<'_> {
    Options { identity: Some(Identity { model: MODEL, is_reduced: true }), ..Options::new(limits) }
}

fn system_error(report: Report) -> String {
    match report.ending {
        Ending::SystemError(message) => message,
        ending => panic!("{ending:?}"),
    }
}

/// Calls `test` under each of the settings, and sees that no file is left.
fn in_every_setting(mut test: impl FnMut(Limits)) {
    let folder = tempfile::tempdir().unwrap();
    for setting in SETTINGS {
        println!("workers and budget: {setting:?}");
        test(limits(folder.path(), setting));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

/// The answer of a plain breadth-first search.
#[derive(Debug, Default)]
struct Reference {
    /// Distinct, generated, initial, depth.
    counts: [u64; 4],
    fault: Option<(Fault, Vec<u64>)>,
}

fn counts(report: &Report) -> [u64; 4] {
    let statistics = &report.statistics;
    [statistics.distinct, statistics.generated, statistics.initial, statistics.depth]
}

fn reference(rules: &impl Rules) -> Reference {
    let mut parents = HashMap::new();
    let mut level = rules.initial();
    let mut generated = level.len() as u64;
    level.retain(|&state| parents.insert(state, None).is_none());
    let (initial, mut depth, mut least) = (level.len() as u64, 0, None::<(Fault, u64)>);
    while !level.is_empty() && least.is_none() {
        depth += 1;
        for state in std::mem::take(&mut level) {
            match rules.fault(state) {
                Some(fault) if least.is_none_or(|(least, _)| fault < least) => least = Some((fault, state)),
                Some(_) => {}
                None => rules.successors(state, |successor| {
                    generated += 1;
                    parents.entry(successor).or_insert_with(|| {
                        level.push(successor);
                        Some(state)
                    });
                }),
            }
        }
    }
    let fault = least.map(|(fault, state)| {
        let mut path: Vec<u64> = std::iter::successors(Some(state), |state| parents[state]).collect();
        path.reverse();
        (fault, path)
    });
    Reference { counts: [parents.len() as u64, generated, initial, depth + u64::from(!level.is_empty())], fault }
}

fn is_step(rules: &impl Rules, from: u64, to: u64) -> bool {
    let mut found = from == to;
    rules.successors(from, |successor| found |= successor == to);
    found
}

/// The states of a path, which must be a behaviour.
fn behaviour<R: Rules>(space: &Synthetic<R>, path: &[Record]) -> Vec<u64> {
    let states: Vec<u64> = path.iter().map(|record| space.state(record)).collect();
    assert!(space.rules.initial().contains(&states[0]));
    assert!(states.windows(2).all(|step| is_step(&space.rules, step[0], step[1])));
    states
}
