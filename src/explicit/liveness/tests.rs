//! The checker against brute force, on seeded random graphs and formulas.

use super::*;
use crate::explicit::space::Atoms;
use crate::ir::temporal::{Formula, Problem};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};
use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::BTreeMap;

fn seeded(seed: u8) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])
}

/// A graph in plain form. Node 0 and perhaps others are initial, and a step from a node to itself stutters.
#[derive(Debug)]
struct Plain {
    initial: u32,
    states: Vec<u64>,
    steps: BTreeMap<(Node, Node), u64>,
}

impl Plain {
    /// `forward` of the edges lead to a higher number, which makes for many components.
    fn random(rng: &mut TestRng, nodes: u32, edges: u32, forward: f64) -> Plain {
        let initial = rng.random_range(1..=nodes.min(2));
        let mut steps = BTreeMap::new();
        for node in initial..nodes {
            steps.insert((rng.random_range(0..node), node), rng.next_u64());
        }
        for _ in 0..edges {
            let from = rng.random_range(0..nodes);
            let near =
                if rng.random_bool(forward) { from..nodes.min(from + 6) } else { from.saturating_sub(5)..from + 1 };
            steps.insert((from, rng.random_range(near)), rng.next_u64());
        }
        let stutter_mask = if rng.random_bool(0.7) { 0 } else { u64::MAX };
        steps.extend((0..nodes).map(|node| ((node, node), rng.next_u64() & stutter_mask)));
        Plain { initial, states: (0..nodes).map(|_| rng.next_u64()).collect(), steps }
    }

    /// Every step but stuttering has all action predicates true.
    fn of(states: &[u64], edges: &[(Node, Node)]) -> Plain {
        let stuttering = (0..states.len() as Node).map(|node| ((node, node), 0));
        let steps = edges.iter().map(|&edge| (edge, u64::MAX)).chain(stuttering).collect();
        Plain { initial: 1, states: states.to_vec(), steps }
    }

    fn from(&self, node: Node) -> impl Iterator<Item = (Node, u64)> {
        self.steps.range((node, 0)..(node + 1, 0)).map(|(&(_, to), &label)| (to, label))
    }

    /// Atom `i + 64` repeats atom `i`. Nodes from `expanded` on are left unexpanded.
    fn partial(&self, expanded: usize) -> Graph {
        let atoms = Atoms { state: 128, step: 128 };
        let (mut graph, mut segments) = (Graph::new(atoms), [Segment::new(atoms), Segment::new(atoms)]);
        (0..self.initial).for_each(|node| graph.add_initial(node));
        for (node, &state) in (0..).zip(&self.states[..expanded]) {
            let (successors, labels): (Vec<_>, Vec<_>) = self.from(node).map(|(to, label)| (to, [label; 2])).unzip();
            let stutter = self.steps[&(node, node)];
            segments[node as usize % 2].push(
                node,
                &[state, state, stutter, stutter],
                &successors,
                labels.as_flattened(),
            );
        }
        segments.iter_mut().for_each(|segment| graph.append(segment));
        graph
    }

    fn graph(&self) -> Graph {
        self.partial(self.states.len())
    }
}

fn has(word: u64, atom: u32) -> bool {
    word >> (atom % 64) & 1 == 1
}

fn random_atom(rng: &mut TestRng, atoms: u32) -> u32 {
    rng.random_range(0..atoms) * 5 + 64 * rng.random_range(0..2)
}

fn random_fairness(rng: &mut TestRng, atoms: u32) -> Formula {
    Formula::Fair { strong: rng.random(), enabled: random_atom(rng, atoms), taken: random_atom(rng, atoms) }
}

fn random_formula(rng: &mut TestRng, depth: u32) -> Formula {
    let kind = if depth == 0 { rng.random_range(0..4) } else { rng.random_range(3..17) };
    let mut part = || random_formula(rng, depth.saturating_sub(1));
    match kind {
        0 | 1 => Formula::State(random_atom(rng, 3)),
        2 => Formula::Step(random_atom(rng, 3)),
        16 => [Formula::True, Formula::False][rng.random_range(0..2)].clone(),
        3 => !Formula::State(random_atom(rng, 3)),
        4 | 5 => !part(),
        6 | 7 => Formula::And(vec![part(), part()]),
        8 | 9 => Formula::Or(vec![part(), part()]),
        10 | 11 => part().always(),
        12 | 13 => part().eventually(),
        14 => part().leads_to(part()),
        _ => random_fairness(rng, 3),
    }
}

/// The textbook construction: a node is a step of the graph with a guess of the value of each `[]` and `<>`.
struct Guesses {
    /// The operand of each `<>`; `[]f` is `~<>~f`.
    operands: Vec<Formula>,
    whole: Formula,
}

impl Guesses {
    fn new(formula: &Formula) -> Guesses {
        let mut guesses = Guesses { operands: Vec::new(), whole: Formula::True };
        guesses.whole = guesses.rewrite(formula);
        guesses
    }

    fn rewrite(&mut self, formula: &Formula) -> Formula {
        match formula {
            Formula::Not(inner) => !self.rewrite(inner),
            Formula::And(parts) => Formula::And(parts.iter().map(|part| self.rewrite(part)).collect()),
            Formula::Or(parts) => Formula::Or(parts.iter().map(|part| self.rewrite(part)).collect()),
            Formula::Always(inner) => !self.rewrite(&(!(**inner).clone()).eventually()),
            Formula::Eventually(inner) => {
                let operand = self.rewrite(inner);
                self.operands.push(operand);
                Formula::State(128 + self.operands.len() as u32 - 1)
            }
            &Formula::Fair { strong, enabled, taken } => {
                let enabled = Formula::State(enabled);
                let owed = if strong { enabled.eventually().always() } else { enabled.always().eventually() };
                self.rewrite(&owed.implies(Formula::Step(taken).eventually().always()))
            }
            atom => atom.clone(),
        }
    }

    fn is_satisfiable(&self, plain: &Plain) -> bool {
        let value = |formula, (from, to, guess): (Node, Node, u64)| {
            let (state, step) = (plain.states[from as usize], plain.steps[&(from, to)]);
            holds(formula, &[Position { state: &[state, state, guess], step: &[step; 2] }], 0)
        };
        let fulfilled = |at| (0..).zip(&self.operands).map(|(i, it)| u64::from(value(it, at)) << i).sum::<u64>();
        let root = (Node::MAX, 0, 0);
        let mut product = DiGraphMap::<_, ()>::new();
        product.add_node(root);
        // Built backwards, as the guess at a position follows from the next one.
        for (&(from, to), later) in
            plain.steps.keys().flat_map(|it| (0..1 << self.operands.len()).map(move |g| (it, g)))
        {
            let guess = (0..self.operands.len()).fold(later, |guess, i| guess | fulfilled((from, to, guess)) & 1 << i);
            for (next, _) in plain.from(to) {
                product.add_edge((from, to, guess), (to, next, later), ());
            }
            if from < plain.initial && value(&self.whole, (from, to, guess)) {
                product.add_edge(root, (from, to, guess), ());
            }
        }
        let reachable: hashbrown::HashSet<_> = Dfs::new(&product, root).iter(&product).collect();
        kosaraju_scc(&product).iter().any(|component| {
            let first = component[0];
            reachable.contains(&first)
                && (component.len() > 1 || product.contains_edge(first, first))
                && first.2 & !component.iter().fold(0, |all, &at| all | fulfilled(at)) == 0
        })
    }
}

/// Checks the verdict, and that a lasso is a behaviour that shows it.
fn compare(plain: &Plain, problem: &Problem, workers: usize, expected: Option<usize>) {
    let graph = plain.graph();
    match Checker::new(problem).check(&graph, workers, &|| false) {
        Finding::Violated(lasso) => {
            assert_eq!(Some(lasso.property), expected, "{problem:?} {plain:?}");
            assert!(
                lasso.nodes[0] < plain.initial && lasso.refutes(&graph, problem),
                "{lasso:?} {problem:?} {plain:?}"
            );
        }
        finding => assert_eq!((finding, expected), (Finding::Holds, None), "{problem:?} {plain:?}"),
    }
}

#[test]
fn any_formula_agrees_with_the_textbook_tableau() {
    let mut rng = seeded(1);
    let mut outcomes = [0; 3];
    while outcomes.iter().sum::<u32>() < 1500 {
        let assumptions: Vec<_> = (0..rng.random_range(0..3)).map(|_| random_formula(&mut rng, 2)).collect();
        let problem = Problem { assumptions, properties: vec![random_formula(&mut rng, 3)] };
        let assumed = Formula::And(problem.assumptions.clone());
        let violation = Guesses::new(&Formula::And(vec![assumed.clone(), !problem.properties[0].clone()]));
        if !(2..=6).contains(&violation.operands.len()) {
            continue;
        }
        let nodes = rng.random_range(1..5);
        let plain = Plain::random(&mut rng, nodes, nodes, 0.3);
        let (is_violated, is_vacuous) =
            (violation.is_satisfiable(&plain), !Guesses::new(&assumed).is_satisfiable(&plain));
        compare(&plain, &problem, 1, is_violated.then_some(0));
        assert_eq!(
            Checker::new(&problem).is_vacuous(&plain.graph(), &|| false),
            Some(is_vacuous),
            "{problem:?} {plain:?}"
        );
        outcomes[usize::from(is_violated) + 2 * usize::from(is_vacuous)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

/// The nodes of `within` that lie on a fair loop inside it.
fn on_fair_loops(plain: &Plain, fairness: &[Formula], within: &[Node]) -> Vec<Node> {
    let mut subgraph = DiGraphMap::<Node, u64>::from_edges(within.iter().map(|&node| (node, node)));
    for (from, (to, label)) in within.iter().flat_map(|&from| plain.from(from).map(move |edge| (from, edge))) {
        if subgraph.contains_node(to) {
            subgraph.add_edge(from, to, label);
        }
    }
    let refine = |component: Vec<Node>| {
        let inner = component.iter().flat_map(|&node| subgraph.edges(node)).filter(|edge| component.contains(&edge.1));
        let ever_taken = inner.fold(0, |all, (.., label)| all | label);
        let mut kept = component.clone();
        for condition in fairness {
            let &Formula::Fair { strong, enabled, taken } = condition else { unreachable!() };
            let is_enabled = |node: &Node| has(plain.states[*node as usize], enabled);
            if !has(ever_taken, taken) && (strong || component.iter().all(is_enabled)) {
                kept.retain(|node| !is_enabled(node));
            }
        }
        if kept.len() == component.len() { kept } else { on_fair_loops(plain, fairness, &kept) }
    };
    kosaraju_scc(&subgraph).into_iter().flat_map(refine).collect()
}

fn violates_leads_to(plain: &Plain, fairness: &[Formula], trigger: u32, goal: u32) -> bool {
    let holds = |node: Node, atom| has(plain.states[node as usize], atom);
    let mut waiting: Vec<_> =
        (0..plain.states.len() as Node).filter(|&it| holds(it, trigger) && !holds(it, goal)).collect();
    let mut seen: hashbrown::HashSet<_> = waiting.iter().copied().collect();
    let mut index = 0;
    while let Some(&node) = waiting.get(index) {
        waiting.extend(plain.from(node).map(|(to, _)| to).filter(|&to| !holds(to, goal) && seen.insert(to)));
        index += 1;
    }
    !on_fair_loops(plain, fairness, &waiting).is_empty()
}

#[test]
fn many_conditions_and_properties_agree_with_plain_refinement() {
    let mut rng = seeded(2);
    let mut outcomes = [0; 2];
    for round in 0..300 {
        let nodes = if round % 100 == 0 { 6000 } else { rng.random_range(5..60) };
        let plain = Plain::random(&mut rng, nodes, nodes * 2, [0.3, 0.6, 0.9][round % 3]);
        let count = if nodes > 100 { 24 } else { rng.random_range(1..12) };
        let fairness: Vec<_> = (0..count).map(|_| random_fairness(&mut rng, 12)).collect();
        let atoms: Vec<_> = (0..rng.random_range(1..20)).map(|_| [(); 2].map(|_| random_atom(&mut rng, 12))).collect();
        let (violated, sound): (Vec<_>, Vec<_>) =
            atoms.into_iter().partition(|&[trigger, goal]| violates_leads_to(&plain, &fairness, trigger, goal));
        let formula = |&[trigger, goal]: &[u32; 2]| Formula::State(trigger).leads_to(Formula::State(goal));
        // Repeating the conditions changes only how wide the marks are.
        let assumptions = fairness.iter().cycle().take([count, 100, 300, 600][round % 4]).cloned().collect();
        let mut problem = Problem { assumptions, properties: sound.iter().cycle().take(24).map(formula).collect() };
        compare(&plain, &problem, 3, None);
        let expected = (!violated.is_empty()).then_some(problem.properties.len());
        problem.properties.extend(violated.iter().map(formula));
        compare(&plain, &problem, 3, expected);
        outcomes[0] += sound.len();
        outcomes[1] += violated.len();
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}

const P: Formula = Formula::State(0);
const Q: Formula = Formula::State(1);
/// Weak fairness for a step that is enabled where atom 2 holds.
const PROGRESS: Formula = Formula::Fair { strong: false, enabled: 2, taken: 0 };

fn check(graph: &Graph, assumptions: &[Formula], property: Formula) -> Finding {
    Checker::new(&Problem { assumptions: assumptions.to_vec(), properties: vec![property] }).check(graph, 1, &|| false)
}

fn lasso(nodes: &[Node], loop_start: usize, refuting_prefix: Option<usize>) -> Finding {
    Finding::Violated(Lasso { property: 0, nodes: nodes.to_vec(), loop_start, refuting_prefix })
}

#[test]
fn the_shorter_of_stuttering_and_looping_is_shown() {
    let edges = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 4), (4, 5), (5, 6), (6, 7)];
    let stops_early = Plain::of(&[4, 4, 4, 4, 4, 0, 4, 0], &edges).graph();
    assert_eq!(check(&stops_early, &[PROGRESS], P.eventually()), lasso(&[0, 4, 5], 2, None));
    let stops_late = Plain::of(&[4, 4, 4, 4, 4, 4, 4, 0], &edges).graph();
    assert_eq!(check(&stops_late, &[PROGRESS], P.eventually()), lasso(&[0, 1, 2, 3], 0, None));
}

#[test]
fn a_finite_prefix_can_refute() {
    let graph = Plain::of(&[4, 5, 4, 6, 0], &[(0, 1), (1, 2), (2, 3), (3, 4)]).graph();
    let never_again = || P.implies((!Q).always()).always();
    assert_eq!(check(&graph, &[], never_again()), lasso(&[0, 1, 2, 3], 3, Some(4)));
    assert_eq!(check(&graph, &[PROGRESS], never_again()), lasso(&[0, 1, 2, 3, 4], 4, Some(4)));
}

#[test]
fn an_unexpanded_node_does_not_stutter() {
    let plain = Plain::of(&[4, 4, 0], &[(0, 1), (1, 2)]);
    assert_eq!(check(&plain.partial(2), &[PROGRESS], P.eventually()), Finding::Holds);
    assert_eq!(check(&plain.partial(3), &[PROGRESS], P.eventually()), lasso(&[0, 1, 2], 2, None));
}

#[test]
fn a_graph_without_initial_states_is_vacuous() {
    let (graph, checker) = (Graph::new(Atoms::default()), Checker::new(&Problem::default()));
    assert_eq!(check(&graph, &[], Formula::False), Finding::Holds);
    assert_eq!(checker.is_vacuous(&graph, &|| false), Some(true));
}

fn ring(nodes: u32) -> Graph {
    Plain::of(&vec![4; nodes as usize], &Vec::from_iter((0..nodes).map(|node| (node, (node + 1) % nodes)))).graph()
}

#[test]
fn a_long_loop_needs_no_deep_stack() {
    let nodes = Vec::from_iter(0..100_000);
    assert_eq!(check(&ring(100_000), &[PROGRESS], P.eventually()), lasso(&nodes, 0, None));
}

#[test]
fn a_cancelled_check_does_not_hold() {
    let checker = Checker::new(&Problem { assumptions: vec![PROGRESS], properties: vec![P.leads_to(Q)] });
    let calls = std::sync::atomic::AtomicU32::new(0);
    let after_starting = || calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 0;
    assert_eq!(checker.check(&ring(10_000), 2, &after_starting), Finding::Cancelled);
}

#[test]
fn an_explosive_formula_is_refused() {
    let choice = |atom| Formula::Or(vec![(!Formula::State(atom)).always(), Formula::State(atom + 20).eventually()]);
    let property = !Formula::And((3..23).map(choice).collect()).eventually();
    assert!(matches!(check(&ring(2), &[], property), Finding::TooLarge(_)));
}
