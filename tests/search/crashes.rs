//! Searches in a process of their own, which is killed or whose disk fails.

use super::liveness::reaches_goal;
use super::spaces::{Dials, mix};
use super::*;
use kripke::engine::{Observer, Phase, Statistics};
use rustix::process::{Resource, Rlimit, setrlimit};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

const DIALS: Dials = Dials(7);
const FINISHED: &str = "Complete { vacuous: false } [78125, 437501, 1, 29]";

#[derive(Clone, Copy, Default)]
struct Job {
    setting: usize,
    liveness: bool,
    /// No file can grow past this size, as if the disk were full.
    file_limit: Option<u64>,
    /// Use the default folder, within the given one.
    default_folder: bool,
}

impl Job {
    fn start(self, folder: &Path, resume: bool) -> Child {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "crashes::child", "--ignored", "--nocapture"]).stdout(Stdio::piped());
        command.env(if self.default_folder { "XDG_CACHE_HOME" } else { "JOB_FOLDER" }, folder);
        let (liveness, file_limit) = (u8::from(self.liveness), self.file_limit.unwrap_or(0));
        command.env("JOB", format!("{} {liveness} {} {file_limit}", self.setting, u8::from(resume))).spawn().unwrap()
    }

    fn finish(self, folder: &Path, resume: bool) -> String {
        String::from_utf8(self.start(folder, resume).wait_with_output().unwrap().stdout).unwrap()
    }

    /// Kills it a while after it prints `cue`, and says whether that was before it finished.
    fn kill(self, folder: &Path, resume: bool, cue: &str, delay: Duration) -> bool {
        let mut child = self.start(folder, resume);
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let mut output: Vec<String> = lines.by_ref().take_while(|line| !line.contains(cue)).collect();
        std::thread::sleep(delay);
        child.kill().unwrap();
        child.wait().unwrap();
        output.extend(lines);
        let result = output.iter().find(|line| line.contains("result: ") && !line.starts_with("test"));
        assert!(result.is_none_or(|line| line.contains(FINISHED)), "{result:?}");
        result.is_none()
    }
}

#[test]
#[ignore = "the other tests here run it"]
fn child() {
    struct Printer;
    impl Observer for Printer {
        fn phase(&self, phase: Phase, _: &Statistics) {
            println!("\n{phase:?}");
        }
    }
    let Ok(job) = std::env::var("JOB") else { return };
    let numbers: Vec<u64> = job.split(' ').map(|number| number.parse().unwrap()).collect();
    let [setting, liveness, resume, file_limit] = numbers[..] else { panic!("{job}") };
    if file_limit > 0 {
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).unwrap();
        setrlimit(Resource::Fsize, Rlimit { current: Some(file_limit), maximum: Some(file_limit) }).unwrap();
    }
    let limits = Limits {
        resume: resume == 1,
        checkpoint_every: Some(Duration::from_millis(1)),
        state_dir: std::env::var_os("JOB_FOLDER").map(Into::into),
        ..limits(Path::new(""), SETTINGS[setting as usize % SETTINGS.len()])
    };
    // Slow enough for many checkpoints, however fast the machine.
    let space = Synthetic { labelled: liveness == 1, ..Synthetic::new(Drowsy(Default::default())) };
    let problem = reaches_goal();
    let options = Options { problem: space.labelled.then_some(&problem), ..identified(&limits) };
    let report = search::run(&space, &options, &Printer);
    println!("\nresult: {:?} {:?}", report.ending, counts(&report));
}

struct Drowsy(parking_lot::Mutex<()>);

impl Rules for Drowsy {
    fn successors(&self, state: u64, emit: impl FnMut(u64)) {
        if mix(state).is_multiple_of(128) {
            let _one_at_a_time = self.0.lock();
            std::thread::sleep(Duration::from_millis(1));
        }
        DIALS.successors(state, emit);
    }

    fn is_goal(&self, state: u64) -> bool {
        DIALS.is_goal(state)
    }
}

fn files(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn twenty_kills_leave_the_counts_exact() {
    for liveness in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let (mut kills, mut round) = (0, 0);
        while kills < 20 {
            // Kills fall within a checkpoint, or in the growing and spilling between two.
            let resume = folder.path().join("kripke.checkpoint").exists();
            let cue = if resume && round % 2 == 1 { "CheckpointBegin" } else { "CheckpointEnd" };
            let delay = Duration::from_micros(mix(round) % if cue == "CheckpointBegin" { 8_000 } else { 25_000 });
            let job = Job { setting: (mix(round + 100) % 6) as usize, liveness, ..Job::default() };
            kills += u32::from(job.kill(folder.path(), resume, cue, delay));
            round += 1;
        }
        let resume = folder.path().join("kripke.checkpoint").exists();
        let output = Job { setting: 1, liveness, ..Job::default() }.finish(folder.path(), resume);
        assert!(output.contains(FINISHED), "{output}");
        assert_eq!(files(folder.path()), [""; 0]);
    }
}

#[test]
fn a_full_disk_is_an_error_that_spares_the_last_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let job = Job { liveness: true, ..Job::default() };
    assert!(job.kill(folder.path(), false, "CheckpointEnd", Duration::ZERO));
    for (setting, file_limit) in [(0, 100), (3, 100), (4, 100_000), (1, 500_000), (4, 1_000_000)] {
        let output = Job { setting, file_limit: Some(file_limit), ..job }.finish(folder.path(), true);
        assert!(output.contains("SystemError(\"cannot keep the search's files in"), "{output}");
        assert_eq!(files(folder.path()), ["kripke.checkpoint"]);
    }
    assert!(job.finish(folder.path(), true).contains(FINISHED));
}

#[test]
fn runs_in_the_default_folder_keep_apart() {
    use std::os::unix::fs::PermissionsExt;
    let cache = tempfile::tempdir().unwrap();
    let (job, root) = (Job { default_folder: true, ..Job::default() }, cache.path().join("kripke"));
    assert!((0..2).all(|_| job.kill(cache.path(), false, "CheckpointEnd", Duration::ZERO)));
    assert_eq!(root.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(files(&root).len(), 2);
    assert!(job.finish(cache.path(), true).contains(FINISHED));
    assert_eq!(files(&root).len(), 1);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let message = system_error(run(&Synthetic::new(DIALS), &limits(file.path(), (1, TINY))));
    assert!(message.contains(file.path().to_str().unwrap()), "{message}");
}
