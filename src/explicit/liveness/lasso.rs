//! A counterexample, tidied for the reader.

use super::graph::{Graph, Node};
use super::ltl::Ltl;
use super::semantics::{Position, holds};
use super::witness::Path;
use crate::ir::temporal::Problem;

/// A behaviour that satisfies the assumptions and not the property. Equal neighbours are a stuttering step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lasso {
    pub property: usize,
    pub nodes: Vec<Node>,
    /// The index of the node that follows the last. If it is the last, the behaviour ends by stuttering.
    pub loop_start: usize,
    /// How many nodes, from the first, refute the property whatever follows them.
    pub refuting_prefix: Option<usize>,
}

impl Lasso {
    pub(super) fn new(graph: &Graph, problem: &Problem, property: usize, (nodes, loop_start): Path) -> Lasso {
        let mut lasso = Lasso { property, nodes, loop_start, refuting_prefix: None };
        // A tableau moves on only with a step, so it may have taken steps that the formula does not need.
        for shorten in [Lasso::without_stuttering, Lasso::stopping_before_loop] {
            let shorter = shorten(&lasso);
            if shorter != lasso && shorter.refutes(graph, problem) {
                lasso = shorter;
            }
        }
        let witnessed = Ltl::new(&problem.properties[property], false).witnessed_by(&lasso.positions(graph));
        lasso.refuting_prefix = witnessed[0].filter(|&length| length <= lasso.nodes.len());
        let needed = lasso.refuting_prefix.unwrap_or(0);
        while lasso.loop_start > 0
            && lasso.nodes.len() > needed
            && lasso.nodes.last() == Some(&lasso.nodes[lasso.loop_start - 1])
        {
            lasso.nodes.pop();
            lasso.loop_start -= 1;
        }
        lasso
    }

    fn without_stuttering(&self) -> Lasso {
        let (mut nodes, mut cycle) = (self.nodes[..=self.loop_start].to_vec(), self.nodes[self.loop_start..].to_vec());
        nodes.dedup();
        cycle.dedup();
        if cycle.len() > 1 && cycle.first() == cycle.last() {
            cycle.pop();
        }
        let loop_start = nodes.len() - 1;
        nodes.extend(&cycle[1..]);
        Lasso { nodes, loop_start, ..*self }
    }

    fn stopping_before_loop(&self) -> Lasso {
        let loop_start = self.loop_start.saturating_sub(1);
        Lasso { nodes: self.nodes[..=loop_start].to_vec(), loop_start, ..*self }
    }

    /// Judges by the definitions alone. The lasso must be a path in the graph.
    pub fn refutes(&self, graph: &Graph, problem: &Problem) -> bool {
        let positions = self.positions(graph);
        problem.assumptions.iter().all(|assumption| holds(assumption, &positions, self.loop_start))
            && !holds(&problem.properties[self.property], &positions, self.loop_start)
    }

    fn positions<'a>(&self, graph: &'a Graph) -> Vec<Position<'a>> {
        let successors = self.nodes[1..].iter().chain([&self.nodes[self.loop_start]]);
        let position = |(&node, &next): (&Node, &Node)| {
            let record = graph.record(node)?;
            let (_, label) = record.edges().chain([(node, record.stutter)]).find(|(target, _)| *target == next)?;
            Some(Position { state: record.state, step: graph.step(label) })
        };
        self.nodes.iter().zip(successors).map(position).collect::<Option<_>>().expect("a lasso is a path in the graph")
    }
}
