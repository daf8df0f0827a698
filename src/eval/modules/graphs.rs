//! Graphs, UndirectedGraphs, Relation and VectorClocks.

use super::{Table, pure};
use crate::eval::Call;
use crate::value::{Form, Result, Value, fail, function, set};
use std::collections::VecDeque;

pub const NATIVES: Table = &[
    ("Graphs!SimplePath", pure(|call| simple_paths(call, Edges::Pairs))),
    ("Graphs!AreConnectedIn", pure(|call| are_connected(call, Edges::Pairs))),
    ("Graphs!IsStronglyConnected", pure(is_strongly_connected)),
    ("Graphs!HasCycle", pure(has_cycle)),
    ("Graphs!Descendants", pure(descendants)),
    ("UndirectedGraphs!SimplePath", pure(|call| simple_paths(call, Edges::Sets))),
    ("UndirectedGraphs!AreConnectedIn", pure(|call| are_connected(call, Edges::Sets))),
    ("UndirectedGraphs!ConnectedComponents", pure(components)),
    ("Relation!TransitiveClosure", pure(transitive_closure)),
    ("VectorClocks!CausalOrder", pure(causal_order)),
];

/// How edges are written, and so whether they have a direction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    Pairs,
    Sets,
}

/// Nodes go by their index. Edges that do not join two nodes are left out.
pub struct Graph<'a> {
    pub nodes: &'a [Value],
    pub successors: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    pub fn new(nodes: &'a [Value], edges: &[Value], kind: Edges) -> Result<Self> {
        let mut successors = vec![Vec::new(); nodes.len()];
        for &edge in edges {
            let (from, to) = match (kind, edge.form(), edge.items()) {
                (Edges::Pairs, Form::Tuple, &[from, to]) | (Edges::Sets, Form::Set, &[from, to]) => (from, to),
                _ => continue,
            };
            if let Some((from, to)) = set::position(nodes, from)?.zip(set::position(nodes, to)?) {
                successors[from].push(to);
                successors[to].extend((kind == Edges::Sets).then_some(from));
            }
        }
        Ok(Graph { nodes, successors })
    }

    pub fn argument(call: &mut Call, index: usize, kind: Edges) -> Result<Self> {
        let record = call.function(index)?;
        let mut field = |name| call.field(record, name).and_then(|set| call.machine.members(set));
        Graph::new(field("node")?, field("edge")?, kind)
    }

    /// The sources and what they lead to, as far as that is not `seen`.
    fn visit(&self, sources: &[usize], seen: &mut [bool]) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), sources.to_vec());
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                found.push(node);
                pending.extend(&self.successors[node]);
            }
        }
        found
    }

    fn reached(&self, sources: &[usize]) -> Vec<bool> {
        let mut seen = vec![false; self.nodes.len()];
        self.visit(sources, &mut seen);
        seen
    }

    fn reversed(&self) -> Self {
        let mut successors = vec![Vec::new(); self.nodes.len()];
        for (from, targets) in self.successors.iter().enumerate() {
            targets.iter().for_each(|&to| successors[to].push(from));
        }
        Graph { nodes: self.nodes, successors }
    }

    pub fn in_degrees(&self) -> Vec<usize> {
        self.reversed().successors.iter().map(Vec::len).collect()
    }

    fn set_of(&self, mut nodes: Vec<usize>) -> Value {
        nodes.sort_unstable();
        Value::build(Form::Set, nodes.len(), |index| self.nodes[nodes[index]])
    }
}

fn simple_paths(call: &mut Call, kind: Edges) -> Result<Value> {
    let graph = Graph::argument(call, 0, kind)?;
    let everything: Vec<_> = (0..graph.nodes.len()).collect();
    let (mut paths, mut path, mut is_on_path) = (Vec::new(), Vec::new(), vec![false; everything.len()]);
    let mut continuations = vec![everything.iter()];
    while let Some(options) = continuations.last_mut() {
        if let Some(&node) = options.find(|&&node| !is_on_path[node]) {
            is_on_path[node] = true;
            path.push(node);
            continuations.push(graph.successors[node].iter());
            paths.push(Value::build(Form::Tuple, path.len(), |index| graph.nodes[path[index]]));
            set::check_size(paths.len())?;
            call.machine.spend(path.len())?;
        } else {
            continuations.pop();
            path.pop().into_iter().for_each(|node| is_on_path[node] = false);
        }
    }
    set::of(&mut paths)
}

fn are_connected(call: &mut Call, kind: Edges) -> Result<Value> {
    let graph = Graph::argument(call, 2, kind)?;
    let ends = set::position(graph.nodes, call.value(0)?)?.zip(set::position(graph.nodes, call.value(1)?)?);
    Ok(Value::bool(ends.is_some_and(|(from, to)| graph.reached(&[from])[to])))
}

fn is_strongly_connected(call: &mut Call) -> Result<Value> {
    let graph = Graph::argument(call, 0, Edges::Pairs)?;
    let spans = |graph: &Graph| !graph.reached(&[0]).contains(&false);
    Ok(Value::bool(graph.nodes.is_empty() || spans(&graph) && spans(&graph.reversed())))
}

/// Removes nodes without predecessors for as long as there are some.
fn has_cycle(call: &mut Call) -> Result<Value> {
    let graph = Graph::argument(call, 0, Edges::Pairs)?;
    let mut degrees = graph.in_degrees();
    let mut free: Vec<_> = (0..degrees.len()).filter(|&node| degrees[node] == 0).collect();
    while let Some(node) = free.pop() {
        for &next in &graph.successors[node] {
            degrees[next] -= 1;
            free.extend((degrees[next] == 0).then_some(next));
        }
    }
    Ok(Value::bool(degrees.iter().any(|&degree| degree > 0)))
}

fn descendants(call: &mut Call) -> Result<Value> {
    let (graph, node) = (Graph::argument(call, 0, Edges::Pairs)?, call.value(1)?);
    let sources = match set::position(graph.nodes, node)? {
        Some(index) => &graph.successors[index][..],
        None if graph.nodes.is_empty() => &[],
        None => return node.expected("a node of the graph"),
    };
    Ok(graph.set_of(graph.visit(sources, &mut vec![false; graph.nodes.len()])))
}

fn components(call: &mut Call) -> Result<Value> {
    let graph = Graph::argument(call, 0, Edges::Sets)?;
    let mut seen = vec![false; graph.nodes.len()];
    let found = (0..seen.len()).map(|node| graph.visit(&[node], &mut seen)).filter(|nodes| !nodes.is_empty());
    set::of(&mut found.map(|nodes| graph.set_of(nodes)).collect::<Vec<_>>())
}

fn transitive_closure(call: &mut Call) -> Result<Value> {
    let (relation, nodes) = (call.lazy(0)?, call.members(1)?);
    set::check_size(nodes.len() * nodes.len())?;
    let pairs: Vec<_> =
        nodes.iter().flat_map(|&from| nodes.iter().map(move |&to| function::tuple(&[from, to]))).collect();
    let pairs = set::of_sorted(&pairs);
    let edges = set::filter(pairs, |pair| call.machine.apply(relation, pair)?.to_bool())?;
    let graph = Graph::new(nodes, edges.items(), Edges::Pairs)?;
    let mut results = Vec::new();
    for successors in &graph.successors {
        call.machine.spend(edges.items().len())?;
        results.extend(graph.reached(successors).into_iter().map(Value::bool));
    }
    Ok(function::on(pairs, &results))
}

/// A log entry: its time on its own node, and the times of the other nodes that it has heard of.
struct Event {
    entry: Value,
    time: i64,
    heard: Vec<(Value, i64)>,
}

/// The nodes take turns; each gives its next entry once everything that the entry has heard of has been given.
fn causal_order(call: &mut Call) -> Result<Value> {
    let log = call.sequence(0)?;
    let written = log.iter().map(|&entry| Ok((call.apply(2, &[entry])?, entry))).collect::<Result<Vec<_>>>()?;
    let nodes = set::of(&mut written.iter().map(|pair| pair.0).collect::<Vec<_>>())?.items();
    let place = |node| set::position(nodes, node);
    let mut queues: Vec<VecDeque<Event>> = nodes.iter().map(|_| VecDeque::new()).collect();
    for (node, entry) in written {
        let clock = call.apply(1, &[entry])?;
        let mentioned = call.apply(3, &[clock])?;
        let time = |node| function::apply(clock, node)?.to_int();
        let heard = call.machine.members(mentioned)?.iter().map(|&node| Ok((node, time(node)?)));
        let event = Event { entry, time: time(node)?, heard: heard.collect::<Result<_>>()? };
        queues[place(node)?.expect("it was listed")].push_back(event);
    }
    queues.iter_mut().for_each(|queue| queue.make_contiguous().sort_by_key(|event| event.time));
    let mut turns = nodes.to_vec();
    call.machine.reorder(&mut turns)?;

    let mut sorted = Vec::new();
    while sorted.len() < log.len() {
        let before = sorted.len();
        for &node in &turns {
            let own = place(node)?.expect("it was listed");
            let Some(event) = queues[own].front() else { continue };
            let mut is_ready = true;
            for &(other, time) in &event.heard {
                let waiting = place(other)?.filter(|&other| other != own).and_then(|other| queues[other].front());
                is_ready &= waiting.is_none_or(|waiting| waiting.time > time);
            }
            sorted.extend(queues[own].pop_front_if(|_| is_ready).map(|event| event.entry));
        }
        if sorted.len() == before {
            return fail("the clocks are inconsistent: some entries each happened before the other");
        }
    }
    Ok(function::tuple(&sorted))
}
