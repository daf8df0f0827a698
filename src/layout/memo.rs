//! Values of expressions, remembered by the cells that they read. Each thread has its own.
//!
//! It is a trie whose nodes are named by a running hash of the way to them. An expression that is primed sees the
//! state with a step's writes laid over it.

use super::{Frame, Reads, Source, Write};
use crate::value::Value;
use hashbrown::HashTable;
use smallvec::SmallVec;

const STEP: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

#[derive(Clone, Copy)]
enum Node {
    Test(Source),
    Known(Value),
}

#[derive(Default)]
pub struct Memo {
    nodes: HashTable<(u128, Node)>,
    /// It is emptied when it has so many nodes.
    pub capacity: usize,
    /// The step that primed variables are patched with.
    pub overlay: Vec<Write>,
}

#[inline(always)]
fn child(name: u128, key: u128) -> u128 {
    let product = (name ^ key).wrapping_mul(STEP);
    product ^ product >> 64
}

impl Memo {
    #[inline(always)]
    fn get(&self, name: u128) -> Option<Node> {
        self.nodes.find(name as u64, |node| node.0 == name).map(|node| node.1)
    }

    fn add(&mut self, name: u128, node: Node) {
        self.nodes.insert_unique(name as u64, (name, node), |node| node.0 as u64);
    }
}

impl Frame<'_> {
    /// What a trie branches on for this source.
    #[inline(always)]
    pub fn key_of(&mut self, source: Source) -> u128 {
        match source {
            Source::Cell(cell) => self.code(cell).into(),
            Source::Class(class) => self.class_key(class),
            Source::Effect | Source::Tie => 0,
        }
    }

    /// Logs a read of the overlaid state, as one of the state beneath, and gives its key.
    fn read_overlaid(&mut self, source: Source) -> u128 {
        if let Some(write) = self.memo.overlay.iter().find(|write| Source::Cell(write.cell) == source) {
            return write.code.into();
        }
        self.log.read(source);
        let mut key = self.key_of(source);
        if let Source::Class(class) = source {
            for index in 0..self.memo.overlay.len() {
                let Write { cell, code } = self.memo.overlay[index];
                key = key.wrapping_add(self.token(class, cell, code)).wrapping_sub(self.token(
                    class,
                    cell,
                    self.code(cell),
                ));
            }
        }
        key
    }

    /// The value under a well-mixed name, with its reads logged.
    #[inline]
    pub fn recall(&mut self, mut name: u128, is_primed: bool) -> Option<Value> {
        loop {
            match self.memo.get(name)? {
                Node::Known(value) => return Some(value),
                Node::Test(source) if is_primed => name = child(name, self.read_overlaid(source)),
                Node::Test(source) => {
                    self.log.read(source);
                    name = child(name, self.key_of(source));
                }
            }
        }
    }

    /// `value` is permanent, and came of these reads of the present state.
    pub fn remember(&mut self, mut name: u128, reads: Reads, value: Value) {
        let mut sources = SmallVec::<[Source; 32]>::from_slice(self.log.sources(reads));
        if sources.iter().any(|source| matches!(source, Source::Effect | Source::Tie)) {
            return;
        }
        if self.memo.nodes.len() >= self.memo.capacity {
            self.memo.nodes.clear();
        }
        while let Some(node) = self.memo.get(name) {
            let Node::Test(tested) = node else { return };
            sources.retain(|source| *source != tested);
            name = child(name, self.key_of(tested));
        }
        for source in sources {
            self.memo.add(name, Node::Test(source));
            name = child(name, self.key_of(source));
        }
        self.memo.add(name, Node::Known(value));
    }

    /// Logs reads that were made while the overlay was applied.
    pub fn repeat_overlaid(&mut self, reads: Reads) {
        for source in SmallVec::<[Source; 32]>::from_slice(self.log.sources(reads)) {
            if self.memo.overlay.iter().all(|write| Source::Cell(write.cell) != source) {
                self.log.read(source);
            }
        }
    }
}
