//! Finds the strongly connected components that hold a fair loop.
//!
//! This is Tarjan's search in Couvreur's iterative form: a stack of roots, each with the marks seen in its component so
//! far, so one pass over the edges both finds the components and judges them. A component that requests a pair and
//! never grants it is searched again without the requesting positions, as Emerson and Lei do for Streett conditions.

use super::case::Query;
use super::graph::{Node, Record};
use super::marks::{Bits, Marker, Marks};
use super::{Halt, Poll};
use crate::explicit::prefetch::prefetch;
use crate::explicit::store::Array;

const UNVISITED: u32 = 0;
const DONE: u32 = u32::MAX;

/// Where a search looks.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// Everything that the query reaches from the nodes where its trigger holds.
    Triggered(&'a Query),
    /// These nodes alone.
    Within(&'a [Node]),
}

/// Receives the nodes of a fair component, and the pairs that it grants.
pub(super) type Report<'a, const W: usize> = &'a mut dyn FnMut(&[Node], Bits<W>);

/// Is there a fair loop? Stops as soon as part of a component shows one.
pub(super) fn exists<const W: usize>(marker: &Marker<W>, scope: Scope, poll: Poll) -> Result<bool, Halt> {
    if let Scope::Triggered(query) = scope
        && query.from_start
        && Search::new(marker, None, poll).is_plainly_loopless()?
    {
        return Ok(false);
    }
    match Search::new(marker, None, poll).run(scope) {
        Ok(()) => Ok(false),
        Err(Stop::Found) => Ok(true),
        Err(Stop::Halt(halt)) => Err(halt),
    }
}

/// Reports the greatest fair components. They are disjoint, and every fair loop lies within one.
pub(super) fn each<const W: usize>(
    marker: &Marker<W>,
    scope: Scope,
    poll: Poll,
    report: Report<W>,
) -> Result<(), Halt> {
    match Search::new(marker, Some(report), poll).run(scope) {
        Err(Stop::Halt(halt)) => Err(halt),
        _ => Ok(()),
    }
}

enum Stop {
    Found,
    Halt(Halt),
}

/// The first node visited of a component that may yet grow.
#[derive(Clone, Copy)]
struct Root<const W: usize> {
    number: u32,
    has_loop: bool,
    marks: Marks<W>,
    /// Of the step by which the search came here.
    entry: Marks<W>,
}

struct Search<'a, 'r, const W: usize> {
    marker: &'a Marker<'a, W>,
    report: Option<Report<'r, W>>,
    poll: Poll<'a>,
    stops_at_cycles: bool,
    /// For a node in `open`, its place there, from 1.
    numbers: Array<u32>,
    /// Visited nodes whose component is not complete.
    open: Array<Node>,
    roots: Array<Root<W>>,
    /// The ancestors of the current node, each with the index of its next edge.
    path: Array<(Node, u32)>,
    /// Components to search again, each as a range of `unfair_nodes` and the requests to avoid.
    unfair: Array<(usize, usize, Bits<W>)>,
    unfair_nodes: Array<Node>,
}

impl<'a, 'r, const W: usize> Search<'a, 'r, W> {
    fn new(marker: &'a Marker<W>, report: Option<Report<'r, W>>, poll: Poll<'a>) -> Self {
        let graph = marker.graph;
        let (numbers, open, roots, path) = (graph.array(), graph.array(), graph.array(), graph.array());
        let (unfair, unfair_nodes) = (graph.array(), graph.array());
        Search { marker, report, poll, stops_at_cycles: false, numbers, open, roots, path, unfair, unfair_nodes }
    }

    fn run(&mut self, scope: Scope) -> Result<(), Stop> {
        let graph = self.marker.graph;
        match scope {
            Scope::Within(nodes) => {
                self.numbers = graph.per_node(DONE);
                self.unfair_nodes.extend_from_slice(nodes);
                self.unfair.push((0, nodes.len(), self.marker.leaving));
                self.refine()
            }
            Scope::Triggered(query) => {
                self.numbers = graph.per_node(UNVISITED);
                let start = |node: Node| {
                    self.poll.tick().map_err(Stop::Halt)?;
                    if self.numbers[node as usize] == UNVISITED
                        && graph.record(node).is_some_and(|record| query.trigger.holds_in(record.state))
                    {
                        self.explore(node, self.marker.leaving)?;
                        self.refine()?;
                    }
                    Ok(())
                };
                if query.from_start {
                    graph.initial().iter().copied().try_for_each(start)
                } else {
                    // Most edges lead to higher numbers, so in this order an acyclic part is a sequential sweep.
                    (0..graph.node_bound() as Node).rev().try_for_each(start)
                }
            }
        }
    }

    /// A search from the start jumps all over memory. Where the graph has no cycles, a sweep does the same in order.
    fn is_plainly_loopless(&mut self) -> Result<bool, Halt> {
        let graph = self.marker.graph;
        (self.numbers, self.stops_at_cycles) = (graph.per_node(UNVISITED), true);
        let swept = (0..graph.node_bound() as Node).rev().try_for_each(|node| {
            if self.numbers[node as usize] == UNVISITED {
                self.explore(node, self.marker.leaving)?;
            }
            self.refine()
        });
        match swept {
            Ok(()) => Ok(true),
            Err(Stop::Found) => Ok(false),
            Err(Stop::Halt(halt)) => Err(halt),
        }
    }

    /// Whatever a complete component leads to is done, so searching it again cannot stray.
    #[inline]
    fn refine(&mut self) -> Result<(), Stop> {
        while let Some((start, end, avoided)) = self.unfair.pop() {
            self.unfair_nodes.truncate(end);
            self.unfair_nodes[start..].iter().for_each(|&node| self.numbers[node as usize] = UNVISITED);
            for index in start..end {
                let node = self.unfair_nodes[index];
                if self.numbers[node as usize] == UNVISITED {
                    self.explore(node, avoided)?;
                }
            }
        }
        self.unfair_nodes.truncate(0);
        Ok(())
    }

    fn explore(&mut self, start: Node, avoided: Bits<W>) -> Result<(), Stop> {
        let marker = self.marker;
        let Some(mut record) = self.enter(start, Marks::NONE, avoided)? else { return Ok(()) };
        let (mut node, mut next_edge) = (start, 0);
        loop {
            while let Some((target, label)) = record.edge(next_edge) {
                next_edge += 1;
                let number = self.numbers[target as usize];
                if number == DONE {
                    continue;
                }
                let marks = marker.step(record.state, label);
                if marks.requests.meets(avoided) {
                    continue;
                }
                if number != UNVISITED {
                    self.close_loop(number, marks)?;
                } else if let Some(entered) = self.enter(target, marks, avoided)? {
                    self.path.push((node, next_edge));
                    (node, next_edge, record) = (target, 0, entered);
                }
            }
            let number = self.numbers[node as usize];
            if let Some(root) = self.roots.pop_if(|root| root.number == number) {
                self.complete(root, avoided)?;
            }
            let Some(parent) = self.path.pop() else { return Ok(()) };
            (node, next_edge) = parent;
            self.prefetch_ancestors();
            record = marker.graph.record(node).expect("it was entered");
        }
    }

    /// Backing out of a long path meets nodes that left the cache long ago, but in a known order.
    #[inline(always)]
    fn prefetch_ancestors(&self) {
        let graph = self.marker.graph;
        if let Some(ancestors) = self.path.last_chunk::<12>() {
            graph.prefetch_offset(ancestors[0].0);
            prefetch(&self.numbers, ancestors[0].0 as usize);
            graph.prefetch_record(ancestors[4].0);
            let targets = graph.record(ancestors[8].0).into_iter().flat_map(Record::edges);
            targets
                .skip(ancestors[8].1 as usize)
                .take(16)
                .for_each(|(target, _)| prefetch(&self.numbers, target as usize));
        }
    }

    /// Opens a component for the node, unless it is plain that no fair loop passes through it.
    #[inline(always)]
    fn enter(&mut self, node: Node, entry: Marks<W>, avoided: Bits<W>) -> Result<Option<Record<'a>>, Stop> {
        self.poll.tick().map_err(Stop::Halt)?;
        let Some(record) = self.marker.graph.record(node) else { return Ok(self.dismiss(node)) };
        let mut marks = self.marker.state(record.state);
        let requests = marks.requests;
        if requests.meets(avoided) {
            return Ok(self.dismiss(node));
        }
        let stutter = self.marker.step(record.state, record.stutter);
        let has_loop = !stutter.requests.meets(avoided);
        if has_loop {
            marks |= stutter;
        }
        // The commonest case: a component by itself, which stuttering does not make fair.
        if (!has_loop || requests.meets(marks.owed()))
            && record.edges().fold(DONE, |all, (target, _)| all & self.numbers[target as usize]) == DONE
        {
            return Ok(self.dismiss(node));
        }
        for (target, _) in record.edges() {
            prefetch(&self.numbers, target as usize);
            self.marker.graph.prefetch_record(target);
        }
        self.open.push(node);
        let number = self.open.len() as u32;
        self.numbers[node as usize] = number;
        self.roots.push(Root { number, has_loop, marks, entry });
        Ok(Some(record))
    }

    #[inline(always)]
    fn dismiss(&mut self, node: Node) -> Option<Record<'a>> {
        self.numbers[node as usize] = DONE;
        None
    }

    /// Merges the components on the loop that a step to the open node `number` closes.
    #[inline(always)]
    fn close_loop(&mut self, number: u32, mut marks: Marks<W>) -> Result<(), Stop> {
        while let Some(root) = self.roots.pop_if(|root| root.number > number) {
            marks |= root.marks;
            marks |= root.entry;
        }
        let root = self.roots.last_mut().expect("an open node has a root");
        root.marks |= marks;
        root.has_loop = true;
        let found = self.stops_at_cycles || root.marks.owed().is_empty() && self.report.is_none();
        if found { Err(Stop::Found) } else { Ok(()) }
    }

    #[inline(always)]
    fn complete(&mut self, root: Root<W>, avoided: Bits<W>) -> Result<(), Stop> {
        let first = root.number as usize - 1;
        let nodes = &self.open[first..];
        nodes.iter().for_each(|&node| self.numbers[node as usize] = DONE);
        let owed = root.marks.owed();
        if root.has_loop && !owed.meets(self.marker.everywhere.requests) {
            if owed.is_empty() {
                self.report.as_mut().ok_or(Stop::Found)?(nodes, root.marks.grants);
            } else if nodes.len() > 1 || !owed.meets(self.state_requests(nodes[0])) {
                let start = self.unfair_nodes.len();
                self.unfair_nodes.extend_from_slice(nodes);
                self.unfair.push((start, start + nodes.len(), avoided | owed));
            }
        }
        self.open.truncate(first);
        Ok(())
    }

    fn state_requests(&self, node: Node) -> Bits<W> {
        self.marker.state(self.marker.graph.record(node).expect("it was entered").state).requests
    }
}
