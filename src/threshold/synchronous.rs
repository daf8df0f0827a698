//! Synchronous automata: every process moves in every round. Their reachability is undecidable, but a bounded search is
//! complete once it is as deep as the *diameter* (Stoilkovska, Konnov, Widder and Zuleger, 2019).

use super::Decision;
use super::automaton::{Automaton, Role};
use super::formula::{Formula, Linear};
use super::goal::Goal;
use super::query::{Configuration, Query, Undecided, numbers};
use super::run::{Batch, Run};
use crate::solver::{Assignment, Int, Lit, Program, Stop};

/// In phases.
const MAX_DIAMETER: usize = 8;

struct Round {
    /// By rule.
    counts: Vec<Int>,
    end: Configuration,
    is_possible: Lit,
}

/// `is_empty` tells which locations no process can be in at the start.
fn round(query: &mut Query, start: &[Int], is_empty: &[bool]) -> Round {
    let automaton = query.automaton;
    let (mut counts, mut facts, mut end) = (Vec::new(), Vec::new(), start.to_vec());
    for rule in &automaton.rules {
        let count = if is_empty[rule.from] { query.terms.number(0) } else { query.natural() };
        let (is_used, is_enabled) = (query.at_least(count, 1), query.truth(&rule.guard, start));
        facts.push(query.terms.implies(is_used, is_enabled));
        counts.push(count);
    }
    for location in automaton.with_role(Role::Location) {
        let moves = || automaton.rules.iter().zip(&counts);
        let leaving = query.terms.sum(moves().filter(|it| it.0.from == location).map(|it| *it.1));
        facts.push(query.terms.equal(leaving, start[location]));
        end[location] = query.terms.sum(moves().filter(|it| it.0.to == location).map(|it| *it.1));
    }
    facts.push(query.truth(&automaton.environment, &end));
    Round { counts, end, is_possible: query.terms.all(facts) }
}

/// The locations that stay empty for a round.
fn still_empty(automaton: &Automaton, is_empty: &[bool]) -> Vec<bool> {
    let mut next: Vec<_> = automaton.symbols.iter().map(|symbol| symbol.role == Role::Location).collect();
    automaton.rules.iter().filter(|rule| !is_empty[rule.from]).for_each(|rule| next[rule.to] = false);
    next
}

/// Where a path of so many rounds ends, and the condition that it is one.
fn path(query: &mut Query, start: &[Int], is_empty: &[bool], rounds: usize) -> (Configuration, Lit) {
    let (mut values, mut is_empty, mut facts) = (start.to_vec(), is_empty.to_vec(), Vec::new());
    for _ in 0..rounds {
        let Round { end, is_possible, .. } = round(query, &values, &is_empty);
        facts.push(is_possible);
        (values, is_empty) = (end, still_empty(query.automaton, &is_empty));
    }
    (values, query.terms.all(facts))
}

/// The locations that are empty whenever a phase begins.
fn empty_between_phases(automaton: &Automaton, phase: usize) -> Vec<bool> {
    let mut is_empty = automaton.starts_at_zero(&Formula::TRUE);
    loop {
        let later = (0..phase).fold(is_empty.clone(), |is_empty, _| still_empty(automaton, &is_empty));
        let both: Vec<_> = is_empty.iter().zip(later).map(|(&now, later)| now && later).collect();
        if both == is_empty {
            return both;
        }
        is_empty = both;
    }
}

/// The least number of phases in which every path, from any configuration between phases, can be gone.
pub fn diameter(automaton: &Automaton, phase: usize, program: Program, stop: Stop) -> Result<usize, Undecided> {
    let is_empty = empty_between_phases(automaton, phase);
    for phases in 0..=MAX_DIAMETER {
        let mut query = Query::new(automaton, program);
        let initial = query.initial(&Formula::TRUE);
        let mut start = initial.clone();
        for location in automaton.with_role(Role::Location).filter(|&location| !is_empty[location]) {
            start[location] = query.natural();
        }
        let [processes, at_first] = [&start, &initial].map(|values| query.population(values));
        let (end, is_path) = path(&mut query, &start, &is_empty, (phases + 1) * phase);
        for fact in [query.terms.equal(processes, at_first), query.truth(&automaton.environment, &start), is_path] {
            query.require(fact);
        }
        for fewer in 0..=phases {
            let size = query.terms.size();
            let (other, is_path) = path(&mut query, &start, &is_empty, fewer * phase);
            let same: Vec<_> = end.iter().zip(other).map(|(&one, other)| query.terms.equal(one, other)).collect();
            let is_shortcut = query.terms.all(same.into_iter().chain([is_path]));
            let has_shortcut = query.terms.exists(size, is_shortcut);
            query.require(!has_shortcut);
        }
        if query.solve(&[], stop)?.is_none() {
            return Ok(phases);
        }
    }
    Err(Undecided::Limit(format!(
        "the diameter is more than {MAX_DIAMETER} phases, so no search is known to be complete"
    )))
}

/// The formula that every process can always move.
pub fn never_stuck(automaton: &Automaton) -> Formula {
    let may_leave = |location| {
        let guards = automaton.rules.iter().filter(|rule| rule.from == location).map(|rule| rule.guard.clone());
        Formula::any(guards.chain([Formula::zero(Linear::new([(location, 1)], 0))]))
    };
    Formula::Always(Formula::all(automaton.with_role(Role::Location).map(may_leave)).into())
}

/// `counts` are by round and rule.
fn replayed(
    automaton: &Automaton,
    violation: &Formula,
    start: &[Int],
    counts: &[Vec<Int>],
    solution: &mut Assignment,
) -> Result<Run, Undecided> {
    let mut run = Run::starting_in(numbers(solution, start)?);
    for counts in counts {
        let batches = numbers(solution, counts)?.into_iter().enumerate();
        run.steps.push(batches.filter(|it| it.1 > 0).map(|(rule, count)| Batch { rule, count }).collect());
    }
    let unfit = || Undecided::Limit("the solver's counterexample is no run of the automaton".into());
    run.shows(automaton, violation).then_some(run).ok_or_else(unfit)
}

/// `diameter` is asked for only once the shortest runs have shown nothing.
pub fn decide(
    automaton: &Automaton,
    phase: usize,
    violation: &Formula,
    diameter: impl Fn() -> Result<usize, Undecided>,
    program: Program,
    stop: Stop,
) -> Decision {
    let goal = Goal::new(violation, automaton);
    if goal.is_lasting() {
        return Err(Undecided::Limit("of a synchronous automaton, only safety is decided".into()));
    }
    // A shortest violation keeps the phases in which its waypoints lie, and at most a diameter before each.
    let depth = |diameter: usize| {
        let phases = goal.waypoints() * (diameter + usize::from(phase > 1));
        (phases + goal.needs(|goal| matches!(goal, Goal::Next(_)))) * phase
    };
    let mut query = Query::new(automaton, program);
    let (mut points, mut counts) = (vec![query.initial(violation)], Vec::<Vec<Int>>::new());
    let mut is_empty = automaton.starts_at_zero(violation);
    loop {
        let is_reached = query.reached(&goal, (&points, counts.len()), &mut |_, _, _, _| Lit::TRUE)[0];
        if let Some(solution) = query.solve(&[is_reached], stop)? {
            let size = query.terms.sum(points[0].iter().copied());
            let mut solution = query.shrunk(solution, size, &[is_reached], stop)?;
            let realise = |solution: &mut Assignment| replayed(automaton, violation, &points[0], &counts, solution);
            let run = realise(&mut solution)?;
            return Ok(Some(query.minimised(run, &points[0], &[is_reached], stop, |it| realise(it).ok())));
        }
        if counts.len() >= depth(1) {
            let known = diameter();
            if counts.len() >= depth(*known.as_ref().unwrap_or(&MAX_DIAMETER)) {
                return known.map(|_| None);
            }
        }
        let next = round(&mut query, &points[counts.len()], &is_empty);
        query.require(next.is_possible);
        is_empty = still_empty(automaton, &is_empty);
        points.push(next.end);
        counts.push(next.counts);
    }
}
