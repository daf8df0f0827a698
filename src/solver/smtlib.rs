//! Terms as SMT-LIB 2. Every name is made here, so no text of a user's gets in.

use super::graph::{Graph, Int, Lit, Marks, Node, POSITIVE};
use num_bigint::BigInt;
use num_traits::Signed;
use std::fmt::Write;

/// Knows which terms a solver has been told of.
#[derive(Clone)]
pub struct Script {
    graph: Graph,
    marks: Marks,
    pub(super) variables: Vec<u32>,
}

fn numeral(number: &BigInt) -> String {
    if number.is_negative() { format!("(- {})", number.magnitude()) } else { number.to_string() }
}

fn name(lit: Lit) -> String {
    match lit.constant() {
        Some(truth) => truth.to_string(),
        None if lit.is_negated() => format!("(not n{})", lit.node()),
        None => format!("n{}", lit.node()),
    }
}

fn applied(operator: &str, operands: impl IntoIterator<Item = String>) -> String {
    operands.into_iter().fold(format!("({operator}"), |text, operand| text + " " + &operand) + ")"
}

impl Script {
    pub fn new(graph: &Graph) -> Script {
        Script { graph: graph.clone(), marks: Marks::default(), variables: Vec::new() }
    }

    /// Writes the declarations that are still missing, and gives the text that stands for the term.
    pub fn declare(&mut self, lit: Lit, out: &mut String) -> String {
        let (fresh, universal) = self.marks.spread(&self.graph, lit, POSITIVE, |node| node > 0);
        for index in fresh.into_iter().filter(|&index| !matches!(self.graph.node(index), Node::Sum(_))) {
            _ = writeln!(out, "(declare-const n{index} {})", self.sort(index));
            let facts = match self.graph.node(index) {
                Node::Flag | Node::Unknown => {
                    self.variables.push(index);
                    self.limits(index)
                }
                // The bound variables serve as its witnesses.
                Node::Exists(_, body) => vec![format!("(= n{index} {})", name(*body))],
                _ => vec![format!("(= n{index} {})", self.definition(index))],
            };
            facts.iter().for_each(|fact| _ = writeln!(out, "(assert {fact})"));
        }
        for index in universal {
            _ = writeln!(out, "(assert (=> {} n{index}))", self.definition(index));
        }
        name(lit)
    }

    pub fn assert(&mut self, lit: Lit, out: &mut String) {
        let name = self.declare(lit, out);
        _ = writeln!(out, "(assert {name})");
    }

    fn sort(&self, index: u32) -> &'static str {
        if self.graph.bounds(index).is_some() { "Int" } else { "Bool" }
    }

    fn limits(&self, variable: u32) -> Vec<String> {
        let ends =
            self.graph.bounds(variable).into_iter().flat_map(|bounds| [(">=", &bounds.low), ("<=", &bounds.high)]);
        ends.filter_map(|(relation, end)| Some(format!("({relation} n{variable} {})", numeral(end.as_ref()?))))
            .collect()
    }

    /// Sums are written out where they are used, so that the solver sees linear constraints.
    fn int(&self, int: &Int) -> String {
        let Node::Sum(sum) = self.graph.node(int.0) else { return format!("n{}", int.0) };
        let multiples = sum.parts.iter().map(|(int, factor)| format!("(* {} n{})", numeral(factor), int.0));
        match sum.parts.is_empty() {
            true => numeral(&sum.constant),
            false => applied("+", multiples.chain([numeral(&sum.constant)])),
        }
    }

    fn definition(&self, index: u32) -> String {
        match self.graph.node(index) {
            Node::And(lits) => applied("and", lits.iter().copied().map(name)),
            Node::Branch(lits) => applied("ite", lits.map(name)),
            Node::AtMost(a, b) => applied("<=", [self.int(a), self.int(b)]),
            Node::Equal(a, b) => applied("=", [self.int(a), self.int(b)]),
            Node::Exists(variables, body) => self.quantifier(variables, *body),
            Node::Bit(lit) => format!("(ite {} 1 0)", name(*lit)),
            Node::Select(condition, a, b) => applied("ite", [name(*condition), self.int(a), self.int(b)]),
            Node::Product(a, b) => applied("*", [self.int(a), self.int(b)]),
            Node::Quotient(a, b) => applied("div", [self.int(a), self.int(b)]),
            Node::Remainder(a, b) => applied("mod", [self.int(a), self.int(b)]),
            Node::Sum(_) => self.int(&Int(index)),
            Node::True | Node::Flag | Node::Unknown => name(Lit::at(index)),
        }
    }

    /// Inside it, the names of all that depends on its variables are bound anew.
    fn quantifier(&self, variables: &[u32], body: Lit) -> String {
        let declarations: String = variables.iter().map(|&node| format!("(n{node} {})", self.sort(node))).collect();
        let nodes = self.graph.dependants(variables, body);
        let lets: String = nodes.iter().map(|&node| format!("(let ((n{node} {})) ", self.definition(node))).collect();
        let limits = variables.iter().flat_map(|&node| self.limits(node));
        let matrix = applied("and true", limits.chain([name(body)]));
        format!("(exists ({declarations}) {lets}{matrix}{})", ")".repeat(nodes.len()))
    }
}
