//! `kripke test`.

use super::options::{Allowance, Scope};
use super::output::{Output, page, print_diagnostics, print_json};
use crate::engine::{Limits, Verdict};
use crate::quint::{self, testing};
use crate::report::stream::Stream;
use crate::report::tally::{self, Tally};
use crate::report::{json, without_search};
use crate::source::{Diagnostic, Sources};
use regex_lite::Regex;
use std::path::PathBuf;
use std::time::Instant;

/// As in Quint.
const RUNS_WITHOUT_SEED: u64 = 10_000;

#[derive(clap::Args)]
pub struct Test {
    /// A .qnt file
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Run the definitions whose names match this regular expression
    #[arg(long = "match", value_name = "REGEX", default_value = "Test$")]
    pattern: Regex,
    /// How often to run a test that makes random choices [default: 1 with --seed, else 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    #[command(flatten)]
    allowance: Allowance,
}

/// As one word of a POSIX shell.
fn quoted(word: &str) -> String {
    match !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=.,/:@".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// The command up to the options that choose a test and its seed.
fn command(request: &crate::tla::Request) -> String {
    let file = request.path.to_string_lossy();
    let mut words =
        vec!["kripke".into(), "test".into(), if file.starts_with('-') { format!("./{file}") } else { file.into() }];
    words.extend(request.main.iter().map(|main| format!("--main={main}")));
    words.extend(request.constants.iter().map(|(name, value)| format!("--const={name}={value}")));
    words.extend(request.libs.iter().map(|lib| format!("--lib={}", lib.display())));
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

impl Test {
    pub fn run(self, output: Output) -> Verdict {
        let refusal = |message: String| without_search(Verdict::ConfigError, vec![Diagnostic::error(None, message)]);
        if !quint::is_quint(&self.file) {
            return output.plain(&refusal("only Quint has tests: expected a .qnt file".into()), &Sources::default());
        }
        let (limits, start, request) =
            (self.allowance.sampling_limits(), Instant::now(), self.scope.request(self.file));
        let (all, parsed) = match testing::load(&request, &|name| self.pattern.is_match(name)) {
            Ok(loaded) => loaded,
            Err(failure) => return output.failure(failure),
        };
        if !all.iter().any(testing::Test::is_runnable) {
            let message = format!("no Boolean definition matches `{}`; see --match and --main", self.pattern);
            return output.plain(&refusal(message), &parsed.sources);
        }
        let runs = self.runs.unwrap_or(if self.allowance.has_seed() { 1 } else { RUNS_WITHOUT_SEED });
        let (command, progress, mut tally) = (command(&request), output.progress(), Tally::default());
        for test in all {
            let limits =
                Limits { time: limits.time.map(|time| time.saturating_sub(start.elapsed())), ..limits.clone() };
            let (name, status) = (test.name.clone(), test.execute(&parsed.sources, runs, &limits, &progress));
            if !output.json {
                Stream::Out.styled(&tally::line(&name, &status));
            }
            tally.results.push((name, status));
        }
        drop(progress);
        let repeat = |name: &str, seed| format!("{command} --match {} --seed {seed}", quoted(&format!("^{name}$")));
        let mut outcome = without_search(tally.verdict(), parsed.warnings);
        if output.json {
            outcome.diagnostics.extend(tally.failures().map(|(_, refutation)| refutation.error.clone()));
            print_json(&tally.json(json::result(&outcome, &parsed.sources), &parsed.sources, repeat));
        } else {
            print_diagnostics(&outcome.diagnostics, &parsed.sources);
            Stream::Out.styled(&tally.text(page(Stream::Out, &parsed.sources), repeat));
        }
        outcome.verdict
    }
}
