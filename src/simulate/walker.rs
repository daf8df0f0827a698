//! Random behaviours, on one thread.

use super::atlas::Atlas;
use super::chooser::{Advance, Chooser};
use super::order::Order;
use super::pace::Pace;
use super::tracker::{Flaw, State, Tracker};
use crate::eval::Dice;
use crate::explicit::ground::Context;
use crate::explicit::plain;
use crate::explicit::space::Fault;
use crate::explicit::specialise::Stroller;
use crate::value::{Cause, Error};
use std::sync::atomic::Ordering::Relaxed;

/// States between looks at the clock and the generation: at the start of a run, and within one.
const PAUSES: [u64; 2] = [64, 1024];

/// Where runs begin.
pub enum Starts {
    Listed(Vec<State>),
    /// The initial states are too many to list.
    Drawn,
    Reachable(Atlas),
}

/// What all runs have in common.
pub struct Course {
    pub starts: Starts,
    pub length: u32,
    /// As `Sampler::width`.
    pub width: f64,
}

pub struct Walker<'r> {
    pub tracker: Tracker<'r>,
    course: &'r Course,
    chooser: Chooser,
    stroller: Option<Stroller<'r>>,
    /// The stroller holds the state, not the machine.
    is_strolling: bool,
    pace: Pace,
    since_pause: u64,
    /// The steps of each branch.
    pub taken: Vec<u64>,
    pub is_muted: bool,
}

/// Ends a run without a result.
fn stopped(message: &str) -> Flaw {
    plain::finding(Fault::Abandon, Error::new(Cause::Stopped, message)).into()
}

impl<'r> Walker<'r> {
    pub fn new(mut tracker: Tracker<'r>, course: &'r Course, order: Order, stroller: Option<Stroller<'r>>) -> Self {
        tracker.context.m.sampler.width = course.width;
        Walker {
            taken: vec![0; tracker.branches.len()],
            stroller: stroller.filter(|_| tracker.plain.trail.is_none()),
            chooser: Chooser::new(order, &tracker.parts),
            tracker,
            course,
            is_strolling: false,
            pace: Pace::new(),
            since_pause: 0,
            is_muted: false,
        }
    }

    pub fn order(&mut self) -> &mut Order {
        &mut self.chooser.order
    }

    /// The run with this number. It is the same on every thread, and with or without a stroller.
    pub fn run(&mut self, number: u64) -> Result<(), Flaw> {
        let result = self.walk(number);
        self.pass_on_prints();
        result
    }

    fn walk(&mut self, number: u64) -> Result<(), Flaw> {
        let runtime = self.tracker.context.m.runtime;
        let mut dice = Dice::of(runtime.limits.seed, number);
        self.is_strolling = false;
        if self.since_pause >= PAUSES[0] {
            self.pause(false)?;
        }
        let mut start = self.begin(&mut dice)?;
        self.chooser.order.begin_run();
        for left in (0..=self.course.length).rev() {
            if self.since_pause >= PAUSES[1] || !self.is_strolling && self.tracker.is_cluttered() {
                self.pause(true)?;
            }
            self.since_pause += 1;
            let advance = self.advance((left > 0).then(|| dice.roll()), start.take())?;
            if !self.tracker.context.m.printed.is_empty() {
                self.pass_on_prints();
            }
            if runtime.exit.load(Relaxed) {
                return Err(stopped("the spec ended the simulation, by TLCSet(\"exit\", TRUE)"));
            }
            let Advance::Taken { branch, change } = advance else { break };
            self.taken[branch] += 1;
            self.chooser.order.note_taken(branch);
            self.tracker.note_change(change);
        }
        self.tracker.check_lassos()
    }

    /// Gives the number of the state, if runs begin in few.
    fn begin(&mut self, dice: &mut Dice) -> Result<Option<usize>, Flaw> {
        let tracker = &mut self.tracker;
        match &self.course.starts {
            Starts::Listed(states) => {
                let number = dice.below(states.len());
                tracker.begin(&states[number]);
                Ok(Some(number))
            }
            Starts::Drawn if tracker.begin_anywhere(dice.roll())? => Ok(None),
            Starts::Drawn => Err(stopped("sampling found no state that satisfies the initial predicate")),
            Starts::Reachable(atlas) => {
                let by_path = tracker.plain.trail.is_some() || tracker.checks_liveness();
                atlas.enter(tracker, dice.below(atlas.nodes.len()), by_path)?;
                Ok(None)
            }
        }
    }

    #[inline]
    fn advance(&mut self, seed: Option<u64>, start: Option<usize>) -> Result<Advance, Flaw> {
        let context = &mut self.tracker.context;
        let forbids_deadlock = context.m.runtime.model.check_deadlock;
        if let Some(stroller) = self.stroller.as_mut().filter(|_| self.pace.is_specialised()) {
            let is_ready = stroller.is_ready();
            self.is_strolling = self.is_strolling || is_ready && stroller.load(&mut context.m, start);
            if self.is_strolling {
                let labels = (context.batch.state_labels.len(), context.batch.step_labels.len());
                match self.chooser.advance::<true, _>(stroller, context, seed) {
                    Ok(Advance::Stuck) if forbids_deadlock => {}
                    Ok(advance) => return Ok(advance),
                    Err(()) => {}
                }
                context.batch.state_labels.truncate(labels.0);
                context.batch.step_labels.truncate(labels.1);
                context.m.printed.clear();
                Stroller::unload(&mut context.m);
                self.is_strolling = false;
            }
            stroller.note_plain(&context.m);
        }
        let advance = self.chooser.advance::<false, _>(&mut self.tracker.plain, context, seed)?;
        if let (Advance::Stuck, Some(seed), true) = (&advance, seed, forbids_deadlock) {
            self.tracker.check_deadlock(seed)?;
        }
        Ok(advance)
    }

    #[cold]
    fn pause(&mut self, keeps_state: bool) -> Result<(), Flaw> {
        let Walker { tracker, stroller, .. } = self;
        tracker.context.m.runtime.check_running().map_err(|error| plain::finding(Fault::Abandon, error))?;
        if std::mem::take(&mut self.is_strolling) {
            Stroller::unload(&mut tracker.context.m);
        }
        let was_specialised = stroller.as_ref().is_some_and(Stroller::has_generation);
        self.pace.note(std::mem::take(&mut self.since_pause), was_specialised);
        let mut renew = |context: &mut Context<'r>| stroller.iter_mut().for_each(|stroller| stroller.pause(context));
        if keeps_state {
            tracker.sweep(renew)
        } else {
            renew(&mut tracker.context)
        }
        self.pace.resume();
        Ok(())
    }

    fn pass_on_prints(&mut self) {
        let m = &mut self.tracker.context.m;
        if self.is_muted { m.printed.clear() } else { m.flush_printed() }
    }
}
