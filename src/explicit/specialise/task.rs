//! Running tasks: by their tries where those know the answer, and otherwise by the evaluator.
//!
//! Throughout, `None` means that the state must go to the plain evaluator.

use super::gauge::Gauge;
use super::learn::{self, Gap, Known, Learner, Solution, member_key};
use super::tries::*;
use super::walk::{self, Changes, States};
use crate::eval::{Action, Code, Machine};
use crate::layout::{self, Cell, Cells, Choice, Event, Source, Write};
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
    pub changes: Changes,
    /// Visits are counted in this state.
    pub is_sampled: bool,
    /// Solutions come in the order in which the evaluator would give them.
    pub keeps_order: bool,
    /// The machine has not seen the frame's present state.
    pub is_stale: bool,
    pub step_tasks: usize,
    /// The orders in which a tie is tried; none if the group is too large for that.
    pub orders: Vec<Permutation>,
    pub evaluations: u64,
    /// Collects the mask of what the tries of actions test.
    pub reads: u64,
    path: Vec<Choice>,
    events: Vec<Event>,
    known: Known,
    /// The step that the machine has as its next state, which is kept for further formulas.
    entered_step: Option<Solution>,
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
        let job = Job::Solve(action);
        self.gauged(m, tries, (gauge, job), |runner, m| runner.run::<false>(m, tries, (root, false), &job)).map(drop)
    }

    /// With `skips`, only what the changes may affect is looked at.
    #[inline]
    pub fn check(&mut self, m: &mut Machine, tries: &Tries, root: Address, job: Job, skips: bool) -> Option<bool> {
        self.run::<true>(m, tries, (root, skips), &job)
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
        // A tie is dealt with once in the tries, but would be every time outside them.
        if m.runtime.symmetry.get().is_some() {
            return by_tries(self, m);
        }
        let (start, evaluations) = (gauge.begin(false), self.evaluations);
        let result = if gauge.uses_tries() { by_tries(self, m) } else { self.run_directly(m, tries, job) };
        gauge.end((false, start), 1, self.evaluations - evaluations);
        result
    }

    #[inline]
    fn run<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        (task, skips): (Address, bool),
        job: &Job,
    ) -> Option<bool> {
        let mut alone = Alone::<CHECK> { runner: self, m, tries, job, is_troubled: false };
        let fails = walk::run::<CHECK, _>(tries.words(), &mut alone, task, true, !skips);
        (!alone.is_troubled).then_some(!fails)
    }

    /// A task that mostly misses learns only in sampled states. Its hits can still rise, and then it learns again.
    fn is_worth_learning(&self, words: Words, gap: Gap) -> bool {
        let Gap::Task(task) = gap else { return true };
        let (visits, misses) = (words.word(task + VISITS), words.word(task + MISSES));
        if self.is_sampled {
            let shift = u32::from(visits >= JUDGED_VISITS.end);
            words.set(task + VISITS, visits >> shift);
            words.set(task + MISSES, (misses + 1) >> shift);
        }
        self.is_sampled || visits < JUDGED_VISITS.start || misses < visits / 4 * 3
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
        self.path.extend(words.lineage(gap.task()).map(|task| Choice(words.word(task + CHOICE))));
        // The root is no choice.
        self.path.pop();
        let start = (self.solutions.len(), self.writes.len(), m.printed.len());
        let is_learned = is_learned && !tries.is_full();
        let (mut holds, mut is_recorded) = self.evaluate(m, words, job, is_learned, is_learned)?;
        let prefix = self.copy_log(m);
        if m.is_tied {
            if is_recorded
                && !learn::begins_tied(&self.events[prefix..])
                && self.learn(m, tries, gap, job, prefix).is_some()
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
        if (!is_recorded || self.learn(m, tries, gap, job, prefix).is_none()) && CHECK {
            // Nobody knows what was read, so from now on these tasks are never skipped.
            words.lineage(gap.task()).for_each(|task| words.widen_mask(task, u64::MAX));
        }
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

    fn learn(&mut self, m: &mut Machine, tries: &Tries, gap: Gap, job: &Job, prefix: usize) -> Option<()> {
        let learner = Learner {
            writer: tries.writer(),
            frame: &mut m.frame,
            known: &mut self.known,
            events: &self.events[prefix..],
            solutions: &mut self.solutions,
            writes: &self.writes,
            step_tasks: self.step_tasks,
            is_action: matches!(job, Job::Solve(_)),
        };
        learner.learn(gap)
    }

    /// Lets the machine see the frame's state.
    pub fn enter(&mut self, m: &mut Machine, is_recording: bool) {
        if self.is_stale || is_recording && !self.has_recorded || m.runtime.symmetry.get().is_some() {
            m.enter_frame();
            (self.is_stale, self.has_recorded, self.entered_step) = (false, true, None);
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
        let step = if let Job::CheckStep(_, solution) = *job { Some(solution) } else { None };
        if std::mem::replace(&mut self.entered_step, step) != step {
            match step {
                Some(solution) => m.enter_step(solution.writes(words, &self.writes)),
                None => m.clear_next(),
            }
        }
        m.frame.log.begin(&self.path, is_recording, will_fork);
        let result = match *job {
            Job::Check(code) | Job::CheckStep(code, _) => code.truth(m),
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
                self.solutions.push(Solution { step: Link::UNKNOWN, start, end, weight: m.weight });
                Ok(true)
            }),
        };
        if matches!(result, Ok(false)) {
            m.frame.log.push(Event::False);
        }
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

/// The frame's state on its way down the tries. Where they do not know, it is evaluated on the spot.
struct Alone<'a, 'r, const CHECK: bool> {
    runner: &'a mut Runner,
    m: &'a mut Machine<'r>,
    tries: &'a Tries,
    job: &'a Job<'a>,
    is_troubled: bool,
}

impl<const CHECK: bool> States for Alone<'_, '_, CHECK> {
    type Set = bool;

    #[inline(always)]
    fn code(&self, cell: Cell, _: bool) -> (layout::Code, bool) {
        (self.m.frame.code(cell), true)
    }

    #[inline(always)]
    fn key(&mut self, source: Source, _: bool) -> (u128, bool) {
        (self.m.frame.key_of(source), true)
    }

    #[inline(always)]
    fn members(&self, collection: u32, is_ordered: bool) -> Cells {
        match is_ordered || self.runner.keeps_order {
            true => self.m.frame.member_cells(collection),
            false => Cells::from(self.m.frame.members(collection)),
        }
    }

    #[inline(always)]
    fn member_key(&self, member: Cell) -> u128 {
        member_key(&self.m.frame, member)
    }

    #[inline(always)]
    fn having(&self, _: Cell) -> bool {
        true
    }

    #[inline(always)]
    fn gaining(&self, member: Cell) -> bool {
        self.runner.changes.new_members.contains(&member)
    }

    #[inline(always)]
    fn touching(&self, mask: u64) -> bool {
        self.runner.changes.mask & mask != 0
    }

    #[inline(always)]
    fn visit(&mut self, task: Address) {
        if self.runner.is_sampled {
            self.tries.words().set(task + VISITS, self.tries.words().word(task + VISITS).wrapping_add(1));
        }
    }

    #[inline(always)]
    fn read(&mut self, mask: u64) {
        self.runner.reads |= mask;
    }

    #[inline(always)]
    fn found(&mut self, solution: Solution, _: bool) {
        self.runner.solutions.push(solution);
    }

    #[inline(never)]
    fn stop(&mut self, gap: Gap, link: Link, _: bool) -> bool {
        if self.is_troubled {
            return true;
        }
        let is_learned = link == Link::UNKNOWN && self.runner.is_worth_learning(self.tries.words(), gap);
        let holds = self.runner.miss::<CHECK>(self.m, self.tries, gap, self.job, is_learned);
        self.is_troubled = holds.is_none();
        holds != Some(true)
    }
}
