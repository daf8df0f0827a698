//! The product of a graph with a tableau. It is a graph again, whose steps have a few more predicates, so the same
//! search serves both.

use super::case::{Pair, Query};
use super::graph::{Graph, Node};
use super::ltl::{Condition, Ltl};
use super::semantics::Position;
use super::tableau::Tableau;
use super::{Halt, Poll};
use crate::explicit::space::Atoms;
use crate::explicit::store::Array;
use hashbrown::HashMap;

const NONE: Node = Node::MAX;

pub(super) struct Product {
    pub graph: Graph,
    /// Asks for a loop that the tableau accepts.
    pub query: Query,
    pub nodes: Nodes,
}

/// Numbers the pairs of a node and a tableau state. A node meets few states, so its pairs form a chain.
pub(super) struct Nodes {
    latest: Array<Node>,
    members: Array<Member>,
}

#[derive(Clone, Copy)]
struct Member {
    node: Node,
    state: u32,
    earlier: Node,
}

impl Nodes {
    pub fn original(&self, number: Node) -> Node {
        self.members[number as usize].node
    }

    #[inline]
    fn number(&mut self, node: Node, state: u32) -> Result<Node, Halt> {
        let mut number = self.latest[node as usize];
        while number != NONE {
            let member = self.members[number as usize];
            if member.state == state {
                return Ok(number);
            }
            number = member.earlier;
        }
        let number = self.members.len() as Node;
        if number == NONE - 1 {
            return Err(Halt::TooLarge("the product of the graph with a temporal formula has over 2^32 nodes"));
        }
        self.members.push(Member { node, state, earlier: std::mem::replace(&mut self.latest[node as usize], number) });
        Ok(number)
    }
}

impl Product {
    /// Its loops answer `query` when they are those of behaviours that satisfy `formula` and answer `loops`.
    pub fn new(base: &Graph, formula: &Ltl, loops: &Query, mut poll: Poll) -> Result<Product, Halt> {
        let mut tableau = Tableau::new(formula);
        // The new predicates: "the tableau has no such step", then "it postpones this eventuality".
        let blocked = base.atoms().step_words() * 64;
        let postpones = |eventuality: usize| blocked + 1 + eventuality;
        let atoms = Atoms { step: postpones(tableau.eventuality_count()), ..base.atoms() };
        let mut graph = base.sibling(atoms);
        let mut bits = vec![0; atoms.step_words()];
        bits[blocked / 64] = 1;
        // Stuttering may move the tableau, so it is an edge like any other, and the implicit one is blocked.
        let no_stutter = graph.label(&bits);

        let mut nodes = Nodes { latest: base.per_node(NONE), members: base.array() };
        for &node in base.initial() {
            graph.add_initial(nodes.number(node, Tableau::START)?);
        }
        let (mut number, mut edges, mut labels) = (0, Vec::new(), HashMap::new());
        let reads_steps = tableau.reads_steps();
        while let Some(&Member { node, state, .. }) = nodes.members.get(number as usize) {
            poll.tick()?;
            if let Some(record) = base.record(node) {
                let mut reading = None;
                for (target, label) in record.edges().chain([(node, record.stutter)]) {
                    let step = base.step(label);
                    let read = match reading {
                        Some(read) if !reads_steps => read,
                        _ => *reading.insert(tableau.read(state, Position { state: record.state, step }, &mut poll)?),
                    };
                    for (index, transition) in tableau.transitions(read).iter().enumerate() {
                        let label = *labels.entry((read, index, label)).or_insert_with(|| {
                            bits.fill(0);
                            bits[..step.len()].copy_from_slice(step);
                            for atom in transition.postponed.iter().map(|&index| postpones(index as usize)) {
                                bits[atom / 64] |= 1 << (atom % 64);
                            }
                            graph.label(&bits)
                        });
                        edges.push((nodes.number(target, transition.target)?, label));
                    }
                }
                graph.insert(number, record.state, no_stutter, &edges);
                edges.clear();
            }
            number += 1;
        }

        let is_false = |atom: usize| Condition::Step(atom as u32, false);
        let fulfilled = (0..tableau.eventuality_count()).map(|index| Pair::recurring(is_false(postpones(index))));
        let pairs = loops.pairs.iter().cloned().chain(fulfilled).collect();
        let query = Query::for_loop(Condition::all([loops.stay.clone(), is_false(blocked)]), pairs);
        Ok(Product { graph, query, nodes })
    }
}
