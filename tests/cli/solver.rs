//! A Z3 for the tests: the one on the PATH, or else its makers' Python package, installed under `target`.

use super::{BINARY, Project, Run};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

fn works(program: &Path) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}

pub static Z3: LazyLock<PathBuf> = LazyLock::new(|| {
    if works(Path::new("z3")) {
        return "z3".into();
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("z3");
    // Tests may run as separate processes.
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let program = folder.join("bin/z3");
    if !works(&program) {
        let mut pip = Command::new("python3");
        pip.args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--upgrade",
            "--only-binary=:all:",
            "z3-solver>=4.13",
            "--target",
        ]);
        let output = pip.arg(&folder).output();
        assert!(works(&program), "these tests need z3 on the PATH, or Python with pip to install it: {output:?}");
    }
    program
});

impl Project {
    pub fn run_with(&self, z3: impl AsRef<Path>, line: &str) -> Run {
        self.command(BINARY, line).env("KRIPKE_Z3", z3.as_ref()).output().unwrap().into()
    }

    /// The path of a shell script that stands in for the solver.
    pub fn fake_solver(&self, script: &str) -> PathBuf {
        let path = self.path("fake-solver");
        // Written by another process: a file that a thread of ours has open cannot be run while others fork.
        let write = "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\" && chmod +x \"$0\"";
        assert!(Command::new("sh").args(["-c", write]).arg(&path).arg(script).status().unwrap().success());
        path
    }
}
