//! Random behaviours. A run depends on the seed and its own number alone, so threads and caches change no result.

mod atlas;
mod chooser;
mod crew;
pub mod explore;
pub mod generate;
mod lasso;
mod order;
mod pace;
mod shrink;
mod tracker;
mod walker;

use crate::engine::{Engine, Limits, Observer, Outcome, Verdict};
use crate::eval::{Branch, Flags, Runtime, STACK_BYTES};
use crate::explicit::Tuning;
use crate::explicit::actions::action_counts;
use crate::explicit::engine::{Ended, ended, refused, with_runtime};
use crate::explicit::expander::ModelSpace;
use crate::explicit::ground::Ground;
use crate::explicit::specialise::Stroller;
use crate::ir::Model;
use crate::source::{Diagnostic, Severity};
use atlas::{Atlas, Extent};
use crew::{Crew, Failure, Tally};
use order::Order;
use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use tracker::{Flaw, Path, SETTINGS, Tracker};
use walker::{Course, Starts, Walker};

/// Steps in a run, unless the limits say otherwise.
pub const DEFAULT_LENGTH: u32 = 100;

/// A branch whose choices make more combinations is sampled, not gone through.
const WIDTH: f64 = 64.0;

/// A thread takes runs of about this many steps at a time.
const SHIFT_STEPS: u64 = 8192;

/// Rare steps are told from common ones within a shift of so many runs.
const LEARNING_RUNS: u64 = 256;

/// The engine that samples behaviours.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// `None` goes on until something fails, or a limit is reached.
    pub runs: Option<u64>,
    /// Names of actions, each with a positive factor for its chance.
    pub weights: Vec<(String, f64)>,
    pub favours_rare: bool,
    /// Begin each run in a random one of so many states, found breadth first.
    pub reachable_starts: Option<usize>,
    pub shrinks: bool,
    /// With `None`, the plain evaluator does everything.
    pub tuning: Option<Tuning>,
}

impl Default for Simulation {
    fn default() -> Self {
        Simulation {
            runs: Some(10_000),
            weights: Vec::new(),
            favours_rare: false,
            reachable_starts: None,
            shrinks: true,
            tuning: Some(Tuning::default()),
        }
    }
}

/// The model with states told apart by all their variables: a view only serves to shorten a search.
fn without_view(model: &Model) -> Cow<'_, Model> {
    if model.view.is_some() { Cow::Owned(Model { view: None, ..model.clone() }) } else { Cow::Borrowed(model) }
}

impl Engine for Simulation {
    fn check(&self, model: &Model, limits: &Limits, observer: &dyn Observer) -> Outcome {
        let limits = Limits { length: limits.length.or(Some(DEFAULT_LENGTH)), ..limits.clone() };
        let nothing = |runtime: &Runtime| Tally::default().statistics(runtime);
        let prepare = |runtime: &Runtime| *runtime.statistics.lock() = nothing(runtime);
        let mut outcome = with_runtime((&without_view(model), &limits, observer), prepare, |runtime| self.run(runtime));
        outcome.statistics.sample.get_or_insert(crate::engine::Sample { runs: 0, steps: 0, seed: limits.seed });
        outcome
    }
}

impl Simulation {
    fn run(&self, runtime: &Runtime) -> Ended<Outcome> {
        let mut tracker = Tracker::new(runtime, 0, false).map_err(refused)?;
        let order = Order::new(self.branch_weights(&tracker.branches)?, self.favours_rare);
        let space = ModelSpace::new(runtime, &tracker.context.program, SETTINGS, self.tuning.clone());
        let (branches, warnings) =
            (tracker.branches.clone(), std::mem::take(&mut tracker.context.program.plan.warnings));
        let mut outcome = match self.starts(&mut tracker) {
            Err((flaw, path)) => path.report(flaw, &space),
            Ok(Starts::Listed(states)) if states.is_empty() => {
                ended(Verdict::Ok, Diagnostic::warning(None, "the result is vacuous: the model has no initial state"))
            }
            Ok(Starts::Reachable(atlas)) if atlas.nodes.is_empty() => {
                ended(Verdict::Incomplete, Diagnostic::warning(None, "no initial state was found"))
            }
            Ok(starts) => {
                let course = Course { starts, length: runtime.limits.length.unwrap_or(DEFAULT_LENGTH), width: WIDTH };
                let tally = self.sample(tracker, &course, &order, &space);
                let (statistics, actions) = (tally.statistics(runtime), action_counts(&branches, &tally.taken));
                let outcome = match tally.failure {
                    // Where no number of runs was asked for, it is for the spec to say when there have been enough.
                    Some(failure) if failure.flaw.is_stop() && self.runs.is_none() && runtime.exit.load(Relaxed) => {
                        let verdict = if tally.runs > 0 { Verdict::Ok } else { Verdict::Incomplete };
                        Outcome { verdict, ..stop_note(failure, runtime) }
                    }
                    Some(failure) => self.report(failure, &course, &space),
                    None => Outcome { verdict: Verdict::Ok, ..Outcome::default() },
                };
                Outcome { statistics, actions, ..outcome }
            }
        };
        outcome.diagnostics.extend(warnings);
        Ok(outcome)
    }

    fn branch_weights(&self, branches: &[Branch]) -> Ended<Vec<f64>> {
        if let Some((name, _)) =
            self.weights.iter().find(|(name, _)| !branches.iter().any(|branch| branch.is_within(name)))
        {
            let known: Vec<String> = action_counts(branches, &[]).into_iter().map(|action| action.name).collect();
            let message = format!("{name} has a weight, but is none of the actions: {}", known.join(", "));
            return Err(Box::new(ended(Verdict::ConfigError, Diagnostic::error(None, message))));
        }
        let factors = |branch: &Branch| {
            self.weights.iter().filter(|(name, _)| branch.is_within(name)).map(|weight| weight.1).product()
        };
        Ok(branches.iter().map(factors).collect())
    }

    /// States that are listed are checked here, so that none is missed by chance.
    fn starts(&self, tracker: &mut Tracker) -> Result<Starts, (Flaw, Path)> {
        if let Some(states) = self.reachable_starts {
            let mut scout = Tracker::again(tracker.context.m.runtime, 0, true);
            let extent = Extent { states, steps: u32::MAX, has_all_edges: false };
            return Atlas::explore(&mut scout, extent, &mut |_| false).map(Starts::Reachable);
        }
        let listed = tracker.list_starts();
        tracker.context.m.flush_printed();
        let Some(states) = listed.map_err(|finding| (finding.into(), Path::default()))? else {
            return Ok(Starts::Drawn);
        };
        let has_effects = tracker.context.program.flags.contains(Flags::MUTATES);
        for state in states.iter().filter(|_| !has_effects) {
            tracker.begin(state);
            tracker.plain.check(&mut tracker.context).map_err(|finding| (finding.into(), Path::of(state)))?;
            tracker.context.m.printed.clear();
        }
        Ok(Starts::Listed(states))
    }

    fn sample<'r>(&self, tracker: Tracker<'r>, course: &'r Course, order: &Order, space: &'r ModelSpace<'r>) -> Tally {
        let (runtime, runs) = (space.runtime, self.runs.unwrap_or(u64::MAX / 2));
        // Registers and files make a run depend on those before it.
        let has_effects = tracker.context.program.flags.contains(Flags::MUTATES);
        let cores =
            if has_effects { 1 } else { std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64) };
        let workers = runtime.limits.workers.map_or(cores, |workers| workers as u64);
        let shift = match self.favours_rare {
            true => LEARNING_RUNS,
            false if has_effects => 1,
            false => (SHIFT_STEPS / (u64::from(course.length) + 1)).min(runs / (8 * workers)).max(1),
        };
        let crew = Crew::new(runs, shift);
        let work = |tracker| {
            crew.work(&mut Walker::new(tracker, course, order.clone(), space.generations.as_ref().map(Stroller::new)))
        };
        std::thread::scope(|scope| {
            for worker in 1..workers.min(runs.div_ceil(shift)) {
                let join = move || work(Tracker::again(runtime, worker as usize, false));
                // Where a thread cannot be had, the others do its share.
                _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, join);
            }
            work(tracker);
        });
        crew.into_tally()
    }

    /// Makes the failed run again on the plain evaluator, to confirm it and to learn its states.
    fn report(&self, failure: Failure, course: &Course, space: &ModelSpace) -> Outcome {
        let runtime = space.runtime;
        if failure.flaw.is_stop() {
            return stop_note(failure, runtime);
        }
        let tracker = Tracker::again(runtime, 0, true);
        let flags = tracker.context.program.flags;
        let mut walker = Walker::new(tracker, course, failure.order, None);
        walker.is_muted = true;
        let (flaw, path) = match failure.path {
            Some(path) if flags.contains(Flags::MUTATES) => return path.report(failure.flaw, space),
            _ => match walker.run(failure.run) {
                Err(flaw) => (flaw, walker.tracker.path()),
                // It asked for the time, or for how far the simulation had come.
                Ok(()) if flags.contains(Flags::VOLATILE) && matches!(failure.flaw, Flaw::Finding(_)) => {
                    let mut outcome = walker.tracker.path().report(failure.flaw, space);
                    let note = "the run cannot be repeated, since it depends on TLCGet; no behaviour is shown";
                    outcome.diagnostics.push(Diagnostic::new(Severity::Note, None, note));
                    return Outcome { trace: None, explanation: Vec::new(), ..outcome };
                }
                Ok(()) => return crate::explicit::replay::unconfirmed(),
            },
        };
        let (flaw, path) = if self.shrinks && !path.start.is_empty() {
            shrink::shrink(&mut walker.tracker, flaw, path)
        } else {
            (flaw, path)
        };
        path.report(flaw, space)
    }
}

/// A limit or a signal needs no note.
fn stop_note(failure: Failure, runtime: &Runtime) -> Outcome {
    match failure.flaw {
        Flaw::Finding(finding) if runtime.check_running().is_ok() => {
            let note = |error: Box<crate::value::Error>| Diagnostic::new(Severity::Note, None, error.message);
            Outcome { diagnostics: finding.error.map(note).into_iter().collect(), ..Outcome::default() }
        }
        _ => Outcome::default(),
    }
}
