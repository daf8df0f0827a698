//! Terms in the embedded SAT solver.
//!
//! An integer gets the bits that its bounds call for. A comparison of integers without such bounds becomes a free
//! Boolean, so "no solution" always holds, and a solution must be checked unless the encoding is exact.

use super::circuit::{self, Circuit, OFF, ON, Wire, Word};
use super::graph::{BOTH, Bounds, Graph, Int, Lit, Marks, Node, POSITIVE};
use super::{Answer, Assignment, Failure, Stop};
use hashbrown::HashMap;
use num_traits::{One, Signed};

/// The search for impossible terms ends after so many failures in a row, times the size of the circuit.
const PATIENCE: usize = 300_000;
const LEAST_PATIENCE: usize = 16;

pub struct Sat {
    graph: Graph,
    circuit: Circuit,
    most_bits: usize,
    marks: Marks,
    wires: Vec<Wire>,
    /// Of the integers that fit.
    words: HashMap<u32, Word>,
    variables: Vec<u32>,
    /// Quantifiers whose falsity matters.
    universal: Vec<u32>,
    pub(super) is_exact: bool,
    pub(super) has_arithmetic: bool,
    has_products: bool,
}

impl Sat {
    /// Integers that need more than `most_bits` are left out.
    pub fn new(graph: &Graph, most_bits: usize) -> Sat {
        let (marks, wires, words, variables, universal) = Default::default();
        let (graph, circuit) = (graph.clone(), Circuit::new());
        Sat {
            graph,
            circuit,
            most_bits,
            marks,
            wires,
            words,
            variables,
            universal,
            is_exact: true,
            has_arithmetic: false,
            has_products: false,
        }
    }

    pub fn assert(&mut self, lit: Lit) {
        let wire = self.load(lit, POSITIVE);
        self.circuit.clause([wire]);
    }

    fn wire(&self, lit: Lit) -> Wire {
        self.wires[lit.node() as usize] * if lit.is_negated() { -1 } else { 1 }
    }

    fn load(&mut self, lit: Lit, signs: u8) -> Wire {
        self.wires.resize(self.wires.len().max(lit.node() as usize + 1), 0);
        let (fresh, universal) = self.marks.spread(&self.graph, lit, signs, |_| true);
        let graph = self.graph.clone();
        for index in fresh {
            self.variables.extend(matches!(graph.node(index), Node::Flag | Node::Unknown).then_some(index));
            self.encode(&graph, index);
        }
        for index in universal {
            let Node::Exists(variables, body) = graph.node(index) else { unreachable!("it is a quantifier") };
            let is_nested = |&node: &u32| matches!(graph.node(node), Node::Exists(..));
            self.is_exact &= !graph.dependants(variables, *body).iter().any(is_nested);
            self.universal.push(index);
        }
        self.wire(lit)
    }

    fn encode(&mut self, graph: &Graph, index: u32) {
        let node = graph.node(index);
        let Some(bounds) = graph.bounds(index) else {
            self.wires[index as usize] = self.gate(node);
            return;
        };
        self.has_arithmetic = true;
        self.has_products |= match node {
            Node::Quotient(_, by) | Node::Remainder(_, by) => {
                graph.bounds(by.0).and_then(Bounds::both).is_none_or(|(low, high)| low != high)
            }
            _ => matches!(node, Node::Product(..)),
        };
        let Some(width) = bounds.width().filter(|&width| width <= self.most_bits) else { return };
        let (low, high) = bounds.both().expect("it has a width");
        // Where its operands do not fit, its bounds are all that is known of it.
        let mut word = self.word(node, width).unwrap_or_else(|| {
            self.is_exact &= *node == Node::Unknown;
            let word = self.circuit.word(width);
            for (small, large) in [(&circuit::constant(low), &word), (&word, &circuit::constant(high))] {
                let is_outside = self.circuit.less(large, small);
                self.circuit.clause([-is_outside]);
            }
            word
        });
        word.resize(width, circuit::sign(&word));
        if !low.is_negative() && *node != Node::Unknown {
            word[width - 1] = OFF;
        }
        self.words.insert(index, word);
    }

    fn gate(&mut self, node: &Node) -> Wire {
        match node {
            Node::True => ON,
            Node::And(lits) => {
                let wires: smallvec::SmallVec<Wire, 8> = lits.iter().map(|&lit| self.wire(lit)).collect();
                self.circuit.and(wires)
            }
            &Node::Branch([condition, a, b]) => self.circuit.branch(self.wire(condition), self.wire(a), self.wire(b)),
            // The bound variables serve as its witnesses.
            Node::Exists(_, body) => self.wire(*body),
            Node::AtMost(a, b) if let Some((a, b)) = self.words.get(&a.0).zip(self.words.get(&b.0)) => {
                -self.circuit.less(b, a)
            }
            Node::Equal(a, b) if let Some((a, b)) = self.words.get(&a.0).zip(self.words.get(&b.0)) => {
                self.circuit.equal(a, b)
            }
            _ => {
                self.is_exact &= *node == Node::Flag;
                self.circuit.wire()
            }
        }
    }

    fn word(&mut self, node: &Node, width: usize) -> Option<Word> {
        let of = |int: &Int| self.words.get(&int.0);
        Some(match node {
            Node::Bit(lit) => vec![self.wire(*lit), OFF],
            Node::Select(condition, a, b) => self.circuit.select(self.wire(*condition), of(a)?, of(b)?, width),
            Node::Product(a, b) => self.circuit.multiply(of(a)?, of(b)?, width),
            Node::Quotient(a, b) => self.circuit.divide(of(a)?, of(b)?).0,
            Node::Remainder(a, b) => self.circuit.divide(of(a)?, of(b)?).1,
            Node::Sum(sum) => {
                let mut total = vec![OFF];
                for (int, factor) in &sum.parts {
                    let multiple = match factor.magnitude().is_one() {
                        true => of(int)?.clone(),
                        false => self.circuit.multiply(of(int)?, &circuit::constant(&factor.abs()), width),
                    };
                    let needed = total.len().max(multiple.len()) + 1;
                    total = self.circuit.add(&total, &multiple, factor.is_negative(), needed.min(width));
                }
                self.circuit.add(&total, &circuit::constant(&sum.constant), false, width)
            }
            _ => return None,
        })
    }

    fn bits(&self, variable: u32) -> &[Wire] {
        match self.graph.bounds(variable) {
            Some(_) => self.words.get(&variable).map_or(&[], |word| word),
            None => std::slice::from_ref(&self.wires[variable as usize]),
        }
    }

    fn assignment(&self) -> Assignment {
        let is_true = |&node: &u32| self.graph.bounds(node).is_none() && self.circuit.value(self.wires[node as usize]);
        let number = |node: &u32| Some((*node, self.circuit.number(self.words.get(node)?)));
        let variables = self.variables.iter();
        Assignment::new(&self.graph, variables.clone().copied().filter(is_true), variables.filter_map(number).collect())
    }

    /// Says that the quantifier is true if its body is, for the values of its variables in the present solution.
    fn instantiate(&mut self, variables: &[u32], body: Lit) {
        let (graph, quantifier) = (self.graph.clone(), self.wire(body));
        let nodes = graph.dependants(variables, body);
        let saved: Vec<_> =
            nodes.iter().map(|node| (self.wires[*node as usize], self.words.get(node).cloned())).collect();
        let (bound, derived): (Vec<u32>, Vec<u32>) =
            nodes.iter().partition(|&&node| matches!(graph.node(node), Node::Flag | Node::Unknown));
        for node in bound {
            let value: Word =
                self.bits(node).iter().map(|&wire| if self.circuit.value(wire) { ON } else { OFF }).collect();
            match graph.bounds(node) {
                Some(_) => _ = self.words.insert(node, value),
                None => self.wires[node as usize] = value[0],
            }
        }
        derived.into_iter().for_each(|node| self.encode(&graph, node));
        self.circuit.clause([-self.wire(body), quantifier]);
        for (node, (wire, word)) in nodes.into_iter().zip(saved) {
            self.wires[node as usize] = wire;
            self.words.extend(word.map(|word| (node, word)));
        }
    }

    /// Looks for a witness of a quantifier that the solution takes for false, and rules the solution out if there is one.
    fn refine(&mut self, stop: Stop) -> Result<bool, Failure> {
        let graph = self.graph.clone();
        let parts = |&index: &u32| match graph.node(index) {
            Node::Exists(variables, body) if !self.circuit.value(self.wire(*body)) => Some((&variables[..], *body)),
            _ => None,
        };
        let mut doubts = Vec::new();
        for (variables, body) in self.universal.iter().filter_map(parts) {
            let free = Marks::default().spread(&graph, body, BOTH, |_| true).0.into_iter().filter(|&node| {
                matches!(graph.node(node), Node::Flag | Node::Unknown) && variables.binary_search(&node).is_err()
            });
            let fixed =
                free.flat_map(|node| self.bits(node)).map(|&wire| if self.circuit.value(wire) { wire } else { -wire });
            doubts.push((variables, body, fixed.chain([self.wire(body)]).collect::<Vec<_>>()));
        }
        let mut is_refined = false;
        for (variables, body, assumptions) in doubts {
            if self.circuit.solve(&assumptions, None, stop).ok_or(Failure::Stopped)? {
                self.instantiate(variables, body);
                is_refined = true;
            }
        }
        Ok(is_refined)
    }

    /// Running out of `conflicts` is `Stopped`. Unless the encoding is exact, a solution is only a guess.
    pub fn check(&mut self, assumptions: &[Lit], conflicts: Option<i32>, stop: Stop) -> Answer {
        let wires: Vec<Wire> = assumptions.iter().map(|&lit| self.load(lit, POSITIVE)).collect();
        for _ in (0..conflicts.unwrap_or(i32::MAX)).take_while(|_| !stop()) {
            if !self.circuit.solve(&wires, conflicts, stop).ok_or(Failure::Stopped)? {
                return Ok(None);
            }
            let assignment = self.assignment();
            if !self.is_exact || !self.refine(stop)? {
                return Ok(Some(assignment));
            }
        }
        Err(Failure::Stopped)
    }

    /// Those of the terms that are shown, with little effort, to be false in every solution.
    pub fn impossible(&mut self, lits: &[Lit], conflicts: i32, stop: Stop) -> Vec<Lit> {
        let mut open: Vec<(Lit, Wire)> = lits.iter().map(|&lit| (lit, self.load(lit, POSITIVE))).collect();
        // Scattered, so that a run of failures says something of the rest.
        open.sort_by_key(|&(_, wire)| wire.wrapping_mul(0x61c8_8647));
        let (mut found, mut failures, patience) = (Vec::new(), 0, LEAST_PATIENCE.max(PATIENCE / self.circuit.size()));
        while let Some((lit, wire)) = open.pop().filter(|_| failures < patience && !stop()) {
            failures += 1;
            match self.circuit.solve(&[wire], Some(conflicts), stop) {
                Some(true) => open.retain(|&(_, wire)| !self.circuit.value(wire)),
                Some(false) => {
                    self.circuit.clause([-wire]);
                    found.push(lit);
                    failures = 0;
                }
                None => {}
            }
        }
        found
    }

    pub(super) fn is_linear(&self) -> bool {
        !self.has_products && !self.has_universal()
    }

    pub(super) fn has_universal(&self) -> bool {
        !self.universal.is_empty()
    }
}
