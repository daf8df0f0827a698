//! From the log of an evaluation to trie nodes.
//!
//! This is sound because evaluation is deterministic: any state that agrees on the cells read gives the same result.
//! Testing more cells than were read, or in another order, is always allowed.

use super::tries::*;
use crate::layout::{Cell, Event, Frame, Source, Write};
use smallvec::SmallVec;
use std::ops::Range;

/// A cell with more values is not tested ahead of a fork.
const GUARD_VALUES: usize = 48;

/// A solution of an action.
#[derive(Clone)]
pub struct Solution {
    pub writes: Range<usize>,
    pub weight: u64,
    /// `UNKNOWN` unless the step is in the tries.
    pub step: Link,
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

#[inline(always)]
pub fn key(frame: &mut Frame, source: Source) -> u128 {
    match source {
        Source::Cell(cell) => frame.code(cell).into(),
        Source::Class(class) => frame.class_key(class),
        Source::Effect | Source::Tie => 0,
    }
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
    /// The `MEMBERS` node here has no task for this member.
    Member(Address, Cell),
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
    /// `prefix` is what led to the task, and `above` the tasks around it.
    pub fn learn(mut self, gap: Gap, prefix: &[Event], above: impl Iterator<Item = Address>) -> Option<()> {
        let tries = self.writer.tries;
        self.known.truncate(0);
        for event in prefix {
            if let Event::Read(source) = *event {
                self.known.insert(source);
            }
        }
        // The table with no entry for this state: who holds it, and the key.
        let mut missing = None;
        match gap {
            Gap::Member(node, member) => missing = Some((node + 1, member_key(self.frame, member))),
            Gap::Task(task) => {
                let mut holder = task;
                while let table @ Link(_) = tries.link(holder)
                    && matches!(table.kind(), TABLE | HASHED)
                {
                    let source = word_source(tries.word(table.address()));
                    self.known.insert(source);
                    let key = key(self.frame, source);
                    missing = Some((holder, key));
                    match tries.place(table, key).filter(|&place| tries.link(place) != Link::UNKNOWN) {
                        Some(place) => holder = place,
                        None => break,
                    }
                }
            }
        }
        let present =
            missing.map_or_else(|| tries.link(gap.address()), |(holder, key)| tries.get(tries.link(holder), key));
        if present != Link::UNKNOWN {
            return Some(());
        }
        let (mut link, mask) = self.task()?;
        match gap {
            Gap::Member(_, member) => link = self.member(member, link, mask)?,
            Gap::Task(task) => tries.widen_mask(task, mask),
        }
        // Masks come first: whoever follows the new link may rely on them at once.
        above.for_each(|task| tries.widen_mask(task, mask));
        match missing {
            _ if link == Link::UNKNOWN => {}
            Some((holder, key)) => self.writer.insert(holder, key, link)?,
            None => self.writer.publish(gap.address(), link),
        }
        Some(())
    }

    fn member(&mut self, member: Cell, link: Link, mask: u64) -> Option<Link> {
        if link == Link::DONE { Some(link) } else { self.writer.add(TASK, &task_words(link, member, mask)) }
    }

    /// Consumes the events of one task, and gives its trie and mask.
    fn task(&mut self) -> Option<(Link, u64)> {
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
                self.fork(count)?
            }
            (_, Some(&Event::ForkMembers(collection))) => self.fork_members(collection)?,
            _ if self.is_false && self.events.iter().all(|event| *event == Event::Join) => (Link::FALSE, 0),
            _ => (self.steps(&results)?, 0),
        };
        for &source in tests.iter().rev().filter(|_| unlearnable != Some(Link::UNKNOWN)) {
            link = self.writer.table(source_word(source), &[(key(self.frame, source), link)])?;
            mask |= bit(self.frame, source);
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

    /// Consumes a fork, and gives the choice, trie and mask of each branch that ran.
    fn branches(&mut self) -> Option<Vec<(u32, Link, u64)>> {
        let mut branches = Vec::new();
        self.events = &self.events[1..];
        loop {
            match self.events.split_off_first()? {
                Event::Branch(choice) => branches.push(self.task().map(|(link, mask)| (choice.0, link, mask))?),
                Event::Join if matches!(self.events.first(), None | Some(Event::Branch(_) | Event::Join)) => {
                    return Some(branches);
                }
                _ => return None,
            }
        }
    }

    fn fork(&mut self, count: u32) -> Option<(Link, u64)> {
        let mut branches = self.branches()?;
        branches.extend((branches.len() as u32..count).map(|choice| (choice, Link::UNKNOWN, 0)));
        branches.retain(|branch| branch.1 != Link::DONE);
        if branches.is_empty() {
            return Some((Link::DONE, 0));
        }
        let tasks = branches.iter().flat_map(|&(choice, link, mask)| task_words(link, choice, mask));
        let fork = self.writer.add(FORK, &[branches.len() as u32].into_iter().chain(tasks).collect::<Vec<_>>())?;
        Some((fork, branches.iter().fold(0, |mask, branch| mask | branch.2)))
    }

    fn fork_members(&mut self, collection: u32) -> Option<(Link, u64)> {
        let (mut entries, mut all) = (Vec::new(), collection_bit(collection));
        for (member, link, mask) in self.branches()? {
            entries.push((member_key(self.frame, member), self.member(member, link, mask)?));
            all |= mask;
        }
        let table = self.writer.table(0, &entries)?;
        Some((self.writer.add(MEMBERS, &[collection, table.0])?, all))
    }

    fn steps(&mut self, results: &[u32]) -> Option<Link> {
        let mut words = vec![results.len() as u32];
        for &number in results {
            let solution = &mut self.solutions[number as usize];
            solution.step = self.writer.step(&self.writes[solution.writes.clone()], self.step_tasks)?;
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
    fn address(self) -> Address {
        let (Gap::Task(address) | Gap::Member(address, _)) = self;
        address
    }
}

fn task_words(link: Link, choice: u32, mask: u64) -> [u32; TASK_WORDS] {
    [link.0, choice, mask as u32, (mask >> 32) as u32, 0, 0]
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
