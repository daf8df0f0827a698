//! The numbering of members, values and classes.
//!
//! All threads agree on the numbers through one journal, which only grows. Each keeps its own indexes and catches up
//! when it is behind, so a look-up takes no lock.

use super::{CELL_BITS, Cell, Code, Layout, Path, sieve};
use crate::value::digest::{digest, mix};
use crate::value::{Heap, Result, Value, compare, fail};
use hashbrown::HashTable;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone, Copy)]
enum Fact {
    Member(u32, Value),
    Value(Cell, Value),
    /// The collection, and the tests of [`sieve::member_test`].
    Class(u32, Value),
}

impl Fact {
    /// Identifies it.
    #[inline]
    fn key(self) -> u128 {
        let (kind, owner, value) = match self {
            Fact::Member(collection, key) => (0, collection, key),
            Fact::Value(cell, value) => (1, cell, value),
            Fact::Class(collection, tests) => (2, collection, tests),
        };
        digest(value) ^ u128::from(owner << 2 | kind) << 96
    }
}

#[inline]
fn bucket(key: u128) -> u64 {
    let product = u128::from(key as u64 ^ (key >> 64) as u64) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[derive(Default)]
pub(super) struct Journal {
    facts: Mutex<Vec<Fact>>,
    len: AtomicUsize,
    pub(super) overflows: Mutex<Vec<Path>>,
}

impl Journal {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.load(Ordering::Acquire)
    }
}

pub struct CellInfo {
    /// `None` for a leaf.
    pub collection: Option<u32>,
    /// The member or key.
    pub key: Value,
    /// By code.
    pub values: Vec<Value>,
    /// Rises with the key, within a collection.
    pub(super) rank: u64,
    /// Stands for it in the key of a class.
    pub(super) token: u128,
}

pub(super) struct Class {
    pub collection: u32,
    /// `NONE` for all members along with their values. Such a class has its collection's number.
    pub tests: Value,
    reads_entry: bool,
    /// By cell, with a bit for each of its first codes: whether it is known to belong or not, and whether it does.
    verdicts: Vec<[u8; 2]>,
    /// The version of the state for which `key` was computed.
    pub version: u64,
    pub key: u128,
}

impl Class {
    fn new(collection: u32, tests: Value) -> Class {
        Class { collection, tests, reads_entry: sieve::reads_entry(tests), verdicts: Vec::new(), version: 0, key: 0 }
    }

    #[inline(always)]
    pub fn has(&mut self, (cell, info): (Cell, &CellInfo), code: Code) -> bool {
        if cell as usize >= self.verdicts.len() {
            self.verdicts.resize(cell as usize + 1, [0; 2]);
        }
        let bit = if self.reads_entry { 1u8.unbounded_shl(u32::from(code) - 1) } else { 1 };
        let [known, passing] = &mut self.verdicts[cell as usize];
        if *known & bit == 0 {
            let passes = sieve::passes(info.key, info.values[code as usize], self.tests) != Some(false);
            (*known, *passing) = (*known | bit, *passing | if passes { bit } else { 0 });
            return passes;
        }
        *passing & bit != 0
    }
}

/// One thread's copy.
pub struct Dictionary<'r> {
    pub layout: Arc<Layout>,
    heap: &'r Heap,
    known: usize,
    numbers: HashTable<(u128, u32)>,
    pub cells: Vec<CellInfo>,
    /// Each cell and code, in the order of their arrival.
    pub arrivals: Vec<(Cell, Code)>,
    /// For each collection, its cells in the order of their keys.
    sorted: Vec<Vec<Cell>>,
    pub(super) classes: Vec<Class>,
}

const RANK_GAP: u64 = 1 << 40;

impl<'r> Dictionary<'r> {
    pub fn new(layout: Arc<Layout>, heap: &'r Heap) -> Self {
        let leaf = |_| CellInfo { collection: None, key: Value::NONE, values: vec![Value::NONE], rank: 0, token: 0 };
        let (cells, sorted) = (layout.leaves.iter().map(leaf).collect(), vec![Vec::new(); layout.collections.len()]);
        let whole = |collection| Class::new(collection, Value::NONE);
        let classes = (0..layout.collections.len() as u32).map(whole).collect();
        Dictionary { layout, heap, known: 0, numbers: HashTable::new(), cells, arrivals: Vec::new(), sorted, classes }
    }

    /// Learns what other threads have numbered. Tells whether there was anything.
    #[inline]
    pub fn catch_up(&mut self) -> bool {
        let is_behind = self.layout.journal.len() > self.known;
        if is_behind {
            let facts = self.layout.journal.facts.lock()[self.known..].to_vec();
            facts.into_iter().for_each(|fact| _ = self.learn(fact));
        }
        is_behind
    }

    fn learn(&mut self, fact: Fact) -> u32 {
        let number = match fact {
            Fact::Member(collection, key) => self.add_member(collection, key),
            Fact::Value(cell, value) => self.add_value(cell, value),
            Fact::Class(collection, tests) => {
                self.classes.push(Class::new(collection, tests));
                self.classes.len() as u32 - 1
            }
        };
        self.known += 1;
        self.numbers.insert_unique(bucket(fact.key()), (fact.key(), number), |entry| bucket(entry.0));
        number
    }

    fn add_value(&mut self, cell: Cell, value: Value) -> u32 {
        let values = &mut self.cells[cell as usize].values;
        values.push(value);
        self.arrivals.push((cell, values.len() as Code - 1));
        values.len() as u32 - 1
    }

    /// Where a new key belongs. Keys that are comparable with their neighbours are so with each other, which is why a
    /// collection never hides an error that comparing its members would raise.
    fn position(&self, collection: u32, key: Value) -> Result<usize> {
        let mut error = None;
        let is_before = |&cell: &Cell| {
            compare(self.cells[cell as usize].key, key)
                .map_err(|found| error = Some(found))
                .is_ok_and(|order| order.is_lt())
        };
        let position = self.sorted[collection as usize].partition_point(is_before);
        error.map_or(Ok(position), Err)
    }

    fn add_member(&mut self, collection: u32, key: Value) -> Cell {
        let (cell, at) =
            (self.cells.len() as Cell, self.position(collection, key).expect("it was placed before it was journalled"));
        let sorted = &mut self.sorted[collection as usize];
        let low = at.checked_sub(1).map_or(0, |before| self.cells[sorted[before] as usize].rank);
        let high = sorted.get(at).map_or(low + 2 * RANK_GAP, |&after| self.cells[after as usize].rank);
        sorted.insert(at, cell);
        let (rank, token) = (low.midpoint(high), mix(cell.into()));
        self.cells.push(CellInfo { collection: Some(collection), key, values: vec![Value::NONE], rank, token });
        if rank == low {
            (1..).zip(&*sorted).for_each(|(place, &cell)| self.cells[cell as usize].rank = place * RANK_GAP);
        }
        if self.layout.collections[collection as usize].is_set {
            self.add_value(cell, Value::TRUE);
        }
        cell
    }

    #[inline]
    fn find(&self, fact: Fact) -> Option<u32> {
        let key = fact.key();
        self.numbers.find(bucket(key), |entry| entry.0 == key).map(|entry| entry.1)
    }

    #[inline]
    fn number(&mut self, fact: Fact) -> Result<u32> {
        self.find(fact).map_or_else(|| self.introduce(fact), Ok)
    }

    #[cold]
    fn introduce(&mut self, mut fact: Fact) -> Result<u32> {
        let (Fact::Member(_, value) | Fact::Value(_, value) | Fact::Class(_, value)) = &mut fact;
        if !value.is_built() {
            return fail("the value is not finite");
        }
        let layout = self.layout.clone();
        let mut facts = layout.journal.facts.lock();
        facts[self.known..].iter().for_each(|&fact| _ = self.learn(fact));
        if let Some(number) = self.find(fact) {
            return Ok(number);
        }
        let is_below = |count: usize, limit: usize| count < limit.min(layout.capacity);
        let (has_room, collection) = match fact {
            Fact::Member(collection, key) => {
                (is_below(self.cells.len(), 1 << CELL_BITS) && self.position(collection, key).is_ok(), Some(collection))
            }
            Fact::Value(cell, _) => {
                let info = &self.cells[cell as usize];
                let bits = if info.collection.is_some() { 32 - CELL_BITS } else { Code::BITS };
                (
                    is_below(info.values.len(), (1 << bits) - 1) && is_below(self.known / 4, 1 << CELL_BITS),
                    info.collection,
                )
            }
            Fact::Class(..) => (is_below(self.classes.len(), 1 << 14), None),
        };
        if !has_room {
            let path = match (collection, fact) {
                (Some(collection), _) => Some(&layout.collections[collection as usize].path),
                (_, Fact::Value(cell, _)) => Some(&layout.leaves[cell as usize]),
                _ => None,
            };
            let mut overflows = layout.journal.overflows.lock();
            let path = path.filter(|path| !overflows.contains(path));
            overflows.extend(path.cloned());
            return fail("the value does not fit the layout");
        }
        let (Fact::Member(_, value) | Fact::Value(_, value) | Fact::Class(_, value)) = &mut fact;
        *value = self.heap.keep(*value);
        facts.push(fact);
        layout.journal.len.store(facts.len(), Ordering::Release);
        Ok(self.learn(fact))
    }

    #[inline]
    pub(super) fn cell(&mut self, collection: u32, key: Value) -> Result<Cell> {
        self.number(Fact::Member(collection, key))
    }

    #[inline]
    pub(super) fn code(&mut self, cell: Cell, value: Value) -> Result<Code> {
        self.number(Fact::Value(cell, value)).map(|code| code as Code)
    }

    #[inline]
    pub(super) fn class(&mut self, collection: u32, tests: Value) -> Result<u32> {
        self.number(Fact::Class(collection, tests))
    }
}
