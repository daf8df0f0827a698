use super::liveness::{assert_avoids_goal, labelled, reaches_goal};
use super::spaces::{Dials, Random};
use super::*;
use kripke::explicit::checkpoint;
use kripke::explicit::search::Cut;
use kripke::ir::temporal::{Formula, Problem};
use parking_lot::Mutex;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const CANCELLED: Ending = Ending::CutShort(Cut::Cancelled);

/// Cancels the search after so many expansions.
struct Fused<'a, R> {
    rules: &'a R,
    fuse: AtomicU64,
    cancel: &'a AtomicBool,
}

impl<R: Rules> Rules for Fused<'_, R> {
    fn initial(&self) -> Vec<u64> {
        self.rules.initial()
    }

    fn successors(&self, state: u64, emit: impl FnMut(u64)) {
        self.rules.successors(state, emit);
    }

    fn fault(&self, state: u64) -> Option<Fault> {
        self.cancel.fetch_or(self.fuse.fetch_sub(1, Relaxed) == 1, Relaxed);
        // As an evaluator does, it sometimes gives up in the middle of a state.
        if self.cancel.load(Relaxed) && state.is_multiple_of(2) {
            Some(Fault::Abandon)
        } else {
            self.rules.fault(state)
        }
    }

    fn padding(&self, state: u64) -> usize {
        self.rules.padding(state)
    }

    fn is_goal(&self, state: u64) -> bool {
        self.rules.is_goal(state)
    }
}

fn run_for<R: Rules>(space: &Synthetic<R>, expansions: u64, options: &Options) -> Report {
    let Synthetic { ref rules, labelled, keep_going, mask } = *space;
    let rules = Fused { rules, fuse: expansions.into(), cancel: &options.limits.cancel };
    search::run(&Synthetic { rules, labelled, keep_going, mask }, options, &())
}

/// Stops and resumes the search again and again, each time with other workers, budget and records.
fn in_instalments<R: Rules>(space: &mut Synthetic<R>, expansions: u64) -> Report {
    let (folder, problem) = (tempfile::tempdir().unwrap(), reaches_goal());
    for (instalment, setting) in SETTINGS.into_iter().cycle().enumerate() {
        let limits = Limits { resume: instalment > 0, ..limits(folder.path(), setting) };
        space.mask = spaces::mix(instalment as u64);
        let options = Options { problem: space.labelled.then_some(&problem), ..identified(&limits) };
        let report = run_for(space, expansions, &options);
        if report.ending != CANCELLED {
            assert!(instalment > 2, "{:?} in instalment {instalment}", report.ending);
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
            return report;
        }
    }
    unreachable!()
}

#[test]
fn a_resumed_search_has_exact_counts() {
    let mut space = Synthetic::new(Random::new(1, 60_000));
    let report = in_instalments(&mut space, 4_000);
    assert_eq!((&report.ending, counts(&report)), (&COMPLETE, reference(&space.rules).counts));
}

#[test]
fn a_path_leads_back_through_earlier_runs() {
    let mut space = Synthetic::new(Random { fault_rarity: 20_000, ..Random::new(3, 80_000) });
    let (least, shortest) = reference(&space.rules).fault.unwrap();
    let expansions = reference(&space.rules).counts[0] / 20;
    let Ending::Fault { fault, path } = in_instalments(&mut space, expansions).ending else { panic!() };
    assert_eq!(space.rules.fault(*behaviour(&space, &path).last().unwrap()), Some(fault));
    assert!(path.len() == shortest.len() && fault >= least);
}

#[test]
fn liveness_resumes() {
    let report = in_instalments(&mut labelled(Dials(7)), 7_000);
    assert_eq!((&report.ending, counts(&report)), (&COMPLETE, reference(&Dials(7)).counts));
    let mut space = labelled(Random { goal_rarity: 3, initial: 20, ..Random::new(0, 50_000) });
    let report = in_instalments(&mut space, 900);
    assert_avoids_goal(&space, &report.ending);
}

#[test]
fn faults_that_were_passed_are_not_forgotten() {
    let space = Synthetic { keep_going: true, ..Synthetic::new(Random { fault_rarity: 100, ..Random::new(2, 5_000) }) };
    let faults = |limits: &Limits, expansions| {
        let found = Mutex::new(0);
        let handler = |_, _: &[Record]| {
            *found.lock() += 1;
            ControlFlow::Continue(())
        };
        let ending = run_for(&space, expansions, &Options { keep_going: Some(&handler), ..identified(limits) }).ending;
        (ending, found.into_inner())
    };
    let folder = tempfile::tempdir().unwrap();
    let fresh = || limits(folder.path(), (1, None));
    let unbroken = faults(&fresh(), u64::MAX);
    assert!(matches!(faults(&fresh(), 3_000), (CANCELLED, 1..)));
    assert_eq!(faults(&Limits { resume: true, ..fresh() }, u64::MAX), unbroken);
}

/// A folder with the checkpoint of a small search.
struct Saved(tempfile::TempDir);

impl Saved {
    fn space() -> Synthetic<Dials> {
        labelled(Dials(4))
    }

    fn new() -> Saved {
        let saved = Saved(tempfile::tempdir().unwrap());
        assert_eq!(saved.run(false, 300, |_| {}).ending, CANCELLED);
        saved
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("kripke.checkpoint")
    }

    fn run(&self, resume: bool, expansions: u64, adjust: impl Fn(&mut Options)) -> Report {
        let (limits, problem) = (Limits { resume, ..limits(self.0.path(), (1, None)) }, reaches_goal());
        let mut options = Options { problem: Some(&problem), ..identified(&limits) };
        adjust(&mut options);
        run_for(&Saved::space(), expansions, &options)
    }

    /// The run is refused with a message that names the file, which stays as it is.
    fn refuses(&self, resume: bool, reason: &str, adjust: impl Fn(&mut Options)) {
        let before = fs::read(self.file()).unwrap();
        let message = system_error(self.run(resume, u64::MAX, adjust));
        assert!(message.contains(reason) && message.contains(self.file().to_str().unwrap()), "{message}");
        assert_eq!(fs::read(self.file()).unwrap(), before);
    }

    fn finishes(&self) {
        let report = self.run(true, u64::MAX, |_| {});
        assert_eq!((&report.ending, counts(&report)), (&COMPLETE, [625, 2001, 1, 17]));
    }
}

#[test]
fn the_kind_of_search_can_be_read_first() {
    let saved = Saved::new();
    let limits = limits(saved.0.path(), (1, None));
    assert_eq!(checkpoint::is_reduced(&limits, MODEL), Ok(true));
    assert!(checkpoint::is_reduced(&limits, MODEL + 1).unwrap_err().contains("another model"));
}

#[test]
fn another_model_or_a_new_run_is_refused() {
    let saved = Saved::new();
    saved.refuses(true, "another model", |options| options.identity.as_mut().unwrap().model += 1);
    saved.refuses(true, "another model", |options| options.problem = None);
    saved.refuses(true, "another model", |options| options.identity.as_mut().unwrap().is_reduced = false);
    saved.refuses(false, "--resume", |_| {});
    saved.finishes();
    assert!(system_error(saved.run(true, u64::MAX, |_| {})).contains("there is no checkpoint"));
}

#[test]
fn a_run_without_checkpoints_leaves_anothers_alone() {
    let saved = Saved::new();
    let limits = Limits { checkpoint_every: Some(Duration::ZERO), ..limits(saved.0.path(), (1, None)) };
    assert_eq!(run_for(&Synthetic::new(Dials(3)), u64::MAX, &identified(&limits)).ending, COMPLETE);
    assert_eq!(run_for(&Synthetic::new(Dials(3)), 5, &identified(&limits)).ending, CANCELLED);
    saved.finishes();
}

#[test]
fn any_damage_is_refused() {
    let saved = Saved::new();
    let intact = fs::read(saved.file()).unwrap();
    let places = (0..40).chain((40..intact.len()).step_by(401)).chain([intact.len() - 1]);
    for place in places {
        fs::write(saved.file(), &intact[..place]).unwrap();
        saved.refuses(true, "truncated", |_| {});
        let mut flipped = intact.clone();
        flipped[place] ^= 1 << (place % 8);
        fs::write(saved.file(), flipped).unwrap();
        saved.refuses(true, "cannot resume", |_| {});
    }
    fs::write(saved.file(), [&intact[..], b"\n"].concat()).unwrap();
    saved.refuses(true, "corrupt", |_| {});
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let limits = limits(folder.path(), (1, None));
    let outer = Synthetic::new(spaces::Edges(|_| {
        assert!(system_error(run(&Synthetic::new(Dials(1)), &limits)).contains("another run is using"));
        vec![]
    }));
    assert_eq!(run(&outer, &limits).ending, COMPLETE);
}

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/search/format-1.checkpoint");

#[test]
fn format_1_still_resumes() {
    let saved = Saved(tempfile::tempdir().unwrap());
    fs::copy(FIXTURE, saved.file()).unwrap();
    saved.finishes();
    // A path needs the log too.
    fs::copy(FIXTURE, saved.file()).unwrap();
    let never_ends = Problem { properties: vec![(!Formula::State(0)).always()], ..reaches_goal() };
    let limits = Limits { resume: true, ..limits(saved.0.path(), (2, TINY)) };
    let report = search::run(&Saved::space(), &Options { problem: Some(&never_ends), ..identified(&limits) }, &());
    assert!(matches!(report.ending, Ending::Lasso { path, .. } if behaviour(&Saved::space(), &path).len() == 17));
}

#[test]
#[ignore = "it rewrites the fixture: cargo test --test search -- --ignored write_fixture"]
fn write_fixture() {
    let saved = Saved::new();
    fs::copy(saved.file(), FIXTURE).unwrap();
}
