//! Builds a short lasso for a query that is known to have one.

use super::case::Query;
use super::components::{self, Scope};
use super::graph::{Graph, Label, Node, Record};
use super::marks::{Bits, Marker, Marks};
use super::{Halt, Poll};
use crate::explicit::store::Array;

const NONE: u32 = u32::MAX;

/// The nodes of a lasso, and the index of the one that follows the last.
pub(super) type Path = (Vec<Node>, usize);

/// The nearest fair component with a greedy loop in it, or the nearest state that can stutter fairly if that is no longer.
pub(super) fn lasso<const W: usize>(marker: &Marker<W>, query: &Query, mut poll: Poll) -> Result<Path, Halt> {
    let mut component = marker.graph.per_node(NONE);
    let mut grants = marker.graph.array();
    components::each(marker, Scope::Triggered(query), poll, &mut |nodes, granted| {
        nodes.iter().for_each(|&node| component[node as usize] = grants.len() as u32);
        grants.push(granted);
    })?;

    let mut stems = Stems::new(marker, query);
    let mut best: Option<Path> = None;
    for length in 1.. {
        if stems.triggered.level.is_empty() && stems.waiting.level.is_empty()
            || best.as_ref().is_some_and(|(nodes, _)| nodes.len() < length)
        {
            break;
        }
        let mut fair = stems.triggered.level.iter().copied().filter(|&node| component[node as usize] != NONE);
        let stutters = |&node: &Node| {
            let record = expanded(marker, node);
            marker.position(record.state, record.stutter).owed().is_empty()
        };
        if let Some(node) = fair.clone().find(stutters) {
            return Ok((stems.to(node), length - 1));
        }
        if let (None, Some(entry)) = (&best, fair.next()) {
            let granted = grants[component[entry as usize] as usize];
            let mut nodes = stems.to(entry);
            nodes.extend(Tour::new(marker, &component, granted, poll).around(entry)?);
            best = Some((nodes, length - 1));
        }
        stems.advance(&mut poll)?;
    }
    Ok(best.expect("a fair component is reachable"))
}

fn expanded<'a, const W: usize>(marker: &Marker<'a, W>, node: Node) -> Record<'a> {
    marker.graph.record(node).expect("only expanded nodes are visited")
}

/// A breadth-first search in progress. A source is its own parent.
struct Tree {
    parents: Array<Node>,
    level: Array<Node>,
}

impl Tree {
    fn new(graph: &Graph) -> Tree {
        Tree { parents: graph.per_node(NONE), level: graph.array() }
    }

    fn reach(&mut self, node: Node, parent: Node) {
        if self.parents[node as usize] == NONE {
            self.parents[node as usize] = parent;
            self.level.push(node);
        }
    }

    /// From `node` back to its source.
    fn ancestry(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| Some(self.parents[node as usize]).filter(|&parent| parent != node))
    }
}

/// The shortest ways from an initial state, before the trigger and after it.
struct Stems<'a, const W: usize> {
    marker: &'a Marker<'a, W>,
    query: &'a Query,
    waiting: Tree,
    triggered: Tree,
}

impl<'a, const W: usize> Stems<'a, W> {
    fn new(marker: &'a Marker<W>, query: &'a Query) -> Self {
        let tree = || Tree::new(marker.graph);
        let mut stems = Stems { marker, query, waiting: tree(), triggered: tree() };
        marker.graph.initial().iter().for_each(|&node| stems.waiting.reach(node, node));
        stems.trigger();
        if query.from_start {
            stems.waiting.level.truncate(0);
        }
        stems
    }

    fn trigger(&mut self) {
        for &node in self.waiting.level.iter() {
            if self.marker.graph.record(node).is_some_and(|record| self.query.trigger.holds_in(record.state)) {
                self.triggered.reach(node, node);
            }
        }
    }

    fn advance(&mut self, poll: &mut Poll) -> Result<(), Halt> {
        let marker = self.marker;
        for (tree, avoided) in [(&mut self.waiting, Bits::NONE), (&mut self.triggered, marker.leaving)] {
            for &node in std::mem::replace(&mut tree.level, marker.graph.array()).iter() {
                poll.tick()?;
                let Some(record) = marker.graph.record(node) else { continue };
                if !marker.state(record.state).requests.meets(avoided) {
                    let allowed =
                        record.edges().filter(|edge| !marker.step(record.state, edge.1).requests.meets(avoided));
                    allowed.for_each(|(target, _)| tree.reach(target, node));
                }
            }
        }
        self.trigger();
        Ok(())
    }

    fn to(&self, node: Node) -> Vec<Node> {
        let mut nodes: Vec<Node> = self.triggered.ancestry(node).collect();
        nodes.extend(self.waiting.ancestry(nodes[nodes.len() - 1]).skip(1));
        nodes.reverse();
        nodes
    }
}

/// A walk within a fair component that goes to the nearest grant of whatever it owes, and then home.
struct Tour<'a, const W: usize> {
    marker: &'a Marker<'a, W>,
    component: &'a [u32],
    granted: Bits<W>,
    poll: Poll<'a>,
    tree: Tree,
    /// The label of the step from each node's parent.
    labels: Array<Label>,
    nodes: Vec<Node>,
    marks: Marks<W>,
}

impl<'a, const W: usize> Tour<'a, W> {
    fn new(marker: &'a Marker<W>, component: &'a [u32], granted: Bits<W>, poll: Poll<'a>) -> Self {
        let (tree, labels) = (Tree::new(marker.graph), marker.graph.per_node(0));
        Tour { marker, component, granted, poll, tree, labels, nodes: Vec::new(), marks: Marks::NONE }
    }

    /// The nodes of a fair loop, between leaving `home` and coming back for the last time.
    fn around(mut self, home: Node) -> Result<Vec<Node>, Halt> {
        let (mut here, marker) = (home, self.marker);
        self.marks = marker.state(expanded(marker, home).state);
        loop {
            let owed = self.marks.owed();
            if !owed.is_empty() {
                let grants = |marks: Marks<W>| marks.grants.meets(owed);
                here =
                    self.walk(here, |to, marks| grants(marks) || grants(marker.state(expanded(marker, to).state)))?;
            } else if here != home || self.nodes.is_empty() {
                here = self.walk(here, |to, _| to == home)?;
            } else {
                self.nodes.pop();
                return Ok(self.nodes);
            }
        }
    }

    /// Goes the shortest way that ends with a step that is `wanted`, and gives the node reached.
    fn walk(&mut self, from: Node, wanted: impl Fn(Node, Marks<W>) -> bool) -> Result<Node, Halt> {
        self.tree.reach(from, from);
        let mut visited = 0;
        let (source, target, label) = 'search: loop {
            self.poll.tick()?;
            let node = *self.tree.level.get(visited).expect("the component is connected and grants what it requests");
            visited += 1;
            let record = expanded(self.marker, node);
            for (target, label) in record.edges().chain([(node, record.stutter)]) {
                let marks = self.marker.step(record.state, label);
                if self.component[target as usize] != self.component[node as usize]
                    || !marks.requests.without(self.granted).is_empty()
                {
                    continue;
                }
                if wanted(target, marks) {
                    break 'search (node, target, label);
                }
                if self.tree.parents[target as usize] == NONE {
                    self.tree.reach(target, node);
                    self.labels[target as usize] = label;
                }
            }
        };
        let first = self.nodes.len();
        let mut step = (target, label);
        for node in self.tree.ancestry(source) {
            self.nodes.push(step.0);
            self.marks |= self.marker.position(expanded(self.marker, node).state, step.1);
            step = (node, self.labels[node as usize]);
        }
        self.nodes[first..].reverse();
        self.marks |= self.marker.state(expanded(self.marker, target).state);
        self.tree.level.iter().for_each(|&node| self.tree.parents[node as usize] = NONE);
        self.tree.level.truncate(0);
        Ok(target)
    }
}
