//! The binary, run as a user would run it.

mod check;
mod compare;
mod examples;
mod java;
mod quint;
mod random_specs;
mod repl;
mod report;
mod simulate;
mod solver;
mod symbolic;
mod threshold;
mod threshold_oracle;
mod tlc;
mod translate;
mod typecheck;
mod validate;

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_kripke");

/// Four states: `x` climbs from 0 or 1 to 2 or 3, and starts again.
const CLIMB: &str = r#"---- MODULE Climb ----
EXTENDS Integers, TLC
VARIABLES x, note
Init == x \in {0, 1} /\ note = [text |-> "say \"hi\"", seen |-> {1}]
Up(by) == x < 2 /\ x' = x + by /\ UNCHANGED note
Down == x >= 2 /\ x' = 0 /\ UNCHANGED note
Never == x > 9 /\ UNCHANGED <<x, note>>
Next == (\E by \in {1, 2} : Up(by)) \/ Down \/ Never
Spec == Init /\ [][Next]_<<x, note>> /\ WF_x(Next)
Low == /\ x >= 0
       /\ \A limit \in {3, 4} : x < limit
Settles == <>[](x = 0)
Rises == [][x' > x]_x
Share(n) == 6 \div n
Undefined == Share(3 - x) > 0
====
"#;

/// A scratch folder that commands run in.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Project(tempfile::tempdir().unwrap())
    }

    /// `more` is added to the configuration.
    fn climb(more: &str) -> Self {
        Project::new().with("Climb.tla", CLIMB).with("Climb.cfg", format!("SPECIFICATION Spec\n{more}\n"))
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// The body starts on line 2.
    fn with_module(self, name: &str, body: &str) -> Self {
        self.with(&format!("{name}.tla"), format!("---- MODULE {name} ---- EXTENDS Integers, TLC\n{body}\n====\n"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("NO_COLOR", "1").env("XDG_CACHE_HOME", self.path("cache")).env_remove("CLASSPATH");
        command
    }

    fn run(&self, line: &str) -> Run {
        self.command(BINARY, line).output().unwrap().into()
    }
}

#[derive(Debug)]
struct Run {
    code: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    /// Standard output holds these, in this order.
    #[track_caller]
    fn says(self, parts: &[&str]) -> Self {
        assert_in_order(&self.out, parts);
        self
    }

    #[track_caller]
    fn complains(self, parts: &[&str]) -> Self {
        assert_in_order(&self.err, parts);
        self
    }

    #[track_caller]
    fn omits(self, part: &str) -> Self {
        assert!(!self.out.contains(part), "{part:?} is in:\n{}", self.out);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("{part:?} is missing, or out of order, in:\n{text}")
        };
        rest = after;
    }
}
