//! The search and its storage alone, on graphs that cost next to nothing to expand: `cargo bench --bench search`.
//!
//! Give a word to run only the cases whose name contains it. Spill files go to the default folder.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/search/spaces.rs"]
mod spaces;

use kripke::engine::Limits;
use kripke::explicit::search::{self, Ending, Options};
use kripke::ir::temporal::{Formula, Problem};
use spaces::{Dials, Rules, Synthetic, mix};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each of `2^bits` states has ten successors anywhere among them: the worst case for caches and for spilling.
struct Scattered(u32);

impl Rules for Scattered {
    fn successors(&self, state: u64, mut emit: impl FnMut(u64)) {
        let step = mix(state + 1) | 1;
        (1..=10u64).for_each(|edge| emit(step.wrapping_mul(edge) >> (64 - self.0)));
    }
}

/// One state in each level.
struct Chain(u64);

impl Rules for Chain {
    fn successors(&self, state: u64, mut emit: impl FnMut(u64)) {
        emit((state + 1) % self.0);
    }
}

fn case(name: &str, rules: impl Rules, memory_mib: Option<u64>, problem: Option<&Problem>) {
    if std::env::args().skip(1).any(|word| !word.starts_with('-') && !name.contains(&word)) {
        return;
    }
    let space = Synthetic { labelled: problem.is_some(), ..Synthetic::new(rules) };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    for workers in if cores == 1 { vec![1] } else { vec![1, cores] } {
        let limits = Limits { workers: Some(workers), memory: memory_mib.map(|mib| mib << 20), ..Limits::default() };
        let report = search::run(&space, &Options { problem, ..Options::new(&limits) }, &());
        assert_eq!(report.ending, Ending::Complete { vacuous: false });
        let (states, seconds) = (report.statistics.distinct, report.statistics.elapsed.as_secs_f64());
        let [state, successor] = [states, report.statistics.generated].map(|count| seconds * 1e9 / count as f64);
        println!("{name:<24} {workers:>7} {states:>10} {seconds:>9.4} {state:>9.1} {successor:>12.1}");
    }
}

fn main() {
    println!("{:<24} workers     states   seconds  ns/state ns/successor", "case");
    let progress = Formula::Fair { strong: false, enabled: 1, taken: 0 };
    let finishes = Problem { assumptions: vec![progress], properties: vec![Formula::State(0).eventually()] };
    case("small", Dials(4), None, None);
    case("deep", Chain(1_000_000), None, None);
    case("table: dials", Dials(10), None, None);
    case("table: scattered", Scattered(23), None, None);
    case("liveness", Dials(10), None, Some(&finishes));
    // Fingerprints of four times the budget.
    case("large: in memory", Dials(11), None, None);
    case("large: spilled", Dials(11), Some(93), None);
    case("spill: scattered", Scattered(23), Some(32), None);
    case("spill: graph", Dials(10), Some(256), Some(&finishes));
}
