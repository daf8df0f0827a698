//! The search and its storage alone, on graphs that cost next to nothing to expand: `cargo bench --bench search`.
//!
//! Give a word to run only the cases whose name contains it; `huge` ones run only then. It uses every core that it
//! may (see `taskset`), and the default folder. Memory is the peak of anonymous memory, so run one case to read it.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/search/spaces.rs"]
mod spaces;

use kripke::engine::{Limits, Observer, Phase, Statistics};
use kripke::explicit::search::{self, Ending, Identity, Options};
use kripke::explicit::store::anonymous_bytes;
use kripke::ir::temporal::{Formula, Problem};
use parking_lot::Mutex;
use spaces::{Dials, Rules, Synthetic, mix};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, thread};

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

#[derive(Clone, Copy, Default)]
struct Setting<'a> {
    memory_mib: Option<u64>,
    /// Keeps the spill files out of the page cache, so that the disk is really used.
    evict: bool,
    problem: Option<&'a Problem>,
    checkpoint_seconds: Option<u64>,
}

/// Watches a run, ten times a second.
#[derive(Default)]
struct Probe {
    most_anonymous: AtomicU64,
    /// When the checkpoint began, and how long each took to reach the disk.
    checkpoints: Mutex<(Duration, Vec<Duration>)>,
}

impl Observer for Probe {
    fn progress(&self, _: &Statistics) {
        self.most_anonymous.fetch_max(anonymous_bytes().unwrap_or(0), Relaxed);
    }

    fn phase(&self, phase: Phase, statistics: &Statistics) {
        let (begun, taken) = &mut *self.checkpoints.lock();
        match phase {
            Phase::CheckpointBegin => *begun = statistics.elapsed,
            Phase::CheckpointEnd => taken.push(statistics.elapsed - *begun),
            _ => {}
        }
    }
}

/// Writes out this process's nameless files, and drops them from the page cache.
#[cfg(target_os = "linux")]
fn evict() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    for line in maps.lines().filter(|line| line.ends_with("(deleted)")) {
        let mut addresses = line.split([' ', '-']).map(|address| usize::from_str_radix(address, 16).unwrap());
        let (start, end) = (addresses.next().unwrap(), addresses.next().unwrap());
        // SAFETY: paging out changes no content, even if the addresses have been reused.
        let _ = unsafe { rustix::mm::madvise(start as _, end - start, rustix::mm::Advice::LinuxPageOut) };
    }
    for link in fs::read_dir("/proc/self/fd").unwrap().flatten().map(|entry| entry.path()) {
        if fs::read_link(&link).is_ok_and(|target| target.to_string_lossy().ends_with("(deleted)"))
            && let Ok(file) = fs::File::open(link)
        {
            let _ = file.sync_data();
            let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn evict() {
    panic!("eviction needs Linux");
}

/// Bytes that this process has read from the disk itself.
fn disk_reads() -> u64 {
    let io = fs::read_to_string("/proc/self/io").unwrap_or_default();
    io.lines().find_map(|line| line.strip_prefix("read_bytes: ")?.parse().ok()).unwrap_or(0)
}

fn case(name: &str, rules: impl Rules, setting: Setting) {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if words.is_empty() && name.starts_with("huge") || words.iter().any(|word| !name.contains(word)) {
        return;
    }
    let space = Synthetic { labelled: setting.problem.is_some(), ..Synthetic::new(rules) };
    let limits = Limits {
        memory: setting.memory_mib.map(|mib| mib << 20),
        checkpoint_every: setting.checkpoint_seconds.map(Duration::from_secs),
        ..Limits::default()
    };
    let identity = Some(Identity { model: 0, is_reduced: false });
    let (probe, done, reads) = (Probe::default(), AtomicBool::new(!setting.evict), disk_reads());
    let report = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                evict();
                thread::sleep(Duration::from_millis(250));
            }
        });
        let report =
            search::run(&space, &Options { problem: setting.problem, identity, ..Options::new(&limits) }, &probe);
        done.store(true, Relaxed);
        report
    });
    assert_eq!(report.ending, Ending::Complete { vacuous: false });
    let Statistics { distinct, generated, elapsed, .. } = report.statistics;
    let [state, successor] = [distinct, generated].map(|count| elapsed.as_nanos() as f64 / count as f64);
    let serial = 100.0 * (1.0 - report.shared_time.div_duration_f64(elapsed));
    let (memory, read) = (probe.most_anonymous.into_inner() >> 20, (disk_reads() - reads) >> 20);
    let (seconds, checkpoints) = (elapsed.as_secs_f64(), probe.checkpoints.into_inner().1);
    println!(
        "{name:<20} {distinct:>10} {seconds:>8.4} {state:>8.1} {successor:>7.1} {serial:>7.2} {memory:>6} {read:>8} \
         {checkpoints:.2?}"
    );
}

fn main() {
    println!("{:<20}     states  seconds ns/state ns/succ serial%    MiB MiB read checkpoints", "case");
    let progress = Formula::Fair { strong: false, enabled: 1, taken: 0 };
    let finishes = Problem { assumptions: vec![progress], properties: vec![Formula::State(0).eventually()] };
    let (plain, problem) = (Setting::default(), Some(&finishes));
    let within = |mib| Setting { memory_mib: Some(mib), ..plain };
    case("small", Dials(4), plain);
    case("deep", Chain(1_000_000), plain);
    case("table: dials", Dials(10), plain);
    case("table: scattered", Scattered(23), plain);
    case("liveness", Dials(10), Setting { problem, ..plain });
    case("spill: graph", Dials(10), Setting { problem, ..within(256) });
    case("spill: scattered", Scattered(23), within(32));
    // Fingerprints, at eight bytes each, of four times the budget.
    case("large: spilled", Dials(11), within(93));
    case("large: evicted", Dials(11), Setting { evict: true, ..within(93) });
    case("large: in memory", Dials(11), plain);
    case("checkpoints", Dials(11), Setting { checkpoint_seconds: Some(2), ..plain });
    case("huge: evicted", Dials(12), Setting { evict: true, ..within(465) });
    case("huge: in memory", Dials(12), plain);
}
