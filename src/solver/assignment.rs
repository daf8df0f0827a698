//! Values for the variables, and so for every term.

use super::graph::{BOTH, Graph, Int, Lit, Marks, Node};
use hashbrown::HashMap;
use num_bigint::BigInt;
use num_integer::Integer;

/// A variable that the solver never saw is false, or as near to zero as it may be.
#[derive(Clone)]
pub struct Assignment {
    graph: Graph,
    evaluated: Marks,
    truths: Vec<bool>,
    numbers: HashMap<u32, BigInt>,
}

impl Assignment {
    /// From the Boolean variables that are true, and the values of integer variables.
    pub(super) fn new(graph: &Graph, true_nodes: impl IntoIterator<Item = u32>, numbers: HashMap<u32, BigInt>) -> Self {
        let mut truths = vec![false; graph.0.count()];
        true_nodes.into_iter().chain([0]).for_each(|node| truths[node as usize] = true);
        Assignment { graph: graph.clone(), evaluated: Marks::default(), truths, numbers }
    }

    pub fn truth(&mut self, lit: Lit) -> bool {
        self.evaluate(lit);
        self.known(lit)
    }

    pub fn number(&mut self, int: Int) -> BigInt {
        self.evaluate(Lit::at(int.0));
        self.numbers[&int.0].clone()
    }

    fn known(&self, lit: Lit) -> bool {
        self.truths[lit.node() as usize] != lit.is_negated()
    }

    fn evaluate(&mut self, root: Lit) {
        self.truths.resize(self.truths.len().max(root.node() as usize + 1), false);
        for index in self.evaluated.spread(&self.graph, root, BOTH, |_| true).0 {
            match self.graph.bounds(index) {
                Some(_) => _ = self.numbers.insert(index, self.number_of(index)),
                None => self.truths[index as usize] = self.truth_of(index),
            }
        }
    }

    fn truth_of(&self, index: u32) -> bool {
        match self.graph.node(index) {
            Node::And(lits) => lits.iter().all(|&lit| self.known(lit)),
            &Node::Branch([condition, a, b]) => self.known(if self.known(condition) { a } else { b }),
            Node::AtMost(a, b) => self.numbers[&a.0] <= self.numbers[&b.0],
            Node::Equal(a, b) => self.numbers[&a.0] == self.numbers[&b.0],
            Node::Exists(_, body) => self.known(*body),
            _ => self.truths[index as usize],
        }
    }

    fn number_of(&self, index: u32) -> BigInt {
        let of = |int: &Int| &self.numbers[&int.0];
        match self.graph.node(index) {
            Node::Sum(sum) => sum.parts.iter().map(|(int, factor)| of(int) * factor).sum::<BigInt>() + &sum.constant,
            Node::Bit(lit) => u8::from(self.known(*lit)).into(),
            Node::Select(condition, a, b) => of(if self.known(*condition) { a } else { b }).clone(),
            Node::Product(a, b) => of(a) * of(b),
            Node::Quotient(a, b) => of(a).div_floor(of(b)),
            Node::Remainder(a, b) => of(a).mod_floor(of(b)),
            _ => self.numbers.get(&index).cloned().unwrap_or_else(|| {
                let bounds = self.graph.bounds(index).expect("it is an integer");
                let number = bounds.low.iter().fold(&BigInt::ZERO, Ord::max);
                bounds.high.iter().fold(number, Ord::min).clone()
            }),
        }
    }
}
