//! `kripke repl`: reading entries, with history and completion on a terminal.

mod language;
mod session;
mod stepping;
mod tla;

use super::options::{Allowance, Scope};
use super::output::Output;
use crate::engine::Verdict;
use crate::report::stream::Stream;
use crate::tla::Request;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};
use session::Session;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Repl {
    /// A module whose definitions may be used, and whose model can be stepped through
    file: Option<PathBuf>,
    /// Without a file, take Quint instead of TLA+
    #[arg(long, conflicts_with = "file")]
    quint: bool,
    #[command(flatten)]
    scope: Scope,
    /// The initial predicate [default: Init; for Quint, init]
    #[arg(long, value_name = "NAME")]
    init: Option<String>,
    /// The next-state action [default: Next; for Quint, step]
    #[arg(long, value_name = "NAME")]
    next: Option<String>,
    #[command(flatten)]
    allowance: Allowance,
}

/// What can be completed.
struct Names(Vec<String>);

impl Names {
    /// Where the word before the cursor starts, and what it may become.
    fn completions(&self, before: &str) -> (usize, Vec<String>) {
        let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let start = if before[..start].trim_start() == ":" { start - 1 } else { start };
        (start, self.0.iter().filter(|name| name.starts_with(&before[start..])).cloned().collect())
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.completions(&line[..cursor]))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}

impl rustyline::validate::Validator for Names {}

impl rustyline::Helper for Names {}

fn history_file() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")))?.join("kripke");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

impl Repl {
    pub fn run(self, output: Output) -> Verdict {
        let has_file = self.file.is_some() || self.quint;
        let request = Request { init: self.init, next: self.next, ..self.scope.request(self.file.unwrap_or_default()) };
        let request = if self.quint { crate::quint::entry::empty_module() } else { request };
        let mut session = Session::new(request, has_file, self.allowance.sampling_limits(), output);
        if has_file && !session.reload() {
            return session.verdict;
        }
        if io::stdin().is_terminal() { converse(&mut session) } else { obey(&mut session) }
    }
}

/// A script ends with the verdict of its first entry that failed.
fn obey(session: &mut Session) -> Verdict {
    let mut entry = String::new();
    for line in io::stdin().lines() {
        let Ok(line) =
            line.inspect_err(|error| Stream::Err.verbatim(&format!("error: cannot read the input: {error}\n")))
        else {
            return Verdict::SystemError;
        };
        entry = entry + line.trim_start_matches('\u{feff}') + "\n";
        if !session.is_unfinished(&entry) && !session.take(&std::mem::take(&mut entry)) {
            break;
        }
    }
    session.take(&(entry + "\n"));
    session.verdict
}

fn converse(session: &mut Session) -> Verdict {
    let config = Config::builder().completion_type(CompletionType::List).build();
    let Ok(mut editor) = Editor::<Names, FileHistory>::with_config(config) else { return obey(session) };
    // A session is no less useful for having no history.
    let history = history_file();
    history.iter().for_each(|file| _ = editor.load_history(file));
    Stream::Out.verbatim(concat!("kripke ", env!("CARGO_PKG_VERSION"), ". :help lists the commands.\n"));
    let mut entry = String::new();
    loop {
        editor.set_helper(Some(Names(session.names())));
        match editor.readline(if entry.is_empty() { ">>> " } else { "... " }) {
            Ok(line) => entry = entry + &line + "\n",
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(_) => return Verdict::Ok,
        }
        if !session.is_unfinished(&entry) {
            _ = editor.add_history_entry(entry.trim_end());
            history.iter().for_each(|file| _ = editor.append_history(file));
            if !session.take(&std::mem::take(&mut entry)) {
                return Verdict::Ok;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn names_and_commands_are_completed() {
        let names = Names([":step", ":state", "Send", "SendAll", "state"].map(String::from).into());
        assert_eq!(names.completions("1 + Se"), (4, vec!["Send".into(), "SendAll".into()]));
        assert_eq!(names.completions(":ste"), (0, vec![":step".into()]));
        assert_eq!(names.completions("{é \\in S :sta"), (11, vec!["state".into()]));
    }
}
