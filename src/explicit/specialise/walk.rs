//! Following the tries of all tasks at once.
//!
//! Following one trie after another costs a mispredicted branch for each. Here the tasks wait in a queue, each turn
//! makes one test, and where a task goes next is decided by arithmetic, so the processor overlaps their loads.

use super::learn::{Gap, Solution, collection_bit, member_key};
use super::tries::*;
use crate::layout::{Cell, Frame};

/// How the state differs from one in which the check at hand is known to hold.
#[derive(Default)]
pub struct Changes {
    pub mask: u64,
    pub new_members: Vec<Cell>,
}

/// Marks a task that the state which is known to pass has run too, along the same tests.
const CLEAN: u32 = 1 << 31;

/// A task, and how far its trie has been followed.
#[derive(Clone, Copy, Default)]
struct Item {
    link: Link,
    task: u32,
}

/// A list that takes an item or not without a branch.
#[derive(Default)]
struct List {
    items: Vec<Item>,
    len: usize,
}

impl List {
    #[inline(always)]
    fn room(&mut self, more: usize) -> &mut [Item] {
        if self.items.len() <= self.len + more {
            self.items.resize(2 * (self.len + more) + 64, Item::default());
        }
        &mut self.items
    }
}

/// Where a task stopped short of an answer, or gave false.
#[derive(Clone, Copy)]
pub struct Stop {
    pub gap: Gap,
    /// `UNKNOWN`, `DIRECT` or `FALSE`.
    pub link: Link,
}

#[derive(Default)]
pub struct Walker {
    pub changes: Changes,
    /// Visits are counted in this state.
    pub is_sampled: bool,
    pub stops: Vec<Stop>,
    /// Tasks at a table, at a step, and at anything else but `DONE`.
    tests: List,
    steps: List,
    others: List,
}

impl Walker {
    /// Runs a task as far as the tries know. Steps go to `solutions`, and what is left to `stops`.
    #[inline]
    pub fn walk<const CHECK: bool>(
        &mut self,
        tries: &Tries,
        frame: &mut Frame,
        (task, is_clean): (Address, bool),
        solutions: &mut Vec<Solution>,
    ) {
        let words = tries.words();
        self.start::<CHECK>(words, std::iter::once(task as u32 | if is_clean { CLEAN } else { 0 }));
        let mut done = 0;
        loop {
            self.test::<CHECK>(words, frame.codes());
            if done == self.others.len {
                break;
            }
            for index in std::mem::replace(&mut done, self.others.len)..done {
                self.open::<CHECK>(tries, frame, self.others.items[index], solutions);
            }
        }
        self.others.len = 0;
        let steps = &self.steps.items[..std::mem::take(&mut self.steps.len)];
        solutions.extend(steps.iter().map(|item| Solution::learned(item.link, 1, item.task)));
    }

    #[inline(always)]
    fn start<const CHECK: bool>(&mut self, words: Words, tasks: impl ExactSizeIterator<Item = u32>) {
        let (changed, is_sampled) = (self.changes.mask, self.is_sampled);
        let items = tasks.map(|task| {
            let at = (task & !CLEAN) as usize;
            let is_skipped = CHECK && (task & CLEAN != 0) & (words.double(at + MASK) & changed == 0);
            if is_sampled && !is_skipped && at >= Tries::root(0) {
                words.set(at + VISITS, words.word(at + VISITS) + 1);
            }
            Item { link: std::hint::select_unpredictable(is_skipped, Link::DONE, words.link(at)), task }
        });
        self.sort::<CHECK>(items);
    }

    #[inline(always)]
    fn sort<const CHECK: bool>(&mut self, items: impl ExactSizeIterator<Item = Item>) {
        let (mut lens, count) = ([self.tests.len, self.steps.len, self.others.len], items.len());
        let (tests, steps, others) = (self.tests.room(count), self.steps.room(count), self.others.room(count));
        for item in items {
            deal::<CHECK>(item, [&mut *tests, &mut *steps, &mut *others], &mut lens);
        }
        [self.tests.len, self.steps.len, self.others.len] = lens;
    }

    /// Follows tables until no task is at one.
    #[inline(always)]
    fn test<const CHECK: bool>(&mut self, words: Words, codes: &[u16]) {
        let (mut count, changed) = (std::mem::take(&mut self.tests.len), self.changes.mask);
        let mut lens = [0, self.steps.len, self.others.len];
        let (tests, steps, others) = (&mut self.tests.items[..], self.steps.room(count), self.others.room(count));
        while count > 0 {
            for index in 0..count {
                let Item { link, mut task } = tests[index];
                let (cell, shape) = (words.word(link.address()), words.word(link.address() + 1));
                let code = u32::from(codes.get(cell as usize).copied().unwrap_or(0));
                if CHECK {
                    task &= !((changed >> mask_bit(shape)) as u32 & 1).wrapping_shl(31);
                }
                let link = words.link(link.address() + 2 + code.min(table_size(shape)) as usize);
                deal::<CHECK>(Item { link, task }, [&mut *tests, &mut *steps, &mut *others], &mut lens);
            }
            count = std::mem::take(&mut lens[0]);
        }
        [_, self.steps.len, self.others.len] = lens;
    }

    #[inline(always)]
    fn open<const CHECK: bool>(
        &mut self,
        tries: &Tries,
        frame: &mut Frame,
        Item { link, task }: Item,
        solutions: &mut Vec<Solution>,
    ) {
        let (words, at, clean) = (tries.words(), link.address(), task & CLEAN);
        match link.kind() {
            FORK => {
                self.start::<CHECK>(words, words.slice(at + 1, words.word(at) as usize).map(|branch| branch | clean))
            }
            HASHED => {
                let is_changed = CHECK && self.changes.mask >> mask_bit(words.word(at + 1)) & 1 == 1;
                let link = words.get(link, frame.key_of(word_source(words.word(at))));
                self.sort::<CHECK>(std::iter::once(Item { link, task: if is_changed { task & !CLEAN } else { task } }));
            }
            MEMBERS => {
                let (collection, table) = (words.word(at), words.link(at + 1));
                let may_be_new = CHECK && collection_bit(collection) & self.changes.mask != 0;
                let (mut stops, new_members) =
                    (std::mem::take(&mut self.stops), std::mem::take(&mut self.changes.new_members));
                let tasks = frame.members(collection).iter().map(|&member| {
                    let mut link = words.get(table, member_key(frame, member));
                    if link == Link::UNKNOWN {
                        stops.push(Stop {
                            gap: Gap::Member { node: at, owner: (task & !CLEAN) as usize, member },
                            link,
                        });
                        link = Link::DONE;
                    }
                    link.address() as u32 | if may_be_new && new_members.contains(&member) { 0 } else { clean }
                });
                self.start::<CHECK>(words, tasks);
                (self.stops, self.changes.new_members) = (stops, new_members);
            }
            STEPS => {
                let entries = (0..words.word(at) as usize).map(|index| at + 1 + 3 * index);
                solutions.extend(
                    entries.map(|entry| Solution::learned(Link(words.word(entry)), words.double(entry + 1), task)),
                );
            }
            _ => self.stops.push(Stop { gap: Gap::Task((task & !CLEAN) as usize), link }),
        }
    }
}

/// Adds an item to the list for its kind.
#[inline(always)]
fn deal<const CHECK: bool>(item: Item, [tests, steps, others]: [&mut [Item]; 3], lens: &mut [usize; 3]) {
    let (is_test, is_step) = (item.link.kind() == TABLE, !CHECK && item.link.kind() == STEP);
    tests[lens[0]] = item;
    lens[0] += usize::from(is_test);
    if !CHECK {
        steps[lens[1]] = item;
        lens[1] += usize::from(is_step);
    }
    others[lens[2]] = item;
    lens[2] += usize::from(!is_test & !is_step & (item.link != Link::DONE));
}
