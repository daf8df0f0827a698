//! The nodes of which terms are made. A node refers only to earlier ones.

use num_bigint::BigInt;
use smallvec::SmallVec;
use std::sync::Arc;

/// A Boolean term: a node, and in the low bit whether it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(u32);

/// An integer term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Int(pub(super) u32);

impl Lit {
    pub const TRUE: Lit = Lit(0);
    pub const FALSE: Lit = Lit(1);

    pub fn of(truth: bool) -> Lit {
        Lit(u32::from(!truth))
    }

    pub fn constant(self) -> Option<bool> {
        (self.node() == 0).then_some(self == Lit::TRUE)
    }

    /// Itself, or its negation.
    pub fn is(self, truth: bool) -> Lit {
        if truth { self } else { !self }
    }

    pub(super) fn at(node: u32) -> Lit {
        Lit(node << 1)
    }

    pub(super) fn node(self) -> u32 {
        self.0 >> 1
    }

    pub(super) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl std::ops::Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}

/// What an integer lies between, whatever the variables are. Both ends are included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub low: Option<BigInt>,
    pub high: Option<BigInt>,
}

impl Bounds {
    pub fn between(low: impl Into<BigInt>, high: impl Into<BigInt>) -> Bounds {
        Bounds { low: Some(low.into()), high: Some(high.into()) }
    }

    pub fn both(&self) -> Option<(&BigInt, &BigInt)> {
        self.low.as_ref().zip(self.high.as_ref())
    }

    /// The bits that hold it in two's complement.
    pub(super) fn width(&self) -> Option<usize> {
        self.both().map(|(low, high)| low.bits().max(high.bits()) as usize + 1)
    }
}

/// A constant, plus multiples of terms that are not sums. The terms are in order, and no factor is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub constant: BigInt,
    pub parts: Vec<(Int, BigInt)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    True,
    Flag,
    And(SmallVec<Lit, 4>),
    /// Condition, then, else.
    Branch([Lit; 3]),
    /// These two compare a sum that has no constant with a number, so that comparisons share the sum.
    AtMost(Int, Int),
    Equal(Int, Int),
    /// Some values of these variables, which it alone binds, make the formula true.
    Exists(Box<[u32]>, Lit),

    Unknown,
    Sum(Box<Sum>),
    /// 1 or 0.
    Bit(Lit),
    Select(Lit, Int, Int),
    Product(Int, Int),
    /// Rounded down. The divisor is positive.
    Quotient(Int, Int),
    Remainder(Int, Int),
}

pub(super) const POSITIVE: u8 = 1;
pub(super) const NEGATIVE: u8 = 2;
pub(super) const BOTH: u8 = POSITIVE | NEGATIVE;

fn signed(lit: Lit, signs: u8) -> u8 {
    if lit.is_negated() && signs != BOTH { signs ^ BOTH } else { signs }
}

impl Node {
    /// Visits the operands, each with the signs under which it stands if this node stands under `signs`.
    pub fn for_each_operand(&self, signs: u8, mut visit: impl FnMut(u32, u8)) {
        match self {
            Node::True | Node::Flag | Node::Unknown => {}
            Node::And(lits) => lits.iter().for_each(|&lit| visit(lit.node(), signed(lit, signs))),
            Node::Branch([condition, arms @ ..]) => {
                visit(condition.node(), BOTH);
                arms.iter().for_each(|&lit| visit(lit.node(), signed(lit, signs)));
            }
            Node::Exists(_, body) => visit(body.node(), signed(*body, signs)),
            Node::Sum(sum) => sum.parts.iter().for_each(|part| visit(part.0.0, BOTH)),
            Node::Bit(lit) => visit(lit.node(), BOTH),
            Node::Select(lit, a, b) => [lit.node(), a.0, b.0].into_iter().for_each(|node| visit(node, BOTH)),
            Node::AtMost(a, b)
            | Node::Equal(a, b)
            | Node::Product(a, b)
            | Node::Quotient(a, b)
            | Node::Remainder(a, b) => [a.0, b.0].into_iter().for_each(|node| visit(node, BOTH)),
        }
    }
}

pub(super) struct Entry {
    pub node: Node,
    /// Of an integer.
    pub bounds: Option<Box<Bounds>>,
}

/// The nodes of one [`Terms`](super::Terms). Other threads may read them while more are added.
#[derive(Clone, Default)]
pub struct Graph(pub(super) Arc<boxcar::Vec<Entry>>);

impl Graph {
    pub(super) fn node(&self, index: u32) -> &Node {
        &self.0[index as usize].node
    }

    /// `None` for a Boolean.
    pub(super) fn bounds(&self, index: u32) -> Option<&Bounds> {
        self.0[index as usize].bounds.as_deref()
    }

    /// The nodes under `body` that depend on these variables, in order.
    pub(super) fn dependants(&self, variables: &[u32], body: Lit) -> Vec<u32> {
        let first = variables.iter().min().copied().unwrap_or(u32::MAX);
        let mut dependent: hashbrown::HashSet<u32> = variables.iter().copied().collect();
        let mut nodes = Marks::default().spread(self, body, POSITIVE, |node| node >= first).0;
        nodes.retain(|&node| {
            let mut depends = dependent.contains(&node);
            self.node(node).for_each_operand(BOTH, |operand, _| depends |= dependent.contains(&operand));
            if depends {
                dependent.insert(node);
            }
            depends
        });
        nodes
    }
}

/// Which nodes have been met, and under which signs.
#[derive(Clone, Default)]
pub(super) struct Marks(Vec<u8>);

impl Marks {
    /// Marks what lies under `root`, as far as `enters` allows. Gives the nodes that are new, in order, and the
    /// quantifiers that are new under a negation.
    pub fn spread(
        &mut self,
        graph: &Graph,
        root: Lit,
        signs: u8,
        enters: impl Fn(u32) -> bool,
    ) -> (Vec<u32>, Vec<u32>) {
        self.0.resize(self.0.len().max(root.node() as usize + 1), 0);
        let (mut pending, mut fresh, mut universal) =
            (vec![(root.node(), signed(root, signs))], Vec::new(), Vec::new());
        while let Some((index, signs)) = pending.pop() {
            let mark = &mut self.0[index as usize];
            let added = signs & !*mark;
            if added == 0 || !enters(index) {
                continue;
            }
            fresh.extend((*mark == 0).then_some(index));
            *mark |= added;
            let node = graph.node(index);
            universal.extend((matches!(node, Node::Exists(..)) && added & NEGATIVE != 0).then_some(index));
            node.for_each_operand(added, |operand, signs| pending.push((operand, signs)));
        }
        fresh.sort_unstable();
        (fresh, universal)
    }
}
