//! The behaviour graph: which state follows which, and which predicates hold there. It keeps no states.
//!
//! An expanded node is one record of words: a header (its degree, and the label of its stuttering step), its state
//! predicates bit by bit, and one word for each edge (target and label). Step labels repeat, so they are numbers in
//! a dictionary; state labels need not, so they are inline.

use crate::explicit::prefetch::prefetch;
use crate::explicit::space::Atoms;
use crate::explicit::store::{Array, Store};
use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use hashbrown::HashTable;
use std::sync::Arc;

/// Names a state. Memory grows with the greatest number used, so gaps should be few. The check is fastest when
/// numbers rise with the level of the search.
pub type Node = u32;

/// Names the action predicates' values on a step.
pub(super) type Label = u32;

/// No record starts here.
const UNEXPANDED: u64 = 0;

#[inline]
fn pack(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[inline]
fn unpack(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

/// Numbers strings of `width` words in order of arrival.
pub(super) struct Dictionary {
    width: usize,
    words: Vec<u64>,
    index: HashTable<Label>,
    /// In front of `index`, for strings of one word: each with its number plus one.
    recent: Box<[(u64, Label); 256]>,
}

impl Dictionary {
    pub fn new(width: usize) -> Self {
        Dictionary { width, words: Vec::new(), index: HashTable::new(), recent: Box::new([(0, 0); 256]) }
    }

    #[inline]
    fn get(&self, label: Label) -> &[u64] {
        &self.words[label as usize * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn intern(&mut self, bits: &[u64]) -> Label {
        let &[word] = bits else { return self.look_up(bits) };
        let place = (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
        if self.recent[place].0 != word || self.recent[place].1 == 0 {
            self.recent[place] = (word, self.look_up(bits) + 1);
        }
        self.recent[place].1 - 1
    }

    fn look_up(&mut self, bits: &[u64]) -> Label {
        #[inline]
        fn hash(bits: &[u64]) -> u64 {
            bits.iter().fold(0, |hash, word| {
                let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
                product as u64 ^ (product >> 64) as u64
            })
        }
        debug_assert_eq!(bits.len(), self.width);
        // Comparing word by word avoids a call to `memcmp` for what is nearly always one word.
        if let Some(&label) =
            self.index.find(hash(bits), |&label| self.get(label).iter().zip(bits).all(|(a, b)| a == b))
        {
            return label;
        }
        let label = Label::try_from(self.index.len()).expect("fewer than 2^32 different step labels");
        self.words.extend_from_slice(bits);
        let Dictionary { width, words, index, .. } = self;
        index.insert_unique(hash(bits), label, |&label| hash(&words[label as usize * *width..][..*width]));
        label
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + self.index.allocation_size()
    }
}

/// One worker's part of a graph. It shares nothing, and serves one graph, to which it is appended again and again.
pub struct Segment {
    state_words: usize,
    nodes: Vec<Node>,
    records: Vec<u64>,
    /// One more than the greatest node mentioned.
    node_bound: usize,
    labels: Dictionary,
    /// The graph's number for each of `labels`, as far as they have been appended.
    translation: Vec<Label>,
}

impl Segment {
    pub fn new(atoms: Atoms) -> Self {
        Segment {
            state_words: atoms.state_words(),
            nodes: Vec::new(),
            records: Vec::new(),
            node_bound: 0,
            labels: Dictionary::new(atoms.step_words()),
            translation: Vec::new(),
        }
    }

    /// Records the expansion of `node`. `state_label` is its share of [`Batch::state_labels`], stuttering step
    /// included, and `step_labels` its successors' share of [`Batch::step_labels`]. Self-loops are dropped: they are
    /// the stuttering step.
    ///
    /// [`Batch::state_labels`]: crate::explicit::space::Batch::state_labels
    /// [`Batch::step_labels`]: crate::explicit::space::Batch::step_labels
    pub fn push(&mut self, node: Node, state_label: &[u64], successors: &[Node], step_labels: &[u64]) {
        let (state, stutter) = state_label.split_at(self.state_words);
        let header = self.records.len();
        self.records.push(0);
        self.records.extend_from_slice(state);
        let (first_edge, width) = (self.records.len(), self.labels.width);
        let mut greatest = node;
        for (index, &target) in successors.iter().enumerate() {
            if target != node {
                greatest = greatest.max(target);
                self.records.push(pack(target, self.labels.intern(&step_labels[index * width..][..width])));
            }
        }
        let degree = u32::try_from(self.records.len() - first_edge).expect("fewer than 2^32 successors");
        self.records[header] = pack(degree, self.labels.intern(stutter));
        self.nodes.push(node);
        self.node_bound = self.node_bound.max(greatest as usize + 1);
    }

    /// What waits to be appended.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.records[..]) + size_of_val(&self.nodes[..])
    }
}

/// Only expanded nodes count, so a graph may be checked while it is partial. Every expanded node must be reachable
/// from an initial one through expanded nodes, as it is between the levels of a breadth-first search.
pub struct Graph {
    state_words: usize,
    initial: Array<Node>,
    /// For each node, where its record starts.
    offsets: Array<u64>,
    records: Array<u64>,
    labels: Dictionary,
    edges: u64,
    /// Records before this one have their final targets.
    redirected: usize,
}

impl Graph {
    pub fn new(atoms: Atoms) -> Self {
        Graph::within(atoms, None)
    }

    /// The graph, and whatever checks it, keep to the store's budget.
    pub fn within(atoms: Atoms, store: Option<Arc<Store>>) -> Self {
        let mut records = Array::new(store.clone());
        records.push(0);
        Graph {
            state_words: atoms.state_words(),
            initial: Array::new(store.clone()),
            offsets: Array::new(store),
            records,
            labels: Dictionary::new(atoms.step_words()),
            edges: 0,
            redirected: 1,
        }
    }

    pub fn add_initial(&mut self, node: Node) {
        self.initial.push(node);
        self.cover(node as usize + 1);
    }

    /// Moves the segment's nodes here, and leaves it ready for more.
    pub fn append(&mut self, segment: &mut Segment) {
        for label in segment.translation.len()..segment.labels.index.len() {
            segment.translation.push(self.labels.intern(segment.labels.get(label as Label)));
        }
        let translate = |word: u64| {
            let (low, label) = unpack(word);
            pack(low, segment.translation[label as usize])
        };
        self.cover(segment.node_bound);
        let mut start = self.records.len();
        self.records.extend_from_slice(&segment.records);
        segment.records.clear();
        for node in segment.nodes.drain(..) {
            self.offsets[node as usize] = start as u64;
            let (degree, _) = unpack(self.records[start]);
            self.records[start] = translate(self.records[start]);
            start += 1 + self.state_words;
            for edge in &mut self.records[start..][..degree as usize] {
                *edge = translate(*edge);
            }
            start += degree as usize;
            self.edges += u64::from(degree);
        }
    }

    /// Replaces the targets of the edges that were appended since the last call.
    pub fn redirect(&mut self, replacement: impl Fn(Node) -> Node) {
        while let Some(&header) = self.records.get(self.redirected) {
            let (start, degree) = (self.redirected + 1 + self.state_words, unpack(header).0 as usize);
            for edge in &mut self.records[start..][..degree] {
                let (target, label) = unpack(*edge);
                *edge = pack(replacement(target), label);
            }
            self.redirected = start + degree;
        }
    }

    fn cover(&mut self, node_bound: usize) {
        self.offsets.fill_to(node_bound, UNEXPANDED);
    }

    /// One more than the greatest node mentioned.
    pub fn node_bound(&self) -> usize {
        self.offsets.len()
    }

    /// Stuttering steps are not counted.
    pub fn edge_count(&self) -> u64 {
        self.edges
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.initial[..])
            + size_of_val(&self.offsets[..])
            + size_of_val(&self.records[..])
            + self.labels.bytes()
    }

    /// With the counts of edges and labels, these are all of the graph. Its edges must have their final targets.
    pub fn sections(&self) -> [&[u8]; 4] {
        let Graph { initial, offsets, records, labels, .. } = self;
        [cast_slice(initial), cast_slice(offsets), cast_slice(&records[1..]), cast_slice(&labels.words)]
    }

    /// Appends whole words to one of the [`Graph::sections`] of a new graph.
    pub fn restore_section(&mut self, section: usize, bytes: &[u8]) {
        fn words<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
            bytes.chunks_exact(size_of::<T>()).map(pod_read_unaligned)
        }
        match section {
            0 => self.initial.extend(words(bytes)),
            1 => self.offsets.extend(words(bytes)),
            2 => self.records.extend(words(bytes)),
            _ => self.labels.words.extend(words::<u64>(bytes)),
        }
    }

    /// Follows the sections.
    pub fn restore_counts(&mut self, edges: u64, labels: usize) {
        let (words, width) = (std::mem::take(&mut self.labels.words), self.labels.width);
        (0..labels).for_each(|label| _ = self.labels.intern(&words[label * width..][..width]));
        (self.edges, self.redirected) = (edges, self.records.len());
    }

    /// An empty graph on the same budget.
    pub(super) fn sibling(&self, atoms: Atoms) -> Graph {
        Graph::within(atoms, self.records.store())
    }

    /// An empty array on the graph's budget.
    pub(super) fn array<T: Copy>(&self) -> Array<T> {
        Array::new(self.records.store())
    }

    pub(super) fn per_node<T: Copy>(&self, value: T) -> Array<T> {
        let mut array = self.array();
        array.fill_to(self.node_bound(), value);
        array
    }

    /// Rounded up to whole words.
    pub(super) fn atoms(&self) -> Atoms {
        Atoms { state: self.state_words * 64, step: self.labels.width * 64 }
    }

    pub(super) fn label(&mut self, step: &[u64]) -> Label {
        self.labels.intern(step)
    }

    pub fn label_count(&self) -> usize {
        self.labels.index.len()
    }

    /// Records the expansion of `node` with its edges as they are, self-loops included.
    pub(super) fn insert(&mut self, node: Node, state: &[u64], stutter: Label, edges: &[(Node, Label)]) {
        self.cover(edges.iter().fold(node, |greatest, edge| greatest.max(edge.0)) as usize + 1);
        self.offsets[node as usize] = self.records.len() as u64;
        self.records.push(pack(edges.len() as u32, stutter));
        self.records.extend_from_slice(state);
        self.records.extend(edges.iter().map(|&(target, label)| pack(target, label)));
        self.edges += edges.len() as u64;
    }

    pub(super) fn initial(&self) -> &[Node] {
        &self.initial
    }

    /// `None` until the node is expanded.
    #[inline(always)]
    pub(super) fn record(&self, node: Node) -> Option<Record<'_>> {
        let offset = self.offsets[node as usize];
        if offset == UNEXPANDED {
            return None;
        }
        let (degree, stutter) = unpack(self.records[offset as usize]);
        let words = &self.records[offset as usize + 1..][..self.state_words + degree as usize];
        let (state, edges) = words.split_at(self.state_words);
        Some(Record { state, stutter, edges })
    }

    /// Prepares for [`Graph::prefetch_record`].
    #[inline(always)]
    pub(super) fn prefetch_offset(&self, node: Node) {
        prefetch(&self.offsets, node as usize);
    }

    #[inline(always)]
    pub(super) fn prefetch_record(&self, node: Node) {
        let offset = self.offsets[node as usize] as usize;
        prefetch(&self.records, offset);
        prefetch(&self.records, offset + 8);
    }

    #[inline]
    pub(super) fn step(&self, label: Label) -> &[u64] {
        self.labels.get(label)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub state: &'a [u64],
    pub stutter: Label,
    edges: &'a [u64],
}

impl Record<'_> {
    #[inline]
    pub fn edge(self, index: u32) -> Option<(Node, Label)> {
        self.edges.get(index as usize).map(|&edge| unpack(edge))
    }

    /// The steps other than stuttering.
    pub fn edges(self) -> impl Iterator<Item = (Node, Label)> {
        self.edges.iter().map(|&edge| unpack(edge))
    }
}
