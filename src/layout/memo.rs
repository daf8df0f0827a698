//! Values of expressions, remembered by the cells that they read. Each thread has its own.
//!
//! It is a trie whose edges lie in one hash table. An expression that is primed sees the state with a step's writes laid over it.

use super::{Frame, Reads, Source, Write};
use crate::value::Value;
use hashbrown::HashTable;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
enum Node {
    /// With its number, from 1.
    Test(Source, u32),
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

/// The way from a node to its child. Roots are the children of node 0, by their names.
#[inline(always)]
fn edge(parent: u32, key: u128) -> u128 {
    key << 32 | u128::from(parent)
}

#[inline(always)]
fn bucket(edge: u128) -> u64 {
    let product = u128::from(edge as u64) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

impl Memo {
    #[inline(always)]
    fn get(&self, edge: u128) -> Option<Node> {
        self.nodes.find(bucket(edge), |node| node.0 == edge).map(|node| node.1)
    }

    fn add(&mut self, edge: u128, node: Node) {
        self.nodes.insert_unique(bucket(edge), (edge, node), |node| bucket(node.0));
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
    pub fn recall(&mut self, name: u128, is_primed: bool) -> Option<Value> {
        let mut way = edge(0, name);
        loop {
            match self.memo.get(way)? {
                Node::Known(value) => return Some(value),
                Node::Test(source, node) if is_primed => way = edge(node, self.read_overlaid(source)),
                Node::Test(source, node) => {
                    self.log.read(source);
                    way = edge(node, self.key_of(source));
                }
            }
        }
    }

    /// `value` is permanent, and came of these reads of the present state.
    pub fn remember(&mut self, name: u128, reads: Reads, value: Value) {
        let mut sources = SmallVec::<Source, 32>::from(self.log.sources(reads));
        if sources.iter().any(|source| matches!(source, Source::Effect | Source::Tie)) {
            return;
        }
        if self.memo.nodes.len() >= self.memo.capacity {
            self.memo.nodes.clear();
        }
        let mut way = edge(0, name);
        while let Some(node) = self.memo.get(way) {
            let Node::Test(tested, node) = node else { return };
            sources.retain(|source| *source != tested);
            way = edge(node, self.key_of(tested));
        }
        for source in sources {
            let node = self.memo.nodes.len() as u32 + 1;
            self.memo.add(way, Node::Test(source, node));
            way = edge(node, self.key_of(source));
        }
        self.memo.add(way, Node::Known(value));
    }

    /// Logs reads that were made while the overlay was applied.
    pub fn repeat_overlaid(&mut self, reads: Reads) {
        for source in SmallVec::<Source, 32>::from(self.log.sources(reads)) {
            if self.memo.overlay.iter().all(|write| Source::Cell(write.cell) != source) {
                self.log.read(source);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Layout, Shape};
    use crate::value::digest::mix;
    use crate::value::{Heap, set};

    /// Names and the tokens of members come from the same mixer, so they can be equal.
    #[test]
    fn names_and_keys_do_not_cancel_out() {
        let heap = Heap::new(&[]);
        let mut frame = Frame::of(Layout::new(vec![Shape::Set], &heap, usize::MAX).into(), &heap);
        frame.memo.capacity = 100;
        for is_asked in [false, true] {
            for number in 0..4 {
                frame.load_values(&[set::of_sorted(&[Value::index(number)])], &mut Vec::new()).unwrap();
                frame.log.begin(&[], true, false);
                frame.log.read(Source::Class(0));
                let (name, reads) = (mix(number as u128), frame.log.reads_since(0));
                match is_asked {
                    false => frame.remember(name, reads, Value::index(number)),
                    true => assert_eq!(frame.recall(name, false), Some(Value::index(number))),
                }
            }
        }
    }
}
