//! Is a recorded execution a behaviour of the spec?
//!
//! The log is read once. After each entry, all states are known that some behaviour agreeing with the log may be in;
//! the log is rejected when none is left. Only the behaviour matters here: no invariant, property or constraint does.

mod entry;
mod log;
mod logged;
mod reasons;
mod stepper;

pub use entry::MOST_STEPS;
pub use log::Place;
pub use reasons::Objection;

use crate::engine::{Limits, Observer, Outcome, Step, Trace, Verdict};
use crate::eval::{Flags, Machine, Runtime};
use crate::explicit::engine::{Ended, ended, refused, with_runtime};
use crate::explicit::plain;
use crate::explicit::replay::{named, verdict_of};
use crate::ir::{Behaviour, Kind, Model};
use crate::plan::{Plan, Subject};
use crate::source::Diagnostic;
use crate::value::Result;
use entry::{Entry, LoopEnd, Schema};
use log::Unreadable;
use std::io::BufRead;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;
use stepper::{Layer, Node, Stepper};

/// Of the accepted prefix, the last so many states are kept.
const KEPT_STATES: usize = 1000;

/// The reader is at most so many entries ahead.
const READ_AHEAD: usize = 1024;

#[derive(Clone, Debug)]
pub struct Options {
    /// The most steps of an entry that does not say.
    pub most_steps: u32,
    /// Fields that are passed over.
    pub ignored: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options { most_steps: 1, ignored: Vec::new() }
    }
}

#[derive(Debug, Default)]
pub struct Validation {
    /// Unless it is `Ok`, its trace is the end of the accepted prefix.
    pub outcome: Outcome,
    /// How many were accepted.
    pub entries: u64,
    /// The states of the accepted prefix that come before those of the trace.
    pub omitted: usize,
    /// The entry at which it ended, and why.
    pub complaint: Option<(Place, String)>,
    /// If that entry was rejected.
    pub objections: Vec<Objection>,
}

type Reading = std::result::Result<(Place, Entry), Unreadable>;

pub fn validate(
    model: &Model,
    mut log: Box<dyn BufRead + Send>,
    options: &Options,
    limits: &Limits,
    observer: &dyn Observer,
) -> Validation {
    let model = Model { invariants: Vec::new(), properties: Vec::new(), postconditions: Vec::new(), ..model.clone() };
    if matches!(model.behaviour, Behaviour::None) {
        let error = Diagnostic::error(
            None,
            "the model has no behaviour to compare a log with: give --init and --next, or --spec",
        );
        return Validation { outcome: ended(Verdict::ConfigError, error), ..Validation::default() };
    }
    // Nobody waits for the reader, which may itself be waiting for a pipe.
    let ((sender, readings), own_model, ignored) = (sync_channel(READ_AHEAD), model.clone(), options.ignored.clone());
    std::thread::spawn(move || {
        let schema = Schema { model: &own_model, ignored: &ignored };
        let result = log::read(&mut log, &schema, &mut |place, entry| sender.send(Ok((place, entry))).is_ok());
        result.unwrap_or_else(|error| _ = sender.send(Err(error)));
    });
    let mut validation = Validation::default();
    let progress = &mut validation;
    let outcome =
        with_runtime((&model, limits, observer), |_| {}, move |runtime| follow(runtime, &readings, options, progress));
    Validation { outcome, ..validation }
}

fn follow(
    runtime: &Runtime,
    readings: &Receiver<Reading>,
    options: &Options,
    validation: &mut Validation,
) -> Ended<Outcome> {
    let mut m = Machine::new(runtime, 0);
    let plan = Plan::new(&mut m, Subject::Safety).map_err(refused)?;
    let (possible, tried, loop_views) = Default::default();
    let mut follower = Follower { stepper: Stepper::new(m, plan), options, possible, tried, loop_views };
    let mut outcome = Outcome::default();
    outcome.verdict = loop {
        let (place, entry) = match readings.recv_timeout(Duration::from_millis(50)) {
            _ if runtime.check_running().is_err() => break Verdict::Incomplete,
            Ok(Ok((place, entry))) => (place, Rc::new(entry)),
            Ok(Err(Unreadable { place, message })) => {
                validation.complaint = Some((place, message));
                return Ok(Outcome { verdict: Verdict::ParseError, ..outcome });
            }
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) if validation.entries > 0 => {
                return Ok(Outcome { verdict: Verdict::Ok, ..outcome });
            }
            Err(RecvTimeoutError::Disconnected) => {
                validation.complaint = Some((Place::default(), "it has no entries".into()));
                return Ok(Outcome { verdict: Verdict::ParseError, ..outcome });
            }
        };
        match follower.take(&entry) {
            Ok(true) => validation.entries += 1,
            Ok(false) => break follower.reject(place, &entry, validation),
            Err(error) => {
                outcome.diagnostics.push(runtime.diagnose(&error));
                validation.complaint = Some((place, "this entry was being matched".into()));
                break verdict_of(&error);
            }
        }
        if validation.entries.is_multiple_of(KEPT_STATES as u64) {
            follower.forget_the_past();
        }
    };
    let kept: Vec<Rc<Node>> = follower.possible.iter().take(1).flat_map(Node::ancestry).take(KEPT_STATES).collect();
    let step = |node: &Rc<Node>| {
        let state = plain::first(&node.state, runtime);
        Step { action: node.action.clone(), state: named(runtime.model, &state) }
    };
    validation.omitted = kept.last().map_or(0, |first| first.level as usize - 1);
    outcome.trace =
        (!kept.is_empty()).then(|| Trace { steps: kept.iter().rev().map(step).collect(), ..Trace::default() });
    Ok(outcome)
}

struct Follower<'r> {
    stepper: Stepper<'r>,
    options: &'r Options,
    /// Empty before the first entry.
    possible: Vec<Rc<Node>>,
    /// Where the last step of a rejected entry could have begun; empty if it is about an initial state.
    tried: Vec<Rc<Node>>,
    /// Of the states in which a lasso's loop may have begun.
    loop_views: Vec<u128>,
}

impl Follower<'_> {
    fn is_initial(&mut self, entry: &Entry) -> bool {
        let model = self.stepper.m.runtime.model;
        let is_init = |name: &String| {
            let names = |(expr, _): &crate::plan::Term| matches!(expr.kind, Kind::Call(def, _) if *model.def(def).name == **name);
            name.eq_ignore_ascii_case("init") || self.stepper.plan.init.iter().any(names)
        };
        self.possible.is_empty()
            && entry.steps.is_none_or(|steps| steps.1 == 0)
            && (entry.is_loosely_named || entry.action.as_ref().is_none_or(is_init))
    }

    /// False if no state is left.
    fn take(&mut self, entry: &Rc<Entry>) -> Result<bool> {
        let (mut found, mut layer) = (Layer::default(), Layer::default());
        let (init, all) = (self.stepper.init.clone(), self.stepper.all.clone());
        self.tried.clear();
        if self.is_initial(entry) {
            self.stepper.expand(None, &init, Some(entry), &mut found)?;
            self.possible = self.within_loop(entry, found.nodes)?;
            return Ok(!self.possible.is_empty());
        }
        if self.possible.is_empty() {
            self.stepper.expand(None, &init, None, &mut layer)?;
            self.possible.clone_from(&layer.nodes);
        }
        let (fewest, most) = entry.steps.unwrap_or((0, self.options.most_steps));
        for node in self.possible.iter().filter(|_| fewest == 0 && entry.action.is_none()) {
            self.stepper.enter(Some(node));
            if entry.describes(self.stepper.m.current()) {
                found.add(self.stepper.m.current(), entry.is_whole(), || node.clone())?;
            }
        }
        let (candidates, mut starts, mut layer) =
            (self.stepper.candidates(entry), self.possible.clone(), Layer::default());
        for steps in 1..=most {
            if steps >= fewest {
                starts
                    .iter()
                    .try_for_each(|node| self.stepper.expand(Some(node), &candidates, Some(entry), &mut found))?;
                self.tried.extend_from_slice(&starts);
            }
            if steps == most || entry.is_whole() && !found.nodes.is_empty() {
                break;
            }
            // Once the steps are enough, a state need not be met a second time.
            layer = if steps >= fewest { layer } else { Layer::default() };
            let known = layer.nodes.len();
            starts.iter().try_for_each(|node| self.stepper.expand(Some(node), &all, None, &mut layer))?;
            starts = layer.nodes[known..].to_vec();
            self.stepper.m.runtime.check_running()?;
        }
        found.nodes = self.within_loop(entry, found.nodes)?;
        if found.nodes.is_empty() {
            self.tried.extend(self.possible.iter().filter(|_| most == 0 || starts.is_empty()).cloned());
            return Ok(false);
        }
        // Nothing that was missed before can matter once the whole state is known.
        self.stepper.is_inexact &= !entry.is_whole();
        self.possible = found.nodes;
        Ok(true)
    }

    fn within_loop(&mut self, entry: &Entry, nodes: Vec<Rc<Node>>) -> Result<Vec<Rc<Node>>> {
        let Some(end) = entry.in_loop else { return Ok(nodes) };
        let views = self.stepper.views(&nodes)?;
        if end == LoopEnd::Start {
            self.loop_views.clone_from(&views);
        }
        Ok(nodes.into_iter().zip(views).filter(|(_, view)| self.loop_views.contains(view)).map(|pair| pair.0).collect())
    }

    fn reject(&mut self, place: Place, entry: &Rc<Entry>, validation: &mut Validation) -> Verdict {
        validation.objections = reasons::objections(&mut self.stepper, &self.tried, entry);
        if let Some(nearest) = validation.objections.first().and_then(|objection| self.tried.get(objection.from)) {
            self.possible = vec![nearest.clone()];
        }
        let message = match &entry.action {
            _ if self.stepper.is_inexact => {
                "no step was found for this entry, but the spec chooses at random or from a set too large to go through"
                    .into()
            }
            _ if entry.in_loop == Some(LoopEnd::Return) => {
                validation.objections.clear();
                "no step of the spec returns to the view of the loop's first state".into()
            }
            _ if self.tried.is_empty() => "no initial state agrees with this entry".into(),
            Some(name) if validation.objections.is_empty() => format!("the spec has no action {name}"),
            _ => "no step of the spec agrees with this entry".into(),
        };
        validation.complaint = Some((place, message));
        if self.stepper.is_inexact { Verdict::Incomplete } else { Verdict::Property }
    }

    fn forget_the_past(&mut self) {
        if !self.stepper.flags.contains(Flags::HISTORY) {
            self.possible
                .iter()
                .filter_map(|node| node.ancestry().nth(KEPT_STATES))
                .for_each(|old| drop(old.parent.take()));
        }
    }
}
