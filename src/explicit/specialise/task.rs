//! Running tasks: by their tries where those know the answer, and otherwise by the evaluator.
//!
//! Throughout, `None` means that the state must go to the plain evaluator.

use super::gauge::Gauge;
use super::learn::{self, Gap, Known, Learner, Solution, member_key};
use super::tries::*;
use super::walk::{Stop, Walker};
use crate::eval::{Action, Code, Machine};
use crate::layout::{Choice, Event, Frame, Source, Write};
use crate::value::group::Permutation;
use crate::value::{Value, fail};
use std::ops::Range;

/// What a root task evaluates.
#[derive(Clone, Copy)]
pub enum Job<'a> {
    Solve(&'a Action),
    Check(&'a Code),
    /// A formula on a step.
    CheckStep(&'a Code, Solution),
}

#[derive(Default)]
pub struct Runner {
    /// The solutions of the last action, and the writes of those in this batch that are not in the tries.
    pub solutions: Vec<Solution>,
    pub writes: Vec<Write>,
    pub walker: Walker,
    /// Solutions come in the order in which the evaluator would give them.
    pub keeps_order: bool,
    /// The machine has not seen the frame's present state.
    pub is_stale: bool,
    pub step_tasks: usize,
    /// The orders in which a tie is tried; none if the group is too large for that.
    pub orders: Vec<Permutation>,
    pub evaluations: u64,
    path: Vec<Choice>,
    events: Vec<Event>,
    known: Known,
    /// Cached values carry their reads.
    has_recorded: bool,
}

/// A task is judged once it has this many sampled visits, and its counts are halved at the second number.
const JUDGED_VISITS: Range<u32> = 48..1024;

impl Runner {
    pub fn new(step_tasks: usize, orders: Vec<Permutation>, keeps_order: bool) -> Runner {
        Runner { step_tasks, orders, keeps_order, ..Runner::default() }
    }

    /// Appends the solutions of an action.
    #[inline]
    pub fn solve(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        (gauge, root): (&mut Gauge, Address),
        action: &Action,
    ) -> Option<()> {
        let first = self.solutions.len();
        let job = Job::Solve(action);
        self.gauged(m, tries, (gauge, job), |runner, m| runner.run::<false>(m, tries, (root, false), &job))?;
        if self.keeps_order && self.solutions[first..].iter().all(|solution| solution.task != 0) {
            self.solutions[first..]
                .sort_by_cached_key(|solution| position(tries.words(), &m.frame, solution.task as usize));
        }
        Some(())
    }

    /// With `skips`, only what the walker's changes may affect is looked at.
    #[inline]
    pub fn check(&mut self, m: &mut Machine, tries: &Tries, root: Address, job: Job, skips: bool) -> Option<bool> {
        match tries.words().link(root) {
            Link::DONE => Some(true),
            _ if skips && tries.words().double(root + MASK) & self.walker.changes.mask == 0 => Some(true),
            Link::FALSE => Some(false),
            _ => self.run::<true>(m, tries, (root, skips), &job),
        }
    }

    /// Runs a job by its tries, with `by_tries`, or by the evaluator alone, whichever has been faster.
    #[inline(always)]
    pub fn gauged(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        (gauge, job): (&mut Gauge, Job),
        by_tries: impl FnOnce(&mut Self, &mut Machine) -> Option<bool>,
    ) -> Option<bool> {
        let (start, evaluations) = (gauge.begin(), self.evaluations);
        // A tie is dealt with once in the tries, but would be every time outside them.
        let result = if gauge.uses_tries() || m.runtime.symmetry.get().is_some() {
            by_tries(self, m)
        } else {
            self.run_directly(m, tries, job)
        };
        gauge.end(start, self.evaluations - evaluations);
        result
    }

    #[inline]
    fn run<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        task: (Address, bool),
        job: &Job,
    ) -> Option<bool> {
        self.walker.walk::<CHECK>(tries, &mut m.frame, task, &mut self.solutions);
        if self.walker.stops.is_empty() { Some(true) } else { self.resolve::<CHECK>(m, tries, job) }
    }

    /// Deals with the stops in the order of the formula, since a false conjunct hides the errors of later ones.
    #[inline(never)]
    fn resolve<const CHECK: bool>(&mut self, m: &mut Machine, tries: &Tries, job: &Job) -> Option<bool> {
        let mut stops: smallvec::SmallVec<[Stop; 4]> = self.walker.stops.drain(..).collect();
        if CHECK && stops.len() > 1 && stops.iter().any(|stop| stop.link != Link::FALSE) {
            stops.sort_by_cached_key(|stop| {
                let mut position = position(tries.words(), &m.frame, stop.gap.task());
                position.extend(if let Gap::Member { member, .. } = stop.gap {
                    Some(m.frame.rank(member))
                } else {
                    None
                });
                position
            });
        }
        for Stop { gap, link } in stops {
            let is_learned = link == Link::UNKNOWN && self.is_worth_learning(tries.words(), gap);
            if link == Link::FALSE || !self.miss::<CHECK>(m, tries, gap, job, is_learned)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// A task that mostly misses learns only in sampled states. Its hits can still rise, and then it learns again.
    fn is_worth_learning(&self, words: Words, gap: Gap) -> bool {
        let Gap::Task(task) = gap else { return true };
        let (visits, misses) = (words.word(task + VISITS), words.word(task + MISSES));
        if self.walker.is_sampled {
            let shift = u32::from(visits >= JUDGED_VISITS.end);
            words.set(task + VISITS, visits >> shift);
            words.set(task + MISSES, (misses + 1) >> shift);
        }
        self.walker.is_sampled || visits < JUDGED_VISITS.start || misses < visits / 4 * 3
    }

    fn miss<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        gap: Gap,
        job: &Job,
        is_learned: bool,
    ) -> Option<bool> {
        let words = tries.words();
        self.path.clear();
        self.path.extend(if let Gap::Member { member, .. } = gap { Some(Choice(member)) } else { None });
        self.path.extend(words.lineage(gap.task()).map(|task| Choice(words.word(task + CHOICE) & !MEMBER)));
        // The root is no choice.
        self.path.pop();
        let start = (self.solutions.len(), self.writes.len(), m.printed.len());
        let is_learned = is_learned && !tries.is_full();
        let (mut holds, mut is_recorded) = self.evaluate(m, words, job, is_learned, is_learned)?;
        let prefix = self.copy_log(m);
        if m.is_tied {
            if is_recorded
                && !learn::begins_tied(&self.events[prefix..])
                && self.learn(m, tries, gap, job, prefix, holds).is_some()
            {
                // The tie lies in a branch, which now is a task of its own.
                self.discard(m, start);
                let task = match gap {
                    Gap::Task(task) => task,
                    Gap::Member { node, member, .. } => {
                        words.get(words.link(node + 1), member_key(&m.frame, member)).address()
                    }
                };
                return self.run::<CHECK>(m, tries, (task, false), job);
            }
            self.discard(m, start);
            (holds, is_recorded) = self.evaluate_in_every_order(m, words, job, is_learned)?;
        }
        if (!is_recorded || self.learn(m, tries, gap, job, prefix, holds).is_none()) && CHECK {
            // Nobody knows what was read, so from now on these tasks are never skipped.
            words.lineage(gap.task()).for_each(|task| words.widen_mask(task, u64::MAX));
        }
        self.solutions[start.0..].iter_mut().for_each(|solution| solution.task = gap.task() as u32);
        Some(holds)
    }

    fn discard(&mut self, m: &mut Machine, (solutions, writes, printed): (usize, usize, usize)) {
        self.solutions.truncate(solutions);
        self.writes.truncate(writes);
        m.printed.truncate(printed);
    }

    /// Gives the length of the prefix.
    fn copy_log(&mut self, m: &Machine) -> usize {
        let (prefix, rest) = m.frame.log.events();
        self.events.clear();
        self.events.extend_from_slice(prefix);
        self.events.extend_from_slice(rest);
        prefix.len()
    }

    fn learn(&mut self, m: &mut Machine, tries: &Tries, gap: Gap, job: &Job, prefix: usize, holds: bool) -> Option<()> {
        let (prefix, events) = self.events.split_at(prefix);
        let learner = Learner {
            writer: tries.writer(),
            frame: &mut m.frame,
            known: &mut self.known,
            events,
            solutions: &mut self.solutions,
            writes: &self.writes,
            step_tasks: self.step_tasks,
            is_action: matches!(job, Job::Solve(_)),
            is_false: !holds,
        };
        learner.learn(gap, prefix)
    }

    /// Lets the machine see the frame's state.
    pub fn enter(&mut self, m: &mut Machine, is_recording: bool) {
        if self.is_stale || is_recording && !self.has_recorded || m.runtime.symmetry.get().is_some() {
            m.enter_frame();
            (self.is_stale, self.has_recorded) = (false, true);
        }
        self.has_recorded &= is_recording;
        m.is_tied = false;
    }

    /// Evaluates a job without any trie.
    pub fn run_directly(&mut self, m: &mut Machine, tries: &Tries, job: Job) -> Option<bool> {
        self.path.clear();
        let (holds, _) = self.evaluate(m, tries.words(), &job, false, false)?;
        (!m.is_tied).then_some(holds)
    }

    /// Replays the path and evaluates the task at its end. Gives the truth value, and whether the log is whole.
    fn evaluate(
        &mut self,
        m: &mut Machine,
        words: Words,
        job: &Job,
        is_recording: bool,
        will_fork: bool,
    ) -> Option<(bool, bool)> {
        self.evaluations += 1;
        m.frame.dictionary.catch_up();
        self.enter(m, is_recording);
        m.frame.log.begin(&self.path, is_recording, will_fork);
        let result = match *job {
            Job::Check(code) => code.truth(m),
            Job::CheckStep(code, solution) => {
                m.enter_step(solution.writes(words, &self.writes));
                let result = code.truth(m);
                m.clear_next();
                result
            }
            Job::Solve(action) => m.solve(action, &mut |m| {
                let start = self.writes.len();
                for variable in 0..m.next().len() {
                    match (m.current()[variable], m.next()[variable]) {
                        (_, Value::NONE) => return fail("a variable has no value"),
                        (old, new) if old == new => {}
                        (old, new) => m.frame.writes(old, new, &mut self.writes)?,
                    }
                }
                self.writes[start..].sort_unstable();
                m.frame.log.push(Event::Result(self.solutions.len() as u32));
                let (start, end) = (start as u32, self.writes.len() as u32);
                self.solutions.push(Solution { step: Link::UNKNOWN, task: 0, start, end, weight: m.weight });
                Ok(true)
            }),
        };
        let is_recorded = m.frame.log.end();
        self.has_recorded &= is_recorded;
        Some((result.ok()?, is_recorded))
    }

    /// Evaluates a task whole, under each renaming of the symmetric values. If all agree the tie is harmless, in every
    /// state that matches what any of them read.
    fn evaluate_in_every_order(
        &mut self,
        m: &mut Machine,
        words: Words,
        job: &Job,
        is_learned: bool,
    ) -> Option<(bool, bool)> {
        let first = self.solutions.len();
        let (holds, mut is_recorded) = self.evaluate(m, words, job, is_learned, false)?;
        let prefix = self.copy_log(m);
        let end = (self.solutions.len(), self.writes.len(), m.printed.len());
        let steps = |runner: &Runner, range: Range<usize>| {
            let mut steps: Vec<_> = runner.solutions[range]
                .iter()
                .map(|solution| solution.writes(words, &runner.writes).to_vec())
                .collect();
            steps.sort_unstable();
            steps.dedup();
            steps
        };
        let expected = steps(self, first..end.0);
        for order in 1..self.orders.len().max(2) {
            m.order = Some(self.orders.get(order)?.clone());
            let result = self.evaluate(m, words, job, is_learned, false);
            m.order = None;
            let (agrees, is_whole) = result.map(|(truth, is_whole)| (truth == holds, is_whole))?;
            if !agrees || steps(self, end.0..self.solutions.len()) != expected {
                return None;
            }
            is_recorded &= is_whole;
            self.events.extend(m.frame.log.events().1.iter().filter(|event| matches!(event, Event::Read(_))));
            self.discard(m, end);
        }
        debug_assert!(!self.events[..prefix].contains(&Event::Read(Source::Tie)));
        self.events.retain(|event| *event != Event::Read(Source::Tie));
        Some((holds, is_recorded))
    }
}

/// Orders tasks as the evaluator meets them.
fn position(words: Words, frame: &Frame, task: Address) -> Vec<u64> {
    let place = |choice: u32| if choice & MEMBER == 0 { choice.into() } else { frame.rank(choice & !MEMBER) };
    let mut position: Vec<u64> = words.lineage(task).map(|task| place(words.word(task + CHOICE))).collect();
    position.reverse();
    position
}
