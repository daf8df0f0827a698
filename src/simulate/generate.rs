//! Behaviours to test an implementation with: they cover the actions or the transitions, or reach a goal.

use super::atlas::{Atlas, Edge, Extent};
use super::tracker::{SETTINGS, Tracker};
use crate::engine::{ActionCount, Engine, Limits, Observer, Outcome, Trace, Verdict};
use crate::eval::Runtime;
use crate::explicit::Explicit;
use crate::explicit::actions::action_counts;
use crate::explicit::engine::{Ended, ended, refused, with_runtime};
use crate::explicit::expander::ModelSpace;
use crate::explicit::replay::Replay;
use crate::ir::{Kind, Model, Named, Op};
use crate::source::{Diagnostic, Severity, Span};
use hashbrown::HashSet;

#[derive(Clone, Debug)]
pub enum Target {
    Actions,
    Transitions,
    /// A state predicate or an action.
    Goal(Named),
}

/// Takes a behaviour, or says why it cannot.
pub type Sink<'a> = dyn FnMut(Trace) -> Result<(), String> + Send + 'a;

/// It is `Ok` if the traces cover all that can be reached. `distinct` and `generated` count the states and
/// transitions that were looked at, of which the former are at most `most_states`.
pub fn generate(
    model: &Model,
    (target, most_states): (&Target, usize),
    limits: &Limits,
    observer: &dyn Observer,
    sink: &mut Sink,
) -> Outcome {
    // A test needs the variables themselves, and every behaviour will do.
    let (invariants, properties, postconditions) = Default::default();
    let (view, alias, symmetry) = Default::default();
    let model =
        Model { invariants, properties, postconditions, view, alias, symmetry, check_deadlock: false, ..model.clone() };
    if matches!(model.behaviour, crate::ir::Behaviour::None) {
        return ended(
            Verdict::ConfigError,
            Diagnostic::error(None, "the model has no behaviour: give --init and --next, or --spec"),
        );
    }
    match target {
        Target::Goal(goal) => reach(model, goal, limits, observer, sink),
        _ => with_runtime((&model, limits, observer), |_| {}, |runtime| cover(runtime, (target, most_states), sink)),
    }
}

fn unwritten(message: String) -> Outcome {
    ended(Verdict::SystemError, Diagnostic::error(None, message))
}

fn reach(mut model: Model, goal: &Named, limits: &Limits, observer: &dyn Observer, sink: &mut Sink) -> Outcome {
    model
        .invariants
        .push(Named { name: goal.name.clone(), expr: Kind::Op(Op::Not, vec![goal.expr.clone()]).at(goal.expr.span) });
    let outcome = Explicit::default().check(&model, limits, observer);
    let verdict = match (outcome.verdict, outcome.trace.clone()) {
        (Verdict::Invariant, Some(trace)) => sink(trace).map(|()| Verdict::Ok),
        (Verdict::Ok, _) => Ok(Verdict::Property),
        _ => return outcome,
    };
    let Outcome { statistics, diagnostics, .. } = outcome;
    verdict.map_or_else(unwritten, |verdict| Outcome { verdict, statistics, diagnostics, ..Outcome::default() })
}

fn action_of(edge: &Edge) -> Option<Span> {
    edge.step.action.as_ref().map(|action| action.span)
}

fn cover(runtime: &Runtime, (target, most_states): (&Target, usize), sink: &mut Sink) -> Ended<Outcome> {
    let mut tracker = Tracker::new(runtime, 0, true).map_err(refused)?;
    let space = ModelSpace::new(runtime, &tracker.context.program, SETTINGS, None);
    let mut actions = action_counts(&tracker.branches, &[]);
    let mut missing: HashSet<Span> = actions.iter().map(|action| action.span).collect();
    let is_by_action = matches!(target, Target::Actions);
    let extent = Extent { states: most_states, steps: runtime.limits.length.unwrap_or(u32::MAX), has_all_edges: true };
    let mut is_enough = |edge: &Edge| {
        action_of(edge).iter().for_each(|span| _ = missing.remove(span));
        is_by_action && missing.is_empty()
    };
    let atlas =
        Atlas::explore(&mut tracker, extent, &mut is_enough).map_err(|(flaw, path)| path.report(flaw, &space))?;
    let tours = if is_by_action { action_tours(&atlas) } else { transition_tours(&atlas, extent.steps) };

    let mut replay = Replay::new(&space);
    for edges in tours {
        let path = atlas.path_along(atlas.edges[edges[0]].from, &edges);
        for span in edges.iter().filter_map(|&edge| action_of(&atlas.edges[edge])) {
            let count = |action: &mut ActionCount| {
                (action.has_fired, action.steps) = (true, Some(action.steps.unwrap_or(0) + 1))
            };
            actions.iter_mut().filter(|action| action.span == span).for_each(count);
        }
        runtime.check_running().map_err(|_| Outcome::default())?;
        sink(path.trace(&mut replay)).map_err(unwritten)?;
    }
    let mut outcome = Outcome { verdict: Verdict::Ok, ..Outcome::default() };
    if atlas.is_partial && !(is_by_action && missing.is_empty()) {
        let message = "the traces cover only a part of the model: a limit was reached, or a wide set was sampled";
        outcome = ended(Verdict::Incomplete, Diagnostic::new(Severity::Note, None, message));
    }
    (outcome.statistics.distinct, outcome.statistics.generated) = (atlas.nodes.len() as u64, atlas.edges.len() as u64);
    Ok(Outcome { actions, ..outcome })
}

/// The edges of a shortest behaviour that ends with this one.
fn ending_with(atlas: &Atlas, edge: usize) -> Vec<usize> {
    let mut edges: Vec<usize> = [edge].into_iter().chain(atlas.way_back(atlas.edges[edge].from)).collect();
    edges.reverse();
    edges
}

/// A shortest behaviour for each action, unless a longer one has that action too.
fn action_tours(atlas: &Atlas) -> Vec<Vec<usize>> {
    let (mut seen, mut covered, mut tours) = (HashSet::new(), HashSet::new(), Vec::new());
    let firsts: Vec<usize> =
        (0..atlas.edges.len()).filter(|&edge| seen.insert(action_of(&atlas.edges[edge]))).collect();
    for &edge in firsts.iter().rev() {
        if !covered.contains(&action_of(&atlas.edges[edge])) {
            let tour = ending_with(atlas, edge);
            covered.extend(tour.iter().map(|&edge| action_of(&atlas.edges[edge])));
            tours.push(tour);
        }
    }
    tours
}

/// Each behaviour goes straight to a transition that is still open, and then on along open ones while there are any.
fn transition_tours(atlas: &Atlas, most_steps: u32) -> Vec<Vec<usize>> {
    let (edges, mut tours) = (&atlas.edges, Vec::new());
    let mut is_open = vec![true; edges.len()];
    for first in 0..edges.len() {
        if !is_open[first] {
            continue;
        }
        let mut tour = ending_with(atlas, first);
        tour.iter().for_each(|&edge| is_open[edge] = false);
        while tour.len() < most_steps as usize {
            let here = edges[tour[tour.len() - 1]].to;
            let mut leaving = (edges.partition_point(|edge| edge.from < here)..edges.len())
                .take_while(|&edge| edges[edge].from == here);
            let Some(edge) = leaving.find(|&edge| is_open[edge]) else { break };
            is_open[edge] = false;
            tour.push(edge);
        }
        tours.push(tour);
    }
    tours
}
