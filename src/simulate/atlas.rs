//! The first states of a breadth-first search, with the steps between them, in memory.

use super::tracker::{Flaw, LISTED_WIDTH, Path, Tracker};
use crate::eval::{Dice, Flags};
use crate::explicit::ground::{Ground, Move};
use crate::explicit::plain::{self, Found};
use hashbrown::{HashMap, HashSet};

/// So many initial states are drawn where they cannot be listed.
const DRAWN_STARTS: u64 = 64;

pub struct Node {
    /// A plain record.
    pub state: Vec<u8>,
    pub level: u32,
    /// The edge that found it.
    parent: Option<usize>,
    fingerprint: u128,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub step: Move,
}

#[derive(Default)]
pub struct Atlas {
    pub nodes: Vec<Node>,
    /// Ordered by where they start. If asked for, all; otherwise those that found a state.
    pub edges: Vec<Edge>,
    /// A set was sampled, or a limit was reached.
    pub is_partial: bool,
    numbers: HashMap<u128, usize>,
}

/// How far an atlas goes.
#[derive(Clone, Copy)]
pub struct Extent {
    pub states: usize,
    pub steps: u32,
    pub has_all_edges: bool,
}

impl Atlas {
    /// The tracker needs a trail. `is_enough` sees each edge, and may end the search.
    pub fn explore(
        tracker: &mut Tracker,
        extent: Extent,
        is_enough: &mut dyn FnMut(&Edge) -> bool,
    ) -> Result<Atlas, (Flaw, Path)> {
        let mut atlas = Atlas::default();
        atlas.add_starts(tracker, extent).map_err(|finding| (finding.into(), Path::default()))?;
        let mut number = 0;
        while number < atlas.nodes.len() {
            let (first, mut failed) = (atlas.edges.len(), None);
            if let Err(finding) = atlas.expand(tracker, number, extent, &mut failed) {
                let mut path = atlas.path(number);
                path.moves.extend(failed);
                return Err((finding.into(), path));
            }
            let is_full = atlas.nodes.len() >= extent.states && !extent.has_all_edges;
            if atlas.edges[first..].iter().any(&mut *is_enough) || is_full {
                atlas.is_partial = true;
                break;
            }
            number += 1;
        }
        atlas.is_partial |= tracker.context.m.sampler.has_sampled;
        Ok(atlas)
    }

    fn add_starts(&mut self, tracker: &mut Tracker, extent: Extent) -> Found {
        let listed = tracker.list_starts()?;
        for number in 0..listed.as_ref().map_or(DRAWN_STARTS, |listed| listed.len() as u64) {
            match &listed {
                Some(listed) => tracker.begin(&listed[number as usize]),
                None if tracker.begin_anywhere(Dice::of(tracker.context.m.runtime.limits.seed, number).roll())? => {}
                None => break,
            }
            let fingerprint = tracker.context.program.fingerprinter.sums(tracker.context.m.current())[0];
            self.add(Node { state: tracker.path().start, level: 1, parent: None, fingerprint }, extent);
        }
        Ok(())
    }

    /// Gives the state's number, unless it is new and there is no room for it.
    fn add(&mut self, node: Node, extent: Extent) -> Option<usize> {
        if let Some(&number) = self.numbers.get(&node.fingerprint) {
            return Some(number);
        }
        if self.nodes.len() >= extent.states || node.level - 1 > extent.steps {
            self.is_partial = true;
            return None;
        }
        self.numbers.insert(node.fingerprint, self.nodes.len());
        self.nodes.push(node);
        Some(self.nodes.len() - 1)
    }

    fn expand(&mut self, tracker: &mut Tracker, from: usize, extent: Extent, failed: &mut Option<Move>) -> Found {
        let runtime = tracker.context.m.runtime;
        runtime.check_running().map_err(|error| plain::finding(crate::explicit::space::Fault::Next, error))?;
        let needs_history = tracker.context.program.flags.contains(Flags::HISTORY);
        self.enter(tracker, from, needs_history)?;
        let Tracker { context, plain, branches, .. } = tracker;
        context.m.sampler.width = LISTED_WIDTH;
        plain.check(context)?;
        let (level, fingerprint, mut seen) = (self.nodes[from].level, self.nodes[from].fingerprint, HashSet::new());
        for branch in 0..branches.len() {
            for candidate in 0..plain.solve(context, branch, Dice::of(runtime.limits.seed, from as u64).roll())? {
                let step = plain.describe(context, candidate);
                let admitted = plain.admit(context, candidate).inspect_err(|_| *failed = Some(step.clone()))?;
                if admitted.is_none() || !seen.insert((step.change, step.action.clone())) {
                    continue;
                }
                let (fingerprint, unused) = (fingerprint.wrapping_add(step.change), self.nodes.len());
                let node =
                    Node { state: step.state.clone(), level: level + 1, parent: Some(self.edges.len()), fingerprint };
                let to = self.add(node, extent).filter(|&to| to == unused || extent.has_all_edges);
                self.edges.extend(to.map(|to| Edge { from, to, step }));
            }
        }
        context.m.printed.clear();
        Ok(())
    }

    /// Puts the tracker into a state: by the way there, or at once.
    pub fn enter(&self, tracker: &mut Tracker, number: usize, by_path: bool) -> Found {
        if by_path {
            let path = self.path(number);
            return tracker.follow(&path.start, path.moves.iter());
        }
        tracker.begin_at(&self.nodes[number].state);
        tracker.context.m.level = self.nodes[number].level;
        Ok(())
    }

    /// The edges of a shortest way to a state, the last one first.
    pub fn way_back(&self, number: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[number].parent, |&edge| self.nodes[self.edges[edge].from].parent)
    }

    /// A shortest behaviour that ends in a state.
    pub fn path(&self, number: usize) -> Path {
        let mut edges: Vec<usize> = self.way_back(number).collect();
        edges.reverse();
        self.path_along(edges.first().map_or(number, |&edge| self.edges[edge].from), &edges)
    }

    /// The behaviour that takes these edges from a state.
    pub fn path_along(&self, start: usize, edges: &[usize]) -> Path {
        let moves = edges.iter().map(|&edge| self.edges[edge].step.clone()).collect();
        Path { start: self.nodes[start].state.clone(), draws: Vec::new(), moves }
    }
}
