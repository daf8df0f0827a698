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
#[derive(Clone, Copy)]
pub struct Solution {
    /// `UNKNOWN` unless the step is in the tries.
    pub step: Link,
    /// The task that gave it.
    pub task: u32,
    /// Otherwise, where the batch holds its writes.
    pub start: u32,
    pub end: u32,
    pub weight: u64,
}

impl Solution {
    #[inline(always)]
    pub fn learned(step: Link, weight: u64, task: u32) -> Solution {
        Solution { step, task, start: 0, end: 0, weight }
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
    /// The evaluation ended with false.
    pub is_false: bool,
}

impl Learner<'_, '_> {
    /// `prefix` is what led to the task.
    pub fn learn(mut self, gap: Gap, prefix: &[Event]) -> Option<()> {
        let words = self.writer.tries.words();
        self.known.truncate(0);
        for event in prefix {
            if let Event::Read(source) = *event {
                self.known.insert(source);
            }
        }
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
            Gap::Member { owner, member, .. } => self.branch(owner, MEMBER | member)?,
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

    /// Consumes the events of a new task. Gives a link to it, or `DONE` if it has nothing to do, and its mask.
    fn branch(&mut self, parent: Address, choice: u32) -> Option<(Link, u64)> {
        let (words, task) = (self.writer.tries.words(), self.writer.allocate(&[], TASK_WORDS)?);
        let (link, mask) = self.task(task)?;
        if link == Link::DONE {
            self.writer.retract(task, TASK_WORDS);
            return Some((link, 0));
        }
        (task..).zip(task_words(link, parent, choice, mask)).for_each(|(address, word)| words.set(address, word));
        Some((Link::new(TASK, task), mask))
    }

    /// Consumes the events of one task, and gives its trie and mask.
    fn task(&mut self, task: Address) -> Option<(Link, u64)> {
        let outer = self.known.added.len();
        let (mut tests, mut results) = (SmallVec::<[Source; 16]>::new(), SmallVec::<[u32; 4]>::new());
        let mut unlearnable = None;
        while let [event @ (Event::Read(_) | Event::Result(_)), rest @ ..] = self.events {
            self.events = rest;
            match *event {
                Event::Read(Source::Effect) => unlearnable = unlearnable.or(Some(Link::DIRECT)),
                Event::Read(Source::Tie) => unlearnable = unlearnable.or(Some(Link::UNKNOWN)),
                Event::Read(source) if unlearnable.is_none() && self.known.insert(source) => tests.push(source),
                Event::Result(number) => results.push(number),
                _ => {}
            }
        }
        let (mut link, mut mask) = match (unlearnable, self.events.first()) {
            (Some(link), _) => {
                self.events = &self.events[extent(self.events)..];
                (link, if link == Link::DIRECT { u64::MAX } else { 0 })
            }
            (_, Some(Event::Fork(_) | Event::ForkMembers(_))) if !results.is_empty() => return None,
            (_, Some(&Event::Fork(count))) => {
                while let Some(guard) = self.common_guard() {
                    self.known.insert(guard);
                    tests.push(guard);
                }
                self.fork(task, count)?
            }
            (_, Some(&Event::ForkMembers(collection))) => self.fork_members(task, collection)?,
            _ if self.is_false && self.events.iter().all(|event| *event == Event::Join) => (Link::FALSE, 0),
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
        let (mut firsts, mut rest) = (SmallVec::<[Option<Source>; 32]>::new(), &self.events[1..]);
        while let (true, [Event::Branch(_), inside @ ..]) = (self.is_action, rest) {
            let (branch, later) = inside.split_at(extent(inside));
            firsts.extend(branch.iter().find_map(|event| match *event {
                Event::Read(source) => (!self.known.contains(source)).then_some(Some(source)),
                Event::ForkMembers(_) | Event::Result(_) => Some(None),
                _ => None,
            }));
            rest = later;
        }
        let count = |guard: &Source| firsts.iter().filter(|first| **first == Some(*guard)).count();
        let is_small = |guard: &Source| matches!(guard, &Source::Cell(cell) if self.frame.dictionary.cells[cell as usize].values.len() <= GUARD_VALUES);
        firsts
            .iter()
            .take(4)
            .flatten()
            .copied()
            .find(|guard| is_small(guard) && count(guard) >= 2 && 3 * count(guard) >= 2 * firsts.len())
    }

    /// Consumes a fork, and gives the choice, link and mask of each branch that ran.
    fn branches(&mut self, parent: Address, kind: u32) -> Option<Vec<(u32, Link, u64)>> {
        let mut branches = Vec::new();
        self.events = &self.events[1..];
        loop {
            match self.events.split_off_first()? {
                Event::Branch(choice) => {
                    branches.push(self.branch(parent, kind | choice.0).map(|(link, mask)| (choice.0, link, mask))?)
                }
                Event::Join if matches!(self.events.first(), None | Some(Event::Branch(_) | Event::Join)) => {
                    return Some(branches);
                }
                _ => return None,
            }
        }
    }

    fn fork(&mut self, parent: Address, count: u32) -> Option<(Link, u64)> {
        let (words, branches) = (self.writer.tries.words(), self.branches(parent, 0)?);
        let mut node = vec![0];
        for &(_, task, _) in branches.iter().filter(|branch| branch.1 != Link::DONE) {
            let inner = words.link(task.address());
            match (inner.kind() == FORK).then(|| words.slice(inner.address() + 1, words.word(inner.address()) as usize))
            {
                Some(tasks) if self.is_action || tasks.len() <= MERGED_TASKS => node.extend(tasks),
                _ => node.push(task.address() as u32),
            }
        }
        for choice in branches.len() as u32..count {
            node.push(self.writer.allocate(&task_words(Link::UNKNOWN, parent, choice, 0), TASK_WORDS)? as u32);
        }
        node[0] = node.len() as u32 - 1;
        let fork = if node[0] == 0 { Link::DONE } else { self.writer.add(FORK, &node)? };
        Some((fork, branches.iter().fold(0, |mask, branch| mask | branch.2)))
    }

    fn fork_members(&mut self, parent: Address, collection: u32) -> Option<(Link, u64)> {
        let branches = self.branches(parent, MEMBER)?;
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
            Event::Fork(_) | Event::ForkMembers(_) => depth += 1,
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
