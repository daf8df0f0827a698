//! From the log of an evaluation to trie nodes.
//!
//! This is sound because evaluation is deterministic: any state that agrees on the cells read gives the same result.
//! Testing more cells than were read, or in another order, is always allowed.

use super::tries::*;
use crate::layout::{Cell, Event, Frame, Source, Write};
use smallvec::SmallVec;

/// A cell with more values is not tested ahead of a fork.
const GUARD_VALUES: usize = 48;

/// A fork of a check with more tasks is not merged into the one around it, so that it can be skipped as a whole.
const MERGED_TASKS: usize = 4;

/// A solution of an action.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Solution {
    /// `UNKNOWN` unless the step is in the tries.
    pub step: Link,
    /// Otherwise, where the batch holds its writes.
    pub start: u32,
    pub end: u32,
    pub weight: u64,
}

impl Solution {
    #[inline(always)]
    pub fn learned(step: Link, weight: u64) -> Solution {
        Solution { step, start: 0, end: 0, weight }
    }

    #[inline(always)]
    pub fn writes<'a>(&self, words: Words<'a>, local: &'a [Write]) -> &'a [Write] {
        if self.step == Link::UNKNOWN {
            &local[self.start as usize..self.end as usize]
        } else {
            words.writes(self.step)
        }
    }
}

/// The bit that stands for a source in masks. A collection has one for all its cells.
#[inline(always)]
pub fn bit(frame: &Frame, source: Source) -> u64 {
    let collection = match source {
        Source::Cell(cell) if (cell as usize) < frame.leaf_codes().len() => return 1 << (cell % 64),
        Source::Cell(cell) => frame.dictionary.cells.get(cell as usize).and_then(|info| info.collection),
        Source::Class(class) => frame.class_collection(class),
        Source::Effect | Source::Tie => None,
    };
    collection.map_or(u64::MAX, collection_bit)
}

#[inline(always)]
pub fn collection_bit(collection: u32) -> u64 {
    1 << (63 - collection % 64)
}

/// Members are numbered from the first cell after the leaves, to keep their tables dense.
#[inline(always)]
pub fn member_key(frame: &Frame, member: Cell) -> u128 {
    (member as usize - frame.leaf_codes().len()) as u128
}

/// The sources that the way to a node has tested.
#[derive(Default)]
pub struct Known {
    flags: Vec<bool>,
    added: Vec<usize>,
}

impl Known {
    fn index(source: Source) -> usize {
        match source {
            Source::Cell(cell) => 2 * cell as usize + 2,
            Source::Class(class) => 2 * class as usize + 3,
            Source::Effect => 0,
            Source::Tie => 1,
        }
    }

    fn contains(&self, source: Source) -> bool {
        self.flags.get(Known::index(source)) == Some(&true)
    }

    /// Tells whether it is new.
    fn insert(&mut self, source: Source) -> bool {
        let index = Known::index(source);
        if index >= self.flags.len() {
            self.flags.resize(index + 1, false);
        }
        let is_new = !std::mem::replace(&mut self.flags[index], true);
        self.added.extend(is_new.then_some(index));
        is_new
    }

    fn truncate(&mut self, count: usize) {
        self.added.drain(count..).for_each(|index| self.flags[index] = false);
    }
}

/// Where a new subtree goes.
#[derive(Clone, Copy)]
pub enum Gap {
    /// Somewhere in the trie of this task.
    Task(Address),
    /// A `MEMBERS` node of this task has no task for this member.
    Member { node: Address, owner: Address, member: Cell },
}

pub struct Learner<'a, 'r> {
    pub writer: Writer<'a>,
    pub frame: &'a mut Frame<'r>,
    pub known: &'a mut Known,
    /// What is left of the log.
    pub events: &'a [Event],
    pub solutions: &'a mut [Solution],
    pub writes: &'a [Write],
    /// How many tasks a step has.
    pub step_tasks: usize,
    pub is_action: bool,
}

impl Learner<'_, '_> {
    pub fn learn(mut self, gap: Gap) -> Option<()> {
        let words = self.writer.tries.words();
        self.known.truncate(0);
        // What this evaluation read on its way here is no guide: the one that made the way may have read less.
        let outer = words.lineage(gap.task()).skip(usize::from(matches!(gap, Gap::Task(_))));
        outer.for_each(|task| _ = self.follow(task));
        // The table with no entry for this state: who holds it, and the key.
        let missing = match gap {
            Gap::Member { node, member, .. } => Some((node + 1, member_key(self.frame, member))),
            Gap::Task(task) => self.follow(task),
        };
        let present =
            missing.map_or_else(|| words.link(gap.task()), |(holder, key)| words.get(words.link(holder), key));
        if present != Link::UNKNOWN {
            return Some(());
        }
        let (link, mask) = match gap {
            Gap::Member { owner, member, .. } => self.branch(owner, member, Link::DONE)?,
            Gap::Task(task) => self.task(task)?,
        };
        // Masks come first: whoever follows the new link may rely on them at once.
        words.lineage(gap.task()).for_each(|task| words.widen_mask(task, mask));
        match missing {
            _ if link == Link::UNKNOWN => {}
            Some((holder, key)) => self.writer.insert(holder, key, link)?,
            None => self.writer.publish(gap.task(), link),
        }
        Some(())
    }

    /// Makes a task's known tests, and gives the last of them.
    fn follow(&mut self, mut holder: Address) -> Option<(Address, u128)> {
        let (words, mut last) = (self.writer.tries.words(), None);
        while matches!(words.link(holder).kind(), TABLE | HASHED) {
            let table = words.link(holder);
            let source = word_source(words.word(table.address()));
            self.known.insert(source);
            let key = self.frame.key_of(source);
            last = Some((holder, key));
            let Some(place) = words.place(table, key) else { break };
            holder = place;
        }
        last
    }

    /// Consumes the events of a new task. Gives a link to it, or `idle` if that is all that it does, and its mask.
    fn branch(&mut self, parent: Address, choice: u32, idle: Link) -> Option<(Link, u64)> {
        let (words, task) = (self.writer.tries.words(), self.writer.allocate(&[], TASK_WORDS)?);
        let (link, mask) = self.task(task)?;
        if link == idle {
            self.writer.retract(task, TASK_WORDS);
            return Some((link, 0));
        }
        (task..).zip(task_words(link, parent, choice, mask)).for_each(|(address, word)| words.set(address, word));
        Some((Link::new(TASK, task), mask))
    }

    /// Consumes the events of one task, and gives its trie and mask.
    fn task(&mut self, task: Address) -> Option<(Link, u64)> {
        let outer = self.known.added.len();
        let (mut tests, mut results) = (SmallVec::<Source, 16>::new(), SmallVec::<u32, 4>::new());
        let (mut unlearnable, mut is_false) = (None, false);
        while let [event @ (Event::Read(_) | Event::Result(_) | Event::False), rest @ ..] = self.events {
            self.events = rest;
            match *event {
                Event::Read(Source::Effect) => unlearnable = unlearnable.or(Some(Link::DIRECT)),
                Event::Read(Source::Tie) => unlearnable = unlearnable.or(Some(Link::UNKNOWN)),
                Event::Read(source) if unlearnable.is_none() && self.known.insert(source) => tests.push(source),
                Event::Result(number) => results.push(number),
                Event::False => is_false = true,
                _ => {}
            }
        }
        let (mut link, mut mask) = match (unlearnable, self.events.first()) {
            (Some(link), _) => {
                self.events = &self.events[extent(self.events)..];
                (link, if link == Link::DIRECT { u64::MAX } else { 0 })
            }
            (_, Some(Event::Fork(..) | Event::ForkMembers(_))) if !results.is_empty() => return None,
            (_, Some(&Event::Fork(count, is_either))) => {
                while let Some(guard) = self.common_guard() {
                    self.known.insert(guard);
                    tests.push(guard);
                }
                self.fork(task, count, is_either)?
            }
            (_, Some(&Event::ForkMembers(collection))) => {
                // As in `\E m \in messages : Running /\ m.type = …`, where most members then have nothing to test.
                if let Some(guard) = self.common_guard() {
                    self.known.insert(guard);
                    tests.push(guard);
                }
                self.fork_members(task, collection)?
            }
            _ if is_false => (Link::FALSE, 0),
            _ => (self.steps(&results)?, 0),
        };
        for &source in tests.iter().rev().filter(|_| unlearnable != Some(Link::UNKNOWN)) {
            let bit = bit(self.frame, source);
            link =
                self.writer.table((source_word(source), bit.trailing_zeros()), &[(self.frame.key_of(source), link)])?;
            mask |= bit;
        }
        self.known.truncate(outer);
        Some((link, mask))
    }

    /// A cell that most branches of the fork at hand begin by testing. Tested once, ahead of the fork, it dismisses
    /// them all at a stroke.
    fn common_guard(&self) -> Option<Source> {
        let (mut firsts, mut rest) = (SmallVec::<Option<Source>, 32>::new(), &self.events[1..]);
        let mut branches = 0;
        while let (true, [Event::Branch(_), inside @ ..]) = (self.is_action, rest) {
            let (branch, later) = inside.split_at(extent(inside));
            firsts.extend(branch.iter().find_map(|event| match *event {
                Event::Read(source) => (!self.known.contains(source)).then_some(Some(source)),
                Event::ForkMembers(_) | Event::Result(_) => Some(None),
                _ => None,
            }));
            (rest, branches) = (later, branches + 1);
        }
        let least = match self.events[0] {
            Event::ForkMembers(_) => branches.max(2),
            _ => (2 * firsts.len()).div_ceil(3).max(2),
        };
        let count = |guard: &Source| firsts.iter().filter(|first| **first == Some(*guard)).count();
        let is_small = |guard: &Source| matches!(guard, &Source::Cell(cell) if self.frame.dictionary.cells[cell as usize].values.len() <= GUARD_VALUES);
        firsts.iter().take(4).flatten().copied().find(|guard| is_small(guard) && count(guard) >= least)
    }

    /// Consumes a fork, and gives the choice, link and mask of each branch that ran.
    fn branches(&mut self, parent: Address, idle: Link) -> Option<Vec<(u32, Link, u64)>> {
        let mut branches = Vec::new();
        self.events = &self.events[1..];
        while let Event::Branch(choice) = self.events.split_off_first()? {
            branches.push(self.branch(parent, choice.0, idle).map(|(link, mask)| (choice.0, link, mask))?);
            if !matches!(self.events.first(), Some(Event::Branch(_) | Event::Join)) {
                return None;
            }
        }
        self.events = self.events.strip_prefix(&[Event::False]).unwrap_or(self.events);
        matches!(self.events.first(), None | Some(Event::Branch(_) | Event::Join)).then_some(branches)
    }

    fn fork(&mut self, parent: Address, count: u32, is_either: bool) -> Option<(Link, u64)> {
        let idle = if is_either { Link::FALSE } else { Link::DONE };
        let (words, branches) = (self.writer.tries.words(), self.branches(parent, idle)?);
        let mut node = vec![0];
        for &(_, task, _) in branches.iter().filter(|branch| branch.1 != idle) {
            let inner = words.link(task.address());
            match (inner.kind() == FORK).then(|| words.branches(inner)) {
                Some((tasks, kind))
                    if kind == is_either && (self.is_action || is_either || tasks.len() <= MERGED_TASKS) =>
                {
                    node.extend(tasks.map(|task| task as u32))
                }
                _ => node.push(task.address() as u32),
            }
        }
        for choice in branches.len() as u32..count {
            node.push(self.writer.allocate(&task_words(Link::UNKNOWN, parent, choice, 0), TASK_WORDS)? as u32);
        }
        node[0] = (node.len() as u32 - 1) | if is_either { EITHER } else { 0 };
        let fork = if node.len() == 1 { idle } else { self.writer.add(FORK, &node)? };
        Some((fork, branches.iter().fold(0, |mask, branch| mask | branch.2)))
    }

    fn fork_members(&mut self, parent: Address, collection: u32) -> Option<(Link, u64)> {
        let branches = self.branches(parent, Link::DONE)?;
        let entries: Vec<_> =
            branches.iter().map(|&(member, task, _)| (member_key(self.frame, member), task)).collect();
        let table = self.writer.table((0, 0), &entries)?;
        let mask = branches.iter().fold(collection_bit(collection), |mask, branch| mask | branch.2);
        Some((self.writer.add(MEMBERS, &[collection, table.0])?, mask))
    }

    fn steps(&mut self, results: &[u32]) -> Option<Link> {
        let mut words = vec![results.len() as u32];
        for &number in results {
            let solution = &mut self.solutions[number as usize];
            solution.step =
                self.writer.step(solution.writes(self.writer.tries.words(), self.writes), self.step_tasks)?;
            words.extend([solution.step.0, solution.weight as u32, (solution.weight >> 32) as u32]);
        }
        match words[..] {
            [_] => Some(Link::DONE),
            [_, step, 1, 0] => Some(Link(step)),
            _ => self.writer.add(STEPS, &words),
        }
    }
}

impl Gap {
    /// The innermost task that exists.
    pub fn task(self) -> Address {
        let (Gap::Task(task) | Gap::Member { owner: task, .. }) = self;
        task
    }
}

fn task_words(link: Link, parent: Address, choice: u32, mask: u64) -> [u32; TASK_WORDS] {
    [link.0, choice, mask as u32, (mask >> 32) as u32, 0, 0, parent as u32]
}

/// How many events are left of the task at hand.
fn extent(events: &[Event]) -> usize {
    let mut depth = 0;
    let ends = |event: &Event| {
        let is_end = depth == 0 && matches!(event, Event::Branch(_) | Event::Join);
        match event {
            Event::Fork(..) | Event::ForkMembers(_) => depth += 1,
            Event::Join => depth -= 1,
            _ => {}
        }
        is_end
    };
    events.iter().position(ends).unwrap_or(events.len())
}

/// Does the first task of a log meet a tie before it forks?
pub fn begins_tied(events: &[Event]) -> bool {
    events
        .iter()
        .take_while(|event| matches!(event, Event::Read(_) | Event::Result(_)))
        .any(|event| *event == Event::Read(Source::Tie))
}
