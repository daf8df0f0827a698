//! The memory of the tries: words that any thread reads without a lock, and one thread at a time adds to.
//!
//! A *task* is a branch of an action or a conjunct of a check. Its trie tests cells until the result is known: steps,
//! a truth value, or a fork into further tasks. Nodes never move. One that is full is replaced by a larger copy, and a
//! reader who still sees the old one merely misses.

use crate::layout::{Source, Write};
use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// The index of a word.
pub type Address = usize;

/// An address, with the kind of what lies there in the low three bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Link(pub u32);

/// The cell, the shape, a link for each code, then `UNKNOWN` for the codes beyond.
pub const TABLE: u32 = 1;
/// The source, the shape with the size less one, the count, then entries of three key words and a link.
pub const HASHED: u32 = 2;
/// The count, perhaps marked as `EITHER`, then the addresses of tasks.
pub const FORK: u32 = 3;
/// The collection, then a link to a table from each member to `DONE` or a `TASK`.
pub const MEMBERS: u32 = 4;
/// The count, a cell and a code for each write, then a task for each formula on steps.
pub const STEP: u32 = 5;
/// The count, then a `STEP` link and two words of weight for each.
pub const STEPS: u32 = 6;
pub const TASK: u32 = 7;

impl Link {
    pub const UNKNOWN: Link = Link(0);
    /// No step, or true. Its address is that of a task which is always done.
    pub const DONE: Link = Link(8);
    pub const FALSE: Link = Link(16);
    /// It has an effect, so it must be evaluated every time.
    pub const DIRECT: Link = Link(24);

    pub fn new(kind: u32, address: Address) -> Link {
        Link((address as u32) << 3 | kind)
    }

    #[inline(always)]
    pub fn kind(self) -> u32 {
        self.0 & 7
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        (self.0 >> 3) as usize
    }
}

/// The words of a task. The link to its trie comes first.
pub const CHOICE: usize = 1;
/// Two words: a bit for each group of cells that the task, or any below it, has ever read.
pub const MASK: usize = 2;
/// Counted in a sample of the states.
pub const VISITS: usize = 4;
pub const MISSES: usize = 5;
/// The task that forked it, or 0.
pub const PARENT: usize = 6;
pub const TASK_WORDS: usize = 7;

/// Marks a fork of which one task must hold, not all.
pub const EITHER: u32 = 1 << 31;

/// A table's shape is its size, and which bit of a mask stands for its source.
#[inline(always)]
pub fn table_size(shape: u32) -> u32 {
    shape >> 6
}

#[inline(always)]
pub fn mask_bit(shape: u32) -> u32 {
    shape & 63
}

const CLASS: u32 = 1 << 31;

pub fn source_word(source: Source) -> u32 {
    match source {
        Source::Cell(cell) => cell,
        Source::Class(class) => CLASS | class,
        Source::Effect | Source::Tie => unreachable!("a trie tests only the state"),
    }
}

#[inline(always)]
pub fn word_source(word: u32) -> Source {
    if word & CLASS == 0 { Source::Cell(word) } else { Source::Class(word & !CLASS) }
}

#[inline(always)]
fn key_words(key: u128) -> [u32; 3] {
    [key as u32, (key >> 32) as u32, (key >> 64) as u32]
}

pub struct Tries {
    words: Box<[AtomicU32]>,
    used: AtomicUsize,
    steps: Mutex<HashMap<Box<[Write]>, Link>>,
}

/// The right to add to the tries. Whatever gives `None` has run out of room.
pub struct Writer<'a> {
    pub tries: &'a Tries,
    steps: MutexGuard<'a, HashMap<Box<[Write]>, Link>>,
}

impl Tries {
    /// The first `roots` tasks exist from the start.
    pub fn new(bytes: usize, roots: usize) -> Tries {
        let used = Tries::root(roots);
        let words: Box<[AtomicU32]> = bytemuck::zeroed_slice_box((used + bytes / 4).min(1 << 27));
        words[Link::DONE.address()].store(Link::DONE.0, Relaxed);
        Tries { words, used: AtomicUsize::new(used), steps: Mutex::default() }
    }

    pub fn root(number: usize) -> Address {
        1 + (1 + number) * TASK_WORDS
    }

    pub fn bytes(&self) -> usize {
        self.used.load(Relaxed) * 4
    }

    pub fn is_full(&self) -> bool {
        self.used.load(Relaxed) >= self.words.len()
    }

    #[inline(always)]
    pub fn words(&self) -> Words<'_> {
        Words(&self.words)
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { tries: self, steps: self.steps.lock() }
    }
}

#[derive(Clone, Copy)]
pub struct Words<'a>(&'a [AtomicU32]);

impl<'a> Words<'a> {
    #[inline(always)]
    pub fn word(self, address: Address) -> u32 {
        self.0[address].load(Relaxed)
    }

    #[inline(always)]
    pub fn double(self, address: Address) -> u64 {
        u64::from(self.word(address)) | u64::from(self.word(address + 1)) << 32
    }

    #[inline(always)]
    pub fn link(self, address: Address) -> Link {
        Link(self.0[address].load(Acquire))
    }

    /// Counts may lose an update; they only guide.
    pub fn set(self, address: Address, word: u32) {
        self.0[address].store(word, Relaxed);
    }

    pub fn widen_mask(self, task: Address, mask: u64) {
        if mask & !self.double(task + MASK) != 0 {
            self.0[task + MASK].fetch_or(mask as u32, Relaxed);
            self.0[task + MASK + 1].fetch_or((mask >> 32) as u32, Relaxed);
        }
    }

    /// Where a table keeps its link for `key`, if it has room for one.
    #[inline(always)]
    pub fn place(self, table: Link, key: u128) -> Option<Address> {
        let (at, size) = (table.address(), table_size(self.word(table.address() + 1)) as usize);
        if table.kind() == TABLE {
            return (key < size as u128).then_some(at + 2 + key as usize);
        }
        let wanted = key_words(key);
        let mut slot = wanted[0] as usize;
        loop {
            let entry = at + 3 + 4 * (slot & size);
            if self.link(entry + 3) == Link::UNKNOWN
                || [self.word(entry), self.word(entry + 1), self.word(entry + 2)] == wanted
            {
                return Some(entry + 3);
            }
            slot += 1;
        }
    }

    #[inline(always)]
    pub fn get(self, table: Link, key: u128) -> Link {
        if table.kind() == TABLE {
            return self
                .link(table.address() + 2 + (key as u32).min(table_size(self.word(table.address() + 1))) as usize);
        }
        let Some(place) = self.place(table, key) else { return Link::UNKNOWN };
        let link = self.link(place);
        // Another key may have taken the free entry since the probe.
        let is_ours = [self.word(place - 3), self.word(place - 2), self.word(place - 1)] == key_words(key);
        if is_ours { link } else { Link::UNKNOWN }
    }

    /// The tasks of a fork, and whether it is marked as `EITHER`.
    #[inline(always)]
    pub fn branches(self, fork: Link) -> (impl ExactSizeIterator<Item = Address> + 'a, bool) {
        let count = self.word(fork.address());
        let tasks = self.0[fork.address() + 1..][..(count & !EITHER) as usize].iter();
        (tasks.map(|task| task.load(Relaxed) as Address), count & EITHER != 0)
    }

    #[inline(always)]
    pub fn writes(self, step: Link) -> &'a [Write] {
        let count = self.word(step.address()) as usize;
        let words = &self.0[step.address() + 1..][..2 * count];
        // SAFETY: a `Write` is two words of which any bits are valid, and a step never changes once it has a link.
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), count) }
    }

    /// The task and those around it, innermost first.
    pub fn lineage(self, task: Address) -> impl Iterator<Item = Address> + 'a {
        std::iter::successors(Some(task), move |&task| {
            Some(self.word(task + PARENT) as usize).filter(|&parent| parent != 0)
        })
    }

    #[inline(always)]
    pub fn step_task(self, step: Link, number: usize) -> Address {
        step.address() + 1 + 2 * self.word(step.address()) as usize + number * TASK_WORDS
    }
}

impl Writer<'_> {
    /// The words, followed by zeros up to `size`.
    pub fn allocate(&mut self, words: &[u32], size: usize) -> Option<Address> {
        let at = self.tries.used.load(Relaxed);
        self.tries.used.store((at + size).min(self.tries.words.len()), Relaxed);
        self.tries.words.get(at..at + size)?.iter().zip(words).for_each(|(place, &word)| place.store(word, Relaxed));
        Some(at)
    }

    /// Gives back the last allocation, which nothing was written to, if it is this one.
    pub fn retract(&mut self, address: Address, size: usize) {
        _ = self.tries.used.compare_exchange(address + size, address, Relaxed, Relaxed);
    }

    pub fn add(&mut self, kind: u32, words: &[u32]) -> Option<Link> {
        Some(Link::new(kind, self.allocate(words, words.len())?))
    }

    pub fn publish(&mut self, place: Address, link: Link) {
        self.tries.words[place].store(link.0, Release);
    }

    /// Equal steps are one, so that they share what is learned about them.
    pub fn step(&mut self, writes: &[Write], tasks: usize) -> Option<Link> {
        if let Some(&known) = self.steps.get(writes) {
            return Some(known);
        }
        let words = writes.iter().flat_map(|write| [write.cell, bytemuck::cast([write.code, 0])]);
        let words: Vec<u32> = [writes.len() as u32].into_iter().chain(words).collect();
        // The index of steps is charged to the same budget.
        let step = Link::new(STEP, self.allocate(&words, 2 * words.len() + 8 + tasks * TASK_WORDS)?);
        self.steps.insert(writes.into(), step);
        Some(step)
    }

    /// A table with these entries, and room for more.
    pub fn table(&mut self, (source, bit): (u32, u32), entries: &[(u128, Link)]) -> Option<Link> {
        let greatest = entries.iter().map(|entry| entry.0).max().unwrap_or(0);
        let table = match source & CLASS == 0 && greatest < 31 + 16 * entries.len() as u128 {
            true => {
                let size = (greatest as usize + 2).next_power_of_two() - 1;
                Link::new(TABLE, self.allocate(&[source, (size as u32) << 6 | bit], 3 + size)?)
            }
            false => {
                let size = (2 * entries.len()).next_power_of_two().max(2);
                Link::new(HASHED, self.allocate(&[source, (size as u32 - 1) << 6 | bit], 3 + 4 * size)?)
            }
        };
        entries.iter().for_each(|&(key, link)| self.fill(table, key, link));
        Some(table)
    }

    fn fill(&mut self, table: Link, key: u128, link: Link) {
        let place = self.tries.words().place(table, key).expect("the table has room");
        if table.kind() == HASHED {
            (place - 3..).zip(key_words(key)).for_each(|(address, word)| self.tries.words().set(address, word));
            self.tries.words().set(table.address() + 2, self.tries.words().word(table.address() + 2) + 1);
        }
        self.publish(place, link);
    }

    /// Adds a new key to the table that `holder` links to.
    pub fn insert(&mut self, holder: Address, key: u128, link: Link) -> Option<()> {
        let (tries, table) = (self.tries.words(), self.tries.words().link(holder));
        let (at, size) = (table.address(), table_size(tries.word(table.address() + 1)) as usize);
        let has_room = if table.kind() == TABLE {
            key < size as u128
        } else {
            3 * (tries.word(at + 2) as usize + 1) <= 2 * (size + 1)
        };
        if has_room {
            self.fill(table, key, link);
            return Some(());
        }
        let entry = |slot: usize| match table.kind() {
            TABLE => (slot as u128, tries.link(at + 2 + slot)),
            _ => (
                u128::from(tries.double(at + 3 + 4 * slot)) | u128::from(tries.word(at + 5 + 4 * slot)) << 64,
                tries.link(at + 6 + 4 * slot),
            ),
        };
        let entries =
            (0..size + usize::from(table.kind() == HASHED)).map(entry).filter(|entry| entry.1 != Link::UNKNOWN);
        let larger = self
            .table((tries.word(at), mask_bit(tries.word(at + 1))), &entries.chain([(key, link)]).collect::<Vec<_>>())?;
        self.publish(holder, larger);
        Some(())
    }
}
