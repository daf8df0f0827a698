//! The liveness check alone, on interleavings of simple processes: `cargo bench --bench liveness`.
//!
//! Every property holds, so nothing ends early. Each model comes at two sizes, to show how time grows.

use kripke::explicit::liveness::{Checker, Finding, Graph, Node, Segment};
use kripke::explicit::space::Atoms;
use kripke::ir::temporal::{Formula, Problem};
use std::time::Instant;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Counters that each run from 0 to `last`, and there stop or start again.
#[derive(Clone, Copy)]
struct Counters {
    count: u32,
    last: u32,
    wrap: bool,
}

/// The state predicates of a counter. Its step is the action predicate with its own number.
fn enabled(counter: u32) -> u32 {
    3 * counter
}

fn at_first(counter: u32) -> Formula {
    Formula::State(3 * counter + 1)
}

fn at_last(counter: u32) -> Formula {
    Formula::State(3 * counter + 2)
}

impl Counters {
    /// Numbered breadth first, as a search does.
    fn graph(self) -> Graph {
        let atoms = Atoms { state: 3 * self.count as usize, step: self.count as usize };
        let (mut graph, mut segment) = (Graph::new(atoms), Segment::new(atoms));
        let base = self.last + 1;
        let mut numbers = vec![None; base.pow(self.count) as usize];
        let (mut states, mut node) = (vec![0], 0);
        numbers[0] = Some(0);
        graph.add_initial(0);
        while let Some(&state) = states.get(node as usize) {
            let (mut label, mut successors, mut steps) = (0, Vec::new(), Vec::new());
            for counter in 0..self.count {
                let weight = base.pow(counter);
                let value = state / weight % base;
                let moves = self.wrap || value < self.last;
                let bits = u64::from(moves) | u64::from(value == 0) << 1 | u64::from(value == self.last) << 2;
                label |= bits << enabled(counter);
                if moves {
                    let next = state - value * weight + (value + 1) % base * weight;
                    successors.push(*numbers[next as usize].get_or_insert_with(|| {
                        states.push(next);
                        states.len() as Node - 1
                    }));
                    steps.push(1 << counter);
                }
            }
            segment.push(node, &[label, 0], &successors, &steps);
            node += 1;
        }
        graph.append(&mut segment);
        graph
    }

    fn each(self, formula: impl Fn(u32) -> Formula) -> Formula {
        Formula::And((0..self.count).map(formula).collect())
    }

    fn fairness(self, strong: bool) -> Formula {
        self.each(|counter| Formula::Fair { strong, enabled: enabled(counter), taken: counter })
    }

    fn properties(self) -> Vec<(&'static str, Formula)> {
        let arrives = |counter| at_first(counter).leads_to(at_last(counter));
        let mut properties = vec![("P ~> Q", arrives(0)), ("six of P ~> Q", self.each(arrives))];
        if self.wrap {
            let returns = Formula::And(vec![at_last(0), at_first(0).eventually()]);
            properties.push(("[]<>P", at_last(0).eventually().always()));
            properties.push(("P ~> (Q /\\ <>P)", at_first(0).leads_to(returns)));
        } else {
            properties.push(("<>P", self.each(at_last).eventually()));
            properties.push(("<>[]P", self.each(at_last).always().eventually()));
            properties.push(("[](P => []P)", at_last(0).implies(at_last(0).always()).always()));
        }
        properties.push(("six of WF", self.fairness(false)));
        properties
    }
}

fn main() {
    let workers = std::thread::available_parallelism().map_or(1, usize::from);
    println!(
        "{:<8} {:>10} {:>10}  {:<18} ns/edge: 1 thread, {workers} threads",
        "graph", "edges", "bytes/edge", "property"
    );
    for (wrap, last) in [(false, 6), (false, 9), (true, 6), (true, 9)] {
        let counters = Counters { count: 6, last, wrap };
        let graph = counters.graph();
        let edges = graph.edge_count() as f64;
        for (name, property) in counters.properties() {
            let checker =
                Checker::new(&Problem { assumptions: vec![counters.fairness(true)], properties: vec![property] });
            let time = |workers| {
                let start = Instant::now();
                assert_eq!(checker.check(&graph, workers, &|| false), Finding::Holds);
                assert_eq!(checker.is_vacuous(&graph, &|| false), Some(false));
                start.elapsed().as_nanos() as f64 / edges
            };
            let [alone, together] = [1, workers].map(|workers| time(workers).min(time(workers)));
            let (kind, bytes) = (if wrap { "cyclic" } else { "acyclic" }, graph.bytes() as f64 / edges);
            println!("{kind:<8} {edges:>10} {bytes:>10.1}  {name:<18} {alone:>8.1} {together:>8.1}");
        }
    }
}
