//! Orders things so that each comes after those that it needs.

use petgraph::graph::{DiGraph, NodeIndex};

/// The numbers below `count` in that order, or else the groups that need each other.
pub fn sorted(count: usize, needs: &[(usize, usize)]) -> Result<Vec<usize>, Vec<Vec<usize>>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, needs.len());
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(needs.iter().map(|&(user, used)| (NodeIndex::new(user), NodeIndex::new(used))));
    let groups = petgraph::algo::kosaraju_scc(&graph);
    let numbers = |group: &Vec<NodeIndex>| {
        let mut numbers: Vec<_> = group.iter().map(|node| node.index()).collect();
        numbers.sort_unstable();
        numbers
    };
    let is_cycle = |group: &&Vec<NodeIndex>| group.len() > 1 || graph.contains_edge(group[0], group[0]);
    let cycles: Vec<_> = groups.iter().filter(is_cycle).map(numbers).collect();
    if cycles.is_empty() { Ok(groups.iter().map(|group| group[0].index()).collect()) } else { Err(cycles) }
}
