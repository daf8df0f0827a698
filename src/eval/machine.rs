//! One thread's state while it evaluates.

use super::Runtime;
use super::closure::Closures;
use super::code::{Code, Slot};
use super::compile::{Label, Units};
use crate::layout::{Frame, Reads, Source, Write};
use crate::value::group::Permutation;
use crate::value::{Cause, Error, Result, Value, codec, fail, scratch};
use hashbrown::HashMap;

/// Recursion may use this much of the stack. The rest is for operations on deep values.
const RECURSION_BYTES: usize = super::STACK_BYTES / 4;

/// So many steps of one evaluation pass between looks at the clock. Shorter ones are left to finish.
const POLL_STEPS: isize = 1 << 21;

/// Takes the solutions of an action, from the machine's next state. False stops the enumeration.
pub type Sink<'a> = dyn FnMut(&mut Machine) -> Result<bool> + 'a;

pub struct Machine<'r> {
    pub runtime: &'r Runtime<'r>,
    pub worker: usize,
    /// The variables. An unassigned one is `NONE`.
    pub(super) current: Vec<Value>,
    /// The primed variables, then those that an ENABLED binds.
    pub(super) next: Vec<Value>,
    pub(super) unassigned: usize,
    /// The specialised state that views refer to.
    pub frame: Frame<'r>,
    /// Of the current state, from 1; 0 in Init.
    pub level: u32,
    /// How many branches of the action have come this way. TLC counts each as a state generated.
    pub weight: u64,
    /// The innermost named action, with its arguments, if the code was compiled to name them.
    pub label: Option<(usize, Vec<Value>)>,
    pub labels: Vec<Label>,
    /// The behaviour that led here, the current state last, where it is known.
    pub history: Vec<Vec<Value>>,
    /// Lines from `Print` that the observer has not had yet.
    pub printed: Vec<String>,
    /// What the built-in modules remember for this thread.
    pub local: super::modules::Local,
    /// A result has depended on the order or the names of symmetric values.
    pub is_tied: bool,
    /// Evaluate as if symmetric values had been renamed so, to see whether that matters.
    pub order: Option<Permutation>,
    pub sampler: super::sample::Sampler,

    pub(super) slots: Vec<Value>,
    /// Slots of the procedures and closures that are waiting for a call to return.
    pub(super) saved: Vec<Value>,
    pub(super) closures: Closures,
    pub(super) units: Units,
    /// Permanent lazy values that have been built.
    pub(super) built: HashMap<Value, Value>,
    /// A cached value is valid if it bears one of these: the first if it depends on the current state alone.
    pub(super) stamps: [Value; 2],
    /// Whether the current state is the frame's, and whether the next one is that with the memo's overlay.
    pub(super) sees_frame: [bool; 2],
    clock: usize,
    /// The ticks of the clock that only took back an assignment.
    retractions: usize,
    /// The loaned sink of [`Machine::solve`], with its lifetime erased.
    sink: Option<*mut Sink<'static>>,
    floor: scratch::Mark,
    stack_limit: usize,
    steps_to_poll: isize,
    /// Cached values may be forgotten and computed again.
    is_repeatable: bool,
}

fn stack_height() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'r> Machine<'r> {
    /// The thread must have a stack of [`STACK_BYTES`](super::STACK_BYTES). Of several machines on one thread, one
    /// must not be reset while the temporaries of a later one are in use.
    pub fn new(runtime: &'r Runtime<'r>, worker: usize) -> Self {
        let variables = runtime.model.variables.len();
        let unrepeatable = super::Flags::EFFECTS - super::Flags::VOLATILE;
        Machine {
            runtime,
            worker,
            current: vec![Value::NONE; variables],
            next: vec![Value::NONE; variables],
            unassigned: variables,
            frame: Frame::new(&runtime.heap),
            level: 0,
            weight: 1,
            label: None,
            labels: Vec::new(),
            history: Vec::new(),
            printed: Vec::new(),
            local: Default::default(),
            is_tied: false,
            order: None,
            sampler: Default::default(),
            slots: Vec::new(),
            saved: Vec::new(),
            closures: Closures::new(),
            units: Units::default(),
            built: HashMap::new(),
            stamps: [Value::index(0), Value::index(1)],
            sees_frame: [false; 2],
            clock: 1,
            retractions: 0,
            sink: None,
            floor: scratch::mark(),
            stack_limit: stack_height().saturating_sub(RECURSION_BYTES),
            steps_to_poll: POLL_STEPS,
            is_repeatable: runtime.flags.iter().all(|flags| !flags.intersects(unrepeatable)),
        }
    }

    /// Frees every temporary that was made since the machine was, and leaves it without a state.
    pub fn reset(&mut self) {
        self.current.fill(Value::NONE);
        self.sees_frame[0] = false;
        self.history.clear();
        self.clear_next();
        self.release(self.floor);
        self.steps_to_poll = POLL_STEPS;
    }

    /// As [`Machine::reset`], and enters the state in the frame.
    pub fn enter_frame(&mut self) {
        self.reset();
        self.frame.log.forget();
        self.current.copy_from_slice(&self.frame.dictionary.layout.views);
        self.sees_frame[0] = true;
    }

    /// Makes the next state the frame's with these writes.
    pub fn enter_step(&mut self, writes: &[Write]) {
        self.set_next(&self.frame.patched(writes));
        self.frame.memo.overlay.clear();
        self.frame.memo.overlay.extend_from_slice(writes);
        self.sees_frame[1] = true;
    }

    /// Runs `work`, during which a reset spares the temporaries that exist now, and then resets.
    pub fn above_temporaries<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let floor = std::mem::replace(&mut self.floor, scratch::mark());
        let result = work(self);
        self.reset();
        self.floor = floor;
        result
    }

    /// Runs `work`, whose result must hold no temporary, and frees those that it made.
    pub fn sweeping<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = scratch::mark();
        let result = work(self);
        self.release(mark);
        result
    }

    /// Runs `work`, whose loops free no temporaries, so that a sink may keep values as they are.
    #[inline]
    pub fn keeping_temporaries<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_repeatable, false);
        let result = work(self);
        self.is_repeatable = outer;
        result
    }

    fn release(&mut self, mark: scratch::Mark) {
        self.forget();
        self.frame.forget();
        // SAFETY: the caches have just been emptied, and the callers hold no temporary from above the mark.
        unsafe { scratch::release(mark) }
    }

    /// Empties the caches of delayed values.
    pub fn forget(&mut self) {
        self.stamps = [self.fresh_stamp(), self.fresh_stamp()];
        self.closures.forget();
    }

    #[inline(always)]
    pub(super) fn fresh_stamp(&mut self) -> Value {
        self.clock += 1;
        Value::index(self.clock)
    }

    /// Some primed variables have lost their values.
    #[inline(always)]
    pub(super) fn note_retraction(&mut self) {
        self.retractions += 1;
        self.stamps[1] = self.fresh_stamp();
    }

    /// While it is the same, nothing has changed but which values an action has assigned.
    #[inline(always)]
    pub(super) fn epoch(&self) -> usize {
        self.clock - self.retractions
    }

    pub fn current(&self) -> &[Value] {
        &self.current
    }

    pub fn next(&self) -> &[Value] {
        &self.next[..self.current.len()]
    }

    /// Enters a state, with no next one.
    pub fn set_current(&mut self, state: &[Value]) {
        self.current.copy_from_slice(state);
        self.sees_frame[0] = false;
        self.clear_next();
        self.forget();
    }

    pub fn set_next(&mut self, state: &[Value]) {
        self.next[..state.len()].copy_from_slice(state);
        self.unassigned = 0;
        self.stamps[1] = self.fresh_stamp();
    }

    pub fn clear_next(&mut self) {
        self.next.fill(Value::NONE);
        self.sees_frame[1] = false;
        self.unassigned = self.current.len();
        self.stamps[1] = self.fresh_stamp();
    }

    /// Runs `work` in another state, with no next one, and comes back.
    pub fn in_state<T>(&mut self, state: &[Value], work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_current(state, |m| m.without_next(work))
    }

    pub(super) fn with_current<T>(&mut self, state: &[Value], work: impl FnOnce(&mut Self) -> T) -> T {
        let (base, stamp, sees_frame) = (self.saved.len(), self.stamps[0], std::mem::take(&mut self.sees_frame));
        self.saved.extend_from_slice(&self.current);
        self.current.copy_from_slice(state);
        self.stamps = [self.fresh_stamp(), self.fresh_stamp()];
        let result = work(self);
        self.current.copy_from_slice(&self.saved[base..]);
        self.saved.truncate(base);
        (self.stamps, self.sees_frame) = ([stamp, self.fresh_stamp()], sees_frame);
        result
    }

    /// Runs `work` with no next state, and puts the present one back.
    pub(super) fn without_next<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (base, size, outer) = (self.saved.len(), self.next.len(), (self.unassigned, self.weight, self.sees_frame));
        self.saved.extend_from_slice(&self.next);
        self.clear_next();
        let result = work(self);
        self.next[..size].copy_from_slice(&self.saved[base..][..size]);
        self.saved.truncate(base);
        (self.unassigned, self.weight, self.sees_frame) = outer;
        self.stamps[1] = self.fresh_stamp();
        result
    }

    /// Gives a primed variable its value while `then` runs.
    #[inline(always)]
    pub(super) fn assign(
        &mut self,
        target: usize,
        value: Value,
        then: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let is_variable = usize::from(target < self.current.len());
        self.next[target] = value;
        self.unassigned -= is_variable;
        let result = then(self);
        self.next[target] = Value::NONE;
        self.unassigned += is_variable;
        self.note_retraction();
        result
    }

    /// Gives each solution of a compiled action to `sink`, which must copy what it keeps. Tells whether that was all.
    pub fn solve(&mut self, action: &super::Action, sink: &mut Sink) -> Result<bool> {
        // SAFETY: only the lifetime changes, and the pointer is withdrawn before the loan ends.
        let sink = unsafe { std::mem::transmute::<*mut Sink<'_>, *mut Sink<'static>>(sink) };
        let outer = (self.sink.replace(sink), std::mem::replace(&mut self.weight, 1));
        let result = action(self);
        (self.sink, self.weight) = outer;
        result
    }

    pub(super) fn emit(&mut self) -> Result<bool> {
        let sink = self.sink.take().expect("an action runs within `solve`");
        // SAFETY: `solve` is still running, and taking the pointer makes this use the only one.
        let result = unsafe { (*sink)(self) };
        self.sink = Some(sink);
        result
    }

    /// The value of a delayed expression, from its cache if that is valid.
    #[inline(always)]
    pub(super) fn cached(&mut self, cache: Slot, reads_next: bool, code: &Code) -> Result<Value> {
        let &[value, stamp, reads] = &self.slots[cache..cache + 3] else { unreachable!() };
        if stamp != self.stamps[usize::from(reads_next)] {
            return self.fill_cache(cache, reads_next, code);
        }
        self.frame.log.repeat(Reads::from_value(reads));
        Ok(value)
    }

    fn fill_cache(&mut self, cache: Slot, reads_next: bool, code: &Code) -> Result<Value> {
        let start = self.frame.log.position();
        let value = code.lazy(self)?;
        let reads = self.frame.log.reads_since(start).to_value();
        self.slots[cache..cache + 3].copy_from_slice(&[value, self.stamps[usize::from(reads_next)], reads]);
        Ok(value)
    }

    /// `None` if the result is undefined. Evaluating it again, where it is really needed, gives the error.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match work(self) {
            Err(error) if matches!(error.cause, Cause::Undefined | Cause::Assertion) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Counts work, so that a long evaluation can be stopped.
    #[inline(always)]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps_to_poll -= steps as isize;
        if self.steps_to_poll > 0 {
            return Ok(());
        }
        self.steps_to_poll = POLL_STEPS;
        self.runtime.check_running()
    }

    /// To be called before every step of a recursion.
    #[inline(always)]
    pub(super) fn descend(&mut self) -> Result<()> {
        if stack_height() < self.stack_limit {
            return Err(Error::new(Cause::Limit, "the recursion is too deep; does it reach a base case?"));
        }
        self.spend(1)
    }

    /// Notes that a result depends on how symmetric values are named, and gives `value` under the renaming on trial.
    pub fn renamed(&mut self, value: Value) -> Result<Value> {
        let Some(group) = self.runtime.symmetry.get().filter(|group| group.occurs_in(value)) else { return Ok(value) };
        self.is_tied = true;
        self.frame.log.read(Source::Tie);
        self.order.as_ref().map_or(Ok(value), |order| group.with(order).image(value))
    }

    /// Sorts members, which are in TLC's order, for a use in which their order matters.
    pub fn reorder(&mut self, members: &mut [Value]) -> Result<()> {
        let group = self.runtime.symmetry.get();
        let Some(group) =
            group.filter(|group| members.len() > 1 && members.iter().any(|&member| group.occurs_in(member)))
        else {
            return Ok(());
        };
        self.is_tied = true;
        self.frame.log.read(Source::Tie);
        let Some(order) = &self.order else { return Ok(()) };
        // Constants are renamed forwards, so what comes first is what the inverse renames to the least.
        let mut inverse = order.clone();
        (0..).zip(order).for_each(|(from, &to)| inverse[to as usize] = from);
        let images = members.iter().map(|&member| Ok((group.with(&inverse).image(member)?, member)));
        let mut images = images.collect::<Result<Vec<_>>>()?;
        crate::value::sort_by_key(&mut images, |image| image.0)?;
        members.iter_mut().zip(images).for_each(|(member, image)| *member = image.1);
        Ok(())
    }

    pub fn flush_printed(&mut self) {
        for line in self.printed.drain(..) {
            self.runtime.observer.print(&line);
        }
    }

    #[cold]
    pub(super) fn unassigned_read<T>(&self, name: &str, is_primed: bool) -> Result<T> {
        match is_primed && self.current.iter().any(|value| !value.is_none()) {
            true => fail(format!("{name}' is read before it has a value")),
            false => fail(format!("{name} is read before it has a value")),
        }
    }
}

/// Frees what the rounds of a long loop leave behind.
pub(super) struct Sweeper {
    mark: scratch::Mark,
    has_just_swept: bool,
}

impl Sweeper {
    #[inline(always)]
    pub fn new() -> Sweeper {
        Sweeper { mark: scratch::mark(), has_just_swept: false }
    }

    /// Ends a round of which only `value` is used again, and gives it anew.
    #[inline(always)]
    pub fn carry(&mut self, m: &mut Machine, value: Value) -> Value {
        let mut bytes = Vec::new();
        let is_copied = scratch::has_grown(self.mark) && codec::write::<false>(value, &mut bytes).is_some();
        self.end_round(m, !is_copied && scratch::has_grown(self.mark));
        if is_copied {
            codec::read::<false>(&mut &bytes[..], &m.runtime.heap).expect("it was just written")
        } else {
            value
        }
    }

    /// Ends a round. Unless `is_kept`, nothing that it made is used again.
    #[inline(always)]
    pub fn end_round(&mut self, m: &mut Machine, is_kept: bool) {
        let is_due = scratch::has_grown(self.mark);
        // Growth right after a sweep comes from refilling caches, and would recur in every round.
        if is_kept || is_due && (self.has_just_swept || !m.is_repeatable) {
            self.mark = scratch::mark();
        } else if is_due {
            m.release(self.mark);
        }
        self.has_just_swept = is_due && !self.has_just_swept;
    }
}
