//! Running tasks: by their tries where those know the answer, and otherwise by the evaluator.
//!
//! Throughout, `None` means that the state must go to the plain evaluator.

use super::learn::{self, Gap, Known, Learner, Solution, bit, collection_bit, member_key};
use super::tries::*;
use crate::eval::{Action, Code, Machine};
use crate::layout::{Cell, Choice, Event, Source, Write};
use crate::value::group::Permutation;
use crate::value::{Value, fail};
use std::ops::Range;

/// What a root task evaluates.
#[derive(Clone, Copy)]
pub enum Job<'a> {
    Solve(&'a Action),
    Check(&'a Code),
    /// A formula on the step with these writes.
    CheckStep(&'a Code, usize, usize),
}

/// How the state differs from one in which the check at hand is known to hold.
#[derive(Default)]
pub struct Changes {
    pub mask: u64,
    pub new_members: Vec<Cell>,
}

#[derive(Default)]
pub struct Runner {
    /// The solutions of the actions that have been run in this batch, and their writes.
    pub solutions: Vec<Solution>,
    pub writes: Vec<Write>,
    pub changes: Changes,
    /// Visits and misses are counted in this state.
    pub is_sampled: bool,
    /// The machine has not seen the frame's present state.
    pub is_stale: bool,
    pub step_tasks: usize,
    /// The orders in which a tie is tried; none if the group is too large for that.
    pub orders: Vec<Permutation>,
    pub evaluations: u64,
    /// The tasks that are being run, outermost first.
    stack: Vec<Address>,
    path: Vec<Choice>,
    events: Vec<Event>,
    known: Known,
    /// Cached values carry their reads.
    has_recorded: bool,
}

/// A task is judged once it has this many sampled visits, and its counts are halved at the second number.
const JUDGED_VISITS: Range<u32> = 48..1024;

impl Runner {
    /// Appends the solutions of an action.
    #[inline]
    pub fn solve(&mut self, m: &mut Machine, tries: &Tries, root: Address, action: &Action) -> Option<()> {
        self.stack.clear();
        self.run::<false>(m, tries, root, &Job::Solve(action), false).map(drop)
    }

    /// With `skips`, only what [`Runner::changes`] may affect is looked at.
    #[inline]
    pub fn check(&mut self, m: &mut Machine, tries: &Tries, root: Address, job: Job, skips: bool) -> Option<bool> {
        self.stack.clear();
        self.visit::<true>(m, tries, root, &job, skips)
    }

    /// `is_clean`: the state that is known to pass ran this task too.
    #[inline(always)]
    fn visit<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        task: Address,
        job: &Job,
        is_clean: bool,
    ) -> Option<bool> {
        if CHECK && is_clean && tries.double(task + MASK) & self.changes.mask == 0 {
            return Some(true);
        }
        self.run::<CHECK>(m, tries, task, job, is_clean)
    }

    #[inline(always)]
    fn run<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        task: Address,
        job: &Job,
        mut is_clean: bool,
    ) -> Option<bool> {
        if self.is_sampled {
            tries.set(task + VISITS, tries.word(task + VISITS) + 1);
        }
        let mut link = tries.link(task);
        loop {
            let at = link.address();
            let source = match link.kind() {
                TABLE => {
                    let cell = tries.word(at);
                    let code = u32::from(m.frame.code(cell));
                    link = if code < tries.word(at + 1) { tries.link(at + 2 + code as usize) } else { Link::UNKNOWN };
                    Source::Cell(cell)
                }
                HASHED => {
                    let source = word_source(tries.word(at));
                    link = tries.get(link, learn::key(&mut m.frame, source));
                    source
                }
                _ if link == Link::DONE => return Some(true),
                _ => return self.finish::<CHECK>(m, tries, (task, link), job, is_clean),
            };
            is_clean = CHECK && is_clean && bit(&m.frame, source) & self.changes.mask == 0;
        }
    }

    /// What a task does once its tests are made.
    fn finish<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        (task, link): (Address, Link),
        job: &Job,
        is_clean: bool,
    ) -> Option<bool> {
        let at = link.address();
        match link.kind() {
            STEP => self.take(tries, link, 1),
            STEPS => (0..tries.word(at) as usize)
                .map(|index| at + 1 + 3 * index)
                .for_each(|entry| self.take(tries, Link(tries.word(entry)), tries.double(entry + 1))),
            FORK => {
                self.stack.push(task);
                for branch in 0..tries.word(at) as usize {
                    if !self.visit::<CHECK>(m, tries, at + 1 + branch * TASK_WORDS, job, is_clean)? {
                        return Some(false);
                    }
                }
                self.stack.pop();
            }
            MEMBERS => {
                self.stack.push(task);
                let collection = tries.word(at);
                let may_be_new = CHECK && collection_bit(collection) & self.changes.mask != 0;
                for index in 0..m.frame.members(collection).len() {
                    let member = m.frame.members(collection)[index];
                    let holds = match tries.get(tries.link(at + 1), member_key(&m.frame, member)) {
                        Link::DONE => continue,
                        Link::UNKNOWN => self.miss::<CHECK>(m, tries, Gap::Member(at, member), job, true)?,
                        task => {
                            let is_clean = is_clean && !(may_be_new && self.changes.new_members.contains(&member));
                            self.visit::<CHECK>(m, tries, task.address(), job, is_clean)?
                        }
                    };
                    if !holds {
                        return Some(false);
                    }
                }
                self.stack.pop();
            }
            _ if link == Link::FALSE => return Some(false),
            _ => {
                let is_learned = link == Link::UNKNOWN && self.is_worth_learning(tries, task);
                return self.miss::<CHECK>(m, tries, Gap::Task(task), job, is_learned);
            }
        }
        Some(true)
    }

    #[inline(always)]
    fn take(&mut self, tries: &Tries, step: Link, weight: u64) {
        let start = self.writes.len();
        self.writes.extend(tries.writes(step));
        self.solutions.push(Solution { writes: start..self.writes.len(), weight, step });
    }

    /// A task that mostly misses learns only in sampled states. Its hits can still rise, and then it learns again.
    fn is_worth_learning(&self, tries: &Tries, task: Address) -> bool {
        let (visits, misses) = (tries.word(task + VISITS), tries.word(task + MISSES));
        if self.is_sampled {
            let shift = u32::from(visits >= JUDGED_VISITS.end);
            tries.set(task + VISITS, visits >> shift);
            tries.set(task + MISSES, (misses + 1) >> shift);
        }
        self.is_sampled || visits < JUDGED_VISITS.start || misses < visits / 4 * 3
    }

    #[cold]
    #[inline(never)]
    fn miss<const CHECK: bool>(
        &mut self,
        m: &mut Machine,
        tries: &Tries,
        gap: Gap,
        job: &Job,
        is_learned: bool,
    ) -> Option<bool> {
        self.path.clear();
        match gap {
            Gap::Task(_) if self.stack.is_empty() => {}
            Gap::Task(task) => self.path.push(Choice(tries.word(task + CHOICE))),
            Gap::Member(_, member) => self.path.push(Choice(member)),
        }
        self.path.extend(self.stack.iter().skip(1).rev().map(|&task| Choice(tries.word(task + CHOICE))));
        let start = (self.solutions.len(), self.writes.len(), m.printed.len());
        let is_learned = is_learned && !tries.is_full();
        let (mut holds, mut is_recorded) = self.evaluate(m, job, is_learned, is_learned)?;
        let prefix = self.copy_log(m);
        if m.is_tied {
            if is_recorded
                && !learn::begins_tied(&self.events[prefix..])
                && self.learn(m, tries, gap, job, prefix, holds).is_some()
            {
                // The tie lies in a branch, which now is a task of its own.
                self.discard(m, start);
                return match gap {
                    Gap::Task(task) => self.run::<CHECK>(m, tries, task, job, false),
                    Gap::Member(node, member) => match tries.get(tries.link(node + 1), member_key(&m.frame, member)) {
                        task if task.kind() == TASK => self.run::<CHECK>(m, tries, task.address(), job, false),
                        _ => None,
                    },
                };
            }
            self.discard(m, start);
            (holds, is_recorded) = self.evaluate_in_every_order(m, job, is_learned)?;
        }
        if !is_recorded || self.learn(m, tries, gap, job, prefix, holds).is_none() {
            // Nobody knows what was read, so from now on these tasks are never skipped.
            let own = if let Gap::Task(task) = gap { Some(task) } else { None };
            self.stack.iter().chain(&own).filter(|_| CHECK).for_each(|&task| tries.widen_mask(task, u64::MAX));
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
        learner.learn(gap, prefix, self.stack.iter().copied())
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

    /// Evaluates a formula on a step without any trie.
    pub fn check_directly(&mut self, m: &mut Machine, job: Job) -> Option<bool> {
        self.path.clear();
        let (holds, _) = self.evaluate(m, &job, false, false)?;
        (!m.is_tied).then_some(holds)
    }

    /// Replays the path and evaluates the task at its end. Gives the truth value, and whether the log is whole.
    fn evaluate(&mut self, m: &mut Machine, job: &Job, is_recording: bool, will_fork: bool) -> Option<(bool, bool)> {
        self.evaluations += 1;
        m.frame.dictionary.catch_up();
        self.enter(m, is_recording);
        m.frame.log.begin(&self.path, is_recording, will_fork);
        let result = match *job {
            Job::Check(code) => code.truth(m),
            Job::CheckStep(code, start, end) => {
                m.set_next(&m.frame.patched(&self.writes[start..end]));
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
                self.solutions.push(Solution {
                    writes: start..self.writes.len(),
                    weight: m.weight,
                    step: Link::UNKNOWN,
                });
                Ok(true)
            }),
        };
        let is_recorded = m.frame.log.end();
        self.has_recorded &= is_recorded;
        Some((result.ok()?, is_recorded))
    }

    /// Evaluates a task whole, under each renaming of the symmetric values. If all agree the tie is harmless, in every
    /// state that matches what any of them read.
    fn evaluate_in_every_order(&mut self, m: &mut Machine, job: &Job, is_learned: bool) -> Option<(bool, bool)> {
        let first = self.solutions.len();
        let (holds, mut is_recorded) = self.evaluate(m, job, is_learned, false)?;
        let prefix = self.copy_log(m);
        let end = (self.solutions.len(), self.writes.len(), m.printed.len());
        let steps = |runner: &Runner, range: Range<usize>| {
            let mut steps: Vec<_> = runner.solutions[range]
                .iter()
                .map(|solution| runner.writes[solution.writes.clone()].to_vec())
                .collect();
            steps.sort_unstable();
            steps.dedup();
            steps
        };
        let expected = steps(self, first..end.0);
        for order in 1..self.orders.len().max(2) {
            m.order = Some(self.orders.get(order)?.clone());
            let result = self.evaluate(m, job, is_learned, false);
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
