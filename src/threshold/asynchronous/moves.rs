//! The rules that matter to one goal, split by the cases of their guards.

use super::thresholds::{Mask, Needs, Thresholds, members};
use crate::threshold::automaton::{Automaton, Role, Rule};
use crate::threshold::formula::{Formula, Linear, Symbol};
use crate::threshold::query::Undecided;
use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

#[derive(Clone, Copy)]
pub struct Move<'a> {
    pub rule: &'a Rule,
    /// Of the rule.
    pub index: usize,
    /// With the thresholds that every process in the rule's source has seen reached.
    pub needs: Needs,
}

pub struct Moves<'a> {
    /// Those that leave an earlier location come first.
    pub all: Vec<Move<'a>>,
    /// Some run may never stop changing.
    pub may_run_forever: bool,
}

impl<'a> Moves<'a> {
    /// `condition` holds at the start, and the `watched` constraints matter between waypoints.
    pub fn new(
        automaton: &'a Automaton,
        thresholds: &Thresholds,
        condition: &Formula,
        watched: &[&Linear],
    ) -> Result<Self, Undecided> {
        let mut all = Vec::new();
        for (index, rule) in automaton.rules.iter().enumerate().filter(|(_, rule)| !rule.is_idle()) {
            let too_many = || Undecided::Limit(format!("the guard of rule {} has too many cases", rule.number));
            let cases = thresholds.cases(automaton, &rule.guard).ok_or_else(too_many)?;
            all.extend(cases.into_iter().map(|needs| Move { rule, index, needs }));
        }
        let mut all = without_weaker(reachable(automaton, condition, all));

        // A move that counts towards a threshold which it needs unreached cannot be repeated for ever.
        let is_limited = |it: &Move| members(it.needs.unreached).any(|at| it.rule.effect_on(&thresholds.all[at]) > 0);
        let unlimited: Vec<_> = all.iter().filter(|it| !is_limited(it)).map(|it| (it.rule.from, it.rule.to)).collect();
        let component = components(automaton.symbols.len(), &unlimited);
        let may_run_forever = unlimited.iter().any(|&(from, to)| component[from] == component[to]);

        all.sort_by_key(|it| component[it.rule.from]);
        Ok(Moves { all: without_shortcuts(&all, &component, watched), may_run_forever })
    }
}

/// For each node, the index of its strongly connected component. Edges lead to the same index or a higher one.
fn components(nodes: usize, edges: &[(Symbol, Symbol)]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    (0..nodes).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges.iter().map(|&(from, to)| (NodeIndex::new(from), NodeIndex::new(to))));
    let mut indices = vec![0; nodes];
    for (index, component) in kosaraju_scc(&graph).iter().rev().enumerate() {
        component.iter().for_each(|node| indices[node.index()] = index);
    }
    indices
}

/// Drops the moves that no process can get to take, and tells the others which thresholds lie on every way to them.
fn reachable<'a>(automaton: &Automaton, condition: &Formula, mut moves: Vec<Move<'a>>) -> Vec<Move<'a>> {
    let starts_empty = automaton.starts_at_zero(condition);
    let mut seen: Vec<Option<Mask>> = vec![None; automaton.symbols.len()];
    let mut pending: Vec<_> = automaton.with_role(Role::Location).filter(|&location| !starts_empty[location]).collect();
    pending.iter().for_each(|&location| seen[location] = Some(0));
    let leaving = by_source(&moves);
    let informed = |it: &Move, seen: Option<Mask>| {
        seen.map(|seen| Needs { reached: it.needs.reached | seen, ..it.needs }).filter(|needs| needs.is_possible())
    };
    while let Some(location) = pending.pop() {
        for it in leaving.get(&location).into_iter().flatten() {
            let Some(Needs { reached, .. }) = informed(it, seen[location]) else { continue };
            let common = Some(seen[it.rule.to].map_or(reached, |known| known & reached));
            if std::mem::replace(&mut seen[it.rule.to], common) != common {
                pending.push(it.rule.to);
            }
        }
    }
    moves.retain_mut(|it| informed(it, seen[it.rule.from]).map(|needs| it.needs = needs).is_some());
    moves
}

fn by_source<'a>(moves: &[Move<'a>]) -> HashMap<Symbol, Vec<Move<'a>>> {
    let mut leaving: HashMap<_, Vec<_>> = HashMap::new();
    moves.iter().for_each(|&it| leaving.entry(it.rule.from).or_default().push(it));
    leaving
}

/// Of moves with one effect, drops those whose guards imply another's.
fn without_weaker(mut moves: Vec<Move>) -> Vec<Move> {
    moves.sort_by_key(|it| it.needs.reached.count_ones() + it.needs.unreached.count_ones());
    let mut kept: HashMap<_, Vec<Needs>> = HashMap::new();
    moves.retain(|it| {
        let known = kept.entry((it.rule.from, it.rule.to, &it.rule.increments)).or_default();
        let is_new = !known.iter().any(|&other| it.needs.implies(other));
        known.extend(is_new.then_some(it.needs));
        is_new
    });
    moves
}

/// Drops each move that two others can stand in for, by way of a location that no watched constraint tells from the
/// one before or after it. Generated automata consist mostly of such moves. The two span fewer components each, so by
/// induction those that are kept can stand in for all.
fn without_shortcuts<'a>(moves: &[Move<'a>], component: &[usize], watched: &[&Linear]) -> Vec<Move<'a>> {
    let mut between: HashMap<_, Vec<&Move>> = HashMap::new();
    moves.iter().for_each(|it| between.entry((it.rule.from, it.rule.to)).or_default().push(it));
    let leaving = by_source(moves);
    let are_alike = |a: Symbol, b: Symbol| watched.iter().all(|linear| linear.factor(a) == linear.factor(b));
    let is_shortcut = |whole: &Move| {
        let Rule { from, to, ref increments, .. } = *whole.rule;
        leaving[&from].iter().any(|first| {
            let via = first.rule.to;
            let completes = |second: &&Move| {
                let (early, late) = (&first.rule.increments, &second.rule.increments);
                let counts_late = early.is_empty() && late == increments && are_alike(from, via);
                let counts_early = late.is_empty() && early == increments && second.needs.unreached == 0;
                whole.needs.implies(second.needs) && (counts_late || counts_early && are_alike(via, to))
            };
            (component[from] < component[via] && component[via] < component[to] && whole.needs.implies(first.needs))
                && between.get(&(via, to)).is_some_and(|seconds| seconds.iter().any(completes))
        })
    };
    moves.iter().filter(|it| !is_shortcut(it)).copied().collect()
}
