//! A model set up for stepping, with the behaviour that it is on.

use super::lasso::{self, Lasso};
use crate::engine::{Outcome, Trace};
use crate::eval::{Action, Branch, Dice, Flags, Machine, Role, Runtime};
use crate::explicit::expander::ModelSpace;
use crate::explicit::ground::{Context, Ground, Move, Plain};
use crate::explicit::plain::{self, Finding, Found, Program, Settings};
use crate::explicit::replay::Replay;
use crate::explicit::space::{Batch, Fault};
use crate::plan::Refusal;
use crate::plan::Subject;
use crate::value::{Cause, Datum, Value, scratch};
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

pub const SETTINGS: Settings = Settings { subject: Subject::Both, names_actions: false, keeps_going: false };

/// The widest choice that is gone through where all initial states, or all steps from a state, are wanted.
pub const LISTED_WIDTH: f64 = 4096.0;

/// More initial states are not listed.
const LISTED_STARTS: usize = 1 << 16;

/// How often a sampled initial predicate is tried afresh, before one thorough attempt.
const INIT_ATTEMPTS: u64 = 2000;

/// Permanent values.
pub type State = Vec<Value>;

/// A finite behaviour.
#[derive(Clone, Debug, Default)]
pub struct Path {
    /// A plain record; empty if there is no initial state.
    pub start: Vec<u8>,
    /// What the initial predicate drew from large sets.
    pub draws: Vec<Datum>,
    pub moves: Vec<Move>,
}

/// What is wrong with a behaviour.
pub enum Flaw {
    Finding(Box<Finding>),
    Lasso(Lasso),
}

impl Flaw {
    /// Nothing is wrong: the run was ended from outside.
    pub fn is_stop(&self) -> bool {
        matches!(self, Flaw::Finding(finding) if finding.error.as_ref().is_some_and(|error| error.cause == Cause::Stopped))
    }
}

impl From<Box<Finding>> for Flaw {
    fn from(finding: Box<Finding>) -> Flaw {
        Flaw::Finding(finding)
    }
}

pub struct Tracker<'r> {
    pub context: Context<'r>,
    pub plain: Plain,
    pub branches: Vec<Branch>,
    /// For each of those, where its parts lie among the program's branches.
    pub parts: Vec<Range<usize>>,
    init: Action,
    /// The first state, if there is a trail.
    start: Vec<u8>,
    /// The last first state that was drawn, with its draws, if there is a trail.
    drawn_start: (Vec<u8>, Vec<Datum>),
    /// If liveness is checked: for each state, its fingerprint less that of the first.
    pub prints: Vec<u128>,
    mark: scratch::Mark,
}

impl<'r> Tracker<'r> {
    /// It leaves a trail if asked to, or if the model could not be made to take the same steps again.
    pub fn new(runtime: &'r Runtime<'r>, worker: usize, has_trail: bool) -> Result<Self, Box<Refusal>> {
        let mut m = Machine::new(runtime, worker);
        let mut program = Program::new(&mut m, SETTINGS)?;
        m.printed.clear();
        let has_trail = has_trail || program.flags.intersects(Flags::MUTATES | Flags::HISTORY);
        let (next, role) = (program.plan.next.as_slice(), if has_trail { Role::NamedNext } else { Role::Next });
        let branches: Vec<Branch> = next.iter().flat_map(|next| Branch::all(next, runtime)).collect();
        let (actions, split): (Vec<_>, Vec<_>) =
            branches.iter().map(|branch| m.compile_in_parts(next, branch, role)).unzip();
        program.branches.clone_from(&actions);
        let append = |mut parts: Vec<Action>| {
            let first = program.branches.len();
            program.branches.append(&mut parts);
            first..program.branches.len()
        };
        let parts = split.into_iter().map(append).collect();
        program.next = Rc::new(move |m| actions.iter().try_fold(true, |goes_on, action| Ok(goes_on && action(m)?)));
        // A step does not find all successors, so it cannot tell whether the next-state action is enabled.
        program.plan.fairness.iter_mut().for_each(|fairness| fairness.is_next = false);
        let init = m.compile_branch(&program.plan.init, &Branch::default(), Role::Init { part: 0, parts: 1 });
        Ok(Tracker {
            context: Context { m, program, batch: Batch::default() },
            plain: Plain::new(has_trail),
            branches,
            parts,
            init,
            start: Vec::new(),
            drawn_start: Default::default(),
            prints: Vec::new(),
            mark: scratch::mark(),
        })
    }

    /// As [`Tracker::new`], once that has succeeded.
    pub fn again(runtime: &'r Runtime<'r>, worker: usize, has_trail: bool) -> Self {
        Tracker::new(runtime, worker, has_trail).ok().expect("the same plan has been made before")
    }

    pub fn checks_liveness(&self) -> bool {
        !self.context.program.plan.problem.properties.is_empty()
    }

    /// All initial states; `None` if they are too many.
    pub fn list_starts(&mut self) -> Found<Option<Vec<State>>> {
        let Context { m, program, .. } = &mut self.context;
        (m.sampler.width, m.sampler.has_sampled) = (LISTED_WIDTH, false);
        m.sampler.begin(0);
        let (mut starts, mut seen) = (Vec::new(), hashbrown::HashSet::new());
        program.initial_by(m, (&self.init, m.runtime.limits.seed), &mut |m, fingerprint, state| {
            if seen.insert(fingerprint) {
                starts.push(state.iter().map(|&value| m.runtime.heap.keep(value)).collect());
            }
            m.sampler.has_sampled |= starts.len() > LISTED_STARTS;
            if m.sampler.has_sampled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if m.sampler.has_sampled {
            m.printed.clear();
        }
        Ok((!m.sampler.has_sampled).then_some(starts))
    }

    /// Begins in a random initial state. False if none was found.
    pub fn begin_anywhere(&mut self, seed: u64) -> Found<bool> {
        self.start.clear();
        self.plain.trail.iter_mut().for_each(Vec::clear);
        let Context { m, program, .. } = &mut self.context;
        let (width, mut found) = (std::mem::replace(&mut m.sampler.width, 0.0), None);
        for attempt in 0..=INIT_ATTEMPTS {
            let seed = Dice::of(seed, attempt).roll();
            m.sampler.begin(seed);
            m.sampler.is_thorough = attempt == INIT_ATTEMPTS;
            program.initial_by(m, (&self.init, seed), &mut |m, _, state| {
                if self.plain.trail.is_some() {
                    self.drawn_start = (Path::of(state).start, m.sampler.draws());
                }
                found = Some(crate::value::set::Items::from(state));
                ControlFlow::Break(())
            })?;
            if found.is_some() {
                break;
            }
        }
        (m.sampler.width, m.sampler.is_thorough) = (width, false);
        Ok(found.map(|state| self.begin_in(&state)).is_some())
    }

    /// Begins in a state of permanent values.
    #[inline]
    pub fn begin(&mut self, state: &[Value]) {
        self.context.m.reset();
        self.begin_in(state);
    }

    /// Begins in the state of a plain record.
    pub fn begin_at(&mut self, record: &[u8]) {
        self.context.m.reset();
        let state = plain::first(record, self.context.m.runtime);
        self.begin_in(&state);
    }

    #[inline]
    fn begin_in(&mut self, state: &[Value]) {
        self.prints.clear();
        self.prints.extend(self.checks_liveness().then_some(0));
        let Context { m, program, batch } = &mut self.context;
        m.history.clear();
        m.clear_next();
        Plain::enter(m, program.flags, state);
        (m.level, m.label, m.local.action, self.mark) = (1, None, None, scratch::mark());
        batch.state_labels.clear();
        batch.step_labels.clear();
        if let Some(trail) = &mut self.plain.trail {
            trail.clear();
            self.start.clear();
            plain::encode(state, &mut self.start);
        }
    }

    #[inline]
    pub fn note_change(&mut self, change: u128) {
        self.prints.extend(self.prints.last().map(|print| print.wrapping_add(change)));
    }

    /// The machine's states have left many temporaries behind.
    #[inline]
    pub fn is_cluttered(&self) -> bool {
        scratch::has_grown(self.mark)
    }

    /// Frees the temporaries, and keeps the machine's state across `work`.
    pub fn sweep(&mut self, work: impl FnOnce(&mut Context<'r>)) {
        let m = &mut self.context.m;
        let (mut record, history, level) = (Vec::new(), std::mem::take(&mut m.history), m.level);
        plain::encode(m.current(), &mut record);
        work(&mut self.context);
        let m = &mut self.context.m;
        m.reset();
        m.set_current(&plain::first(&record, m.runtime));
        (m.history, m.level, self.mark) = (history, level, scratch::mark());
    }

    /// Checks the last state, and then the lassos.
    pub fn finish(&mut self) -> Result<(), Flaw> {
        self.plain.check(&mut self.context)?;
        self.check_lassos()
    }

    /// The last state must have its labels.
    #[inline]
    pub fn check_lassos(&self) -> Result<(), Flaw> {
        let Context { program, batch, .. } = &self.context;
        let lasso = self.checks_liveness().then(|| lasso::find(program, &self.prints, batch)).flatten();
        lasso.map_or(Ok(()), |lasso| Err(Flaw::Lasso(lasso)))
    }

    /// Goes through every branch to the end. Fails if there surely is no step, and the model forbids that.
    pub fn check_deadlock(&mut self, seed: u64) -> Found {
        let sampler = &mut self.context.m.sampler;
        (sampler.is_thorough, sampler.has_given_up) = (true, false);
        let mut counts = (0..self.branches.len()).map(|branch| self.plain.solve(&mut self.context, branch, seed));
        let live = counts.find(|count| !matches!(count, Ok(0)));
        let m = &mut self.context.m;
        m.sampler.is_thorough = false;
        match live.transpose()? {
            None if !m.sampler.has_given_up && m.runtime.model.check_deadlock => {
                Err(plain::finding(Fault::Deadlock, None))
            }
            _ => Ok(()),
        }
    }

    /// Takes, for each move, the most similar step that there is, and checks the states that it leaves. Needs a trail.
    pub fn follow<'a>(&mut self, start: &[u8], moves: impl Iterator<Item = &'a Move>) -> Found {
        self.begin_at(start);
        let mut is_checked = false;
        for wanted in moves {
            if self.is_cluttered() {
                self.sweep(|_| {});
            }
            if !std::mem::replace(&mut is_checked, true) {
                self.plain.check(&mut self.context)?;
            }
            let Tracker { context, plain, .. } = self;
            let width = std::mem::replace(&mut context.m.sampler.width, wanted.width);
            let count = plain.solve(context, wanted.branch, wanted.seed);
            let unlikeness = |&candidate: &usize| {
                let is_other_action = plain.actions.get(candidate).is_some_and(|action| *action != wanted.action);
                (is_other_action, plain.change(context, candidate) != wanted.change)
            };
            let likest = count.map(|count| (0..count).min_by_key(unlikeness));
            let taken = likest.and_then(|likest| likest.map_or(Ok(None), |candidate| plain.take(context, candidate)));
            context.m.sampler.width = width;
            if let Some(change) = taken? {
                self.note_change(change);
                is_checked = false;
            }
        }
        // Whoever goes on labels the last state.
        let Context { program, batch, m } = &mut self.context;
        batch
            .state_labels
            .truncate((m.level as usize - 1) * (program.atoms().state_words() + program.stuttering.len()));
        Ok(())
    }

    /// The behaviour so far. Needs a trail.
    pub fn path(&self) -> Path {
        let draws = if self.drawn_start.0 == self.start { self.drawn_start.1.clone() } else { Vec::new() };
        Path { start: self.start.clone(), draws, moves: self.plain.trail.clone().unwrap_or_default() }
    }
}

impl Path {
    pub fn of(state: &[Value]) -> Path {
        let mut path = Path::default();
        plain::encode(state, &mut path.start);
        path
    }

    /// The records of its states. The replay learns its actions, which may have drawn from sets too wide to go through.
    fn show_to(&self, replay: &mut Replay) -> Vec<Vec<u8>> {
        replay.witness(self.moves.iter().map(|step| step.action.clone()).collect());
        let start = [&self.start].into_iter().filter(|start| !start.is_empty());
        start.chain(self.moves.iter().map(|step| &step.state)).cloned().collect()
    }

    fn all_draws(&self) -> Vec<Vec<Datum>> {
        [&self.draws].into_iter().chain(self.moves.iter().map(|step| &step.draws)).cloned().collect()
    }

    pub fn trace(&self, replay: &mut Replay) -> Trace {
        let records = self.show_to(replay);
        let states = replay.states(&records);
        Trace { draws: self.all_draws(), ..replay.trace(&states, None).expect("each step has its action") }
    }

    pub fn report(&self, flaw: Flaw, space: &ModelSpace) -> Outcome {
        let mut replay = Replay::new(space);
        let mut records = self.show_to(&mut replay);
        let mut outcome = match flaw {
            _ if flaw.is_stop() => Outcome::default(),
            Flaw::Finding(finding) => {
                // The finding holds the state beyond a step that fails.
                records.truncate(records.len().saturating_sub(finding.successor.is_some().into()));
                let states = replay.states(&records);
                replay.describe(*finding, states)
            }
            Flaw::Lasso(Lasso { property, length, loop_start }) => {
                replay.lasso(property, &records[..length], loop_start, None)
            }
        };
        outcome.trace.iter_mut().for_each(|trace| trace.draws = self.all_draws());
        outcome
    }
}
