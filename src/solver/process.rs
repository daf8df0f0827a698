//! An SMT solver as a child process, which never outlives this one.

use super::{Failure, Stop};
use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// The time between looks at `stop`.
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Program {
    #[default]
    Z3,
    Cvc5,
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Program::Z3 => "z3",
            Program::Cvc5 => "cvc5",
        }
    }

    pub(super) fn installation(self) -> &'static str {
        match self {
            Program::Z3 => "pip install z3-solver",
            Program::Cvc5 => "apt install cvc5",
        }
    }

    /// The variable that may hold its path.
    fn variable(self) -> String {
        format!("KRIPKE_{}", self.name().to_uppercase())
    }

    fn command(self) -> Command {
        let mut command = Command::new(std::env::var_os(self.variable()).unwrap_or_else(|| self.name().into()));
        command.args(match self {
            Program::Z3 => ["-smt2", "-in"],
            Program::Cvc5 => ["--lang=smt2", "--incremental"],
        });
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        end_with_thread(&mut command);
        command
    }
}

impl std::str::FromStr for Program {
    type Err = String;

    fn from_str(name: &str) -> Result<Program, String> {
        [Program::Z3, Program::Cvc5].into_iter().find(|it| it.name() == name).ok_or("expected z3 or cvc5".into())
    }
}

/// Has the kernel kill the child when the thread that started it ends, even by SIGKILL.
#[cfg(target_os = "linux")]
fn end_with_thread(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;
    // SAFETY: between fork and exec this makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Here the child of a killed process ends when it next reads its input.
#[cfg(not(target_os = "linux"))]
fn end_with_thread(_: &mut Command) {}

pub struct Process {
    child: Child,
    input: Sender<String>,
    /// Whole S-expressions.
    replies: Receiver<String>,
}

fn read_replies(output: impl BufRead, replies: &Sender<String>) {
    let (mut reply, mut depth, mut is_quoted) = (String::new(), 0, false);
    for line in output.lines().map_while(Result::ok) {
        for character in line.chars() {
            is_quoted ^= character == '"';
            depth += if is_quoted { 0 } else { i32::from(character == '(') - i32::from(character == ')') };
        }
        reply = reply + " " + &line;
        if depth <= 0 && !reply.trim().is_empty() {
            _ = replies.send(std::mem::take(&mut reply).trim().to_owned());
        }
    }
}

impl Process {
    pub fn start(program: Program) -> Result<Process, Failure> {
        let ((started, child), (reply, replies)) = (channel::bounded(1), channel::unbounded());
        // This thread lasts as long as the child's output.
        std::thread::spawn(move || {
            let mut child = program.command().spawn();
            let output = child.as_mut().ok().and_then(|child| child.stdout.take());
            _ = started.send(child);
            output.into_iter().for_each(|output| read_replies(BufReader::new(output), &reply));
        });
        let mut child = child.recv().expect("the thread reports").map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::Missing(program),
            _ => Failure::Crashed(format!("cannot start {}: {error}", program.name())),
        })?;
        // A solver that does not read must not block us.
        let ((input, texts), mut pipe) = (channel::unbounded::<String>(), child.stdin.take().expect("it is piped"));
        std::thread::spawn(move || texts.iter().try_for_each(|text| pipe.write_all(text.as_bytes())));
        Ok(Process { child, input, replies })
    }

    pub fn send(&self, text: String) {
        // If it has ended, the missing reply tells.
        _ = self.input.send(text);
    }

    pub fn has_reply(&self) -> bool {
        !self.replies.is_empty()
    }

    pub fn reply(&mut self, stop: Stop) -> Result<String, Failure> {
        loop {
            match self.replies.recv_timeout(POLL) {
                Ok(reply) => return Ok(reply),
                Err(_) if stop() => return Err(Failure::Stopped),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    _ = self.child.kill();
                    let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
                    return Err(Failure::Crashed(format!("it ended without an answer ({status})")));
                }
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
