//! Decides a problem on a graph: which searches run, in what order, and on which threads.

use super::case::{self, Case, Pair, Query, Shape};
use super::components::{self, Scope};
use super::graph::{Graph, Node};
use super::lasso::Lasso;
use super::ltl::{Condition, Ltl};
use super::marks::Marker;
use super::product::Product;
use super::witness::{self, Path};
use super::{Cancelled, Halt, Poll};
use crate::ir::temporal::Problem;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Below this many nodes and edges, starting a thread costs more than it saves.
const LEAST_FOR_THREADS: u64 = 1 << 14;

/// The graph is decomposed first when the cases would otherwise search it more than this many times over.
const SHARING_THRESHOLD: usize = 2;
const SAMPLES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Holds,
    /// Of the first property that is violated.
    Violated(Lasso),
    Cancelled,
    /// Says which limit was exceeded.
    TooLarge(&'static str),
}

/// A problem, prepared for checking on any number of graphs.
pub struct Checker {
    problem: Problem,
    /// The assumptions that concern only the loop. Every search adds them to its own pairs.
    fairness: Vec<Pair>,
    /// The ways to satisfy the other assumptions.
    admissible: Vec<Case>,
    /// The ways to do so and violate a property, in the order of the properties.
    violations: Vec<(usize, Case)>,
}

/// Evaluates `$body` with `$marker` bound to the narrowest marker that has a bit for each pair.
macro_rules! with_marker {
    ($checker:expr, $graph:expr, $query:expr, |$marker:ident| $body:expr) => {
        with_marker!($checker, $graph, $query, |$marker| $body, 1 2 8 64 1024)
    };
    ($checker:expr, $graph:expr, $query:expr, |$marker:ident| $body:expr, $($words:literal)*) => {
        match $checker.fairness.len() + $query.pairs.len() {
            $(count if count < 64 * $words => {
                let pairs = $checker.fairness.iter().chain(&$query.pairs);
                let $marker = &Marker::<$words>::new($graph, &$query.stay, pairs);
                $body
            })*
            _ => Err(Halt::TooLarge("there are over 65535 fairness conditions")),
        }
    };
}

impl Checker {
    pub fn new(problem: &Problem) -> Checker {
        let (fairness, assumed) =
            case::extract_pairs(Ltl::and(problem.assumptions.iter().map(|it| Ltl::new(it, true))));
        let mut violations = Vec::new();
        for (index, property) in problem.properties.iter().enumerate() {
            for violation in Ltl::new(property, false).into_parts(false) {
                violations
                    .extend(case::split(Ltl::and([violation, assumed.clone()])).into_iter().map(|it| (index, it)));
            }
        }
        Checker { problem: problem.clone(), fairness, admissible: case::split(assumed), violations }
    }

    /// On a partial graph a violation is real, and `Holds` means that there is none so far.
    pub fn check(&self, graph: &Graph, workers: usize, cancelled: Cancelled) -> Finding {
        match self.find_violation(graph, affordable_threads(graph, workers), cancelled) {
            Ok(None) => Finding::Holds,
            Ok(Some(lasso)) => Finding::Violated(lasso),
            Err(Halt::Cancelled) => Finding::Cancelled,
            Err(Halt::TooLarge(limit)) => Finding::TooLarge(limit),
        }
    }

    /// Does no behaviour satisfy the assumptions? `None` if that could not be decided.
    pub fn is_vacuous(&self, graph: &Graph, cancelled: Cancelled) -> Option<bool> {
        for case in &self.admissible {
            if self.is_inhabited(graph, case, false, Poll::new(cancelled)).ok()? {
                return Some(false);
            }
        }
        Some(true)
    }

    fn find_violation(&self, graph: &Graph, threads: usize, cancelled: Cancelled) -> Result<Option<Lasso>, Halt> {
        let have_loops = if self.sharing_pays(graph) { self.screen(graph, threads, cancelled)? } else { None };
        let violated = first_success(self.violations.len(), threads, cancelled, |index, poll| {
            let has_loop = have_loops.as_ref().map(|flags| flags[index]);
            Ok(has_loop != Some(false)
                && self.is_inhabited(graph, &self.violations[index].1, has_loop.is_some(), poll)?)
        })?;
        let Some((property, case)) = violated.map(|index| &self.violations[index]) else { return Ok(None) };
        let path = self.inhabitant(graph, case, Poll::new(cancelled))?;
        Ok(Some(Lasso::new(graph, &self.problem, *property, path)))
    }

    /// Estimates, from a sample of nodes, how much of the graph the cases would search in all.
    fn sharing_pays(&self, graph: &Graph) -> bool {
        let nodes = (0..graph.node_bound()).step_by(graph.node_bound() / SAMPLES + 1);
        let sample: Vec<_> = nodes.filter_map(|node| graph.record(node as Node)).collect();
        let visits = |(_, case): &(usize, Case)| {
            let query = if let Shape::Simple(query) = &case.shape { query } else { &case.loops };
            let staying = sample.iter().filter(|record| query.stay.may_hold_in(record.state));
            let starts = query.from_start || staying.clone().any(|record| query.trigger.holds_in(record.state));
            // Even a case that starts nowhere looks at each node.
            sample.len() / 8 + if starts { staying.count() } else { 0 }
        };
        self.violations.iter().map(visits).sum::<usize>() > SHARING_THRESHOLD * sample.len()
    }

    /// Finds the fair components once, and tells for each case whether they hold a loop for it. Gives nothing if they
    /// are most of the graph, since a case's own search may well see less.
    fn screen(&self, graph: &Graph, threads: usize, cancelled: Cancelled) -> Result<Option<Vec<bool>>, Halt> {
        let anything = Query::for_loop(Condition::TRUE, Vec::new());
        let (mut nodes, mut ends) = (graph.array(), graph.array());
        with_marker!(self, graph, anything, |marker| {
            components::each(marker, Scope::Triggered(&anything), Poll::new(cancelled), &mut |component, _| {
                nodes.extend_from_slice(component);
                ends.push(nodes.len() as u32);
            })
        })?;
        if nodes.len() > graph.node_bound() / 2 {
            return Ok(None);
        }
        // Threads that the cases leave idle take a share of the components each.
        let least_share = nodes.len().div_ceil(threads.div_ceil(self.violations.len()));
        let (mut shares, mut start) = (Vec::new(), 0);
        for end in ends.iter().map(|&end| end as usize) {
            if end - start >= least_share || end == nodes.len() {
                shares.push(&nodes[start..end]);
                start = end;
            }
        }
        let have_loops: Vec<_> = self.violations.iter().map(|_| AtomicBool::new(false)).collect();
        first_success(have_loops.len() * shares.len(), threads, cancelled, |job, poll| {
            let (index, share) = (job / shares.len(), shares[job % shares.len()]);
            let found = self.has_answer(graph, &self.violations[index].1.loops, Some(share), poll)?;
            have_loops[index].fetch_or(found, Relaxed);
            Ok(false)
        })?;
        Ok(Some(have_loops.into_iter().map(AtomicBool::into_inner).collect()))
    }

    fn is_inhabited(&self, graph: &Graph, case: &Case, has_loop: bool, poll: Poll) -> Result<bool, Halt> {
        match &case.shape {
            Shape::Simple(query) => Ok(has_loop && query.is_for_loop() || self.has_answer(graph, query, None, poll)?),
            Shape::General(_) if !has_loop && !self.has_answer(graph, &case.loops, None, poll)? => Ok(false),
            Shape::General(formula) => {
                let product = Product::new(graph, formula, &case.loops, poll)?;
                self.has_answer(&product.graph, &product.query, None, poll)
            }
        }
    }

    fn inhabitant(&self, graph: &Graph, case: &Case, poll: Poll) -> Result<Path, Halt> {
        let answer =
            |graph, query: &Query| with_marker!(self, graph, query, |marker| witness::lasso(marker, query, poll));
        match &case.shape {
            Shape::Simple(query) => answer(graph, query),
            Shape::General(formula) => {
                let product = Product::new(graph, formula, &case.loops, poll)?;
                let (nodes, loop_start) = answer(&product.graph, &product.query)?;
                Ok((nodes.into_iter().map(|node| product.nodes.original(node)).collect(), loop_start))
            }
        }
    }

    fn has_answer(&self, graph: &Graph, query: &Query, within: Option<&[Node]>, poll: Poll) -> Result<bool, Halt> {
        let scope = within.map_or(Scope::Triggered(query), Scope::Within);
        with_marker!(self, graph, query, |marker| components::exists(marker, scope, poll))
    }
}

/// Each thread needs a few words for every node, and together they should need no more than the graph does.
fn affordable_threads(graph: &Graph, workers: usize) -> usize {
    if graph.edge_count() + (graph.node_bound() as u64) < LEAST_FOR_THREADS {
        return 1;
    }
    const ALWAYS_AFFORDABLE: usize = 1 << 28;
    workers.clamp(1, (graph.bytes().max(ALWAYS_AFFORDABLE) / (8 * graph.node_bound())).max(2))
}

/// The least of `0..jobs` for which `run` gives true, whatever the timing. Later jobs are cancelled once one succeeds.
fn first_success(
    jobs: usize,
    threads: usize,
    cancelled: Cancelled,
    run: impl Fn(usize, Poll) -> Result<bool, Halt> + Sync,
) -> Result<Option<usize>, Halt> {
    let (next, least) = (AtomicUsize::new(0), AtomicUsize::new(jobs));
    let halted = Mutex::new(None);
    let work = || {
        loop {
            let job = next.fetch_add(1, Relaxed);
            let is_moot = || job >= least.load(Relaxed);
            if is_moot() {
                return;
            }
            match if cancelled() { Err(Halt::Cancelled) } else { run(job, Poll::new(&|| is_moot() || cancelled())) } {
                Ok(true) => _ = least.fetch_min(job, Relaxed),
                Ok(false) => {}
                Err(halt) => *halted.lock() = Some(halt),
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(jobs) {
            // If no thread is to be had, the others do its share.
            _ = std::thread::Builder::new().stack_size(1 << 26).spawn_scoped(scope, work);
        }
        work();
    });
    match (least.into_inner(), halted.into_inner()) {
        (job, _) if job < jobs => Ok(Some(job)),
        (_, Some(halt)) => Err(halt),
        (_, None) => Ok(None),
    }
}
