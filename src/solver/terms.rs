//! Builds Boolean terms. Equal terms are one term, and what is plainly constant is folded.

use super::graph::{BOTH, Bounds, Entry, Graph, Int, Lit, Marks, Node};
use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// The operands of a conjunction are searched for simplifications up to this number.
const SEARCHED: usize = 6;

pub struct Terms {
    pub(super) graph: Graph,
    table: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
    /// Variables that no quantifier binds, in order.
    free: Vec<u32>,
    quantifiers: usize,
}

impl Default for Terms {
    fn default() -> Self {
        let (graph, table, hasher, free) = Default::default();
        let mut terms = Terms { graph, table, hasher, free, quantifiers: 0 };
        terms.append(Node::True, None);
        terms
    }
}

impl Terms {
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.graph.0.count()
    }

    fn append(&mut self, node: Node, bounds: Option<Bounds>) -> u32 {
        self.graph.0.push(Entry { node, bounds: bounds.map(Box::new) }) as u32
    }

    pub(super) fn intern(&mut self, node: Node, bounds: impl FnOnce(&Self, &Node) -> Option<Bounds>) -> u32 {
        // Half the hash is kept, so that growing the table reads no node.
        let (hash, spread) = (self.hasher.hash_one(&node) as u32, |hash: u32| u64::from(hash) * 0x1_0000_0001);
        if let Some(known) = self.table.find(spread(hash), |known| known.1 == hash && *self.graph.node(known.0) == node)
        {
            return known.0;
        }
        let bounds = bounds(self, &node);
        let index = self.append(node, bounds);
        self.table.insert_unique(spread(hash), (index, hash), |known| spread(known.1));
        index
    }

    pub(super) fn boolean(&mut self, node: Node) -> Lit {
        Lit::at(self.intern(node, |_, _| None))
    }

    /// A new Boolean variable.
    pub fn flag(&mut self) -> Lit {
        let index = self.append(Node::Flag, None);
        self.free.push(index);
        Lit::at(index)
    }

    /// A new integer variable. The bounds must admit a value.
    pub fn unknown(&mut self, bounds: Bounds) -> Int {
        assert!(bounds.both().is_none_or(|(low, high)| low <= high), "a variable has a value");
        let index = self.append(Node::Unknown, Some(bounds));
        self.free.push(index);
        Int(index)
    }

    /// Terms of which exactly one is true, and any may be.
    pub fn choice(&mut self, count: usize) -> Vec<Lit> {
        let mut none = Lit::TRUE;
        let option = |index| {
            let flag = if index + 1 == count { Lit::TRUE } else { self.flag() };
            let chosen = self.and(none, flag);
            none = self.and(none, !flag);
            chosen
        };
        (0..count).map(option).collect()
    }

    /// Binds the variables that were made since the terms had this size. Where one is used outside as well, it is a
    /// witness if the quantifier is true.
    pub fn exists(&mut self, size: usize, body: Lit) -> Lit {
        let variables = self.free.split_off(self.free.partition_point(|&index| (index as usize) < size));
        if variables.is_empty() || self.graph.dependants(&variables, body).is_empty() {
            return body;
        }
        self.quantifiers += 1;
        self.boolean(Node::Exists(variables.into(), body))
    }

    pub fn has_quantifiers(&self) -> bool {
        self.quantifiers > 0
    }

    /// A satisfiable formula, under which a solution gives these terms their true values. Otherwise a quantifier
    /// that does not matter to a query may have either.
    pub fn pin(&mut self, lits: &[Lit], ints: &[Int]) -> Lit {
        let (mut marks, mut pins) = (Marks::default(), Vec::new());
        for root in lits.iter().copied().chain(ints.iter().map(|int| Lit::at(int.0))) {
            for node in marks.spread(&self.graph, root, BOTH, |_| true).1 {
                let copy = self.flag();
                pins.push(self.iff(copy, Lit::at(node)));
            }
        }
        self.all(pins)
    }

    /// Terms whose conjunction it is, as many as can be seen.
    pub fn split(&self, lit: Lit) -> Vec<Lit> {
        let (mut pending, mut seen, mut parts) = (vec![lit], hashbrown::HashSet::new(), Vec::new());
        while let Some(lit) = pending.pop() {
            match self.graph.node(lit.node()) {
                _ if !seen.insert(lit) => {}
                Node::And(lits) if !lit.is_negated() => pending.extend(lits.iter().rev()),
                _ => parts.push(lit),
            }
        }
        parts
    }

    /// The operands, if the node is a short conjunction.
    fn conjuncts(&self, lit: Lit) -> &[Lit] {
        match self.graph.node(lit.node()) {
            Node::And(lits) if lits.len() <= SEARCHED => lits,
            _ => &[],
        }
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (early, late) = (a.min(b), a.max(b));
        match early {
            Lit::TRUE => return late,
            Lit::FALSE => return Lit::FALSE,
            _ if early == late => return late,
            _ if early == !late => return Lit::FALSE,
            _ => {}
        }
        match (late.is_negated(), self.conjuncts(late)) {
            (false, inner) if inner.contains(&early) => late,
            (false, inner) if inner.contains(&!early) => Lit::FALSE,
            (true, inner) if inner.contains(&!early) => early,
            (false, inner) if !early.is_negated() && self.conjuncts(early).iter().any(|&lit| inner.contains(&!lit)) => {
                Lit::FALSE
            }
            _ => self.boolean(Node::And([early, late].into_iter().collect())),
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn implies(&mut self, premise: Lit, conclusion: Lit) -> Lit {
        self.or(!premise, conclusion)
    }

    pub fn iff(&mut self, a: Lit, b: Lit) -> Lit {
        self.branch(a.min(b), a.max(b), !a.max(b))
    }

    pub fn all(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        let mut lits: SmallVec<Lit, 4> = lits.into_iter().filter(|&lit| lit != Lit::TRUE).collect();
        lits.sort_unstable();
        lits.dedup();
        match lits[..] {
            [] => Lit::TRUE,
            [only] | [only @ Lit::FALSE, ..] => only,
            [a, b] => self.and(a, b),
            _ if lits.windows(2).any(|pair| pair[0] == !pair[1]) => Lit::FALSE,
            _ => self.boolean(Node::And(lits)),
        }
    }

    pub fn any(&mut self, lits: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(lits.into_iter().map(|lit| !lit))
    }

    /// If, then, else.
    pub fn branch(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match condition {
            _ if condition.is_negated() => self.branch(!condition, otherwise, then),
            Lit::TRUE => then,
            _ if then == otherwise => then,
            _ if then == Lit::TRUE || then == condition => self.or(condition, otherwise),
            _ if then == Lit::FALSE || then == !condition => self.and(!condition, otherwise),
            _ if otherwise == Lit::TRUE || otherwise == !condition => self.or(!condition, then),
            _ if otherwise == Lit::FALSE || otherwise == condition => self.and(condition, then),
            _ if then.is_negated() => !self.boolean(Node::Branch([condition, !then, !otherwise])),
            _ => self.boolean(Node::Branch([condition, then, otherwise])),
        }
    }

    /// The value of the case whose guard holds, or `usual` if none does. At most one does.
    ///
    /// It is written as "what was true or is set, and is not cleared", so that a change implies one of its causes:
    /// the explanatory frame axioms of SAT planning.
    pub fn select(&mut self, cases: &[(Lit, Lit)], usual: Lit) -> Lit {
        let (mut set, mut cleared) = (Vec::new(), Vec::new());
        for &(guard, value) in cases.iter().filter(|case| case.1 != usual) {
            let (sets, clears) = match *self.conjuncts(value) {
                [a, b] if value.is_negated() && (a == !usual || b == !usual) => {
                    (!if a == !usual { b } else { a }, Lit::FALSE)
                }
                [a, b] if !value.is_negated() && (a == usual || b == usual) => {
                    (Lit::FALSE, !if a == usual { b } else { a })
                }
                _ if usual == Lit::FALSE => (value, Lit::FALSE),
                _ if usual == Lit::TRUE => (Lit::FALSE, !value),
                _ => (value, !value),
            };
            set.push(self.and(guard, sets));
            cleared.push(self.and(guard, clears));
        }
        let (set, cleared) = (self.any(set), self.any(cleared));
        let kept = self.or(usual, set);
        self.and(kept, !cleared)
    }

    /// Are at least `count` of them true? A totaliser (Bailleux and Boufkhad, 2003), cut off at `count`.
    pub fn at_least(&mut self, lits: &[Lit], count: usize) -> Lit {
        match count {
            0 => Lit::TRUE,
            _ if count > lits.len() => Lit::FALSE,
            1 => self.any(lits.iter().copied()),
            _ if count > lits.len() / 2 + 1 => {
                let negated: Vec<Lit> = lits.iter().map(|&lit| !lit).collect();
                !self.at_least(&negated, lits.len() - count + 1)
            }
            _ => self.tally(lits, count)[count],
        }
    }

    /// For each number up to `most`, whether at least so many are true.
    fn tally(&mut self, lits: &[Lit], most: usize) -> Vec<Lit> {
        if let [only] = *lits {
            return vec![Lit::TRUE, only];
        }
        let (left, right) = lits.split_at(lits.len() / 2);
        let (left, right) = (self.tally(left, most), self.tally(right, most));
        let reaches = |total: usize| {
            let splits = total.saturating_sub(right.len() - 1)..=total.min(left.len() - 1);
            let ways: Vec<Lit> = splits.map(|count| self.and(left[count], right[total - count])).collect();
            self.any(ways)
        };
        (0..=most.min(lits.len())).map(reaches).collect()
    }
}
